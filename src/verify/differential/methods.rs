//! The portfolio's other methods, each alone, against the explicit search.

use serde_json::json;

use super::design::{Design, Essence, ItemList};
use super::engines::agree;
use super::{Census, Difference};
use crate::engine::{Method, Portfolio};
use crate::model::results::{ItemResult, Verdict, Violation};

fn is_defect(result: &ItemResult) -> bool {
    (result.cause.as_ref()).is_some_and(|cause| cause.contains("defect"))
}

fn differ(what: &str, found: &ItemResult, expected: &ItemResult) -> Difference {
    format!(
        "{what}, `{}`:\n  found    {} {:?}\n  expected {} {:?}",
        found.property,
        found.outcome(),
        found.cause,
        expected.outcome(),
        expected.cause
    )
}

/// Without reductions it also counts the same states, and its traces are as short.
pub fn symbolic(_: &Design, questions: &[ItemList], census: &mut Census) -> Result<(), Difference> {
    for question in questions {
        let plain = question.unreduced();
        let is_cut_short = |result: &ItemResult| {
            (result.cause.as_ref()).is_some_and(|cause| cause.contains("combinations of choices"))
        };
        if plain.iter().any(is_cut_short) {
            continue;
        }
        let whole = question.results(&json!({"engine": "symbolic", "reduction": false}));
        let is_refused = |result: &ItemResult| {
            (result.cause.as_ref()).is_some_and(|cause| cause.contains("for decision diagrams"))
        };
        if whole.iter().any(is_refused) {
            census.note("refused");
            continue;
        }
        let measured = |result: &ItemResult| {
            let is_finished =
                result.drawn_states > 0 || result.violation == Some(Violation::Unreachable);
            let trace = result
                .trace
                .as_ref()
                .filter(|trace| trace.cycle_start.is_none());
            (
                Essence::of(result),
                is_finished.then_some(result.states),
                trace
                    .filter(|_| result.worst_case.is_none())
                    .map(|trace| trace.steps.len()),
            )
        };
        agree("the symbolic search", (&whole, &plain), measured)?;
        let reduced = question.results(&json!({"engine": "symbolic"}));
        agree(
            "the reduced symbolic search",
            (&reduced, &plain),
            Essence::of,
        )?;
        whole
            .iter()
            .for_each(|result| census.note(result.outcome()));
    }
    Ok(())
}

/// What it proves is so.
pub fn abstraction(
    _: &Design,
    questions: &[ItemList],
    census: &mut Census,
) -> Result<(), Difference> {
    for question in questions {
        let proved = question.results(&json!({"engine": "abstraction"}));
        for (found, expected) in proved.iter().zip(&question.unreduced()) {
            let has_timeless_cycle = |result| Essence::of(result).has_timeless_cycle;
            let is_unsure = found
                .caveats
                .iter()
                .any(|caveat| caveat.contains("loops in which no time passes"));
            if found.verdict == Verdict::Inconclusive {
                census.note(format!("open, and {}", expected.verdict));
            } else if expected.verdict == Verdict::Inconclusive && expected.trace.is_none() {
                census.note("cut short");
            } else if (found.verdict, found.violation) != (expected.verdict, expected.violation)
                || has_timeless_cycle(expected) && !is_unsure
            {
                return Err(differ("the abstraction", found, expected));
            } else {
                census.note(found.outcome());
            }
        }
    }
    Ok(())
}

/// What they find is there. They may find a fault where the item has a failure of its own too.
pub fn walks(_: &Design, questions: &[ItemList], census: &mut Census) -> Result<(), Difference> {
    use Violation::*;
    let is_fault = |kind| {
        matches!(
            kind,
            Assertion | Range | QueueOverflow | ServiceError | Timelock
        )
    };
    for question in questions {
        let walked = question.report(&json!({}), Some(&Portfolio::of(&[Method::Walks])));
        for (found, expected) in walked.items.iter().zip(&question.unreduced()) {
            let is_alike = match (found.violation, expected.violation) {
                // A state that leads to a fault does not count as stuck.
                (Some(Stuck), Some(kind)) => kind == Stuck || is_fault(kind),
                (Some(kind), Some(expected)) => kind == expected || is_fault(kind),
                (found, expected) => found == expected,
            };
            if is_defect(found) {
                return Err(differ("the walks", found, expected));
            } else if found.verdict == Verdict::Inconclusive {
                census.note(format!("missed, and {}", expected.outcome()));
            } else if expected.verdict == Verdict::Inconclusive {
                census.note("cut short");
            } else if !is_alike || found.trace.is_none() {
                return Err(differ("the walks", found, expected));
            } else {
                census.note(found.outcome());
            }
        }
    }
    Ok(())
}
