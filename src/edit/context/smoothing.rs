//! How a context's counts back off to the next shorter context, and how that is fitted.
//!
//! With c a count in the context, D its level's discount and A a multiple of its level's strength,
//!
//! ```text
//! p(event | context) = (max(c - D, 0) + (A + sum of min(c, D)) p(event | shorter context)) / (sum of c + A)
//! ```
//!
//! Each M-step moves D and A uphill, by how well a sample of the events is predicted when each is left out.

use std::ops::RangeInclusive;

use crate::error::Result;
use crate::memory;

const DISCOUNTS: RangeInclusive<f64> = 0.05..=4.0;
const STRENGTHS: RangeInclusive<f64> = 0.1..=1e6;
/// What one M-step may multiply them by.
const DISCOUNT_STEPS: [f64; 3] = [1.0, 1.3, 1.0 / 1.3];
const STRENGTH_STEPS: [f64; 4] = [1.5, 1.0 / 1.5, 4.0, 0.25];
/// About how many events each distribution is fitted on.
const SAMPLE: f64 = 1500.0;
/// The nats that a change must gain for each unit of weight, so that rounding never decides one.
const LEAST_GAIN: f64 = 1e-7;
/// Fitting leaves out one event, but a new string has none of its like in the training data, and so needs more.
const CAUTION: f64 = 1.5;
/// The least weight of a shorter context. It bounds how small one arc can be, which the lattice relies on.
pub(super) const LEAST_WEIGHT: f64 = 1e-9;

/// What a count adds to the shorter context's. That context matters where longer ones are new, so as in Kneser-Ney
/// smoothing, many contexts with an event say more than one context with it many times.
#[inline]
pub(super) fn passed_on(count: f64) -> f64 {
    if count > 1.0 { count.sqrt() } else { count }
}

#[inline]
fn least(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

/// Of one length of context, in one distribution.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Smoothing {
    pub discount: f64,
    pub strength: f64,
}

impl Smoothing {
    pub const UNFITTED: Self = Self { discount: 0.7, strength: 4.0 };

    pub fn is_in_range(&self) -> bool {
        DISCOUNTS.contains(&self.discount) && STRENGTHS.contains(&self.strength)
    }

    /// The part of an event's probability that does not come from the shorter context.
    #[inline]
    pub(super) fn share(&self, count: f64, total: f64) -> f64 {
        (count - least(count, self.discount))
            * (1.0 / (total + (CAUTION * self.strength).max(2.0 * LEAST_WEIGHT * total)))
    }

    #[inline]
    fn tried_discounts(&self) -> [f64; 3] {
        DISCOUNT_STEPS.map(|step| (self.discount * step).clamp(*DISCOUNTS.start(), *DISCOUNTS.end()))
    }
}

/// What fitting needs of all the counts in a context.
#[derive(Clone, Copy, Default)]
pub(super) struct Summary {
    pub total: f64,
    /// The sum of min(count, discount), for each discount that is tried.
    spare: [f64; 3],
}

impl Summary {
    #[inline]
    pub fn add(&mut self, count: f64, smoothing: Smoothing) {
        self.total += count;
        self.spare
            .iter_mut()
            .zip(smoothing.tried_discounts())
            .for_each(|(sum, discount)| *sum += least(count, discount));
    }
}

/// A hash of what an event is. The sample depends on that and not on the event's place in a list, so merged shards are
/// fitted as the whole corpus would be.
#[inline]
pub(super) fn identity(start: u64, words: impl IntoIterator<Item = u32>) -> u64 {
    words
        .into_iter()
        .fold(start, |hash, word| (hash.rotate_left(29) ^ u64::from(word)).wrapping_mul(0x9E37_79B9_7F4A_7C15))
}

/// One distribution's sample of events.
pub(super) struct Sample {
    /// Events with this count are sure to be in it.
    certain: f64,
    /// Each event's weight, and its probability below every level.
    events: Vec<(f64, f64)>,
    /// For each event and level, from the longest context: its count and its context's summary, with itself left out.
    left_out: Vec<(f64, Summary)>,
}

impl Sample {
    pub fn new(total: f64) -> Self {
        Self { certain: total / SAMPLE, events: Vec::new(), left_out: Vec::new() }
    }

    #[inline]
    pub fn takes(&self, identity: u64, count: f64) -> bool {
        count > self.certain * ((identity >> 11) as i64 as f64 / (1u64 << 53) as f64)
    }

    pub fn begin(&mut self, count: f64, base: f64) -> Result<()> {
        memory::push(&mut self.events, (count.max(self.certain), base))
    }

    /// Adds levels to the last event: its count in each, from a context that it was counted in to ever shorter ones.
    pub fn leave_out(&mut self, count: f64, levels: impl Iterator<Item = (f64, Summary, Smoothing)>) -> Result<()> {
        // Expected counts are fractions, but taking off less than one observation overfits.
        let mut own = count.min(1.0);
        for (whole, Summary { total, mut spare }, smoothing) in levels {
            let rest = (whole - own).max(0.0);
            for (sum, discount) in spare.iter_mut().zip(smoothing.tried_discounts()) {
                *sum = (*sum - least(whole, discount) + least(rest, discount)).max(0.0);
            }
            memory::push(&mut self.left_out, (rest, Summary { total: (total - own).max(rest), spare }))?;
            own = passed_on(whole) - passed_on(rest);
        }
        Ok(())
    }

    /// Takes one step of coordinate ascent. `levels` run from the shortest context to the longest.
    pub fn fit(&self, levels: &mut [Smoothing]) -> Result<()> {
        let (depth, margin) = (levels.len(), LEAST_GAIN * self.events.iter().map(|event| event.0).sum::<f64>());
        let mut lower = memory::filled(self.left_out.len(), 0.0)?;
        for ((row, lower), &(_, base)) in self.left_out.chunks(depth).zip(lower.chunks_mut(depth)).zip(&self.events) {
            row.iter().zip(lower).rev().zip(&*levels).fold(base, |below, ((counts, lower), &smoothing)| {
                *lower = below;
                let (share, weight, total) = parts(counts, (0, smoothing));
                (share + weight * below) / total
            });
        }
        // What the levels fitted so far add to each event's probability, and what they multiply the rest by.
        let mut above = memory::filled(self.events.len(), (0.0, 1.0))?;
        for (offset, level) in levels.iter_mut().rev().enumerate() {
            let counts = || self.left_out.iter().zip(&lower).skip(offset).step_by(depth);
            let best = climb(*level, margin, |start, tried| {
                let mut gains = [0.0; 4];
                for (((counts, lower), &(added, factor)), (event_weight, _)) in counts().zip(&above).zip(&self.events) {
                    let scaled = |setting| {
                        let (share, weight, total) = parts(counts, setting);
                        (added * total + factor * (share + weight * lower), total)
                    };
                    let (before, scale) = scaled(start);
                    for (gain, setting) in gains.iter_mut().zip(tried) {
                        // 2 (q - p) / (q + p) is close to ln(q / p), and no single event can sway it.
                        let (after, own_scale) = scaled(setting);
                        let (q, p) = (after * scale, before * own_scale);
                        *gain += 2.0 * event_weight * ((q - p) / (q + p + f64::MIN_POSITIVE));
                    }
                }
                gains
            });
            for ((counts, _), (added, factor)) in counts().zip(&mut above) {
                let (share, weight, total) = parts(counts, best);
                (*added, *factor) = (*added + *factor * (share / total), *factor * (weight / total));
            }
            *level = best.1;
        }
        Ok(())
    }
}

/// Which of the tried discounts it has, and the smoothing.
type Setting = (usize, Smoothing);

/// The event's share and the weight of the level below, and what both are to be divided by.
#[inline]
fn parts((count, summary): &(f64, Summary), (step, Smoothing { discount, strength }): Setting) -> (f64, f64, f64) {
    (count - least(*count, discount), strength + summary.spare[step], summary.total + strength)
}

/// Tries each strength, and then each discount. `gains` compares some settings with a first one.
fn climb(start: Smoothing, margin: f64, gains: impl Fn(Setting, [Setting; 4]) -> [f64; 4]) -> Setting {
    let best = |first: Setting, tried: [Setting; 4]| {
        let better = |best: (Setting, f64), other: (Setting, f64)| if other.1 > best.1 + margin { other } else { best };
        tried.into_iter().zip(gains(first, tried)).fold((first, 0.0), better).0
    };
    let strengths = STRENGTH_STEPS.map(|step| (start.strength * step).clamp(*STRENGTHS.start(), *STRENGTHS.end()));
    let first = best((0, start), strengths.map(|strength| (0, Smoothing { strength, ..start })));
    best(first, [0, 0, 1, 2].map(|step| (step, Smoothing { discount: start.tried_discounts()[step], ..first.1 })))
}
