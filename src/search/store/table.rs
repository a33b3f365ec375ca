//! A set of fixed-width keys, numbered as they arrive, that many threads fill at once.
//!
//! The keys lie end to end in order of arrival, which makes them the search's queue too. Over them
//! lies an open-addressed index of one word a slot, placed by the word's upper half. Nothing grows
//! while threads insert: a thread that finds no room says so, and its work is done again after
//! `grow`.

use std::hint::select_unpredictable;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};

use super::buffer::{Buffer, HUGE_PAGE, prefetch};
use crate::search::budget::Budget;
use crate::search::{Label, Stop};

/// In the last word of a key: its number was leased and never used.
pub const HOLE: u64 = 1 << 63;
/// The number given for a record whose label is a fault.
pub const NOWHERE: u32 = u32::MAX;

const FIRST_SLOTS: usize = 512;
const MOST_SLOTS: u64 = 1 << 32;
/// Smaller tables grow fourfold, since their memory does not matter yet.
const SMALL_SLOTS: usize = 1 << 20;
const LEASE: usize = 256;
const LOOKAHEAD: usize = 32;
/// Probing starts at a multiple of this, so that most keys lie in a few slots of one cache line.
const GROUP: usize = 4;
const RECENT: usize = 1 << 15;
const LOWER_HALF: u64 = u32::MAX as u64;
const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

/// The table must grow before the insertion can be made.
pub struct Full;

/// What a slot holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Slots {
    /// A one-word key itself, reversibly scrambled. One probe decides, but a key's number cannot be
    /// looked up.
    Inline,
    /// Half of the key's hash, and its number.
    Numbered,
}

/// Whether other threads are inserting too.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Access {
    #[default]
    Exclusive,
    Shared,
}

impl Access {
    #[inline]
    pub fn of(threads: usize) -> Self {
        if threads > 1 {
            Self::Shared
        } else {
            Self::Exclusive
        }
    }
}

/// One thread's share of the table: numbers that only it gives out, and scratch space.
#[derive(Default)]
pub struct Inserter {
    next: usize,
    end: usize,
    pub access: Access,
    hashes: Vec<u64>,
    fresh: Vec<u64>,
    /// Inline keys seen lately. Most duplicates are of those, and this fits the cache where the
    /// table does not.
    recent: Vec<u64>,
    /// After `insert_all` with numbered slots: the number of each record's key.
    pub numbers: Vec<u32>,
}

/// Keeps a counter that threads write away from the fields that they read.
#[repr(align(128))]
struct CachePadded {
    counter: AtomicUsize,
}

pub struct Table<'a> {
    width: usize,
    kind: Slots,
    /// The bits of the last word that tell keys apart. The others are kept as they first came.
    pub identity: u64,
    slots: Buffer<'a, AtomicU64>,
    keys: Buffer<'a, AtomicU64>,
    /// How many numbers may be leased before growing.
    room: usize,
    leased: CachePadded,
    holes: AtomicUsize,
    budget: &'a Budget<'a>,
}

impl<'a> Table<'a> {
    pub fn new(budget: &'a Budget<'a>, width: usize, kind: Slots, identity: u64) -> Self {
        Self {
            width,
            kind,
            identity,
            slots: Buffer::new(budget),
            keys: Buffer::new(budget),
            room: 0,
            leased: CachePadded { counter: 0.into() },
            holes: 0.into(),
            budget,
        }
    }

    /// Every number is below this.
    pub fn end(&self) -> usize {
        self.leased.counter.load(Relaxed)
    }

    pub fn count(&self) -> usize {
        self.end() - self.holes.load(Relaxed)
    }

    #[inline]
    pub fn keys(&self, numbers: std::ops::Range<usize>) -> &[AtomicU64] {
        &self.keys[numbers.start * self.width..numbers.end * self.width]
    }

    /// Frees the index. The keys can still be read.
    pub fn freeze(&mut self) {
        self.slots = Buffer::new(self.budget);
    }

    /// Inserts the key of each record (a key, then a label) that is not a fault.
    pub fn insert_all(&self, records: &[u64], inserter: &mut Inserter) -> Result<(), Full> {
        if self.slots.is_empty() {
            return Err(Full);
        }
        match (self.kind, self.width) {
            (Slots::Inline, _) => self
                .insert_inline(records, inserter)
                .inspect_err(|_| inserter.recent.fill(0)),
            (_, 1) => self.insert_numbered::<1>(records, inserter),
            (_, 2) => self.insert_numbered::<2>(records, inserter),
            (_, 3) => self.insert_numbered::<3>(records, inserter),
            (_, 4) => self.insert_numbered::<4>(records, inserter),
            _ => self.insert_numbered::<0>(records, inserter),
        }
    }

    /// The number of one key, in a table of numbered slots.
    #[inline]
    pub fn intern(&self, key: &[u64], inserter: &mut Inserter) -> Result<u32, Full> {
        if self.slots.is_empty() {
            Err(Full)
        } else {
            self.find_or_add(key, tag(key, self.identity), inserter)
        }
    }

    fn insert_inline(&self, records: &[u64], inserter: &mut Inserter) -> Result<(), Full> {
        let slots = &self.slots[..];
        let remembered = if slots.len() > RECENT { RECENT } else { 1 };
        let count = inserter.sift(records, self.identity, remembered);
        let count = inserter.drop_known(slots, count);
        // The probes of a key whose group is full go on in the next cache line, which has not been
        // fetched.
        let prefetch_overflow = |hash: u64| {
            let at = home(hash, slots.len());
            prefetch(
                slots,
                select_unpredictable(slots[at + GROUP - 1].load(Relaxed) == 0, at, at + 2 * GROUP),
            );
        };
        inserter.hashes[..count.min(LOOKAHEAD)]
            .iter()
            .copied()
            .for_each(prefetch_overflow);
        for index in 0..count {
            prefetch_overflow(inserter.hashes[(index + LOOKAHEAD).min(count - 1)]);
            let hash = inserter.hashes[index];
            let mut at = home(hash, slots.len());
            loop {
                let slot = slots[at].load(Relaxed);
                if slot == hash {
                    break;
                } else if slot != 0 {
                    at = if at + 1 == slots.len() { 0 } else { at + 1 };
                    continue;
                }
                let number = self.lease(inserter)?;
                if claim(&slots[at], hash, inserter.access) {
                    self.keys[number].store(inserter.fresh[index], Relaxed);
                    inserter.next += 1;
                    break;
                }
            }
        }
        Ok(())
    }

    /// `WIDTH` is the key's width where the compiler should know it, and otherwise 0.
    fn insert_numbered<const WIDTH: usize>(
        &self,
        records: &[u64],
        inserter: &mut Inserter,
    ) -> Result<(), Full> {
        let width = if WIDTH == 0 { self.width } else { WIDTH };
        let slots = &self.slots[..];
        let count = records.len() / (width + 1);
        inserter.hashes.clear();
        inserter.hashes.extend(
            records
                .chunks_exact(width + 1)
                .map(|record| tag(&record[..width], self.identity)),
        );
        inserter
            .hashes
            .iter()
            .take(LOOKAHEAD)
            .for_each(|&tag| prefetch(slots, home(tag, slots.len())));
        inserter.numbers.resize(count, 0);
        for (index, record) in records.chunks_exact(width + 1).enumerate() {
            if let Some(&far) = inserter.hashes.get(index + LOOKAHEAD) {
                prefetch(slots, home(far, slots.len()));
                // By now the nearer one's slot has arrived, and tells which key it will be compared
                // with.
                let near = inserter.hashes[index + LOOKAHEAD / 2];
                let at = home(near, slots.len());
                let number = slots[at..at + GROUP]
                    .iter()
                    .fold(u64::MAX, |least, slot| least.min(slot.load(Relaxed) ^ near));
                prefetch(
                    &self.keys,
                    select_unpredictable(number <= LOWER_HALF, number, 0) as usize * width,
                );
            }
            inserter.numbers[index] = if Label::of(record[width]).has(Label::FAULT) {
                NOWHERE
            } else {
                self.find_or_add(&record[..width], inserter.hashes[index], inserter)?
            };
        }
        Ok(())
    }

    #[inline(always)]
    fn find_or_add(&self, key: &[u64], tag: u64, inserter: &mut Inserter) -> Result<u32, Full> {
        let slots = &self.slots[..];
        let stored = |number: usize| &self.keys[number * key.len()..][..key.len()];
        let mut at = home(tag, slots.len());
        loop {
            let slot = slots[at].load(Acquire);
            if slot ^ tag <= LOWER_HALF {
                let number = slot as u32;
                if (stored(number as usize).iter().zip(key).enumerate()).all(
                    |(at, (word, &own))| {
                        (word.load(Relaxed) ^ own) & judged(at, key, self.identity) == 0
                    },
                ) {
                    return Ok(number);
                }
            } else if slot == 0 {
                let number = self.lease(inserter)?;
                stored(number)
                    .iter()
                    .zip(key)
                    .for_each(|(word, &own)| word.store(own, Relaxed));
                if claim(&slots[at], tag | number as u64, inserter.access) {
                    inserter.next += 1;
                    return Ok(number as u32);
                }
                continue;
            }
            at = if at + 1 == slots.len() { 0 } else { at + 1 };
        }
    }

    /// The number that the inserter's next new key will have.
    #[inline(always)]
    fn lease(&self, inserter: &mut Inserter) -> Result<usize, Full> {
        if inserter.next == inserter.end {
            let end = |start: usize| (start + LEASE).min(self.room);
            let take = |start: usize| (start < self.room).then(|| end(start));
            inserter.next = self
                .leased
                .counter
                .try_update(Relaxed, Relaxed, take)
                .map_err(|_| Full)?;
            inserter.end = end(inserter.next);
        }
        Ok(inserter.next)
    }

    /// Takes back the numbers that an inserter has not used.
    pub fn settle(&mut self, inserter: &mut Inserter) {
        let unused = std::mem::take(&mut inserter.next)..std::mem::take(&mut inserter.end);
        if unused.end == self.end() {
            *self.leased.counter.get_mut() = unused.start;
        } else {
            *self.holes.get_mut() += unused.len();
            unused.for_each(|number| *self.keys[(number + 1) * self.width - 1].get_mut() = HOLE);
        }
    }

    pub fn is_full(&self) -> bool {
        self.end() == self.room
    }

    /// Makes room for more keys, as far as the budget allows.
    pub fn grow(&mut self, threads: usize) -> Result<(), Stop> {
        let mut limit = self.slots.len() / 4 * 3;
        if self.room >= limit {
            limit = match self.affordable_slots() {
                Some(slots) => self.rehash(slots, threads).map(|()| slots / 4 * 3)?,
                // Longer probes are better than giving up.
                None => self.slots.len() / 10 * 9,
            };
        }
        let mut more = limit
            .saturating_sub(self.room)
            .min((self.room / 8).max(1 << 14));
        while more > 0 {
            if self.keys.extend_to((self.room + more) * self.width).is_ok() {
                self.room += more;
                return Ok(());
            }
            more /= 2;
        }
        Err(Stop::Memory)
    }

    /// The index's next size: as large as wanted, or as leaves memory for the keys that would fill
    /// it.
    fn affordable_slots(&self) -> Option<usize> {
        let now = self.slots.len();
        let wanted = (now * if now < SMALL_SLOTS { 4 } else { 2 }).max(FIRST_SLOTS);
        let kept_while_copying = if self.slots.can_discard() {
            2 * HUGE_PAGE
        } else {
            now * 8
        };
        let more =
            self.budget.available().saturating_sub(kept_while_copying) / (8 + 6 * self.width);
        let slots = (wanted.min(now + more) as u64).min(MOST_SLOTS) as usize;
        let slots = if slots * 8 < HUGE_PAGE {
            slots - slots % GROUP
        } else {
            slots - slots % (HUGE_PAGE / 8)
        };
        (slots > now + now / 4 + 16).then_some(slots)
    }

    /// Slots keep their order, so this reads and writes in sequence, and frees the old pages as it
    /// goes.
    fn rehash(&mut self, size: usize, threads: usize) -> Result<(), Stop> {
        const PIECE: usize = HUGE_PAGE / 8;
        if self.slots.can_discard() {
            self.slots.write_off();
        }
        let old = std::mem::replace(&mut self.slots, Buffer::zeroed(self.budget, size)?);
        let threads = threads.min(old.len() / PIECE).max(1);
        let slots = &self.slots[..];
        let cursor = AtomicUsize::new(0);
        let copy = || {
            while let start = cursor.fetch_add(PIECE, Relaxed)
                && start < old.len()
            {
                let piece = start..(start + PIECE).min(old.len());
                old[piece.clone()]
                    .chunks(256)
                    .for_each(|run| place_all(run, slots, Access::of(threads)));
                old.discard(piece);
            }
        };
        std::thread::scope(|scope| {
            // A thread that cannot be started leaves its pieces to the others.
            (1..threads).for_each(|_| drop(std::thread::Builder::new().spawn_scoped(scope, copy)));
            copy();
        });
        Ok(())
    }
}

impl Inserter {
    /// Fills `fresh` and `hashes` with the one-word keys that need a probe, without a branch, and
    /// counts them.
    fn sift(&mut self, records: &[u64], identity: u64, remembered: usize) -> usize {
        self.recent.resize(remembered, 0);
        let room = records.len() / 2 + LOOKAHEAD;
        if self.hashes.len() < room {
            self.hashes.resize(room, 0);
            self.fresh.resize(room, 0);
        }
        let recent = &mut self.recent[..];
        let hashes = &mut self.hashes[..room];
        let fresh = &mut self.fresh[..room];
        let (records, _) = records.as_chunks::<2>();
        let last = recent.len() - 1;
        // Two passes, since one would make each store's address wait for the lookup before it.
        for (&[key, label], own) in records.iter().zip(hashes.iter_mut()) {
            // Each step is reversible and keeps 0 at 0, so distinct keys stay distinct and none
            // looks empty.
            let hash = (key & identity | HOLE).wrapping_mul(MULTIPLIER);
            let hash = select_unpredictable(
                Label::of(label).has(Label::FAULT),
                0,
                (hash ^ hash >> 32).wrapping_mul(MULTIPLIER),
            );
            let seen = std::mem::replace(&mut recent[(hash >> 40) as usize & last], hash);
            *own = select_unpredictable(seen == hash, 0, hash);
        }
        let mut count = 0;
        for (index, &[key, _]) in records.iter().enumerate() {
            let hash = hashes[index];
            (hashes[count], fresh[count]) = (hash, key);
            count += usize::from(hash != 0);
        }
        count
    }

    /// Keeps those of the first `count` that are not in their home group, and counts them. It has
    /// no branch to mispredict, so the prefetches stay far enough ahead.
    fn drop_known(&mut self, slots: &[AtomicU64], count: usize) -> usize {
        let hashes = &mut self.hashes[..count + LOOKAHEAD];
        let fresh = &mut self.fresh[..count];
        let (groups, _) = slots.as_chunks::<GROUP>();
        hashes[..count.min(LOOKAHEAD)]
            .iter()
            .for_each(|&hash| prefetch(slots, home(hash, slots.len())));
        let mut kept = 0;
        for index in 0..count {
            prefetch(slots, home(hashes[index + LOOKAHEAD], slots.len()));
            let hash = hashes[index];
            let key = fresh[index];
            let is_known = groups[home(hash, slots.len()) / GROUP]
                .iter()
                .fold(false, |found, slot| found | (slot.load(Relaxed) == hash));
            (hashes[kept], fresh[kept]) = (hash, key);
            kept += usize::from(!is_known);
        }
        kept
    }
}

/// Copies up to 256 slots into a new index.
fn place_all(run: &[AtomicU64], slots: &[AtomicU64], access: Access) {
    let mut used = [0; 256];
    let mut count = 0;
    for slot in run {
        used[count] = slot.load(Relaxed);
        count += usize::from(used[count] != 0);
    }
    for &slot in &used[..count] {
        let mut at = home(slot, slots.len());
        while slots[at].load(Relaxed) != 0 || !claim(&slots[at], slot, access) {
            at = if at + 1 == slots.len() { 0 } else { at + 1 };
        }
    }
}

/// Fills a slot that was just seen empty, unless another thread was quicker.
#[inline(always)]
fn claim(slot: &AtomicU64, value: u64, access: Access) -> bool {
    if access == Access::Shared {
        return slot.compare_exchange(0, value, Release, Relaxed).is_ok();
    }
    slot.store(value, Relaxed);
    true
}

#[inline(always)]
fn home(hash: u64, slots: usize) -> usize {
    (((hash >> 32) * slots as u64) >> 32) as usize / GROUP * GROUP
}

/// The bits of a key's word that count.
#[inline(always)]
fn judged(at: usize, key: &[u64], identity: u64) -> u64 {
    if at + 1 == key.len() {
        identity
    } else {
        u64::MAX
    }
}

/// A hash in the upper half of a word, never 0.
#[inline(always)]
fn tag(key: &[u64], identity: u64) -> u64 {
    let hash = key
        .iter()
        .enumerate()
        .fold(MULTIPLIER, |hash, (at, &word)| {
            let product = u128::from(hash ^ word & judged(at, key, identity))
                * u128::from(0xd6e8_feb8_6659_fd93_u64);
            product as u64 ^ (product >> 64) as u64
        });
    (hash.wrapping_mul(MULTIPLIER) & !LOWER_HALF).max(1 << 32)
}
