//! Chooses an engine and the reductions for each item, and which items share a search.

use super::judge::Judge;
use super::judgement::Judgement;
use super::obligation::QueryBuilder;
use super::project::EngineChoice;
use super::spin::{self, Spin};
use super::variant::grouped;
use super::{Control, Job};
use crate::compile::lower::{Lowered, demands, lower};
use crate::compile::machine::{Goal, Machine};
use crate::engine::reduce::{Demands, Encoding, Reductions};
use crate::engine::{Decisions, Engine, Explicit, Method, Portfolio, Problem};
use crate::model::diagnostic::Diagnostic;
use crate::model::results::ItemResult;
use crate::watchdog::guard;

/// An error ends the whole verification.
type Decided<T> = Result<T, Box<Diagnostic>>;

/// Whose engines decide.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Checker {
    Builtin,
    Spin,
}

impl Checker {
    /// As results name it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Builtin => Explicit.name(),
            Self::Spin => spin::NAME,
        }
    }
}

/// Picks the engine. The jobs of one search agree in all that this looks at.
fn with_engine<T>(
    checker: Checker,
    lowered: &Lowered<'_>,
    job: Job<'_>,
    control: Control<'_>,
    work: impl FnOnce(&dyn Engine) -> T,
) -> T {
    if checker == Checker::Spin {
        return work(&Spin {
            lowered,
            request: spin::request(lowered.design.machine, job, control.templates),
        });
    }
    if let Some(engine) = control.engine
        && (job.goal.is_safety() || !engine.falls_back())
    {
        return work(engine);
    }
    let options = &job.item.options;
    match options.engine {
        Some(EngineChoice::Symbolic) => work(&Portfolio::of(&[Method::Symbolic])),
        Some(EngineChoice::Abstraction) => work(&Portfolio::of(&[Method::Abstraction])),
        Some(EngineChoice::Explicit) => work(&Explicit),
        // Without reductions, counts are exact and traces are shortest ones.
        _ if options.reduction == Some(false) => work(&Explicit),
        _ => work(&Portfolio::ALL),
    }
}

/// Those that the item's options allow, and that keep its verdict.
fn reductions(checker: Checker, job: Job<'_>, demands: &Demands) -> Reductions {
    let allowed = job
        .item
        .options
        .reductions()
        .filter(|_| checker == Checker::Builtin);
    allowed
        .filter(|reduction| reduction.preserves(demands))
        .collect()
}

/// Gives each search its control as it starts, since each has its whole timeout.
type Starter<'s, 'c> = &'s dyn Fn() -> Control<'c>;

/// One result for each job, in order.
pub fn results(
    machine: &Machine,
    jobs: &[Job<'_>],
    start: Starter<'_, '_>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Decided<Vec<ItemResult>> {
    let choice = |job: &Job<'_>| job.item.options.engine.unwrap_or(EngineChoice::Builtin);
    let ours: Vec<Job<'_>> = jobs
        .iter()
        .copied()
        .filter(|job| choice(job) != EngineChoice::Spin)
        .collect();
    let mut ours = builtin_results(machine, &ours, start)?.into_iter();
    let mut next = || ours.next().expect("each job has a result");
    let result_of = |job: &Job<'_>| {
        let by_spin = || {
            let control = start();
            own_answer(Checker::Spin, machine, *job, control)
                .unwrap_or_else(|| judge_one(Checker::Spin, machine, *job, control))
        };
        Ok(match choice(job) {
            EngineChoice::Builtin
            | EngineChoice::Explicit
            | EngineChoice::Symbolic
            | EngineChoice::Abstraction => next(),
            EngineChoice::Spin => by_spin()?.result,
            EngineChoice::Both => spin::compared(next(), by_spin()?, diagnostics),
        })
    };
    jobs.iter().map(result_of).collect()
}

fn builtin_results(
    machine: &Machine,
    jobs: &[Job<'_>],
    start: Starter<'_, '_>,
) -> Decided<Vec<ItemResult>> {
    let own_engine = start().engine;
    let sharing = |&position: &usize| {
        let job @ Job { item, goal } = jobs[position];
        let reductions = reductions(Checker::Builtin, job, &demands(machine, goal));
        (
            // What cycles need would weaken the reductions for the other items.
            goal.judges_runs() && !reductions.is_empty(),
            reductions,
            goal.needs_own_search().then_some(position),
            own_engine.map(|_| goal.is_safety()),
            item.options
                .engine
                .filter(|&own| own != EngineChoice::Builtin),
            item.options.threads,
            item.options.max_memory,
            item.options.timeout,
        )
    };
    let mut results = vec![ItemResult::default(); jobs.len()];
    for group in grouped(0..jobs.len(), sharing) {
        let mut shared = Vec::new();
        for position in group {
            match own_answer(Checker::Builtin, machine, jobs[position], start()) {
                Some(judgement) => results[position] = judgement?.result,
                None => shared.push(position),
            }
        }
        let shared_jobs: Vec<Job<'_>> = shared.iter().map(|&position| jobs[position]).collect();
        let judgements = judge_shared(Checker::Builtin, machine, &shared_jobs, start())?;
        for (position, judgement) in shared.into_iter().zip(judgements) {
            results[position] = judgement.result;
        }
    }
    Ok(results)
}

/// For a kind of item that does its own asking.
fn own_answer(
    checker: Checker,
    machine: &Machine,
    job: Job<'_>,
    control: Control<'_>,
) -> Option<Decided<Judgement>> {
    let decide = |goal: &Goal| judge_one(checker, machine, Job { goal, ..job }, control);
    job.item.question().answer(job.goal, &decide)
}

pub fn judge_one(
    checker: Checker,
    machine: &Machine,
    job: Job<'_>,
    control: Control<'_>,
) -> Decided<Judgement> {
    Ok(judge_shared(checker, machine, &[job], control)?.remove(0))
}

/// Searches once for all the jobs.
fn judge_shared(
    checker: Checker,
    machine: &Machine,
    jobs: &[Job<'_>],
    control: Control<'_>,
) -> Decided<Vec<Judgement>> {
    let Some(&first) = jobs.first() else {
        return Ok(Vec::new());
    };
    let started = std::time::Instant::now();
    let demands = &demands(machine, first.goal);
    let reductions = &reductions(checker, first, demands);
    let goals: Vec<&Goal> = jobs.iter().map(|job| job.goal).collect();
    let limits = &control.limits(&first.item.options);
    let lowered = guard(limits.before_search(), || {
        lower(machine, &goals, Encoding::of(reductions, demands))
    });
    let lowered = match &lowered {
        Ok(lowered) => lowered,
        &Err(limit) => {
            let stopped = |job: &Job<'_>| {
                Judgement::of(ItemResult::uncompiled(
                    job.item, checker, started, limit, limits,
                ))
            };
            return Ok(jobs.iter().map(stopped).collect());
        }
    };
    let lowering = started.elapsed();
    with_engine(checker, lowered, first, control, |engine| {
        let propositions = &lowered.propositions;
        let build = |(&job, &first)| {
            QueryBuilder {
                job,
                propositions,
                first,
            }
            .build(engine)
        };
        let (obligations, claims): (Vec<_>, Vec<_>) = jobs
            .iter()
            .zip(&propositions.first_of_goal)
            .map(build)
            .unzip();
        let problem = Problem {
            program: &lowered.program,
            reductions,
            obligations: &obligations,
        };
        let Decisions { each, account } = engine.decide(&problem, limits)?;
        let judge = Judge {
            lowered,
            engine,
            account: &account,
            printer: control.printer,
            limits,
        };
        let mut judgements = Vec::new();
        let asked = jobs.iter().zip(obligations.iter().zip(&claims));
        for ((&job, (obligation, claim)), mut decision) in asked.zip(each) {
            decision.statistics.elapsed += lowering;
            judgements.push(judge.judge(job, obligation, claim, decision));
        }
        Ok(judgements)
    })
}
