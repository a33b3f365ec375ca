//! The states that a search has seen, kept without loss.
//!
//! A narrow state is its own key. A wide one is folded: each pair of words is replaced by its
//! 32-bit number in a table of pairs, layer upon layer, until a short key is left. A step changes
//! few words, so few pairs are looked up. This is tree compression (Laarman, van de Pol and Weber,
//! "Parallel Recursive State Compression for Free", SPIN 2011), with pairs of 64-bit words.

mod buckets;
mod buffer;
mod index;
mod keys;
mod shape;
mod sleep;
mod table;

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use buckets::Buckets;
pub use buffer::{Buffer, prefetch};
pub use index::Access;
use index::Inserter;
pub use keys::Full;
use keys::{HOLE, Keys};
use sleep::SleepSets;
pub use table::NOWHERE;
use table::Table;

use super::budget::Budget;
use super::{Label, Stop, Successors, TransitionSystem};

const WIDEST_UNFOLDED: usize = 6;
const WIDEST_FOLDED_KEY: usize = 3;
/// So that a pair's number never looks like `HOLE` in a key.
const MOST_PAIRS: usize = 1 << 30;

/// A batch's successors are not charged to the budget, so steps with many choices make it smaller.
const MOST_BATCH_WORDS: usize = 1 << 19;

/// Whether a store tells the numbers of the states that it is given.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Numbering {
    Told,
    Unneeded,
}

enum Index<'a> {
    Unnumbered(Buckets<'a>),
    Numbered(Table<'a>),
}

pub struct Store<'a> {
    width: usize,
    key_width: usize,
    batch_size: usize,
    sleep_sets: Option<SleepSets>,
    keys: Keys<'a>,
    index: Index<'a>,
    pairs: Keys<'a>,
    pair_index: Table<'a>,
    /// Where each layer lies in a state's tree, from the state itself to its key. Empty for narrow
    /// states.
    layers: Vec<Range<usize>>,
}

/// Stored states, read out to be expanded.
#[derive(Default)]
pub struct Batch {
    pub numbers: Vec<u32>,
    /// End to end.
    pub states: Vec<u64>,
    trees: Vec<u64>,
    /// For each state, where the store has sleep sets.
    asleep: Vec<u64>,
}

/// One thread's means of adding states.
#[derive(Default)]
pub struct Writer {
    keys: Inserter,
    pairs: Inserter,
    records: Vec<u64>,
    tree: Vec<u64>,
}

impl Writer {
    pub fn set_access(&mut self, access: Access) {
        self.keys.access = access;
        self.pairs.access = access;
    }

    /// With `Numbering::Told`: the number of each successor that was last inserted, or `NOWHERE`
    /// for a fault.
    pub fn numbers(&self) -> &[u32] {
        &self.keys.numbers
    }
}

impl<'a> Store<'a> {
    pub fn new(
        budget: &'a Budget<'a>,
        system: &dyn TransitionSystem,
        numbering: Numbering,
    ) -> Self {
        let width = system.width();
        let mut layers = Vec::new();
        let mut key_width = width;
        if width > WIDEST_UNFOLDED {
            let mut start = 0;
            while key_width > WIDEST_FOLDED_KEY {
                let padded = key_width.next_multiple_of(4);
                layers.push(start..start + padded);
                start += padded;
                key_width = padded / 4;
            }
            layers.push(start..start + key_width);
        }
        // A graph needs the target of every step.
        let sleep_sets = (numbering == Numbering::Unneeded && layers.is_empty())
            .then(|| SleepSets::new(system))
            .flatten();
        let identity = SleepSets::identity(sleep_sets.as_ref());
        let index = match numbering {
            Numbering::Unneeded if key_width == 1 => Index::Unnumbered(Buckets::new(
                budget,
                if layers.is_empty() { system.bits() } else { 62 },
            )),
            _ => Index::Numbered(Table::new(budget, identity)),
        };
        Self {
            index,
            sleep_sets,
            width,
            key_width,
            batch_size: (1024 / width)
                .max(16)
                .min(MOST_BATCH_WORDS / width / system.fan_out())
                .max(1),
            keys: Keys::new(budget, key_width),
            pairs: Keys::new(budget, 2),
            pair_index: Table::new(budget, u64::MAX),
            layers,
        }
    }

    /// Every state's number is below this. A few numbers have no state.
    pub fn end(&self) -> usize {
        self.keys.end()
    }

    pub fn count(&self) -> usize {
        self.keys.count()
    }

    /// How many states to expand at once, so that their successors stay in the cache.
    pub fn batch_size(&self) -> usize {
        self.batch_size
    }

    pub fn state(&self, number: usize) -> Option<Vec<u64>> {
        let mut batch = Batch::default();
        self.read(number..number + 1, &mut batch);
        (!batch.numbers.is_empty()).then_some(batch.states)
    }

    /// The bits of a successor's last word that are part of the state, once it is marked.
    pub fn identity(&self) -> u64 {
        SleepSets::identity(self.sleep_sets.as_ref())
    }

    /// Drops those of a batch's successors that others will lead to, and marks the rest.
    pub fn spare_probes(&self, batch: &Batch, successors: &mut Successors) {
        if self.sleep_sets.is_some() {
            sleep::keep_awake(successors, self.width, &batch.asleep);
        }
    }

    pub fn read(&self, numbers: Range<usize>, batch: &mut Batch) {
        self.read_keys(numbers, batch);
        batch.asleep.clear();
        if let Some(sleep_sets) = &self.sleep_sets {
            sleep_sets.unmark(&mut batch.states, self.width, &mut batch.asleep);
        }
    }

    fn read_keys(&self, numbers: Range<usize>, batch: &mut Batch) {
        batch.numbers.clear();
        batch.states.clear();
        batch.trees.clear();
        let keys = self.keys.get(numbers.clone());
        let is_hole =
            |key: &[std::sync::atomic::AtomicU64]| key[key.len() - 1].load(Relaxed) & HOLE != 0;
        if self.layers.is_empty() && !keys.chunks_exact(self.key_width).any(is_hole) {
            batch
                .numbers
                .extend(numbers.start as u32..numbers.end as u32);
            batch
                .states
                .extend(keys.iter().map(|word| word.load(Relaxed)));
            return;
        }
        for (number, key) in numbers
            .zip(keys.chunks_exact(self.key_width))
            .filter(|(_, key)| !is_hole(key))
        {
            batch.numbers.push(number as u32);
            let words = key.iter().map(|word| word.load(Relaxed));
            let Some(top) = self.layers.last() else {
                batch.states.extend(words);
                continue;
            };
            let start = batch.trees.len();
            batch.trees.resize(start + top.start, 0);
            batch.trees.extend(words);
            self.unfold(&mut batch.trees[start..]);
            batch
                .states
                .extend_from_slice(&batch.trees[start..start + self.width]);
        }
    }

    /// Adds the successors of a batch; or the initial states, for an empty batch.
    pub fn insert(
        &self,
        batch: &Batch,
        successors: &Successors,
        writer: &mut Writer,
    ) -> Result<(), Full> {
        let Some(top) = self.layers.last() else {
            if let Index::Unnumbered(_) = self.index {
                buckets::note_parents(&batch.states, &successors.ends, &mut writer.keys);
            }
            return self.insert_keys(&successors.words[..successors.used], &mut writer.keys);
        };
        writer.records.clear();
        writer.tree.resize(top.end, 0);
        for index in 0..successors.ends.len() {
            let parent = batch.trees.get(index * top.end..(index + 1) * top.end);
            for (state, label) in successors.of(index, self.width) {
                if !label.has(Label::FAULT) {
                    writer.tree[..self.width].copy_from_slice(state);
                    self.fold(&mut writer.tree, parent, &mut writer.pairs)?;
                }
                writer.records.extend_from_slice(&writer.tree[top.clone()]);
                writer.records.push(label.word);
            }
        }
        self.insert_keys(&writer.records, &mut writer.keys)
    }

    fn insert_keys(&self, records: &[u64], inserter: &mut Inserter) -> Result<(), Full> {
        match &self.index {
            Index::Unnumbered(buckets) => buckets.insert_all(&self.keys, records, inserter),
            Index::Numbered(table) => table.insert_all(&self.keys, records, inserter),
        }
    }

    fn fold(
        &self,
        tree: &mut [u64],
        parent: Option<&[u64]>,
        inserter: &mut Inserter,
    ) -> Result<(), Full> {
        for layers in self.layers.windows(2) {
            for (below, above) in layers[0].clone().step_by(4).zip(layers[1].clone()) {
                let mut word = parent.map_or(0, |parent| parent[above]);
                for (at, shift) in [(below, 0), (below + 2, 32)] {
                    let pair = [tree[at], tree[at + 1]];
                    if parent.is_none_or(|parent| pair != [parent[at], parent[at + 1]]) {
                        let number =
                            u64::from(self.pair_index.intern(&self.pairs, &pair, inserter)?);
                        word = word & !(u64::from(u32::MAX) << shift) | number << shift;
                    }
                }
                tree[above] = word;
            }
        }
        Ok(())
    }

    fn unfold(&self, tree: &mut [u64]) {
        for layers in self.layers.windows(2).rev() {
            for (below, above) in layers[0].clone().step_by(4).zip(layers[1].clone()) {
                for (at, shift) in [(below, 0), (below + 2, 32)] {
                    let number = (tree[above] >> shift) as u32 as usize;
                    let pair = self.pairs.get(number..number + 1);
                    (tree[at], tree[at + 1]) = (pair[0].load(Relaxed), pair[1].load(Relaxed));
                }
            }
        }
    }

    /// Must follow a writer's insertions before the new states are counted or read.
    pub fn settle(&mut self, writer: &mut Writer) {
        self.keys.settle(&mut writer.keys.lease);
    }

    /// Makes room after an insertion was refused. Every writer must have been settled.
    pub fn grow(&mut self, threads: usize) -> Result<(), Stop> {
        if !self.layers.is_empty() && self.pairs.is_full() {
            return if self.pairs.end() < MOST_PAIRS {
                self.pair_index.grow(&mut self.pairs, threads)
            } else {
                Err(Stop::Memory)
            };
        }
        match &mut self.index {
            Index::Unnumbered(buckets) => buckets.grow(&mut self.keys, threads),
            Index::Numbered(table) => table.grow(&mut self.keys, threads),
        }
    }

    /// Frees what only insertion needs.
    pub fn freeze(&mut self) {
        match &mut self.index {
            Index::Unnumbered(buckets) => buckets.free(),
            Index::Numbered(table) => table.free(),
        }
        self.pair_index.free();
    }
}
