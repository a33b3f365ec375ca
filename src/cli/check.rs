//! `uml2check check`

use clap::Args;

use super::flags::{Design, Selection};
use super::{Status, output, progress};
use crate::diagnostic::Diagnostic;
use crate::results::Report;
use crate::verify::{verify, verify_script};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    design: Design,
    /// Print one JSON document
    #[arg(long, help_heading = "Output")]
    json: bool,
    /// Also print witnesses, and the traces of expected failures
    #[arg(long, help_heading = "Output")]
    traces: bool,
}

pub fn run(arguments: &Arguments) -> Status {
    let Arguments { selection, design, .. } = arguments;
    let report = if design.is_script() {
        check_script(arguments)?
    } else {
        let project = design.load()?;
        let items = selection.items(&project, design)?;
        progress::while_watching(|control| verify(&project, &items, control))
    };
    Ok(output::report(&report, arguments.json, arguments.traces || report.items.len() == 1))
}

fn check_script(Arguments { selection, design, .. }: &Arguments) -> Result<Report, Vec<Diagnostic>> {
    let options = selection.options(design);
    let refuse = |message: &str| Err(vec![Diagnostic::error("cli::usage", message)]);
    if !selection.own_entries().is_empty() || design.options() != Default::default() || options.engine.is_some() {
        return refuse(
            "a CSP script is checked for its own assertions, by the built-in engine; flags about items and designs do not apply",
        );
    }
    let report = progress::while_watching(|control| {
        verify_script(&design.path, |text| selection.wants(text), &options, control)
    });
    if report.items.is_empty() && report.diagnostics.is_empty() {
        refuse("there is no such `assert` in the script")
    } else {
        Ok(report)
    }
}
