//! Published results, the algebraic laws of CSP, and the shortcuts through time against none.

use std::sync::atomic::AtomicBool;

use super::check::Checked;
use super::*;
use crate::search::{Limits, Stop};

static NEVER: AtomicBool = AtomicBool::new(false);
const LIMITS: Limits = Limits {
    threads: 1,
    max_memory: 1 << 30,
    bytes_before: 0,
    deadline: None,
    interrupted: &NEVER,
    progress: None,
    await_turn: None,
};

fn parsed(text: &str) -> Result<Script, Vec<Diagnostic>> {
    Script::new(Source::new(
        "test.csp",
        format!("channel a, b, c\nchannel n, m : {{0..3}}\n{text}"),
    ))
}

fn sample(name: &str) -> Script {
    load(
        &Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("samples/csp")
            .join(name),
    )
    .unwrap()
}

fn checked(script: &Script, index: usize) -> Checked {
    script.check(&script.assertions()[index], &LIMITS).unwrap()
}

fn counterexample(script: &Script, index: usize) -> Counterexample {
    let Verdict::Violated(counterexample) = checked(script, index).verdict else {
        panic!("it is not violated")
    };
    counterexample
}

fn assert_as_expected(script: &Script) {
    for (index, assertion) in script.assertions().iter().enumerate() {
        let verdict = checked(script, index).verdict;
        let as_expected = if assertion.negated {
            matches!(verdict, Verdict::Violated(_))
        } else {
            verdict == Verdict::Holds
        };
        assert!(as_expected, "{}: {verdict:?}", assertion.text);
    }
}

#[test]
fn samples_have_their_published_verdicts() {
    for name in [
        "fischer.csp",
        "meeting.csp",
        "stepping.csp",
        "alternating-bit.csp",
    ] {
        assert_as_expected(&sample(name));
    }
}

#[test]
fn too_short_a_wait_lets_both_of_fischers_processes_enter() {
    let steps = counterexample(&sample("fischer.csp"), 2).steps;
    for entry in ["enter.1", "enter.2"] {
        assert!(
            steps
                .iter()
                .any(|(_, step)| *step == Observation::Event(entry.into()))
        );
    }
}

#[test]
fn stepping_offers_events_and_the_time_to_the_next_timeout() {
    let script = sample("stepping.csp");
    let mut stepper = script.stepper("P").unwrap();
    assert_eq!(
        (stepper.offers(), stepper.next_timeout()),
        (vec!["out.10".to_owned()], None)
    );
    assert!(stepper.take(0).unwrap());
    assert_eq!(stepper.wait(7).unwrap(), 7);
    assert_eq!(
        (stepper.offers(), stepper.next_timeout()),
        (vec!["a".to_owned(), "b".to_owned()], Some(3))
    );
    assert_eq!(stepper.wait(100).unwrap(), 3);
    assert_eq!(
        (stepper.offers(), stepper.next_timeout(), stepper.now()),
        (vec!["c".to_owned()], None, 10)
    );
}

#[test]
fn operators_obey_their_laws() {
    let equal = [
        ("a -> SKIP ; b -> STOP", "a -> b -> STOP"),
        (
            "a -> SKIP ||| b -> SKIP",
            "a -> b -> SKIP [] b -> a -> SKIP",
        ),
        (
            "(a -> STOP [] b -> c -> STOP) \\ {b}",
            "a -> STOP [> c -> STOP",
        ),
        (
            "a -> b -> STOP /\\ c -> STOP",
            "a -> (b -> c -> STOP [] c -> STOP) [] c -> STOP",
        ),
        (
            "a -> b -> STOP [| {b} |] c -> b -> STOP",
            "a -> c -> b -> STOP [] c -> a -> b -> STOP",
        ),
        (
            "(a -> b -> STOP [] c -> STOP) [{a, b} || {b}] b -> STOP",
            "a -> b -> STOP",
        ),
        (
            "(a -> n.1 -> STOP) [[a <- b, a <- c, n <- m]]",
            "b -> m.1 -> STOP [] c -> m.1 -> STOP",
        ),
        (
            "(n.1 -> STOP) [[n.i <- m.3 - i | i <- {0..3}]]",
            "m.2 -> STOP",
        ),
        (
            "n?x:{1, 2} -> m!x + 1 -> STOP",
            "[] x : {0..3}, x % 3 != 0 @ n.x -> m.x + 1 -> STOP",
        ),
        (
            "|| i : {0..2} @ [{n.i, a}] n.i -> a -> SKIP",
            "(||| i : {0..2} @ n.i -> SKIP) ; a -> SKIP",
        ),
        (
            "[| {a} |] i : {0, 1} @ a -> n.i -> STOP",
            "a -> (n.0 -> STOP ||| n.1 -> STOP)",
        ),
        ("false & a -> STOP [] true & b -> STOP", "b -> STOP"),
        ("WAIT 2 ; WAIT 3 ; a -> STOP", "WAIT 5 ; a -> STOP"),
        ("a ->#2 b -> STOP", "a -> (STOP [>#2 b -> STOP)"),
        ("(a -> STOP [>#3 b -> STOP) \\ {a}", "STOP"),
        (
            "(WAIT 1 ; a -> STOP) /#4 b -> STOP",
            "((WAIT 1 ; a -> STOP) /\\ (WAIT 4 ; c -> b -> STOP)) \\ {c}",
        ),
    ];
    for (left, right) in equal {
        let asserts = ["[T=", "[TT=", "[F="]
            .map(|by| format!("assert L {by} R\nassert R {by} L\n"))
            .concat();
        assert_as_expected(&parsed(&format!("L = {left}\nR = {right}\n{asserts}")).unwrap());
    }
}

#[test]
fn each_kind_of_assertion_sees_what_it_should() {
    let script = "datatype Colour = red | green
        channel light : Colour
        Loop = a -> Loop
        Idle = WAIT 5 ; Idle
        Timer = a@u:{0..3} -> n!u -> STOP
        assert a -> STOP |~| b -> STOP [F= a -> STOP [] b -> STOP
        assert not a -> STOP [] b -> STOP [F= a -> STOP |~| b -> STOP
        assert a -> STOP [] b -> STOP [T= a -> STOP |~| b -> STOP
        assert WAIT 2 ; a -> STOP [T= a -> STOP
        assert not WAIT 2 ; a -> STOP [TT= WAIT 1 ; a -> STOP
        assert not a -> STOP [F= a -> STOP [>#5 STOP
        assert not (a -> STOP [> (WAIT 10 ; (a -> STOP [> STOP))) [TT= a -> STOP [>#10 STOP
        assert (a -> STOP [] b -> STOP) |~| b -> STOP [F= a -> STOP [> b -> STOP
        assert a -> STOP [> b -> STOP [F= (a -> STOP [] b -> STOP) |~| b -> STOP
        assert SKIP :[deadlock free]
        assert not a -> STOP :[deadlock free [F]]
        assert not Idle :[deadlock free]
        assert Idle :[divergence free]
        assert Idle ||| Loop :[deadlock free]
        assert Idle ||| Loop [TT= WAIT 4000000000 ; a -> STOP
        assert Loop \\ {a} :[deadlock free [F]]
        assert not Loop \\ {a} :[deadlock free]
        assert not Loop \\ {a} :[divergence free]
        assert Timer [TT= WAIT 2 ; (a -> n.2 -> STOP [> STOP)
        assert Timer [TT= WAIT 9 ; a -> n.3 -> STOP
        assert not Timer [TT= WAIT 1 ; a -> n.1 -> STOP
        assert light.red -> STOP [T= light?red -> STOP";
    assert_as_expected(&parsed(script).unwrap());
}

#[test]
fn a_counterexample_carries_its_times() {
    let script =
        parsed("assert a ->#9 b -> STOP [TT= WAIT 3 ; (a ->#2 c ->#5 b -> STOP) \\ {c}").unwrap();
    let steps = [
        (3, Observation::Event("a".into())),
        (5, Observation::Hidden("c".into())),
        (10, Observation::Event("b".into())),
    ];
    assert_eq!(counterexample(&script, 0).steps, steps);
}

#[test]
fn large_durations_cost_no_more_states() {
    let states = |k: u64| {
        let text = format!(
            "P = (a ->#{} P) [>#{} b ->#{} P\nassert P ||| P :[deadlock free]",
            2 * k,
            3 * k,
            5 * k
        );
        checked(&parsed(&text).unwrap(), 0).statistics.states
    };
    assert_eq!(states(1), states(1000));
}

fn random_process(random: &mut fastrand::Rng, size: usize) -> String {
    let event = ["a", "b", "c"][random.usize(..3)];
    let time = 3 * random.usize(..4);
    if size == 0 {
        return ["STOP", "SKIP", "a -> SKIP", "b -> STOP"][random.usize(..4)].to_owned();
    }
    let split = random.usize(..size);
    let left = random_process(random, split);
    let right = random_process(random, size - 1 - split);
    match random.usize(..10) {
        0 => format!("({event} ->#{time} {left})"),
        1 => format!("(WAIT {time} ; {left})"),
        2 => format!("({left} \\ {{{event}}})"),
        3 => format!("({left} [| {{{event}}} |] {right})"),
        4 | 5 => format!("({left} [>#{time} {right})"),
        6 => format!("({left} /#{time} {right})"),
        _ => format!(
            "({left} {} {right})",
            [";", "[]", "|~|", "|||", "/\\"][random.usize(..5)]
        ),
    }
}

#[test]
fn a_coarse_grid_and_jumps_change_no_verdict() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..200 {
        let left = random_process(&mut random, 5);
        let right = random_process(&mut random, 5);
        // A timer of one unit that always runs leaves nothing to skip.
        let text = format!(
            "Tick = WAIT 1 ; Tick\nL = {left} ; STOP\nR = {right} ; STOP\nFine = WAIT 1 ; STOP
            assert L [T= R\nassert (L ||| Tick) [T= (R ||| Tick)
            assert L [TT= R\nassert (L ||| Tick) [TT= (R ||| Tick)
            assert L [F= R\nassert (L ||| Fine) [F= (R ||| Fine)
            assert R [T= R\nassert R [TT= R ||| Tick"
        );
        let script = parsed(&text).unwrap();
        for pair in [0, 2, 4, 6] {
            let [coarse, fine] =
                [pair, pair + 1].map(|index| checked(&script, index).verdict == Verdict::Holds);
            assert_eq!(coarse, fine, "{pair} {text}");
        }
    }
}

#[test]
fn an_endless_process_is_inconclusive() {
    let script = parsed(
        "P = a -> (P ; b -> SKIP)\nC(i) = a -> C(i + 1)\nassert P :[deadlock free]\nassert C(0) \
         [T= C(0)",
    )
    .unwrap();
    assert!(matches!(
        checked(&script, 0).verdict,
        Verdict::Inconclusive(Stop::Other(_))
    ));
    let tight = Limits {
        max_memory: 1 << 20,
        ..LIMITS
    };
    assert_eq!(
        script
            .check(&script.assertions()[1], &tight)
            .unwrap()
            .verdict,
        Verdict::Inconclusive(Stop::Memory)
    );
}

#[test]
fn a_value_out_of_range_is_an_error_only_where_it_is_reached() {
    let text = "C(i) = n!i -> C(i + 1)\nassert C(0) :[divergence free]
        assert (a -> WAIT 1 / 0) [| {a} |] STOP :[divergence free]";
    let script = parsed(text).unwrap();
    let error = script.check(&script.assertions()[0], &LIMITS).unwrap_err();
    assert!(
        error.to_string().starts_with("test.csp:3:10: `n.4`"),
        "{error}"
    );
    assert_eq!(checked(&script, 1).verdict, Verdict::Holds);
}

#[test]
fn mistakes_are_named_and_located() {
    let deep = format!("P = {}STOP", "(".repeat(100_000));
    let long = format!("P = 1{}", " + 1".repeat(100_000));
    let cases = [
        ("P = a ->", "csp::syntax", "the file ends"),
        ("P = {- a", "csp::syntax", "never closed"),
        ("P = a → STOP", "csp::syntax", "found `→`"),
        ("P = a@u -> STOP", "csp::syntax", "bound"),
        ("Proc = a -> Prok", "csp::name", "did you mean `Proc`"),
        ("P(x) = a -> P", "csp::name", "takes 1 argument"),
        ("a = 1", "csp::name", "twice"),
        ("P = n -> STOP", "csp::value", "1 field"),
        ("P = STOP \\ {n}", "csp::value", "{| n |}"),
        ("P = WAIT -1", "csp::value", "duration"),
        ("P = P [] a -> STOP", "csp::recursion", "without end"),
        (
            "P = let x = 1 within STOP",
            "csp::unsupported",
            "`let ... within`",
        ),
        ("P(0) = STOP", "csp::unsupported", "pattern"),
        ("S = <1, 2>", "csp::unsupported", "sequence"),
        ("P = CHAOS({a})", "csp::unsupported", "`CHAOS`"),
        ("assert STOP [FD= STOP", "csp::unsupported", "`[FD=`"),
        (
            "assert STOP :[deterministic]",
            "csp::unsupported",
            "deterministic",
        ),
        ("S = {0..99999999999}", "csp::limit", "values"),
        (&deep, "csp::limit", "nested"),
        (&long, "csp::limit", "nested"),
    ];
    for (text, code, words) in cases {
        let error = parsed(text)
            .err()
            .unwrap_or_else(|| panic!("{text}"))
            .remove(0);
        assert_eq!(
            (error.code.as_str(), error.location.as_ref().unwrap().line),
            (code, 3),
            "{error}"
        );
        assert!(error.message.contains(words), "{error}");
    }
    assert_eq!(
        parsed("P = a ->\n  )\nQ = [] STOP\nR = STOP")
            .err()
            .unwrap()
            .len(),
        2
    );
}

#[test]
fn no_cut_of_a_script_panics() {
    let text = sample("fischer.csp").source.text;
    let loaded = (0..text.len())
        .step_by(3)
        .filter(|&end| Script::new(Source::new("cut.csp", text[..end].into())).is_ok());
    assert!(loaded.count() < text.len() / 3);
}
