//! Linear temporal logic: formulas, and their automata.

mod automaton;
mod normal;
mod tableau;
#[cfg(test)]
pub mod tests;
mod vacuity;

pub use automaton::{Automaton, Edge};
pub use tableau::{factors, translate};
pub use vacuity::{Probe, ProbeKind, vacuity_probes};

/// A formula over numbered propositions.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize)]
pub enum Formula {
    Constant(bool),
    Atom(usize),
    Not(Box<Formula>),
    And(Box<Formula>, Box<Formula>),
    Or(Box<Formula>, Box<Formula>),
    Implies(Box<Formula>, Box<Formula>),
    Iff(Box<Formula>, Box<Formula>),
    Next(Box<Formula>),
    Always(Box<Formula>),
    Eventually(Box<Formula>),
    Until(Box<Formula>, Box<Formula>),
    Release(Box<Formula>, Box<Formula>),
    WeakUntil(Box<Formula>, Box<Formula>),
}

impl Formula {
    fn has_temporal_head(&self) -> bool {
        use Formula::*;
        matches!(
            self,
            Next(_) | Always(_) | Eventually(_) | Until(..) | Release(..) | WeakUntil(..)
        )
    }

    pub fn is_temporal(&self) -> bool {
        self.has_temporal_head() || self.operands().into_iter().any(Self::is_temporal)
    }

    /// The operands, left to right.
    pub fn operands(&self) -> Vec<&Formula> {
        use Formula::*;
        match self {
            Constant(_) | Atom(_) => vec![],
            Not(a) | Next(a) | Always(a) | Eventually(a) => vec![a],
            And(a, b)
            | Or(a, b)
            | Implies(a, b)
            | Iff(a, b)
            | Until(a, b)
            | Release(a, b)
            | WeakUntil(a, b) => {
                vec![a, b]
            }
        }
    }

    fn operands_mut(&mut self) -> Vec<&mut Formula> {
        use Formula::*;
        match self {
            Constant(_) | Atom(_) => vec![],
            Not(a) | Next(a) | Always(a) | Eventually(a) => vec![a],
            And(a, b)
            | Or(a, b)
            | Implies(a, b)
            | Iff(a, b)
            | Until(a, b)
            | Release(a, b)
            | WeakUntil(a, b) => vec![a, b],
        }
    }

    /// The same formula over later propositions.
    pub fn shifted(&self, by: usize) -> Self {
        fn shift(formula: &mut Formula, by: usize) {
            if let Formula::Atom(atom) = formula {
                *atom += by;
            }
            formula
                .operands_mut()
                .into_iter()
                .for_each(|part| shift(part, by));
        }
        let mut copy = self.clone();
        shift(&mut copy, by);
        copy
    }

    /// Whether it has no temporal operator.
    pub fn is_propositional(&self) -> bool {
        use Formula::*;
        matches!(
            self,
            Constant(_) | Atom(_) | Not(_) | And(..) | Or(..) | Implies(..) | Iff(..)
        ) && self.operands().into_iter().all(Self::is_propositional)
    }

    /// Its value on a run that stays in one state for ever, which for a propositional formula is
    /// its value there.
    pub fn evaluate(&self, atom: &mut impl FnMut(usize) -> bool) -> bool {
        use Formula::*;
        match self {
            Constant(value) => *value,
            Atom(proposition) => atom(*proposition),
            Not(a) => !a.evaluate(atom),
            And(a, b) => a.evaluate(atom) && b.evaluate(atom),
            Or(a, b) | WeakUntil(a, b) => a.evaluate(atom) || b.evaluate(atom),
            Implies(a, b) => !a.evaluate(atom) || b.evaluate(atom),
            Iff(a, b) => a.evaluate(atom) == b.evaluate(atom),
            Next(a) | Always(a) | Eventually(a) | Until(_, a) | Release(_, a) => a.evaluate(atom),
        }
    }
}
