//! Bad input gets a located diagnostic and status 2; untidy input gets the clean result.

use serde_json::{Value, json};

use crate::support::{self, check, codes, folder_with, outcomes, run};

const BLINK: &str = "@startuml Lamp\n[*] --> Off\nOff --> On\nOn --> Off\n@enduml\n";

fn refusal(files: &[(&str, &str)]) -> Value {
    let (status, report) = support::json(folder_with(files).path(), &["check", files[0].0]);
    assert_eq!((status, report["items"].as_array().unwrap().len()), (2, 0), "{report:#}");
    for error in report["diagnostics"].as_array().unwrap().iter().filter(|found| found["severity"] == "error") {
        assert!(error["location"]["line"].is_number(), "{error:#}");
    }
    report
}

fn with_effect(effect: &str) -> String {
    json!({"shared": [{"name": "count", "type": "0..3"}], "kernel": [{"name": "S", "kind": "semaphore"}],
           "classes": [{"name": "T", "stereotype": "task", "initial": "A", "states": [{"name": "A"}],
                        "transitions": [{"source": "A", "target": "A", "effect": effect}]}]})
    .to_string()
}

#[test]
fn bad_models_are_refused_with_a_place() {
    let deep = format!("count = {}1{}", "(".repeat(100_000), ")".repeat(100_000));
    let entities =
        "<?xml version='1.0'?><!DOCTYPE x [<!ENTITY a 'aaaa'><!ENTITY b '&a;&a;&a;'>]><XMI name='&b;'>&b;</XMI>";
    let cases = [
        (String::new(), "import::"),
        (with_effect("")[..60].to_owned(), "import::"),
        (entities.to_owned(), "import::"),
        ("@startuml\nclass A\n@enduml".to_owned(), "import::no-machine"),
        ("@startuml A\nstate Off\nOff --> On\n@enduml".to_owned(), "model::no-initial"),
        ("@startuml M\n[*] --> A\nA : include / M\n@enduml".to_owned(), "import::recursive"),
        (with_effect("count = S"), "text::type"),
        (with_effect("wai_sem(count)"), "text::type"),
        (with_effect("count = = 1"), "text::syntax"),
        (with_effect(&deep), "model::limit"),
        (with_effect("").replace("\"0..3\"", "\"0..3\",\"length\":1000000000"), "model::limit"),
        (with_effect("wai_sem(S); sig_sem(S)"), "rule::"),
    ];
    for (model, code) in cases {
        let report = refusal(&[("m", &model)]);
        assert!(codes(&report, "error")[0].starts_with(code), "{code}: {:.600}", report.to_string());
    }
}

#[test]
fn several_slips_are_reported_at_once_with_the_nearest_names() {
    let report = refusal(&[("m.json", &with_effect("cuont = 1; sig_sme(S)"))]);
    let helps: Vec<_> =
        report["diagnostics"].as_array().unwrap().iter().map(|found| found["help"].as_str().unwrap()).collect();
    assert!(helps.len() == 2 && helps[0].contains("`count`") && helps[1].contains("`sig_sem`"), "{helps:?}");
}

#[test]
fn bad_project_files_are_refused_at_their_line() {
    let cases = [
        ("[[item]]\nchek = 'stuck'", "project::syntax", 3),
        ("[[item]]\ncheck = 'stuck'\ninvariant = 'true'", "project::bad-item", 2),
        ("[[item]]\ninvariant = 'Lamp@Of'", "", 2),
        ("[[item]]\ncheck = 'stuck'\nconstants = { N = 1 }", "project::unknown-name", 2),
        ("[[item]]\ncheck = 'stuck'\nclasses = ['Lump']", "text::unknown-name", 2),
        ("[class.Lump]\npriority = 1", "project::unknown-name", 2),
        ("timeout = 'soon'", "project::syntax", 2),
        ("format = 2\nnovelty = 1", "project::format", 1),
    ];
    for (rest, code, line) in cases {
        let report = refusal(&[("p.toml", &format!("model = 'm.puml'\n{rest}")), ("m.puml", BLINK)]);
        assert!(codes(&report, "error")[0].starts_with(code), "{rest}: {report:#}");
        assert_eq!(report["diagnostics"][0]["location"]["line"], line, "{rest}");
    }
}

#[test]
fn a_project_file_may_have_a_bom_crlf_and_japanese() {
    let project = "\u{feff}# 設計\r\nmodel = '灯.puml'\r\n\r\n[[item]]\r\nname = '点く'\r\nreachable = '灯@On'\r\n";
    let folder = folder_with(&[("uml2check.toml", project), ("灯.puml", &BLINK.replace("Lamp", "灯"))]);
    assert_eq!(outcomes(&support::json(folder.path(), &["check"]).1), ["holds"]);
}

#[test]
fn a_project_file_makes_a_task_of_an_untouched_export() {
    let model = "@startuml T\n[*] --> Waiting\nWaiting --> Waiting : / wai_sem(S)\n@enduml";
    let amendments = "[[kernel]]\nname = 'S'\nkind = 'semaphore'\n[class.T]\nstereotype = 'task'\n";
    assert_eq!(outcomes(&check(model, amendments, &[])), ["holds", "deadlock", "stuck"]);
    let resting = format!("{amendments}states = [{{ name = 'Waiting', end = true }}]");
    assert_eq!(outcomes(&check(model, &resting, &[])), ["holds"; 3]);
}

#[test]
fn what_is_abstracted_or_left_out_is_in_every_result() {
    let model = format!("{BLINK}@startuml Door\n[*] --> Shut\nShut --> Shut : [it is warm] / motor->start()\n@enduml");
    assert!(check(&model, "", &[])["diagnostics"][0]["help"].as_str().unwrap().contains("abstract"));
    let caveats = check(&model, "", &["--abstract", "--classes", "Door"])["items"][2]["caveats"].to_string();
    assert!(["it is warm", "motor->start()", "Left out: Lamp"].iter().all(|part| caveats.contains(part)), "{caveats}");
}

#[test]
fn a_result_that_holds_lists_what_never_ran() {
    let report = check(&BLINK.replace("On --> Off", "On --> Off\nOn --> Broken : [false]\nBroken --> Off"), "", &[]);
    let names: Vec<_> = report["items"][0]["never_ran"]
        .as_array()
        .unwrap()
        .iter()
        .map(|element| element["name"].as_str().unwrap())
        .collect();
    assert_eq!(names, ["Broken", "On -> Broken", "Broken -> Off"]);
}

#[test]
fn slips_that_would_change_the_meaning_in_silence_get_warnings() {
    let warnings = |class: &str, state: &str| {
        let classes =
            format!("@startuml\nclass G <<shared>> {{\nx : bool\n}}\nclass T <<task>> {{\n{class}\n}}\n@enduml\n");
        let report = check(&format!("{classes}@startuml T\n[*] --> A\nA --> [*]\n{state}\n@enduml"), "", &[]);
        codes(&report, "warning").join(" ")
    };
    assert_eq!(warnings("priority = 2", "A : duration = 1..2"), "");
    assert_eq!(warnings("prority = 2", ""), "lint::pointless");
    let silent = "@startuml\nclass I <<interrupt>>\n@enduml\n@startuml I\n[*] --> A\n@enduml";
    assert_eq!(codes(&check(silent, "", &[]), "warning"), ["lint::pointless"]);
    assert_eq!(warnings("h : uint32\nt : uint32", "A : entry / assert(h - t < 5)"), "lint::unsigned-difference");
    assert_eq!(warnings("h : uint32\nt : uint32", "A : entry / assert((uint32)(h - t) < 5)"), "");
    assert_eq!(warnings("x : bool", ""), "lint::hidden-name");
    assert_eq!(warnings("", "A : duration = 1..2\nA : entry / x = true"), "lint::entry-after-duration");
}

#[test]
fn bad_usage_is_one_json_document_too() {
    let folder = folder_with(&[("m.puml", BLINK)]);
    let (status, report) = support::json(folder.path(), &["m.puml", "--threads", "none"]);
    assert_eq!((status, codes(&report, "error")), (2, vec!["cli::usage"]));
    assert!(!run(folder.path(), &["m.puml"]).stdout.contains(&0x1b), "a pipe gets no colours");
}
