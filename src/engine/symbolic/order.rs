//! The order of the variables in the diagrams: those that change together stand together.

use oxc_index::{IndexVec, index_vec};

use super::parts::{PartId, Parts};
use crate::program::VarIndex;
use crate::search::{Budget, Stop};

/// About a fifth of a second, in ties measured.
const MOST_WORK: usize = if cfg!(test) { 1 << 10 } else { 1 << 26 };
const TRIALS_A_PAIR: usize = 64;
/// Blocks of up to so many parts move together.
const LONGEST_BLOCK: usize = 4;
const FIRST_TEMPERATURE: f64 = 2.0;

/// Shortens the ties by simulated annealing, from a fixed seed.
pub fn order(parts: &Parts, budget: &Budget<'_>) -> Result<Vec<VarIndex>, Stop> {
    let mut line: Vec<PartId> = parts.all.indices().collect();
    line.retain(|&part| parts.all[part].leader.is_none());
    let ties: Vec<_> = parts.ties.iter().map(|(&pair, &tie)| (pair, tie)).collect();
    let mut position: IndexVec<PartId, usize> = index_vec![0; parts.all.len()];
    let mut length = |line: &[PartId]| {
        line.iter()
            .enumerate()
            .for_each(|(at, &part)| position[part] = at);
        let lengths = ties
            .iter()
            .map(|&((a, b), tie)| tie * position[a].abs_diff(position[b]) as f64);
        lengths.sum::<f64>()
    };
    let mut random = fastrand::Rng::with_seed(0);
    let trials = (TRIALS_A_PAIR * line.len().pow(2)).min(MOST_WORK / (1 + ties.len() + line.len()));
    let mut current = length(&line);
    for trial in 0..trials {
        budget.check()?;
        let mut next = line.clone();
        let (from, to) = (random.usize(..line.len()), random.usize(..line.len()));
        let stretch = &mut next[from.min(to)..=from.max(to)];
        match random.usize(..=LONGEST_BLOCK).min(stretch.len()) {
            0 => stretch.reverse(),
            block if from < to => stretch.rotate_left(block),
            block => stretch.rotate_right(block),
        }
        let temperature = FIRST_TEMPERATURE * (1.0 - trial as f64 / trials as f64).powi(3);
        let tried = length(&next);
        if tried - current <= -random.f64().ln() * temperature {
            (line, current) = (next, tried);
        }
    }
    let members = line
        .into_iter()
        .flat_map(|leader| (parts.all.indices()).filter(move |&part| parts.leader(part) == leader));
    let variables = members.flat_map(|part| &parts.all[part].variables);
    Ok(variables.chain(&parts.constants).copied().collect())
}
