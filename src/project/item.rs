//! A verification item, with its options settled.

use clap::ValueEnum;

use super::file::{Check, Completion, ItemEntry, Options, Time};
use crate::compile::{self, GoalText, PropertyText};
use crate::diagnostic::{Diagnostic, Location};
use crate::results::Verdict;

#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    pub name: String,
    pub goal: GoalText,
    /// What is asked, for people to read.
    pub property: String,
    pub expect: Verdict,
    pub options: Options,
    pub location: Option<Location>,
}

/// What a model is checked for if nothing else is said.
pub fn standard_entries() -> Vec<ItemEntry> {
    [Check::Assertions, Check::Deadlock, Check::Stuck]
        .map(|check| ItemEntry { check: Some(check), ..ItemEntry::default() })
        .into()
}

fn keyword(check: Check) -> String {
    check.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}

impl ItemEntry {
    /// Each thing that it asks: its field, and its text.
    fn questions(&self) -> Vec<(&'static str, String)> {
        let all = [
            ("check", self.check.map(keyword)),
            ("invariant", self.invariant.clone()),
            ("reachable", self.reachable.clone()),
            ("ltl", self.ltl.clone()),
            (
                "deadline",
                self.deadline
                    .as_ref()
                    .map(|deadline| format!("{} within {} of {}", deadline.to, deadline.within, deadline.from)),
            ),
            (
                "worst_case",
                self.worst_case.as_ref().map(|response| format!("from {} to {}", response.from, response.to)),
            ),
            ("refines", self.refines.clone()),
        ];
        all.into_iter().filter_map(|(field, text)| Some((field, text?))).collect()
    }

    pub fn takes_assumption(&self) -> bool {
        self.ltl.is_some() || self.check == Some(Check::Progress)
    }

    /// Without a name, it is called by what it checks.
    pub fn shown_name(&self) -> String {
        let unnamed = || {
            self.questions()
                .first()
                .map(|(field, text)| if self.check.is_some() { text.clone() } else { (*field).to_owned() })
        };
        self.name.clone().or_else(unnamed).unwrap_or_default()
    }

    fn goal(&self, name: &str, location: Option<&Location>) -> Option<GoalText> {
        let text =
            |text: &String| PropertyText { text: text.clone(), item: name.to_owned(), location: location.cloned() };
        let assume = self.assume.as_ref().map(text);
        let timed = |from, to, within| GoalText::Deadline { trigger: text(from), response: text(to), within };
        let goals = [
            self.check.map(|check| match check {
                Check::Assertions => GoalText::Assertions,
                Check::Deadlock => GoalText::Deadlock,
                Check::Stuck => GoalText::Stuck,
                Check::Progress => GoalText::Progress { assume: assume.clone() },
            }),
            self.invariant.as_ref().map(text).map(GoalText::Invariant),
            self.reachable.as_ref().map(text).map(GoalText::Reachable),
            self.ltl.as_ref().map(|formula| GoalText::Ltl { property: text(formula), assume }),
            self.deadline.as_ref().map(|deadline| timed(&deadline.from, &deadline.to, Some(deadline.within.clone()))),
            self.worst_case.as_ref().map(|response| timed(&response.from, &response.to, None)),
            self.refines.as_ref().map(|class| GoalText::Refines { class: text(class), visible: self.visible.clone() }),
        ];
        goals.into_iter().flatten().next()
    }
}

impl Item {
    /// `defaults` stand behind the entry's own options, and `overrides` before them.
    pub fn new(
        entry: &ItemEntry,
        location: Option<&Location>,
        defaults: &Options,
        overrides: &Options,
    ) -> Result<Self, Diagnostic> {
        let (name, questions) = (entry.shown_name(), entry.questions());
        let error =
            |message: String| Diagnostic::error("project::bad-item", message).on(format!("item {name}")).at(location);
        let (Some(goal), [(field, text)]) = (entry.goal(&name, location), &questions[..]) else {
            let help =
                "give it one of `check`, `invariant`, `reachable`, `ltl`, `deadline`, `worst_case` and `refines`";
            return Err(error(format!("an item asks one thing, and this asks {}", questions.len())).with_help(help));
        };
        if entry.assume.is_some() && !entry.takes_assumption() {
            return Err(error("`assume` goes only with `ltl` and with `check = \"progress\"`".to_owned()));
        } else if !entry.visible.is_empty() && entry.refines.is_none() {
            return Err(error("`visible` goes only with `refines`".to_owned()));
        } else if entry.expect == Some(Verdict::Inconclusive) {
            return Err(error("`expect` is `holds` or `violated`".to_owned()));
        }
        let mut property = if entry.check.is_some() { text.clone() } else { format!("{field} {text}") };
        property.extend(entry.assume.iter().map(|assumption| format!(", assuming {assumption}")));
        let options = overrides.over(&entry.over(defaults));
        Ok(Self {
            name,
            goal,
            property,
            expect: entry.expect.unwrap_or(Verdict::Holds),
            options,
            location: location.cloned(),
        })
    }
}

impl Options {
    pub fn for_compiler(&self) -> compile::Options {
        compile::Options {
            split: self.split == Some(true),
            races: self.races == Some(true),
            abstracts: self.r#abstract == Some(true),
            abstract_time: self.time == Some(Time::Abstract),
            completion_once: self.completion == Some(Completion::Once),
            classes: self.classes.clone(),
        }
    }

    pub fn reduces(&self) -> bool {
        self.reduction != Some(false)
    }
}
