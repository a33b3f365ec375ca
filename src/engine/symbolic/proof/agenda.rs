//! Puts a board's queries as hazards, and tries each that is open with ever more effort.

use std::collections::BTreeSet;

use super::Prover;
use super::hazard::Hazard;
use super::refine::{Attempt, Round};
use super::termination::Timeless;
use crate::engine::board::{Answered, Guide, Method};
use crate::engine::symbolic::Bench;
use crate::search::{Query, Statistics, Stop, Watch};

/// The logarithms of `Round::effort`. The second is about a second.
const EFFORTS: &[u32] = if cfg!(test) {
    &[12, 18]
} else {
    &[18, 22, 24, 26, 28, 30, 32]
};
/// With less, the other hazards would wait behind a view that cannot be finished.
const EFFORT_FOR_LONG_REACH: u64 = if cfg!(test) { 1 << 12 } else { 1 << 24 };
const REACHES: &[u64] = if cfg!(test) {
    &[0, 1, u64::MAX]
} else {
    &[0, 12, 128, 1024, u64::MAX]
};

/// How it stands with one hazard.
struct Entry<'a> {
    hazard: Hazard<'a>,
    is_proved: bool,
    /// So many of the `REACHES` are too blunt, whatever the effort.
    too_blunt: usize,
    /// The most that it was tried with.
    effort: u64,
}

struct Agenda<'a> {
    prover: Prover<'a>,
    bench: Bench<'a>,
    entries: Vec<Entry<'a>>,
}

pub fn prove(bench: Bench<'_>) -> Result<(), Stop> {
    let Bench {
        board,
        subject,
        budget,
        ..
    } = bench;
    let d = &bench.diagrams()?;
    let mut agenda = Agenda {
        prover: Prover::new(d, bench.survey),
        bench,
        entries: Vec::new(),
    };
    agenda.prover.close_domains()?;
    for effort in EFFORTS.iter().map(|logarithm| 1 << logarithm) {
        // What is proved counts only once every run is known to be followed, so that comes first.
        let unfollowed = board
            .wanted()
            .into_iter()
            .filter(|(_, query)| **query == Query::UNFOLLOWED);
        for (id, query) in unfollowed.chain(board.each_wanted()) {
            if agenda.rules_out(query, effort)? {
                let statistics = Statistics {
                    bytes: d.peak_bytes(),
                    ..budget.statistics(0, 0, 0)
                };
                board.post(
                    id,
                    subject,
                    None,
                    Answered::new(Method::Abstraction, subject, statistics),
                );
            }
        }
    }
    Ok(())
}

impl<'a> Agenda<'a> {
    fn rules_out(&mut self, query: &'a Query, effort: u64) -> Result<bool, Stop> {
        match *query {
            Query::Fault | Query::FlaggedFault(_) => self.has_no_fault(query, effort),
            Query::State { .. } | Query::Deadlock { .. } => {
                self.is_safe(Hazard::State(query), effort)
            }
            Query::Stuck { ref watches } => match watches[..] {
                [clock] if clock.actor == self.bench.survey.program.clock_actor() => Ok(self
                    .is_safe(Hazard::Halt(clock), effort)?
                    && self.ends(Timeless::MostUrgent, clock, effort)?),
                _ => Ok(false),
            },
            Query::TimelessCycle { clock } => self.ends(Timeless::Pressing, clock, effort),
            Query::NonProgress { .. } | Query::Run { .. } => Ok(false),
        }
    }

    fn ends(&self, timeless: Timeless, clock: Watch, effort: u64) -> Result<bool, Stop> {
        let ends = |reach| self.prover.ends(timeless, clock, Round { reach, effort });
        Ok(ends(0)? || ends(u64::MAX)?)
    }

    fn has_no_fault(&mut self, query: &Query, effort: u64) -> Result<bool, Stop> {
        let is_sought = |label| query.is_answered_by(label);
        if self
            .bench
            .survey
            .faults_at_start
            .iter()
            .copied()
            .any(is_sought)
        {
            return Ok(false);
        }
        let coarse = self.prover.blurred(&Default::default())?;
        let faults = coarse
            .space
            .behaviour
            .faults
            .iter()
            .filter(|fault| is_sought(fault.label));
        let sites: BTreeSet<_> = faults
            .map(|fault| (fault.note, fault.label.actor()))
            .collect();
        let board = self.bench.board;
        for &site in &sites {
            board.account().faults.entry(site).or_default();
        }
        let mut is_absent = true;
        for (note, actor) in sites {
            let is_proved = self.is_safe(Hazard::Fault(note, actor), effort)?;
            board.account().faults.insert((note, actor), is_proved);
            is_absent &= is_proved;
        }
        Ok(is_absent)
    }

    fn is_safe(&mut self, hazard: Hazard<'a>, effort: u64) -> Result<bool, Stop> {
        let entry = match self.entries.iter().position(|entry| entry.hazard == hazard) {
            Some(position) => &mut self.entries[position],
            None => self.entries.push_mut(Entry {
                hazard,
                is_proved: false,
                too_blunt: 0,
                effort: 0,
            }),
        };
        if entry.is_proved || std::mem::replace(&mut entry.effort, effort) == effort {
            return Ok(entry.is_proved);
        }
        for (level, &reach) in REACHES.iter().enumerate().skip(entry.too_blunt) {
            // Sharper timers can spare so many parts that the view is smaller, so one more is
            // tried.
            if level > entry.too_blunt + 1 || level > 1 && effort < EFFORT_FOR_LONG_REACH {
                break;
            }
            let attempt = self.prover.attempt(hazard, None, Round { reach, effort })?;
            let abstraction = match attempt {
                Attempt::Proved(..) => {
                    entry.is_proved = true;
                    break;
                }
                Attempt::Met(abstraction, waypoints) => {
                    entry.too_blunt = level + 1;
                    self.bench.board.offer(Guide { waypoints });
                    abstraction
                }
                Attempt::TooLarge(abstraction) => abstraction,
            };
            self.bench
                .board
                .account()
                .needed
                .extend(abstraction.sharpness.keys());
        }
        Ok(entry.is_proved)
    }
}
