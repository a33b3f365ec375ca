//! Slicing: removes the stores to variables that no step, fault or proposition depends on.
//!
//! What is kept is closed under data and control dependence (Weiser, "Program slicing", 1984), so
//! states that differ only in the rest are bisimilar, and every verdict is kept. But the cycle of a
//! sliced run may have to be repeated very often before the sliced variables come round too, as a
//! trace needs. If a few rounds do not close it, the search is made again.

use oxc_index::{IndexVec, index_vec};

use super::{Demands, Prepared, Reduction};
use crate::program::{Block, Expr, Kind, ProcId, Program, Stmt, TempIndex, VarIndex};
use crate::search::Query;

pub struct Slicing;

impl Reduction for Slicing {
    fn keyword(&self) -> &'static str {
        "slicing"
    }

    fn summary(&self) -> &'static str {
        "Drops the variables that nothing depends on."
    }

    fn preserves(&self, _: &Demands) -> bool {
        true
    }

    fn may_mislead(&self, query: &Query, _: &Program) -> bool {
        query.fairness().is_some()
    }

    fn rewrite(&self, prepared: &mut Prepared<'_>) -> bool {
        // Dead code would keep variables relevant.
        prepared.narrow();
        remove_irrelevant(&mut prepared.program, &prepared.alike)
    }
}

struct Relevance {
    variables: IndexVec<VarIndex, bool>,
    temps: IndexVec<TempIndex, bool>,
    procedures: IndexVec<ProcId, bool>,
    changed: bool,
}

/// Whether anything was removed. Each list in `alike` is kept or removed as one.
fn remove_irrelevant(program: &mut Program, alike: &[Vec<VarIndex>]) -> bool {
    let mut relevance = Relevance {
        variables: index_vec![false; program.variables.len()],
        temps: index_vec![false; program.temps.len()],
        procedures: index_vec![false; program.procedures.len()],
        changed: true,
    };
    program
        .propositions
        .iter()
        .for_each(|expr| relevance.need(expr));
    while std::mem::take(&mut relevance.changed) {
        for (number, body) in program.procedures.iter_enumerated() {
            let matters = relevance.block(body);
            relevance.changed |=
                std::mem::replace(&mut relevance.procedures[number], matters) != matters;
        }
        program
            .parts
            .iter()
            .chain([&program.start])
            .for_each(|block| _ = relevance.block(block));
        for family in alike {
            if family.iter().any(|&variable| relevance.variables[variable]) {
                family.iter().for_each(|&variable| {
                    relevance.changed |=
                        !std::mem::replace(&mut relevance.variables[variable], true)
                });
            }
        }
    }
    program
        .blocks_mut()
        .for_each(|block| relevance.prune(block));
    program
        .variables
        .iter()
        .zip(relevance.variables)
        .any(|(variable, matters)| !matters && variable.range.span() > 0)
}

impl Relevance {
    fn need(&mut self, expr: &Expr) {
        expr.visit(&mut |part| match part {
            Kind::Load(variable, _) => {
                self.changed |= !std::mem::replace(&mut self.variables[*variable], true)
            }
            Kind::Temp(temp) => self.changed |= !std::mem::replace(&mut self.temps[*temp], true),
            _ => {}
        });
    }

    /// Whether the statement matters for its own sake, and not only for what it contains.
    fn matters(&self, stmt: &Stmt) -> bool {
        match stmt {
            Stmt::Set(temp, _) => self.temps[*temp],
            Stmt::Store(variable, ..) => self.variables[*variable],
            Stmt::Call(procedure) => self.procedures[*procedure],
            Stmt::If(..) | Stmt::Switch(..) | Stmt::While(..) | Stmt::Scope(_) => false,
            // Choices stay, so that a replay finds the same ones.
            _ => true,
        }
    }

    /// Backwards, since what is read later decides what matters earlier.
    fn block(&mut self, block: &[Stmt]) -> bool {
        block.iter().rev().fold(false, |any, stmt| {
            let matters = stmt
                .blocks()
                .into_iter()
                .fold(self.matters(stmt), |any, inner| self.block(inner) | any);
            if matters {
                stmt.expressions()
                    .into_iter()
                    .for_each(|expr| self.need(expr));
            }
            any | matters
        })
    }

    fn prune(&self, block: &mut Block) {
        block.retain_mut(|stmt| {
            stmt.blocks_mut()
                .into_iter()
                .for_each(|inner| self.prune(inner));
            self.matters(stmt) || stmt.blocks().iter().any(|inner| !inner.is_empty())
        });
    }
}
