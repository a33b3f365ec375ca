//! The calls in a configuration file, after as much of C's preprocessor as such files use.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::macros::{Macros, tokens};
use crate::diagnostic::{Diagnostic, Location};
use crate::import::Source;
use crate::import::draft::dropped;
use crate::import::files::{Files, identity};

const DEEPEST_INCLUDE: usize = 50;

/// `CRE_TSK(id, {a, b})`, with its arguments in one flat list.
pub struct Call {
    pub api: String,
    pub arguments: Vec<String>,
    pub location: Location,
}

impl Call {
    pub fn argument(&self, position: usize) -> &str {
        self.arguments.get(position).map_or("", String::as_str)
    }
}

pub struct Reader {
    pub macros: Macros,
    pub calls: Vec<Call>,
    pub files: Files,
    pub diagnostics: Vec<Diagnostic>,
    seen: HashSet<PathBuf>,
    depth: usize,
}

/// An open `#if`.
struct Branch {
    is_active: bool,
    was_taken: bool,
}

impl Reader {
    pub fn new(macros: Macros) -> Self {
        Self {
            macros,
            calls: Vec::new(),
            files: Files::default(),
            diagnostics: Vec::new(),
            seen: HashSet::new(),
            depth: 0,
        }
    }

    pub fn file(&mut self, path: &Path, is_header: bool) {
        if !self.seen.insert(identity(path)) {
            return;
        }
        match self.files.bytes(path) {
            // Only comments are ever outside ASCII, often in EUC-JP or Shift_JIS, so they need not decode.
            Ok(bytes) => self.text(
                &Source::new(&path.display().to_string(), without_comments(&encoding_rs::UTF_8.decode(&bytes).0)),
                is_header,
            ),
            Err(error) => self.diagnostics.push(error),
        }
    }

    fn text(&mut self, source: &Source, is_header: bool) {
        let (mut branches, mut statement, mut start) = (Vec::new(), String::new(), 0);
        let mut lines = source.lines();
        while let Some((at, line)) = lines.next() {
            if let Some(directive) = line.trim().strip_prefix('#') {
                let mut directive = directive.trim().to_owned();
                while directive.ends_with('\\') {
                    directive.pop();
                    directive.push_str(lines.next().map_or("", |(_, line)| line.trim()));
                }
                self.directive(&directive, &mut branches, source, &source.location(at));
            } else if branches.last().is_none_or(|branch: &Branch| branch.is_active) {
                for piece in line.split_inclusive(';') {
                    if statement.trim_start().is_empty() {
                        start = crate::import::tree::offset_in(&source.text, piece.trim_start());
                    }
                    statement.extend([piece, " "]);
                    if piece.ends_with(';') {
                        self.statement(std::mem::take(&mut statement).trim(), is_header, source, start);
                    }
                }
            }
        }
        if !is_header && !statement.trim().is_empty() {
            self.diagnostics.push(source.error("import::syntax", "this call does not end with `;`", start..start + 1));
        }
    }

    fn directive(&mut self, text: &str, branches: &mut Vec<Branch>, source: &Source, location: &Location) {
        let (word, rest) = text.split_at(text.find(|c: char| !c.is_alphabetic()).unwrap_or(text.len()));
        let (rest, is_active) = (rest.trim(), branches.last().is_none_or(|branch| branch.is_active));
        let mut holds = || match word {
            "else" => true,
            "ifdef" | "ifndef" => self.macros.is_defined(rest) == (word == "ifdef"),
            _ => self.macros.holds(rest).unwrap_or_else(|reason| {
                self.diagnostics.push(dropped(format!("`#{text}` is taken as false: {reason}"), Some(location)));
                false
            }),
        };
        match (word, branches.last_mut()) {
            ("if" | "ifdef" | "ifndef", _) => {
                let is_taken = is_active && holds();
                branches.push(Branch { is_active: is_taken, was_taken: is_taken || !is_active });
            }
            ("elif" | "else", Some(branch)) => {
                branch.is_active = !branch.was_taken && holds();
                branch.was_taken |= branch.is_active;
            }
            ("endif", _) => _ = branches.pop(),
            ("include", _) if is_active => self.include(rest, source, location),
            ("undef", _) if is_active => _ = self.macros.defined.remove(rest),
            ("define", _) if is_active => {
                let (name, body) = rest.split_at(tokens(rest).first().map_or(0, |name| name.len()));
                if !body.starts_with('(') {
                    self.macros.defined.insert(name.to_owned(), body.trim().to_owned());
                }
            }
            _ => {}
        }
    }

    /// A header that is not there matters only if one of its macros is needed, and that is reported then.
    fn include(&mut self, target: &str, source: &Source, location: &Location) {
        let name = target.trim_matches(['"', '\\', '<', '>', ' ']);
        let (path, is_header) = (Path::new(&*source.name).with_file_name(name), !name.ends_with(".cfg"));
        if self.depth >= DEEPEST_INCLUDE {
            let message = format!("includes are nested more than {DEEPEST_INCLUDE} deep");
            self.diagnostics.push(Diagnostic::error("import::limit", message).at(Some(location)));
        } else if !name.starts_with("//") && path.is_file() {
            self.depth += 1;
            self.file(&path, is_header);
            self.depth -= 1;
        } else if !is_header {
            self.diagnostics
                .push(dropped(format!("cannot find {name}, so what it creates is left out"), Some(location)));
        }
    }

    fn statement(&mut self, text: &str, is_header: bool, source: &Source, start: usize) {
        if is_header || text == ";" {
            return self.enumerators(text);
        }
        let call = text.trim_end_matches([';', ' ']).strip_suffix(')').and_then(|call| call.split_once('('));
        // A name after the closing brace means that a `;` is missing.
        let is_one_call = |(api, inside): &(&str, &str)| {
            tokens(api).len() == 1
                && inside.matches('{').count() == inside.matches('}').count()
                && !inside.contains("})")
        };
        let Some((api, inside)) = call.filter(is_one_call) else {
            return self.diagnostics.push(source.error(
                "import::syntax",
                "expected a call such as `CRE_SEM(S, {TA_TFIFO, 1, 1});`",
                start..start + 1,
            ));
        };
        let location = source.location(start);
        if api.trim() == "INCLUDE" {
            return self.include(inside, source, &location);
        }
        let (inside, mut arguments) = (inside.replace(['{', '}'], " "), Vec::new());
        let mut rest = inside.as_str();
        while let Some(comma) = crate::import::label::outside_brackets(rest, &[',']) {
            arguments.push(rest[..comma].trim().to_owned());
            rest = &rest[comma + 1..];
        }
        arguments.push(rest.trim().to_owned());
        self.calls.push(Call { api: api.trim().to_owned(), arguments, location });
    }

    /// The constants of a C `enum`, which count as macros.
    fn enumerators(&mut self, statement: &str) {
        let Some((_, body)) = statement.split_once('{').filter(|(head, _)| tokens(head).contains(&"enum")) else {
            return;
        };
        let (mut base, mut step) = ("0", 0);
        for enumerator in body.split('}').next().unwrap_or_default().split(',').filter(|own| !own.trim().is_empty()) {
            let (name, value) =
                enumerator.split_once('=').map_or((enumerator, None), |(name, value)| (name, Some(value)));
            (base, step) = value.map_or((base, step), |value| (value, 0));
            self.macros.defined.insert(name.trim().to_owned(), format!("(({base}) + {step})"));
            step += 1;
        }
    }
}

/// Comments become spaces, so that every position stays.
fn without_comments(text: &str) -> String {
    let (mut plain, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(at) = rest.find('/') {
        let tail = &rest[at..];
        let length = match tail.get(..2) {
            Some("/*") => tail[2..].find("*/").map_or(tail.len(), |end| end + 4),
            Some("//") => tail.find(['\r', '\n']).unwrap_or(tail.len()),
            _ => 0,
        };
        plain.push_str(&rest[..at + usize::from(length == 0)]);
        plain.extend(tail[..length].chars().map(|c| if matches!(c, '\r' | '\n') { c } else { ' ' }));
        rest = &tail[length.max(1)..];
    }
    plain + rest
}
