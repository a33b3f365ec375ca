//! A process, beside its specification if it has one, as a graph to search.
//!
//! Two things keep large durations cheap. While no event is offered, time jumps to the next
//! deadline. And where no assertion can see the clock, time moves in the greatest common divisor of
//! all durations: timers are closed constraints, so any run can be rounded to one on that grid with
//! the same actions. This is digitization (Henzinger, Manna and Pnueli, "What Good Are Digital
//! Clocks?", ICALP 1992).

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use super::ScriptError;
use super::moves::{Action, Moves};
use super::specification::{NodeId, ROOT, Specification, acceptance};
use super::syntax::Semantics;
use super::terms::{DONE, TermId, Terms};
use crate::search::{Expander, Label, Limits, Stop, Successors, TransitionSystem};

/// The payload of the fault that says that a state refuses what the specification must accept.
pub const REFUSAL: u32 = u32::MAX;
/// The payload of the faults that drain a search once it is aborted.
const ABORTED: u32 = u32::MAX - 1;
const TERM_BITS: usize = 31;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Move {
    Act(Action),
    Delay(u64),
}

#[derive(Clone, Debug)]
pub enum Abort {
    Error(Box<ScriptError>),
    Limit(Stop),
    /// A duration turned up that is off the grid, so the search must start again on a finer one.
    FinerGranularity,
}

/// Whether an assertion sees time pass.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Clock {
    /// Time passes even where it changes nothing in the term.
    Observed,
    /// Time passes unseen, like an internal step.
    Hidden,
}

impl Semantics {
    pub fn clock(self) -> Clock {
        match self {
            Self::TimedTraces => Clock::Observed,
            Self::Traces | Self::Failures => Clock::Hidden,
        }
    }
}

/// Runs terms, within limits.
pub struct Interpreter<'m> {
    pub terms: Terms<'m>,
    /// The divisor of all durations that the search relies on; none if time moves a unit at a
    /// time.
    pub granularity: Option<u64>,
    pub limits: Limits<'m>,
    pub started: Instant,
}

impl Interpreter<'_> {
    pub fn moves(&mut self, term: TermId) -> Result<Arc<Moves>, Abort> {
        if self.terms.is_too_deep(term) {
            let reason = "a process grows without end: it calls itself inside an operator that \
                          stays, such as `|||` or `;`";
            return Err(Abort::Limit(Stop::Other(reason.into())));
        }
        self.terms.moves(term).map_err(|error| self.abort(error))
    }

    pub fn abort(&self, error: Box<ScriptError>) -> Abort {
        if self.terms.is_full() {
            Abort::Limit(Stop::Memory)
        } else {
            Abort::Error(error)
        }
    }

    pub fn steps(&mut self, term: TermId, clock: Clock) -> Result<Vec<(Move, TermId)>, Abort> {
        let moves = self.moves(term)?;
        let mut steps: Vec<_> = moves
            .steps
            .iter()
            .map(|&(action, next)| (Move::Act(action), next))
            .collect();
        let tick = self.granularity.unwrap_or(1).max(1);
        let delay = match moves.deadline {
            _ if moves.is_urgent() => None,
            deadline if steps.is_empty() => deadline,
            Some(deadline) => Some(deadline.min(tick)),
            None => (clock == Clock::Observed).then_some(tick),
        };
        steps.extend(delay.map(|time| (Move::Delay(time), self.terms.delayed(term, time))));
        Ok(steps)
    }

    pub fn poll(&self) -> Result<(), Abort> {
        if self
            .granularity
            .is_some_and(|granularity| granularity != self.terms.granularity)
        {
            Err(Abort::FinerGranularity)
        } else if self.terms.is_full() {
            Err(Abort::Limit(Stop::Memory))
        } else if let Some(limit) = self.limits.during_search().ended_by() {
            Err(Abort::Limit(limit.into()))
        } else {
            Ok(())
        }
    }
}

/// Which moves end a cycle that is sought.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Breaks {
    /// Time or a visible event: the cycles left are divergences.
    Observable,
    /// Any event, hidden or not: the cycles left do nothing at all.
    Events,
}

/// What a search changes as it goes.
pub struct Exploration<'e, 'm> {
    pub interpreter: &'e mut Interpreter<'m>,
    pub specification: Option<(Specification, Semantics)>,
    pub abort: Option<Abort>,
    /// These keep their successors after an abort, since the search may ask for them again.
    pub expanded: HashSet<u64>,
}

pub struct System<'e, 'm> {
    pub start: TermId,
    pub breaks: Breaks,
    pub exploration: Mutex<Exploration<'e, 'm>>,
}

pub fn term_of(state: u64) -> TermId {
    TermId::from_raw((state & ((1 << TERM_BITS) - 1)) as u32)
}

fn node_of(state: u64) -> NodeId {
    NodeId::from_raw((state >> TERM_BITS) as u32)
}

fn state_of(term: TermId, node: NodeId) -> u64 {
    u64::from(term.raw()) | u64::from(node.raw()) << TERM_BITS
}

impl Exploration<'_, '_> {
    /// A label's payload is the position of its move among `Interpreter::steps`.
    fn successors(&mut self, state: u64, breaks: Breaks) -> Result<Vec<(u64, Label)>, Abort> {
        let term = term_of(state);
        let node = node_of(state);
        let interpreter = &mut *self.interpreter;
        let clock = match &self.specification {
            Some((_, semantics)) => semantics.clock(),
            None => Clock::Hidden,
        };
        let mut successors = Vec::new();
        if let Some((specification, Semantics::Failures)) = &mut self.specification
            && let Some(offers) = acceptance(&*interpreter.moves(term)?)
            && !specification.may_offer_only(interpreter, node, &offers)?
        {
            successors.push((0, Label::new(0, Label::FAULT, REFUSAL)));
        }
        for (index, (step, next)) in interpreter.steps(term, clock)?.into_iter().enumerate() {
            let mut flags = flags(step, breaks);
            let mut node = node;
            if let Some((specification, _)) = &mut self.specification {
                node = specification.after(interpreter, node, step)?;
                if matches!(step, Move::Act(action) if !action.is_internal())
                    && specification.rejects(node)
                {
                    flags |= Label::FAULT;
                }
            }
            successors.push((state_of(next, node), Label::new(0, flags, index as u32)));
        }
        if !self.expanded.contains(&state) {
            interpreter.terms.bytes += 32;
            interpreter.poll()?;
            self.expanded.insert(state);
        }
        Ok(successors)
    }
}

fn flags(step: Move, breaks: Breaks) -> u64 {
    let is_event = matches!(
        step,
        Move::Act(Action::Hidden(_) | Action::Event(_) | Action::Terminate)
    );
    let ends_cycle = match breaks {
        Breaks::Observable => !matches!(step, Move::Act(action) if action.is_internal()),
        Breaks::Events => is_event,
    };
    let progress = if ends_cycle {
        Label::PROGRESS
    } else {
        Label::WORK
    };
    let futility = if is_event { 0 } else { Label::FUTILE };
    progress | futility
}

impl<'e, 'm> System<'e, 'm> {
    pub fn lock(&self) -> MutexGuard<'_, Exploration<'e, 'm>> {
        self.exploration
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}

impl TransitionSystem for System<'_, '_> {
    fn bits(&self) -> usize {
        2 * TERM_BITS
    }

    fn actors(&self) -> usize {
        1
    }

    fn was_cut_short(&self) -> bool {
        false
    }

    fn expander(&self) -> Box<dyn Expander + '_> {
        Box::new(self)
    }
}

impl Expander for &System<'_, '_> {
    fn initial(&mut self, out: &mut Successors) {
        out.push(&[state_of(self.start, ROOT)], Label::of(0));
        out.close();
    }

    fn expand(&mut self, states: &[u64], out: &mut Successors) {
        let mut exploration = self.lock();
        for &state in states {
            let successors = match &exploration.abort {
                Some(abort) if !exploration.expanded.contains(&state) => Err(abort.clone()),
                _ => exploration.successors(state, self.breaks),
            };
            match successors {
                Ok(successors) => successors
                    .into_iter()
                    .for_each(|(next, label)| out.push(&[next], label)),
                Err(abort) => {
                    exploration.abort = Some(abort);
                    out.push(&[0], Label::new(0, Label::FAULT, ABORTED));
                }
            }
            out.close();
        }
    }

    /// The only proposition: the process has terminated.
    fn holds(&mut self, _: usize, state: &[u64]) -> bool {
        term_of(state[0]) == DONE
    }
}
