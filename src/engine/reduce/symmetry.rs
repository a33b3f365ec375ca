//! Symmetry: instances that nothing tells apart are sorted by their state, so that only one of
//! their orders is stored.
//!
//! Such instances start alike, do not use `id`, and are named by no action or property. No variable
//! holds the identity of one, not even the kernel's, so swapping two maps steps to steps and keeps
//! every proposition (Ip and Dill, "Better verification through symmetry", 1996). That keeps
//! faults, deadlocks, timelocks and the sequences of the propositions' values. It does not follow
//! one instance along a run, as `stuck` and fairness must.
//!
//! So a step after which the instances are sorted anew is marked. Round a cycle without such a step
//! each keeps its place, and fairness is judged exactly. Any other cycle counts as fair to them
//! all. No fair run is lost that way, and a replay finds out whether a cycle stands for one.

use indexmap::IndexMap;

use super::wrapper::{Pass, Wrapper};
use super::{Demands, Prepared, Reduction, ReductionId, Reductions};
use crate::engine::exec::{Field, Layout};
use crate::program::{Program, VarIndex};
use crate::search::{Label, Query};

pub struct Symmetry;

impl Reduction for Symmetry {
    fn keyword(&self) -> &'static str {
        "symmetry"
    }

    fn summary(&self) -> &'static str {
        "Stores one order of instances that nothing tells apart."
    }

    fn preserves(&self, demands: &Demands) -> bool {
        demands.has_instances && !demands.follows_messages && !demands.follows_actors
    }

    fn may_mislead(&self, query: &Query, _: &Program) -> bool {
        query.fairness().is_some()
    }

    fn permutes(&self, program: &Program) -> Vec<Vec<usize>> {
        let mut groups = IndexMap::<_, Vec<usize>>::new();
        for (number, actor) in program.facts.actors.iter().enumerate() {
            let Some(family) = actor.family else { continue };
            let variables = actor
                .variables
                .iter()
                .map(|variable| &program.variables[variable.id]);
            let start: Vec<_> = variables
                .map(|variable| (variable.range, &variable.initial))
                .collect();
            groups.entry((family, start)).or_default().push(number);
        }
        groups
            .into_values()
            .filter(|group| group.len() > 1)
            .collect()
    }

    fn wrapper(&self, prepared: &Prepared<'_>, layout: &Layout) -> Option<Box<dyn Wrapper>> {
        let fields = |&actor: &usize| {
            let variables = prepared.program.facts.actors[actor].variables.iter();
            let all = variables.flat_map(|variable| {
                (0..variable.length).map(|index| layout.field(variable.id, index))
            });
            all.filter(|field| field.bits > 0).collect()
        };
        let groups = prepared
            .interchangeable
            .iter()
            .map(|group| group.iter().map(fields).collect());
        let sorter = Sorter {
            groups: groups.collect(),
            mark: if prepared.provisos.is_fair {
                Label::REORDERS
            } else {
                0
            },
        };
        (!sorter.groups.is_empty()).then(|| Box::new(sorter) as _)
    }
}

/// Lists of variables that exchange values when the members of a group are swapped.
pub fn alike(program: &Program, groups: &[Vec<usize>]) -> Vec<Vec<VarIndex>> {
    let own = |actor: usize| &program.facts.actors[actor].variables;
    let mut lists = Vec::new();
    for group in groups {
        for position in 0..own(group[0]).len() {
            lists.push(group.iter().map(|&actor| own(actor)[position].id).collect());
        }
    }
    lists
}

struct Sorter {
    /// By group and member: its fields.
    groups: Vec<Vec<Vec<Field>>>,
    /// For the label of a step that changes the order.
    mark: u64,
}

impl Wrapper for Sorter {
    fn reductions(&self) -> Reductions {
        [ReductionId::of(&Symmetry)].into()
    }

    fn pass(&self) -> Pass<'_> {
        let mut keys = Vec::new();
        Box::new(move |batch| {
            for (label, state) in batch.successors() {
                *label |= if self.sort(state, &mut keys) {
                    self.mark
                } else {
                    0
                };
            }
        })
    }

    fn canonicalise(&self, state: &mut [u64]) {
        self.sort(state, &mut Vec::new());
    }
}

impl Sorter {
    /// `keys` is working room. One step seldom moves more than one member, which suits an insertion
    /// sort. Says whether any moved.
    fn sort(&self, state: &mut [u64], keys: &mut Vec<u64>) -> bool {
        let mut has_any_moved = false;
        for members in &self.groups {
            let size = members[0].len();
            keys.clear();
            keys.extend(members.iter().flatten().map(|field| field.raw(state)));
            let mut has_moved = false;
            for member in 1..members.len() {
                for position in (1..=member).rev() {
                    let (before, after) =
                        keys[(position - 1) * size..][..2 * size].split_at_mut(size);
                    if before <= after {
                        break;
                    }
                    before.swap_with_slice(after);
                    has_moved = true;
                }
            }
            if has_moved {
                members
                    .iter()
                    .flatten()
                    .zip(&*keys)
                    .for_each(|(field, &raw)| field.set_raw(state, raw));
            }
            has_any_moved |= has_moved;
        }
        has_any_moved
    }
}
