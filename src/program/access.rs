//! What a piece of a program may read and write.

use std::collections::BTreeSet;

use super::{Expr, Kind, Program, Stmt, VarIndex};

/// A variable, and its element if that is always the same.
pub type Cell = (VarIndex, Option<i64>);

#[derive(Clone, Debug, Default)]
pub struct Access {
    pub reads: BTreeSet<Cell>,
    pub writes: BTreeSet<Cell>,
}

impl Access {
    pub fn of(program: &Program, block: &[Stmt]) -> Self {
        let mut access = Self::default();
        program.visit_reached(block, &mut |stmt| {
            stmt.expressions()
                .into_iter()
                .for_each(|expr| access.read(expr));
            if let Stmt::Store(variable, index, _) = stmt {
                access.writes.insert((*variable, index.constant()));
            }
        });
        access
    }

    pub fn read(&mut self, expr: &Expr) {
        expr.visit(&mut |part| {
            if let Kind::Load(variable, index) = part {
                self.reads.insert((*variable, index.constant()));
            }
        });
    }

    pub fn absorb(&mut self, other: &Self) {
        self.reads.extend(&other.reads);
        self.writes.extend(&other.writes);
    }

    /// Whether it may write what the other reads.
    pub fn affects(&self, other: &Self) -> bool {
        overlap(&self.writes, &other.reads)
    }

    /// Whether the order of the two can matter.
    pub fn conflicts_with(&self, other: &Self) -> bool {
        self.affects(other) || other.affects(self) || overlap(&self.writes, &other.writes)
    }
}

fn overlap(a: &BTreeSet<Cell>, b: &BTreeSet<Cell>) -> bool {
    crate::watchdog::poll();
    a.iter().any(|&(variable, index)| match index {
        Some(_) => b.contains(&(variable, index)) || b.contains(&(variable, None)),
        None => b
            .range((variable, None)..(variable + 1, None))
            .next()
            .is_some(),
    })
}
