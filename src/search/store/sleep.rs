//! Sleep sets, in a form that needs only the actor whose step first reached a state (after
//! Godefroid, "Partial-Order Methods for the Verification of Concurrent Systems", 1996).
//!
//! If `a` led to a state, the step of an earlier and independent actor `b` from there need not be
//! looked up. The parent has that step too, and `a` follows it to the same state, in as many steps.
//! That `a` may itself be passed over, but only for a yet later actor, which cannot go on for ever.
//! So every state is still stored, and in the same level.

use crate::search::{Label, Successors, TransitionSystem};

/// Where fewer pairs of actors are independent, the sorting out costs more than it saves.
const PAIRS_TO_AN_INDEPENDENT_ONE: usize = if cfg!(test) { 64 } else { 3 };
const SHIFT: u32 = 56;
/// Where the last word of a stored state has the actor that reached it.
const ARRIVAL: u64 = 63 << SHIFT;

pub struct SleepSets {
    /// By the actor of the arrival.
    asleep: [u64; 64],
}

impl SleepSets {
    /// `None` if too few steps could be passed over, or the states leave no room.
    pub fn new(system: &dyn TransitionSystem) -> Option<Self> {
        if system.bits() > 64 * (system.width() - 1) + SHIFT as usize {
            return None;
        }
        let mut asleep = [0; 64];
        (asleep.iter_mut().zip(system.independent_actors())).for_each(|(own, set)| *own = set);
        let independent: usize = asleep.iter().map(|set| set.count_ones() as usize).sum();
        let pairs = system.actors() * system.actors().saturating_sub(1) / 2;
        (independent * PAIRS_TO_AN_INDEPENDENT_ONE > pairs).then_some(Self { asleep })
    }

    /// The bits of a stored state's last word that are part of the state.
    pub fn identity(sleep_sets: Option<&Self>) -> u64 {
        sleep_sets.map_or(u64::MAX, |_| !ARRIVAL)
    }

    /// Takes the arrivals out of stored states, and gives who is asleep in each.
    pub fn unmark(&self, states: &mut [u64], width: usize, asleep: &mut Vec<u64>) {
        asleep.extend(states.chunks_exact_mut(width).map(|state| {
            let word = state[width - 1];
            state[width - 1] = word & !ARRIVAL;
            self.asleep[((word & ARRIVAL) >> SHIFT) as usize]
        }));
    }
}

/// Keeps the successors that must be looked up, and marks each with its arrival.
pub fn keep_awake(successors: &mut Successors, width: usize, asleep: &[u64]) {
    match width {
        1 => keep::<1>(successors, width, asleep),
        2 => keep::<2>(successors, width, asleep),
        _ => keep::<0>(successors, width, asleep),
    }
}

/// `WIDTH` is the width where the compiler should know it, and otherwise 0.
fn keep<const WIDTH: usize>(successors: &mut Successors, width: usize, asleep: &[u64]) {
    let width = if WIDTH == 0 { width } else { WIDTH };
    let Successors { words, used, ends } = successors;
    let (mut read, mut written) = (0, 0);
    for (end, asleep) in ends.iter_mut().zip(asleep) {
        while read < *end {
            let actor = Label::of(words[read + width]).actor() as u64 % 64;
            words.copy_within(read..=read + width, written);
            words[written + width - 1] |= actor << SHIFT;
            written += (width + 1) * (!asleep >> actor & 1) as usize;
            read += width + 1;
        }
        *end = written;
    }
    *used = written;
}
