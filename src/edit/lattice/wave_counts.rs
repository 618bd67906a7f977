//! Posteriors of one pair of any length: the wide sweep, run backwards.
//!
//! Betas are taken with respect to each cell's mantissa, so they stay near 1 and need no exponents of their own.
//! The forward sweep keeps only the lines between strips and a front every few steps. Each tile is recomputed
//! just before it is needed, while it fits the cache.

use std::ops::Range;

use super::Pair;
use super::cell::{Flow, Mass, RowSums, Transitions};
use super::tally::{SubstitutionSink, Tally, with_sink};
use super::wave::{Columns, Edge, Front, LAG, Step, Strip, Sweep};
use crate::edit::arcs::Arcs;
use crate::error::Result;
use crate::memory;
use crate::parallel::Pulse;
use crate::simd::*;

const TILE_STEPS: usize = 256;
/// The most edges to keep at once. Larger lattices are halved until they fit, at the cost of more forward sweeps.
const STORED_EDGES: usize = if cfg!(test) { 1 << 8 } else { 1 << 21 };

/// Adds a pair's weighted posteriors, and returns its log-probability. An impossible pair adds nothing.
pub(super) fn count(
    level: SimdLevel,
    arcs: &Arcs,
    pair: Pair,
    weight: f64,
    tally: &mut Tally,
    pulse: &mut Pulse,
) -> Result<f64> {
    let mut columns = Columns::default();
    columns.load(arcs, pair.output)?;
    let length = columns.steps() + LAG;
    let mut counter = Counter {
        arcs,
        pair,
        weight,
        tally_columns: memory::collect((0..length).map(|k| tally.column(pair.output, k.wrapping_sub(LANES))))?,
        betas: memory::filled(length, (0.0, 0.0))?,
        record: memory::filled(TILE_STEPS.min(length), Step::default())?,
        columns,
        log_prob: f64::NEG_INFINITY,
    };
    vectorized!(level, simd => counter.run(simd, tally, pulse))?;
    Ok(counter.log_prob)
}

struct Counter<'a> {
    arcs: &'a Arcs,
    pair: Pair<'a>,
    weight: f64,
    columns: Columns,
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
    fn run<S: Simd>(&mut self, simd: S, tally: &mut Tally, pulse: &mut Pulse) -> Result<()> {
        let (strips, steps) = (Strip::count(self.pair.input), self.columns.steps());
        let stored_strips = (STORED_EDGES / steps).max(1);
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

    fn tiles(&self, strip: &Strip) -> impl DoubleEndedIterator<Item = Range<usize>> + ExactSizeIterator + use<> {
        let steps = self.columns.steps();
        (strip.first_step()..steps).step_by(TILE_STEPS).map(move |start| start..steps.min(start + TILE_STEPS))
    }

    /// Moves `edges` down one strip, and returns the front before each tile.
    #[inline(always)]
    fn forward<S: Simd>(&self, simd: S, index: usize, edges: &mut [Edge]) -> Result<Vec<Front<S>>> {
        let strip = Strip::new(self.arcs, self.pair.input, index);
        let sweep = Sweep { arcs: self.arcs, columns: &self.columns, strip: &strip };
        let mut fronts = memory::with_capacity(self.tiles(&strip).len())?;
        let mut front = strip.first_front(simd);
        for tile in self.tiles(&strip) {
            fronts.push(front);
            sweep.run::<S, true, false>(&mut front, tile, edges, &mut []);
        }
        Ok(fronts)
    }

    #[inline(always)]
    fn backward<S: Simd>(&mut self, simd: S, index: usize, mut saved: Checkpoint<S>, tally: &mut Tally) -> Result<()> {
        let strip = Strip::new(self.arcs, self.pair.input, index);
        let sweep = Sweep { arcs: self.arcs, columns: &self.columns, strip: &strip };
        let transitions = Transitions::new(simd, &self.arcs.parameters.transitions);
        let (zero, weight) = (Vector::splat(simd, 0.0), Vector::splat(simd, self.weight));
        let read = strip.row_numbers.map(|i| tally.row(self.pair.input, i.wrapping_sub(1)));
        let next = strip.row_numbers.map(|i| tally.row(self.pair.input, i));

        let mut sums = RowSums::zero(simd);
        // What the last step sent to the lane above, and what the one before it sent along the diagonal.
        let (mut upward, mut diagonal) = (Mass::zero(simd), Mass::zero(simd));
        // Each column's insertion count travels up the lanes with the column.
        let (mut leftward, mut inserted) = (zero, zero);
        for (tile, mut front) in self.tiles(&strip).zip(saved.fronts).rev() {
            sweep.run::<S, true, true>(&mut front, tile.clone(), &mut saved.edges_above, &mut self.record);
            with_sink!(tally, sink => {
                sink.make_room(tile.len())?;
                for (step, record) in tile.zip(&self.record).rev() {
                    let (keep, edit) = self.betas[step];
                    let beta = Mass {
                        keep: upward.keep.shift_elements_right::<1>(keep),
                        edit: upward.edit.shift_elements_right::<1>(edit) + leftward,
                    };
                    let [diagonal_keep, diagonal_edit, above, left] = &record.inflow;
                    let inflow = Flow {
                        diagonal: Mass { keep: diagonal_keep.load(simd), edit: diagonal_edit.load(simd) },
                        above: above.load(simd),
                        left: left.load(simd),
                    };
                    let arcs = self.columns.arcs_at(&strip.rows, step, record.substitute.load(simd));
                    let beta = beta.times(record.normalizer.load(simd));
                    let (outflow, written) = transitions.backward(&arcs, &inflow, beta, &mut sums);
                    upward = Mass {
                        keep: diagonal.keep,
                        edit: outflow.above.mul_add(record.alignment[1].load(simd), diagonal.edit),
                    };
                    diagonal = outflow.diagonal.times(record.alignment[0].load(simd));
                    leftward = outflow.left * record.alignment[2].load(simd);
                    self.betas[step + LAG] = (upward.keep[LAG], upward.edit[LAG]);

                    let columns = self.tally_columns[step..].first_chunk().expect("columns are padded");
                    sink.add(&read, columns, &(written.substitute * weight));
                    inserted = written.insert.mul_add(weight, inserted.shift_elements_right::<1>(0.0));
                    tally.insertions[columns[LAG] as usize] += inserted[LAG];
                }
            });
        }
        // The first strip starts late, so some columns have not yet reached the top lane.
        for lane in 0..LAG {
            tally.insertions[self.tally_columns[strip.first_step() + lane] as usize] += inserted[lane];
        }
        tally.add_edits(&sums, weight, &read, &next);
        tally.add_transitions(&sums, weight);
        Ok(())
    }
}
