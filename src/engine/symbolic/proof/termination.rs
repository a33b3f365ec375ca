//! Shows that some moves cannot go on for ever, one actor at a time.
//!
//! A move that lies on no cycle of some view is made only finitely often in any endless run, so it
//! can be left out when the others are looked at. Timers that are due go first, then the tasks that
//! only they wake, and so on until no move is left.

use std::collections::BTreeSet;

use super::Prover;
use super::refine::Round;
use super::view::{Blurred, View};
use crate::engine::symbolic::diagram::Relation;
use crate::engine::symbolic::execute::Move;
use crate::engine::symbolic::parts::{PartId, Role};
use crate::program::{Access, Program, StepIndex, VarIndex};
use crate::search::{Label, Stop, Watch};

/// The parts in the first views.
const FEWEST_PARTS: usize = 4;
/// The views are many, so each is given this much less work than the search for a hazard.
const VIEWS_A_SEARCH: u64 = 2;

/// Moves that are made while the clock is held.
#[derive(Clone, Copy)]
pub enum Timeless {
    /// All that the clock waits for. If they end, no cycle is without time.
    Pressing,
    /// The most urgent of the owed steps. If they end, the clock can always tick again.
    MostUrgent,
}

impl Timeless {
    /// Only the moves of the lowest rank that is enabled are made.
    fn rank(self, program: &Program, label: Label) -> Option<usize> {
        let is_task =
            (program.facts.actors.get(label.actor())).is_some_and(|actor| actor.is_task());
        let reasons = [
            program.facts.steps[StepIndex::of(label)].is_time_event,
            label.has(Label::PRESSING),
            is_task,
            true,
        ];
        match self {
            _ if label.has(Label::FAULT) || label.actor() == program.clock_actor() => None,
            Self::Pressing => label.has(Label::PRESSING).then_some(0),
            Self::MostUrgent if label.has(Label::OWED) => reasons.iter().position(|&is| is),
            Self::MostUrgent => None,
        }
    }

    fn moves<'b>(
        self,
        program: &Program,
        blurred: &'b Blurred<'_>,
        clock: Watch,
    ) -> Vec<(&'b Move, Relation)> {
        let space = &blurred.space;
        let d = space.d;
        let rank = |label| self.rank(program, label);
        let is_held = d.without(&blurred.invariant, &space.meeting(clock));
        let is_urgent = |own: usize| {
            d.without(
                &is_held,
                &space.enabled(|label| rank(label).is_some_and(|rank| rank < own)),
            )
        };
        let sources = [0, 1, 2, 3].map(is_urgent);
        let all = space.behaviour.moves.iter().zip(&space.relations);
        all.filter_map(|(own, moves)| Some((own, d.guarded(moves, &sources[rank(own.label)?]))))
            .collect()
    }
}

impl Prover<'_> {
    pub(super) fn ends(
        &self,
        timeless: Timeless,
        clock: Watch,
        round: Round,
    ) -> Result<bool, Stop> {
        let (d, program, parts) = (self.d, self.survey.program, &self.survey.parts);
        // No time passes, so only the counts of loops can matter.
        let timers = Access::of(program, program.part_of(program.clock_actor())).writes;
        let is_counter = |&variable: &VarIndex| {
            round.reach > 0 && self.is_long(variable) && !timers.contains(&(variable, Some(0)))
        };
        let counters = program.variables.indices().filter(is_counter);
        let blurred = self.blurred(&counters.map(|variable| (variable, round.reach)).collect())?;
        let mut left = timeless.moves(program, &blurred, clock);
        d.check()?;
        // For each actor: the parts to show next. Each try is worth making again once others end.
        let mut shown = vec![FEWEST_PARTS; parts.cores.len()];
        let mut most = FEWEST_PARTS;
        while !left.is_empty() {
            let before = left.len();
            for (actor, &core) in parts.cores.iter().enumerate() {
                if shown[actor] > most || !left.iter().any(|(own, _)| own.label.actor() == actor) {
                    continue;
                }
                let near = self
                    .bearing_on(actor, core, &blurred, &left)
                    .into_iter()
                    .take(shown[actor])
                    .collect();
                let endless = d.attempt(round.effort / VIEWS_A_SEARCH, || {
                    endless(&blurred.view(&near), &left, actor)
                })?;
                shown[actor] += shown[actor] / 2;
                match endless {
                    Some(endless) => left.retain(|(own, _)| {
                        own.label.actor() != actor || endless.contains(&own.label)
                    }),
                    None => shown[actor] = usize::MAX,
                }
            }
            if left.len() < before {
                most = FEWEST_PARTS;
                shown.fill(most);
            } else if most >= parts.all.len() {
                return Ok(false);
            } else {
                most += most / 2;
            }
        }
        Ok(true)
    }

    /// All parts, first those that the actor's moves can use up: counts, and tasks that wait.
    fn bearing_on(
        &self,
        actor: usize,
        core: PartId,
        blurred: &Blurred<'_>,
        left: &[(&Move, Relation)],
    ) -> Vec<PartId> {
        let parts = &self.survey.parts;
        let own = left.iter().filter(|(own, _)| own.label.actor() == actor);
        let written = own.flat_map(|(own, _)| &own.written);
        let written: BTreeSet<PartId> = written
            .filter_map(|&bit| parts.holding(blurred.space.coding.owner(bit)?))
            .collect();
        let mut all = parts.around(&[core]);
        all.sort_by_key(|&part| match parts.all[part].role {
            _ if part == core => 0,
            Role::Count if written.contains(&part) => 1,
            Role::Data if parts.leader(part) == core => 2,
            Role::Core if written.contains(&part) => 3,
            _ => 4,
        });
        all
    }
}

/// The labels of the actor's moves that may lie on a cycle of those that are `left`.
fn endless(view: &View<'_>, left: &[(&Move, Relation)], actor: usize) -> Vec<Label> {
    let d = view.blurred.space.d;
    let moves = left
        .iter()
        .filter(|(own, _)| own.label.actor() == actor || view.sees(own));
    let moves: Vec<_> = moves
        .map(|(own, moves)| (own.label, view.of_moves(moves)))
        .collect();
    let own = || moves.iter().filter(|(label, _)| label.actor() == actor);
    let forward = [
        d.union(own().map(|(_, moves)| moves)),
        d.union(moves.iter().map(|(_, moves)| moves)),
    ];
    let backward = forward.each_ref().map(|moves| d.reverse(moves));
    // What is left lies both after and before endlessly many of the actor's moves.
    let mut states = view.of_states(&d.all);
    let mut is_reachable = false;
    loop {
        let before = states.clone();
        for [own, all] in [&forward, &backward] {
            states = d.closure(&d.image(&states, own, &states), all, &states);
        }
        // Most need only what each actor's invariant says.
        if states == before && !d.is_empty(&states) && !is_reachable {
            (states, is_reachable) = (d.and(&states, &view.reachable()), true);
        } else if states == before || d.is_stopped() {
            let is_made = |moves: &Relation| !d.is_empty(&d.image(&states, moves, &states));
            return own()
                .filter(|(_, moves)| is_made(moves))
                .map(|&(label, _)| label)
                .collect();
        }
    }
}
