//! The steps of a trace: who did what, what changed, and who runs next.

use anstyle::Style;

use super::{BAD, BOLD, DIM, DOUBTFUL, table};
use crate::results::{Snapshot, Step, TaskStatus, Trace};
use crate::trace::CLOCK;

/// Of a longer trace, the terminal gets the first and the last half of so many.
const MOST_STEPS: usize = 200;

/// The calls, signals, changed values and dispatch of a step.
pub fn changes(step: &Step, before: &Snapshot) -> Vec<String> {
    let after = &step.after;
    let mut parts = Vec::new();
    for call in &step.calls {
        let blocks = after.tasks.get(&call.object).is_some_and(|task| task.waits_for.is_some());
        parts.push(match &call.result {
            Some(result) if call.object != step.object => format!("{} is released with {result}", call.object),
            Some(result) => format!("{} = {result}", call.call),
            None if blocks => format!("{} blocks", call.call),
            None => call.call.clone(),
        });
        parts.extend(call.received.iter().map(|message| format!("{} receives {message}", call.object)));
    }
    parts.extend(
        step.fired
            .iter()
            .filter(|fired| fired.object != step.object)
            .map(|fired| format!("{}: {}", fired.object, fired.element.name)),
    );
    parts.extend(step.sent.iter().map(|message| format!("sends {} to {}", message.signal, message.to)));
    let changed = after.values.iter().filter(|(name, value)| before.values.get(*name) != Some(value));
    parts.extend(changed.map(|(name, _)| format!("{name} := {}", after.shown(name).unwrap_or_default())));
    let reprioritised = after
        .tasks
        .iter()
        .filter(|(name, task)| task.status != TaskStatus::Dormant && before.tasks[*name].priority != task.priority);
    parts.extend(reprioritised.map(|(name, task)| format!("{name} gets priority {}", task.priority)));
    parts.extend(step.seen.iter().map(|letter| format!("counts as {letter}")));
    if after.running != before.running {
        parts.push(after.running.as_ref().map_or("no task runs".to_owned(), |task| format!("{task} runs")));
    }
    parts
}

pub fn steps(trace: &Trace) -> String {
    let (mut rows, count) = (Vec::new(), trace.steps.len());
    // Ticks in a row are shown as one.
    let mut first_tick = None;
    let remark = |text: &str| {
        vec![(DIM, String::new()), (DIM, String::new()), (DIM, String::new()), (DOUBTFUL, text.to_owned())]
    };
    for (position, step) in trace.steps.iter().enumerate() {
        if trace.cycle_start == Some(position) {
            rows.push(remark("-- repeats for ever from here --"));
        }
        if position >= MOST_STEPS / 2 && position + MOST_STEPS / 2 < count {
            rows.extend(
                (position == MOST_STEPS / 2)
                    .then(|| remark(&format!("-- {} steps, in --json and --report --", count - MOST_STEPS))),
            );
            continue;
        }
        let is_tick = |position: usize| {
            trace.steps.get(position).is_some_and(|step| step.object == CLOCK && step.seen.is_empty())
        };
        if is_tick(position) && is_tick(position + 1) && trace.cycle_start != Some(position + 1) {
            first_tick.get_or_insert(position);
            continue;
        }
        let summary = first_tick.take().and_then(|first| Some(step.after.time? - trace.after(first).time?));
        let effects = changes(step, trace.after(position))
            .into_iter()
            .chain(step.fault.iter().map(|fault| fault.message.clone()));
        rows.push(vec![
            (DIM, (position + 1).to_string()),
            (DIM, step.after.time.map(|time| format!("t={time}")).unwrap_or_default()),
            (BOLD, step.object.clone()),
            (Style::new(), summary.map_or(step.summary.clone(), |ticks| format!("{ticks} ticks pass"))),
            (if step.fault.is_some() { BAD } else { Style::new() }, effects.collect::<Vec<_>>().join("; ")),
        ]);
    }
    if trace.cycle_start == Some(count) {
        rows.push(remark("-- stays here for ever --"));
    }
    let mut out = String::new();
    table(&mut out, &rows, &[0]);
    out
}
