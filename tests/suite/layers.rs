//! The order of the layers, as `docs/architecture.md` has it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// Each layer, with the earlier ones that it may use. All may use the first.
const LAYERS: [(&str, &str); 15] = [
    ("watchdog", ""),
    ("model", ""),
    ("lang", ""),
    ("search", ""),
    ("program", "lang search"),
    ("engine", "model lang search program"),
    ("rtos", "model lang program"),
    ("import", "model lang rtos"),
    ("compile", "model lang search program engine rtos"),
    ("emit", "model lang search program engine rtos compile"),
    ("csp", "model lang search"),
    (
        "verify",
        "model lang search program engine rtos import compile emit csp",
    ),
    ("render", "model lang rtos import compile verify"),
    ("library", "model search import verify render"),
    (
        "cli",
        "model search engine import compile emit csp verify render library",
    ),
];

/// Crates that only one module may use.
const CONFINED: [(&str, &str); 6] = [
    ("oxidd", "engine symbolic diagram"),
    ("oxidd_core", "engine symbolic diagram"),
    ("clap", "cli"),
    ("cranelift_codegen", "engine exec native"),
    ("rusqlite", "verify monitor sqlite"),
    ("timely", "search cluster"),
];

type ModulePath = Vec<String>;

fn source() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

/// Every path in the tokens that has a `::`, with the groups of a `use` spelt out.
fn paths(tokens: TokenStream, prefix: &[String], found: &mut Vec<ModulePath>) {
    let mut path = prefix.to_vec();
    let mut is_joined = !prefix.is_empty();
    for token in tokens {
        match token {
            TokenTree::Punct(punct) if punct.as_char() == ':' => {
                is_joined |= punct.spacing() == proc_macro2::Spacing::Joint
            }
            TokenTree::Ident(name) => {
                if !std::mem::take(&mut is_joined) {
                    path.clear();
                }
                path.push(name.to_string());
                found.extend((path.len() > 1).then(|| path.clone()));
            }
            TokenTree::Group(group) => {
                let is_list =
                    std::mem::take(&mut is_joined) && group.delimiter() == Delimiter::Brace;
                if path != ["tests"] {
                    paths(group.stream(), if is_list { &path } else { &[] }, found);
                }
            }
            _ => {
                path = prefix.to_vec();
                is_joined = !prefix.is_empty();
            }
        }
    }
}

/// Each module that is not a test, with the paths that it names. Those within the crate begin with
/// `crate`.
fn modules(folder: &Path, module: &[String], all: &mut BTreeMap<ModulePath, Vec<ModulePath>>) {
    for entry in std::fs::read_dir(folder).unwrap() {
        let file = entry.unwrap().path();
        let name = file.file_stem().unwrap().to_str().unwrap();
        if ["tests", "differential", "lib", "main"].contains(&name) {
            continue;
        }
        let mut own = module.to_vec();
        own.extend((name != "mod").then(|| name.to_owned()));
        if file.is_dir() {
            modules(&file, &own, all);
        } else if file.extension().is_some_and(|extension| extension == "rs") {
            let mut found = Vec::new();
            paths(
                std::fs::read_to_string(&file).unwrap().parse().unwrap(),
                &[],
                &mut found,
            );
            for path in &mut found {
                let up = path.iter().take_while(|part| *part == "super").count();
                if up > 0 {
                    let parent = own[..own.len() - up].iter().cloned();
                    path.splice(..up, ["crate".to_owned()].into_iter().chain(parent));
                }
            }
            all.insert(own, found);
        }
    }
}

fn all_modules() -> BTreeMap<ModulePath, Vec<ModulePath>> {
    let mut all = BTreeMap::new();
    modules(&source(), &[], &mut all);
    all
}

#[test]
fn paths_are_found_in_groups_and_in_code() {
    let mut found = Vec::new();
    let code =
        "use crate::{a::{b, c}, d}; fn f(x: super::e::T) { crate::g::h() } mod tests { crate::i }";
    paths(code.parse().unwrap(), &[], &mut found);
    let found: BTreeSet<String> = found.iter().map(|path| path.join(" ")).collect();
    for path in [
        "crate a b",
        "crate a c",
        "crate d",
        "super e T",
        "crate g h",
    ] {
        assert!(found.contains(path), "{path} is not in {found:?}");
    }
    assert!(!found.contains("crate i"));
}

#[test]
fn a_layer_uses_only_those_that_it_may() {
    for (position, (_, allowed)) in LAYERS.iter().enumerate() {
        let is_earlier = |name| LAYERS[..position].iter().any(|&(layer, _)| layer == name);
        assert!(allowed.split_whitespace().all(is_earlier));
    }
    let mut breaches = BTreeSet::new();
    for (module, paths) in all_modules() {
        let own = module.join(" ");
        let (layer, allowed) = LAYERS
            .iter()
            .find(|&&(layer, _)| layer == module[0])
            .unwrap_or_else(|| panic!("{own} is in no layer"));
        for path in paths.iter().filter(|path| path.len() > 1) {
            let is_allowed = match CONFINED.iter().find(|&&(name, _)| name == path[0]) {
                Some((_, home)) => own.starts_with(home),
                None => {
                    path[0] != "crate"
                        || [*layer, LAYERS[0].0].contains(&&*path[1])
                        || allowed.split(' ').any(|other| other == path[1])
                }
            };
            breaches.extend(
                (!is_allowed)
                    .then(|| format!("{} uses {}", module.join("::"), path[..2].join("::"))),
            );
        }
    }
    assert!(breaches.is_empty(), "{breaches:#?}");
}

/// The files of one folder may refer to each other, as the parts of one type do. A folder may not
/// lead back to itself.
#[test]
fn the_folders_of_a_layer_form_no_circle() {
    let all = all_modules();
    let mut uses = BTreeMap::<&[String], BTreeSet<&[String]>>::new();
    for (module, paths) in &all {
        for path in paths
            .iter()
            .filter(|path| path[0] == "crate")
            .map(|path| &path[1..])
        {
            // The two siblings at which the modules part.
            let shared = module.iter().zip(path).take_while(|(a, b)| a == b).count();
            if let (Some(from), Some(to)) = (module.get(..=shared), path.get(..=shared)) {
                uses.entry(from).or_default().insert(to);
            }
        }
    }
    for &folder in uses
        .keys()
        .filter(|module| source().join(module.join("/")).is_dir())
    {
        let mut pending = vec![vec![folder]];
        let mut seen = BTreeSet::new();
        while let Some(route) = pending.pop() {
            for &next in uses.get(route[route.len() - 1]).into_iter().flatten() {
                assert!(next != folder, "a circle: {route:?}");
                pending.extend(seen.insert(next).then(|| [&route[..], &[next]].concat()));
            }
        }
    }
}
