//! A design under test, and what the product says of it.

use std::fmt;
use std::sync::atomic::AtomicBool;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::engine::Engine;
use crate::model::diagnostic::has_errors;
use crate::model::results::{Element, ItemResult, Report, Verdict, Violation};
use crate::verify::project::{Item, Options, Project};
use crate::verify::{Control, compile_items, verify};

/// The class that a `refines` item names.
pub const SPECIFICATION: &str = "Spec";

#[derive(Clone, Serialize, Deserialize)]
pub struct Design {
    pub model: Value,
    /// Those at the top of its project file.
    pub options: Value,
    /// Lists of items. Each list is verified on its own, since a search that observes less is
    /// reduced more.
    pub questions: Vec<Vec<Value>>,
}

/// One list of items, with the design.
pub struct ItemList {
    pub project: Project,
    pub items: Vec<Item>,
}

/// What must not depend on how an item is searched.
#[derive(Clone, Debug, PartialEq)]
pub struct Essence {
    pub verdict: Verdict,
    pub violation: Option<Violation>,
    pub worst_case: Option<u64>,
    pub vacuous: Vec<String>,
    pub never_ran: Vec<Element>,
    pub has_timeless_cycle: bool,
}

impl Essence {
    pub fn of(result: &ItemResult) -> Self {
        use Violation::*;
        // Which of several faults is met first depends on the order of the search.
        let is_fault = |kind| matches!(kind, Range | QueueOverflow | ServiceError);
        Self {
            verdict: result.verdict,
            violation: result
                .violation
                .map(|kind| if is_fault(kind) { Assertion } else { kind }),
            worst_case: result.worst_case,
            vacuous: result.vacuous.clone(),
            never_ran: result.never_ran.clone(),
            has_timeless_cycle: result
                .caveats
                .iter()
                .any(|caveat| caveat.starts_with("No time passes")),
        }
    }
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Those of a class or a state, at any depth.
pub fn vertices(holder: &Value) -> Vec<&Value> {
    let regions = [holder].into_iter().chain(list(&holder["regions"]));
    let own = regions.flat_map(|region| list(&region["states"]));
    own.flat_map(|vertex| [vertex].into_iter().chain(vertices(vertex)))
        .collect()
}

/// Every object within the value, a holder before what it holds.
pub fn visit(value: &mut Value, change: &mut impl FnMut(&mut Value)) {
    if value.is_object() {
        change(value);
    }
    match value {
        Value::Array(all) => all.iter_mut().for_each(|inner| visit(inner, change)),
        Value::Object(fields) => fields.values_mut().for_each(|inner| visit(inner, change)),
        _ => {}
    }
}

impl Design {
    fn project_file(&self) -> String {
        let mut file = self.options.clone();
        (file["model"], file["item"]) = (json!("model.json"), json!(self.questions.concat()));
        toml::to_string(&file).unwrap()
    }

    /// Reads it as a user's files are read. The error is the first that the product reports.
    pub fn load(&self) -> Result<Vec<ItemList>, String> {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("model.json"), self.model.to_string()).unwrap();
        std::fs::write(
            folder.path().join(crate::verify::project::FILE_NAME),
            self.project_file(),
        )
        .unwrap();
        let first = |found: Vec<crate::model::diagnostic::Diagnostic>| {
            found
                .iter()
                .find(|one| one.is_error())
                .map(|error| format!("{}: {}", error.code, error.message))
                .unwrap()
        };
        let project = Project::read(folder.path()).map_err(first)?;
        let items = project
            .items_of(&project.entries, &Options::default())
            .map_err(first)?;
        let diagnostics = compile_items(&project, &items).diagnostics;
        if has_errors(&diagnostics) {
            return Err(first(diagnostics));
        }
        let mut items = items.into_iter();
        let question = |own: &Vec<Value>| ItemList {
            project: project.clone(),
            items: items.by_ref().take(own.len()).collect(),
        };
        Ok(self
            .questions
            .iter()
            .filter(|own| !own.is_empty())
            .map(question)
            .collect())
    }
}

impl fmt::Display for Design {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut model = self.model.clone();
        visit(&mut model, &mut |object| {
            _ = object.as_object_mut().unwrap().remove("origin")
        });
        write!(
            f,
            "--- model.json\n{}\n--- uml2check.toml\n{}",
            model,
            self.project_file()
        )
    }
}

impl ItemList {
    /// With these options before its own, and on one thread unless they say otherwise.
    pub fn report(&self, options: &Value, engine: Option<&(dyn Engine + Sync)>) -> Report {
        let defaults = serde_json::from_value(json!({"threads": 1, "max_memory": "1GiB"})).unwrap();
        let options = serde_json::from_value::<Options>(options.clone())
            .unwrap()
            .over(&defaults);
        let items: Vec<Item> = self
            .items
            .iter()
            .map(|item| Item {
                options: options.over(&item.options),
                ..item.clone()
            })
            .collect();
        verify(
            &self.project,
            &items,
            Control {
                engine,
                ..Control::new(&AtomicBool::new(false))
            },
        )
    }

    pub fn results(&self, options: &Value) -> Vec<ItemResult> {
        self.report(options, None).items
    }

    /// By the explicit search alone: the other methods decide some of what it gives up on.
    pub fn reduced(&self) -> Vec<ItemResult> {
        self.results(&json!({"engine": "explicit"}))
    }

    pub fn unreduced(&self) -> Vec<ItemResult> {
        self.results(&json!({"reduction": false}))
    }
}
