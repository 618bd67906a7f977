//! Expected counts: what an E-step produces and an M-step consumes.

use std::sync::Arc;

use super::alphabet::Encoding;
use super::context::counts::ContextCounts;
use super::support::Support;
use crate::error::{Result, invalid, require};
use crate::memory;

/// No count may pass this, so that no sum of counts overflows.
pub(crate) const MAX_COUNT: f64 = 1e200;

/// Indices of the four edits, in Parma's order.
pub(crate) const SUBSTITUTE: usize = 0;
pub(crate) const INSERT: usize = 1;
pub(crate) const COPY: usize = 2;
pub(crate) const DELETE: usize = 3;

/// Indices of the two regions, in Parma's order: one that keeps the input as it is, and one that edits it.
pub(crate) const KEEP: usize = 0;
pub(crate) const EDIT: usize = 1;

/// How often a corpus is expected to use each parameter. Counts are keyed by symbol, so those of shards with
/// different characters merge.
#[derive(Debug)]
pub struct EditCounts {
    pub(crate) encoding: Encoding,
    pub(crate) support: Arc<Support>,
    pub(crate) total_weight: f64,
    pub(crate) log_likelihood: f64,
    /// Indexed by the region left, then the region entered.
    pub(crate) transitions: [[f64; 2]; 2],
    /// Each edit, by the input symbol ahead of it.
    pub(crate) edits: Vec<[f64; 4]>,
    /// By the output symbol inserted.
    pub(crate) insertions: Vec<f64>,
    /// By entry of the support.
    pub(crate) substitutions: Vec<f64>,
    /// A context model's. The counts above are then these with their contexts summed out.
    pub(crate) context: Option<ContextCounts>,
}

impl EditCounts {
    pub(super) fn zero(encoding: Encoding, support: Arc<Support>) -> Result<Self> {
        // The M-step adds an item for unseen symbols.
        let mut insertions = memory::with_capacity(support.outputs.len() + 1)?;
        insertions.resize(support.outputs.len(), 0.0);
        Ok(Self {
            encoding,
            total_weight: 0.0,
            log_likelihood: 0.0,
            transitions: [[0.0; 2]; 2],
            edits: memory::filled(support.inputs.len(), [0.0; 4])?,
            insertions,
            substitutions: memory::filled(support.entry_count(), 0.0)?,
            context: None,
            support,
        })
    }

    /// The weighted log-likelihood of the pairs counted, in nats, under the model that counted them.
    pub fn log_likelihood(&self) -> f64 {
        self.log_likelihood
    }

    /// The sum of the weights of the pairs counted.
    pub fn total_weight(&self) -> f64 {
        self.total_weight
    }

    /// The sum of one or more sets of counts, taken in the order given.
    pub fn merge(parts: &[&Self]) -> Result<Self> {
        let first = parts.first().ok_or_else(|| invalid!("there are no counts to merge"))?;
        for (index, part) in parts.iter().enumerate() {
            let (own, expected) = (part.encoding, first.encoding);
            require!(own == expected, "counts[{index}] were made for {own}, but counts[0] for {expected}");
            let (own, expected) = (part.kind_name(), first.kind_name());
            require!(own == expected, "counts[{index}] are a {own} model's, but counts[0] are a {expected} model's");
        }
        let support = if parts.iter().all(|part| part.support == first.support) {
            first.support.clone()
        } else {
            Arc::new(Support::of_parts(&memory::collect(parts.iter().map(|part| &*part.support))?)?)
        };
        let mut sum = Self::zero(first.encoding, support)?;
        for part in parts {
            sum.add(part)?;
        }
        require!(sum.is_in_range(), "the merged counts pass the limit of {MAX_COUNT:e}");
        Ok(sum)
    }

    pub(super) fn kind_name(&self) -> &'static str {
        if self.context.is_some() { "context" } else { "backoff" }
    }

    /// This support must cover the part's.
    fn add(&mut self, part: &Self) -> Result<()> {
        self.total_weight += part.total_weight;
        self.log_likelihood += part.log_likelihood;
        if let Some(context) = &part.context {
            self.context.get_or_insert_default().add(context)?;
        }
        add_to(self.transitions.as_flattened_mut(), part.transitions.as_flattened());
        if self.support == part.support {
            add_to(self.edits.as_flattened_mut(), part.edits.as_flattened());
            add_to(&mut self.insertions, &part.insertions);
            add_to(&mut self.substitutions, &part.substitutions);
            return Ok(());
        }
        let columns = memory::collect(part.support.outputs.symbols().iter().map(|&y| self.support.outputs.id(y)))?;
        for (&column, count) in columns.iter().zip(&part.insertions) {
            self.insertions[column as usize] += count;
        }
        for (own_row, &symbol) in part.support.inputs.symbols().iter().enumerate() {
            let row = self.support.inputs.id(symbol);
            add_to(&mut self.edits[row as usize], &part.edits[own_row]);
            for (own_entry, &own_column) in part.support.entries(own_row).zip(part.support.columns(own_row)) {
                let entry = self.support.find(row, columns[own_column as usize]).expect("the support covers the part");
                self.substitutions[entry] += part.substitutions[own_entry];
            }
        }
        Ok(())
    }

    pub(crate) fn is_in_range(&self) -> bool {
        let tables =
            [self.transitions.as_flattened(), self.edits.as_flattened(), &self.insertions, &self.substitutions];
        let in_range = |count: &f64| (0.0..=MAX_COUNT).contains(count);
        tables.into_iter().flatten().all(in_range)
            && self.context.as_ref().is_none_or(ContextCounts::is_in_range)
            && in_range(&self.total_weight)
            && in_range(&self.log_likelihood.abs())
    }
}

#[inline]
pub(super) fn add_to(sums: &mut [f64], terms: &[f64]) {
    for (sum, term) in sums.iter_mut().zip(terms) {
        *sum += term;
    }
}
