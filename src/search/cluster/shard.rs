//! One thread's part in a search whose states are spread over many.

use super::checkpoint::{Checkpoint, Notes};
use super::mesh::{Mesh, Parcel, Report};
use super::outbox::Outbox;
use crate::search::agenda::{Agenda, QueryId};
use crate::search::budget::Budget;
use crate::search::explore::{Explorer, Recording, path_back};
use crate::search::graph::Facts;
use crate::search::session::{found, found_at_start};
use crate::search::store::Batch;
use crate::search::worker::inspect;
use crate::search::{
    Answer, Label, Limits, Outcome, Query, Statistics, Stop, Successors, TransitionSystem,
};
use crate::watchdog;

/// How many states are stored at once.
const INSERTION: usize = 2048;
/// A round also ends after this many batches, so that limits are noticed even if nothing is sent.
const ROUND_BATCHES: usize = 1024;

/// Every shard returns the same answers.
pub fn run(
    system: &dyn TransitionSystem,
    chains: &[Vec<Query>],
    limits: &Limits,
    mesh: Mesh,
    checkpoint: Option<Checkpoint>,
) -> Vec<Vec<Outcome>> {
    let budget = Budget::new(limits);
    let facts = Facts::default();
    let explorer = Explorer::new(system, &budget, &facts, Recording::States);
    let mut shard = Shard {
        system,
        width: system.width(),
        budget: &budget,
        agenda: Agenda::new(chains),
        outbox: Outbox::new(system.width(), explorer.store.identity(), mesh.shards()),
        explorer,
        mesh,
        checkpoint,
        transitions: 0,
        stop: None,
        totals: Statistics::default(),
    };
    let ending = watchdog::catch(|| shard.explore()).unwrap_or_else(|limit| {
        shard.mesh.leave();
        Err(limit.into())
    });
    // If this fails, the search has the earlier checkpoint to go on from.
    let _ = shard.save();
    while let Some(&query) = shard.agenda.awaited().first() {
        shard.answer(
            query,
            ending
                .clone()
                .map_or_else(Answer::Stopped, |()| Answer::Absent),
        );
    }
    shard.agenda.outcomes()
}

struct Shard<'a> {
    system: &'a dyn TransitionSystem,
    width: usize,
    budget: &'a Budget<'a>,
    explorer: Explorer<'a>,
    agenda: Agenda<'a>,
    outbox: Outbox,
    mesh: Mesh<'a>,
    checkpoint: Option<Checkpoint>,
    transitions: u64,
    /// Why this shard cannot go on. It stays in step with the others until all of them know.
    stop: Option<Stop>,
    /// Of all shards, at the last round.
    totals: Statistics,
}

impl Shard<'_> {
    fn statistics(&self) -> Statistics {
        let own = self.budget.statistics(
            self.totals.states,
            self.totals.transitions,
            self.totals.depth,
        );
        Statistics {
            bytes: own.bytes * self.mesh.threads as u64,
            ..own
        }
    }

    fn answer(&mut self, query: QueryId, answer: Answer) {
        self.agenda.outcomes[query] = Some(self.explorer.outcome(answer, self.statistics()));
    }

    fn note(&mut self, result: Result<(), Stop>) {
        self.stop = self.stop.take().or(result.err());
    }

    /// One round. Afterwards `stop` is the same in all shards.
    fn exchange(&mut self, report: Report) -> Result<Vec<Parcel>, Stop> {
        let report = Report {
            stop: self.stop.take(),
            states: self.explorer.store.count() as u64,
            transitions: self.transitions,
            ..report
        };
        let parcels = self.mesh.exchange(&report, self.outbox.take())?;
        self.totals.states = parcels.iter().map(|parcel| parcel.report.states).sum();
        self.totals.transitions = parcels.iter().map(|parcel| parcel.report.transitions).sum();
        self.stop = parcels.iter().find_map(|parcel| {
            match (parcel.report.stop.clone()?, parcel.from / self.mesh.threads) {
                (stop, process) if process == self.mesh.shard() / self.mesh.threads => Some(stop),
                (Stop::Interrupted, process) => {
                    Some(Stop::Outage(format!("process {process} was interrupted")))
                }
                (Stop::Memory, process) => Some(Stop::Other(format!(
                    "process {process} met its memory limit"
                ))),
                (Stop::Time, _) if self.budget.check() == Err(Stop::Time) => Some(Stop::Time),
                (Stop::Time, process) => {
                    Some(Stop::Other(format!("process {process} met its time limit")))
                }
                (Stop::Outage(reason), process) => {
                    Some(Stop::Outage(format!("in process {process}, {reason}")))
                }
                (stop, _) => Some(stop),
            }
        });
        self.budget.report(|| self.statistics());
        Ok(parcels)
    }

    /// Succeeds if every state is expanded or no query is awaited.
    fn explore(&mut self) -> Result<(), Stop> {
        let initial = self.explorer.initial();

        for (index, query) in self.agenda.queries.clone().into_iter_enumerated() {
            if !query.is_safety() {
                self.answer(
                    index,
                    Answer::Stopped(Stop::Other("this kind of item runs on one machine".into())),
                );
            } else if let Some(label) = query.fault_among(initial.labels_of(0, self.width)) {
                self.answer(index, found_at_start(label));
            }
        }
        let saved = self
            .checkpoint
            .as_ref()
            .map_or(0, |checkpoint| checkpoint.saved);
        let parcels = self.exchange(Report {
            saved,
            ..Report::default()
        })?;
        let resumable = parcels
            .iter()
            .map(|parcel| parcel.report.saved)
            .min()
            .unwrap_or(0);
        let mut level = 0;
        let mut states_before = 0;
        while !self.agenda.awaited().is_empty() {
            let wanted = self.agenda.wanted();
            if level == 0 && resumable == 0 && self.mesh.shard() == 0 {
                self.outbox.add(&initial);
            }
            let notes = if level < resumable {
                self.load(level)
            } else {
                self.fill(level, &wanted)?
            };
            self.finish(level, &wanted, notes)?;
            if self.totals.states == states_before {
                break;
            }
            self.totals.depth = level as u64;
            level += 1;
            states_before = self.totals.states;
        }
        Ok(())
    }

    fn load(&mut self, level: usize) -> Notes {
        let checkpoint = self
            .checkpoint
            .as_mut()
            .expect("only saved levels are loaded");
        let add = |states: &[u64]| {
            self.budget
                .check()
                .and_then(|()| store(&mut self.explorer, states, self.width))
        };
        let notes = checkpoint.load(level, add).unwrap_or_else(|stop| {
            self.stop.get_or_insert(stop);
            Notes::default()
        });
        self.transitions += notes.transitions;
        notes
    }

    /// Makes a level by expanding the one before it.
    fn fill(&mut self, level: usize, wanted: &[QueryId]) -> Result<Notes, Stop> {
        let sought: Vec<_> = wanted
            .iter()
            .map(|&query| self.agenda.queries[query])
            .collect();
        let mut left = level
            .checked_sub(1)
            .map_or(0..0, |before| self.explorer.level(before));
        let mut batch = Batch::default();
        let mut successors = Successors::default();
        let mut hits = vec![None; sought.len()];
        let before = self.transitions;
        loop {
            for _ in 0..ROUND_BATCHES {
                self.note(self.budget.check());
                if left.is_empty() || self.stop.is_some() || self.outbox.is_full() {
                    break;
                }
                let end = (left.start + self.explorer.store.batch_size()).min(left.end);
                self.explorer
                    .store
                    .read(std::mem::replace(&mut left.start, end)..end, &mut batch);
                if !batch.states.is_empty() {
                    let expander = &mut *self.explorer.expander;
                    successors.clear();
                    expander.expand(&batch.states, &mut successors);
                    self.transitions +=
                        inspect(&sought, &batch.states, &successors, expander, &mut hits);
                    self.explorer.store.spare_probes(&batch, &mut successors);
                    self.outbox.add(&successors);
                }
            }
            let parcels = self.exchange(Report {
                is_busy: !left.is_empty(),
                ..Report::default()
            })?;
            let is_last =
                self.stop.is_some() || parcels.iter().all(|parcel| !parcel.report.is_busy);
            if self.stop.is_none() {
                let stored = parcels
                    .iter()
                    .try_for_each(|parcel| store(&mut self.explorer, &parcel.states, self.width));
                self.note(stored);
            }
            if is_last {
                return Ok(Notes {
                    transitions: self.transitions - before,
                    hits,
                });
            }
        }
    }

    /// Shares what was found in making a level. A finding counts even if the level was cut short.
    fn finish(&mut self, level: usize, wanted: &[QueryId], notes: Notes) -> Result<(), Stop> {
        let closed = self.explorer.close_level();
        self.note(closed);
        // No other process, and no later run, could know of it.
        if self.system.was_cut_short() {
            self.note(Err(Stop::Other(
                "a step has too many combinations of choices to try them all".into(),
            )));
        }
        let wants_to_save = self.checkpoint.as_ref().is_some_and(Checkpoint::is_due);
        let parcels = self.exchange(Report {
            offers: notes.hits.clone(),
            wants_to_save,
            ..Report::default()
        })?;
        let stop = self.stop.take();
        if let (None, Some(checkpoint)) = (&stop, &mut self.checkpoint) {
            checkpoint.finish_level(level, notes);
        }
        for (index, &query) in wanted.iter().enumerate() {
            if let Some(state) = least_offer(&parcels, index) {
                let fault = self.explorer.last_step(self.agenda.queries[query], &state);
                let mut path =
                    path_back(state, level - 1, |target, depth| self.parent(target, depth))?;
                path.labels.extend(fault);
                self.answer(query, found(path));
            }
        }
        stop.map_or(Ok(()), Err)?;
        if parcels.iter().any(|parcel| parcel.report.wants_to_save) {
            let saved = self.save();
            self.note(saved);
        }
        Ok(())
    }

    fn parent(&mut self, target: &[u64], depth: usize) -> Result<Option<(Vec<u64>, Label)>, Stop> {
        let offer = self
            .explorer
            .parent(target, depth)
            .map(|(state, label)| [state, vec![label.word]].concat());
        let parcels = self.exchange(Report {
            offers: vec![offer],
            ..Report::default()
        })?;
        Ok(least_offer(&parcels, 0)
            .and_then(|mut state| state.pop().map(|label| (state, Label::of(label)))))
    }

    fn save(&mut self) -> Result<(), Stop> {
        let Some(checkpoint) = &mut self.checkpoint else {
            return Ok(());
        };
        let explorer = &self.explorer;
        checkpoint.save(|level| {
            let numbers = explorer.level(level);
            let size = explorer.store.batch_size();
            numbers.clone().step_by(size).map(move |start| {
                let mut batch = Batch::default();
                explorer
                    .store
                    .read(start..(start + size).min(numbers.end), &mut batch);
                batch.states
            })
        })
    }
}

fn least_offer(parcels: &[Parcel], index: usize) -> Option<Vec<u64>> {
    parcels
        .iter()
        .filter_map(|parcel| parcel.report.offers.get(index)?.as_ref())
        .min()
        .cloned()
}

fn store(explorer: &mut Explorer, states: &[u64], width: usize) -> Result<(), Stop> {
    let mut records = Successors::default();
    states.chunks(INSERTION * width).try_for_each(|states| {
        records.clear();
        states
            .chunks_exact(width)
            .for_each(|state| records.push(state, Label::of(0)));
        records.close();
        explorer.add(&records)
    })
}
