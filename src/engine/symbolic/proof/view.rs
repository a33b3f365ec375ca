//! One over-approximation of a program: some parts are hidden, and long counts are known only near
//! their landmarks.
//!
//! A hidden part may hold anything that its actor's own invariant allows, afresh at every step
//! (Kurshan, "Computer-aided verification of coordinating processes", 1994). So every run of the
//! program that stays within the domains is matched by a run of the view.

use std::collections::{BTreeMap, BTreeSet};

use crate::engine::symbolic::diagram::{Bit, Relation, Set};
use crate::engine::symbolic::execute::Move;
use crate::engine::symbolic::parts::PartId;
use crate::engine::symbolic::space::Space;
use crate::engine::symbolic::survey::Survey;
use crate::program::VarIndex;
use crate::search::Stop;

/// An actor whose own states take more work than this gets no invariant.
const WORK_AN_INVARIANT: u64 = 1 << 18;

/// The long variables whose `Precision::reach` is above 0.
pub type Sharpness = BTreeMap<VarIndex, u64>;

/// The program at one sharpness, with every part still shown.
pub struct Blurred<'b> {
    pub space: Space<'b>,
    pub survey: &'b Survey<'b>,
    /// It holds in every reachable state, and speaks of each actor's own variables apart.
    pub invariant: Set,
    /// For each actor, and last for the clock: its moves from where the invariant holds.
    moves: Vec<Relation>,
    /// For each of those: the bits that it may change.
    written: Vec<BTreeSet<Bit>>,
}

pub struct View<'v> {
    pub blurred: &'v Blurred<'v>,
    /// Sorted.
    pub bits: Vec<Bit>,
    /// The others, to quantify over.
    unseen: Set,
    /// For each actor, and last for the clock.
    moves: Vec<Relation>,
    /// All but the clock's.
    others: Relation,
}

/// Where a search of a view ended.
pub enum Ending {
    /// No state of this set, which is closed under the view's moves, is a hazard.
    Safe(Set),
    /// A hazard is met in the last of these sets, of which there is one for each tick.
    Met(Vec<Set>),
    /// None is met within the horizon.
    Unfinished,
}

impl<'b> Blurred<'b> {
    pub fn new(space: Space<'b>, survey: &'b Survey<'b>) -> Result<Self, Stop> {
        let d = space.d;
        let actors = 0..=survey.program.clock_actor();
        let mut written = vec![BTreeSet::new(); actors.end() + 1];
        for own in &space.behaviour.moves {
            written[own.label.actor()].extend(&own.written);
        }
        let mut blurred = Self {
            moves: actors
                .map(|actor| space.moves(|label| label.actor() == actor))
                .collect(),
            invariant: d.all.clone(),
            space,
            survey,
            written,
        };
        let parts = &survey.parts;
        // The second round has the first round's invariants for the other actors.
        for _ in 0..2 {
            let mut invariant = blurred.invariant.clone();
            for &core in &parts.cores {
                let own: BTreeSet<PartId> = parts
                    .all
                    .indices()
                    .filter(|&part| parts.leader(part) == core)
                    .collect();
                for shown in [own, [core].into()] {
                    let reached =
                        d.attempt(WORK_AN_INVARIANT, || blurred.view(&shown).reachable())?;
                    if let Some(reached) = reached {
                        invariant = d.and(&invariant, &reached);
                        break;
                    }
                }
            }
            for moves in &mut blurred.moves {
                *moves = d.guarded(moves, &invariant);
            }
            blurred.invariant = invariant;
        }
        d.check().map(|()| blurred)
    }

    pub fn view(&self, shown: &BTreeSet<PartId>) -> View<'_> {
        self.view_from(shown, &self.space.d.all)
    }

    /// It has only the moves that start in these states.
    pub fn view_from(&self, shown: &BTreeSet<PartId>, sources: &Set) -> View<'_> {
        let (d, coding) = (self.space.d, &self.space.coding);
        let variables = shown
            .iter()
            .flat_map(|&part| &self.survey.parts.all[part].variables);
        let variables: BTreeSet<VarIndex> = variables.copied().collect();
        let cells = coding
            .cells()
            .filter(|&cell| variables.contains(&coding.variable(cell)));
        let bits: BTreeSet<Bit> = cells.flat_map(|cell| coding.code_bits(cell)).collect();
        let unseen = d.bits((0..self.survey.places.bits).filter(|bit| !bits.contains(bit)));
        let seen_of = |actor: usize| match self.written[actor].is_disjoint(&bits) {
            true => d.union([]),
            false => d.hiding(&d.guarded(&self.moves[actor], sources), &unseen),
        };
        let clock = self.survey.program.clock_actor();
        let moves: Vec<Relation> = (0..=clock).map(seen_of).collect();
        View {
            blurred: self,
            others: d.union(&moves[..clock]),
            moves,
            bits: bits.iter().copied().collect(),
            unseen: unseen.clone(),
        }
    }
}

impl View<'_> {
    /// The view's states that stand for some of these.
    pub fn of_states(&self, states: &Set) -> Set {
        let d = self.blurred.space.d;
        d.exists(&d.and(states, &self.blurred.invariant), &self.unseen)
    }

    pub fn of_moves(&self, moves: &Relation) -> Relation {
        self.blurred.space.d.hiding(moves, &self.unseen)
    }

    /// Whether the move can change what is shown.
    pub fn sees(&self, own: &Move) -> bool {
        own.written.iter().any(|&bit| self.shows(bit))
    }

    pub fn shows(&self, bit: Bit) -> bool {
        self.bits.binary_search(&bit).is_ok()
    }

    pub fn initial(&self) -> Set {
        self.of_states(&self.blurred.space.initial)
    }

    fn ticks(&self) -> &Relation {
        self.moves.last().expect("the clock has its moves")
    }

    pub fn moves(&self) -> Relation {
        self.blurred.space.d.union([self.ticks(), &self.others])
    }

    /// For each actor that can lead from the one state of the view to the other: the whole states
    /// in which it does.
    pub fn causes(&self, from: &Set, to: &Set) -> impl Iterator<Item = (usize, Set)> {
        let d = self.blurred.space.d;
        let able = (0..self.moves.len())
            .filter(move |&actor| !d.is_empty(&d.image(from, &self.moves[actor], to)));
        able.map(move |actor| {
            (
                actor,
                d.image(to, &d.reverse(&self.blurred.moves[actor]), from),
            )
        })
    }

    pub fn reachable(&self) -> Set {
        let d = self.blurred.space.d;
        d.closure(&self.initial(), &self.moves(), &d.all)
    }

    /// Searches tick by tick. `searched` counts the ticks that are done, even if the work is
    /// abandoned.
    pub fn search(&self, from: &Set, hazard: &Set, horizon: u64, searched: &mut u64) -> Ending {
        let d = self.blurred.space.d;
        // Only the states in which a tick begins are kept. Those met before stay in `first`, since
        // a diagram without them is larger.
        let (mut all_first, mut first) = (d.none.clone(), from.clone());
        let mut stages = Vec::new();
        while *searched < horizon && !d.is_stopped() {
            if d.is_empty(&d.without(&first, &all_first)) {
                return Ending::Safe(d.closure(&all_first, &self.others, &d.all));
            }
            let now = stages.push_mut(d.closure(&first, &self.others, &d.all));
            if d.meet(now, hazard) {
                return Ending::Met(stages);
            }
            all_first = d.or(&all_first, &first);
            first = d.image(now, self.ticks(), &d.all);
            *searched += u64::from(!d.is_stopped());
        }
        Ending::Unfinished
    }
}
