//! Which steps are routine: all that they do has happened before, and recurs periodically.

use foldhash::{HashMap, HashSet};

use super::beat::{Beat, on_beat};
use crate::model::results::{Snapshot, Step, Steps};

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
enum Event {
    /// An object that is no task leaves its first state of its own accord.
    Start {
        object: String,
    },
    Work {
        object: String,
        summary: String,
    },
    /// A number may count on, but each value that has a name is an event of its own.
    Store {
        /// Its position among the values.
        variable: usize,
        name: Option<String>,
    },
}

/// Something that is news only the first time. It may vary from one period to the next with the
/// order of the tasks, as whether a call blocks does.
#[derive(PartialEq, Eq, Hash)]
enum Detail {
    Move {
        object: String,
        transition: Option<usize>,
    },
    Call {
        object: String,
        call: String,
        target: Option<String>,
        result: Option<String>,
    },
    Signal {
        to: String,
        signal: String,
    },
    Seen(String),
}

/// For each step, whether it is routine.
pub fn routine(trace: &dyn Steps) -> Vec<bool> {
    let (mut is_routine, mut times) = (Vec::new(), Vec::new());
    let mut known = HashSet::default();
    let mut positions = HashMap::<Event, Vec<usize>>::default();
    trace.visit(&mut |position, before, step| {
        let known_before = known.len();
        known.extend(details(step));
        let is_input = step.took.as_ref().is_some_and(|own| own.from_environment);
        is_routine.push(known.len() == known_before && !is_input && step.fault.is_none());
        // Without a clock, the steps themselves measure time.
        times.push(step.after.time.unwrap_or(position as u64));
        for event in events(step, before, trace.initial()) {
            positions.entry(event).or_default().push(position);
        }
    });
    let moment = |position: usize| times[position];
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

fn events(step: &Step, before: &Snapshot, initial: &Snapshot) -> Vec<Event> {
    if step.is_tick() {
        return Vec::new();
    }
    let object = step.object.as_str();
    let mut events = vec![Event::Work {
        object: object.to_owned(),
        summary: without_numbers(&step.summary),
    }];
    let is_at_rest = before
        .states
        .get(object)
        .is_some_and(|states| initial.states.get(object) == Some(states));
    if is_at_rest && step.took.is_none() && !before.tasks.contains_key(object) {
        events.push(Event::Start {
            object: object.to_owned(),
        });
    }
    events.extend(
        step.after
            .changed_since(before)
            .map(|(variable, name)| Event::Store {
                variable,
                name: step.after.names.get(name).cloned(),
            }),
    );
    events
}

fn details(step: &Step) -> impl Iterator<Item = Detail> {
    let moves = step.fired.iter().map(|own| Detail::Move {
        object: own.object.clone(),
        transition: own.element.transition,
    });
    let calls = step.calls.iter().map(|own| Detail::Call {
        object: own.object.clone(),
        call: own.call.clone(),
        target: own.target.clone(),
        result: own.result.as_deref().map(without_numbers),
    });
    let signals = step.sent.iter().map(|own| Detail::Signal {
        to: own.to.clone(),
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
