//! Clusters on loopback, one thread standing for each process, against the search on one machine.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::*;
use crate::search::loopback::{host_file, on_each};

type Outcomes = Result<Vec<Vec<Outcome>>, String>;

fn chains() -> Vec<Vec<Query>> {
    safety_queries()
        .into_iter()
        .map(|query| vec![query])
        .collect()
}

fn essence(outcomes: &[Vec<Outcome>]) -> Vec<(Answer, u64, u64)> {
    outcomes
        .iter()
        .flatten()
        .map(|o| {
            (
                o.answer.clone(),
                o.statistics.states,
                o.statistics.transitions,
            )
        })
        .collect()
}

fn first_answer(outcomes: Outcomes) -> Answer {
    outcomes.unwrap().remove(0).remove(0).answer
}

/// Philosophers who count the states expanded, and ask to be interrupted after some number of them.
struct Watched {
    expanded: AtomicU64,
    patience: u64,
    interrupted: AtomicBool,
}

const DINERS: Philosophers<1> = Philosophers { count: 8 };

impl Watched {
    fn new(patience: u64) -> Self {
        Self {
            expanded: 0.into(),
            patience,
            interrupted: false.into(),
        }
    }
}

impl TransitionSystem for Watched {
    fn bits(&self) -> usize {
        DINERS.bits()
    }

    fn actors(&self) -> usize {
        DINERS.actors()
    }

    fn was_cut_short(&self) -> bool {
        false
    }

    fn expander(&self) -> Box<dyn Expander + '_> {
        Box::new(self)
    }
}

impl Expander for &Watched {
    fn initial(&mut self, out: &mut Successors) {
        DINERS.expander().initial(out);
    }

    fn expand(&mut self, states: &[u64], out: &mut Successors) {
        if self.expanded.fetch_add(states.len() as u64, Relaxed) > self.patience {
            self.interrupted.store(true, Relaxed);
        }
        DINERS.expander().expand(states, out);
    }

    fn holds(&mut self, proposition: usize, state: &[u64]) -> bool {
        DINERS.expander().holds(proposition, state)
    }
}

#[test]
fn clusters_give_the_paths_and_counts_of_one_machine() {
    let mut random = fastrand::Rng::with_seed(7);
    for round in 0..24 {
        let system = Listed::random(
            &mut random,
            if round % 4 == 0 { 2000 } else { 30 },
            3,
            round % 3 == 0,
        );
        let expected = essence(&check_chains(&system, &chains(), &limits(1)));
        let run = |process, cluster: Cluster| {
            cluster.check_chains(&system, 1, &chains(), &limits(1 + (round + process) % 3))
        };
        for outcomes in on_each(1 + round % 3, None, run) {
            assert_eq!(essence(&outcomes.unwrap()), expected, "round {round}");
        }
    }
}

#[test]
fn three_processes_finish_what_overflows_one() {
    let system = Philosophers::<1> { count: 10 };
    let limits = Limits {
        max_memory: 600_000,
        ..limits(1)
    };
    assert_eq!(
        check(&system, &[Query::Fault], &limits)[0].answer,
        Answer::Stopped(Stop::Memory)
    );
    let run =
        |_, cluster: Cluster| cluster.check_chains(&system, 1, &[vec![Query::Fault]], &limits);
    for outcomes in on_each(3, None, run) {
        let outcome = &outcomes.unwrap()[0][0];
        assert_eq!(
            (&outcome.answer, outcome.statistics.states),
            (&Answer::Absent, 3u64.pow(10))
        );
    }
}

#[test]
fn one_full_process_stops_all() {
    let run = |process, cluster: Cluster| {
        let max_memory = if process == 1 { 20_000 } else { 1 << 30 };
        cluster.check_chains(
            &DINERS,
            1,
            &[vec![Query::Fault]],
            &Limits {
                max_memory,
                ..limits(1)
            },
        )
    };
    let answers: Vec<_> = on_each(2, None, run)
        .into_iter()
        .map(first_answer)
        .collect();
    let of_peer = Stop::Other("process 1 met its memory limit".into());
    assert_eq!(answers, [of_peer, Stop::Memory].map(Answer::Stopped));
}

#[test]
fn all_refuse_if_one_has_another_model() {
    let run = |process, cluster: Cluster| {
        cluster.check_chains(&DINERS, u64::from(process == 1), &chains(), &limits(1))
    };
    on_each(3, None, run)
        .into_iter()
        .for_each(|outcomes| assert!(outcomes.unwrap_err().contains("differ")));
}

#[test]
fn a_peer_that_hangs_up_within_a_message_stops_this_search_and_the_next() {
    let text = host_file(2);
    let cluster = Cluster::new(Some(Hosts::parse(&text, 1).unwrap()), None);
    let listener = TcpListener::bind(text.lines().next().unwrap()).unwrap();
    let peer = std::thread::spawn(move || {
        let (mut socket, mut greeting): (TcpStream, _) = (listener.accept().unwrap().0, [0; 40]);
        socket.read_exact(&mut greeting).unwrap();
        greeting[24] = 0;
        socket
            .write_all(&[&greeting[..], &[0; 20]].concat())
            .unwrap();
    });
    for _ in 0..2 {
        let answer = first_answer(cluster.check_chains(&DINERS, 1, &chains(), &limits(2)));
        assert_eq!(
            answer,
            Answer::Stopped(Stop::Outage("the connection to process 0 was lost".into()))
        );
    }
    peer.join().unwrap();
}

#[test]
fn an_interrupted_search_resumes_with_its_findings() {
    let expected = essence(&check_chains(&DINERS, &chains(), &limits(1)));
    for processes in [1, 2] {
        let folder = tempfile::tempdir().unwrap();
        let attempt = |system: &Watched, threads| {
            let limits = Limits {
                interrupted: &system.interrupted,
                ..limits(threads)
            };
            on_each(processes, Some(folder.path()), |_, cluster| {
                cluster.check_chains(system, 1, &chains(), &limits)
            })
        };
        assert_eq!(
            first_answer(attempt(&Watched::new(4000), 2).remove(0)),
            Answer::Stopped(Stop::Interrupted)
        );
        let system = Watched::new(u64::MAX);
        assert!(
            attempt(&system, 1)
                .remove(0)
                .unwrap_err()
                .contains("--threads 2")
        );
        attempt(&system, 2)
            .into_iter()
            .for_each(|outcomes| assert_eq!(essence(&outcomes.unwrap()), expected));
        assert!(system.expanded.load(Relaxed) < 4000);

        // A shard that was killed before it saved is behind the others.
        let search = std::fs::read_dir(folder.path())
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .find(|path| path.is_dir())
            .unwrap();
        let files = || {
            std::fs::read_dir(&search)
                .unwrap()
                .map(|entry| entry.unwrap().path())
        };
        let is_late = |name: &str| name.contains("shard1-") && !name.contains("shard1-0-");
        files()
            .filter(|path| is_late(path.to_str().unwrap()))
            .for_each(|path| std::fs::remove_file(path).unwrap());
        assert_eq!(essence(&attempt(&system, 2).remove(0).unwrap()), expected);

        let file = files()
            .find(|path| path.to_str().unwrap().contains("shard0-0-"))
            .unwrap();
        let mut bytes = std::fs::read(&file).unwrap();
        let middle = bytes.len() / 2;
        bytes[middle] ^= 1;
        std::fs::write(file, bytes).unwrap();
        let answer = first_answer(attempt(&system, 2).remove(0));
        assert!(
            matches!(&answer, Answer::Stopped(Stop::Outage(reason)) if reason.contains("damaged")),
            "{answer:?}"
        );
    }
}

#[test]
fn other_queries_say_that_they_run_on_one_machine() {
    let answer = first_answer(Cluster::default().check_chains(
        &DINERS,
        1,
        &[vec![stuck_query(1)]],
        &limits(1),
    ));
    assert!(
        matches!(answer, Answer::Stopped(Stop::Other(reason)) if reason.contains("one machine"))
    );
}

#[test]
fn host_files_are_read_as_typed() {
    assert!(Hosts::parse("\u{feff}# two\r\n127.0.0.1:1 # first\r\n\r\n[::1]:2\r\n", 1).is_ok());
    for (text, process, complaint) in [
        ("", 0, "no `host:port`"),
        ("a:1\nb\n", 0, "line 2"),
        ("a:1\na:1", 0, "repeats"),
        ("a:1", 1, "no 1"),
    ] {
        assert!(Hosts::parse(text, process).unwrap_err().contains(complaint));
    }
}
