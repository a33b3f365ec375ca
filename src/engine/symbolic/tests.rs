//! Diagrams and words against plain numbers and sets. Whole programs are compared in
//! `verify/differential`.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, AtomicU64};

use fastrand::Rng;

use super::diagram::{Bit, Diagrams, Set};
use super::domain::{Domain, Precision, Seen};
use crate::lang::{BinaryOp, Interval, UnaryOp};
use crate::search::{Budget, Limits, Stop};

const BITS: [Bit; 5] = [0, 1, 2, 3, 4];

fn with_diagrams(work: impl FnOnce(&Diagrams<'_>)) {
    let limits = Limits {
        threads: 1,
        max_memory: 1 << 28,
        bytes_before: 0,
        deadline: None,
        interrupted: &AtomicBool::new(false),
        progress: None,
        await_turn: None,
    };
    let (budget, room) = (Budget::new(&limits), AtomicU64::new(1 << 28));
    work(&Diagrams::new(&budget, &room, 64).unwrap());
}

fn spelling(d: &Diagrams<'_>, bits: &[Bit], number: u64) -> Set {
    d.cube(
        (0..)
            .zip(bits)
            .map(|(at, &bit)| (bit, number >> at & 1 == 1)),
    )
}

#[test]
fn words_compute_as_numbers_do() {
    let symbols = "* / % + - << >> < <= > >= == != & ^ | && ||".split(' ');
    let operators: Vec<_> = symbols
        .map(|symbol| BinaryOp::from_symbol(symbol).unwrap())
        .collect();
    let lows = [0, 1, -3, -9, 100, i64::MAX - 7, i64::MIN];
    with_diagrams(|d| {
        let bits = [[0, 2, 4], [1, 3, 5]];
        for pair in lows.iter().flat_map(|&a| lows.map(|b| [a, b])) {
            let [left, right] = [0, 1].map(|side| {
                d.binary(
                    BinaryOp::Add,
                    &d.unsigned(&bits[side]),
                    &d.number(pair[side]),
                )
            });
            let binary = operators.iter().map(|&op| d.binary(op, &left, &right));
            let unary = [UnaryOp::Negate, UnaryOp::Not, UnaryOp::Complement];
            let words: Vec<_> = binary
                .chain(unary.map(|op| d.unary(op, &left)))
                .chain([d.least(&left, &right)])
                .collect();
            for offsets in 0..64 {
                let there = spelling(d, &bits.concat(), offsets as u64);
                let (a, b) = (pair[0] + offsets % 8, pair[1] + offsets / 8);
                let binary = operators.iter().map(|op| op.apply(a, b));
                let expected: Vec<i64> = binary
                    .chain(unary.map(|op| op.apply(a)))
                    .chain([a.min(b)])
                    .collect();
                let found: Vec<i64> = words
                    .iter()
                    .flat_map(|word| d.cases(word, &there))
                    .map(|(value, _)| value)
                    .collect();
                assert_eq!(found, expected, "{a} and {b}");
            }
        }
        d.check().unwrap();
    });
}

#[test]
fn images_and_closures_are_those_of_the_graph() {
    with_diagrams(|d| {
        let set = |members: &BTreeSet<u64>| {
            let each: Vec<Set> = members.iter().map(|&own| spelling(d, &BITS, own)).collect();
            d.any(&each)
        };
        for seed in 0..100 {
            let random = &mut Rng::with_seed(seed);
            let mut edges = BTreeSet::new();
            let mut relation = d.union([]);
            for _ in 0..random.usize(1..12) {
                // It tests some bits, and writes others.
                let [tested, wanted, written, values] = [(); 4].map(|()| random.u64(..32));
                let among = |mask: u64| BITS.into_iter().filter(move |bit| mask >> bit & 1 == 1);
                let guard = d.cube(among(tested).map(|bit| (bit, wanted >> bit & 1 == 1)));
                let effect = among(written).fold(guard, |effect, bit| {
                    d.and(
                        &effect,
                        &d.becomes(bit, &d.constant(values >> bit & 1 == 1)),
                    )
                });
                relation = d.union([
                    &relation,
                    &d.relation(&effect, &Vec::from_iter(among(written))),
                ]);
                let sources = (0..32).filter(|state| (state ^ wanted) & tested == 0);
                edges.extend(sources.map(|state| (state, state & !written | values & written)));
            }
            let start: BTreeSet<u64> = (0..3).map(|_| random.u64(..32)).collect();
            let within: BTreeSet<u64> = (0..60).map(|_| random.u64(..32)).collect();
            let after = |states: &BTreeSet<u64>, edges: &BTreeSet<(u64, u64)>| -> BTreeSet<u64> {
                let taken = edges
                    .iter()
                    .filter(|(from, to)| states.contains(from) && within.contains(to));
                taken.map(|&(_, to)| to).collect()
            };
            let reversed = edges.iter().map(|&(from, to)| (to, from)).collect();
            let blurred = edges
                .iter()
                .flat_map(|&(from, to)| [0, 4].map(|bit| (from & !4 | bit, to & !4 | bit)));
            for (relation, edges) in [
                (d.reverse(&relation), &reversed),
                (d.hiding(&relation, &d.bits([2])), &blurred.collect()),
                (relation, &edges),
            ] {
                assert!(
                    d.image(&set(&start), &relation, &set(&within)) == set(&after(&start, edges))
                );
                let reached = (0..32).fold(&start & &within, |reached, _| {
                    &reached | &after(&reached, edges)
                });
                let closure = d.closure(&set(&start), &relation, &set(&within));
                assert!(closure == set(&reached), "seed {seed}");
                assert_eq!(d.count(&closure, &BITS), reached.len() as u128);
            }
        }
    });
}

#[test]
fn a_merged_code_stands_for_all_its_values_and_no_other() {
    let precision = Precision {
        landmarks: &[0, 20],
        reach: 1,
    };
    let domain = Domain::new(&Seen::whole(Interval::new(-2, 30)), Some(precision));
    let classes = [
        (-2, -2),
        (-1, -1),
        (0, 0),
        (1, 1),
        (2, 18),
        (19, 19),
        (20, 20),
        (21, 21),
        (22, 30),
    ];
    assert_eq!((domain.bits(), domain.hidden_bits()), (4, 5));
    with_diagrams(|d| {
        let bits = [5, 6, 7, 8];
        let word = domain.decode(d, &bits, &BITS);
        for (code, (low, high)) in (0..).zip(classes) {
            let there = spelling(d, &bits, code);
            let values = d.cases(&word, &there).map(|(value, _)| value);
            assert_eq!(BTreeSet::from_iter(values), (low..=high).collect());
            for value in low..=high {
                let (encoded, has_code) = domain.encode(d, &d.number(value));
                assert!(has_code == d.all && d.is(&encoded, code as i64) == d.all);
                assert_eq!(domain.code(value), Some(code));
            }
        }
        assert!(d.is_empty(&domain.encode(d, &d.number(31)).1));
    });
}

#[test]
fn work_that_is_abandoned_leaves_nothing_wrong_behind() {
    with_diagrams(|d| {
        // With the operands apart in the order, this takes a node for each value.
        let equal = || {
            d.equals(
                &d.unsigned(&Vec::from_iter(0..14)),
                &d.unsigned(&Vec::from_iter(14..28)),
            )
        };
        assert!(d.attempt(1, equal).unwrap().is_none());
        let whole = d.attempt(u64::MAX, equal).unwrap().unwrap();
        assert_eq!(d.count(&whole, &Vec::from_iter(0..28)), 1 << 14);
        d.refuse("no");
        assert_eq!(
            d.attempt(u64::MAX, || ()),
            Err(Stop::Other("no".to_owned()))
        );
    });
}
