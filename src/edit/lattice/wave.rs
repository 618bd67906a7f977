//! The sweep for one pair of any length: a strip of rows at a time, each lane one column behind the lane above it.
//!
//! The last lane holds the strip's top row. At step s, lane l is at column s + l - (W - 1), so consecutive lanes read
//! consecutive columns. Padding rows come before row 0, which puts the last row in lane 0 of the last strip.
//!
//! With `WIDE`, each cell has an exponent of its own. One per row is not enough: when the lengths differ greatly, the
//! winning path can run far below its row's largest cell.

use std::ops::Range;

use super::kind::{Cells, Flow, Kind, scaled, store};
use super::place::{Place, W};
use super::{Pair, START, START_EXPONENT, TRUSTED};
use crate::error::Result;
use crate::memory;
use crate::parallel::Pulse;
use crate::simd::math::{Floats, exp2_gap, exponent_and_inverse, ln_scaled};
use crate::simd::rows::Quad;
use crate::simd::*;

/// A strip is swept in tiles of this many steps, whose arcs fit the first-level cache.
pub(super) const TILE_STEPS: usize = 128;
/// The exponent of a cell that no path reaches: far below any real one, yet small enough for exact sums.
const UNREACHED: f64 = -((1u64 << 45) as f64);

/// A cell on the line between two strips.
#[derive(Clone, Copy)]
pub(super) struct Edge<const N: usize> {
    pub masses: [f64; N],
    exponent: f64,
}

impl<const N: usize> Edge<N> {
    pub const EMPTY: Self = Self { masses: [0.0; N], exponent: UNREACHED };

    #[inline(always)]
    pub fn log_prob<S: Simd>(&self, simd: S) -> f64 {
        ln_scaled(S::f64s::splat(simd, self.masses[0]), S::f64s::splat(simd, self.exponent))[0]
    }
}

/// The cells that the next step builds on, each a mantissa and a power of two.
#[derive(Clone, Copy)]
pub(super) struct Front<V, const N: usize> {
    left: [V; N],
    left_exponent: V,
    diagonal: [V; N],
    diagonal_exponent: V,
}

/// One step of a wide sweep, as the backward sweep needs it.
#[derive(Clone, Copy)]
pub(super) struct Step<const N: usize> {
    /// On one scale.
    pub inflow: Flow<Stored, N>,
    /// What brought the diagonal, above and left to that scale.
    pub alignment: [Stored; 3],
    /// What the cell was then multiplied by.
    pub normalizer: Stored,
}

impl<const N: usize> Step<N> {
    pub const BLANK: Self = {
        let masses = [Stored::ZERO; N];
        let inflow = Flow { diagonal: masses, above: masses, left: masses };
        Self { inflow, alignment: [Stored::ZERO; 3], normalizer: Stored::ZERO }
    };
}

pub(super) fn strip_count(pair: Pair) -> usize {
    (pair.input.len() + 1).div_ceil(W)
}

/// How many steps take every lane across.
pub(super) fn step_count(pair: Pair) -> usize {
    pair.output.len() + W
}

/// `W` rows of a lattice.
pub(super) struct Strip<'a, K: Kind<N>, V: 'static, const N: usize> {
    pub rows: K::Rows<'a, V>,
    /// The row of lane 0. Lanes past it are padding.
    pub bottom: usize,
    steps: usize,
    /// Steps with none of these bits put their mantissas back near 1.
    period_mask: usize,
}

impl<'a, K: Kind<N>, V: Copy, const N: usize> Strip<'a, K, V, N> {
    #[inline(always)]
    pub fn new<S: Simd>(simd: S, (kind, lookups): (&'a K, &'a K::Lookups), pair: Pair, index: usize) -> Self
    where
        V: Floats<S>,
    {
        // A mantissa can have shrunk for as long again in the strip above, and must still stay far from underflow.
        // Every path through a strip meets a period's start.
        const BITS_TO_SPEND: f64 = 380.0;
        let period = 1 << ((BITS_TO_SPEND / kind.bits_per_step()) as usize).clamp(1, W).ilog2();
        let bottom = pair.input.len() % W + index * W;
        let rows = kind.rows(simd, lookups, Place::skewed(bottom));
        // Two steps running, since a diagonal arc skips one.
        Self { rows, bottom, steps: step_count(pair), period_mask: (period - 1) & !1 }
    }

    /// Steps before this one would visit nothing but padding.
    #[inline(always)]
    pub fn first_step(&self) -> usize {
        (W - 1).saturating_sub(self.bottom)
    }

    #[inline(always)]
    pub fn tiles(&self) -> impl DoubleEndedIterator<Item = Range<usize>> + ExactSizeIterator + use<K, V, N> {
        let steps = self.steps;
        (self.first_step()..steps).step_by(TILE_STEPS).map(move |start| start..steps.min(start + TILE_STEPS))
    }

    #[inline(always)]
    pub fn first_front<S: Simd>(&self, simd: S) -> Front<V, N>
    where
        V: Floats<S>,
    {
        let (zero, unreached) = (V::splat(simd, 0.0), V::splat(simd, UNREACHED));
        let is_row_0 = V::from_fn(simd, |lane| lane as f64).simd_eq(self.bottom as f64);
        let mut diagonal = [zero; N];
        diagonal[0] = V::splat(simd, START).only_where(is_row_0);
        let diagonal_exponent = V::splat(simd, -START_EXPONENT).where_else(is_row_0, unreached);
        Front { left: [zero; N], left_exponent: unreached, diagonal, diagonal_exponent }
    }

    /// Runs one tile, and leaves its arcs in `crossings`. `edges` holds the row above the strip, and becomes the strip's
    /// bottom row. With `RECORD`, it stays as it is and `record` is filled.
    #[inline(always)]
    pub fn sweep<S: Simd, const WIDE: bool, const RECORD: bool>(
        &self,
        (front, tile): (&mut Front<V, N>, Range<usize>),
        crossings: &mut [K::Crossing],
        edges: &mut [Edge<N>],
        record: &mut [Step<N>],
    ) where
        V: Floats<S>,
    {
        let (simd, crossings) = (front.left_exponent.token(), &mut crossings[..tile.len()]);
        K::gather(simd, &self.rows, Place::skewed(tile.start), crossings);
        let Front { mut left, mut left_exponent, mut diagonal, mut diagonal_exponent } = *front;
        for (step, crossing) in tile.clone().zip(&*crossings) {
            let (cells, edge) =
                (Cells { rows: &self.rows, column: Place::skewed(step), crossing }, &edges[step + W - 1]);
            let mut above = left;
            for k in 0..K::DOWN.end {
                above[k] = left[k].shift_elements_left::<1>(edge.masses[k]);
            }
            let inflow = Flow { diagonal, above, left };
            if WIDE {
                let above_exponent = left_exponent.shift_elements_left::<1>(edge.exponent);
                let mut exponents = [diagonal_exponent, above_exponent, left_exponent];
                if let Some(masks) = K::cut_off(&cells, &inflow) {
                    // A neighbour that sends nothing must not set the scale.
                    for k in 0..3 {
                        exponents[k] = V::splat(simd, UNREACHED).where_else(masks[k], exponents[k]);
                    }
                }
                let scale = exponents[0].max(exponents[2]).max(exponents[1]);
                let alignment =
                    [exp2_gap(exponents[0], scale), exp2_gap(exponents[1], scale), exp2_gap(exponents[2], scale)];
                let inflow = Flow {
                    diagonal: scaled(diagonal, alignment[0]),
                    above: scaled(above, alignment[1]),
                    left: scaled(left, alignment[2]),
                };
                (left, left_exponent, diagonal_exponent) = (K::forward(&cells, &inflow), scale, above_exponent);
                let mut normalizer = V::splat(simd, 1.0);
                if (step - tile.start) & self.period_mask == 0 {
                    let exponent;
                    (exponent, normalizer) = exponent_and_inverse(largest(left));
                    (left, left_exponent) = (scaled(left, normalizer), scale + exponent);
                }
                if RECORD {
                    let record = &mut record[step - tile.start];
                    store(&inflow.diagonal, &mut record.inflow.diagonal, K::DIAGONAL);
                    store(&inflow.above, &mut record.inflow.above, K::DOWN);
                    store(&inflow.left, &mut record.inflow.left, K::RIGHT);
                    store(&alignment, &mut record.alignment, 0..3);
                    record.normalizer = Stored::of(normalizer);
                }
            } else {
                left = K::forward(&cells, &inflow);
            }
            diagonal = above;
            if !RECORD {
                for k in 0..K::DOWN.end {
                    edges[step].masses[k] = left[k][0];
                }
                edges[step].exponent = if WIDE { left_exponent[0] } else { -START_EXPONENT };
            }
        }
        *front = Front { left, left_exponent, diagonal, diagonal_exponent };
    }
}

/// `N` is a power of two.
#[inline(always)]
fn largest<S: Simd, V: Floats<S>, const N: usize>(mut masses: [V; N]) -> V {
    for halving in 1..=N.ilog2() {
        for k in 0..N >> halving {
            masses[k] = masses[k].max(masses[k + (N >> halving)]);
        }
    }
    masses[0]
}

/// Scratch space.
pub(super) struct Wave<K: Kind<N>, const N: usize> {
    pub lookups: K::Lookups,
    /// Of the tile in hand.
    pub crossings: Vec<K::Crossing>,
    /// By column plus `W - 1`.
    pub edges: Vec<Edge<N>>,
}

impl<K: Kind<N>, const N: usize> Default for Wave<K, N> {
    fn default() -> Self {
        Self { lookups: Default::default(), crossings: Vec::new(), edges: Vec::new() }
    }
}

impl<K: Kind<N>, const N: usize> Wave<K, N> {
    #[inline(never)]
    pub fn load(&mut self, level: SimdLevel, kind: &K, pair: Pair) -> Result<()> {
        vectorized!(level.narrow(), _simd => kind.look_up(&pair.into(), W - 1, &mut self.lookups))?;
        memory::grow(&mut self.crossings, step_count(pair).min(TILE_STEPS), Default::default())?;
        memory::reset(&mut self.edges, step_count(pair) + W - 1, Edge::EMPTY)
    }

    /// The log-probability. It tries plain doubles first, unless they are known to fail or likely to.
    #[inline(never)]
    pub fn score_alone(
        &mut self,
        level: SimdLevel,
        kind: &K,
        (pair, may_be_plain): (Pair, bool),
        pulse: &mut Pulse,
    ) -> Result<f64> {
        let plain = if may_be_plain && pair.is_short() { self.score::<false>(level, kind, pair, pulse)? } else { None };
        let found = if plain.is_some() { plain } else { self.score::<true>(level, kind, pair, pulse)? };
        Ok(found.unwrap_or(f64::NEG_INFINITY))
    }

    /// The log-probability, unless the pair is too improbable for a sweep that is not `WIDE`.
    fn score<const WIDE: bool>(
        &mut self,
        level: SimdLevel,
        kind: &K,
        pair: Pair,
        pulse: &mut Pulse,
    ) -> Result<Option<f64>> {
        self.load(level, kind, pair)?;
        vectorized!(level.narrow(), simd => {
            for index in 0..strip_count(pair) {
                let strip = Strip::<K, Quad<_>, N>::new(simd, (kind, &self.lookups), pair, index);
                let mut front = strip.first_front(simd);
                for tile in strip.tiles() {
                    strip.sweep::<_, WIDE, false>((&mut front, tile), &mut self.crossings, &mut self.edges, &mut []);
                }
                pulse.advance(strip.steps * W * K::CELL_COST)?;
            }
            let last = self.edges[step_count(pair) - 1];
            Ok(if WIDE || last.masses[0] >= TRUSTED { Some(last.log_prob(simd)) } else { None })
        })
    }
}
