//! Native code against the interpreter, state by state.

use indexmap::IndexSet;

use super::design::{Design, ItemList};
use super::{Census, Difference};
use crate::compile::lower::{demands, lower};
use crate::compile::machine::{Goal, Machine};
use crate::compile::uml::{Options, compile};
use crate::engine::exec::Executable;
use crate::engine::reduce::{Encoding, Prepared, ReductionId, Reductions};
use crate::model::diagnostic::has_errors;
use crate::search::{Successors, TransitionSystem};
use crate::verify::compile_items;

/// Compares on the program that is searched for the goals. `pick` gets the number of states that
/// are known, and gives the next to expand.
fn compare(
    machine: &Machine,
    goals: &[&Goal],
    mut pick: impl FnMut(usize) -> Option<usize>,
) -> Result<(), Difference> {
    let demands = demands(machine, goals[0]);
    let allowed: Reductions = ReductionId::all()
        .filter(|one| one.preserves(&demands))
        .collect();
    let lowered = lower(machine, goals, Encoding::of(&allowed, &demands));
    let program = Prepared::new(&lowered.program, &allowed, Default::default()).program;
    let [interpreted, native] =
        [usize::MAX, 0].map(|states| Executable::interpreting_for(states, &program));
    let width = native.width();
    let mut expanders = [interpreted.expander(), native.expander()];
    let mut first = Successors::default();
    expanders
        .iter_mut()
        .for_each(|expander| expander.initial(&mut first));
    // A fault has no state after it.
    let reached = |records: Vec<(Vec<u64>, _)>| {
        records
            .into_iter()
            .map(|(state, _)| state)
            .filter(|state| !state.is_empty())
    };
    let mut states: IndexSet<Vec<u64>> = reached(first.records(width)).collect();
    while let Some(position) = pick(states.len()) {
        let state = states[position].clone();
        let [expected, found] = expanders.each_mut().map(|expander| {
            let mut out = Successors::default();
            expander.expand(&state, &mut out);
            let truths: Vec<bool> = (0..program.propositions.len())
                .map(|atom| expander.holds(atom, &state))
                .collect();
            (out.records(width), truths)
        });
        assert!(native.is_native(), "this platform has no native code");
        if found != expected {
            return Err(format!(
                "in {state:?}:\n  found    {found:?}\n  expected {expected:?}"
            ));
        }
        let (records, _) = expected;
        states.extend(reached(records));
    }
    drop(expanders);
    let [expected, found] = [interpreted, native].map(|one| (one.covered(), one.was_cut_short()));
    if found == expected {
        Ok(())
    } else {
        Err(format!(
            "coverage:\n  found    {found:?}\n  expected {expected:?}"
        ))
    }
}

/// Breadth first, for one of the questions.
pub fn on_random_design(
    design: &Design,
    questions: &[ItemList],
    _: &mut Census,
) -> Result<(), Difference> {
    let question = &questions[design.model.to_string().len() % questions.len()];
    let variant = &compile_items(&question.project, &question.items).variants[0];
    let goals: Vec<&Goal> = variant.goals.iter().map(|own| &own.goal).collect();
    let mut positions = 0..super::engines::MOST_STATES;
    compare(&variant.machine, &goals, |known| {
        positions.next().filter(|&position| position < known)
    })
}

/// For states and operators that the generator does not draw.
fn assert_agreement(model: serde_json::Value) {
    let model = serde_json::from_value(model).unwrap();
    let compiler = compile(&model, &Options::default());
    assert!(
        !has_errors(&compiler.diagnostics),
        "{:?}",
        compiler.diagnostics
    );
    let mut rng = fastrand::Rng::with_seed(1);
    let mut steps = 0..400;
    // The newest states are the deepest.
    let deep = |known: usize| steps.next().map(|_| known - 1 - rng.usize(..known.min(12)));
    // This goal keeps the variables that slicing would drop.
    let goal = Goal::Progress { assume: None };
    compare(&compiler.machine, &[&goal], deep).unwrap();
}

#[test]
fn wide_states_and_every_operator_agree() {
    let effects = [
        "i = any(0..39); a[i] = a[(i + 7) % 40] * 3 - i",
        "n = any(-3..3); m = any(-2..2); if (m) { a[i] = n / m; a[0] = n % m; }",
        "w = (w * 1103515245 + 12345) >> (i & 7) ^ ~n << 3",
        "for (k in 0..2) { n = any(0..k); b[n] = !b[n]; }",
        "n = 7 / m",
    ];
    assert_agreement(
        serde_json::json!({"classes": [{"name": "P", "initial": "S", "states": [{"name": "S"}],
        "transitions": effects.map(|effect| serde_json::json!({"source": "S", "target": "S",
            "effect": effect}))}],
        "shared": [{"name": "a", "type": "int8", "length": 40, "wrap": true},
            {"name": "b", "type": "bool", "length": 3}, {"name": "i", "type": "int"},
                   {"name": "n", "type": "int"}, {"name": "m", "type": "int"},
                       {"name": "w", "type": "uint32", "wrap": true}]}),
    );
}
