//! The explicit search, and what all engines share that explore the program's packed states.

use std::time::Instant;

use super::exec::Executable;
use super::reduce::{Prepared, Reduced};
use super::replay::NOT_REPLAYED;
use super::{
    Conclusion, Decision, Decisions, Engine, FollowUp, Method, Obligation, Problem, Reason, Run,
    Stepper,
};
use crate::model::diagnostic::Diagnostic;
use crate::search::{Answer, Limits, Outcome, Path, Query, Stop, TransitionSystem, check_chains};
use crate::watchdog::{Limit, guard};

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
        explore(problem, limits, |system, chains| {
            Ok(check_chains(system, chains, limits))
        })
    }
}

/// For each chain, as `search::check_chains` gives them.
pub(super) type Outcomes = Vec<Vec<Outcome>>;

/// Reduces the program, lets `search` answer chains of queries about it, and replays what that
/// finds.
pub(super) fn explore(
    problem: &Problem<'_>,
    limits: &Limits<'_>,
    search: impl FnOnce(&Reduced<'_>, &[Vec<Query>]) -> Result<Outcomes, Box<Diagnostic>>,
) -> Result<Decisions, Box<Diagnostic>> {
    let started = Instant::now();
    let stopped = |limit: Limit| {
        let stopped = |_| {
            let mut decision = Decision::stopped(limit.into());
            decision.statistics.elapsed = started.elapsed();
            decision
        };
        Ok(Decisions::of(
            problem.obligations.iter().map(stopped).collect(),
        ))
    };
    let prepare = || Prepared::new(problem.program, problem.reductions);
    let prepared = match guard(limits.before_search(), prepare) {
        Ok(prepared) => prepared,
        Err(limit) => return stopped(limit),
    };
    let executable = Executable::new(&prepared.program);
    let system = match guard(limits.before_search(), || {
        Reduced::new(&prepared, &executable)
    }) {
        Ok(system) => system,
        Err(limit) => return stopped(limit),
    };
    let preparation = started.elapsed();

    let chains: Vec<Vec<Query>> = problem.obligations.iter().flat_map(chains_of).collect();
    let mut outcomes = match guard(limits.during_search(), || search(&system, &chains)) {
        Ok(outcomes) => outcomes?.into_iter(),
        Err(limit) => return stopped(limit),
    };
    let replay = |path: &Path, query: &Query| {
        guard(limits.after_search(), || {
            Stepper::new(problem.program).replay(&system, path, query)
        })
    };
    let mut each = Vec::new();
    for obligation in problem.obligations {
        let own = outcomes.next().expect("each chain has its outcomes");
        let (query, outcome) = obligation
            .queries
            .iter()
            .zip(own)
            .next_back()
            .expect("a chain has a query");
        let further: Outcomes = outcomes
            .by_ref()
            .take(obligation.follow_ups.len())
            .collect();
        let mut decision = Decision {
            methods: [Method::Explicit].into(),
            reductions: system.used.clone(),
            covered: Some(executable.covered()),
            ..Decision::new(
                conclude(&replay, &system, query, &outcome),
                outcome.statistics,
            )
        };
        decision.statistics.elapsed += preparation;
        if let Conclusion::Absent = decision.conclusion {
            for (query, chain) in obligation.follow_ups.iter().zip(&further) {
                let answer = &chain.last().expect("a chain has a query").answer;
                decision.follow_ups.push(follow_up(&replay, query, answer));
            }
        }
        each.push(decision);
    }
    Ok(Decisions::of(each))
}

/// Its own queries, and then those again before each follow-up.
fn chains_of(obligation: &Obligation) -> impl Iterator<Item = Vec<Query>> {
    let further = obligation
        .follow_ups
        .iter()
        .map(|query| [&obligation.queries[..], std::slice::from_ref(query)].concat());
    [obligation.queries.clone()].into_iter().chain(further)
}

type Replay<'r> = &'r dyn Fn(&Path, &Query) -> Result<Option<Run>, Limit>;

fn conclude(
    replay: Replay<'_>,
    system: &Reduced<'_>,
    query: &Query,
    outcome: &Outcome,
) -> Conclusion {
    match &outcome.answer {
        Answer::Stopped(stop) => {
            let sample = outcome
                .sample
                .iter()
                .map(|state| system.inner.layout.cells_of(state));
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
        Answer::Found(finding) => match replay(&finding.path, query) {
            Ok(Some(run)) => Conclusion::Found {
                run,
                stuck: finding.stuck.clone(),
            },
            Ok(None) => Conclusion::Unknown(Reason::NotReplayed(NOT_REPLAYED.to_owned())),
            Err(limit) => Conclusion::stopped(Stop::while_tracing(limit)),
        },
    }
}

fn follow_up(replay: Replay<'_>, query: &Query, answer: &Answer) -> FollowUp {
    match (answer, query) {
        (Answer::Absent, _) => FollowUp::Absent,
        (Answer::Stopped(_), _) => FollowUp::Stopped,
        (Answer::Found(finding), Query::TimelessCycle { .. }) => {
            FollowUp::Found(replay(&finding.path, query).ok().flatten())
        }
        (Answer::Found(_), _) => FollowUp::Found(None),
    }
}
