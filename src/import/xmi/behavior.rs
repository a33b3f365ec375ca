//! The text of triggers, guards and actions, wherever XMI 2 has put it.

use super::documents::metaclass;
use super::{Editor, Reader};
use crate::import::draft::one_line;
use crate::import::label;
use crate::import::tree::Node;

/// The body of a behaviour or an expression. Of several languages, ours wins, then C, then the first.
pub fn body(node: Node) -> Option<String> {
    let written_in = |language: &str| node.all("language").position(|own| own.text().eq_ignore_ascii_case(language));
    let chosen = written_in("uml2check").or(written_in("C")).and_then(|at| node.all("body").nth(at));
    chosen.and_then(|body| label::text(body.text())).or_else(|| label::text(node.value("body")?))
}

/// A name, unless the editor made it up.
fn given_name(node: Node) -> Option<String> {
    label::text(node.name()).filter(|name| name.trim_end_matches(|c: char| c.is_ascii_digit()) != "unnamed")
}

impl<'a> Reader<'a> {
    /// A value specification as text.
    pub(super) fn expression(&self, node: Node<'a>) -> Option<String> {
        let written = body(node).or_else(|| label::text(node.value("value").or(node.get("symbol"))?));
        written.or_else(|| match metaclass(node) {
            "LiteralBoolean" => Some("false".to_owned()),
            "LiteralInteger" | "LiteralUnlimitedNatural" => Some("0".to_owned()),
            "InstanceValue" => given_name(self.documents.one(node, "instance")?),
            _ => self.expression(node.child("expr")?),
        })
    }

    fn report_dangling(&mut self, owner: Node<'a>, property: &'a str) {
        if let Some(reference) = self.documents.dangling(owner, property) {
            self.draft.missing(&format!("the {property} `{reference}`"), &owner.location());
        }
    }

    pub(super) fn condition(&mut self, owner: Node<'a>, property: &'a str) -> Option<String> {
        self.report_dangling(owner, property);
        let constraint = self.documents.one(owner, property)?;
        let specification = self.documents.one(constraint, "specification");
        let text = match specification {
            Some(specification) => self.expression(specification).or_else(|| given_name(specification)),
            None => constraint.get("specification").and_then(label::text),
        };
        label::guard(&text.or_else(|| given_name(constraint))?)
    }

    pub(super) fn action(&mut self, owner: Node<'a>, property: &'a str) -> Option<String> {
        self.report_dangling(owner, property);
        label::joined(self.documents.all(owner, property).filter_map(|behavior| self.behavior(behavior)), "\n")
    }

    fn behavior(&self, node: Node<'a>) -> Option<String> {
        let nested = node.all("ownedOperation").map(|own| self.bodies.get(&own.key()).copied().unwrap_or(own.name()));
        let called = || given_name(self.documents.one(node, "specification")?);
        let mut actions =
            node.all("node").filter(|action| !matches!(metaclass(*action), "InitialNode" | "ActivityFinalNode"));
        let (first, second) = (actions.next(), actions.next());
        let only_action = first.filter(|_| second.is_none()).and_then(body);
        let text = body(node)
            .or(only_action)
            .or_else(|| label::joined(nested, "\n"))
            .or_else(called)
            .or_else(|| given_name(node));
        // Prose, so that it is reported like any other action that cannot be run.
        text.or_else(|| first.map(|_| "an activity diagram".to_owned()))
    }

    pub(super) fn triggers(&mut self, owner: Node<'a>, property: &'a str) -> Vec<String> {
        self.report_dangling(owner, property);
        let documents = self.documents;
        let triggers: indexmap::IndexSet<String> =
            documents.all(owner, property).filter_map(|trigger| self.trigger(trigger)).collect();
        triggers.into_iter().collect()
    }

    fn trigger(&mut self, trigger: Node<'a>) -> Option<String> {
        let is_named_by_trigger = self.editor == Editor::EnterpriseArchitect;
        if !is_named_by_trigger {
            self.report_dangling(trigger, "event");
        }
        let event = self.documents.one(trigger, "event").unwrap_or(trigger);
        let own_name = given_name(event).or_else(|| given_name(trigger));
        let text = match metaclass(event) {
            "TimeEvent" | "ChangeEvent" => self.timed_or_changed(event, own_name),
            _ if is_named_by_trigger => given_name(trigger),
            "AnyReceiveEvent"
                if own_name.as_deref().is_none_or(|name| name == "all" || name.starts_with("AnyReceiveEvent")) =>
            {
                self.draft.dropped("a trigger for any event is read as one signal named `all`", &trigger.location());
                Some("all".to_owned())
            }
            _ => self.message(event, trigger).or(own_name),
        };
        if text.is_none() && !is_named_by_trigger {
            self.draft
                .dropped("a trigger names no event, so its transition is read as having none", &trigger.location());
        }
        text.map(|text| one_line(&text))
    }

    /// The signal or the operation of an event.
    fn message(&mut self, event: Node<'a>, trigger: Node<'a>) -> Option<String> {
        let message = self.needed(event, "signal").or(self.documents.one(event, "operation"));
        if message.is_none() && event.name().is_empty() {
            self.report_dangling(event, "signal");
        }
        let name = given_name(message?)?;
        if let Some(special) = self.special_signals.get(&message?.key()) {
            self.draft.dropped(
                format!("the trigger {name} does not take the signals that specialise it, such as {special}"),
                &trigger.location(),
            );
        }
        // A trigger named `Sig(a, b)` chooses the names of the parameters.
        let has_parameters = trigger.name().strip_prefix(&name).is_some_and(|rest| rest.starts_with('('));
        Some(if has_parameters { trigger.name().to_owned() } else { name })
    }

    fn timed_or_changed(&mut self, event: Node<'a>, name: Option<String>) -> Option<String> {
        // Only editors that offer the choice can mean a point in time.
        let offers_choice = matches!(self.editor, Editor::MagicDraw | Editor::Other);
        let (keyword, property) = match metaclass(event) {
            "ChangeEvent" => ("when", "changeExpression"),
            _ if event.is("isRelative", "true") || !offers_choice => ("after", "when"),
            _ => ("at", "when"),
        };
        let argument = event.child(property).and_then(|node| self.expression(node));
        if let Some(argument) = argument.as_deref().or(event.get(property)).or(event.get("expression")) {
            return Some(label::event(keyword, argument));
        }
        let name = name.unwrap_or_else(|| metaclass(event).to_owned());
        if !name.contains('(') {
            self.draft.dropped(
                format!("the event `{name}` does not say when it occurs, and is read as a signal"),
                &event.location(),
            );
        }
        Some(name)
    }
}
