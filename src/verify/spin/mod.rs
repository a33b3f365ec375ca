//! SPIN's answer as a result. What SPIN finds is believed only once our interpreter has taken the
//! same steps.

mod pan;
mod tools;

use std::cell::RefCell;
use std::path::Path;

use pan::Failure;

use super::Job;
use super::judgement::Judgement;
use crate::compile::lower::Lowered;
use crate::compile::machine::{Goal, Machine, Storage, VarId};
use crate::compile::trace::Replayer;
use crate::emit::promela::{Observation, Request, Trail};
use crate::engine::{Conclusion, Decision, Decisions, Engine, Problem, Reason, Run, Taken};
use crate::model::diagnostic::Diagnostic;
use crate::model::results::{ItemResult, Verdict, Violation};
use crate::search::{Label, Limits, Query};

pub const NAME: &str = "spin";

/// SPIN does not print the kernel's state, so a run that looks like its cycle may close only after
/// some rounds.
const ROUNDS: [usize; 3] = [1, 3, 12];

pub fn request<'a>(machine: &'a Machine, job: Job<'a>, templates: Option<&'a Path>) -> Request<'a> {
    Request {
        machine,
        goal: job.goal,
        fairness: job.fairness(),
        title: &job.item.property,
        templates,
    }
}

/// It searches the Promela of one goal, which has its own kernel. Only the replay uses the program.
pub struct Spin<'s, 'm> {
    pub lowered: &'s Lowered<'m>,
    pub request: Request<'s>,
}

impl Engine for Spin<'_, '_> {
    fn name(&self) -> &'static str {
        NAME
    }

    fn title(&self) -> &'static str {
        "SPIN"
    }

    fn can_decide(&self, query: &Query) -> bool {
        match query {
            Query::Stuck { .. } | Query::TimelessCycle { .. } => false,
            Query::Fault
            | Query::FlaggedFault(_)
            | Query::State { .. }
            | Query::Deadlock { .. }
            | Query::NonProgress { .. }
            | Query::Run { .. } => true,
        }
    }

    fn decide(
        &self,
        problem: &Problem<'_>,
        limits: &Limits<'_>,
    ) -> Result<Decisions, Box<Diagnostic>> {
        assert_eq!(
            problem.obligations.len(),
            1,
            "a Promela model is for one item"
        );
        let outcome = pan::check(&self.request, limits);
        let conclusion = match outcome.answer {
            Err(Failure::Unusable(error)) => return Err(error),
            Err(Failure::Stopped(stop)) => Conclusion::Unknown(Reason::Stopped {
                stop,
                sample: Vec::new(),
            }),
            Ok(None) => Conclusion::Absent,
            Ok(Some(trail)) => {
                let mut replayer = Replayer::new(self.lowered);
                match follow(&mut replayer, self.request.goal, &trail) {
                    Ok(run) => Conclusion::Found {
                        run,
                        stuck: Vec::new(),
                    },
                    Err(_) if replayer.was_cut_short() => Conclusion::Unknown(Reason::CutShort),
                    Err(step) => Conclusion::Unknown(Reason::NotReplayed(format!(
                        "SPIN's run is not one of the built-in engine, from step {step} on. That \
                         is a defect of uml2check, or of the templates."
                    ))),
                }
            }
        };
        Ok(Decisions::of(vec![Decision::new(
            conclusion,
            outcome.statistics,
        )]))
    }
}

fn shows(replayer: &Replayer<'_, '_>, seen: &Observation, cells: &[i64]) -> bool {
    let Lowered {
        design,
        program,
        propositions,
        ..
    } = replayer.lowered;
    let has_values = |(&number, values): (&VarId, &Vec<i64>)| {
        let variable = &design.machine.variables[number];
        // We reset a task's own scratch values as soon as they are dead.
        let is_scratch = matches!(variable.storage, Storage::Attribute(class) if design.machine.classes[class].task().is_some()
            && !variable.drawn && number != design.machine.classes[class].control);
        let own = design.variables[number]
            .iter()
            .flat_map(|copy| (0..variable.length.unwrap_or(1)).map(move |index| copy.at(index)));
        is_scratch
            || own
                .map(|cell| replayer.value(cells, &cell))
                .eq(values.iter().copied())
    };
    let atoms = program.propositions[propositions.first_of_goal[0]..]
        .iter()
        .zip(&seen.atoms);
    // The engines need not agree on the truth of what has no value.
    seen.values.iter().all(has_values)
        && (propositions.may_be_undefined
            || atoms
                .into_iter()
                .all(|(atom, &truth)| (replayer.value(cells, atom) != 0) == truth))
}

/// The error is the first step that cannot be followed.
fn follow(replayer: &mut Replayer<'_, '_>, goal: &Goal, trail: &Trail) -> Result<Run, usize> {
    let lowered = replayer.lowered;
    let last = trail.steps.len() - 1;
    let start = trail.cycle_start.unwrap_or(last);
    let lookahead = RefCell::new(Replayer::new(lowered));
    let length = last - start;
    let ends_well = |replayer: &Replayer<'_, '_>, cells: &[i64]| {
        let next = || lookahead.borrow_mut().successors(Some(cells));
        match goal {
            Goal::Deadlock => {
                next().is_empty() && !replayer.holds(cells, lowered.propositions.all_at_rest)
            }
            _ => {
                trail.cycle_start != Some(last)
                    || !next().iter().any(|step| step.label.has(Label::OWED))
            }
        }
    };
    let fits = |replayer: &Replayer<'_, '_>, position: usize, step: &Taken| {
        let position = if position > last {
            start + 1 + (position - start - 1) % length
        } else {
            position
        };
        let seen = &trail.steps[position];
        let must_fault = trail.ends_in_fault && position == last;
        let progresses = position > start
            && matches!(goal, Goal::Progress { .. })
            && step.label.has(Label::PROGRESS);
        seen.actor.is_none_or(|actor| actor == step.label.actor())
            && step.is_fault() == must_fault
            && (must_fault
                || !progresses
                    && shows(replayer, seen, &step.cells)
                    && (position < last || ends_well(replayer, &step.cells)))
    };
    if length == 0 {
        return Ok(Run::from_iter(replayer.follow(last, fits)?).repeating_from(trail.cycle_start));
    }
    for rounds in ROUNDS {
        let mut steps = replayer.follow(start + rounds * length, fits)?;
        let ends: Vec<usize> = (0..=rounds).map(|round| start + round * length).collect();
        let earlier = |end: usize| {
            ends.iter()
                .copied()
                .find(|&other| other < end && steps[other].cells == steps[end].cells)
        };
        if let Some((first, end)) = ends.iter().find_map(|&end| Some((earlier(end)?, end))) {
            steps.truncate(end + 1);
            return Ok(Run::from_iter(steps).repeating_from(Some(first)));
        }
    }
    Err(last)
}

/// The result of `--engine both`. If the engines differ, there is no verdict, and an error says so.
pub fn compared(
    ours: ItemResult,
    spins: Judgement,
    diagnostics: &mut Vec<Diagnostic>,
) -> ItemResult {
    use Violation::*;
    // Which of several faults is met first is a matter of search order.
    let kind = |result: &ItemResult| match result.violation {
        Some(Assertion | Range | QueueOverflow | ServiceError) => Some(Assertion),
        other => other,
    };
    let unconfirmed = |mut result: ItemResult, engine: &str, why: Option<String>| {
        result.caveats.push(format!(
            "Not confirmed by {engine}. {}",
            why.unwrap_or_default()
        ));
        result
    };
    let Judgement {
        result: spins,
        is_unreplayed,
        ..
    } = spins;
    match (ours.verdict, spins.verdict) {
        (_, Verdict::Inconclusive) if !is_unreplayed => unconfirmed(ours, "SPIN", spins.cause),
        (Verdict::Inconclusive, _) if !is_unreplayed => {
            unconfirmed(spins, "the built-in engine", ours.cause)
        }
        (_, Verdict::Holds) if ours.violation == Some(Timelock) => {
            unconfirmed(ours, "SPIN", Some("It does not look for timelocks.".into()))
        }
        _ if !is_unreplayed && kind(&ours) == kind(&spins) => ItemResult {
            engine: "both".into(),
            seconds: ours.seconds + spins.seconds,
            ..ours
        },
        _ => {
            let says = |result: &ItemResult| {
                result.violation.map_or(result.verdict.to_string(), |kind| {
                    format!("violated ({kind})")
                })
            };
            let difference = format!(
                "the built-in engine says {}, and SPIN says {}",
                says(&ours),
                says(&spins)
            );
            let error = Diagnostic::error(
                "spin::disagreement",
                format!("the engines differ on `{}`: {difference}", ours.name),
            );
            let cause = spins.cause.iter().fold(
                format!("The engines differ: {difference}."),
                |text, cause| format!("{text} {cause}"),
            );
            diagnostics.push(
                error.with_help(
                    spins.cause.filter(|_| is_unreplayed).unwrap_or(
                        "one of them has a defect; please report it with the model".into(),
                    ),
                ),
            );
            let mut result = ItemResult {
                engine: "both".into(),
                trace: ours.trace.or(spins.trace),
                ..ours
            };
            result.give_up(cause);
            result
        }
    }
}
