//! Designs and traces as SVG.

mod geometry;
mod layered;
mod states;
mod svg;
mod text;

pub use geometry::along;
pub use states::{Marks, StateDiagram, Style};
