//! Fits each level's discount and strength, by how well a sample of the events is predicted when each is left out.

use super::tree::{Smoothing, Tree, passed_on};
use crate::error::Result;
use crate::memory;

/// About how many events each channel is fitted on.
const SAMPLE: f64 = 1500.0;
pub(crate) const DISCOUNTS: std::ops::RangeInclusive<f64> = 0.05..=4.0;
pub(crate) const STRENGTHS: std::ops::RangeInclusive<f64> = 0.1..=1e6;
/// What one M-step may multiply them by.
const DISCOUNT_STEPS: [f64; 3] = [1.0, 1.3, 1.0 / 1.3];
const STRENGTH_STEPS: [f64; 4] = [1.5, 1.0 / 1.5, 4.0, 0.25];
/// The nats that a change must gain for each unit of weight, so that rounding never decides one.
const LEAST_GAIN: f64 = 1e-7;

/// An event of the sample.
pub(super) struct Trial {
    /// Its leaf in each tree, if it has one.
    pub entries: [Option<u32>; 2],
    /// Its probability below the trees.
    pub base: f64,
    pub count: f64,
    /// How much of the channel's count it stands for.
    pub weight: f64,
}

/// An event's weight in the sample, or `None` if it is not in it. That depends on the event and not on its place in a
/// list, so merged shards are fitted as the whole corpus would be.
pub(super) fn sampled(identity: impl IntoIterator<Item = u32>, count: f64, channel_total: f64) -> Option<f64> {
    let mix = |hash: u64, word| (hash.rotate_left(29) ^ u64::from(word)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let (hash, certain) = (identity.into_iter().fold(1, mix), channel_total / SAMPLE);
    (count > certain * (hash >> 11) as f64 / (1u64 << 53) as f64).then_some(count.max(certain))
}

/// One level's counts with an event left out.
#[derive(Clone, Copy, Default)]
struct LeftOut {
    count: f64,
    total: f64,
    /// The sum of min(count, discount), for each discount that is tried.
    spare: [f64; 3],
}

#[derive(Clone, Copy)]
struct Setting {
    step: usize,
    smoothing: Smoothing,
}

impl LeftOut {
    /// The event's share, and the weight of the level below.
    #[inline]
    fn parts(&self, Setting { step, smoothing: Smoothing { discount, strength } }: Setting) -> (f64, f64) {
        let scale = 1.0 / (self.total + strength);
        ((self.count - discount).max(0.0) * scale, (strength + self.spare[step]) * scale)
    }
}

fn discounts(smoothing: Smoothing) -> [f64; 3] {
    DISCOUNT_STEPS.map(|step| (smoothing.discount * step).clamp(*DISCOUNTS.start(), *DISCOUNTS.end()))
}

pub(super) struct Fitter<'a> {
    /// The first backs off to the second.
    trees: [&'a mut Tree; 2],
    /// By tree and slot.
    spare: [Vec<[f64; 3]>; 2],
}

impl<'a> Fitter<'a> {
    pub fn new(trees: [&'a mut Tree; 2]) -> Result<Self> {
        let spare = |tree: &Tree| {
            let tried = memory::collect(tree.smoothing.iter().map(|levels| levels.map(discounts)))?;
            let mut spare = memory::filled(tree.slots.len(), [0.0; 3])?;
            for entry in &tree.entries {
                let slot = &tree.slots[entry.slot as usize];
                let tried = tried[usize::from(slot.channel)][usize::from(slot.depth)];
                spare[entry.slot as usize].iter_mut().zip(tried).for_each(|(sum, d)| *sum += entry.count.min(d));
            }
            Result::Ok(spare)
        };
        Ok(Self { spare: [spare(trees[0])?, spare(trees[1])?], trees })
    }

    /// Takes one step of coordinate ascent on a distribution, which has the given channel in each tree.
    pub fn fit(&mut self, channels: [Option<usize>; 2], trials: &[Trial]) -> Result<()> {
        // Each level's tree, channel and depth, from the longest context to the shortest.
        let levels =
            memory::collect((0..2).filter_map(|tree| Some((tree, channels[tree]?))).flat_map(|(tree, channel)| {
                self.trees[tree].depths[channel].clone().rev().map(move |depth| (tree, channel, depth))
            }))?;
        let current = |&(tree, channel, depth): &(usize, usize, usize)| self.trees[tree].smoothing[channel][depth];
        let mut settings = memory::collect(levels.iter().map(|level| Setting { step: 0, smoothing: current(level) }))?;
        let mut left_out = memory::with_capacity(trials.len() * levels.len())?;
        trials.iter().for_each(|trial| self.leave_out(trial, &settings, &mut left_out));

        let margin = LEAST_GAIN * trials.iter().map(|trial| trial.weight).sum::<f64>();
        // What the levels fitted so far add to each event's probability, and what they multiply the rest by.
        let mut above = memory::filled(trials.len(), (0.0, 1.0))?;
        for (level, &(tree, channel, depth)) in levels.iter().enumerate() {
            let rows = || left_out.chunks(levels.len());
            let below = memory::collect(rows().zip(trials).map(|(row, trial)| {
                let parts = row.iter().zip(&settings).skip(level + 1).map(|(counts, &setting)| counts.parts(setting));
                parts.rev().fold(trial.base, |lower, (share, weight)| share + weight * lower)
            }))?;
            settings[level] = climb(settings[level], margin, |setting| {
                let terms = rows().zip(trials).zip(above.iter().zip(&below));
                let logs = terms.map(|((row, trial), (&(added, factor), lower))| {
                    let (share, weight) = row[level].parts(setting);
                    trial.weight * (added + factor * (share + weight * lower)).max(f64::MIN_POSITIVE).ln()
                });
                logs.sum()
            });
            for (row, (added, factor)) in rows().zip(&mut above) {
                let (share, weight) = row[level].parts(settings[level]);
                (*added, *factor) = (*added + *factor * share, *factor * weight);
            }
            self.trees[tree].smoothing[channel][depth] = settings[level].smoothing;
        }
        Ok(())
    }

    fn leave_out(&self, trial: &Trial, settings: &[Setting], left_out: &mut Vec<LeftOut>) {
        // Expected counts are fractions, but taking off less than one observation overfits.
        let mut settings = settings.iter();
        for (tree, leaf) in (0..2).filter_map(|tree| Some((tree, trial.entries[tree]?))) {
            // Expected counts are fractions, but taking off less than one observation overfits.
            let mut own = trial.count.min(1.0);
            for (entry, setting) in self.trees[tree].lineage(leaf).zip(&mut settings) {
                let (count, mut spare) = ((entry.count - own).max(0.0), self.spare[tree][entry.slot as usize]);
                for (sum, discount) in spare.iter_mut().zip(discounts(setting.smoothing)) {
                    *sum = (*sum - entry.count.min(discount) + count.min(discount)).max(0.0);
                }
                let total = (self.trees[tree].slots[entry.slot as usize].total - own).max(count);
                left_out.push(LeftOut { count, total, spare });
                own = passed_on(entry.count) - passed_on(count);
            }
        }
    }
}

/// Tries each strength, and then each discount.
fn climb(start: Setting, margin: f64, objective: impl Fn(Setting) -> f64) -> Setting {
    let better = |best: (Setting, f64), setting| {
        let value = objective(setting);
        if value > best.1 + margin { (setting, value) } else { best }
    };
    let strengths = STRENGTH_STEPS.map(|step| {
        let strength = (start.smoothing.strength * step).clamp(*STRENGTHS.start(), *STRENGTHS.end());
        Setting { smoothing: Smoothing { strength, ..start.smoothing }, ..start }
    });
    let best = strengths.into_iter().fold((start, objective(start)), better);
    let discounts = discounts(start.smoothing).into_iter().enumerate().skip(1);
    let settings =
        discounts.map(|(step, discount)| Setting { step, smoothing: Smoothing { discount, ..best.0.smoothing } });
    settings.fold(best, better).0
}
