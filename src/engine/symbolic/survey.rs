//! What is worked out about a program before any diagram is built.

use std::collections::BTreeSet;

use oxc_index::{IndexVec, index_vec};

use super::coding::Places;
use super::domain::Seen;
use super::order::order;
use super::parts::Parts;
use crate::engine::exec::{Interpreter, Successor};
use crate::program::{ActorKind, Program, VarIndex};
use crate::search::{Budget, Label, Stop};

/// A variable with up to so many values is given room for them all.
const MOST_TAKEN_WHOLE: u64 = if cfg!(test) { 2 } else { 1 << 17 };
const WALKS: usize = if cfg!(test) { 1 } else { 16 };
const STEPS_A_WALK: usize = if cfg!(test) { 4 } else { 512 };

pub struct Survey<'p> {
    pub program: &'p Program,
    pub parts: Parts,
    pub places: Places,
    /// The cells of each initial state.
    pub initial: Vec<Vec<i64>>,
    /// Those of the faults that end a run before its first step.
    pub faults_at_start: Vec<Label>,
    /// The `Stmt::Cover`s that the start passes.
    pub covered_at_start: Vec<usize>,
    /// A first guess at the values that each variable takes.
    pub seen: IndexVec<VarIndex, Seen>,
    /// The cells of a state in which the design is at rest, as far as one was found.
    pub usual: Vec<i64>,
    pub is_standing: IndexVec<VarIndex, bool>,
}

impl<'p> Survey<'p> {
    pub fn new(program: &'p Program, budget: &Budget<'_>) -> Result<Self, Stop> {
        let too_wide = || Stop::Other("a state is too wide for decision diagrams".to_owned());
        let declared: Vec<VarIndex> = program.variables.indices().collect();
        Places::new(program, &declared).ok_or_else(too_wide)?;
        let mut interpreter = Interpreter::new(program);
        let (mut initial, mut faults_at_start) = (Vec::new(), Vec::new());
        interpreter.start(&mut |start| match start.label.has(Label::FAULT) {
            true => faults_at_start.push(start.label),
            false => initial.push(start.cells.to_vec()),
        });
        if interpreter.was_cut_short() {
            return Err(Stop::Other("there are too many initial states".to_owned()));
        }
        let mut is_standing = index_vec![false; program.variables.len()];
        for actor in &program.facts.actors {
            if let ActorKind::Task { standing, .. } = &actor.kind {
                standing
                    .iter()
                    .for_each(|variable| is_standing[variable.id] = true);
            }
        }
        let sample = sample(program, &initial, budget)?;
        let seen = program
            .variables
            .iter_enumerated()
            .map(|(index, variable)| {
                // Negative numbers are mostly error codes, of which few occur.
                let is_dense = variable.range.low >= 0 && !is_standing[index];
                match is_dense && variable.range.span() < MOST_TAKEN_WHOLE {
                    true => Seen::whole(variable.range),
                    false => Seen::new(variable.range, sample.values[index].iter().copied()),
                }
            });
        let parts = Parts::new(program);
        Ok(Self {
            program,
            places: Places::new(program, &order(&parts, budget)?).ok_or_else(too_wide)?,
            parts,
            seen: seen.collect(),
            usual: sample.usual,
            initial,
            faults_at_start,
            covered_at_start: (0..program.covers)
                .filter(|&cover| interpreter.covered[cover])
                .collect(),
            is_standing,
        })
    }
}

struct Sample {
    values: IndexVec<VarIndex, BTreeSet<i64>>,
    usual: Vec<i64>,
}

/// From the initial states, and from a few short walks.
fn sample(program: &Program, initial: &[Vec<i64>], budget: &Budget<'_>) -> Result<Sample, Stop> {
    let first = program.first_cells();
    let mut values = index_vec![BTreeSet::new(); program.variables.len()];
    let mut note = |cells: &[i64]| {
        for (index, variable) in program.variables.iter_enumerated() {
            values[index].extend(&cells[first[index]..][..variable.initial.len()]);
        }
    };
    let mut usual = (usize::MAX, program.initial_cells());
    note(&usual.1);
    initial.iter().for_each(|cells| note(cells));
    let mut random = fastrand::Rng::with_seed(0);
    let mut interpreter = Interpreter::new(program);
    for start in initial.iter().cycle().take(WALKS) {
        let mut cells = start.clone();
        let weights = (0..=program.clock_actor()).map(|_| 1 << random.u32(..8));
        let weights: Vec<u64> = weights.collect();
        for _ in 0..STEPS_A_WALK {
            budget.check()?;
            interpreter.cells.copy_from_slice(&cells);
            let (mut total, mut owed) = (0, 0);
            interpreter.expand(&mut |Successor {
                                         label, cells: next, ..
                                     }| {
                owed +=
                    usize::from(label.has(Label::OWED) && label.actor() < program.clock_actor());
                total += weights[label.actor()];
                if random.u64(..total) < weights[label.actor()] && !label.has(Label::FAULT) {
                    cells.copy_from_slice(next);
                }
            });
            let changes = interpreter
                .cells
                .iter()
                .zip(start)
                .filter(|(own, first)| own != first);
            let unrest = owed * cells.len() + changes.count();
            if unrest < usual.0 {
                usual = (unrest, interpreter.cells.clone());
            }
            note(&interpreter.cells);
        }
    }
    Ok(Sample {
        values,
        usual: usual.1,
    })
}
