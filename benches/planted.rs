//! Plants faults in the designs at their small size, one at a time, and compares each method with
//! the explicit search. It fails if one contradicts that.
//!
//! `cargo bench --bench planted [FAULTS_A_DESIGN]`

mod designs;

use std::collections::BTreeMap;

use designs::{DESIGNS, Fallible, arguments, check, constants, path};

const USUAL_FAULTS: usize = 12;
/// Each is some text, and the slip that replaces it.
const SLIPS: [(&str, &str); 16] = [
    (" == ", " != "),
    (" != ", " == "),
    (" < ", " <= "),
    (" && ", " || "),
    ("[!", "["),
    ("= true", "= false"),
    ("= false", "= true"),
    (" - 1", ""),
    ("++", " += 2"),
    ("unl_mtx", "ploc_mtx"),
    ("rel_mpf", "pget_mpf"),
    ("stp_alm", "// stp_alm"),
    ("sig_sem", "pol_sem"),
    ("priority = ", "priority = 13 - "),
    ("duration = ", "duration = 2..3 + 0 * "),
    (" : end", " : progress"),
];
const METHODS: [(&str, &str); 3] = [
    ("symbolic search", "--engine symbolic --timeout 20s"),
    ("abstraction", "--engine abstraction --timeout 3s"),
    ("guided walks", "--random --timeout 2s"),
];

/// The design with one slip, for each place where one fits. Its head and its constants stay.
fn mutants(text: &str) -> Vec<String> {
    let start = text.find("<<task>>").unwrap_or(0);
    let with = |&(old, new): &(&str, &'static str)| {
        let places = text.match_indices(old).filter(|&(at, _)| at > start);
        let changed = places.map(|(at, old)| [&text[..at], new, &text[at + old.len()..]].concat());
        changed.collect::<Vec<_>>()
    };
    SLIPS.iter().flat_map(with).collect()
}

fn main() -> Fallible<()> {
    let faults = arguments()
        .first()
        .map_or(Ok(USUAL_FAULTS), |count| count.parse())?;
    let folder = tempfile::tempdir()?;
    let mut counts = BTreeMap::<(&str, String), [usize; 2]>::new();
    for design in DESIGNS {
        let mut mutants = mutants(&std::fs::read_to_string(path(design))?);
        fastrand::Rng::with_seed(0).shuffle(&mut mutants);
        let (model, size) = (
            folder.path().join("mutant.puml"),
            constants(design, "small")?,
        );
        let mut compared = 0;
        for (number, mutant) in mutants.iter().enumerate() {
            std::fs::write(&model, mutant)?;
            let (expected, _) = check(&model, &format!("{size} --engine explicit --timeout 10s"))?;
            if expected.is_empty()
                || expected
                    .iter()
                    .any(|item| item["verdict"] == "inconclusive")
            {
                continue;
            }
            for (method, flags) in METHODS {
                let (found, _) = check(&model, &format!("{size} {flags}"))?;
                for (found, expected) in found.iter().zip(&expected) {
                    let is_decided = found["verdict"] != "inconclusive";
                    let is_defect = found["cause"]
                        .as_str()
                        .is_some_and(|cause| cause.contains("defect"));
                    if is_defect || is_decided && found["verdict"] != expected["verdict"] {
                        let (item, kept) = (&found["name"], folder.keep());
                        return Err(format!(
                            "{method} is wrong on {item} of {design} {number}, in {kept:?}"
                        )
                        .into());
                    }
                    let verdict = expected["verdict"].as_str().unwrap_or_default().to_owned();
                    counts.entry((method, verdict)).or_default()[usize::from(is_decided)] += 1;
                }
            }
            compared += 1;
            if compared == faults {
                break;
            }
        }
    }
    println!("| Method | The explicit search says | Agrees | Inconclusive |\n|---|---|---|---|");
    for ((method, verdict), [open, agreed]) in counts {
        println!("| {method} | {verdict} | {agreed} | {open} |");
    }
    Ok(())
}
