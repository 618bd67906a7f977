//! The edit lattice: sums over every alignment of a pair. [`cell`] has the recurrence; this file picks the sweep.

mod cell;
mod lanes;
mod rows;
mod tally;
mod wave;
mod wave_counts;

use self::lanes::{Group, Lanes};
pub(super) use self::tally::Tally;
use self::wave::Wave;
use super::arcs::Arcs;
use crate::error::Result;
use crate::parallel::Pulse;
use crate::simd::{Block, LANES, SimdLevel};

/// No cell exceeds the start, so starting from a large power of two nearly doubles the range of plain doubles.
const START_EXPONENT: f64 = 800.0;
const START: f64 = f64::from_bits((1023 + 800) << 52);

/// Plain doubles hardly ever reach pairs longer than this, so those go straight to the wide sweep.
pub(super) const PLAIN_LENGTH: usize = 320;

/// Whether a total from plain doubles can be used. Whatever underflowed on the way, forwards or backwards, is then
/// under 2^-222 of it, which is far below even the floor on probabilities.
#[inline(always)]
fn is_trusted(total: f64) -> bool {
    total >= 1.0 / START
}

/// Two encoded strings. The null input is empty.
#[derive(Clone, Copy, Default)]
pub(super) struct Pair<'a> {
    pub input: &'a [u32],
    pub output: &'a [u32],
}

impl Pair<'_> {
    fn is_plain(self) -> bool {
        self.input.len().max(self.output.len()) <= PLAIN_LENGTH
    }
}

/// Scratch space for the sweeps, which one thread reuses.
#[derive(Default)]
pub(super) struct Lattice {
    lanes: Lanes,
    wave: Wave,
}

impl Lattice {
    /// ln p(output | input). Every sweep gives the same bits, so a score does not depend on its batch.
    #[inline]
    pub fn score(&mut self, level: SimdLevel, arcs: &Arcs, pair: Pair, pulse: &mut Pulse) -> Result<f64> {
        let plain = if pair.is_plain() { self.wave.score::<false>(level, arcs, pair, pulse)? } else { None };
        plain.map_or_else(|| self.score_wide(level, arcs, pair, pulse), Ok)
    }

    fn score_wide(&mut self, level: SimdLevel, arcs: &Arcs, pair: Pair, pulse: &mut Pulse) -> Result<f64> {
        Ok(self.wave.score::<true>(level, arcs, pair, pulse)?.unwrap_or(f64::NEG_INFINITY))
    }

    /// Scores up to [`LANES`] pairs, which is fastest when their lengths are alike.
    pub fn score_group(&mut self, level: SimdLevel, arcs: &Arcs, pairs: &[Pair], pulse: &mut Pulse) -> Result<Block> {
        let mut scores = Block::ZERO;
        if let Some(group) = group(pairs, 2) {
            let plain = self.lanes.score(level, arcs, &group)?;
            for ((score, plain), &pair) in scores.0.iter_mut().zip(plain).zip(pairs) {
                *score = plain.map_or_else(|| self.score_wide(level, arcs, pair, pulse), Ok)?;
            }
            pulse.advance((group.last_row + 1) * (group.last_column + 1) * pairs.len())?;
        } else {
            for (score, &pair) in scores.0.iter_mut().zip(pairs) {
                *score = self.score(level, arcs, pair, pulse)?;
            }
        }
        Ok(scores)
    }

    /// As [`Self::score_group`], and adds each pair's posteriors times its weight to `tally`.
    pub fn count_group(
        &mut self,
        level: SimdLevel,
        arcs: &Arcs,
        (pairs, weights): (&[Pair], &Block),
        tally: &mut Tally,
        pulse: &mut Pulse,
    ) -> Result<Block> {
        let mut plain = [None; LANES];
        if let Some(group) = group(pairs, 4) {
            plain = self.lanes.count(level, arcs, &group, weights, tally)?;
            pulse.advance(2 * (group.last_row + 1) * (group.last_column + 1) * pairs.len())?;
        }
        let mut scores = Block::ZERO;
        for (lane, &pair) in pairs.iter().enumerate() {
            let wide = || wave_counts::count(level, arcs, pair, weights.0[lane], tally, pulse);
            scores.0[lane] = plain[lane].map_or_else(wide, Ok)?;
        }
        Ok(scores)
    }
}

/// Puts pairs in lanes, unless waves over each would be cheaper. A wave's step costs `wave_cost` steps of the lanes.
#[inline]
fn group<'a>(pairs: &[Pair<'a>], wave_cost: usize) -> Option<Group<'a>> {
    let mut group = Group { pairs: [Pair::default(); LANES], last_row: 0, last_column: 0 };
    let mut wave_steps = 0;
    for (lane, &pair) in group.pairs.iter_mut().zip(pairs) {
        *lane = pair;
        group.last_row = group.last_row.max(pair.input.len());
        group.last_column = group.last_column.max(pair.output.len());
        wave_steps += (pair.input.len() / LANES + 1) * (pair.output.len() + LANES);
    }
    let plain = group.last_row.max(group.last_column) <= PLAIN_LENGTH;
    (plain && (group.last_row + 1) * (group.last_column + 1) <= wave_cost * wave_steps).then_some(group)
}
