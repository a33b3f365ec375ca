//! What makes a design's states many, and the one change that would help most.

use std::collections::HashSet;

use crate::compile::lower::{Design, Lowered, Object};
use crate::compile::machine::Storage;
use crate::engine::Account;
use crate::model::wording::listed;
use crate::program::{ObjectFacts, Var};

const MOST_NAMED: usize = 5;

/// Something that the user can name, and make smaller.
struct Holder {
    name: String,
    variables: Vec<Var>,
    /// What to do with it, as a verb.
    remedy: &'static str,
}

fn holders(design: &Design<'_>) -> Vec<Holder> {
    let mut all = Vec::new();
    let mut add = |name, variables, remedy| {
        all.push(Holder {
            name,
            variables,
            remedy,
        })
    };
    let variables = design.machine.variables.iter().zip(&design.variables);
    for (declared, copies) in variables.filter(|(declared, _)| declared.drawn) {
        let owner = match declared.storage {
            Storage::Attribute(class) => format!("{}.", design.machine.classes[class].name),
            _ => String::new(),
        };
        add(
            format!("{owner}{}", declared.name),
            copies.clone(),
            "Narrow the type of",
        );
    }
    for (object, instance) in design.kernel_index.objects.iter_enumerated() {
        let ObjectFacts { count, contents } = design.kernel.object_variables(object);
        add(
            instance.name.clone(),
            [vec![count], contents].concat(),
            "Lower the capacity of",
        );
    }
    for (number, class) in design.machine.classes.iter_enumerated() {
        let objects = || {
            design
                .objects
                .iter()
                .filter(|object| object.class_id == number)
        };
        let queues = objects()
            .flat_map(|object| &object.queue)
            .flat_map(|queue| queue.variables());
        let timers = objects().flat_map(|object| timers(design, object));
        let name = &class.name;
        let controls = objects().map(|object| design.control(object));
        add(
            format!("the states of {name}"),
            controls.collect(),
            "Use `classes` or fewer instances to do without",
        );
        add(format!("the queue of {name}"), queues.collect(), "Shorten");
        add(format!("the timers of {name}"), timers.collect(), "Shorten");
    }
    all
}

fn timers(design: &Design<'_>, object: &Object<'_>) -> Vec<Var> {
    let afters = object
        .class
        .timers()
        .map(|timer| design.attribute(object, timer.variable));
    let wait = object.task.map(|task| design.kernel.timeout(task));
    let period = object.timer.map(|timer| timer.countdown);
    afters
        .chain(wait)
        .chain(period)
        .chain(object.holdoff)
        .collect()
}

/// `stored` has the cells of some states of a search that was stopped. The walks go deeper, so
/// their states are taken where there are any.
pub fn advice(lowered: &Lowered<'_>, stored: &[Vec<i64>], account: &Account) -> Vec<String> {
    let design = &lowered.design;
    let sample = [&account.sample, stored].concat();
    let first = lowered.program.first_cells();
    let variety = |variables: &[Var]| {
        let values = |state: &Vec<i64>| {
            let parts = variables
                .iter()
                .map(|variable| &state[first[variable.id]..][..variable.length]);
            parts.collect::<Vec<_>>().concat()
        };
        crate::watchdog::poll();
        sample.iter().map(values).collect::<HashSet<_>>().len()
    };
    let counted = holders(design)
        .into_iter()
        .map(|holder| (variety(&holder.variables), holder));
    let mut counted: Vec<(usize, Holder)> = counted.filter(|&(count, _)| count > 1).collect();
    counted.sort_by_key(|&(count, _)| std::cmp::Reverse(count));
    let is_needed = |holder: &Holder| {
        holder
            .variables
            .iter()
            .any(|own| account.needed.contains(&own.id))
    };
    let needed = counted.iter().find(|(_, holder)| is_needed(holder));
    let Some((_, worst)) = needed.or(counted.first()) else {
        return Vec::new();
    };
    let named = counted
        .iter()
        .take(MOST_NAMED)
        .map(|(count, holder)| format!("{} ({count})", holder.name));
    let reason = if needed.is_some() {
        "of all that the open proofs must follow, that"
    } else {
        "that"
    };
    let mut advice = vec![
        format!(
            "In a sample of {} states, these took the most values: {}.",
            sample.len(),
            named.collect::<Vec<_>>().join(", ")
        ),
        format!(
            "{} {} first: {reason} takes the most values.",
            worst.remedy, worst.name
        ),
    ];
    let is_unbounded = |object: &&Object<'_>| {
        object.class.handler().is_some() && object.timer.is_none() && object.holdoff.is_none()
    };
    let inputs = design
        .objects
        .iter()
        .filter(is_unbounded)
        .map(|object| &object.name);
    let inputs: Vec<&String> = inputs.collect();
    if design.has_clock() && !inputs.is_empty() {
        advice.push(format!(
            "{} may fire at any tick, so each timer that this starts takes every phase against \
             all others. If the hardware bounds its rate, give it a `min_interval`: a proof may \
             need that.",
            listed(inputs)
        ));
    }
    advice.extend(account.is_out_of_patience.then(|| {
        "The proofs and the walks were stopped early. A `timeout` lets them go on until then."
            .to_owned()
    }));
    advice
}
