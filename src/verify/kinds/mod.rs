//! The kinds of item. Each is the value of one field of an item, and one place says how it is
//! written, what the engines are asked, and what its result adds.

mod basic;
mod pattern;
mod refines;
mod timing;

pub use basic::{Check, Invariant, Ltl, Reachable};
use indexmap::IndexMap;
pub use pattern::*;
pub use refines::Refines;
pub use timing::{Deadline, WorstCase};

use super::judgement::Judgement;
use crate::compile::machine::{Goal, Machine, Property};
use crate::compile::uml::{Compiler, PropertyText};
use crate::engine::Run;
use crate::model::Model;
use crate::model::diagnostic::{Diagnostic, Location};
use crate::model::results::ItemResult;

/// Registers each kind under its field. The project file, its schema and the flags of `item add`
/// all follow from this list, which it passes to the macro `$then`.
macro_rules! with_kinds {
    ($then:ident) => {
        $then! {
            check: Check,
            /// An expression that is true in every reachable state.
            invariant: Invariant,
            /// An expression that is true in some reachable state.
            reachable: Reachable,
            /// A formula that every fair run satisfies.
            ltl: Ltl,
            deadline: Deadline,
            worst_case: WorstCase,
            /// A class whose state machine allows every trace of the design.
            refines: Refines,
            /// An expression that is true in no reachable state.
            never: Never,
            /// An expression that is true in every reachable state.
            always: Always,
            /// An expression that comes true on every fair run.
            eventually: Eventually,
            /// Whenever the first is true, the second is true then or later.
            leads_to: LeadsTo,
            /// The second is not true before the first has been.
            precedes: Precedes,
            /// Two or more expressions, of which at most one is true at a time.
            exclusive: Exclusive,
            /// A task that gets to run whenever it is ready.
            no_starvation: NoStarvation,
            /// A task. While it waits for a mutex, no lower task runs in place of the owner.
            no_inversion: NoInversion,
            /// A mailbox, data queue or signal, of which every message is received.
            received: Received,
            /// A mailbox, data queue or signal, of which no message is refused, overwritten or
            /// discarded.
            none_dropped: NoneDropped,
            /// A mailbox, data queue or signal whose messages are received in the order sent.
            in_order: InOrder,
        }
    };
}
pub(super) use with_kinds;

macro_rules! flags {
    ($($(#[$doc:meta])* $field:ident: $kind:ident,)*) => {
        /// Each kind's field, and its flag. An item has exactly one of these fields.
        pub fn fields() -> Vec<(&'static str, Flag)> {
            vec![$((stringify!($field), <$kind as Question>::flag())),*]
        }
    };
}
with_kinds!(flags);

/// What an item asks. A kind that stands for a formula need only be a [`Pattern`].
pub trait Question {
    fn flag() -> Flag
    where
        Self: Sized;

    /// What is asked, for people to read.
    fn property(&self, model: &Model) -> String;

    fn goal(&self, resolver: &mut Resolver<'_, '_>) -> Result<Goal, Diagnostic>;

    /// What an item without a name is called, if not by its field.
    fn default_name(&self) -> Option<&'static str> {
        None
    }

    /// What is wrong with it, whatever the model.
    fn flaw(&self) -> Option<&'static str> {
        None
    }

    fn takes_assumption(&self) -> bool {
        false
    }

    /// The class that it takes as a specification, and so out of the design.
    fn specification(&self) -> Option<&str> {
        None
    }

    fn vacuity(&self) -> Vacuity {
        Vacuity::AnyPart
    }

    /// The part to show of a run on which the goal's observer, in this cell, sees a failure.
    fn trim(&self, run: Run, _observer_cell: usize) -> Run {
        run
    }

    /// Rewords the result, or adds caveats to it, whichever engine decided.
    fn word(&self, _result: &mut ItemResult, _machine: &Machine) {}

    /// For a kind that needs several searches, for goals of its own choosing. With `None`, `goal`
    /// is decided once, in a search that other items may share.
    fn answer(
        &self,
        _goal: &Goal,
        _decide: Decide<'_>,
    ) -> Option<Result<Judgement, Box<Diagnostic>>> {
        None
    }
}

/// Decides a goal under the item's options.
pub type Decide<'d> = &'d dyn Fn(&Goal) -> Result<Judgement, Box<Diagnostic>>;

/// The parts of a formula that are reported if they never matter.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Vacuity {
    AnyPart,
    /// In a design that goes round and round, a response comes anyway. For a pattern that is no
    /// slip.
    OnlyPremises,
}

/// How `item add` and `item set` take a kind.
pub struct Flag {
    pub help: &'static str,
    pub values: Values,
}

/// What follows a flag, and what the field then holds. The names are those that the help shows.
#[derive(Clone, Copy)]
pub enum Values {
    Text(&'static str),
    Keyword(&'static str, &'static [&'static str]),
    /// A list with one text for each name.
    List(&'static [&'static str]),
    /// A list of two or more texts.
    Several(&'static str),
    Table(&'static [Key]),
}

/// An entry of `Values::Table`.
pub struct Key {
    pub field: &'static str,
    pub name: &'static str,
    /// It is a number or a constant, not an expression.
    pub is_number: bool,
}

/// Resolves one item's texts against a compiled model.
pub struct Resolver<'r, 'm> {
    pub compiler: &'r mut Compiler<'m>,
    pub model: &'r Model,
    pub item: &'r str,
    pub location: Option<&'r Location>,
    pub assume: Option<&'r str>,
    pub visible: &'r IndexMap<String, String>,
}

impl Resolver<'_, '_> {
    /// So that an error in it is shown on the item.
    pub fn placed(&self, text: &str) -> PropertyText {
        PropertyText {
            text: text.to_owned(),
            item: self.item.to_owned(),
            location: self.location.cloned(),
        }
    }

    pub fn assumption(&mut self) -> Result<Option<Property>, Diagnostic> {
        let text = self.assume.map(|text| self.placed(text));
        text.map(|text| self.compiler.property(&text)).transpose()
    }
}

/// Declares a kind whose field holds a plain value.
macro_rules! written_as {
    ($($kind:ident($value:ty);)*) => {$(
        #[derive(Clone, Debug, PartialEq)]
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(transparent)]
        pub struct $kind(pub $value);
    )*};
}
use written_as;
