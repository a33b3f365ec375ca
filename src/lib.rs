//! A model checker for µITRON designs drawn as UML classes and state machines.

mod annotate;
mod compile;
mod csp;
mod diagnostic;
mod import;
mod itron;
mod lang;
mod ltl;
mod machine;
mod model;
mod page;
mod picture;
mod results;
mod exec;
mod kernel;
mod lower;
mod program;
mod search;

pub use diagnostic::{Diagnostic, Excerpt, Location, Severity};
