//! Fewer and narrower states for the same verdicts.

mod cycles;
mod order;
mod overflow;
mod slice;
mod symmetry;

use crate::exec::Executable;
use crate::lower::Lowered;
use crate::program::{Program, Stmt, narrow, simplify, visit};
use crate::search::{Expander, Successors, TransitionSystem};
use order::Order;
use symmetry::Symmetry;

/// What a search must be able to tell, which decides the reductions that are sound for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Preserve {
    /// Every state and step.
    Everything,
    /// Every run, as far as the propositions show it.
    Runs,
    /// Which objects can still step, from each state that can be reached.
    Prospects,
    /// Faults, deadlocks, and the propositions' values in the states that can be reached.
    States,
}

/// The program to search. Its variables, steps and choices are numbered as in the one that it was made from.
pub struct Prepared {
    pub program: Program,
    preserve: Preserve,
    /// Each lists actors that can stand in for one another.
    interchangeable: Vec<Vec<usize>>,
    names: Vec<&'static str>,
}

pub fn prepare(lowered: &Lowered<'_>, preserve: Preserve) -> Prepared {
    let interchangeable = if preserve == Preserve::States { symmetry::interchangeable(lowered) } else { Vec::new() };
    let alike = symmetry::alike(lowered, &interchangeable);
    let tighten = |mut program: Program| {
        narrow(&mut program, &alike);
        simplify(&program, preserve != Preserve::Everything)
    };
    let (mut program, mut names, mut forgets) = (tighten(lowered.program.clone()), Vec::new(), false);
    lowered.program.blocks().for_each(|block| visit(block, &mut |stmt| forgets |= matches!(stmt, Stmt::Forget(_))));
    if forgets && preserve != Preserve::Everything {
        names.push("dead values");
    }
    // The cycle of a sliced run may have to be repeated very often before the sliced variables come round too.
    if matches!(preserve, Preserve::Prospects | Preserve::States) && slice::remove_irrelevant(&mut program, &alike) {
        names.push("slicing");
    }
    Prepared { program: tighten(program), preserve, interchangeable, names }
}

/// An executable whose successors are thinned out and put in a canonical form.
pub struct Reduced<'e> {
    pub inner: &'e Executable<'e>,
    order: Option<Order>,
    symmetry: Symmetry,
    /// Of the reductions in use.
    pub names: Vec<&'static str>,
}

impl<'e> Reduced<'e> {
    pub fn new(lowered: &Lowered<'_>, prepared: &Prepared, inner: &'e Executable<'e>) -> Self {
        let may_reorder =
            matches!(prepared.preserve, Preserve::Prospects | Preserve::States) && !lowered.design.has_clock();
        let order = may_reorder.then(|| Order::new(lowered, prepared, &inner.layout)).flatten();
        let mut names = prepared.names.clone();
        names.extend(order.iter().flat_map(|order| order.names.clone()));
        names.extend((!prepared.interchangeable.is_empty()).then_some("symmetry"));
        Self { inner, order, symmetry: Symmetry::new(lowered, &prepared.interchangeable, &inner.layout), names }
    }

    pub fn permutes(&self) -> bool {
        !self.symmetry.is_trivial()
    }

    /// The state that the search stores for this one.
    pub fn canonicalise(&self, state: &mut [u64]) {
        self.symmetry.sort(state, &mut Vec::new());
    }
}

impl TransitionSystem for Reduced<'_> {
    fn was_cut_short(&self) -> bool {
        self.inner.was_cut_short()
    }

    fn bits(&self) -> usize {
        self.inner.bits()
    }

    fn actors(&self) -> usize {
        self.inner.actors()
    }

    fn expander(&self) -> Box<dyn Expander + '_> {
        if self.order.is_none() && !self.permutes() {
            return self.inner.expander();
        }
        Box::new(Reducer {
            system: self,
            inner: self.inner.expander(),
            all: Successors::default(),
            chooser: order::Chooser::default(),
            keys: Vec::new(),
        })
    }
}

struct Reducer<'r> {
    system: &'r Reduced<'r>,
    inner: Box<dyn Expander + 'r>,
    all: Successors,
    chooser: order::Chooser,
    keys: Vec<u64>,
}

impl Reducer<'_> {
    /// Copies one group of `all`, as far as the actors in the set take its steps.
    fn pass_on(&mut self, group: usize, actors: Option<order::Actors>, out: &mut Successors) {
        let width = self.system.width();
        for (state, label) in
            self.all.of(group, width).filter(|step| actors.is_none_or(|actors| actors >> step.1.actor() & 1 == 1))
        {
            out.push(state, label);
            self.system.symmetry.sort(&mut out.words[out.used - width - 1..out.used - 1], &mut self.keys);
        }
        out.close();
    }
}

impl Expander for Reducer<'_> {
    fn initial(&mut self, out: &mut Successors) {
        self.all.clear();
        self.inner.initial(&mut self.all);
        self.pass_on(0, None, out);
    }

    fn expand(&mut self, states: &[u64], out: &mut Successors) {
        let width = self.system.width();
        self.all.clear();
        self.inner.expand(states, &mut self.all);
        for (group, state) in states.chunks_exact(width).enumerate() {
            let labels = self.all.of(group, width).map(|step| step.1);
            let actors = self.system.order.as_ref().and_then(|order| self.chooser.sufficient(order, state, labels));
            self.pass_on(group, actors, out);
        }
    }

    fn holds(&mut self, proposition: usize, state: &[u64]) -> bool {
        self.inner.holds(proposition, state)
    }
}
