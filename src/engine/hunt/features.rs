//! What makes a state new: a pair of values that no state had together before (Lipovetzky and
//! Geffner, "Width and serialization of classical planning problems", 2012).
//!
//! A long count is known by how far it is from a landmark, in powers of two. So each time that a
//! timer or a counter comes twice as close to changing a guard or breaking an assertion, the state
//! is new.

use crate::engine::board::Guide;
use crate::engine::exec::{Field, Layout};
use crate::program::{Landmarks, Program};

/// A cell with up to so many values has a feature for each.
const MOST_EXACT: u64 = 32;
/// A longer one has so many by its distance to a landmark,
const DISTANCES: usize = 32;
/// and so many by where it is in its range.
const STRETCHES: usize = 16;
/// The pairs of more features than this would not fit the processor's cache.
const MOST_FEATURES: usize = 4096;
/// Of each guide, so many waypoints are watched.
const WAYPOINTS: usize = 8;

pub type Feature = usize;

/// The features of one cell, of which it has one at a time.
struct Scale {
    field: Field,
    first: Feature,
    kind: ScaleKind,
}

enum ScaleKind {
    Exact,
    Distance(Vec<i64>),
    /// The bits that it leaves out.
    Stretch(u32),
}

impl Scale {
    fn feature(&self, state: &[u64]) -> Feature {
        self.first
            + match &self.kind {
                ScaleKind::Exact => self.field.raw(state) as usize,
                ScaleKind::Stretch(shift) => (self.field.raw(state) >> shift) as usize,
                ScaleKind::Distance(landmarks) => {
                    let value = self.field.get(state);
                    let distance = landmarks.iter().map(|mark| mark.abs_diff(value)).min();
                    (64 - distance.unwrap_or(0).leading_zeros() as usize).min(DISTANCES - 1)
                }
            }
    }
}

/// A state of a guide, as far as it is known.
struct Waypoint {
    known: Vec<u64>,
    state: Vec<u64>,
    /// The fewest bits in which a state has differed from it.
    nearest: u32,
}

pub struct Novelty {
    scales: Vec<Scale>,
    /// For each bit of a state: the scales that read it.
    readers: Vec<std::ops::Range<usize>>,
    /// The state that `present` tells of.
    last: Vec<u64>,
    /// A bit for each feature.
    present: Vec<u64>,
    /// For each feature: those that a state has had with it.
    paired: Vec<u64>,
    /// How often each feature has appeared.
    pub hits: Vec<u32>,
    appeared: Vec<Feature>,
    waypoints: Vec<Waypoint>,
}

impl Novelty {
    /// Where the cells are too many, it watches a random part of them.
    pub fn new(
        program: &Program,
        layout: &Layout,
        landmarks: &Landmarks,
        random: &mut fastrand::Rng,
    ) -> Self {
        let variables = program.variables.iter_enumerated();
        let cells =
            variables.flat_map(|(index, own)| (0..own.initial.len()).map(move |at| (index, at)));
        let mut cells: Vec<_> = cells
            .filter(|&(index, at)| layout.field(index, at).bits > 0)
            .collect();
        random.shuffle(&mut cells);
        let mut scales = Vec::new();
        let mut readers = vec![0..0; 64 * layout.width()];
        let mut count = 0;
        for (variable, at) in cells {
            let field = layout.field(variable, at);
            let span = program.variables[variable].range.span();
            let kinds = if span < MOST_EXACT {
                vec![(ScaleKind::Exact, span as usize + 1)]
            } else {
                let distance = ScaleKind::Distance([&landmarks.of[variable][..], &[0]].concat());
                let stretch = ScaleKind::Stretch(field.bits - STRETCHES.ilog2());
                vec![
                    (distance, DISTANCES.min(field.bits as usize + 1) + 1),
                    (stretch, STRETCHES),
                ]
            };
            if count + DISTANCES + STRETCHES > MOST_FEATURES {
                break;
            }
            let own = scales.len()..scales.len() + kinds.len();
            readers[64 * field.word + field.shift as usize..][..field.bits as usize].fill(own);
            for (kind, size) in kinds {
                scales.push(Scale {
                    field,
                    first: count,
                    kind,
                });
                count += size;
            }
        }
        // A landmark may lie outside its cell's range, and so be further than that is long.
        count += DISTANCES;
        let words = count.div_ceil(64);
        Self {
            scales,
            readers,
            last: vec![0; layout.width()],
            present: vec![0; words],
            paired: vec![0; count * words],
            hits: vec![0; count],
            appeared: Vec::new(),
            waypoints: Vec::new(),
        }
    }

    /// From now on, a state is also new if it is nearer to one of its waypoints than any before.
    pub fn follow(&mut self, guide: &Guide, layout: &Layout) {
        let stride = guide.waypoints.len().div_ceil(WAYPOINTS).max(1);
        for cells in guide.waypoints.iter().rev().step_by(stride) {
            let (mut known, mut state) = (vec![0; layout.width()], vec![0; layout.width()]);
            for (field, value) in layout.fields().iter().zip(cells) {
                // The guide's program may have narrower ranges.
                if let Some(raw) = value
                    .constant()
                    .and_then(|value| value.checked_sub(field.low))
                {
                    field.set_raw(&mut known, field.mask());
                    field.set_raw(&mut state, raw as u64 & field.mask());
                }
            }
            self.waypoints.push(Waypoint {
                known,
                state,
                nearest: u32::MAX,
            });
        }
    }

    /// A walk starts here.
    pub fn jump_to(&mut self, state: &[u64]) {
        self.present.fill(0);
        for scale in &self.scales {
            let feature = scale.feature(state);
            self.present[feature / 64] |= 1 << (feature % 64);
        }
        self.last.copy_from_slice(state);
    }

    /// The walk goes on to this state. If that is new, gives the rarest feature that made it so.
    pub fn step_to(&mut self, state: &[u64]) -> Option<Feature> {
        self.appeared.clear();
        for (word, (new, old)) in state.iter().zip(&self.last).enumerate() {
            let mut changed = new ^ old;
            while changed != 0 {
                let readers = self.readers[64 * word + changed.trailing_zeros() as usize].clone();
                changed &= changed - 1;
                for scale in &self.scales[readers] {
                    changed &= !(scale.field.mask() << scale.field.shift);
                    let (before, after) = (scale.feature(&self.last), scale.feature(state));
                    if before != after {
                        self.present[before / 64] &= !(1 << (before % 64));
                        self.present[after / 64] |= 1 << (after % 64);
                        self.appeared.push(after);
                    }
                }
            }
        }
        self.last.copy_from_slice(state);
        let words = self.present.len();
        let mut rarest: Option<Feature> = None;
        for &feature in &self.appeared {
            self.hits[feature] = self.hits[feature].saturating_add(1);
            let mut fresh = 0;
            for (paired, present) in self.paired[feature * words..].iter_mut().zip(&self.present) {
                fresh |= present & !*paired;
                *paired |= present;
            }
            if fresh != 0 && rarest.is_none_or(|rarest| self.hits[feature] < self.hits[rarest]) {
                rarest = Some(feature);
            }
        }
        for waypoint in &mut self.waypoints {
            let words = state.iter().zip(&waypoint.state).zip(&waypoint.known);
            let distance = words
                .map(|((own, other), known)| ((own ^ other) & known).count_ones())
                .sum();
            if distance < waypoint.nearest {
                waypoint.nearest = distance;
                // No scale has this one, so it stays the rarest of all.
                rarest = Some(self.hits.len() - 1);
            }
        }
        rarest
    }

    /// The features that the state has.
    pub fn present(&self) -> impl Iterator<Item = Feature> {
        self.scales.iter().map(|scale| scale.feature(&self.last))
    }
}
