//! Whole tables of scores, and their exponentials.

use super::grid::Grid;
use super::message::CompensatedSum;
use super::scores::MAX_SCORE;
use crate::error::Result;
use crate::simd::math::{EXP_UNDERFLOW, exp};
use crate::simd::rows::*;
use crate::simd::slices::padded;
use crate::simd::*;

/// The least weight, other than 0, of a state or an arc beside the largest. A product of three cannot underflow.
pub(super) const LEAST_WEIGHT: f64 = 1e-90;
/// Its logarithm, rounded up.
const LEAST_SCORE: f64 = -207.0;

/// A chain whose scores are all in memory, in rows padded with minus infinity. Each step takes one arc.
#[derive(Clone, Copy)]
pub(crate) struct Tables<'a> {
    pub grid: &'a Grid,
    /// With these, `scores` has a row of states for each step, which scores the state entered. Without, it has a table
    /// of arcs for each step.
    pub transitions: Option<&'a Transitions>,
    pub scores: &'a [f64],
    pub steps: usize,
    pub initial: &'a [f64],
    pub last: &'a [f64],
}

impl Tables<'_> {
    /// The length of a row of states if one matrix serves every step, which has kernels of its own; or else 0.
    pub(super) fn shared_width(&self) -> usize {
        if self.transitions.is_some() && self.grid.is_matrix { self.grid.width } else { 0 }
    }

    #[inline(always)]
    pub(super) fn row_length(&self) -> usize {
        if self.transitions.is_some() { self.grid.width } else { self.grid.size() }
    }
}

/// Rows of scores, each less its largest, and their exponentials.
#[derive(Default)]
pub(super) struct Potentials {
    /// Finite even where the weight is 0, so that the two can be multiplied.
    pub scores: Table,
    pub weights: Table,
    /// The sum of what was taken off the rows.
    pub shift: f64,
}

impl Potentials {
    /// Returns whether every score is valid, and forbidden or within range of the largest in its row.
    #[inline(always)]
    pub fn set<S: Simd>(&mut self, simd: S, scores: &[f64], row_length: usize) -> Result<bool> {
        self.scores.fit(padded(scores.len()))?;
        self.weights.fit(padded(scores.len()))?;
        let (relative, weights) = (&mut *self.scores, &mut *self.weights);
        let (mut shift, mut valid) = (CompensatedSum::default(), true);
        let mut in_range = Quad::splat(simd, 0.0).simd_eq(0.0);
        for (row, relative) in scores.chunks_exact(row_length).zip(relative.chunks_exact_mut(row_length)) {
            let mut top = Quad::splat(simd, f64::NEG_INFINITY);
            for scores in quads(row) {
                top = top.max(quad(simd, scores));
            }
            let top = top.reduce_max();
            for (scores, relative) in quads(row).iter().zip(quads_mut(relative)) {
                let scores = quad(simd, scores);
                in_range &= (scores - top).simd_ge(LEAST_SCORE) | scores.simd_eq(f64::NEG_INFINITY);
                *relative = (scores - top).max(EXP_UNDERFLOW).to_array();
            }
            valid &= top.abs() <= MAX_SCORE;
            shift.add(top);
        }
        // Wider than a register of AVX2, since one exponential is a long wait.
        for (relative, weights) in relative.as_chunks::<LANES>().0.iter().zip(weights.as_chunks_mut().0) {
            *weights = exp(Vector::load_array_ref(simd, relative)).to_array();
        }
        self.shift = shift.value();
        Ok(valid && in_range.all_true())
    }

    /// The weights, and the scores.
    #[inline(always)]
    pub fn whole(&self) -> [&[f64]; 2] {
        [&self.weights, &self.scores]
    }

    /// Turns the scores into their products with the weights.
    #[inline(always)]
    pub fn weigh_scores(&mut self) {
        self.scores.iter_mut().zip(&*self.weights).for_each(|(score, weight)| *score *= weight);
    }
}

/// Arc scores that are the same at every step, exponentiated once.
#[derive(Default)]
pub(crate) struct Transitions {
    /// A table of arcs.
    pub scores: Table,
    /// With scores that have been weighed.
    pub(super) potentials: Potentials,
    /// The same with a row for each target, if the grid is a matrix.
    pub(super) transposed: Potentials,
    pub(super) in_range: bool,
}

impl Transitions {
    /// Takes a score for each arc.
    pub fn set(&mut self, level: SimdLevel, grid: &Grid, scores: impl Iterator<Item = f64>) -> Result<()> {
        self.scores.reset(grid.size(), f64::NEG_INFINITY)?;
        let table = &mut *self.scores;
        grid.lanes.iter().zip(scores).for_each(|(&lane, score)| table[lane as usize] = score);
        self.in_range =
            grid.size() > 0 && vectorized!(level.narrow(), simd => self.potentials.set(simd, table, grid.size()))?;
        if !self.in_range {
            return Ok(());
        }
        self.potentials.weigh_scores();
        if grid.is_matrix {
            let Self { potentials, transposed, .. } = self;
            for (from, to) in
                [(&potentials.scores, &mut transposed.scores), (&potentials.weights, &mut transposed.weights)]
            {
                to.reset(grid.size(), 0.0)?;
                for (target, row) in to.chunks_exact_mut(grid.width).enumerate() {
                    let column = from[target..grid.size()].iter().step_by(grid.width);
                    row.iter_mut().zip(column).for_each(|(place, value)| *place = *value);
                }
            }
        }
        Ok(())
    }
}
