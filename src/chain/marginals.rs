//! The fast path for dense log marginals. They need no rescaling, so each costs one exponential, and none of those
//! waits for the position before. With p = exp(xi) for each arc into a state, and S their sum,
//!
//! ```text
//! entropy' = ln S + sum p (entropy(from) - xi) / S
//! ```
//!
//! This is [`super::message`]'s formula, except that a state too unlikely for a double gets entropy 0. It weighs
//! nothing in any sum, so only the conditional entropies themselves have to be left to the log-domain sweep.

use super::input::{EntropyLattice, EntropyScores};
use super::message::CompensatedSum;
use super::output::Writer;
use super::posterior::Posterior;
use super::sweep::{CONSISTENCY, ChainTotals, Local, Sink, disagreement};
use crate::error::Result;
use crate::memory;
use crate::parallel::Pulse;
use crate::simd::math::{EXP_UNDERFLOW, Floats, exp, ln};
use crate::simd::slices::{Native, load, native_width, padded, splat, starts, store};
use crate::simd::*;

/// Scratch space, which one thread reuses.
#[derive(Default)]
pub(super) struct MarginalSweeper {
    /// Padded rows: the [`Rows`], and then the forward entropies of each position, or of the latest alone.
    rows: Vec<f64>,
    /// One position's marginals of arcs, and then their gradient.
    arcs: Vec<f64>,
    states: Posterior,
}

/// A value for each state.
struct Rows<'a> {
    /// Infinity, and minus infinity in the padding.
    ceiling: &'a mut [f64],
    /// Of p, over the state's arcs.
    sums: &'a mut [f64],
    /// Of p (entropy - xi).
    weighted: &'a mut [f64],
    /// Of the path on one side, less what all states share.
    entropies: &'a mut [f64],
}

/// A table of log marginals, and whether all that were read could be.
struct Logs<'a> {
    values: &'a [f64],
    are_valid: bool,
}

impl Logs<'_> {
    /// The vector at `start` in the row that begins at `row`.
    #[inline(always)]
    fn read<S: Simd>(&mut self, simd: S, row: usize, start: usize, ceiling: &[f64]) -> Native<S> {
        let rest = &self.values[row + start..];
        let logs = if rest.len() >= native_width(simd) {
            load(simd, rest, 0)
        } else {
            Native::<S>::from_fn(simd, |lane| rest.get(lane).copied().unwrap_or(0.0))
        };
        self.are_valid &= logs.simd_le(1.0).all_true();
        logs.min(load(simd, ceiling, start))
    }
}

impl Rows<'_> {
    /// Turns the sums into entropies. Returns what it took off them all and the sum of p, unless the gammas disagree.
    #[inline(always)]
    fn settle<S: Simd>(&mut self, simd: S, states: usize, gammas: &mut Logs, position: usize) -> Option<(f64, f64)> {
        let (mut mean, mut total, mut agrees) = (splat(simd, 0.0), splat(simd, 0.0), true);
        for start in starts(simd, states) {
            let (sum, weighted) = (load(simd, self.sums, start), load(simd, self.weighted, start));
            let (log_sum, possible) = (ln(sum), sum.simd_gt(0.0));
            agrees &= !disagreement(log_sum, gammas.read(simd, position * states, start, self.ceiling)).any_true();
            let entropy = Floats::<S>::only_where(log_sum + weighted * (splat(simd, 1.0) / sum), possible);
            (mean, total) = (sum.mul_add(entropy, mean), total + sum);
            store(entropy, self.entropies, start);
        }
        let (mean, total) = (mean.reduce_sum(), total.reduce_sum());
        for start in starts(simd, states) {
            store(load(simd, self.entropies, start) - mean, self.entropies, start);
        }
        (agrees && (total - 1.0).abs() <= CONSISTENCY).then_some((mean, total))
    }
}

impl MarginalSweeper {
    /// Takes a checked chain. `None` leaves it to the log-domain sweep, which also names what is wrong with one.
    pub fn run(
        &mut self,
        level: SimdLevel,
        chain: &EntropyLattice,
        writer: Option<&mut Writer>,
        pulse: &mut Pulse,
    ) -> Result<Option<ChainTotals>> {
        let EntropyScores::Posteriors { gammas, xis } = chain.scores else { return Ok(None) };
        let (steps, states) = (chain.length, chain.topology.states);
        if chain.topology.arcs.is_some() || steps == 0 {
            return Ok(None);
        }
        let remembered = if writer.is_some() { steps + 1 } else { 0 };
        memory::grow(&mut self.rows, padded(states).saturating_mul(4 + remembered), 0.0)?;
        memory::grow(&mut self.arcs, if writer.is_some() { 2 * (padded(states * states) + LANES) } else { 0 }, 0.0)?;
        self.states.reset(states)?;
        let logs = [gammas, &xis[..steps * states * states]].map(|values| Logs { values, are_valid: true });
        vectorized!(level.narrow(), simd => self.sweep(simd, (steps, states), logs, writer, pulse))
    }

    #[inline(always)]
    fn sweep<S: Simd>(
        &mut self,
        simd: S,
        (steps, states): (usize, usize),
        [mut gammas, mut xis]: [Logs; 2],
        writer: Option<&mut Writer>,
        pulse: &mut Pulse,
    ) -> Result<Option<ChainTotals>> {
        let (width, arcs, mut unassigned) = (padded(states), states * states, &mut self.rows[..]);
        let mut row = || unassigned.split_off_mut(..width).unwrap_or_default();
        let mut rows = Rows { ceiling: row(), sums: row(), weighted: row(), entropies: row() };
        let history = unassigned;
        rows.ceiling[..states].fill(f64::INFINITY);
        rows.ceiling[states..].fill(f64::NEG_INFINITY);
        rows.entropies.fill(0.0);
        let first = &gammas.values[..states];
        if !(first.iter().all(|&gamma| gamma <= 1.0) && first.iter().any(|&gamma| gamma > EXP_UNDERFLOW)) {
            return Ok(None);
        }

        let mut offset = CompensatedSum::default();
        for step in 0..steps {
            for start in starts(simd, states) {
                store(splat(simd, 0.0), rows.sums, start);
                store(splat(simd, 0.0), rows.weighted, start);
                if writer.is_some() {
                    store(load(simd, rows.entropies, start), history, step * width + start);
                }
            }
            for (source, &before) in rows.entropies[..states].iter().enumerate() {
                for start in starts(simd, states) {
                    let xi = xis.read(simd, step * arcs + source * states, start, rows.ceiling).max(EXP_UNDERFLOW);
                    // A model of higher order has few of the arcs that its table has room for.
                    if xi.simd_gt(EXP_UNDERFLOW).any_true() {
                        let p = exp(xi);
                        store(load(simd, rows.sums, start) + p, rows.sums, start);
                        let surprise = splat(simd, before) - xi;
                        store(p.mul_add(surprise, load(simd, rows.weighted, start)), rows.weighted, start);
                    }
                }
            }
            let Some((mean, _)) = rows.settle(simd, states, &mut gammas, step + 1) else { return Ok(None) };
            offset.add(mean);
            pulse.advance(arcs + states)?;
        }
        self.states.weights[..states].copy_from_slice(&gammas.values[steps * states..]);
        self.states.entropies[..states].copy_from_slice(&rows.entropies[..states]);
        let mut at_position = self.states.normalize(simd);
        if !(gammas.are_valid && xis.are_valid && at_position.log_sum.abs() <= CONSISTENCY) {
            return Ok(None);
        }
        let totals = ChainTotals { entropy: (offset.value() + at_position.path_entropy).max(0.0), log_z: 0.0 };
        let Some(writer) = writer else { return Ok(Some(totals)) };

        let (marginals, gradient) = self.arcs.split_at_mut(padded(arcs) + LANES);
        rows.entropies.fill(0.0);
        for position in (0..=steps).rev() {
            let before = &history[position * width..][..states];
            if position < steps {
                let mut path = 0.0;
                for (source, &before) in before.iter().enumerate() {
                    let (mut sum, mut weighted) = (splat(simd, 0.0), splat(simd, 0.0));
                    for start in starts(simd, states) {
                        let xi = xis.read(simd, position * arcs + source * states, start, rows.ceiling);
                        let xi = xi.max(EXP_UNDERFLOW);
                        let p = if xi.simd_gt(EXP_UNDERFLOW).any_true() { exp(xi) } else { splat(simd, 0.0) };
                        let surprise = load(simd, rows.entropies, start) - xi;
                        (sum, weighted) = (sum + p, p.mul_add(surprise, weighted));
                        // What runs past the end of a row is overwritten by the next.
                        store(p, marginals, source * states + start);
                        store(surprise + before, gradient, source * states + start);
                    }
                    (rows.sums[source], rows.weighted[source]) = (sum.reduce_sum(), weighted.reduce_sum());
                    path += rows.sums[source] * before + rows.weighted[source];
                }
                let Some((_, total)) = rows.settle(simd, states, &mut gammas, position) else { return Ok(None) };
                // As in `Posterior`.
                for start in starts(simd, arcs) {
                    let p = load(simd, marginals, start) * (1.0 / total);
                    store(p, marginals, start);
                    store(p * (load(simd, gradient, start) - path / total), gradient, start);
                }
                let (marginals, gradient) = (&marginals[..arcs], &gradient[..arcs]);
                writer.arcs(&Local { position, marginals, gradient, entropy: f64::NAN });
                pulse.advance(2 * arcs + states)?;
                if !writer.wants_states(position) {
                    continue;
                }
                self.states.weights[..states].copy_from_slice(&gammas.values[position * states..][..states]);
                let both = before.iter().zip(&*rows.entropies).map(|(before, after)| before + after);
                self.states.entropies.iter_mut().zip(both).for_each(|(place, entropy)| *place = entropy);
                at_position = self.states.normalize(simd);
            }
            let (marginals, gradient) = (self.states.marginals(), self.states.gradient());
            writer.states(&Local { position, marginals, gradient, entropy: at_position.own_entropy });
        }
        Ok(Some(totals))
    }
}
