//! `check --report` and `--open`

use std::path::PathBuf;

use clap::Args;

use super::check::Checked;
use super::flags::{DesignFlags, ItemFlags};
use super::progress::within_limits;
use super::save::{save, unwritable};
use crate::import::identity;
use crate::model::diagnostic::Diagnostic;
use crate::render::page;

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

    /// Writes the page, if one is asked for.
    pub fn write(
        &self,
        items: &ItemFlags,
        design: &DesignFlags,
        checked: &Checked,
    ) -> Result<(), Diagnostic> {
        let input = &design.path;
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
        let draw = || page(checked.subject(input, &design.options()), &checked.report);
        let html = within_limits("drawing the page", &items.selection(design).overrides, draw)?;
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
