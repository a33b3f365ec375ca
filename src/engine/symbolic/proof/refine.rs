//! Finds a view that shows enough to rule a hazard out, and little enough to be searched.
//!
//! Where a view meets the hazard, the path to it says what to add: a count that ended too soon, or
//! the fewest parts that make the path impossible (Clarke and others, "Counterexample-guided
//! abstraction refinement", 2000). Where a view is too large, the parts are dropped again that the
//! ticks searched did not need (McMillan and Amla, "Automatic abstraction without counterexamples",
//! 2003). Neither choice bears on soundness.

use std::collections::BTreeSet;

use super::Prover;
use super::counterexample::{Counterexample, Liberty, Waypoints};
use super::hazard::Hazard;
use super::view::{Ending, Sharpness, View};
use crate::engine::symbolic::diagram::Set;
use crate::engine::symbolic::parts::{PartId, Role};
use crate::engine::symbolic::path::Graph;
use crate::program::VarIndex;
use crate::search::Stop;

/// One refinement may take as much work as so many views.
const MOST_VIEWS: u64 = if cfg!(test) { 64 } else { 3 };

/// Where a count is hurried and no part is to blame, parts are added so often on a guess. After
/// that the reach is taken to be too short.
const MOST_GUESSES: usize = 1;

/// How hard to try.
#[derive(Clone, Copy, Debug)]
pub struct Round {
    /// The `Precision::reach` of a variable that is sharpened.
    pub reach: u64,
    /// The most work on one view.
    pub effort: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Abstraction {
    pub shown: BTreeSet<PartId>,
    pub sharpness: Sharpness,
}

pub enum Attempt {
    /// The set holds all that is reached in the view, and no hazard.
    Proved(Abstraction, Set),
    /// Nothing that this round can add rules out this way to the hazard.
    Met(Abstraction, Waypoints),
    /// This is needed, as far as can be told, and is too large.
    TooLarge(Abstraction),
}

/// The search for a proof of one hazard.
pub struct Refinement<'r, 'p> {
    pub prover: &'r Prover<'p>,
    pub hazard: Hazard<'r>,
    /// The cells of the state to start from, if not the initial ones.
    pub start: Option<&'r [i64]>,
    pub round: Round,
}

enum Outcome<'p> {
    Safe(Set),
    Met(Counterexample<'p>),
    TooLarge,
}

impl<'p> Refinement<'_, 'p> {
    pub fn run(&self) -> Result<Attempt, Stop> {
        let mut abstraction = Abstraction::default();
        // The longest that a smaller view went before it met the hazard.
        let (mut deepest, mut is_thinned, mut guesses) = (0, false, 0);
        let last_work = self.prover.d.work() + MOST_VIEWS * self.round.effort;
        while self.prover.d.work() < last_work {
            let (outcome, searched) = self.search(&abstraction)?;
            match outcome {
                Outcome::Safe(reached) => return Ok(Attempt::Proved(abstraction, reached)),
                Outcome::Met(path) => {
                    deepest = deepest.max(searched);
                    if !self.refine(&mut abstraction, &path, &mut guesses)? {
                        return Ok(Attempt::Met(abstraction, path.waypoints));
                    }
                }
                Outcome::TooLarge => {
                    let horizon = searched.min(deepest + 2);
                    let may_thin = !std::mem::replace(&mut is_thinned, true) && searched > deepest;
                    if !may_thin || !self.thin(&mut abstraction, horizon)? {
                        break;
                    }
                }
            }
        }
        Ok(Attempt::TooLarge(abstraction))
    }

    /// Says whether it found anything to add.
    fn refine(
        &self,
        abstraction: &mut Abstraction,
        path: &Counterexample<'_>,
        guesses: &mut usize,
    ) -> Result<bool, Stop> {
        let mut counts = self.merged_counts(abstraction, path);
        let is_hurried = counts
            .iter()
            .any(|&(liberty, ..)| liberty > Liberty::Passes);
        counts.retain(|&(_, variable, reach)| {
            reach > abstraction.sharpness.get(&variable).copied().unwrap_or(0)
        });
        let greatest = counts.into_iter().max_by_key(|&(liberty, ..)| liberty);
        let is_blamed = path
            .involved
            .iter()
            .any(|part| !abstraction.shown.contains(part));
        *guesses += usize::from(!is_blamed && is_hurried);
        if *guesses <= MOST_GUESSES
            && greatest.is_none_or(|(liberty, ..)| liberty == Liberty::Passes)
        {
            let parts = self.parts_to_show(abstraction, path)?;
            if !parts.is_empty() {
                abstraction.shown.extend(parts);
                return Ok(true);
            }
        }
        abstraction
            .sharpness
            .extend(greatest.map(|(_, variable, reach)| (variable, reach)));
        Ok(greatest.is_some())
    }

    /// The shown variables that have merged values on the path, each with the liberty that the path
    /// takes with it and the reach to give it.
    fn merged_counts(
        &self,
        abstraction: &Abstraction,
        path: &Counterexample<'_>,
    ) -> Vec<(Liberty, VarIndex, u64)> {
        let (coding, parts) = (&path.blurred.space.coding, &self.prover.survey.parts);
        let of_cell = |cell| {
            let variable = coding.variable(cell);
            let part = parts
                .holding(variable)
                .filter(|part| abstraction.shown.contains(part))?;
            let liberty = path.liberty(cell, parts.all[part].role == Role::Core)?;
            // No reach short of the whole range makes a timer end in time.
            let reach = match liberty {
                Liberty::Lingers if self.round.reach > 0 => u64::MAX,
                _ => self.round.reach,
            };
            Some((liberty, variable, reach))
        };
        coding.cells().filter_map(of_cell).collect()
    }

    /// The hidden parts that are nearest to the path. Once all actors are shown, a path says enough
    /// to be tested, and these are the fewest that make it impossible; none if there are no such.
    fn parts_to_show(
        &self,
        abstraction: &Abstraction,
        path: &Counterexample<'_>,
    ) -> Result<Vec<PartId>, Stop> {
        let (d, all) = (self.prover.d, &self.prover.survey.parts);
        let mut parts = all.around(&path.involved);
        parts.retain(|part| !abstraction.shown.contains(part));
        if parts.iter().any(|&part| all.all[part].role == Role::Core) {
            let is_cheap = |&part: &PartId| all.all[part].role != Role::Contents;
            let blamed = path
                .involved
                .iter()
                .copied()
                .filter(|part| parts.contains(part));
            let blamed: Vec<PartId> = blamed.filter(is_cheap).collect();
            parts = if blamed.is_empty() { parts } else { blamed };
            parts.truncate(2 + abstraction.shown.len() / 8);
            return Ok(parts);
        }
        let refutes = |parts: &[PartId]| {
            let refuted = d.attempt(self.round.effort, || {
                let shown = abstraction.shown.iter().chain(parts).copied().collect();
                let view = path.blurred.view_from(&shown, &path.states);
                let reached = d.closure(&self.origin(&view), &view.moves(), &path.states);
                !d.meet(&reached, &self.hazard_in(&view))
            });
            refuted.map(|refuted| refuted == Some(true))
        };
        if !refutes(&parts)? {
            return Ok(Vec::new());
        }
        minimise(&mut parts, refutes)?;
        Ok(parts)
    }

    /// Drops the parts without which no hazard is met within the horizon. Says whether it did.
    fn thin(&self, abstraction: &mut Abstraction, horizon: u64) -> Result<bool, Stop> {
        let parts = &self.prover.survey.parts;
        let cores = self.hazard.actors(self.prover.survey.program).into_iter();
        let mut shown = parts.around(&cores.map(|actor| parts.cores[actor]).collect::<Vec<_>>());
        shown.retain(|part| abstraction.shown.contains(part));
        minimise(&mut shown, |fewer| {
            let fewer = Abstraction {
                shown: fewer.iter().copied().collect(),
                ..abstraction.clone()
            };
            let (ending, _) = self.explore(&fewer, horizon, |_, ending| ending)?;
            Ok(matches!(ending, Some(Ending::Safe(_) | Ending::Unfinished)))
        })?;
        let before = std::mem::replace(&mut abstraction.shown, shown.into_iter().collect());
        Ok(abstraction.shown.len() < before.len())
    }

    fn origin(&self, view: &View<'_>) -> Set {
        let space = &view.blurred.space;
        self.start.map_or_else(
            || view.initial(),
            |cells| {
                let codes = space
                    .coding
                    .codes(cells)
                    .expect("no value escapes its domain");
                space.coding.only(space.d, &codes, &view.bits)
            },
        )
    }

    fn hazard_in(&self, view: &View<'_>) -> Set {
        view.of_states(&self.hazard.states(&view.blurred.space))
    }

    /// `None` if it was too much work. Beside that, the ticks that were searched.
    fn explore<T>(
        &self,
        abstraction: &Abstraction,
        horizon: u64,
        conclude: impl FnOnce(&View<'_>, Ending) -> T,
    ) -> Result<(Option<T>, u64), Stop> {
        let d = self.prover.d;
        let blurred = self.prover.blurred(&abstraction.sharpness)?;
        let mut searched = 0;
        let concluded = d.attempt(self.round.effort, || {
            let view = blurred.view(&abstraction.shown);
            let hazard = self.hazard_in(&view);
            let ending = match d.is_empty(&hazard) {
                true => Ending::Safe(d.all.clone()),
                false => view.search(&self.origin(&view), &hazard, horizon, &mut searched),
            };
            conclude(&view, ending)
        })?;
        Ok((concluded, searched))
    }

    fn search(&self, abstraction: &Abstraction) -> Result<(Outcome<'p>, u64), Stop> {
        let blurred = self.prover.blurred(&abstraction.sharpness)?;
        let (outcome, searched) =
            self.explore(abstraction, u64::MAX, |view, ending| match ending {
                Ending::Safe(reached) => Outcome::Safe(reached),
                Ending::Unfinished => Outcome::TooLarge,
                Ending::Met(stages) => {
                    let graph = Graph::new(self.prover.d, &view.bits, view.moves());
                    let path =
                        graph.path_by_stages(&self.origin(view), &stages, &self.hazard_in(view));
                    path.map_or(Outcome::TooLarge, |path| {
                        Outcome::Met(Counterexample::new(blurred, view, self.hazard, &path))
                    })
                }
            })?;
        Ok((outcome.unwrap_or(Outcome::TooLarge), searched))
    }
}

/// Drops all that it can while the rest is enough, the last first.
fn minimise(
    parts: &mut Vec<PartId>,
    mut is_enough: impl FnMut(&[PartId]) -> Result<bool, Stop>,
) -> Result<(), Stop> {
    let (mut end, mut stride) = (parts.len(), 1);
    while end > 0 {
        let start = end.saturating_sub(stride);
        let fewer = [&parts[..start], &parts[end..]].concat();
        if is_enough(&fewer)? {
            (*parts, end, stride) = (fewer, start, 2 * stride);
        } else if stride > 1 {
            stride = 1;
        } else {
            end = start;
        }
    }
    Ok(())
}
