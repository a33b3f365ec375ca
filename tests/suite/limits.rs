//! Each phase ends at a limit, and large inputs give the results of small ones. `benches/phases.rs`
//! has the times.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{check, command, design, folder_with, outcomes, run};

/// One step takes thousands of millions of rounds.
fn long_step(warm_up: u32) -> String {
    let long = "x = any(1..60000); for (i in 1..60000) x = (x + i) % 7 + 1";
    design(
        "class T {;;x : int32;;n : int32;;}",
        &[(
            "T",
            &format!("[*] --> A;;A --> A : [n < {warm_up}] / n++;;A --> [*] : [else] / {long}"),
        )],
    )
}

fn cause(report: &Value) -> &str {
    report["items"][0]["cause"].as_str().unwrap()
}

#[test]
fn one_long_step_ends_at_the_timeout_and_proves_nothing() {
    // After so many states, the step is native code.
    for warm_up in [0, 5000] {
        for engine in ["builtin", "explicit"] {
            let report = check(
                &long_step(warm_up),
                "",
                &[
                    "--check",
                    "assertions",
                    "--timeout",
                    "1s",
                    "--engine",
                    engine,
                ],
            );
            assert_eq!(outcomes(&report), ["inconclusive"]);
            assert!(
                cause(&report).starts_with("The time limit of 1s ended the search"),
                "{report}"
            );
        }
    }
}

#[test]
#[cfg(unix)]
fn the_first_ctrl_c_ends_a_long_step_with_a_report() {
    let folder = folder_with(&[("m.puml", &long_step(0))]);
    let child = command(folder.path(), &["m.puml", "--json"])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    std::thread::sleep(std::time::Duration::from_secs(2));
    crate::support::signal(&child, "INT");
    let output = child.wait_with_output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(output.status.code(), Some(3));
    assert!(cause(&report).contains("was interrupted"), "{report}");
}

/// Two to the power of `depth` leaves.
fn submachines(depth: usize) -> String {
    let level = |level: usize| {
        let inner = format!("A : include / L{0}\nB : include / L{0}\n", level + 1);
        let inner = if level + 1 < depth { &inner } else { "" };
        format!(
            "@startuml L{level}\n[*] --> A\nA --> B : e{level}\nB --> A : e{level}\n{inner}@enduml\n"
        )
    };
    (0..depth).map(level).collect()
}

#[test]
fn reading_and_compiling_end_at_a_limit() {
    let folder = folder_with(&[("m.puml", &submachines(14))]);
    for limit in [["--timeout", "1ms"], ["--max-memory", "64MiB"]] {
        let (status, report) =
            crate::support::json(folder.path(), &[&["m.puml"], &limit[..]].concat());
        let text = report.to_string();
        assert_eq!(status, 3);
        assert!(
            text.contains("ended reading m.puml") || text.contains("ended compiling the model"),
            "{text}"
        );
    }
}

#[test]
fn a_picture_ends_at_a_limit() {
    let folder = folder_with(&[("m.puml", &submachines(14))]);
    let output = run(
        folder.path(),
        &["render", "m.puml", "-o", "m.svg", "--max-memory", "64MiB"],
    );
    assert_eq!(output.status.code(), Some(3));
    assert!(String::from_utf8_lossy(&output.stderr).contains("limit::reached"));
    assert!(!folder.path().join("m.svg").exists());
}

#[test]
fn every_leaf_of_nested_submachines_is_a_state() {
    let report = check(
        &submachines(7),
        "",
        &["--check", "deadlock", "--no-reduction"],
    );
    let item = &report["items"][0];
    assert_eq!(
        [&item["verdict"], &item["states"], &item["transitions"]],
        [&json!("holds"), &json!(128), &json!(128 * 7)]
    );
}

#[test]
fn a_worst_case_has_one_timeout_for_all_its_searches_and_says_what_it_knows() {
    let model = design("", &[("P", "[*] --> A;;A --> B : after(2000000000)")]);
    let item =
        "[[item]]\nworst_case = { from = 'P@A', to = 'P@B' }\nreduction = false\ntimeout = '1s'";
    let report = check(&model, item, &[]);
    assert_eq!(outcomes(&report), ["inconclusive"]);
    assert!(
        cause(&report).contains("time limit of 1s"),
        "{}",
        cause(&report)
    );
    assert!(
        report["items"][0]["caveats"]
            .to_string()
            .contains("The worst case is at least")
    );
}

#[test]
fn twenty_assumed_responses_are_not_multiplied_out() {
    let model = design(
        "class G <<shared>> {;;x : 0..99;;}",
        &[("T", "[*] --> S;;S --> S : count / x = (x + 1) % 100")],
    );
    let responses = |count: usize| {
        (0..count)
            .map(|x| format!("[] (x == {x} -> <> x == {})", x + 1))
            .collect::<Vec<_>>()
            .join(" && ")
    };
    // The input may end, so the count may stay at any value whose response is not assumed.
    let outcome = |count| {
        let flags = ["--ltl", "<> x == 20", "--assume", &responses(count)];
        outcomes(&check(&model, "", &flags))[0].to_owned()
    };
    assert_eq!([outcome(20), outcome(19)], ["holds", "ltl"]);
}

const COUNTER: &str = "class G <<shared>> {;;x : 0..4000;;flag : bool;;a : uint8[256];;}";

#[test]
fn a_long_trace_is_printed_alike_whether_it_is_kept_or_not() {
    let counting = "[*] --> S;;S --> S : [x < 4000] / a[x % 256] = 1; x++; flag = x > 3000;;S --> S : [else] / x = 1000";
    let folder = folder_with(&[("m.puml", &design(COUNTER, &[("T", counting)]))]);
    for item in [["--invariant", "x < 4000"], ["--ltl", "<> [] x == 0"]] {
        let printed = |more: &[&str]| {
            let output = run(
                folder.path(),
                &[&["m.puml", "--no-reduction"], &item[..], more].concat(),
            );
            let text = String::from_utf8(output.stdout).unwrap();
            text.split_once("\n\n").unwrap().1.to_owned()
        };
        let text = printed(&[]);
        assert_eq!(text, printed(&["--junit", "kept.xml"]));
        assert!(
            text.contains("x := 4000") && text.contains("flag := true"),
            "{text}"
        );
    }
}

#[test]
fn a_trace_that_memory_cannot_hold_keeps_its_end_and_its_verdict() {
    let wide = COUNTER.replace("256", "2000");
    let model = design(&wide, &[("T", "[*] --> S;;S --> S : [x < 4000] / x++")]);
    let report = check(
        &model,
        "",
        &["--invariant", "x < 4000", "--max-memory", "64MiB"],
    );
    let trace = &report["items"][0]["trace"];
    let steps = trace["steps"].as_array().unwrap();
    assert_eq!(outcomes(&report), ["invariant"]);
    assert_eq!(trace["omitted_steps"], 4000 - steps.len());
    assert_eq!(steps.last().unwrap()["values"]["x"], 4000);
    assert!(
        report["items"][0]["caveats"]
            .to_string()
            .contains("ended writing the trace")
    );
}

/// Past 16 tasks, the kernel's loops are routines that all tasks share.
#[test]
fn tasks_that_never_start_change_no_count() {
    let objects = "class S <<semaphore>> {;;count = 1;;max = 1;;};;class F <<eventflag>> {;;clear = true;;multiple = true;;};;\
        class Q <<dataqueue>> {;;capacity = 1;;type = 0..2;;};;class R <<dataqueue>> {;;capacity = 0;;type = 0..2;;};;\
        class X <<mutex>> {;;protocol = inherit;;};;class Slice <<interrupt>> {;;r : ER;;};;";
    let calls = [
        ["wai_sem(S)", "sig_sem(S)", "dly_tsk(1)"],
        [
            "wai_flg(F, 1, TWF_ORW, &v)",
            "rot_rdq(TPRI_SELF)",
            "set_flg(F, 1)",
        ],
        ["snd_dtq(Q, id)", "snd_dtq(Q, 2)", "rcv_dtq(Q, &v)"],
        [
            "snd_dtq(R, id)",
            "chg_pri(TSK_SELF, 2 + id % 2)",
            "rcv_dtq(R, &v)",
        ],
        ["loc_mtx(X)", "unl_mtx(X)", "loc_mtx(X); unl_mtx(X)"],
    ];
    for [first, second, other] in calls {
        let counts = |idle: usize| {
            let tasks = format!(
                "class W <<task>> {{;;instances = 3;;priority = 2;;v : 0..2;;}};;class H <<task>> {{;;priority = 1;;v : 0..2;;}};;\
                 class Idle <<task>> {{;;instances = {idle};;priority = 2;;autostart = false;;}}"
            );
            let machines = [
                (
                    "W",
                    &*format!("[*] --> A;;A --> B : / {first};;B --> A : / {second}"),
                ),
                (
                    "H",
                    &format!("[*] --> A;;A --> B : / slp_tsk();;B --> A : / {other}"),
                ),
                ("Idle", "[*] --> A"),
                (
                    "Slice",
                    "[*] --> A;;A --> A : / irot_rdq(2);;A --> A : / r = iwup_tsk(H)",
                ),
            ];
            let classes = objects.to_owned() + &tasks;
            let report = check(
                &design(&classes, &machines),
                "",
                &["--reachable", "false", "--no-reduction", "--split"],
            );
            assert_eq!(outcomes(&report), ["unreachable"]);
            ["states", "transitions"].map(|count| report["items"][0][count].as_u64().unwrap())
        };
        assert!(counts(1)[0] > 20, "{first}");
        assert_eq!(counts(40), counts(1), "{first}");
    }
}
