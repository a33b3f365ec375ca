//! The reference: it walks the program's tree, over one whole number for each variable's element.

use oxc_index::{IndexSlice, IndexVec, index_vec};

use super::choices::{Choice, Choices};
use crate::lang::BinaryOp;
use crate::program::{Expr, Kind, NoteIndex, Program, Stmt, TempIndex, VarIndex};
use crate::search::Label;

pub struct Successor<'a> {
    pub label: Label,
    pub cells: &'a [i64],
    /// With the label's payload, these identify it among the successors of its state.
    pub choices: &'a [Choice],
    pub notes: &'a [(NoteIndex, Vec<i64>)],
    /// Each cell that the step has stored to, with its value before.
    pub stored: &'a [(usize, i64)],
}

pub struct Interpreter<'p> {
    program: &'p Program,
    first: IndexVec<VarIndex, usize>,
    /// The current state.
    pub cells: Vec<i64>,
    temps: IndexVec<TempIndex, i64>,
    /// Each cell that the step has stored to, with its value before.
    undo: Vec<(usize, i64)>,
    notes: Vec<(NoteIndex, Vec<i64>)>,
    flags: u64,
    choices: Choices,
    pub covered: Vec<bool>,
}

/// Why a block ended early.
enum Jump {
    Exit,
    Abandon,
    Fault,
}

type Emit<'e> = &'e mut dyn FnMut(Successor<'_>);

pub(super) fn evaluate(
    expr: &Expr,
    temps: &IndexSlice<TempIndex, [i64]>,
    load: &impl Fn(VarIndex, usize) -> i64,
) -> i64 {
    let value = |expr| evaluate(expr, temps, load);
    match expr.kind() {
        Kind::Const => expr.range.low,
        Kind::Load(variable, index) => load(*variable, value(index) as usize),
        Kind::Temp(temp) => temps[*temp],
        Kind::Unary(op, operand) => op.apply(value(operand)),
        Kind::Binary(BinaryOp::And, left, right) => {
            i64::from(value(left) != 0 && value(right) != 0)
        }
        Kind::Binary(BinaryOp::Or, left, right) => i64::from(value(left) != 0 || value(right) != 0),
        Kind::Binary(op, left, right) => op.apply(value(left), value(right)),
        Kind::Min(left, right) => value(left).min(value(right)),
        Kind::Select([condition, then, otherwise]) => value(if value(condition) != 0 {
            then
        } else {
            otherwise
        }),
        // Native code evaluates both sides of a choice, and so may this, where an operand is worked
        // out ahead.
        Kind::Assume(inner, known) => value(inner).clamp(known.low, known.high),
    }
}

impl<'p> Interpreter<'p> {
    pub fn new(program: &'p Program) -> Self {
        Self {
            program,
            first: program.first_cells(),
            cells: program.initial_cells(),
            temps: index_vec![0; program.temps.len()],
            undo: Vec::new(),
            notes: Vec::new(),
            flags: 0,
            choices: Choices::default(),
            covered: vec![false; program.covers],
        }
    }

    /// An expression without temporaries, in some state.
    pub fn value_in(&self, cells: &[i64], expr: &Expr) -> i64 {
        evaluate(expr, &self.temps, &|variable, index| {
            cells[self.first[variable] + index]
        })
    }

    fn value(&self, expr: &Expr) -> i64 {
        self.value_in(&self.cells, expr)
    }

    /// Whether some step so far had more than `MOST_COMBINATIONS`, so that the rest were not tried.
    pub fn was_cut_short(&self) -> bool {
        self.choices.cut_short
    }

    /// Gives each initial state.
    pub fn start(&mut self, emit: Emit<'_>) {
        self.cells = self.program.initial_cells();
        let _ = self.block(&self.program.start, emit);
    }

    /// Gives each successor of `cells`.
    pub fn expand(&mut self, emit: Emit<'_>) {
        for part in &self.program.parts {
            let _ = self.block(part, emit);
        }
    }

    fn step(&mut self, label: Label, body: &'p [Stmt], emit: Emit<'_>) {
        loop {
            self.flags = 0;
            self.notes.clear();
            let ended = self.block(body, emit);
            if !matches!(ended, Err(Jump::Abandon)) {
                let label = Label::of(
                    label.word | self.flags | if ended.is_err() { Label::FAULT } else { 0 },
                );
                emit(Successor {
                    label,
                    cells: &self.cells,
                    choices: &self.choices.made,
                    notes: &self.notes,
                    stored: &self.undo,
                });
            }
            self.undo
                .drain(..)
                .rev()
                .for_each(|(cell, value)| self.cells[cell] = value);
            if !self.choices.advance() {
                return;
            }
        }
    }

    fn block(&mut self, block: &'p [Stmt], emit: Emit<'_>) -> Result<(), Jump> {
        crate::watchdog::poll();
        for stmt in block {
            match stmt {
                Stmt::Set(temp, value) => self.temps[*temp] = self.value(value),
                Stmt::Store(variable, index, value) => {
                    let cell = self.first[*variable] + self.value(index) as usize;
                    let value = self.stored(*variable, value);
                    self.undo
                        .push((cell, std::mem::replace(&mut self.cells[cell], value)));
                }
                Stmt::If(condition, then, otherwise) => self.block(
                    if self.value(condition) != 0 {
                        then
                    } else {
                        otherwise
                    },
                    emit,
                )?,
                Stmt::Switch(value, cases, otherwise) => {
                    let case = cases.binary_search_by_key(&self.value(value), |&(key, _)| key);
                    let case = case.ok().map(|position| &cases[position]);
                    self.block(case.map_or(otherwise, |(_, block)| block), emit)?;
                }
                Stmt::While(condition, body) => {
                    while self.value(condition) != 0 {
                        self.block(body, emit)?;
                    }
                }
                Stmt::Choose(temp, count) => {
                    self.temps[*temp] = self.choices.choose(self.value(count))
                }
                Stmt::Scope(body) => self.block(body, emit).or_else(|jump| {
                    if let Jump::Exit = jump {
                        Ok(())
                    } else {
                        Err(jump)
                    }
                })?,
                Stmt::Call(procedure) => self.block(&self.program.procedures[*procedure], emit)?,
                Stmt::Step(label, body) => self.step(*label, body, emit),
                Stmt::Exit => return Err(Jump::Exit),
                Stmt::Abandon => return Err(Jump::Abandon),
                Stmt::Fault(_) => return Err(Jump::Fault),
                Stmt::Flag(flag) => self.flags |= flag,
                Stmt::Cover(position) => self.covered[*position] = true,
                Stmt::Note(note, values) => self.notes.push((
                    *note,
                    values.iter().map(|value| self.value(value)).collect(),
                )),
                Stmt::Sends(_) | Stmt::Forget(_) => {}
            }
        }
        Ok(())
    }

    /// Native code trusts that what is stored fits, so tests check that it does.
    fn stored(&self, variable: VarIndex, mut value: &Expr) -> i64 {
        while let Kind::Assume(inner, _) = value.kind() {
            value = inner;
        }
        let value = self.value(value);
        let range = self.program.variables[variable].range;
        debug_assert!(
            range.contains(value),
            "variable {variable:?} cannot hold {value}"
        );
        value.clamp(range.low, range.high)
    }
}
