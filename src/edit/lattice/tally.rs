//! Where one task of an E-step adds up its posteriors.

use foldhash::HashMap;

use super::cell::RowSums;
use crate::edit::counts::{COPY, DELETE, EDIT, EditCounts, INSERT, KEEP, add_to};
use crate::edit::support::{Support, SymbolSet};
use crate::error::Result;
use crate::memory;
use crate::simd::*;

/// Counts by the rows and columns of the corpus's support, with a spare one of each for padding to go to.
pub(in crate::edit) struct Tally<'a> {
    support: &'a Support,
    pub log_likelihood: f64,
    /// Keep to keep, keep to edit and edit to edit, each without its own probability.
    transitions: [f64; 3],
    edits: Vec<[f64; 4]>,
    pub(super) insertions: Vec<f64>,
    pub(super) substitutions: SubstitutionTally<'a>,
}

pub(super) enum SubstitutionTally<'a> {
    Dense(DenseTally),
    Sparse(SparseTally<'a>),
}

impl<'a> Tally<'a> {
    pub fn new(support: &'a Support) -> Result<Self> {
        let (rows, columns) = (support.inputs.len() + 1, support.outputs.len() + 1);
        let substitutions = if support.is_full() {
            SubstitutionTally::Dense(DenseTally { values: memory::filled(rows * columns, 0.0)?, width: columns })
        } else {
            SubstitutionTally::Sparse(SparseTally { support, values: HashMap::default() })
        };
        Ok(Self {
            support,
            log_likelihood: 0.0,
            transitions: [0.0; 3],
            edits: memory::filled(rows, [0.0; 4])?,
            insertions: memory::filled(columns, 0.0)?,
            substitutions,
        })
    }

    /// The row of the symbol at `position`, or the spare row.
    #[inline(always)]
    pub(super) fn row(&self, input: &[u32], position: usize) -> u32 {
        id_at(&self.support.inputs, input, position)
    }

    #[inline(always)]
    pub(super) fn column(&self, output: &[u32], position: usize) -> u32 {
        id_at(&self.support.outputs, output, position)
    }

    /// Adds the edits of rows that have just read the symbols `read` and look ahead to the symbols `next`.
    #[inline(always)]
    pub(super) fn add_edits<S: Simd>(
        &mut self,
        sums: &RowSums<S>,
        weights: Vector<S>,
        read: &[u32; LANES],
        next: &[u32; LANES],
    ) {
        let (copy, delete, insert) = (sums.copy * weights, sums.delete * weights, sums.insert * weights);
        for lane in 0..LANES {
            let edits = &mut self.edits[read[lane] as usize];
            edits[COPY] += copy[lane];
            edits[DELETE] += delete[lane];
            self.edits[next[lane] as usize][INSERT] += insert[lane];
        }
    }

    #[inline(always)]
    pub(super) fn add_transitions<S: Simd>(&mut self, sums: &RowSums<S>, weights: Vector<S>) {
        self.transitions[0] += (sums.keep_to_keep * weights).reduce_sum();
        self.transitions[1] += (sums.keep_to_edit * weights).reduce_sum();
        self.transitions[2] += (sums.edit_to_edit * weights).reduce_sum();
    }

    /// Adds everything to counts on the same support. `p` holds the transition probabilities that were in force.
    pub fn add_into(self, counts: &mut EditCounts, p: &[[f64; 2]; 2]) {
        counts.log_likelihood += self.log_likelihood;
        let changes = self.transitions[1] * p[KEEP][EDIT];
        add_to(&mut counts.transitions[KEEP], &[self.transitions[0] * p[KEEP][KEEP], changes]);
        add_to(&mut counts.transitions[EDIT], &[changes, self.transitions[2] * p[EDIT][EDIT]]);
        add_to(counts.edits.as_flattened_mut(), self.edits.as_flattened());
        add_to(&mut counts.insertions, &self.insertions);
        match self.substitutions {
            SubstitutionTally::Dense(dense) => {
                for (row, values) in dense.values.chunks(dense.width).enumerate() {
                    add_to(&mut counts.substitutions[self.support.entries(row)], values);
                }
            }
            SubstitutionTally::Sparse(sparse) => {
                sparse.values.into_iter().for_each(|(entry, count)| counts.substitutions[entry] += count);
            }
        }
    }
}

#[inline(always)]
fn id_at(set: &SymbolSet, string: &[u32], position: usize) -> u32 {
    string.get(position).map_or(set.len() as u32, |&symbol| set.id(symbol))
}

/// Takes substitution counts. Kernels are compiled once for each kind.
pub(super) trait SubstitutionSink {
    /// Must come before up to `cells` calls of [`Self::add`], which then cannot run out of memory.
    fn make_room(&mut self, cells: usize) -> Result<()>;
    fn add(&mut self, rows: &[u32; LANES], columns: &[u32; LANES], counts: &[f64; LANES]);
}

pub(super) struct DenseTally {
    values: Vec<f64>,
    width: usize,
}

impl SubstitutionSink for DenseTally {
    #[inline(always)]
    fn make_room(&mut self, _: usize) -> Result<()> {
        Ok(())
    }

    #[inline(always)]
    fn add(&mut self, rows: &[u32; LANES], columns: &[u32; LANES], counts: &[f64; LANES]) {
        let (values, width) = (self.values.as_mut_slice(), self.width as u32);
        for lane in 0..LANES {
            values[(rows[lane] * width + columns[lane]) as usize] += counts[lane];
        }
    }
}

pub(super) struct SparseTally<'a> {
    support: &'a Support,
    /// By entry of the support.
    values: HashMap<usize, f64>,
}

impl SubstitutionSink for SparseTally<'_> {
    fn make_room(&mut self, cells: usize) -> Result<()> {
        let room = cells * LANES;
        self.values.try_reserve(room).map_err(|_| memory::exhausted::<(usize, f64)>(self.values.len() + room))
    }

    #[inline(never)]
    fn add(&mut self, rows: &[u32; LANES], columns: &[u32; LANES], counts: &[f64; LANES]) {
        for lane in (0..LANES).filter(|&lane| counts[lane] > 0.0) {
            if let Some(entry) = self.support.find(rows[lane], columns[lane]) {
                *self.values.entry(entry).or_default() += counts[lane];
            }
        }
    }
}

/// Evaluates an expression with `$sink` bound to a tally's [`SubstitutionSink`].
macro_rules! with_sink {
    ($tally:expr, $sink:ident => $body:expr) => {
        match &mut $tally.substitutions {
            $crate::edit::lattice::tally::SubstitutionTally::Dense($sink) => $body,
            $crate::edit::lattice::tally::SubstitutionTally::Sparse($sink) => $body,
        }
    };
}

pub(super) use with_sink;
