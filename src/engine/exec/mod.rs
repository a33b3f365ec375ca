//! Running a `Program`: an interpreter, which is the reference, and native code, which is the fast
//! path.

mod choices;
mod interpret;
mod layout;
#[cfg_attr(not(feature = "native"), path = "no_native.rs")]
mod native;

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Mutex, OnceLock, PoisonError};

pub use choices::{Choice, MOST_COMBINATIONS};
pub use interpret::{Interpreter, Successor};
pub use layout::{Field, Layout};
use native::{Native, Scratch};

use crate::program::{Block, Program, Stmt, reach_of_actors, visit};
use crate::search::{Expander, Successors, TransitionSystem};
use crate::watchdog;

/// A program as something to search.
pub struct Executable<'p> {
    pub program: &'p Program,
    pub layout: Layout,
    /// `None` inside where this platform has no code generator.
    native: OnceLock<Option<Native>>,
    /// By then, interpreting has cost about as much as compiling will.
    states_to_interpret: usize,
    interpreted: AtomicUsize,
    covered: Mutex<Vec<bool>>,
    cut_short: AtomicBool,
}

impl<'p> Executable<'p> {
    pub fn new(program: &'p Program) -> Self {
        let mut statements = 0;
        program
            .blocks()
            .for_each(|block| visit(block, &mut |_| statements += 1));
        Self {
            program,
            layout: Layout::new(program),
            native: OnceLock::new(),
            states_to_interpret: 500 + 4 * statements,
            interpreted: 0.into(),
            covered: vec![false; program.covers].into(),
            cut_short: false.into(),
        }
    }

    /// Goes over to native code after so many states.
    #[cfg(test)]
    pub fn interpreting_for(states_to_interpret: usize, program: &'p Program) -> Self {
        Self {
            states_to_interpret,
            ..Self::new(program)
        }
    }

    #[cfg(test)]
    pub fn is_native(&self) -> bool {
        matches!(self.native.get(), Some(Some(_)))
    }

    /// Which `Stmt::Cover`s the searches so far have passed.
    pub fn covered(&self) -> Vec<bool> {
        self.covered
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    fn native_for(&self, states: usize) -> Option<&Native> {
        if self.native.get().is_none()
            && self.interpreted.fetch_add(states, Relaxed) < self.states_to_interpret
        {
            return None;
        }
        let compile = || {
            let (program, layout) = (self.program.clone(), self.layout.clone());
            watchdog::detached(move || Native::compile(&program, &layout))
        };
        self.native.get_or_init(compile).as_ref()
    }
}

impl TransitionSystem for Executable<'_> {
    fn bits(&self) -> usize {
        self.layout.bits
    }

    fn actors(&self) -> usize {
        self.program.facts.actors.len() + 1
    }

    fn independent_actors(&self) -> Vec<u64> {
        if self.actors() > u64::BITS as usize {
            return Vec::new();
        }
        let reach = reach_of_actors(self.program);
        let earlier = |actor: usize| {
            let independent =
                (0..actor).filter(|&other| !reach[actor].conflicts_with(&reach[other]));
            independent.fold(0, |set, other| set | 1 << other)
        };
        (0..reach.len()).map(earlier).collect()
    }

    fn fan_out(&self) -> usize {
        let combinations = |(_, body): (_, &Block)| {
            let mut product = 1_usize;
            self.program.visit_reached(body, &mut |stmt| {
                if let Stmt::Choose(_, count) = stmt {
                    product = product.saturating_mul(count.range.high.max(1) as usize);
                }
            });
            product.min(MOST_COMBINATIONS)
        };
        self.program
            .steps()
            .into_iter()
            .map(combinations)
            .max()
            .unwrap_or(1)
    }

    fn was_cut_short(&self) -> bool {
        self.cut_short.load(Relaxed)
    }

    fn expander(&self) -> Box<dyn Expander + '_> {
        Box::new(Runner {
            executable: self,
            interpreter: Interpreter::new(self.program),
            scratch: Scratch::new(self.program),
            words: vec![0; self.width()],
        })
    }
}

struct Runner<'e, 'p> {
    executable: &'e Executable<'p>,
    interpreter: Interpreter<'p>,
    scratch: Scratch,
    words: Vec<u64>,
}

impl Runner<'_, '_> {
    /// A checkpoint asks after every level, long before the runner is dropped.
    fn report_cuts(&self) {
        if self.interpreter.was_cut_short() || self.scratch.choices.cut_short {
            self.executable.cut_short.store(true, Relaxed);
        }
    }

    /// From a state, or from the start.
    fn interpret(&mut self, state: Option<&[u64]>, out: &mut Successors) {
        let layout = &self.executable.layout;
        let words = &mut self.words;
        let push = &mut |successor: Successor<'_>| {
            match state {
                Some(state) => {
                    words.copy_from_slice(state);
                    for &(cell, _) in successor.stored {
                        layout.fields()[cell].set(words, successor.cells[cell]);
                    }
                }
                None => layout.pack(successor.cells, words),
            }
            out.push(words, successor.label);
        };
        match state {
            Some(state) => {
                layout.unpack(state, &mut self.interpreter.cells);
                self.interpreter.expand(push);
            }
            None => self.interpreter.start(push),
        }
        out.close();
    }
}

impl Expander for Runner<'_, '_> {
    fn initial(&mut self, out: &mut Successors) {
        self.interpret(None, out);
        self.report_cuts();
    }

    fn expand(&mut self, states: &[u64], out: &mut Successors) {
        let width = self.words.len();
        match self.executable.native_for(states.len() / width) {
            Some(native) => native.expand(&mut self.scratch, states, out),
            None => states
                .chunks_exact(width)
                .for_each(|state| self.interpret(Some(state), out)),
        }
        self.report_cuts();
    }

    fn holds(&mut self, proposition: usize, state: &[u64]) -> bool {
        if let Some(Some(native)) = self.executable.native.get() {
            return native.holds(proposition, state);
        }
        let layout = &self.executable.layout;
        let expr = &self.executable.program.propositions[proposition];
        interpret::evaluate(expr, Default::default(), &|variable, index| {
            layout.field(variable, index).get(state)
        }) != 0
    }
}

impl Drop for Runner<'_, '_> {
    fn drop(&mut self) {
        let mut covered = self
            .executable
            .covered
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        for (position, all) in covered.iter_mut().enumerate() {
            *all |= self.interpreter.covered[position] || self.scratch.has_covered(position);
        }
    }
}
