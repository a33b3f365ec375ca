//! Folds a program again for the ranges that its variables have now, and drops what a search does
//! not need.

use std::collections::{BTreeSet, HashMap};

use oxc_index::{IndexVec, index_vec};

use super::transient::transients;
use super::{Access, Block, Expr, Kind, Program, Stmt, Temp, TempIndex, Var, VarIndex, visit};
use crate::lang::Interval;

/// Drops dead code, and what is only for analyses and replays: `Stmt::Sends`, `Stmt::Note` and
/// `Stmt::Forget`.
pub fn simplify(program: &Program) -> Program {
    fold(program, HashMap::new())
}

/// Gives each transient variable a temporary to stand in for it during a step. The program must be
/// simplified.
pub fn without_transients(mut program: Program) -> Program {
    let mut stand_ins = HashMap::new();
    for number in transients(&program) {
        let variable = &mut program.variables[number];
        let range = std::mem::replace(&mut variable.range, Interval::only(variable.initial[0]));
        stand_ins.insert(
            number,
            Temp {
                id: program.temps.push(range),
                range,
            },
        );
    }
    if stand_ins.is_empty() {
        program
    } else {
        fold(&program, stand_ins)
    }
}

fn fold(program: &Program, stand_ins: HashMap<VarIndex, Temp>) -> Program {
    let mut used = index_vec![false; program.temps.len()];
    for block in program.blocks() {
        visit(block, &mut |stmt| {
            for expr in stmt
                .expressions()
                .into_iter()
                .filter(|_| !matches!(stmt, Stmt::Note(..)))
            {
                expr.visit(&mut |part| {
                    if let Kind::Temp(temp) = part {
                        used[*temp] = true;
                    }
                });
            }
        });
    }
    let inside = Folder {
        program,
        used: &used,
        stand_ins: &stand_ins,
        is_in_step: true,
    };
    let folder = Folder {
        is_in_step: false,
        ..inside
    };
    Program {
        variables: program.variables.clone(),
        temps: program.temps.clone(),
        procedures: program
            .procedures
            .iter()
            .map(|block| inside.block(block))
            .collect(),
        start: folder.block(&program.start),
        parts: program
            .parts
            .iter()
            .map(|block| folder.block(block))
            .collect(),
        propositions: program
            .propositions
            .iter()
            .map(|expr| folder.expr(expr))
            .collect(),
        covers: program.covers,
        facts: program.facts.clone(),
    }
}

struct Folder<'p> {
    program: &'p Program,
    /// For each temporary: something reads it.
    used: &'p IndexVec<TempIndex, bool>,
    stand_ins: &'p HashMap<VarIndex, Temp>,
    is_in_step: bool,
}

fn exits(block: &[Stmt]) -> bool {
    block.iter().any(|stmt| match stmt {
        Stmt::Scope(_) => false,
        _ => matches!(stmt, Stmt::Exit) || stmt.blocks().into_iter().any(|inner| exits(inner)),
    })
}

impl Folder<'_> {
    fn expr(&self, expr: &Expr) -> Expr {
        match expr.kind() {
            Kind::Const => expr.clone(),
            Kind::Load(id, _)
                if self.is_in_step
                    && let Some(temp) = self.stand_ins.get(id) =>
            {
                temp.get()
            }
            Kind::Load(id, index) => {
                let variable = &self.program.variables[*id];
                Var {
                    id: *id,
                    range: variable.range,
                    length: variable.initial.len(),
                }
                .at(self.expr(index))
            }
            Kind::Temp(id) => Temp {
                id: *id,
                range: self.program.temps[*id],
            }
            .get(),
            Kind::Unary(op, value) => self.expr(value).unary(*op),
            Kind::Binary(op, left, right) => self.expr(left).binary(*op, self.expr(right)),
            Kind::Min(left, right) => self.expr(left).min(self.expr(right)),
            Kind::Select([condition, then, otherwise]) => self
                .expr(condition)
                .select(self.expr(then), self.expr(otherwise)),
            Kind::Assume(value, known) => self.expr(value).assume(*known),
        }
    }

    fn block(&self, block: &[Stmt]) -> Block {
        crate::watchdog::poll();
        let mut out = Vec::new();
        for stmt in block {
            self.stmt(stmt, &mut out);
            if matches!(
                out.last(),
                Some(Stmt::Exit | Stmt::Abandon | Stmt::Fault(_))
            ) {
                break;
            }
        }
        out
    }

    fn stmt(&self, stmt: &Stmt, out: &mut Block) {
        match stmt {
            Stmt::Sends(_) | Stmt::Note(..) | Stmt::Forget(_) => {}
            Stmt::Set(temp, _)
                if !self.used[*temp] || self.program.temps[*temp].constant().is_some() => {}
            Stmt::Store(variable, _, value) if let Some(temp) = self.stand_ins.get(variable) => {
                out.push(Stmt::Set(temp.id, self.expr(value).assume(temp.range)))
            }
            Stmt::Store(variable, ..)
                if self.program.variables[*variable].range.constant().is_some() => {}
            Stmt::Call(procedure) if self.program.procedures[*procedure].is_empty() => {}

            Stmt::Set(temp, value) => out.push(Stmt::Set(*temp, self.expr(value))),
            Stmt::Store(variable, index, value) => {
                let value = self
                    .expr(value)
                    .assume(self.program.variables[*variable].range);
                out.push(Stmt::Store(*variable, self.expr(index), value));
            }
            Stmt::Choose(temp, count) => out.push(Stmt::Choose(*temp, self.expr(count))),
            Stmt::If(condition, then, otherwise) => {
                self.branch(self.expr(condition), then, otherwise, out)
            }
            Stmt::Switch(value, cases, otherwise) => {
                let value = self.expr(value);
                let possible: Vec<_> = cases
                    .iter()
                    .filter(|&&(key, _)| value.range.contains(key))
                    .collect();
                match possible[..] {
                    [] => out.extend(self.block(otherwise)),
                    [(key, only)] => self.branch(value.eq(*key), only, otherwise, out),
                    _ => {
                        let cases = possible
                            .iter()
                            .map(|(key, block)| (*key, self.block(block)))
                            .collect();
                        out.push(Stmt::Switch(value, cases, self.block(otherwise)));
                    }
                }
            }
            Stmt::While(condition, body) => {
                let condition =
                    Some(self.expr(condition)).filter(|condition| !condition.is_false());
                out.extend(condition.map(|condition| Stmt::While(condition, self.block(body))));
            }
            Stmt::Scope(body) => {
                let mut body = self.block(body);
                body.pop_if(|last| matches!(last, Stmt::Exit));
                if exits(&body) {
                    out.push(Stmt::Scope(body))
                } else {
                    out.extend(body)
                }
            }
            Stmt::Step(label, body) => out.push(Stmt::Step(*label, self.step(body))),
            Stmt::Exit
            | Stmt::Call(_)
            | Stmt::Abandon
            | Stmt::Fault(_)
            | Stmt::Flag(_)
            | Stmt::Cover(_) => out.push(stmt.clone()),
        }
    }

    fn step(&self, body: &[Stmt]) -> Block {
        let mut touched = BTreeSet::new();
        if !self.stand_ins.is_empty() {
            let Access { reads, writes } = Access::of(self.program, body);
            touched.extend(
                reads
                    .into_iter()
                    .chain(writes)
                    .map(|(variable, _)| variable),
            );
        }
        let begin = |variable: VarIndex| {
            let initial = self.program.variables[variable].initial[0];
            Some(Stmt::Set(self.stand_ins.get(&variable)?.id, initial.into()))
        };
        let inside = Self {
            is_in_step: true,
            ..*self
        };
        touched
            .into_iter()
            .filter_map(begin)
            .chain(inside.block(body))
            .collect()
    }

    fn branch(&self, condition: Expr, then: &[Stmt], otherwise: &[Stmt], out: &mut Block) {
        if let Some(truth) = condition.range.truth() {
            return out.extend(self.block(if truth { then } else { otherwise }));
        }
        let then = self.block(then);
        let otherwise = self.block(otherwise);
        if !then.is_empty() || !otherwise.is_empty() {
            out.push(Stmt::If(condition, then, otherwise));
        }
    }
}
