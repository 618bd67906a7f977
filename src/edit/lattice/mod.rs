//! The edit lattice: sums over every alignment of a pair.
//!
//! Each [`kind`] of model, [`backoff`] and [`context`], gives a cell's recurrence and its arcs. The sweeps over the cells
//! serve both: [`lanes`] for batches of short pairs, and [`wave`] for one pair of any length. This file picks the sweep.

mod backoff;
mod context;
mod group;
mod kind;
mod lanes;
mod place;
mod wave;
mod wave_counts;

use std::sync::Mutex;

use self::backoff::short::ShortPairs;
use self::backoff::single;
pub(super) use self::backoff::tally::BackoffTally;
use self::backoff::tiles::Tiles;
pub(super) use self::context::tally::ContextTally;
pub(super) use self::group::Group;
use self::kind::{Kind, Tally};
use self::lanes::Lanes;
use self::wave::Wave;
use super::arcs::Arcs;
use super::context::arcs::ContextArcs;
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

impl Pair<'_> {
    fn is_short(&self) -> bool {
        self.input.len().max(self.output.len()) <= PLAIN_LENGTH
    }
}

/// Scratch space for the sweeps, which one thread reuses for one job.
#[derive(Default)]
pub(super) struct Lattice {
    short: ShortPairs,
    tiles: Tiles,
    backoff: Sweeps<Arcs, { backoff::MASSES }>,

    context: Sweeps<ContextArcs, { context::MASSES }>,
}

/// Scratch space that is kept between small calls. A thread that finds it in use does without.
#[derive(Default)]
pub(crate) struct Spare<T>(Mutex<Option<Box<T>>>);

impl<T: Default> Spare<T> {
    #[inline]
    pub(super) fn with<R>(&self, job: impl FnOnce(&mut T) -> R) -> R {
        let (mut kept, mut own) = (self.0.try_lock(), None);
        job(kept.as_deref_mut().unwrap_or(&mut own).get_or_insert_default())
    }
}

impl<T> std::fmt::Debug for Spare<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("Spare")
    }
}

/// ln p(output | input). Every sweep rounds alike, so a score does not depend on its batch.
#[inline]
pub(super) fn score_one(level: SimdLevel, model: &Snapshot, pair: Pair) -> Result<f64> {
    let short = if model.context.is_none() { single::score(level, &model.arcs, pair) } else { None };
    short.map_or_else(|| score_slowly(level, model, pair), Ok)
}

#[inline(never)]
fn score_slowly(level: SimdLevel, model: &Snapshot, pair: Pair) -> Result<f64> {
    let pulse = &mut Pulse::unobserved();
    let mut score = |lattice: &mut Lattice| match model.context.as_deref() {
        Some(arcs) => lattice.context.wave.score_alone(level, arcs, (pair, true), pulse),
        None => {
            let found = lattice.tiles.run((level, &model.arcs), pair, None, pulse)?;
            found.map_or_else(|| lattice.backoff.wave.score_alone(level, &model.arcs, (pair, true), pulse), Ok)
        }
    };
    if pair.is_short() { model.spare.with(score) } else { score(&mut Lattice::default()) }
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
        if let Some(arcs) = model.context.as_deref() {
            return self.context.score(level, (arcs, group), (|| Ok(None), |_, _, _| Ok(None)), pulse);
        }
        let arcs = &model.arcs;
        let together = || self.short.score(level, arcs, group);
        let alone = |pair: Pair, may_be_plain: bool, pulse: &mut Pulse| {
            let short = if may_be_plain { single::score(level, arcs, pair) } else { None };
            if short.is_some() { Ok(short) } else { self.tiles.run((level, arcs), pair, None, pulse) }
        };
        self.backoff.score(level, (arcs, group), (together, alone), pulse)
    }

    /// As [`Self::score_group`], and adds each pair's posteriors times its weight to the tally. Spare weights are 0.
    #[inline(never)]
    pub fn count_backoff(
        &mut self,
        level: SimdLevel,
        (arcs, tally): (&Arcs, &mut BackoffTally),
        group: (&Group, &Block),
        pulse: &mut Pulse,
    ) -> Result<Block> {
        let together = |tally: &mut BackoffTally| self.short.count(level, arcs, group, tally);
        let alone =
            |(pair, weight): (Pair, f64), tally: &mut BackoffTally, pulse: &mut Pulse| match arcs.has_every_arc() {
                true => self.tiles.run((level, arcs), pair, Some((weight, tally)), pulse),
                false => Ok(None),
            };
        self.backoff.count(level, (arcs, tally), group, (together, alone), pulse)
    }

    /// The same for a context model.
    #[inline(never)]
    pub fn count_context(
        &mut self,
        level: SimdLevel,
        (arcs, tally): (&ContextArcs, &mut ContextTally),
        group: (&Group, &Block),
        pulse: &mut Pulse,
    ) -> Result<Block> {
        self.context.count(level, (arcs, tally), group, (|_| Ok(None), |_, _, _| Ok(None)), pulse)
    }
}

/// One kind's sweeps.
struct Sweeps<K: Kind<N>, const N: usize> {
    lanes: Lanes<K, N>,
    wave: Wave<K, N>,
}

impl<K: Kind<N>, const N: usize> Default for Sweeps<K, N> {
    fn default() -> Self {
        Self { lanes: Lanes::default(), wave: Wave::default() }
    }
}

impl<K: Kind<N>, const N: usize> Sweeps<K, N> {
    /// A kind may have faster ways than the lanes to score some groups, and than the wave to score some pairs.
    #[inline]
    fn score(
        &mut self,
        level: SimdLevel,
        (kind, group): (&K, &Group),
        (together, mut alone): (
            impl FnOnce() -> Result<Option<Block>>,
            impl FnMut(Pair, bool, &mut Pulse) -> Result<Option<f64>>,
        ),
        pulse: &mut Pulse,
    ) -> Result<Block> {
        let (mut plain, is_alone) = (UNSCORED, !group.suits_lanes(2));
        if !is_alone {
            pulse.advance(group.cells() * group.count * K::CELL_COST)?;
            plain = together()?.map_or_else(|| self.lanes.score(level, kind, group), Ok)?;
        }
        complete(plain, group, |lane| {
            let pair = group.pair(lane);
            alone(pair, is_alone, pulse)?
                .map_or_else(|| self.wave.score_alone(level, kind, (pair, is_alone), pulse), Ok)
        })
    }

    #[inline]
    fn count<T: Tally<K, N>>(
        &mut self,
        level: SimdLevel,
        (kind, tally): (&K, &mut T),
        (group, weights): (&Group, &Block),
        (together, mut alone): (
            impl FnOnce(&mut T) -> Result<Option<Block>>,
            impl FnMut((Pair, f64), &mut T, &mut Pulse) -> Result<Option<f64>>,
        ),
        pulse: &mut Pulse,
    ) -> Result<Block> {
        let mut plain = UNSCORED;
        if group.suits_lanes(3) {
            pulse.advance(2 * group.cells() * group.count * K::CELL_COST)?;
            plain = together(tally)?.map_or_else(|| self.lanes.count(level, kind, (group, weights), tally), Ok)?;
        }
        complete(plain, group, |lane| {
            let (limits, pair) = ((level, wave_counts::STORED_BYTES), (group.pair(lane), weights.0[lane]));
            alone(pair, tally, pulse)?.map_or_else(|| self.wave.count(limits, kind, pair, tally, pulse), Ok)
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
