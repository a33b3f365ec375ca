//! The sequence diagram and the timeline in pieces, so that the page need only hold those in view.

use std::ops::Range;
use std::slice::from_ref;

use serde_json::{Value, json};

use super::Pictures;
use crate::model::results::Trace;
use crate::render::folds::{Folding, Stretch, stretches};
use crate::render::picture::{Sequence, Svg, Timeline};

const MOST_STEPS_IN_A_PIECE: usize = 200;

/// A trace without steps still has a piece, for its initial state.
fn cut(steps: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    (steps.start..steps.end.max(1))
        .step_by(MOST_STEPS_IN_A_PIECE)
        .map(move |start| start..steps.end.min(start + MOST_STEPS_IN_A_PIECE))
}

pub fn of_trace(trace: &Trace, pictures: &mut Pictures) -> Value {
    let stretches = stretches(trace, Folding::Quiet);
    let sequence = Sequence::new(trace);
    let has_objects = !trace.initial.states.is_empty();
    let timeline = has_objects.then(|| Timeline::new(trace, &stretches));
    let mut sized = |svg: Svg, label: &str| {
        let picture = pictures.add(&svg, label);
        json!({ "picture": picture, "width": svg.frame.width, "height": svg.frame.height })
    };
    let mut folds = Vec::new();
    let mut pieces = Vec::new();
    for stretch in &stretches {
        if let Stretch::Folded(fold) = stretch {
            let column = timeline.as_ref().map(|own| own.body(from_ref(stretch)));
            folds.push(json!({
                "first": fold.steps.start + 1,
                "last": fold.steps.end,
                "text": fold.to_string(),
                "timeline": column.map(|svg| sized(svg, &fold.to_string())),
            }));
        }
        for steps in cut(stretch.steps()) {
            let piece = [Stretch::Shown(steps.clone())];
            pieces.push(json!({
                // The state before the first step is in the first piece.
                "first": if steps.start == 0 { 0 } else { steps.start + 1 },
                "fold": matches!(stretch, Stretch::Folded(_)).then(|| folds.len() - 1),
                "sequence": sized(sequence.body(&piece), "sequence diagram"),
                "timeline": timeline.as_ref().map(|own| sized(own.body(&piece), "timeline")),
            }));
        }
    }
    json!({
        "sequence": pictures.add(&sequence.head(), "Names on the sequence diagram"),
        "timeline": timeline.as_ref().map(|own| pictures.add(&own.head(), "Names on the timeline")),
        "column": timeline.map_or(0.0, |own| own.column),
        "folds": folds,
        "pieces": pieces,
    })
}
