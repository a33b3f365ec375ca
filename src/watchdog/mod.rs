//! Ends work that has met a limit of time or memory, or Ctrl-C, wherever it then is.
//!
//! [`guard`] watches the limits from a thread of its own, and raises an alarm. The next [`poll`]
//! of the guarded work then unwinds to it. So a pass over a model needs no `Result`: it only has
//! to call something that polls. This knows nothing of what it guards.

#[cfg(test)]
mod tests;

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

const BETWEEN_LOOKS: Duration = Duration::from_millis(20);
/// Work that has added less is not to blame for what the allocator keeps from earlier work.
const LEAST_GROWTH: u64 = 16 << 20;
/// The limits on nesting are set above real use, which is more than a thread's usual stack holds.
pub const DEEP_STACK: usize = 256 << 20;

/// How many alarms are raised, in all threads. While it is 0, a poll is one load.
pub static RAISED_ALARMS: AtomicU64 = AtomicU64::new(0);

thread_local! {
    static ALARM: RefCell<Option<Arc<Alarm>>> = const { RefCell::new(None) };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Time,
    Memory,
    Interrupt,
}

#[derive(Clone, Copy, Debug)]
pub struct Deadline {
    pub started: Instant,
    pub timeout: Duration,
}

impl Deadline {
    pub fn after(timeout: Duration) -> Self {
        Self {
            started: Instant::now(),
            timeout,
        }
    }

    pub fn left(self) -> Duration {
        self.timeout.saturating_sub(self.started.elapsed())
    }

    pub fn has_passed(self) -> bool {
        self.left().is_zero()
    }
}

#[derive(Clone, Copy)]
pub struct Allowance<'a> {
    pub deadline: Option<Deadline>,
    /// For the whole process, as `resident_bytes` counts.
    pub most_bytes: Option<u64>,
    pub interrupted: &'a AtomicBool,
    /// The work may go on for this long after the deadline or the interrupt.
    pub grace: Duration,
}

#[derive(Default)]
struct Alarm {
    limit: OnceLock<Limit>,
}

impl Drop for Alarm {
    fn drop(&mut self) {
        RAISED_ALARMS.fetch_sub(self.limit.get().is_some().into(), SeqCst);
    }
}

/// The memory that this process holds. 0 where the platform does not say.
pub fn resident_bytes() -> u64 {
    let read = |own| {
        let mut system = System::new();
        let memory = ProcessRefreshKind::nothing().without_tasks().with_memory();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, memory);
        Some(system.process(own)?.memory())
    };
    sysinfo::get_current_pid().ok().and_then(read).unwrap_or(0)
}

impl Allowance<'_> {
    /// The limit of time that has been met, grace aside.
    pub fn ended_by(&self) -> Option<Limit> {
        if self.interrupted.load(Relaxed) {
            Some(Limit::Interrupt)
        } else {
            self.deadline
                .is_some_and(Deadline::has_passed)
                .then_some(Limit::Time)
        }
    }

    /// Waits for a limit, for as long as `goes_on` says so after each pause.
    fn watch(&self, goes_on: impl Fn() -> bool) -> Option<Limit> {
        let (mut first_bytes, mut ended_at) = (None, None);
        while goes_on() {
            if let Some(limit) = self.ended_by()
                && ended_at.get_or_insert_with(Instant::now).elapsed() >= self.grace
            {
                return Some(limit);
            }
            if let Some(most) = self.most_bytes
                && let bytes = resident_bytes()
                && bytes > most.max(*first_bytes.get_or_insert(bytes) + LEAST_GROWTH)
            {
                return Some(Limit::Memory);
            }
        }
        None
    }
}

/// Does the work, unless a limit ends it first. Within it, no outer guard counts.
pub fn guard<T>(allowance: Allowance<'_>, work: impl FnOnce() -> T) -> Result<T, Limit> {
    if !cfg!(panic = "unwind") {
        return Ok(work());
    }
    let alarm = Arc::new(Alarm::default());
    let watched = Arc::clone(&alarm);
    std::thread::scope(|scope| {
        let (_at_work, ended) = channel::<()>();
        let watch = move || {
            let goes_on = || ended.recv_timeout(BETWEEN_LOOKS) == Err(RecvTimeoutError::Timeout);
            if let Some(limit) = allowance.watch(goes_on) {
                // Counted first, so that whoever sees the limit also stops at the next poll.
                RAISED_ALARMS.fetch_add(1, SeqCst);
                watched.limit.get_or_init(|| limit);
            }
        };
        scope.spawn(watch);
        catch(|| under(Some(alarm), work))
    })
}

fn under<T>(alarm: Option<Arc<Alarm>>, work: impl FnOnce() -> T) -> T {
    struct Outer(Option<Arc<Alarm>>);
    impl Drop for Outer {
        fn drop(&mut self) {
            ALARM.set(self.0.take());
        }
    }
    let _outer = Outer(ALARM.replace(alarm));
    work()
}

/// For a part of guarded work that has something to save when it is ended.
pub fn catch<T>(work: impl FnOnce() -> T) -> Result<T, Limit> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|payload| match payload.downcast::<Limit>() {
        Ok(limit) => *limit,
        Err(panic) => resume_unwind(panic),
    })
}

/// The limit that has ended this thread's work, if one has.
#[inline]
pub fn raised() -> Option<Limit> {
    if RAISED_ALARMS.load(Relaxed) == 0 {
        return None;
    }
    ALARM.with_borrow(|alarm| alarm.as_ref()?.limit.get().copied())
}

/// Does not return once a limit has ended this thread's work.
#[inline]
pub fn poll() {
    if let Some(limit) = raised()
        && !std::thread::panicking()
    {
        resume_unwind(Box::new(limit));
    }
}

/// The same work for another thread, under this thread's guard.
pub fn inherited<T>(work: impl FnOnce() -> T + Send) -> impl FnOnce() -> T + Send {
    let alarm = ALARM.with_borrow(Clone::clone);
    move || under(alarm, work)
}

/// For work that does not poll, as in another crate. If a limit is met, it is left to end by
/// itself on a thread of its own.
pub fn detached<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    poll();
    if ALARM.with_borrow(Option::is_none) {
        return work();
    }
    let (at_work, ended) = channel::<()>();
    let thread = std::thread::Builder::new()
        .stack_size(DEEP_STACK)
        .spawn(inherited(move || {
            let _at_work = at_work;
            work()
        }));
    while ended.recv_timeout(BETWEEN_LOOKS) == Err(RecvTimeoutError::Timeout) {
        poll();
    }
    let thread = thread.expect("a thread can be started");
    thread
        .join()
        .unwrap_or_else(|payload| resume_unwind(payload))
}
