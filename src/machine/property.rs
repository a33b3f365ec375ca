//! What a verification item asks of a machine.

use super::Expr;
use crate::ltl::Formula;

/// A temporal formula over the expressions in `atoms`.
#[derive(Clone, Debug)]
pub struct Property {
    pub formula: Formula,
    /// Each atom, with the text that it was written as.
    pub atoms: Vec<(Expr, String)>,
}

#[derive(Clone, Debug)]
pub enum Goal {
    Assertions,
    Deadlock,
    Stuck,
    Progress { assume: Option<Property> },
    Invariant(Expr),
    Reachable(Expr),
    Ltl { property: Property, assume: Option<Property> },
}

impl Goal {
    /// Every expression that it evaluates, in the order of the formula's atoms and then the assumption's.
    pub fn expressions(&self) -> Vec<&Expr> {
        fn atoms<'a>(properties: impl IntoIterator<Item = &'a Property>) -> Vec<&'a Expr> {
            properties.into_iter().flat_map(|property| &property.atoms).map(|atom| &atom.0).collect()
        }
        match self {
            Self::Assertions | Self::Deadlock | Self::Stuck => Vec::new(),
            Self::Progress { assume } => atoms(assume),
            Self::Invariant(expr) | Self::Reachable(expr) => vec![expr],
            Self::Ltl { property, assume } => atoms([property].into_iter().chain(assume)),
        }
    }
}
