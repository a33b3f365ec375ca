//! The reductions that act during the search, each as a pass over the successors of a batch of
//! states.

use super::{Prepared, Reductions};
use crate::engine::exec::Executable;
use crate::search::{Expander, Label, Successors, TransitionSystem};

pub type Pass<'w> = Box<dyn FnMut(&mut Batch<'_>) + 'w>;

pub trait Wrapper: Sync {
    /// Those that it carries out. Some can only be decided together.
    fn reductions(&self) -> Reductions;

    /// One for each thread. What it does must depend only on the state and its successors.
    fn pass(&self) -> Pass<'_>;

    /// Gives the form in which the search stores a state. A replay needs that to follow a path.
    fn canonicalise(&self, _state: &mut [u64]) {}
}

/// States that have just been expanded, and their successors.
pub struct Batch<'b> {
    /// End to end. Empty where the successors are the initial states.
    states: &'b [u64],
    width: usize,
    out: &'b mut Successors,
    /// The groups of `out` before this one are of earlier batches.
    first_group: usize,
    /// Fairness must see the owed steps that are left out.
    keeps_claims: bool,
}

/// The labels of one state's successors.
pub struct Labels<'l> {
    records: std::slice::ChunksExact<'l, u64>,
}

impl Iterator for Labels<'_> {
    type Item = Label;

    fn next(&mut self) -> Option<Label> {
        self.records.next()?.last().copied().map(Label::of)
    }
}

impl Batch<'_> {
    fn start(&self) -> usize {
        self.out.ends[..self.first_group]
            .last()
            .copied()
            .unwrap_or(0)
    }

    /// For each state, `ample` gives a test of which actors' steps are enough, or `None` for all.
    pub fn thin<IsKept: Fn(usize) -> bool>(
        &mut self,
        mut ample: impl FnMut(&[u64], Labels<'_>) -> Option<IsKept>,
    ) {
        if self.states.is_empty() {
            return;
        }
        let record = self.width + 1;
        let mut read = self.start();
        let mut written = read;
        let Successors { words, used, ends } = &mut *self.out;
        for (state, end) in self
            .states
            .chunks_exact(self.width)
            .zip(&mut ends[self.first_group..])
        {
            let is_kept = ample(
                state,
                Labels {
                    records: words[read..*end].chunks_exact(record),
                },
            );
            for start in (read..*end).step_by(record) {
                let label = Label::of(words[start + self.width]);
                if is_kept
                    .as_ref()
                    .is_some_and(|is_kept| !is_kept(label.actor()))
                {
                    if !(self.keeps_claims && label.has(Label::OWED)) {
                        continue;
                    }
                    words[start + self.width] |= Label::FAULT | Label::POSTPONED;
                }
                if start != written {
                    words.copy_within(start..start + record, written);
                }
                written += record;
            }
            read = std::mem::replace(end, written);
        }
        *used = written;
    }

    /// Each with its label.
    pub fn successors(&mut self) -> impl Iterator<Item = (&mut u64, &mut [u64])> {
        let start = self.start();
        let records = self.out.words[start..self.out.used].chunks_exact_mut(self.width + 1);
        records.filter_map(<[u64]>::split_last_mut)
    }
}

/// An executable whose successors are thinned out and put in a canonical form.
pub struct Reduced<'e> {
    pub inner: &'e Executable<'e>,
    wrappers: Vec<Box<dyn Wrapper>>,
    interchangeable: Vec<usize>,
    keeps_claims: bool,
    pub used: Reductions,
}

impl<'e> Reduced<'e> {
    pub fn new(prepared: &Prepared<'_>, inner: &'e Executable<'e>) -> Self {
        let allowed = prepared.allowed.iter();
        let wrappers: Vec<_> = allowed
            .filter_map(|reduction| reduction.wrapper(prepared, &inner.layout))
            .collect();
        let mut used = prepared.used.clone();
        used.extend(wrappers.iter().flat_map(|wrapper| wrapper.reductions()));
        Self {
            inner,
            wrappers,
            interchangeable: prepared.interchangeable.concat(),
            keeps_claims: prepared.provisos.is_fair,
            used,
        }
    }

    /// Whether an actor of a path may stand for another of the run behind it.
    pub fn permutes(&self) -> bool {
        !self.interchangeable.is_empty()
    }

    /// The state that the search stores for this one.
    pub fn canonicalise(&self, state: &mut [u64]) {
        self.wrappers
            .iter()
            .for_each(|wrapper| wrapper.canonicalise(state));
    }
}

impl TransitionSystem for Reduced<'_> {
    fn was_cut_short(&self) -> bool {
        self.inner.was_cut_short()
    }

    fn bits(&self) -> usize {
        self.inner.bits()
    }

    fn interchangeable(&self) -> Vec<usize> {
        self.interchangeable.clone()
    }

    fn independent_actors(&self) -> Vec<u64> {
        if self.wrappers.is_empty() {
            self.inner.independent_actors()
        } else {
            Vec::new()
        }
    }

    fn fan_out(&self) -> usize {
        self.inner.fan_out()
    }

    fn actors(&self) -> usize {
        self.inner.actors()
    }

    fn expander(&self) -> Box<dyn Expander + '_> {
        if self.wrappers.is_empty() {
            return self.inner.expander();
        }
        Box::new(Reducer {
            inner: self.inner.expander(),
            width: self.width(),
            keeps_claims: self.keeps_claims,
            passes: self.wrappers.iter().map(|wrapper| wrapper.pass()).collect(),
        })
    }
}

struct Reducer<'r> {
    inner: Box<dyn Expander + 'r>,
    width: usize,
    keeps_claims: bool,
    passes: Vec<Pass<'r>>,
}

impl Reducer<'_> {
    fn reduce(&mut self, states: &[u64], out: &mut Successors, first_group: usize) {
        let mut batch = Batch {
            states,
            width: self.width,
            out,
            first_group,
            keeps_claims: self.keeps_claims,
        };
        self.passes.iter_mut().for_each(|pass| pass(&mut batch));
    }
}

impl Expander for Reducer<'_> {
    fn initial(&mut self, out: &mut Successors) {
        let first_group = out.ends.len();
        self.inner.initial(out);
        self.reduce(&[], out, first_group);
    }

    fn expand(&mut self, states: &[u64], out: &mut Successors) {
        let first_group = out.ends.len();
        self.inner.expand(states, out);
        self.reduce(states, out, first_group);
    }

    fn holds(&mut self, proposition: usize, state: &[u64]) -> bool {
        self.inner.holds(proposition, state)
    }
}
