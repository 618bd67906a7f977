//! The recurrence at one cell, on a vector of cells at a time. Both sweeps are built from these two functions.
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

use fearless_simd::mask64x8;

use crate::edit::counts::{EDIT, KEEP};
use crate::simd::*;

/// p(region entered | region left), indexed by the one left and then the one entered.
#[derive(Clone, Copy)]
pub(super) struct Transitions<S: Simd>([[Vector<S>; 2]; 2]);

/// The paths through a cell, split by the region of their next action.
#[derive(Clone, Copy)]
pub(super) struct Mass<S: Simd> {
    pub keep: Vector<S>,
    pub edit: Vector<S>,
}

/// What reaches a cell from its neighbours; in the backward sweep, what returns to them.
#[derive(Clone, Copy)]
pub(super) struct Flow<S: Simd> {
    pub diagonal: Mass<S>,
    pub above: Vector<S>,
    pub left: Vector<S>,
}

/// The arcs into a cell.
#[derive(Clone, Copy)]
pub(super) struct CellArcs<S: Simd> {
    pub same: mask64x8<S>,
    pub substitute: Vector<S>,
    pub copy: Vector<S>,
    pub delete: Vector<S>,
    pub insert: Vector<S>,
}

/// Sums of posteriors along a row. Those of the transitions lack the transition's own probability.
#[derive(Clone, Copy)]
pub(super) struct RowSums<S: Simd> {
    pub copy: Vector<S>,
    pub delete: Vector<S>,
    pub insert: Vector<S>,
    pub keep_to_keep: Vector<S>,
    /// Every edit region that opens also closes, so this gives the count of both changes.
    pub keep_to_edit: Vector<S>,
    pub edit_to_edit: Vector<S>,
}

/// The posteriors that depend on the column.
pub(super) struct Written<S: Simd> {
    pub substitute: Vector<S>,
    pub insert: Vector<S>,
}

impl<S: Simd> Mass<S> {
    #[inline(always)]
    pub fn zero(simd: S) -> Self {
        let zero = Vector::splat(simd, 0.0);
        Self { keep: zero, edit: zero }
    }

    #[inline(always)]
    pub fn times(self, factor: Vector<S>) -> Self {
        Self { keep: self.keep * factor, edit: self.edit * factor }
    }
}

impl<S: Simd> RowSums<S> {
    #[inline(always)]
    pub fn zero(simd: S) -> Self {
        let zero = Vector::splat(simd, 0.0);
        Self { copy: zero, delete: zero, insert: zero, keep_to_keep: zero, keep_to_edit: zero, edit_to_edit: zero }
    }
}

impl<S: Simd> CellArcs<S> {
    #[inline(always)]
    fn if_same(&self, value: Vector<S>) -> Vector<S> {
        self.same.select(value, Vector::splat(value.simd, 0.0))
    }

    #[inline(always)]
    pub fn diagonal(&self) -> Vector<S> {
        self.substitute + self.if_same(self.copy)
    }
}

impl<S: Simd> Transitions<S> {
    #[inline(always)]
    pub fn new(simd: S, p: &[[f64; 2]; 2]) -> Self {
        Self([
            [Vector::splat(simd, p[KEEP][KEEP]), Vector::splat(simd, p[KEEP][EDIT])],
            [Vector::splat(simd, p[EDIT][KEEP]), Vector::splat(simd, p[EDIT][EDIT])],
        ])
    }

    #[inline(always)]
    pub fn apply(&self, kept: Vector<S>, edited: Vector<S>) -> Mass<S> {
        let p = &self.0;
        Mass {
            keep: edited.mul_add(p[EDIT][KEEP], kept * p[KEEP][KEEP]),
            edit: edited.mul_add(p[EDIT][EDIT], kept * p[KEEP][EDIT]),
        }
    }

    #[inline(always)]
    pub fn forward(&self, arcs: &CellArcs<S>, inflow: &Flow<S>) -> Mass<S> {
        // The left neighbour comes last, as it is the latest to be ready.
        let from_row_above = inflow.above.mul_add(arcs.delete, inflow.diagonal.edit * arcs.diagonal());
        self.apply(arcs.if_same(inflow.diagonal.keep), inflow.left.mul_add(arcs.insert, from_row_above))
    }

    /// Differentiates [`Self::forward`]. `beta` is d ln p / d mass, so inflow * arc * beta is an arc's posterior.
    #[inline(always)]
    pub fn backward(
        &self,
        arcs: &CellArcs<S>,
        inflow: &Flow<S>,
        beta: Mass<S>,
        sums: &mut RowSums<S>,
    ) -> (Flow<S>, Written<S>) {
        let p = &self.0;
        let beta_kept = beta.edit.mul_add(p[KEEP][EDIT], beta.keep * p[KEEP][KEEP]);
        let beta_edited = beta.edit.mul_add(p[EDIT][EDIT], beta.keep * p[EDIT][KEEP]);

        let kept = arcs.if_same(inflow.diagonal.keep);
        let substituted = inflow.diagonal.edit * arcs.substitute;
        let copied = inflow.diagonal.edit * arcs.if_same(arcs.copy);
        let deleted = inflow.above * arcs.delete;
        let inserted = inflow.left * arcs.insert;
        let written = Written { substitute: substituted * beta_edited, insert: inserted * beta_edited };
        sums.copy = copied.mul_add(beta_edited, sums.copy);
        sums.delete = deleted.mul_add(beta_edited, sums.delete);
        sums.insert += written.insert;
        sums.keep_to_keep = kept.mul_add(beta.keep, sums.keep_to_keep);
        sums.keep_to_edit = kept.mul_add(beta.edit, sums.keep_to_edit);
        sums.edit_to_edit = ((substituted + copied) + (deleted + inserted)).mul_add(beta.edit, sums.edit_to_edit);

        let outflow = Flow {
            diagonal: Mass { keep: arcs.if_same(beta_kept), edit: arcs.diagonal() * beta_edited },
            above: arcs.delete * beta_edited,
            left: arcs.insert * beta_edited,
        };
        (outflow, written)
    }
}
