//! An actor that no walk frees is suspected of being stuck. Only a proof confirms that.

use foldhash::HashMap;

use super::Hunter;
use super::walker::{Walk, Walker};
use crate::engine::board::QueryId;
use crate::engine::exec::Executable;
use crate::engine::symbolic::{Diagrams, Prover, Round, Survey, Trap};
use crate::search::{Label, Query, Stop, TransitionSystem, Watch};

/// Walks of these lengths must all fail to free an actor before a proof is sought.
const PROBES: &[u32] = if cfg!(test) {
    &[16, 64]
} else {
    &[64, 256, 1024, 1024, 1024, 4096, 4096, 16384, 16384, 65536]
};
const ROUND: Round = Round {
    reach: 0,
    effort: 1 << 20,
};
const STEPS_BETWEEN_LOOKS: u32 = if cfg!(test) { 2 } else { 32 };

/// Proves that states are traps, and remembers where that has failed.
pub struct Trapper<'t> {
    prover: Option<Prover<'t>>,
    /// By actor and node: how often it was suspected there and no walk freed it.
    suspicions: HashMap<(usize, i64), u32>,
}

impl<'t> Trapper<'t> {
    pub fn new(means: Option<(&'t Diagrams<'t>, &'t Survey<'t>)>) -> Self {
        Self {
            prover: means.map(|(d, survey)| Prover::new(d, survey)),
            suspicions: HashMap::default(),
        }
    }

    fn trap(&mut self, cells: &[i64], watch: Watch, node: i64) -> Option<Trap<'t>> {
        let suspicions = self.suspicions.entry((watch.actor, node)).or_default();
        *suspicions += 1;
        if !suspicions.is_power_of_two() {
            return None;
        }
        let trap = self.prover.as_mut()?.trap(cells, watch, ROUND);
        // The walks go on without a prover that has met a limit.
        self.prover.take_if(|_| trap.is_err());
        trap.ok().flatten()
    }
}

/// Whatever can reach a fault is not stuck either.
fn is_free(walker: &mut Walker<'_>, watch: Watch) -> bool {
    let frees = |label: Label| watch.is_met_by(label) || label.has(Label::FAULT);
    walker.labels().any(frees) || walker.holds(watch.at_rest)
}

impl Hunter<'_> {
    pub(super) fn find_stuck(
        &mut self,
        (id, query): (QueryId, &Query),
        watches: &[Watch],
        (entry, walk): (usize, Walk),
        end: &[u64],
        trapper: &mut Trapper<'_>,
    ) -> Result<(), Stop> {
        let suspects = self.never_freed(watches, end)?;
        let Executable {
            program, layout, ..
        } = self.walker.executable;
        let (cells, first_cells) = (layout.cells_of(end), program.first_cells());
        let trap_of = |watch: Watch| {
            let actor = program.facts.actors.get(watch.actor);
            let node = actor.map_or(0, |actor| cells[first_cells[actor.control.id]]);
            Some((watch.actor, trapper.trap(&cells, watch, node)?))
        };
        let traps: Vec<_> = suspects.into_iter().filter_map(trap_of).collect();
        if traps.is_empty() || self.walker.executable.was_cut_short() {
            return Ok(());
        }
        let trapped = |state: &[u64]| -> Vec<usize> {
            if state.is_empty() {
                return Vec::new();
            }
            let cells = layout.cells_of(state);
            let holding = traps.iter().filter(|(_, trap)| trap.holds(&cells));
            holding.map(|&(actor, _)| actor).collect()
        };
        let path = self.retrace(entry, walk)?;
        // No run leaves a trap, so it is enough to look now and then, and at last for the way in.
        let mut calls = 0_u32;
        let mut path = self.shorten(path, &mut |walker| {
            calls = calls.wrapping_add(1);
            calls.is_multiple_of(STEPS_BETWEEN_LOOKS) && !trapped(&walker.state).is_empty()
        });
        let free = path
            .states
            .partition_point(|state| trapped(state).is_empty());
        path.states.truncate(free + 1);
        path.labels.truncate(free);
        let stuck = trapped(path.states.last().expect("a path has a state"));
        self.post(id, query, &path, stuck);
        Ok(())
    }

    /// Those that none of the probes from a state frees.
    fn never_freed(&mut self, watches: &[Watch], state: &[u64]) -> Result<Vec<Watch>, Stop> {
        let mut suspects = watches.to_vec();
        self.walker.jump_to(state);
        suspects.retain(|&watch| !is_free(&mut self.walker, watch));
        // Most that wait will step again, so only one is followed for long.
        let followed = self.random.choice(suspects.clone());
        let is_followed = |suspects: &[Watch]| followed.is_some_and(|own| suspects.contains(&own));
        for &steps in PROBES {
            if !is_followed(&suspects) {
                return Ok(Vec::new());
            }
            let probe = self.any_walk(steps);
            self.walker.jump_to(state);
            self.walker.wander(probe, |walker, _, _| {
                suspects.retain(|&watch| !is_free(walker, watch));
                is_followed(&suspects)
            })?;
        }
        Ok(suspects)
    }
}
