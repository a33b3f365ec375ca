//! `uml2check check`

use clap::Args;

use super::flags::{Design, Selection};
use super::{Status, output, progress};
use crate::diagnostic::Diagnostic;
use crate::results::Report;
use crate::verify::{Control, verify, verify_script};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    design: Design,
    #[command(flatten)]
    spread: super::cluster::Spread,
    /// Files that replace the Promela templates, for `--engine spin`
    #[arg(long, value_name = "DIR", help_heading = "Search")]
    templates: Option<std::path::PathBuf>,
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
        let (cluster, templates) = (arguments.spread.cluster(&items)?, arguments.templates.as_deref());
        progress::while_watching(|control| {
            verify(&project, &items, Control { cluster: cluster.as_ref(), templates, ..control })
        })
    };
    Ok(output::report(&report, arguments.json, arguments.traces || report.items.len() == 1))
}

fn check_script(Arguments { selection, design, spread, .. }: &Arguments) -> Result<Report, Vec<Diagnostic>> {
    let options = selection.options(design);
    let refuse = |message: &str| Err(vec![Diagnostic::error("cli::usage", message)]);
    if !selection.own_entries().is_empty()
        || design.options() != Default::default()
        || options.engine.is_some()
        || spread.is_given()
    {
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
