//! The constants with which a program compares each variable: where a change of its value can
//! change what the program does.

use std::collections::BTreeSet;

use oxc_index::{IndexVec, index_vec};

use super::{Expr, Kind, Program, Stmt, TempIndex, VarIndex, visit};
use crate::lang::BinaryOp;

/// How many temporaries a value is followed through.
const MOST_HOPS: usize = 3;

pub struct Landmarks {
    /// Sorted. They are a guide, and need not be complete.
    pub of: IndexVec<VarIndex, Vec<i64>>,
    /// The variable picks an element of an array.
    pub is_index: IndexVec<VarIndex, bool>,
}

struct Finder<'p> {
    /// What each temporary is set to.
    sources: IndexVec<TempIndex, Vec<&'p Expr>>,
    found: IndexVec<VarIndex, BTreeSet<i64>>,
    is_index: IndexVec<VarIndex, bool>,
}

/// A value that an expression may have: a constant, or a variable plus one.
type Term = (Option<VarIndex>, i64);

impl Landmarks {
    pub fn new(program: &Program) -> Self {
        let mut finder = Finder {
            sources: index_vec![Vec::new(); program.temps.len()],
            found: index_vec![BTreeSet::new(); program.variables.len()],
            is_index: index_vec![false; program.variables.len()],
        };
        let mut statements = Vec::new();
        (program.blocks()).for_each(|block| visit(block, &mut |stmt| statements.push(stmt)));
        for stmt in &statements {
            if let Stmt::Set(temp, value) = stmt {
                finder.sources[*temp].push(value);
            }
        }
        statements.iter().for_each(|stmt| finder.stmt(stmt));
        for proposition in &program.propositions {
            finder.tested(proposition, [0]);
            finder.expr(proposition);
        }
        Self {
            of: finder.found.into_iter().map(Vec::from_iter).collect(),
            is_index: finder.is_index,
        }
    }
}

impl Finder<'_> {
    fn terms(&self, expr: &Expr, hops: usize) -> BTreeSet<Term> {
        let shifted = |inner: &Expr, by: i64| {
            let terms = self.terms(inner, hops).into_iter();
            terms
                .map(|(base, offset)| (base, offset.saturating_add(by)))
                .collect()
        };
        match expr.kind() {
            Kind::Const => [(None, expr.range.low)].into(),
            Kind::Load(variable, _) => [(Some(*variable), 0)].into(),
            Kind::Temp(temp) if hops < MOST_HOPS => {
                let sources = self.sources[*temp].iter();
                sources
                    .flat_map(|source| self.terms(source, hops + 1))
                    .collect()
            }
            Kind::Assume(inner, _) => self.terms(inner, hops),
            Kind::Select([_, a, b]) | Kind::Min(a, b) => {
                &self.terms(a, hops) | &self.terms(b, hops)
            }
            Kind::Binary(op, left, right) => match (op, left.constant(), right.constant()) {
                (BinaryOp::Add, Some(by), _) => shifted(right, by),
                (BinaryOp::Add, _, Some(by)) => shifted(left, by),
                (BinaryOp::Sub, _, Some(by)) => shifted(left, by.saturating_neg()),
                _ => BTreeSet::new(),
            },
            Kind::Temp(_) | Kind::Unary(..) => BTreeSet::new(),
        }
    }

    fn tested(&mut self, expr: &Expr, against: impl IntoIterator<Item = i64> + Clone) {
        for (variable, offset) in self.terms(expr, 0) {
            if let Some(variable) = variable {
                let marks = against.clone().into_iter();
                self.found[variable].extend(marks.map(|mark| mark.saturating_sub(offset)));
            }
        }
    }

    fn compared(&mut self, left: &Expr, right: &Expr) {
        for (one, other) in [(left, right), (right, left)] {
            let terms = self.terms(other, 0).into_iter();
            let constants = terms.filter_map(|(base, value)| base.is_none().then_some(value));
            self.tested(one, constants.collect::<Vec<_>>());
        }
    }

    fn indexes(&mut self, index: &Expr) {
        for (variable, _) in self.terms(index, 0) {
            variable
                .into_iter()
                .for_each(|variable| self.is_index[variable] = true);
        }
    }

    fn stmt(&mut self, stmt: &Stmt) {
        match stmt {
            Stmt::If(condition, ..) | Stmt::While(condition, _) => self.tested(condition, [0]),
            Stmt::Switch(value, cases, _) => self.tested(value, cases.iter().map(|&(key, _)| key)),
            Stmt::Store(_, index, _) => self.indexes(index),
            _ => {}
        }
        stmt.expressions()
            .into_iter()
            .for_each(|expr| self.expr(expr));
    }

    fn expr(&mut self, expr: &Expr) {
        use BinaryOp::*;
        expr.visit(&mut |part| match part {
            Kind::Binary(Eq | Ne | Lt | Le | Gt | Ge, left, right) | Kind::Min(left, right) => {
                self.compared(left, right)
            }
            Kind::Select([condition, ..]) => self.tested(condition, [0]),
            Kind::Load(_, index) => self.indexes(index),
            _ => {}
        });
    }
}
