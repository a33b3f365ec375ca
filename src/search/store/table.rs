//! An index that tells a key's number: open addressing, with one word a slot. A slot has half of
//! the key's hash, which places it, and the number.

use std::hint::select_unpredictable;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

use super::buffer::{Buffer, HUGE_PAGE, prefetch};
use super::index::{Access, Inserter, LOOKAHEAD, MULTIPLIER, in_pieces};
use super::keys::{Full, Keys};
use crate::search::budget::Budget;
use crate::search::{Label, Stop};

/// The number given for a record whose label is a fault.
pub const NOWHERE: u32 = u32::MAX;

const FIRST_SLOTS: usize = 512;
const MOST_SLOTS: u64 = 1 << 32;
/// Smaller tables grow fourfold, since their memory does not matter yet.
const SMALL_SLOTS: usize = 1 << 20;
/// Probing starts at a multiple of this, so that most keys lie in a few slots of one cache line.
const GROUP: usize = 4;
const LOWER_HALF: u64 = u32::MAX as u64;

pub struct Table<'a> {
    /// The bits of the last word that tell keys apart. The others are kept as they first came.
    identity: u64,
    slots: Buffer<'a, AtomicU64>,
    budget: &'a Budget<'a>,
}

impl<'a> Table<'a> {
    pub fn new(budget: &'a Budget<'a>, identity: u64) -> Self {
        Self {
            identity,
            slots: Buffer::new(budget),
            budget,
        }
    }

    pub fn free(&mut self) {
        self.slots = Buffer::new(self.budget);
    }

    /// Inserts the key of each record (a key, then a label) that is not a fault.
    pub fn insert_all(
        &self,
        keys: &Keys<'_>,
        records: &[u64],
        inserter: &mut Inserter,
    ) -> Result<(), Full> {
        match keys.width {
            _ if self.slots.is_empty() => Err(Full),
            1 => self.insert::<1>(keys, records, inserter),
            2 => self.insert::<2>(keys, records, inserter),
            3 => self.insert::<3>(keys, records, inserter),
            4 => self.insert::<4>(keys, records, inserter),
            _ => self.insert::<0>(keys, records, inserter),
        }
    }

    /// The number of one key.
    #[inline]
    pub fn intern(
        &self,
        keys: &Keys<'_>,
        key: &[u64],
        inserter: &mut Inserter,
    ) -> Result<u32, Full> {
        if self.slots.is_empty() {
            Err(Full)
        } else {
            self.find_or_add(keys, key, tag(key, self.identity), inserter)
        }
    }

    /// `WIDTH` is the key's width where the compiler should know it, and otherwise 0.
    fn insert<const WIDTH: usize>(
        &self,
        keys: &Keys<'_>,
        records: &[u64],
        inserter: &mut Inserter,
    ) -> Result<(), Full> {
        let width = if WIDTH == 0 { keys.width } else { WIDTH };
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
                    &keys.words,
                    select_unpredictable(number <= LOWER_HALF, number, 0) as usize * width,
                );
            }
            inserter.numbers[index] = if Label::of(record[width]).has(Label::FAULT) {
                NOWHERE
            } else {
                self.find_or_add(keys, &record[..width], inserter.hashes[index], inserter)?
            };
        }
        Ok(())
    }

    #[inline(always)]
    fn find_or_add(
        &self,
        keys: &Keys<'_>,
        key: &[u64],
        tag: u64,
        inserter: &mut Inserter,
    ) -> Result<u32, Full> {
        let slots = &self.slots[..];
        let stored = |number: usize| &keys.words[number * key.len()..][..key.len()];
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
                let number = keys.next_number(&mut inserter.lease)?;
                stored(number)
                    .iter()
                    .zip(key)
                    .for_each(|(word, &own)| word.store(own, Relaxed));
                if inserter.access.claim(&slots[at], 0, tag | number as u64) {
                    inserter.lease.use_one();
                    return Ok(number as u32);
                }
                continue;
            }
            at = if at + 1 == slots.len() { 0 } else { at + 1 };
        }
    }

    /// Makes room for more keys, as far as the budget allows.
    pub fn grow(&mut self, keys: &mut Keys<'_>, threads: usize) -> Result<(), Stop> {
        let mut limit = self.slots.len() / 4 * 3;
        if keys.room >= limit {
            limit = match self.affordable_slots(keys.width) {
                Some(slots) => self.rehash(slots, threads).map(|()| slots / 4 * 3)?,
                // Longer probes are better than giving up.
                None => self.slots.len() / 10 * 9,
            };
        }
        keys.grow(limit)
    }

    /// The index's next size: as large as wanted, or as leaves memory for the keys that would fill
    /// it.
    fn affordable_slots(&self, width: usize) -> Option<usize> {
        let now = self.slots.len();
        let wanted = (now * if now < SMALL_SLOTS { 4 } else { 2 }).max(FIRST_SLOTS);
        let kept_while_copying = if self.slots.can_discard() {
            2 * HUGE_PAGE
        } else {
            now * 8
        };
        let more = self.budget.available().saturating_sub(kept_while_copying) / (8 + 6 * width);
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
        in_pieces((old.len(), PIECE), threads, self.budget, |piece, access| {
            old[piece.clone()]
                .chunks(256)
                .for_each(|run| place_all(run, &self.slots, access));
            old.discard(piece);
            Ok(())
        })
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
        while slots[at].load(Relaxed) != 0 || !access.claim(&slots[at], 0, slot) {
            at = if at + 1 == slots.len() { 0 } else { at + 1 };
        }
    }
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
