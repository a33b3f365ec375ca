//! Adds to a model what its export does not say.

use indexmap::IndexMap;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use toml::Spanned;

use super::file::ProjectFile;
use crate::diagnostic::{Diagnostic, Location};
use crate::import::Source;
use crate::itron::PREDEFINED;
use crate::model::{Class, Model, Number, Origin, State, VertexIndex};

/// What `over` gives replaces what `base` has. In a list of named things, each is amended or added.
fn merge(base: &mut Value, over: Value) {
    match (base, over) {
        (Value::Object(base), Value::Object(over)) => {
            over.into_iter().for_each(|(field, value)| merge(base.entry(field).or_insert(Value::Null), value));
        }
        (Value::Array(base), Value::Array(over)) if over.iter().all(|entry| entry.get("name").is_some()) => {
            for entry in over {
                match base.iter_mut().find(|known| known.get("name") == entry.get("name")) {
                    Some(known) => merge(known, entry),
                    None => base.push(entry),
                }
            }
        }
        (base, over) => *base = over,
    }
}

fn amend<T: Serialize + DeserializeOwned>(base: &mut T, over: &T) {
    let as_value = |part: &T| serde_json::to_value(part).unwrap_or_default();
    let mut merged = as_value(base);
    merge(&mut merged, as_value(over));
    // Only a model nested past serde's limit fails, and the importers refuse those.
    if let Ok(merged) = serde_json::from_value(merged) {
        *base = merged;
    }
}

/// `vertex` counts as `VertexIndex` does.
fn amend_state(class: &mut Class, vertex: usize, over: State) {
    let mut pending: Vec<&mut State> =
        class.states.iter_mut().chain(class.regions.iter_mut().flat_map(|region| &mut region.states)).rev().collect();
    for _ in 0..vertex {
        let inner =
            pending.pop().into_iter().flat_map(|state| &mut state.regions).flat_map(|region| &mut region.states);
        pending.extend(inner.rev());
    }
    if let Some(state) = pending.pop() {
        amend(state, &State { name: state.name.clone(), ..over });
    }
}

/// The entries, each placed where it stands in the project file.
fn placed<T: Clone>(entries: &[Spanned<T>], source: &Source, origin: impl Fn(&mut T) -> &mut Origin) -> Vec<T> {
    let place = |entry: &Spanned<T>| {
        let mut copy = entry.get_ref().clone();
        origin(&mut copy).location = Some(source.location(entry.span().start));
        copy
    };
    entries.iter().map(place).collect()
}

pub fn apply(file: &ProjectFile, source: &Source, model: &mut Model) -> Vec<Diagnostic> {
    model.enums.extend(file.enums.clone());
    amend(&mut model.shared, &placed(&file.shared, source, |variable| &mut variable.origin));
    amend(&mut model.signals, &placed(&file.signals, source, |signal| &mut signal.origin));
    amend(&mut model.kernel, &placed(&file.kernel, source, |object| &mut object.origin));
    let mut errors = Vec::new();
    for (name, over) in &file.class {
        let mut over = Class { name: name.get_ref().clone(), ..over.clone() };
        if let Some(class) = model.classes.iter_mut().find(|class| class.name == over.name) {
            for state in std::mem::take(&mut over.states) {
                let index = VertexIndex::new(class);
                match index.find(&state.name)[..] {
                    [vertex] => amend_state(class, vertex, state),
                    [] if class.regions.is_empty() => class.states.push(state),
                    _ => {
                        let message = format!("`{}` does not name one state of `{}`", state.name, over.name);
                        let known = index.vertices.iter().map(|vertex| vertex.path.as_str());
                        errors.push(
                            source.error("project::unknown-name", message, name.span()).suggesting(&state.name, known),
                        );
                    }
                }
            }
            amend(class, &over);
        } else if over.states.is_empty() && over.regions.is_empty() {
            let error =
                source.error("project::unknown-name", format!("the model has no class `{}`", over.name), name.span());
            errors.push(error.suggesting(&over.name, model.classes.iter().map(|class| class.name.as_str())));
        } else {
            model.classes.push(Class {
                origin: Origin { id: None, location: Some(source.location(name.span().start)) },
                ..over
            });
        }
    }
    errors
}

/// A constant that the model lacks would change nothing, so it is a slip.
pub fn set_constants(
    model: &mut Model,
    constants: &IndexMap<String, Number>,
    location: Option<&Location>,
) -> Vec<Diagnostic> {
    let is_known = |name: &str| model.constants.contains_key(name) || PREDEFINED.iter().any(|known| known.0 == name);
    let unknown = constants.keys().filter(|name| !is_known(name)).map(|name| {
        let error = Diagnostic::error("project::unknown-name", format!("the model has no constant `{name}`"));
        error.at(location).suggesting(name, model.constants.keys().map(String::as_str))
    });
    let errors = unknown.collect();
    model.constants.extend(constants.clone());
    errors
}
