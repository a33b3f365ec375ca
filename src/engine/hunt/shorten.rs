//! Makes a walk short enough to read.
//!
//! A run is written as a script: the steps at which it departs from the plainest choice, and the
//! ticks between them. Parts of the script are cut for as long as what is left still reaches the
//! goal (Zeller and Hildebrandt, "Simplifying and isolating failure-inducing input", 2002). Every
//! result is a run that was taken step by step.

use indexmap::{IndexMap, IndexSet};

use super::style::{Choice, choices};
use super::walker::Walker;
use crate::search::{Label, Path, Stop};
use crate::watchdog::Deadline;

/// The most steps that are taken in trials.
const MOST_WORK: u64 = if cfg!(test) { 1 << 14 } else { 1 << 24 };
/// A run may end so many steps later after its script than the best one does.
const LEEWAY: usize = 1000;
/// A departure is as hard to read as so many plain steps.
const COST_OF_DEPARTING: usize = 8;
/// Waits are cut by multiples of these, since periods are mostly round numbers.
const ROUND_NUMBERS: [u64; 7] = [1000, 100, 20, 10, 4, 2, 1];

/// A step that is not the plainest.
#[derive(Clone, Copy)]
struct Departure {
    /// The clock's steps from the departure before it on,
    ticks: u64,
    /// and the plain steps after the last of those.
    steps: u64,
    choice: Choice,
}

/// A run that reaches the goal.
struct Trial {
    path: Path,
    script: Vec<Departure>,
    /// The steps after the last departure.
    tail: usize,
}

impl Trial {
    fn cost(&self) -> usize {
        self.path.states.len() + COST_OF_DEPARTING * self.script.len()
    }
}

struct Shortener<'s, 'w> {
    walker: &'s mut Walker<'w>,
    is_goal: &'s mut dyn FnMut(&mut Walker<'w>) -> bool,
    best: Trial,
    /// The walker's count of steps at which it is enough.
    last_step: u64,
    deadline: Option<Deadline>,
}

/// The path ends at a goal, and so does the one that is given back.
pub fn shorten<'w>(
    walker: &mut Walker<'w>,
    path: Path,
    is_goal: &mut dyn FnMut(&mut Walker<'w>) -> bool,
    deadline: Option<Deadline>,
) -> Path {
    let path = without_loops(path);
    let Scribe { script, tail, .. } = Scribe::of(walker, &path);
    let mut shortener = Shortener {
        last_step: walker.steps + MOST_WORK,
        best: Trial { path, script, tail },
        walker,
        is_goal,
        deadline,
    };
    // Where a limit ends it, the best so far will do.
    let _ = shortener.run();
    without_loops(shortener.best.path)
}

fn without_loops(path: Path) -> Path {
    let mut states = IndexSet::new();
    let mut labels = Vec::new();
    let mut steps = path.labels.into_iter();
    for state in path.states {
        let step = if states.is_empty() {
            None
        } else {
            steps.next()
        };
        let (index, _) = states.insert_full(state);
        states.truncate(index + 1);
        labels.extend(step);
        labels.truncate(index);
    }
    Path {
        states: states.into_iter().collect(),
        labels,
        cycle_start: None,
    }
}

/// The first owed step of an object; or else the clock's; or else the first.
fn plainest(walker: &Walker<'_>) -> Option<(usize, Label, Choice)> {
    let clock = walker.executable.program.clock_actor();
    let all = choices(&walker.successors, walker.width);
    all.min_by_key(|(_, label, _)| (!label.has(Label::OWED), label.actor() == clock))
}

/// Writes down a run as it is taken.
#[derive(Default)]
struct Scribe {
    script: Vec<Departure>,
    ticks: u64,
    steps: u64,
    tail: usize,
}

impl Scribe {
    fn of(walker: &mut Walker<'_>, path: &Path) -> Self {
        let mut scribe = Self::default();
        walker.positions_along(path, |walker, position| {
            let mut all = choices(&walker.successors, walker.width);
            let taken = all.find(|&(own, ..)| own == position);
            scribe.note(walker, taken.expect("a path has no fault"));
        });
        scribe
    }

    fn note(&mut self, walker: &Walker<'_>, taken: (usize, Label, Choice)) {
        let (position, label, choice) = taken;
        self.tail += 1;
        let departs = plainest(walker).is_some_and(|(plain, ..)| plain != position);
        if departs {
            let [ticks, steps] = [&mut self.ticks, &mut self.steps].map(std::mem::take);
            self.script.push(Departure {
                ticks,
                steps,
                choice,
            });
            self.tail = 0;
        }
        if label.actor() == walker.executable.program.clock_actor() {
            (self.ticks, self.steps) = (self.ticks + 1, 0);
        } else if !departs {
            self.steps += 1;
        }
    }
}

impl Shortener<'_, '_> {
    fn run(&mut self) -> Result<(), Stop> {
        loop {
            let before = self.best.cost();
            self.cut_beginning()?;
            // Coarse cuts of every sort come before fine ones, since the work may run out.
            let mut stretches = 1;
            while stretches <= 2 * self.best.script.len() {
                self.cut_kinds(stretches)?;
                self.cut_departures(self.best.script.len().div_ceil(2 * stretches).max(1))?;
                if self.best.script.len() <= 8 * stretches {
                    self.cut_waits()?;
                }
                stretches *= 2;
            }
            if self.best.cost() == before {
                return Ok(());
            }
        }
    }

    /// Tries ever longer ends of the script alone, which is cheap while they are short.
    fn cut_beginning(&mut self) -> Result<(), Stop> {
        let script = self.best.script.clone();
        let lengths = std::iter::successors(Some(1), |length| Some(length + 1 + length / 2));
        for length in lengths.take_while(|&length| length < script.len()) {
            if self.try_script(&script[script.len() - length..])? {
                break;
            }
        }
        Ok(())
    }

    /// Tries to do without the departures to one step, the commonest step first, in so many
    /// stretches. The others keep their times.
    fn cut_kinds(&mut self, stretches: usize) -> Result<(), Stop> {
        let mut counts = IndexMap::<u32, usize>::new();
        for departure in &self.best.script {
            *counts.entry(departure.choice.step).or_default() += 1;
        }
        counts.sort_by(|_, a, _, b| b.cmp(a));
        for (step, count) in counts
            .into_iter()
            .filter(|&(_, count)| 2 * count > stretches)
        {
            let length = count.div_ceil(stretches);
            // From the end, so that a cut leaves the positions of the others.
            for start in (0..count).step_by(length).rev() {
                let (mut met, mut ticks) = (0, 0);
                let mut script = self.best.script.clone();
                script.retain_mut(|departure| {
                    let is_cut =
                        departure.choice.step == step && (start..start + length).contains(&met);
                    met += usize::from(departure.choice.step == step);
                    departure.ticks += ticks;
                    ticks = if is_cut { departure.ticks } else { 0 };
                    !is_cut
                });
                if script.len() < self.best.script.len() {
                    self.try_script(&script)?;
                }
            }
        }
        Ok(())
    }

    /// Tries to do without each stretch of so many departures, and without its time.
    fn cut_departures(&mut self, length: usize) -> Result<(), Stop> {
        let mut start = 0;
        while start < self.best.script.len() {
            let mut script = self.best.script.clone();
            let cut = script.drain(start..(start + length).min(script.len()));
            let ticks: u64 = cut.map(|departure| departure.ticks).sum();
            let kept = IndexSet::from([0, ticks % ROUND_NUMBERS[1]]);
            let mut is_better = false;
            for kept in kept {
                let mut script = script.clone();
                script
                    .get_mut(start)
                    .into_iter()
                    .for_each(|next| next.ticks += kept);
                is_better = is_better || self.try_script(&script)?;
            }
            start += if is_better { 0 } else { length };
        }
        Ok(())
    }

    fn cut_waits(&mut self) -> Result<(), Stop> {
        let mut position = 0;
        while let Some(&Departure { ticks, .. }) = self.best.script.get(position) {
            let cuts =
                [ticks, ticks / 2].map(|most| ROUND_NUMBERS.map(|round| most - most % round));
            let mut cuts = Vec::from_iter(IndexSet::<u64>::from_iter(cuts.concat()));
            cuts.sort_unstable();
            let mut is_better = false;
            for &cut in cuts.iter().rev().filter(|&&cut| cut > 0) {
                let mut script = self.best.script.clone();
                script[position].ticks -= cut;
                is_better = self.try_script(&script)?;
                if is_better {
                    break;
                }
            }
            position += usize::from(!is_better);
        }
        Ok(())
    }

    /// Follows a script as well as it can, and keeps the run if it is the best so far.
    fn try_script(&mut self, script: &[Departure]) -> Result<bool, Stop> {
        if self.walker.steps > self.last_step || self.deadline.is_some_and(Deadline::has_passed) {
            return Err(Stop::Time);
        }
        let walker = &mut *self.walker;
        let clock = walker.executable.program.clock_actor();
        let mut script = script.iter().peekable();
        let mut scribe = Scribe::default();
        let mut taken = Vec::new();
        // Since the last departure was made or passed over.
        let (mut ticks, mut steps) = (0, 0);
        // The steps that it may take once the script has ended.
        let mut left = 2 * self.best.tail + LEEWAY;
        walker.jump_to(&[]);
        while !(self.is_goal)(walker) {
            let Some(plain) = plainest(walker) else {
                return Ok(false);
            };
            left -= usize::from(script.peek().is_none());
            if left == 0
                || taken.len() + COST_OF_DEPARTING * scribe.script.len() + 1 >= self.best.cost()
            {
                return Ok(false);
            }
            let is_tick = plain.1.actor() == clock;
            let mut next = plain;
            if let Some(due) = script
                .peek()
                .filter(|due| ticks >= due.ticks && (steps >= due.steps || is_tick))
            {
                let mut all = choices(&walker.successors, walker.width);
                let departure = all.find(|&(.., choice)| choice == due.choice);
                if departure.is_some() || is_tick || !plain.1.has(Label::OWED) {
                    script.next();
                    (ticks, steps) = (0, 0);
                    let Some(departure) = departure else { continue };
                    next = departure;
                }
            }
            if next.1.actor() == clock {
                (ticks, steps) = (ticks + 1, 0);
            } else if next.0 == plain.0 {
                steps += 1;
            }
            scribe.note(walker, next);
            walker.take(next.0)?;
            taken.push(next.0);
        }
        if taken.len() + COST_OF_DEPARTING * scribe.script.len() >= self.best.cost() {
            return Ok(false);
        }
        let mut path = Path::default();
        walker.jump_to(&[]);
        for position in taken {
            let label = walker.take(position)?;
            path.push(&walker.state, label);
        }
        self.best = Trial {
            path,
            script: scribe.script,
            tail: scribe.tail,
        };
        Ok(true)
    }
}
