//! The edit lattice: sums over every alignment of a pair. [`cell`] has the recurrence; this file picks the sweep.
//! The context model has its own recurrence, in [`context`].

mod cell;
mod context;
mod gather;
mod group;
mod lanes;
mod single;
mod tally;
mod wave;
mod wave_counts;

pub(super) use self::context::ContextLattice;
pub(super) use self::group::Group;
use self::lanes::Lanes;
pub(super) use self::tally::Tally;
use self::wave::Wave;
use super::arcs::Arcs;
use super::snapshot::Snapshot;
use crate::error::Result;
use crate::parallel::Pulse;
use crate::simd::{Block, LANES, SimdLevel};

/// No cell exceeds the start, so starting from a large power of two nearly doubles the range of plain doubles.
const START_EXPONENT: f64 = 800.0;
const START: f64 = f64::from_bits((1023 + START_EXPONENT as u64) << 52);

/// Plain doubles hardly ever reach pairs longer than this, so those go straight to the wide sweep.
pub(super) const PLAIN_LENGTH: usize = 320;

/// A total from plain doubles can be used if it is at least this. Whatever underflowed on the way, forwards or
/// backwards, is then too small beside it to matter.
const TRUSTED: f64 = 1e30 / START;

/// Two encoded strings. The null input is empty.
#[derive(Clone, Copy, Default)]
pub(super) struct Pair<'a> {
    pub input: &'a [u32],
    pub output: &'a [u32],
    pub is_null: bool,
}

impl<'a> Pair<'a> {
    #[inline(always)]
    fn nullable_input(&self) -> Option<&'a [u32]> {
        (!self.is_null).then_some(self.input)
    }
}

/// Scratch space for the sweeps, which one thread reuses for one job.
#[derive(Default)]
pub(super) struct Lattice {
    lanes: Lanes,
    wave: Wave,
    context: ContextLattice,
}

/// ln p(output | input). Every sweep rounds alike, so a score does not depend on its batch.
#[inline]
pub(super) fn score_one(level: SimdLevel, model: &Snapshot, pair: Pair) -> Result<f64> {
    if let Some(arcs) = &model.context {
        return context::score_one(level, arcs, pair);
    }
    let arcs = &model.arcs;
    score_short(level, arcs, pair)
        .map_or_else(|| score_long(&mut Wave::default(), level, arcs, pair, &mut Pulse::unobserved()), Ok)
}

#[inline]
fn score_short(level: SimdLevel, arcs: &Arcs, pair: Pair) -> Option<f64> {
    if single::suits(pair) && pair.input.len() <= PLAIN_LENGTH { single::score(level, arcs, pair) } else { None }
}

fn score_long(wave: &mut Wave, level: SimdLevel, arcs: &Arcs, pair: Pair, pulse: &mut Pulse) -> Result<f64> {
    let may_be_plain = !single::suits(pair) && pair.input.len().max(pair.output.len()) <= PLAIN_LENGTH;
    let plain = if may_be_plain { wave.score::<false>(level, arcs, pair, pulse)? } else { None };
    plain.map_or_else(|| score_wide(wave, level, arcs, pair, pulse), Ok)
}

fn score_wide(wave: &mut Wave, level: SimdLevel, arcs: &Arcs, pair: Pair, pulse: &mut Pulse) -> Result<f64> {
    Ok(wave.score::<true>(level, arcs, pair, pulse)?.unwrap_or(f64::NEG_INFINITY))
}

impl Lattice {
    /// Scores a group's pairs, which is fastest when their lengths are alike. Spare lanes are 0.
    #[inline]
    pub fn score_group(
        &mut self,
        level: SimdLevel,
        model: &Snapshot,
        group: &Group,
        pulse: &mut Pulse,
    ) -> Result<Block> {
        if let Some(arcs) = &model.context {
            return self.context.score_group(level, arcs, group, pulse);
        }
        let arcs = &model.arcs;
        if group.suits_lanes(2) {
            pulse.advance(group.cells() * group.count)?;
            let plain = self.lanes.run::<false>(level, arcs, group, None)?;
            return complete(plain, group, |lane| score_wide(&mut self.wave, level, arcs, group.pair(lane), pulse));
        }
        complete(UNSCORED, group, |lane| {
            let pair = group.pair(lane);
            score_short(level, arcs, pair).map_or_else(|| score_long(&mut self.wave, level, arcs, pair, pulse), Ok)
        })
    }

    /// As [`Self::score_group`], and adds each pair's posteriors times its weight to `tally`. Spare weights are 0.
    pub fn count_group(
        &mut self,
        level: SimdLevel,
        arcs: &Arcs,
        (group, weights): (&Group, &Block),
        tally: &mut Tally,
        pulse: &mut Pulse,
    ) -> Result<Block> {
        let mut plain = UNSCORED;
        if group.suits_lanes(3) {
            pulse.advance(2 * group.cells() * group.count)?;
            plain = self.lanes.run::<true>(level, arcs, group, Some((weights, tally)))?;
        }
        complete(plain, group, |lane| {
            wave_counts::count(
                (level, wave_counts::STORED_EDGES),
                arcs,
                group.pair(lane),
                weights.0[lane],
                tally,
                pulse,
            )
        })
    }
}

const UNSCORED: Block = Block([f64::NAN; LANES]);

/// Fills in the scores that are NaN.
#[inline(always)]
fn complete(mut scores: Block, group: &Group, mut score: impl FnMut(usize) -> Result<f64>) -> Result<Block> {
    if group.count == LANES && !scores.0.iter().fold(false, |any, score| any | score.is_nan()) {
        return Ok(scores);
    }
    for (lane, slot) in scores.0.iter_mut().enumerate() {
        if lane >= group.count {
            *slot = 0.0;
        } else if slot.is_nan() {
            *slot = score(lane)?;
        }
    }
    Ok(scores)
}
