//! Finds the steps that may be enabled by asking of each region once which state it is in. Else
//! every state of a large machine would cost a guard for each of its transitions.

use std::collections::BTreeMap;

use super::{Design, Object};
use crate::compile::machine::{Expr, GuardedStep, Place, Storage, VarId};
use crate::lang::BinaryOp;
use crate::program::Builder;

/// With no more, it is as quick to try each guard.
const FEW_STEPS: usize = if cfg!(test) { 2 } else { 16 };

/// A step, and the values that its guard first of all asks of the object's own variables. Those of
/// outer regions come first.
type Tested<'m> = (&'m GuardedStep, Vec<(VarId, i64)>);

impl<'m> Design<'m> {
    /// Runs `each` for the steps, in order, but for some whose guards are false.
    pub(super) fn dispatch(
        &self,
        b: &mut Builder,
        me: &Object<'m>,
        steps: &[&'m GuardedStep],
        each: &dyn Fn(&mut Builder, &'m GuardedStep),
    ) {
        if steps.len() <= FEW_STEPS {
            return steps.iter().for_each(|step| each(b, step));
        }
        let tested = |&step: &&'m GuardedStep| {
            let mut tests = Vec::new();
            self.leading_tests(me, &step.guard, &mut tests);
            tests.sort_unstable();
            (step, tests)
        };
        self.dispatch_from(
            b,
            me,
            &steps.iter().map(tested).collect::<Vec<_>>(),
            0,
            each,
        );
    }

    fn dispatch_from(
        &self,
        b: &mut Builder,
        me: &Object<'m>,
        steps: &[Tested<'m>],
        depth: usize,
        each: &dyn Fn(&mut Builder, &'m GuardedStep),
    ) {
        let test = |group: &[Tested<'m>]| group[0].1.get(depth).copied();
        let groups: Vec<_> = steps
            .chunk_by(|(_, one), (_, other)| one.get(depth) == other.get(depth))
            .collect();
        // Groups in a row that ask for rising values of one variable are the cases of one switch.
        let is_next_case = |one: &&[Tested<'m>], other: &&[Tested<'m>]| {
            (test(one).zip(test(other)))
                .is_some_and(|(one, other)| one.0 == other.0 && one.1 < other.1)
        };
        for cases in groups.chunk_by(is_next_case) {
            match (cases, test(cases[0])) {
                ([[_]], _) | (_, None) => cases[0].iter().for_each(|(step, _)| each(b, step)),
                (_, Some((variable, _))) => {
                    let by_value: BTreeMap<usize, _> = cases
                        .iter()
                        .filter_map(|&case| Some((test(case)?.1 as usize, case)))
                        .collect();
                    b.switch(
                        &self.attribute(me, variable).get(),
                        by_value.keys().copied(),
                        |b, value| self.dispatch_from(b, me, by_value[&value], depth + 1, each),
                    );
                }
            }
        }
    }

    /// Says whether the guard is nothing but such tests. What follows any other part may not be
    /// asked first, since that part may fault.
    fn leading_tests(&self, me: &Object<'m>, guard: &Expr, tests: &mut Vec<(VarId, i64)>) -> bool {
        let Expr::Binary(op, left, right) = guard else {
            return false;
        };
        match (op, &**left, &**right) {
            (BinaryOp::And, ..) => {
                self.leading_tests(me, left, tests) && self.leading_tests(me, right, tests)
            }
            (
                BinaryOp::Eq,
                &Expr::Read(Place {
                    variable,
                    index: None,
                    owner: None,
                }),
                &Expr::Const(value @ 0..),
            ) if self.machine.variables[variable].storage == Storage::Attribute(me.class_id) => {
                tests.push((variable, value));
                true
            }
            _ => false,
        }
    }
}
