//! The assertions of a Timed CSP script, as items.

use std::path::Path;
use std::time::Duration;

use super::Control;
use crate::csp::{self, Counterexample, Observation};
use crate::model::results::{ItemResult, Report, Snapshot, Step, Trace, Verdict, Violation};
use crate::verify::project::Options;

/// What a saved trace has as the object of a step.
pub const EVENT: &str = "event";
pub const HIDDEN: &str = "hidden";
/// The summary of a step that has no event.
pub const TAU: &str = "τ";

/// Checks the assertions whose text `is_wanted`.
pub fn verify_script(
    path: &Path,
    is_wanted: impl Fn(&str) -> bool,
    options: &Options,
    control: Control<'_>,
) -> Report {
    let script = match csp::load(path) {
        Ok(script) => script,
        Err(errors) => return Report::new(errors, Vec::new()),
    };
    let mut items = Vec::new();
    for assertion in script
        .assertions()
        .iter()
        .filter(|assertion| is_wanted(&assertion.text))
    {
        let limits = control.after(Duration::ZERO).limits(options);
        let checked = match script.check(assertion, &limits) {
            Ok(checked) => checked,
            Err(error) => return Report::new(vec![*error], Vec::new()),
        };
        let text = &assertion.text;
        let expect = if assertion.negated {
            Verdict::Violated
        } else {
            Verdict::Holds
        };
        let mut result = ItemResult {
            name: text.clone(),
            property: text.clone(),
            expect,
            engine: "builtin".to_owned(),
            ..ItemResult::default()
        };
        result.record(&checked.statistics);
        match checked.verdict {
            csp::Verdict::Holds => result.verdict = Verdict::Holds,
            csp::Verdict::Inconclusive(stop) => result.stop(&stop, &limits),
            csp::Verdict::Violated(counterexample) => tell(&mut result, &counterexample),
        }
        items.push(result);
    }
    Report::new(Vec::new(), items)
}

fn tell(result: &mut ItemResult, counterexample: &Counterexample) {
    let at = |time| Snapshot {
        time: (counterexample.time > 0).then_some(time),
        ..Snapshot::default()
    };
    let steps = counterexample.steps.iter().map(|(time, observation)| {
        let (object, summary) = match observation {
            Observation::Event(event) => (EVENT, event.clone()),
            Observation::Hidden(event) => (HIDDEN, event.clone()),
            Observation::Internal => (HIDDEN, TAU.to_owned()),
        };
        Step {
            object: object.to_owned(),
            summary,
            after: at(*time),
            ..Step::default()
        }
    });
    result.trace = Some(Trace {
        cycle_start: counterexample.cycle_start,
        initial: at(0),
        steps: steps.collect(),
        ..Trace::default()
    });
    let (violation, cause) = match &counterexample.violation {
        csp::Violation::Trace => (Violation::Refinement, {
            let last = result
                .trace
                .iter()
                .flat_map(|trace| &trace.steps)
                .rfind(|step| {
                    step.object == EVENT && step.after.time.unwrap_or(0) == counterexample.time
                });
            last.map_or(
                "The specification does not allow this much time to pass.".to_owned(),
                |step| {
                    format!(
                        "The specification does not allow this trace, which ends in `{}`.",
                        step.summary
                    )
                },
            )
        }),
        csp::Violation::Refusal(offers) => (
            Violation::Refusal,
            format!(
                "After this trace the process may offer only {{{}}}, and the specification must \
                 offer more.",
                offers.join(", ")
            ),
        ),
        csp::Violation::Deadlock => (
            Violation::Deadlock,
            "After this trace no event can ever happen.".to_owned(),
        ),
        csp::Violation::Divergence => (
            Violation::Divergence,
            "After this trace hidden steps can go on for ever.".to_owned(),
        ),
    };
    result.fail(violation, cause);
}
