//! Runs SPIN, the C compiler and the verifier, and ends them when we must end.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use super::pan::Failure;
use crate::model::diagnostic::Diagnostic;
use crate::search::{Limits, Stop};

const INSTALL: &str = "install SPIN and a C compiler: `apt install spin gcc` on Debian or Ubuntu, \
                       `brew install spin` on macOS. The variables SPIN and CC name other programs";

pub struct Tools<'a> {
    pub folder: &'a Path,
    pub limits: &'a Limits<'a>,
}

pub struct Output {
    pub succeeded: bool,
    /// Standard output and standard error together.
    pub text: String,
}

/// A program that ends when this is dropped.
struct Running {
    child: Child,
    /// A shell that leads the child's process group, and kills the group once our end of its input
    /// closes. So the child and its own children end with us, even if we are killed.
    warden: Option<Child>,
}

impl Running {
    fn start(command: &mut Command) -> io::Result<Self> {
        #[cfg(not(unix))]
        let warden = None;
        #[cfg(unix)]
        let warden = {
            use std::os::unix::process::CommandExt;
            let mut shell = Command::new("/bin/sh");
            let shell = shell
                .args(["-c", "read line; kill -s KILL 0"])
                .stdin(Stdio::piped())
                .stdout(Stdio::null());
            let warden = shell.stderr(Stdio::null()).process_group(0).spawn()?;
            command.process_group(warden.id() as i32);
            Some(warden)
        };
        Ok(Self {
            child: command.spawn()?,
            warden,
        })
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // Waiting closes its input.
        let _ = self.warden.as_mut().map(Child::wait);
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// The program that a variable names, with any arguments, or else the usual one.
pub fn program(variable: &str, usual: &str) -> Command {
    let named = std::env::var(variable).unwrap_or_default();
    let mut words = if Path::new(&named).is_file() {
        vec![&*named]
    } else {
        named.split_whitespace().collect()
    }
    .into_iter();
    let mut command = Command::new(words.next().unwrap_or(usual));
    command.args(words);
    command
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Stopped(Stop::Other(format!("SPIN could not be run: {error}")))
    }
}

impl Tools<'_> {
    /// `None` if it has not finished within `patience`.
    pub fn run(
        &self,
        command: &mut Command,
        patience: Duration,
    ) -> Result<Option<Output>, Failure> {
        let path = self.folder.join("output.txt");
        let log = File::create(&path)?;
        command
            .current_dir(self.folder)
            .stdin(Stdio::null())
            .stdout(log.try_clone()?)
            .stderr(log);
        let mut running = Running::start(command).map_err(|error| match error.kind() {
            ErrorKind::NotFound => {
                let message = format!(
                    "`{}` was not found",
                    command.get_program().to_string_lossy()
                );
                Failure::Unusable(
                    Diagnostic::error("spin::missing", message)
                        .with_help(INSTALL)
                        .into(),
                )
            }
            _ => error.into(),
        })?;
        let spawned = Instant::now();
        loop {
            if let Some(status) = running.child.try_wait()? {
                return Ok(Some(Output {
                    succeeded: status.success(),
                    text: String::from_utf8_lossy(&fs::read(path)?).into(),
                }));
            } else if let Some(limit) = self.limits.during_search().ended_by() {
                return Err(Failure::Stopped(limit.into()));
            } else if spawned.elapsed() >= patience {
                return Ok(None);
            }
            std::thread::sleep(
                (spawned.elapsed() / 16).clamp(Duration::from_millis(1), Duration::from_millis(50)),
            );
        }
    }

    /// Runs a program that must succeed.
    pub fn require(&self, command: &mut Command) -> Result<String, Failure> {
        let output = self
            .run(command, Duration::MAX)?
            .expect("it has all the time that it needs");
        // SPIN can report an error in the model and still succeed.
        if output.succeeded && !output.text.contains("Error:") {
            return Ok(output.text);
        }
        Err(unexpected(
            &command.get_program().to_string_lossy(),
            &output.text,
        ))
    }
}

pub fn unexpected(program: &str, output: &str) -> Failure {
    let start: Vec<_> = output
        .lines()
        .filter(|line| !line.trim().is_empty())
        .take(3)
        .collect();
    let start: String = start.join(" / ").chars().take(400).collect();
    Failure::Stopped(Stop::Other(format!("`{program}` failed: {start}")))
}
