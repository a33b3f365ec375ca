//! Ways to decide questions about a `Program`.
//!
//! An [`Engine`] takes a [`Problem`] and limits. For each obligation it gives a run that the
//! interpreter has replayed on the unreduced program, or says that there is none, or why it cannot
//! tell. `exec` runs programs for the engines, and `reduce` makes their states fewer. The
//! [`Portfolio`] puts the explicit search, `symbolic` and `hunt` to work together.
//!
//! It knows nothing of UML or of kernels.

mod board;
#[cfg(feature = "cluster")]
mod cluster;
pub mod exec;
mod explicit;
mod hunt;
mod portfolio;
pub mod reduce;
mod replay;
mod route;
mod run;
mod symbolic;
mod unsort;

use std::collections::BTreeSet;

pub use board::{Account, Method};
pub use explicit::Explicit;
pub use portfolio::Portfolio;
use reduce::{ReductionId, Reductions};
pub use replay::Stepper;
pub use run::{Run, Taken};

use crate::model::diagnostic::Diagnostic;
use crate::program::Program;
use crate::search::{Limits, Query, Statistics, Stop};

pub trait Engine {
    /// As results name it.
    fn name(&self) -> &'static str;

    /// As a sentence begins with it.
    fn title(&self) -> &'static str {
        "This engine"
    }

    /// An engine is given an obligation's first query in any case, so that it can say why it cannot
    /// decide that. It is given no other that it cannot decide.
    fn can_decide(&self, query: &Query) -> bool;

    /// Whether the explicit search takes the items that this cannot decide. If not, they are
    /// inconclusive.
    fn falls_back(&self) -> bool {
        false
    }

    /// An error is for the user to mend, and ends the whole verification.
    fn decide(
        &self,
        problem: &Problem<'_>,
        limits: &Limits<'_>,
    ) -> Result<Decisions, Box<Diagnostic>>;
}

/// Obligations that may share one search.
pub struct Problem<'p> {
    pub program: &'p Program,
    /// Each of these preserves all the obligations. An engine uses those that it can.
    pub reductions: &'p Reductions,
    pub obligations: &'p [Obligation],
}

impl Problem<'_> {
    fn queries(&self) -> impl Iterator<Item = &Query> + Clone {
        (self.obligations.iter()).flat_map(|own| own.queries.iter().chain(&own.follow_ups))
    }

    /// The reductions whose findings need no confirming, for all the queries.
    fn exact_reductions<'q>(&self, queries: impl Iterator<Item = &'q Query> + Clone) -> Reductions {
        let is_exact = |reduction: &ReductionId| {
            !queries
                .clone()
                .any(|query| reduction.may_mislead(query, self.program))
        };
        self.reductions.iter().copied().filter(is_exact).collect()
    }
}

/// What must be searched for to judge one item.
#[derive(Clone, Debug)]
pub struct Obligation {
    /// Each is needed only if all before it are absent.
    pub queries: Vec<Query>,
    /// Needed only if all of `queries` are absent. They add notes to a verdict, and never change
    /// it.
    pub follow_ups: Vec<Query>,
}

pub struct Decisions {
    /// One for each obligation, in order.
    pub each: Vec<Decision>,
    pub account: Account,
}

impl Decisions {
    pub fn of(each: Vec<Decision>) -> Self {
        Self {
            each,
            account: Account::default(),
        }
    }
}

pub struct Decision {
    pub conclusion: Conclusion,
    pub statistics: Statistics,
    /// In the obligation's order. Those that were not looked for are missing from the end.
    pub follow_ups: Vec<FollowUp>,
    /// Those of ours that the conclusion rests on.
    pub methods: BTreeSet<Method>,
    /// Those that were used.
    pub reductions: Reductions,
    /// Which `Stmt::Cover`s any run passes, if the engine can tell.
    pub covered: Option<Vec<bool>>,
}

impl Decision {
    pub fn new(conclusion: Conclusion, statistics: Statistics) -> Self {
        Self {
            conclusion,
            statistics,
            follow_ups: Vec::new(),
            methods: BTreeSet::new(),
            reductions: Reductions::new(),
            covered: None,
        }
    }

    /// Where nothing was searched, or nothing of the search is left.
    pub fn stopped(stop: Stop) -> Self {
        Self::new(Conclusion::stopped(stop), Statistics::default())
    }
}

pub enum Conclusion {
    /// For the first query that is not absent.
    Found {
        run: Run,
        /// For `Query::Stuck`: the actors that are stuck at its end.
        stuck: Vec<usize>,
    },
    /// No run was left out, and none answers any of the queries.
    Absent,
    Unknown(Reason),
}

impl Conclusion {
    pub fn stopped(stop: Stop) -> Self {
        Self::Unknown(Reason::Stopped {
            stop,
            sample: Vec::new(),
        })
    }
}

pub enum Reason {
    Stopped {
        stop: Stop,
        /// The cells of some of the states that were stored, to show what made them many.
        sample: Vec<Vec<i64>>,
    },
    /// Some step has more combinations of choices than are tried.
    CutShort,
    /// What was found is no run of the program, which is a defect. It has the words for the user.
    NotReplayed(String),
}

pub enum FollowUp {
    /// For `Query::TimelessCycle`: with the run as far as the cycle's first step.
    Found(Option<Run>),
    Absent,
    Stopped,
}
