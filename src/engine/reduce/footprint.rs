//! What each step does to others, and where it takes its own actor.

use std::collections::HashSet;

use oxc_index::IndexVec;

use super::Prepared;
use crate::program::{Access, Program, StepIndex, Stmt, VarIndex};

/// One bit for each.
pub type Actors = u64;

pub fn contains(set: Actors, actor: usize) -> bool {
    set >> actor & 1 == 1
}

/// An actor, with a value of its control variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Node {
    pub actor: usize,
    pub at: i64,
}

/// What one step does.
#[derive(Default)]
pub struct Footprint<'p> {
    /// Empty if the step can never be taken.
    pub body: &'p [Stmt],
    /// Without the queues.
    pub access: Access,
    /// Those that it sends to.
    pub receivers: Actors,
}

pub type Footprints<'p> = IndexVec<StepIndex, Footprint<'p>>;

impl Footprint<'_> {
    pub fn writes_nothing(&self) -> bool {
        self.access.writes.is_empty()
    }

    pub fn absorb(&mut self, other: &Self) {
        self.access.absorb(&other.access);
        self.receivers |= other.receivers;
    }
}

pub fn footprints<'p>(prepared: &'p Prepared<'_>) -> Footprints<'p> {
    let Prepared {
        program, original, ..
    } = prepared;
    let queues = program.facts.actors.iter().flat_map(|actor| &actor.queue);
    let queues: HashSet<VarIndex> = queues
        .flat_map(|queue| &queue.variables)
        .map(|cells| cells.id)
        .collect();
    let mut all: Footprints<'_> = program
        .facts
        .steps
        .iter()
        .map(|_| Footprint::default())
        .collect();
    for (step, body) in program.steps() {
        all[step].body = body;
        all[step].access = Access::of(program, body);
    }
    for (step, body) in original.steps() {
        original.visit_reached(body, &mut |stmt| {
            if let Stmt::Sends(receiver) = stmt {
                all[step].receivers |= 1 << receiver;
            }
        });
    }
    for (Footprint { access, .. }, facts) in all.iter_mut().zip(&program.facts.steps) {
        access.read(&facts.guard);
        access
            .reads
            .retain(|(variable, _)| !queues.contains(variable));
        access
            .writes
            .retain(|(variable, _)| !queues.contains(variable));
    }
    all
}

fn always_stores(program: &Program, block: &[Stmt], variable: VarIndex) -> bool {
    block.iter().any(|stmt| match stmt {
        Stmt::Store(stored, ..) => *stored == variable,
        Stmt::Call(procedure) => always_stores(program, &program.procedures[*procedure], variable),
        Stmt::If(..) => stmt
            .blocks()
            .into_iter()
            .all(|branch| always_stores(program, branch, variable)),
        _ => false,
    })
}

/// Each source and target between which the step may move its actor.
pub fn edges(program: &Program, step: StepIndex, body: &[Stmt]) -> Vec<(Node, Node)> {
    let facts = &program.facts.steps[step];
    let control = program.facts.actors[facts.actor].control.id;
    let node = |at| Node {
        actor: facts.actor,
        at,
    };
    // Dropping a signal is tied to no node, and moves nothing.
    let Some(source) = facts.at else {
        return vec![(node(0), node(0))];
    };
    let mut targets = Vec::new();
    program.visit_reached(body, &mut |stmt| match stmt {
        Stmt::Store(variable, _, value) if *variable == control => {
            targets.push(value.constant().unwrap_or(source))
        }
        _ => {}
    });
    targets.extend((!always_stores(program, body, control)).then_some(source));
    targets
        .into_iter()
        .map(|target| (node(source), node(target)))
        .collect()
}
