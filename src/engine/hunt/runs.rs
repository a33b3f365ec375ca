//! What no single state can show: that an actor is stuck, or that a cycle is fair and accepted. A
//! walk only raises the suspicion. A proof or an exact search confirms it.

use foldhash::{HashMap, HashSet};

use super::Hunter;
use super::confined::Confined;
use super::walker::{Walk, Walker};
use crate::engine::board::QueryId;
use crate::engine::route::LONGEST_WHOLE;
use crate::engine::symbolic::{Diagrams, Prover, Round, Survey, Trap};
use crate::search::{Answer, Label, Limits, Query, Stop, TransitionSystem, Watch, check};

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
const SHORTEST_LAP: u32 = if cfg!(test) { 16 } else { 1024 };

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

fn meets(walker: &mut Walker<'_>, watch: Watch) -> bool {
    let steps = |label: Label| label.actor() == watch.actor && !label.has(Label::FUTILE);
    walker
        .labels()
        .any(|label| steps(label) || label.has(Label::FAULT))
        || walker.holds(watch.at_rest)
}

impl Hunter<'_> {
    /// Looks further from the end of a walk. That takes no more steps than the walks do.
    pub(super) fn confirm_runs(
        &mut self,
        entry: usize,
        walk: Walk,
        trapper: &mut Trapper<'_>,
    ) -> Result<(), Stop> {
        let end = self.walker.state.clone();
        let mut wanted = self.wanted.clone();
        wanted.retain(|(_, query)| {
            !query.is_safety() && !matches!(query, Query::TimelessCycle { .. })
        });
        self.random.shuffle(&mut wanted);
        for (id, query) in wanted {
            if end.is_empty() || self.walker.steps > 2 * self.walked {
                break;
            }
            match query {
                Query::Stuck { watches } => {
                    self.find_stuck((id, query), watches, (entry, walk), &end, trapper)?
                }
                _ => self.find_cycle(id, query, (entry, walk), &end)?,
            }
        }
        Ok(())
    }

    fn any_walk(&mut self, steps: u32) -> Walk {
        Walk {
            style: self.random.u64(..),
            dice: self.random.u64(..),
            steps,
        }
    }

    fn find_stuck(
        &mut self,
        (id, query): (QueryId, &Query),
        watches: &[Watch],
        (entry, walk): (usize, Walk),
        end: &[u64],
        trapper: &mut Trapper<'_>,
    ) -> Result<(), Stop> {
        let mut suspects = watches.to_vec();
        self.walker.jump_to(end);
        suspects.retain(|&watch| !meets(&mut self.walker, watch));
        // Most that wait will step again, so only one is followed for long.
        let followed = self.random.choice(suspects.clone());
        for &steps in PROBES {
            let is_followed =
                |suspects: &[Watch]| followed.is_some_and(|own| suspects.contains(&own));
            if !is_followed(&suspects) {
                return Ok(());
            }
            let probe = self.any_walk(steps);
            self.walker.jump_to(end);
            self.walker.wander(probe, |walker, _, _| {
                suspects.retain(|&watch| !meets(walker, watch));
                is_followed(&suspects)
            })?;
        }
        let program = self.walker.executable.program;
        let cells = self.walker.executable.layout.cells_of(end);
        let first_cells = program.first_cells();
        let mut traps = Vec::new();
        for watch in suspects {
            let actor = program.facts.actors.get(watch.actor);
            let node = actor.map_or(0, |actor| cells[first_cells[actor.control.id]]);
            traps.extend(
                trapper
                    .trap(&cells, watch, node)
                    .map(|trap| (watch.actor, trap)),
            );
        }
        if traps.is_empty() || self.walker.executable.was_cut_short() {
            return Ok(());
        }
        let layout = &self.walker.executable.layout;
        let trapped = |state: &[u64]| {
            let cells = if state.is_empty() {
                Vec::new()
            } else {
                layout.cells_of(state)
            };
            let holding = traps
                .iter()
                .filter(|(_, trap)| !cells.is_empty() && trap.holds(&cells));
            holding.map(|&(actor, _)| actor).collect::<Vec<_>>()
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

    fn find_cycle(
        &mut self,
        id: QueryId,
        query: &Query,
        (entry, walk): (usize, Walk),
        end: &[u64],
    ) -> Result<(), Stop> {
        let room = self.outing.room.load(std::sync::atomic::Ordering::Relaxed);
        let longest = room / 8 / (64 + 8 * self.walker.width as u64);
        let stem = self.archive.entries[entry].depth + u64::from(walk.steps);
        let Some(rest) = (LONGEST_WHOLE as u64).checked_sub(stem) else {
            return Ok(());
        };
        let longest = longest.min(rest);
        let longer = self.random.u32(1..).trailing_zeros().min(12);
        let lap = self.any_walk(u64::from(SHORTEST_LAP << longer).min(longest) as u32);
        let mut states = HashSet::default();
        let mut returns = 0;
        let mut may_stay = false;
        self.walker.jump_to(end);
        let steps = self.walker.wander(lap, |walker, _, _| {
            returns += usize::from(!states.insert(walker.state.clone()));
            may_stay |= !walker.labels().any(|label| label.has(Label::OWED));
            returns <= 4 * states.len() + 16
        })?;
        if returns == 0 && !may_stay && steps > 0 {
            return Ok(());
        }
        states.extend(self.retrace(entry, walk)?.states);
        let confined = Confined {
            inner: self.walker.executable,
            states: &states,
        };
        let limits = Limits {
            threads: 1,
            max_memory: room / 2,
            ..self.outing.budget.limits
        };
        // The search takes about as long as walking its states twice.
        self.walker.steps += 2 * states.len() as u64;
        let outcome = check(&confined, std::slice::from_ref(query), &limits).remove(0);
        // A step that was left out may be owed.
        if let Answer::Found(finding) = outcome.answer
            && !confined.was_cut_short()
        {
            self.post(id, query, &finding.path, Vec::new());
        }
        Ok(())
    }
}
