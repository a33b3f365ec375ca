//! The explored graph, recorded for the queries that single states cannot answer.
//!
//! These queries may be tried before exploration ends: a state that is not expanded yet is simply
//! not trusted.

mod components;
mod fairness;
mod lasso;
mod pairs;
mod product;
pub mod stuck;

use std::ops::Range;

use indexmap::IndexSet;
pub use product::{Goal, Product};

use super::budget::Budget;
use super::store::Buffer;
use super::{Expander, Label, Stop, Successors, Watch, ones};
use crate::search::ltl::Formula;

/// A word of facts tells of this many watches; its top bit is for `stuck`'s own use.
const WATCHES_A_WORD: usize = 63;
const ALL_MET: u64 = u64::MAX >> 1;
const EXPANDED: u64 = 1 << 63;
const DEGREE_BITS: u32 = 24;

/// What to note of each state: a word for each group of watches, then a bit for each condition.
#[derive(Default)]
pub struct Facts {
    watches: Vec<Vec<Watch>>,
    conditions: IndexSet<Formula>,
    /// Whether edges need their actors and flags.
    labels: bool,
}

impl Facts {
    /// Returns the words that will tell of these watches.
    pub fn watch(&mut self, watches: &[Watch]) -> Range<usize> {
        let start = self.watches.len();
        self.watches
            .extend(watches.chunks(WATCHES_A_WORD).map(<[Watch]>::to_vec));
        start..self.watches.len()
    }

    /// Returns the bits that will tell of these conditions.
    pub fn observe(&mut self, conditions: &[Formula]) -> Vec<usize> {
        self.labels = true;
        conditions
            .iter()
            .map(|condition| self.conditions.insert_full(condition.clone()))
            .map(|(bit, _)| bit)
            .collect()
    }

    /// The words in a state's row: where its edges are, then its facts.
    fn stride(&self) -> usize {
        1 + self.watches.len() + self.conditions.len().div_ceil(64)
    }
}

/// The rows of one batch, worked out before the graph is locked. Each starts with its number of
/// edges.
#[derive(Default)]
pub struct Rows {
    words: Vec<u64>,
    labels: Vec<u32>,
    /// For one group of watches, the bits that a step of each actor meets.
    met_by: Vec<u64>,
}

impl Rows {
    pub fn fill(
        &mut self,
        facts: &Facts,
        states: &[u64],
        successors: &Successors,
        width: usize,
        expander: &mut dyn Expander,
    ) {
        let stride = facts.stride();
        self.labels.clear();
        self.labels.extend(
            successors.words[..successors.used]
                .chunks_exact(width + 1)
                .map(|record| record[width] as u32),
        );
        self.words.clear();
        self.words.resize(successors.ends.len() * stride, 0);
        let mut start = 0;
        for ((row, state), &end) in self
            .words
            .chunks_exact_mut(stride)
            .zip(states.chunks_exact(width))
            .zip(&successors.ends)
        {
            row[0] = u64::from((end - start) as u32 / (width + 1) as u32);
            start = end;
            for (bit, condition) in facts.conditions.iter().enumerate() {
                let value =
                    condition.evaluate(&mut |proposition| expander.holds(proposition, state));
                row[1 + facts.watches.len() + bit / 64] |= u64::from(value) << (bit % 64);
            }
        }
        for (word, watches) in facts.watches.iter().enumerate() {
            self.met_by.clear();
            let actors = watches.iter().map(|watch| watch.actor + 1).max();
            self.met_by.resize(actors.unwrap_or(0), 0);
            for (bit, watch) in watches.iter().enumerate() {
                self.met_by[watch.actor] |= 1 << bit;
            }
            let mut labels = self.labels.iter().map(|&label| Label::of(label.into()));
            for (row, state) in self
                .words
                .chunks_exact_mut(stride)
                .zip(states.chunks_exact(width))
            {
                let mut met = ALL_MET & u64::MAX << watches.len();
                for label in labels.by_ref().take(row[0] as usize) {
                    // Whatever can reach a fault is not stuck, just as if it met every watch.
                    if label.is_fault() {
                        met = ALL_MET;
                    } else if !label.has(Label::FUTILE) {
                        met |= self.met_by.get(label.actor()).unwrap_or(&0);
                    }
                }
                for bit in ones(ALL_MET & !met) {
                    met |= u64::from(expander.holds(watches[bit].at_rest, state)) << bit;
                }
                row[1 + word] = met;
            }
        }
    }
}

pub struct Graph<'a> {
    budget: &'a Budget<'a>,
    facts: &'a Facts,
    stride: usize,
    pub initial: Vec<u32>,
    rows: Buffer<'a, u64>,
    /// One for each successor, in the system's order; `NOWHERE` for a fault.
    targets: Buffer<'a, u32>,
    labels: Buffer<'a, u32>,
}

impl<'a> Graph<'a> {
    pub fn new(budget: &'a Budget<'a>, facts: &'a Facts) -> Self {
        Self {
            budget,
            facts,
            stride: facts.stride(),
            initial: Vec::new(),
            rows: Buffer::new(budget),
            targets: Buffer::new(budget),
            labels: Buffer::new(budget),
        }
    }

    /// Records expanded states, whose numbers ascend.
    pub fn add(&mut self, numbers: &[u32], rows: &Rows, targets: &[u32]) -> Result<(), Stop> {
        self.cover(numbers.last().map_or(0, |&last| last as usize + 1))?;
        let mut first = self.targets.len() as u64;
        self.targets.append(targets)?;
        if self.facts.labels {
            self.labels.append(&rows.labels)?;
        }
        for (&number, row) in numbers.iter().zip(rows.words.chunks_exact(self.stride)) {
            if row[0] >> DEGREE_BITS != 0 {
                return Err(Stop::Memory);
            }
            let own = &mut self.rows[number as usize * self.stride..][..self.stride];
            own[0] = EXPANDED | first << DEGREE_BITS | row[0];
            (1..row.len()).for_each(|word| own[word] = row[word]);
            first += row[0];
        }
        Ok(())
    }

    /// Gives a row to every number below `end`, expanded or not.
    pub fn cover(&mut self, end: usize) -> Result<(), Stop> {
        self.rows.extend_to(end * self.stride)
    }

    fn len(&self) -> usize {
        self.rows.len() / self.stride
    }

    #[inline]
    fn is_expanded(&self, state: usize) -> bool {
        self.rows[state * self.stride] != 0
    }

    #[inline]
    fn edges(&self, state: usize) -> Range<usize> {
        let span = self.rows[state * self.stride] & !EXPANDED;
        let first = (span >> DEGREE_BITS) as usize;
        first..first + (span & ((1 << DEGREE_BITS) - 1)) as usize
    }

    #[inline]
    fn labels(&self, state: usize) -> impl Iterator<Item = Label> {
        self.labels[self.edges(state)]
            .iter()
            .map(|&label| Label::of(label.into()))
    }

    /// The values of some conditions, as an automaton reads them.
    #[inline]
    fn letter(&self, state: usize, bits: &[usize]) -> u64 {
        let words = &self.rows[state * self.stride + 1 + self.facts.watches.len()..];
        bits.iter().rev().fold(0, |letter, bit| {
            letter << 1 | words[bit / 64] >> (bit % 64) & 1
        })
    }
}
