//! A view's way to a hazard, and what on it the design could not do.

use std::rc::Rc;

use indexmap::IndexSet;

use super::hazard::Hazard;
use super::view::{Blurred, View};
use crate::engine::symbolic::diagram::{Bit, Set};
use crate::engine::symbolic::parts::{PartId, Role};
use crate::engine::symbolic::path::{Point, only};
use crate::lang::Interval;

/// For each state of a path: what each cell may hold.
pub type Waypoints = Vec<Vec<Interval>>;

pub struct Counterexample<'p> {
    pub blurred: Rc<Blurred<'p>>,
    /// All its states, as one set.
    pub states: Set,
    pub waypoints: Waypoints,
    /// For each step: whether it is a tick.
    is_tick: Vec<bool>,
    /// The parts that are most likely to be to blame, the likeliest first.
    pub involved: Vec<PartId>,
}

/// How a path treats the merged values of a cell.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Liberty {
    /// It has them at some time.
    Passes,
    /// It counts its way out of them, and there are so many.
    Hurries(u64),
    /// It keeps them for more ticks than there are values, which no timer can.
    Lingers,
}

impl<'p> Counterexample<'p> {
    /// Each step is put down to the whole state that is least unusual. Involved are the data that
    /// the hazard reads, the actors that step, and the hidden parts that are unusual there.
    pub fn new(
        blurred: Rc<Blurred<'p>>,
        view: &View<'_>,
        hazard: Hazard<'_>,
        points: &[Point],
    ) -> Self {
        let Blurred { space, survey, .. } = view.blurred;
        let (d, coding, parts) = (space.d, &space.coding, &survey.parts);
        let states: Vec<Set> = points
            .iter()
            .map(|point| only(d, &view.bits, point))
            .collect();
        let usual = coding
            .codes(&survey.usual)
            .expect("the usual values are seen");
        let part_of = |bit: Bit| parts.holding(coding.owner(bit)?);
        let unusual = |states: &Set| {
            let bits = d.nearest(states, |bit| coding.bit_of(&usual, bit));
            bits.into_iter()
                .flatten()
                .filter(|&bit| !view.shows(bit))
                .filter_map(part_of)
        };

        let actors = hazard.actors(survey.program);
        let mut involved: IndexSet<PartId> =
            actors.iter().map(|&actor| parts.cores[actor]).collect();
        let hazard = hazard.states(space);
        // Every step reads who may run, so it says little that the cores are read.
        let read = d.support(&hazard).into_iter().filter_map(part_of);
        involved.extend(read.filter(|&part| parts.all[part].role != Role::Core));
        let last = states.last().expect("a path has a state");
        involved.extend(unusual(
            &d.and(&d.and(last, &view.blurred.invariant), &hazard),
        ));
        let mut is_tick = vec![false; states.len() - 1];
        for ([from, to], is_tick) in states.array_windows().zip(&mut is_tick).rev() {
            let causes = view.causes(from, to).map(|(actor, states)| {
                let own = parts.cores.get(actor).copied();
                *is_tick |= own.is_none();
                own.into_iter()
                    .chain(unusual(&states))
                    .collect::<IndexSet<_>>()
            });
            involved.extend(causes.min_by_key(IndexSet::len).into_iter().flatten());
        }

        let is_shown = |cell| {
            coding
                .code_bits(cell)
                .into_iter()
                .all(|bit| view.shows(bit))
        };
        let shown: Vec<bool> = coding.cells().map(is_shown).collect();
        let values = |point: &Point| {
            let codes = coding.spelt(point.iter().copied());
            let values = coding.values(&codes).zip(&shown);
            values
                .map(|(values, &is_shown)| if is_shown { values } else { Interval::ALL })
                .collect()
        };
        Self {
            states: d.any(&states),
            waypoints: points.iter().map(values).collect(),
            is_tick,
            involved: involved.into_iter().collect(),
            blurred,
        }
    }

    /// The greatest that it takes with a cell that is shown.
    pub fn liberty(&self, cell: usize, is_timer: bool) -> Option<Liberty> {
        let mut ticks = 0;
        let steps = self.waypoints.array_windows().zip(&self.is_tick);
        let of_step = |([from, to], &is_tick): (&[Vec<Interval>; 2], &bool)| {
            let (from, to) = (from[cell], to[cell]);
            ticks = if from == to {
                ticks + u64::from(is_tick && is_timer)
            } else {
                0
            };
            let is_next = from.low.abs_diff(to.high) == 1 || from.high.abs_diff(to.low) == 1;
            match from.span() {
                0 => (to.span() > 0).then_some(Liberty::Passes),
                span if ticks > span => Some(Liberty::Lingers),
                span if from != to && is_next => Some(Liberty::Hurries(span)),
                _ => Some(Liberty::Passes),
            }
        };
        let first = (self.waypoints[0][cell].span() > 0).then_some(Liberty::Passes);
        steps.map(of_step).fold(first, Option::max)
    }
}
