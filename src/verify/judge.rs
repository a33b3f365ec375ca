//! From an engine's decision to a verdict, with its trace, its cause and its notes.

use super::finding::{Finding, Printer};
use super::judgement::Judgement;
use super::obligation::{Claim, FollowUpKind, VacuityCheck, unexplained};
use super::{Job, extent, growth};
use crate::compile::lower::Lowered;
use crate::compile::machine::Goal;
use crate::compile::trace::Replayer;
use crate::engine::exec::MOST_COMBINATIONS;
use crate::engine::{
    Account, Conclusion, Decision, Engine, FollowUp, Obligation, Reason, Run, Stepper,
};
use crate::model::StateKind;
use crate::model::results::{Element, ItemResult, Verdict, Violation};
use crate::search::{Label, Limits, Stop};
use crate::watchdog::guard;

/// What the items of one search share.
pub struct Judge<'j, 'm> {
    pub lowered: &'j Lowered<'m>,
    pub engine: &'j dyn Engine,
    pub account: &'j Account,
    pub limits: &'j Limits<'j>,
    pub printer: Option<Printer<'j>>,
}

impl Judge<'_, '_> {
    pub fn judge(
        &self,
        job: Job<'_>,
        obligation: &Obligation,
        claim: &Claim,
        decision: Decision,
    ) -> Judgement {
        let mut judgement = Judgement {
            grain: self.lowered.design.grain,
            is_unreplayed: matches!(
                decision.conclusion,
                Conclusion::Unknown(Reason::NotReplayed(_))
            ),
            ..Judgement::of(ItemResult::blank(job.item, self.engine.name()))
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
                judgement.ends_in_cycle = self.conclude(result, job, run, &stuck)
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

    /// Gives the verdict that a replayed run shows, and says whether that ends in a cycle.
    fn conclude(
        &self,
        result: &mut ItemResult,
        job: Job<'_>,
        mut run: Run,
        stuck: &[usize],
    ) -> bool {
        let Lowered {
            design,
            program,
            propositions,
            ..
        } = self.lowered;
        let trim = || {
            if propositions.may_be_undefined && !matches!(job.goal, Goal::Reachable(_)) {
                run = Stepper::new(program).until_undefined(run);
            }
            match design.observer.verdict() {
                Some(observer) if stuck.is_empty() && !run.ends_with(Label::FAULT) => job
                    .item
                    .question()
                    .trim(run, program.first_cells()[observer.id]),
                _ => run,
            }
        };
        let run = match guard(self.limits.after_search(), trim) {
            Ok(run) => run,
            Err(limit) => {
                result.stop(&Stop::while_tracing(limit), self.limits);
                return false;
            }
        };
        let finding = Finding {
            lowered: self.lowered,
            goal: job.goal,
            stuck,
        };
        finding.conclude(result, &run, self.printer, self.limits);
        run.cycle_start.is_some()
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
            .map(|run| Replayer::new(self.lowered).tell(&run.last(1)));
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
