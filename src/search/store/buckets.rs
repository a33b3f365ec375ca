//! An index of one-word keys that says only whether a key is known, from one cache line.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use super::buffer::{Buffer, HUGE_PAGE, prefetch};
use super::index::{Access, Inserter, LOOKAHEAD, Probe, in_pieces};
use super::keys::{Full, HOLE, Keys, Lease};
use super::shape::{Shape, WORDS};
use crate::search::budget::Budget;
use crate::search::{Label, Stop, ones};

const FIRST_BUCKETS: usize = 64;
/// A smaller index grows fourfold, since its memory matters less than its rebuilding. One whose
/// slots share words may be twice as large.
const SMALL_BUCKETS: usize = 1 << 18;
const BUCKETS_A_PAGE: usize = HUGE_PAGE / WORDS / 8;
const NO_KEY: u64 = HOLE;
/// As many as a word has bits.
const BLOCK: usize = 64;

pub struct Buckets<'a> {
    shape: Shape,
    words: Buffer<'a, AtomicU64>,
    /// Some key found all its buckets full, or is yet to be put back.
    is_crowded: AtomicBool,
    budget: &'a Budget<'a>,
}

#[inline(always)]
fn load(bucket: &[AtomicU64; WORDS]) -> [u64; WORDS] {
    std::array::from_fn(|word| bucket[word].load(Relaxed))
}

/// Many steps change nothing, such as an interrupt that finds no work. Their successors need no
/// probe, so each record gets its parent to be compared with.
///
/// Setting the same number each time takes no branch. A record beyond them gets some other stored
/// state, which does no harm.
pub fn note_parents(states: &[u64], ends: &[usize], inserter: &mut Inserter) {
    const AT_ONCE: usize = 8;
    let parents = &mut inserter.parents;
    let room = ends.last().map_or(0, |end| end / 2) + AT_ONCE;
    parents.resize(parents.len().max(room), NO_KEY);
    for (&state, start) in states.iter().zip([0].iter().chain(ends)) {
        parents[start / 2..][..AT_ONCE].fill(state);
    }
}

impl<'a> Buckets<'a> {
    /// Only the lowest `bits` of a key tell it from others. The rest are kept as they first came.
    pub fn new(budget: &'a Budget<'a>, bits: usize) -> Self {
        Self {
            shape: Shape::new(bits.max(2) as u32, FIRST_BUCKETS),
            words: Buffer::new(budget),
            is_crowded: false.into(),
            budget,
        }
    }

    pub fn free(&mut self) {
        self.words = Buffer::new(self.budget);
    }

    /// Inserts the key of each record (a key, then a label) that is not a fault.
    pub fn insert_all(
        &self,
        keys: &Keys<'_>,
        records: &[u64],
        inserter: &mut Inserter,
    ) -> Result<(), Full> {
        if self.words.is_empty() {
            return Err(Full);
        }
        let Inserter {
            lease,
            access,
            probes,
            parents,
            ..
        } = inserter;
        let (records, _) = records.as_chunks::<2>();
        let shape = self.shape;
        if probes.len() < records.len() + LOOKAHEAD {
            probes.resize(records.len() + LOOKAHEAD, Probe::default());
        }
        let mut count = 0;
        parents.resize(parents.len().max(records.len()), NO_KEY);
        for (&[key, label], &parent) in records.iter().zip(&*parents) {
            probes[count] = shape.first_try(key);
            count += usize::from(!Label::of(label).has(Label::FAULT) & (key != parent));
        }
        match (self.shape.lanes, *access) {
            (1, Access::Exclusive) => self.place_all::<1, false>(probes, count, keys, lease),
            (2, Access::Exclusive) => self.place_all::<2, false>(probes, count, keys, lease),
            (_, Access::Exclusive) => self.place_all::<0, false>(probes, count, keys, lease),
            (1, Access::Shared) => self.place_all::<1, true>(probes, count, keys, lease),
            (_, Access::Shared) => self.place_all::<0, true>(probes, count, keys, lease),
        }
    }

    /// In rounds of one try each, so that every bucket is fetched ahead. `LANES` is their number
    /// where the compiler should know it, and otherwise 0.
    #[inline(never)]
    fn place_all<const LANES: u32, const IS_SHARED: bool>(
        &self,
        probes: &mut [Probe],
        mut count: usize,
        keys: &Keys<'_>,
        lease: &mut Lease,
    ) -> Result<(), Full> {
        let shape = self
            .shape
            .with_lanes(if LANES == 0 { self.shape.lanes } else { LANES });
        let (buckets, _) = self.words.as_chunks::<WORDS>();
        while count > 0 {
            let last = probes[count - 1];
            probes[count..count + LOOKAHEAD].fill(last);
            probes[..LOOKAHEAD]
                .iter()
                .for_each(|probe| prefetch(buckets, probe.bucket));
            let mut again = 0;
            for start in (0..count).step_by(BLOCK) {
                let block = &probes[start..(start + BLOCK).min(count)];
                // This has no store and no branch, so that the processor runs far ahead.
                let mut unknown = 0;
                for (index, (probe, ahead)) in
                    block.iter().zip(&probes[start + LOOKAHEAD..]).enumerate()
                {
                    prefetch(buckets, ahead.bucket);
                    unknown |=
                        u64::from(!shape.holds(&load(&buckets[probe.bucket]), probe.slot)) << index;
                }
                for index in ones(unknown) {
                    let probe = probes[start + index];
                    let bucket = &buckets[probe.bucket];
                    loop {
                        let words = load(bucket);
                        if shape.holds(&words, probe.slot) {
                            break;
                        } else if shape.is_full(&words) {
                            probes[again] = self.next_try(probe)?;
                            prefetch(buckets, probes[again].bucket);
                            again += 1;
                            break;
                        }
                        let number = keys.next_number(lease)?;
                        if shape.add::<IS_SHARED>(bucket, &words, probe.slot) {
                            keys.words[number].store(probe.key, Relaxed);
                            lease.use_one();
                            break;
                        }
                    }
                }
            }
            count = again;
        }
        Ok(())
    }

    /// For keys that are known to differ, and not to be there.
    #[inline(never)]
    fn put_back<const IS_SHARED: bool>(&self, probes: &mut Vec<Probe>) -> Result<(), Full> {
        let shape = self.shape;
        let (buckets, _) = self.words.as_chunks::<WORDS>();
        let mut next = 0;
        while let Some(&probe) = probes.get(next) {
            prefetch(
                buckets,
                probes.get(next + LOOKAHEAD).unwrap_or(&probe).bucket,
            );
            let words = load(&buckets[probe.bucket]);
            if shape.is_full(&words) {
                probes.push(self.next_try(probe)?);
            } else if !shape.add::<IS_SHARED>(&buckets[probe.bucket], &words, probe.slot) {
                continue;
            }
            next += 1;
        }
        Ok(())
    }

    fn next_try(&self, probe: Probe) -> Result<Probe, Full> {
        self.shape.next_try(probe).ok_or_else(|| {
            self.is_crowded.store(true, Relaxed);
            Full
        })
    }

    /// Makes room, as far as the budget allows. Every lease must have been settled.
    pub fn grow(&mut self, keys: &mut Keys<'_>, threads: usize) -> Result<(), Stop> {
        let is_crowded = *self.is_crowded.get_mut();
        if self.words.is_empty() || is_crowded || keys.room >= self.shape.capacity() {
            match self.affordable(keys) {
                Some(shape) => self.rebuild(shape, keys, threads)?,
                None if is_crowded || self.words.is_empty() => return Err(Stop::Memory),
                // More tries are better than giving up.
                None => return keys.grow(self.words.len() * self.shape.lanes as usize),
            }
        }
        if keys.is_full() {
            keys.grow(self.shape.capacity())
        } else {
            Ok(())
        }
    }

    /// The next size: as large as wanted, or as leaves memory for the keys that would fill it.
    fn affordable(&self, keys: &Keys<'_>) -> Option<Shape> {
        let now = self.words.len() / WORDS;
        let is_small = now < SMALL_BUCKETS * self.shape.lanes.min(2) as usize;
        let wanted = FIRST_BUCKETS.max(if is_small { 4 * now } else { 2 * now });
        let bytes = |shape: Shape| {
            8 * ((shape.buckets - now) * WORDS + shape.capacity().saturating_sub(keys.room))
        };
        let smaller = |&buckets: &usize| {
            let fewer = buckets - buckets / 8;
            let is_mapped = fewer > 8 * BUCKETS_A_PAGE;
            Some(fewer - if is_mapped { fewer % BUCKETS_A_PAGE } else { 0 })
        };
        std::iter::successors(Some(wanted), smaller)
            .take_while(|&buckets| buckets >= FIRST_BUCKETS.max(now + now / 8))
            .map(|buckets| Shape::new(self.shape.bits, buckets))
            .find(|&shape| bytes(shape) <= self.budget.available())
    }

    /// From the keys, so that the old pages can be used again.
    fn rebuild(&mut self, shape: Shape, keys: &Keys<'_>, threads: usize) -> Result<(), Stop> {
        const PIECE: usize = 1 << 12;
        let old = self.words.len();
        self.words.extend_to(shape.buckets * WORDS)?;
        (self.shape, *self.is_crowded.get_mut()) = (shape, true);
        for words in self.words[..old].chunks_mut(HUGE_PAGE) {
            self.budget.check()?;
            words.iter_mut().for_each(|word| *word.get_mut() = 0);
        }
        in_pieces(
            (keys.end(), PIECE),
            threads,
            self.budget,
            |numbers, access| {
                let stored = keys.get(numbers).iter().map(|key| key.load(Relaxed));
                let mut probes = Vec::with_capacity(PIECE);
                probes.extend(stored.map(|key| shape.first_try(key)));
                probes.retain(|probe| probe.key & HOLE == 0);
                match access {
                    Access::Exclusive => self.put_back::<false>(&mut probes),
                    Access::Shared => self.put_back::<true>(&mut probes),
                }
                .map_err(|Full| Stop::Memory)
            },
        )?;
        *self.is_crowded.get_mut() = false;
        Ok(())
    }
}
