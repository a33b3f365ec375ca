//! The thread on which one method of a race runs.

use std::sync::{OnceLock, PoisonError};
use std::thread::{Scope, ScopedJoinHandle};

use super::race::Race;
use crate::engine::board::Method;
use crate::engine::route::Subject;
use crate::engine::symbolic::{self, Bench, Survey};
use crate::engine::{Conclusion, Decision, Engine, Explicit, Reason, hunt};
use crate::model::diagnostic::Diagnostic;
use crate::search::{Budget, Limits, Statistics, Stop};
use crate::watchdog::{DEEP_STACK, guard};

pub(super) enum Ending {
    Explicit(Result<Vec<Option<Decision>>, Box<Diagnostic>>),
    Other(Result<(), Stop>),
}

impl Race<'_> {
    pub(super) fn start<'s, 'v: 's>(
        &'v self,
        scope: &'s Scope<'s, '_>,
        position: usize,
        survey: &'s OnceLock<Result<Survey<'v>, Stop>>,
    ) -> ScopedJoinHandle<'s, Ending> {
        let work = move || {
            let seat = &self.seats[position];
            let occupant = seat.occupied();
            let await_turn = &|| seat.await_turn();
            let limits = Limits {
                deadline: None,
                progress: None,
                interrupted: &self.ends_others,
                await_turn: Some(await_turn),
                ..*self.limits
            };
            let ending = match self.portfolio.methods[position] {
                Method::Explicit => Ending::Explicit(self.search(&limits)),
                method => {
                    let ended = guard(limits.during_search(), || {
                        self.help(method, &limits, survey)
                    });
                    Ending::Other(ended.unwrap_or_else(|limit| Err(limit.into())))
                }
            };
            drop(occupant);
            self.conductor.unpark();
            ending
        };
        let thread = std::thread::Builder::new().stack_size(DEEP_STACK);
        thread
            .spawn_scoped(scope, work)
            .expect("a thread can be started")
    }

    /// Posts the explicit search's verdicts, and gives its decisions on the other obligations.
    fn search(&self, limits: &Limits<'_>) -> Result<Vec<Option<Decision>>, Box<Diagnostic>> {
        let progress = |now: &Statistics| {
            *self
                .statistics
                .lock()
                .unwrap_or_else(PoisonError::into_inner) = *now;
        };
        let limits = Limits {
            max_memory: limits.max_memory - self.reserve,
            bytes_before: limits.bytes_before + self.reserve,
            interrupted: &self.ends_explicit,
            progress: Some(&progress),
            ..*limits
        };
        let each = Explicit.decide(self.problem, &limits)?.each.into_iter();
        let post = |(position, decision): (usize, Decision)| match decision.conclusion {
            Conclusion::Unknown(Reason::Stopped { .. } | Reason::CutShort) => Some(decision),
            _ => {
                self.board.settle(position, decision);
                None
            }
        };
        Ok(each.enumerate().map(post).collect())
    }

    fn help<'s>(
        &'s self,
        method: Method,
        limits: &Limits<'_>,
        survey: &OnceLock<Result<Survey<'s>, Stop>>,
    ) -> Result<(), Stop> {
        let budget = &Budget::new(limits);
        budget.check()?;
        let bench = || {
            let subject = self
                .tick_by_tick
                .get_or_init(|| Subject::tick_by_tick(self.problem));
            // Those that wait for it may have the turn.
            let unpaused = Budget::new(&Limits {
                await_turn: None,
                ..*limits
            });
            let survey = survey.get_or_init(|| Survey::new(&subject.program, &unpaused));
            Ok(Bench {
                subject,
                survey: survey.as_ref().map_err(Stop::clone)?,
                board: &self.board,
                budget,
                room: &self.room,
            })
        };
        match method {
            Method::Explicit => unreachable!("it has its own way"),
            Method::Symbolic => symbolic::search(bench()?),
            Method::Abstraction => symbolic::prove(bench()?),
            Method::Walks => {
                let is_bounded =
                    self.portfolio.methods.len() == 1 && self.limits.deadline.is_none();
                let outing = hunt::Outing {
                    subject: &Subject::as_given(self.problem),
                    board: &self.board,
                    budget,
                    room: &self.room,
                    seed: self.portfolio.seed,
                    deadline: self.limits.deadline,
                    most_steps: if is_bounded {
                        hunt::STEPS_WITHOUT_TIMEOUT
                    } else {
                        u64::MAX
                    },
                };
                outing.hunt(&bench)
            }
        }
    }
}
