//! `check --report` and `--open`

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use clap::Args;

use super::check::Checked;
use super::save::{save, unwritable};
use crate::import::identity;
use crate::model::diagnostic::Diagnostic;
use crate::render::page;
use crate::verify::project::Options;
use crate::verify::{Control, ended};
use crate::watchdog::guard;

#[derive(Args)]
#[group(skip)]
pub struct Arguments {
    /// Also write a page that shows each trace on the diagrams
    #[arg(long, value_name = "FILE.html", help_heading = "Output")]
    report: Option<PathBuf>,
    /// Open that page in the browser
    #[arg(long, help_heading = "Output")]
    open: bool,
}

impl Arguments {
    pub fn is_given(&self) -> bool {
        self.report.is_some() || self.open
    }

    /// Writes the page, if one is asked for. `options` are those of the command line.
    pub fn write(
        &self,
        input: &Path,
        options: &Options,
        checked: &Checked,
    ) -> Result<(), Diagnostic> {
        let path = match &self.report {
            Some(path) => path.clone(),
            None if self.open => {
                let made = tempfile::Builder::new()
                    .prefix("uml2check-")
                    .suffix(".html")
                    .disable_cleanup(true)
                    .tempfile();
                made.map_err(|error| unwritable(&std::env::temp_dir(), &error))?
                    .path()
                    .to_owned()
            }
            None => return Ok(()),
        };
        // A search that was interrupted still gets its page.
        let never = AtomicBool::new(false);
        let limits = Control::new(&never).limits(options);
        let draw = || page(checked.subject(input, options), &checked.report);
        let html = guard(limits.after_search(), draw).map_err(|limit| {
            Diagnostic::limit_reached(ended("drawing the page", &limit.into(), &limits))
        })?;
        save(&path, html.as_bytes(), &checked.inputs(input))?;
        if self.open {
            open::that_detached(identity(&path)).map_err(|error| {
                let message = format!("cannot open {} in a browser: {error}", path.display());
                Diagnostic::warning("report::browser", message)
            })?;
        }
        Ok(())
    }
}
