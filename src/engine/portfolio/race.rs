//! One run of a portfolio: starts the methods, deals out the time and the memory, and ends them.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::thread::{ScopedJoinHandle, Thread};
use std::time::{Duration, Instant};

use super::Portfolio;
use super::methods::Ending;
use super::turns::{Claim, Seat, deal};
use crate::engine::board::{Board, Method};
use crate::engine::route::Subject;
use crate::engine::{Conclusion, Decision, Decisions, Problem, Reason};
use crate::model::diagnostic::Diagnostic;
use crate::search::{Budget, Limits, Statistics, Stop};

const SLICE: Duration = Duration::from_millis(50);
/// The explicit search is alone until it has so many states,
const STATES_ALONE: u64 = 2_000_000;
/// or has had this long. Unoptimised code is to give the same results.
const TIME_ALONE: Duration = Duration::from_secs(if cfg!(debug_assertions) { 300 } else { 5 });
/// Without a time limit, the methods that need never end are given this long,
const PATIENCE: Duration = Duration::from_secs(600);
/// or so many times what the explicit search took to fill its memory, if that is less.
const PATIENCE_FACTOR: u32 = 30;
const LEAST_PATIENCE: Duration = Duration::from_secs(5);
/// After this, the walks have found most of what they will.
const WALKS_FIRST: Duration = Duration::from_secs(90);
/// With less memory than this, the explicit search has it all, and the others wait for its end.
const LEAST_SHARED: u64 = 1 << 30;

pub(super) struct Race<'r> {
    pub portfolio: &'r Portfolio,
    pub problem: &'r Problem<'r>,
    pub limits: &'r Limits<'r>,
    pub board: Board<'r>,
    started: Instant,
    /// It wakes early when a method ends.
    pub conductor: Thread,
    pub seats: Vec<Seat>,
    /// The memory that the explicit search leaves to the others.
    pub reserve: u64,
    /// What each of the others may use now.
    pub room: AtomicU64,
    pub ends_explicit: AtomicBool,
    pub ends_others: AtomicBool,
    /// Of the explicit search, as last reported.
    pub statistics: Mutex<Statistics>,
    pub tick_by_tick: OnceLock<Subject<'r>>,
}

struct Runner<'s> {
    method: Method,
    claim: Claim<'s>,
}

/// Ends all methods when it is dropped. Else a panic in a caller's callback would wait for them.
struct Dismissal<'d, 'r>(&'d Race<'r>);

impl Drop for Dismissal<'_, '_> {
    fn drop(&mut self) {
        self.0.ends_explicit.store(true, Relaxed);
        self.0.ends_others.store(true, Relaxed);
        self.0.seats.iter().for_each(|seat| seat.allow(true));
    }
}

impl<'r> Race<'r> {
    pub fn new(portfolio: &'r Portfolio, problem: &'r Problem<'r>, limits: &'r Limits<'r>) -> Self {
        let is_shared = limits.max_memory >= LEAST_SHARED && portfolio.methods.len() > 1;
        Self {
            portfolio,
            problem,
            limits,
            board: Board::new(problem.obligations),
            started: Instant::now(),
            conductor: std::thread::current(),
            seats: portfolio.methods.iter().map(|_| Seat::default()).collect(),
            reserve: if is_shared { limits.max_memory / 4 } else { 0 },
            room: 0.into(),
            ends_explicit: false.into(),
            ends_others: false.into(),
            statistics: Mutex::default(),
            tick_by_tick: OnceLock::new(),
        }
    }

    pub fn run(self) -> Result<Decisions, Box<Diagnostic>> {
        let survey = OnceLock::new();
        let (ended_by, endings) = std::thread::scope(|scope| {
            let mut threads = Vec::new();
            let dismissal = Dismissal(&self);
            let ended_by =
                self.conduct(|position| threads.push(self.start(scope, position, &survey)));
            drop(dismissal);
            let join = |thread: ScopedJoinHandle<'_, Ending>| {
                thread
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            };
            (ended_by, threads.into_iter().map(join).collect::<Vec<_>>())
        });
        let mut unfinished = Vec::new();
        let mut stops = Vec::new();
        for ending in endings {
            match ending {
                Ending::Explicit(decisions) => unfinished = decisions?,
                Ending::Other(ended) => stops.extend(ended.err()),
            }
        }
        stops.retain(|stop| *stop != Stop::Interrupted);
        let stop = ended_by.clone().or(stops.into_iter().next());
        let mut each = Vec::new();
        unfinished.resize_with(self.problem.obligations.len(), || None);
        for (decided, unfinished) in self.board.decisions().into_iter().zip(unfinished) {
            each.push(decided.unwrap_or_else(|| self.undecided(unfinished, &ended_by, &stop)));
        }
        let account = std::mem::take(&mut *self.board.account());
        Ok(Decisions { each, account })
    }

    /// The explicit search's own account stands, unless a limit of the user's ended them all.
    fn undecided(
        &self,
        explicit: Option<Decision>,
        ended_by: &Option<Stop>,
        other: &Option<Stop>,
    ) -> Decision {
        let mut decision = explicit.unwrap_or_else(|| {
            let none =
                || Stop::Other("no proof was found, and an abstraction cannot refute".to_owned());
            Decision::stopped(other.clone().unwrap_or_else(none))
        });
        if let (Conclusion::Unknown(Reason::Stopped { stop, .. }), Some(ended_by)) =
            (&mut decision.conclusion, ended_by)
        {
            let was_cut_off = self.board.account().is_shortening;
            match stop {
                _ if was_cut_off => *stop = Stop::Tracing(ended_by.clone().into()),
                Stop::Tracing(limit) if **limit == Stop::Interrupted => **limit = ended_by.clone(),
                _ if [&*stop, ended_by].contains(&&Stop::Interrupted) => *stop = ended_by.clone(),
                _ => {}
            }
        }
        decision.statistics.elapsed = self.started.elapsed();
        decision.methods.clear();
        decision
    }

    /// Deals out the time until nothing is wanted or can be done. Gives the limit that ended it.
    fn conduct(&self, mut start: impl FnMut(usize)) -> Option<Stop> {
        let limits = self.limits;
        let budget = Budget::new(limits);
        let methods = self.portfolio.methods;
        let mut waiting: Vec<usize> = (0..methods.len()).collect();
        let mut runners: Vec<Runner<'_>> = Vec::new();
        let mut patience = limits.deadline.is_none().then_some(PATIENCE);
        let mut walks_end = None;
        loop {
            let elapsed = self.started.elapsed();
            let has =
                |runners: &[Runner<'_>], method| runners.iter().any(|own| own.method == method);
            let had_explicit = has(&runners, Method::Explicit);
            runners.retain(|runner| !runner.claim.seat.has_ended());
            if let Err(stop) = budget.check() {
                return Some(stop);
            } else if self.board.wanted().is_empty() {
                return None;
            }
            let statistics = *self
                .statistics
                .lock()
                .unwrap_or_else(PoisonError::into_inner);
            budget.report(|| Statistics {
                elapsed,
                ..statistics
            });
            if had_explicit && !has(&runners, Method::Explicit) {
                patience =
                    patience.map(|most| (elapsed * PATIENCE_FACTOR).clamp(LEAST_PATIENCE, most));
            }

            let is_large = statistics.states >= STATES_ALONE || elapsed >= TIME_ALONE;
            while let Some(&position) = waiting.first()
                && (!has(&runners, Method::Explicit) || is_large && self.reserve > 0)
            {
                let served = runners
                    .iter()
                    .map(|runner| runner.claim.served)
                    .fold(0.0, f64::max);
                let claim = Claim {
                    seat: &self.seats[position],
                    cores: 1,
                    weight: 1.0,
                    served,
                };
                runners.push(Runner {
                    method: methods[waiting.remove(0)],
                    claim,
                });
                self.share_memory(&runners, waiting.len());
                start(position);
            }
            self.share_memory(&runners, waiting.len());

            // The walks cannot end by themselves, so they outlast the others only by as long again.
            if methods.len() > 1 && runners.iter().all(|runner| runner.method == Method::Walks) {
                walks_end.get_or_insert(2 * elapsed);
            }
            let is_alone = methods == [Method::Walks];
            if !is_alone
                && [patience, walks_end]
                    .into_iter()
                    .flatten()
                    .any(|end| elapsed >= end)
            {
                self.ends_others.store(true, Relaxed);
            }
            self.board.account().is_out_of_patience |=
                !is_alone && patience.is_some_and(|end| elapsed >= end);
            if runners.is_empty() {
                return None;
            }
            self.share_time(&mut runners, elapsed);
            std::thread::park_timeout(SLICE);
        }
    }

    fn share_memory(&self, runners: &[Runner<'_>], waiting: usize) {
        let others = runners
            .iter()
            .filter(|runner| runner.method != Method::Explicit)
            .count();
        let free = if others < runners.len() {
            self.reserve
        } else {
            self.limits.max_memory
        };
        self.room
            .store(free / (others + waiting).max(1) as u64, Relaxed);
    }

    /// The explicit search has half of the time, with all the cores. So a design that it can decide
    /// takes at most twice as long as with it alone.
    fn share_time(&self, runners: &mut [Runner<'_>], elapsed: Duration) {
        let cores = self.limits.threads;
        let weight = |method| match method {
            Method::Explicit => 0.0,
            Method::Symbolic => 1.0,
            Method::Abstraction => 2.0,
            Method::Walks if self.board.account().is_shortening => 1000.0,
            Method::Walks if elapsed < WALKS_FIRST => 2.0,
            Method::Walks => 0.5,
        };
        let others: f64 = runners.iter().map(|runner| weight(runner.method)).sum();
        for Runner { method, claim } in runners.iter_mut() {
            (claim.cores, claim.weight) = match method {
                // Among many cores, the others are no burden.
                Method::Explicit if cores > 2 * self.seats.len() => (cores - self.seats.len(), 1.0),
                Method::Explicit => (cores, others.clamp(1.0, 5.0)),
                _ => (1, weight(*method)),
            };
        }
        deal(
            runners.iter_mut().map(|runner| &mut runner.claim).collect(),
            cores,
            SLICE,
        );
    }
}
