//! `uml2check check`

use clap::Args;

use super::flags::{Design, Selection};
use super::{Status, output, page, progress};
use crate::diagnostic::Diagnostic;
use crate::project::{Item, Options, Project};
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
    #[command(flatten)]
    page: page::Arguments,
}

/// A report, and what it is about.
pub struct Checked {
    /// Absent for a CSP script, and for a design that cannot be read.
    pub project: Option<Project>,
    items: Vec<Item>,
    pub report: Report,
}

impl Checked {
    pub fn options_of(&self, item: &str) -> Option<&Options> {
        self.items.iter().find(|own| own.name == item).map(|own| &own.options)
    }
}

/// `more` has the flags that only the `check` command takes.
pub fn check(selection: &Selection, design: &Design, more: Option<&Arguments>) -> Checked {
    let (mut loaded, mut items) = (None, Vec::new());
    let report = if design.is_script() {
        check_script(selection, design, more)
    } else {
        design.load().and_then(|project| {
            let project = loaded.insert(project);
            items = selection.items(project, design)?;
            let cluster = more.map(|more| more.spread.cluster(&items)).transpose()?.flatten();
            let templates = more.and_then(|more| more.templates.as_deref());
            Ok(progress::while_watching(|control| {
                verify(project, &items, Control { cluster: cluster.as_ref(), templates, ..control })
            }))
        })
    };
    Checked { project: loaded, items, report: report.unwrap_or_else(|errors| Report::new(errors, Vec::new())) }
}

pub fn run(arguments: &Arguments) -> Status {
    let Arguments { selection, design, page, .. } = arguments;
    let checked = check(selection, design, Some(arguments));
    let failure = page.write(&design.path, &design.options(), &checked).err();
    let mut report = checked.report;
    report.diagnostics.extend(failure);
    Ok(output::report(&report, arguments.json, arguments.traces || report.items.len() == 1))
}

fn check_script(selection: &Selection, design: &Design, more: Option<&Arguments>) -> Result<Report, Vec<Diagnostic>> {
    let options = selection.options(design);
    let refuse = |message: &str| Err(vec![Diagnostic::error("cli::usage", message)]);
    if !selection.own_entries().is_empty()
        || design.options() != Default::default()
        || options.engine.is_some()
        || more.is_some_and(|more| more.spread.is_given())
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
