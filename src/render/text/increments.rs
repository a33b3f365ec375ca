//! What has changed since each item was last verified.

use std::fmt::Write;

use anstyle::Style;
use indexmap::IndexMap;

use super::{BAD, BOLD, DIM, DOUBTFUL, GOOD, grouped, styled, table};
use crate::model::results::{ItemResult, Since, Verdict};

const MOST_EDITS: usize = 30;

fn has_flipped(item: &ItemResult, since: &Since) -> bool {
    (since.verdict, since.violation) != (item.verdict, item.violation)
}

fn newly_fails(item: &ItemResult, since: &Since) -> bool {
    item.is_unexpected() && has_flipped(item, since)
}

fn row(item: &ItemResult, since: &Since) -> Vec<(Style, String)> {
    let verdict = match has_flipped(item, since) {
        true => {
            let style = if item.verdict == item.expect {
                GOOD
            } else {
                BAD
            };
            (style, format!("{} -> {}", since.verdict, item.verdict))
        }
        false => (DIM, format!("still {}", item.verdict)),
    };
    // A search that ends early has counted only some of the states.
    let is_comparable = since.verdict == Verdict::Holds
        && item.verdict != Verdict::Violated
        && since.states > 0
        && item.states > 0;
    let factor =
        is_comparable.then(|| format!(" (x{:.2})", item.states as f64 / since.states as f64));
    let states = format!(
        "{} -> {} states{}",
        grouped(since.states),
        grouped(item.states),
        factor.unwrap_or_default()
    );
    vec![
        (Style::new(), item.name.clone()),
        verdict,
        (Style::new(), states),
    ]
}

pub fn increments(out: &mut String, results: &[ItemResult]) {
    let compared = || {
        results
            .iter()
            .filter_map(|item| Some((item, item.since.as_ref()?)))
    };
    let moved =
        compared().filter(|(item, since)| has_flipped(item, since) || item.states != since.states);
    let rows: Vec<_> = moved.map(|(item, since)| row(item, since)).collect();
    // Each edit, with the newly failing items whose traces pass through it.
    let mut edits = IndexMap::<(&str, &str), Vec<&str>>::new();
    // An item lists the edits nearest the end of its own trace first, so the failing ones set the
    // order.
    let (failing, others): (Vec<_>, Vec<_>) =
        compared().partition(|(item, since)| newly_fails(item, since));
    for (item, since) in failing.into_iter().chain(others) {
        for edit in &since.edits {
            let is_suspect = edit.on_trace && newly_fails(item, since);
            edits
                .entry((&edit.element, &edit.change))
                .or_default()
                .extend(is_suspect.then_some(item.name.as_str()));
        }
    }
    if rows.is_empty() && edits.is_empty() {
        return;
    }
    let _ = writeln!(out, "\n{}", styled(BOLD, "Since the last run:"));
    table(out, &rows, &[]);
    edits.sort_by(|_, a, _, b| a.is_empty().cmp(&b.is_empty()));
    for ((element, change), items) in edits.iter().take(MOST_EDITS) {
        let blame = if items.is_empty() {
            String::new()
        } else {
            format!("  <- on the trace of {}", items.join(", "))
        };
        let _ = writeln!(
            out,
            "  {}: {}{}",
            styled(BOLD, element),
            styled(Style::new(), change),
            styled(DOUBTFUL, &blame)
        );
    }
    if edits.len() > MOST_EDITS {
        let _ = writeln!(
            out,
            "  {} more edits are in `--json`.",
            edits.len() - MOST_EDITS
        );
    }
}
