//! Designs and traces as SVG.

mod diagrams;
mod geometry;
mod layered;
mod monitor;
mod relations;
mod sequence;
mod states;
mod svg;
#[cfg(test)]
mod tests;
mod text;
mod timeline;

pub use diagrams::{Diagrams, gallery};
pub use geometry::halfway;
pub use monitor::monitor_findings;
pub use relations::Relations;
pub use sequence::{Sequence, sequence};
pub use states::{Marks, Style};
pub use svg::{STYLE, Svg, legal};
pub use timeline::{Timeline, timeline};

/// A long picture, whose names can stay in view while the rest scrolls.
pub struct Chart {
    pub head: Svg,
    pub body: Svg,
}

impl Chart {
    pub fn stacked(mut self) -> Svg {
        self.head.place_below(&self.body, 0.0);
        self.head
    }

    pub fn side_by_side(mut self) -> Svg {
        self.head
            .place(&self.body, geometry::at(self.head.frame.right(), 0.0));
        self.head
    }
}
