//! Real-time kernels: their service calls, their objects and their scheduling.
//!
//! A [`Kernel`] tells the compiler which calls and constants there are. Given a [`Configuration`],
//! it gives a [`Scheduler`], which writes each call, and who runs, as pieces of a `Program`.
//!
//! It knows nothing of UML or of editors. Each kernel's folder is private, so other layers see a
//! call only as a [`Service`] with an [`Effect`].

mod configuration;
mod itron;
mod scheduler;
mod service;
mod tracker;
mod unmodelled;

use std::fmt::Debug;

pub use configuration::{
    CallIndex, CallSetup, Configuration, Limits, ObjectIndex, ObjectSetup, Period, TaskIndex,
    TaskSetup, TimerIndex, TimerSetup,
};
pub use scheduler::{
    BLOCKED, HandlerTimer, Jitter, RESULTS, Request, Scheduler, StateReader, Target, TaskProbe,
};
pub use service::{Effect, Parameter, Service, Waiting};
pub use tracker::{Departure, Tracker, Traffic};
pub use unmodelled::kernel_of_unmodelled;

use crate::model::KernelKind;
use crate::program::Builder;

/// The first is the default.
pub static KERNELS: &[&dyn Kernel] = &[&itron::Itron];

/// A kernel's programming interface.
pub trait Kernel: Debug + Sync {
    fn services(&self) -> Vec<&'static Service>;

    /// The call that is written so.
    fn find(&self, name: &str) -> Option<&'static Service>;

    /// For a name that `find` knows: whether only a handler may write the call so.
    fn is_handler_name(&self, name: &str) -> bool;

    /// How a handler writes the call.
    fn handler_name(&self, service: &Service) -> String;

    /// The results that calls give.
    fn error_codes(&self) -> &'static [Constant];

    /// Its other constants. A model's own constant of the same name wins.
    fn constants(&self) -> &'static [Constant];

    /// The constants by which a design sets the kernel's limits.
    fn limit_names(&self) -> Limits<&'static str>;

    /// The timeout that never ends.
    fn endless_timeout(&self) -> i64;

    /// The result of a call that is made in the wrong context.
    fn context_error(&self) -> i64;

    /// The result of a task's call of `Effect::EndsTask` on itself, if that is an error.
    fn self_termination_error(&self) -> Option<i64>;

    /// Declares the kernel's variables and procedures for one design.
    fn instantiate(&self, b: &mut Builder, configuration: Configuration) -> Box<dyn Scheduler>;
}

/// A name and its value.
pub type Constant = (&'static str, i64);

impl dyn Kernel {
    /// `E_TMOUT` for -50; the number where it is no error code.
    pub fn result_name(&self, result: i64) -> String {
        let known = self.error_codes().iter().find(|&&(_, code)| code == result);
        known.map_or_else(|| result.to_string(), |&(name, _)| name.to_owned())
    }

    /// The call that the compiler makes where a diagram implies one: the form without polling or a
    /// timeout.
    pub fn implied_call(&self, effect: Effect, on: Option<KernelKind>) -> &'static Service {
        let is_it = |service: &&Service| {
            service.effect == effect
                && service.object_kind() == on
                && service.name == service.plain_form
        };
        self.services()
            .into_iter()
            .find(is_it)
            .expect("a kernel can end a task, and receive from its queues")
    }
}

impl Default for &dyn Kernel {
    fn default() -> Self {
        KERNELS[0]
    }
}

/// The call of that name in any kernel, for those who read a design before its kernel is known.
pub fn find_service(name: &str) -> Option<&'static Service> {
    KERNELS.iter().find_map(|kernel| kernel.find(name))
}

/// Whether some kernel has a constant of that name, other than an error code.
pub fn is_constant(name: &str) -> bool {
    let mut constants = KERNELS.iter().flat_map(|kernel| kernel.constants());
    constants.any(|&(known, _)| known == name)
}
