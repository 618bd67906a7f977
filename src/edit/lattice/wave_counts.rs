//! Posteriors of one pair of any length: the wide sweep, run backwards.
//!
//! Betas are taken with respect to each cell's mantissa, so they stay near 1 and need no exponents of their own.
//! The forward sweep keeps only the lines between strips and a front every few steps. Each tile is recomputed
//! just before it is needed, while it fits the cache.

use super::Pair;
use super::kind::{Cells, Flow, Kind, Tally, load, scaled, sum};
use super::place::{Place, W};
use super::wave::{Edge, Front, Step, Strip, TILE_STEPS, Wave, step_count, strip_count};
use crate::error::Result;
use crate::memory;
use crate::parallel::Pulse;
use crate::simd::math::Floats;
use crate::simd::rows::Quad;
use crate::simd::*;

impl<K: Kind<N>, const N: usize> Wave<K, N> {
    /// Adds a pair's weighted posteriors, and returns its log-probability. An impossible pair adds nothing. A lattice whose
    /// edges pass `stored_bytes` is halved until they fit, at the cost of more sweeps.
    pub fn count(
        &mut self,
        (level, stored_bytes): (SimdLevel, usize),
        kind: &K,
        (pair, weight): (Pair, f64),
        tally: &mut impl Tally<K, N>,
        pulse: &mut Pulse,
    ) -> Result<f64> {
        self.load(level, kind, pair)?;
        tally.look_up(&pair.into(), W - 1)?;
        let (length, tile) = (self.edges.len(), TILE_STEPS.min(self.edges.len()));
        let mut counter = Counter {
            kind,
            lookups: &self.lookups,
            crossings: &mut self.crossings,
            pair,
            weight,
            betas: memory::filled(length, [0.0; N])?,
            by_column: memory::filled(length, [0.0])?,
            record: memory::filled(tile, Step::BLANK)?,
            posteriors: memory::filled(tile, Default::default())?,
        };
        let (edges, stored_strips) = (std::mem::take(&mut self.edges), stored_bytes / size_of::<Edge<N>>() / length);
        let log_prob = vectorized!(level.narrow(), simd => {
            counter.run::<_, Quad<_>>(simd, (edges, stored_strips.max(1)), tally, pulse)
        })?;
        tally.add_columns(&counter.by_column, &[weight]).map(|()| log_prob)
    }
}

struct Counter<'a, K: Kind<N>, const N: usize> {
    kind: &'a K,
    lookups: &'a K::Lookups,
    crossings: &'a mut [K::Crossing],
    pair: Pair<'a>,
    weight: f64,
    /// Along the bottom row of the strip in hand, from the strips below it. This and the next are indexed as edges are.
    betas: Vec<[f64; N]>,
    by_column: Vec<[f64; 1]>,
    /// These two are of the tile in hand.
    record: Vec<Step<N>>,
    posteriors: Vec<K::Posteriors>,
}

/// What it takes to recompute any tile of a strip.
struct Checkpoint<V, const N: usize> {
    edges_above: Vec<Edge<N>>,
    fronts: Vec<Front<V, N>>,
}

impl<K: Kind<N>, const N: usize> Counter<'_, K, N> {
    #[inline(always)]
    fn run<S: Simd, V: Floats<S>>(
        &mut self,
        simd: S,
        (edges, stored_strips): (Vec<Edge<N>>, usize),
        tally: &mut impl Tally<K, N>,
        pulse: &mut Pulse,
    ) -> Result<f64> {
        let (strips, steps) = (strip_count(self.pair), step_count(self.pair));
        let (mut pending, mut log_prob) = (vec![(0..strips, edges)], f64::NEG_INFINITY);
        while let Some((range, mut edges)) = pending.pop() {
            let fits = range.len() <= stored_strips;
            let swept = if fits { range.clone() } else { range.start..range.start.midpoint(range.end) };
            if !fits {
                pending.push((swept.clone(), memory::copied(&edges)?));
            }
            let mut checkpoints = memory::with_capacity(if fits { swept.len() } else { 0 })?;
            for index in swept.clone() {
                let edges_above = if fits { memory::copied(&edges)? } else { Vec::new() };
                let fronts = self.forward::<S, V>(simd, index, &mut edges)?;
                if fits {
                    checkpoints.push(Checkpoint { edges_above, fronts });
                }
                pulse.advance(steps * W * K::CELL_COST)?;
            }
            if !fits {
                pending.push((swept.end..range.end, edges));
                continue;
            }
            if range.end == strips {
                let last = edges[steps - 1];
                if last.masses[0] == 0.0 {
                    break;
                }
                (log_prob, self.betas[steps - 1][0]) = (last.log_prob(simd), 1.0 / last.masses[0]);
            }
            for (index, checkpoint) in range.zip(checkpoints).rev() {
                self.backward(simd, index, checkpoint, tally)?;
                pulse.advance(steps * W * K::CELL_COST)?;
            }
        }
        Ok(log_prob)
    }

    /// Moves `edges` down one strip, and returns the front before each tile.
    #[inline(always)]
    fn forward<S: Simd, V: Floats<S>>(
        &mut self,
        simd: S,
        index: usize,
        edges: &mut [Edge<N>],
    ) -> Result<Vec<Front<V, N>>> {
        let strip = Strip::<K, V, N>::new(simd, (self.kind, self.lookups), self.pair, index);
        let mut fronts = memory::with_capacity(strip.tiles().len())?;
        let mut front = strip.first_front(simd);
        for tile in strip.tiles() {
            fronts.push(front);
            strip.sweep::<S, true, false>((&mut front, tile), self.crossings, edges, &mut []);
        }
        Ok(fronts)
    }

    #[inline(always)]
    fn backward<S: Simd, V: Floats<S>>(
        &mut self,
        simd: S,
        index: usize,
        mut saved: Checkpoint<V, N>,
        tally: &mut impl Tally<K, N>,
    ) -> Result<()> {
        let strip = Strip::<K, V, N>::new(simd, (self.kind, self.lookups), self.pair, index);
        let (zero, weights, place) = (V::splat(simd, 0.0), V::splat(simd, self.weight), Place::skewed(strip.bottom));
        let (mut sums, onward, top) = (K::no_sums(weights), 0..K::DOWN.end, W - 1);
        // What the last step sent to the lane above and to the left, and what it will add along the diagonal.
        let (mut upward, mut leftward, mut diagonal) = ([zero; N], [zero; N], [zero; N]);
        // Each column's count travels up the lanes with the column.
        let mut by_column = zero;
        for (tile, mut front) in strip.tiles().zip(saved.fronts).rev() {
            let (crossings, edges) = (&mut *self.crossings, &mut saved.edges_above);
            strip.sweep::<S, true, true>((&mut front, tile.clone()), crossings, edges, &mut self.record);
            let (record, crossings) = (&self.record[..tile.len()], &crossings[..tile.len()]);
            let posteriors = &mut self.posteriors[..tile.len()];
            for offset in (0..tile.len()).rev() {
                let (step, Step { inflow, alignment, normalizer }) = (tile.start + offset, &record[offset]);
                for k in onward.clone() {
                    upward[k] = upward[k].shift_elements_right::<1>(self.betas[step][k]);
                }
                let beta = scaled(sum((&upward, onward.clone()), (&leftward, K::RIGHT)), normalizer.load(simd));
                let inflow = Flow {
                    diagonal: load(simd, &inflow.diagonal, K::DIAGONAL),
                    above: load(simd, &inflow.above, K::DOWN),
                    left: load(simd, &inflow.left, K::RIGHT),
                };
                let cells = Cells { rows: &strip.rows, column: Place::skewed(step), crossing: &crossings[offset] };
                let (outflow, counted) = K::backward(&cells, &inflow, &beta, (&mut sums, &mut posteriors[offset]));
                upward = sum((&diagonal, K::DIAGONAL), (&scaled(outflow.above, alignment[1].load(simd)), K::DOWN));
                diagonal = scaled(outflow.diagonal, alignment[0].load(simd));
                leftward = scaled(outflow.left, alignment[2].load(simd));
                for k in onward.clone() {
                    self.betas[step + top][k] = upward[k][top];
                }
                by_column = by_column.shift_elements_right::<1>(0.0) + counted;
                self.by_column[step + top][0] += by_column[top];
            }
            tally.add_cells((place, Place::skewed(tile.start)), posteriors, weights)?;
        }
        tally.add_rows((place, &strip.rows), &sums, weights);
        // The first strip starts late, so some columns have not yet reached the top lane.
        for lane in 0..top {
            self.by_column[strip.first_step() + lane][0] += by_column[lane];
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::super::{BackoffTally, ContextTally, Lattice, STORED_BYTES};
    use super::*;
    use crate::edit::support::Support;
    use crate::edit::{EditCounts, EditModel, EditModelKind, EditModelOptions, Encoding};

    #[test]
    fn halving_a_lattice_changes_no_count() {
        let symbols = |length: u32, stride: u32| (0..length).map(|k| k * k / stride % 5).collect::<Vec<_>>();
        let pair = Pair { input: &symbols(203, 7), output: &symbols(150, 9), is_null: false };
        let support = Arc::new(Support::of_pairs(1, |_| (pair.input, pair.output)).unwrap());
        let options = EditModelOptions { kind: EditModelKind::Context, ..Default::default() };
        let model = EditModel::new(&options).unwrap().snapshot();
        let arcs = model.arcs.renumbered(&support, &model.alphabet).unwrap().unwrap();
        let counts = |stored_bytes| {
            let (limits, pulse) = ((SimdLevel::default(), stored_bytes), &mut Pulse::unobserved());
            let Lattice { mut backoff_wave, mut context_wave, .. } = Lattice::default();
            let (mut first, mut second) = (BackoffTally::new(&arcs).unwrap(), ContextTally::default());
            let log_probs = [
                backoff_wave.count(limits, &arcs, (pair, 1.0), &mut first, pulse).unwrap(),
                context_wave.count(limits, model.context.as_deref().unwrap(), (pair, 1.0), &mut second, pulse).unwrap(),
            ];
            let mut counts = EditCounts::zero(Encoding::Symbols, support.clone()).unwrap();
            first.add_into(&mut counts);
            format!("{log_probs:?} {counts:?} {:?}", second.counts.moves.iter().collect::<Vec<_>>())
        };
        assert_eq!(counts(1), counts(STORED_BYTES));
        assert_eq!(counts(50_000), counts(STORED_BYTES));
    }
}
