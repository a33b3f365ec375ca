//! Printing. A closed pipe is no error: the reader has seen enough.

use std::io::Write;

use serde::Serialize;

use crate::diagnostic::Diagnostic;
use crate::results::Report;

pub fn text(text: &str) {
    let _ = anstream::stdout().write_all(text.as_bytes());
}

pub fn json(value: &impl Serialize) {
    let mut out = std::io::BufWriter::new(std::io::stdout().lock());
    let _ = serde_json::to_writer_pretty(&mut out, value).map(|()| writeln!(out));
}

/// On standard error.
pub fn diagnostics(diagnostics: &[Diagnostic]) {
    let _ = anstream::stderr().write_all(crate::report::diagnostics(diagnostics).as_bytes());
}

/// Gives the exit status.
pub fn report(report: &Report, as_json: bool, all_traces: bool) -> u8 {
    if as_json {
        json(report);
    } else {
        diagnostics(&report.diagnostics);
        if !report.items.is_empty() {
            text(&crate::report::items(&report.items, all_traces));
        }
    }
    report.exit_status()
}
