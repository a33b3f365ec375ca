//! One assertion to one verdict.

use std::collections::HashSet;
use std::sync::Mutex;
use std::time::Instant;

use super::Script;
use super::replay::{self, Counterexample, Failure};
use super::specification::Specification;
use super::syntax::{Assertion, Claim, ExprId, Semantics};
use super::system::{Abort, Breaks, Clock, Exploration, Interpreter, System};
use super::terms::{TermId, Terms};
use crate::model::diagnostic::Diagnostic;
use crate::search::{self, Answer, Fairness, Limits, Path, Query, Statistics, Stop, Watch};

/// Of the claim itself, whether or not the assertion has a `not`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Holds,
    Violated(Counterexample),
    Inconclusive(Stop),
}

#[derive(Clone, Debug)]
pub struct Checked {
    pub verdict: Verdict,
    pub statistics: Statistics,
}

impl Script {
    /// Fails if the search reaches something that cannot be evaluated.
    pub fn check(
        &self,
        assertion: &Assertion,
        limits: &Limits,
    ) -> Result<Checked, Box<Diagnostic>> {
        let mut terms = Terms::new(self);
        // Terms take far more room than the one word a state that the search keeps.
        terms.most_bytes = usize::try_from(limits.max_memory / 4 * 3).unwrap_or(usize::MAX);
        let interpreter = Interpreter {
            terms,
            granularity: None,
            limits: *limits,
            started: Instant::now(),
        };
        let mut checker = Checker {
            interpreter,
            statistics: Statistics::default(),
        };
        let verdict = loop {
            break match checker.judge(assertion) {
                Ok(None) => Verdict::Holds,
                Ok(Some(counterexample)) => Verdict::Violated(counterexample),
                Err(Abort::Limit(stop)) => Verdict::Inconclusive(stop),
                Err(Abort::Error(error)) => return Err(Box::new(error.placed(&self.source))),
                Err(Abort::FinerGranularity) => continue,
            };
        };
        let Checker {
            interpreter,
            mut statistics,
        } = checker;
        statistics.bytes += interpreter.terms.bytes as u64;
        statistics.elapsed = interpreter.started.elapsed();
        Ok(Checked {
            verdict,
            statistics,
        })
    }
}

struct Checker<'m> {
    interpreter: Interpreter<'m>,
    statistics: Statistics,
}

type Judged = Result<Option<Counterexample>, Abort>;

impl Checker<'_> {
    fn judge(&mut self, assertion: &Assertion) -> Judged {
        let process = self.evaluate(assertion.process)?;
        self.interpreter.granularity = Some(self.interpreter.terms.granularity);
        match assertion.claim {
            Claim::Refines {
                specification,
                semantics,
            } => self.refinement(specification, semantics, process),
            Claim::DivergenceFree => self.divergence(process),
            Claim::DeadlockFree {
                and_divergence_free,
            } => {
                let granularity = self.interpreter.granularity;
                let deadlock = self.deadlock(process)?;
                self.interpreter.granularity = granularity;
                if deadlock.is_none() && and_divergence_free {
                    self.divergence(process)
                } else {
                    Ok(deadlock)
                }
            }
        }
    }

    fn evaluate(&mut self, process: ExprId) -> Result<TermId, Abort> {
        self.interpreter
            .terms
            .process(process, &Vec::new())
            .map_err(|error| self.interpreter.abort(error))
    }

    fn refinement(
        &mut self,
        specification: ExprId,
        semantics: Semantics,
        process: TermId,
    ) -> Judged {
        let start = self.evaluate(specification)?;
        let clock = semantics.clock();
        if clock == Clock::Observed {
            // A timed specification can allow the times on a coarser grid and forbid those between.
            self.interpreter.granularity = None;
        }
        let specification = Specification::new(&mut self.interpreter, start, clock)?;
        let path = self.search(
            process,
            Some((specification, semantics)),
            Breaks::Observable,
            Query::Fault,
        )?;
        self.replay(
            process,
            path,
            Failure::Refinement {
                specification: start,
                clock,
            },
        )
    }

    fn deadlock(&mut self, process: TermId) -> Judged {
        let stuck = Query::Stuck {
            watches: vec![Watch {
                actor: 0,
                at_rest: 0,
            }],
        };
        let mut path = self.search(process, None, Breaks::Events, stuck.clone())?;
        // Timers that go round for ever can be in phases, off the grid, from which no event ever
        // comes.
        if path.is_none()
            && self.interpreter.terms.granularity > 1
            && self
                .search(process, None, Breaks::Events, cycle())?
                .is_some()
        {
            self.interpreter.granularity = None;
            path = self.search(process, None, Breaks::Events, stuck)?;
        }
        self.replay(process, path, Failure::Deadlock)
    }

    fn divergence(&mut self, process: TermId) -> Judged {
        let path = self.search(process, None, Breaks::Observable, cycle())?;
        self.replay(process, path, Failure::Divergence)
    }

    fn replay(&mut self, process: TermId, path: Option<Path>, failure: Failure) -> Judged {
        path.map(|path| replay::replay(&mut self.interpreter, process, &path, failure))
            .transpose()
    }

    fn search(
        &mut self,
        start: TermId,
        specification: Option<(Specification, Semantics)>,
        breaks: Breaks,
        query: Query,
    ) -> Result<Option<Path>, Abort> {
        let all = self.interpreter.limits;
        let limits = Limits {
            threads: 1,
            max_memory: all.max_memory / 4,
            ..all
        };
        let exploration = Exploration {
            interpreter: &mut self.interpreter,
            specification,
            abort: None,
            expanded: HashSet::new(),
        };
        let system = System {
            start,
            breaks,
            exploration: Mutex::new(exploration),
        };
        let outcome = search::check(&system, &[query], &limits).remove(0);
        self.statistics = outcome.statistics;
        match (system.lock().abort.take(), outcome.answer) {
            (Some(abort), _) => Err(abort),
            (None, Answer::Stopped(stop)) => Err(Abort::Limit(stop)),
            (None, Answer::Found(finding)) => Ok(Some(finding.path)),
            (None, Answer::Absent) => Ok(None),
        }
    }
}

fn cycle() -> Query {
    Query::NonProgress {
        fairness: Fairness::None,
        assume: None,
    }
}
