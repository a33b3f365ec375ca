//! The states that a shard has reached in one round, sorted by their owners.

use crate::search::{Label, Successors};

/// A round ends once it has this many words to send, which bounds every buffer on their way.
const ROUND_WORDS: usize = if cfg!(test) { 1 << 10 } else { 1 << 17 };
const RECENT_WORDS: usize = 1 << 15;

pub struct Outbox {
    width: usize,
    /// As `Store::identity`.
    identity: u64,
    states: Vec<Vec<u64>>,
    words: usize,
    /// States sent lately, placed by hash. Neighbours share many successors, which need not travel
    /// twice.
    recent: Vec<u64>,
    slots: usize,
}

impl Outbox {
    pub fn new(width: usize, identity: u64, shards: usize) -> Self {
        let slots = (RECENT_WORDS / width).next_power_of_two();
        // No state has its top bits set.
        Self {
            width,
            identity,
            states: vec![Vec::new(); shards],
            words: 0,
            recent: vec![u64::MAX; slots * width],
            slots,
        }
    }

    pub fn add(&mut self, successors: &Successors) {
        let width = self.width;
        for record in successors.words[..successors.used].chunks_exact(width + 1) {
            let state = &record[..width];
            let hash = hash(
                hash(0, &state[..width - 1]),
                &[state[width - 1] & self.identity],
            );
            let recent = &mut self.recent[(hash as usize & (self.slots - 1)) * width..][..width];
            if Label::of(record[width]).has(Label::FAULT) || recent.iter().eq(state) {
                continue;
            }
            let owner = ((hash >> 32) * self.states.len() as u64) >> 32;
            for (kept, &word) in recent.iter_mut().zip(state) {
                *kept = word;
                self.states[owner as usize].push(word);
            }
            self.words += width;
        }
    }

    pub fn is_full(&self) -> bool {
        self.words >= ROUND_WORDS
    }

    pub fn take(&mut self) -> Vec<Vec<u64>> {
        self.words = 0;
        self.states
            .iter_mut()
            .map(|states| std::mem::replace(states, Vec::with_capacity(states.len())))
            .collect()
    }
}

/// Unlike the store's hash, or a shard's states would crowd into one part of its table.
pub fn hash(seed: u64, words: &[u64]) -> u64 {
    words.iter().fold(seed, |hash, &word| {
        let mixed = (hash ^ word)
            .wrapping_add(0x632b_e59b_d9b4_e019)
            .wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 29).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 32
    })
}
