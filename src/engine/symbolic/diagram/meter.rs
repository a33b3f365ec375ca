//! Counts the work on diagrams, and holds it to its limits.

use std::cell::{Cell, OnceCell};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use oxidd::Manager;

use crate::search::{Budget, Stop};

/// A node, and its place in a table that may just have doubled.
pub const BYTES_A_NODE: u64 = 32;
/// About a millisecond.
const WORK_BETWEEN_CHECKS: u64 = 1 << 12;
/// Collecting empties the cache, so it is not worth it below this.
const FEWEST_COLLECTED: usize = 1 << 23;

pub struct Meter<'b> {
    budget: &'b Budget<'b>,
    room: &'b AtomicU64,
    cache_bytes: u64,
    /// The nodes that the manager was made for.
    capacity: usize,
    work: Cell<u64>,
    /// During an attempt: the work at which it is abandoned.
    attempt_ends: Cell<Option<u64>>,
    collect_at: Cell<usize>,
    peak: Cell<usize>,
    is_stopped: Cell<bool>,
    /// Why all work has ended.
    stop: OnceCell<Stop>,
}

impl<'b> Meter<'b> {
    pub fn new(
        budget: &'b Budget<'b>,
        room: &'b AtomicU64,
        cache_bytes: u64,
        capacity: usize,
    ) -> Self {
        Self {
            budget,
            room,
            cache_bytes,
            capacity,
            work: 0.into(),
            attempt_ends: None.into(),
            collect_at: FEWEST_COLLECTED.into(),
            peak: 0.into(),
            is_stopped: false.into(),
            stop: OnceCell::new(),
        }
    }

    /// Whether one more piece of work may be done.
    #[inline]
    pub fn spend(&self, manager: &impl Manager) -> bool {
        if self.is_stopped() {
            return false;
        }
        self.work.update(|work| work + 1);
        if self.work.get().is_multiple_of(WORK_BETWEEN_CHECKS) {
            self.look_around(manager);
        }
        !self.is_stopped()
    }

    #[cold]
    fn look_around(&self, manager: &impl Manager) {
        if let Err(stop) = self.budget.check() {
            return self.halt(stop);
        } else if (self.attempt_ends.get()).is_some_and(|end| self.work.get() >= end) {
            return self.is_stopped.set(true);
        }
        let room = self.room.load(Relaxed).saturating_sub(self.cache_bytes) / BYTES_A_NODE;
        let room = self.capacity.min(room as usize);
        let held = manager.approx_num_inner_nodes();
        self.peak.update(|peak| peak.max(held));
        if held >= self.collect_at.get().min(room / 10 * 9) {
            manager.gc();
            let live = manager.num_inner_nodes();
            self.collect_at.set(FEWEST_COLLECTED.max(3 * live));
            // With less room than this, it would do little but collect.
            if live > room / 3 * 2 {
                self.run_out();
            }
        }
    }

    pub fn run_out(&self) {
        match self.attempt_ends.get() {
            Some(_) => self.is_stopped.set(true),
            None => self.halt(Stop::Memory),
        }
    }

    pub fn halt(&self, stop: Stop) {
        self.stop.get_or_init(|| stop);
        self.is_stopped.set(true);
    }

    #[inline]
    pub fn is_stopped(&self) -> bool {
        self.is_stopped.get()
    }

    /// Attempts do not nest.
    pub fn attempt<T>(&self, effort: u64, work: impl FnOnce() -> T) -> Option<T> {
        let outer = (self.attempt_ends).replace(Some(self.work.get().saturating_add(effort)));
        assert!(outer.is_none(), "an attempt was made within another");
        let done = work();
        self.attempt_ends.set(None);
        let was_stopped = self.is_stopped.replace(self.stop.get().is_some());
        (!was_stopped).then_some(done)
    }

    pub fn check(&self) -> Result<(), Stop> {
        if let Err(stop) = self.budget.check() {
            self.halt(stop);
        }
        match self.stop.get() {
            Some(stop) => Err(stop.clone()),
            // The attempt that is abandoned will throw this away.
            None if self.is_stopped() => Err(Stop::Memory),
            None => Ok(()),
        }
    }

    pub fn work(&self) -> u64 {
        self.work.get()
    }

    pub fn peak_bytes(&self) -> u64 {
        self.peak.get() as u64 * BYTES_A_NODE + self.cache_bytes
    }
}
