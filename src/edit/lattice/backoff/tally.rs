//! Where one task of an E-step adds up a backoff model's posteriors.

use foldhash::HashMap;

use super::cell::RowSums;
use super::{MASSES, Rows};
use crate::edit::arcs::Arcs;
use crate::edit::counts::{COPY, DELETE, EDIT, EditCounts, INSERT, KEEP, SUBSTITUTE, add_to};
use crate::edit::lattice::group::Strings;
use crate::edit::lattice::kind::Tally;
use crate::edit::lattice::place::Place;
use crate::edit::support::{Lookup, Support, SymbolSet};
use crate::error::Result;
use crate::memory;
use crate::simd::math::Floats;
use crate::simd::*;

/// Counts by the rows and columns of the corpus's support, with a spare one of each for whatever has no symbol.
pub(in crate::edit) struct BackoffTally<'a> {
    pub(super) support: &'a Support,
    /// Whether the model has seen all of its symbols.
    pub(super) is_covered: bool,
    /// Of the pairs in hand.
    row_ids: Vec<u32>,
    column_ids: Vec<u32>,
    /// As in [`RowSums`].
    transitions: [f64; 3],
    edits: Vec<[f64; 4]>,
    insertions: Vec<f64>,
    /// Of diagonal arcs, so copies and substitutions together.
    diagonals: Diagonals,
}

enum Diagonals {
    /// As wide as `insertions`.
    Dense(Vec<f64>),
    /// By entry of the support.
    Sparse(HashMap<usize, f64>),
}

impl<'a> BackoffTally<'a> {
    pub fn new(support: &'a Support, arcs: &Arcs) -> Result<Self> {
        let (rows, columns) = (support.inputs.len() + 1, support.outputs.len() + 1);
        let dense = support.is_full().then(|| memory::filled(rows * columns, 0.0)).transpose()?;
        let knows =
            |lookup: Lookup, set: &SymbolSet| set.symbols().iter().all(|&symbol| lookup.id(symbol) < lookup.unseen());
        Ok(Self {
            support,
            is_covered: knows(arcs.row_lookup(), &support.inputs) && knows(arcs.column_lookup(), &support.outputs),
            row_ids: Vec::new(),
            column_ids: Vec::new(),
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

    /// Takes the columns and the counts of some cells of the given rows.
    #[inline(always)]
    pub(super) fn add_diagonals<'b, const W: usize>(
        &mut self,
        rows: &[u32; W],
        cells: impl ExactSizeIterator<Item = (&'b [u32; W], &'b [f64; W])>,
    ) -> Result<()> {
        match &mut self.diagonals {
            Diagonals::Dense(table) => {
                let table = table.as_mut_slice();
                let starts: [u32; W] = std::array::from_fn(|lane| rows[lane] * self.insertions.len() as u32);
                for (columns, counts) in cells {
                    for lane in 0..W {
                        table[starts[lane].wrapping_add(columns[lane]) as usize] += counts[lane];
                    }
                }
            }
            Diagonals::Sparse(entries) => {
                let room = cells.len() * W;
                entries.try_reserve(room).map_err(|_| memory::exhausted::<(usize, f64)>(entries.len() + room))?;
                for (columns, counts) in cells {
                    add_sparse(entries, self.support, (rows, columns), counts);
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn add_insertions<const W: usize>(
        &mut self,
        columns: &[[u32; W]],
        counts: &[[f64; W]],
        weights: &[f64; W],
    ) {
        for (ids, counts) in columns.iter().zip(counts) {
            (0..W).for_each(|lane| self.insertions[ids[lane] as usize] += counts[lane] * weights[lane]);
        }
    }

    /// Adds everything to counts on the same support. `p` holds the transition probabilities that were in force.
    pub fn add_into(self, counts: &mut EditCounts, p: &[[f64; 2]; 2]) {
        let [kept, changes, edited] = self.transitions;
        let changes = changes * p[KEEP][EDIT];
        add_to(&mut counts.transitions[KEEP], &[kept * p[KEEP][KEEP], changes]);
        add_to(&mut counts.transitions[EDIT], &[changes, edited]);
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

impl Tally<Arcs, MASSES> for BackoffTally<'_> {
    #[inline(never)]
    fn look_up<const L: usize>(&mut self, pairs: &Strings<L>, margin: usize) -> Result<()> {
        let (rows, columns) = (self.support.inputs.lookup(), self.support.outputs.lookup());
        let (ids, _) = pairs.inputs.look_up((margin + 1, 1), (rows.unseen(), rows), &mut self.row_ids)?;
        for lane in 0..L {
            ids[margin + 1 + pairs.inputs.lengths[lane] as usize][lane] = rows.unseen();
        }
        pairs.outputs.look_up((margin + 1, margin), (columns.unseen(), columns), &mut self.column_ids).map(drop)
    }

    #[inline(always)]
    fn add_cells<S: Simd, V: Floats<S>, const W: usize>(
        &mut self,
        (rows, first): (Place<W>, Place<W>),
        posteriors: &[Stored<W>],
        _: V,
    ) -> Result<()> {
        let column_ids = std::mem::take(&mut self.column_ids);
        let cells = posteriors.iter().enumerate().map(|(j, counts)| (first.ahead(j).columns(&column_ids), &counts.0));
        let added = self.add_diagonals(&rows.rows(&self.row_ids), cells);
        self.column_ids = column_ids;
        added
    }

    #[inline(always)]
    fn add_rows<S: Simd, V: Floats<S>, const W: usize>(
        &mut self,
        (place, _): (Place<W>, &Rows<V, W>),
        (sums, _): &(RowSums<V>, V),
        weights: V,
    ) {
        self.add_edits(sums, weights, &place.rows(&self.row_ids), &place.ahead(1).rows(&self.row_ids));
        self.add_transitions(sums, weights);
    }

    #[inline(always)]
    fn add_columns<const L: usize>(&mut self, posteriors: &[[f64; L]], weights: &[f64; L]) -> Result<()> {
        let column_ids = std::mem::take(&mut self.column_ids);
        self.add_insertions(column_ids.as_chunks().0, posteriors, weights);
        self.column_ids = column_ids;
        Ok(())
    }
}

#[inline(never)]
fn add_sparse(entries: &mut HashMap<usize, f64>, support: &Support, (rows, columns): (&[u32], &[u32]), counts: &[f64]) {
    for ((&row, &column), count) in rows.iter().zip(columns).zip(counts).filter(|(_, count)| **count > 0.0) {
        if let Some(entry) = support.find(row, column) {
            *entries.entry(entry).or_default() += count;
        }
    }
}
