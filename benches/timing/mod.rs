//! The time and the peak memory of a whole process, by GNU `time`.

use std::error::Error;
use std::process::Command;
use std::time::Instant;

pub type Fallible<T> = Result<T, Box<dyn Error>>;

pub const BINARY: &str = env!("CARGO_BIN_EXE_uml2check");

/// Gives what it printed, the seconds that it took, and its peak memory.
pub fn timed(command: &mut Command) -> Fallible<(String, f64, f64)> {
    let started = Instant::now();
    let output = command.output()?;
    let seconds = started.elapsed().as_secs_f64();
    let errors = String::from_utf8(output.stderr)?;
    let kibibytes: f64 = errors
        .lines()
        .last()
        .and_then(|line| line.parse().ok())
        .ok_or(errors.clone())?;
    Ok((
        String::from_utf8(output.stdout)?,
        seconds,
        kibibytes * 1024.0,
    ))
}

pub fn under_time(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new("time");
    command.args(["-f", "%M"]).arg(program);
    command
}
