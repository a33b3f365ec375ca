//! A process: its queue of signals, and the order in which it looks for something to do.

use super::code::Writer;
use super::steps::{OWED_WORK, StepFrame};
use super::{Design, FaultKind, Note, Object};
use crate::compile::machine::{
    self, Channel, Class, Event, Instance, Machine, Process, Reception, SignalId, SiteId, VarId,
    Visible,
};
use crate::lang::Interval;
use crate::program::{Builder, Expr, StepFacts, Stmt, Temp, Var};
use crate::rtos::Departure;
use crate::search::Label;

pub struct SignalQueue {
    /// The signals that can stand in it. A cell of `kinds` is a position here.
    pub signals: Vec<SignalId>,
    pub count: Var,
    pub kinds: Var,
    /// For each position of a parameter.
    pub arguments: Vec<Var>,
    capacity: usize,
}

impl SignalQueue {
    pub(super) fn declare(b: &mut Builder, machine: &Machine, class: &Class) -> Option<Self> {
        let sent = class
            .receptions()
            .iter()
            .filter(|reception| !reception.from_environment);
        let signals: Vec<SignalId> = sent.map(|reception| reception.signal).collect();
        let capacity = class.process().filter(|_| !signals.is_empty())?.queue;
        let range_at = |position: usize| {
            let parameters = signals
                .iter()
                .filter_map(|&signal| machine.signals[signal].parameters.get(position));
            parameters
                .map(|&parameter| machine.variables[parameter].ty.range)
                .reduce(Interval::union)
        };
        let arguments = (0..)
            .map_while(range_at)
            .map(|range| b.cells(range, capacity))
            .collect();
        let count = b.counter(capacity as i64);
        let kinds = b.cells(Interval::below(signals.len()), capacity);
        Some(Self {
            signals,
            count,
            kinds,
            arguments,
            capacity,
        })
    }

    fn cells(&self) -> impl Iterator<Item = Var> {
        self.arguments.iter().copied().chain([self.kinds])
    }

    pub fn variables(&self) -> impl Iterator<Item = Var> {
        self.cells().chain([self.count])
    }

    fn remove(&self, b: &mut Builder, position: &Expr) {
        for cells in self.cells() {
            b.remove_cell(cells, position, &self.count.get());
        }
        b.add(self.count, -1);
    }
}

impl Writer<'_, '_> {
    pub fn send(
        self,
        b: &mut Builder,
        signal: SignalId,
        arguments: &[machine::Expr],
        receiver: &Instance,
        site: SiteId,
    ) {
        let design = self.design;
        let arguments: Vec<Expr> = arguments
            .iter()
            .map(|argument| self.value(b, argument))
            .collect();
        let to_self = receiver.of == self.me.class_id && *receiver.index == machine::Expr::Id;
        let index = if to_self {
            self.me.instance.into()
        } else {
            self.value(b, &receiver.index)
        };
        let receivers = design.named(receiver.of, &index);
        receivers
            .iter()
            .filter(|_| !to_self)
            .for_each(|receiver| design.distinguish(receiver));
        design.show_with(b, &arguments, |visible| visible == Visible::Signal(signal));
        let instances = receivers.iter().map(|receiver| receiver.instance);
        b.switch(&index, instances, |b, instance| {
            let receiver = design.object(receiver.of, instance);
            design.enqueue(b, receiver, signal, &arguments, site);
        });
    }
}

impl<'m> Design<'m> {
    fn enqueue(
        &self,
        b: &mut Builder,
        to: &Object<'m>,
        signal: SignalId,
        arguments: &[Expr],
        site: SiteId,
    ) {
        let tracker = self.trackers.get(&Channel::Signal(signal));
        if let Some(tracker) = tracker {
            tracker.drop_if(b, to.queue.is_none() && to.class.selected);
        }
        let Some(queue) = &to.queue else { return };
        let receiver = to.actor;
        b.push(Stmt::Sends(receiver));
        self.note(b, Note::Sent { signal, receiver }, arguments.to_vec());
        let is_full = queue.count.get().ge(queue.capacity);
        self.fault_if(
            b,
            is_full,
            FaultKind::QueueOverflow { receiver },
            site,
            None,
        );
        let kind = queue.signals.partition_point(|&other| other < signal);
        b.store_at(queue.kinds, queue.count, kind);
        for (&cells, value) in queue.arguments.iter().zip(arguments) {
            b.store_at(cells, queue.count, value);
        }
        if let Some(tracker) = tracker {
            tracker.put(b, receiver, &queue.count.get());
        }
        b.add(queue.count, 1);
    }

    pub(super) fn process_steps(&self, b: &mut Builder, me: &Object<'m>, process: &'m Process) {
        let busy = b.temp_from(Interval::BOOL, 0);
        self.drawn_steps(b, me, &me.class.steps, &|b, step| {
            let is_pressing = step.certain && (step.urgent || step.timer.is_some());
            let before = &|b: &mut Builder| {
                b.when(step.certain && step.timer.is_none(), |b| b.set(busy, 1));
                b.when(is_pressing, |b| self.hold_clock(b, true.into()));
            };
            let flags = if step.certain { OWED_WORK } else { Label::WORK };
            let frame = StepFrame {
                before,
                ..StepFrame::new(flags | if is_pressing { Label::PRESSING } else { 0 })
            };
            let is_due = step.timer.map_or(true.into(), |timer| {
                self.attribute(me, process.timers[timer].variable).is(1)
            });
            b.when(is_due, |b| self.drawn_step(b, me, step, frame));
        });
        if let Some(queue) = &me.queue {
            self.queued_steps(b, me, queue, busy);
        }
        b.when(!busy.get(), |b| {
            let receptions = process
                .receptions
                .iter()
                .filter(|reception| reception.from_environment);
            for reception in receptions {
                let steps: Vec<_> = reception.steps.iter().collect();
                self.dispatch(b, me, &steps, &|b, step| {
                    self.environment_step(b, me, reception, step)
                });
            }
        });
    }

    fn queued_steps(&self, b: &mut Builder, me: &Object<'m>, queue: &SignalQueue, busy: Temp) {
        let sent: Vec<&Reception> = me
            .class
            .receptions()
            .iter()
            .filter(|reception| !reception.from_environment)
            .collect();
        let take = |b: &mut Builder, position: &Expr| {
            b.switch(&queue.kinds.at(position), 0..sent.len(), |b, kind| {
                self.reception_steps(b, me, sent[kind], position, busy)
            });
        };
        if sent
            .iter()
            .all(|reception| reception.deferred == machine::Expr::FALSE)
        {
            return b.when(queue.count.get().and(!busy.get()), |b| take(b, &0.into()));
        }
        let position = b.temp_from(queue.count.range, 0);
        b.repeat_while(position.get().lt(queue.count).and(!busy.get()), |b| {
            take(b, &position.get());
            b.set(position, position.get() + 1);
        });
    }

    fn parameters(&self, b: &mut Builder, me: &Object<'m>, signal: SignalId) -> Vec<Temp> {
        self.machine.signals[signal]
            .parameters
            .iter()
            .map(|&parameter| self.local(b, me, parameter))
            .collect()
    }

    /// What can be done with the signal at a position of the queue. Unless it stays there, the
    /// process is then busy.
    fn reception_steps(
        &self,
        b: &mut Builder,
        me: &Object<'m>,
        reception: &'m Reception,
        position: &Expr,
        busy: Temp,
    ) {
        let (Some(queue), signal) = (&me.queue, reception.signal) else {
            return;
        };
        let parameters = self.parameters(b, me, signal);
        let load = |b: &mut Builder| {
            parameters
                .iter()
                .zip(&queue.arguments)
                .for_each(|(&parameter, cells)| b.set(parameter, cells.at(position)))
        };
        let take = &|b: &mut Builder| {
            let note = Note::Took {
                signal,
                from_environment: false,
            };
            let arguments = parameters.iter().map(|parameter| parameter.get());
            self.note(b, note, arguments.collect());
            for (channel, tracker) in &self.trackers {
                if let Channel::Signal(_) = channel {
                    tracker.take(b, me.actor, position, Departure::Received);
                }
            }
            queue.remove(b, position);
        };
        load(b);
        let [unmatched, deferred] = [&reception.unmatched, &reception.deferred]
            .map(|expr| self.unchecked(b, Some(me), expr));
        b.set(busy, !unmatched.and(&deferred));
        self.hold_clock(b, busy.get());
        b.when(unmatched.and(!deferred), |b| {
            let facts = StepFacts {
                guard: unmatched.clone(),
                receives: true,
                ..StepFacts::plain(me.actor)
            };
            let flags = OWED_WORK | Label::FUTILE | Label::PRESSING;
            self.object_step(b, me, facts, flags, |b| {
                take(b);
                if let Some(tracker) = self.trackers.get(&Channel::Signal(signal)) {
                    tracker.drop_if(b, true);
                }
                let note = Note::Event {
                    actor: me.actor,
                    event: Event::Discard,
                };
                self.note(b, note, Vec::new());
            });
        });
        self.drawn_steps(b, me, &reception.steps, &|b, step| {
            let flags = if step.certain || reception.deferred == machine::Expr::FALSE {
                OWED_WORK | Label::PRESSING
            } else {
                Label::WORK
            };
            // An action may assign to a parameter, and may run more than once.
            let frame = StepFrame {
                receives: true,
                prepare: &load,
                before: take,
                ..StepFrame::new(flags)
            };
            self.drawn_step(b, me, step, frame);
            load(b);
        });
    }

    fn environment_step(
        &self,
        b: &mut Builder,
        me: &Object<'m>,
        reception: &Reception,
        step: &'m machine::GuardedStep,
    ) {
        let signal = reception.signal;
        let parameters = self.parameters(b, me, signal);
        let is_chosen =
            |parameter: &VarId| reception.chosen.contains(parameter) || self.observer.reads(signal);
        let prepare = &|b: &mut Builder| {
            let tried = parameters
                .iter()
                .zip(&self.machine.signals[signal].parameters);
            for (&parameter, declared) in tried {
                let range = if is_chosen(declared) {
                    parameter.range
                } else {
                    Interval::only(parameter.range.default_value())
                };
                let value = b.choose(range.span() as i64 + 1) + range.low;
                b.set(parameter, value);
            }
        };
        let before = &|b: &mut Builder| {
            let arguments: Vec<Expr> = parameters.iter().map(|parameter| parameter.get()).collect();
            let note = Note::Took {
                signal,
                from_environment: true,
            };
            self.note(b, note, arguments.clone());
            self.show_with(b, &arguments, |visible| visible == Visible::Signal(signal));
        };
        let frame = StepFrame {
            prepare,
            before,
            is_guard_prepared: !reception.chosen.is_empty(),
            ..StepFrame::new(Label::WORK)
        };
        let is_there = step
            .at
            .map_or(true.into(), |node| self.control(me).is(node));
        b.when(is_there, |b| self.drawn_step(b, me, step, frame));
    }
}
