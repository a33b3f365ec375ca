//! From an engine's decision to a verdict, with its trace, its cause and its notes.

use super::judgement::Judgement;
use super::obligation::{Claim, FollowUpKind, VacuityCheck, unexplained};
use super::{Job, extent, growth};
use crate::compile::lower::Lowered;
use crate::compile::machine::{Goal, LetterId, Specification, Visible};
use crate::compile::trace::{Replayer, blocked_cause, cycle_cause, timelock_cause};
use crate::engine::exec::MOST_COMBINATIONS;
use crate::engine::{
    Account, Conclusion, Decision, Engine, FollowUp, Obligation, Reason, Run, Taken,
};
use crate::model::StateKind;
use crate::model::results::{Element, ItemResult, Trace, Verdict, Violation};
use crate::model::wording::listed;
use crate::search::{Limits, Stop};
use crate::watchdog::guard;

/// What the items of one search share.
pub struct Judge<'j, 'm> {
    pub lowered: &'j Lowered<'m>,
    pub engine: &'j dyn Engine,
    pub account: &'j Account,
    pub limits: &'j Limits<'j>,
}

impl Judge<'_, '_> {
    pub fn judge(
        &self,
        job: Job<'_>,
        obligation: &Obligation,
        claim: &Claim,
        decision: Decision,
    ) -> Judgement {
        let Lowered {
            design, program, ..
        } = self.lowered;
        let mut judgement = Judgement {
            result: ItemResult::blank(job.item, self.engine.name()),
            run: None,
            grain: design.grain,
            observer_cell: design
                .observer
                .verdict()
                .map(|variable| program.first_cells()[variable.id]),
            is_assumption_unmet: false,
            is_unreplayed: matches!(
                decision.conclusion,
                Conclusion::Unknown(Reason::NotReplayed(_))
            ),
        };
        let result = &mut judgement.result;
        result.record(&decision.statistics);
        result.reductions = decision
            .reductions
            .iter()
            .map(ToString::to_string)
            .collect();
        result.methods = decision.methods.iter().map(ToString::to_string).collect();
        match decision.conclusion {
            Conclusion::Found { run, stuck } => {
                judgement.run = Some(self.conclude(result, job.goal, run, &stuck))
            }
            Conclusion::Unknown(reason) => {
                result.extent = extent::of(self.lowered, obligation, self.account);
                self.give_up(result, reason)
            }
            Conclusion::Absent => {
                let follow_ups: Vec<_> =
                    claim.follow_ups.iter().zip(&decision.follow_ups).collect();
                result.caveats.extend(self.timeless_cycle(&follow_ups));
                if let Goal::Reachable(_) = job.goal {
                    result.fail(
                        Violation::Unreachable,
                        "No reachable state makes it true.".to_owned(),
                    );
                } else {
                    result.verdict = Verdict::Holds;
                    self.note_what_was_not_checked(result, claim, follow_ups.len());
                    note_vacuity(&mut judgement, &follow_ups);
                    self.note_coverage(&mut judgement.result, decision.covered.as_deref());
                }
            }
        }
        judgement
    }

    fn give_up(&self, result: &mut ItemResult, reason: Reason) {
        match reason {
            Reason::Stopped { stop, sample } => {
                result.stop(&stop, self.limits);
                if !matches!(stop, Stop::Outage(_) | Stop::Tracing(_)) {
                    let advice = || growth::advice(self.lowered, &sample, self.account);
                    result
                        .advice
                        .extend(guard(self.limits.after_search(), advice).unwrap_or_default());
                }
            }
            Reason::CutShort => result.give_up(format!(
                "A step has more than {MOST_COMBINATIONS} combinations of choices, and the rest \
                 were not tried."
            )),
            Reason::NotReplayed(cause) => result.give_up(cause),
        }
    }

    /// Gives the verdict that a replayed run shows, and the run as far as its trace goes.
    fn conclude(&self, result: &mut ItemResult, goal: &Goal, mut run: Run, stuck: &[usize]) -> Run {
        let design = &self.lowered.design;
        let mut replayer = Replayer::new(self.lowered);
        if self.lowered.propositions.may_be_undefined && !matches!(goal, Goal::Reachable(_)) {
            run = replayer.until_undefined(run);
        }
        let mut trace = replayer.tell(&run);
        if let Some(fault) = trace.fault() {
            let cause = format!("In {}, {}.", fault.element, fault.message);
            if run.steps.last().is_some_and(Taken::is_unfollowed) {
                result.give_up(cause)
            } else {
                result.fail(fault.kind, cause)
            }
        } else {
            let is_deadlock = matches!(goal, Goal::Deadlock) && stuck.is_empty();
            let blocked = design.objects.iter().filter(|object| {
                (is_deadlock || stuck.contains(&object.actor))
                    && replayer.value(run.last_cells(), &design.is_at_rest(object)) == 0
            });
            trace.blocked = blocked.map(|object| object.name.clone()).collect();
            let is_timelock = stuck.contains(&design.clock_actor());
            let failure = if is_timelock {
                Some((Violation::Timelock, timelock_cause(&trace)))
            } else {
                failure(goal, &replayer, &run, &trace)
            };
            match failure {
                Some((violation, cause)) => result.fail(violation, cause),
                None => result.verdict = Verdict::Holds,
            }
        }
        if trace.omitted_steps > 0 {
            result.caveats.push(format!(
                "The run is too long to keep. All of it was replayed, and the trace begins after \
                 its first {} steps.",
                trace.omitted_steps
            ));
        }
        result.trace = Some(trace);
        run
    }

    fn timeless_cycle(&self, follow_ups: &[(&FollowUpKind, &FollowUp)]) -> Option<String> {
        let (_, answer) = follow_ups
            .iter()
            .find(|(kind, _)| matches!(kind, FollowUpKind::TimelessCycle))?;
        let run = match answer {
            FollowUp::Absent => return None,
            FollowUp::Stopped => {
                return Some(
                    "A limit ended the search for loops in which no time passes.".to_owned(),
                );
            }
            FollowUp::Found(run) => run,
        };
        let trace = run
            .as_ref()
            .map(|run| Replayer::new(self.lowered).tell(run));
        let place = trace
            .as_ref()
            .and_then(|trace| trace.steps.last())
            .and_then(|step| {
                let state = step.after.states.get(&step.object)?.last()?;
                Some(format!("{} loops through {state}", step.object))
            });
        Some(format!(
            "No time passes while {}, so nothing falls due meanwhile. If it may wait there, let \
             the loop take time, as with a `duration`.",
            place.as_deref().unwrap_or("some object loops")
        ))
    }

    fn note_what_was_not_checked(&self, result: &mut ItemResult, claim: &Claim, answered: usize) {
        if claim.omits_timelock {
            result.caveats.push(
                "Timelock was not checked, nor loops in which no time passes: only the built-in \
                 engine, on one machine and without a checkpoint, does that."
                    .to_owned(),
            );
        }
        let is_vacuity = |kind: &FollowUpKind| matches!(kind, FollowUpKind::Vacuity(_));
        if claim.omits_vacuity || claim.follow_ups[answered..].iter().any(is_vacuity) {
            let engine = self.engine.title();
            result.caveats.push(format!(
                "{engine} does not look for parts of a formula that never matter."
            ));
        }
    }

    fn note_coverage(&self, result: &mut ItemResult, covered: Option<&[bool]>) {
        let design = &self.lowered.design;
        let Some(covered) = covered else {
            for &channel in design.trackers.keys() {
                let name = design.machine.channel_name(channel);
                result.caveats.push(format!(
                    "Whether `{name}` ever has a message was not checked."
                ));
            }
            return;
        };
        let classes = design.machine.classes.iter().zip(&design.first_cover);
        for (class, &first) in classes.filter(|(class, _)| class.selected) {
            let element = |name, transition| Element {
                class: class.name.clone(),
                name,
                transition,
            };
            let (entered, fired) = covered[first..].split_at(class.vertices.len());
            for (vertex, &was_entered) in class.vertices.iter().zip(entered) {
                if matches!(vertex.kind, StateKind::State | StateKind::Final) {
                    result.drawn_states += 1;
                    result
                        .never_ran
                        .extend((!was_entered).then(|| element(vertex.name.clone(), None)));
                }
            }
            let unfired = class.edges.indices().filter(|edge| !fired[edge.index()]);
            result
                .never_ran
                .extend(unfired.map(|edge| element(class.edge_name(edge), Some(edge.index()))));
        }
        let mut channels = design.trackers.keys().enumerate();
        if let Some((_, &unused)) =
            channels.find(|&(number, _)| !covered[design.cover_of_tracker(number)])
        {
            result.vacuous = vec![format!(
                "`{}` never has a message",
                design.machine.channel_name(unused)
            )];
        }
    }
}

fn note_vacuity(judgement: &mut Judgement, follow_ups: &[(&FollowUpKind, &FollowUp)]) {
    let mut confirmed: Vec<&VacuityCheck> = Vec::new();
    let mut was_stopped = false;
    for (kind, answer) in follow_ups {
        match (kind, answer) {
            (FollowUpKind::Vacuity(check), FollowUp::Absent) => confirmed.push(check),
            (FollowUpKind::Vacuity(_), FollowUp::Stopped) => was_stopped = true,
            (FollowUpKind::Vacuity(_), FollowUp::Found(_)) | (FollowUpKind::TimelessCycle, _) => {}
        }
    }
    if was_stopped {
        judgement.result.caveats.push(
            "A limit ended the search for parts of the formula that never matter.".to_owned(),
        );
    }
    judgement.is_assumption_unmet = confirmed
        .iter()
        .any(|check| matches!(check, VacuityCheck::Assumption));
    judgement.result.vacuous = unexplained(confirmed)
        .into_iter()
        .map(VacuityCheck::message)
        .collect();
}

/// What a run without a fault shows of the goal, and its cause. `None` for a witness.
fn failure(
    goal: &Goal,
    replayer: &Replayer<'_, '_>,
    run: &Run,
    trace: &Trace,
) -> Option<(Violation, String)> {
    Some(match goal {
        Goal::Reachable(_) => return None,
        Goal::Assertions | Goal::Deadlock => (Violation::Deadlock, blocked_cause(trace)),
        Goal::Stuck => {
            let who = listed(&trace.blocked);
            (
                Violation::Stuck,
                format!("{who} can never step again: {}", blocked_cause(trace)),
            )
        }
        Goal::Progress { .. } => (
            Violation::NonProgress,
            format!(
                "No progress state is entered any more. {}",
                cycle_cause(trace)
            ),
        ),
        Goal::Ltl { .. } => (
            Violation::Ltl,
            format!("This run breaks the formula. {}", cycle_cause(trace)),
        ),
        Goal::Invariant(condition) => (
            Violation::Invariant,
            format!("{}, `{}` is false.", when(trace), condition.text),
        ),
        Goal::Deadline { within, .. } => {
            let cause = format!(
                "{}, the response has been awaited for more than {} ticks.",
                when(trace),
                within.unwrap_or(0)
            );
            (Violation::Deadline, cause)
        }
        Goal::Refines(specification) => {
            let letters = run.steps.iter().flat_map(|step| replayer.letters_of(step));
            (Violation::Refinement, refusal_cause(specification, letters))
        }
    })
}

fn when(trace: &Trace) -> String {
    if trace.steps.is_empty() {
        "At the start".to_owned()
    } else {
        format!("After step {}", trace.steps.len())
    }
}

/// One step may show several letters, of which any may be the one refused.
fn refusal_cause(specification: &Specification, letters: impl Iterator<Item = LetterId>) -> String {
    let mut state = 0;
    for letter in letters {
        let Some(next) = specification.next[state][letter] else {
            let name = &specification.letters[letter].name;
            let place = listed(&specification.states[state]);
            let is_tick = specification.letters[letter].stands_for == Visible::Tick;
            return match is_tick {
                true => {
                    format!(
                        "{} allows no more time to pass in {place}.",
                        specification.name
                    )
                }
                false => format!("{} does not allow `{name}` in {place}.", specification.name),
            };
        };
        state = next;
    }
    unreachable!("a replayed counterexample has a letter that is refused")
}
