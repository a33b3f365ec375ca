//! Writes a program statement by statement. Code that a constant condition rules out is never made.

use super::{Block, Expr, Kind, ProcId, Program, Stmt, Temp, Var, Variable};
use crate::lang::Interval;

/// Longer arrays are shifted by a loop.
const UNROLLED: usize = 8;

#[derive(Default)]
pub struct Builder {
    pub program: Program,
    block: Block,
}

impl Builder {
    pub fn array(&mut self, range: Interval, initial: Vec<i64>) -> Var {
        let variable = Var {
            id: self.program.variables.next_idx(),
            range,
            length: initial.len(),
        };
        self.program.variables.push(Variable { range, initial });
        variable
    }

    pub fn scalar(&mut self, range: Interval, initial: i64) -> Var {
        self.array(range, vec![initial])
    }

    /// A scalar from 0 to `most`, which starts at 0.
    pub fn counter(&mut self, most: impl Into<i64>) -> Var {
        self.scalar(Interval::new(0, most.into()), 0)
    }

    /// The cells of a queue, all empty.
    pub fn cells(&mut self, range: Interval, length: usize) -> Var {
        self.array(range, vec![range.default_value(); length.max(1)])
    }

    pub fn temp(&mut self, range: Interval) -> Temp {
        Temp {
            id: self.program.temps.push(range),
            range,
        }
    }

    pub fn temp_from(&mut self, range: Interval, value: impl Into<Expr>) -> Temp {
        let temp = self.temp(range);
        self.set(temp, value);
        temp
    }

    /// A procedure to be defined later.
    pub fn declare(&mut self) -> ProcId {
        self.program.procedures.push(Vec::new())
    }

    pub fn define(&mut self, procedure: ProcId, body: impl FnOnce(&mut Self)) {
        self.program.procedures[procedure] = self.block(body);
    }

    pub fn push(&mut self, stmt: Stmt) {
        crate::watchdog::poll();
        self.block.push(stmt);
    }

    pub fn extend(&mut self, block: Block) {
        self.block.extend(block);
    }

    pub fn block(&mut self, body: impl FnOnce(&mut Self)) -> Block {
        let outer = std::mem::take(&mut self.block);
        body(self);
        std::mem::replace(&mut self.block, outer)
    }

    pub fn set(&mut self, temp: Temp, value: impl Into<Expr>) {
        self.push(Stmt::Set(temp.id, value.into().assume(temp.range)));
    }

    /// The value as it is now, whatever is stored later.
    pub fn bind(&mut self, value: impl Into<Expr>) -> Expr {
        let value = value.into();
        if let Kind::Const = value.kind() {
            value
        } else {
            self.temp_from(value.range, value).get()
        }
    }

    pub fn store(&mut self, variable: Var, value: impl Into<Expr>) {
        self.store_at(variable, 0, value);
    }

    pub fn store_at(&mut self, variable: Var, index: impl Into<Expr>, value: impl Into<Expr>) {
        if variable.range.constant().is_none() {
            let index = index.into().assume(Interval::below(variable.length));
            self.push(Stmt::Store(
                variable.id,
                index,
                value.into().assume(variable.range),
            ));
        }
    }

    pub fn add(&mut self, variable: Var, amount: impl Into<Expr>) {
        self.store(variable, variable.get() + amount);
    }

    pub fn reset(&mut self, variable: Var) {
        for (index, value) in self.program.variables[variable.id]
            .initial
            .clone()
            .into_iter()
            .enumerate()
        {
            self.store_at(variable, index, value);
        }
    }

    /// Takes a cell out of a queue that has `count` in use, and closes the gap.
    pub fn remove_cell(&mut self, cells: Var, position: &Expr, count: &Expr) {
        let empty = cells.range.default_value();
        if cells.length <= UNROLLED {
            for index in 0..cells.length - 1 {
                self.store_at(
                    cells,
                    index,
                    position
                        .le(index)
                        .select(cells.at(index + 1), cells.at(index)),
                );
            }
            return self.store_at(cells, cells.length - 1, empty);
        }
        let index = self.temp_from(Interval::below(cells.length), position);
        self.repeat_while((index.get() + 1).lt(count), |b| {
            b.store_at(cells, index, cells.at(index.get() + 1));
            b.set(index, index.get() + 1);
        });
        self.store_at(cells, index, empty);
    }

    pub fn when(&mut self, condition: impl Into<Expr>, then: impl FnOnce(&mut Self)) {
        self.branch(condition, then, |_| {});
    }

    pub fn branch(
        &mut self,
        condition: impl Into<Expr>,
        then: impl FnOnce(&mut Self),
        otherwise: impl FnOnce(&mut Self),
    ) {
        let condition = condition.into();
        match condition.range.truth() {
            Some(true) => then(self),
            Some(false) => otherwise(self),
            None => {
                let then = self.block(then);
                let otherwise = self.block(otherwise);
                if !then.is_empty() || !otherwise.is_empty() {
                    self.push(Stmt::If(condition, then, otherwise));
                }
            }
        }
    }

    /// Runs `case` for the one of the ascending `keys` that is the value, if any is.
    pub fn switch<K: Copy + Into<usize>>(
        &mut self,
        value: &Expr,
        keys: impl IntoIterator<Item = K>,
        mut case: impl FnMut(&mut Self, K),
    ) {
        let mut cases = Vec::new();
        for key in keys {
            let number = key.into() as i64;
            if value.range.contains(number) {
                cases.push((number, self.block(|b| case(b, key))));
            }
        }
        cases.retain(|(_, block)| !block.is_empty());
        if cases.len() > 1 {
            self.push(Stmt::Switch(value.clone(), cases, Vec::new()));
        } else if let Some((key, block)) = cases.pop() {
            self.when(value.eq(key), |b| b.extend(block));
        }
    }

    pub fn repeat_while(&mut self, condition: impl Into<Expr>, body: impl FnOnce(&mut Self)) {
        let condition = condition.into();
        if !condition.is_false() {
            let body = self.block(body);
            self.push(Stmt::While(condition, body));
        }
    }

    /// Each value from 0 up to `count`, which is not included.
    pub fn choose(&mut self, count: impl Into<Expr>) -> Expr {
        let count = count.into().assume(Interval::new(1, i64::MAX));
        let choice = self.temp(Interval::new(0, count.range.high - 1));
        if count.constant() != Some(1) {
            self.push(Stmt::Choose(choice.id, count));
        }
        choice.get()
    }

    pub fn scope(&mut self, body: impl FnOnce(&mut Self)) {
        let body = self.block(body);
        self.push(Stmt::Scope(body));
    }

    pub fn call(&mut self, procedure: ProcId) {
        self.push(Stmt::Call(procedure));
    }
}
