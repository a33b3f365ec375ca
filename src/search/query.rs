//! The questions that a search answers, and its answers.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Label;
use crate::search::ltl::Formula;
use crate::watchdog::{Allowance, Deadline, Limit};

/// Which infinite runs count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Fairness {
    /// Every run.
    None,
    /// An object that is able to step in all states from some point on does step.
    #[default]
    Weak,
    /// An object that is able to step again and again does step.
    Strong,
}

/// An actor that must always be able, on some run, to step again or to reach a state where
/// `at_rest` is true.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Watch {
    pub actor: usize,
    pub at_rest: usize,
}

impl Watch {
    /// Whether it is a step of the actor, and to some purpose.
    pub fn is_met_by(self, step: Label) -> bool {
        step.actor() == self.actor && !step.has(Label::FUTILE)
    }
}

/// What to look for. Numbers are propositions.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub enum Query {
    /// A faulting step, other than one that is `Label::UNFOLLOWED`.
    Fault,
    /// A faulting step that has this flag of `Label`.
    FlaggedFault(u64),
    /// A state where the proposition has the value.
    State { proposition: usize, value: bool },
    /// A state with no successor, not even a fault, where `at_rest` is false.
    Deadlock { at_rest: usize },
    /// A state from which no fault is reachable and some watch can never be met.
    Stuck { watches: Vec<Watch> },
    /// A fair run that satisfies `assume` and ends in a cycle with a `WORK` step and no `PROGRESS`
    /// step.
    NonProgress {
        fairness: Fairness,
        assume: Option<Formula>,
    },
    /// A run that ends in a cycle of `PRESSING` steps, in whose states the clock has no step and is
    /// not at rest.
    TimelessCycle { clock: Watch },
    /// A fair infinite run that satisfies the formula.
    Run {
        formula: Formula,
        fairness: Fairness,
    },
}

/// How a run must end. Only for `Any` will it do to stay in a state.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cycle {
    Any,
    /// With work, and no progress.
    NonProgress,
    /// With only pressing steps, from states in which this actor has none.
    Timeless {
        clock: usize,
    },
}

impl Query {
    /// A step at which a limit of ours ends the run.
    pub const UNFOLLOWED: Self = Self::FlaggedFault(Label::UNFOLLOWED);

    /// For a query about whole runs: what such a run satisfies, and how it must end.
    pub fn as_cycle(&self) -> Option<(Formula, Fairness, Cycle)> {
        Some(match self {
            Self::NonProgress { fairness, assume } => (
                assume.clone().unwrap_or(Formula::Constant(true)),
                *fairness,
                Cycle::NonProgress,
            ),
            Self::Run { formula, fairness } => (formula.clone(), *fairness, Cycle::Any),
            Self::TimelessCycle { clock } => {
                let counts = Formula::Not(Formula::Atom(clock.at_rest).into());
                (
                    Formula::Eventually(Formula::Always(counts.into()).into()),
                    Fairness::None,
                    Cycle::Timeless { clock: clock.actor },
                )
            }
            Self::Fault
            | Self::FlaggedFault(_)
            | Self::State { .. }
            | Self::Deadlock { .. }
            | Self::Stuck { .. } => return None,
        })
    }

    /// For a query about the fair runs.
    pub fn fairness(&self) -> Option<Fairness> {
        match *self {
            Self::NonProgress { fairness, .. } | Self::Run { fairness, .. } => Some(fairness),
            _ => None,
        }
    }

    /// Whether one state, with its steps, can answer it.
    pub fn is_safety(&self) -> bool {
        self.seeks_fault() || matches!(self, Self::State { .. } | Self::Deadlock { .. })
    }

    pub fn seeks_fault(&self) -> bool {
        matches!(self, Self::Fault | Self::FlaggedFault(_))
    }

    /// Whether the step is the fault sought.
    pub fn is_answered_by(&self, step: Label) -> bool {
        match *self {
            Self::Fault => step.is_fault() && !step.has(Label::UNFOLLOWED),
            Self::FlaggedFault(flag) => step.is_fault() && step.has(flag),
            _ => false,
        }
    }

    /// The first of the steps that is the fault sought.
    pub fn fault_among(&self, mut steps: impl Iterator<Item = Label>) -> Option<Label> {
        steps.find(|&step| self.is_answered_by(step))
    }
}

/// A run: `labels[i]` leads from `states[i]` to `states[i + 1]`.
///
/// A faulting last step has no state after it; a fault among the initial states has one label and
/// no state.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Path {
    pub states: Vec<Vec<u64>>,
    pub labels: Vec<Label>,
    /// The last state equals `states[cycle_start]`. If that is the last index, the run stays there
    /// for ever.
    pub cycle_start: Option<usize>,
}

impl Path {
    /// The step into the first state is the start, whose label is not kept.
    pub fn push(&mut self, state: &[u64], label: Label) {
        self.labels
            .extend((!self.states.is_empty()).then_some(label));
        self.states.push(state.to_vec());
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub path: Path,
    /// For `Query::Stuck`: the actors that are stuck in the last state.
    pub stuck: Vec<usize>,
}

/// Why a search ended early.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stop {
    Memory,
    Time,
    Interrupted,
    /// A run was found, and this came before it was replayed.
    Tracing(Box<Stop>),
    /// A fault of a machine or of the network, in words for the user. No design is to blame.
    Outage(String),
    /// Anything else, in words for the user.
    Other(String),
}

impl From<Limit> for Stop {
    fn from(limit: Limit) -> Self {
        match limit {
            Limit::Time => Self::Time,
            Limit::Memory => Self::Memory,
            Limit::Interrupt => Self::Interrupted,
        }
    }
}

impl Stop {
    pub fn while_tracing(limit: Limit) -> Self {
        Self::Tracing(Box::new(limit.into()))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    Found(Finding),
    /// The search finished, and there is no such thing.
    Absent,
    Stopped(Stop),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Statistics {
    /// Distinct states of the system, without any automaton.
    pub states: u64,
    pub transitions: u64,
    pub depth: u64,
    /// The most that the search held at once.
    pub bytes: u64,
    pub elapsed: Duration,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    pub answer: Answer,
    pub statistics: Statistics,
    /// For a stopped search: some thousands of the stored states, to show what made them many.
    pub sample: Vec<Vec<u64>>,
}

/// Called a few times a second during a long search.
pub type Progress<'a> = &'a (dyn Fn(&Statistics) + Sync);

#[derive(Clone, Copy)]
pub struct Limits<'a> {
    pub threads: usize,
    pub max_memory: u64,
    /// What the process holds for other work, which `max_memory` does not count.
    pub bytes_before: u64,
    pub deadline: Option<Deadline>,
    pub interrupted: &'a AtomicBool,
    pub progress: Option<Progress<'a>>,
    /// Where searches take turns at the cores. Every thread calls it often, and it may block.
    pub await_turn: Option<&'a (dyn Fn() + Sync)>,
}

impl<'a> Limits<'a> {
    /// So long may each phase take to bring in what was found before a limit. Unoptimised code is
    /// to give the same results.
    const GRACE: Duration = Duration::from_millis(if cfg!(debug_assertions) { 3000 } else { 300 });
    /// Reading and compiling need some memory, however little the search is given.
    const LEAST_MEMORY: u64 = 64 << 20;

    pub fn before_search(&self) -> Allowance<'a> {
        Allowance {
            deadline: self.deadline,
            most_bytes: Some(
                self.bytes_before
                    .saturating_add(self.max_memory.max(Self::LEAST_MEMORY)),
            ),
            interrupted: self.interrupted,
            grace: Duration::ZERO,
        }
    }

    /// A search counts its own states, and mostly stops by itself. This is for what it does not
    /// count, such as the code generator.
    pub fn during_search(&self) -> Allowance<'a> {
        let most = self
            .max_memory
            .saturating_add(self.max_memory / 8)
            .saturating_add(Self::LEAST_MEMORY);
        Allowance {
            most_bytes: Some(self.bytes_before.saturating_add(most)),
            ..self.after_search()
        }
    }

    pub fn after_search(&self) -> Allowance<'a> {
        Allowance {
            grace: Self::GRACE,
            ..self.before_search()
        }
    }
}
