//! Steps that the interpreter has taken.

use super::exec::{Choice, Successor};
use crate::program::NoteIndex;
use crate::search::Label;

/// Enough to take a step again, in the same program or in another form of it.
#[derive(Clone, Debug)]
pub struct Turn {
    label: Label,
    choices: Vec<Choice>,
}

impl Turn {
    pub fn is(&self, successor: &Successor<'_>) -> bool {
        successor.label == self.label && successor.choices == self.choices
    }
}

/// A step, and the state after it.
#[derive(Clone, Debug)]
pub struct Taken {
    pub label: Label,
    pub cells: Vec<i64>,
    choices: Vec<Choice>,
    pub notes: Vec<(NoteIndex, Vec<i64>)>,
}

impl Taken {
    pub(super) fn of(successor: &Successor<'_>) -> Self {
        Self {
            label: successor.label,
            cells: successor.cells.to_vec(),
            choices: successor.choices.to_vec(),
            notes: successor.notes.to_vec(),
        }
    }

    pub(super) fn turn(&self) -> Turn {
        Turn {
            label: self.label,
            choices: self.choices.clone(),
        }
    }

    pub fn is_fault(&self) -> bool {
        self.label.has(Label::FAULT)
    }

    /// Whether it ends for a limit of ours, and not for a fault of the design.
    pub fn is_unfollowed(&self) -> bool {
        self.label.has(Label::UNFOLLOWED)
    }
}

/// A step, with only the cells that it changed.
#[derive(Clone, Debug)]
struct Entry {
    turn: Turn,
    notes: Vec<(NoteIndex, Vec<i64>)>,
    changes: Box<[(usize, i64)]>,
}

/// Its first step is the start, which leads to the initial state. A fault changes no state.
#[derive(Clone, Debug, Default)]
pub struct Run {
    entries: Vec<Entry>,
    first_cells: Vec<i64>,
    last_cells: Vec<i64>,
    /// As `Trace::cycle_start`.
    pub cycle_start: Option<usize>,
    /// So many steps after the start are merged into it. It has their notes, and their last state.
    pub omitted: usize,
}

impl FromIterator<Taken> for Run {
    fn from_iter<I: IntoIterator<Item = Taken>>(steps: I) -> Self {
        let mut run = Self::default();
        steps.into_iter().for_each(|step| run.push(step));
        run
    }
}

impl Run {
    pub fn push(&mut self, step: Taken) {
        let mut changes = Vec::new();
        if self.entries.is_empty() {
            (self.first_cells, self.last_cells) = (step.cells.clone(), step.cells);
        } else if !step.is_fault() {
            let cells = step.cells.iter().copied().enumerate();
            changes.extend(cells.filter(|&(cell, value)| self.last_cells[cell] != value));
            self.last_cells = step.cells;
        }
        self.entries.push(Entry {
            turn: Turn {
                label: step.label,
                choices: step.choices,
            },
            notes: step.notes,
            changes: changes.into(),
        });
    }

    pub fn repeating_from(self, cycle_start: Option<usize>) -> Self {
        Self {
            cycle_start,
            ..self
        }
    }

    /// Not counting the start.
    pub fn length(&self) -> usize {
        self.entries.len().saturating_sub(1)
    }

    pub fn steps(&self) -> impl Iterator<Item = Taken> {
        let mut cells = self.first_cells.clone();
        self.entries.iter().map(move |entry| {
            crate::watchdog::poll();
            entry.apply(&mut cells);
            Taken {
                label: entry.turn.label,
                cells: cells.clone(),
                choices: entry.turn.choices.clone(),
                notes: entry.notes.clone(),
            }
        })
    }

    /// The last state that the run reaches.
    pub fn last_cells(&self) -> &[i64] {
        &self.last_cells
    }

    /// `None` before the start.
    pub(super) fn reached(&self) -> Option<&[i64]> {
        (!self.entries.is_empty()).then_some(&self.last_cells)
    }

    /// Whether the last step has this flag of `Label`.
    pub fn ends_with(&self, flag: u64) -> bool {
        self.entries
            .last()
            .is_some_and(|last| last.turn.label.has(flag))
    }

    /// The start and so many steps, without a cycle.
    pub fn first(&self, steps: usize) -> Self {
        Self {
            omitted: self.omitted,
            ..self.steps().take(1 + steps).collect()
        }
    }

    /// At most so many steps. A cycle is kept only if it begins among them.
    pub fn last(&self, steps: usize) -> Self {
        let omitted = self.length().saturating_sub(steps);
        let (merged, kept) = self.entries.split_at(1 + omitted);
        let mut first_cells = self.first_cells.clone();
        merged
            .iter()
            .for_each(|entry| entry.apply(&mut first_cells));
        let start = Entry {
            notes: merged
                .iter()
                .flat_map(|entry| entry.notes.clone())
                .collect(),
            ..merged[0].clone()
        };
        Self {
            entries: [start].into_iter().chain(kept.iter().cloned()).collect(),
            first_cells,
            last_cells: self.last_cells.clone(),
            cycle_start: self
                .cycle_start
                .and_then(|start| start.checked_sub(omitted)),
            omitted: self.omitted + omitted,
        }
    }
}

impl Entry {
    fn apply(&self, cells: &mut [i64]) {
        self.changes
            .iter()
            .for_each(|&(cell, value)| cells[cell] = value);
    }
}
