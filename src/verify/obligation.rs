//! What to search for, to decide an item and to see whether a part of its formula never mattered.

use super::Job;
use super::kinds::Vacuity;
use crate::compile::lower::Propositions;
use crate::compile::machine::{Goal, Property};
use crate::engine::{Engine, Obligation};
use crate::search::ltl::{Formula, Probe, ProbeKind, vacuity_probes};
use crate::search::{Label, Query};

/// Each costs a search of the product, so a long formula is tested only in its outer parts.
const MOST_PROBES: usize = 24;

/// What an obligation's answers will mean for its item.
pub struct Claim {
    /// One for each of the obligation's.
    pub follow_ups: Vec<FollowUpKind>,
    /// The engine cannot decide these.
    pub omits_timelock: bool,
    pub omits_vacuity: bool,
}

pub enum FollowUpKind {
    Vacuity(VacuityCheck),
    TimelessCycle,
}

/// What is vacuous if a follow-up finds nothing.
pub enum VacuityCheck {
    Assumption,
    Trigger,
    Part { probe: Probe, message: String },
}

impl VacuityCheck {
    pub fn message(&self) -> String {
        match self {
            Self::Assumption => "no fair run meets the assumption".to_owned(),
            Self::Trigger => "`from` is never true".to_owned(),
            Self::Part { message, .. } => message.clone(),
        }
    }

    fn explains(&self, later: &Self) -> bool {
        match (self, later) {
            (Self::Part { probe, .. }, Self::Part { probe: inner, .. }) => probe.covers(inner),
            _ => true,
        }
    }
}

/// Those that no earlier one explains.
pub fn unexplained(confirmed: Vec<&VacuityCheck>) -> Vec<&VacuityCheck> {
    let mut reported: Vec<&VacuityCheck> = Vec::new();
    for check in confirmed {
        if !reported.iter().any(|earlier| earlier.explains(check)) {
            reported.push(check);
        }
    }
    reported
}

/// Puts a job in terms of a program's propositions.
#[derive(Clone, Copy)]
pub struct QueryBuilder<'a> {
    pub job: Job<'a>,
    pub propositions: &'a Propositions,
    /// The proposition of the first of its `Goal::expressions`.
    pub first: usize,
}

impl QueryBuilder<'_> {
    pub fn build(self, engine: &dyn Engine) -> (Obligation, Claim) {
        let clock = self.propositions.clock;
        let mut queries: Vec<Query> = self.own().into_iter().collect();
        let mut omits_timelock = false;
        if let Goal::Reachable(_) = self.job.goal {
            queries.extend(
                self.propositions
                    .may_be_undefined
                    .then_some(Query::FlaggedFault(Label::UNDEFINED)),
            );
        } else {
            queries.push(Query::Fault);
            match clock.map(|clock| Query::Stuck {
                watches: vec![clock],
            }) {
                Some(timelock) if engine.can_decide(&timelock) => queries.push(timelock),
                timelock => omits_timelock = timelock.is_some(),
            }
        }
        queries.push(Query::UNFOLLOWED);

        let checks = self.vacuity_checks();
        let omits_vacuity = checks.iter().any(|(query, _)| !engine.can_decide(query));
        let checks = checks
            .into_iter()
            .map(|(query, check)| (query, FollowUpKind::Vacuity(check)));
        let timeless =
            clock.map(|clock| (Query::TimelessCycle { clock }, FollowUpKind::TimelessCycle));
        let (follow_ups, kinds) = checks
            .chain(timeless)
            .filter(|(query, _)| engine.can_decide(query))
            .unzip();
        (
            Obligation {
                queries,
                follow_ups,
            },
            Claim {
                follow_ups: kinds,
                omits_timelock,
                omits_vacuity,
            },
        )
    }

    /// What the item asks beyond what all items do.
    fn own(self) -> Option<Query> {
        let propositions = self.propositions;
        Some(match self.job.goal {
            Goal::Assertions => return None,
            Goal::Deadlock => Query::Deadlock {
                at_rest: propositions.all_at_rest,
            },
            Goal::Stuck => Query::Stuck {
                watches: propositions.watches.clone(),
            },
            Goal::Progress { .. } => Query::NonProgress {
                fairness: self.job.fairness(),
                assume: self.assumption(),
            },
            Goal::Invariant(_) => Query::State {
                proposition: self.first,
                value: false,
            },
            Goal::Reachable(_) => Query::State {
                proposition: self.first,
                value: true,
            },
            Goal::Ltl { property, .. } => self.counterexample_to(&property.formula),
            Goal::Deadline { .. } | Goal::Refines(_) => Query::State {
                proposition: propositions.observed_failure,
                value: true,
            },
        })
    }

    fn assumption(self) -> Option<Formula> {
        let (assume, first) = match self.job.goal {
            Goal::Progress { assume } => (assume, self.first),
            Goal::Ltl { property, assume } => (assume, self.first + property.atoms.len()),
            Goal::Assertions
            | Goal::Deadlock
            | Goal::Stuck
            | Goal::Invariant(_)
            | Goal::Reachable(_)
            | Goal::Deadline { .. }
            | Goal::Refines(_) => return None,
        };
        Some(assume.as_ref()?.formula.shifted(first))
    }

    fn run_of(self, formula: Formula) -> Query {
        Query::Run {
            formula,
            fairness: self.job.fairness(),
        }
    }

    fn counterexample_to(self, formula: &Formula) -> Query {
        let broken = Formula::Not(formula.shifted(self.first).into());
        self.run_of(match self.assumption() {
            Some(assumed) => Formula::And(assumed.into(), broken.into()),
            None => broken,
        })
    }

    /// In the order in which they are worth reporting.
    fn vacuity_checks(self) -> Vec<(Query, VacuityCheck)> {
        let mut checks = Vec::new();
        checks.extend(
            self.assumption()
                .map(|assumed| (self.run_of(assumed), VacuityCheck::Assumption)),
        );
        if let Goal::Deadline { .. } = self.job.goal {
            checks.push((
                Query::State {
                    proposition: self.first,
                    value: true,
                },
                VacuityCheck::Trigger,
            ));
        }
        if let Goal::Ltl { property, .. } = self.job.goal {
            let vacuity = self.job.item.question().vacuity();
            let is_wanted = |probe: &Probe| {
                vacuity == Vacuity::AnyPart || matches!(probe.kind, ProbeKind::Premise)
            };
            for probe in vacuity_probes(&property.formula)
                .into_iter()
                .filter(is_wanted)
                .take(MOST_PROBES)
            {
                let message = message_of(&probe, property);
                checks.push((
                    self.counterexample_to(&probe.strengthened),
                    VacuityCheck::Part { probe, message },
                ));
            }
        }
        checks
    }
}

fn message_of(probe: &Probe, property: &Property) -> String {
    let part = probe
        .path
        .iter()
        .fold(&property.formula, |part, &operand| part.operands()[operand]);
    let part = written(part, property);
    match probe.kind {
        ProbeKind::Premise if probe.is_of_first_state(&property.formula) => format!(
            "the premise `{part}` is false in the first state, and no `[]` asks about the others"
        ),
        ProbeKind::Premise => format!("the premise `{part}` is never true"),
        ProbeKind::Operand => format!("`{part}` never matters"),
    }
}

fn written(formula: &Formula, property: &Property) -> String {
    use Formula::*;
    let part = |inner: &Formula| {
        let text = written(inner, property);
        let is_tight =
            inner.operands().len() < 2 && !(matches!(inner, Atom(_)) && text.contains(' '));
        if is_tight { text } else { format!("({text})") }
    };
    let join = |a, symbol, b| format!("{} {symbol} {}", part(a), part(b));
    match formula {
        Constant(value) => value.to_string(),
        Atom(atom) => property.atoms[*atom].text.clone(),
        Not(a) => format!("!{}", part(a)),
        Next(a) => format!("X {}", part(a)),
        Always(a) => format!("[] {}", part(a)),
        Eventually(a) => format!("<> {}", part(a)),
        And(a, b) => join(a, "&&", b),
        Or(a, b) => join(a, "||", b),
        Implies(a, b) => join(a, "->", b),
        Iff(a, b) => join(a, "<->", b),
        Until(a, b) => join(a, "U", b),
        Release(a, b) => join(a, "V", b),
        WeakUntil(a, b) => join(a, "W", b),
    }
}
