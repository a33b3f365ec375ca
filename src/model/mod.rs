//! Plain data that every layer shares: the design as drawn, its source files, diagnostics and
//! results. Their serde forms are the JSON formats.
//!
//! Importers give a [`Model`], whose guards and actions are still text, and verification gives
//! [`results`]. Nothing here knows what anything means, and it imports no other layer.

pub mod diagnostic;
mod origin;
pub mod results;
pub mod source;
mod state_machine;
pub mod wording;

use std::fmt;

use indexmap::IndexMap;
pub use origin::{Bounds, Note, Origin, Point, Route};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use state_machine::{Region, State, StateKind, Transition, TransitionKind, VertexIndex};

/// The version of the JSON model format.
pub const FORMAT: u32 = 1;

fn current_format() -> u32 {
    FORMAT
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// A multitask design: classes with state machines, and what they share.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Model {
    /// The format's version: 1.
    #[serde(default = "current_format")]
    pub format: u32,
    #[serde(default)]
    pub name: String,
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub constants: IndexMap<String, Number>,
    /// Each enumeration with its literals, which count from 0.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub enums: IndexMap<String, Vec<String>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shared: Vec<Variable>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub signals: Vec<Signal>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub kernel: Vec<KernelObject>,
    #[serde(default)]
    pub classes: Vec<Class>,
}

/// A number, or a constant expression in a string.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected a whole number, or a constant expression in a string"
)]
pub enum Number {
    Integer(i64),
    Bool(bool),
    Expression(String),
}

impl Number {
    /// Reads text from an editor or the command line.
    pub fn from_text(text: &str) -> Self {
        // A leading zero makes it octal, as in an action.
        let text = text.trim();
        let digits = text.trim_start_matches(['-', '+']);
        let decimal = text
            .parse()
            .ok()
            .filter(|_| digits == "0" || !digits.starts_with('0'));
        decimal.map_or_else(|| Self::Expression(text.to_owned()), Self::Integer)
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(value) => value.fmt(f),
            Self::Bool(value) => value.fmt(f),
            Self::Expression(text) => text.fmt(f),
        }
    }
}

/// One value for all elements, or one for each.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected a whole number, a constant expression in a string, or a list of them"
)]
pub enum Initial {
    One(Number),
    Each(Vec<Number>),
}

/// A shared variable, an attribute or a parameter.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Variable {
    pub name: String,
    /// `bool`, `LOW..HIGH`, an enumeration, or an integer type such as `uint8`.
    #[serde(rename = "type", default, skip_serializing_if = "Option::is_none")]
    pub type_name: Option<String>,
    /// Makes an array.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub length: Option<Number>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub initial: Option<Initial>,
    /// Stores are modular, where they would otherwise be a `range` fault.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wrap: Option<bool>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub origin: Origin,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Signal {
    pub name: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parameters: Vec<Variable>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum KernelKind {
    Semaphore,
    Eventflag,
    Dataqueue,
    Mailbox,
    Mutex,
    Mempool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Order {
    #[default]
    Fifo,
    Priority,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Protocol {
    #[default]
    None,
    Inherit,
    Ceiling,
}

/// A µITRON object. Which fields apply depends on `kind`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct KernelObject {
    pub name: String,
    /// May be left out only where a project file amends an object of the model.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<KernelKind>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub instances: Option<Number>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wait_order: Option<Order>,
    /// If false, calls return `E_NOEXS` until a `cre_` call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub created: Option<bool>,
    /// Semaphore: the resources at the start.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub count: Option<Number>,
    /// Semaphore: the most resources.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max: Option<Number>,
    /// Event flag: the bits at the start.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pattern: Option<Number>,
    /// Event flag: `TA_WMUL`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub multiple: Option<bool>,
    /// Event flag: `TA_CLR`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub clear: Option<bool>,
    /// Data queue or mailbox: how many values it holds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub capacity: Option<Number>,
    /// Data queue or mailbox: the type of its values.
    #[serde(rename = "type", default, skip_serializing_if = "Option::is_none")]
    pub type_name: Option<String>,
    /// Mailbox.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message_order: Option<Order>,
    /// Mailbox: the memory pool that its queued messages draw on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pool: Option<String>,
    /// Mutex.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub protocol: Option<Protocol>,
    /// Mutex.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ceiling: Option<Number>,
    /// Memory pool.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blocks: Option<Number>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Stereotype {
    #[default]
    Process,
    Task,
    Interrupt,
    /// A cyclic handler: a periodic interrupt that `sta_cyc` and `stp_cyc` control.
    Cyclic,
    /// An alarm handler: an interrupt that fires once for each `sta_alm`.
    Alarm,
}

/// Action text that other actions of the class call by name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Operation {
    pub name: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parameters: Vec<Variable>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub origin: Origin,
}

/// A task, an interrupt or a process, with its state machine: either `initial` and `states`, or
/// `regions`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Class {
    #[serde(default)]
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stereotype: Option<Stereotype>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub instances: Option<Number>,
    /// Task: 1 is the highest. May use `id`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub priority: Option<Number>,
    /// Task or cyclic handler: started with the system.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub autostart: Option<bool>,
    /// Task: the mailbox or data queue whose messages are its triggers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inbox: Option<String>,
    /// Process: the length of its event queue.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub queue: Option<Number>,
    /// Interrupt: fairness obliges it to fire.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fair: Option<bool>,
    /// Interrupt or cyclic handler: the ticks between two firings.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub period: Option<Number>,
    /// Interrupt or cyclic handler: the ticks before the first firing; one period by default.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub phase: Option<Number>,
    /// Interrupt or cyclic handler with a period: the most ticks by which a firing may be late.
    /// Less than the period.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub jitter: Option<Number>,
    /// Interrupt without a period: the fewest ticks between two firings of one instance.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub min_interval: Option<Number>,
    /// Interrupt: a handler with a level may take several steps, and a higher level (a larger
    /// number) preempts it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub level: Option<Number>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attributes: Vec<Variable>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub operations: Vec<Operation>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub initial: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub states: Vec<State>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub regions: Vec<Region>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub transitions: Vec<Transition>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Note>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub origin: Origin,
}
