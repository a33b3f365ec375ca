//! Proofs by over-approximation, for designs whose states are too many even for a diagram.
//!
//! Each hazard gets a view of its own. What a view cannot reach, the program cannot; what it can
//! reach shows nothing, and serves only to guide the walks.

mod agenda;
mod counterexample;
mod hazard;
mod refine;
mod termination;
mod view;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

pub use agenda::prove;
use hazard::Hazard;
use oxc_index::IndexVec;
pub use refine::Round;
use refine::{Abstraction, Attempt, Refinement};
use view::{Blurred, Sharpness};

use super::coding::Coding;
use super::diagram::{Diagrams, Set};
use super::domain::{Domain, Precision, Seen};
use super::space::Space;
use super::survey::Survey;
use crate::program::{Landmarks, VarIndex};
use crate::search::{Stop, Watch};

/// A variable with fewer values is shown exactly, or not at all.
const FEWEST_LONG: u64 = if cfg!(test) { 3 } else { 13 };
const MOST_KEPT: usize = 16;
/// A domain grows so often before a proof is sought that it need not.
const FREE_GROWTHS: u32 = 4;
const FOR_ESCAPES: Round = Round {
    reach: 0,
    effort: if cfg!(test) { 1 << 12 } else { 1 << 22 },
};

pub struct Prover<'p> {
    d: &'p Diagrams<'p>,
    survey: &'p Survey<'p>,
    landmarks: Landmarks,
    seen: IndexVec<VarIndex, Seen>,
    /// No reachable step leaves the domains.
    is_closed: bool,
    /// Views that were searched to the end, each with all that it reaches.
    searched: RefCell<Vec<(Abstraction, Set)>>,
    /// The last that was used comes last.
    kept: RefCell<Vec<(Sharpness, Rc<Blurred<'p>>)>>,
}

/// States from which a watch can never be met.
pub struct Trap<'p> {
    blurred: Rc<Blurred<'p>>,
    states: Set,
}

impl Trap<'_> {
    /// For a reachable state.
    pub fn holds(&self, cells: &[i64]) -> bool {
        let Space { d, coding, .. } = &self.blurred.space;
        let codes = coding.codes(cells);
        codes.is_some_and(|codes| d.contains(&self.states, |bit| coding.bit_of(&codes, bit)))
    }
}

impl<'p> Prover<'p> {
    pub fn new(d: &'p Diagrams<'p>, survey: &'p Survey<'p>) -> Self {
        Self {
            d,
            survey,
            landmarks: Landmarks::new(survey.program),
            seen: survey.seen.clone(),
            is_closed: false,
            searched: RefCell::default(),
            kept: RefCell::default(),
        }
    }

    fn is_long(&self, variable: VarIndex) -> bool {
        let seen = &self.seen[variable];
        let at = |reach| Domain::new(seen, Some(self.precision(variable, reach)));
        seen.hull().span() >= FEWEST_LONG
            && !self.landmarks.is_index[variable]
            && !self.survey.is_standing[variable]
            && at(0) != Domain::new(seen, None)
    }

    fn precision(&self, variable: VarIndex, reach: u64) -> Precision<'_> {
        Precision {
            landmarks: &self.landmarks.of[variable],
            reach,
        }
    }

    fn blurred(&self, sharpness: &Sharpness) -> Result<Rc<Blurred<'p>>, Stop> {
        let mut kept = self.kept.borrow_mut();
        let entry = match kept.iter().position(|(own, _)| own == sharpness) {
            Some(position) => kept.remove(position),
            None => {
                let domains = self.seen.iter_enumerated().map(|(variable, seen)| {
                    let reach = sharpness.get(&variable).copied().unwrap_or(0);
                    Domain::new(
                        seen,
                        self.is_long(variable)
                            .then(|| self.precision(variable, reach)),
                    )
                });
                let coding = Coding::new(&self.survey.places, domains.collect());
                let space = Space::new(self.d, self.survey, coding)?;
                (
                    sharpness.clone(),
                    Rc::new(Blurred::new(space, self.survey)?),
                )
            }
        };
        if kept.len() == MOST_KEPT {
            kept.remove(0);
        }
        Ok(Rc::clone(&kept.push_mut(entry).1))
    }

    fn attempt(
        &self,
        hazard: Hazard<'_>,
        start: Option<&[i64]>,
        round: Round,
    ) -> Result<Attempt, Stop> {
        let searched = self.searched.borrow().clone();
        for (abstraction, reached) in searched
            .into_iter()
            .rev()
            .take(MOST_KEPT)
            .filter(|_| start.is_none())
        {
            let blurred = self.blurred(&abstraction.sharpness)?;
            let is_safe = self.d.attempt(round.effort, || {
                let possible = self
                    .d
                    .and(&hazard.states(&blurred.space), &blurred.invariant);
                !self.d.meet(&possible, &reached)
            })?;
            if is_safe == Some(true) {
                return Ok(Attempt::Proved(abstraction, reached));
            }
        }
        let refinement = Refinement {
            prover: self,
            hazard,
            start,
            round,
        };
        let attempt = refinement.run()?;
        if let (Attempt::Proved(abstraction, reached), None) = (&attempt, start) {
            self.searched
                .borrow_mut()
                .push((abstraction.clone(), reached.clone()));
        }
        Ok(attempt)
    }

    /// Grows the domains until it is proved that no reachable step leaves them.
    fn close_domains(&mut self) -> Result<(), Stop> {
        while !self.is_closed {
            let coarse = self.blurred(&Sharpness::new())?;
            let escaping = coarse.space.escaping(&coarse.invariant);
            self.d.check()?;
            // A task's standing is kept small, since relations grow steeply with it.
            let is_free = |variable: &VarIndex| {
                let free = if self.survey.is_standing[*variable] {
                    1
                } else {
                    FREE_GROWTHS
                };
                self.seen[*variable].growths() < free
            };
            let mut growing: BTreeSet<VarIndex> =
                escaping.keys().copied().filter(is_free).collect();
            if growing.is_empty() {
                for &variable in escaping.keys() {
                    if !matches!(
                        self.attempt(Hazard::Escape(variable), None, FOR_ESCAPES)?,
                        Attempt::Proved(..)
                    ) {
                        growing.insert(variable);
                    }
                }
            }
            self.is_closed = growing.is_empty();
            for variable in growing {
                self.seen[variable].grow(&escaping[&variable]);
                self.kept.get_mut().clear();
                self.searched.get_mut().clear();
            }
        }
        Ok(())
    }

    /// A trap that holds this reachable state, if one can be found.
    pub fn trap(
        &mut self,
        cells: &[i64],
        watch: Watch,
        round: Round,
    ) -> Result<Option<Trap<'p>>, Stop> {
        self.close_domains()?;
        Ok(
            match self.attempt(Hazard::Meeting(watch), Some(cells), round)? {
                Attempt::Proved(abstraction, states) => Some(Trap {
                    blurred: self.blurred(&abstraction.sharpness)?,
                    states,
                }),
                Attempt::Met(..) | Attempt::TooLarge(_) => None,
            },
        )
    }
}
