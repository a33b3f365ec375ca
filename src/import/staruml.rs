//! StarUML's `.mdj` files.

use foldhash::HashMap;

use super::draft::{Area, Arrow, Classifier, Comment, Draft, Enumeration, Inner, Key, Machine, Vertex};
use super::geometry::{centre, numbers, points, polyline};
use super::label;
use super::tree::Node;
use crate::model::{Bounds, Operation, Route, StateKind, Transition, TransitionKind, Variable};

fn metaclass<'a>(node: Node<'a>) -> &'a str {
    node.get("_type").unwrap_or_default()
}

fn referred<'a>(owner: Node<'a>, property: &str) -> Option<Node<'a>> {
    owner.tree.find(owner.child(property)?.get("$ref")?)
}

/// A property that is either typed as text or picked from the model.
fn text_or_name<'a>(owner: Node<'a>, property: &str) -> Option<&'a str> {
    owner.get(property).or_else(|| referred(owner, property).map(Node::name))
}

pub fn read(root: Node) -> Draft {
    let mut draft = Draft::default();
    draft.name = root.get("name").filter(|name| *name != "Untitled").unwrap_or_default().to_owned();
    let mut bases = HashMap::<Key, Vec<Key>>::default();
    for node in [root].into_iter().chain(root.descendants()) {
        let (key, owner) = (node.key(), node.parent().unwrap_or(root).key());
        match metaclass(node) {
            "UMLStateMachine" => draft.machines.push(Machine {
                key,
                name: node.name().to_owned(),
                owner: Some(owner),
                origin: node.origin(),
            }),
            "UMLRegion" => draft.areas.push(Area { key, owner, name: node.name().to_owned(), origin: node.origin() }),
            "UMLState" | "UMLFinalState" | "UMLPseudostate" | "UMLConnectionPointReference" => {
                vertex(&mut draft, node, owner)
            }
            "UMLTransition" => transition(&mut draft, node),
            "UMLClass" | "UMLSignal" | "UMLComponent" | "UMLActor" | "UMLInterface" => classifier(&mut draft, node),
            "UMLEnumeration" => {
                let literals = node.all("literals").map(|literal| literal.name().to_owned()).collect();
                draft.enumerations.push(Enumeration { name: node.name().to_owned(), literals, origin: node.origin() });
            }
            "UMLGeneralization" => {
                if let (Some(heir), Some(base)) = (referred(node, "source"), referred(node, "target")) {
                    bases.entry(heir.key()).or_default().push(base.key());
                }
            }
            "UMLStatechartDiagram" | "UMLClassDiagram" => diagram(&mut draft, node, owner),
            "Tag" => {
                let unwritten = match node.get("kind") {
                    Some("boolean") => Some("false"),
                    Some("number") => Some("0"),
                    _ => text_or_name(node, "reference"),
                };
                draft.tag(owner, node.name(), node.get(tag_field(node)).or(unwritten), &node.location());
            }
            _ => {}
        }
        if let Some(names) = text_or_name(node, "stereotype") {
            names.split(',').for_each(|name| draft.stereotype(key, name, &node.location()));
        }
    }
    draft.classifiers.iter_mut().for_each(|class| class.bases = bases.remove(&class.key).unwrap_or_default());
    draft
}

fn tag_field(tag: Node) -> &'static str {
    match tag.get("kind") {
        Some("boolean") => "checked",
        Some("number") => "number",
        _ => "value",
    }
}

fn actions<'a>(owner: Node<'a>, property: &'a str) -> Option<String> {
    label::joined(owner.all(property).map(|behavior| behavior.get("body").unwrap_or(behavior.name())), "\n")
}

fn vertex(draft: &mut Draft, node: Node, owner: Key) {
    let kind = match metaclass(node) {
        "UMLPseudostate" => draft.pseudostate_kind(node.get("kind"), &node.location()),
        "UMLFinalState" => StateKind::Final,
        _ => StateKind::State,
    };
    let mut vertex = Vertex::new(node.key(), owner, node.name(), kind, node.origin());
    if metaclass(node) == "UMLConnectionPointReference" {
        let point = referred(node, "entry").or(referred(node, "exit"));
        vertex.stands_for = Some(point.map_or(Inner::Named(node.name().to_owned()), |point| Inner::Key(point.key())));
    }
    vertex.state.entry = actions(node, "entryActivities");
    vertex.state.activity = actions(node, "doActivities");
    vertex.state.exit = actions(node, "exitActivities");
    vertex.submachine = referred(node, "submachine").map(Node::key);
    if vertex.submachine.is_none() && node.child("submachine").is_some() {
        draft.missing(&format!("the submachine of {}", node.name()), &node.location());
    }
    draft.vertices.push(vertex);
}

fn event(event: Node) -> String {
    match (event.get("kind"), event.get("expression")) {
        (Some("time"), Some(time)) => label::event("after", time),
        (Some("change"), Some(condition)) => label::event("when", condition),
        _ => referred(event, "targetSignal").filter(|_| !event.name().contains('(')).unwrap_or(event).name().to_owned(),
    }
}

fn transition(draft: &mut Draft, node: Node) {
    let label = Transition {
        trigger: label::joined(node.all("triggers").map(event), ", "),
        guard: node.get("guard").and_then(label::guard),
        effect: actions(node, "effects"),
        kind: match node.get("kind") {
            Some("internal") => TransitionKind::Internal,
            Some("local") => TransitionKind::Local,
            _ => TransitionKind::External,
        },
        ..Transition::default()
    };
    let ends = ["source", "target"].map(|end| referred(node, end).map(Node::key));
    draft.arrows.push(Arrow { name: node.name().to_owned(), ..Arrow::new(node.key(), ends, label, node.origin()) });
}

fn variable(node: Node) -> Variable {
    Variable {
        name: node.name().to_owned(),
        type_name: text_or_name(node, "type").map(str::to_owned),
        length: node.get("multiplicity").and_then(label::length),
        initial: node.get("defaultValue").and_then(label::initial_value),
        wrap: None,
        origin: node.origin(),
    }
}

fn classifier(draft: &mut Draft, node: Node) {
    let mut classifier = Classifier::new(node.key(), node.name(), node.origin());
    if metaclass(node) == "UMLSignal" {
        draft.stereotype(node.key(), "signal", &node.location());
    }
    for attribute in node.all("attributes").filter(|attribute| metaclass(*attribute) == "UMLAttribute") {
        classifier.attributes.push((attribute.key(), variable(attribute)));
        draft.tag(attribute.key(), "static", attribute.get("isStatic"), &attribute.location());
        draft.tag(attribute.key(), "readonly", attribute.get("isReadOnly"), &attribute.location());
    }
    for operation in node.all("operations") {
        let parameters = operation
            .all("parameters")
            .filter(|parameter| !parameter.is("direction", "return"))
            .map(variable)
            .collect();
        let body = operation.get("specification").and_then(label::text);
        classifier.operations.push(Operation {
            name: operation.name().to_owned(),
            parameters,
            body,
            origin: operation.origin(),
        });
    }
    draft.classifiers.push(classifier);
}

fn bounds(view: Node) -> Bounds {
    let [x, y, width, height] = ["left", "top", "width", "height"].map(|key| view.number(key).unwrap_or_default());
    Bounds { x, y, width, height }
}

fn diagram(draft: &mut Draft, diagram: Node, owner: Key) {
    let mut anchors = HashMap::<Key, Vec<Key>>::default();
    for link in diagram.all("ownedViews").filter(|view| metaclass(*view) == "UMLNoteLinkView") {
        for (note, other) in [("head", "tail"), ("tail", "head")] {
            if let (Some(note), Some(element)) =
                (referred(link, note), referred(link, other).and_then(|view| referred(view, "model")))
            {
                anchors.entry(note.key()).or_default().push(element.key());
            }
        }
    }
    for view in diagram.descendants() {
        match (metaclass(view), referred(view, "model")) {
            ("UMLNoteView", _) => {
                let (text, on) = (
                    view.get("text").unwrap_or_default().to_owned(),
                    anchors.remove(&view.key()).unwrap_or(vec![owner]),
                );
                draft.comments.push(Comment { key: view.key(), text, on, location: view.location() });
                draft.layout.place(diagram.key(), view.key(), bounds(view));
            }
            ("UMLTransitionView", Some(element)) => {
                let label =
                    referred(view, "nameLabel").filter(|label| !label.is("visible", "false")).map(bounds).map(centre);
                let route = polyline(&points(&numbers(view.get("points").unwrap_or_default())));
                draft.layout.route(diagram.key(), element.key(), Route { label, ..route });
            }
            (kind, Some(element)) if view.tag() == "ownedViews" || kind == "UMLRegionView" => {
                draft.layout.place(diagram.key(), element.key(), bounds(view));
            }
            _ => {}
        }
    }
}
