//! One state of the design, as lines.

use crate::results::Snapshot;

pub fn state(state: &Snapshot) -> Vec<String> {
    let mut lines = Vec::new();
    for (object, states) in &state.states {
        let task = state.tasks.get(object).map(|task| {
            let waits = task.waits_for.as_ref().map(|what| format!(" for {what}")).unwrap_or_default();
            format!(
                " ({}{waits}, priority {})",
                serde_json::json!(task.status).as_str().unwrap_or_default(),
                task.priority
            )
        });
        let queue =
            state.queues.get(object).filter(|queue| !queue.is_empty()).map(|queue| format!(" [{}]", queue.join(", ")));
        lines.push(format!("{object}: {}{}", states.join(", "), task.or(queue).unwrap_or_default()));
    }
    for (name, object) in &state.kernel {
        lines.push(match &object.owner {
            _ if object.missing => format!("{name} does not exist"),
            Some(owner) => format!("{name} is held by {owner}"),
            None if object.contents.is_empty() => format!("count({name}) = {}", object.count),
            None => format!("{name} holds [{}]", object.contents.join(", ")),
        });
    }
    lines.extend(state.values.keys().map(|name| format!("{name} = {}", state.shown(name).unwrap_or_default())));
    lines
}
