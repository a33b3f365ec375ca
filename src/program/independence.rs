//! Which actors' steps commute in every state.

use std::collections::BTreeSet;

use super::{Access, Kind, Program, Stmt, TempIndex};

/// What one of `Program::parts` touches, its conditions included.
struct Part {
    access: Access,
    temps_read: BTreeSet<TempIndex>,
    temps_set: BTreeSet<TempIndex>,
}

impl Part {
    fn of(program: &Program, block: &[Stmt]) -> Self {
        let (mut temps_read, mut temps_set) = (BTreeSet::new(), BTreeSet::new());
        program.visit_reached(block, &mut |stmt| {
            if let Stmt::Set(temp, _) | Stmt::Choose(temp, _) = stmt {
                temps_set.insert(*temp);
            }
            for expr in stmt.expressions() {
                expr.visit(&mut |kind| {
                    if let Kind::Temp(temp) = kind {
                        temps_read.insert(*temp);
                    }
                });
            }
        });
        Self {
            access: Access::of(program, block),
            temps_read,
            temps_set,
        }
    }
}

/// For each actor and the clock: all that decides which steps it has and what they do, and all that
/// they write. A part also reads whatever may reach it through a temporary that another one sets.
pub fn reach_of_actors(program: &Program) -> Vec<Access> {
    let parts: Vec<Part> = program
        .parts
        .iter()
        .map(|block| Part::of(program, block))
        .collect();
    let reach = |own: usize| {
        let mut access = parts[own].access.clone();
        let (mut pending, mut sources) = (vec![own], BTreeSet::from([own]));
        while let Some(reader) = pending.pop() {
            for (number, part) in parts.iter().enumerate() {
                if !part.temps_set.is_disjoint(&parts[reader].temps_read) && sources.insert(number)
                {
                    access.reads.extend(&part.access.reads);
                    pending.push(number);
                }
            }
        }
        access
    };
    (1..parts.len()).map(reach).collect()
}
