//! A walk that returns to a state raises the suspicion of a cycle. An exact search of the walked
//! states says whether one is fair and accepted.

use foldhash::HashSet;

use super::Hunter;
use super::confined::Confined;
use super::walker::Walk;
use crate::engine::board::QueryId;
use crate::engine::route::LONGEST_WHOLE;
use crate::search::{Answer, Label, Limits, Query, Stop, TransitionSystem, check};

const SHORTEST_LAP: u32 = if cfg!(test) { 16 } else { 1024 };

impl Hunter<'_> {
    pub(super) fn find_cycle(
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
