//! The new states that walks have met, from which later walks start (Ecoffet and others, "First
//! return, then explore", 2021).

use fastrand::Rng;

use super::features::Feature;
use super::walker::Walk;

/// So many are drawn, and the most promising is taken.
const DRAWN: usize = 4;

pub struct Entry {
    pub state: Vec<u64>,
    /// The entry that the walk to it started from.
    parent: usize,
    pub walk: Walk,
    /// Steps from the start.
    pub depth: u64,
    tries: u32,
}

pub struct Archive {
    /// The first is the place before the start.
    pub entries: Vec<Entry>,
    /// For each feature: the entries that have it, and that it or a rarer one made new.
    by_feature: Vec<Vec<usize>>,
    features: Vec<Feature>,
}

impl Archive {
    pub fn new(features: usize) -> Self {
        let start = Entry {
            state: Vec::new(),
            parent: 0,
            walk: Walk {
                style: 0,
                dice: 0,
                steps: 0,
            },
            depth: 0,
            tries: 0,
        };
        Self {
            entries: vec![start],
            by_feature: vec![Vec::new(); features],
            features: Vec::new(),
        }
    }

    pub fn add(&mut self, state: &[u64], parent: usize, walk: Walk, features: [Feature; 2]) {
        for feature in features {
            self.features
                .extend(self.by_feature[feature].is_empty().then_some(feature));
            self.by_feature[feature].push(self.entries.len());
        }
        self.entries.push(Entry {
            state: state.to_vec(),
            parent,
            walk,
            depth: self.entries[parent].depth + u64::from(walk.steps),
            tries: 0,
        });
    }

    /// Mostly one with a feature that has seldom appeared. `hits` says how often each has.
    pub fn pick(&mut self, hits: &[u32], random: &mut Rng) -> usize {
        let draws = 1 << random.u32(..8);
        let drawn = (0..draws).filter_map(|_| random.choice(&self.features));
        let rare = drawn.min_by_key(|&&feature| hits[feature]);
        let entries = rare.map_or(&[0][..], |&feature| &self.by_feature[feature]);
        let drawn = (0..DRAWN).filter_map(|_| random.choice(entries).copied());
        let promise = |&entry: &usize| (self.entries[entry].tries, self.entries[entry].depth);
        let entry = drawn.min_by_key(promise).unwrap_or(0);
        self.entries[entry].tries += 1;
        entry
    }

    /// The walks that lead to an entry, the first first.
    pub fn walks_to(&self, entry: usize) -> Vec<Walk> {
        let line = std::iter::successors(Some(entry), |&own| Some(self.entries[own].parent));
        let mut walks: Vec<Walk> = line
            .take_while(|&own| own != 0)
            .map(|own| self.entries[own].walk)
            .collect();
        walks.reverse();
        walks
    }
}
