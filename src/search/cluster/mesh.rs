//! Rounds in which every shard sends a parcel to every shard: a timely dataflow whose timestamp is
//! the round.

use std::cell::RefCell;
use std::io;
use std::net::TcpStream;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use timely::WorkerConfig;
use timely::communication::allocator::ProcessBuilder;
use timely::communication::allocator::zero_copy::allocator::TcpBuilder;
use timely::communication::allocator::zero_copy::initialize::{
    CommsGuard, initialize_networking_from_sockets,
};
use timely::communication::{Allocator, Hooks};
use timely::container::CapacityContainerBuilder;
use timely::dataflow::channels::pact::Exchange;
use timely::dataflow::operators::{Input, Operator, Probe};
use timely::dataflow::{InputHandle, ProbeHandle};
use timely::worker::Worker;

use super::link::{Health, Link};
use crate::search::Stop;
use crate::watchdog::{self, Limit};

/// How soon a waiting shard notices a lost peer.
const NAP: Duration = Duration::from_millis(50);

/// What a shard tells all others in a round.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Report {
    /// It has more of the level to expand.
    pub is_busy: bool,
    pub wants_to_save: bool,
    pub stop: Option<Stop>,
    pub states: u64,
    pub transitions: u64,
    /// How many levels its checkpoint has.
    pub saved: usize,
    /// States that it puts forward: one for each query, or a parent followed by its label.
    pub offers: Vec<Option<Vec<u64>>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Parcel {
    pub from: usize,
    to: usize,
    round: u64,
    pub report: Report,
    /// End to end.
    pub states: Vec<u64>,
}

/// The threads that carry a process's messages. Dropping it waits for the peers' goodbyes.
pub struct Network {
    _threads: CommsGuard,
}

impl Network {
    /// Also gives each of the process's threads its seat in the mesh.
    pub fn start(
        sockets: Vec<Option<TcpStream>>,
        process: usize,
        threads: usize,
        health: &Arc<Health>,
    ) -> io::Result<(Vec<TcpBuilder>, Self)> {
        let copies = sockets
            .iter()
            .flatten()
            .map(TcpStream::try_clone)
            .collect::<io::Result<_>>()?;
        health.sockets.get_or_init(|| copies);
        let link = |(peer, socket): (usize, Option<_>)| {
            socket
                .map(|socket| Link::new(socket, peer, health))
                .transpose()
        };
        let links = sockets
            .into_iter()
            .enumerate()
            .map(link)
            .collect::<io::Result<_>>()?;
        let hooks = Hooks::default();
        let local = ProcessBuilder::new_typed_vector(threads, hooks.refill.clone(), None);
        let (seats, guard) =
            initialize_networking_from_sockets(local, links, process, threads, hooks)?;
        Ok((seats, Self { _threads: guard }))
    }
}

pub struct Mesh<'a> {
    input: InputHandle<u64, CapacityContainerBuilder<Vec<Parcel>>>,
    probe: ProbeHandle<u64>,
    /// A quick peer may be one round ahead.
    inbox: Rc<RefCell<Vec<Parcel>>>,
    worker: Worker,
    /// The shards in each process.
    pub threads: usize,
    health: &'a Health,
}

impl<'a> Mesh<'a> {
    pub fn new(seat: TcpBuilder, threads: usize, health: &'a Health) -> Self {
        // Without a timer, a worker that waits never parks, and takes a core from those that work.
        let timer = Some(Instant::now());
        let mut worker = Worker::new(WorkerConfig::default(), Allocator::Tcp(seat.build()), timer);
        let mut input = InputHandle::new();
        let inbox = Rc::new(RefCell::new(Vec::new()));
        let arrivals = Rc::clone(&inbox);
        let probe = worker.dataflow::<u64, _, _>(|scope| {
            let by_address = Exchange::new(|parcel: &Parcel| parcel.to as u64);
            let parcels = scope.input_from(&mut input);
            let delivered = parcels.unary::<CapacityContainerBuilder<Vec<()>>, _, _, _>(
                by_address,
                "deliver",
                |_, _| {
                    move |input, _| {
                        input.for_each(|_, parcels: &mut Vec<Parcel>| {
                            arrivals.borrow_mut().append(parcels);
                        });
                    }
                },
            );
            let (probe, _) = delivered.probe();
            probe
        });
        Self {
            input,
            probe,
            inbox,
            worker,
            threads,
            health,
        }
    }

    pub fn shard(&self) -> usize {
        self.worker.index()
    }

    pub fn shards(&self) -> usize {
        self.worker.peers()
    }

    /// For a shard that is out of step: nobody is to wait for it.
    pub fn leave(&self) {
        self.health
            .fail("a limit was met in the middle of a round".to_owned());
    }

    /// Says who was still awaited when a limit was met.
    fn silence(&self, limit: Limit) -> String {
        let who = (self.health.quietest())
            .map_or("a thread".to_owned(), |(peer, _)| format!("process {peer}"));
        format!(
            "{who} had not answered when {}",
            super::moment_of(&limit.into())
        )
    }

    /// Sends each shard the report and its states, if any, and waits for the parcels of all, in the
    /// senders' order.
    pub fn exchange(
        &mut self,
        report: &Report,
        mut states: Vec<Vec<u64>>,
    ) -> Result<Vec<Parcel>, Stop> {
        let round = *self.input.time();
        let from = self.shard();
        states.resize(self.shards(), Vec::new());
        for (to, states) in states.into_iter().enumerate() {
            self.input.send(Parcel {
                from,
                to,
                round,
                report: report.clone(),
                states,
            });
        }
        self.input.advance_to(round + 1);
        while self.probe.less_equal(&round) {
            self.health.failure().map_or(Ok(()), Err)?;
            if let Some(limit) = watchdog::raised() {
                self.health.fail(self.silence(limit));
            }
            self.worker.step_or_park(Some(NAP));
        }
        let mut inbox = self.inbox.borrow_mut();
        let mut parcels: Vec<_> = inbox
            .extract_if(.., |parcel| parcel.round == round)
            .collect();
        assert_eq!(
            parcels.len(),
            self.shards(),
            "a round ends only when every parcel has arrived"
        );
        parcels.sort_by_key(|parcel| parcel.from);
        Ok(parcels)
    }
}

impl Drop for Mesh<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.health.fail("a thread of the search failed".into());
        }
    }
}
