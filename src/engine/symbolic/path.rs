//! Shortest paths through a relation.

use std::collections::BTreeSet;

use super::diagram::{Bit, Diagrams, Relation, Set};

/// One state: the bits that are 1.
pub type Point = BTreeSet<Bit>;

/// The one state, as far as these bits tell.
pub fn only(d: &Diagrams<'_>, bits: &[Bit], point: &Point) -> Set {
    d.cube(bits.iter().map(|bit| (*bit, point.contains(bit))))
}

/// A relation, over some of the bits.
pub struct Graph<'g> {
    pub d: &'g Diagrams<'g>,
    pub bits: &'g [Bit],
    pub forward: Relation,
    pub backward: Relation,
}

impl<'g> Graph<'g> {
    pub fn new(d: &'g Diagrams<'g>, bits: &'g [Bit], forward: Relation) -> Self {
        Self {
            d,
            bits,
            backward: d.reverse(&forward),
            forward,
        }
    }

    pub fn only(&self, point: &Point) -> Set {
        only(self.d, self.bits, point)
    }

    /// A member of the set that is much like this state.
    pub fn pick(&self, set: &Set, like: &Point) -> Option<Point> {
        let differences = self.d.nearest(set, |bit| like.contains(&bit))?;
        Some(like ^ &Point::from_iter(differences))
    }

    /// A path into the goal, where each of `stages` is the closure of what the one before leads to,
    /// and the first is that of `from`. It need not be a shortest one, and is far cheaper to find:
    /// each search goes back from one state, and only through one stage.
    pub fn path_by_stages(&self, from: &Set, stages: &[Set], goal: &Set) -> Option<Vec<Point>> {
        let d = self.d;
        let back = Self {
            forward: self.backward.clone(),
            backward: self.forward.clone(),
            ..*self
        };
        let mut path = vec![self.pick(&d.and(stages.last()?, goal), &Point::new())?];
        for (position, stage) in stages.iter().enumerate().rev() {
            let here = self.only(&path.pop()?);
            let (earlier, within) = match position.checked_sub(1) {
                Some(before) => (&stages[before], d.or(&stages[before], stage)),
                None => (from, stage.clone()),
            };
            path.extend(back.path(&here, earlier, &within)?);
        }
        path.reverse();
        Some(path)
    }

    /// From one of the first set to one of the second, both included, without leaving `within`.
    pub fn path(&self, from: &Set, to: &Set, within: &Set) -> Option<Vec<Point>> {
        let d = self.d;
        let mut rings = Vec::new();
        let (mut ring, mut seen) = (from.clone(), from.clone());
        while !d.meet(&ring, to) {
            let next = d.without(&d.image(&ring, &self.forward, within), &seen);
            if d.is_empty(&next) || d.is_stopped() {
                return None;
            }
            seen = d.or(&seen, &next);
            rings.push(std::mem::replace(&mut ring, next));
        }
        let mut path = vec![self.pick(&d.and(&ring, to), &Point::new())?];
        for ring in rings.iter().rev() {
            let later = path.last()?;
            path.push(self.pick(&d.image(&self.only(later), &self.backward, ring), later)?);
        }
        path.reverse();
        (!d.is_stopped()).then_some(path)
    }
}
