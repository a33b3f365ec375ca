//! How one-word keys lie in buckets of one cache line.
//!
//! A key is scrambled reversibly. Its upper bits choose a bucket, so a slot need keep only the rest
//! (Cleary, "Compact Hash Tables Using Bidirectional Linear Probing", 1984). A word holds as many
//! slots as fit, and all of them are compared at once. A key whose bucket is full tries others, and
//! its slot says which try that was. So no two keys ever have the same slot in the same bucket.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::index::{Access, MULTIPLIER, Probe};

pub const WORDS: usize = 8;
const TRY_BITS: u32 = 4;
const MOST_LANES: u32 = 6;

/// How keys of some bits lie in so many buckets.
#[derive(Clone, Copy)]
pub struct Shape {
    pub bits: u32,
    pub buckets: usize,
    /// Of the scrambled key: what its bucket does not tell.
    remainder: u64,
    /// The slots in a word. The top bit of each is always clear.
    pub lanes: u32,
    lane_bits: u32,
    /// The lowest bit of each lane, and the highest.
    lowest: u64,
    highest: u64,
}

impl Shape {
    pub fn new(bits: u32, buckets: usize) -> Self {
        let kept = bits.saturating_sub(buckets.ilog2());
        let shape = Self {
            bits,
            buckets,
            remainder: (1 << kept) - 1,
            lanes: 0,
            lane_bits: 0,
            lowest: 0,
            highest: 0,
        };
        shape.with_lanes((64 / (kept + TRY_BITS + 1)).min(MOST_LANES))
    }

    /// Inlined with a constant, it lets the compiler work out the masks.
    #[inline(always)]
    pub fn with_lanes(self, lanes: u32) -> Self {
        let lane_bits = 64 / lanes;
        let lowest = (0..lanes).fold(0, |ones, lane| ones | 1 << (lane * lane_bits));
        Self {
            lanes,
            lane_bits,
            lowest,
            highest: lowest << (lane_bits - 1),
            ..self
        }
    }

    /// The keys that it holds before too many buckets are full.
    pub fn capacity(self) -> usize {
        self.buckets * WORDS * self.lanes as usize / 4 * 3
    }

    /// In the upper `bits` of a word. Each step is reversible.
    #[inline(always)]
    fn scramble(self, key: u64) -> u64 {
        let spare = 64 - self.bits;
        let mixed = (key << spare).wrapping_mul(MULTIPLIER);
        (mixed ^ mixed >> (self.bits / 2) & u64::MAX << spare).wrapping_mul(MULTIPLIER)
    }

    #[inline(always)]
    fn home(self, hash: u64) -> usize {
        ((u128::from(hash) * self.buckets as u128) >> 64) as usize
    }

    /// At the first try. Each further try adds 1.
    #[inline(always)]
    fn slot(self, hash: u64) -> u64 {
        (hash >> (64 - self.bits) & self.remainder) << TRY_BITS | 1
    }

    #[inline(always)]
    pub fn first_try(self, key: u64) -> Probe {
        let hash = self.scramble(key);
        Probe {
            bucket: self.home(hash),
            slot: self.slot(hash),
            key,
        }
    }

    /// `None` after the last. The distance depends on the slot alone, so the slot and the bucket
    /// still tell the key.
    pub fn next_try(self, probe: Probe) -> Option<Probe> {
        let slot = probe.slot + 1;
        let bucket = probe.bucket + self.home(slot.wrapping_mul(MULTIPLIER));
        let bucket = bucket.checked_sub(self.buckets).unwrap_or(bucket);
        (!slot.is_multiple_of(1 << TRY_BITS)).then_some(Probe {
            bucket,
            slot,
            ..probe
        })
    }

    /// The top bit of each lane that is not 0.
    #[inline(always)]
    fn filled(self, word: u64) -> u64 {
        (word + (self.highest - self.lowest)) & self.highest
    }

    #[inline(always)]
    pub fn holds(self, words: &[u64; WORDS], slot: u64) -> bool {
        if self.lanes == 1 {
            return words
                .iter()
                .fold(false, |found, &word| found | (word == slot));
        }
        let pattern = slot * self.lowest;
        words.iter().fold(self.highest, |differ, word| {
            differ & self.filled(word ^ pattern)
        }) != self.highest
    }

    #[inline(always)]
    pub fn is_full(self, words: &[u64; WORDS]) -> bool {
        words[WORDS - 1] >> ((self.lanes - 1) * self.lane_bits) != 0
    }

    /// Puts a slot in a bucket that had these words, and room. Fails if another thread was quicker.
    #[inline(always)]
    pub fn add<const IS_SHARED: bool>(
        self,
        bucket: &[AtomicU64; WORDS],
        words: &[u64; WORDS],
        slot: u64,
    ) -> bool {
        if IS_SHARED {
            let count = self.count(words);
            let (old, shift) = (
                words[count % WORDS],
                (count / WORDS) as u32 * self.lane_bits,
            );
            // The lane is in use only if another thread wrote while the words were being read.
            return old.unbounded_shr(shift) == 0
                && Access::Shared.claim(&bucket[count % WORDS], old, old | slot << shift);
        }
        // All move up one place. Where each store goes is then known before the bucket has come.
        bucket[0].store(
            words[WORDS - 1].unbounded_shl(self.lane_bits) | slot,
            Relaxed,
        );
        (1..WORDS).for_each(|word| bucket[word].store(words[word - 1], Relaxed));
        true
    }

    /// The slots in use. They fill the first lane of every word, then the second, and so on.
    #[inline(always)]
    fn count(self, words: &[u64; WORDS]) -> usize {
        let by_lane: u64 = words
            .iter()
            .map(|&word| self.filled(word) >> (self.lane_bits - 1))
            .sum();
        (by_lane.wrapping_mul(self.lowest) >> ((self.lanes - 1) * self.lane_bits) & 63) as usize
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn no_two_keys_share_a_slot_in_a_bucket_at_any_try() {
        for (bits, buckets) in [(2, 64), (7, 64), (12, 64), (13, 100), (14, 127), (14, 5000)] {
            let shape = Shape::new(bits, buckets);
            let tries = |key| {
                std::iter::successors(Some(shape.first_try(key)), |&last| shape.next_try(last))
            };
            let places: HashSet<_> = (0..1 << bits)
                .flat_map(tries)
                .map(|probe| (probe.bucket, probe.slot))
                .collect();
            assert_eq!(places.len(), 15 << bits);
            assert!(
                places
                    .iter()
                    .all(|&(bucket, slot)| bucket < buckets && slot >> (shape.lane_bits - 1) == 0)
            );
        }
    }

    #[test]
    fn a_bucket_holds_what_was_added_either_way_and_nothing_else() {
        let mut random = fastrand::Rng::with_seed(1);
        for bits in 12..=62 {
            let shape = Shape::new(bits, 64);
            let bucket = [(); WORDS].map(|()| AtomicU64::new(0));
            let words = || bucket.each_ref().map(|word| word.load(Relaxed));
            let mut added = HashSet::new();
            while !shape.is_full(&words()) {
                let slot = shape.first_try(random.u64(..)).slot + random.u64(..15);
                assert_eq!(shape.holds(&words(), slot), added.contains(&slot));
                if added.insert(slot) {
                    let add = if random.bool() {
                        Shape::add::<true>
                    } else {
                        Shape::add::<false>
                    };
                    assert!(add(shape, &bucket, &words(), slot));
                }
                assert!(added.iter().all(|&slot| shape.holds(&words(), slot)));
            }
            assert_eq!(added.len(), WORDS * shape.lanes as usize);
        }
    }
}
