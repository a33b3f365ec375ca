//! A position in a program's states, which moves one step at a time.

use fastrand::Rng;

use super::style::Style;
use crate::engine::exec::Executable;
use crate::search::{
    Budget, Expander, Label, Path, Query, Stop, Successors, TransitionSystem, answers,
};

const STEPS_BETWEEN_CHECKS: u64 = 256;

/// A walk, as far as is needed to take it again.
#[derive(Clone, Copy, Debug)]
pub struct Walk {
    pub style: u64,
    pub dice: u64,
    pub steps: u32,
}

pub struct Walker<'w> {
    pub executable: &'w Executable<'w>,
    expander: Box<dyn Expander + 'w>,
    budget: &'w Budget<'w>,
    /// Empty before the start.
    pub state: Vec<u64>,
    pub successors: Successors,
    pub width: usize,
    /// All that it has taken.
    pub steps: u64,
}

impl<'w> Walker<'w> {
    pub fn new(executable: &'w Executable<'w>, budget: &'w Budget<'w>) -> Self {
        Self {
            executable,
            expander: executable.expander(),
            budget,
            state: Vec::new(),
            successors: Successors::default(),
            width: executable.width(),
            steps: 0,
        }
    }

    /// An empty state is the place before the start.
    pub fn jump_to(&mut self, state: &[u64]) {
        state.clone_into(&mut self.state);
        self.expand();
    }

    fn expand(&mut self) {
        self.successors.clear();
        if self.state.is_empty() {
            self.expander.initial(&mut self.successors);
        } else {
            self.expander.expand(&self.state, &mut self.successors);
        }
    }

    /// Goes to the successor at this position.
    pub fn take(&mut self, position: usize) -> Result<Label, Stop> {
        let record = &self.successors.words[position * (self.width + 1)..];
        let label = Label::of(record[self.width]);
        record[..self.width].clone_into(&mut self.state);
        self.expand();
        self.steps += 1;
        if self.steps.is_multiple_of(STEPS_BETWEEN_CHECKS) {
            self.budget.check()?;
        }
        Ok(label)
    }

    pub fn labels(&self) -> impl Iterator<Item = Label> {
        self.successors.labels_of(0, self.width)
    }

    pub fn holds(&mut self, proposition: usize) -> bool {
        self.expander.holds(proposition, &self.state)
    }

    /// For a query of safety.
    pub fn answers(&mut self, query: &Query) -> bool {
        let labels = self.successors.labels_of(0, self.width);
        (!self.state.is_empty() || query.seeks_fault())
            && answers(query, &self.state, labels, &mut *self.expander)
    }

    pub fn cells(&self) -> Vec<i64> {
        self.executable.layout.cells_of(&self.state)
    }

    /// Walks on from where it is, and calls `visit` after each step, until that says to stop. Gives
    /// the steps that it took.
    pub fn wander(
        &mut self,
        walk: Walk,
        mut visit: impl FnMut(&mut Self, Label, u32) -> bool,
    ) -> Result<u32, Stop> {
        let facts = &self.executable.program.facts;
        let style = Style::new(walk.style, self.executable.actors(), facts.steps.len());
        let dice = &mut Rng::with_seed(walk.dice);
        let mut taken = 0;
        while taken < walk.steps
            && let Some(position) = style.pick(&self.successors, self.width, dice)
        {
            let label = self.take(position)?;
            taken += 1;
            if !visit(self, label, taken) {
                break;
            }
        }
        Ok(taken)
    }

    /// For each step of a path, the start first: its position among the successors. `visit` is told
    /// each before it is taken.
    pub fn positions_along(
        &mut self,
        path: &Path,
        mut visit: impl FnMut(&Self, usize),
    ) -> Vec<usize> {
        let labels = [None]
            .into_iter()
            .chain(path.labels.iter().copied().map(Some));
        self.jump_to(&[]);
        let position = |(state, label): (&Vec<u64>, Option<Label>)| {
            let position = self.successors.of(0, self.width).position(|(own, found)| {
                own == state && label.map_or(!found.has(Label::FAULT), |label| label == found)
            });
            let position = position.expect("successors never change");
            visit(self, position);
            self.jump_to(state);
            position
        };
        path.states.iter().zip(labels).map(position).collect()
    }

    /// Takes the walks again, one after another, from before the start.
    pub fn retrace(&mut self, walks: &[Walk]) -> Result<Path, Stop> {
        let mut path = Path::default();
        self.jump_to(&[]);
        for &walk in walks {
            self.wander(walk, |walker, label, _| {
                path.push(&walker.state, label);
                true
            })?;
        }
        Ok(path)
    }
}
