//! Formulas in negation normal form, shared and simplified as they are built.
//!
//! The rules for eventual and universal formulas follow Etessami and Holzmann, "Optimizing Büchi
//! Automata", CONCUR 2000.

use indexmap::IndexSet;
use oxc_index::{IndexVec, define_index_type};

use super::Formula;

define_index_type! { pub struct Id = u32; }

pub const TRUE: Id = Id::from_usize_unchecked(0);
pub const FALSE: Id = Id::from_usize_unchecked(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Constant(bool),
    /// A numbered condition has this value.
    Literal(usize, bool),
    And(Id, Id),
    Or(Id, Id),
    Next(Id),
    Until(Id, Id),
    Release(Id, Id),
}

/// What a prefix does to a formula's truth.
#[derive(Clone, Copy)]
struct Class {
    /// Adding a prefix keeps it true, so it equals `<> itself`.
    eventual: bool,
    /// Removing a prefix keeps it true, so it equals `[] itself`.
    universal: bool,
}

pub struct Pool {
    nodes: IndexSet<Node>,
    classes: IndexVec<Id, Class>,
    /// The largest subformulas without a temporal operator; each is one letter to the automaton.
    pub conditions: IndexSet<Formula>,
}

impl Pool {
    pub fn new() -> Self {
        let mut pool = Self {
            nodes: IndexSet::new(),
            classes: IndexVec::new(),
            conditions: IndexSet::new(),
        };
        pool.intern(Node::Constant(true));
        pool.intern(Node::Constant(false));
        pool
    }

    pub fn node(&self, id: Id) -> Node {
        self.nodes[id.index()]
    }

    /// The formula and its negation. Building both at once keeps nested equivalences linear.
    pub fn add(&mut self, formula: &Formula) -> (Id, Id) {
        if !matches!(formula, Formula::Not(_)) && formula.is_propositional() {
            return self.condition(formula);
        }
        let operands: Vec<_> = formula
            .operands()
            .into_iter()
            .map(|operand| self.add(operand))
            .collect();
        let (a, not_a) = operands[0];
        let (b, not_b) = operands[operands.len() - 1];
        match formula {
            Formula::Constant(_) | Formula::Atom(_) => unreachable!("these are conditions"),
            Formula::Not(_) => (not_a, a),
            Formula::And(..) => (self.and(a, b), self.or(not_a, not_b)),
            Formula::Or(..) => (self.or(a, b), self.and(not_a, not_b)),
            Formula::Implies(..) => (self.or(not_a, b), self.and(a, not_b)),
            Formula::Iff(..) => {
                let cases =
                    [(a, b), (not_a, not_b), (a, not_b), (not_a, b)].map(|(x, y)| self.and(x, y));
                (self.or(cases[0], cases[1]), self.or(cases[2], cases[3]))
            }
            Formula::Next(_) => (self.next(a), self.next(not_a)),
            Formula::Always(_) => (self.release(FALSE, a), self.until(TRUE, not_a)),
            Formula::Eventually(_) => (self.until(TRUE, a), self.release(FALSE, not_a)),
            Formula::Until(..) => (self.until(a, b), self.release(not_a, not_b)),
            Formula::Release(..) => (self.release(a, b), self.until(not_a, not_b)),
            Formula::WeakUntil(..) => {
                let either = self.or(a, b);
                let neither = self.and(not_a, not_b);
                (self.release(b, either), self.until(not_b, neither))
            }
        }
    }

    /// Formulas that together say the same. `[] (a && b)` gives `[] a` and `[] b`.
    pub fn conjuncts(&mut self, id: Id) -> IndexSet<Id> {
        match self.node(id) {
            Node::And(a, b) => [a, b]
                .into_iter()
                .flat_map(|part| self.conjuncts(part))
                .collect(),
            Node::Release(FALSE, kept) => {
                let parts = self.conjuncts(kept).into_iter();
                parts.map(|part| self.release(FALSE, part)).collect()
            }
            _ => [id].into(),
        }
    }

    fn condition(&mut self, formula: &Formula) -> (Id, Id) {
        let mut has_atom = false;
        let value = formula.evaluate(&mut |_| {
            has_atom = true;
            true
        });
        if !has_atom {
            return if value { (TRUE, FALSE) } else { (FALSE, TRUE) };
        }
        let (index, _) = self.conditions.insert_full(formula.clone());
        (
            self.intern(Node::Literal(index, true)),
            self.intern(Node::Literal(index, false)),
        )
    }

    fn intern(&mut self, node: Node) -> Id {
        let (index, is_new) = self.nodes.insert_full(node);
        if is_new {
            let of = |id: Id| self.classes[id];
            let (eventual, universal) = match node {
                Node::Constant(_) => (true, true),
                Node::Literal(..) => (false, false),
                Node::And(a, b) | Node::Or(a, b) => (
                    of(a).eventual && of(b).eventual,
                    of(a).universal && of(b).universal,
                ),
                Node::Next(a) => (of(a).eventual, of(a).universal),
                Node::Until(a, b) => (a == TRUE, a == TRUE && of(b).universal),
                Node::Release(a, b) => (a == FALSE && of(b).eventual, a == FALSE),
            };
            self.classes.push(Class {
                eventual,
                universal,
            });
        }
        Id::new(index)
    }

    /// The operand of `<> []`.
    fn persistent(&self, id: Id) -> Option<Id> {
        let Node::Until(TRUE, inner) = self.node(id) else {
            return None;
        };
        let Node::Release(FALSE, operand) = self.node(inner) else {
            return None;
        };
        Some(operand)
    }

    fn and(&mut self, a: Id, b: Id) -> Id {
        if let (Some(x), Some(y)) = (self.persistent(a), self.persistent(b)) {
            let both = self.and(x, y);
            let always = self.release(FALSE, both);
            return self.until(TRUE, always);
        }
        match (self.node(a), self.node(b)) {
            _ if a == FALSE || b == FALSE => FALSE,
            _ if a == TRUE || a == b => b,
            _ if b == TRUE => a,
            (Node::Literal(x, _), Node::Literal(y, _)) if x == y => FALSE,
            _ => self.intern(Node::And(a.min(b), a.max(b))),
        }
    }

    fn or(&mut self, a: Id, b: Id) -> Id {
        match (self.node(a), self.node(b)) {
            _ if a == TRUE || b == TRUE => TRUE,
            _ if a == FALSE || a == b => b,
            _ if b == FALSE => a,
            (Node::Literal(x, _), Node::Literal(y, _)) if x == y => TRUE,
            (Node::Until(left, x), Node::Until(same, y)) if left == same => {
                let either = self.or(x, y);
                self.until(left, either)
            }
            _ => self.intern(Node::Or(a.min(b), a.max(b))),
        }
    }

    fn next(&mut self, a: Id) -> Id {
        if self.classes[a].eventual && self.classes[a].universal {
            a
        } else {
            self.intern(Node::Next(a))
        }
    }

    fn until(&mut self, a: Id, b: Id) -> Id {
        match self.node(b) {
            _ if a == FALSE || a == b || self.classes[b].eventual => b,
            Node::Until(same, _) if same == a => b,
            Node::Until(_, goal) if a == TRUE => self.until(TRUE, goal),
            _ => self.intern(Node::Until(a, b)),
        }
    }

    fn release(&mut self, a: Id, b: Id) -> Id {
        match self.node(b) {
            _ if a == TRUE || a == b || self.classes[b].universal => b,
            Node::Release(same, _) if same == a => b,
            Node::Release(_, kept) if a == FALSE => self.release(FALSE, kept),
            _ => self.intern(Node::Release(a, b)),
        }
    }
}
