//! The kernel's variables and procedures. What no call of the design can change is a constant, and
//! costs nothing.

use std::collections::{BTreeSet, HashSet};

use oxc_index::IndexVec;

use super::queues::Queue;
use super::scheduler::{FIRST_WAIT, ItronScheduler, Object, Task, Wait};
use super::services::Operation::{self, OnObject, OnTask, System};
use super::services::{ObjectCall, SystemCall, TaskCall};
use crate::lang::Interval;
use crate::model::{KernelKind, Order, Protocol};
use crate::program::Builder;
use crate::rtos::{
    CallSetup, Configuration, HandlerTimer, Jitter, Limits, ObjectIndex, ObjectSetup, RESULTS,
    TaskSetup, TimerSetup, Waiting,
};

const TASK_NUMBERS: Interval = Interval::new(0, 255);

impl ItronScheduler {
    pub fn declare(b: &mut Builder, configuration: Configuration) -> Self {
        let Configuration {
            tasks,
            last_task_id,
            objects,
            timers,
            services,
            limits,
            has_clock,
        } = configuration;
        let operations: HashSet<Operation> = services.into_iter().map(Operation::of).collect();
        let has_protocol = objects
            .iter()
            .any(|object| object.protocol != Protocol::None);
        let raises_priorities = has_protocol && operations.contains(&OnObject(ObjectCall::Lock));
        let is_tracked = objects.iter().any(|object| object.tracker.is_some());
        let objects = objects
            .into_iter()
            .map(|object| Object::declare(b, object, &operations, limits));
        let mut scheduler = Self {
            tasks: IndexVec::new(),
            last_task_id,
            objects: objects.collect(),
            timers: IndexVec::new(),
            limits,
            has_clock,
            cpu_locked: b.counter(operations.contains(&System(SystemCall::LockCpu))),
            interrupted: b.temp(TASK_NUMBERS),
            is_serving: b.counter(is_tracked),
            refresh: raises_priorities.then(|| b.declare()),
            repositioned: b.temp(TASK_NUMBERS),
            running_in_traces: Default::default(),
            routines: Default::default(),
            operations,
        };
        scheduler.tasks = tasks
            .iter()
            .map(|task| scheduler.declare_task(b, task, tasks.len()))
            .collect();
        scheduler.timers = timers
            .iter()
            .map(|timer| scheduler.declare_timer(b, timer))
            .collect();
        for task in scheduler.tasks.indices() {
            scheduler.define_task_procedures(b, task);
        }
        scheduler.define_refresh(b);
        scheduler
    }

    fn declare_task(&self, b: &mut Builder, setup: &TaskSetup, tasks: usize) -> Task {
        let waits = declare_waits(b, &setup.calls);
        let calls_of = |operation| {
            setup
                .calls
                .iter()
                .filter(move |call| Operation::of(call.service) == operation)
        };
        let mutexes: BTreeSet<ObjectIndex> = calls_of(OnObject(ObjectCall::Lock))
            .flat_map(|call| call.objects.iter().copied())
            .collect();
        let bases = if self.uses(OnTask(TaskCall::ChangePriority)) {
            Interval::new(1, self.limits.task_priority)
        } else {
            Interval::only(setup.priority)
        };
        let is_raised = mutexes
            .iter()
            .any(|&mutex| self.objects[mutex].declared.protocol != Protocol::None);
        let priorities = if is_raised {
            Interval::new(1, bases.high)
        } else {
            bases
        };
        let priority = b.scalar(priorities, setup.priority);
        let if_called = |call, most: i64| if self.uses(OnTask(call)) { most } else { 0 };
        let is_timed = setup
            .calls
            .iter()
            .any(|call| call.service.waiting == Waiting::Timed);
        let held = |position: usize| {
            let waiting = setup.calls.iter().filter(|call| call.service.may_block());
            let values = waiting.filter_map(|call| call.values.get(position).copied());
            let varying = values.filter(|values| values.constant().is_none());
            varying.fold(Interval::only(0), Interval::union)
        };
        Task {
            name: setup.name.clone(),
            id: setup.id,
            initial_priority: setup.priority,
            autostart: setup.autostart,
            status: b.counter((FIRST_WAIT + waits.len() - 1) as i64),
            rank: b.counter(tasks as i64 - 1),
            priority,
            base_priority: if is_raised {
                b.scalar(bases, setup.priority)
            } else {
                priority
            },
            suspensions: b.counter(if_called(TaskCall::Suspend, self.limits.suspensions)),
            activations: b.counter(if_called(TaskCall::Activate, self.limits.activations)),
            wakeups: b.counter(if_called(TaskCall::Wake, self.limits.wakeups)),
            deleted: b.counter(if_called(TaskCall::DeleteTask, 1)),
            keeps_processor: b.counter(
                calls_of(System(SystemCall::DisableDispatch))
                    .next()
                    .is_some(),
            ),
            timer: b.counter(if is_timed { 1 << 31 } else { 0_i64 }),
            arguments: [0, 1].map(|position| b.scalar(held(position), 0)),
            owns: mutexes
                .into_iter()
                .map(|mutex| (mutex, b.counter(1)))
                .collect(),
            waits,
            restart: b.declare(),
            activate: b.declare(),
            terminate: b.declare(),
        }
    }

    fn declare_timer(&self, b: &mut Builder, setup: &TimerSetup) -> HandlerTimer {
        let period = setup.period.unwrap_or_default();
        let countdown = if self.has_clock {
            let first = if period.phase == 0 {
                period.ticks
            } else {
                period.phase
            };
            b.scalar(
                Interval::new(0, i32::MAX.into()),
                if setup.autostart { first } else { 0 },
            )
        } else {
            b.counter(0)
        };
        let is_due = setup.autostart && (period.phase == 0 || !self.has_clock);
        let has_jitter = self.has_clock && period.jitter > 0;
        HandlerTimer {
            countdown,
            pending: b.scalar(Interval::BOOL, (is_due && !has_jitter).into()),
            period: period.ticks,
            jitter: has_jitter.then(|| Jitter {
                ticks: period.jitter,
                is_late: b.scalar(Interval::BOOL, is_due.into()),
            }),
        }
    }
}

fn declare_waits(b: &mut Builder, calls: &[CallSetup]) -> Vec<Wait> {
    let mut waits = Vec::new();
    for call in calls.iter().filter(|call| call.service.may_block()) {
        let operation = Operation::of(call.service);
        let on_objects =
            |queue: fn(ObjectIndex) -> Queue| call.objects.iter().copied().map(queue).collect();
        let queues: Vec<Queue> = match operation {
            System(SystemCall::Sleep) => vec![Queue::Sleep],
            System(SystemCall::Delay) => vec![Queue::Delay],
            OnObject(_) if call.service.sends() => on_objects(Queue::Senders),
            OnObject(_) => on_objects(Queue::Waiters),
            System(_) | OnTask(_) | Operation::OnTimer(_) => {
                unreachable!("`{}` has no queue to wait in", call.service.name)
            }
        };
        waits.extend(queues.into_iter().map(|queue| Wait {
            call: call.index,
            operation,
            is_timed: call.service.waiting == Waiting::Timed,
            queue,
            arguments: call.values.iter().map(|values| values.constant()).collect(),
            resume: b.declare(),
            result: b.temp(RESULTS),
            release: b.declare(),
        }));
    }
    waits.sort_by_key(|wait| wait.queue);
    waits
}

impl Object {
    fn declare(
        b: &mut Builder,
        declared: ObjectSetup,
        operations: &HashSet<Operation>,
        limits: Limits,
    ) -> Self {
        let is_flag = declared.kind == KernelKind::Eventflag;
        let most = if is_flag {
            Interval::UINT32.high
        } else {
            declared.capacity
        };
        let is_queue = matches!(declared.kind, KernelKind::Dataqueue | KernelKind::Mailbox)
            && declared.capacity > 0;
        let cells = if is_queue {
            declared.capacity as usize
        } else {
            0
        };
        let is_by_priority = is_queue && declared.message_order == Order::Priority;
        let lowest = if is_by_priority {
            limits.message_priority
        } else {
            1
        };
        let may_be_missing =
            !declared.created || operations.contains(&OnObject(ObjectCall::Delete));
        Self {
            count: b.scalar(Interval::new(0, most), declared.initial),
            values: b.cells(
                if is_queue {
                    declared.values
                } else {
                    Interval::only(0)
                },
                cells,
            ),
            priorities: b.cells(Interval::new(1, lowest), cells),
            missing: b.scalar(
                Interval::new(0, may_be_missing.into()),
                (!declared.created).into(),
            ),
            handed: b.temp(if is_flag {
                Interval::UINT32
            } else {
                declared.values
            }),
            declared,
        }
    }
}
