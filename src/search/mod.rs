//! The state store and the search algorithms, over one small trait.
//!
//! It takes a [`TransitionSystem`] and [`Query`]s, and gives for each a path, or that there is
//! none, or why it stopped. States are words of bits, and propositions are numbers: it knows
//! nothing of UML, kernels or programs.

mod agenda;
mod budget;
#[cfg(feature = "cluster")]
mod cluster;
mod explore;
mod graph;
#[cfg(all(test, feature = "cluster"))]
pub mod loopback;
pub mod ltl;
mod query;
mod session;
mod store;
mod system;
#[cfg(test)]
mod tests;
mod worker;

pub use budget::Budget;
#[cfg(feature = "cluster")]
pub use cluster::{Cluster, Hosts, fingerprint};
pub use query::{
    Answer, Cycle, Fairness, Finding, Limits, Outcome, Path, Progress, Query, Statistics, Stop,
    Watch,
};
pub use system::{Expander, Label, Successors, TransitionSystem};
pub use worker::answers;

/// Answers each query, sharing one exploration between them.
pub fn check(system: &dyn TransitionSystem, queries: &[Query], limits: &Limits) -> Vec<Outcome> {
    let chains: Vec<_> = queries.iter().map(|query| vec![query.clone()]).collect();
    check_chains(system, &chains, limits)
        .into_iter()
        .flatten()
        .collect()
}

/// Answers lists of queries in which each query is needed only if all before it are `Absent`.
///
/// A chain's outcomes are those of its queries in order, up to and including the first `Found` or
/// `Stopped`. All chains share one exploration, which ends as soon as none needs it; equal queries
/// are answered once.
pub fn check_chains(
    system: &dyn TransitionSystem,
    chains: &[Vec<Query>],
    limits: &Limits,
) -> Vec<Vec<Outcome>> {
    session::run(system, chains, limits)
}

/// The positions of a word's set bits.
#[inline(always)]
pub fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(bit)
    })
}
