//! The phases around the search, on inputs that strain them. It prints a table of
//! `docs/performance.md`.
//!
//! `cargo bench --bench phases` needs GNU `time`.

mod timing;

use timing::{BINARY, Fallible, timed, under_time};

/// The median of three runs: seconds, and MiB. `shown` must be in the output.
fn measure(model: &str, arguments: &[&str], shown: &str) -> Fallible<(f64, f64)> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("model.puml"), model)?;
    let run = |_| {
        let mut command = under_time(BINARY);
        let (printed, seconds, bytes) = timed(
            command
                .args(arguments)
                .arg("model.puml")
                .current_dir(&folder),
        )?;
        if printed.contains(shown) {
            Ok((seconds, bytes / f64::from(1 << 20)))
        } else {
            Err(printed.into())
        }
    };
    let mut runs = (0..3).map(run).collect::<Fallible<Vec<_>>>()?;
    runs.sort_by(|a, b| a.0.total_cmp(&b.0));
    Ok(runs[1])
}

fn row(work: &str, model: &str, arguments: &[&str], shown: &str) -> Fallible<()> {
    let (seconds, mebibytes) = measure(model, arguments, shown)?;
    println!("| {work} | {seconds:.2} s | {mebibytes:.0} MiB |");
    Ok(())
}

fn block(name: &str, lines: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let body: String = lines
        .into_iter()
        .map(|line| format!("{}\n", line.as_ref()))
        .collect();
    format!("@startuml {name}\n{body}@enduml\n")
}

/// One class with one state, whose transition has this label.
fn looping(declarations: &str, label: &str) -> String {
    block("classes", declarations.split(';'))
        + &block("T", ["[*] --> S", "S : end", &format!("S --> S : {label}")])
}

fn submachines(depth: usize) -> String {
    let level = |level: usize| {
        let own = [
            "[*] --> A".to_owned(),
            format!("A --> B : e{level}"),
            format!("B --> A : e{level}"),
        ];
        let inner = ["A", "B"].map(|state| format!("{state} : include / L{}", level + 1));
        block(
            &format!("L{level}"),
            own.into_iter()
                .chain(inner.into_iter().filter(|_| level + 1 < depth)),
        )
    };
    (0..depth).map(level).collect()
}

fn main() -> Fallible<()> {
    println!("| Work | Time | Memory |\n|---|---|---|");
    for tasks in [64, 255] {
        let model = looping(
            &format!("class T <<task>> {{;instances = {tasks};}}"),
            "/ slp_tsk()",
        );
        row(
            &format!("{tasks} tasks, the three standard checks"),
            &model,
            &["check"],
            "3 as expected",
        )?;
    }
    for depth in [8, 11] {
        let work = format!("{} leaf states in submachines, `deadlock`", 1 << depth);
        row(
            &work,
            &submachines(depth),
            &["check", "--check", "deadlock"],
            "holds",
        )?;
    }

    let responses: Vec<String> = (0..10)
        .map(|x| format!("[] (x == {x} -> <> x == {})", x + 1))
        .collect();
    let counter = looping("class G <<shared>> {;x : 0..99;}", "/ x = (x + 1) % 100");
    let assuming = [
        "check",
        "--ltl",
        "[] <> x == 99",
        "--assume",
        &responses.join(" && "),
    ];
    row(
        "Ten assumptions of the form `[] (p -> <> q)`",
        &counter,
        &assuming,
        "holds",
    )?;

    let long_run = looping(
        "class G <<shared>> {;x : int32;a : uint8[256];}",
        "[x < 65535] / a[x % 256] = 1; x++",
    );
    let breaking = ["check", "--invariant", "x < 65535"];
    row(
        "A trace of 65,535 steps and 257 values, in the terminal",
        &long_run,
        &breaking,
        "x := 65535",
    )?;

    let arrows = (0..130).flat_map(|n| {
        [
            format!("S{n} --> S{} : next", n + 1),
            format!("S{n} --> S0 : reset"),
        ]
    });
    let chain = block("M", arrows.chain(["[*] --> S0".to_owned()]));
    row(
        "Laying out 131 states, each with an arrow to the first",
        &chain,
        &["render"],
        "</svg>",
    )?;

    let long_step = looping(
        "class T {;x : int32;}",
        "[x == 0] / x = any(1..60000); for (i in 1..60000) x = (x + i) % 7 + 1",
    );
    let limited = ["check", "--timeout", "1s"];
    row(
        "One step of minutes, `--timeout 1s`",
        &long_step,
        &limited,
        "time limit",
    )?;
    row(
        "16,384 leaf states, `--timeout 1s`",
        &submachines(14),
        &limited,
        "time limit",
    )?;
    row(
        "The same, `--max-memory 200MiB`",
        &submachines(14),
        &["check", "--max-memory", "200MiB"],
        "memory limit",
    )?;
    Ok(())
}
