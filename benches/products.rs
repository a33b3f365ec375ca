//! Designs of real size, with default flags. It prints the table of `docs/large-designs.md`.
//!
//! `cargo bench --bench products -- [bugs|car-audio|medium|real]...`

mod designs;

use designs::{DESIGNS, Fallible, arguments, check, constants, path};
use serde_json::Value;

/// What a machine of 8 GiB gives by default.
const MACHINE: &str = "--threads 2 --max-memory 6GiB";

fn texts(list: &Value) -> Vec<&str> {
    list.as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
        .collect()
}

fn outcome(item: &Value) -> String {
    let [proved, open] = ["proved", "open"].map(|list| texts(&item["extent"][list]));
    let verdict = item["violation"].as_str().or(item["verdict"].as_str());
    let mut text = verdict.unwrap_or_default().to_owned();
    if verdict == Some("inconclusive") {
        return format!("{text}: {} proved; open: {}", proved.len(), open.join(", "));
    }
    text += &format!(", by {}", texts(&item["methods"]).join(" and "));
    if let Some(steps) = item["trace"]["steps"].as_array() {
        let omitted = item["trace"]["omitted_steps"].as_u64().unwrap_or(0);
        text += &format!(", {} steps", steps.len() as u64 + omitted);
    } else if item["states"] != 0 {
        text += &format!(", {} states", item["states"]);
    }
    text
}

fn row(work: &str, design: &str, flags: &str) -> Fallible<()> {
    let (items, seconds) = check(&path(design), &format!("{MACHINE} {flags}"))?;
    let mut outcomes: Vec<String> = items.iter().map(outcome).collect();
    outcomes.dedup();
    println!("| {work} | {} | {seconds:.1} s |", outcomes.join("; "));
    Ok(())
}

fn main() -> Fallible<()> {
    let named = arguments();
    let is_wanted = |rows: &str| named.is_empty() || named.iter().any(|own| own == rows);
    println!("| Work | Result | Time |\n|---|---|---|");
    for design in DESIGNS.into_iter().filter(|_| is_wanted("bugs")) {
        row(&format!("{design}, `BUG=1`"), design, "--set BUG=1")?;
    }
    for controllers in [4, 6].into_iter().filter(|_| is_wanted("car-audio")) {
        let flags =
            format!("--set CONTROLLERS={controllers} --set UI_CAPACITY=8 --set CTL_CAPACITY=4");
        row(
            &format!("car audio, {controllers} controllers"),
            "car-audio",
            &flags,
        )?;
    }
    for size in ["medium", "real"]
        .into_iter()
        .filter(|size| is_wanted(size))
    {
        for design in DESIGNS {
            let flags = constants(design, size)? + "--check assertions";
            row(&format!("{design}, {size}"), design, &flags)?;
        }
    }
    Ok(())
}
