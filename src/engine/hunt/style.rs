//! How one walk chooses its steps.
//!
//! A uniform walk never leaves a design alone for long enough that a slow timer ends, nor fails ten
//! reads in a row. So each walk has habits of its own: inputs that never come or come seldom, and
//! choices that always go one way (Groce and others, "Swarm testing", 2012).

use std::hash::BuildHasher;

use fastrand::Rng;
use foldhash::quality::FixedState;

use crate::search::{Label, Successors};

/// A step, and which combination of its choices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Choice {
    pub step: u32,
    pub combination: u32,
}

/// The successors of one state that are no faults, each with its position and its `Choice`.
pub fn choices(
    successors: &Successors,
    width: usize,
) -> impl Iterator<Item = (usize, Label, Choice)> {
    let named = successors
        .labels_of(0, width)
        .scan(None, |last: &mut Option<Choice>, label| {
            let step = label.payload();
            let combination = last
                .filter(|last| last.step == step)
                .map_or(0, |last| last.combination + 1);
            Some((label, *last.insert(Choice { step, combination })))
        });
    let all = named
        .enumerate()
        .map(|(position, (label, choice))| (position, label, choice));
    all.filter(|(_, label, _)| !label.has(Label::FAULT))
}

pub struct Style {
    /// For each actor: the weight of its steps that are not owed, and of those that are.
    actors: Vec<[f32; 2]>,
    /// For each step: the weight of each combination of its choices but its favourite.
    deviations: Vec<f32>,
    /// For each step: its favourite, modulo the number of combinations.
    favourites: Vec<u32>,
}

/// A number from 2 to the power of `-most` up to 1.
fn rarity(random: &mut Rng, most: i32) -> f32 {
    0.5_f32.powi(random.i32(0..=most))
}

impl Style {
    /// What never comes still does where nothing else can.
    const NEVER: f32 = 1e-12;

    pub fn new(seed: u64, actors: usize, steps: usize) -> Self {
        let random = &mut Rng::with_seed(FixedState::with_seed(0).hash_one(seed));
        let silent = *random
            .choice(&[0.0, 0.3, 0.6, 0.9, 1.0])
            .expect("there are some");
        let stubborn = *random
            .choice(&[0.0, 0.5, 0.8, 1.0])
            .expect("there are some");
        let plain = random.f32();
        let rarest = random.i32(2..14);
        let actor = |random: &mut Rng| {
            let input = if random.f32() < silent {
                Self::NEVER
            } else {
                rarity(random, rarest)
            };
            [input, 1.0 / rarity(random, 4)]
        };
        let deviation = |random: &mut Rng| match random.f32() < stubborn {
            true if random.bool() => Self::NEVER,
            true => rarity(random, rarest),
            false => 1.0,
        };
        let favourite = |random: &mut Rng| {
            if random.f32() < plain {
                0
            } else {
                random.u32(..)
            }
        };
        Self {
            actors: (0..actors).map(|_| actor(random)).collect(),
            deviations: (0..steps).map(|_| deviation(random)).collect(),
            favourites: (0..steps).map(|_| favourite(random)).collect(),
        }
    }

    /// The position of the successor to take.
    pub fn pick(&self, successors: &Successors, width: usize, random: &mut Rng) -> Option<usize> {
        let count = successors.ends[0] / (width + 1);
        let label_at =
            |position: usize| Label::of(successors.words[position * (width + 1) + width]);
        // First a step, whatever its choices; then one of its successors.
        let (mut total, mut chosen) = (0.0, None);
        let mut start = 0;
        while start < count {
            let label = label_at(start);
            let same = (start..count).take_while(|&at| label_at(at).payload() == label.payload());
            let end = start + same.count();
            if (start..end).any(|at| !label_at(at).has(Label::FAULT)) {
                let weight = self.actors[label.actor()][usize::from(label.has(Label::OWED))];
                total += weight;
                if chosen.is_none() || random.f32() * total < weight {
                    chosen = Some(start..end);
                }
            }
            start = end;
        }
        let chosen = chosen?;
        let step = label_at(chosen.start).payload() as usize;
        let favourite = self.favourites[step] as usize % chosen.len();
        let deviates = chosen.len() > 1 && random.f32() < self.deviations[step];
        let first = if deviates {
            random.usize(..chosen.len())
        } else {
            favourite
        };
        let round = chosen.clone().cycle().skip(first);
        round
            .take(chosen.len())
            .find(|&at| !label_at(at).has(Label::FAULT))
    }
}
