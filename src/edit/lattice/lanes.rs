//! The sweep for batches of short pairs: one pair in each lane, row by row, in plain doubles.

use super::group::{Group, Strings, table};
use super::kind::{Cells, Flow, Kind, Tally, load, store, sum};
use super::place::{Place, W};
use super::{START, START_EXPONENT, TRUSTED};
use crate::error::Result;
use crate::memory;
use crate::simd::math::{Floats, ln_scaled};
use crate::simd::rows::Quad;
use crate::simd::*;

/// Scratch space for one job.
pub(super) struct Lanes<K: Kind<N>, const N: usize> {
    lookups: K::Lookups,
    /// These two keep one row when scoring, and every row when counting. Cells start from row -1 and column -1.
    crossings: Vec<K::Crossing>,
    cells: Vec<[Stored; N]>,
    /// Of the row in hand, from the rows below it.
    betas: Vec<[Stored; N]>,
    posteriors: Vec<K::Posteriors>,
    by_column: Vec<f64>,
}

impl<K: Kind<N>, const N: usize> Default for Lanes<K, N> {
    fn default() -> Self {
        let (lookups, crossings, cells, betas, posteriors, by_column) = Default::default();
        Self { lookups, crossings, cells, betas, posteriors, by_column }
    }
}

/// How many rows and columns some pairs have, and the first row that ends one of them.
#[inline(always)]
fn shape(pairs: &Strings<W>) -> (usize, usize, usize) {
    (pairs.inputs.longest() + 1, pairs.outputs.longest() + 1, pairs.inputs.shortest())
}

impl<K: Kind<N>, const N: usize> Lanes<K, N> {
    /// Log-probabilities, with NaN for pairs too improbable for plain doubles.
    #[inline]
    pub fn score(&mut self, level: SimdLevel, kind: &K, group: &Group) -> Result<Block> {
        vectorized!(level.narrow(), simd => {
            let mut totals = Block::ZERO;
            for (part, totals) in totals.0.as_chunks_mut().0.iter_mut().enumerate().take(group.count.div_ceil(W)) {
                let pairs = group.pairs.part(part * W);
                self.look_up(level, kind, &pairs)?;
                *totals = self.advance::<_, Quad<_>, false>(simd, kind, &pairs)?;
            }
            Ok(log_probs(simd, &totals))
        })
    }

    /// As [`Self::score`], and adds the other pairs' posteriors, times their weights.
    #[inline]
    pub fn count(
        &mut self,
        level: SimdLevel,
        kind: &K,
        (group, weights): (&Group, &Block),
        tally: &mut impl Tally<K, N>,
    ) -> Result<Block> {
        vectorized!(level.narrow(), simd => {
            let mut totals = Block::ZERO;
            for (part, totals) in totals.0.as_chunks_mut().0.iter_mut().enumerate().take(group.count.div_ceil(W)) {
                let (pairs, weights) = (group.pairs.part(part * W), &weights.0.as_chunks().0[part]);
                self.look_up(level, kind, &pairs)?;
                *totals = self.advance::<_, Quad<_>, true>(simd, kind, &pairs)?;
                self.retreat::<_, Quad<_>>(simd, (kind, &pairs), (totals, weights), tally)?;
            }
            Ok(log_probs(simd, &totals))
        })
    }

    #[inline(never)]
    fn look_up(&mut self, level: SimdLevel, kind: &K, pairs: &Strings<W>) -> Result<()> {
        vectorized!(level.narrow(), _simd => kind.look_up(pairs, 0, &mut self.lookups))
    }

    /// Returns each lane's total, times [`START`]. Without `RECORD`, each row overwrites the one above.
    #[inline(always)]
    fn advance<S: Simd, V: Floats<S>, const RECORD: bool>(
        &mut self,
        simd: S,
        kind: &K,
        pairs: &Strings<W>,
    ) -> Result<[f64; W]> {
        let (height, width, first_end) = shape(pairs);
        let kept = if RECORD { height } else { 0 };

        memory::grow(&mut self.crossings, kept.max(1) * width, Default::default())?;
        memory::grow(&mut self.cells, (kept + 1) * (width + 1), [Stored::ZERO; N])?;
        let (cells, crossings) = (self.cells.as_mut_slice(), self.crossings.as_mut_slice());
        let (zero, onward) = ([V::splat(simd, 0.0); N], 0..K::DOWN.end);
        for cell in &mut cells[..=width] {
            store(&zero, cell, onward.clone());
        }
        cells[0][0] = Stored([START; W]);

        let (mut totals, stored) = ([0.0; W], if RECORD { 0..N } else { onward.clone() });
        for i in 0..height {
            let rows = &kind.rows::<S, V>(simd, &self.lookups, Place::level(i));
            let crossings = &mut crossings[if RECORD { i * width } else { 0 }..][..width];
            K::gather(simd, rows, Place::level(0), crossings);
            let (earlier, row) = cells.split_at_mut(if RECORD { (i + 1) * (width + 1) } else { 0 });
            let (row_above, row) =
                (if RECORD { &earlier[i * (width + 1)..][..=width] } else { &[] }, &mut row[..=width]);
            let (mut diagonal, mut left) =
                (load(simd, if RECORD { &row_above[0] } else { &row[0] }, K::DIAGONAL), zero);
            store(&zero, &mut row[0], stored.clone());
            for j in 0..width {
                let above = load(simd, if RECORD { &row_above[j + 1] } else { &row[j + 1] }, onward.clone());
                let cells = Cells { rows, column: Place::level(j), crossing: &crossings[j] };
                left = K::forward(&cells, &Flow { diagonal, above, left });
                store(&left, &mut row[j + 1], stored.clone());
                diagonal = above;
            }
            if i >= first_end {
                for (lane, total) in totals.iter_mut().enumerate() {
                    let last = row[pairs.outputs.lengths[lane] as usize + 1][0].0[lane];
                    *total = std::hint::select_unpredictable(pairs.inputs.lengths[lane] as usize == i, last, *total);
                }
            }
        }
        Ok(totals)
    }

    /// The backward sweep, after a forward one that recorded.
    #[inline(always)]
    fn retreat<S: Simd, V: Floats<S>>(
        &mut self,
        simd: S,
        (kind, pairs): (&K, &Strings<W>),
        (totals, pair_weights): (&[f64; W], &[f64; W]),
        tally: &mut impl Tally<K, N>,
    ) -> Result<()> {
        let (height, width, first_end) = shape(pairs);
        tally.look_up(pairs, 0)?;
        memory::reset(&mut self.betas, width, [Stored::ZERO; N])?;
        memory::grow(&mut self.posteriors, width, Default::default())?;
        let (betas, posteriors) = (&mut self.betas[..width], &mut self.posteriors[..width]);
        let by_column = table(&mut self.by_column, width, 0.0)?;
        by_column.fill([0.0; W]);
        let (zero, totals, onward) = (V::splat(simd, 0.0), V::from_slice(simd, totals), 0..K::DOWN.end);
        let (last_betas, weights) =
            (totals.recip().only_where(totals.simd_ge(TRUSTED)), V::from_slice(simd, pair_weights));
        for i in (0..height).rev() {
            // Each lane's sweep starts at its own last cell, so whatever lies beyond has no beta and no counts.
            if i >= first_end {
                for lane in (0..W).filter(|&lane| pairs.inputs.lengths[lane] as usize == i) {
                    betas[pairs.outputs.lengths[lane] as usize][0].0[lane] = last_betas[lane];
                }
            }
            let (place, crossings) = (Place::level(i), &self.crossings[i * width..][..width]);
            let (rows, cells) = (&kind.rows::<S, V>(simd, &self.lookups, place), &self.cells[i * (width + 1)..]);
            let (row_above, row) = (&cells[..=width], &cells[width + 1..][..=width]);
            let (mut sums, mut right) =
                (K::no_sums(weights), Flow { diagonal: [zero; N], above: [zero; N], left: [zero; N] });
            for j in (0..width).rev() {
                let inflow = Flow {
                    diagonal: load(simd, &row_above[j], K::DIAGONAL),
                    above: load(simd, &row_above[j + 1], K::DOWN),
                    left: load(simd, &row[j], K::RIGHT),
                };
                let beta = sum((&load(simd, &betas[j], onward.clone()), onward.clone()), (&right.left, K::RIGHT));
                let cells = Cells { rows, column: Place::level(j), crossing: &crossings[j] };
                let (outflow, counted) = K::backward(&cells, &inflow, &beta, (&mut sums, &mut posteriors[j]));
                store(&sum((&right.diagonal, K::DIAGONAL), (&outflow.above, K::DOWN)), &mut betas[j], onward.clone());
                (V::from_slice(simd, &by_column[j]) + counted).store_slice(&mut by_column[j]);
                right = outflow;
            }
            tally.add_cells((place, Place::level(0)), posteriors, weights)?;
            tally.add_rows((place, rows), &sums, weights);
        }
        tally.add_columns(by_column, pair_weights)
    }
}

/// Takes totals that are times [`START`].
#[inline(always)]
pub(super) fn log_probs<S: Simd>(simd: S, totals: &Block) -> Block {
    let totals = totals.load(simd);
    let logs = ln_scaled(totals, Vector::splat(simd, -START_EXPONENT));
    totals.simd_ge(TRUSTED).select(logs, Vector::splat(simd, f64::NAN)).into()
}
