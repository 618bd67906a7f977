//! The sweep for one pair of any length: a strip of rows at a time, each lane one column behind the lane above it.
//!
//! The last lane holds the strip's top row. At step s, lane l is at column s + l - (LANES - 1), so consecutive lanes
//! read consecutive columns. Padding rows come before row 0, which puts the last row in lane 0 of the last strip.
//!
//! With `WIDE`, each cell has an exponent of its own. One per row is not enough: when the lengths differ greatly, the
//! winning path can run far below its row's largest cell.

use std::ops::Range;

use fearless_simd::u64x8;
use smallvec::SmallVec;

use super::cell::{CellArcs, Flow, Mass, Transitions};
use super::rows::Rows;
use super::{Pair, START, START_EXPONENT, is_trusted};
use crate::edit::arcs::{Arcs, BOUNDARY, Substitutions, with_substitutions};
use crate::error::Result;
use crate::memory;
use crate::parallel::Pulse;
use crate::simd::math::{exp2_whole, exponent_and_inverse, ln_scaled};
use crate::simd::*;

/// How many steps the bottom lane trails the top one.
pub(super) const LAG: usize = LANES - 1;
/// The exponent of a cell that no path reaches: far below any real one, yet small enough for exact sums.
const UNREACHED: f64 = -((1u64 << 45) as f64);
/// Outputs up to about this long need no heap.
const INLINE: usize = 96;

/// A cell on the line between two strips.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub keep: f64,
    pub edit: f64,
    pub exponent: f64,
}

impl Edge {
    pub const EMPTY: Self = Self { keep: 0.0, edit: 0.0, exponent: UNREACHED };
}

/// The output, by column plus [`LAG`], padded on both sides so that every step can load a whole vector.
#[derive(Default)]
pub(super) struct Columns {
    symbols: SmallVec<[u64; INLINE]>,
    insertions: SmallVec<[f64; INLINE]>,
    ids: SmallVec<[u32; INLINE]>,
}

impl Columns {
    #[inline(always)]
    pub fn load(&mut self, arcs: &Arcs, output: &[u32]) -> Result<()> {
        let length = output.len() + 1 + 2 * LAG;
        memory::refill(&mut self.symbols, length, BOUNDARY.into())?;
        memory::refill(&mut self.insertions, length, 0.0)?;
        memory::refill(&mut self.ids, length, arcs.empty_column())?;
        let slots = self.symbols[LANES..].iter_mut().zip(&mut self.insertions[LANES..]).zip(&mut self.ids[LANES..]);
        for (((symbol, insertion), id), &y) in slots.zip(output) {
            (*symbol, *id) = (y.into(), arcs.column(y));
            *insertion = arcs.insertions[*id as usize];
        }
        Ok(())
    }

    /// How many steps take every lane across.
    pub fn steps(&self) -> usize {
        self.ids.len() - LAG
    }

    #[inline(always)]
    pub fn arcs_at<S: Simd>(&self, rows: &Rows, step: usize, substitute: Vector<S>) -> CellArcs<S> {
        let simd = substitute.simd;
        let symbols = u64x8::from_slice(simd, &self.symbols[step..step + LANES]);
        rows.meet(symbols, Vector::from_slice(simd, &self.insertions[step..step + LANES]), substitute)
    }
}

/// The cells that the next step builds on, each a mantissa and a power of two.
#[derive(Clone, Copy)]
pub(super) struct Front<S: Simd> {
    left: Mass<S>,
    left_exponent: Vector<S>,
    diagonal: Mass<S>,
    diagonal_exponent: Vector<S>,
}

/// One step of a wide sweep, as the backward sweep needs it.
#[derive(Clone, Copy, Default)]
pub(super) struct Step {
    /// Diagonal keep, diagonal edit, above and left, on one scale.
    pub inflow: [Block; 4],
    /// What brought the diagonal, above and left to that scale.
    pub alignment: [Block; 3],
    /// What the cell was then multiplied by, to put it near 1.
    pub normalizer: Block,
    pub substitute: Block,
}

pub(super) struct Strip {
    pub rows: Rows,
    /// The lattice row of each lane; padding rows wrap around, and so read no symbol.
    pub row_numbers: [usize; LANES],
    /// The lane of row 0, in the first strip.
    start_lane: Option<usize>,
}

impl Strip {
    pub fn count(input: &[u32]) -> usize {
        (input.len() + 1).div_ceil(LANES)
    }

    #[inline(always)]
    pub fn new(arcs: &Arcs, input: &[u32], index: usize) -> Self {
        let bottom = input.len() % LANES + index * LANES;
        let row_numbers = std::array::from_fn(|lane| bottom.wrapping_sub(lane));
        let mut rows = Rows::default();
        for (lane, &i) in row_numbers.iter().enumerate() {
            rows.set(lane, arcs, input, i);
        }
        Self { rows, row_numbers, start_lane: (index == 0).then_some(bottom) }
    }

    /// Steps before this one would visit nothing but padding.
    #[inline(always)]
    pub fn first_step(&self) -> usize {
        self.start_lane.map_or(0, |lane| LAG - lane)
    }

    #[inline(always)]
    pub fn first_front<S: Simd>(&self, simd: S) -> Front<S> {
        let (zero, unreached) = (Vector::splat(simd, 0.0), Vector::splat(simd, UNREACHED));
        let start = self.start_lane.map_or(-1.0, |lane| lane as f64);
        let starts = Vector::from_fn(simd, |lane| lane as f64).simd_eq(start);
        Front {
            left: Mass::zero(simd),
            left_exponent: unreached,
            diagonal: Mass { keep: starts.select(Vector::splat(simd, START), zero), edit: zero },
            diagonal_exponent: starts.select(Vector::splat(simd, -START_EXPONENT), unreached),
        }
    }
}

/// A strip's forward sweep.
pub(super) struct Sweep<'a> {
    pub arcs: &'a Arcs,
    pub columns: &'a Columns,
    pub strip: &'a Strip,
}

impl Sweep<'_> {
    /// Runs `steps`. `edges` is indexed by column plus [`LAG`]: it holds the row above the strip, and becomes the
    /// strip's bottom row. With `RECORD`, it stays as it is and `record` is filled.
    #[inline(always)]
    pub fn run<S: Simd, const WIDE: bool, const RECORD: bool>(
        &self,
        front: &mut Front<S>,
        steps: Range<usize>,
        edges: &mut [Edge],
        record: &mut [Step],
    ) {
        with_substitutions!(self.arcs, source => self.run_with::<S, _, WIDE, RECORD>(source, front, steps, edges, record));
    }

    #[inline(always)]
    fn run_with<S: Simd, T: Substitutions, const WIDE: bool, const RECORD: bool>(
        &self,
        source: T,
        front: &mut Front<S>,
        steps: Range<usize>,
        edges: &mut [Edge],
        record: &mut [Step],
    ) {
        let simd = front.left_exponent.simd;
        let transitions = Transitions::new(simd, &self.arcs.parameters.transitions);
        let substitutions = self.strip.rows.ids.map(|id| source.row(id));
        let (ids, unreached) = (self.columns.ids.as_slice(), Vector::splat(simd, UNREACHED));
        let Front { mut left, mut left_exponent, mut diagonal, mut diagonal_exponent } = *front;
        for step in steps.clone() {
            let ids = &ids[step..step + LANES];
            let substitute = Vector::from_fn(simd, |lane| source.arc(substitutions[lane], ids[lane]));
            let arcs = self.columns.arcs_at(&self.strip.rows, step, substitute);
            let edge = edges[step + LAG];
            let above = Mass {
                keep: left.keep.shift_elements_left::<1>(edge.keep),
                edit: left.edit.shift_elements_left::<1>(edge.edit),
            };
            if WIDE {
                // A neighbour whose arc is 0 must not set the scale, or it could wipe out the others.
                let above_exponent = left_exponent.shift_elements_left::<1>(edge.exponent);
                let from_diagonal = (arcs.same | substitute.simd_gt(0.0)).select(diagonal_exponent, unreached);
                let from_left = arcs.insert.simd_gt(0.0).select(left_exponent, unreached);
                let scale = from_diagonal.max(from_left).max(above_exponent);
                let alignment = [
                    exp2_whole(from_diagonal - scale),
                    exp2_whole(above_exponent - scale),
                    exp2_whole(from_left - scale),
                ];
                let inflow = Flow {
                    diagonal: diagonal.times(alignment[0]),
                    above: above.edit * alignment[1],
                    left: left.edit * alignment[2],
                };
                let mass = transitions.forward(&arcs, &inflow);
                let (exponent, normalizer) = exponent_and_inverse(mass.keep.max(mass.edit));
                (left, left_exponent, diagonal_exponent) = (mass.times(normalizer), scale + exponent, above_exponent);
                if RECORD {
                    let Flow { diagonal, above, left } = inflow;
                    record[step - steps.start] = Step {
                        inflow: [diagonal.keep.into(), diagonal.edit.into(), above.into(), left.into()],
                        alignment: [alignment[0].into(), alignment[1].into(), alignment[2].into()],
                        normalizer: normalizer.into(),
                        substitute: substitute.into(),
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

impl Edge {
    #[inline(always)]
    pub fn log_prob<S: Simd>(&self, simd: S) -> f64 {
        ln_scaled(S::f64s::splat(simd, self.keep), S::f64s::splat(simd, self.exponent))[0]
    }
}

#[derive(Default)]
pub(super) struct Wave {
    pub columns: Columns,
    edges: SmallVec<[Edge; INLINE]>,
}

impl Wave {
    /// The log-probability, unless the pair is too improbable for a sweep that is not `WIDE`.
    #[inline]
    pub fn score<const WIDE: bool>(
        &mut self,
        level: SimdLevel,
        arcs: &Arcs,
        pair: Pair,
        pulse: &mut Pulse,
    ) -> Result<Option<f64>> {
        vectorized!(level, simd => self.score_with::<_, WIDE>(simd, arcs, pair, pulse))
    }

    #[inline(always)]
    fn score_with<S: Simd, const WIDE: bool>(
        &mut self,
        simd: S,
        arcs: &Arcs,
        pair: Pair,
        pulse: &mut Pulse,
    ) -> Result<Option<f64>> {
        self.columns.load(arcs, pair.output)?;
        let steps = self.columns.steps();
        memory::refill(&mut self.edges, steps + LAG, Edge::EMPTY)?;
        for index in 0..Strip::count(pair.input) {
            let strip = Strip::new(arcs, pair.input, index);
            let sweep = Sweep { arcs, columns: &self.columns, strip: &strip };
            sweep.run::<S, WIDE, false>(
                &mut strip.first_front(simd),
                strip.first_step()..steps,
                &mut self.edges,
                &mut [],
            );
            pulse.advance(steps * LANES)?;
        }
        let last = self.edges[steps - 1];
        Ok(if WIDE || is_trusted(last.keep) { Some(last.log_prob(simd)) } else { None })
    }
}
