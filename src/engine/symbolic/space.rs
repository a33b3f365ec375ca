//! A program under one coding: its initial states, its moves, and the sets that queries speak of.

use std::collections::{BTreeMap, BTreeSet};

use super::coding::Coding;
use super::diagram::{Bit, Diagrams, Relation, Set};
use super::domain::MOST_LISTED;
use super::execute::{Behaviour, Move, execute};
use super::survey::Survey;
use crate::program::VarIndex;
use crate::search::{Label, Query, Stop, Watch};

/// Under a coding that merges values, the sets from here still depend on the hidden bits.
pub struct Space<'s> {
    pub d: &'s Diagrams<'s>,
    pub coding: Coding<'s>,
    pub behaviour: Behaviour,
    /// One for each of the moves.
    pub relations: Vec<Relation>,
    pub initial: Set,
    /// Sorted.
    pub bits: Vec<Bit>,
}

impl<'s> Space<'s> {
    pub fn new(
        d: &'s Diagrams<'s>,
        survey: &'s Survey<'s>,
        coding: Coding<'s>,
    ) -> Result<Self, Stop> {
        let behaviour = execute(d, survey.program, &coding);
        let (hidden, bits) = (coding.hidden(d), coding.state_bits());
        let relation = |own: &Move| d.relation(&d.exists(&own.effect, &hidden), &own.written);
        let initial = survey
            .initial
            .iter()
            .fold(d.none.clone(), |initial, cells| {
                let codes = coding.codes(cells).expect("the initial values are seen");
                d.or(&initial, &coding.only(d, &codes, &bits))
            });
        let relations = behaviour.moves.iter().map(relation).collect();
        d.check()?;
        Ok(Self {
            d,
            coding,
            behaviour,
            relations,
            initial,
            bits,
        })
    }

    /// The moves with such a label, as one relation.
    pub fn moves(&self, is_wanted: impl Fn(Label) -> bool) -> Relation {
        let all = self.behaviour.moves.iter().zip(&self.relations);
        (self.d).union(
            all.filter(|(own, _)| is_wanted(own.label))
                .map(|(_, relation)| relation),
        )
    }

    /// Where there is a step with such a label, faulting or not.
    pub fn enabled(&self, is_wanted: impl Fn(Label) -> bool) -> Set {
        let moves = self
            .behaviour
            .moves
            .iter()
            .map(|own| (own.label, &own.enabled));
        let faults = self
            .behaviour
            .faults
            .iter()
            .map(|own| (own.label, &own.enabled));
        let wanted = moves.chain(faults).filter(|&(label, _)| is_wanted(label));
        self.d.any(wanted.map(|(_, enabled)| enabled))
    }

    pub fn holds(&self, proposition: usize) -> &Set {
        &self.behaviour.propositions[proposition]
    }

    /// The states that answer a query of safety.
    pub fn answering(&self, query: &Query) -> Set {
        let d = self.d;
        match *query {
            Query::State { proposition, value } => {
                d.xor(self.holds(proposition), &d.constant(!value))
            }
            Query::Deadlock { at_rest } => {
                d.not(&d.or(self.holds(at_rest), &self.enabled(|_| true)))
            }
            _ => self.enabled(|label| query.is_answered_by(label)),
        }
    }

    /// Where the actor can step to some purpose, or is at rest.
    pub fn meeting(&self, watch: Watch) -> Set {
        let steps = self.enabled(|label| watch.is_met_by(label));
        self.d.or(&steps, self.holds(watch.at_rest))
    }

    /// Some of the values that steps from these states store, and that the domains lack.
    pub fn escaping(&self, states: &Set) -> BTreeMap<VarIndex, BTreeSet<i64>> {
        let mut found = BTreeMap::<VarIndex, BTreeSet<i64>>::new();
        for escape in &self.behaviour.escapes {
            let there = self.d.and(&escape.there, states);
            for (value, _) in self.d.cases(&escape.value, &there).take(MOST_LISTED + 1) {
                found.entry(escape.variable).or_default().insert(value);
            }
        }
        found
    }
}
