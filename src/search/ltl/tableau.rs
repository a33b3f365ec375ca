//! From a formula to an automaton: each state is a set of obligations, unfolded one step at a time.
//!
//! Acceptance is on edges, with one mark for each `Until`, as in Couvreur, "On-the-fly Verification
//! of Linear Temporal Logic", FM 1999. Sets of choices are plain lists here, not decision diagrams.

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::rc::Rc;

use indexmap::IndexSet;

use super::normal::{Id, Node, Pool, TRUE};
use super::{Automaton, Edge, Formula};

const MOST_STATES: usize = 20_000;
const MOST_EDGES: usize = 1_000_000;
/// In comparisons of two options; a few seconds' worth.
const MOST_WORK: usize = 1_000_000_000;
/// Tests are to meet conjunctions that are too large for it.
const WORK_FOR_ONE_AUTOMATON: usize = if cfg!(test) { 3_000 } else { 100_000 };
const WORK_TO_BUILD_AN_OPTION: usize = 100;

/// The formula is beyond the translation's limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooLarge;

impl fmt::Display for TooLarge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            "the formula is too large to turn into an automaton; split it into several items",
        )
    }
}

/// An automaton that accepts exactly the runs that satisfy the formula.
pub fn translate(formula: &Formula) -> Result<Automaton, TooLarge> {
    let mut pool = Pool::new();
    let (root, _) = pool.add(formula);
    automaton(&pool, root, MOST_WORK)
}

/// Automata that all accept a run exactly if it satisfies the formula. They have the same
/// conditions, and no mark in common.
///
/// Each conjunct may double the size of one automaton, so a large conjunction gets one for each.
pub fn factors(formula: &Formula) -> Result<Vec<Automaton>, TooLarge> {
    let mut pool = Pool::new();
    let (root, _) = pool.add(formula);
    if let Ok(whole) = automaton(&pool, root, WORK_FOR_ONE_AUTOMATON) {
        return Ok(vec![whole]);
    }
    let conjuncts = pool.conjuncts(root);
    let mut marks = 0;
    let factor = |conjunct| {
        let mut factor = automaton(&pool, conjunct, MOST_WORK)?;
        let shift = marks;
        marks += factor.all_marks.count_ones();
        factor.all_marks = factor.all_marks.unbounded_shl(shift);
        for edge in factor.states.iter_mut().flatten() {
            edge.marks = edge.marks.unbounded_shl(shift);
        }
        if marks <= u64::BITS {
            Ok(factor)
        } else {
            Err(TooLarge)
        }
    };
    conjuncts.into_iter().map(factor).collect()
}

fn automaton(pool: &Pool, root: Id, most_work: usize) -> Result<Automaton, TooLarge> {
    if pool.conditions.len() > 64 {
        return Err(TooLarge);
    }
    let mut tableau = Tableau {
        pool,
        unfolded: HashMap::new(),
        goals: IndexSet::new(),
        work_left: most_work,
    };
    let mut sets = IndexSet::from([tableau.obligations(&[root])]);
    let mut states = Vec::new();
    let mut edge_count = 0;
    while let Some(set) = sets.get_index(states.len()) {
        let mut options = vec![Choice::default()];
        for &id in set {
            let more = tableau.unfold(id)?;
            options = tableau.both(&options, &more)?;
        }
        edge_count += options.len();
        let edges = options.iter().map(|choice| {
            let (target, _) = sets.insert_full(tableau.obligations(&choice.next));
            Edge {
                required: choice.required,
                forbidden: choice.forbidden,
                marks: !choice.postponed,
                target,
            }
        });
        states.push(edges.collect::<Vec<_>>());
        if sets.len() > MOST_STATES || edge_count > MOST_EDGES {
            return Err(TooLarge);
        }
    }
    let all_marks = (0..tableau.goals.len()).fold(0, |marks, goal| marks | 1 << goal);
    states
        .iter_mut()
        .flatten()
        .for_each(|edge| edge.marks &= all_marks);
    Ok(Automaton::reduced(
        pool.conditions.iter().cloned().collect(),
        states,
        all_marks,
    ))
}

/// One way to meet obligations: what is true now, and what is left for the next step.
#[derive(Clone, Default)]
struct Choice {
    required: u64,
    forbidden: u64,
    /// The `Until` goals that this choice puts off.
    postponed: u64,
    /// Sorted.
    next: Vec<Id>,
}

impl Choice {
    fn asks_no_more_than(&self, other: &Self) -> bool {
        (self.required & !other.required)
            | (self.forbidden & !other.forbidden)
            | (self.postponed & !other.postponed)
            == 0
            && self
                .next
                .iter()
                .all(|id| other.next.binary_search(id).is_ok())
    }

    fn with(&self, other: &Self) -> Option<Self> {
        let required = self.required | other.required;
        let forbidden = self.forbidden | other.forbidden;
        (required & forbidden == 0).then(|| {
            let mut next = [&self.next[..], &other.next].concat();
            next.sort_unstable();
            next.dedup();
            Self {
                required,
                forbidden,
                postponed: self.postponed | other.postponed,
                next,
            }
        })
    }
}

struct Tableau<'a> {
    pool: &'a Pool,
    unfolded: HashMap<Id, Rc<[Choice]>>,
    goals: IndexSet<Id>,
    work_left: usize,
}

impl Tableau<'_> {
    /// The conjuncts of `ids`, less those that another one unfolds in the same step anyway.
    fn obligations(&self, ids: &[Id]) -> BTreeSet<Id> {
        let mut kept = BTreeSet::new();
        let mut covered = BTreeSet::new();
        let mut seen = BTreeSet::new();
        let mut pending: Vec<_> = ids.iter().map(|&id| (id, false)).collect();
        while let Some((id, is_covered)) = pending.pop() {
            if id == TRUE || !seen.insert((id, is_covered)) {
                continue;
            }
            match self.pool.node(id) {
                Node::And(a, b) => pending.extend([(a, is_covered), (b, is_covered)]),
                node => {
                    if is_covered { &mut covered } else { &mut kept }.insert(id);
                    if let Node::Release(_, b) = node {
                        pending.push((b, true));
                    }
                }
            }
        }
        &kept - &covered
    }

    fn unfold(&mut self, id: Id) -> Result<Rc<[Choice]>, TooLarge> {
        if let Some(known) = self.unfolded.get(&id) {
            return Ok(known.clone());
        }
        let choices = match self.pool.node(id) {
            Node::Constant(true) => vec![Choice::default()],
            Node::Constant(false) => vec![],
            Node::Literal(condition, value) => vec![literal(condition, value)],
            Node::Next(a) => vec![Choice {
                next: vec![a],
                ..Choice::default()
            }],
            Node::And(a, b) => {
                let a = self.unfold(a)?;
                let b = self.unfold(b)?;
                self.both(&a, &b)?
            }
            Node::Or(a, b) => {
                // Where one side is a plain condition, the other need only be tried if that is
                // false.
                let (only_if, a_choices) = (self.unless(a), self.unfold(a)?);
                let b_choices = self.unfold(b)?;
                let b_choices = self.both(&b_choices, &[only_if])?;
                let only_if = if matches!(self.pool.node(a), Node::Literal(..)) {
                    Choice::default()
                } else {
                    self.unless(b)
                };
                let a_choices = self.both(&a_choices, &[only_if])?;
                self.either(&a_choices, &b_choices)?
            }
            Node::Until(a, b) => {
                let (goal, _) = self.goals.insert_full(id);
                let goal = u32::try_from(goal).map_err(|_| TooLarge)?;
                let postponed = 1u64.checked_shl(goal).ok_or(TooLarge)?;
                let later = Choice {
                    next: vec![id],
                    postponed,
                    ..self.unless(b)
                };
                let a = self.unfold(a)?;
                let b = self.unfold(b)?;
                let waiting = self.both(&a, &[later])?;
                self.either(&b, &waiting)?
            }
            Node::Release(a, b) => {
                let later = Choice {
                    next: vec![id],
                    ..self.unless(a)
                };
                let a = self.unfold(a)?;
                let b = self.unfold(b)?;
                let released_or_not = self.either(&a, &[later])?;
                self.both(&b, &released_or_not)?
            }
        };
        Ok(self.unfolded.entry(id).or_insert(choices.into()).clone())
    }

    /// The negation of `id` where that is a plain condition, which keeps the automaton more
    /// deterministic.
    fn unless(&self, id: Id) -> Choice {
        match self.pool.node(id) {
            Node::Literal(condition, value) => literal(condition, !value),
            _ => Choice::default(),
        }
    }

    fn both(&mut self, a: &[Choice], b: &[Choice]) -> Result<Vec<Choice>, TooLarge> {
        self.spend(a.len() * b.len())?;
        self.weakest(a.iter().flat_map(|x| b.iter().filter_map(|y| x.with(y))))
    }

    fn either(&mut self, a: &[Choice], b: &[Choice]) -> Result<Vec<Choice>, TooLarge> {
        self.weakest(a.iter().chain(b).cloned())
    }

    fn weakest(&mut self, choices: impl Iterator<Item = Choice>) -> Result<Vec<Choice>, TooLarge> {
        let mut kept: Vec<Choice> = Vec::new();
        for choice in choices {
            self.spend(2 * kept.len() + WORK_TO_BUILD_AN_OPTION)?;
            if !kept.iter().any(|other| other.asks_no_more_than(&choice)) {
                kept.retain(|other| !choice.asks_no_more_than(other));
                kept.push(choice);
            }
        }
        Ok(kept)
    }

    fn spend(&mut self, work: usize) -> Result<(), TooLarge> {
        crate::watchdog::poll();
        self.work_left = self.work_left.checked_sub(work).ok_or(TooLarge)?;
        Ok(())
    }
}

fn literal(condition: usize, value: bool) -> Choice {
    let bit = 1 << condition;
    if value {
        Choice {
            required: bit,
            ..Choice::default()
        }
    } else {
        Choice {
            forbidden: bit,
            ..Choice::default()
        }
    }
}
