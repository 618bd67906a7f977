//! Posteriors of one pair of any length: the wide sweep, run backwards.
//!
//! Betas are taken with respect to each cell's mantissa, so they stay near 1 and need no exponents of their own.
//! The forward sweep keeps only the lines between strips and a front every few steps. Each tile is recomputed
//! just before it is needed, while it fits the cache.

use super::Pair;
use super::cell::{Flow, Mass, RowSums, Transitions};
use super::tally::Tally;
use super::wave::{Edge, Front, LAG, Step, Strip, TILE_STEPS, Wave, lane_windows};
use crate::edit::arcs::Arcs;
use crate::edit::support::SymbolSet;
use crate::error::Result;
use crate::memory;
use crate::parallel::Pulse;
use crate::simd::*;

/// The most edges to keep at once. Larger lattices are halved until they fit, at the cost of more forward sweeps.
pub(super) const STORED_EDGES: usize = 1 << 21;

/// Adds a pair's weighted posteriors, and returns its log-probability. An impossible pair adds nothing.
pub(super) fn count(
    (level, stored_edges): (SimdLevel, usize),
    arcs: &Arcs,
    pair: Pair,
    weight: f64,
    tally: &mut Tally,
    pulse: &mut Pulse,
) -> Result<f64> {
    let mut wave = Wave::default();
    let steps = wave.load(arcs, pair.output)?;
    let (length, outputs) = (steps + LAG, &tally.support.outputs);
    let mut counter = Counter {
        arcs,
        pair,
        weight,
        tally_columns: memory::collect((0..length).map(|k| id_at(outputs, pair.output, k.wrapping_sub(LANES))))?,
        betas: memory::filled(length, (0.0, 0.0))?,
        record: memory::filled(TILE_STEPS.min(length), Step::default())?,
        wave,
        steps,
        log_prob: f64::NEG_INFINITY,
    };
    vectorized!(level, simd => counter.run(simd, stored_edges, tally, pulse))?;
    Ok(counter.log_prob)
}

struct Counter<'a> {
    arcs: &'a Arcs,
    pair: Pair<'a>,
    weight: f64,
    wave: Wave,
    steps: usize,
    /// This and the next are indexed by column plus `LAG`.
    tally_columns: Vec<u32>,
    /// The betas of keep and edit along the bottom row of the strip in hand, from the strips below it.
    betas: Vec<(f64, f64)>,
    record: Vec<Step>,
    log_prob: f64,
}

/// What it takes to recompute any tile of a strip.
struct Checkpoint<S: Simd> {
    edges_above: Vec<Edge>,
    fronts: Vec<Front<S>>,
}

impl Counter<'_> {
    #[inline(always)]
    fn run<S: Simd>(&mut self, simd: S, stored_edges: usize, tally: &mut Tally, pulse: &mut Pulse) -> Result<()> {
        let (strips, steps) = (Strip::count(self.pair.input), self.steps);
        let stored_strips = (stored_edges / steps).max(1);
        let mut pending = vec![(0..strips, memory::filled(steps + LAG, Edge::EMPTY)?)];
        while let Some((range, mut edges)) = pending.pop() {
            let fits = range.len() <= stored_strips;
            let swept = if fits { range.clone() } else { range.start..range.start.midpoint(range.end) };
            if !fits {
                pending.push((swept.clone(), memory::copied(&edges)?));
            }
            let mut checkpoints = memory::with_capacity(if fits { swept.len() } else { 0 })?;
            for index in swept.clone() {
                let edges_above = if fits { memory::copied(&edges)? } else { Vec::new() };
                let fronts = self.forward(simd, index, &mut edges)?;
                if fits {
                    checkpoints.push(Checkpoint { edges_above, fronts });
                }
                pulse.advance(steps * LANES)?;
            }
            if !fits {
                pending.push((swept.end..range.end, edges));
                continue;
            }
            if range.end == strips {
                let last = edges[steps - 1];
                if last.keep == 0.0 {
                    return Ok(());
                }
                self.log_prob = last.log_prob(simd);
                self.betas[steps - 1].0 = 1.0 / last.keep;
            }
            for (index, checkpoint) in range.zip(checkpoints).rev() {
                self.backward(simd, index, checkpoint, tally)?;
                pulse.advance(steps * LANES)?;
            }
        }
        Ok(())
    }

    /// Moves `edges` down one strip, and returns the front before each tile.
    #[inline(always)]
    fn forward<S: Simd>(&mut self, simd: S, index: usize, edges: &mut [Edge]) -> Result<Vec<Front<S>>> {
        let strip = Strip::new(self.arcs, self.pair.input, index);
        let mut fronts = memory::with_capacity(strip.tiles(self.steps).len())?;
        let mut front = strip.first_front(simd);
        for tile in strip.tiles(self.steps) {
            fronts.push(front);
            self.wave.sweep::<S, true, false>((self.arcs, self.pair, &strip), &mut front, tile, edges, &mut []);
        }
        Ok(fronts)
    }

    #[inline(always)]
    fn backward<S: Simd>(&mut self, simd: S, index: usize, mut saved: Checkpoint<S>, tally: &mut Tally) -> Result<()> {
        let strip = Strip::new(self.arcs, self.pair.input, index);
        let transitions = Transitions::<Vector<S>>::new(simd, &self.arcs.parameters.transitions);
        let (zero, weight) = (Vector::splat(simd, 0.0), Vector::splat(simd, self.weight));
        let row_at = |back: usize| id_at(&tally.support.inputs, self.pair.input, strip.bottom.wrapping_sub(back));
        let (read, next) = (std::array::from_fn(|lane| row_at(lane + 1)), std::array::from_fn(row_at));

        let mut sums = RowSums::new(zero);
        // What the last step sent to the lane above, and what the one before it sent along the diagonal.
        let (mut upward, mut diagonal) = (Mass::both(zero), Mass::both(zero));
        // Each column's insertion count travels up the lanes with the column.
        let (mut leftward, mut inserted) = (zero, zero);
        for (tile, mut front) in strip.tiles(self.steps).zip(saved.fronts).rev() {
            let context = (self.arcs, self.pair, &strip);
            self.wave.sweep::<S, true, true>(
                context,
                &mut front,
                tile.clone(),
                &mut saved.edges_above,
                &mut self.record,
            );
            for (step, record) in tile.clone().zip(&self.record).rev() {
                let (keep, edit) = self.betas[step];
                let beta = Mass {
                    keep: upward.keep.shift_elements_right::<1>(keep),
                    edit: upward.edit.shift_elements_right::<1>(edit) + leftward,
                };
                let Flow { diagonal: from_diagonal, above, left } = &record.inflow;
                let (outflow, written) = transitions.backward(
                    &self.wave.arcs_at(simd, &strip, step, &self.wave.diagonals[step - tile.start]),
                    &Flow { diagonal: from_diagonal.load(simd), above: above.load(simd), left: left.load(simd) },
                    beta.times(record.normalizer.load(simd)),
                    &mut sums,
                );
                upward = Mass {
                    keep: diagonal.keep,
                    edit: outflow.above.mul_add(record.alignment[1].load(simd), diagonal.edit),
                };
                diagonal = outflow.diagonal.times(record.alignment[0].load(simd));
                leftward = outflow.left * record.alignment[2].load(simd);
                self.betas[step + LAG] = (upward.keep[LAG], upward.edit[LAG]);

                self.wave.diagonals[step - tile.start] = (written.diagonal * weight).into();
                inserted = written.insert.mul_add(weight, inserted.shift_elements_right::<1>(0.0));
                tally.insertions[self.tally_columns[step + LAG] as usize] += inserted[LAG];
            }
            tally.add_diagonals(
                &read,
                lane_windows(&self.tally_columns[tile.start..]),
                &self.wave.diagonals[..tile.len()],
            )?;
        }
        tally.add_edits(&sums, weight, &read, &next);
        tally.add_transitions(&sums, weight);
        // The first strip starts late, so some columns have not yet reached the top lane.
        for lane in 0..LAG {
            tally.insertions[self.tally_columns[strip.first_step() + lane] as usize] += inserted[lane];
        }
        Ok(())
    }
}

/// The id of the symbol at `position`, or the tally's spare one.
fn id_at(set: &SymbolSet, string: &[u32], position: usize) -> u32 {
    string.get(position).map_or(set.len() as u32, |&symbol| set.id(symbol))
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::edit::support::Support;
    use crate::edit::{EditCounts, EditModel, Encoding};

    #[test]
    fn halving_a_lattice_changes_no_count() {
        let symbols = |length: u32, stride: u32| (0..length).map(|k| k * k / stride % 5).collect::<Vec<_>>();
        let pair = Pair { input: &symbols(203, 7), output: &symbols(150, 9), is_null: false };
        let support = Arc::new(Support::of_pairs(1, |_| (pair.input, pair.output)).unwrap());
        let snapshot = EditModel::new(&Default::default()).unwrap().snapshot();
        let counts = |stored_edges| {
            let (mut tally, mut counts) =
                (Tally::new(&support).unwrap(), EditCounts::zero(Encoding::Symbols, support.clone()).unwrap());
            let limits = (SimdLevel::default(), stored_edges);
            tally.log_likelihood =
                count(limits, &snapshot.arcs, pair, 1.0, &mut tally, &mut Pulse::unobserved()).unwrap();
            tally.add_into(&mut counts, &snapshot.arcs.parameters.transitions);
            format!("{counts:?}")
        };
        assert_eq!(counts(1), counts(STORED_EDGES));
        assert_eq!(counts(500), counts(STORED_EDGES));
    }
}
