//! Results of earlier runs, kept beside the project file. Whatever goes wrong here only makes a
//! search run again.

mod outline;

use std::io::Write;
use std::path::{Path, PathBuf};

use outline::Outline;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::emit::promela;
use crate::model::results::{Edit, ItemResult, Report, Since, Verdict};
use crate::verify::project::{Item, Options, Project};
use crate::verify::{Control, verify_unknown};

const FOLDER: &str = ".uml2check";
/// Names the format of the records.
const VERSION: &str = "v1";

/// The last verdict on one item. Its file holds a checksum on the first line, and this on the
/// second.
#[derive(Serialize, Deserialize)]
struct Record {
    /// Covers all that bears on the result.
    key: String,
    question: Value,
    outline: Outline,
    result: ItemResult,
}

pub struct ResultCache<'p> {
    project: &'p Project,
    folder: PathBuf,
    /// Runs with other flags, or of another project file in the folder, have their own records.
    invocation: Value,
    /// Covers what all items share.
    common_key: String,
}

/// Which results of earlier runs stand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reuse {
    Unchanged,
    Nothing,
}

fn digest(bytes: impl AsRef<[u8]>) -> String {
    Sha256::digest(bytes)
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

/// Two builds of one version may differ.
fn this_program() -> Option<String> {
    let file = std::env::current_exe().ok()?.metadata().ok()?;
    Some(format!(
        "{} {} {:?}",
        env!("CARGO_PKG_VERSION"),
        file.len(),
        file.modified().ok()?
    ))
}

fn question(item: &Item) -> Value {
    json!([item.entry, item.options])
}

impl<'p> ResultCache<'p> {
    /// `flags` are the options of the command line.
    pub fn beside(
        file: &Path,
        project: &'p Project,
        flags: &Options,
        templates: Option<&Path>,
    ) -> Option<Self> {
        let templates = templates.map(|folder| {
            let content = |name| std::fs::read(folder.join(name)).ok().map(digest);
            promela::template_names().map(content).collect::<Vec<_>>()
        });
        let common_key = json!([this_program()?, project.model, project.warnings, templates]);
        Some(Self {
            project,
            folder: file.parent()?.join(FOLDER),
            invocation: json!([file.file_name()?.to_string_lossy(), flags]),
            common_key: digest(common_key.to_string()),
        })
    }

    fn path(&self, item: &Item) -> PathBuf {
        // An item from the command line has no name of its own.
        let name = json!([
            self.invocation,
            item.name,
            item.location.is_none().then_some(&item.property)
        ]);
        self.folder
            .join(VERSION)
            .join(&digest(name.to_string())[..32])
    }

    fn key(&self, item: &Item) -> String {
        digest(format!("{}{}", self.common_key, question(item)))
    }

    fn read(&self, item: &Item) -> Option<Record> {
        let text = std::fs::read_to_string(self.path(item)).ok()?;
        let (_, record) = text
            .split_once('\n')
            .filter(|(checksum, record)| *checksum == digest(record))?;
        serde_json::from_str(record).ok()
    }

    fn write(&self, item: &Item, record: &Record) -> std::io::Result<()> {
        let folder = self.folder.join(VERSION);
        let ignore = self.folder.join(".gitignore");
        std::fs::create_dir_all(&folder)?;
        if !ignore.metadata().is_ok_and(|file| file.len() > 0) {
            std::fs::write(ignore, "*\n")?;
        }
        let text = serde_json::to_string(record)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        write!(file, "{}\n{text}", digest(&text))?;
        file.persist(self.path(item))?;
        Ok(())
    }

    /// Searches for the items whose results are not reused, and compares each with its last result.
    pub fn verify(&self, items: &[Item], reuse: Reuse, control: Control<'_>) -> Report {
        let records: Vec<Option<Record>> = items.iter().map(|item| self.read(item)).collect();
        let known = |position: usize| {
            let record = records[position].as_ref().filter(|record| {
                reuse == Reuse::Unchanged && record.key == self.key(&items[position])
            })?;
            Some(ItemResult {
                remembered: true,
                ..record.result.clone()
            })
        };
        let mut report = verify_unknown(self.project, items, control, &known);
        let outline = Outline::of(&self.project.model);
        for ((result, item), old) in report.items.iter_mut().zip(items).zip(records) {
            if result.remembered {
                continue;
            }
            let new = Record {
                key: self.key(item),
                question: question(item),
                outline: outline.clone(),
                result: result.clone(),
            };
            let is_whole = result.trace.iter().all(|trace| trace.printed.is_none());
            if result.verdict != Verdict::Inconclusive && is_whole {
                let _ = self.write(item, &new);
            }
            result.since = old
                .filter(|old| old.key != new.key)
                .map(|old| compared(&old, &new));
        }
        report
    }
}

fn compared(old: &Record, new: &Record) -> Since {
    let mut edits = old.outline.edits(&new.outline, new.result.trace.as_ref());
    if old.question != new.question {
        let change = "its question or its options changed".to_owned();
        edits.push(Edit {
            element: format!("item {}", new.result.name),
            change,
            on_trace: false,
        });
    }
    Since {
        verdict: old.result.verdict,
        violation: old.result.violation,
        states: old.result.states,
        edits,
    }
}
