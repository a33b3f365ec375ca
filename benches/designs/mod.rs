//! The designs of real size, and how the benchmarks check them.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use serde_json::Value;

pub type Fallible<T> = Result<T, Box<dyn Error>>;

pub const DESIGNS: [&str; 4] = ["pump", "player", "lift", "battery"];

pub fn path(design: &str) -> PathBuf {
    let folder = if design == "pump" {
        "samples/pump"
    } else {
        "benches/models/products"
    };
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join(folder)
        .join(format!("{design}.puml"))
}

/// As flags.
pub fn constants(design: &str, size: &str) -> Fallible<String> {
    let sizes: Value = serde_json::from_str(include_str!("../models/products/sizes.json"))?;
    let constants = sizes[design][size].as_str().ok_or("no such size")?;
    Ok(constants
        .split_whitespace()
        .map(|own| format!("--set {own} "))
        .collect())
}

/// The words on the command line that are no flags.
pub fn arguments() -> Vec<String> {
    std::env::args()
        .skip(1)
        .filter(|argument| !argument.starts_with('-'))
        .collect()
}

/// The items of the report, and the seconds that the whole process took.
pub fn check(model: &Path, flags: &str) -> Fallible<(Vec<Value>, f64)> {
    let started = Instant::now();
    let output = Command::new(env!("CARGO_BIN_EXE_uml2check"))
        .arg("check")
        .arg(model)
        .args(flags.split_whitespace())
        .args(["--json", "--fresh"])
        .output()?;
    let seconds = started.elapsed().as_secs_f64();
    let mut report: Value = serde_json::from_slice(&output.stdout)
        .map_err(|_| format!("{flags}: {}", String::from_utf8_lossy(&output.stderr)))?;
    Ok((serde_json::from_value(report["items"].take())?, seconds))
}
