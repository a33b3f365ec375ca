//! Interval analysis with widening (Cousot and Cousot, "Static determination of dynamic properties
//! of programs", 1976).
//!
//! It finds the values that each variable can really take, so that an `int` that counts to three
//! needs two bits.
//!
//! One range holds for a variable everywhere. It starts at the initial values and grows until no
//! store that can be reached adds to it. A condition bounds the variables that it compares, until
//! they are next stored.

use oxc_index::{IndexVec, define_index_type, index_vec};

use super::{Expr, Kind, ProcId, Program, Stmt, TempIndex, VarIndex};
use crate::lang::{BinaryOp, Interval, UnaryOp};

/// A range that has grown this often grows by whole bits from then on, and after twice as often, to
/// its limit.
const PATIENCE: u32 = 6;
/// Values pass along a chain of variables one link a round. After this many, ranges go straight to
/// their limits.
const ROUNDS: u32 = 48;

/// Narrows the ranges of variables and temporaries. Each list in `alike` ends up with one range.
///
/// The code is right for the new ranges only after `simplify`, which removes the stores that cannot
/// be reached.
pub fn narrow(program: &mut Program, alike: &[Vec<VarIndex>]) {
    let of_variables = program.variables.iter().map(|variable| Bound {
        limit: variable.range,
        found: variable
            .initial
            .iter()
            .map(|&value| Interval::only(value))
            .reduce(Interval::union),
        growths: 0,
    });
    let of_temps = program.temps.iter().map(|&limit| Bound {
        limit,
        found: None,
        growths: 0,
    });
    let mut analysis = Analysis {
        program,
        bounds: of_variables.chain(of_temps).collect(),
        facts: Vec::new(),
        visited: IndexVec::new(),
        changed: true,
        round: 0,
    };
    while std::mem::take(&mut analysis.changed) {
        analysis.round += 1;
        analysis.visited = index_vec![false; program.procedures.len()];
        for block in [&program.start].into_iter().chain(&program.parts) {
            analysis.facts.clear();
            analysis.block(block);
        }
        for family in alike {
            if let Some(all) = family
                .iter()
                .filter_map(|&variable| analysis.bounds[Holder::of(variable)].found)
                .reduce(Interval::union)
            {
                family
                    .iter()
                    .for_each(|&variable| analysis.admit(Holder::of(variable), all));
            }
        }
    }
    let ranges: Vec<Interval> = analysis.bounds.iter().map(Bound::range).collect();
    let targets = program
        .variables
        .iter_mut()
        .map(|variable| &mut variable.range)
        .chain(&mut program.temps);
    targets
        .zip(ranges)
        .for_each(|(target, range)| *target = range);
}

define_index_type! {
    /// A variable or a temporary. The variables come first.
    struct Holder = u32;
}

impl Holder {
    fn of(variable: VarIndex) -> Self {
        Self::new(variable.index())
    }
}

/// What an enclosing condition says of a scalar.
#[derive(Clone, Copy)]
struct Fact {
    holder: Holder,
    range: Interval,
}

struct Bound {
    limit: Interval,
    found: Option<Interval>,
    growths: u32,
}

impl Bound {
    fn range(&self) -> Interval {
        self.found
            .unwrap_or(Interval::only(self.limit.default_value()))
    }
}

struct Analysis<'p> {
    program: &'p Program,
    bounds: IndexVec<Holder, Bound>,
    /// `None` once it may no longer be so.
    facts: Vec<Option<Fact>>,
    visited: IndexVec<ProcId, bool>,
    changed: bool,
    round: u32,
}

impl Analysis<'_> {
    fn admit(&mut self, holder: Holder, values: Interval) {
        let is_temp = holder >= self.program.variables.len();
        let bound = &mut self.bounds[holder];
        let values = values.assuming(bound.limit);
        let old = match bound.found {
            Some(old) if old.covers(values) => return,
            old => old.unwrap_or(values),
        };
        let mut new = old.union(values);
        bound.growths += 1;
        // Most temporaries only pass a variable's range on, and would spoil it by growing first.
        let patience = if is_temp { 4 * PATIENCE } else { PATIENCE };
        let reach = |value: i64| match bound.growths {
            growths if growths > 2 * patience || self.round > ROUNDS => i64::MAX,
            growths if growths > patience && value > 0 => i64::MAX >> (value.leading_zeros() - 1),
            _ => value,
        };
        if new.high > old.high {
            new.high = reach(new.high);
        }
        if new.low < old.low {
            new.low = !reach(!new.low);
        }
        bound.found = Some(new.assuming(bound.limit));
        self.changed = true;
    }

    fn temp(&self, temp: TempIndex) -> Holder {
        Holder::new(self.program.variables.len() + temp.index())
    }

    fn holder(&self, expr: &Expr) -> Option<Holder> {
        match expr.kind() {
            Kind::Load(variable, _) if self.program.variables[*variable].initial.len() == 1 => {
                Some(Holder::of(*variable))
            }
            Kind::Temp(temp) => Some(self.temp(*temp)),
            _ => None,
        }
    }

    fn range(&self, expr: &Expr) -> Interval {
        let known = |holder: Holder| {
            let facts = self
                .facts
                .iter()
                .flatten()
                .filter(|fact| fact.holder == holder);
            facts.fold(self.bounds[holder].range(), |range, fact| {
                fact.range.assuming(range)
            })
        };
        match expr.kind() {
            Kind::Const => expr.range,
            Kind::Load(variable, _) => known(Holder::of(*variable)),
            Kind::Temp(temp) => known(self.temp(*temp)),
            Kind::Unary(op, value) => self.range(value).unary(*op),
            Kind::Binary(op, left, right) => self.range(left).binary(*op, self.range(right)),
            Kind::Min(left, right) => self.range(left).min(self.range(right)),
            Kind::Assume(value, known) => self.range(value).assuming(*known),
            Kind::Select([condition, then, otherwise]) => match self.range(condition).truth() {
                Some(truth) => self.range(if truth { then } else { otherwise }),
                None => self.range(then).union(self.range(otherwise)),
            },
        }
    }

    fn learn(&mut self, condition: &Expr, truth: bool) {
        use BinaryOp::*;
        match (condition.kind(), truth) {
            (Kind::Unary(UnaryOp::Not, inner), _) => self.learn(inner, !truth),
            (Kind::Binary(And, left, right), true) | (Kind::Binary(Or, left, right), false) => {
                self.learn(left, truth);
                self.learn(right, truth);
            }
            (Kind::Binary(Lt, a, b), true) | (Kind::Binary(Ge, a, b), false) => {
                self.learn_order(a, b, 1)
            }
            (Kind::Binary(Le, a, b), true) | (Kind::Binary(Gt, a, b), false) => {
                self.learn_order(a, b, 0)
            }
            (Kind::Binary(Gt, a, b), true) | (Kind::Binary(Le, a, b), false) => {
                self.learn_order(b, a, 1)
            }
            (Kind::Binary(Ge, a, b), true) | (Kind::Binary(Lt, a, b), false) => {
                self.learn_order(b, a, 0)
            }
            (Kind::Binary(Eq, a, b), true) | (Kind::Binary(Ne, a, b), false) => {
                self.learn_order(a, b, 0);
                self.learn_order(b, a, 0);
            }
            _ => {}
        }
    }

    /// `lower + gap <= upper`
    fn learn_order(&mut self, lower: &Expr, upper: &Expr, gap: i64) {
        let at_most = Interval::new(i64::MIN, self.range(upper).high.saturating_sub(gap));
        let at_least = Interval::new(self.range(lower).low.saturating_add(gap), i64::MAX);
        let facts = [(lower, at_most), (upper, at_least)].map(|(side, range)| {
            Some(Fact {
                holder: self.holder(side)?,
                range,
            })
        });
        self.facts.extend(facts.into_iter().filter(Option::is_some));
    }

    fn assign(&mut self, holder: Holder, values: Interval) {
        self.admit(holder, values);
        self.facts
            .iter_mut()
            .for_each(|fact| _ = fact.take_if(|fact| fact.holder == holder));
    }

    fn under(&mut self, condition: &Expr, truth: bool, block: &[Stmt]) {
        if block.is_empty() {
            return;
        }
        // Reachability does not use the facts, so that `simplify` sees the same code as dead.
        let facts = std::mem::take(&mut self.facts);
        let possible = self.range(condition).truth() != Some(!truth);
        let outer = facts.len();
        self.facts = facts;
        if possible {
            self.learn(condition, truth);
            self.block(block);
            self.facts.truncate(outer);
        }
    }

    fn block(&mut self, block: &[Stmt]) {
        crate::watchdog::poll();
        let first_temp = self.program.variables.len();
        for stmt in block {
            match stmt {
                Stmt::Set(temp, value) => self.assign(self.temp(*temp), self.range(value)),
                Stmt::Store(variable, _, value) => {
                    self.assign(Holder::of(*variable), self.range(value))
                }
                Stmt::Choose(temp, count) => self.assign(
                    self.temp(*temp),
                    Interval::new(0, self.range(count).high.max(1) - 1),
                ),
                Stmt::If(condition, then, otherwise) => {
                    self.under(condition, true, then);
                    self.under(condition, false, otherwise);
                }
                Stmt::While(condition, body) => {
                    self.facts.fill(None);
                    self.under(condition, true, body);
                }
                Stmt::Call(procedure) => {
                    self.facts.fill(None);
                    if !std::mem::replace(&mut self.visited[*procedure], true) {
                        self.block(&self.program.procedures[*procedure]);
                    }
                }
                Stmt::Step(_, body) => {
                    // Its stores go to a copy, but it may run again, after it has changed
                    // temporaries.
                    self.facts
                        .iter_mut()
                        .for_each(|fact| _ = fact.take_if(|fact| fact.holder >= first_temp));
                    let before = self.facts.clone();
                    self.block(body);
                    self.facts = before;
                }
                _ => stmt
                    .blocks()
                    .into_iter()
                    .for_each(|inner| self.block(inner)),
            }
        }
    }
}
