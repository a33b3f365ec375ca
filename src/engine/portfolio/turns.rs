//! Lets several methods take turns at the cores. A method that waits keeps all that it has done.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

/// One method's place in the queue.
#[derive(Default)]
pub struct Seat {
    may_run: AtomicBool,
    has_ended: AtomicBool,
    lock: Mutex<()>,
    changed: Condvar,
}

impl Seat {
    /// As `Limits::await_turn`.
    pub fn await_turn(&self) {
        if !self.may_run.load(Relaxed) {
            let guard = self.lock.lock().unwrap_or_else(PoisonError::into_inner);
            drop(
                self.changed
                    .wait_while(guard, |()| !self.may_run.load(Relaxed)),
            );
        }
    }

    pub fn allow(&self, may_run: bool) {
        let _guard = self.lock.lock().unwrap_or_else(PoisonError::into_inner);
        self.may_run.store(may_run, Relaxed);
        self.changed.notify_all();
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended.load(Relaxed)
    }

    /// The method has ended once this is dropped, by a panic too.
    pub fn occupied(&self) -> impl Drop {
        struct Occupant<'s>(&'s Seat);
        impl Drop for Occupant<'_> {
            fn drop(&mut self) {
                self.0.has_ended.store(true, Relaxed);
            }
        }
        Occupant(self)
    }
}

/// A method that has not ended, and its claim on the cores.
pub struct Claim<'s> {
    pub seat: &'s Seat,
    pub cores: usize,
    /// Its share of the time, beside the others'.
    pub weight: f64,
    /// The time that it has had, in all its cores, over its weight at the time.
    pub served: f64,
}

/// Gives the next slice of time to those that have had least, as far as the cores go.
pub fn deal(mut claims: Vec<&mut Claim<'_>>, cores: usize, slice: Duration) {
    claims.sort_by(|a, b| a.served.total_cmp(&b.served));
    let mut free = cores;
    for claim in claims {
        let may_run = claim.cores <= free;
        claim.seat.allow(may_run);
        if may_run {
            free -= claim.cores;
            claim.served += slice.as_secs_f64() * claim.cores as f64 / claim.weight;
        }
    }
}
