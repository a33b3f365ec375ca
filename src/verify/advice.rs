//! What to try next for a cycle: the option that rules it out.

use std::collections::HashSet;
use std::time::Duration;

use super::decide::{self, Checker};
use super::{Control, Job, compile_within_limits};
use crate::model::Stereotype;
use crate::model::results::{ItemResult, Verdict, Violation};
use crate::model::wording::listed;
use crate::search::Fairness;
use crate::verify::project::{Item, ItemEntry, Options, Project, Timeout};

const CALM: &str = "[] <> idle()";

/// The interrupts that fire in the cycle, and that no period holds back.
fn storming(project: &Project, result: &ItemResult) -> Vec<String> {
    let cycle = result
        .trace
        .iter()
        .flat_map(|trace| &trace.steps[trace.cycle_start.unwrap_or(trace.steps.len())..]);
    let fired: HashSet<&str> = cycle
        .map(|step| crate::model::results::without_index(&step.object))
        .collect();
    let sporadic = (project.model.classes.iter())
        .filter(|class| class.stereotype == Some(Stereotype::Interrupt) && class.period.is_none());
    sporadic
        .map(|class| class.name.clone())
        .filter(|name| fired.contains(name.as_str()))
        .collect()
}

/// Each piece of advice has been tried, in a search that may take a few times as long as the item's
/// own. Together they keep within its timeout.
pub fn of_cycle(
    project: &Project,
    item: &Item,
    result: &ItemResult,
    control: Control<'_>,
) -> Vec<String> {
    let is_cycle = matches!(
        result.violation,
        Some(Violation::Ltl | Violation::NonProgress)
    );
    if !is_cycle || !result.is_unexpected() || control.engine.is_some() {
        return Vec::new();
    }
    let deadline = control.limits(&item.options).deadline;
    let searched = Duration::from_secs_f64(result.seconds);
    let holds = |entry: &ItemEntry, fairness: Fairness| {
        let left = deadline.map_or(Duration::MAX, |own| own.left().saturating_sub(searched));
        let timeout = Some(Timeout(
            left.min(Duration::from_secs_f64(2.0 + 2.0 * result.seconds)),
        ));
        let control = control.after(Duration::ZERO);
        let options = Options {
            fairness: Some(fairness),
            timeout,
            ..item.options.clone()
        };
        let Ok(item) = Item::new(entry, None, &project.model, &options, &options) else {
            return false;
        };
        let compiled = compile_within_limits(project, std::slice::from_ref(&item), control);
        compiled
            .iter()
            .flat_map(|compiled| &compiled.variants)
            .any(|variant| {
                let goal = &variant.goals[0].goal;
                let judged = decide::judge_one(
                    Checker::Builtin,
                    &variant.machine,
                    Job { item: &item, goal },
                    control,
                );
                judged.is_ok_and(|judged| {
                    judged.result.verdict == Verdict::Holds && !judged.is_assumption_unmet
                })
            })
    };
    let own = item.options.fairness.unwrap_or_default();
    let mut advice = Vec::new();
    if own == Fairness::None && holds(&item.entry, Fairness::Weak) {
        advice.push(
            "This run passes over an object that could always step. With `fairness = \"weak\"` \
             the item holds."
                .to_owned(),
        );
    } else if own != Fairness::Strong && holds(&item.entry, Fairness::Strong) {
        advice.push(
            "This run passes over an object that can step again and again, which weak fairness \
             allows. With `fairness = \"strong\"` the item holds."
                .to_owned(),
        );
    }
    let storm = storming(project, result);
    let assumed = item.entry.assume.as_ref();
    let assume = assumed.map_or(CALM.to_owned(), |assumed| format!("({assumed}) && {CALM}"));
    if !storm.is_empty()
        && holds(
            &ItemEntry {
                assume: Some(assume.clone()),
                ..item.entry.clone()
            },
            own,
        )
    {
        advice.push(format!(
            "This run is a storm of interrupts: {} keeps the processor busy for ever. If that \
             cannot happen, say so: with `assume = \"{assume}\"` the item holds.",
            listed(storm)
        ));
    }
    advice
}
