//! µITRON 4.0, with mutexes. `services` lists the calls, and `serve` leads each to the file for its
//! kind of object.

mod constants;
mod declare;
mod describe;
mod flags;
mod messages;
mod mutexes;
mod objects;
mod queues;
mod routines;
mod scheduler;
mod serve;
mod services;
mod system;
mod tasks;

use scheduler::ItronScheduler;
use services::SERVICES;

use super::{Configuration, Constant, Kernel, Limits, Scheduler, Service};
use crate::program::Builder;

/// A handler may put it before the name of any call.
const HANDLER_PREFIX: char = 'i';

#[derive(Debug)]
pub struct Itron;

impl Kernel for Itron {
    fn services(&self) -> Vec<&'static Service> {
        SERVICES.iter().map(|row| &row.service).collect()
    }

    fn find(&self, name: &str) -> Option<&'static Service> {
        let row =
            services::row(name).or_else(|| services::row(name.strip_prefix(HANDLER_PREFIX)?))?;
        Some(&row.service)
    }

    fn is_handler_name(&self, name: &str) -> bool {
        services::row(name).is_none_or(|row| row.is_for_handlers)
    }

    fn handler_name(&self, service: &Service) -> String {
        if self.is_handler_name(service.name) {
            service.name.to_owned()
        } else {
            format!("{HANDLER_PREFIX}{}", service.name)
        }
    }

    fn error_codes(&self) -> &'static [Constant] {
        &constants::ERROR_CODES
    }

    fn constants(&self) -> &'static [Constant] {
        &constants::PREDEFINED
    }

    fn limit_names(&self) -> Limits<&'static str> {
        Limits {
            activations: "TMAX_ACTCNT",
            wakeups: "TMAX_WUPCNT",
            suspensions: "TMAX_SUSCNT",
            task_priority: "TMAX_TPRI",
            message_priority: "TMAX_MPRI",
        }
    }

    fn endless_timeout(&self) -> i64 {
        constants::TMO_FEVR
    }

    fn context_error(&self) -> i64 {
        constants::E_CTX
    }

    fn self_termination_error(&self) -> Option<i64> {
        Some(constants::E_ILUSE)
    }

    fn instantiate(&self, b: &mut Builder, configuration: Configuration) -> Box<dyn Scheduler> {
        Box::new(ItronScheduler::declare(b, configuration))
    }
}
