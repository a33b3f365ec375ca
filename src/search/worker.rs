//! One thread's part in expanding a level.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Mutex, PoisonError};

use super::budget::Budget;
use super::graph::{Facts, Graph, Rows};
use super::store::{Batch, Full, Store, Writer};
use super::{Expander, Label, Query, Stop, Successors};
use crate::watchdog;

/// Whether a state answers a query that single states can answer.
pub fn answers(
    query: &Query,
    state: &[u64],
    mut steps: impl Iterator<Item = Label>,
    expander: &mut dyn Expander,
) -> bool {
    match *query {
        Query::Fault | Query::FlaggedFault(_) => query.fault_among(steps).is_some(),
        Query::State { proposition, value } => expander.holds(proposition, state) == value,
        Query::Deadlock { at_rest } => steps.next().is_none() && !expander.holds(at_rest, state),
        _ => false,
    }
}

/// What the threads share while they expand states, until the level ends or the store must grow.
pub struct Round<'r, 'a> {
    pub store: &'r Store<'a>,
    pub budget: &'r Budget<'a>,
    pub width: usize,
    pub depth: u64,
    pub sought: &'r [&'r Query],
    pub graph: Option<(&'r Facts, &'r Mutex<Option<Graph<'a>>>)>,
    pub cursor: &'r AtomicUsize,
    pub end: usize,
    pub transitions: &'r AtomicU64,
    pub full: AtomicBool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It also reports progress.
    Leader,
    Follower,
}

#[derive(Default)]
#[repr(align(128))]
pub struct Worker {
    pub writer: Writer,
    batch: Batch,
    successors: Successors,
    rows: Rows,
    /// States that it took and could not finish.
    pub unfinished: Option<Range<usize>>,
    /// For each sought query, the least state that answers it: the same whichever thread meets
    /// which.
    pub hits: Vec<Option<Vec<u64>>>,
}

impl Worker {
    pub fn run(
        &mut self,
        round: &Round,
        expander: &mut dyn Expander,
        role: Role,
    ) -> Result<(), Stop> {
        self.hits.resize(round.sought.len(), None);
        let size = round.store.batch_size();
        while !round.full.load(Relaxed) {
            round.budget.check()?;
            if role == Role::Leader {
                let store = round.store;
                let transitions = round.transitions;
                round.budget.report(|| {
                    round.budget.statistics(
                        store.count() as u64,
                        transitions.load(Relaxed),
                        round.depth,
                    )
                });
            }
            // Neighbouring states share successors, so a thread takes several batches in a row.
            let numbers = self.unfinished.take().unwrap_or_else(|| {
                let start = round.cursor.fetch_add(size * 4, Relaxed);
                start..(start + size * 4).min(round.end)
            });
            if numbers.is_empty() {
                break;
            }
            for start in numbers.clone().step_by(size) {
                let batch = start..(start + size).min(numbers.end);
                if watchdog::catch(|| self.expand(batch, round, expander))?.is_err() {
                    self.unfinished = Some(start..numbers.end);
                    round.full.store(true, Relaxed);
                    break;
                }
            }
        }
        Ok(())
    }

    /// Doing this twice does no harm if the first time failed.
    fn expand(
        &mut self,
        numbers: Range<usize>,
        round: &Round,
        expander: &mut dyn Expander,
    ) -> Result<(), Full> {
        round.store.read(numbers, &mut self.batch);
        if self.batch.numbers.is_empty() {
            return Ok(());
        }
        self.successors.clear();
        expander.expand(&self.batch.states, &mut self.successors);
        let steps = inspect(
            round.sought,
            &self.batch.states,
            &self.successors,
            expander,
            &mut self.hits,
        );
        round.store.spare_probes(&self.batch, &mut self.successors);
        round
            .store
            .insert(&self.batch, &self.successors, &mut self.writer)?;
        round.transitions.fetch_add(steps, Relaxed);
        if let Some((facts, graph)) = round.graph {
            self.rows.fill(
                facts,
                &self.batch.states,
                &self.successors,
                round.width,
                expander,
            );
            let mut graph = graph.lock().unwrap_or_else(PoisonError::into_inner);
            graph.take_if(|graph| {
                graph
                    .add(&self.batch.numbers, &self.rows, self.writer.numbers())
                    .is_err()
            });
        }
        Ok(())
    }
}

/// Lowers each query's hit to the least expanded state that answers it, and counts the steps that
/// are no faults.
pub fn inspect(
    sought: &[&Query],
    states: &[u64],
    successors: &Successors,
    expander: &mut dyn Expander,
    hits: &mut [Option<Vec<u64>>],
) -> u64 {
    let ends = &successors.ends;
    let width = states.len() / ends.len();
    let records = successors.words[..successors.used].chunks_exact(width + 1);
    let steps = records.len();
    let labels = records.map(|record| Label::of(record[width]));
    let faults = labels
        .clone()
        .filter(|label| label.has(Label::FAULT))
        .count();
    for (query, hit) in sought.iter().zip(hits) {
        let impossible = match query {
            Query::Fault | Query::FlaggedFault(_) => {
                faults == 0 || !labels.clone().any(Label::is_fault)
            }
            Query::Deadlock { .. } => {
                ends[0] != 0 && ends.windows(2).all(|pair| pair[0] != pair[1])
            }
            _ => false,
        };
        if impossible {
            continue;
        }
        for (index, state) in states.chunks_exact(width).enumerate() {
            let steps = std::iter::once(index).flat_map(|index| successors.of(index, width));
            if answers(query, state, steps.map(|(_, label)| label), expander)
                && hit.as_deref().is_none_or(|least| state < least)
            {
                *hit = Some(state.to_vec());
            }
        }
    }
    (steps - faults) as u64
}
