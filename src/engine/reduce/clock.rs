//! The reductions that change how time is counted. The program's author carries them out:
//! `compile/lower/skipping.rs` and `scaling.rs` say how, and why each keeps the verdict.

use super::{Demands, Encoding, Prepared, Reduction};

pub struct Skipping;

impl Reduction for Skipping {
    fn keyword(&self) -> &'static str {
        "clock-skipping"
    }

    fn summary(&self) -> &'static str {
        "Passes over the ticks at which nothing can happen."
    }

    fn preserves(&self, demands: &Demands) -> bool {
        !demands.counts_steps
    }

    fn encode(&self, _: &Demands, encoding: &mut Encoding) {
        encoding.skips_ticks = true;
    }

    fn rewrite(&self, prepared: &mut Prepared<'_>) -> bool {
        prepared
            .program
            .facts
            .clock
            .as_ref()
            .is_some_and(|clock| clock.skips_unless.is_some())
    }
}

pub struct Scaling;

impl Reduction for Scaling {
    fn keyword(&self) -> &'static str {
        "clock-scaling"
    }

    fn summary(&self) -> &'static str {
        "Counts time in a common divisor of all delays."
    }

    fn preserves(&self, demands: &Demands) -> bool {
        demands.exact_grain > 1
    }

    fn encode(&self, demands: &Demands, encoding: &mut Encoding) {
        encoding.grain = demands.exact_grain;
    }

    fn rewrite(&self, prepared: &mut Prepared<'_>) -> bool {
        prepared
            .program
            .facts
            .clock
            .as_ref()
            .is_some_and(|clock| clock.grain > 1)
    }
}
