//! Machine code for a program, by Cranelift, that works straight on the packed words. This file is
//! the boundary.

#![allow(unsafe_code, reason = "calling generated code")]

mod emit;
mod plan;
mod values;

use cranelift_codegen::ir::AbiParam;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::FunctionBuilderContext;
use cranelift_jit::{ArenaMemoryProvider, JITBuilder, JITModule};
use cranelift_module::{FuncId, Module};
use plan::{Plan, Unit};

use super::Layout;
use super::choices::Choices;
use crate::program::Program;
use crate::search::Successors;
use crate::watchdog;

/// Takes the scratch words, a state and where to write records. Gives the end of what it wrote, or
/// null if out of room.
type Part = unsafe extern "C" fn(*mut u64, *const u64, *mut u64) -> *mut u64;
/// Takes a state as its second argument, and nothing else.
type Proposition = unsafe extern "C" fn(usize, *const u64, usize) -> u64;

/// Positions in the scratch words. Temporaries follow, and then one byte for each `Stmt::Cover`.
const LAST_RECORD: usize = 0;
const CHOICES: usize = 1;
const FIRST_TEMP: usize = 2;

/// A call reaches only so far, and another thread may map gigabytes between two functions. So all
/// code lies in one stretch of addresses, which takes memory only where it is used.
const MOST_CODE_BYTES: usize = 1 << 27;

pub struct Native {
    module: Option<JITModule>,
    parts: Vec<Part>,
    propositions: Vec<Proposition>,
    width: usize,
    scratch_words: usize,
}

// SAFETY: the module is only kept alive, and not used until the drop. The code in it is never
// changed.
unsafe impl Send for Native {}
// SAFETY: as for `Send`; each thread brings its own scratch words.
unsafe impl Sync for Native {}

/// One thread's working memory.
pub struct Scratch {
    words: Vec<u64>,
    first_cover: usize,
    pub choices: Choices,
}

fn scratch_words(program: &Program) -> usize {
    FIRST_TEMP + program.temps.len() + program.covers.div_ceil(8)
}

impl Scratch {
    pub fn new(program: &Program) -> Self {
        Self {
            words: vec![0; scratch_words(program)],
            first_cover: FIRST_TEMP + program.temps.len(),
            choices: Choices::default(),
        }
    }

    pub fn has_covered(&self, position: usize) -> bool {
        self.words[self.first_cover + position / 8].to_ne_bytes()[position % 8] != 0
    }
}

extern "C" fn choose(choices: &mut Choices, count: i64, _: i64) -> i64 {
    choices.choose(count)
}

extern "C" fn advance(choices: &mut Choices, _: i64, _: i64) -> i64 {
    choices.advance().into()
}

extern "C" fn must_stop(_: &mut Choices, _: i64, _: i64) -> i64 {
    watchdog::raised().is_some().into()
}

impl Native {
    /// `None` where there is no code generator for this machine, or it refuses the program.
    pub fn compile(program: &Program, layout: &Layout) -> Option<Self> {
        let mut flags = settings::builder();
        flags.set("opt_level", "speed").ok()?;
        flags
            .set(
                "enable_verifier",
                if cfg!(debug_assertions) {
                    "true"
                } else {
                    "false"
                },
            )
            .ok()?;
        let isa = cranelift_native::builder()
            .ok()?
            .finish(settings::Flags::new(flags))
            .ok()?;
        if isa.pointer_type() != I64 {
            return None;
        }
        let mut builder = JITBuilder::with_isa(isa, cranelift_module::default_libcall_names());
        let arena = ArenaMemoryProvider::new_with_size(MOST_CODE_BYTES).ok()?;
        builder.memory_provider(Box::new(arena));
        let module = JITModule::new(builder);
        let width = layout.width();
        let scratch_words = scratch_words(program);
        let mut native = Self {
            module: Some(module),
            parts: Vec::new(),
            propositions: Vec::new(),
            width,
            scratch_words,
        };
        let plan = Plan::new(program);
        let module = native.module.as_mut()?;
        let functions = define_all(module, &plan, layout)?;
        for (unit, function) in plan.units.iter().zip(functions) {
            let code = module.get_finalized_function(function);
            match unit {
                // SAFETY: every function is defined with three word-sized parameters and one
                // result, in the C convention.
                Unit::Parts(_) => native
                    .parts
                    .push(unsafe { std::mem::transmute::<*const u8, Part>(code) }),
                Unit::Proposition(_) => {
                    // SAFETY: as above.
                    native
                        .propositions
                        .push(unsafe { std::mem::transmute::<*const u8, Proposition>(code) })
                }
                Unit::Procedure(_) => {}
            }
        }
        Some(native)
    }

    pub fn expand(&self, scratch: &mut Scratch, states: &[u64], out: &mut Successors) {
        assert_eq!(scratch.words.len(), self.scratch_words);
        let mut states = states.chunks_exact(self.width).peekable();
        let mut room = self.width + 1;
        while states.peek().is_some() {
            if out.words.len() < out.used + room {
                out.words.resize(2 * (out.used + room), 0);
            }
            let start = out.words.as_mut_ptr();
            let length = out.words.len();
            scratch.choices.restart();
            scratch.words[LAST_RECORD] = start
                .wrapping_add(length - self.width - 1)
                .expose_provenance() as u64;
            scratch.words[CHOICES] = (&raw mut scratch.choices).expose_provenance() as u64;
            while let Some(state) = states.peek() {
                let end = self
                    .parts
                    .iter()
                    .try_fold(start.wrapping_add(out.used), |next, part| {
                        // SAFETY: the code reads `width` words of the state, keeps within the
                        // scratch words, whose number was checked, and
                        // starts no record beyond `LAST_RECORD`, which is a whole record from the
                        // end.
                        Some(unsafe { part(scratch.words.as_mut_ptr(), state.as_ptr(), next) })
                            .filter(|end| !end.is_null())
                    });
                let Some(end) = end else { break };
                out.used = (end.addr() - start.addr()) / size_of::<u64>();
                out.ends.push(out.used);
                states.next();
            }
            // Once a limit is met, the code abandons its loops, so these successors must not be
            // used.
            watchdog::poll();
            room = length + 1;
        }
    }

    pub fn holds(&self, proposition: usize, state: &[u64]) -> bool {
        // SAFETY: a proposition has no temporaries and no stores; it reads the state, whose length
        // the slicing checks.
        unsafe { self.propositions[proposition](0, state[..self.width].as_ptr(), 0) != 0 }
    }
}

impl Drop for Native {
    fn drop(&mut self) {
        if let Some(module) = self.module.take() {
            // SAFETY: the function pointers never leave this value, and nothing borrows it any
            // more.
            unsafe { module.free_memory() };
        }
    }
}

fn define_all(module: &mut JITModule, plan: &Plan<'_>, layout: &Layout) -> Option<Vec<FuncId>> {
    let mut signature = module.make_signature();
    signature.params = vec![AbiParam::new(I64); 3];
    signature.returns = vec![AbiParam::new(I64)];
    let functions: Vec<FuncId> = plan
        .units
        .iter()
        .map(|_| module.declare_anonymous_function(&signature).ok())
        .collect::<Option<_>>()?;
    let mut context = module.make_context();
    let mut builder_context = FunctionBuilderContext::new();
    for (number, &function) in functions.iter().enumerate() {
        watchdog::poll();
        context.func.signature = signature.clone();
        let builder =
            cranelift_frontend::FunctionBuilder::new(&mut context.func, &mut builder_context);
        emit::function(
            builder,
            module,
            emit::Surroundings {
                plan,
                layout,
                functions: &functions,
                unit: number,
            },
        );
        module
            .define_function(function, &mut context)
            .inspect_err(|error| debug_assert!(false, "{error:?}"))
            .ok()?;
        module.clear_context(&mut context);
    }
    module.finalize_definitions().ok()?;
    Some(functions)
}
