//! Runs a program once, on all states together, to find the relation of each step.
//!
//! Both sides of a branch run, each under the set of states that take it. A choice is a few fresh
//! bits, which are quantified away at the end of its step.

use std::collections::BTreeMap;

use oxc_index::{IndexVec, index_vec};

use super::coding::{CHOICES, Coding};
use super::diagram::{Bit, Diagrams, Set};
use super::word::Word;
use crate::lang::{BinaryOp, Interval};
use crate::program::{Expr, Kind, NoteIndex, Program, Stmt, TempIndex, VarIndex};
use crate::search::Label;

const MOST_ROUNDS: usize = 1 << 10;

/// The moves of one step that have one label.
pub struct Move {
    pub label: Label,
    /// A function of the state's bits, the hidden bits and the flips of the `written` bits.
    pub effect: Set,
    pub written: Vec<Bit>,
    /// Where it is enabled. This still depends on the hidden bits.
    pub enabled: Set,
}

pub struct Fault {
    pub label: Label,
    pub note: NoteIndex,
    /// This still depends on the hidden bits.
    pub enabled: Set,
}

/// A store of a value that its variable's domain lacks. The relation leaves those moves out.
pub struct Escape {
    pub variable: VarIndex,
    pub value: Word,
    /// This still depends on the hidden bits, and on the choices.
    pub there: Set,
}

#[derive(Default)]
pub struct Behaviour {
    pub moves: Vec<Move>,
    pub faults: Vec<Fault>,
    pub escapes: Vec<Escape>,
    /// Each `Stmt::Cover`, with states that pass it.
    pub covers: Vec<(usize, Set)>,
    /// These still depend on the hidden bits.
    pub propositions: Vec<Set>,
}

/// What the step that is running has done.
struct Frame {
    label: Label,
    /// The states in which the step is reached. Sets within it leave this out, to stay small.
    reached: Set,
    stores: BTreeMap<usize, Word>,
    flags: BTreeMap<u64, Set>,
    choice_bits: Bit,
}

struct Execution<'e> {
    d: &'e Diagrams<'e>,
    program: &'e Program,
    coding: &'e Coding<'e>,
    first: IndexVec<VarIndex, usize>,
    choices: Set,
    /// Before any step.
    cells: Vec<Word>,
    temps: IndexVec<TempIndex, Option<Word>>,
    /// Each temporary that the step has set, with what it held before.
    undo: BTreeMap<TempIndex, Option<Word>>,
    /// The states in which the next statement runs.
    active: Set,
    /// Those that have left the innermost scope.
    exited: Set,
    frame: Option<Frame>,
    behaviour: Behaviour,
}

pub fn execute<'e>(d: &'e Diagrams<'e>, program: &'e Program, coding: &'e Coding<'e>) -> Behaviour {
    let mut execution = Execution {
        d,
        program,
        coding,
        first: program.first_cells(),
        choices: d.bits(CHOICES),
        cells: coding.cells().map(|cell| coding.read(d, cell)).collect(),
        temps: index_vec![None; program.temps.len()],
        undo: BTreeMap::new(),
        active: d.all.clone(),
        exited: d.none.clone(),
        frame: None,
        behaviour: Behaviour::default(),
    };
    let propositions = program.propositions.iter();
    execution.behaviour.propositions = propositions.map(|expr| execution.truth(expr)).collect();
    for part in &program.parts {
        execution.active = d.all.clone();
        execution.block(part);
    }
    execution.behaviour
}

impl Execution<'_> {
    fn cell(&self, cell: usize) -> &Word {
        let stored = (self.frame.as_ref()).and_then(|frame| frame.stores.get(&cell));
        stored.unwrap_or(&self.cells[cell])
    }

    /// The cells that an index may mean, each with where it does.
    fn indexed(&self, variable: VarIndex, index: &Expr) -> Vec<(usize, Set)> {
        let length = self.program.variables[variable].initial.len();
        let index = self.d.assuming(&self.value(index), Interval::below(length));
        let cell = |at: i64| (self.first[variable] + at as usize, self.d.is(&index, at));
        (index.range.low..=index.range.high).map(cell).collect()
    }

    fn truth(&self, expr: &Expr) -> Set {
        self.d.truth(&self.value(expr))
    }

    fn value(&self, expr: &Expr) -> Word {
        let d = self.d;
        match expr.kind() {
            Kind::Const => d.number(expr.range.low),
            Kind::Load(variable, index) => {
                let cells = self.indexed(*variable, index);
                let (first, _) = cells[0];
                (cells[1..].iter()).fold(self.cell(first).clone(), |others, (cell, there)| {
                    d.choose(there, self.cell(*cell), &others)
                })
            }
            // One that is not set is read only where its value cannot matter.
            Kind::Temp(temp) => (self.temps[*temp].clone()).unwrap_or(d.number(expr.range.low)),
            Kind::Unary(op, operand) => d.unary(*op, &self.value(operand)),
            Kind::Binary(op, left, right) => {
                let left = self.value(left);
                match (op, left.range.truth()) {
                    (BinaryOp::And, Some(false)) => d.number(0),
                    (BinaryOp::Or, Some(true)) => d.number(1),
                    _ => d.binary(*op, &left, &self.value(right)),
                }
            }
            Kind::Min(left, right) => d.least(&self.value(left), &self.value(right)),
            Kind::Select([condition, then, otherwise]) => d.choose(
                &self.truth(condition),
                &self.value(then),
                &self.value(otherwise),
            ),
            Kind::Assume(inner, known) => self.clamped(&self.value(inner), *known),
        }
    }

    /// As the interpreter does it.
    fn clamped(&self, value: &Word, interval: Interval) -> Word {
        let d = self.d;
        let low = d.number(interval.low);
        let not_above = d.least(value, &d.number(interval.high));
        d.assuming(&d.choose(&d.less(value, &low), &low, &not_above), interval)
    }

    fn set(&mut self, temp: TempIndex, value: Word) {
        let old = self.temps[temp].take();
        let new = (old.as_ref()).map(|old| self.d.choose(&self.active, &value, old));
        self.temps[temp] = Some(new.unwrap_or(value));
        if self.frame.is_some() {
            self.undo.entry(temp).or_insert(old);
        }
    }

    fn frame(&mut self) -> &mut Frame {
        self.frame.as_mut().expect("only a step does this")
    }

    fn store(&mut self, variable: VarIndex, index: &Expr, value: &Expr) {
        let value = self.clamped(&self.value(value), self.program.variables[variable].range);
        for (cell, there) in self.indexed(variable, index) {
            let there = self.d.and(&self.active, &there);
            let new = self.d.choose(&there, &value, self.cell(cell));
            self.frame().stores.insert(cell, new);
        }
    }

    /// Runs the block in those of the active states that are in the set. Gives those that come out.
    fn under(&mut self, states: &Set, block: &[Stmt]) -> Set {
        let inside = self.d.and(&self.active, states);
        let outer = std::mem::replace(&mut self.active, inside);
        self.block(block);
        std::mem::replace(&mut self.active, outer)
    }

    /// The active states in terms of the whole program, for some choices.
    fn here(&self) -> Set {
        let d = self.d;
        let reached = self.frame.as_ref().map_or(&d.all, |frame| &frame.reached);
        d.and(reached, &d.exists(&self.active, &self.choices))
    }

    fn block(&mut self, block: &[Stmt]) {
        for stmt in block {
            if self.d.is_empty(&self.active) || self.d.is_stopped() {
                return;
            }
            self.stmt(stmt);
        }
    }

    fn stmt(&mut self, stmt: &Stmt) {
        let d = self.d;
        match stmt {
            Stmt::Set(temp, value) => self.set(*temp, self.value(value)),
            Stmt::Store(variable, index, value) => self.store(*variable, index, value),
            Stmt::If(condition, then, otherwise) => {
                let condition = self.truth(condition);
                let then = self.under(&condition, then);
                self.active = d.or(&then, &self.under(&d.not(&condition), otherwise));
            }
            Stmt::Switch(value, cases, otherwise) => {
                let value = self.value(value);
                let (mut unmatched, mut after) = (d.all.clone(), d.none.clone());
                for (key, block) in cases {
                    let there = d.is(&value, *key);
                    after = d.or(&after, &self.under(&there, block));
                    unmatched = d.without(&unmatched, &there);
                }
                self.active = d.or(&after, &self.under(&unmatched, otherwise));
            }
            Stmt::While(condition, body) => self.repeat(condition, body),
            Stmt::Choose(temp, count) => self.choose(*temp, count),
            Stmt::Scope(body) => {
                let outer = std::mem::replace(&mut self.exited, d.none.clone());
                self.block(body);
                self.active = d.or(&self.active, &std::mem::replace(&mut self.exited, outer));
            }
            Stmt::Exit => {
                self.exited = d.or(&self.exited, &self.active);
                self.active = d.none.clone();
            }
            Stmt::Call(procedure) => self.block(&self.program.procedures[*procedure]),
            Stmt::Step(label, body) => self.step(*label, body),
            Stmt::Abandon => self.active = d.none.clone(),
            Stmt::Fault(note) => {
                for (label, active) in self.by_label() {
                    self.active = active;
                    self.behaviour.faults.push(Fault {
                        label: Label::of(label.word | Label::FAULT),
                        note: *note,
                        enabled: self.here(),
                    });
                }
                self.active = d.none.clone();
            }
            Stmt::Flag(flag) => {
                let active = self.active.clone();
                let flagged = self.frame().flags.entry(*flag).or_insert(d.none.clone());
                *flagged = d.or(flagged, &active);
            }
            Stmt::Cover(position) => self.behaviour.covers.push((*position, self.here())),
            Stmt::Sends(_) | Stmt::Note(..) | Stmt::Forget(_) => {}
        }
    }

    fn repeat(&mut self, condition: &Expr, body: &[Stmt]) {
        let d = self.d;
        let mut done = d.none.clone();
        for _ in 0..MOST_ROUNDS {
            let condition = self.truth(condition);
            done = d.or(&done, &d.without(&self.active, &condition));
            self.active = self.under(&condition, body);
            if d.is_empty(&self.active) {
                self.active = done;
                return;
            }
        }
        d.refuse("a loop has too many rounds for decision diagrams");
    }

    fn choose(&mut self, temp: TempIndex, count: &Expr) {
        let d = self.d;
        let count = self.value(count);
        let most = count.range.high.max(1) - 1;
        let width = 64 - most.leading_zeros();
        let first = CHOICES.start + self.frame().choice_bits;
        self.frame().choice_bits += width;
        if first + width > CHOICES.end {
            return d.refuse("a step has too many choices for decision diagrams");
        }
        let choice = d.unsigned(&(first..first + width).rev().collect::<Vec<_>>());
        // A setting that is no choice stands for the first.
        let choice = d.choose(&d.less(&choice, &count), &choice, &d.number(0));
        self.set(temp, d.assuming(&choice, Interval::new(0, most)));
    }

    /// The active states, by the label that their step has by now.
    fn by_label(&mut self) -> Vec<(Label, Set)> {
        let d = self.d;
        let active = self.active.clone();
        let frame = self.frame();
        let mut parts = vec![(frame.label, active)];
        for (&flag, flagged) in &frame.flags {
            let split = |(label, states): (Label, Set)| {
                let with = (Label::of(label.word | flag), d.and(&states, flagged));
                [with, (label, d.without(&states, flagged))]
            };
            parts = parts.into_iter().flat_map(split).collect();
        }
        parts.retain(|(_, states)| !d.is_empty(states));
        parts
    }

    fn step(&mut self, label: Label, body: &[Stmt]) {
        let d = self.d;
        let reached = std::mem::replace(&mut self.active, d.all.clone());
        let exited = std::mem::replace(&mut self.exited, d.none.clone());
        self.frame = Some(Frame {
            label,
            reached: reached.clone(),
            stores: BTreeMap::new(),
            flags: BTreeMap::new(),
            choice_bits: 0,
        });
        self.block(body);
        for (label, active) in self.by_label() {
            self.active = active;
            self.end_step(label);
        }
        for (temp, old) in std::mem::take(&mut self.undo) {
            let new = std::mem::replace(&mut self.temps[temp], old);
            if let (Some(old), Some(new)) = (&mut self.temps[temp], new)
                && Interval::BOOL.covers(self.program.temps[temp])
            {
                let raised = d.and(&reached, &d.exists(&d.truth(&new), &self.choices));
                *old = d.flag(d.or(&d.truth(old), &raised));
            }
        }
        (self.frame, self.active, self.exited) = (None, reached, exited);
    }

    fn end_step(&mut self, label: Label) {
        let (d, coding) = (self.d, self.coding);
        let frame = self.frame.as_ref().expect("a step is running");
        let mut stores: Vec<_> = frame.stores.iter().collect();
        stores.retain(|&(&cell, value)| *value != self.cells[cell]);
        // A conjunction is cheapest to build from the bottom.
        stores.sort_by_key(|&(&cell, _)| std::cmp::Reverse(coding.code_bits(cell).pop()));
        let mut moves = self.active.clone();
        let mut written = Vec::new();
        for (&cell, value) in stores {
            let (becomes, has_code) = coding.write(d, cell, value);
            let there = d.and(&frame.reached, &d.without(&self.active, &has_code));
            self.behaviour
                .escapes
                .extend((!d.is_empty(&there)).then(|| Escape {
                    variable: coding.variable(cell),
                    value: value.clone(),
                    there,
                }));
            moves = d.and(&moves, &becomes);
            written.extend(coding.code_bits(cell));
        }
        let moves = d.and(&frame.reached, &d.exists(&moves, &self.choices));
        self.behaviour.moves.push(Move {
            label,
            effect: moves,
            written,
            enabled: self.here(),
        });
    }
}
