//! The explicit search over several machines, or on one with a checkpoint.

use super::explicit::explore;
use super::{Decisions, Engine, Explicit, Problem};
use crate::model::diagnostic::Diagnostic;
use crate::search::{Cluster, Limits, Query, fingerprint};

impl Engine for Cluster {
    fn name(&self) -> &'static str {
        Explicit.name()
    }

    fn can_decide(&self, query: &Query) -> bool {
        query.is_safety()
    }

    /// Each of several processes would repeat the whole search.
    fn falls_back(&self) -> bool {
        !self.has_peers()
    }

    fn decide(
        &self,
        problem: &Problem<'_>,
        limits: &Limits<'_>,
    ) -> Result<Decisions, Box<Diagnostic>> {
        let mut decisions = explore(problem, limits, &|system, chains| {
            // The program has no file names or positions in it, so the model may lie elsewhere on
            // each host.
            let meaning = fingerprint(&(system.inner.program, &system.used));
            let outcomes = self.check_chains(system, meaning, chains, limits);
            outcomes.map_err(|reason| Diagnostic::error("cluster::refused", reason).into())
        })?;
        // This run of this process has expanded only some of the states.
        decisions
            .each
            .iter_mut()
            .for_each(|decision| decision.covered = None);
        Ok(decisions)
    }
}
