//! Errors and warnings as plain data. Every phase collects them; only the outermost layer prints.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) const SYNTAX: &str = "text::syntax";
pub(crate) const UNKNOWN_NAME: &str = "text::unknown-name";
pub(crate) const LIMIT: &str = "model::limit";

/// Whether a diagnostic stops verification.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// The input cannot be verified as it is.
    Error,
    /// The input can be verified, but may not mean what its author meant.
    Warning,
}

/// A position in a file.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Location {
    /// The file's path, as it was given.
    pub file: Arc<str>,
    /// Counted from 1.
    pub line: u32,
    /// Counted from 1.
    pub column: u32,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// The user's own text, with the part at fault.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Excerpt {
    /// An action, a guard, a formula or a line of a file.
    pub text: String,
    /// Byte offsets into `text`.
    pub highlight: Range<usize>,
}

/// One error or warning.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Whether it stops verification.
    pub severity: Severity,
    /// A stable identifier, such as `rule::two-calls`.
    pub code: String,
    /// What is wrong.
    pub message: String,
    /// The drawn element, such as `Player.Waiting`.
    pub element: Option<String>,
    /// Where the element or the text stands in its file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
    /// The text at fault.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub excerpt: Option<Excerpt>,
    /// Why it matters and how to mend it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    /// The highlight is a name that a declaration would supply.
    #[serde(skip)]
    pub(crate) is_undeclared: bool,
}

impl Diagnostic {
    pub(crate) fn error(code: &str, message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            code: code.to_owned(),
            message: message.into(),
            element: None,
            location: None,
            excerpt: None,
            help: None,
            is_undeclared: false,
        }
    }

    pub(crate) fn warning(code: &str, message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Warning,
            ..Self::error(code, message)
        }
    }

    pub(crate) fn on(self, element: impl Into<String>) -> Self {
        Self {
            element: Some(element.into()),
            ..self
        }
    }

    pub(crate) fn at(self, location: Option<&Location>) -> Self {
        Self {
            location: location.cloned(),
            ..self
        }
    }

    pub(crate) fn quoting(self, text: &str, highlight: Range<usize>) -> Self {
        Self {
            excerpt: Some(Excerpt {
                text: text.to_owned(),
                highlight,
            }),
            ..self
        }
    }

    pub(crate) fn with_help(self, help: impl Into<String>) -> Self {
        Self {
            help: Some(help.into()),
            ..self
        }
    }

    /// Adds "did you mean" if one of `known` is close to `unknown`.
    pub(crate) fn suggesting<'a>(
        self,
        unknown: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        match nearest(unknown, known) {
            Some(name) => self.with_help(format!("did you mean `{name}`?")),
            None => self,
        }
    }

    /// Whether it stops verification.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// It is about an action, a guard or a property, and leaves the drawing whole.
    pub(crate) fn is_about_text(&self) -> bool {
        self.code.starts_with("text::")
    }

    /// The text may be prose, or another language.
    pub(crate) fn suggests_foreign_text(&self) -> bool {
        self.code == SYNTAX || self.code == UNKNOWN_NAME
    }

    /// Something is too large, which no abstraction mends.
    pub(crate) fn is_over_limit(&self) -> bool {
        self.code == LIMIT
    }

    /// A breach of the state-generation rule, which still leaves a whole machine.
    /// A limit ended the work before there was an item to call inconclusive.
    pub(crate) fn limit_reached(sentence: String) -> Self {
        Self::error(
            "limit::reached",
            sentence[..1].to_lowercase() + &sentence[1..],
        )
    }

    pub(crate) fn is_limit_reached(&self) -> bool {
        self.code == "limit::reached"
    }

    pub(crate) fn is_rule_breach(&self) -> bool {
        self.code.starts_with("rule::")
    }

    pub(crate) fn is_recursive_submachine(&self) -> bool {
        self.code == "import::recursive"
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(location) = &self.location {
            write!(f, "{location}: ")?;
        }
        write!(f, "{}", self.message)
    }
}

impl std::error::Error for Diagnostic {}

pub(crate) fn has_errors(diagnostics: &[Diagnostic]) -> bool {
    diagnostics.iter().any(Diagnostic::is_error)
}

/// The known name that `unknown` is most likely a slip for.
pub(crate) fn nearest<'a>(
    unknown: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    const LONGEST_NAME: usize = 200;
    if unknown.len() > LONGEST_NAME {
        return None;
    }
    let unknown = unknown.to_lowercase();
    let allowed = unknown.chars().count().div_ceil(3);
    known
        .into_iter()
        .filter(|name| name.len() <= LONGEST_NAME)
        .map(|name| (strsim::osa_distance(&unknown, &name.to_lowercase()), name))
        .filter(|(distance, _)| *distance <= allowed)
        .min()
        .map(|(_, name)| name)
}
