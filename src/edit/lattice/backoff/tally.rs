//! Where one task of an E-step adds up a backoff model's posteriors.

use foldhash::HashMap;

use super::cell::RowSums;
use super::{MASSES, Rows};
use crate::edit::arcs::Arcs;
use crate::edit::counts::{COPY, DELETE, EDIT, EditCounts, INSERT, KEEP, SUBSTITUTE, add_to};
use crate::edit::lattice::group::Strings;
use crate::edit::lattice::kind::Tally;
use crate::edit::lattice::place::{Place, W};
use crate::edit::support::Support;
use crate::error::Result;
use crate::memory;
use crate::simd::math::Floats;
use crate::simd::*;

/// Counts by the rows and columns of some arcs, which have the corpus's support. What is past that is thrown away.
pub(in crate::edit) struct BackoffTally<'a> {
    arcs: &'a Arcs,
    /// Of the pairs in hand.
    row_ids: Vec<u32>,
    column_ids: Vec<u32>,
    pub(super) sums: Sums<'a>,
}

pub(super) struct Sums<'a> {
    support: &'a Support,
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
    pub fn new(arcs: &'a Arcs) -> Result<Self> {
        let (support, rows, columns) = (&*arcs.parameters.support, arcs.rows.len(), arcs.insertions.len());
        let dense = support.is_full().then(|| memory::filled(rows * columns, 0.0)).transpose()?;
        let sums = Sums {
            support,
            transitions: [0.0; 3],
            edits: memory::filled(rows, [0.0; 4])?,
            insertions: memory::filled(columns, 0.0)?,
            diagonals: dense.map_or_else(|| Diagonals::Sparse(HashMap::default()), Diagonals::Dense),
        };
        Ok(Self { arcs, row_ids: Vec::new(), column_ids: Vec::new(), sums })
    }

    /// Adds everything to counts on the same support.
    pub fn add_into(self, counts: &mut EditCounts) {
        let Sums { support, transitions: [kept, changes, edited], edits, insertions, diagonals } = self.sums;
        let [kept, changes] =
            [(kept, KEEP), (changes, EDIT)].map(|(sum, entered)| sum * self.arcs.parameters.transitions[KEEP][entered]);
        add_to(&mut counts.transitions[KEEP], &[kept, changes]);
        add_to(&mut counts.transitions[EDIT], &[changes, edited]);
        add_to(counts.edits.as_flattened_mut(), edits.as_flattened());
        add_to(&mut counts.insertions, &insertions);
        match diagonals {
            Diagonals::Dense(table) => {
                for (row, values) in table.chunks(insertions.len()).enumerate() {
                    add_to(&mut counts.substitutions[support.entries(row)], values);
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

impl Sums<'_> {
    /// Adds the edits of rows that have just read the symbols `read` and look ahead to the symbols `next`.
    #[inline(always)]
    pub fn add_edits<S: Simd, V: Floats<S>>(&mut self, sums: &RowSums<V>, read: &[u32; W], next: &[u32; W]) {
        let edits = self.edits.as_mut_slice();
        for lane in 0..W {
            edits[read[lane] as usize][DELETE] += sums.delete[lane];
            edits[next[lane] as usize][INSERT] += sums.insert[lane];
        }
    }

    #[inline(always)]
    pub fn add_transitions<S: Simd, V: Floats<S>>(&mut self, sums: [V; 3]) {
        for k in 0..sums.len() {
            self.transitions[k] += sums[k].reduce_sum();
        }
    }

    /// Takes the columns and the counts of each of `length` cells of the given rows.
    #[inline(always)]
    pub fn add_diagonals(
        &mut self,
        (rows, length): (&[u32; W], usize),
        mut cell: impl FnMut(usize) -> ([u32; W], [f64; W]),
    ) -> Result<()> {
        match &mut self.diagonals {
            Diagonals::Dense(table) => {
                let table = table.as_mut_slice();
                let starts: [u32; W] = std::array::from_fn(|lane| rows[lane] * self.insertions.len() as u32);
                for j in 0..length {
                    let (columns, counts) = cell(j);
                    for lane in 0..W {
                        table[starts[lane].wrapping_add(columns[lane]) as usize] += counts[lane];
                    }
                }
            }
            Diagonals::Sparse(entries) => {
                let room = length * W;
                entries.try_reserve(room).map_err(|_| memory::exhausted::<(usize, f64)>(entries.len() + room))?;
                for j in 0..length {
                    let (columns, counts) = cell(j);
                    add_sparse(entries, self.support, (rows, &columns), &counts);
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    pub fn add_insertions<const L: usize>(&mut self, columns: &[u32; L], counts: &[f64; L]) {
        (0..L).for_each(|lane| self.insertions[columns[lane] as usize] += counts[lane]);
    }
}

impl Tally<Arcs, MASSES> for BackoffTally<'_> {
    #[inline(never)]
    fn look_up<const L: usize>(&mut self, pairs: &Strings<L>, margin: usize) -> Result<()> {
        let (rows, columns) = (self.sums.support.inputs.lookup(), self.sums.support.outputs.lookup());
        let (ids, _) = pairs.inputs.look_up((margin + 1, 1), (rows.unseen(), rows), &mut self.row_ids)?;
        for lane in 0..L {
            ids[margin + 1 + pairs.inputs.lengths[lane] as usize][lane] = rows.unseen();
        }
        pairs.outputs.look_up((margin + 1, margin), (columns.unseen(), columns), &mut self.column_ids).map(drop)
    }

    #[inline(always)]
    fn add_cells<S: Simd, V: Floats<S>>(
        &mut self,
        (rows, first): (Place, Place),
        posteriors: &[Stored],
        _: V,
    ) -> Result<()> {
        let cell = |j: usize| (*first.ahead(j).columns(&self.column_ids), posteriors[j].0);
        self.sums.add_diagonals((&rows.rows(&self.row_ids), posteriors.len()), cell)
    }

    #[inline(always)]
    fn add_rows<S: Simd, V: Floats<S>>(
        &mut self,
        (place, _): (Place, &Rows<V>),
        (sums, _): &(RowSums<V>, V),
        weights: V,
    ) {
        let sums = &sums.times(weights);
        self.sums.add_edits(sums, &place.rows(&self.row_ids), &place.ahead(1).rows(&self.row_ids));
        self.sums.add_transitions(sums.transitions());
    }

    #[inline(always)]
    fn add_columns<const L: usize>(&mut self, posteriors: &[[f64; L]], weights: &[f64; L]) -> Result<()> {
        for (ids, counts) in self.column_ids.as_chunks::<L>().0.iter().zip(posteriors) {
            self.sums.add_insertions(ids, &std::array::from_fn(|lane| counts[lane] * weights[lane]));
        }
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
