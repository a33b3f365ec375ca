//! Finds the concrete run behind a path, whatever found the path.

use std::collections::HashMap;

use super::exec::{Choice, Interpreter, Successor};
use super::reduce::Reduced;
use crate::program::{Expr, NoteIndex, Program};
use crate::search::{Label, Path, Query, TransitionSystem};

/// Values that are never read again settle after two rounds of a cycle.
const MOST_ROUNDS: usize = 8;

pub(super) const NOT_REPLAYED: &str =
    "A counterexample did not replay, which is a defect of uml2check. Try `--no-reduction`.";

/// A step that the interpreter has taken, and the state after it.
#[derive(Clone, Debug)]
pub struct Taken {
    pub label: Label,
    pub cells: Vec<i64>,
    choices: Vec<Choice>,
    pub notes: Vec<(NoteIndex, Vec<i64>)>,
}

/// The first of `steps` is the start, which leads to the initial state.
#[derive(Clone, Debug)]
pub struct Run {
    pub steps: Vec<Taken>,
    /// As `Trace::cycle_start`.
    pub cycle_start: Option<usize>,
    /// So many steps after the start are merged into it. It has their notes, and their last state.
    pub omitted: usize,
}

/// Takes a program's steps one at a time, in the interpreter.
pub struct Stepper<'p> {
    program: &'p Program,
    interpreter: Interpreter<'p>,
}

impl Taken {
    fn of(successor: &Successor<'_>) -> Self {
        Self {
            label: successor.label,
            cells: successor.cells.to_vec(),
            choices: successor.choices.to_vec(),
            notes: successor.notes.to_vec(),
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

impl Run {
    pub fn new(steps: Vec<Taken>, cycle_start: Option<usize>) -> Self {
        Self {
            steps,
            cycle_start,
            omitted: 0,
        }
    }

    /// The last state that the run reaches.
    pub fn last_cells(&self) -> &[i64] {
        let reached = self.steps.iter().rfind(|step| !step.is_fault());
        &reached.unwrap_or(&self.steps[0]).cells
    }
}

/// The steps from a state, or from the start, that `accepts`.
pub(super) fn steps_from(
    interpreter: &mut Interpreter<'_>,
    cells: Option<&[i64]>,
    mut accepts: impl FnMut(&Successor<'_>) -> bool,
) -> Vec<Taken> {
    let mut steps = Vec::new();
    let keep = &mut |successor: Successor<'_>| {
        steps.extend(accepts(&successor).then(|| Taken::of(&successor)))
    };
    match cells {
        Some(cells) => {
            interpreter.cells.copy_from_slice(cells);
            interpreter.expand(keep);
        }
        None => interpreter.start(keep),
    }
    steps
}

impl<'p> Stepper<'p> {
    pub fn new(program: &'p Program) -> Self {
        Self {
            program,
            interpreter: Interpreter::new(program),
        }
    }

    pub fn holds(&self, cells: &[i64], proposition: usize) -> bool {
        self.value(cells, &self.program.propositions[proposition]) != 0
    }

    pub fn value(&self, cells: &[i64], expr: &Expr) -> i64 {
        self.interpreter.value_in(cells, expr)
    }

    /// Every step from a state, or from the start.
    pub fn successors(&mut self, cells: Option<&[i64]>) -> Vec<Taken> {
        steps_from(&mut self.interpreter, cells, |_| true)
    }

    /// Whether some step so far had too many combinations of choices to try them all.
    pub fn was_cut_short(&self) -> bool {
        self.interpreter.was_cut_short()
    }

    /// The run as far as the first state in which the property has no value, and then that fault.
    pub fn until_undefined(&mut self, mut run: Run) -> Run {
        for position in
            0..run.steps.len() - usize::from(run.steps.last().is_some_and(Taken::is_fault))
        {
            let is_undefined = |successor: &Successor<'_>| successor.label.has(Label::UNDEFINED);
            if let Some(fault) = steps_from(
                &mut self.interpreter,
                Some(&run.steps[position].cells),
                is_undefined,
            )
            .pop()
            {
                run.steps.splice(position + 1.., [fault]);
                return Run {
                    cycle_start: None,
                    ..run
                };
            }
        }
        run
    }

    /// Takes the same step with the same choices.
    fn repeat(&mut self, run: &mut Vec<Taken>, model: &Taken) -> Option<()> {
        let is_same = |successor: &Successor<'_>| {
            successor.label == model.label && successor.choices == model.choices
        };
        let step = steps_from(
            &mut self.interpreter,
            run.last().map(|last| &last.cells[..]),
            is_same,
        )
        .pop()?;
        run.push(step);
        Some(())
    }

    /// `None` if the path is no run of the design that answers the query, which would be a defect.
    pub(super) fn replay(
        &mut self,
        system: &Reduced<'_>,
        path: &Path,
        query: &Query,
    ) -> Option<Run> {
        let run = self.repeat_for(query, unsorted_steps(system, path)?, path.cycle_start)?;
        self.shows(&run, query).then_some(run)
    }

    /// Whether the run answers the query, as far as its end can tell.
    pub(super) fn shows(&mut self, run: &Run, query: &Query) -> bool {
        let last = run.last_cells();
        match *query {
            Query::Fault | Query::FlaggedFault(_) => run.steps.last().is_some_and(Taken::is_fault),
            Query::State { proposition, value } => self.holds(last, proposition) == value,
            Query::Deadlock { at_rest } => {
                !self.holds(last, at_rest) && self.successors(Some(last)).is_empty()
            }
            Query::Stuck { .. }
            | Query::NonProgress { .. }
            | Query::TimelessCycle { .. }
            | Query::Run { .. } => true,
        }
    }

    /// The same run, from one of a program that differs only in taking every tick as a step.
    pub(super) fn with_ticks_joined(&mut self, run: &Run) -> Option<Run> {
        let clock = self.program.clock_actor();
        let is_tick = |step: &Taken| step.label.actor() == clock && !step.is_fault();
        let last = run.steps.len() - 1;
        let length = run.cycle_start.map_or(0, |start| last - start);
        // A cycle may begin between two ticks that are joined, so it is followed round again.
        let at = |position: usize| match run.cycle_start {
            Some(start) if position > last && length > 0 => {
                run.steps.get(start + 1 + (position - start - 1) % length)
            }
            _ => run.steps.get(position),
        };
        let mut steps: Vec<Taken> = Vec::new();
        let mut passed = HashMap::new();
        let mut position = 0;
        while let Some(model) = at(position) {
            if is_tick(model) && position > 0 {
                let mut joined = self.successors(Some(&steps.last()?.cells));
                joined.retain(is_tick);
                let mut ticks = (position..position + run.steps.len())
                    .map_while(|own| Some((own, at(own).filter(|step| is_tick(step))?)));
                let matching = |(own, tick): (usize, &Taken)| {
                    Some((
                        own,
                        joined.iter().position(|step| step.cells == tick.cells)?,
                    ))
                };
                // Only the end of the run can lie between two ticks that are joined.
                let ends_in_ticks = run
                    .steps
                    .get(position..)
                    .is_some_and(|rest| rest.iter().all(is_tick));
                let (own, step) = ticks
                    .find_map(matching)
                    .or((ends_in_ticks && length == 0).then_some((last, 0)))?;
                position = own;
                steps.push(joined.into_iter().nth(step)?);
            } else {
                self.repeat(&mut steps, model)?;
            }
            if let Some(start) = run
                .cycle_start
                .filter(|&start| length > 0 && position >= start)
                && let Some(earlier) = passed.insert((position - start) % length, steps.len() - 1)
            {
                return Some(Run::new(steps, Some(earlier)));
            }
            position += 1;
        }
        let cycle_start = run.cycle_start.map(|_| steps.len() - 1);
        Some(Run::new(steps, cycle_start))
    }

    /// Takes all the steps again, and keeps only so many at the end.
    pub(super) fn repeat_keeping(&mut self, reduced: &[Taken], kept: usize) -> Option<Run> {
        let omitted = reduced.len() - 1 - kept;
        let mut steps = Vec::new();
        for (position, model) in reduced.iter().enumerate() {
            self.repeat(&mut steps, model)?;
            if let Some(step) = steps.pop_if(|_| (1..=omitted).contains(&position)) {
                steps[0].cells = step.cells;
                steps[0].notes.extend(step.notes);
            }
        }
        Some(Run {
            omitted,
            ..Run::new(steps, None)
        })
    }

    /// Takes the steps of a reduced program again, with the same choices.
    pub(super) fn repeat_for(
        &mut self,
        query: &Query,
        mut reduced: Vec<Taken>,
        mut cycle_start: Option<usize>,
    ) -> Option<Run> {
        // Sliced variables need not come round with this cycle, so only its first step is replayed.
        if let Some(start) = cycle_start.take_if(|_| matches!(query, Query::TimelessCycle { .. })) {
            reduced.truncate(start + 2);
        }
        let mut steps = Vec::new();
        reduced
            .iter()
            .try_for_each(|model| self.repeat(&mut steps, model))?;
        let Some(mut start) = cycle_start else {
            return Some(Run::new(steps, None));
        };
        let cycle = &reduced[start + 1..];
        for _ in 0..MOST_ROUNDS {
            if steps[start].cells == steps[steps.len() - 1].cells {
                return Some(Run::new(steps, Some(start)));
            }
            start += cycle.len();
            cycle
                .iter()
                .try_for_each(|model| self.repeat(&mut steps, model))?;
        }
        None
    }
}

/// The path's steps in the program that was searched, with every instance keeping its own state.
fn unsorted_steps(system: &Reduced<'_>, path: &Path) -> Option<Vec<Taken>> {
    let mut interpreter = Interpreter::new(system.inner.program);
    let mut packed = vec![0; system.width()];
    let labels: Vec<Option<Label>> = if path.states.is_empty() {
        vec![None]
    } else {
        [None]
            .into_iter()
            .chain(path.labels.iter().copied().map(Some))
            .collect()
    };
    let mut steps: Vec<Taken> = Vec::new();
    for (position, label) in labels.into_iter().enumerate() {
        let mut is_found = false;
        let fits = |successor: &Successor<'_>| {
            if is_found
                || (label.is_some_and(|label| label != successor.label) && !system.permutes())
            {
                return false;
            }
            system.inner.layout.pack(successor.cells, &mut packed);
            system.canonicalise(&mut packed);
            is_found = path.states.get(position)
                == Some(&packed).filter(|_| !successor.label.has(Label::FAULT));
            is_found
        };
        let step = steps_from(
            &mut interpreter,
            steps.last().map(|last| &last.cells[..]),
            fits,
        )
        .pop()?;
        steps.push(step);
    }
    Some(steps)
}
