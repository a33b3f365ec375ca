//! Sets of states, and relations between them, as binary decision diagrams.
//!
//! Each bit of a state has two levels: its value, and below that whether a move flips it. A
//! relation has no node for a flip that does not happen, so what a step leaves alone costs nothing,
//! and the relations of all steps can be joined into one.
//!
//! Once a limit is met, every operation gives nonsense at once. So **nothing is concluded from a
//! diagram without a later `Diagrams::check`**.

mod meter;
mod nodes;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use meter::{BYTES_A_NODE, Meter};
use nodes::{Borrowed, Connective, Nodes, Owned, with_nodes};
use oxidd::bdd::{BDDFunction, BDDManagerRef};
use oxidd::{BooleanFunction, Function, LevelNo, Manager, ManagerRef};

use crate::search::{Budget, Stop};

const BYTES_A_CACHE_ENTRY: u64 = 20;

const MOST_CACHE_ENTRIES: u64 = if cfg!(test) { 1 << 14 } else { 1 << 23 };
const MOST_NODES: u64 = if cfg!(test) { 1 << 22 } else { 1 << 30 };
/// OxiDD takes room for nodes in chunks.
const FEWEST_NODES: u64 = 1 << 18;

/// A position in the order of the diagrams.
pub type Bit = u32;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Set(BDDFunction);

#[derive(Clone, PartialEq, Eq)]
pub struct Relation(BDDFunction);

pub struct Diagrams<'b> {
    manager: BDDManagerRef,
    meter: Meter<'b>,
    pub none: Set,
    pub all: Set,
}

impl<'b> Diagrams<'b> {
    /// They use no more bytes than `room` has at the time. It may grow as far as the budget's.
    pub fn new(budget: &'b Budget<'b>, room: &'b AtomicU64, bits: Bit) -> Result<Self, Stop> {
        let memory = budget.limits.max_memory;
        let cache_entries =
            (room.load(Relaxed) / 4 / BYTES_A_CACHE_ENTRY).clamp(1, MOST_CACHE_ENTRIES);
        let cache_entries = 1 << cache_entries.ilog2();
        let cache_bytes = cache_entries * BYTES_A_CACHE_ENTRY;
        let nodes = memory.saturating_sub(cache_bytes) / BYTES_A_NODE;
        if nodes < FEWEST_NODES {
            return Err(Stop::Memory);
        }
        let nodes = nodes.min(MOST_NODES) as usize;
        let manager = oxidd::bdd::new_manager(nodes, cache_entries as usize, 1);
        manager.with_manager_exclusive(|manager| manager.add_vars(2 * bits));
        let (none, all) = manager
            .with_manager_shared(|manager| (BDDFunction::f(manager), BDDFunction::t(manager)));
        Ok(Self {
            manager,
            meter: Meter::new(budget, room, cache_bytes, nodes),
            none: Set(none),
            all: Set(all),
        })
    }

    /// Fails if any operation so far was cut short.
    pub fn check(&self) -> Result<(), Stop> {
        self.meter.check()
    }

    pub fn is_stopped(&self) -> bool {
        self.meter.is_stopped()
    }

    /// Ends all work, because the design has something that diagrams cannot hold.
    pub fn refuse(&self, reason: &str) {
        self.meter.halt(Stop::Other(reason.to_owned()));
    }

    /// `None` if the work takes more than so many operations, or more memory than there is. It is
    /// then abandoned, and other work can go on.
    pub fn attempt<T>(&self, effort: u64, work: impl FnOnce() -> T) -> Result<Option<T>, Stop> {
        let done = self.meter.attempt(effort, work);
        self.check().map(|()| done)
    }

    /// The operations so far that the cache did not answer.
    pub fn work(&self) -> u64 {
        self.meter.work()
    }

    pub fn peak_bytes(&self) -> u64 {
        self.meter.peak_bytes()
    }

    fn read<T, const N: usize>(
        &self,
        operands: [&BDDFunction; N],
        work: impl for<'m, 'id> FnOnce(&Nodes<'m, 'id>, [Borrowed<'_, 'id>; N]) -> T,
    ) -> T {
        self.manager.with_manager_shared(|manager| {
            let operands = operands.map(|operand| operand.as_edge(manager));
            with_nodes(manager, &self.meter, |nodes| work(nodes, operands))
        })
    }

    fn make<const N: usize>(
        &self,
        operands: [&BDDFunction; N],
        work: impl for<'m, 'id> FnOnce(&Nodes<'m, 'id>, [Borrowed<'_, 'id>; N]) -> Owned<'m, 'id>,
    ) -> BDDFunction {
        self.read(operands, |nodes, operands| {
            BDDFunction::from_edge(nodes.manager, work(nodes, operands).into_edge())
        })
    }

    pub fn constant(&self, value: bool) -> Set {
        if value { &self.all } else { &self.none }.clone()
    }

    pub fn is_empty(&self, set: &Set) -> bool {
        *set == self.none
    }

    /// The conjunction of levels, each with a value.
    fn cube_of_levels(&self, mut levels: Vec<(LevelNo, bool)>) -> Set {
        levels.sort_unstable();
        Set(self.make([], |nodes, []| {
            let above = |below, &(level, value)| nodes.literal(level, value, below);
            levels.iter().rev().fold(nodes.constant(true), above)
        }))
    }

    /// The states in which each of these bits has its value.
    pub fn cube(&self, values: impl IntoIterator<Item = (Bit, bool)>) -> Set {
        let levels = values.into_iter().map(|(bit, value)| (2 * bit, value));
        self.cube_of_levels(levels.collect())
    }

    /// To quantify over these bits, and over their flips.
    pub fn bits(&self, bits: impl IntoIterator<Item = Bit>) -> Set {
        let levels = bits
            .into_iter()
            .flat_map(|bit| [(2 * bit, true), (2 * bit + 1, true)]);
        self.cube_of_levels(levels.collect())
    }

    pub fn bit(&self, bit: Bit) -> Set {
        self.cube([(bit, true)])
    }

    fn apply(&self, connective: Connective, a: &Set, b: &Set) -> Set {
        Set(self.make([&a.0, &b.0], |nodes, [a, b]| nodes.apply(connective, a, b)))
    }

    pub fn and(&self, a: &Set, b: &Set) -> Set {
        self.apply(Connective::And, a, b)
    }

    pub fn or(&self, a: &Set, b: &Set) -> Set {
        self.apply(Connective::Or, a, b)
    }

    pub fn xor(&self, a: &Set, b: &Set) -> Set {
        self.apply(Connective::Xor, a, b)
    }

    pub fn without(&self, a: &Set, b: &Set) -> Set {
        self.apply(Connective::AndNot, a, b)
    }

    pub fn not(&self, set: &Set) -> Set {
        self.without(&self.all, set)
    }

    pub fn any<'s>(&self, sets: impl IntoIterator<Item = &'s Set>) -> Set {
        (sets.into_iter()).fold(self.none.clone(), |any, set| self.or(&any, set))
    }

    pub fn meet(&self, a: &Set, b: &Set) -> bool {
        !self.is_empty(&self.and(a, b))
    }

    pub fn select(&self, condition: &Set, then: &Set, otherwise: &Set) -> Set {
        if then == otherwise {
            return then.clone();
        }
        let operands = [&condition.0, &then.0, &otherwise.0];
        Set(self.make(operands, |nodes, [c, t, o]| nodes.select(c, t, o)))
    }

    /// `bits` is a cube of ones.
    pub fn exists(&self, set: &Set, bits: &Set) -> Set {
        Set(self.make([&set.0, &bits.0], |nodes, [f, bits]| nodes.exists(f, bits)))
    }

    /// Where the bit's flip gives it the value.
    pub fn becomes(&self, bit: Bit, value: &Set) -> Set {
        let flips = self.cube_of_levels(vec![(2 * bit + 1, true)]);
        self.not(&self.xor(&flips, &self.xor(&self.bit(bit), value)))
    }

    /// From a function of bits, and of what the `written` bits become. All others stay.
    pub fn relation(&self, moves: &Set, written: &[Bit]) -> Relation {
        let flips = self.cube_of_levels(written.iter().map(|bit| (2 * bit + 1, true)).collect());
        Relation(self.make([&moves.0, &flips.0], |nodes, [f, g]| nodes.suppress(f, g)))
    }

    pub fn union<'r>(&self, relations: impl IntoIterator<Item = &'r Relation>) -> Relation {
        let join = |a: Relation, b: &Relation| {
            Relation(self.make([&a.0, &b.0], |nodes, [a, b]| nodes.union(a, b)))
        };
        (relations.into_iter()).fold(Relation(self.none.0.clone()), join)
    }

    /// The moves that start in the set.
    pub fn guarded(&self, relation: &Relation, set: &Set) -> Relation {
        Relation(self.make([&relation.0, &set.0], |nodes, [r, s]| nodes.guard(r, s)))
    }

    /// Each move also takes these bits from one value to the next. They are sorted, and lie above
    /// all of the relation's.
    pub fn also(&self, changes: &[(Bit, [bool; 2])], relation: &Relation) -> Relation {
        Relation(self.make([&relation.0], |nodes, [relation]| {
            let above = |below, &(bit, [from, to]): &(Bit, [bool; 2])| {
                let below = match from == to {
                    true => below,
                    false => nodes.relation_node(2 * bit + 1, nodes.constant(false), below),
                };
                nodes.literal(2 * bit, from, below)
            };
            changes.iter().rev().fold(nodes.own(relation), above)
        }))
    }

    /// The moves of the other bits, where these may have any values. `bits` is from `Self::bits`.
    pub fn hiding(&self, relation: &Relation, bits: &Set) -> Relation {
        Relation(self.make([&relation.0, &bits.0], |nodes, [r, bits]| {
            nodes.hide(r, bits)
        }))
    }

    pub fn reverse(&self, relation: &Relation) -> Relation {
        Relation(self.make([&relation.0], |nodes, [r]| nodes.reverse(r)))
    }

    /// The states of `within` that one move leads to.
    pub fn image(&self, set: &Set, relation: &Relation, within: &Set) -> Set {
        let operands = [&set.0, &relation.0, &within.0];
        Set(self.make(operands, |nodes, [s, r, w]| nodes.image(s, r, w)))
    }

    /// The states of the set that lie in `within`, and all that they lead to without leaving it.
    pub fn closure(&self, set: &Set, relation: &Relation, within: &Set) -> Set {
        let set = self.and(set, within);
        let operands = [&set.0, &relation.0, &within.0];
        Set(self.make(operands, |nodes, [s, r, w]| nodes.closure(s, r, w)))
    }

    /// Follows the set down, by the value that each bit should have where it can. Gives the bits
    /// that had to have the other. `None` if the set is empty.
    pub fn nearest(&self, set: &Set, wish: impl Fn(Bit) -> bool) -> Option<Vec<Bit>> {
        let differences = self.read([&set.0, &self.none.0], |nodes, [mut edge, none]| {
            let mut differences = Vec::new();
            while nodes.level(edge) != LevelNo::MAX {
                let level = nodes.level(edge);
                let (branches, wished) = (nodes.branches(edge, level), wish(level / 2));
                let is_refused = branches[usize::from(wished)] == none;
                differences.extend(is_refused.then_some(level / 2));
                edge = branches[usize::from(wished != is_refused)];
            }
            differences
        });
        (!self.is_empty(set)).then_some(differences)
    }

    pub fn contains(&self, set: &Set, value: impl Fn(Bit) -> bool) -> bool {
        self.read([&set.0, &self.all.0], |nodes, [mut edge, all]| {
            while nodes.level(edge) != LevelNo::MAX {
                let level = nodes.level(edge);
                edge = nodes.branches(edge, level)[usize::from(value(level / 2))];
            }
            edge == all
        })
    }

    /// The bits that the set depends on.
    pub fn support(&self, set: &Set) -> BTreeSet<Bit> {
        self.read([&set.0], |nodes, [root]| {
            let (mut pending, mut seen) = (vec![root], HashSet::new());
            let mut bits = BTreeSet::new();
            while let Some(edge) = pending.pop() {
                let level = nodes.level(edge);
                if level != LevelNo::MAX && seen.insert(edge.node_id()) {
                    bits.insert(level / 2);
                    pending.extend(nodes.branches(edge, level));
                }
            }
            bits
        })
    }

    /// The members of a set that depends only on these bits, which are sorted. It saturates.
    pub fn count(&self, set: &Set, bits: &[Bit]) -> u128 {
        fn below<'id>(
            nodes: &Nodes<'_, 'id>,
            edge: Borrowed<'_, 'id>,
            from: usize,
            bits: &[Bit],
            known: &mut HashMap<usize, u128>,
        ) -> u128 {
            let level = nodes.level(edge);
            let position = bits.partition_point(|&bit| bit < level / 2);
            let own = known.get(&edge.node_id()).copied().unwrap_or_else(|| {
                let [zero, one] = (nodes.branches(edge, level))
                    .map(|branch| below(nodes, branch, position + 1, bits, known));
                *(known.entry(edge.node_id())).or_insert(zero.saturating_add(one))
            });
            own.saturating_mul(2_u128.saturating_pow(position.saturating_sub(from) as u32))
        }
        self.read(
            [&set.0, &self.none.0, &self.all.0],
            |nodes, [edge, none, all]| {
                let known = &mut HashMap::from([(none.node_id(), 0), (all.node_id(), 1)]);
                below(nodes, edge, 0, bits, known)
            },
        )
    }
}
