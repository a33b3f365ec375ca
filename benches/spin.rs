//! The built-in engine beside SPIN, on the same cores in one run. It prints the table of
//! `docs/performance.md`.
//!
//! `cargo bench --bench spin -- [ROW...]` needs `spin`, `gcc` and GNU `time`.

mod timing;

use std::path::Path;
use std::process::Command;

use serde_json::Value;
use timing::{BINARY, Fallible, timed, under_time};

const TUNED: &str = "-O2 -DSAFETY -DNOREDUCE -DNOFAIR -DNOBOUNDCHECK -DMEMLIM=16000";
const ONE_CORE: &str = "--check assertions --no-reduction --threads 1";

/// Of one whole process.
#[derive(Clone, Copy)]
struct Measure {
    states: f64,
    seconds: f64,
    bytes: f64,
}

impl Measure {
    fn rate(self) -> f64 {
        self.states / self.seconds
    }

    fn bytes_a_state(self) -> f64 {
        self.bytes / self.states
    }

    fn cell(self) -> String {
        format!(
            "{:.0} states, {:.2} s, {:.0} MiB",
            self.states,
            self.seconds,
            self.bytes / f64::from(1 << 20)
        )
    }
}

fn succeed(command: &mut Command) -> Fallible<()> {
    let output = command.output()?;
    if output.status.success() {
        Ok(())
    } else {
        Err(format!("{command:?}: {}", String::from_utf8_lossy(&output.stderr)).into())
    }
}

/// The median of three runs, or the only one if it is long.
fn median(mut run: impl FnMut() -> Fallible<Measure>) -> Fallible<Measure> {
    let mut runs = vec![run()?];
    if runs[0].seconds < 4.0 {
        runs.extend([run()?, run()?]);
    }
    runs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    Ok(runs[runs.len() / 2])
}

fn ours(model: &Path, flags: &str, more: &[&str]) -> Fallible<Measure> {
    median(|| {
        let (printed, seconds, bytes) = timed(
            under_time(BINARY)
                .arg("check")
                .arg(model)
                .args(flags.split_whitespace())
                .args(more)
                .args(["--json", "--fresh", "--engine", "explicit"]),
        )?;
        let report: Value = serde_json::from_str(&printed)?;
        let item = Some(&report["items"][0])
            .filter(|item| item["verdict"] == "holds")
            .ok_or(printed.clone())?;
        Ok(Measure {
            states: item["states"].as_f64().unwrap_or_default(),
            seconds,
            bytes,
        })
    })
}

/// Only the verifier's run is timed, not its generation and compilation.
fn spin(model: &Path, defines: &str, compiler: &str, verifier: &str) -> Fallible<Measure> {
    let folder = tempfile::tempdir()?;
    succeed(
        Command::new("spin")
            .args(defines.split_whitespace())
            .arg("-a")
            .arg(model)
            .current_dir(&folder),
    )?;
    succeed(
        Command::new("gcc")
            .args(compiler.split_whitespace())
            .args(["-w", "-o", "pan", "pan.c"])
            .current_dir(&folder),
    )?;
    median(|| {
        let mut pan = under_time(folder.path().join("pan"));
        let (printed, seconds, bytes) = timed(
            pan.args(verifier.split_whitespace())
                .env("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1")
                .current_dir(&folder),
        )?;
        let is_complete = printed.contains("errors: 0")
            && !printed.contains("too small")
            && !printed.contains("not completed");
        let stored = printed
            .lines()
            .find(|line| is_complete && line.contains("states, stored"))
            .ok_or(printed.clone())?;
        Ok(Measure {
            states: stored
                .split_whitespace()
                .next()
                .unwrap_or_default()
                .parse()?,
            seconds,
            bytes,
        })
    })
}

fn by_rate(name: &str, ours: Measure, peer: Measure) {
    let speed = ours.rate() / peer.rate();
    let memory = ours.bytes_a_state() / peer.bytes_a_state();
    println!(
        "| {name} | {} | {} | {speed:.2}× the states a second, {memory:.2} of the bytes a state |",
        ours.cell(),
        peer.cell()
    );
}

fn by_time(name: &str, ours: Measure, peer: Measure) {
    println!(
        "| {name} | {} | {} | {:.2}× the speed, {:.2} of the memory |",
        ours.cell(),
        peer.cell(),
        peer.seconds / ours.seconds,
        ours.bytes / peer.bytes
    );
}

fn wide(model: &Path) -> Fallible<()> {
    let folder = tempfile::tempdir()?;
    succeed(
        Command::new(BINARY)
            .arg("promela")
            .arg(model)
            .args(["--check", "assertions", "-o"])
            .arg(folder.path()),
    )?;
    let peer = spin(
        &folder.path().join("model.pml"),
        "",
        &format!("{TUNED} -DNOCLAIM -DMURMUR -DVECTORSZ=2048"),
        "-E -m2000000 -w24",
    )?;
    by_time(
        "12 tasks, beside our Promela",
        ours(model, ONE_CORE, &[])?,
        peer,
    );
    Ok(())
}

fn main() -> Fallible<()> {
    let models = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/models");
    let pipeline = models.join("pipeline.json");
    let philosophers = models.join("philosophers.json");
    let rows: Vec<String> = std::env::args()
        .skip(1)
        .filter(|argument| !argument.starts_with('-'))
        .collect();
    let wanted = |row: &str| rows.is_empty() || rows.iter().any(|named| named == row);
    println!("| Work | uml2check | Beside | Ratio |\n|---|---|---|---|");
    if wanted("pipeline") {
        let peer = spin(
            &models.join("pipeline.pml"),
            "-DIN=3",
            &format!("{TUNED} -DMURMUR"),
            "-m50000 -w24",
        )?;
        by_rate("`pipeline`", ours(&pipeline, ONE_CORE, &[])?, peer);
    }
    if wanted("philosophers") {
        let peer = spin(
            &models.join("philosophers.pml"),
            "-DN=15",
            &format!("{TUNED} -DBFS"),
            "-w25",
        )?;
        by_time(
            "`philosophers`, N = 15",
            ours(&philosophers, ONE_CORE, &[])?,
            peer,
        );
    }
    if wanted("ltl") {
        let flags = "-O3 -march=native -DNOREDUCE -DNOFAIR -DNOBOUNDCHECK -DMURMUR";
        let peer = spin(
            &models.join("philosophers.pml"),
            "-DN=13 -DLIVENESS",
            flags,
            "-a -m4000000 -w23",
        )?;
        let formula = ["--ltl", "[] <> exists (i in 0..N - 1) Philosopher[i]@Eat"];
        by_time(
            "LTL that holds, N = 13",
            ours(
                &philosophers,
                "--set N=13 --fairness none --no-reduction --threads 1",
                &formula,
            )?,
            peer,
        );
    }
    if wanted("wide") {
        wide(&models.join("wide.puml"))?;
    }
    if wanted("ring") {
        let peer = spin(
            &models.join("ring.pml"),
            "",
            "-O2 -DSAFETY -DNOFAIR -DNOBOUNDCHECK -DMURMUR -DMEMLIM=16000",
            "-m10000000 -w24",
        )?;
        by_time(
            "Token ring, both with reductions",
            ours(
                &models.join("ring.puml"),
                "--check deadlock --threads 1",
                &[],
            )?,
            peer,
        );
    }
    if wanted("threads") {
        let [two, one] = ["2", "1"].map(|threads| {
            ours(
                &philosophers,
                "--check assertions --no-reduction --threads",
                &[threads],
            )
        });
        by_time("Two threads, beside one", two?, one?);
    }
    if wanted("scale") {
        by_rate(
            "`pipeline`: a large search, beside a small one",
            ours(&pipeline, ONE_CORE, &["--set", "IN=8"])?,
            ours(&pipeline, ONE_CORE, &["--set", "IN=5"])?,
        );
    }
    if wanted("small") {
        let small = ours(&philosophers, "--set N=5", &[])?;
        println!(
            "| A small model, from start to verdict | {:.0} states, {:.0} ms | | |",
            small.states,
            small.seconds * 1000.0
        );
    }
    if wanted("car-audio") {
        let full = ours(
            &models.join("car-audio.puml"),
            "--check deadlock --no-reduction --threads 1",
            &[],
        )?;
        by_time(
            "Car audio, seven tasks: reduced, beside not",
            ours(
                &models.join("car-audio.puml"),
                "--check deadlock --threads 1",
                &[],
            )?,
            full,
        );
    }
    Ok(())
}
