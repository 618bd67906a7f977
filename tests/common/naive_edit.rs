//! The edit model written plainly: hash maps, logarithms, and a list of the arcs that leave each cell.

use std::collections::HashMap;

use super::{WeightedPair, log_sum};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Region {
    Keep,
    EditAction,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum EditAction {
    Substitute,
    Insert,
    Copy,
    Delete,
}

/// What is known when a choice is made.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Context {
    After(Region),
    AnyEdit,
    EditBefore(u32),
    AnyWrite,
    Inserting,
    AnySubstitution,
    Substituting(u32),
}

/// A choice: a region or an edit by its number, or an output symbol.
type Event = (Context, u32);

pub struct NaiveEditModel {
    output_size: u32,
    smoothing: f64,
    counts: HashMap<Event, f64>,
    totals: HashMap<Context, f64>,
    /// The previous values of the distributions that are smoothed towards themselves.
    priors: HashMap<Event, f64>,
}

/// Symbols read, symbols written, and the region of the last action.
type Node = (usize, usize, Region);

impl NaiveEditModel {
    pub fn new(output_size: u32, smoothing: f64) -> Self {
        let (keep, edit) = (Context::After(Region::Keep), Context::After(Region::EditAction));
        let mut priors = HashMap::from([((keep, 0), 0.9), ((keep, 1), 0.1), ((edit, 0), 0.1), ((edit, 1), 0.9)]);
        priors.extend((0..).map(|edit| (Context::AnyEdit, edit)).zip([0.1, 0.1, 0.6, 0.2]));
        Self { output_size, smoothing, counts: HashMap::new(), totals: HashMap::new(), priors }
    }

    fn backoff(context: Context) -> Option<Context> {
        match context {
            Context::EditBefore(_) => Some(Context::AnyEdit),
            Context::Substituting(_) => Some(Context::AnySubstitution),
            Context::Inserting | Context::AnySubstitution => Some(Context::AnyWrite),
            _ => None,
        }
    }

    fn p(&self, event @ (context, choice): Event) -> f64 {
        let (prior, strength) = match Self::backoff(context) {
            Some(coarser) => (self.p((coarser, choice)), self.smoothing),
            None if context == Context::AnyWrite => (1.0 / f64::from(self.output_size), self.smoothing),
            None => (self.priors[&event], 1.0),
        };
        (self.counts.get(&event).unwrap_or(&0.0) + strength * prior)
            / (self.totals.get(&context).unwrap_or(&0.0) + strength)
    }

    /// Each arc's target, log-probability and events.
    fn arcs(&self, x: &[u32], y: &[u32], (i, j, region): Node) -> Vec<(Node, f64, Vec<Event>)> {
        let (keep, edit) = ((Context::After(region), 0), (Context::After(region), 1));
        let choose = |kind: EditAction| x.get(i).map(|&x| (Context::EditBefore(x), kind as u32));
        let written = y.get(j).copied().filter(|&y| y < self.output_size);
        let mut arcs = Vec::new();
        let mut add = |read, wrote, region, events: Vec<Event>| {
            arcs.push(((i + read, j + wrote, region), events.iter().map(|&event| self.p(event).ln()).sum(), events));
        };
        if x.get(i) == y.get(j) {
            add(1, 1, Region::Keep, vec![keep]);
            choose(EditAction::Copy).into_iter().for_each(|copy| add(1, 1, Region::EditAction, vec![edit, copy]));
        }
        choose(EditAction::Delete).into_iter().for_each(|delete| add(1, 0, Region::EditAction, vec![edit, delete]));
        if let Some(y) = written {
            add(
                0,
                1,
                Region::EditAction,
                [edit, (Context::Inserting, y)].into_iter().chain(choose(EditAction::Insert)).collect(),
            );
            if let Some(substitute) = choose(EditAction::Substitute) {
                add(1, 1, Region::EditAction, vec![edit, substitute, (Context::Substituting(x[i]), y)]);
            }
        }
        arcs
    }

    fn nodes(x: &[u32], y: &[u32]) -> Vec<Node> {
        (0..=x.len())
            .flat_map(|i| (0..=y.len()).flat_map(move |j| [(i, j, Region::Keep), (i, j, Region::EditAction)]))
            .collect()
    }

    fn betas(&self, x: &[u32], y: &[u32]) -> HashMap<Node, f64> {
        let mut betas = HashMap::from([((x.len() + 1, y.len() + 1, Region::Keep), 0.0)]);
        for node in Self::nodes(x, y).into_iter().rev() {
            let beta = log_sum(self.arcs(x, y, node).iter().map(|(target, log_p, _)| log_p + betas[target]));
            betas.insert(node, beta);
        }
        betas
    }

    pub fn log_prob(&self, x: &[u32], y: &[u32]) -> f64 {
        self.betas(x, y)[&(0, 0, Region::Keep)]
    }

    pub fn em_step(&mut self, pairs: &[WeightedPair]) -> f64 {
        let (mut counts, mut totals, mut log_likelihood) = (HashMap::new(), HashMap::new(), 0.0);
        for (x, y, weight) in pairs {
            let betas = self.betas(x, y);
            let total = betas[&(0, 0, Region::Keep)];
            log_likelihood += weight * total;
            let mut alphas = HashMap::from([((0, 0, Region::Keep), 0.0)]);
            for node in Self::nodes(x, y) {
                let alpha = alphas.get(&node).copied().unwrap_or(f64::NEG_INFINITY);
                for (target, log_p, events) in self.arcs(x, y, node) {
                    let reached = alphas.entry(target).or_insert(f64::NEG_INFINITY);
                    *reached = log_sum([*reached, alpha + log_p]);
                    let count = weight * (alpha + log_p + betas[&target] - total).exp();
                    for (context, choice) in events {
                        for context in std::iter::successors(Some(context), |&context| Self::backoff(context)) {
                            *counts.entry((context, choice)).or_insert(0.0) += count;
                            *totals.entry(context).or_insert(0.0) += count;
                        }
                    }
                }
            }
        }
        self.priors = self.priors.keys().map(|&event| (event, self.p(event))).collect();
        (self.counts, self.totals) = (counts, totals);
        log_likelihood
    }
}
