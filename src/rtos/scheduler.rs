//! A kernel at work in one design, as pieces of a `Program`.

use super::{CallIndex, ObjectIndex, Service, TaskIndex, TimerIndex};
use crate::lang::Interval;
use crate::model::results::Snapshot;
use crate::program::{Block, Builder, Expr, ObjectFacts, ProcId, Temp, Var};

/// The result of a call that has not returned.
pub const BLOCKED: i64 = -60;
/// It holds the results of all kernels.
pub const RESULTS: Interval = Interval::new(BLOCKED, 65_535);

/// A method that takes a `Builder` writes statements. The others give expressions over the state,
/// or its variables.
///
/// Ticks are those of the program's clock, which may be scaled. The caller counts the timers down.
pub trait Scheduler {
    /// Makes the tasks ready that start with the system.
    fn start(&self, b: &mut Builder);

    /// Comes first in each step of a handler.
    fn enter_handler(&self, b: &mut Builder);

    /// Makes the call, and sets the request's result and output.
    fn serve(&self, b: &mut Builder, request: &Request<'_>);

    /// Ends the running task, after its call of `Effect::EndsCaller` has been served.
    fn exit(&self, b: &mut Builder, task: TaskIndex);

    /// Ends the wait of a task whose timer is due.
    fn expire(&self, b: &mut Builder, task: TaskIndex);

    /// For the caller to define: gives the task's own variables their initial values.
    fn restart(&self, task: TaskIndex) -> ProcId;

    /// For the caller to define: one for each way in which the task can block in the call.
    fn continuations(&self, task: TaskIndex, call: CallIndex) -> Vec<Continuation>;

    fn succeeded(&self, result: &Expr) -> Expr;

    /// The `TaskIndex` of the task that has the processor; above all of them if none has.
    fn running(&self) -> Expr;

    /// No task is ready.
    fn is_idle(&self) -> Expr;

    fn probe(&self, task: TaskIndex, probe: TaskProbe) -> Expr;

    /// The object's resources, queued values or flag bits. A mutex has 1 while it is free.
    fn count(&self, object: ObjectIndex) -> Expr;

    fn waiters(&self, object: ObjectIndex) -> Expr;

    /// 1 while no handler may start, and no timer is handled.
    fn interrupt_mask(&self) -> Var;

    /// The task's timeout: 0 while off, 1 when due, and one more for each tick before that.
    fn timeout(&self, task: TaskIndex) -> Var;

    fn handler_timer(&self, timer: TimerIndex) -> HandlerTimer;

    /// All that the kernel keeps of the task, in an order that is the same for its fellow
    /// instances. Symmetry swaps these, so no other variable may tell which task is which.
    fn task_variables(&self, task: TaskIndex) -> Vec<Var>;

    /// Those of them that order it against other tasks.
    fn standing(&self, task: TaskIndex) -> Vec<Var>;

    /// What the object holds.
    fn object_variables(&self, object: ObjectIndex) -> ObjectFacts;

    /// Fills in the snapshot's tasks and kernel objects.
    fn describe(&self, state: &dyn StateReader, snapshot: &mut Snapshot);
}

/// One state of the program.
pub trait StateReader {
    fn value(&self, expr: &Expr) -> i64;

    /// A value in a queue, as the user would write it.
    fn message(&self, queue: ObjectIndex, value: i64) -> String;
}

/// A service call with its arguments worked out.
#[derive(Clone)]
pub struct Request<'r> {
    pub index: CallIndex,
    pub service: &'r Service,
    /// `None` in a handler.
    pub caller: Option<TaskIndex>,
    /// A task calls it by its handler's name.
    pub wrong_context: bool,
    pub target: Target,
    /// The `Parameter::Value`s and `Parameter::Optional`s. What is sent to a queue fits its type.
    pub values: Vec<Expr>,
    pub timeout: Option<Expr>,
    pub result: Temp,
    pub output: Temp,
    /// To be run when the result has been set to an error that shows a mistake in the design.
    pub on_misuse: Block,
}

#[derive(Clone)]
pub enum Target {
    None,
    /// A task's ID.
    Task(Expr),
    Object(ObjectIndex),
    /// `None` for a handler that is left out.
    Timer(Option<TimerIndex>),
}

/// What runs when a call that blocked returns, in the step that releases its task.
pub struct Continuation {
    pub procedure: ProcId,
    pub result: Expr,
    pub output: Expr,
}

#[derive(Clone, Copy)]
pub struct HandlerTimer {
    /// The ticks until it is next due; 0 while it is stopped.
    pub countdown: Var,
    pub pending: Var,
    /// 0 for an alarm.
    pub period: i64,
    pub jitter: Option<Jitter>,
}

/// `HandlerTimer::countdown` then counts to the nominal times, so that lateness never adds up.
#[derive(Clone, Copy)]
pub struct Jitter {
    /// The most ticks by which a firing may be late.
    pub ticks: i64,
    /// A nominal time has come, and its firing is not due yet. The caller of the kernel chooses
    /// when it is, from the start on.
    pub is_late: Var,
}

/// A question that a property can ask about a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TaskProbe {
    Running,
    Ready,
    Waiting,
    Suspended,
    Dormant,
    Priority,
    /// It waits for a mutex, and a lower task runs in place of the owner.
    Inverted,
}
