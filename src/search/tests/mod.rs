//! The search against naive readings of each query, and at its limits.

#[cfg(feature = "cluster")]
mod cluster;
mod naive;
mod systems;

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use systems::{ACTORS, Counter, Listed, Philosophers};

use super::*;
use crate::search::ltl::Formula;
use crate::search::ltl::tests::random_formula;

fn limits(threads: usize) -> Limits<'static> {
    static NEVER: AtomicBool = AtomicBool::new(false);
    Limits {
        threads,
        max_memory: 16 << 30,
        bytes_before: 0,
        deadline: None,
        interrupted: &NEVER,
        progress: None,
        await_turn: None,
    }
}

fn safety_queries() -> Vec<Query> {
    vec![
        Query::Fault,
        Query::State {
            proposition: 0,
            value: true,
        },
        Query::Deadlock { at_rest: 1 },
    ]
}

fn stuck_query(watches: usize) -> Query {
    let watch = |index| Watch {
        actor: index % ACTORS,
        at_rest: if index % 2 == 0 { 2 } else { 9 },
    };
    Query::Stuck {
        watches: (0..watches).map(watch).collect(),
    }
}

fn cycle_queries(random: &mut fastrand::Rng) -> Vec<Query> {
    let size = random.usize(1..7);
    let formula = random_formula(random, size, 3);
    let queries = [Fairness::None, Fairness::Weak, Fairness::Strong].map(|fairness| {
        let assume = random.bool().then(|| formula.clone());
        [
            Query::Run {
                formula: formula.clone(),
                fairness,
            },
            Query::NonProgress { fairness, assume },
        ]
    });
    queries.concat()
}

fn nobody_eats_in_the_end() -> Query {
    let formula =
        Formula::Eventually(Formula::Always(Formula::Not(Formula::Atom(0).into()).into()).into());
    Query::Run {
        formula,
        fairness: Fairness::Weak,
    }
}

fn assert_nearest(system: &Listed, query: &Query, outcome: &Outcome) {
    let distances = naive::distances(system, &system.initial);
    let nearest = distances
        .iter()
        .find(|(node, _)| naive::answers(system, query, **node));
    let Answer::Found(finding) = &outcome.answer else {
        assert_eq!(
            (&outcome.answer, nearest),
            (&Answer::Absent, None),
            "{query:?} {system:?}"
        );
        let transitions = distances
            .keys()
            .map(|&node| system.steps(node).count() as u64)
            .sum();
        let Statistics { states, depth, .. } = outcome.statistics;
        assert_eq!(
            (states as usize, outcome.statistics.transitions),
            (distances.len(), transitions)
        );
        return assert_eq!(Some(&(depth as usize)), distances.values().max());
    };
    let nodes = naive::replay(system, &finding.path);
    assert!(naive::answers(system, query, nodes[nodes.len() - 1]));
    assert_eq!(
        Some(nodes.len() - 1),
        nearest.map(|(_, distance)| *distance)
    );
    assert_eq!(
        finding.path.labels.len() == nodes.len(),
        *query == Query::Fault
    );
    if let Query::Stuck { watches } = query {
        assert_eq!(
            finding.stuck,
            naive::stuck_actors(system, nodes[nodes.len() - 1], watches)
        );
    }
}

fn assert_real_lasso(system: &Listed, query: &Query, path: &Path) {
    let nodes = naive::replay(system, path);
    assert!(
        naive::is_sought_lasso(
            system,
            query,
            &nodes,
            &path.labels,
            path.cycle_start.unwrap()
        ),
        "{query:?}"
    );
}

#[test]
fn safety_and_stuck_findings_are_the_nearest() {
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..1500 {
        let system = Listed::random(&mut random, 1 + round % 40, 1 + round % 3, round % 2 == 0);
        let queries = [safety_queries(), [0, 1, 3, 70].map(stuck_query).to_vec()].concat();
        for (query, outcome) in queries.iter().zip(check(&system, &queries, &limits(1))) {
            assert_nearest(&system, query, &outcome);
        }
    }
}

#[test]
fn a_long_way_back_to_a_step_is_not_stuck() {
    // Each node leads on and back, and only the first has a step of actor 1: sweeps alone would
    // need a hundred turns.
    let edges = |node: usize| {
        vec![
            ((node + 1).min(99), Label::new(0, 0, 0)),
            (node.max(1) - 1, Label::new(u16::from(node == 0), 0, 1)),
        ]
    };
    let system = Listed {
        width: 1,
        initial: vec![0],
        edges: (0..100).map(edges).collect(),
        letters: vec![0; 100],
    };
    assert_eq!(
        check(&system, &[stuck_query(2)], &limits(1))[0].answer,
        Answer::Absent
    );
}

#[test]
fn lassos_are_real_and_none_is_missed() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut found = 0;
    for round in 0..1200 {
        let system = Listed::random(
            &mut random,
            1 + round % 6,
            2 + round % 5 / 4,
            round % 4 == 0,
        );
        let queries = cycle_queries(&mut random);
        for (query, outcome) in queries.iter().zip(check(&system, &queries, &limits(1))) {
            if let Answer::Found(finding) = &outcome.answer {
                assert_real_lasso(&system, query, &finding.path);
                found += 1;
            } else {
                assert_eq!(outcome.answer, Answer::Absent);
                let missed = system
                    .initial
                    .iter()
                    .any(|&node| naive::has_lasso(&system, query, &[node], &[], 7));
                assert!(!missed, "{query:?} {system:?}");
            }
        }
    }
    assert!(
        (2000..6000).contains(&found),
        "both answers must be common: {found}"
    );
}

#[test]
fn a_conjunction_is_read_as_its_parts_are_together() {
    let mut random = fastrand::Rng::with_seed(8);
    let [mut factored, mut found] = [0; 2];
    for round in 0..600 {
        let system = Listed::random(&mut random, 1 + round % 5, 2, false);
        let mut part = || Formula::Always(random_formula(&mut random, 3, 3).into());
        let formula = (0..3).fold(part(), |all, _| Formula::And(all.into(), part().into()));
        factored += usize::from(ltl::factors(&formula).unwrap().len() > 1);
        let query = Query::Run {
            formula,
            fairness: [Fairness::None, Fairness::Weak, Fairness::Strong][round % 3],
        };
        if let Answer::Found(finding) = check(&system, std::slice::from_ref(&query), &limits(1))
            .remove(0)
            .answer
        {
            assert_real_lasso(&system, &query, &finding.path);
            found += 1;
        } else {
            let has_lasso = |&node: &usize| naive::has_lasso(&system, &query, &[node], &[], 7);
            assert!(
                !system.initial.iter().any(has_lasso),
                "{query:?} {system:?}"
            );
        }
    }
    assert!(factored > 100 && found > 20, "{factored} {found}");
}

#[test]
fn threads_change_neither_answers_nor_counts() {
    let mut random = fastrand::Rng::with_seed(3);
    for round in 0..12 {
        let mut system = Listed::random(&mut random, 6000, 5, false);
        system.width = [1, 2, 5, 9][round % 4];
        system
            .letters
            .iter_mut()
            .for_each(|letter| *letter &= if random.u16(..2000) == 0 { 7 } else { 6 });
        let mut queries = safety_queries();
        if round >= 4 {
            queries.extend([vec![stuck_query(3)], cycle_queries(&mut random)].concat());
        }
        let [alone, together] = [1, 4].map(|threads| check(&system, &queries, &limits(threads)));
        for ((query, alone), together) in queries.iter().zip(alone).zip(together) {
            assert_eq!(alone.answer, together.answer);
            assert_eq!(alone.statistics.states, together.statistics.states);
            match (query, &together.answer) {
                (Query::Run { .. } | Query::NonProgress { .. }, Answer::Found(finding)) => {
                    assert_real_lasso(&system, query, &finding.path);
                }
                (Query::Run { .. } | Query::NonProgress { .. }, answer) => {
                    assert_eq!(*answer, Answer::Absent)
                }
                _ => assert_nearest(&system, query, &together),
            }
        }
    }
}

#[test]
fn philosophers_have_three_to_the_n_states() {
    let outcome = &check(
        &Philosophers::<1> { count: 13 },
        &[Query::Deadlock { at_rest: 1 }],
        &limits(3),
    )[0];
    assert_eq!(
        (&outcome.answer, outcome.statistics.states),
        (&Answer::Absent, 3u64.pow(13))
    );
    let outcome = &check(
        &Philosophers::<2> { count: 8 },
        &[nobody_eats_in_the_end()],
        &limits(3),
    )[0];
    assert_eq!(
        (&outcome.answer, outcome.statistics.states),
        (&Answer::Absent, 3u64.pow(8))
    );
}

#[test]
fn depth_is_no_limit() {
    let stays = Query::Run {
        formula: Formula::Constant(true),
        fairness: Fairness::Weak,
    };
    for outcome in check(
        &Counter(100_000),
        &[
            Query::State {
                proposition: 0,
                value: true,
            },
            stays,
        ],
        &limits(2),
    ) {
        assert!(
            matches!(outcome.answer, Answer::Found(finding) if finding.path.labels.len() == 100_000)
        );
    }
}

#[test]
fn a_limit_stops_the_search_and_is_kept() {
    let system = Philosophers::<1> { count: 18 };
    let queries = [Query::Fault, nobody_eats_in_the_end()];
    for max_memory in [0, 1000, 100_000, 3 << 20] {
        for outcome in check(
            &system,
            &queries,
            &Limits {
                max_memory,
                ..limits(2)
            },
        ) {
            assert_eq!(outcome.answer, Answer::Stopped(Stop::Memory));
            assert!(outcome.statistics.bytes <= max_memory);
            assert!(max_memory < 100_000 || !outcome.sample.is_empty());
        }
    }
    let late = Limits {
        deadline: Some(crate::watchdog::Deadline::after(Duration::from_millis(20))),
        ..limits(2)
    };
    let interrupted = Limits {
        interrupted: &AtomicBool::new(true),
        ..limits(2)
    };
    for (limits, stop) in [(late, Stop::Time), (interrupted, Stop::Interrupted)] {
        assert!(
            check(&system, &queries, &limits)
                .iter()
                .all(|o| o.answer == Answer::Stopped(stop.clone()))
        );
    }
}

#[test]
fn too_little_memory_never_changes_a_verdict() {
    let mut random = fastrand::Rng::with_seed(4);
    for round in 0..150 {
        let system = Listed::random(&mut random, 200, 3, round % 2 == 0);
        let queries = [
            safety_queries(),
            vec![stuck_query(3)],
            cycle_queries(&mut random),
        ]
        .concat();
        let tight = check(
            &system,
            &queries,
            &Limits {
                max_memory: random.u64(..50_000),
                ..limits(1)
            },
        );
        for (tight, free) in tight.iter().zip(check(&system, &queries, &limits(1))) {
            let same =
                std::mem::discriminant(&tight.answer) == std::mem::discriminant(&free.answer);
            assert!(same || tight.answer == Answer::Stopped(Stop::Memory));
        }
    }
}

#[test]
fn a_chain_ends_at_its_first_finding() {
    let eats = Query::State {
        proposition: 0,
        value: true,
    };
    let outcomes = check_chains(
        &Philosophers::<1> { count: 18 },
        &[vec![eats.clone(), Query::Fault]],
        &limits(1),
    );
    assert!(
        matches!(&outcomes[0][..], [Outcome { answer: Answer::Found(_), statistics, .. }]
            if statistics.depth < 4)
    );
    let outcomes = check_chains(
        &Philosophers::<1> { count: 3 },
        &[vec![Query::Fault, eats, Query::Fault]],
        &limits(1),
    );
    assert!(matches!(
        &outcomes[0][..],
        [
            Outcome {
                answer: Answer::Absent,
                ..
            },
            Outcome {
                answer: Answer::Found(_),
                ..
            }
        ]
    ));
}
