//! An item's result, while it is being worked out.

use bytesize::ByteSize;

use crate::model::diagnostic::Diagnostic;
use crate::model::results::{ItemResult, Verdict, Violation};
use crate::search::{Limits, Statistics, Stop};
use crate::watchdog::Limit;

/// What one engine makes of one goal: the result, and what later steps need that a result says only
/// in words.
pub struct Judgement {
    pub result: ItemResult,
    /// The run behind the result's trace does.
    pub ends_in_cycle: bool,
    /// The ticks that one tick of the run stands for.
    pub grain: i64,
    /// It holds only because no fair run meets the assumption.
    pub is_assumption_unmet: bool,
    /// The engine found a run that the interpreter cannot take.
    pub is_unreplayed: bool,
}

impl Judgement {
    /// It has no run.
    pub fn of(result: ItemResult) -> Self {
        Self {
            result,
            ends_in_cycle: false,
            grain: 1,
            is_assumption_unmet: false,
            is_unreplayed: false,
        }
    }
}

/// A sentence without its full stop.
pub fn ended(work: &str, stop: &Stop, limits: &Limits<'_>) -> String {
    let timeout = limits.deadline.map(|deadline| deadline.timeout);
    let subject = work[..1].to_uppercase() + &work[1..];
    match stop {
        Stop::Memory => format!(
            "The memory limit of {} ended {work}",
            ByteSize(limits.max_memory)
        ),
        Stop::Time => format!(
            "The time limit of {} ended {work}",
            humantime::format_duration(timeout.unwrap_or_default())
        ),
        Stop::Interrupted => format!("{subject} was interrupted"),
        Stop::Tracing(limit) => format!(
            "A run was found that may decide this, but it counts only once it is replayed. {}",
            ended("that replay", limit, limits)
        ),
        Stop::Outage(reason) | Stop::Other(reason) => format!("{subject} did not finish: {reason}"),
    }
}

/// For work that has no item to call inconclusive.
pub fn limit_reached(work: &str, limit: Limit, limits: &Limits<'_>) -> Diagnostic {
    Diagnostic::limit_reached(ended(work, &limit.into(), limits))
}

impl ItemResult {
    pub(crate) fn record(&mut self, statistics: &Statistics) {
        (self.states, self.transitions, self.depth, self.bytes) = (
            statistics.states,
            statistics.transitions,
            statistics.depth,
            statistics.bytes,
        );
        self.seconds = statistics.elapsed.as_secs_f64();
    }

    pub(crate) fn stop(&mut self, stop: &Stop, limits: &Limits<'_>) {
        let why = ended("the search", stop, limits);
        self.give_up(match (stop, self.states, self.depth) {
            (Stop::Memory | Stop::Time | Stop::Interrupted, states @ 1.., depth) => {
                format!("{why} after {states} states, at depth {depth}.")
            }
            _ => format!("{why}."),
        });
    }

    pub(crate) fn give_up(&mut self, cause: String) {
        (self.verdict, self.violation, self.cause) = (Verdict::Inconclusive, None, Some(cause));
    }

    pub(crate) fn fail(&mut self, violation: Violation, cause: String) {
        (self.verdict, self.violation, self.cause) =
            (Verdict::Violated, Some(violation), Some(cause));
    }
}
