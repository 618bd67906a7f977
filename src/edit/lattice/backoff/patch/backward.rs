//! A patch's backward sweep, and its posteriors.

use std::ops::{Range, RangeInclusive};

use super::{Cell, Column, Patch, Recorded, read, written};
use crate::edit::arcs::Arcs;
use crate::edit::lattice::START;
use crate::edit::lattice::backoff::cell::{CellArcs, Inflow, Mass, RowSums, Transitions};
use crate::edit::lattice::backoff::tally::Sums;
use crate::edit::lattice::kind::{load, store};
use crate::error::Result;
use crate::memory;
use crate::simd::rows::Quad;
use crate::simd::*;

/// A pair's weight starts its betas, which have room for these.
pub const WEIGHTS: RangeInclusive<f64> = 1e-20..=1e20;

impl Recorded {
    /// Takes the row's deletion and insertion.
    #[inline(always)]
    fn arcs<S: Simd>(&self, column: &Column, (delete, insert): (Quad<S>, Quad<S>)) -> CellArcs<Quad<S>> {
        let simd = delete.token();
        CellArcs {
            diagonal: self.diagonal_arc.load(simd),
            delete,
            insert: insert * column.insertion.load::<S, Quad<S>>(simd),
        }
    }
}

/// What the backward sweep keeps for a column.
#[derive(Clone, Copy, Default)]
pub(super) struct Counted {
    /// The last two of its `Beta` in the row in hand.
    beta: [Stored; 2],
    /// The posterior of inserting its symbol, in all rows so far.
    insert: Stored,
}

impl Patch {
    /// Follows a forward sweep that recorded. Nothing enters the backward sweep until the caller puts it in place.
    #[inline(always)]
    pub fn turn_back(&mut self) -> Result<()> {
        memory::grow(&mut self.counted, self.width + 1, Counted::default())?;
        for (column, counted) in self.columns[..=self.width].iter_mut().zip(&mut self.counted) {
            (column.cell, counted.insert) = Default::default();
        }
        self.transitions = Default::default();
        if !self.is_whole {
            self.rows[..=self.height].iter_mut().for_each(|row| row.right = Cell::default());
        }
        Ok(())
    }

    /// Sweeps back over some rows, which precede those that are done, and counts their posteriors.
    #[inline(never)]
    pub fn backward(&mut self, level: SimdLevel, arcs: &Arcs, rows: Range<usize>, tally: &mut Sums) -> Result<()> {
        vectorized!(level.narrow(), simd => {
            for i in rows.clone().rev() {
                // In one loop, the two would spill their sums, and wait on them.
                let mut sums = self.sums(simd);
                self.backward_row(simd, arcs, i, &mut sums);
                self.count_row(simd, i, &mut sums, tally)?;
                store(&sums.transitions(), &mut self.transitions, 0..3);
            }
            Ok(())
        })
    }

    #[inline(always)]
    fn sums<S: Simd>(&self, simd: S) -> RowSums<Quad<S>> {
        let [keep_to_keep, keep_to_edit, edit_to_edit] = load(simd, &self.transitions, 0..3);
        RowSums { keep_to_keep, keep_to_edit, edit_to_edit, ..RowSums::new(Quad::splat(simd, 0.0)) }
    }

    #[inline(always)]
    fn backward_row<S: Simd>(&mut self, simd: S, arcs: &Arcs, i: usize, sums: &mut RowSums<Quad<S>>) {
        let (transitions, width, zero) = (Transitions::new(simd, arcs), self.width, Quad::splat(simd, 0.0));
        let (rows, columns) = (&mut self.rows[i..i + 2], &mut self.columns[..width + 1]);
        let (record, counted) = (&self.record[i * (width + 1)..][1..width + 1], &mut self.counted[1..width + 1]);
        let (delete, insert) = (rows[0].delete.load(simd), rows[1].insert.load::<S, Quad<S>>(simd));
        if !self.is_whole {
            let (below, right) = (read(simd, &columns[width].cell), read(simd, &rows[0].right));
            columns[width].cell = written(Mass { keep: below.keep + right.keep, edit: below.edit + right.edit });
        }
        let mut right = Inflow { diagonal: Mass::both(zero), above: zero, left: zero };
        let (mut arc_right, mut beta_right) = (zero, zero);
        for ((column, recorded), counted) in columns[1..].iter_mut().zip(record).zip(counted).rev() {
            // This adds `right.left`, in one operation for each sum to wait on.
            let mut beta = transitions.beta(read(simd, &column.cell));
            (beta.edit, beta.edited) =
                (arc_right.mul_add(beta_right, beta.edit), arc_right.mul_add(beta_right, beta.edited));
            let arcs = recorded.arcs(column, (delete, insert));
            let outflow = transitions.backward(&arcs, recorded.kept.load(simd), beta, sums);
            column.cell = written(Mass { keep: right.diagonal.keep, edit: right.diagonal.edit + outflow.above });
            counted.beta = [Stored::of(beta.edit), Stored::of(beta.edited)];
            (right, arc_right, beta_right) = (outflow, arcs.insert, beta.edited);
        }
        let mut beta = read(simd, &columns[0].cell);
        beta.edit += right.left;
        if self.is_whole {
            let above;
            (above, sums.delete) =
                sums.along_border((delete, self.record[(i - 1) * (width + 1)].edit.load(simd)), transitions.beta(beta));
            right.diagonal.edit += above;
        } else {
            rows[0].left = written(beta);
        }
        columns[0].cell = written(right.diagonal);
    }

    #[inline(always)]
    fn count_row<S: Simd>(&mut self, simd: S, i: usize, sums: &mut RowSums<Quad<S>>, tally: &mut Sums) -> Result<()> {
        let (width, rows) = (self.width, &self.rows[i..i + 2]);
        let (row_above, row) = self.record[(i - 1) * (width + 1)..].split_at(width + 1);
        let (diagonals, aboves, lefts, row) =
            (&row_above[..width], &row_above[1..][..width], &row[..width], &row[1..][..width]);
        let (columns, counted) = (&self.columns[1..][..width], &mut self.counted[1..][..width]);
        let row_arcs = (rows[0].delete.load(simd), rows[1].insert.load(simd));
        tally.add_diagonals(
            (&rows[0].ids, width),
            #[inline(always)]
            |j| {
                let inflow = Inflow {
                    diagonal: Mass::both(diagonals[j].edit.load(simd)),
                    above: aboves[j].edit.load(simd),
                    left: lefts[j].edit.load(simd),
                };
                let found =
                    sums.add_edits(&row[j].arcs(&columns[j], row_arcs), &inflow, load(simd, &counted[j].beta, 0..2));
                counted[j].insert = Stored::of(found.insert + counted[j].insert.load::<S, Quad<S>>(simd));
                (columns[j].ids, found.diagonal.to_array())
            },
        )?;
        tally.add_edits(sums, &rows[0].ids, &rows[1].ids);
        Ok(())
    }

    /// Ends the backward sweep. A whole lattice has row 0 still to count.
    #[inline(always)]
    pub fn finish<S: Simd>(&mut self, simd: S, arcs: &Arcs, tally: &mut Sums) {
        let transitions = Transitions::new(simd, arcs);
        let (columns, zero) = (&self.columns[..=self.width], Quad::splat(simd, 0.0));
        let (mut sums, mut right, insert) = (self.sums(simd), zero, self.rows[1].insert.load::<S, Quad<S>>(simd));
        for j in (1..columns.len()).rev() {
            let mut inserted = self.counted[j].insert.load::<S, Quad<S>>(simd);
            if self.is_whole {
                let arc = insert * columns[j].insertion.load::<S, Quad<S>>(simd);
                let mut beta = read(simd, &columns[j].cell);
                let posterior;
                beta.edit += right;
                (right, posterior) =
                    sums.along_border((arc, self.record[j - 1].edit.load(simd)), transitions.beta(beta));
                (inserted, sums.insert) = (inserted + posterior, sums.insert + posterior);
            }
            tally.add_insertions(&columns[j].ids, &inserted.to_array());
        }
        if self.is_whole {
            let beta = read(simd, &columns[0].cell);
            sums.keep_to_keep += beta.keep * START;
            sums.keep_to_edit += (beta.edit + right) * START;
            tally.add_edits(&sums, &self.rows[1].ids, &self.rows[1].ids);
        }
        tally.add_transitions(sums.transitions());
    }
}
