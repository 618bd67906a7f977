//! The backoff model's recurrence at one cell, on one double or on a vector of cells at a time.
//!
//! Cell (i, j) has read i input symbols and written j output symbols. With x and y the last of each,
//!
//! ```text
//! kept(i, j)   = [x = y] keep(i-1, j-1)
//! edited(i, j) = edit(i-1, j-1) (substitute(y | x) + [x = y] copy(x))
//!              + edit(i-1, j) delete(x)
//!              + edit(i, j-1) insert(y | the next input symbol)
//! keep(i, j)   = kept(i, j) p(keep | keep) + edited(i, j) p(keep | edit)
//! edit(i, j)   = kept(i, j) p(edit | keep) + edited(i, j) p(edit | edit)
//! ```
//!
//! It starts from kept(0, 0) = 1, and p(output | input) is keep at the last cell, which copies the end of the string.
//! The arcs come with p(edit | edit) in them, and so `edited` below has it too.

use crate::edit::arcs::Arcs;
use crate::edit::counts::{EDIT, KEEP};
use crate::simd::real::Real;
use crate::simd::*;

/// The diagonal arc into cell (0, 0). Being negative it matches, and that match starts every path.
pub(super) const START_ARC: f64 = -1.0;

#[derive(Clone, Copy)]
pub(super) struct Transitions<V> {
    keep_to_keep: V,
    keep_to_edit: V,

    leave_ratio: V,
}

/// The paths through a cell, split by the region of their next action.
#[derive(Clone, Copy, Default)]
pub(super) struct Mass<V> {
    pub keep: V,
    pub edit: V,
}

/// What reaches a cell from its neighbours; in the backward sweep, what returns to them.
#[derive(Clone, Copy)]
pub(super) struct Inflow<V> {
    pub diagonal: Mass<V>,
    pub above: V,
    pub left: V,
}

/// The arcs into a cell.
#[derive(Clone, Copy)]
pub(super) struct CellArcs<V> {
    /// Negative where the symbols are the same.
    pub diagonal: V,
    pub delete: V,
    pub insert: V,
}

/// Sums of posteriors along a row. Those that leave the keep region lack the transition's own probability.
#[derive(Clone, Copy)]
pub(in crate::edit::lattice) struct RowSums<V> {
    pub delete: V,
    pub insert: V,
    pub keep_to_keep: V,
    /// Every edit region that opens also closes, so this gives the count of both changes.
    pub keep_to_edit: V,
    pub edit_to_edit: V,
}

/// The posteriors that depend on the column.
pub(super) struct Written<V> {
    pub diagonal: V,
    pub insert: V,
}

impl<V: Copy> Mass<V> {
    #[inline(always)]
    pub fn both(value: V) -> Self {
        Self { keep: value, edit: value }
    }
}

impl<V: Copy> RowSums<V> {
    #[inline(always)]
    pub fn new(zero: V) -> Self {
        Self { delete: zero, insert: zero, keep_to_keep: zero, keep_to_edit: zero, edit_to_edit: zero }
    }
}

impl<V> Transitions<V> {
    #[inline(always)]
    pub fn new<S: Simd>(simd: S, arcs: &Arcs) -> Self
    where
        V: Real<S>,
    {
        Self {
            keep_to_keep: V::of(simd, arcs.parameters.transitions[KEEP][KEEP]),
            keep_to_edit: V::of(simd, arcs.parameters.transitions[KEEP][EDIT]),
            leave_ratio: V::of(simd, arcs.leave_ratio),
        }
    }

    /// Cell (0, 0), for paths that start with weight `start`.
    #[inline(always)]
    pub fn start<S: Simd>(&self, start: V) -> Mass<V>
    where
        V: Real<S>,
    {
        Mass { keep: self.keep_to_keep * start, edit: self.keep_to_edit * start }
    }

    /// Any other cell of row 0 or column 0, which one edit reaches.
    #[inline(always)]
    pub fn border<S: Simd>(&self, edited: V) -> Mass<V>
    where
        V: Real<S>,
    {
        Mass { keep: edited * self.leave_ratio, edit: edited }
    }

    #[inline(always)]
    pub fn forward<S: Simd>(&self, arcs: &CellArcs<V>, inflow: &Inflow<V>) -> Mass<V>
    where
        V: Real<S>,
    {
        let kept = arcs.diagonal.if_negative(inflow.diagonal.keep);
        let from_row_above = inflow.above.times_plus(arcs.delete, inflow.diagonal.edit * arcs.diagonal.magnitude());
        let edited = inflow.left.times_plus(arcs.insert, from_row_above);
        Mass {
            keep: edited.times_plus(self.leave_ratio, kept * self.keep_to_keep),
            // Not `edited` plus something: this way, one operation separates a cell from its left neighbour.
            edit: inflow.left.times_plus(arcs.insert, kept.times_plus(self.keep_to_edit, from_row_above)),
        }
    }

    /// Differentiates [`Self::forward`]. `beta` is d ln p / d mass, so inflow * arc * beta is an arc's posterior.
    #[inline(always)]
    pub fn backward<S: Simd>(
        &self,
        arcs: &CellArcs<V>,
        inflow: &Inflow<V>,
        beta: Mass<V>,
        sums: &mut RowSums<V>,
    ) -> (Inflow<V>, Written<V>)
    where
        V: Real<S>,
    {
        let beta_kept = beta.edit.times_plus(self.keep_to_edit, beta.keep * self.keep_to_keep);
        let beta_edited = beta.keep.times_plus(self.leave_ratio, beta.edit);
        let outflow = Inflow {
            diagonal: Mass {
                keep: arcs.diagonal.if_negative(beta_kept),
                edit: arcs.diagonal.magnitude() * beta_edited,
            },
            above: arcs.delete * beta_edited,
            left: arcs.insert * beta_edited,
        };
        let written =
            Written { diagonal: inflow.diagonal.edit * outflow.diagonal.edit, insert: inflow.left * outflow.left };
        sums.delete = inflow.above.times_plus(outflow.above, sums.delete);
        sums.insert = sums.insert + written.insert;

        let kept = arcs.diagonal.if_negative(inflow.diagonal.keep);
        let from_row_above = inflow.above.times_plus(arcs.delete, inflow.diagonal.edit * arcs.diagonal.magnitude());
        sums.keep_to_keep = kept.times_plus(beta.keep, sums.keep_to_keep);
        sums.keep_to_edit = kept.times_plus(beta.edit, sums.keep_to_edit);
        sums.edit_to_edit =
            inflow.left.times_plus(arcs.insert, from_row_above).times_plus(beta.edit, sums.edit_to_edit);
        (outflow, written)
    }
}
