//! Bytes to a model. The format is recognised by content.

mod json;
pub mod kernel_config;
mod source;
mod tree;

use std::path::{Path, PathBuf};

pub use source::{Source, serde_error};

use crate::diagnostic::Diagnostic;
use crate::model::Model;

pub struct Imported {
    /// Absent if there is an error.
    pub model: Option<Model>,
    pub diagnostics: Vec<Diagnostic>,
    /// Every file that was read.
    pub files: Vec<PathBuf>,
}

pub fn read(path: &Path) -> Imported {
    let read = || {
        let source = Source::read(path).map_err(|error| vec![error])?;
        let model = json::read(&tree::Tree::from_json(&source).map_err(|error| vec![error])?)?;
        if model.classes.is_empty() {
            return Err(vec![source.error("import::no-machine", "the file has no state machine", 0..0)]);
        }
        Ok(model)
    };
    let files = vec![path.to_owned()];
    match read() {
        Ok(model) => Imported { model: Some(model), diagnostics: Vec::new(), files },
        Err(diagnostics) => Imported { model: None, diagnostics, files },
    }
}
