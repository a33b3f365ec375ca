//! Whole numbers whose bits are sets of states, and C's operators on them.

use super::diagram::{Bit, Diagrams, Set};
use crate::lang::{BinaryOp, Interval, UnaryOp};

/// Division and shifts try each pair of operands.
const MOST_CASES: usize = 1 << 12;

/// Two's complement, lowest bit first. The last bit repeats for ever.
#[derive(Clone, PartialEq)]
pub struct Word {
    bits: Vec<Set>,
    /// It lies here in every state that has a meaning.
    pub range: Interval,
}

/// With the sign.
fn width(range: Interval) -> usize {
    let of = |value: i64| 65 - (value ^ value >> 63).leading_zeros() as usize;
    of(range.low).max(of(range.high))
}

impl Word {
    pub fn bit(&self, position: usize) -> &Set {
        &self.bits[position.min(self.bits.len() - 1)]
    }
}

impl Diagrams<'_> {
    /// `bit` is asked for the positions in order, as far as the range needs.
    fn word(&self, range: Interval, mut bit: impl FnMut(usize) -> Set) -> Word {
        let last = width(range) - 1;
        let bits = (0..=last).map(|position| match range.constant() {
            Some(value) => self.constant(value >> position & 1 == 1),
            None if position == last && range.low >= 0 => self.none.clone(),
            None => bit(position),
        });
        Word {
            bits: bits.collect(),
            range,
        }
    }

    pub fn number(&self, value: i64) -> Word {
        self.word(Interval::only(value), |_| self.none.clone())
    }

    pub fn flag(&self, set: Set) -> Word {
        if set == self.none || set == self.all {
            return self.number((set == self.all).into());
        }
        self.word(Interval::BOOL, |_| set.clone())
    }

    /// The number that these bits spell, the lowest first.
    pub fn unsigned(&self, bits: &[Bit]) -> Word {
        let range = Interval::new(0, i64::MAX >> (63 - bits.len()));
        self.word(range, |position| self.bit(bits[position]))
    }

    /// For a word that is used only where it lies in the interval.
    pub fn assuming(&self, word: &Word, known: Interval) -> Word {
        let range = word.range.intersection(known);
        self.word(range.unwrap_or(Interval::only(known.low)), |position| {
            word.bit(position).clone()
        })
    }

    pub fn truth(&self, word: &Word) -> Set {
        (word.range.truth()).map_or_else(|| self.any(&word.bits), |truth| self.constant(truth))
    }

    pub fn choose(&self, condition: &Set, then: &Word, otherwise: &Word) -> Word {
        if *condition == self.all {
            return then.clone();
        } else if *condition == self.none {
            return otherwise.clone();
        }
        self.word(then.range.union(otherwise.range), |position| {
            self.select(condition, then.bit(position), otherwise.bit(position))
        })
    }

    pub fn equals(&self, left: &Word, right: &Word) -> Set {
        if left.range.intersection(right.range).is_none() {
            return self.none.clone();
        }
        (0..left.bits.len().max(right.bits.len())).fold(self.all.clone(), |equal, position| {
            self.without(&equal, &self.xor(left.bit(position), right.bit(position)))
        })
    }

    pub fn is(&self, word: &Word, value: i64) -> Set {
        self.equals(word, &self.number(value))
    }

    pub fn less(&self, left: &Word, right: &Word) -> Set {
        if let Some(truth) = left.range.binary(BinaryOp::Lt, right.range).truth() {
            return self.constant(truth);
        }
        let sign = left.bits.len().max(right.bits.len()) - 1;
        (0..=sign).fold(self.none.clone(), |less, position| {
            let (a, b) = (left.bit(position), right.bit(position));
            self.select(&self.xor(a, b), if position == sign { a } else { b }, &less)
        })
    }

    pub fn within(&self, word: &Word, interval: Interval) -> Set {
        let is_below = self.less(word, &self.number(interval.low));
        let is_above = self.less(&self.number(interval.high), word);
        self.not(&self.or(&is_below, &is_above))
    }

    pub fn least(&self, left: &Word, right: &Word) -> Word {
        let bound = Interval::new(i64::MIN, left.range.high.min(right.range.high));
        self.assuming(&self.choose(&self.less(left, right), left, right), bound)
    }

    pub fn unary(&self, op: UnaryOp, word: &Word) -> Word {
        match op {
            UnaryOp::Negate => self.binary(BinaryOp::Sub, &self.number(0), word),
            UnaryOp::Not => self.flag(self.not(&self.truth(word))),
            UnaryOp::Complement => self.word(word.range.unary(op), |at| self.not(word.bit(at))),
        }
    }

    pub fn binary(&self, op: BinaryOp, left: &Word, right: &Word) -> Word {
        use BinaryOp::*;
        let range = left.range.binary(op, right.range);
        let bitwise = |combine: fn(&Self, &Set, &Set) -> Set| {
            self.word(range, |at| combine(self, left.bit(at), right.bit(at)))
        };
        match op {
            _ if range.constant().is_some() => self.number(range.low),
            Add => self.sum(range, left, false, |at| right.bit(at).clone()),
            Sub => self.sum(range, left, true, |at| self.not(right.bit(at))),
            Mul if left.range.constant().is_some() => self.product(range, right, left),
            Mul => self.product(range, left, right),
            Div | Rem | Shl | Shr => self.by_cases(op, left, right),
            Lt => self.flag(self.less(left, right)),
            Gt => self.flag(self.less(right, left)),
            Le => self.flag(self.not(&self.less(right, left))),
            Ge => self.flag(self.not(&self.less(left, right))),
            Eq => self.flag(self.equals(left, right)),
            Ne => self.flag(self.not(&self.equals(left, right))),
            And => self.flag(self.and(&self.truth(left), &self.truth(right))),
            Or => self.flag(self.or(&self.truth(left), &self.truth(right))),
            BitAnd => bitwise(Self::and),
            BitOr => bitwise(Self::or),
            BitXor => bitwise(Self::xor),
        }
    }

    fn sum(&self, range: Interval, left: &Word, carry: bool, right: impl Fn(usize) -> Set) -> Word {
        let mut carry = self.constant(carry);
        self.word(range, |position| {
            let differs = self.xor(left.bit(position), &right(position));
            let bit = self.xor(&differs, &carry);
            carry = self.select(&differs, &carry, left.bit(position));
            bit
        })
    }

    fn product(&self, range: Interval, left: &Word, right: &Word) -> Word {
        // A partial sum may be any number of the result's width.
        let unused = 64 - width(range);
        let partial = Interval::new(i64::MIN >> unused, i64::MAX >> unused);
        let shifts = (0..width(range)).filter(|&shift| !self.is_empty(right.bit(shift)));
        let total = shifts.fold(self.number(0), |total, shift| {
            self.sum(partial, &total, false, |at| match at.checked_sub(shift) {
                Some(at) => self.and(left.bit(at), right.bit(shift)),
                None => self.none.clone(),
            })
        });
        self.assuming(&total, range)
    }

    fn by_cases(&self, op: BinaryOp, left: &Word, right: &Word) -> Word {
        let mut result: Option<Word> = None;
        let mut tried = 0;
        for (b, there) in self.cases(right, &self.all).take(MOST_CASES + 1) {
            for (a, there) in self.cases(left, &there).take(MOST_CASES + 1 - tried) {
                let value = self.number(op.apply(a, b));
                result = Some(self.choose(&there, &value, result.as_ref().unwrap_or(&value)));
                tried += 1;
            }
        }
        if tried > MOST_CASES {
            self.refuse("a division or a shift has too many operands for decision diagrams");
        }
        result.unwrap_or_else(|| self.number(0))
    }

    /// Each value that the word has in some of the states, with those states.
    pub fn cases(&self, word: &Word, states: &Set) -> impl Iterator<Item = (i64, Set)> {
        let sign = word.bits.len() - 1;
        let mut pending = vec![(sign + 1, 0_i64, states.clone())];
        std::iter::from_fn(move || {
            loop {
                let (left, value, states) = pending.pop().filter(|_| !self.is_stopped())?;
                if self.is_empty(&states) {
                    continue;
                }
                let Some(position) = left.checked_sub(1) else {
                    return Some((value, states));
                };
                let weight = if position == sign { -1 } else { 1 } << position;
                let bit = word.bit(position);
                pending.push((position, value | weight, self.and(&states, bit)));
                pending.push((position, value, self.without(&states, bit)));
            }
        })
    }
}
