//! Where one task of an E-step adds up its posteriors.

use foldhash::HashMap;

use super::cell::RowSums;
use crate::edit::arcs::Arcs;
use crate::edit::counts::{COPY, DELETE, EDIT, EditCounts, INSERT, KEEP, SUBSTITUTE, add_to};
use crate::edit::support::Support;
use crate::error::Result;
use crate::memory;
use crate::simd::math::Floats;
use crate::simd::*;

/// Counts by the rows and columns of the corpus's support, with a spare one of each for whatever has no symbol.
pub(in crate::edit) struct Tally<'a> {
    pub(super) support: &'a Support,
    pub log_likelihood: f64,
    /// As in [`RowSums`].
    transitions: [f64; 3],
    edits: Vec<[f64; 4]>,
    pub(super) insertions: Vec<f64>,
    /// Of diagonal arcs, so copies and substitutions together.
    diagonals: Diagonals,
}

enum Diagonals {
    /// As wide as `insertions`.
    Dense(Vec<f64>),
    /// By entry of the support.
    Sparse(HashMap<usize, f64>),
}

impl<'a> Tally<'a> {
    pub fn new(support: &'a Support) -> Result<Self> {
        let (rows, columns) = (support.inputs.len() + 1, support.outputs.len() + 1);
        let dense = support.is_full().then(|| memory::filled(rows * columns, 0.0)).transpose()?;
        Ok(Self {
            support,
            log_likelihood: 0.0,
            transitions: [0.0; 3],
            edits: memory::filled(rows, [0.0; 4])?,
            insertions: memory::filled(columns, 0.0)?,
            diagonals: dense.map_or_else(|| Diagonals::Sparse(HashMap::default()), Diagonals::Dense),
        })
    }

    /// Adds the edits of rows that have just read the symbols `read` and look ahead to the symbols `next`.
    #[inline(always)]
    pub(super) fn add_edits<S: Simd, V: Floats<S>, const W: usize>(
        &mut self,
        sums: &RowSums<V>,
        weights: V,
        read: &[u32; W],
        next: &[u32; W],
    ) {
        let (edits, delete, insert) = (self.edits.as_mut_slice(), sums.delete * weights, sums.insert * weights);
        for lane in 0..W {
            edits[read[lane] as usize][DELETE] += delete[lane];
            edits[next[lane] as usize][INSERT] += insert[lane];
        }
    }

    #[inline(always)]
    pub(super) fn add_transitions<S: Simd, V: Floats<S>>(&mut self, sums: &RowSums<V>, weights: V) {
        self.transitions[0] += (sums.keep_to_keep * weights).reduce_sum();
        self.transitions[1] += (sums.keep_to_edit * weights).reduce_sum();
        self.transitions[2] += (sums.edit_to_edit * weights).reduce_sum();
    }

    /// Adds `counts[k]` to the diagonal arcs between `rows` and `columns(k)`.
    #[inline(always)]
    pub(super) fn add_diagonals<'b, const W: usize>(
        &mut self,
        rows: &[u32; W],
        columns: impl Iterator<Item = &'b [u32; W]>,
        counts: &[[f64; W]],
    ) -> Result<()> {
        match &mut self.diagonals {
            Diagonals::Dense(table) => {
                let table = table.as_mut_slice();
                let starts: [u32; W] = std::array::from_fn(|lane| rows[lane] * self.insertions.len() as u32);
                for (counts, columns) in counts.iter().zip(columns) {
                    for lane in 0..W {
                        table[starts[lane].wrapping_add(columns[lane]) as usize] += counts[lane];
                    }
                }
            }
            Diagonals::Sparse(entries) => {
                let room = counts.len() * W;
                entries.try_reserve(room).map_err(|_| memory::exhausted::<(usize, f64)>(entries.len() + room))?;
                for (counts, columns) in counts.iter().zip(columns) {
                    for lane in (0..W).filter(|&lane| counts[lane] > 0.0) {
                        if let Some(entry) = self.support.find(rows[lane], columns[lane]) {
                            *entries.entry(entry).or_default() += counts[lane];
                        }
                    }
                }
            }
        }
        Ok(())
    }

    /// Adds everything to counts on the same support. `p` holds the transition probabilities that were in force.
    pub fn add_into(self, counts: &mut EditCounts, p: &[[f64; 2]; 2]) {
        counts.log_likelihood += self.log_likelihood;
        let changes = self.transitions[1] * p[KEEP][EDIT];
        add_to(&mut counts.transitions[KEEP], &[self.transitions[0] * p[KEEP][KEEP], changes]);
        add_to(&mut counts.transitions[EDIT], &[changes, self.transitions[2]]);
        add_to(counts.edits.as_flattened_mut(), self.edits.as_flattened());
        add_to(&mut counts.insertions, &self.insertions);
        match self.diagonals {
            Diagonals::Dense(table) => {
                for (row, values) in table.chunks(self.insertions.len()).enumerate() {
                    add_to(&mut counts.substitutions[self.support.entries(row)], values);
                }
            }
            Diagonals::Sparse(entries) => {
                entries.into_iter().for_each(|(entry, count)| counts.substitutions[entry] += count)
            }
        }
    }

    /// Once every tally is in, parts the copies from the substitutions that share their arcs.
    pub fn finish(counts: &mut EditCounts, arcs: &Arcs) {
        let support = &counts.support;
        for (row, (&symbol, edits)) in support.inputs.symbols().iter().zip(&mut counts.edits).enumerate() {
            if let Some(entry) = support.find(row as u32, support.outputs.id(symbol)) {
                let arcs_row = arcs.row_lookup().id(symbol);
                let (copy, substitute) =
                    (arcs.copy(arcs_row), arcs.substitute(arcs_row, arcs.column_lookup().id(symbol)));
                edits[COPY] = counts.substitutions[entry] * (copy / (copy + substitute));
                counts.substitutions[entry] *= substitute / (copy + substitute);
            }
            edits[SUBSTITUTE] = counts.substitutions[support.entries(row)].iter().sum();
        }
    }
}
