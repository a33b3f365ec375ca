mod exports;

use super::{Imported, read};
use crate::model::Model;

/// Imports the first of some files.
fn import(files: &[(&str, &[u8])]) -> Imported {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, content)| std::fs::write(folder.path().join(name), content).unwrap());
    read(&folder.path().join(files[0].0))
}

fn model(name: &str, text: &str) -> Model {
    let imported = import(&[(name, text.as_bytes())]);
    imported.model.unwrap_or_else(|| panic!("{:#?}", imported.diagnostics))
}
