//! The ways in which tasks, handlers and the clock can step.

use super::Generator;
use super::code::Tail;
use super::expression::Scope;
use super::layout::Node;
use super::value::{Value, all, any, not};
use crate::compile::machine::{
    Behaviour, CallSite, Event, Expr, GuardedStep, Handler, Stmt, TimedState, visit,
};
use crate::lang::BinaryOp;
use crate::rtos::{Effect, Period, Waiting};

/// One option of a proctype.
#[derive(Clone)]
pub struct Move {
    pub guard: String,
    /// When fairness covers it.
    pub owed: String,
    pub holds_clock: String,
    pub body: Vec<Node>,
}

/// Whether fairness covers a step.
#[derive(Clone, Copy)]
pub enum Duty {
    Owed,
    Optional,
}

impl Duty {
    /// Nothing may count on a step that rests on abstracted text.
    pub fn of(step: &GuardedStep) -> Self {
        if step.certain {
            Self::Owed
        } else {
            Self::Optional
        }
    }
}

/// Something that the clock counts.
pub struct Counter {
    pub is_counting: String,
    pub tick: Vec<Node>,
}

impl Move {
    /// One that is never owed, and lets time pass.
    pub fn optional(guard: String, body: Vec<Node>) -> Self {
        Self {
            guard,
            owed: "false".into(),
            holds_clock: "false".into(),
            body,
        }
    }

    /// One that must be taken before time passes.
    fn pressing(guard: String, body: Vec<Node>) -> Self {
        Self {
            owed: guard.clone(),
            holds_clock: guard.clone(),
            guard,
            body,
        }
    }
}

impl Scope<'_> {
    pub fn guard(&self, step: &GuardedStep) -> Value {
        let at = step
            .at
            .map(|node| Expr::read(self.class().control).binary(BinaryOp::Eq, Expr::Const(node)));
        let mut repeats_it = false;
        let mut first = &step.guard;
        while let Expr::Binary(BinaryOp::And, left, right) = first {
            repeats_it |= Some(&**right) == at.as_ref();
            first = left;
        }
        let at = at.filter(|at| !repeats_it && first != at);
        self.value(&Expr::all(at.into_iter().chain([step.guard.clone()])))
    }

    pub fn body(&self, step: &GuardedStep) -> Vec<Node> {
        self.guard(step)
            .guarding(self.block(&step.body, Tail::Nothing))
    }

    /// Puts what the step does on the diagram before its body.
    pub fn titled(&self, step: &GuardedStep, body: Vec<Node>) -> Vec<Node> {
        let class = self.class();
        let mut titles = Vec::new();
        visit(&step.body, &mut |stmt| match stmt {
            Stmt::Event(Event::Fire(edge)) => titles.push(format!(
                "{}  {}",
                class.edge_name(*edge),
                class.edges[*edge].label
            )),
            Stmt::Event(Event::RunEntry(vertex)) => {
                titles.push(format!("entry of {}", class.vertices[*vertex].name))
            }
            Stmt::Event(Event::Continue) => {
                titles.push("the rest of an action that was cut".into())
            }
            _ => {}
        });
        titles.into_iter().map(Node::Comment).chain(body).collect()
    }

    pub fn step(&self, step: &GuardedStep, may_try: &str, duty: Duty, holds_clock: &str) -> Move {
        let guard = all([may_try.to_owned(), self.guard(step).enables()]);
        Move {
            owed: match duty {
                Duty::Owed => guard.clone(),
                Duty::Optional => "false".into(),
            },
            holds_clock: all([
                may_try.to_owned(),
                self.guard(step).holds(),
                holds_clock.to_owned(),
            ]),
            guard,
            body: self.titled(step, self.body(step)),
        }
    }

    /// The ticks that it has run in its state, and the least and the most that it must.
    fn duration(&self) -> Option<[String; 3]> {
        let duration = self
            .class()
            .duration
            .as_ref()
            .filter(|_| self.generator.machine.ticks)?;
        // An inner state comes later, and so wins.
        let bound = |pick: fn(i64, i64) -> i64| {
            let choose = |outer, state: &TimedState| {
                format!(
                    "({} -> {} : {outer})",
                    self.holds(&self.class().vertices[state.vertex].active),
                    pick(state.least, state.most)
                )
            };
            duration.states.iter().fold("0".to_owned(), choose)
        };
        Some([
            self.variable(duration.spent),
            bound(|least, _| least),
            bound(|_, most| most),
        ])
    }

    pub fn has_processor(&self) -> String {
        match &self.class().behaviour {
            Behaviour::Task(_) => all([
                format!("running == {}", self.task()),
                not(&self.generator.is_serving_from(0)),
            ]),
            Behaviour::Handler(Handler {
                level: Some(level),
                serving,
                ..
            }) => all([
                self.holds(serving),
                not(&self.generator.is_serving_from(level + 1)),
            ]),
            _ => "false".into(),
        }
    }

    /// Set while its work has ended on this very tick, and no time event of the tick has been
    /// handled.
    pub fn ahead_of_tick(&self) -> Option<String> {
        (self.class().task().is_some() && self.duration().is_some()).then(|| self.own("ahead"))
    }

    /// Whether a task that has the processor need not wait for the kernel to handle the tick.
    pub fn is_past_tick(&self) -> String {
        any(self
            .ahead_of_tick()
            .into_iter()
            .chain([not(&self.generator.has_time_event())]))
    }

    /// Before a tick, and after it.
    pub fn note_end_of_work(&self) -> Option<[Node; 2]> {
        let ahead = self.ahead_of_tick()?;
        let [spent, least, most] = self.duration()?;
        let works = all([self.has_processor(), format!("{spent} < {most}")]);
        let has_ended = all([
            ahead.clone(),
            format!("{spent} >= {least}"),
            self.generator.has_time_event(),
        ]);
        Some([works, has_ended].map(|value| Node::line(format!("{ahead} = ({value})"))))
    }

    /// The steps of whoever has the processor. They hold the clock, but for the time that a
    /// `duration` allows.
    pub fn running_moves(&self, has_processor: &str) -> Vec<Move> {
        let (has_run_enough, is_overdue) = self
            .duration()
            .map_or(("true".into(), "true".into()), |[spent, least, most]| {
                (format!("{spent} >= {least}"), format!("{spent} >= {most}"))
            });
        let may_try = all([has_processor.to_owned(), has_run_enough]);
        let holds = |step: &GuardedStep| if step.certain { &is_overdue } else { "false" };
        self.class()
            .steps
            .iter()
            .map(|step| self.step(step, &may_try, Duty::of(step), holds(step)))
            .collect()
    }

    pub fn has_timeouts(&self) -> bool {
        self.generator.calls.iter().any(|CallSite { class, call }| {
            Some(*class) == self.class && call.service.waiting == Waiting::Timed
        })
    }

    /// The end of a task's timeout, which is a step of that task.
    pub fn expiry(&self) -> Option<Move> {
        let expire = Node::heavy(
            format!("expire({})", self.task()),
            self.generator.weight_of(Effect::CancelsWaits),
        );
        let is_due = format!("is_due({}) && interruptible", self.task());
        self.has_timeouts().then(|| {
            Move::pressing(is_due, vec![expire]).starting_with(self.generator.begin_time_event())
        })
    }

    /// The ticks until an interrupt may fire again, and its `min_interval`.
    pub fn holdoff(&self) -> Option<(String, i64)> {
        let ticks = self.class().min_interval()?;
        (self.generator.machine.ticks).then(|| (self.own("holdoff"), ticks))
    }

    /// The ticks at which a firing with jitter can still fall due; 0 if none is to.
    pub fn chances(&self) -> Option<String> {
        (self.generator.machine.ticks && self.class().has_jitter()).then(|| self.own("chances"))
    }

    /// Spends one of `chances`. The last cannot be passed up.
    pub fn take_chance(&self) -> Option<Node> {
        let chances = self.chances()?;
        let due = format!("{} = true; {chances} = 0", self.own("pending"));
        let choice = Node::any_of(vec![
            ("true".into(), vec![Node::heavy(due, 2)]),
            (
                format!("{chances} > 1"),
                vec![Node::line(format!("{chances}--"))],
            ),
        ]);
        Some(Node::when(format!("{chances} > 0"), vec![choice]))
    }

    pub fn handler_moves(&self, handler: &Handler) -> Vec<Move> {
        let is_timed = self.class().is_timed_handler();
        let steps = &self.class().steps;
        let is_masked = handler.level.map_or("false".into(), |level| {
            self.generator.is_serving_from(level)
        });
        let may_fire = all([
            "interruptible".into(),
            not(&is_masked),
            if is_timed {
                self.own("pending")
            } else {
                "true".into()
            },
            self.holdoff()
                .map_or("true".into(), |(timer, _)| format!("{timer} == 0")),
        ]);
        let hold_off = self
            .holdoff()
            .map(|(timer, ticks)| Node::line(format!("{timer} = {ticks}")));
        // Without a clock, a period is always due.
        let uses_up = is_timed && (self.generator.machine.ticks || handler.period.is_none());
        let use_up = uses_up.then(|| {
            [
                vec![Node::line(format!("{} = false", self.own("pending")))],
                self.generator.begin_time_event(),
            ]
            .concat()
        });
        let fire = |step: &GuardedStep| {
            let duty = if handler.fair || is_timed {
                Duty::of(step)
            } else {
                Duty::Optional
            };
            self.step(step, &may_fire, duty, "false")
                .starting_with(use_up.clone().unwrap_or_default())
                .starting_with(hold_off.clone())
        };
        let mut moves: Vec<Move> = steps.iter().map(fire).collect();
        if handler.level.is_some() {
            moves.extend(self.running_moves(&self.has_processor()));
        }
        // Returning from an interrupt restores the interrupt mask.
        let unlock = Node::line(format!(
            "cpu_locked = {}",
            all(["cpu_locked".into(), self.holds(&handler.serving)])
        ));
        for firing in &mut moves {
            firing.body.extend(
                self.generator
                    .machine
                    .has_call(Effect::MasksInterrupts)
                    .then(|| unlock.clone()),
            );
        }
        let mut moves: Vec<Move> = moves
            .into_iter()
            .map(|firing| firing.starting_with([Node::line("enter_handler()")]))
            .collect();
        if let Some(use_up) = use_up {
            let fires = any(steps
                .iter()
                .filter(|step| step.certain)
                .map(|step| self.guard(step).holds()));
            let skip = [
                vec![Node::Comment(
                    "no guard holds, so this firing is skipped".into(),
                )],
                use_up,
            ]
            .concat();
            moves.push(Move {
                holds_clock: may_fire.clone(),
                ..Move::pressing(all([may_fire, not(&fires)]), skip)
            });
        }
        moves
    }

    pub fn counters(&self) -> Vec<Counter> {
        let countdown = |timer: &str, lowest: i64| Counter {
            is_counting: format!("{timer} > {lowest}"),
            tick: vec![Node::line(format!("{timer}--"))],
        };
        let class = self.class();
        let mut counters = Vec::new();
        for timer in class.timers() {
            counters.push(countdown(&self.variable(timer.variable), 0));
        }
        if self.has_timeouts() {
            counters.push(countdown(&format!("tcb[{}].timer", self.task()), 1));
        }
        if class.is_timed_handler() {
            let timer = self.own("countdown");
            let period = class.handler().and_then(|handler| handler.period);
            let Period { ticks, jitter, .. } = period.unwrap_or_default();
            let on_time = match self.chances() {
                Some(chances) => format!("{chances} = {}", jitter + 1),
                None => format!("{} = true", self.own("pending")),
            };
            let due = Node::heavy(format!("{on_time}; {timer} = {ticks}"), 2);
            let mut counter = countdown(&timer, 0);
            counter
                .tick
                .push(Node::when(format!("{timer} == 0"), vec![due]));
            counter.tick.extend(self.take_chance());
            counters.push(counter);
        }
        counters.extend(self.holdoff().map(|(timer, _)| countdown(&timer, 0)));
        if let Some([spent, _, most]) = self.duration() {
            counters.push(Counter {
                is_counting: all([self.has_processor(), format!("{spent} < {most}")]),
                tick: vec![Node::line(format!("{spent}++"))],
            });
        }
        counters
    }
}

impl Move {
    /// Puts statements first in its body, but after its title.
    pub fn starting_with(mut self, nodes: impl IntoIterator<Item = Node>) -> Self {
        let titles = self
            .body
            .iter()
            .take_while(|node| matches!(node, Node::Comment(_)))
            .count();
        self.body.splice(titles..titles, nodes);
        self
    }
}

impl Generator<'_> {
    /// Whether the kernel's clock has something to handle before tasks go on.
    fn has_time_event(&self) -> String {
        let waits = self
            .objects()
            .filter(Scope::has_timeouts)
            .map(|scope| format!("is_due({})", scope.task()));
        let handlers = self
            .objects()
            .filter(|scope| scope.class().is_timed_handler());
        let is_due = any(waits.chain(handlers.map(|scope| scope.own("pending"))));
        self.define(
            "has_time_event",
            &all([
                self.machine.ticks.to_string(),
                "interruptible".into(),
                is_due,
            ]),
        )
    }

    fn begin_time_event(&self) -> Vec<Node> {
        self.objects()
            .filter_map(|scope| scope.ahead_of_tick())
            .map(|ahead| Node::line(format!("{ahead} = false")))
            .collect()
    }

    /// Whether a handler of at least this level is in the middle of its run.
    fn is_serving_from(&self, level: i64) -> String {
        let serving = |scope: Scope| {
            let handler = scope
                .class()
                .handler()
                .filter(|handler| handler.level.is_some_and(|own| own >= level))?;
            Some(scope.holds(&handler.serving))
        };
        any(self.objects().filter_map(serving))
    }
}
