//! Declares classes, each with the fields that its stereotype has.

use std::collections::HashMap;

use super::Compiler;
use super::declarations::{MAX_PRIORITY, MAX_QUEUE, TICKS, duplicate};
use super::scope::{Symbol, UNKNOWN_NAME, element_site};
use super::types::field;
use crate::compile::machine::{Behaviour, Class, Handler, Process, Site, Storage, Task};
use crate::lang::Interval;
use crate::model::diagnostic::Diagnostic;
use crate::model::{self, Stereotype};
use crate::rtos::Period;

impl Compiler<'_> {
    pub(super) fn declare_class(&mut self, class: &model::Class) {
        let element = &element_site(&class.name, class.origin.location.as_ref());
        let number = self.machine.classes.next_idx();
        let stereotype = class.stereotype.unwrap_or_default();
        let instances = self.instances(&class.instances, element);
        if class.name.is_empty() {
            let message = "a class needs a `name`";
            self.report(element.mark(Diagnostic::error("model::missing-field", message)));
        }
        self.declare(&class.name, Symbol::Class(number), element);
        self.check_class_fields(class, stereotype, element);
        let behaviour = self.behaviour(class, stereotype, instances, element);
        let name = class.name.clone();
        self.machine.classes.push(Class {
            name,
            stereotype,
            instances,
            selected: true,
            behaviour,
            ..Class::default()
        });
        let mut attributes = HashMap::new();
        for attribute in &class.attributes {
            let location = attribute
                .origin
                .location
                .as_ref()
                .or(class.origin.location.as_ref());
            let element = element_site(&format!("{}.{}", class.name, attribute.name), location);
            let symbol =
                self.declare_variable(attribute, &element, Storage::Attribute(number), instances);
            self.lint_attribute(attribute, instances, &element);
            if attributes.insert(attribute.name.clone(), symbol).is_some() {
                self.report(duplicate(&attribute.name, &element));
            }
        }
        self.attributes.push(attributes);
    }

    fn behaviour(
        &mut self,
        class: &model::Class,
        stereotype: Stereotype,
        instances: usize,
        element: &Site,
    ) -> Behaviour {
        let autostart = class.autostart.unwrap_or(true);
        match stereotype {
            Stereotype::Process => {
                let queue = self.setting(
                    field("queue", &class.queue, element),
                    4,
                    Interval::new(0, MAX_QUEUE),
                );
                Behaviour::Process(Process {
                    queue: queue as usize,
                    ..Process::default()
                })
            }
            Stereotype::Task => {
                let priority = |instance| super::types::Field {
                    instance,
                    ..field("priority", &class.priority, element)
                };
                let allowed = Interval::new(1, MAX_PRIORITY);
                let priorities = (0..instances)
                    .map(|id| self.setting(priority(Some(id)), 1, allowed))
                    .collect();
                Behaviour::Task(Task {
                    priorities,
                    autostart,
                    ..Task::default()
                })
            }
            Stereotype::Interrupt | Stereotype::Cyclic | Stereotype::Alarm => {
                let period = self.setting(
                    field("period", &class.period, element),
                    0,
                    Interval::new(1, TICKS.high),
                );
                let phase = self.setting(field("phase", &class.phase, element), period, TICKS);
                if stereotype == Stereotype::Cyclic && class.period.is_none() {
                    let message = "a cyclic handler needs a `period`";
                    self.report(element.mark(Diagnostic::error("model::missing-field", message)));
                }
                let jitter = self.jitter(class, stereotype, period, element);
                let min_interval = self.min_interval(class, stereotype, element);
                let level = self.setting(
                    field("level", &class.level, element),
                    0,
                    Interval::new(1, MAX_PRIORITY),
                );
                Behaviour::Handler(Handler {
                    fair: class.fair.unwrap_or(false),
                    period: (period > 0 && stereotype != Stereotype::Alarm).then_some(Period {
                        ticks: period,
                        phase,
                        jitter,
                    }),
                    min_interval,
                    autostart: stereotype == Stereotype::Interrupt
                        || (stereotype == Stereotype::Cyclic && autostart),
                    level: (level > 0).then_some(level),
                    ..Handler::default()
                })
            }
        }
    }

    fn jitter(
        &mut self,
        class: &model::Class,
        stereotype: Stereotype,
        period: i64,
        element: &Site,
    ) -> i64 {
        if period == 0 || stereotype == Stereotype::Alarm {
            return 0;
        }
        let jitter = self.setting(field("jitter", &class.jitter, element), 0, TICKS);
        if jitter < period {
            return jitter;
        }
        let message = format!("`jitter` is {jitter}, but must be less than the `period`, {period}");
        let help = "each firing must be due before the next can be; for firings that may come at \
                    any time, give a `min_interval` and no `period`";
        let error = Diagnostic::error("model::bad-value", message).with_help(help);
        self.report(element.mark(error));
        0
    }

    fn min_interval(
        &mut self,
        class: &model::Class,
        stereotype: Stereotype,
        element: &Site,
    ) -> Option<i64> {
        if stereotype != Stereotype::Interrupt || class.min_interval.is_none() {
            return None;
        }
        // Ignoring either would leave out runs that the user may have meant.
        if class.period.is_some() {
            let message = "an interrupt has a `period` or a `min_interval`, but not both";
            let help = "keep `min_interval` if it may fire at any time, or never; for a period \
                        that is not kept exactly, give a `jitter`";
            let error = Diagnostic::error("model::bad-value", message).with_help(help);
            self.report(element.mark(error));
            return None;
        }
        let ticks = self.setting(
            field("min_interval", &class.min_interval, element),
            0,
            TICKS,
        );
        (ticks > 0).then_some(ticks)
    }

    fn check_class_fields(&mut self, class: &model::Class, stereotype: Stereotype, element: &Site) {
        use Stereotype::*;
        let fields: [(&str, bool, &[Stereotype]); 10] = [
            ("priority", class.priority.is_some(), &[Task]),
            ("autostart", class.autostart.is_some(), &[Task, Cyclic]),
            ("inbox", class.inbox.is_some(), &[Task]),
            ("queue", class.queue.is_some(), &[Process]),
            ("fair", class.fair.is_some(), &[Interrupt]),
            ("period", class.period.is_some(), &[Interrupt, Cyclic]),
            ("phase", class.phase.is_some(), &[Interrupt, Cyclic]),
            ("jitter", class.jitter.is_some(), &[Interrupt, Cyclic]),
            ("min_interval", class.min_interval.is_some(), &[Interrupt]),
            ("level", class.level.is_some(), &[Interrupt, Cyclic, Alarm]),
        ];
        let misplaced = fields
            .iter()
            .filter(|(_, given, kinds)| *given && !kinds.contains(&stereotype));
        self.ignore_fields(
            misplaced.map(|&(name, ..)| name),
            &format!("{stereotype:?}"),
            element,
        );
        if stereotype == Interrupt && class.period.is_none() {
            let of_period = [("phase", &class.phase), ("jitter", &class.jitter)];
            let given = of_period.iter().filter(|(_, value)| value.is_some());
            let on = "interrupt, which has no `period`";
            self.ignore_fields(given.map(|&(name, _)| name), on, element);
        }
    }

    pub(super) fn select_classes(&mut self) {
        let Some(selected) = self.options.classes.clone() else {
            return;
        };
        for class in &mut self.machine.classes {
            class.selected = selected.contains(&class.name);
        }
        let known = || self.model.classes.iter().map(|class| class.name.as_str());
        let unknown = selected
            .iter()
            .filter(|name| !known().any(|known| known == *name));
        for name in unknown {
            let message = format!("`classes` names `{name}`, which is no class of the model");
            let error = Diagnostic::error(UNKNOWN_NAME, message);
            self.diagnostics.push(error.suggesting(name, known()));
        }
        if selected.is_empty() {
            let message = "`classes` selects no class";
            self.report(Diagnostic::error("model::bad-value", message));
        }
    }
}
