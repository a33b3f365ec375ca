//! Every way to search a design, against the plainest one.

use std::collections::HashSet;

use serde_json::json;

use super::configurations::{reachable, same, same_runs};
use super::design::{Design, Essence, ItemList};
use super::{Census, Difference, reduction};
use crate::compile::lower::lower;
use crate::compile::trace::Replayer;
use crate::engine::reduce::{Encoding, ReductionId, Reductions};
use crate::model::results::{ItemResult, Verdict, Violation};
use crate::search::{Cluster, loopback};
use crate::verify::{compile_items, compile_model};

/// A design with more is left out, to keep the comparisons quick.
pub const MOST_STATES: usize = 2500;
const MOST_STEPS: usize = 25_000;

/// The states of the program before any analysis, by a search of its own. `None` if there are too
/// many.
pub fn plain_count(question: &ItemList) -> Option<usize> {
    let machine = compile_model(&question.project, &question.items[0].options).machine;
    let lowered = lower(&machine, &[], Encoding::PLAIN);
    let mut replayer = Replayer::new(&lowered);
    let mut seen = HashSet::new();
    let mut pending = vec![None];
    let mut steps = 0;
    while let Some(cells) = pending.pop() {
        let successors = replayer.successors(cells.as_deref());
        steps += successors.len();
        for step in successors.into_iter().filter(|step| !step.is_fault()) {
            pending.extend(seen.insert(step.cells.clone()).then_some(Some(step.cells)));
        }
        if seen.len() > MOST_STATES || steps > MOST_STEPS {
            return None;
        }
    }
    Some(seen.len())
}

pub fn agree<T: PartialEq + std::fmt::Debug>(
    what: &str,
    (found, expected): (&[ItemResult], &[ItemResult]),
    view: impl Fn(&ItemResult) -> T,
) -> Result<(), Difference> {
    assert_eq!(found.len(), expected.len(), "{what}");
    // Past a step that was cut short, one search may go on and find a run where the other gives up.
    let is_luckier = |one: &ItemResult, other: &ItemResult| {
        one.trace.is_some()
            && other
                .cause
                .as_ref()
                .is_some_and(|cause| cause.contains("combinations of choices"))
    };
    let differ = |&(found, expected): &(&ItemResult, &ItemResult)| {
        view(found) != view(expected)
            && !is_luckier(found, expected)
            && !is_luckier(expected, found)
    };
    match found.iter().zip(expected).find(differ) {
        None => Ok(()),
        Some((found, expected)) => Err(format!(
            "{what}, `{}`:\n  found    {:?} {:?}\n  expected {:?} {:?}",
            found.property,
            view(found),
            found.cause,
            view(expected),
            expected.cause
        )),
    }
}

/// Packing the state by inferred ranges loses none, and merges none.
pub fn packing(design: &Design, questions: &[ItemList], _: &mut Census) -> Result<(), Difference> {
    let whole = Design {
        questions: vec![vec![json!({"reachable": "g > 2"})]],
        ..design.clone()
    };
    let (Ok(whole), Some(count)) = (whole.load(), plain_count(&questions[0])) else {
        return Ok(());
    };
    let states = whole[0].unreduced()[0].states;
    let has_specification = design
        .questions
        .concat()
        .iter()
        .any(|item| item.get("refines").is_some());
    if has_specification || states == count as u64 {
        Ok(())
    } else {
        Err(format!("{states} states, and not {count}"))
    }
}

/// All reductions together, and each of them alone, against none.
pub fn reductions(
    _: &Design,
    questions: &[ItemList],
    census: &mut Census,
) -> Result<(), Difference> {
    for question in questions {
        let plain = question.unreduced();
        let reduced = question.reduced();
        let is_astray = |result: &&ItemResult| {
            result
                .cause
                .as_ref()
                .is_some_and(|cause| cause.contains("defect"))
        };
        if let Some(result) = plain.iter().find(is_astray) {
            return Err(format!("`{}`: {:?}", result.property, result.cause));
        }
        plain.iter().for_each(|result| {
            census.note(
                result
                    .violation
                    .map_or(result.verdict.to_string(), |kind| kind.to_string()),
            )
        });
        let is_used = |one: &ReductionId| {
            reduced
                .iter()
                .any(|result| result.reductions.contains(&one.to_string()))
        };
        let used: Vec<ReductionId> = ReductionId::all().filter(is_used).collect();
        for &one in used.iter().filter(|_| used.len() > 1) {
            let others: Vec<ReductionId> =
                ReductionId::all().filter(|&other| other != one).collect();
            let alone =
                question.results(&json!({"engine": "explicit", "without_reductions": others}));
            agree(&one.to_string(), (&alone, &plain), Essence::of)?;
            if alone[0].states < plain[0].states {
                census.note(one.to_string());
            }
        }
        agree("all reductions", (&reduced, &plain), Essence::of)?;
    }
    Ok(())
}

/// The same for more formulas, under each fairness, and with assumptions that are read one by one.
pub fn reductions_of_cycles(
    design: &Design,
    _: &[ItemList],
    census: &mut Census,
) -> Result<(), Difference> {
    let responses =
        "[] (g == 1 -> <> g != 1) && [] (h == 1 -> <> h != 1) && [] (g == 2 -> <> h == 0)";
    let asked = [
        json!({"check": "progress"}),
        json!({"ltl": "<> g == 1"}),
        json!({"ltl": "<> [] h == 0 || <> [] h != 0"}),
        json!({"ltl": "[] <> g == 0", "assume": responses}),
    ];
    let with_fairness = |fairness: &str| {
        let fair = |mut item: serde_json::Value| {
            item["fairness"] = fairness.into();
            vec![item]
        };
        asked.clone().map(fair)
    };
    // Without its item, a specification would be a part of the design.
    if design
        .questions
        .concat()
        .iter()
        .any(|item| item.get("refines").is_some())
    {
        return Ok(());
    }
    let questions = ["none", "weak", "strong"].map(with_fairness).concat();
    for question in (Design {
        questions,
        ..design.clone()
    })
    .load()
    .unwrap_or_default()
    {
        let (reduced, plain) = (question.reduced(), question.unreduced());
        agree("all reductions", (&reduced, &plain), Essence::of)?;
        if reduced[0].verdict == Verdict::Holds && reduced[0].states < plain[0].states {
            reduced[0]
                .reductions
                .iter()
                .for_each(|used| census.note(used));
        }
    }
    Ok(())
}

/// Reductions, where nothing is observed, against none. What slicing keeps depends on the item, so
/// it is not here.
pub fn promises(_: &Design, questions: &[ItemList], census: &mut Census) -> Result<(), Difference> {
    let Some(plain) = reachable(&questions[0], &Reductions::new()) else {
        return Ok(());
    };
    let alone = ReductionId::all()
        .filter(|&one| one != reduction("slicing"))
        .map(|one| Reductions::from([one]));
    let together = [
        reduction("partial-order"),
        reduction("local-steps"),
        reduction("timer-order"),
    ]
    .map(|one| Reductions::from([one, reduction("symmetry")]));
    for reductions in alone.chain(together).chain([
        [reduction("partial-order"), reduction("local-steps")].into(),
        [reduction("clock-skipping"), reduction("clock-scaling")].into(),
    ]) {
        let Some(reduced) = reachable(&questions[0], &reductions) else {
            continue;
        };
        let what = reductions
            .iter()
            .map(ToString::to_string)
            .collect::<Vec<_>>()
            .join(" with ");
        same(&what, (&reduced, &plain), |one| one.kept_by(&reductions))?;
        if reductions.contains(&reduction("clock-skipping"))
            || reductions.contains(&reduction("clock-scaling"))
        {
            same_runs(&what, (&reduced, &plain))?;
        }
        if reduced.len() < plain.len() {
            census.note(what);
        }
    }
    Ok(())
}

/// A search that goes to the end counts the same too.
fn counted(result: &ItemResult) -> (Essence, Option<(u64, u64)>) {
    let is_finished = result.drawn_states > 0 || result.violation == Some(Violation::Unreachable);
    (
        Essence::of(result),
        is_finished.then_some((result.states, result.transitions)),
    )
}

pub fn threads(_: &Design, questions: &[ItemList], _: &mut Census) -> Result<(), Difference> {
    questions.iter().try_for_each(|question| {
        agree(
            "three threads",
            (
                &question.results(&json!({"threads": 3})),
                &question.results(&json!({})),
            ),
            counted,
        )
    })
}

/// Those that a cluster can take, each with the results of the plain search. A cluster does not
/// look for timelocks.
fn safety(questions: &[ItemList]) -> impl Iterator<Item = (&ItemList, Vec<ItemResult>)> {
    let is_taken = |question: &&ItemList| {
        compile_items(&question.project, &question.items)
            .variants
            .iter()
            .flat_map(|variant| &variant.goals)
            .all(|own| own.goal.is_safety())
    };
    let all = questions
        .iter()
        .filter(is_taken)
        .map(|question| (question, question.results(&json!({}))));
    all.filter(|(_, results)| {
        results
            .iter()
            .all(|result| result.violation != Some(Violation::Timelock))
    })
}

fn verdict(result: &ItemResult) -> (Verdict, Option<Violation>, Option<u64>) {
    let Essence {
        verdict,
        violation,
        worst_case,
        ..
    } = Essence::of(result);
    (verdict, violation, worst_case)
}

/// The second search finds all in the checkpoint of the first.
pub fn checkpoint(_: &Design, questions: &[ItemList], _: &mut Census) -> Result<(), Difference> {
    for (question, plain) in safety(questions) {
        let folder = tempfile::tempdir().unwrap();
        for what in ["a search with a checkpoint", "a resumed search"] {
            let cluster = Cluster::new(None, Some(folder.path().to_owned()));
            agree(
                what,
                (&question.report(&json!({}), Some(&cluster)).items, &plain),
                verdict,
            )?;
        }
    }
    Ok(())
}

pub fn cluster(design: &Design, questions: &[ItemList], _: &mut Census) -> Result<(), Difference> {
    let all: Vec<_> = safety(questions).collect();
    // Connecting takes longer than most searches, so one question stands for all.
    let Some((question, plain)) = all.get(design.model.to_string().len() % all.len().max(1)) else {
        return Ok(());
    };
    let reports = loopback::on_each(2, None, |_, cluster| {
        question.report(&json!({}), Some(&cluster))
    });
    reports
        .iter()
        .try_for_each(|report| agree("a cluster", (&report.items, plain), verdict))
}

/// With the reductions and SPIN's flags as a user has them. SPIN may leave an item open, for a
/// reason that it gives.
pub fn spin(_: &Design, questions: &[ItemList], census: &mut Census) -> Result<(), Difference> {
    for question in questions {
        // Each item is a verifier to compile, so of a list only the last is asked.
        let last = ItemList {
            project: question.project.clone(),
            items: question.items[question.items.len() - 1..].into(),
        };
        let report = last.report(&json!({"engine": "both"}), None);
        if let Some(error) = report.diagnostics.iter().find(|found| found.is_error()) {
            return Err(format!("{}: {:?}", error.message, error.help));
        }
        census.note(if report.items[0].engine == "both" {
            "confirmed"
        } else {
            "unconfirmed"
        });
    }
    Ok(())
}
