//! Walks that go deep and stay varied, for designs that no search will finish. They can find a run,
//! and never show that there is none.
//!
//! Each walk has a `style` of its own, and starts from a state in the `archive` that had new
//! `features`. What one state cannot show, `runs` confirms exactly.

mod archive;
mod confined;
mod cycles;
mod features;
mod shorten;
mod stuck;
mod style;
mod walker;

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use archive::Archive;
use fastrand::Rng;
use features::Novelty;
use shorten::shorten;
use stuck::Trapper;
use walker::{Walk, Walker};

use super::board::{Answered, Board, Method, QueryId};
use super::exec::Executable;
use super::route::{Arrival, LabelPattern, Leg, Route, Subject};
use super::symbolic::Bench;
use crate::program::Landmarks;
use crate::search::{Budget, Path, Query, Stop};
use crate::watchdog::Deadline;

/// How far to walk in all, where nothing else would end it.
pub const STEPS_WITHOUT_TIMEOUT: u64 = if cfg!(test) { 30_000 } else { 50_000_000 };
/// The logarithms of the lengths that walks are planned with. Each has the same share of the steps.
const LENGTHS: std::ops::Range<u32> = if cfg!(test) { 3..8 } else { 6..16 };
/// The archive is emptied after so many steps, and then after twice as many each time. The walks
/// then take other ways to the same features, and shorter ones.
const FIRST_SEASON: u64 = if cfg!(test) { 1 << 11 } else { 1 << 21 };
/// For each season in turn: no walk goes further than this from the start. The shallow come first,
/// since their traces are short.
const DEPTHS: [u64; 4] = if cfg!(test) {
    [1 << 9; 4]
} else {
    [1 << 14, 1 << 15, 1 << 21, 1 << 16]
};
/// In doublings.
const LONGEST_SEASON: usize = 6;
const SAMPLE: usize = 4096;

/// What the walks work with.
#[derive(Clone, Copy)]
pub struct Outing<'o> {
    pub subject: &'o Subject<'o>,
    pub board: &'o Board<'o>,
    pub budget: &'o Budget<'o>,
    /// The bytes that they may use.
    pub room: &'o AtomicU64,
    /// With no other method at work, one seed always takes the same walks.
    pub seed: u64,
    pub most_steps: u64,
    /// Of the whole verification.
    pub deadline: Option<Deadline>,
}

struct Hunter<'h> {
    outing: Outing<'h>,
    walker: Walker<'h>,
    random: Rng,
    archive: Archive,
    wanted: Vec<(QueryId, &'h Query)>,
    /// The steps of the walks proper, without those that confirm or shorten.
    walked: u64,
    deepest: u64,
    depth_limit: u64,
}

impl<'o> Outing<'o> {
    /// `bench` is asked for only when a proof is needed.
    pub fn hunt(self, bench: &dyn Fn() -> Result<Bench<'o>, Stop>) -> Result<(), Stop> {
        let executable = &Executable::new(&self.subject.program);
        let mut hunter = Hunter {
            outing: self,
            walker: Walker::new(executable, self.budget),
            random: Rng::with_seed(self.seed),
            archive: Archive::new(0),
            wanted: Vec::new(),
            walked: 0,
            deepest: 0,
            depth_limit: 0,
        };
        let is_stuck_asked =
            (self.board.wanted().iter()).any(|(_, query)| matches!(query, Query::Stuck { .. }));
        let bench = is_stuck_asked.then(bench).and_then(Result::ok);
        let diagrams = bench.as_ref().and_then(|bench| bench.diagrams().ok());
        let mut trapper = Trapper::new(diagrams.as_ref().zip(bench.map(|bench| bench.survey)));
        let landmarks = Landmarks::new(&self.subject.program);
        for (number, &depth) in DEPTHS.iter().cycle().enumerate() {
            hunter.depth_limit = depth;
            if !hunter.season(
                FIRST_SEASON << number.min(LONGEST_SEASON),
                &landmarks,
                &mut trapper,
            )? {
                break;
            }
        }
        Ok(())
    }
}

impl<'h> Hunter<'h> {
    /// Fills one archive. Says whether anything is still wanted.
    fn season(
        &mut self,
        length: u64,
        landmarks: &Landmarks,
        trapper: &mut Trapper<'_>,
    ) -> Result<bool, Stop> {
        let Executable {
            program, layout, ..
        } = self.walker.executable;
        let board = self.outing.board;
        let mut novelty = Novelty::new(program, layout, landmarks, &mut self.random);
        self.archive = Archive::new(novelty.hits.len());
        let bytes_an_entry = 128 + 8 * self.walker.width as u64;
        let end = self.walked.saturating_add(length);
        let mut guides = 0;
        while self.walked < end
            && (self.archive.entries.len() as u64).saturating_sub(1) * bytes_an_entry
                <= self.outing.room.load(Relaxed) / 4
        {
            self.outing.budget.check()?;
            self.wanted = board.wanted();
            if self.wanted.is_empty() {
                return Ok(false);
            } else if self.walked >= self.outing.most_steps {
                return Err(Stop::Other(
                    "walks cannot show that there is no such run".to_owned(),
                ));
            }
            for guide in board.guides_from(guides) {
                novelty.follow(&guide, layout);
                guides += 1;
            }
            let entry = self.archive.pick(&novelty.hits, &mut self.random);
            let mut walk = self.plan(entry);
            walk.steps = self.explore(entry, walk, &mut novelty)?;
            self.account_for(entry, walk);
            self.confirm_runs(entry, walk, trapper)?;
        }
        Ok(true)
    }

    /// The habits that led to an entry may well lead further.
    fn plan(&mut self, entry: usize) -> Walk {
        let longer = self.random.u32(1..).trailing_zeros() % LENGTHS.len() as u32;
        let inherited = self.archive.entries[entry].walk.style;
        Walk {
            style: if entry > 0 && self.random.u8(..4) == 0 {
                inherited
            } else {
                self.random.u64(..)
            },
            dice: self.random.u64(..),
            steps: 1 << (LENGTHS.start + longer),
        }
    }

    /// Takes one walk, until it has gone the planned steps without meeting a new state. Reports
    /// what answers a query of safety, and gives the steps that it took.
    fn explore(&mut self, entry: usize, walk: Walk, novelty: &mut Novelty) -> Result<u32, Stop> {
        let (archive, wanted) = (&mut self.archive, &self.wanted);
        let answered =
            |walker: &mut Walker<'_>| wanted.iter().find(|(_, query)| walker.answers(query));
        self.walker.jump_to(&archive.entries[entry].state);
        if entry > 0 {
            novelty.jump_to(&self.walker.state);
        }
        let mut found = answered(&mut self.walker);
        let room = self
            .depth_limit
            .saturating_sub(archive.entries[entry].depth);
        let planned = Walk {
            steps: if found.is_some() { 0 } else { room as u32 },
            ..walk
        };
        let mut last_new = 0;
        let steps = self.walker.wander(planned, |walker, _, steps| {
            if entry == 0 && steps == 1 {
                novelty.jump_to(&walker.state);
            } else if let Some(feature) = novelty.step_to(&walker.state) {
                let rarest = novelty
                    .present()
                    .min_by_key(|&own| novelty.hits[own].wrapping_sub(1));
                archive.add(
                    &walker.state,
                    entry,
                    Walk { steps, ..walk },
                    [feature, rarest.unwrap_or(feature)],
                );
                last_new = steps;
            }
            found = answered(walker);
            found.is_none() && steps - last_new < walk.steps
        })?;
        if let Some(&(id, query)) = found {
            let path = self.retrace(entry, Walk { steps, ..walk })?;
            let path = self.shorten(path, &mut |walker| walker.answers(query));
            self.post(id, query, &path, Vec::new());
        }
        Ok(steps)
    }

    /// Looks further from the end of a walk, for what no single state can show. That takes no more
    /// steps than the walks do.
    fn confirm_runs(
        &mut self,
        entry: usize,
        walk: Walk,
        trapper: &mut Trapper<'_>,
    ) -> Result<(), Stop> {
        let end = self.walker.state.clone();
        let mut wanted = self.wanted.clone();
        wanted.retain(|(_, query)| {
            !query.is_safety() && !matches!(query, Query::TimelessCycle { .. })
        });
        self.random.shuffle(&mut wanted);
        for (id, query) in wanted {
            if end.is_empty() || self.walker.steps > 2 * self.walked {
                break;
            }
            match query {
                Query::Stuck { watches } => {
                    self.find_stuck((id, query), watches, (entry, walk), &end, trapper)?
                }
                _ => self.find_cycle(id, query, (entry, walk), &end)?,
            }
        }
        Ok(())
    }

    fn any_walk(&mut self, steps: u32) -> Walk {
        Walk {
            style: self.random.u64(..),
            dice: self.random.u64(..),
            steps,
        }
    }

    fn account_for(&mut self, entry: usize, walk: Walk) {
        self.walked += u64::from(walk.steps.max(1));
        self.deepest = self
            .deepest
            .max(self.archive.entries[entry].depth + u64::from(walk.steps));
        let mut account = self.outing.board.account();
        (account.walks, account.walked_steps) = (account.walks + 1, self.walked);
        let place = self.random.usize(..account.walks as usize);
        if self.walker.state.is_empty() {
        } else if account.sample.len() < SAMPLE {
            account.sample.push(self.walker.cells());
        } else if let Some(replaced) = account.sample.get_mut(place) {
            *replaced = self.walker.cells();
        }
    }

    fn retrace(&mut self, entry: usize, last: Walk) -> Result<Path, Stop> {
        let walks = [self.archive.walks_to(entry), vec![last]].concat();
        self.walker.retrace(&walks)
    }

    /// The answer is to be posted next.
    fn shorten(&mut self, path: Path, is_goal: &mut dyn FnMut(&mut Walker<'h>) -> bool) -> Path {
        self.outing.board.account().is_shortening = true;
        // A run counts only once it is replayed, which needs the rest of the time.
        let deadline = self
            .outing
            .deadline
            .map(|own| Deadline::after(own.left() / 2));
        shorten(&mut self.walker, path, is_goal, deadline)
    }

    fn route(&mut self, path: &Path) -> Route {
        let positions = self.walker.positions_along(path, |_, _| {});
        let leg = |position| Leg {
            label: LabelPattern::ANY,
            arrival: Arrival::Position(position),
        };
        Route {
            legs: positions.into_iter().map(leg).collect(),
            cycle_start: path.cycle_start,
        }
    }

    fn post(&mut self, id: QueryId, query: &Query, path: &Path, stuck: Vec<usize>) {
        let route = self.route(path).ending_for(query);
        let Outing {
            subject,
            board,
            budget,
            ..
        } = self.outing;
        let statistics = budget.statistics(0, self.walker.steps, self.deepest);
        board.post(
            id,
            subject,
            Some((route, stuck)),
            Answered::new(Method::Walks, subject, statistics),
        );
        board.account().is_shortening = false;
    }
}
