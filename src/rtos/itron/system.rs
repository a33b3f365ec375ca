//! Calls aimed at no task or object, and those that start and stop handlers.

use super::constants::{E_CTX, E_PAR};
use super::queues::{NOBODY, Queue};
use super::routines::Routine;
use super::scheduler::ItronScheduler;
use super::serve::Call;
use super::services::{SystemCall, TimerCall};
use crate::lang::Interval;
use crate::program::{Builder, Expr};
use crate::rtos::TimerIndex;

impl ItronScheduler {
    pub fn serve_system(&self, b: &mut Builder, call: &Call<'_>, operation: SystemCall) {
        use SystemCall::*;
        let caller = call.caller.map(|caller| &self.tasks[caller]);
        let no_dispatch = Expr::any(self.tasks.iter().map(|task| task.keeps_processor.get()));
        match (operation, caller) {
            (Sleep, Some(task)) => {
                b.when(task.wakeups.is(0), |b| self.wait(b, call, Queue::Sleep));
                b.add(task.wakeups, -1);
            }
            (Delay, _) => self.wait(b, call, Queue::Delay),
            (Rotate, _) => self.rotate(b, call),
            (GetTaskId, Some(task)) => b.set(call.output, task.id),
            (GetTaskId, None) => {
                let running = self.interrupted.get();
                let ids = self
                    .tasks
                    .iter_enumerated()
                    .map(|(index, task)| running.eq(index).times(task.id));
                b.set(call.output, Expr::sum(ids).assume(Interval::new(0, NOBODY)));
            }
            (LockCpu | UnlockCpu, _) => b.store(self.cpu_locked, operation == LockCpu),
            (DisableDispatch | EnableDispatch, Some(task)) => {
                b.store(task.keeps_processor, operation == DisableDispatch)
            }
            (SenseContext, _) => call.finish(b, caller.is_none()),
            (SenseLock, _) => call.finish(b, self.cpu_locked),
            (SenseDispatch, _) => call.finish(b, no_dispatch),
            (SensePending, _) => {
                call.finish(b, no_dispatch.or(self.cpu_locked).or(caller.is_none()))
            }
            // The caller of `serve` ends the task, and the clock keeps its own time.
            (Exit, Some(_)) | (SignalTime, None) => {}
            (Sleep | DisableDispatch | EnableDispatch | Exit, None) | (SignalTime, Some(_)) => {
                call.finish(b, E_CTX)
            }
        }
    }

    fn rotate(&self, b: &mut Builder, call: &Call<'_>) {
        let own = call
            .caller
            .map_or(0.into(), |caller| self.tasks[caller].base_priority.get());
        let priority = b.bind(call.values[0].select(&call.values[0], own));
        call.fail_if(
            b,
            !priority.within(Interval::new(1, self.limits.task_priority)),
            E_PAR,
        );
        self.perform(b, Routine::Rotate, [priority], |b, [priority]| {
            self.rotate_equals(b, &priority)
        });
    }

    fn rotate_equals(&self, b: &mut Builder, priority: &Expr) {
        let members = self.tasks.iter().map(|task| {
            (
                task.rank,
                task.is_in(Queue::Ready).and(task.priority.is(priority)),
            )
        });
        let members: Vec<_> = members
            .filter(|(_, is_member)| !is_member.is_false())
            .collect();
        let last = b.bind(Expr::sum(members.iter().map(|(_, is_member)| is_member.clone())) - 1);
        for (rank, is_member) in members {
            b.store(
                rank,
                is_member.select(rank.get().select(rank.get() - 1, &last), rank),
            );
        }
    }

    pub fn serve_timer(
        &self,
        b: &mut Builder,
        call: &Call<'_>,
        operation: TimerCall,
        timer: Option<TimerIndex>,
    ) {
        let Some(timer) = timer.map(|timer| self.timers[timer]) else {
            return;
        };
        let (countdown, pending): (Expr, Expr) = match operation {
            TimerCall::StopHandler => (0.into(), false.into()),
            TimerCall::StartCyclic | TimerCall::StartAlarm if !self.has_clock => {
                (0.into(), true.into())
            }
            TimerCall::StartCyclic => (timer.period.into(), false.into()),
            TimerCall::StartAlarm => (call.timeout.clone(), call.timeout.eq(0)),
        };
        b.store(timer.countdown, countdown);
        b.store(timer.pending, pending);
        // A firing that is late goes the way of one that is pending.
        if let Some(jitter) = timer.jitter {
            b.store(jitter.is_late, 0);
        }
    }
}
