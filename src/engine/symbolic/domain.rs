//! The values that a variable is given room for, and the code of each.
//!
//! A relation over all that a kernel's variables could hold is far larger than one over what they
//! do hold. So a domain starts with the values that were seen, and grows when a reachable step
//! stores another. In an abstraction, values far from every landmark share a code.

use std::collections::BTreeSet;

use super::diagram::{Bit, Diagrams, Set};
use super::word::Word;
use crate::lang::{BinaryOp, Interval};

/// Up to so many values are listed. More are taken to fill an interval.
pub const MOST_LISTED: usize = 8;
/// Merging fewer values than this saves nothing.
const FEWEST_MERGED: u64 = 4;

/// What a variable is known to take.
#[derive(Clone, Debug)]
pub struct Seen {
    /// Its type.
    limit: Interval,
    /// Sorted, and apart.
    runs: Vec<Interval>,
    growths: u32,
}

impl Seen {
    pub fn new(limit: Interval, values: impl Iterator<Item = i64>) -> Self {
        let mut seen = Self {
            limit,
            runs: Vec::new(),
            growths: 0,
        };
        seen.include(values);
        seen
    }

    fn include(&mut self, values: impl Iterator<Item = i64>) {
        self.runs.extend(values.map(Interval::only));
        self.runs.sort_by_key(|run| run.low);
        self.runs.dedup_by(|next, run| {
            let touches = next.low <= run.high.saturating_add(1);
            if touches {
                *run = run.union(*next);
            }
            touches
        });
        if self.runs.len() > MOST_LISTED {
            self.runs = vec![self.hull()];
        }
    }

    pub fn whole(limit: Interval) -> Self {
        Self {
            limit,
            runs: vec![limit],
            growths: 0,
        }
    }

    pub fn growths(&self) -> u32 {
        self.growths
    }

    pub fn hull(&self) -> Interval {
        let hull = self.runs.iter().copied().reduce(Interval::union);
        hull.unwrap_or(Interval::only(self.limit.default_value()))
    }

    /// Each growth costs the relations again, so a variable that keeps growing is given ever more.
    pub fn grow(&mut self, values: &BTreeSet<i64>) {
        let before = self.hull();
        self.include(values.iter().copied());
        self.growths += 1;
        let longest = self.runs.iter().map(|run| run.span()).max().unwrap_or(0);
        if self.growths < 3 && longest < 3 {
            return;
        }
        let mut hull = self.hull();
        let margin = i64::try_from(hull.span()).map_or(i64::MAX, |span| span.saturating_mul(7));
        if hull.high > before.high {
            hull.high = hull.high.saturating_add(margin).min(self.limit.high);
        }
        if hull.low < before.low {
            hull.low = hull.low.saturating_sub(margin).max(self.limit.low);
        }
        self.runs = vec![hull];
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Segment {
    values: Interval,
    /// All its values have one code.
    is_merged: bool,
    first_code: u64,
}

impl Segment {
    fn last_code(self) -> u64 {
        self.first_code
            + if self.is_merged {
                0
            } else {
                self.values.span()
            }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Domain {
    segments: Vec<Segment>,
}

/// How much of a variable an abstraction keeps.
#[derive(Clone, Copy, Debug)]
pub struct Precision<'l> {
    /// Sorted.
    pub landmarks: &'l [i64],
    /// Values that are at most so far from a landmark stay apart.
    pub reach: u64,
}

impl Precision<'_> {
    /// The stretches of the interval that are merged.
    fn gaps(self, within: Interval) -> impl Iterator<Item = Interval> {
        let reach = i128::from(self.reach) + 1;
        let marks = self.landmarks.iter().map(|&mark| i128::from(mark));
        let lows = [i128::MIN]
            .into_iter()
            .chain(marks.clone().map(move |at| at + reach));
        let highs = marks.map(move |at| at - reach).chain([i128::MAX]);
        lows.zip(highs).filter_map(move |(low, high)| {
            let (low, high) = (low.max(within.low.into()), high.min(within.high.into()));
            (high - low + 1 >= FEWEST_MERGED.into()).then(|| Interval::new(low as i64, high as i64))
        })
    }
}

impl Domain {
    pub fn new(seen: &Seen, precision: Option<Precision<'_>>) -> Self {
        let mut segments: Vec<Segment> = Vec::new();
        let mut push = |low, high, is_merged| {
            segments.push(Segment {
                values: Interval::new(low, high),
                is_merged,
                first_code: segments.last().map_or(0, |last| last.last_code() + 1),
            })
        };
        for &run in &seen.runs {
            let mut rest = Some(run.low);
            for gap in precision.iter().flat_map(|precision| precision.gaps(run)) {
                if let Some(low) = rest.filter(|&low| low < gap.low) {
                    push(low, gap.low - 1, false);
                }
                push(gap.low, gap.high, true);
                rest = gap.high.checked_add(1);
            }
            if let Some(low) = rest.filter(|&low| low <= run.high) {
                push(low, run.high, false);
            }
        }
        Self { segments }
    }

    fn last_code(&self) -> u64 {
        self.segments.last().map_or(0, |last| last.last_code())
    }

    pub fn bits(&self) -> usize {
        64 - self.last_code().leading_zeros() as usize
    }

    /// The bits that tell the values of a merged segment apart.
    pub fn hidden_bits(&self) -> usize {
        let merged = self.segments.iter().filter(|segment| segment.is_merged);
        let widest = merged.map(|segment| segment.values.span()).max();
        64 - widest.unwrap_or(0).leading_zeros() as usize
    }

    pub fn code(&self, value: i64) -> Option<u64> {
        let segment = (self.segments.iter()).find(|segment| segment.values.contains(value))?;
        let code = segment.first_code + value.abs_diff(segment.values.low);
        Some(code.min(segment.last_code()))
    }

    /// The values that a code stands for.
    pub fn values(&self, code: u64) -> Interval {
        let after = (self.segments).partition_point(|segment| segment.first_code <= code);
        let segment = self.segments[after - 1];
        if segment.is_merged {
            return segment.values;
        }
        Interval::only((segment.values.low).wrapping_add_unsigned(code - segment.first_code))
    }

    /// The value of a cell whose code is in these bits. Each value of a merged segment comes with
    /// some setting of the hidden bits, and no other value does.
    pub fn decode(&self, d: &Diagrams<'_>, code: &[Bit], hidden: &[Bit]) -> Word {
        // A code that is none stands for the last, so that even there loops end.
        let code = d.least(&d.unsigned(code), &d.number(self.last_code() as i64));
        let value_in = |segment: &Segment| {
            let offset = if segment.is_merged {
                d.least(&d.unsigned(hidden), &d.number(segment.values.span() as i64))
            } else {
                d.binary(BinaryOp::Sub, &code, &d.number(segment.first_code as i64))
            };
            let value = d.binary(BinaryOp::Add, &offset, &d.number(segment.values.low));
            d.assuming(&value, segment.values)
        };
        let (first, later) = self.segments.split_first().expect("a domain has a value");
        later.iter().fold(value_in(first), |earlier, segment| {
            let is_earlier = d.less(&code, &d.number(segment.first_code as i64));
            d.choose(&is_earlier, &earlier, &value_in(segment))
        })
    }

    /// The value's code, and where it has one.
    pub fn encode(&self, d: &Diagrams<'_>, value: &Word) -> (Word, Set) {
        let mut code = d.number(0);
        let mut has_code = d.none.clone();
        for segment in &self.segments {
            let is_here = d.within(value, segment.values);
            let mut own = d.number(segment.first_code as i64);
            if segment.last_code() > segment.first_code {
                let offset = d.binary(BinaryOp::Sub, value, &d.number(segment.values.low));
                own = d.binary(BinaryOp::Add, &own, &offset);
            }
            code = d.choose(&is_here, &own, &code);
            has_code = d.or(&has_code, &is_here);
        }
        (code, has_code)
    }
}
