//! The memory and time that one search may use.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use super::{Limits, Statistics, Stop};

const MILLISECONDS_BETWEEN_REPORTS: u64 = 250;

pub struct Budget<'a> {
    pub limits: Limits<'a>,
    started: Instant,
    held: AtomicU64,
    peak: AtomicU64,
    reported_at: AtomicU64,
}

impl<'a> Budget<'a> {
    pub fn new(limits: &Limits<'a>) -> Self {
        Self {
            limits: *limits,
            started: Instant::now(),
            held: 0.into(),
            peak: 0.into(),
            reported_at: 0.into(),
        }
    }

    pub fn charge(&self, bytes: usize) -> Result<(), Stop> {
        let add = |held: u64| {
            held.checked_add(bytes as u64)
                .filter(|&sum| sum <= self.limits.max_memory)
        };
        let before = self
            .held
            .try_update(Relaxed, Relaxed, add)
            .map_err(|_| Stop::Memory)?;
        self.peak.fetch_max(before + bytes as u64, Relaxed);
        Ok(())
    }

    pub fn refund(&self, bytes: usize) {
        self.held.fetch_sub(bytes as u64, Relaxed);
    }

    pub fn available(&self) -> usize {
        usize::try_from(self.limits.max_memory - self.held.load(Relaxed)).unwrap_or(usize::MAX)
    }

    /// Fails once the search must end.
    pub fn check(&self) -> Result<(), Stop> {
        if let Some(await_turn) = self.limits.await_turn {
            await_turn();
        }
        let limit = self.limits.during_search().ended_by();
        limit.map_or(Ok(()), |limit| Err(limit.into()))
    }

    pub fn statistics(&self, states: u64, transitions: u64, depth: u64) -> Statistics {
        Statistics {
            states,
            transitions,
            depth,
            bytes: self.peak.load(Relaxed),
            elapsed: self.started.elapsed(),
        }
    }

    /// Tells the caller how far the search is, unless it was told a moment ago.
    pub fn report(&self, statistics: impl FnOnce() -> Statistics) {
        let Some(progress) = self.limits.progress else {
            return;
        };
        let now = self.started.elapsed().as_millis() as u64;
        if now >= self.reported_at.load(Relaxed) + MILLISECONDS_BETWEEN_REPORTS {
            self.reported_at.store(now, Relaxed);
            progress(&statistics());
        }
    }
}
