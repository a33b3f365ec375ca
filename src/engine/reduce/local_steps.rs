//! Local steps: a running task's step that touches only its own attributes is taken before anything
//! else.
//!
//! An interrupt or a process could come first, and could take the processor from the task, but
//! could not tell whether the step had happened. The task either takes the step later, with the
//! same outcome, or never steps again before it is restarted. So the step is a left mover (Lipton,
//! "Reduction: a method of proving properties of parallel programs", 1975), and an ample set on its
//! own under the provisos of `stubborn`. That holds only while the step is enabled: a task
//! that does not run, or whose guards are false, waits for whoever may schedule or restart it. Time
//! passes before a step that holds the clock only while its task does not run, and such a tick
//! reads nothing of the task.
//!
//! A fair run need not take the step, if the task is preempted again and again. The step may then
//! be all that keeps the clock from being owed its tick. So under fairness, a design with a clock
//! is not reduced.

use super::wrapper::Wrapper;
use super::{Demands, Prepared, Reduction, ReductionId, stubborn};
use crate::engine::exec::Layout;
use crate::program::{Access, Actor, Program};
use crate::search::Query;

pub struct LocalSteps;

impl Reduction for LocalSteps {
    fn keyword(&self) -> &'static str {
        "local-steps"
    }

    fn summary(&self) -> &'static str {
        "Takes a task's step on its own attributes before any interrupt."
    }

    fn preserves(&self, demands: &Demands) -> bool {
        demands.allows_reordering()
    }

    fn may_mislead(&self, query: &Query, program: &Program) -> bool {
        stubborn::PartialOrder.may_mislead(query, program)
    }

    fn wrapper(&self, prepared: &Prepared<'_>, layout: &Layout) -> Option<Box<dyn Wrapper>> {
        // With partial order, the one wrapper carries out both.
        if prepared
            .allowed
            .contains(&ReductionId::of(&stubborn::PartialOrder))
        {
            return None;
        }
        stubborn::PartialOrder.wrapper(prepared, layout)
    }
}

/// `here` is what the task's steps from one node touch, and `others` is all that each other actor
/// ever does.
pub fn is_local<'a>(
    task: &Actor,
    here: &Access,
    mut others: impl Iterator<Item = &'a Access>,
) -> bool {
    let is_own = |&(variable, _): &_| task.attributes.iter().any(|own| own.id == variable);
    here.reads.iter().chain(&here.writes).all(is_own) && !others.any(|other| here.affects(other))
}
