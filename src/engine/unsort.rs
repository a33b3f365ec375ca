//! A path's steps in the program that was searched, with every instance keeping its own state.

use std::collections::{BTreeSet, HashMap};

use super::exec::{Interpreter, Successor};
use super::reduce::Reduced;
use super::run::{Taken, Turn};
use crate::search::{Fairness, Label, Path, Query, TransitionSystem};

/// A sorted cycle may have to be followed once for each instance, and again for fairness.
const MOST_ROUNDS: usize = 256;
/// What instances' steps share, where they stand for each other.
const KIND: u64 = Label::FAULT
    | Label::PROGRESS
    | Label::OWED
    | Label::WORK
    | Label::UNFOLLOWED
    | Label::UNDEFINED;

struct Follower<'f> {
    system: &'f Reduced<'f>,
    interpreter: Interpreter<'f>,
    cells: Option<Vec<i64>>,
    turns: Vec<Turn>,
    /// For each actor: how many turns there were before its last. Only cycles count.
    last_turns: Vec<Option<usize>>,
}

/// The turns, and where their cycle starts. `None` if no fair run was found behind the path.
pub fn unsorted(
    system: &Reduced<'_>,
    path: &Path,
    query: &Query,
) -> Option<(Vec<Turn>, Option<usize>)> {
    let mut follower = Follower {
        system,
        interpreter: Interpreter::new(system.inner.program),
        cells: None,
        turns: Vec::new(),
        last_turns: vec![None; system.actors()],
    };
    follower.take(None, path.states.first())?;
    let steps = if path.states.is_empty() {
        0
    } else {
        path.labels.len()
    };
    let take = |follower: &mut Follower<'_>, step: usize| {
        follower.take(Some(path.labels[step]), path.states.get(step + 1))
    };
    let sorted_cycle = (path.cycle_start.zip(query.fairness()))
        .filter(|&(start, _)| system.permutes() && start < steps);
    let Some((start, fairness)) = sorted_cycle else {
        (0..steps).try_for_each(|step| take(&mut follower, step).map(drop))?;
        return Some((follower.turns, path.cycle_start));
    };
    (0..start).try_for_each(|step| take(&mut follower, step).map(drop))?;
    let mut first_visits = HashMap::from([(follower.cells.clone(), start)]);
    let mut claims = Vec::new();
    for _ in 0..MOST_ROUNDS {
        for step in start..steps {
            let (actor, claimants) = take(&mut follower, step)?;
            follower.last_turns[actor] = Some(follower.turns.len() - 1);
            claims.push(claimants);
        }
        let end = follower.turns.len() - 1;
        let first = *first_visits.entry(follower.cells.clone()).or_insert(end);
        let cycle = &claims[first - start..];
        let is_starved = |actor: usize| {
            follower.last_turns[actor] <= Some(first)
                && match fairness {
                    Fairness::None => false,
                    Fairness::Weak => cycle.iter().all(|claimants| claimants.contains(&actor)),
                    Fairness::Strong => cycle.iter().any(|claimants| claimants.contains(&actor)),
                }
        };
        if first < end && !(0..system.actors()).any(is_starved) {
            return Some((follower.turns, Some(first)));
        }
    }
    None
}

impl Follower<'_> {
    /// Takes a step that the search would store as `target`, or a fault if there is none. Of
    /// several, it is that of the actor that has waited longest. Gives that actor, and all with
    /// an owed step.
    fn take(
        &mut self,
        label: Option<Label>,
        target: Option<&Vec<u64>>,
    ) -> Option<(usize, BTreeSet<usize>)> {
        let (system, last_turns) = (self.system, &self.last_turns);
        let judged = if system.permutes() { KIND } else { u64::MAX };
        let mut packed = vec![0; system.width()];
        let mut claimants = BTreeSet::new();
        let mut best: Option<Taken> = None;
        let consider = &mut |successor: Successor<'_>| {
            let actor = successor.label.actor();
            claimants.extend(successor.label.has(Label::OWED).then_some(actor));
            if label.is_some_and(|label| (label.word ^ successor.label.word) & judged != 0)
                || best
                    .as_ref()
                    .is_some_and(|best| last_turns[best.label.actor()] <= last_turns[actor])
            {
                return;
            }
            system.inner.layout.pack(successor.cells, &mut packed);
            system.canonicalise(&mut packed);
            if target == Some(&packed).filter(|_| !successor.label.is_fault()) {
                best = Some(Taken::of(&successor));
            }
        };
        match &self.cells {
            Some(cells) => {
                self.interpreter.cells.copy_from_slice(cells);
                self.interpreter.expand(consider);
            }
            None => self.interpreter.start(consider),
        }
        let step = best?;
        self.turns.push(step.turn());
        self.cells = Some(step.cells);
        Some((step.label.actor(), claimants))
    }
}
