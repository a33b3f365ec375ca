//! Folds the quiet stretches of a long trace, in which periodic routine only repeats itself. The
//! terminal, the pictures and the page all show the stretches that are found here.

mod beat;
mod routine;
#[cfg(test)]
pub(super) mod tests;

use std::fmt;
use std::ops::Range;

use indexmap::IndexMap;

use crate::model::results::{Snapshot, TaskStatus, Trace};

/// A shorter trace is never folded.
const SHORTEST_TRACE: usize = 60;
/// Fewer steps are as quick to read as a line about them.
const SHORTEST_FOLD: usize = 5;
/// So many steps at the end are always shown: they lead to whatever the trace is about.
const LAST_STEPS: usize = 15;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Folding {
    Quiet,
    Nothing,
}

/// Ranges hold positions in `Trace::steps`, which are one less than the steps' numbers.
#[derive(Debug)]
pub enum Stretch {
    Shown(Range<usize>),
    Folded(Fold),
}

impl Stretch {
    pub fn steps(&self) -> Range<usize> {
        match self {
            Self::Shown(steps) | Self::Folded(Fold { steps, .. }) => steps.clone(),
        }
    }
}

/// All the steps, in order. The first stretch and the last are shown, as is the first step of a
/// cycle.
pub fn stretches(trace: &Trace, folding: Folding) -> Vec<Stretch> {
    let count = trace.steps.len();
    if folding == Folding::Nothing || count < SHORTEST_TRACE {
        return vec![Stretch::Shown(0..count)];
    }
    let mut is_quiet = routine::routine(trace);
    is_quiet[0] = false;
    is_quiet[count - LAST_STEPS..].fill(false);
    if let Some(first) = trace.cycle_start.and_then(|start| is_quiet.get_mut(start)) {
        *first = false;
    }
    let mut stretches = Vec::new();
    let mut shown_from = 0;
    let mut start = 0;
    for run in is_quiet.chunk_by(|a, b| a == b) {
        let end = start + run.len();
        if run[0] && run.len() >= SHORTEST_FOLD {
            stretches.push(Stretch::Shown(shown_from..start));
            stretches.push(Stretch::Folded(Fold::new(trace, start..end)));
            shown_from = end;
        }
        start = end;
    }
    stretches.push(Stretch::Shown(shown_from..count));
    stretches
}

/// What is said in place of some steps.
#[derive(Debug)]
pub struct Fold {
    pub steps: Range<usize>,
    /// The clock before the first step, and after the last.
    time: Option<(u64, u64)>,
    /// How often each object ran, the busiest first. A task's turn lasts until it blocks.
    pub turns: IndexMap<String, usize>,
    changes: Vec<String>,
}

impl Fold {
    fn new(trace: &Trace, steps: Range<usize>) -> Self {
        let (before, after) = (trace.after(steps.start), trace.after(steps.end));
        let mut turns = IndexMap::<String, usize>::new();
        let mut in_turn = Vec::new();
        let own_steps = trace.steps[steps.clone()].iter();
        for step in own_steps.filter(|step| !step.is_tick()) {
            if !in_turn.contains(&&step.object) {
                *turns.entry(step.object.clone()).or_default() += 1;
            }
            in_turn.retain(|object| *object != &step.object);
            let task = step.after.tasks.get(&step.object);
            if task.is_some_and(|own| matches!(own.status, TaskStatus::Running | TaskStatus::Ready))
            {
                in_turn.push(&step.object);
            }
        }
        turns.sort_by(|_, one, _, other| other.cmp(one));
        Self {
            steps,
            time: before.time.zip(after.time),
            turns,
            changes: changes(before, after),
        }
    }

    /// `t=20 to 4970`
    pub fn time(&self) -> Option<String> {
        self.time.map(|(from, to)| {
            if from == to {
                format!("t={from}")
            } else {
                format!("t={from} to {to}")
            }
        })
    }
}

/// The variables that differ, and the counts of kernel objects: a queue that fills is no news at
/// any one step.
fn changes(before: &Snapshot, after: &Snapshot) -> Vec<String> {
    let variables = after
        .values
        .iter()
        .filter(|(name, value)| before.values.get(*name) != Some(value))
        .filter_map(|(name, _)| Some(format!("{name} = {}", after.shown(name)?)));
    let counts = after.kernel.iter().filter_map(|(name, now)| {
        let then = before.kernel.get(name)?;
        let is_mutex = now.owner.is_some() || then.owner.is_some();
        (now.count != then.count && !is_mutex).then(|| format!("count({name}) = {}", now.count))
    });
    variables.chain(counts).collect()
}

impl fmt::Display for Fold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "steps {} to {}", self.steps.start + 1, self.steps.end)?;
        if let Some(time) = self.time() {
            write!(f, ", {time}")?;
        }
        let turns = self.turns.iter();
        let turns: Vec<String> = turns
            .map(|(who, count)| format!("{who} ×{count}"))
            .collect();
        if turns.is_empty() {
            write!(f, ": only time passes")?;
        } else {
            write!(f, ": {}", turns.join(", "))?;
        }
        if !self.changes.is_empty() {
            write!(f, "; now {}", self.changes.join(", "))?;
        }
        Ok(())
    }
}
