//! Running the binary on models that a test writes.

#[path = "../common/mod.rs"]
mod common;

use std::path::PathBuf;

use serde_json::Value;

pub use self::common::*;

/// The folder of other authors' files, which the project may not hold.
pub fn shared() -> PathBuf {
    let folder = std::env::var_os("UML2CHECK_SHARED");
    root().join(folder.expect("UML2CHECK_SHARED names the folder of other authors' files"))
}

/// Checks a JSON or PlantUML model for the items, which are the rest of a project file.
pub fn check(model: &str, items: &str, flags: &[&str]) -> Value {
    let folder = folder_with(&[
        ("model", model),
        (
            "uml2check.toml",
            &format!("format = 1\nmodel = 'model'\n{items}"),
        ),
    ]);
    json(folder.path(), &[&["check"], flags].concat()).1
}

/// A PlantUML file from a class diagram and named state diagrams, with `;;` for a line break.
pub fn design(classes: &str, machines: &[(&str, &str)]) -> String {
    let blocks = [("classes", classes)]
        .into_iter()
        .chain(machines.iter().copied())
        .filter(|block| !block.1.is_empty());
    blocks
        .map(|(name, body)| format!("@startuml {name}\n{}\n@enduml\n", body.replace(";;", "\n")))
        .collect()
}

/// `name` is as `kill` spells it.
#[cfg(unix)]
pub fn signal(child: &std::process::Child, name: &str) {
    let kill = format!("kill -{name} {}", child.id());
    assert!(
        std::process::Command::new("sh")
            .args(["-c", &kill])
            .status()
            .unwrap()
            .success()
    );
}
