//! Fair accepted runs in the product of the reachable states and an automaton.
//!
//! States are removed until each of the rest can meet every demand without leaving them (Emerson
//! and Lei, "Efficient model checking in fragments of the propositional mu-calculus", 1986). A
//! component that leads to no other then has a cycle that meets them all.

use std::collections::BTreeSet;

use super::coding::AUTOMATON_BITS;
use super::diagram::{Bit, Diagrams, Relation, Set};
use super::exact::leg;
use super::path::{Graph, Point};
use super::space::Space;
use crate::engine::route::{LabelPattern, Route};
use crate::search::ltl::{self, Automaton, Edge, Formula};
use crate::search::{Cycle, Fairness, Label, Query, Stop};

/// Something that a cycle must do.
struct Demand {
    /// A cycle meets it by one of these moves,
    moves: Relation,
    label: LabelPattern,
    /// or by passing through one of these states,
    excused: Set,
    /// or by passing through none of these.
    claiming: Set,
}

struct Product<'p> {
    d: &'p Diagrams<'p>,
    space: &'p Space<'p>,
    automaton: Automaton,
    /// Those that hold the automaton's state.
    own_bits: Vec<Bit>,
    conditions: Vec<Set>,
}

/// For a query that is neither of safety nor `Query::Stuck`.
pub fn find_lasso(space: &Space<'_>, reached: &Set, query: &Query) -> Result<Option<Route>, Stop> {
    let d = space.d;
    let (formula, fairness, cycle) = query.as_cycle().expect("the query asks for a cycle");
    let automaton = ltl::translate(&formula).map_err(|large| Stop::Other(large.to_string()))?;
    let width = usize::BITS - (automaton.states.len().max(1) - 1).leading_zeros();
    if width > AUTOMATON_BITS {
        return Err(Stop::Other(
            "the formula's automaton is too large".to_owned(),
        ));
    }
    let product = Product {
        d,
        space,
        own_bits: (0..width).collect(),
        conditions: automaton
            .conditions
            .iter()
            .map(|own| truth(space, own))
            .collect(),
        automaton,
    };
    let route = product.search(reached, fairness, cycle);
    d.check()?;
    Ok(route.expect("what the fixed point shows can be traced"))
}

fn truth(space: &Space<'_>, formula: &Formula) -> Set {
    let d = space.d;
    let of = |part| truth(space, part);
    match formula {
        Formula::Constant(value) => d.constant(*value),
        Formula::Atom(proposition) => space.holds(*proposition).clone(),
        Formula::Not(a) => d.not(&of(a)),
        Formula::And(a, b) => d.and(&of(a), &of(b)),
        Formula::Or(a, b) => d.or(&of(a), &of(b)),
        Formula::Implies(a, b) => d.or(&d.not(&of(a)), &of(b)),
        Formula::Iff(a, b) => d.not(&d.xor(&of(a), &of(b))),
        _ => unreachable!("a condition has no temporal operator"),
    }
}

impl Product<'_> {
    fn at(&self, state: usize) -> Set {
        (self.d).cube(
            self.own_bits
                .iter()
                .map(|&bit| (bit, state >> bit & 1 == 1)),
        )
    }

    /// The design's moves, each with one of the automaton's edges that reads its first state.
    fn with_edges(&self, moves: &Relation, is_wanted: impl Fn(usize, &Edge) -> bool) -> Relation {
        let d = self.d;
        let mut product = d.union([]);
        for (state, edges) in self.automaton.states.iter().enumerate() {
            for edge in edges.iter().filter(|edge| is_wanted(state, edge)) {
                let mut allowed = d.all.clone();
                for (position, condition) in self.conditions.iter().enumerate() {
                    if edge.required >> position & 1 == 1 {
                        allowed = d.and(&allowed, condition);
                    }
                    if edge.forbidden >> position & 1 == 1 {
                        allowed = d.without(&allowed, condition);
                    }
                }
                let change =
                    |&bit: &Bit| (bit, [state, edge.target].map(|own| own >> bit & 1 == 1));
                let changes: Vec<_> = self.own_bits.iter().map(change).collect();
                product = d.union([&product, &d.also(&changes, &d.guarded(moves, &allowed))]);
            }
        }
        product
    }

    /// Where an accepted run may stay for ever.
    fn resting(&self, reached: &Set) -> Set {
        let d = self.d;
        let idle = d.without(reached, &self.space.enabled(|label| label.has(Label::OWED)));
        let mut letters = vec![(0, idle)];
        for (position, condition) in self.conditions.iter().enumerate() {
            let split = |(letter, states): (u64, Set)| {
                let with = (letter | 1 << position, d.and(&states, condition));
                [with, (letter, d.without(&states, condition))]
            };
            letters = letters.into_iter().flat_map(split).collect();
            letters.retain(|(_, states)| !d.is_empty(states));
        }
        letters
            .iter()
            .fold(d.none.clone(), |resting, (letter, states)| {
                let accepts = self.automaton.accepts_for_ever(*letter);
                let accepting = (0..accepts.len()).filter(|&state| accepts[state]);
                let accepting: Vec<Set> = accepting.map(|state| self.at(state)).collect();
                d.or(&resting, &d.and(states, &d.any(&accepting)))
            })
    }

    /// The outer `None` is for work that was cut short.
    fn search(&self, reached: &Set, fairness: Fairness, cycle: Cycle) -> Option<Option<Route>> {
        let (d, space) = (self.d, self.space);
        let bits = &[&self.own_bits[..], &space.bits].concat();
        let stems = Graph::new(
            d,
            bits,
            self.with_edges(&space.moves(|_| true), |_, _| true),
        );
        let start = d.and(&space.initial, &self.at(0));
        let nodes = d.closure(&start, &stems.forward, reached);
        let stem_to = |goal: &Set| {
            let stem = stems.path(&start, goal, &nodes)?;
            let legs = stem
                .iter()
                .map(|point| leg(space, point, LabelPattern::ANY));
            let route = Route {
                legs: legs.collect(),
                cycle_start: Some(stem.len() - 1),
            };
            Some((route, stem.into_iter().next_back()?))
        };
        let resting = d.and(&nodes, &self.resting(reached));
        if cycle == Cycle::Any && !d.is_empty(&resting) {
            return stem_to(&resting).map(|(route, _)| Some(route));
        }

        let (allowed, demands) = self.demands(fairness, cycle);
        let loops = Graph::new(d, bits, demands[0].moves.clone());
        let fair = fair_states(&loops, &demands, nodes.clone());
        if d.is_empty(&fair) {
            return Some(None);
        }
        let (_, nearest) = stem_to(&fair)?;
        let component = last_component(&loops, &fair, nearest)?;
        let (mut route, entry) = stem_to(&component)?;
        let mut here = entry.clone();
        let mut go_to = |here: &mut Point, goal: &Set, last: Option<(&Relation, LabelPattern)>| {
            let mut path = loops.path(&loops.only(here), goal, &component)?;
            route
                .legs
                .extend(path[1..].iter().map(|point| leg(space, point, allowed)));
            *here = path.pop()?;
            if let Some((moves, label)) = last {
                *here = loops.pick(&d.image(&loops.only(here), moves, &component), here)?;
                route.legs.push(leg(space, here, label));
            }
            Some(())
        };
        for demand in &demands {
            let able = d.image(&component, &d.reverse(&demand.moves), &component);
            if !d.meet(&component, &demand.claiming) {
                continue;
            } else if d.is_empty(&able) {
                go_to(&mut here, &demand.excused, None)?;
            } else {
                go_to(&mut here, &able, Some((&demand.moves, demand.label)))?;
            }
        }
        go_to(&mut here, &loops.only(&entry), None)?;
        Some(Some(route))
    }

    /// The labels that may lie on the cycle, and the demands. The first is for any move at all.
    fn demands(&self, fairness: Fairness, cycle: Cycle) -> (LabelPattern, Vec<Demand>) {
        let (d, space) = (self.d, self.space);
        let (allowed, sources) = match cycle {
            Cycle::Any => (LabelPattern::ANY, d.all.clone()),
            Cycle::NonProgress => (LabelPattern::ANY.without(Label::PROGRESS), d.all.clone()),
            Cycle::Timeless { clock } => {
                let ticking = space.enabled(|label| label.actor() == clock);
                (LabelPattern::ANY.with(Label::PRESSING), d.not(&ticking))
            }
        };
        let components = self.automaton.accepting_components();
        let demand = |label: LabelPattern, marks: u64| {
            let moves = d.guarded(&space.moves(|own| label.matches(own)), &sources);
            let is_wanted = |state: usize, edge: &Edge| {
                let stays =
                    components[state].is_some() && components[state] == components[edge.target];
                stays && edge.marks & marks == marks
            };
            Demand {
                moves: self.with_edges(&moves, is_wanted),
                label,
                excused: d.none.clone(),
                claiming: d.all.clone(),
            }
        };
        let mut demands = vec![demand(allowed, 0)];
        let marks = (0..u64::BITS).map(|bit| self.automaton.all_marks & 1 << bit);
        demands.extend(
            marks
                .filter(|&mark| mark != 0)
                .map(|mark| demand(allowed, mark)),
        );
        demands.extend((cycle == Cycle::NonProgress).then(|| demand(allowed.with(Label::WORK), 0)));
        let moves = space.behaviour.moves.iter().map(|own| own.label);
        let labels = moves.chain(space.behaviour.faults.iter().map(|own| own.label));
        let owing = labels.filter(|label| label.has(Label::OWED) && fairness != Fairness::None);
        for actor in owing.map(Label::actor).collect::<BTreeSet<_>>() {
            let able = space.enabled(|label| label.actor() == actor && label.has(Label::OWED));
            let mut own = demand(allowed.by(actor), 0);
            match fairness {
                Fairness::Strong => own.claiming = able,
                _ => own.excused = d.not(&able),
            }
            demands.push(own);
        }
        (allowed, demands)
    }
}

/// The greatest subset in which every state can meet every demand.
fn fair_states(graph: &Graph<'_>, demands: &[Demand], mut states: Set) -> Set {
    let d = graph.d;
    let backward: Vec<Relation> = demands
        .iter()
        .map(|demand| d.reverse(&demand.moves))
        .collect();
    loop {
        let before = states.clone();
        for (demand, backward) in demands.iter().zip(&backward) {
            let meeting = d.or(&d.image(&states, backward, &states), &demand.excused);
            let leading = d.closure(&meeting, &graph.backward, &states);
            states = d.or(&leading, &d.without(&states, &demand.claiming));
        }
        if states == before || d.is_stopped() {
            return states;
        }
    }
}

/// A strongly connected part of the states that the point leads to, and that leads to no other.
fn last_component(graph: &Graph<'_>, states: &Set, mut point: Point) -> Option<Set> {
    let d = graph.d;
    let mut later = states.clone();
    while !d.is_stopped() {
        later = d.closure(&graph.only(&point), &graph.forward, &later);
        let beyond = d.without(
            &later,
            &d.closure(&graph.only(&point), &graph.backward, &later),
        );
        match graph.pick(&beyond, &point) {
            Some(next) => (point, later) = (next, beyond),
            None => return Some(later),
        }
    }
    None
}
