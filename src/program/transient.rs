//! Variables that have their initial values again at the end of every step, as a result code that
//! is tested and then cleared. They need no room in a state.

use std::collections::BTreeSet;

use oxc_index::{IndexVec, index_vec};

use super::{Block, ProcId, Program, Stmt, VarIndex, steps_in};

/// What some paths through a piece of code leave in the variables.
#[derive(Clone, Default)]
struct Effect {
    /// On some path, the last store may be of another value than the initial one.
    changed: BTreeSet<VarIndex>,
    /// On every path, the last store is of the initial value.
    restored: BTreeSet<VarIndex>,
}

/// `None` where there is no such path.
type Paths = Option<Effect>;

/// The paths that reach the end of a block, and those that leave it by `Stmt::Exit`.
#[derive(Clone)]
struct Ends {
    normal: Paths,
    exit: Paths,
}

fn either(one: Paths, other: Paths) -> Paths {
    one.into_iter().chain(other).reduce(|mut one, other| {
        one.changed.extend(other.changed);
        one.restored
            .retain(|variable| other.restored.contains(variable));
        one
    })
}

fn then(first: Paths, second: Paths) -> Paths {
    let (mut first, second) = first.zip(second)?;
    for variable in second.changed {
        first.restored.remove(&variable);
        first.changed.insert(variable);
    }
    for variable in second.restored {
        first.changed.remove(&variable);
        first.restored.insert(variable);
    }
    Some(first)
}

impl Ends {
    fn of(effect: Effect) -> Self {
        Self {
            normal: Some(effect),
            exit: None,
        }
    }

    fn or(self, other: Self) -> Self {
        Self {
            normal: either(self.normal, other.normal),
            exit: either(self.exit, other.exit),
        }
    }
}

struct Analysis<'p> {
    program: &'p Program,
    procedures: IndexVec<ProcId, Option<Ends>>,
}

/// The scalars that are not constant, but are so between steps.
pub fn transients(program: &Program) -> BTreeSet<VarIndex> {
    let mut analysis = Analysis {
        program,
        procedures: index_vec![None; program.procedures.len()],
    };
    let variables = program.variables.iter_enumerated();
    let scalars =
        variables.filter(|(_, variable)| variable.initial.len() == 1 && variable.range.span() > 0);
    let mut found: BTreeSet<VarIndex> = scalars.map(|(number, _)| number).collect();
    for (_, body) in steps_in(&program.start).into_iter().chain(program.steps()) {
        let Ends { normal, exit } = analysis.block(body);
        for variable in either(normal, exit).unwrap_or_default().changed {
            found.remove(&variable);
        }
    }
    found
}

impl Analysis<'_> {
    fn block(&mut self, block: &Block) -> Ends {
        crate::watchdog::poll();
        let mut ends = Ends::of(Effect::default());
        for stmt in block {
            let next = self.stmt(stmt);
            if next.exit.is_some() {
                ends.exit = either(ends.exit, then(ends.normal.clone(), next.exit));
            }
            ends.normal = then(ends.normal, next.normal);
        }
        ends
    }

    fn stmt(&mut self, stmt: &Stmt) -> Ends {
        match stmt {
            Stmt::Store(variable, _, value) => {
                let (own, initial) = (
                    BTreeSet::from([*variable]),
                    self.program.variables[*variable].initial[0],
                );
                Ends::of(if value.constant() == Some(initial) {
                    Effect {
                        restored: own,
                        ..Effect::default()
                    }
                } else {
                    Effect {
                        changed: own,
                        ..Effect::default()
                    }
                })
            }
            Stmt::If(..) | Stmt::Switch(..) => {
                let branches = stmt.blocks().into_iter().map(|branch| self.block(branch));
                branches.reduce(Ends::or).expect("there is a branch")
            }
            Stmt::While(_, body) => {
                let round = self.block(body);
                let rounds = either(Some(Effect::default()), round.normal);
                Ends {
                    exit: then(rounds.clone(), round.exit),
                    normal: rounds,
                }
            }
            Stmt::Scope(body) => {
                let Ends { normal, exit } = self.block(body);
                Ends {
                    normal: either(normal, exit),
                    exit: None,
                }
            }
            Stmt::Call(procedure) => self.procedures[*procedure].clone().unwrap_or_else(|| {
                let ends = self.block(&self.program.procedures[*procedure]);
                self.procedures[*procedure].insert(ends).clone()
            }),
            Stmt::Exit => Ends {
                normal: None,
                exit: Some(Effect::default()),
            },
            Stmt::Abandon | Stmt::Fault(_) => Ends {
                normal: None,
                exit: None,
            },
            Stmt::Step(..) | Stmt::Forget(_) => {
                unreachable!("no step holds a step, and the program is simplified")
            }
            Stmt::Set(..)
            | Stmt::Choose(..)
            | Stmt::Flag(_)
            | Stmt::Cover(_)
            | Stmt::Sends(_)
            | Stmt::Note(..) => Ends::of(Effect::default()),
        }
    }
}
