//! What both kinds of index share. Nothing grows while threads insert: a thread that finds no room
//! says so, and its work is done again after the store has grown.

use std::ops::Range;
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};

use super::keys::Lease;
use crate::search::Stop;
use crate::search::budget::Budget;

/// A prefetch needs about this many others behind it before its line has come.
pub const LOOKAHEAD: usize = 96;
pub const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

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

    /// Changes a word that was just read, unless another thread was quicker.
    #[inline(always)]
    pub fn claim(self, word: &AtomicU64, old: u64, new: u64) -> bool {
        if self == Self::Shared {
            return word.compare_exchange(old, new, Release, Relaxed).is_ok();
        }
        word.store(new, Relaxed);
        true
    }
}

/// Where a one-word key is to be looked for next, and as what.
#[derive(Clone, Copy, Default)]
pub struct Probe {
    pub bucket: usize,
    pub slot: u64,
    pub key: u64,
}

/// One thread's share of an index: its numbers, and scratch space.
#[derive(Default)]
pub struct Inserter {
    pub lease: Lease,
    pub access: Access,
    pub hashes: Vec<u64>,
    pub probes: Vec<Probe>,
    /// For each record: a key that is stored already.
    pub parents: Vec<u64>,
    /// After an insertion into a `Table`: the number of each record's key.
    pub numbers: Vec<u32>,
}

/// Lets threads share the pieces of `0..end`, until they are done or the search must stop.
pub fn in_pieces(
    (end, piece): (usize, usize),
    threads: usize,
    budget: &Budget<'_>,
    work: impl Fn(Range<usize>, Access) -> Result<(), Stop> + Sync,
) -> Result<(), Stop> {
    let threads = threads.min(end / piece).max(1);
    let cursor = AtomicUsize::new(0);
    let run = || {
        while let start = cursor.fetch_add(piece, Relaxed)
            && start < end
        {
            budget.check()?;
            work(start..(start + piece).min(end), Access::of(threads))?;
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        // A thread that cannot be started leaves its pieces to the others.
        let others: Vec<_> = (1..threads)
            .flat_map(|_| std::thread::Builder::new().spawn_scoped(scope, run))
            .collect();
        others.into_iter().fold(run(), |result, other| {
            result.and(
                other
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            )
        })
    })
}
