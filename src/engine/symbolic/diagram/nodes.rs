//! The recursive operations, on OxiDD's nodes and its cache.
//!
//! They are ours because OxiDD's own cannot be interrupted, and have no form for a relation that
//! leaves most bits alone.

use oxidd::bdd::BDDFunction;
use oxidd::{Function, InnerNode, LevelNo, Manager as _, Node};
use oxidd_core::util::{EdgeDropGuard, Ref};
use oxidd_core::{ApplyCache, HasApplyCache, HasLevel, LevelView};
use oxidd_rules_bdd::simple::{BDDOp, BDDTerminal};

use super::meter::Meter;

pub type Manager<'id> = <BDDFunction as Function>::Manager<'id>;
type Edge<'id> = <Manager<'id> as oxidd::Manager>::Edge;
pub type Borrowed<'a, 'id> = Ref<'a, Edge<'id>>;
pub type Owned<'m, 'id> = EdgeDropGuard<'m, Manager<'id>>;

/// The cache knows operations by OxiDD's names. None of its own run here, so any name will do.
mod key {
    use oxidd_rules_bdd::simple::BDDOp;

    pub const UNION: BDDOp = BDDOp::UniqueOr;
    pub const GUARD: BDDOp = BDDOp::UniqueAnd;
    pub const HIDE: BDDOp = BDDOp::Unique;
    pub const SUPPRESS: BDDOp = BDDOp::Restrict;
    pub const REVERSE: BDDOp = BDDOp::Substitute;
    pub const IMAGE: BDDOp = BDDOp::ExistsAnd;
    pub const CLOSURE: BDDOp = BDDOp::ExistsOr;
}

#[derive(Clone, Copy)]
pub enum Connective {
    And,
    Or,
    Xor,
    AndNot,
}

#[derive(Clone, Copy)]
pub struct Nodes<'m, 'id: 'm> {
    pub manager: &'m Manager<'id>,
    meter: &'m Meter<'m>,
    no: Borrowed<'m, 'id>,
    yes: Borrowed<'m, 'id>,
}

pub fn with_nodes<'id, T>(
    manager: &Manager<'id>,
    meter: &Meter<'_>,
    work: impl for<'m> FnOnce(&Nodes<'m, 'id>) -> T,
) -> T {
    let [no, yes] = [BDDTerminal::False, BDDTerminal::True].map(|terminal| {
        let edge = manager.get_terminal(terminal);
        EdgeDropGuard::new(manager, edge.expect("terminals take no room"))
    });
    work(&Nodes {
        manager,
        meter,
        no: no.borrowed(),
        yes: yes.borrowed(),
    })
}

impl<'m, 'id> Nodes<'m, 'id> {
    #[inline]
    pub fn own(&self, edge: Borrowed<'_, 'id>) -> Owned<'m, 'id> {
        EdgeDropGuard::new(self.manager, self.manager.clone_edge(edge))
    }

    #[inline]
    pub fn constant(&self, value: bool) -> Owned<'m, 'id> {
        self.own(if value { self.yes } else { self.no })
    }

    /// Above all levels for a constant.
    #[inline]
    pub fn level(&self, edge: Borrowed<'_, 'id>) -> LevelNo {
        self.manager.get_node(edge).level()
    }

    /// For a bit of 0 and of 1. A level that is passed over does not matter.
    #[inline]
    pub fn branches<'a>(&'a self, edge: Borrowed<'a, 'id>, at: LevelNo) -> [Borrowed<'a, 'id>; 2] {
        match self.manager.get_node(edge) {
            Node::Inner(node) if node.level() == at => [node.child(1), node.child(0)],
            _ => [edge; 2],
        }
    }

    /// The same in a relation, where a flip that is passed over does not happen.
    #[inline]
    fn moves<'a>(&'a self, edge: Borrowed<'a, 'id>, at: LevelNo) -> [Borrowed<'a, 'id>; 2] {
        if is_flip(at) && self.level(edge) != at {
            [edge, self.no]
        } else {
            self.branches(edge, at)
        }
    }

    /// By the bit's value, and then by whether it flips.
    #[inline]
    fn quarters<'a>(&'a self, edge: Borrowed<'a, 'id>, at: LevelNo) -> [[Borrowed<'a, 'id>; 2]; 2] {
        let [zero, one] = self.branches(edge, at);
        [self.moves(zero, at + 1), self.moves(one, at + 1)]
    }

    #[inline]
    fn insert(&self, at: LevelNo, zero: Owned<'m, 'id>, one: Owned<'m, 'id>) -> Owned<'m, 'id> {
        let node = InnerNode::new(at, [one.into_edge(), zero.into_edge()]);
        match self.manager.level(at).get_or_insert(node) {
            Ok(edge) => EdgeDropGuard::new(self.manager, edge),
            Err(_) => {
                self.meter.run_out();
                self.constant(false)
            }
        }
    }

    #[inline]
    pub fn node(&self, at: LevelNo, zero: Owned<'m, 'id>, one: Owned<'m, 'id>) -> Owned<'m, 'id> {
        if zero.borrowed() == one.borrowed() {
            zero
        } else {
            self.insert(at, zero, one)
        }
    }

    /// `below` where the level has the value, and nothing elsewhere.
    pub fn literal(&self, at: LevelNo, value: bool, below: Owned<'m, 'id>) -> Owned<'m, 'id> {
        match value {
            true => self.node(at, self.constant(false), below),
            false => self.node(at, below, self.constant(false)),
        }
    }

    #[inline]
    pub fn relation_node(
        &self,
        at: LevelNo,
        zero: Owned<'m, 'id>,
        one: Owned<'m, 'id>,
    ) -> Owned<'m, 'id> {
        if !is_flip(at) {
            self.node(at, zero, one)
        } else if one.borrowed() == self.no {
            zero
        } else {
            self.insert(at, zero, one)
        }
    }

    #[inline]
    fn cached(
        &self,
        operation: BDDOp,
        operands: &[Borrowed<'_, 'id>],
        work_out: impl FnOnce() -> Owned<'m, 'id>,
    ) -> Owned<'m, 'id> {
        let cache = self.manager.apply_cache();
        if let Some(known) = cache.get(self.manager, operation, operands) {
            return EdgeDropGuard::new(self.manager, known);
        } else if !self.meter.spend(self.manager) {
            return self.constant(false);
        }
        let result = work_out();
        if !self.meter.is_stopped() {
            cache.add(self.manager, operation, operands, result.borrowed());
        }
        result
    }

    pub fn apply(
        &self,
        connective: Connective,
        f: Borrowed<'_, 'id>,
        g: Borrowed<'_, 'id>,
    ) -> Owned<'m, 'id> {
        use Connective::*;
        let (no, yes) = (self.no, self.yes);
        let operation = match connective {
            And if f == no || g == yes || f == g => return self.own(f),
            And if g == no || f == yes => return self.own(g),
            Or if f == yes || g == no || f == g => return self.own(f),
            Or if g == yes || f == no => return self.own(g),
            Xor | AndNot if f == g => return self.own(no),
            Xor | AndNot if g == no => return self.own(f),
            Xor if f == no => return self.own(g),
            AndNot if f == no || g == yes => return self.own(no),
            And => BDDOp::And,
            Or => BDDOp::Or,
            Xor => BDDOp::Xor,
            AndNot => BDDOp::ImpStrict,
        };
        let is_swapped = g < f && !matches!(connective, AndNot);
        self.cached(operation, &if is_swapped { [g, f] } else { [f, g] }, || {
            let at = self.level(f).min(self.level(g));
            let ([f0, f1], [g0, g1]) = (self.branches(f, at), self.branches(g, at));
            let zero = self.apply(connective, f0, g0);
            self.node(at, zero, self.apply(connective, f1, g1))
        })
    }

    #[inline]
    fn or(&self, f: Owned<'m, 'id>, g: Owned<'m, 'id>) -> Owned<'m, 'id> {
        if g.borrowed() == self.no {
            f
        } else {
            self.apply(Connective::Or, f.borrowed(), g.borrowed())
        }
    }

    pub fn select(
        &self,
        condition: Borrowed<'_, 'id>,
        then: Borrowed<'_, 'id>,
        otherwise: Borrowed<'_, 'id>,
    ) -> Owned<'m, 'id> {
        if condition == self.yes || then == otherwise {
            return self.own(then);
        } else if condition == self.no {
            return self.own(otherwise);
        } else if otherwise == self.no {
            return self.apply(Connective::And, condition, then);
        } else if then == self.yes {
            return self.apply(Connective::Or, condition, otherwise);
        }
        self.cached(BDDOp::Ite, &[condition, then, otherwise], || {
            let at = (self.level(condition).min(self.level(then))).min(self.level(otherwise));
            let [c, t, o] = [condition, then, otherwise].map(|edge| self.branches(edge, at));
            let zero = self.select(c[0], t[0], o[0]);
            self.node(at, zero, self.select(c[1], t[1], o[1]))
        })
    }

    /// What is left of a conjunction of bits from this level on.
    fn bits_from<'a>(&'a self, mut bits: Borrowed<'a, 'id>, at: LevelNo) -> Borrowed<'a, 'id> {
        while self.level(bits) < at {
            [_, bits] = self.branches(bits, self.level(bits));
        }
        bits
    }

    pub fn exists(&self, f: Borrowed<'_, 'id>, bits: Borrowed<'_, 'id>) -> Owned<'m, 'id> {
        let at = self.level(f);
        if at == LevelNo::MAX {
            return self.own(f);
        }
        let bits = self.bits_from(bits, at);
        if self.level(bits) == LevelNo::MAX {
            return self.own(f);
        }
        self.cached(BDDOp::Exists, &[f, bits], || {
            let [zero, one] = self.branches(f, at).map(|part| self.exists(part, bits));
            if self.level(bits) == at {
                self.or(zero, one)
            } else {
                self.node(at, zero, one)
            }
        })
    }

    /// A relation, from a plain function of bits and of the `flips`. No other bit flips.
    pub fn suppress(&self, f: Borrowed<'_, 'id>, flips: Borrowed<'_, 'id>) -> Owned<'m, 'id> {
        if f == self.no || self.level(flips) == LevelNo::MAX {
            return self.own(f);
        }
        self.cached(key::SUPPRESS, &[f, flips], || {
            let at = self.level(f).min(self.level(flips));
            let flips = self.bits_from(flips, at + 1);
            let [zero, one] = self.branches(f, at).map(|part| self.suppress(part, flips));
            self.relation_node(at, zero, one)
        })
    }

    pub fn union(&self, r: Borrowed<'_, 'id>, s: Borrowed<'_, 'id>) -> Owned<'m, 'id> {
        if s == self.no || r == s {
            return self.own(r);
        } else if r == self.no {
            return self.own(s);
        }
        self.cached(key::UNION, &[r.min(s), r.max(s)], || {
            let at = self.level(r).min(self.level(s));
            let ([r0, r1], [s0, s1]) = (self.moves(r, at), self.moves(s, at));
            self.relation_node(at, self.union(r0, s0), self.union(r1, s1))
        })
    }

    /// The moves that start in the set.
    pub fn guard(&self, relation: Borrowed<'_, 'id>, set: Borrowed<'_, 'id>) -> Owned<'m, 'id> {
        if relation == self.no || set == self.yes {
            return self.own(relation);
        } else if set == self.no || relation == self.yes {
            return self.own(set);
        }
        self.cached(key::GUARD, &[relation, set], || {
            let at = self.level(relation).min(self.level(set));
            let ([r0, r1], [s0, s1]) = (self.moves(relation, at), self.branches(set, at));
            self.relation_node(at, self.guard(r0, s0), self.guard(r1, s1))
        })
    }

    pub fn hide(&self, relation: Borrowed<'_, 'id>, bits: Borrowed<'_, 'id>) -> Owned<'m, 'id> {
        let at = self.level(relation);
        if at == LevelNo::MAX {
            return self.own(relation);
        }
        let bits = self.bits_from(bits, at);
        self.cached(key::HIDE, &[relation, bits], || {
            let [zero, one] = self
                .branches(relation, at)
                .map(|part| self.hide(part, bits));
            if self.level(bits) == at {
                self.union(zero.borrowed(), one.borrowed())
            } else {
                self.relation_node(at, zero, one)
            }
        })
    }

    pub fn reverse(&self, relation: Borrowed<'_, 'id>) -> Owned<'m, 'id> {
        if self.level(relation) == LevelNo::MAX {
            return self.own(relation);
        }
        self.cached(key::REVERSE, &[relation], || {
            let at = self.level(relation) & !1;
            let [[stays_0, rises], [stays_1, falls]] = self.quarters(relation, at);
            let [zero, one] = [(stays_0, falls), (stays_1, rises)].map(|(stays, flips)| {
                self.relation_node(at + 1, self.reverse(stays), self.reverse(flips))
            });
            self.node(at, zero, one)
        })
    }

    #[inline]
    fn top(&self, [set, relation, within]: [Borrowed<'_, 'id>; 3]) -> LevelNo {
        (self.level(set).min(self.level(within))).min(self.level(relation) & !1)
    }

    /// The states of `within` that one move leads to.
    pub fn image(
        &self,
        set: Borrowed<'_, 'id>,
        relation: Borrowed<'_, 'id>,
        within: Borrowed<'_, 'id>,
    ) -> Owned<'m, 'id> {
        if set == self.no || relation == self.no || within == self.no {
            return self.constant(false);
        } else if relation == self.yes {
            return self.apply(Connective::And, set, within);
        }
        self.cached(key::IMAGE, &[set, relation, within], || {
            let at = self.top([set, relation, within]);
            let ([s0, s1], [w0, w1]) = (self.branches(set, at), self.branches(within, at));
            let [[stays_0, rises], [stays_1, falls]] = self.quarters(relation, at);
            let zero = self.or(self.image(s0, stays_0, w0), self.image(s1, falls, w0));
            let one = self.or(self.image(s1, stays_1, w1), self.image(s0, rises, w1));
            self.node(at, zero, one)
        })
    }

    /// All that the set, which lies in `within`, leads to without leaving that.
    ///
    /// Each half is closed under the moves that stay in it before any move crosses to the other
    /// (Brand, Bäck and Laarman, "A decision diagram operation for reachability", 2023).
    pub fn closure(
        &self,
        set: Borrowed<'_, 'id>,
        relation: Borrowed<'_, 'id>,
        within: Borrowed<'_, 'id>,
    ) -> Owned<'m, 'id> {
        if set == self.no || set == within || relation == self.no || relation == self.yes {
            return self.own(set);
        }
        self.cached(key::CLOSURE, &[set, relation, within], || {
            let at = self.top([set, relation, within]);
            let ([s0, s1], [w0, w1]) = (self.branches(set, at), self.branches(within, at));
            let [[stays_0, rises], [stays_1, falls]] = self.quarters(relation, at);
            let mut zero = self.closure(s0, stays_0, w0);
            let mut one = self.or(self.own(s1), self.image(zero.borrowed(), rises, w1));
            one = self.closure(one.borrowed(), stays_1, w1);
            while self.cross(&one, falls, &mut zero, stays_0, w0)
                && self.cross(&zero, rises, &mut one, stays_1, w1)
            {}
            self.node(at, zero, one)
        })
    }

    /// Adds to one half what the other leads to, and closes it again. Whether it grew.
    #[inline]
    fn cross(
        &self,
        from: &Owned<'m, 'id>,
        crossing: Borrowed<'_, 'id>,
        half: &mut Owned<'m, 'id>,
        staying: Borrowed<'_, 'id>,
        within: Borrowed<'_, 'id>,
    ) -> bool {
        let arrived = self.image(from.borrowed(), crossing, within);
        let more = self.or(self.own(half.borrowed()), arrived);
        let has_grown = more.borrowed() != half.borrowed() && !self.meter.is_stopped();
        if has_grown {
            *half = self.closure(more.borrowed(), staying, within);
        }
        has_grown
    }
}

#[inline]
fn is_flip(level: LevelNo) -> bool {
    level % 2 == 1
}
