//! Steps through a lowered program, and finds the run that fits a description.

use std::ops::{Deref, DerefMut};

use indexmap::IndexMap;

use super::snapshot::{ShownValue, shown_values};
use crate::compile::lower::{Lowered, Note, Object};
use crate::compile::machine::{LetterId, SignalId};
use crate::engine::{Stepper, Taken};
use crate::program::Expr;

/// A `Stepper` that knows what its program stands for.
pub struct Replayer<'l, 'm> {
    pub lowered: &'l Lowered<'m>,
    stepper: Stepper<'l>,
    /// By actor and vertex: whether it is active.
    pub(super) activity: Vec<Vec<Expr>>,
    pub(super) shown: Vec<ShownValue>,
}

impl<'l> Deref for Replayer<'l, '_> {
    type Target = Stepper<'l>;

    fn deref(&self) -> &Stepper<'l> {
        &self.stepper
    }
}

impl DerefMut for Replayer<'_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.stepper
    }
}

impl<'l, 'm> Replayer<'l, 'm> {
    pub fn new(lowered: &'l Lowered<'m>) -> Self {
        let design = &lowered.design;
        let activity = |object: &Object<'m>| {
            object
                .class
                .vertices
                .iter()
                .map(|vertex| design.state_expr(object, &vertex.active))
                .collect()
        };
        Self {
            lowered,
            stepper: Stepper::new(&lowered.program),
            shown: shown_values(lowered),
            activity: design.objects.iter().map(activity).collect(),
        }
    }

    /// The signal that a step takes, with its arguments.
    pub fn signal_of<'t>(&self, step: &'t Taken) -> Option<(SignalId, &'t [i64])> {
        step.notes
            .iter()
            .find_map(|(note, values)| match self.lowered.notes[*note] {
                Note::Took { signal, .. } => Some((signal, &values[..])),
                _ => None,
            })
    }

    /// The letters that a specification sees in a step.
    pub fn letters_of(&self, step: &Taken) -> impl Iterator<Item = LetterId> {
        step.notes
            .iter()
            .filter_map(|(note, _)| match self.lowered.notes[*note] {
                Note::Seen(letter) => Some(letter),
                _ => None,
            })
    }

    /// A run of so many steps after the start, where `fits` accepts each by its position; the start
    /// is at 0.
    ///
    /// It follows all that fit at once. Without one, it gives the position of the first step that
    /// nothing fits.
    pub fn follow(
        &mut self,
        steps: usize,
        fits: impl Fn(&Self, usize, &Taken) -> bool,
    ) -> Result<Vec<Taken>, usize> {
        // For each position: the steps that fit, by the state that they reach, each with the one
        // before it.
        let mut layers: Vec<IndexMap<Vec<i64>, (Taken, usize)>> = Vec::new();
        for position in 0..=steps {
            let sources = layers.last().map_or(vec![None], |layer| {
                layer.keys().cloned().map(Some).collect()
            });
            let mut layer = IndexMap::new();
            for (before, source) in sources.iter().enumerate() {
                for step in self.successors(source.as_deref()) {
                    if (position == steps || !step.is_fault()) && fits(self, position, &step) {
                        layer.entry(step.cells.clone()).or_insert((step, before));
                    }
                }
            }
            if layer.is_empty() {
                return Err(position);
            }
            layers.push(layer);
        }
        let mut chosen = 0;
        let backwards = layers.iter().rev().map(|layer| {
            let (step, before) = &layer[chosen];
            chosen = *before;
            step.clone()
        });
        let mut steps: Vec<Taken> = backwards.collect();
        steps.reverse();
        Ok(steps)
    }
}
