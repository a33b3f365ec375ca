//! Tasks and kernel objects from µITRON's static API.

use std::path::{Path, PathBuf};

use crate::diagnostic::Diagnostic;
use crate::model::Model;

/// Completes `model` from the configuration. Also returns every file that was read.
pub fn apply(_model: &mut Model, cfg: &Path, _headers: &[PathBuf]) -> (Vec<Diagnostic>, Vec<PathBuf>) {
    (vec![Diagnostic::error("import::format", "kernel configurations are not read yet")], vec![cfg.to_owned()])
}
