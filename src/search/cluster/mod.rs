//! Safety searches over several processes, and searches that can be resumed.
//!
//! Every thread of every process is a *shard*: it stores the states whose hash names it. The shards
//! advance in rounds, and all of them learn the same facts in the same round, so each takes every
//! decision for itself.

mod checkpoint;
mod hosts;
mod link;
mod mesh;
mod outbox;
mod shard;

use std::fs::File;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use checkpoint::Checkpoint;
pub use hosts::Hosts;
use hosts::Unconnected;
use link::Health;
use mesh::{Mesh, Network};
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::budget::Budget;
use super::{Answer, Limits, Outcome, Query, Statistics, Stop, TransitionSystem};
use crate::watchdog;

/// Where searches run, and where they save their levels.
#[derive(Debug, Default)]
pub struct Cluster {
    hosts: Option<Hosts>,
    checkpoint: Option<PathBuf>,
    /// Once a peer is lost, later searches do not wait for it.
    lost: OnceLock<Stop>,
    /// Keeps other runs out of the checkpoint, from the first search on.
    lock: OnceLock<Result<File, String>>,
}

/// The first 64 bits of the SHA-256 of the value's JSON, which no compiler or platform changes.
pub fn fingerprint(value: &impl Serialize) -> u64 {
    let digest = Sha256::digest(serde_json::to_vec(value).expect("it has no map with odd keys"));
    u64::from_be_bytes(*digest.first_chunk().expect("a digest has 32 bytes"))
}

/// To follow "when".
fn moment_of(stop: &Stop) -> &'static str {
    match stop {
        Stop::Interrupted => "the search was interrupted",
        Stop::Memory => "the memory limit was met",
        _ => "the time limit was met",
    }
}

impl Cluster {
    pub fn new(hosts: Option<Hosts>, checkpoint: Option<PathBuf>) -> Self {
        Self {
            hosts,
            checkpoint,
            ..Self::default()
        }
    }

    pub fn has_peers(&self) -> bool {
        self.hosts.is_some()
    }

    /// As `search::check_chains`, for safety queries. Every process must make the same calls, and
    /// gets the same answers.
    ///
    /// `meaning` is a fingerprint of the system's states and propositions. An error says
    /// why the search must not start.
    pub fn check_chains(
        &self,
        system: &dyn TransitionSystem,
        meaning: u64,
        chains: &[Vec<Query>],
        limits: &Limits,
    ) -> Result<Vec<Vec<Outcome>>, String> {
        let stopped = |stop: &Stop| {
            let outcome = Outcome {
                answer: Answer::Stopped(stop.clone()),
                statistics: Statistics::default(),
                sample: Vec::new(),
            };
            chains
                .iter()
                .map(|chain| chain.iter().take(1).map(|_| outcome.clone()).collect())
                .collect()
        };
        if let Some(stop) = self.lost.get() {
            return Ok(stopped(stop));
        }
        if let Some(folder) = &self.checkpoint {
            let process = self.hosts.as_ref().map_or(0, Hosts::process);
            self.lock
                .get_or_init(|| checkpoint::lock(folder, process))
                .as_ref()?;
        }
        let fingerprint = fingerprint(&(env!("CARGO_PKG_VERSION"), meaning, system.bits(), chains));
        let threads = limits.threads.max(1);
        let (sockets, process, threads) = match &self.hosts {
            None => (vec![None], 0, threads),
            Some(hosts) => match hosts.connect(fingerprint, threads, &Budget::new(limits)) {
                Ok((sockets, threads)) => (sockets, hosts.process(), threads),
                Err(Unconnected::Refused(reason)) => return Err(reason),
                Err(Unconnected::Stopped(stop)) => {
                    return Ok(stopped(self.lost.get_or_init(|| stop)));
                }
            },
        };
        let open = |thread| {
            let place = checkpoint::Place {
                processes: sockets.len(),
                threads,
                shard: process * threads + thread,
            };
            self.checkpoint
                .as_ref()
                .map(|folder| Checkpoint::open(folder, fingerprint, place))
                .transpose()
        };
        let checkpoints: Vec<_> = (0..threads).map(open).collect::<Result<_, _>>()?;
        let health = Arc::new(Health::default());
        let (seats, network) = Network::start(sockets, process, threads, &health)
            .map_err(|error| format!("the connections could not be set up: {error}"))?;
        let outcomes = std::thread::scope(|scope| {
            let spawn = |(thread, (seat, checkpoint))| {
                let progress = limits.progress.filter(|_| thread == 0);
                let limits = Limits {
                    threads: 1,
                    max_memory: limits.max_memory / threads as u64,
                    progress,
                    ..*limits
                };
                let health = &health;
                scope.spawn(watchdog::inherited(move || {
                    shard::run(
                        system,
                        chains,
                        &limits,
                        Mesh::new(seat, threads, health),
                        checkpoint,
                    )
                }))
            };
            let shards: Vec<_> = seats
                .into_iter()
                .zip(checkpoints)
                .enumerate()
                .map(spawn)
                .collect();
            shards
                .into_iter()
                .map(|shard| {
                    shard
                        .join()
                        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                })
                .next()
        });
        // A peer that freezes now would never say goodbye.
        if watchdog::catch(|| watchdog::detached(move || drop(network))).is_err() {
            health.fail("a process did not answer in time".to_owned());
        }
        if let Some(stop) = health.failure() {
            self.lost.get_or_init(|| stop);
        }
        Ok(outcomes.expect("there is at least one thread"))
    }
}
