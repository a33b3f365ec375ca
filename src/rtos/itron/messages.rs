//! Data queues and mailboxes.

use super::constants::{E_ILUSE, E_NOMEM, E_OK, E_PAR};
use super::queues::Queue;
use super::routines::Routine;
use super::scheduler::{ItronScheduler, Object};
use super::serve::Call;
use crate::lang::Interval;
use crate::model::Order;
use crate::program::{Builder, Expr};
use crate::rtos::tracker::WITH_SENDER;
use crate::rtos::{Departure, ObjectIndex};

impl Object {
    fn is_full(&self) -> Expr {
        self.count.get().ge(self.declared.capacity)
    }

    fn append(&self, b: &mut Builder, value: &Expr) {
        b.store_at(self.values, self.count, value);
        b.add(self.count, 1);
    }

    /// Behind all values of the same or a higher priority. Gives its position.
    fn insert(&self, b: &mut Builder, value: &Expr, priority: &Expr) -> Expr {
        let position = b.temp_from(Interval::below(self.values.length), self.count);
        let before = (position.get() - 1).confined(position.range);
        b.repeat_while(
            position.get().and(self.priorities.at(&before).gt(priority)),
            |b| {
                [self.values, self.priorities]
                    .into_iter()
                    .for_each(|cells| b.store_at(cells, position, cells.at(&before)));
                b.set(position, &before);
            },
        );
        b.store_at(self.values, position, value);
        b.store_at(self.priorities, position, priority);
        b.add(self.count, 1);
        position.get()
    }

    fn remove_first(&self, b: &mut Builder) {
        [self.values, self.priorities]
            .into_iter()
            .for_each(|cells| b.remove_cell(cells, &0.into(), &self.count.get()));
        b.add(self.count, -1);
    }
}

impl ItronScheduler {
    /// Ends the call if a task waits for the value.
    fn hand_to_receiver(&self, b: &mut Builder, call: &Call<'_>, index: ObjectIndex) {
        let queue = Queue::Waiters(index);
        let has_receiver = self.has_waiter(b, queue);
        b.when(has_receiver, |b| {
            b.set(self.objects[index].handed, &call.values[0]);
            self.perform(b, Routine::ReleaseReceiver(index), [], |b, []| {
                self.with_head(b, queue, |b, receiver| {
                    self.release(b, receiver, Some(queue), E_OK)
                });
            });
            call.finish(b, E_OK);
        });
    }

    pub fn send_data(&self, b: &mut Builder, call: &Call<'_>, index: ObjectIndex) {
        self.hand_to_receiver(b, call, index);
        b.when(self.objects[index].is_full(), |b| {
            self.wait(b, call, Queue::Senders(index))
        });
        self.queue_data(b, call, index);
    }

    pub fn force_send_data(&self, b: &mut Builder, call: &Call<'_>, index: ObjectIndex) {
        let queue = &self.objects[index];
        call.fail_if(b, queue.declared.capacity == 0, E_ILUSE);
        self.hand_to_receiver(b, call, index);
        b.when(queue.is_full(), |b| {
            queue.remove_first(b);
            self.track(index, |tracker, tracked| {
                tracker.drop_if(b, true);
                tracker.take(b, tracked, &0.into(), Departure::Withdrawn);
            });
        });
        self.queue_data(b, call, index);
    }

    fn queue_data(&self, b: &mut Builder, call: &Call<'_>, index: ObjectIndex) {
        let queue = &self.objects[index];
        self.track(index, |tracker, tracked| {
            tracker.put(b, tracked, &queue.count.get())
        });
        queue.append(b, &call.values[0]);
    }

    pub fn receive_data(&self, b: &mut Builder, call: &Call<'_>, index: ObjectIndex) {
        let queue = &self.objects[index];
        let senders = Queue::Senders(index);
        let is_rendezvous = queue.declared.capacity == 0;
        let is_empty = if is_rendezvous {
            !self.has_waiter(b, senders)
        } else {
            queue.count.is(0)
        };
        b.when(is_empty, |b| self.wait(b, call, Queue::Waiters(index)));
        if !is_rendezvous {
            b.set(call.output, queue.values);
            self.track(index, |tracker, tracked| {
                tracker.take(b, tracked, &0.into(), Departure::Received)
            });
            queue.remove_first(b);
        }
        let value = self.run(b, Routine::AdmitSender(index), [], |b, []| {
            self.admit_sender(b, index)
        });
        b.when(is_rendezvous, |b| b.set(call.output, value));
    }

    /// Releases the first task that waits to send, if any does. At a rendezvous, gives its value.
    fn admit_sender(&self, b: &mut Builder, index: ObjectIndex) -> Expr {
        let queue = &self.objects[index];
        let senders = Queue::Senders(index);
        let is_rendezvous = queue.declared.capacity == 0;
        let taken = b.temp(queue.declared.values);
        self.with_first(b, senders, |b, sender| {
            let value = self.tasks[sender].argument(senders, 0);
            self.track(index, |tracker, tracked| {
                b.store(self.is_serving, 1);
                match is_rendezvous {
                    true => tracker.take(
                        b,
                        tracked,
                        &(WITH_SENDER + sender.index()).into(),
                        Departure::Received,
                    ),
                    false => tracker.admit(b, tracked, sender.index(), &queue.count.get()),
                }
            });
            if is_rendezvous {
                b.set(taken, value)
            } else {
                queue.append(b, &value)
            }
            self.release(b, sender, Some(senders), E_OK);
        });
        taken.get()
    }

    pub fn send_message(&self, b: &mut Builder, call: &Call<'_>, index: ObjectIndex) {
        let mailbox = &self.objects[index];
        let by_priority = mailbox.declared.message_order == Order::Priority;
        let priority = if by_priority {
            call.values[1].clone()
        } else {
            1.into()
        };
        call.fail_if(
            b,
            !priority.within(Interval::new(1, self.limits.message_priority)),
            E_PAR,
        );
        self.hand_to_receiver(b, call, index);
        call.fail_if(b, mailbox.is_full(), E_NOMEM);
        if let Some(pool) = mailbox.declared.pool.map(|pool| &self.objects[pool]) {
            call.fail_if(b, pool.count.is(0).or(pool.missing), E_NOMEM);
            b.add(pool.count, -1);
        }
        let position = if by_priority {
            mailbox.insert(b, &call.values[0], &priority)
        } else {
            mailbox.append(b, &call.values[0]);
            mailbox.count.get() - 1
        };
        self.track(index, |tracker, tracked| tracker.put(b, tracked, &position));
    }

    pub fn receive_message(&self, b: &mut Builder, call: &Call<'_>, index: ObjectIndex) {
        let mailbox = &self.objects[index];
        b.when(mailbox.count.is(0), |b| {
            self.wait(b, call, Queue::Waiters(index))
        });
        b.set(call.output, mailbox.values);
        mailbox.remove_first(b);
        self.track(index, |tracker, tracked| {
            tracker.take(b, tracked, &0.into(), Departure::Received)
        });
        if let Some(pool) = mailbox.declared.pool {
            self.give(b, pool);
        }
    }
}
