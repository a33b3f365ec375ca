//! Which state machines run, and the class that each becomes.

use foldhash::{HashMap, HashSet};

use super::expand;
use super::graph::Graph;
use super::members::Members;
use super::setter::FactSetter;
use super::unique_names::UniqueNames;
use crate::import::draft::{
    Classifier, ClassifierId, Draft, Fact, Key, StateMachine, dropped_at, facts, label, one_line,
};
use crate::model::diagnostic::Diagnostic;
use crate::model::{Class, Stereotype, Variable, VertexIndex};

/// A state machine that becomes a class.
struct Running<'a> {
    machine: &'a StateMachine,
    owner: Option<&'a Classifier>,
    /// The owner, if this is the first of its machines. The class takes its name and its facts.
    namesake: Option<&'a Classifier>,
}

/// Adds a class to the model for each machine that runs, and warns of classifiers that get none.
pub fn add_classes<'a>(
    graph: &Graph<'a>,
    members: &mut Members<'a>,
    diagnostics: &mut Vec<Diagnostic>,
) {
    let draft = graph.draft;
    let mut names = UniqueNames::default();
    let mut budget = expand::MOST_COPIED;
    let mut owners = HashSet::default();
    for mut running in running_machines(graph, members, diagnostics) {
        running.namesake = running.owner.filter(|owner| owners.insert(owner.key));
        let mut class = named_class(draft, &running, &mut names, &mut members.diagnostics);
        add_members_and_facts(draft, &running, &mut class, members);
        expand::expand(graph, running.machine, &mut class, &mut budget, diagnostics);
        report_idle_data(&running, &class, &mut members.diagnostics);
        members.model.classes.push(class);
    }
    for classifier in &draft.classifiers {
        if owners.contains(&classifier.key) {
            continue;
        }
        report_without_machine(draft, classifier, diagnostics);
        if classifier.bases.iter().any(|base| owners.contains(base)) {
            let name = &classifier.name;
            let message =
                format!("{name} does not inherit the state machine of its base, and is left out");
            diagnostics.push(dropped_at(&classifier.origin, message));
        }
    }
}

/// In the order of the class diagram.
fn running_machines<'a>(
    graph: &Graph<'a>,
    members: &Members<'a>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<Running<'a>> {
    let draft = graph.draft;
    let mut by_name = HashMap::default();
    let mut by_behavior = HashMap::default();
    // Of two that claim a machine, the first wins.
    for class in draft.classifiers.iter().rev() {
        if !facts::stereotypes(draft.facts_of(class.key)).any(|name| name == "signal") {
            by_name.insert(class.name.as_str(), class);
            by_behavior.extend(class.behavior.map(|machine| (machine, class)));
        }
    }
    let submachines = used_submachines(graph);
    let mut running = Vec::new();
    for machine in &draft.machines {
        let name = machine.name.as_str();
        let container = machine.owner.and_then(|key| members.classifiers.get(&key));
        let named = by_name.get(name).filter(|_| !name.is_empty());
        let owner = by_behavior
            .get(&machine.key)
            .or(container)
            .or(named)
            .copied();
        let is_classifier_behavior = owner
            .is_some_and(|owner| owner.behavior == Some(machine.key) && owner.key != machine.key);
        if graph.contents[&machine.key].vertices.is_empty() {
            if !name.is_empty() {
                let message = format!("the state machine {name} is empty");
                diagnostics.push(dropped_at(&machine.origin, message));
            }
        } else if is_classifier_behavior || !submachines.contains(&machine.key) {
            running.push(Running {
                machine,
                owner,
                namesake: None,
            });
        }
    }
    let ids: HashMap<Key, ClassifierId> = draft
        .classifiers
        .iter_enumerated()
        .map(|(id, class)| (class.key, id))
        .collect();
    running.sort_by_key(|Running { machine, owner, .. }| match owner {
        Some(owner) => (ids[&owner.key], owner.behavior != Some(machine.key)),
        None => (draft.classifiers.next_idx(), true),
    });
    running
}

/// The submachines that some other machine leads to. The rest use only each other, and expanding
/// them says so.
fn used_submachines(graph: &Graph) -> HashSet<Key> {
    let machines = graph.machines.keys().copied();
    let mut pending: Vec<Key> = machines
        .filter(|key| !graph.submachines.contains(key))
        .collect();
    let mut used = HashSet::default();
    while let Some(machine) = pending.pop() {
        let Some(contents) = graph.contents.get(&machine) else {
            continue;
        };
        for vertex in &contents.vertices {
            pending.extend(vertex.submachine.filter(|&inner| used.insert(inner)));
        }
    }
    used
}

fn named_class(
    draft: &Draft,
    running: &Running,
    names: &mut UniqueNames,
    diagnostics: &mut Vec<Diagnostic>,
) -> Class {
    let (wanted, origin) = match running.namesake {
        Some(owner) => (&owner.name, &owner.origin),
        None => (&running.machine.name, &running.machine.origin),
    };
    let tidied = |name: &str| label::text(&one_line(name));
    let wanted = tidied(wanted).or_else(|| tidied(&draft.name));
    let name = names.claim(&wanted.unwrap_or_default());
    if let (Some(owner), None) = (running.owner, running.namesake) {
        let message = format!(
            "{} has several state machines; {name} runs as an object of its own, with its own \
             attributes",
            owner.name
        );
        diagnostics.push(dropped_at(origin, message));
    }
    Class {
        name,
        origin: origin.clone(),
        ..Class::default()
    }
}

fn add_members_and_facts<'a>(
    draft: &Draft,
    running: &Running<'a>,
    class: &mut Class,
    members: &mut Members<'a>,
) {
    let machine = running.machine.key;
    let mut stated: Vec<Fact> = Vec::new();
    if let Some(owner) = running.namesake.filter(|owner| owner.key != machine) {
        stated.extend_from_slice(draft.facts_of(owner.key));
    }
    stated.extend_from_slice(draft.facts_of(machine));
    let role = facts::stereotypes(&stated).find_map(facts::class_role);
    let settable = facts::facts_for(role);
    let mut facts = members.add_to_class(class, running.owner, machine, settable);
    facts.extend(stated);
    let element = class.name.clone();
    FactSetter::new(&element, &mut members.diagnostics).class(class, &facts);

    for Variable {
        name,
        initial,
        origin,
        ..
    } in &class.attributes
    {
        let is_unset = settable.contains(&name.as_str())
            && !facts::ALSO_DATA.contains(&name.as_str())
            && facts.iter().all(|fact| fact.name != *name);
        if role.is_some() && initial.is_some() && is_unset {
            let message = format!(
                "the attribute {name} of {element} has a type, so it is a variable and does not \
                 set `{name}`"
            );
            let help = "leave out the type, or use a tagged value";
            let warning = dropped_at(origin, message).with_help(help);
            members.diagnostics.push(warning);
        }
    }
}

/// Warns of an attribute that is named as one of `ALSO_DATA`, where that fact would apply and the
/// class has no other use for it.
fn report_idle_data(running: &Running, class: &Class, diagnostics: &mut Vec<Diagnostic>) {
    let is_interrupt = class.stereotype == Some(Stereotype::Interrupt);
    let would_apply = |fact: &&str| match *fact {
        "jitter" => class.jitter.is_none() && class.period.is_some(),
        _ => class.min_interval.is_none() && class.period.is_none() && is_interrupt,
    };
    // Constants and shared variables are no longer among the class's attributes.
    let drawn = running.owner.into_iter().flat_map(Classifier::variables);
    let mut seen = HashSet::default();
    let typed = (class.attributes.iter().chain(drawn)).filter(|own| own.type_name.is_some());
    for Variable {
        name,
        initial,
        origin,
        ..
    } in typed
    {
        if let Some(fact) = facts::spelling(name, facts::ALSO_DATA).filter(would_apply)
            && initial.is_some()
            && seen.insert(name)
            && !mentions(class, name)
        {
            let message = format!(
                "the attribute {name} of {} has a type, so it does not set `{fact}`",
                class.name
            );
            let help = "leave out the type, or use a tagged value";
            diagnostics.push(dropped_at(origin, message).with_help(help));
        }
    }
}

/// Whether the name is a word of some guard or action of the class.
fn mentions(class: &Class, name: &str) -> bool {
    let vertices = VertexIndex::new(class).vertices;
    let states = vertices.iter().map(|vertex| vertex.state);
    let in_states = states.flat_map(|one| [&one.entry, &one.activity, &one.exit, &one.invariant]);
    let on_arrows = (class.transitions.iter()).flat_map(|one| [&one.guard, &one.effect]);
    let bodies = class.operations.iter().map(|one| &one.body);
    let texts = in_states.chain(on_arrows).chain(bodies).flatten();
    texts
        .flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && c != '_'))
        .any(|word| word == name)
}

/// Warns of a class that is marked to run, or nearly marked as something, and yields nothing.
fn report_without_machine(
    draft: &Draft,
    classifier: &Classifier,
    diagnostics: &mut Vec<Diagnostic>,
) {
    let Classifier { name, origin, .. } = classifier;
    let facts = draft.facts_of(classifier.key);
    if let Some(role) = facts::stereotypes(facts).find(|role| facts::class_role(role).is_some()) {
        let message = format!("the {role} {name} has no state machine, and is left out");
        let help = "draw one inside the class, or give a state diagram the class's name";
        diagnostics.push(dropped_at(origin, message).with_help(help));
    } else if !facts::any_known(facts, &[facts::ROLES]) {
        let is_untyped = |own: &&Variable| own.type_name.is_none() && own.initial.is_some();
        let attributes = classifier
            .variables()
            .filter(is_untyped)
            .map(|own| &own.name);
        let tags = facts
            .iter()
            .filter(|fact| fact.is_deliberate)
            .map(|fact| &fact.name);
        let is_setting = |name: &&String| facts::spelling(name, facts::CLASS_FACTS).is_some();
        if let Some(setting) = attributes.chain(tags).find(is_setting) {
            let message = format!("{name} has no state machine, so its `{setting}` sets nothing");
            let help = "give the state diagram the class's name";
            diagnostics.push(dropped_at(origin, message).with_help(help));
        }
        let mut setter = FactSetter::new(name, diagnostics);
        for fact in facts.iter().filter(|fact| fact.value.is_none()) {
            setter.report_unused(fact, &[facts::ROLES]);
        }
    }
}
