//! Control flow: statements, steps and their choices.

use std::collections::HashMap;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I64};
use cranelift_codegen::ir::{Block, InstBuilder, MemFlagsData, Value};
use cranelift_codegen::isa::TargetFrontendConfig;
use cranelift_frontend::{FunctionBuilder, Switch, Variable};
use cranelift_jit::JITModule;
use cranelift_module::{FuncId, Module};

use super::plan::{Plan, Unit};
use super::values::State;
use super::{CHOICES, FIRST_TEMP, LAST_RECORD};
use crate::engine::exec::{Layout, MOST_COMBINATIONS};
use crate::program::{Expr, ProcId, Program, Stmt, TempIndex, visit};
use crate::search::Label;
use crate::watchdog::RAISED_ALARMS;

/// What a procedure returns.
const RETURNED: i64 = 0;
const ABANDONED: i64 = 1;
const FAULTED: i64 = 2;

#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub plan: &'a Plan<'a>,
    pub layout: &'a Layout,
    pub functions: &'a [FuncId],
    pub unit: usize,
}

/// Where the code of a step goes when it ends early.
#[derive(Clone, Copy)]
struct Ways {
    abandon: Block,
    fault: Block,
}

/// A choice whose count and value stay in registers.
#[derive(Clone, Copy)]
struct Wheel {
    value: Variable,
    count: Variable,
}

pub struct Emitter<'a, 'f> {
    pub b: FunctionBuilder<'f>,
    module: &'a mut JITModule,
    pub at: Surroundings<'a>,
    pub target: TargetFrontendConfig,
    pub scratch: Value,
    pub state: State,
    pub temps: HashMap<TempIndex, Variable>,
    /// Where the next record goes.
    out: Variable,
    no_room: Block,
    ways: Ways,
    is_in_step: bool,
    scopes: Vec<Block>,
    wheels: HashMap<TempIndex, Wheel>,
}

pub fn function(mut b: FunctionBuilder<'_>, module: &mut JITModule, at: Surroundings<'_>) {
    let [entry, no_room, abandon, fault] = [(); 4].map(|()| b.create_block());
    b.append_block_params_for_function_params(entry);
    b.switch_to_block(entry);
    let &[scratch, address, first_record] = b.block_params(entry) else {
        unreachable!("the signature has three parameters")
    };
    let out = b.declare_var(I64);
    b.def_var(out, first_record);
    let state = State::at(&mut b, at.layout, address);
    let ways = Ways { abandon, fault };
    let config = module.target_config();
    let mut e = Emitter {
        b,
        module,
        at,
        target: config,
        scratch,
        state,
        temps: HashMap::new(),
        out,
        no_room,
        ways,
        is_in_step: matches!(at.plan.units[at.unit], Unit::Procedure(_)),
        scopes: Vec::new(),
        wheels: HashMap::new(),
    };
    at.plan
        .blocks(at.unit)
        .iter()
        .for_each(|block| e.block(block));
    let result = match at.plan.units[at.unit] {
        Unit::Parts(_) => e.b.use_var(out),
        Unit::Proposition(number) => e.value(&at.plan.program.propositions[number]),
        Unit::Procedure(_) => {
            e.write_back();
            e.constant(RETURNED)
        }
    };
    e.b.ins().return_(&[result]);
    for (block, result) in [(no_room, 0), (abandon, ABANDONED), (fault, FAULTED)] {
        e.b.switch_to_block(block);
        e.b.set_cold_block(block);
        let result = e.constant(result);
        e.b.ins().return_(&[result]);
    }
    e.b.seal_all_blocks();
    e.b.finalize(config);
}

/// The temporaries of a step's choices, in order, if each is made at most once, and not in a
/// procedure.
fn simple_choices(program: &Program, body: &[Stmt]) -> Option<Vec<TempIndex>> {
    let mut temps = Vec::new();
    let mut combinations = 1_u64;
    let mut is_simple = true;
    visit(body, &mut |stmt| match stmt {
        Stmt::Choose(temp, count) => {
            temps.push(*temp);
            combinations = combinations.saturating_mul(count.range.high.max(1) as u64);
        }
        Stmt::Call(_) | Stmt::While(..) => {
            program.visit_reached(std::slice::from_ref(stmt), &mut |inner| {
                is_simple &= !matches!(inner, Stmt::Choose(..))
            });
        }
        _ => {}
    });
    (is_simple && combinations <= MOST_COMBINATIONS as u64).then_some(temps)
}

impl Emitter<'_, '_> {
    /// Jumps, and goes on writing at `next`.
    fn jump(&mut self, target: Block, next: Block) {
        self.b.ins().jump(target, &[]);
        self.b.switch_to_block(next);
    }

    /// What follows is never reached.
    fn leave_for(&mut self, target: Block) {
        let dead = self.b.create_block();
        self.jump(target, dead);
    }

    fn jump_if(&mut self, condition: Value, target: Block) {
        let next = self.b.create_block();
        self.b.ins().brif(condition, target, &[], next, &[]);
        self.b.switch_to_block(next);
    }

    fn block(&mut self, block: &[Stmt]) {
        block.iter().for_each(|stmt| self.stmt(stmt));
    }

    fn stmt(&mut self, stmt: &Stmt) {
        match stmt {
            Stmt::Set(temp, value) => {
                let value = self.value(value);
                self.set_temp(*temp, value);
            }
            Stmt::Store(variable, index, value) => self.store(*variable, index, value),
            Stmt::If(condition, then, otherwise) => {
                let condition = self.condition(condition);
                let [yes, no, join] = [(); 3].map(|()| self.b.create_block());
                self.b.ins().brif(condition, yes, &[], no, &[]);
                self.b.switch_to_block(yes);
                self.block(then);
                self.jump(join, no);
                self.block(otherwise);
                self.jump(join, join);
            }
            Stmt::Switch(value, cases, otherwise) => self.switch(value, cases, otherwise),
            Stmt::While(condition, body) => {
                let [head, end] = [(); 2].map(|()| self.b.create_block());
                self.jump(head, head);
                let is_over = self.condition(&!condition.clone());
                self.jump_if(is_over, end);
                if self.is_in_step {
                    self.abandon_at_limit();
                }
                self.block(body);
                self.jump(head, end);
            }
            Stmt::Choose(temp, count) => self.choose(*temp, count),
            Stmt::Scope(body) => {
                let end = self.b.create_block();
                self.scopes.push(end);
                self.block(body);
                self.scopes.pop();
                self.jump(end, end);
            }
            Stmt::Exit => self.leave_for(*self.scopes.last().expect("an exit stands in a scope")),
            Stmt::Call(procedure) => self.call(*procedure),
            Stmt::Step(label, body) => self.step(*label, body),
            Stmt::Abandon => self.leave_for(self.ways.abandon),
            Stmt::Fault(_) => self.leave_for(self.ways.fault),
            Stmt::Flag(flag) => self.add_flag(self.state.address, *flag),
            Stmt::Cover(position) => {
                let one = self.b.ins().iconst(I8, 1);
                let offset = (FIRST_TEMP + self.at.plan.program.temps.len()) * 8 + position;
                self.b
                    .ins()
                    .store(MemFlagsData::trusted(), one, self.scratch, offset as i32);
            }
            Stmt::Sends(_) | Stmt::Note(..) | Stmt::Forget(_) => {}
        }
    }

    fn switch(&mut self, value: &Expr, cases: &[(i64, Vec<Stmt>)], otherwise: &[Stmt]) {
        let value = self.value(value);
        let mut switch = Switch::new();
        let [default, join] = [(); 2].map(|()| self.b.create_block());
        let targets: Vec<Block> = cases.iter().map(|_| self.b.create_block()).collect();
        cases
            .iter()
            .zip(&targets)
            .for_each(|((key, _), &target)| switch.set_entry(*key as u128, target));
        switch.emit(&mut self.b, value, default);
        for (block, target) in cases
            .iter()
            .map(|(_, block)| &block[..])
            .zip(targets)
            .chain([(otherwise, default)])
        {
            self.b.switch_to_block(target);
            self.block(block);
            self.b.ins().jump(join, &[]);
        }
        self.b.switch_to_block(join);
    }

    fn add_flag(&mut self, record: Value, flag: u64) {
        let label = self.load_word(record, self.at.layout.width());
        let label = self.b.ins().bor_imm_s(label, flag as i64);
        self.store_word(record, self.at.layout.width(), label);
    }

    fn call(&mut self, procedure: ProcId) {
        let Some(unit) = self.at.plan.unit_of[procedure] else {
            return self.block(&self.at.plan.program.procedures[procedure]);
        };
        self.write_back();
        let callee = self
            .module
            .declare_func_in_func(self.at.functions[unit], self.b.func);
        let call = self.b.ins().call(
            callee,
            &[self.scratch, self.state.address, self.state.address],
        );
        let status = self.b.inst_results(call)[0];
        for (ending, target) in [(FAULTED, self.ways.fault), (ABANDONED, self.ways.abandon)] {
            let has_ended = self.b.ins().icmp_imm_s(IntCC::Equal, status, ending);
            self.jump_if(has_ended, target);
        }
        self.state.reload(&mut self.b);
    }

    /// As `watchdog::poll`, which cannot unwind through this code.
    fn abandon_at_limit(&mut self) {
        let [ask, go_on] = [(); 2].map(|()| self.b.create_block());
        let address = self.constant(RAISED_ALARMS.as_ptr().expose_provenance() as i64);
        let raised = self
            .b
            .ins()
            .atomic_load(I64, MemFlagsData::trusted(), address);
        self.b.ins().brif(raised, ask, &[], go_on, &[]);
        self.b.switch_to_block(ask);
        self.b.set_cold_block(ask);
        let must_stop = self.call_out(super::must_stop as *const (), raised);
        self.b
            .ins()
            .brif(must_stop, self.ways.abandon, &[], go_on, &[]);
        self.b.switch_to_block(go_on);
    }

    /// Calls one of the boundary's functions, with the general odometer.
    fn call_out(&mut self, function: *const (), argument: Value) -> Value {
        let signature = self.b.func.signature.clone();
        let signature = self.b.import_signature(signature);
        let address = self.constant(function.expose_provenance() as i64);
        let choices = self.load_word(self.scratch, CHOICES);
        let call = self
            .b
            .ins()
            .call_indirect(signature, address, &[choices, argument, argument]);
        self.b.inst_results(call)[0]
    }

    fn choose(&mut self, temp: TempIndex, count: &Expr) {
        let count = self.value(count);
        let value = match self.wheels.get(&temp).copied() {
            Some(wheel) => {
                self.b.def_var(wheel.count, count);
                self.b.use_var(wheel.value)
            }
            None => self.call_out(super::choose as *const (), count),
        };
        self.set_temp(temp, value);
    }

    fn step(&mut self, label: Label, body: &[Stmt]) {
        let width = self.at.layout.width();
        let simple = simple_choices(self.at.plan.program, body);
        let zero = self.constant(0);
        let wheels: Vec<Wheel> = simple
            .iter()
            .flatten()
            .map(|_| Wheel {
                value: self.b.declare_var(I64),
                count: self.b.declare_var(I64),
            })
            .collect();
        self.wheels = simple
            .iter()
            .flatten()
            .copied()
            .zip(wheels.iter().copied())
            .collect();
        wheels
            .iter()
            .for_each(|wheel| self.b.def_var(wheel.value, zero));
        let [again, fault, keep, next] = [(); 4].map(|()| self.b.create_block());
        self.jump(again, again);
        wheels
            .iter()
            .for_each(|wheel| self.b.def_var(wheel.count, zero));

        let record = self.b.use_var(self.out);
        let last = self.load_word(self.scratch, LAST_RECORD);
        let is_full = self.b.ins().icmp(IntCC::UnsignedGreaterThan, record, last);
        self.jump_if(is_full, self.no_room);
        let word = self.constant(label.word as i64);
        self.store_word(record, width, word);
        let copy = self.copy_state(record);
        let source = std::mem::replace(&mut self.state, copy);
        self.ways = Ways {
            abandon: next,
            fault,
        };
        self.is_in_step = true;
        self.block(body);
        self.is_in_step = false;
        self.write_back();
        self.state = source;

        self.jump(keep, fault);
        self.b.set_cold_block(fault);
        self.add_flag(record, Label::FAULT);
        self.jump(keep, keep);
        let after = self.b.ins().iadd_imm_s(record, (width as i64 + 1) * 8);
        self.b.def_var(self.out, after);
        self.jump(next, next);
        if simple.is_none() {
            let more = self.call_out(super::advance as *const (), zero);
            self.jump_if(more, again);
        }
        for wheel in wheels.iter().rev() {
            let value = self.b.use_var(wheel.value);
            let count = self.b.use_var(wheel.count);
            let value = self.b.ins().iadd_imm_s(value, 1);
            self.b.def_var(wheel.value, value);
            let more = self.b.ins().icmp(IntCC::SignedLessThan, value, count);
            self.jump_if(more, again);
            self.b.def_var(wheel.value, zero);
        }
    }
}
