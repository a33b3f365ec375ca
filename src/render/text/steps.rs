//! The steps of a trace: who did what, what changed, and who runs next.

use std::ops::Range;

use anstyle::Style;

use super::{BAD, BOLD, DIM, DOUBTFUL, Traces, table};
use crate::model::results::{CLOCK, Trace};
use crate::render::folds::{Fold, Folding, Stretch, stretches};

/// Of a trace that has more lines even when it is folded, the terminal gets the first and the last
/// half of so many.
const MOST_LINES: usize = 200;

impl From<Traces> for Folding {
    fn from(traces: Traces) -> Self {
        match traces {
            Traces::Unexpected | Traces::All => Self::Quiet,
            Traces::Unfolded => Self::Nothing,
        }
    }
}

enum Line<'a> {
    /// One step, ticks in a row, or a bare move and the step after it.
    Steps(Range<usize>),
    Fold(&'a Fold),
    LeftOut(Range<usize>),
}

impl Line<'_> {
    fn steps(&self) -> &Range<usize> {
        match self {
            Self::Steps(steps) | Self::LeftOut(steps) | Self::Fold(Fold { steps, .. }) => steps,
        }
    }
}

pub fn steps(trace: &Trace, folding: Folding) -> String {
    let stretches = stretches(trace, folding);
    let remark = |text: &str| {
        vec![
            (DIM, String::new()),
            (DIM, String::new()),
            (DIM, String::new()),
            (DOUBTFUL, text.to_owned()),
        ]
    };
    let mut rows = Vec::new();
    let mut is_whole = true;
    for line in lines(trace, &stretches, folding) {
        let steps = line.steps();
        if trace.cycle_start.is_some_and(|own| steps.contains(&own)) {
            rows.push(remark(&match trace.cycle_start {
                Some(start) if start > steps.start => {
                    format!("-- repeats for ever from step {} --", start + 1)
                }
                _ => "-- repeats for ever from here --".to_owned(),
            }));
        }
        is_whole &= matches!(line, Line::Steps(_));
        rows.push(match &line {
            Line::Steps(steps) => row(trace, steps),
            Line::Fold(fold) => vec![(DIM, format!("... routine {fold}"))],
            Line::LeftOut(Range { start, end }) => remark(&format!(
                "-- steps {} to {end} are left out, and not all are routine --",
                start + 1
            )),
        });
    }
    if trace.cycle_start == Some(trace.steps.len()) {
        rows.push(remark("-- stays here for ever --"));
    }
    if !is_whole {
        rows.push(vec![(DIM, "--all-steps prints every step.".to_owned())]);
    }
    let mut out = String::new();
    table(&mut out, &rows, &[0]);
    out
}

fn lines<'a>(trace: &Trace, stretches: &'a [Stretch], folding: Folding) -> Vec<Line<'a>> {
    let is_tick = |position: usize| {
        let step = &trace.steps[position];
        step.object == CLOCK && step.seen.is_empty()
    };
    // Between folds, a move that does nothing else needs no line of its own.
    let leads_into = |first: usize, second: usize| {
        let (step, next) = (&trace.steps[first], &trace.steps[second]);
        first + 1 == second
            && stretches.len() > 1
            && step.object == next.object
            && !is_tick(first)
            && next.fault.is_none()
            && step.changes(trace.after(first)).is_empty()
    };
    let shares_line = |first: usize, position: usize| {
        folding == Folding::Quiet
            && trace.cycle_start != Some(position)
            && (is_tick(first) && is_tick(position) || leads_into(first, position))
    };
    let mut lines = Vec::new();
    for stretch in stretches {
        if let Stretch::Folded(fold) = stretch {
            lines.push(Line::Fold(fold));
            continue;
        }
        for position in stretch.steps() {
            match lines.last_mut() {
                Some(Line::Steps(steps)) if shares_line(steps.start, position) => steps.end += 1,
                _ => lines.push(Line::Steps(position..position + 1)),
            }
        }
    }
    if folding == Folding::Quiet && lines.len() > MOST_LINES {
        let middle = MOST_LINES / 2..lines.len() - MOST_LINES / 2;
        let steps = lines[middle.start].steps().start..lines[middle.end].steps().start;
        lines.splice(middle, [Line::LeftOut(steps)]);
    }
    lines
}

fn row(trace: &Trace, steps: &Range<usize>) -> Vec<(Style, String)> {
    let position = steps.end - 1;
    let step = &trace.steps[position];
    let summary = match step.after.time.zip(trace.after(steps.start).time) {
        _ if steps.len() == 1 => step.summary.clone(),
        Some((now, then)) if now > then => format!("{} ticks pass", now - then),
        _ => format!("{}, {}", trace.steps[steps.start].summary, step.summary),
    };
    let effects = step
        .changes(trace.after(position))
        .into_iter()
        .chain(step.fault.iter().map(|fault| fault.message.clone()));
    let time = step.after.time.map(|time| format!("t={time}"));
    let effects_style = step.fault.as_ref().map_or(Style::new(), |_| BAD);
    vec![
        (DIM, steps.end.to_string()),
        (DIM, time.unwrap_or_default()),
        (BOLD, step.object.clone()),
        (Style::new(), summary),
        (effects_style, effects.collect::<Vec<_>>().join("; ")),
    ]
}
