//! An item's result, while it is being worked out.

use bytesize::ByteSize;

use crate::engine::Run;
use crate::model::results::{ItemResult, Verdict, Violation};
use crate::search::{Limits, Statistics, Stop};

/// What one engine makes of one goal: the result, and what later steps need that a result says only
/// in words.
pub struct Judgement {
    pub result: ItemResult,
    /// The run behind the result's trace.
    pub run: Option<Run>,
    /// The ticks that one tick of the run stands for.
    pub grain: i64,
    /// Where the run's states hold the observer's variable.
    pub observer_cell: Option<usize>,
    /// It holds only because no fair run meets the assumption.
    pub is_assumption_unmet: bool,
    /// The engine found a run that the interpreter cannot take.
    pub is_unreplayed: bool,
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
        let why = match stop {
            Stop::Memory => format!(
                "The memory limit of {} ended the search",
                ByteSize(limits.max_memory)
            ),
            Stop::Time => format!(
                "The time limit of {} ended the search",
                humantime::format_duration(limits.timeout.unwrap_or_default())
            ),
            Stop::Interrupted => "The search was interrupted".to_owned(),
            Stop::Other(reason) => {
                return self.give_up(format!("The search did not finish: {reason}."));
            }
        };
        self.give_up(match (self.states, self.depth) {
            (0, _) => format!("{why}."),
            (states, depth) => format!("{why} after {states} states, at depth {depth}."),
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
