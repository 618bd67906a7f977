//! The edit lattice: sums over every alignment of a pair.
//!
//! Each [`kind`] of model, [`backoff`] and [`context`], gives a cell's recurrence and its arcs. The sweeps over the cells
//! serve both: [`lanes`] for batches of short pairs, and [`wave`] for one pair of any length. The backoff model also has
//! faster ones of its own. This file picks the sweep.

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
use self::kind::Kind;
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
    backoff_lanes: Lanes<Arcs, { backoff::MASSES }>,
    backoff_wave: Wave<Arcs, { backoff::MASSES }>,
    context_lanes: Lanes<ContextArcs, { context::MASSES }>,
    context_wave: Wave<ContextArcs, { context::MASSES }>,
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
    score_short(level, model, pair).map_or_else(|| score_with_scratch(level, model, pair), Ok)
}

/// Needs no scratch space.
#[inline]
fn score_short(level: SimdLevel, model: &Snapshot, pair: Pair) -> Option<f64> {
    if model.context.is_none() { single::score(level, &model.arcs, pair) } else { None }
}

#[inline(never)]
fn score_with_scratch(level: SimdLevel, model: &Snapshot, pair: Pair) -> Result<f64> {
    let score = |lattice: &mut Lattice| lattice.score_alone(level, model, (pair, true), &mut Pulse::unobserved());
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
        let (mut scores, is_alone) = (UNSCORED, !group.suits_lanes(2));
        if !is_alone {
            pulse.advance(group.cells() * group.count * model.cell_cost() as usize)?;
            scores = match model.context.as_deref() {
                Some(arcs) => self.context_lanes.score(level, arcs, group)?,
                None => match self.short.score(level, &model.arcs, group)? {
                    Some(scores) => scores,
                    None => self.backoff_lanes.score(level, &model.arcs, group)?,
                },
            };
        }
        complete(scores, group, |lane| {
            let short = if is_alone { score_short(level, model, group.pair(lane)) } else { None };
            short.map_or_else(|| self.score_alone(level, model, (group.pair(lane), is_alone), pulse), Ok)
        })
    }

    /// Takes a pair, and whether plain doubles may hold it.
    #[inline(never)]
    fn score_alone(
        &mut self,
        level: SimdLevel,
        model: &Snapshot,
        pair: (Pair, bool),
        pulse: &mut Pulse,
    ) -> Result<f64> {
        if let Some(arcs) = model.context.as_deref() {
            return self.context_wave.score_alone(level, arcs, pair, pulse);
        }
        let found = self.tiles.run((level, &model.arcs), pair.0, None, pulse)?;
        found.map_or_else(|| self.backoff_wave.score_alone(level, &model.arcs, pair, pulse), Ok)
    }

    /// As [`Self::score_group`], and adds each pair's posteriors times its weight to the tally. Spare weights are 0.
    #[inline(never)]
    pub fn count_backoff(
        &mut self,
        level: SimdLevel,
        (arcs, tally): (&Arcs, &mut BackoffTally),
        (group, weights): (&Group, &Block),
        pulse: &mut Pulse,
    ) -> Result<Block> {
        let mut scores = UNSCORED;
        if group.suits_lanes(3) {
            pulse.advance(2 * group.cells() * group.count)?;
            let found = self.short.count(level, arcs, (group, weights), tally)?;
            scores = found.map_or_else(|| self.backoff_lanes.count(level, arcs, (group, weights), tally), Ok)?;
        }
        complete(scores, group, |lane| {
            let (pair, weight) = (group.pair(lane), weights.0[lane]);
            let found = self.tiles.run((level, arcs), pair, Some((weight, tally)), pulse)?;
            found.map_or_else(|| self.backoff_wave.count((level, STORED_BYTES), arcs, (pair, weight), tally, pulse), Ok)
        })
    }

    /// The same for a context model.
    #[inline(never)]
    pub fn count_context(
        &mut self,
        level: SimdLevel,
        (arcs, tally): (&ContextArcs, &mut ContextTally),
        (group, weights): (&Group, &Block),
        pulse: &mut Pulse,
    ) -> Result<Block> {
        let mut scores = UNSCORED;
        if group.suits_lanes(3) {
            pulse.advance(2 * group.cells() * group.count * ContextArcs::CELL_COST)?;
            scores = self.context_lanes.count(level, arcs, (group, weights), tally)?;
        }
        complete(scores, group, |lane| {
            self.context_wave.count((level, STORED_BYTES), arcs, (group.pair(lane), weights.0[lane]), tally, pulse)
        })
    }
}

/// The most bytes of lines between strips or tiles that an E-step keeps at once.
const STORED_BYTES: usize = 48 << 20;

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
