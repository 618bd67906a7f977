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
    /// As [`matched`] gives it.
    pub diagonal: Mass<V>,
    pub above: V,
    pub left: V,
}

/// d ln p / d mass, for a cell's two masses and for what edits bring to it, which goes into both.
#[derive(Clone, Copy)]
pub(super) struct Beta<V> {
    pub keep: V,
    pub edit: V,
    pub edited: V,
}

/// The arcs into a cell.
#[derive(Clone, Copy)]
pub(super) struct CellArcs<V> {
    /// As [`matched`] gives it.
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

/// Takes the sign off a diagonal arc, and leaves the diagonal's keep only where that says the symbols are the same.
#[inline(always)]
pub(super) fn matched<S: Simd, V: Real<S>>(arc: V, diagonal: Mass<V>) -> (V, Mass<V>) {
    (arc.magnitude(), Mass { keep: arc.if_negative(diagonal.keep), ..diagonal })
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

    #[inline(always)]
    pub fn transitions(&self) -> [V; 3] {
        [self.keep_to_keep, self.keep_to_edit, self.edit_to_edit]
    }

    /// Counts the edits into a cell. An arc's posterior is inflow * arc * beta, and it takes the last two of a [`Beta`].
    #[inline(always)]
    pub(super) fn add_edits<S: Simd>(
        &mut self,
        arcs: &CellArcs<V>,
        inflow: &Inflow<V>,
        [edit, edited]: [V; 2],
    ) -> Written<V>
    where
        V: Real<S>,
    {
        let (diagonal, delete) = (inflow.diagonal.edit * arcs.diagonal, inflow.above * arcs.delete);
        let insert = inflow.left * arcs.insert;
        let written = Written { diagonal: diagonal * edited, insert: insert * edited };
        self.delete = delete.times_plus(edited, self.delete);
        self.insert = self.insert + written.insert;
        self.edit_to_edit = (diagonal + delete + insert).times_plus(edit, self.edit_to_edit);
        written
    }

    /// Both of the backward steps at a cell of row 0 or column 0, which one edit reaches. Takes its arc and the mass that
    /// it comes from, and gives what returns there and its posterior.
    #[inline(always)]
    pub(super) fn along_border<S: Simd>(&mut self, (arc, inflow): (V, V), beta: Beta<V>) -> (V, V)
    where
        V: Real<S>,
    {
        self.edit_to_edit = (inflow * arc).times_plus(beta.edit, self.edit_to_edit);
        let outflow = arc * beta.edited;
        (outflow, inflow * outflow)
    }

    #[inline(always)]
    pub fn times<S: Simd>(&self, weights: V) -> Self
    where
        V: Real<S>,
    {
        Self {
            delete: self.delete * weights,
            insert: self.insert * weights,
            keep_to_keep: self.keep_to_keep * weights,
            keep_to_edit: self.keep_to_edit * weights,
            edit_to_edit: self.edit_to_edit * weights,
        }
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
        let kept = inflow.diagonal.keep;
        let from_row_above = inflow.above.times_plus(arcs.delete, inflow.diagonal.edit * arcs.diagonal);
        let edited = inflow.left.times_plus(arcs.insert, from_row_above);
        Mass {
            keep: edited.times_plus(self.leave_ratio, kept * self.keep_to_keep),
            // Not `edited` plus something: this way, one operation separates a cell from its left neighbour.
            edit: inflow.left.times_plus(arcs.insert, kept.times_plus(self.keep_to_edit, from_row_above)),
        }
    }

    #[inline(always)]
    pub fn beta<S: Simd>(&self, Mass { keep, edit }: Mass<V>) -> Beta<V>
    where
        V: Real<S>,
    {
        Beta { keep, edit, edited: keep.times_plus(self.leave_ratio, edit) }
    }

    /// Differentiates [`Self::forward`], and counts the transitions out of the keep region.
    #[inline(always)]
    pub fn backward<S: Simd>(&self, arcs: &CellArcs<V>, kept: V, beta: Beta<V>, sums: &mut RowSums<V>) -> Inflow<V>
    where
        V: Real<S>,
    {
        sums.keep_to_keep = kept.times_plus(beta.keep, sums.keep_to_keep);
        sums.keep_to_edit = kept.times_plus(beta.edit, sums.keep_to_edit);
        let beta_kept = beta.edit.times_plus(self.keep_to_edit, beta.keep * self.keep_to_keep);
        Inflow {
            diagonal: Mass { keep: kept.if_positive(beta_kept), edit: arcs.diagonal * beta.edited },
            above: arcs.delete * beta.edited,
            left: arcs.insert * beta.edited,
        }
    }
}
