//! What other Rust programs call. The crate's root exports it.
//!
//! It takes paths or texts, and gives results as types and as strings. It never prints or writes a
//! file. All that is public here is kept in every later release, so it shows no type of an inner
//! layer but the results.

mod checked;
mod verification;

use std::path::Path;

pub use checked::Checked;
pub use verification::{Progress, Verification};

use crate::import;
use crate::model::diagnostic::Diagnostic;
use crate::model::results::Report;
use crate::model::source::Source;
use crate::verify::project::{self, FILE_NAME, Project};

impl Project {
    /// Reads a model in any editor's format, a project file, or the `uml2check.toml` in a folder.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Vec<Diagnostic>> {
        let path = path.as_ref();
        with_deep_stack(|| Self::read(path))
    }

    /// Reads a model and its project file from text.
    ///
    /// `name` is what diagnostics call the model's file. It need not exist; whatever the two texts
    /// include is looked for beside it. `project_file` may be empty, and needs no `model` line.
    ///
    /// ```
    /// # fn main() -> Result<(), Vec<uml2check::Diagnostic>> {
    /// use uml2check::{Project, Verdict};
    ///
    /// let model = "@startuml Lamp\n[*] --> Off\nOff --> On : press\nOn --> Off : press\n@enduml";
    /// let project = Project::from_text("lamp.puml", model, "[[item]]\nreachable = 'Lamp@On'")?;
    /// assert_eq!(project.verify().items[0].verdict, Verdict::Holds);
    /// # Ok(())
    /// # }
    /// ```
    pub fn from_text(
        name: impl AsRef<Path>,
        model: &str,
        project_file: &str,
    ) -> Result<Self, Vec<Diagnostic>> {
        let name = name.as_ref();
        let folder = name.parent().unwrap_or(Path::new(""));
        with_deep_stack(|| {
            let source =
                Source::decode(FILE_NAME, project_file.as_bytes()).map_err(|error| vec![error])?;
            let file = project::parse(&source).map_err(|error| vec![error])?;
            if let Some(other) = file
                .model
                .as_ref()
                .filter(|named| folder.join(named.get_ref()) != name)
            {
                let message = format!(
                    "the project file is for another model than {}",
                    name.display()
                );
                return Err(vec![source.error("project::syntax", message, other.span())]);
            }
            let imported = import::read_text(name, model);
            Self::of_model(name, imported)?.amended(&file, &source, folder)
        })
    }

    /// The names of its items, in order. A sweep has one for each value.
    pub fn item_names(&self) -> Result<Vec<String>, Vec<Diagnostic>> {
        let items = project::Selection::default().items(self)?;
        Ok(items.into_iter().map(|item| item.name).collect())
    }

    /// The state-generation rule and the other static checks, for every item's options.
    pub fn lint(&self) -> Vec<Diagnostic> {
        self.verification().lint()
    }

    /// Verifies every item. A bare model has the items `assertions`, `deadlock` and `stuck`.
    pub fn verify(&self) -> Report {
        self.verification().run().into_report()
    }

    /// Begins a verification whose items, constants and options can be chosen.
    pub fn verification(&self) -> Verification<'_> {
        Verification::new(self)
    }
}

pub fn with_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .stack_size(crate::watchdog::DEEP_STACK)
            .spawn_scoped(scope, work);
        thread
            .expect("a thread can be started")
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
