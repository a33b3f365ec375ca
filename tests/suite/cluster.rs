//! Real processes on loopback: `--hosts`, `--process` and `--checkpoint`.

use std::net::TcpListener;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

/// Three counters below `SIZE`, which give `SIZE` cubed states.
struct Site {
    folder: TempDir,
    processes: usize,
}

impl Site {
    fn new(processes: usize) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let model = json!({
            "format": 1,
            "name": "counters",
            "constants": { "SIZE": 12 },
            "classes": [
                {
                    "name": "C",
                    "instances": 3,
                    "attributes": [{ "name": "n", "type": "0..SIZE - 1" }],
                    "initial": "A",
                    "states": [{ "name": "A" }],
                    "transitions": [
                        { "source": "A", "target": "A", "guard": "n < SIZE - 1", "effect": "n++" },
                    ],
                },
            ],
        });
        std::fs::write(folder.path().join("model.json"), model.to_string()).unwrap();
        let ports: Vec<_> = (0..processes)
            .map(|_| TcpListener::bind("127.0.0.1:0").unwrap())
            .collect();
        let hosts: String = ports
            .iter()
            .map(|port| format!("{}\n", port.local_addr().unwrap()))
            .collect();
        std::fs::write(folder.path().join("hosts"), hosts).unwrap();
        Self { folder, processes }
    }

    fn start(&self, process: usize, flags: &[&str]) -> Child {
        let mut command = Command::new(env!("CARGO_BIN_EXE_uml2check"));
        command
            .args([
                "check",
                "model.json",
                "--json",
                "--no-reduction",
                "--threads",
                "1",
            ])
            .args(flags);
        if self.processes > 1 {
            command.args(["--hosts", "hosts", "--process", &process.to_string()]);
        }
        command
            .current_dir(self.folder.path())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap()
    }

    fn start_all(&self, flags: &[&str]) -> Vec<Child> {
        (0..self.processes)
            .map(|process| self.start(process, flags))
            .collect()
    }

    /// Their folders in the checkpoint.
    fn searches(&self) -> impl Iterator<Item = PathBuf> {
        let entries = std::fs::read_dir(self.folder.path().join("saved"))
            .into_iter()
            .flatten();
        entries
            .map(|entry| entry.unwrap().path())
            .filter(|path| path.is_dir())
    }

    /// Until the search has begun.
    fn await_checkpoint(&self) {
        let started = Instant::now();
        while self.searches().next().is_none() {
            assert!(
                started.elapsed() < Duration::from_secs(120),
                "nothing was saved"
            );
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    fn has_saved(&self, shard: usize) -> bool {
        let mut files = self
            .searches()
            .flat_map(|search| std::fs::read_dir(search).unwrap());
        files.any(|file| {
            file.unwrap()
                .file_name()
                .to_str()
                .unwrap()
                .starts_with(&format!("shard{shard}-0-"))
        })
    }
}

fn finish(child: Child) -> (i32, Value) {
    let output = child.wait_with_output().unwrap();
    (
        output.status.code().unwrap(),
        serde_json::from_slice(&output.stdout).unwrap(),
    )
}

fn essence(child: Child) -> Vec<[Value; 4]> {
    let fields = |item: &Value| {
        ["verdict", "states", "transitions", "trace"].map(|field| item[field].clone())
    };
    finish(child).1["items"]
        .as_array()
        .unwrap()
        .iter()
        .map(fields)
        .collect()
}

#[test]
fn two_and_three_processes_give_the_counts_and_traces_of_one() {
    let flags = [
        "--check",
        "assertions",
        "--check",
        "deadlock",
        "--invariant",
        "C[0].n + C[1].n < 5",
    ];
    let alone = essence(Site::new(1).start(0, &flags));
    assert_eq!(alone[0][..2], [json!("holds"), json!(12 * 12 * 12)]);
    assert_eq!(
        [1, 2].map(|item| alone[item][3]["steps"].as_array().unwrap().len()),
        [33, 5]
    );
    for site in [2, 3].map(Site::new) {
        site.start_all(&flags)
            .into_iter()
            .for_each(|child| assert_eq!(essence(child), alone));
    }
}

#[test]
fn processes_with_different_models_refuse() {
    let site = Site::new(2);
    for child in [
        site.start(0, &["--set", "SIZE=12"]),
        site.start(1, &["--set", "SIZE=13"]),
    ] {
        let (status, report) = finish(child);
        assert_eq!(
            (status, &report["diagnostics"][0]["code"]),
            (2, &json!("cluster::refused"))
        );
    }
}

#[test]
fn other_items_say_that_they_run_on_one_machine() {
    let site = Site::new(2);
    for (status, report) in site
        .start_all(&["--check", "stuck", "--ltl", "<> (C[0].n == 1)"])
        .into_iter()
        .map(finish)
    {
        assert_eq!(status, 3);
        assert!(
            report["items"]
                .as_array()
                .unwrap()
                .iter()
                .all(|item| item["cause"].as_str().unwrap().contains("one machine"))
        );
    }
    assert_eq!(
        finish(Site::new(1).start(0, &["--check", "progress", "--checkpoint", "saved"])).0,
        0
    );
}

#[test]
fn a_killed_search_is_inconclusive_and_then_resumes() {
    'sites: for processes in [1, 2] {
        // The search must outlast its first checkpoint, however fast the machine is.
        for size in [70_u64, 110, 170, 260, 400] {
            let site = Site::new(processes);
            let set = format!("SIZE={size}");
            let flags = [
                "--check",
                "assertions",
                "--set",
                &set,
                "--checkpoint",
                "saved",
            ];
            let mut children = site.start_all(&flags);
            let started = Instant::now();
            while !(0..processes).all(|shard| site.has_saved(shard)) {
                assert!(
                    started.elapsed() < Duration::from_secs(120),
                    "nothing was saved"
                );
                std::thread::sleep(Duration::from_millis(5));
            }
            let mut victim = children.pop().unwrap();
            victim.kill().unwrap();
            victim.wait().unwrap();
            let survivors: Vec<_> = children.into_iter().map(finish).collect();
            let saved = site.searches().next().unwrap();
            let last_level = format!("-{}.levels", 3 * size - 1);
            if std::fs::read_dir(saved).unwrap().any(|file| {
                file.unwrap()
                    .file_name()
                    .to_str()
                    .unwrap()
                    .ends_with(&last_level)
            }) {
                continue;
            }
            for (status, report) in survivors {
                assert!(
                    status == 3
                        && report["items"][0]["cause"]
                            .as_str()
                            .unwrap()
                            .contains("was lost"),
                    "{report}"
                );
                assert!(
                    report["items"][0]["advice"]
                        .as_array()
                        .is_none_or(Vec::is_empty)
                );
            }
            for child in site.start_all(&flags) {
                assert_eq!(
                    essence(child)[0][..3],
                    [
                        json!("holds"),
                        json!(size.pow(3)),
                        json!(3 * size * size * (size - 1))
                    ]
                );
            }
            continue 'sites;
        }
        panic!("every search finished before it could be killed");
    }
}

/// Inconclusive for that reason, and with no advice on the design.
fn assert_outage(status: i32, report: &Value, reason: &str) {
    let item = &report["items"][0];
    assert_eq!(status, 3);
    assert!(item["cause"].as_str().unwrap().contains(reason), "{item}");
    assert!(item["advice"].as_array().is_none_or(Vec::is_empty));
}

/// It outlasts any test.
const ENDLESS: [&str; 6] = [
    "--check",
    "assertions",
    "--set",
    "SIZE=60000",
    "--checkpoint",
    "saved",
];

#[test]
fn a_second_run_on_a_checkpoint_is_refused() {
    let site = Site::new(1);
    let mut first = site.start(0, &ENDLESS);
    site.await_checkpoint();
    let (status, report) =
        finish(site.start(0, &["--check", "assertions", "--checkpoint", "saved"]));
    first.kill().unwrap();
    first.wait().unwrap();
    assert_eq!(status, 2);
    assert!(
        report["diagnostics"][0]["message"]
            .as_str()
            .unwrap()
            .contains("another run")
    );
    assert_eq!(
        finish(site.start(0, &["--check", "assertions", "--checkpoint", "saved"])).0,
        0
    );
}

#[test]
#[cfg(unix)]
fn a_frozen_peer_is_not_awaited_past_the_timeout() {
    let site = Site::new(2);
    let mut frozen = site.start(1, &ENDLESS);
    let awake = site.start(0, &[&ENDLESS[..], &["--timeout", "5s"]].concat());
    site.await_checkpoint();
    crate::support::signal(&frozen, "STOP");
    let (status, report) = finish(awake);
    frozen.kill().unwrap();
    frozen.wait().unwrap();
    assert_outage(status, &report, "process 1 had not answered");
}

#[test]
fn a_checkpoint_that_cannot_be_written_is_not_blamed_on_the_design() {
    let site = Site::new(1);
    let child = site.start(0, &ENDLESS);
    site.await_checkpoint();
    let search = site.searches().next().unwrap();
    std::fs::rename(&search, search.with_extension("moved")).unwrap();
    let (status, report) = finish(child);
    assert_outage(status, &report, "the checkpoint in");
}

#[test]
fn a_peer_that_never_starts_is_named() {
    let site = Site::new(2);
    let (status, report) = finish(site.start(0, &["--check", "assertions", "--timeout", "1s"]));
    let cause = report["items"][0]["cause"].as_str().unwrap();
    assert_eq!(status, 3);
    assert!(
        cause.contains("process 1 at 127.0.0.1:") && cause.contains("had not connected"),
        "{cause}"
    );
}
