//! Which steps are routine: all that they do has happened before, and recurs periodically.

use std::collections::{HashMap, HashSet};

use super::beat::{Beat, on_beat};
use crate::model::results::{Snapshot, Step, Trace};

/// Work is late by as long as it is preempted, and a branch may be taken in only some periods.
const WORK: [Beat; 2] = [
    Beat {
        moments: 4,
        slack: 0.1,
    },
    Beat {
        moments: 24,
        slack: 3.0,
    },
];
/// A trace does not say which handlers have a period. One that has is punctual unless it is held
/// off, and then does not drift; any other is taken for a sporadic input.
const HANDLERS: [Beat; 2] = [
    Beat {
        moments: 8,
        slack: 0.0,
    },
    Beat {
        moments: 48,
        slack: 0.5,
    },
];
/// Work that is done so often while no time passes is a loop.
const ROUNDS_OF_A_LOOP: usize = 4;

/// Something that must recur periodically for its step to be routine.
#[derive(PartialEq, Eq, Hash)]
enum Event<'a> {
    /// An object that is no task leaves its first state of its own accord.
    Start {
        object: &'a str,
    },
    Work {
        object: &'a str,
        summary: String,
    },
    /// A number may count on, but each value that has a name is an event of its own.
    Store {
        variable: &'a str,
        name: Option<&'a String>,
    },
}

/// Something that is news only the first time. It may vary from one period to the next with the
/// order of the tasks, as whether a call blocks does.
#[derive(PartialEq, Eq, Hash)]
enum Detail<'a> {
    Move {
        object: &'a str,
        transition: Option<usize>,
    },
    Call {
        object: &'a str,
        call: &'a str,
        target: Option<&'a String>,
        result: Option<String>,
    },
    Signal {
        to: &'a str,
        signal: String,
    },
    Seen(String),
}

/// For each step, whether it is routine.
pub fn routine(trace: &Trace) -> Vec<bool> {
    let mut is_routine = Vec::new();
    let mut known = HashSet::new();
    let mut positions = HashMap::<Event, Vec<usize>>::new();
    for (position, step) in trace.steps.iter().enumerate() {
        let known_before = known.len();
        known.extend(details(step));
        let is_input = step.took.as_ref().is_some_and(|own| own.from_environment);
        is_routine.push(known.len() == known_before && !is_input && step.fault.is_none());
        for event in events(step, trace.after(position), &trace.initial) {
            positions.entry(event).or_default().push(position);
        }
    }
    // Without a clock, the steps themselves measure time.
    let moment = |position: usize| trace.steps[position].after.time.unwrap_or(position as u64);
    for (event, positions) in &positions {
        let at_once: Vec<&[usize]> = positions
            .chunk_by(|&a, &b| moment(a) == moment(b))
            .collect();
        let moments: Vec<u64> = at_once.iter().map(|own| moment(own[0])).collect();
        let is_start = matches!(event, Event::Start { .. });
        let beats = if is_start { &HANDLERS } else { &WORK };
        for (own, is_on_beat) in at_once.iter().zip(on_beat(&moments, beats)) {
            is_routine[own[0]] &= is_on_beat;
            // No period makes a handler fire twice in one tick.
            let may_repeat = !is_start && (is_on_beat || own.len() >= ROUNDS_OF_A_LOOP);
            for &position in &own[1..] {
                is_routine[position] &= may_repeat;
            }
        }
    }
    is_routine
}

fn events<'a>(step: &'a Step, before: &Snapshot, initial: &Snapshot) -> Vec<Event<'a>> {
    if step.is_tick() {
        return Vec::new();
    }
    let object = step.object.as_str();
    let mut events = vec![Event::Work {
        object,
        summary: without_numbers(&step.summary),
    }];
    let is_at_rest = before
        .states
        .get(object)
        .is_some_and(|states| initial.states.get(object) == Some(states));
    if is_at_rest && step.took.is_none() && !before.tasks.contains_key(object) {
        events.push(Event::Start { object });
    }
    let values = step.after.values.iter();
    let changed = values.filter(|(name, value)| before.values.get(*name) != Some(value));
    events.extend(changed.map(|(variable, _)| Event::Store {
        variable,
        name: step.after.names.get(variable),
    }));
    events
}

fn details(step: &Step) -> impl Iterator<Item = Detail<'_>> {
    let moves = step.fired.iter().map(|own| Detail::Move {
        object: &own.object,
        transition: own.element.transition,
    });
    let calls = step.calls.iter().map(|own| Detail::Call {
        object: &own.object,
        call: &own.call,
        target: own.target.as_ref(),
        result: own.result.as_deref().map(without_numbers),
    });
    let signals = step.sent.iter().map(|own| Detail::Signal {
        to: &own.to,
        signal: without_numbers(&own.signal),
    });
    let seen = step.seen.iter();
    let seen = seen.map(|own| Detail::Seen(without_numbers(own)));
    moves.chain(calls).chain(signals).chain(seen)
}

/// `takes Data(7)` is the same work as `takes Data(8)`, but the state `S7` is not `S8`.
fn without_numbers(text: &str) -> String {
    let mut is_in_name = false;
    let is_kept = |&letter: &char| {
        is_in_name = letter.is_alphabetic() || letter == '_' || (is_in_name && letter.is_numeric());
        is_in_name || !letter.is_ascii_digit()
    };
    text.chars().filter(is_kept).collect()
}
