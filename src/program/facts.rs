//! What a program's author vouches for, beyond its statements. The reductions rest on these.

use oxc_index::{IndexVec, define_index_type};
use serde::Serialize;

use super::{Expr, TempIndex, Var};
use crate::search::Label;

define_index_type! {
    pub struct StepIndex = u32;
}

impl StepIndex {
    pub fn of(label: Label) -> Self {
        Self::from_raw(label.payload())
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Facts {
    /// A label's actor is a position here, or the one after them, which is the clock.
    pub actors: Vec<Actor>,
    pub kernel_objects: Vec<ObjectFacts>,
    /// The first is the start.
    pub steps: IndexVec<StepIndex, StepFacts>,
    /// So many of the propositions are visible: they must not change in a step that a reduction
    /// moves.
    pub visible_propositions: usize,
    pub clock: Option<ClockFacts>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Actor {
    pub kind: ActorKind,
    /// The variable that `StepFacts::at` speaks of.
    pub control: Var,
    /// Its own variables, without those that the scheduler or its queue keeps for it.
    pub attributes: Vec<Var>,
    /// All its own variables, in an order that is the same throughout its family.
    pub variables: Vec<Var>,
    /// Actors of one family run the same code. One that some code names, or that can tell which it
    /// is, has none.
    pub family: Option<usize>,
    pub queue: Option<QueueFacts>,
    /// While this is set, it may step though a time event is due. Every time event clears it.
    pub ahead_of_tick: Option<Var>,
}

#[derive(Clone, Debug, Serialize)]
pub enum ActorKind {
    /// Only its own guards and its queue decide whether it can step.
    Process {
        has_timers: bool,
        /// While its queue is empty, it takes signals from the environment.
        takes_input: bool,
    },
    /// Any actor may give it the processor, or take that away.
    Task {
        /// These decide whether its time event is enabled.
        time_event_guard: Vec<Var>,
        /// These order it against other tasks, and most of their values never occur.
        standing: Vec<Var>,
    },
    /// Any actor may mask it.
    Handler,
}

#[derive(Clone, Debug, Serialize)]
pub struct ObjectFacts {
    /// Its resources, its queued values or its flag bits.
    pub count: Var,
    /// What it queues.
    pub contents: Vec<Var>,
}

/// An actor's queue of signals.
#[derive(Clone, Debug, Serialize)]
pub struct QueueFacts {
    pub capacity: i64,
    pub variables: Vec<Var>,
}

#[derive(Clone, Debug, Serialize)]
pub struct StepFacts {
    pub actor: usize,
    /// The *node*: the value that the actor's control variable must have.
    pub at: Option<i64>,
    /// Reads whatever decides whether it is enabled, but for the scheduler and the queue.
    pub guard: Expr,
    /// It takes a signal from the actor's queue.
    pub receives: bool,
    /// It handles a timer that is due, and so tasks wait for it.
    pub is_time_event: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct ClockFacts {
    /// If one step may take several ticks: it takes one wherever this flag is raised. The first
    /// part lowers it.
    pub skips_unless: Option<TempIndex>,
    /// The design's ticks that one of the program's stands for.
    pub grain: i64,
    /// A step can make a time event due without a tick.
    pub has_timers_of_no_length: bool,
}

impl Actor {
    pub fn is_task(&self) -> bool {
        matches!(self.kind, ActorKind::Task { .. })
    }
}

impl StepFacts {
    /// A step that no node or guard holds back.
    pub fn plain(actor: usize) -> Self {
        Self {
            actor,
            at: None,
            guard: Expr::from(true),
            receives: false,
            is_time_event: false,
        }
    }

    pub fn time_event(actor: usize) -> Self {
        Self {
            is_time_event: true,
            ..Self::plain(actor)
        }
    }
}
