//! Deciding on sets of states, as decision diagrams: exactly, or by over-approximation.
//!
//! `execute` turns the program into relations under a `coding`. `exact` finds all reachable states
//! with them; `proof` hides most of the program from each thing that is to be shown.

mod coding;
mod cycles;
mod diagram;
mod domain;
mod exact;
mod execute;
mod order;
mod parts;
mod path;
mod proof;
mod space;
mod survey;
#[cfg(test)]
mod tests;
mod word;

use std::sync::atomic::AtomicU64;

pub use diagram::Diagrams;
pub use exact::search;
pub use proof::{Prover, Round, Trap, prove};
pub use survey::Survey;

use super::board::Board;
use super::route::Subject;
use crate::search::{Budget, Stop};

/// What each method on diagrams works with.
#[derive(Clone, Copy)]
pub struct Bench<'b> {
    /// It takes every tick as a step.
    pub subject: &'b Subject<'b>,
    pub survey: &'b Survey<'b>,
    pub board: &'b Board<'b>,
    pub budget: &'b Budget<'b>,
    /// As `Diagrams::new` takes it.
    pub room: &'b AtomicU64,
}

impl<'b> Bench<'b> {
    pub fn diagrams(&self) -> Result<Diagrams<'b>, Stop> {
        Diagrams::new(self.budget, self.room, self.survey.places.bits)
    }
}
