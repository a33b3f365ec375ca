//! Generalised Büchi automata with their acceptance on edges.

use indexmap::IndexSet;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use super::Formula;

/// Merging states is optional, so it is given up where it takes more rounds than this.
const MOST_MERGING_ROUNDS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Edge {
    pub target: usize,
    /// Bit `i` asks that `conditions[i]` be true in the state of the run that this edge reads.
    pub required: u64,
    /// Bit `i` asks that it be false.
    pub forbidden: u64,
    pub marks: u64,
}

impl Edge {
    /// Whether the edge may be taken where bit `i` of `letter` is the value of `conditions[i]`.
    pub fn allows(&self, letter: u64) -> bool {
        (self.required & !letter) | (self.forbidden & letter) == 0
    }
}

/// Starts in state 0, and accepts a run on which each bit of `all_marks` comes again and again.
///
/// A never claim needs only a counter over those bits beside the state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Automaton {
    /// Formulas without temporal operators.
    pub conditions: Vec<Formula>,
    /// The edges out of each state.
    pub states: Vec<Vec<Edge>>,
    pub all_marks: u64,
}

/// For each state, over some of the edges.
struct Analysis {
    /// Its component, if that is accepting.
    components: Vec<Option<usize>>,
    /// Whether it can reach one that is.
    live: Vec<bool>,
}

impl Automaton {
    pub(super) fn reduced(
        conditions: Vec<Formula>,
        states: Vec<Vec<Edge>>,
        all_marks: u64,
    ) -> Self {
        let mut automaton = Self {
            conditions,
            states,
            all_marks,
        };
        let Analysis { components, live } = automaton.analyse(|_| true);
        for (state, edges) in automaton.states.iter_mut().enumerate() {
            edges.retain(|edge| live[edge.target]);
            for edge in edges {
                if components[state].is_none() || components[state] != components[edge.target] {
                    edge.marks = 0;
                }
            }
        }
        automaton.merge_alike();
        automaton
    }

    /// For each state, its strongly connected component, if an accepted run can stay in that.
    pub fn accepting_components(&self) -> Vec<Option<usize>> {
        self.analyse(|_| true).components
    }

    /// For each state, whether it accepts one letter repeated for ever.
    pub fn accepts_for_ever(&self, letter: u64) -> Vec<bool> {
        self.analyse(|edge| edge.allows(letter)).live
    }

    fn analyse(&self, usable: impl Fn(&Edge) -> bool) -> Analysis {
        let count = self.states.len();
        let edges = |state: usize| self.states[state].iter().filter(|edge| usable(edge));
        let mut graph = DiGraph::<(), ()>::new();
        let nodes: Vec<NodeIndex> = (0..count).map(|_| graph.add_node(())).collect();
        for state in 0..count {
            for edge in edges(state) {
                graph.add_edge(nodes[state], nodes[edge.target], ());
            }
        }
        let mut component = vec![usize::MAX; count];
        let mut accepting = vec![None; count];
        let mut live = vec![false; count];
        // Components come after all those that they can reach.
        for (index, members) in kosaraju_scc(&graph).into_iter().enumerate() {
            members
                .iter()
                .for_each(|member| component[member.index()] = index);
            let leaving = || members.iter().flat_map(|member| edges(member.index()));
            let marks = leaving()
                .filter(|edge| component[edge.target] == index)
                .map(|edge| edge.marks)
                .reduce(|a, b| a | b);
            let accepts = marks == Some(self.all_marks);
            let is_live = accepts || leaving().any(|edge| live[edge.target]);
            for member in &members {
                accepting[member.index()] = accepts.then_some(index);
                live[member.index()] = is_live;
            }
        }
        Analysis {
            components: accepting,
            live,
        }
    }

    /// Merges bisimilar states, and drops those that cannot be reached.
    fn merge_alike(&mut self) {
        let classes = self
            .bisimulation()
            .unwrap_or_else(|| (0..self.states.len()).collect());
        let mut member = vec![0; self.states.len()];
        classes
            .iter()
            .enumerate()
            .for_each(|(state, &class)| member[class] = state);
        let mut reached = IndexSet::from([classes[0]]);
        let mut states = Vec::new();
        while let Some(&class) = reached.get_index(states.len()) {
            states.push(self.retargeted(member[class], |target| {
                let (number, _) = reached.insert_full(classes[target]);
                number
            }));
        }
        self.states = states;
    }

    fn bisimulation(&self) -> Option<Vec<usize>> {
        let mut classes = vec![0; self.states.len()];
        for _ in 0..MOST_MERGING_ROUNDS {
            let mut signatures = IndexSet::new();
            let finer: Vec<_> = (0..classes.len())
                .map(|state| {
                    let edges = self.retargeted(state, |target| classes[target]);
                    let (class, _) = signatures.insert_full((classes[state], edges));
                    class
                })
                .collect();
            if finer == classes {
                return Some(classes);
            }
            classes = finer;
        }
        None
    }

    fn retargeted(&self, state: usize, mut rename: impl FnMut(usize) -> usize) -> Vec<Edge> {
        crate::watchdog::poll();
        let mut edges: Vec<_> = self.states[state]
            .iter()
            .map(|edge| Edge {
                target: rename(edge.target),
                ..*edge
            })
            .collect();
        edges.sort_unstable();
        edges.dedup();
        edges
    }
}
