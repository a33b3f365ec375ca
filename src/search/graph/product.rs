//! The graph times an automaton, never stored, and the search for a fair accepted run in it.
//!
//! Under strong fairness, a component that starves an actor is decomposed again without the states
//! in which that actor can step (Emerson and Lei, "Modalities for Model Checking: Branching Time
//! Logic Strikes Back", Science of Computer Programming, 1987).

use std::collections::HashMap;

use super::components::{Component, Components, Digraph};
use super::fairness::Tally;
use super::lasso::{Lasso, PathFinder};
use super::pairs::Pairs;
use super::{Facts, Graph};
use crate::search::ltl::{Automaton, Edge};
use crate::search::store::{Buffer, NOWHERE, prefetch};
use crate::search::{Cycle, Fairness, Label, Stop, TransitionSystem};

/// A part of a lasso.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    Stem,
    Cycle,
}

/// The kind of run to look for.
pub struct Goal {
    /// As `ltl::factors`.
    automata: Vec<Automaton>,
    pub(super) all_marks: u64,
    pub(super) fairness: Fairness,
    pub(super) cycle: Cycle,
    bits: Vec<usize>,
    /// For each state of the first automaton, the edges that can lie on an accepted cycle.
    cycle_edges: Vec<Vec<Edge>>,
}

impl Goal {
    pub fn new(
        automata: Vec<Automaton>,
        fairness: Fairness,
        cycle: Cycle,
        facts: &mut Facts,
    ) -> Self {
        let automaton = &automata[0];
        let components = automaton.accepting_components();
        let cycle_edges = automaton
            .states
            .iter()
            .zip(&components)
            .map(|(edges, own)| {
                edges
                    .iter()
                    .filter(|edge| own.is_some() && components[edge.target] == *own)
                    .copied()
                    .collect()
            });
        let cycle_edges = cycle_edges.collect();
        let bits = facts.observe(&automaton.conditions);
        Self {
            all_marks: automata.iter().fold(0, |all, own| all | own.all_marks),
            automata,
            fairness,
            cycle,
            bits,
            cycle_edges,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct ProductStep {
    pub target: u32,
    /// The position among the state's successors.
    pub choice: u32,
    pub label: Label,
    pub marks: u64,
}

/// A node is a state of the graph, which is yet to be read, and a state of the automaton.
pub struct Product<'p, 'a> {
    pub(super) graph: &'p Graph<'a>,
    pub(super) goal: &'p Goal,
    pub(super) actors: usize,
    pub(super) interchangeable: Vec<usize>,
    states: u32,
    /// The nodes, if there are several automata. With one, each pair has a number, reached or not.
    pairs: Option<Pairs<'a>>,
    pub(super) nodes: usize,
}

impl<'p, 'a> Product<'p, 'a> {
    pub fn new(
        graph: &'p Graph<'a>,
        goal: &'p Goal,
        system: &dyn TransitionSystem,
    ) -> Result<Self, Stop> {
        let pairs = (goal.automata.len() > 1)
            .then(|| Pairs::new(graph, &goal.automata, &goal.bits))
            .transpose()?;
        let nodes = match &pairs {
            Some(pairs) => pairs.all.len(),
            None => graph.len().saturating_mul(goal.automata[0].states.len()),
        };
        if nodes >= u32::MAX as usize {
            return Err(Stop::Other(
                "the formula's automaton is too large for a model with so many states".into(),
            ));
        }
        Ok(Self {
            graph,
            goal,
            actors: system.actors().max(1),
            interchangeable: system.interchangeable(),
            states: graph.len() as u32,
            pairs,
            nodes,
        })
    }

    #[inline]
    pub(super) fn graph_state(&self, node: u32) -> usize {
        match &self.pairs {
            Some(pairs) => pairs.all[node as usize].0 as usize,
            None => (node % self.states) as usize,
        }
    }

    #[inline]
    fn automaton_state(&self, node: u32) -> usize {
        match &self.pairs {
            Some(pairs) => pairs.all[node as usize].1 as usize,
            None => (node / self.states) as usize,
        }
    }

    #[inline]
    fn node(&self, state: u32, automaton_state: usize) -> u32 {
        match &self.pairs {
            Some(pairs) => pairs.number(state, automaton_state),
            None => automaton_state as u32 * self.states + state,
        }
    }

    pub(super) fn initial(&self) -> Vec<u32> {
        self.graph
            .initial
            .iter()
            .map(|&state| self.node(state, 0))
            .collect()
    }

    fn may_lie_on_cycle(&self, node: u32) -> bool {
        self.pairs.is_some() || !self.goal.cycle_edges[self.automaton_state(node)].is_empty()
    }

    /// Visits those of a node's steps that may lie on a part of the lasso that is sought.
    #[inline]
    pub(super) fn each_step(&self, node: u32, part: Part, mut visit: impl FnMut(ProductStep)) {
        let on_cycle = part == Part::Cycle;
        let state = self.graph_state(node);
        let own = self.automaton_state(node);
        let (judged, wanted) = match self.goal.cycle {
            Cycle::NonProgress if on_cycle => (Label::PROGRESS, 0),
            Cycle::Timeless { clock }
                if on_cycle && self.graph.labels(state).any(|label| label.actor() == clock) =>
            {
                return;
            }
            Cycle::Timeless { .. } if on_cycle => (Label::PRESSING, Label::PRESSING),
            _ => (0, 0),
        };
        let letter = self.graph.letter(state, &self.goal.bits);
        let edges = match &self.pairs {
            Some(pairs) => pairs.edges(own, letter),
            None if on_cycle => &self.goal.cycle_edges[own],
            None => &self.goal.automata[0].states[own],
        };
        let span = self.graph.edges(state);
        let targets = &self.graph.targets[span.clone()];
        let labels = &self.graph.labels[span];
        for edge in edges.iter().filter(|edge| edge.allows(letter)) {
            for (choice, (&target, &label)) in targets.iter().zip(labels).enumerate() {
                let label = Label::of(label.into());
                if target != NOWHERE && label.word & judged == wanted {
                    visit(ProductStep {
                        target: self.node(target, edge.target),
                        choice: choice as u32,
                        label,
                        marks: edge.marks,
                    });
                }
            }
        }
    }

    /// A fair accepted run through expanded states. Which one does not depend on how states are
    /// numbered.
    pub fn find_run(&self) -> Result<Option<Lasso>, Stop> {
        let (reached, resting) = self.reach()?;
        if let Some(node) = resting {
            return PathFinder::new(self)?.stem(node).map(Some);
        }
        let Some(fair) = self.fair_components(&reached)? else {
            return Ok(None);
        };
        let entry = *reached
            .iter()
            .find(|&&node| fair[node as usize] != 0)
            .expect("components are reached");
        drop(reached);
        PathFinder::new(self)?
            .lasso(entry, |node| fair[node as usize] == fair[entry as usize])
            .map(Some)
    }

    /// The reachable nodes, nearest first, as far as the first in which an accepted run can stay
    /// for ever.
    fn reach(&self) -> Result<(Buffer<'a, u32>, Option<u32>), Stop> {
        let graph = self.graph;
        let mut seen = Buffer::<u64>::zeroed(graph.budget, self.nodes.div_ceil(64))?;
        let mut is_new = |node: u32| {
            let word = &mut seen[node as usize / 64];
            let bit = 1 << (node % 64);
            std::mem::replace(word, *word | bit) & bit == 0
        };
        let mut reached = Buffer::new(graph.budget);
        let mut fresh = self.initial();
        fresh.retain(|&node| is_new(node));
        reached.append(&fresh)?;
        let mut accepts_for_ever = HashMap::new();
        let mut index = 0;
        while let Some(&node) = reached.get(index) {
            if index.is_multiple_of(4096) {
                graph.budget.check()?;
            }
            index += 1;
            let state = self.graph_state(node);
            let own = self.automaton_state(node);
            if self.goal.cycle == Cycle::Any
                && graph.is_expanded(state)
                && !graph.labels(state).any(|label| label.has(Label::OWED))
            {
                let letter = graph.letter(state, &self.goal.bits);
                let automata = self.goal.automata.iter();
                let accepting: &mut Vec<Vec<bool>> = (accepts_for_ever.entry(letter))
                    .or_insert_with(|| automata.map(|own| own.accepts_for_ever(letter)).collect());
                let tuple = self
                    .pairs
                    .as_ref()
                    .map_or(std::slice::from_ref(&own), |pairs| &pairs.tuples[own]);
                if accepting
                    .iter()
                    .zip(tuple)
                    .all(|(accepts, &state)| accepts[state])
                {
                    return Ok((reached, Some(node)));
                }
            }
            fresh.clear();
            self.each_step(node, Part::Stem, |step| {
                if is_new(step.target) {
                    fresh.push(step.target);
                }
            });
            reached.append(&fresh)?;
        }
        Ok((reached, None))
    }

    /// If there are fair accepted cycles: for each node, 0 or the number of a component in which
    /// one covers it.
    fn fair_components(&self, reached: &[u32]) -> Result<Option<Buffer<'a, u32>>, Stop> {
        let budget = self.graph.budget;
        let mut components = Components::new(budget, self.nodes)?;
        let mut fair = Buffer::new(budget);
        let mut count = 0;
        let mut tally = Tally::new(self);
        let mut retried: Option<Buffer<u32>> = None;
        loop {
            let mut again = Buffer::new(budget);
            let roots = retried.as_deref().unwrap_or(reached);
            for &root in roots.iter().filter(|&&root| self.may_lie_on_cycle(root)) {
                components.visit(self, root, |component| {
                    if !self.tally(&component, &mut tally)? {
                        return Ok(());
                    }
                    if tally.is_fair() {
                        fair.extend_to(self.nodes)?;
                        count += 1;
                        component
                            .members
                            .iter()
                            .for_each(|&member| fair[member as usize] = count);
                    } else if self.goal.fairness == Fairness::Strong {
                        // A fair cycle may yet avoid every state in which a starved actor is able
                        // to step.
                        let mut rest = component
                            .members
                            .iter()
                            .filter(|&&member| !tally.starves_in(self, member));
                        rest.try_for_each(|&member| again.push(member))?;
                    }
                    Ok(())
                })?;
            }
            if again.is_empty() {
                return Ok((count > 0).then_some(fair));
            }
            again.iter().for_each(|&node| components.reopen(node));
            retried = Some(again);
        }
    }

    /// Whether the component has an accepted cycle; if so, the tally tells whether that can be
    /// fair.
    fn tally(&self, component: &Component, tally: &mut Tally) -> Result<bool, Stop> {
        if let [only] = *component.members {
            let mut loops = false;
            self.each_successor(only, |next| loops |= next == only);
            if !loops {
                return Ok(false);
            }
        }
        tally.reset(self);
        for members in component.members.chunks(4096) {
            if members.len() == 4096 {
                self.graph.budget.check()?;
            }
            for &member in members {
                tally.add_state(self, member);
                self.each_step(member, Part::Cycle, |step| {
                    if component.keeps(step.target) {
                        tally.add_step(&step);
                    }
                });
            }
        }
        Ok(tally.is_accepted())
    }
}

impl Digraph for Product<'_, '_> {
    #[inline]
    fn each_successor(&self, node: u32, mut visit: impl FnMut(u32)) {
        self.each_step(node, Part::Cycle, |step| visit(step.target));
    }

    #[inline]
    fn prefetch(&self, node: u32) {
        prefetch(&self.graph.rows, self.graph_state(node) * self.graph.stride);
    }
}
