//! Short runs through the product, pieced together from breadth-first searches.

use super::fairness::Tally;
use super::product::{Part, Product, ProductStep};
use crate::search::Stop;
use crate::search::store::Buffer;

/// A run from an initial state, as positions among each state's successors.
pub struct Lasso {
    pub start: u32,
    pub choices: Vec<u32>,
    pub cycle_start: usize,
}

pub struct PathFinder<'r, 'p, 'a> {
    product: &'r Product<'p, 'a>,
    /// One more than the node from which each was reached, which for a source is itself; 0 if not
    /// reached.
    parents: Buffer<'a, u32>,
    queue: Buffer<'a, u32>,
}

impl<'r, 'p, 'a> PathFinder<'r, 'p, 'a> {
    pub fn new(product: &'r Product<'p, 'a>) -> Result<Self, Stop> {
        let budget = product.graph.budget;
        Ok(Self {
            product,
            parents: Buffer::zeroed(budget, product.nodes)?,
            queue: Buffer::new(budget),
        })
    }

    /// A shortest run to the node, which then stays there.
    pub fn stem(&mut self, node: u32) -> Result<Lasso, Stop> {
        let initial = &self.product.initial();
        let (start, steps) = if initial.contains(&node) {
            (node, Vec::new())
        } else {
            self.route(initial, Part::Stem, |_| true, |step| step.target == node)?
        };
        Ok(Lasso {
            start: self.product.graph_state(start) as u32,
            cycle_start: steps.len(),
            choices: steps.iter().map(|step| step.choice).collect(),
        })
    }

    /// A run to `entry`, and then round a fair accepted cycle of the component that `inside`
    /// describes.
    pub fn lasso(&mut self, entry: u32, inside: impl Fn(u32) -> bool) -> Result<Lasso, Stop> {
        let product = self.product;
        let mut lasso = self.stem(entry)?;
        let mut tally = Tally::new(product);
        let mut here = entry;
        tally.add_state(product, entry);
        while !(here == entry && tally.is_accepted() && tally.is_fair()) {
            let closing = tally.needs_only_closing();
            let is_goal = |step: &ProductStep| {
                if closing {
                    step.target == entry
                } else {
                    tally.gains_from(product, step)
                }
            };
            let (_, steps) = self.route(&[here], Part::Cycle, &inside, is_goal)?;
            for step in steps {
                tally.add_step(&step);
                tally.add_state(product, step.target);
                lasso.choices.push(step.choice);
                here = step.target;
            }
        }
        Ok(lasso)
    }

    /// A source, and the fewest steps from it that end with a goal. The caller knows that there are
    /// some.
    fn route(
        &mut self,
        sources: &[u32],
        part: Part,
        inside: impl Fn(u32) -> bool,
        mut is_goal: impl FnMut(&ProductStep) -> bool,
    ) -> Result<(u32, Vec<ProductStep>), Stop> {
        self.queue
            .iter()
            .for_each(|&node| self.parents[node as usize] = 0);
        self.queue.truncate(0);
        self.queue.append(sources)?;
        sources
            .iter()
            .for_each(|&source| self.parents[source as usize] = source + 1);
        let mut steps = Vec::new();
        for index in 0usize.. {
            if index.is_multiple_of(4096) {
                self.product.graph.budget.check()?;
            }
            let node = self.queue[index];
            steps.clear();
            self.product.each_step(node, part, |step| steps.push(step));
            for step in steps.iter().filter(|step| inside(step.target)) {
                if is_goal(step) {
                    return Ok(self.retrace(node, *step, part));
                }
                if self.parents[step.target as usize] == 0 {
                    self.parents[step.target as usize] = node + 1;
                    self.queue.push(step.target)?;
                }
            }
        }
        unreachable!("the queue is finite")
    }

    fn retrace(&self, mut node: u32, last: ProductStep, part: Part) -> (u32, Vec<ProductStep>) {
        let mut steps = vec![last];
        while let parent = self.parents[node as usize] - 1
            && parent != node
        {
            let mut first = None;
            self.product.each_step(parent, part, |step| {
                first = first.or((step.target == node).then_some(step))
            });
            steps.extend(first);
            node = parent;
        }
        steps.reverse();
        (node, steps)
    }
}
