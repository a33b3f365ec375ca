//! The state store and the search algorithms, over one small trait.

mod query;
mod system;

pub use query::{Answer, Fairness, Finding, Limits, Outcome, Path, Progress, Query, Statistics, Stop, Watch};
pub use system::{Expander, Label, Successors, TransitionSystem};

/// Answers each query, sharing exploration between them where it can.
pub fn check(_system: &dyn TransitionSystem, _queries: &[Query], _limits: &Limits) -> Vec<Outcome> {
    unimplemented!()
}
