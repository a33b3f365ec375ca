//! Where each variable lies in the words of a state. None straddles two words.

use oxc_index::{IndexVec, index_vec};

use crate::program::{Expr, Kind, Program, Stmt, VarIndex, visit};

/// The place of one scalar or array element, which is stored as its distance from `low`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Field {
    pub word: usize,
    pub shift: u32,
    pub bits: u32,
    pub low: i64,
}

impl Field {
    pub fn mask(self) -> u64 {
        u64::MAX.unbounded_shr(64 - self.bits)
    }

    pub fn raw(self, state: &[u64]) -> u64 {
        state[self.word] >> self.shift & self.mask()
    }

    pub fn set_raw(self, state: &mut [u64], raw: u64) {
        state[self.word] = state[self.word] & !(self.mask() << self.shift) | raw << self.shift;
    }

    pub fn set(self, state: &mut [u64], value: i64) {
        self.set_raw(state, value.wrapping_sub(self.low) as u64);
    }

    pub fn get(self, state: &[u64]) -> i64 {
        (self.raw(state) as i64).wrapping_add(self.low)
    }
}

#[derive(Clone)]
pub struct Layout {
    /// The elements of all variables, in order.
    fields: Vec<Field>,
    first: IndexVec<VarIndex, usize>,
    /// For an array that is indexed at run time and fills several words: the elements in each, a
    /// power of two. Any other array that is indexed at run time lies side by side in one
    /// word.
    pub per_word: IndexVec<VarIndex, Option<usize>>,
    pub bits: usize,
}

/// For each variable: whether an index into it is not a constant.
fn indexed_at_run_time(program: &Program) -> IndexVec<VarIndex, bool> {
    let mut indexed = index_vec![false; program.variables.len()];
    let mut expressions: Vec<&Expr> = program.propositions.iter().collect();
    for block in program.blocks() {
        visit(block, &mut |stmt| {
            expressions.extend(stmt.expressions());
            if let Stmt::Store(variable, index, _) = stmt {
                indexed[*variable] |= index.constant().is_none();
            }
        });
    }
    for expr in expressions {
        expr.visit(&mut |part| {
            if let Kind::Load(variable, index) = part {
                indexed[*variable] |= index.constant().is_none();
            }
        });
    }
    indexed
}

#[derive(Default)]
struct Words {
    /// The bits in use in each.
    used: Vec<u32>,
}

impl Words {
    /// Only the last few words are tried, which keeps neighbours together and the time linear.
    fn allocate(&mut self, bits: u32) -> (usize, u32) {
        let word = (self.used.len().saturating_sub(8)..self.used.len())
            .find(|&word| self.used[word] + bits <= 64);
        let word = word.unwrap_or_else(|| {
            self.used.push(0);
            self.used.len() - 1
        });
        self.used[word] += bits;
        (word, self.used[word] - bits)
    }
}

impl Layout {
    pub fn new(program: &Program) -> Self {
        let indexed = indexed_at_run_time(program);
        let mut words = Words::default();
        let mut layout = Self {
            fields: Vec::new(),
            first: program.first_cells(),
            per_word: index_vec![None; indexed.len()],
            bits: 0,
        };
        for (number, variable) in program.variables.iter_enumerated() {
            let bits = 64 - variable.range.span().leading_zeros();
            let length = variable.initial.len();
            let together = match bits as usize {
                _ if !indexed[number] => 1,
                bits if bits * length <= 64 => length,
                bits => *layout.per_word[number].insert(1 << (64 / bits).ilog2()),
            };
            for start in (0..length).step_by(together) {
                let count = together.min(length - start) as u32;
                let (word, shift) = match bits {
                    0 => (0, 0),
                    _ if layout.per_word[number].is_some() => {
                        words.used.push(count * bits);
                        (words.used.len() - 1, 0)
                    }
                    _ => words.allocate(count * bits),
                };
                layout.fields.extend((0..count).map(|index| Field {
                    word,
                    shift: shift + index * bits,
                    bits,
                    low: variable.range.low,
                }));
            }
        }
        layout.bits = words
            .used
            .last()
            .map_or(0, |&last| (words.used.len() - 1) * 64 + last as usize);
        layout
    }

    pub fn width(&self) -> usize {
        (self.bits + 2).div_ceil(64)
    }

    pub fn field(&self, variable: VarIndex, index: usize) -> Field {
        self.fields[self.first[variable] + index]
    }

    /// One for each cell.
    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    pub fn pack(&self, cells: &[i64], state: &mut [u64]) {
        state.fill(0);
        for (field, value) in self.fields.iter().zip(cells) {
            state[field.word] |= (value.wrapping_sub(field.low) as u64) << field.shift;
        }
    }

    pub fn cells_of(&self, state: &[u64]) -> Vec<i64> {
        self.fields.iter().map(|field| field.get(state)).collect()
    }

    pub fn unpack(&self, state: &[u64], cells: &mut [i64]) {
        self.fields
            .iter()
            .zip(cells)
            .for_each(|(field, value)| *value = field.get(state));
    }
}
