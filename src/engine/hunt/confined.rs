//! A program, confined to the states that a walk has met, for the exact search to find cycles in.
//!
//! A step out of those states counts as a fault: it leads nowhere, and still gives its actor a
//! claim under fairness. So a fair accepted run here is one of the program.

use foldhash::HashSet;

use crate::search::{Expander, Label, Successors, TransitionSystem};

pub struct Confined<'c> {
    pub inner: &'c dyn TransitionSystem,
    pub states: &'c HashSet<Vec<u64>>,
}

impl TransitionSystem for Confined<'_> {
    fn bits(&self) -> usize {
        self.inner.bits()
    }

    fn actors(&self) -> usize {
        self.inner.actors()
    }

    fn was_cut_short(&self) -> bool {
        self.inner.was_cut_short()
    }

    fn expander(&self) -> Box<dyn Expander + '_> {
        Box::new(Fence {
            inner: self.inner.expander(),
            confined: self,
        })
    }
}

struct Fence<'f> {
    inner: Box<dyn Expander + 'f>,
    confined: &'f Confined<'f>,
}

impl Fence<'_> {
    fn close(&self, out: &mut Successors, from: usize) {
        let width = self.confined.width();
        for record in out.words[from..out.used].chunks_exact_mut(width + 1) {
            if !self.confined.states.contains(&record[..width]) {
                record[width] |= Label::FAULT;
            }
        }
    }
}

impl Expander for Fence<'_> {
    fn initial(&mut self, out: &mut Successors) {
        let from = out.used;
        self.inner.initial(out);
        self.close(out, from);
    }

    fn expand(&mut self, states: &[u64], out: &mut Successors) {
        let from = out.used;
        self.inner.expand(states, out);
        self.close(out, from);
    }

    fn holds(&mut self, proposition: usize, state: &[u64]) -> bool {
        self.inner.holds(proposition, state)
    }
}
