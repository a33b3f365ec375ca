//! `check --junit` and `--sarif`

use std::path::{Path, PathBuf};

use clap::Args;

use super::check::Checked;
use super::save::save;
use crate::model::diagnostic::Diagnostic;
use crate::render::{junit, sarif};
use crate::verify::project::{Options, project_file};

#[derive(Args)]
pub struct Exports {
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE.xml", help_heading = "Output")]
    junit: Option<PathBuf>,
    /// Also write the findings as SARIF 2.1.0
    #[arg(long, value_name = "FILE.sarif", help_heading = "Output")]
    sarif: Option<PathBuf>,
}

impl Exports {
    pub fn is_given(&self) -> bool {
        self.junit.is_some() || self.sarif.is_some()
    }

    /// Gives the errors.
    pub fn write(&self, input: &Path, checked: &Checked) -> Vec<Diagnostic> {
        let input = &project_file(input).unwrap_or_else(|| input.to_owned());
        let no_overrides = Options::default();
        let subject = checked.subject(input, &no_overrides);
        let report = &checked.report;
        let inputs = checked.inputs(input);
        let files = [
            self.junit
                .as_ref()
                .map(|path| (path, junit(subject, report))),
            self.sarif
                .as_ref()
                .map(|path| (path, sarif(subject, report))),
        ];
        files
            .into_iter()
            .flatten()
            .filter_map(|(path, text)| save(path, text.as_bytes(), &inputs).err())
            .collect()
    }
}
