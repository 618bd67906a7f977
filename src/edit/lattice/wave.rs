//! The sweep for one pair of any length: a strip of rows at a time, each lane one column behind the lane above it.
//!
//! The last lane holds the strip's top row. At step s, lane l is at column s + l - LAG, so consecutive lanes read
//! consecutive columns. Padding rows come before row 0, which puts the last row in lane 0 of the last strip.
//!
//! With `WIDE`, each cell has an exponent of its own. One per row is not enough: when the lengths differ greatly, the
//! winning path can run far below its row's largest cell.

use std::ops::Range;

use super::cell::{CellArcs, Flow, Mass, START_ARC, Transitions};
use super::gather::{gather, mark_same};
use super::{Pair, START, START_EXPONENT, TRUSTED};
use crate::edit::arcs::Arcs;
use crate::error::Result;
use crate::memory;
use crate::parallel::Pulse;
use crate::simd::math::{exp2_gap, exponent_and_inverse, ln_scaled};
use crate::simd::*;

/// How many steps the bottom lane trails the top one.
pub(super) const LAG: usize = LANES - 1;
/// A strip is swept in tiles of this many steps, whose arcs fit the first-level cache.
pub(super) const TILE_STEPS: usize = 128;
/// The exponent of a cell that no path reaches: far below any real one, yet small enough for exact sums.
const UNREACHED: f64 = -((1u64 << 45) as f64);

/// A cell on the line between two strips.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub keep: f64,
    pub edit: f64,
    pub exponent: f64,
}

impl Edge {
    pub const EMPTY: Self = Self { keep: 0.0, edit: 0.0, exponent: UNREACHED };

    #[inline(always)]
    pub fn log_prob<S: Simd>(&self, simd: S) -> f64 {
        ln_scaled(S::f64s::splat(simd, self.keep), S::f64s::splat(simd, self.exponent))[0]
    }
}

/// The cells that the next step builds on, each a mantissa and a power of two.
#[derive(Clone, Copy)]
pub(super) struct Front<S: Simd> {
    left: Mass<Vector<S>>,
    left_exponent: Vector<S>,
    diagonal: Mass<Vector<S>>,
    diagonal_exponent: Vector<S>,
}

/// One step of a wide sweep, as the backward sweep needs it.
#[derive(Clone, Copy, Default)]
pub(super) struct Step {
    /// On one scale.
    pub inflow: Flow<Block>,
    /// What brought the diagonal, above and left to that scale.
    pub alignment: [Block; 3],
    /// What the cell was then multiplied by.
    pub normalizer: Block,
}

pub(super) struct Strip {
    /// Of the symbol that each row has just read.
    delete: Block,
    /// Before the symbol after that.
    insert: Block,
    ids: [u32; LANES],
    /// The lattice row of lane 0. Lanes past it are padding.
    pub bottom: usize,
}

impl Strip {
    pub fn count(input: &[u32]) -> usize {
        (input.len() + 1).div_ceil(LANES)
    }

    #[inline(always)]
    pub fn new(arcs: &Arcs, input: &[u32], index: usize) -> Self {
        let (lookup, bottom) = (arcs.row_lookup(), input.len() % LANES + index * LANES);
        let mut strip = Self { delete: Block::ZERO, insert: Block::ZERO, ids: [0; LANES], bottom };
        let mut insert = input.get(bottom).map_or(arcs.insert_at_end, |&x| arcs.rows[lookup.id(x) as usize].insert);
        for lane in 0..LANES {
            strip.insert.0[lane] = insert;
            if lane < bottom {
                strip.ids[lane] = lookup.id(input[bottom - lane - 1]);
                let row = arcs.rows[strip.ids[lane] as usize];
                (strip.delete.0[lane], insert) = (row.delete, row.insert);
            }
        }
        strip
    }

    /// Steps before this one would visit nothing but padding.
    #[inline(always)]
    pub fn first_step(&self) -> usize {
        LAG.saturating_sub(self.bottom)
    }

    #[inline(always)]
    pub fn tiles(&self, steps: usize) -> impl DoubleEndedIterator<Item = Range<usize>> + ExactSizeIterator + use<> {
        (self.first_step()..steps).step_by(TILE_STEPS).map(move |start| start..steps.min(start + TILE_STEPS))
    }

    #[inline(always)]
    pub fn first_front<S: Simd>(&self, simd: S) -> Front<S> {
        let (zero, unreached) = (Vector::splat(simd, 0.0), Vector::splat(simd, UNREACHED));
        let is_row_0 = Vector::from_fn(simd, |lane| lane as f64).simd_eq(self.bottom as f64);
        Front {
            left: Mass::both(zero),
            left_exponent: unreached,
            diagonal: Mass { keep: is_row_0.select(Vector::splat(simd, START), zero), edit: zero },
            diagonal_exponent: is_row_0.select(Vector::splat(simd, -START_EXPONENT), unreached),
        }
    }
}

/// Scratch space. Whatever is by column is indexed by column plus [`LAG`], and padded on both sides with arcs of 0.
#[derive(Default)]
pub(super) struct Wave {
    column_ids: Vec<u32>,
    insertions: Vec<f64>,
    has_unseen_output: bool,
    /// Of the tile in hand.
    pub diagonals: Vec<[f64; LANES]>,
}

impl Wave {
    /// The log-probability, unless the pair is too improbable for a sweep that is not `WIDE`.
    pub fn score<const WIDE: bool>(
        &mut self,
        level: SimdLevel,
        arcs: &Arcs,
        pair: Pair,
        pulse: &mut Pulse,
    ) -> Result<Option<f64>> {
        let steps = self.load(arcs, pair.output)?;
        let mut edges = memory::filled(steps + LAG, Edge::EMPTY)?;
        vectorized!(level, simd => {
            for index in 0..Strip::count(pair.input) {
                let strip = Strip::new(arcs, pair.input, index);
                let mut front = strip.first_front(simd);
                for tile in strip.tiles(steps) {
                    self.sweep::<_, WIDE, false>((arcs, pair, &strip), &mut front, tile, &mut edges, &mut []);
                }
                pulse.advance(steps * LANES)?;
            }
            let last = edges[steps - 1];
            Ok(if WIDE || last.keep >= TRUSTED { Some(last.log_prob(simd)) } else { None })
        })
    }

    /// Returns how many steps take every lane across.
    pub fn load(&mut self, arcs: &Arcs, output: &[u32]) -> Result<usize> {
        let (lookup, steps) = (arcs.column_lookup(), output.len() + 1 + LAG);
        memory::reset(&mut self.column_ids, steps + LAG, lookup.unseen() + 1)?;
        memory::reset(&mut self.insertions, steps + LAG, 0.0)?;
        memory::grow(&mut self.diagonals, steps.min(TILE_STEPS), [0.0; LANES])?;
        self.has_unseen_output = false;
        for ((id, insertion), &symbol) in
            self.column_ids[LANES..].iter_mut().zip(&mut self.insertions[LANES..]).zip(output)
        {
            *id = lookup.id(symbol);
            *insertion = arcs.insertions[*id as usize];
            self.has_unseen_output |= *id >= lookup.unseen();
        }
        Ok(steps)
    }

    #[inline(always)]
    fn gather_tile(&mut self, (arcs, pair, strip): (&Arcs, Pair, &Strip), tile: Range<usize>) {
        let (diagonals, ids) = (&mut self.diagonals[..tile.len()], &strip.ids);
        let marked =
            gather(arcs, ids, lane_windows(&self.column_ids[tile.start..]), diagonals) && !self.has_unseen_output;
        for lane in (0..LANES.min(strip.bottom)).filter(|&lane| !marked || ids[lane] == arcs.row_lookup().unseen()) {
            // The lane writes output[step + lane - LANES].
            let early = LANES.saturating_sub(tile.start + lane).min(tile.len());
            let output = pair.output.get((tile.start + early + lane).saturating_sub(LANES)..).unwrap_or_default();
            mark_same(arcs, (pair.input[strip.bottom - lane - 1], ids[lane]), output, lane, &mut diagonals[early..]);
        }
        if strip.bottom < LANES && tile.start == strip.first_step() {
            diagonals[0][strip.bottom] = START_ARC;
        }
    }

    #[inline(always)]
    pub fn arcs_at<S: Simd>(&self, simd: S, rows: &Strip, step: usize, diagonal: &[f64; LANES]) -> CellArcs<Vector<S>> {
        let insert = rows.insert.load(simd) * Vector::from_slice(simd, &self.insertions[step..step + LANES]);
        CellArcs { diagonal: Vector::load_array_ref(simd, diagonal), delete: rows.delete.load(simd), insert }
    }

    /// Runs one tile. `edges` holds the row above the strip, and becomes the strip's bottom row. With `RECORD`, it
    /// stays as it is and `record` is filled.
    #[inline(always)]
    pub fn sweep<S: Simd, const WIDE: bool, const RECORD: bool>(
        &mut self,
        (arcs, pair, strip): (&Arcs, Pair, &Strip),
        front: &mut Front<S>,
        tile: Range<usize>,
        edges: &mut [Edge],
        record: &mut [Step],
    ) {
        self.gather_tile((arcs, pair, strip), tile.clone());
        let simd = front.left_exponent.simd;
        let transitions = Transitions::<Vector<S>>::new(simd, &arcs.parameters.transitions);
        let (unreached, period_mask) = (Vector::splat(simd, UNREACHED), (normalization_period(arcs) - 1) & !1);
        let Front { mut left, mut left_exponent, mut diagonal, mut diagonal_exponent } = *front;
        for (step, diagonal_arcs) in tile.clone().zip(&self.diagonals) {
            let (arcs, edge) = (self.arcs_at(simd, strip, step, diagonal_arcs), edges[step + LAG]);
            let above = Mass {
                keep: left.keep.shift_elements_left::<1>(edge.keep),
                edit: left.edit.shift_elements_left::<1>(edge.edit),
            };
            if WIDE {
                let above_exponent = left_exponent.shift_elements_left::<1>(edge.exponent);
                if self.has_unseen_output {
                    // A symbol that only a copy can write has arcs of 0. The cells behind them must not set the scale.
                    diagonal_exponent = arcs.diagonal.simd_eq(0.0).select(unreached, diagonal_exponent);
                    left_exponent = arcs.insert.simd_eq(0.0).select(unreached, left_exponent);
                }
                let scale = diagonal_exponent.max(left_exponent).max(above_exponent);
                let alignment = [
                    exp2_gap(diagonal_exponent, scale),
                    exp2_gap(above_exponent, scale),
                    exp2_gap(left_exponent, scale),
                ];
                let inflow = Flow {
                    diagonal: diagonal.times(alignment[0]),
                    above: above.edit * alignment[1],
                    left: left.edit * alignment[2],
                };
                (left, left_exponent, diagonal_exponent) = (transitions.forward(&arcs, &inflow), scale, above_exponent);
                let mut normalizer = Vector::splat(simd, 1.0);
                // Two steps running, since a diagonal arc skips one.
                if (step - tile.start) & period_mask == 0 {
                    let exponent;
                    (exponent, normalizer) = exponent_and_inverse(left.keep.max(left.edit));
                    (left, left_exponent) = (left.times(normalizer), scale + exponent);
                }
                if RECORD {
                    record[step - tile.start] = Step {
                        inflow: Flow {
                            diagonal: inflow.diagonal.stored(),
                            above: inflow.above.into(),
                            left: inflow.left.into(),
                        },
                        alignment: [alignment[0].into(), alignment[1].into(), alignment[2].into()],
                        normalizer: normalizer.into(),
                    };
                }
            } else {
                left = transitions.forward(&arcs, &Flow { diagonal, above: above.edit, left: left.edit });
            }
            diagonal = above;
            if !RECORD {
                let exponent = if WIDE { left_exponent[0] } else { -START_EXPONENT };
                edges[step] = Edge { keep: left.keep[0], edit: left.edit[0], exponent };
            }
        }
        *front = Front { left, left_exponent, diagonal, diagonal_exponent };
    }
}

/// The columns of each step in turn.
#[inline(always)]
pub(super) fn lane_windows(ids: &[u32]) -> impl Iterator<Item = &[u32; LANES]> {
    ids.windows(LANES).map(|window| window.try_into().expect("a window has one id for each lane"))
}

/// How many steps a mantissa may shrink for before it is put back near 1: a power of two. It can have shrunk for as
/// long again in the strip above, and must still stay far from underflow. Every path through a strip meets a period's start.
fn normalization_period(arcs: &Arcs) -> usize {
    const BITS_TO_SPEND: f64 = 380.0;
    1 << ((BITS_TO_SPEND / arcs.bits_per_step) as usize).clamp(1, LANES).ilog2()
}
