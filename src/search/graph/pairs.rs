//! Several automata that read a graph together. Only the combinations of their states that some
//! run reaches are ever made.

use foldhash::HashMap;
use indexmap::IndexSet;

use super::Graph;
use crate::search::Stop;
use crate::search::budget::Budget;
use crate::search::ltl::{Automaton, Edge};
use crate::search::store::NOWHERE;

/// With the slack of a hash table that has just grown.
const BYTES_A_PAIR: usize = 56;
const BYTES_A_LIST: usize = 128;

type Numbered<T> = IndexSet<T, foldhash::fast::RandomState>;

pub struct Pairs<'a> {
    /// A state of the graph and a position in `tuples`. The initial ones come first.
    pub all: Numbered<(u32, u32)>,
    /// A state of each automaton.
    pub tuples: Numbered<Vec<usize>>,
    /// By tuple and letter. Their targets are tuples.
    edges: HashMap<(usize, u64), Vec<Edge>>,
    budget: &'a Budget<'a>,
    charged: usize,
}

impl<'a> Pairs<'a> {
    /// `bits` are the conditions that the automata read.
    pub fn new(graph: &Graph<'a>, automata: &[Automaton], bits: &[usize]) -> Result<Self, Stop> {
        let mut pairs = Self {
            all: graph.initial.iter().map(|&state| (state, 0)).collect(),
            tuples: [vec![0; automata.len()]].into_iter().collect(),
            edges: HashMap::default(),
            budget: graph.budget,
            charged: 0,
        };
        let mut next = 0;
        while let Some(&(state, tuple)) = pairs.all.get_index(next) {
            if next.is_multiple_of(1024) {
                pairs.budget.check()?;
            }
            next += 1;
            let key = (tuple as usize, graph.letter(state as usize, bits));
            if !pairs.edges.contains_key(&key) {
                let edges = pairs.combined(automata, key)?;
                pairs.edges.insert(key, edges);
            }
            let known = pairs.all.len();
            let targets = graph.targets[graph.edges(state as usize)].iter();
            for &target in targets.filter(|&&target| target != NOWHERE) {
                pairs.all.extend(
                    pairs.edges[&key]
                        .iter()
                        .map(|edge| (target, edge.target as u32)),
                );
            }
            pairs.charge((pairs.all.len() - known) * BYTES_A_PAIR)?;
        }
        Ok(pairs)
    }

    /// Every way in which all the automata can read a letter.
    fn combined(
        &mut self,
        automata: &[Automaton],
        (tuple, letter): (usize, u64),
    ) -> Result<Vec<Edge>, Stop> {
        self.charge(BYTES_A_LIST)?;
        let mut ways = vec![(Vec::new(), 0)];
        for (automaton, state) in automata.iter().zip(self.tuples[tuple].clone()) {
            let edges: Vec<_> = automaton.states[state]
                .iter()
                .filter(|edge| edge.allows(letter))
                .collect();
            self.budget.check()?;
            self.charge(
                ways.len() * edges.len().saturating_sub(1) * (BYTES_A_LIST + 8 * automata.len()),
            )?;
            let extend = |(targets, marks): &(Vec<usize>, u64)| {
                let longer =
                    |edge: &&Edge| ([targets, &[edge.target][..]].concat(), marks | edge.marks);
                edges.iter().map(longer).collect::<Vec<_>>()
            };
            ways = ways.iter().flat_map(extend).collect();
        }
        let edge = |(targets, marks)| Edge {
            target: self.tuples.insert_full(targets).0,
            required: 0,
            forbidden: 0,
            marks,
        };
        Ok(ways.into_iter().map(edge).collect())
    }

    fn charge(&mut self, bytes: usize) -> Result<(), Stop> {
        self.budget.charge(bytes)?;
        self.charged += bytes;
        Ok(())
    }

    pub fn edges(&self, tuple: usize, letter: u64) -> &[Edge] {
        &self.edges[&(tuple, letter)]
    }

    pub fn number(&self, state: u32, tuple: usize) -> u32 {
        let number = self.all.get_index_of(&(state, tuple as u32));
        number.expect("every successor of a pair is a pair") as u32
    }
}

impl Drop for Pairs<'_> {
    fn drop(&mut self) {
        self.budget.refund(self.charged);
    }
}
