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

use self::backoff::plain::PlainLanes;
use self::backoff::single;
pub(super) use self::backoff::tally::BackoffTally;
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
use crate::simd::{Block, LANES, SimdLevel, Storage, Stored};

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
    plain: PlainLanes,
    backoff: Sweeps<Arcs, { backoff::MASSES }, LANES>,
    /// Its cells have too many masses for the registers to hold wider vectors of them.
    context: Sweeps<ContextArcs, { context::MASSES }, 4>,
}

/// Scratch space that a context model keeps for lone short pairs, which would otherwise spend a third of their time on
/// allocating. A thread that finds it in use does without.
#[derive(Default)]
pub(crate) struct Spare(Mutex<Wave<ContextArcs, { context::MASSES }, 4>>);

impl std::fmt::Debug for Spare {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("Spare")
    }
}

/// ln p(output | input). Every sweep rounds alike, so a score does not depend on its batch.
#[inline]
pub(super) fn score_one(level: SimdLevel, model: &Snapshot, pair: Pair) -> Result<f64> {
    let short = if model.context.is_none() { single::score(level, &model.arcs, pair) } else { None };
    short.map_or_else(|| score_in_a_wave(level, model, pair), Ok)
}

#[inline(never)]
fn score_in_a_wave(level: SimdLevel, model: &Snapshot, pair: Pair) -> Result<f64> {
    let pulse = &mut Pulse::unobserved();
    let Some(arcs) = &model.context else {
        return Wave::<_, { backoff::MASSES }, LANES>::default().score_alone(level, &model.arcs, (pair, true), pulse);
    };
    match pair.is_short().then(|| model.spare.0.try_lock().ok()).flatten() {
        Some(mut wave) => wave.score_alone(level, arcs, (pair, true), pulse),
        None => Wave::<_, { context::MASSES }, 4>::default().score_alone(level, arcs, (pair, true), pulse),
    }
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
            return self.context.score(level, (arcs, group), (|| Ok(None), |_| None), pulse);
        }
        let arcs = &model.arcs;
        let shortcuts =
            (|| self.plain.run::<false>(level, arcs, group, None), |pair: Pair| single::score(level, arcs, pair));
        self.backoff.score(level, (arcs, group), shortcuts, pulse)
    }

    /// As [`Self::score_group`], and adds each pair's posteriors times its weight to the tally. Spare weights are 0.
    pub fn count_backoff(
        &mut self,
        level: SimdLevel,
        (arcs, tally): (&Arcs, &mut BackoffTally),
        group: (&Group, &Block),
        pulse: &mut Pulse,
    ) -> Result<Block> {
        let shortcut = |tally: &mut BackoffTally| self.plain.run::<true>(level, arcs, group.0, Some((group.1, tally)));
        self.backoff.count(level, (arcs, tally), group, shortcut, pulse)
    }

    /// The same for a context model.
    pub fn count_context(
        &mut self,
        level: SimdLevel,
        (arcs, tally): (&ContextArcs, &mut ContextTally),
        group: (&Group, &Block),
        pulse: &mut Pulse,
    ) -> Result<Block> {
        self.context.count(level, (arcs, tally), group, |_| Ok(None), pulse)
    }
}

/// One kind's sweeps. The wave is `W` cells wide.
struct Sweeps<K: Kind<N>, const N: usize, const W: usize> {
    lanes: Lanes<K, N>,
    wave: Wave<K, N, W>,
}

impl<K: Kind<N>, const N: usize, const W: usize> Default for Sweeps<K, N, W> {
    fn default() -> Self {
        Self { lanes: Lanes::default(), wave: Wave::default() }
    }
}

impl<K: Kind<N>, const N: usize, const W: usize> Sweeps<K, N, W>
where
    Stored<W>: Storage,
{
    /// A kind may have faster ways than the lanes to score some groups, and than the wave to score some pairs.
    #[inline]
    fn score(
        &mut self,
        level: SimdLevel,
        (kind, group): (&K, &Group),
        (together, alone): (impl FnOnce() -> Result<Option<Block>>, impl Fn(Pair) -> Option<f64>),
        pulse: &mut Pulse,
    ) -> Result<Block> {
        let (mut plain, is_alone) = (UNSCORED, !group.suits_lanes(2));
        if !is_alone {
            pulse.advance(group.cells() * group.count * K::CELL_COST)?;
            plain = together()?.map_or_else(|| self.lanes.score(level, kind, group), Ok)?;
        }
        complete(plain, group, |lane| {
            let pair = group.pair(lane);
            let short = if is_alone { alone(pair) } else { None };
            short.map_or_else(|| self.wave.score_alone(level, kind, (pair, is_alone), pulse), Ok)
        })
    }

    #[inline]
    fn count<T: Tally<K, N>>(
        &mut self,
        level: SimdLevel,
        (kind, tally): (&K, &mut T),
        (group, weights): (&Group, &Block),
        shortcut: impl FnOnce(&mut T) -> Result<Option<Block>>,
        pulse: &mut Pulse,
    ) -> Result<Block> {
        let mut plain = UNSCORED;
        if group.suits_lanes(3) {
            pulse.advance(2 * group.cells() * group.count * K::CELL_COST)?;
            plain = shortcut(tally)?.map_or_else(|| self.lanes.count(level, kind, (group, weights), tally), Ok)?;
        }
        complete(plain, group, |lane| {
            let limits = (level, wave_counts::STORED_BYTES);
            self.wave.count(limits, kind, (group.pair(lane), weights.0[lane]), tally, pulse)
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
