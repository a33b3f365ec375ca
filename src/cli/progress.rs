//! Ctrl-C, and one line on the terminal that follows a long search.

use std::io::{IsTerminal, Write};
use std::sync::Once;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use bytesize::ByteSize;

use crate::model::diagnostic::Diagnostic;
use crate::render::text::grouped;
use crate::search::Statistics;
use crate::verify::project::Options;
use crate::verify::{Control, limit_reached};
use crate::watchdog::guard;

static INTERRUPTED: AtomicBool = AtomicBool::new(false);
/// Some work is under way that ends well on Ctrl-C.
static IS_HEEDED: AtomicBool = AtomicBool::new(false);
static IS_SHOWN: AtomicBool = AtomicBool::new(false);
const CLEAR_LINE: &str = "\r\x1b[K";

fn show(statistics: &Statistics) {
    let seconds = statistics.elapsed.as_secs_f64();
    if seconds >= 1.0 {
        let states = grouped(statistics.states);
        let rate = grouped((statistics.states as f64 / seconds) as u64);
        let _ = write!(
            std::io::stderr(),
            "{CLEAR_LINE}{states} states, {rate} a second, depth {}, {}",
            statistics.depth,
            ByteSize(statistics.bytes)
        );
        IS_SHOWN.store(true, Relaxed);
    }
}

pub fn was_interrupted() -> bool {
    INTERRUPTED.load(Relaxed)
}

/// The first Ctrl-C during `work` only sets `was_interrupted`. Any other ends the program.
pub fn heeding_interrupts<T>(work: impl FnOnce() -> T) -> T {
    static HANDLER: Once = Once::new();
    let outer = IS_HEEDED.swap(true, Relaxed);
    HANDLER.call_once(|| {
        let _ = ctrlc::set_handler(|| {
            if INTERRUPTED.swap(true, Relaxed) || !IS_HEEDED.load(Relaxed) {
                std::process::exit(130);
            }
        });
    });
    let result = work();
    IS_HEEDED.store(outer, Relaxed);
    result
}

/// The first Ctrl-C during `work` ends its searches as inconclusive.
pub fn while_watching<T>(work: impl FnOnce(Control<'_>) -> T) -> T {
    let is_watched = std::io::stderr().is_terminal()
        && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
    let control = Control {
        progress: is_watched.then_some(&show),
        ..Control::new(&INTERRUPTED)
    };
    let result = heeding_interrupts(|| work(control));
    if IS_SHOWN.swap(false, Relaxed) {
        let _ = write!(std::io::stderr(), "{CLEAR_LINE}");
    }
    result
}

/// For work that has no inconclusive result. `options` has the limits, which count from now.
pub fn within_limits<T>(
    work_name: &str,
    options: &Options,
    work: impl FnOnce() -> T,
) -> Result<T, Diagnostic> {
    // A Ctrl-C that has ended a search does not also end what shows its result.
    let never = AtomicBool::new(false);
    let interrupted = if was_interrupted() {
        &never
    } else {
        &INTERRUPTED
    };
    let limits = Control::new(interrupted).limits(options);
    let done = heeding_interrupts(|| guard(limits.after_search(), work));
    done.map_err(|limit| limit_reached(work_name, limit, &limits))
}
