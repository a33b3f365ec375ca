//! Which bits of the diagrams hold which cell.

use std::ops::Range;

use oxc_index::IndexVec;

use super::diagram::{Bit, Diagrams, Relation, Set};
use super::domain::Domain;
use super::word::Word;
use crate::lang::Interval;
use crate::program::{Program, VarIndex};

/// The first bits hold the state of a formula's automaton.
pub const AUTOMATON_BITS: Bit = 16;
/// Then come those that one step's choices may use.
pub const CHOICES: Range<Bit> = AUTOMATON_BITS..AUTOMATON_BITS + 128;
/// The recursion on diagrams is as deep as they have bits.
const MOST_BITS: usize = 1 << 14;
/// Codes are never negative.
const WIDEST: u32 = 62;

/// Room for any domain of one cell: first its code, with the highest bit on top, then the hidden
/// bits.
#[derive(Clone, Copy, Default)]
struct Place {
    first: Bit,
    width: Bit,
}

/// The order of the diagrams.
pub struct Places {
    places: Vec<Place>,
    variables: Vec<VarIndex>,
    pub bits: Bit,
}

impl Places {
    /// `None` if the program is too wide.
    pub fn new(program: &Program, order: &[VarIndex]) -> Option<Self> {
        let first_cells = program.first_cells();
        let cells = program.initial_cells().len();
        let mut places = vec![Place::default(); cells];
        let mut variables = vec![VarIndex::new(0); cells];
        let mut bits = CHOICES.end;
        for &index in order {
            let variable = &program.variables[index];
            let width = 64 - variable.range.span().leading_zeros();
            for cell in (first_cells[index]..).take(variable.initial.len()) {
                (places[cell], variables[cell]) = (Place { first: bits, width }, index);
                bits += 2 * width;
                if width > WIDEST || bits as usize > MOST_BITS {
                    return None;
                }
            }
        }
        Some(Self {
            places,
            variables,
            bits,
        })
    }
}

/// One state of the diagrams: a code for each cell.
pub type Codes = Vec<u64>;

/// The places, under one choice of domains. A bit that no domain needs is in no diagram.
#[derive(Clone)]
pub struct Coding<'p> {
    places: &'p Places,
    pub domains: IndexVec<VarIndex, Domain>,
    /// For each bit of a code: its cell, and its position there.
    owners: Vec<Option<(usize, usize)>>,
}

impl<'p> Coding<'p> {
    pub fn new(places: &'p Places, domains: IndexVec<VarIndex, Domain>) -> Self {
        let mut coding = Self {
            places,
            domains,
            owners: vec![None; places.bits as usize],
        };
        for cell in coding.cells() {
            for (position, bit) in coding.code_bits(cell).into_iter().enumerate() {
                coding.owners[bit as usize] = Some((cell, position));
            }
        }
        coding
    }

    pub fn cells(&self) -> Range<usize> {
        0..self.places.places.len()
    }

    pub fn variable(&self, cell: usize) -> VarIndex {
        self.places.variables[cell]
    }

    pub fn domain(&self, cell: usize) -> &Domain {
        &self.domains[self.variable(cell)]
    }

    /// The lowest first.
    pub fn code_bits(&self, cell: usize) -> Vec<Bit> {
        let Place { first, width } = self.places.places[cell];
        let all = (first..first + width).rev();
        all.take(self.domain(cell).bits()).collect()
    }

    fn hidden_bits(&self, cell: usize) -> Vec<Bit> {
        let Place { first, width } = self.places.places[cell];
        let all = (first + width..first + 2 * width).rev();
        all.take(self.domain(cell).hidden_bits()).collect()
    }

    /// Sorted.
    pub fn state_bits(&self) -> Vec<Bit> {
        let all = 0..self.places.bits;
        all.filter(|&bit| self.owners[bit as usize].is_some())
            .collect()
    }

    /// As a cube, to quantify over.
    pub fn hidden(&self, d: &Diagrams<'_>) -> Set {
        d.bits(self.cells().flat_map(|cell| self.hidden_bits(cell)))
    }

    pub fn read(&self, d: &Diagrams<'_>, cell: usize) -> Word {
        (self.domain(cell)).decode(d, &self.code_bits(cell), &self.hidden_bits(cell))
    }

    /// Where the cell's bits become the value's code, and where the value has a code.
    pub fn write(&self, d: &Diagrams<'_>, cell: usize, value: &Word) -> (Set, Set) {
        let (code, has_code) = self.domain(cell).encode(d, value);
        let bits = self.code_bits(cell).into_iter().enumerate();
        let written = bits.fold(has_code.clone(), |written, (position, bit)| {
            d.and(&written, &d.becomes(bit, code.bit(position)))
        });
        (written, has_code)
    }

    /// The same states, for a coding whose domains have all their values.
    pub fn translate(&self, d: &Diagrams<'_>, states: &Set, to: &Self) -> Set {
        let hidden = self.hidden(d);
        let changed = (self.cells()).filter(|&cell| self.domain(cell) != to.domain(cell));
        changed.fold(states.clone(), |states, cell| {
            let (written, _) = to.write(d, cell, &self.read(d, cell));
            let (old, new) = (self.code_bits(cell), to.code_bits(cell));
            let recode: Relation = d.relation(&d.exists(&written, &hidden), &new);
            let unused = old.into_iter().skip(new.len());
            d.exists(&d.image(&states, &recode, &d.all), &d.bits(unused))
        })
    }

    /// `None` if a value lies outside its domain.
    pub fn codes(&self, cells: &[i64]) -> Option<Codes> {
        let code = |(cell, &value)| self.domain(cell).code(value);
        cells.iter().enumerate().map(code).collect()
    }

    /// What each cell may hold.
    pub fn values(&self, codes: &Codes) -> impl Iterator<Item = Interval> {
        self.cells()
            .map(|cell| self.domain(cell).values(codes[cell]))
    }

    /// The variable that has this bit in its code.
    pub fn owner(&self, bit: Bit) -> Option<VarIndex> {
        self.owners[bit as usize].map(|(cell, _)| self.variable(cell))
    }

    pub fn bit_of(&self, codes: &Codes, bit: Bit) -> bool {
        self.owners[bit as usize].is_some_and(|(cell, position)| codes[cell] >> position & 1 == 1)
    }

    /// The one state, as far as these bits tell.
    pub fn only(&self, d: &Diagrams<'_>, codes: &Codes, bits: &[Bit]) -> Set {
        d.cube(bits.iter().map(|&bit| (bit, self.bit_of(codes, bit))))
    }

    /// From the bits that are 1.
    pub fn spelt(&self, ones: impl Iterator<Item = Bit>) -> Codes {
        let mut codes = vec![0; self.cells().len()];
        for (cell, position) in ones.filter_map(|bit| self.owners[bit as usize]) {
            codes[cell] |= 1 << position;
        }
        codes
    }
}
