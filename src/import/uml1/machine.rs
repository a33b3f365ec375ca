//! State machines in XMI 1.

use super::{Reader, held, tagged};
use crate::import::draft::{Area, Arrow, Inner, Key, Machine, Vertex};
use crate::import::label;
use crate::import::tree::Node;
use crate::import::xmi::reference;
use crate::model::{StateKind, Transition, TransitionKind};

fn subvertices<'a>(state: Node<'a>) -> impl Iterator<Item = Node<'a>> {
    held(state, "subvertex").chain(held(state, "substate")).filter(|node| reference(*node).is_none())
}

impl<'a> Reader<'a> {
    pub(super) fn machine(&mut self, node: Node<'a>) {
        let context = self.one(node, "context");
        let name = context.filter(|_| node.tag() == "ActivityModel").unwrap_or(node);
        let owner = context.or(node.ancestors().nth(1)).map(Node::key);
        self.draft.machines.push(Machine { key: node.key(), name: self.name(name), owner, origin: node.origin() });
        held(node, "top").for_each(|top| self.contents(top, node.key()));
        for transition in held(node, "transitions").filter(|transition| reference(*transition).is_none()) {
            self.transition(transition, None);
        }
    }

    fn contents(&mut self, state: Node<'a>, owner: Key) {
        // astah calls every state concurrent.
        let is_orthogonal = state.is("isConcurrent", "true") && !self.is_astah;
        for child in subvertices(state) {
            if is_orthogonal && child.tag() == "CompositeState" {
                self.draft.areas.push(Area { key: child.key(), owner, name: self.name(child), origin: child.origin() });
                if ["entry", "doActivity", "exit", "internalTransition"]
                    .iter()
                    .any(|property| held(child, property).next().is_some())
                {
                    self.draft.dropped(
                        format!("the actions of the region `{}` itself are left out", self.name(child)),
                        &child.location(),
                    );
                }
                self.contents(child, child.key());
            } else {
                self.vertex(child, owner);
            }
        }
    }

    fn kind(&mut self, node: Node<'a>) -> StateKind {
        let word = match (node.tag(), tagged(node, "ea_ntype")) {
            ("FinalState", _) => Some("final"),
            ("SynchState", _) => Some("synch state"),
            ("PseudoState", Some(number)) if node.get("kind").is_none() => Some(match number {
                "3" | "100" => "initial",
                "4" | "101" => "final",
                "5" => "history",
                "10" => "junction",
                "11" => "choice",
                "12" => "terminate",
                "13" => "entryPoint",
                "14" => "exitPoint",
                "15" => "deepHistory",
                _ if tagged(node, "ea_stype") == Some("Synchronization") => "fork",
                _ => number,
            }),
            ("Pseudostate" | "PseudoState", _) => node.get("kind"),
            _ => return StateKind::State,
        };
        self.draft.pseudostate_kind(word, &node.location())
    }

    fn vertex(&mut self, node: Node<'a>, owner: Key) {
        // Enterprise Architect lists nested states flat.
        let owner = tagged(node, "owner")
            .and_then(|id| node.tree.find(id))
            .filter(|above| above.tag().ends_with("State"))
            .map_or(owner, Node::key);
        let mut vertex = Vertex::new(node.key(), owner, &self.name(node), self.kind(node), node.origin());
        if node.tag() == "StubState" {
            vertex.stands_for = Some(Inner::Named(self.decoded(node.get("referenceState").unwrap_or(node.name()))));
        }
        let state = &mut vertex.state;
        (state.entry, state.activity, state.exit) =
            (self.action(node, "entry"), self.action(node, "doActivity"), self.action(node, "exit"));
        state.defer = self.all(node, "deferrableEvent").filter_map(|event| self.event(event)).collect();
        vertex.submachine = self.one(node, "submachine").map(Node::key);
        if vertex.submachine.is_none() && held(node, "submachine").next().is_some() {
            self.draft.missing(&format!("the submachine of {}", vertex.state.name), &node.location());
        }
        self.draft.vertices.push(vertex);
        held(node, "internalTransition").for_each(|transition| self.transition(transition, Some(node.key())));
        self.contents(node, node.key());
    }

    fn action(&self, owner: Node<'a>, property: &'a str) -> Option<String> {
        let steps = self.all(owner, property).flat_map(|action| {
            let parts: Vec<Node> = held(action, "action").collect();
            if parts.is_empty() { vec![action] } else { parts }
        });
        let text = |step: Node<'a>| {
            let script =
                held(step, "script").find_map(|script| self.body(script)).or_else(|| label::text(&self.name(step)));
            script
                .or_else(|| self.body(step))
                .or_else(|| Some(self.name(self.one(step, "operation").or(self.one(step, "signal"))?)))
        };
        label::joined(steps.filter_map(text), "\n")
    }

    fn event(&self, event: Node<'a>) -> Option<String> {
        let message = || Some(self.name(self.one(event, "signal").or(self.one(event, "operation"))?));
        match (event.tag(), self.body(event)) {
            ("TimeEvent", Some(time)) => Some(label::event("after", &time)),
            ("ChangeEvent", Some(condition)) => Some(label::event("when", &condition)),
            _ => label::text(&self.name(event)).or_else(message),
        }
    }

    fn transition(&mut self, node: Node<'a>, inside: Option<Key>) {
        let guard = self.one(node, "guard").and_then(|guard| self.body(guard).or(Some(self.name(guard))));
        let private = |tag: &str| tagged(node, tag).and_then(label::text);
        let label = Transition {
            trigger: label::joined(self.all(node, "trigger").filter_map(|event| self.event(event)), ", ")
                .or(private("privatedata1")),
            guard: guard.and_then(|guard| label::guard(&guard)).or(private("privatedata2")),
            effect: self.action(node, "effect").or(private("privatedata3")),
            kind: if inside.is_some() { TransitionKind::Internal } else { TransitionKind::External },
            ..Transition::default()
        };
        let ends = ["source", "target"].map(|end| inside.or(self.one(node, end).map(Node::key)));
        self.draft.arrows.push(Arrow { name: self.name(node), ..Arrow::new(node.key(), ends, label, node.origin()) });
    }
}
