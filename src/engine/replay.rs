//! Finds the concrete run behind a path, whatever found the path.

use std::collections::HashMap;

use super::exec::{Interpreter, Successor};
use super::reduce::Reduced;
use super::run::{Run, Taken, Turn};
use super::unsort::unsorted;
use crate::program::{Expr, Program};
use crate::search::{Label, Path, Query};

/// Values that are never read again settle after two rounds of a cycle.
const MOST_ROUNDS: usize = 8;

pub(super) const NOT_REPLAYED: &str =
    "A counterexample did not replay, which is a defect of uml2check. Try `--no-reduction`.";

/// Takes a program's steps one at a time, in the interpreter.
pub struct Stepper<'p> {
    program: &'p Program,
    interpreter: Interpreter<'p>,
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
    pub fn until_undefined(&mut self, run: Run) -> Run {
        let is_undefined = |successor: &Successor<'_>| successor.label.has(Label::UNDEFINED);
        let fault_after = |(position, step): (usize, Taken)| {
            Some((
                position,
                steps_from(&mut self.interpreter, Some(&step.cells), is_undefined).pop()?,
            ))
        };
        let reached = run.steps().filter(|step| !step.is_fault());
        let Some((position, fault)) = reached.enumerate().find_map(fault_after) else {
            return run;
        };
        let mut run = run.first(position);
        run.push(fault);
        run
    }

    /// Takes the same steps with the same choices.
    fn repeat(&mut self, run: &mut Run, turns: &[Turn]) -> Option<()> {
        for turn in turns {
            let is_same = |successor: &Successor<'_>| turn.is(successor);
            run.push(steps_from(&mut self.interpreter, run.reached(), is_same).pop()?);
        }
        Some(())
    }

    /// `None` if the path is no run of the design that answers the query, which would be a defect.
    pub(super) fn replay(
        &mut self,
        system: &Reduced<'_>,
        path: &Path,
        query: &Query,
    ) -> Option<Run> {
        let (turns, cycle_start) = unsorted(system, path, query)?;
        let run = self.repeat_for(query, turns, cycle_start)?;
        self.shows(&run, query).then_some(run)
    }

    /// Whether the run answers the query, as far as its end can tell.
    pub(super) fn shows(&mut self, run: &Run, query: &Query) -> bool {
        let last = run.last_cells();
        match *query {
            Query::Fault | Query::FlaggedFault(_) => run.ends_with(Label::FAULT),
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
        let models: Vec<Taken> = run.steps().collect();
        let last = models.len() - 1;
        let length = run.cycle_start.map_or(0, |start| last - start);
        // A cycle may begin between two ticks that are joined, so it is followed round again.
        let at = |position: usize| match run.cycle_start {
            Some(start) if position > last && length > 0 => {
                models.get(start + 1 + (position - start - 1) % length)
            }
            _ => models.get(position),
        };
        let mut steps = Run::default();
        let mut passed = HashMap::new();
        let mut position = 0;
        while let Some(model) = at(position) {
            if is_tick(model) && position > 0 {
                let mut joined = self.successors(steps.reached());
                joined.retain(is_tick);
                let mut ticks = (position..position + models.len())
                    .map_while(|own| Some((own, at(own).filter(|step| is_tick(step))?)));
                let matching = |(own, tick): (usize, &Taken)| {
                    Some((
                        own,
                        joined.iter().position(|step| step.cells == tick.cells)?,
                    ))
                };
                // Only the end of the run can lie between two ticks that are joined.
                let ends_in_ticks = models
                    .get(position..)
                    .is_some_and(|rest| rest.iter().all(is_tick));
                let (own, step) = ticks
                    .find_map(matching)
                    .or((ends_in_ticks && length == 0).then_some((last, 0)))?;
                position = own;
                steps.push(joined.into_iter().nth(step)?);
            } else {
                self.repeat(&mut steps, &[model.turn()])?;
            }
            if let Some(start) = run
                .cycle_start
                .filter(|&start| length > 0 && position >= start)
                && let Some(earlier) = passed.insert((position - start) % length, steps.length())
            {
                return Some(steps.repeating_from(Some(earlier)));
            }
            position += 1;
        }
        let cycle_start = run.cycle_start.map(|_| steps.length());
        Some(steps.repeating_from(cycle_start))
    }

    /// Takes the steps of a reduced program again, with the same choices.
    pub(super) fn repeat_for(
        &mut self,
        query: &Query,
        mut reduced: Vec<Turn>,
        mut cycle_start: Option<usize>,
    ) -> Option<Run> {
        // Sliced variables need not come round with this cycle, so only its first step is replayed.
        if let Some(start) = cycle_start.take_if(|_| matches!(query, Query::TimelessCycle { .. })) {
            reduced.truncate(start + 2);
        }
        let mut run = Run::default();
        let Some(start) = cycle_start else {
            return self.repeat(&mut run, &reduced).map(|()| run);
        };
        let (stem, cycle) = reduced.split_at(start + 1);
        self.repeat(&mut run, stem)?;
        for _ in 0..MOST_ROUNDS {
            let (start, before) = (run.length(), run.last_cells().to_vec());
            self.repeat(&mut run, cycle)?;
            if run.last_cells() == before {
                return Some(run.repeating_from(Some(start)));
            }
        }
        None
    }
}
