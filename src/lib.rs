//! A model checker for µITRON designs drawn as UML classes and state machines.

mod csp;
mod diagnostic;
mod import;
mod ltl;
mod model;
mod search;

pub use diagnostic::{Diagnostic, Excerpt, Location, Severity};
