//! Fixed-width keys, end to end in order of arrival, which makes them the search's queue too.
//! Threads lease their numbers some at a time.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use super::buffer::Buffer;
use crate::search::Stop;
use crate::search::budget::Budget;

/// In the last word of a key: its number was leased and never used.
pub const HOLE: u64 = 1 << 63;
const LEASE: usize = 256;

/// The store must grow before the insertion can be made.
pub struct Full;

/// Numbers that only one thread gives out.
#[derive(Default)]
pub struct Lease {
    next: usize,
    end: usize,
}

impl Lease {
    /// The number that `Keys::next_number` gave now has its key.
    #[inline(always)]
    pub fn use_one(&mut self) {
        self.next += 1;
    }
}

/// Keeps a counter that threads write away from the fields that they read.
#[repr(align(128))]
struct CachePadded {
    counter: AtomicUsize,
}

pub struct Keys<'a> {
    pub width: usize,
    pub words: Buffer<'a, AtomicU64>,
    /// How many numbers may be leased before growing.
    pub room: usize,
    leased: CachePadded,
    holes: usize,
}

impl<'a> Keys<'a> {
    pub fn new(budget: &'a Budget<'a>, width: usize) -> Self {
        Self {
            width,
            words: Buffer::new(budget),
            room: 0,
            leased: CachePadded { counter: 0.into() },
            holes: 0,
        }
    }

    /// Every number is below this.
    pub fn end(&self) -> usize {
        self.leased.counter.load(Relaxed)
    }

    pub fn count(&self) -> usize {
        self.end() - self.holes
    }

    pub fn is_full(&self) -> bool {
        self.end() == self.room
    }

    #[inline]
    pub fn get(&self, numbers: Range<usize>) -> &[AtomicU64] {
        &self.words[numbers.start * self.width..numbers.end * self.width]
    }

    /// The number that the thread's next new key will have.
    #[inline(always)]
    pub fn next_number(&self, lease: &mut Lease) -> Result<usize, Full> {
        if lease.next == lease.end {
            self.renew(lease)?;
        }
        Ok(lease.next)
    }

    #[cold]
    fn renew(&self, lease: &mut Lease) -> Result<(), Full> {
        let end = |start: usize| (start + LEASE).min(self.room);
        let take = |start: usize| (start < self.room).then(|| end(start));
        lease.next = (self.leased.counter.try_update(Relaxed, Relaxed, take)).map_err(|_| Full)?;
        lease.end = end(lease.next);
        Ok(())
    }

    /// Takes back the numbers that a thread has not used.
    pub fn settle(&mut self, lease: &mut Lease) {
        let Lease { next, end } = std::mem::take(lease);
        if end == self.end() {
            *self.leased.counter.get_mut() = next;
        } else {
            self.holes += end - next;
            (next..end)
                .for_each(|number| *self.words[(number + 1) * self.width - 1].get_mut() = HOLE);
        }
    }

    /// Makes room for more keys, up to `limit` in all, as far as the budget allows.
    pub fn grow(&mut self, limit: usize) -> Result<(), Stop> {
        let limit = limit.min(u32::MAX as usize);
        let mut more = limit
            .saturating_sub(self.room)
            .min((self.room / 8).max(1 << 14));
        while more > 0 {
            if self
                .words
                .extend_to((self.room + more) * self.width)
                .is_ok()
            {
                self.room += more;
                return Ok(());
            }
            more /= 2;
        }
        Err(Stop::Memory)
    }
}
