//! A program's variables in small groups, and how closely the groups are tied to each other.
//!
//! The ties decide the order of the diagrams, and what an abstraction shows first.

use std::collections::{BTreeMap, BTreeSet};

use oxc_index::{IndexVec, define_index_type, index_vec};
use petgraph::algo::dijkstra;
use petgraph::graphmap::UnGraphMap;

use crate::program::{Access, Program, Var, VarIndex};

define_index_type! {
    pub struct PartId = u32;
}

/// A tie that comes only of reading, beside one that comes of writing.
const READING: f64 = 0.3;
/// As a distance: whoever takes the processor's time is this close to every task.
const SHARING_THE_PROCESSOR: f64 = 2.5;

/// Variables that an abstraction shows or hides together.
pub struct Part {
    pub variables: Vec<VarIndex>,
    /// It stands right after this one in the diagrams: an attribute after its actor, or a queue's
    /// contents after its length.
    pub leader: Option<PartId>,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// An actor's node, and what the scheduler and the clock keep for it.
    Core,
    /// What a kernel object counts.
    Count,
    /// A queue's values, which are costly to show and seldom needed.
    Contents,
    /// Any other variable.
    Data,
}

pub struct Parts {
    pub all: IndexVec<PartId, Part>,
    /// For each actor.
    pub cores: Vec<PartId>,
    /// Between leaders, the lesser first. The most is 1.
    pub ties: BTreeMap<(PartId, PartId), f64>,
    distances: UnGraphMap<PartId, f64>,
    /// Those that can have only one value.
    pub constants: Vec<VarIndex>,
    part_of: IndexVec<VarIndex, Option<PartId>>,
}

impl Parts {
    pub fn new(program: &Program) -> Self {
        let mut parts = Self {
            all: IndexVec::new(),
            cores: Vec::new(),
            ties: BTreeMap::new(),
            distances: UnGraphMap::new(),
            constants: Vec::new(),
            part_of: index_vec![None; program.variables.len()],
        };
        parts.divide(program);
        parts.tie(program);
        parts
    }

    fn divide(&mut self, program: &Program) {
        let counted = Access::of(program, program.part_of(program.clock_actor())).writes;
        let is_counted = |own: &&Var| counted.contains(&(own.id, Some(0)));
        for actor in &program.facts.actors {
            let (attributes, kept) = actor.variables.split_at(actor.attributes.len());
            let own = [&actor.control]
                .into_iter()
                .chain(kept)
                .chain(attributes.iter().filter(is_counted));
            let core = self.add(program, own.map(|own| own.id), None, Role::Core);
            self.cores.push(core);
            for attribute in attributes {
                self.add_one(program, attribute.id, Some(core), Role::Data);
            }
        }
        for object in &program.facts.kernel_objects {
            let count = self.add(program, [object.count.id], None, Role::Count);
            self.add(
                program,
                object.contents.iter().map(|own| own.id),
                Some(count),
                Role::Contents,
            );
        }
        for variable in program.variables.indices() {
            self.add_one(program, variable, None, Role::Data);
        }
        self.constants.extend(
            program
                .variables
                .indices()
                .filter(|&own| self.part_of[own].is_none()),
        );
    }

    fn is_unplaced(&self, program: &Program, variable: VarIndex) -> bool {
        self.part_of[variable].is_none() && program.variables[variable].range.span() > 0
    }

    fn add_one(
        &mut self,
        program: &Program,
        variable: VarIndex,
        leader: Option<PartId>,
        role: Role,
    ) {
        if self.is_unplaced(program, variable) {
            self.add(program, [variable], leader, role);
        }
    }

    fn add(
        &mut self,
        program: &Program,
        variables: impl IntoIterator<Item = VarIndex>,
        leader: Option<PartId>,
        role: Role,
    ) -> PartId {
        let part = self.all.push(Part {
            variables: Vec::new(),
            leader,
            role,
        });
        for variable in variables {
            if self.is_unplaced(program, variable) {
                self.part_of[variable] = Some(part);
                self.all[part].variables.push(variable);
            }
        }
        part
    }

    pub fn leader(&self, part: PartId) -> PartId {
        self.all[part].leader.unwrap_or(part)
    }

    fn tie(&mut self, program: &Program) {
        let actors = &program.facts.actors;
        // Every time event clears these, whoever it is for.
        let flags = actors.iter().filter_map(|actor| actor.ahead_of_tick);
        let flags: BTreeSet<VarIndex> = flags.map(|flag| flag.id).collect();
        for (step, body) in program.steps() {
            let facts = &program.facts.steps[step];
            let Some(&core) = self.cores.get(facts.actor) else {
                continue;
            };
            let mut access = Access::of(program, body);
            access.read(&facts.guard);
            let [read, written] = [access.reads, access.writes].map(|cells| {
                let variables = cells
                    .into_iter()
                    .filter(|(variable, _)| !flags.contains(variable));
                let parts = variables.filter_map(|(variable, _)| self.part_of[variable]);
                parts.chain([core]).collect::<BTreeSet<_>>()
            });
            for (touched, strength) in [(&read | &written, READING), (written, 1.0)] {
                let leaders: BTreeSet<_> = touched.iter().map(|&part| self.leader(part)).collect();
                let others = (leaders.len() - 1).max(1) as f64;
                for &part in &touched {
                    self.approach(core, part, others.sqrt() / strength.sqrt());
                }
                for &a in &leaders {
                    for &b in leaders.range(a + 1..) {
                        let tie = self.ties.entry((a, b)).or_default();
                        *tie = tie.max(strength / (others * others));
                    }
                }
            }
        }
        let cores = || actors.iter().zip(self.cores.clone());
        let workers: Vec<_> = cores()
            .filter(|(actor, _)| actor.ahead_of_tick.is_some())
            .collect();
        for (_, task) in cores().filter(|(actor, _)| actor.is_task()) {
            for &(_, worker) in &workers {
                self.approach(task, worker, SHARING_THE_PROCESSOR);
            }
        }
    }

    fn approach(&mut self, a: PartId, b: PartId, distance: f64) {
        let known = self.distances.edge_weight(a, b).copied();
        self.distances
            .add_edge(a, b, known.map_or(distance, |known| known.min(distance)));
    }

    /// All parts, the nearest to any of these first, and other queues' contents last.
    pub fn around(&self, origins: &[PartId]) -> Vec<PartId> {
        let mut distance = index_vec![f64::INFINITY; self.all.len()];
        for &origin in origins {
            distance[origin] = 0.0;
            for (part, found) in dijkstra(&self.distances, origin, None, |(.., &length)| length) {
                distance[part] = found.min(distance[part]);
            }
        }
        let mut parts: Vec<PartId> = self.all.indices().collect();
        parts.retain(|&part| !self.all[part].variables.is_empty());
        let is_costly =
            |part: PartId| self.all[part].role == Role::Contents && !origins.contains(&part);
        parts.sort_by(|&a, &b| {
            is_costly(a)
                .cmp(&is_costly(b))
                .then(distance[a].total_cmp(&distance[b]))
        });
        parts
    }

    pub fn holding(&self, variable: VarIndex) -> Option<PartId> {
        self.part_of[variable]
    }
}
