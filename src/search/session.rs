//! One exploration, and the answers that many queries draw from it.

use std::ops::Range;

use oxc_index::IndexVec;

use super::agenda::{Agenda, QueryId};
use super::budget::Budget;
use super::explore::{Explorer, GraphIs, Recording};
use super::graph::stuck::{Reachability, Status};
use super::graph::{Facts, Goal, Product};
use super::{Answer, Finding, Label, Limits, Outcome, Path, Query, Stop, TransitionSystem, Watch};
use crate::search::ltl;
use crate::watchdog;

/// The graph so far is tried at this many states, so that a near failure of a huge model is found
/// soon.
const FIRST_TRIAL: usize = if cfg!(test) { 4 } else { 4096 };
/// Large, so that the trials cost little beside the search.
const TRIAL_FACTOR: usize = 32;

/// How a query is answered.
enum Method<'q> {
    Inspect,
    Stuck {
        watches: &'q [Watch],
        words: Range<usize>,
    },
    Cycle(Goal),
    Refuse(Stop),
}

impl<'q> Method<'q> {
    fn of(query: &'q Query, facts: &mut Facts) -> Self {
        if let Query::Stuck { watches } = query {
            return Self::Stuck {
                watches,
                words: facts.watch(watches),
            };
        }
        let Some((formula, fairness, cycle)) = query.as_cycle() else {
            return Self::Inspect;
        };
        match ltl::factors(&formula) {
            Ok(automata) => Self::Cycle(Goal::new(automata, fairness, cycle, facts)),
            Err(too_large) => Self::Refuse(Stop::Other(too_large.to_string())),
        }
    }

    fn needs_graph(&self) -> bool {
        matches!(self, Self::Stuck { .. } | Self::Cycle(_))
    }
}

pub fn run(
    system: &dyn TransitionSystem,
    chains: &[Vec<Query>],
    limits: &Limits,
) -> Vec<Vec<Outcome>> {
    let agenda = Agenda::new(chains);
    let budget = Budget::new(limits);
    let mut facts = Facts::default();
    let methods: IndexVec<QueryId, _> = agenda
        .queries
        .iter()
        .map(|query| Method::of(query, &mut facts))
        .collect();
    let recording = if methods.iter().any(Method::needs_graph) {
        Recording::Graph
    } else {
        Recording::States
    };
    let explorer = Explorer::new(system, &budget, &facts, recording);
    let mut session = Session {
        system,
        explorer,
        agenda,
        methods,
    };
    let ending = session.explore();
    session.conclude(ending);
    session.agenda.outcomes()
}

struct Session<'a> {
    system: &'a dyn TransitionSystem,
    explorer: Explorer<'a>,
    agenda: Agenda<'a>,
    methods: IndexVec<QueryId, Method<'a>>,
}

impl Session<'_> {
    fn answer(&mut self, query: QueryId, answer: Answer) {
        self.agenda.outcomes[query] =
            Some(self.explorer.outcome(answer, self.explorer.statistics()));
    }

    fn start(&mut self) -> Result<(), Stop> {
        let initial = self.explorer.initial();
        let started = self.explorer.start(&initial);

        for query in self.agenda.queries.indices() {
            if let Method::Refuse(stop) = &self.methods[query] {
                self.answer(query, Answer::Stopped(stop.clone()));
            } else if let Some(label) =
                self.agenda.queries[query].fault_among(initial.labels_of(0, self.system.width()))
            {
                self.answer(query, found_at_start(label));
            }
        }
        started
    }

    /// Goes on until every state is expanded, no query is awaited, or a limit is met.
    fn explore(&mut self) -> Result<(), Stop> {
        self.start()?;
        let mut hits = Vec::new();
        let mut next_trial = FIRST_TRIAL;
        while !self.explorer.is_finished() && !self.agenda.awaited().is_empty() {
            let (on_graph, inspected): (Vec<_>, Vec<_>) = self
                .agenda
                .wanted()
                .into_iter()
                .partition(|&query| self.methods[query].needs_graph());
            if on_graph.is_empty() {
                *self.explorer.graph() = None;
            } else if self.explorer.graph().is_none() {
                for query in on_graph {
                    self.answer(query, Answer::Stopped(Stop::Memory));
                }
                continue;
            } else if self.explorer.store.count() >= next_trial {
                next_trial = self.explorer.store.count().saturating_mul(TRIAL_FACTOR);
                self.try_graph_so_far();
                continue;
            }
            let sought: Vec<_> = inspected
                .iter()
                .map(|&query| self.agenda.queries[query])
                .collect();
            let only_graph_is_awaited = self
                .agenda
                .awaited()
                .iter()
                .all(|&query| self.methods[query].needs_graph());
            let graph_is = if only_graph_is_awaited {
                GraphIs::Essential
            } else {
                GraphIs::Expendable
            };
            // Levels may be very many, so the lists above are made again only when something has
            // changed.
            loop {
                let depth = self.explorer.depth();
                let result = self.explorer.advance(&sought, graph_is, &mut hits);
                let has_hit = hits.iter().any(Option::is_some);
                for (&query, hit) in inspected.iter().zip(hits.drain(..)) {
                    if let Some(state) = hit {
                        self.answer_with_state(query, state, depth);
                    }
                }
                result?;
                let graph_is_due = !on_graph.is_empty()
                    && (self.explorer.graph().is_none()
                        || self.explorer.store.count() >= next_trial);
                if has_hit || graph_is_due || self.explorer.is_finished() {
                    break;
                }
            }
        }
        Ok(())
    }

    fn answer_with_state(&mut self, query: QueryId, state: Vec<u64>, depth: usize) {
        let traced = watchdog::catch(|| {
            let fault = self.explorer.last_step(self.agenda.queries[query], &state);
            let mut path = self.explorer.path_to(state, depth);
            path.labels.extend(fault);
            found(path)
        });
        self.answer(
            query,
            traced.unwrap_or_else(|limit| Answer::Stopped(Stop::while_tracing(limit))),
        );
    }

    /// Only a finding counts here. A limit that is met will be met again by the exploration, if it
    /// matters.
    fn try_graph_so_far(&mut self) {
        for query in self.agenda.awaited() {
            if let Ok(Some(finding)) = self.search_graph(query) {
                self.answer(query, Answer::Found(finding));
            }
        }
    }

    fn conclude(&mut self, ending: Result<(), Stop>) {
        self.explorer.store.freeze();
        if ending == Err(Stop::Memory) && self.explorer.depth() > 0 {
            self.try_graph_so_far();
        }
        while let Some(&query) = self.agenda.awaited().first() {
            let answer = match ending.clone().and_then(|()| self.search_graph(query)) {
                Ok(Some(finding)) => Answer::Found(finding),
                Ok(None) => {
                    assert!(
                        self.explorer.is_finished(),
                        "only a finished search can show that there is nothing"
                    );
                    Answer::Absent
                }
                Err(stop) => Answer::Stopped(stop),
            };
            self.answer(query, answer);
        }
    }

    fn search_graph(&mut self, query: QueryId) -> Result<Option<Finding>, Stop> {
        watchdog::catch(|| self.finding_in_graph(query))?
    }

    fn finding_in_graph(&mut self, query: QueryId) -> Result<Option<Finding>, Stop> {
        if !self.methods[query].needs_graph() {
            return Ok(None);
        }
        let end = self.explorer.store.end();
        let graph = self.explorer.graph().as_mut().ok_or(Stop::Memory)?;
        graph.cover(end)?;
        match &self.methods[query] {
            Method::Stuck { watches, words } => {
                let reachability = Reachability::new(graph, words.clone())?;
                Ok(nearest_stuck(&mut self.explorer, &reachability, watches))
            }
            Method::Cycle(goal) => {
                let lasso = Product::new(graph, goal, self.system)?.find_run()?;
                let path = lasso.map(|lasso| {
                    self.explorer
                        .follow(lasso.start, &lasso.choices, lasso.cycle_start)
                });
                Ok(path.map(|path| Finding {
                    path,
                    stuck: Vec::new(),
                }))
            }
            Method::Inspect | Method::Refuse(_) => Ok(None),
        }
    }
}

/// A stuck state, provided that no nearer one can turn out to be stuck.
fn nearest_stuck(
    explorer: &mut Explorer,
    reachability: &Reachability,
    watches: &[Watch],
) -> Option<Finding> {
    for depth in 0..=explorer.depth() {
        let mut least = None;
        let mut is_sure = true;
        for number in explorer.level(depth) {
            match reachability.status(number) {
                Status::Live => {}
                Status::Unknown => is_sure = is_sure && explorer.store.state(number).is_none(),
                Status::Stuck(unmet) => {
                    let own = explorer.store.state(number).map(|state| (state, unmet));
                    least = least.into_iter().chain(own).min();
                }
            }
        }
        if let Some((state, unmet)) = least {
            let stuck = unmet
                .into_iter()
                .map(|watch| watches[watch].actor)
                .collect();
            return Some(Finding {
                path: explorer.path_to(state, depth),
                stuck,
            });
        }
        if !is_sure {
            break;
        }
    }
    None
}

pub fn found(path: Path) -> Answer {
    Answer::Found(Finding {
        path,
        stuck: Vec::new(),
    })
}

/// A fault among the initial states.
pub fn found_at_start(fault: Label) -> Answer {
    found(Path {
        labels: vec![fault],
        ..Path::default()
    })
}
