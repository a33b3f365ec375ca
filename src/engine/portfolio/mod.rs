//! Several methods at work on one problem, sharing the cores, the memory and what they find.
//!
//! The explicit search starts alone, and a small design never meets the others. They join once it
//! has stored so many states that it may not finish.

mod methods;
mod race;
mod turns;

use race::Race;

use super::{Decisions, Engine, Explicit, Method, Problem};
use crate::model::diagnostic::Diagnostic;
use crate::search::{Limits, Query};

pub struct Portfolio {
    pub methods: &'static [Method],
    /// Of the walks.
    pub seed: u64,
}

impl Portfolio {
    pub const ALL: Self = Self::of(&[
        Method::Explicit,
        Method::Symbolic,
        Method::Abstraction,
        Method::Walks,
    ]);

    pub const fn of(methods: &'static [Method]) -> Self {
        Self { methods, seed: 0 }
    }
}

impl Engine for Portfolio {
    fn name(&self) -> &'static str {
        Explicit.name()
    }

    fn can_decide(&self, _: &Query) -> bool {
        true
    }

    fn decide(
        &self,
        problem: &Problem<'_>,
        limits: &Limits<'_>,
    ) -> Result<Decisions, Box<Diagnostic>> {
        Race::new(self, problem, limits).run()
    }
}
