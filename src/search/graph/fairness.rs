//! What a set of states and steps still lacks to be a fair, accepted cycle.

use super::product::{Product, ProductStep};
use crate::search::{Cycle, Fairness, Label};

#[derive(Clone)]
pub struct Tally {
    fairness: Fairness,
    missing_marks: u64,
    missing_work: bool,
    has_step: bool,
    has_state: bool,
    /// Actors able to step in every state so far under weak fairness, or in any under strong.
    claimants: Vec<u64>,
    /// Only an owed step makes a claim, but any step of the actor meets it.
    served: Vec<u64>,
    able: Vec<u64>,
    interchangeable: Vec<u64>,
}

impl Tally {
    pub fn new(product: &Product) -> Self {
        let none = vec![0; product.actors.div_ceil(64)];
        let mut tally = Self {
            fairness: product.goal.fairness,
            missing_marks: 0,
            missing_work: false,
            has_step: false,
            has_state: false,
            claimants: none.clone(),
            served: none.clone(),
            able: none.clone(),
            interchangeable: none,
        };
        for actor in &product.interchangeable {
            tally.interchangeable[actor / 64] |= 1 << (actor % 64);
        }
        tally.reset(product);
        tally
    }

    pub fn reset(&mut self, product: &Product) {
        self.missing_marks = product.goal.all_marks;
        self.missing_work = product.goal.cycle == Cycle::NonProgress;
        self.has_step = false;
        self.has_state = false;
        self.claimants.fill(0);
        self.served.fill(0);
    }

    pub fn add_step(&mut self, step: &ProductStep) {
        self.has_step = true;
        self.missing_marks &= !step.marks;
        self.missing_work &= !step.label.has(Label::WORK);
        self.served[step.label.actor() / 64] |= 1 << (step.label.actor() % 64);
        if step.label.has(Label::REORDERS) {
            let excused = self.served.iter_mut().zip(&self.interchangeable);
            excused.for_each(|(served, interchangeable)| *served |= interchangeable);
        }
    }

    pub fn add_state(&mut self, product: &Product, node: u32) {
        if self.fairness == Fairness::None {
            return;
        }
        self.find_able(product, node);
        let narrows = self.fairness == Fairness::Weak && self.has_state;
        for (claimants, able) in self.claimants.iter_mut().zip(&self.able) {
            *claimants = if narrows {
                *claimants & able
            } else {
                *claimants | able
            };
        }
        self.has_state = true;
    }

    pub fn is_accepted(&self) -> bool {
        self.has_step && self.missing_marks == 0 && !self.missing_work
    }

    pub fn is_fair(&self) -> bool {
        self.starved().all(|actors| actors == 0)
    }

    /// Whether an actor that the tally starves is able to step in the node.
    pub fn starves_in(&mut self, product: &Product, node: u32) -> bool {
        self.find_able(product, node);
        self.starved()
            .zip(&self.able)
            .any(|(starved, able)| starved & able != 0)
    }

    /// Whether the step, or the state that it leads to, supplies something that is lacking.
    pub fn gains_from(&mut self, product: &Product, step: &ProductStep) -> bool {
        let word = step.label.actor() / 64;
        let bit = 1 << (step.label.actor() % 64);
        if step.marks & self.missing_marks != 0
            || self.missing_work && step.label.has(Label::WORK)
            || self.claimants[word] & !self.served[word] & bit != 0
            || step.label.has(Label::REORDERS)
                && self
                    .starved()
                    .zip(&self.interchangeable)
                    .any(|(starved, excused)| starved & excused != 0)
        {
            return true;
        }
        self.fairness == Fairness::Weak && {
            self.find_able(product, step.target);
            self.starved()
                .zip(&self.able)
                .any(|(starved, able)| starved & !able != 0)
        }
    }

    /// Whether only a way back to the start can be lacking.
    pub fn needs_only_closing(&self) -> bool {
        self.missing_marks == 0 && !self.missing_work && self.is_fair()
    }

    fn starved(&self) -> impl Iterator<Item = u64> {
        self.claimants
            .iter()
            .zip(&self.served)
            .map(|(claimants, served)| claimants & !served)
    }

    fn find_able(&mut self, product: &Product, node: u32) {
        self.able.fill(0);
        for label in product
            .graph
            .labels(product.graph_state(node))
            .filter(|label| label.has(Label::OWED))
        {
            self.able[label.actor() / 64] |= 1 << (label.actor() % 64);
        }
    }
}
