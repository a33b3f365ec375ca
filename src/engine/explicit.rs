//! The explicit search, and what all engines share that explore the program's packed states.

use std::time::Instant;

use super::exec::Executable;
use super::reduce::{Prepared, Provisos, Reduced};
use super::replay::NOT_REPLAYED;
use super::unsort::unsorted;
use super::{
    Conclusion, Decision, Decisions, Engine, FollowUp, Method, Obligation, Problem, Reason, Run,
    Stepper,
};
use crate::model::diagnostic::Diagnostic;
use crate::program::Program;
use crate::search::{Answer, Limits, Outcome, Path, Query, Stop, TransitionSystem, check_chains};
use crate::watchdog::{Limit, guard};

/// Unpacked, the sample of a design with wide states would take more than a small memory limit.
const MOST_SAMPLED_CELLS: usize = 1 << 20;

/// Stores every reachable state, on the cores of this machine.
pub struct Explicit;

impl Engine for Explicit {
    fn name(&self) -> &'static str {
        "builtin"
    }

    fn can_decide(&self, _: &Query) -> bool {
        true
    }

    fn decide(
        &self,
        problem: &Problem<'_>,
        limits: &Limits<'_>,
    ) -> Result<Decisions, Box<Diagnostic>> {
        explore(problem, limits, &|system, chains| {
            Ok(check_chains(system, chains, limits))
        })
    }
}

/// For each chain, as `search::check_chains` gives them.
pub(super) type Outcomes = Vec<Vec<Outcome>>;

type Search<'s> = &'s dyn Fn(&Reduced<'_>, &[Vec<Query>]) -> Result<Outcomes, Box<Diagnostic>>;

/// Reduces the program, lets `search` answer chains of queries about it, and replays what that
/// finds. Where a reduction may have misled it, it searches again without that.
pub(super) fn explore(
    problem: &Problem<'_>,
    limits: &Limits<'_>,
    search: Search<'_>,
) -> Result<Decisions, Box<Diagnostic>> {
    let started = Instant::now();
    let (mut each, doubts): (Vec<Decision>, Vec<Option<&Query>>) =
        match explore_once(problem, limits, search) {
            Ok(judged) => judged?.into_iter().unzip(),
            Err(limit) => {
                let stopped = |_| {
                    let mut decision = Decision::stopped(limit.into());
                    decision.statistics.elapsed = started.elapsed();
                    (decision, None)
                };
                problem.obligations.iter().map(stopped).unzip()
            }
        };
    let doubted: Vec<usize> = (0..each.len())
        .filter(|&own| doubts[own].is_some())
        .collect();
    if !doubted.is_empty() {
        let obligations: Vec<_> = doubted
            .iter()
            .map(|&own| problem.obligations[own].clone())
            .collect();
        let again = Problem {
            reductions: &problem.exact_reductions(doubts.iter().copied().flatten()),
            obligations: &obligations,
            ..*problem
        };
        let spent = started.elapsed();
        for (own, mut decision) in doubted
            .into_iter()
            .zip(explore(&again, limits, search)?.each)
        {
            decision.statistics.elapsed += spent;
            match (&each[own].conclusion, &decision.conclusion) {
                // Only a follow-up was in doubt.
                (Conclusion::Absent, Conclusion::Unknown(_)) => {}
                _ => each[own] = decision,
            }
        }
    }
    Ok(Decisions::of(each))
}

/// A decision, and the query whose finding is in doubt, if there is one.
type Judged<'p> = (Decision, Option<&'p Query>);

fn explore_once<'p>(
    problem: &Problem<'p>,
    limits: &Limits<'_>,
    search: Search<'_>,
) -> Result<Result<Vec<Judged<'p>>, Box<Diagnostic>>, Limit> {
    let started = Instant::now();
    let provisos = Provisos::of(problem.queries());
    let prepared = guard(limits.before_search(), || {
        Prepared::new(problem.program, problem.reductions, provisos)
    })?;
    let executable = Executable::new(&prepared.program);
    let system = &guard(limits.before_search(), || {
        Reduced::new(&prepared, &executable)
    })?;
    let preparation = started.elapsed();

    let chains: Vec<Vec<Query>> = problem.obligations.iter().flat_map(chains_of).collect();
    let outcomes = guard(limits.during_search(), || search(system, &chains))?;
    let examiner = Examiner {
        program: problem.program,
        system,
        limits,
    };
    Ok(outcomes.map(|outcomes| {
        let mut outcomes = outcomes.into_iter();
        let judge = |obligation: &'p Obligation| {
            let own: Outcomes = outcomes
                .by_ref()
                .take(1 + obligation.follow_ups.len())
                .collect();
            let (mut decision, doubt) = examiner.judge(obligation, &own);
            decision.statistics.elapsed += preparation;
            (decision, doubt)
        };
        problem.obligations.iter().map(judge).collect()
    }))
}

/// Its own queries, and then those again before each follow-up.
fn chains_of(obligation: &Obligation) -> impl Iterator<Item = Vec<Query>> {
    let further = obligation
        .follow_ups
        .iter()
        .map(|query| [&obligation.queries[..], std::slice::from_ref(query)].concat());
    [obligation.queries.clone()].into_iter().chain(further)
}

/// Replays what one search has found.
struct Examiner<'e> {
    program: &'e Program,
    system: &'e Reduced<'e>,
    limits: &'e Limits<'e>,
}

impl Examiner<'_> {
    fn judge<'p>(&self, obligation: &'p Obligation, outcomes: &[Vec<Outcome>]) -> Judged<'p> {
        let (query, outcome) = (obligation.queries.iter().zip(&outcomes[0]))
            .next_back()
            .expect("a chain has a query");
        let mut decision = Decision {
            methods: [Method::Explicit].into(),
            reductions: self.system.used.clone(),
            covered: Some(self.system.inner.covered()),
            ..Decision::new(self.conclude(query, outcome), outcome.statistics)
        };
        let mut doubt = match decision.conclusion {
            Conclusion::Unknown(Reason::NotReplayed(_)) => Some(query),
            // No replay can confirm that something never happens again.
            Conclusion::Found { .. } if matches!(query, Query::Stuck { .. }) => Some(query),
            _ => None,
        };
        if let Conclusion::Absent = decision.conclusion {
            for (query, chain) in obligation.follow_ups.iter().zip(&outcomes[1..]) {
                let answer =
                    self.follow_up(query, &chain.last().expect("a chain has a query").answer);
                doubt = doubt.or(answer.is_none().then_some(query));
                decision
                    .follow_ups
                    .push(answer.unwrap_or(FollowUp::Stopped));
            }
        }
        let may_be_misled = |query: &&Query| {
            self.system
                .used
                .iter()
                .any(|used| used.may_mislead(query, self.program))
        };
        (decision, doubt.filter(may_be_misled))
    }

    fn replay(&self, path: &Path, query: &Query) -> Result<Option<Run>, Limit> {
        guard(self.limits.after_search(), || {
            Stepper::new(self.program).replay(self.system, path, query)
        })
    }

    fn conclude(&self, query: &Query, outcome: &Outcome) -> Conclusion {
        let system = self.system;
        match &outcome.answer {
            Answer::Stopped(stop) => {
                let layout = &system.inner.layout;
                let cells = outcome.sample.len() * layout.fields().len();
                let sample = outcome
                    .sample
                    .iter()
                    .step_by(1 + cells / MOST_SAMPLED_CELLS);
                let sample = sample.map(|state| layout.cells_of(state));
                Conclusion::Unknown(Reason::Stopped {
                    stop: stop.clone(),
                    sample: sample.collect(),
                })
            }
            // A step that was left out may be the one that frees the actor.
            Answer::Found(_) if system.was_cut_short() && matches!(query, Query::Stuck { .. }) => {
                Conclusion::Unknown(Reason::CutShort)
            }
            Answer::Absent if system.was_cut_short() => Conclusion::Unknown(Reason::CutShort),
            Answer::Absent => Conclusion::Absent,
            Answer::Found(finding) => match self.replay(&finding.path, query) {
                Ok(Some(run)) => Conclusion::Found {
                    run,
                    stuck: finding.stuck.clone(),
                },
                Ok(None) => Conclusion::Unknown(Reason::NotReplayed(NOT_REPLAYED.to_owned())),
                Err(limit) => Conclusion::stopped(Stop::while_tracing(limit)),
            },
        }
    }

    /// `None` for a cycle behind which no fair run was found.
    fn follow_up(&self, query: &Query, answer: &Answer) -> Option<FollowUp> {
        Some(match (answer, query) {
            (Answer::Absent, _) => FollowUp::Absent,
            (Answer::Stopped(_), _) => FollowUp::Stopped,
            (Answer::Found(finding), Query::TimelessCycle { .. }) => {
                FollowUp::Found(self.replay(&finding.path, query).ok().flatten())
            }
            (Answer::Found(finding), _) if self.system.permutes() => {
                match guard(self.limits.after_search(), || {
                    unsorted(self.system, &finding.path, query)
                }) {
                    Ok(turns) => turns.map(|_| FollowUp::Found(None))?,
                    Err(_) => FollowUp::Stopped,
                }
            }
            (Answer::Found(_), _) => FollowUp::Found(None),
        })
    }
}
