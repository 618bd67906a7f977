//! Forward-backward on scaled probabilities: the fast path, for chains whose range doubles can hold.
//!
//! With M the weights of a step's arcs and e those of the states that they enter,
//!
//! ```text
//! alpha' = (alpha M) e / sum alpha          beta = M (e beta') / sum alpha          marginal = alpha beta
//! ```
//!
//! The entropy is ln Z - E[score], and its gradient is minus the covariance of each state or arc with the score. So
//! each message has a moment: the same sum with every path weighed by its score, less a centre that keeps it small.
//!
//! The forward sweep declines a chain as soon as a weight that is not 0 comes near underflow. What it accepts is
//! therefore exact, and the backward sweep cannot fail.

use super::grid::Grid;
use super::message::CompensatedSum;
use super::potentials::{LEAST_WEIGHT, Potentials, Tables, Transitions};
use super::sweep::ChainTotals;
use crate::error::Result;
use crate::parallel::Pulse;
use crate::simd::math::{Floats, ln};
use crate::simd::rows::*;
use crate::simd::*;

/// Scratch space, which one thread reuses, and the last chain's results.
#[derive(Default)]
pub(crate) struct ScaledSweeper {
    /// After the backward sweep: a padded row of probabilities for each position.
    pub marginals: Table,
    /// The same for the gradient of the entropy, if that was asked for.
    pub gradient: Table,
    entropy: bool,
    steps: Potentials,
    initial: Potentials,
    last: Potentials,
    alphas: Table,
    alpha_moments: Table,
    /// For each step, beta' with everything but M multiplied in.
    onward: Table,
    onward_moments: Table,
    /// For each position, 1 / sum alpha.
    scales: Table,
    /// For each position and then the end, what was taken off the scores.
    centers: Table,
    rows: Table,
}

#[inline(always)]
fn row(table: &[f64], index: usize, length: usize) -> &[f64] {
    &table[index * length..][..length]
}

#[inline(always)]
fn row_mut(table: &mut [f64], index: usize, length: usize) -> &mut [f64] {
    &mut table[index * length..][..length]
}

/// A row, and the next one to write.
#[inline(always)]
fn rows_at(table: &mut [f64], index: usize, length: usize) -> (&mut [f64], &mut [f64]) {
    table[index * length..][..2 * length].split_at_mut(length)
}

/// The grid, the length of its rows and any shared transitions, with what `QUADS` implies made plain to the compiler.
#[inline(always)]
fn shape<'a, const QUADS: usize>(tables: &Tables<'a>) -> (&'a Grid, usize, Option<&'a Transitions>) {
    assert!(QUADS == 0 || tables.transitions.is_some());
    (tables.grid, row_length::<QUADS>(tables.grid.width), tables.transitions)
}

/// A row of weights, and the same row of scores.
#[inline(always)]
fn rows_of([weights, scores]: [&[f64]; 2], index: usize, length: usize) -> [&[f64]; 2] {
    [row(weights, index, length), row(scores, index, length)]
}

impl ScaledSweeper {
    /// Gives ln Z, and the entropy if that is asked for. `None` leaves the chain to the log-domain sweep: its range
    /// is too wide, or it has an invalid score or no path.
    pub fn forward(
        &mut self,
        level: SimdLevel,
        tables: &Tables,
        entropy: bool,
        pulse: &mut Pulse,
    ) -> Result<Option<ChainTotals>> {
        if !tables.transitions.map_or(tables.grid.size() > 0, |shared| shared.in_range) {
            return Ok(None);
        }
        let (positions, width) = (tables.steps + 1, tables.grid.width);
        self.entropy = entropy;
        self.alphas.fit(positions * width)?;
        self.alpha_moments.fit(if entropy { positions * width } else { 0 })?;
        self.scales.fit(positions)?;
        self.centers.fit(positions + 1)?;
        self.rows.fit(3 * width)?;
        with_row_length!(level, tables.shared_width(), simd, QUADS => self.sweep_forward::<_, QUADS>(simd, tables, pulse))
    }

    #[inline(always)]
    fn sweep_forward<S: Simd, const QUADS: usize>(
        &mut self,
        simd: S,
        tables: &Tables,
        pulse: &mut Pulse,
    ) -> Result<Option<ChainTotals>> {
        let ((grid, width, shared), entropy) = (shape::<QUADS>(tables), self.entropy);
        for (potentials, scores, length) in [
            (&mut self.initial, tables.initial, width),
            (&mut self.last, tables.last, width),
            (&mut self.steps, tables.scores, row_length::<QUADS>(tables.row_length())),
        ] {
            if !potentials.set(simd, scores, length)? {
                return Ok(None);
            }
        }
        if entropy && shared.is_none() {
            self.steps.weigh_scores();
        }
        let (alphas, moments, spare) = (&mut *self.alphas, &mut *self.alpha_moments, &mut self.rows[..width]);
        let (scales, centers) = (&mut *self.scales, &mut *self.centers);
        let (mut log_sum, mut product, mut mean) = (CompensatedSum::default(), 1.0, CompensatedSum::default());
        let (mut scale, mut too_small, size) = (1.0, false, grid.size());
        let (matrix, steps) = (shared.map(|shared| rows_of(shared.potentials.whole(), 0, size)), self.steps.whole());
        for position in 0..=tables.steps {
            // The weights and scores of the states entered, unless the arcs have it all.
            let mut entered = Some(self.initial.whole());
            if let Some(step) = position.checked_sub(1) {
                let ([arcs, weighed], (alpha, next)) =
                    (matrix.unwrap_or_else(|| rows_of(steps, step, size)), rows_at(alphas, step, width));
                grid.carry_sums::<S, QUADS>(simd, arcs, alpha, next);
                if entropy {
                    let (moment, next) = rows_at(moments, step, width);
                    for (arcs, from, to) in [(arcs, &*moment, &mut *next), (weighed, &*alpha, &mut *spare)] {
                        grid.carry_sums::<S, QUADS>(simd, arcs, from, to);
                    }
                    add_scaled(simd, next, spare, 1.0);
                }
                entered = shared.map(|_| rows_of(steps, step, width));
            } else {
                alphas[..width].fill(1.0);
                moments.iter_mut().take(width).for_each(|moment| *moment = 0.0);
            }
            let entered = entered.map(|[weights, scores]| (quads(&weights[..width]), quads(&scores[..width])));
            let alpha = row_mut(alphas, position, width);
            let (mut sum, mut least) = (Quad::splat(simd, 0.0), Quad::splat(simd, 1.0));
            for (index, place) in quads_mut(alpha).iter_mut().enumerate() {
                let mut value = quad(simd, place) * scale;
                if let Some((weights, _)) = entered {
                    value *= quad(simd, &weights[index]);
                }
                (*place, sum, least) =
                    (value.to_array(), sum + value, value.simd_gt(0.0).select(least.min(value), least));
            }
            let sum = sum.reduce_sum();
            too_small |= least.simd_lt(LEAST_WEIGHT).any_true() | (sum == 0.0);
            if too_small {
                return Ok(None);
            }
            if entropy {
                let (moment, mut total) = (row_mut(moments, position, width), Quad::splat(simd, 0.0));
                for (index, (place, alpha)) in quads_mut(moment).iter_mut().zip(quads(alpha)).enumerate() {
                    let mut value = quad(simd, place) * scale;
                    if let Some((weights, scores)) = entered {
                        value =
                            value.mul_add(quad(simd, &weights[index]), quad(simd, alpha) * quad(simd, &scores[index]));
                    }
                    (*place, total) = (value.to_array(), total + value);
                }
                centers[position] = total.reduce_sum() / sum;
                add_scaled(simd, moment, alpha, -centers[position]);
                mean.add(centers[position]);
            }
            scale = 1.0 / sum;
            scales[position] = scale;
            product *= sum;
            if !(LEAST_WEIGHT..1.0 / LEAST_WEIGHT).contains(&product) {
                log_sum.add(std::mem::replace(&mut product, 1.0).ln());
            }
            pulse.advance(size / 8 + width)?;
        }

        let (alpha, last) = (row(alphas, tables.steps, width), &self.last.weights[..width]);
        let total = dot(simd, alpha, last);
        if total == 0.0 {
            return Ok(None);
        }
        log_sum.add((product * scale * total).ln());
        // From here on, the last scale is the one that starts beta.
        scales[tables.steps] = 1.0 / total;
        let mut totals = ChainTotals::default();
        if entropy {
            spare
                .iter_mut()
                .zip(last)
                .zip(&*self.last.scores)
                .for_each(|((place, weight), score)| *place = weight * score);
            centers[tables.steps + 1] =
                (dot(simd, row(moments, tables.steps, width), last) + dot(simd, alpha, spare)) / total;
            mean.add(centers[tables.steps + 1]);
            totals.entropy = ((log_sum.sum - mean.sum) + (log_sum.error - mean.error)).max(0.0);
        }
        let arcs_shift = shared.map_or(0.0, |shared| shared.potentials.shift * tables.steps as f64);
        totals.log_z = log_sum.value() + (self.initial.shift + self.steps.shift + arcs_shift + self.last.shift);
        Ok(Some(totals))
    }

    /// Makes the backward sweep give probabilities alone, although the forward sweep took the entropy.
    pub fn drop_entropy(&mut self) {
        self.entropy = false;
    }

    /// Follows a forward sweep that accepted the same tables. If there are `arc_sums`, adds `scale` times each arc's
    /// probability to them, or its entropy gradient if the forward sweep took the entropy. They are one table of arcs
    /// if the transitions are shared, and one for each step if not.
    pub fn backward(
        &mut self,
        level: SimdLevel,
        tables: &Tables,
        arc_sums: Option<(&mut [f64], f64)>,
        pulse: &mut Pulse,
    ) -> Result<()> {
        self.marginals.fit(self.alphas.len())?;
        self.onward.fit(self.alphas.len())?;
        self.gradient.fit(self.alpha_moments.len())?;
        self.onward_moments.fit(self.alpha_moments.len())?;
        with_row_length!(level, tables.shared_width(), simd, QUADS => {
            self.sweep_backward::<_, QUADS>(simd, tables, pulse)?;
            if let Some((sums, scale)) = arc_sums {
                self.add_arcs::<_, QUADS>(simd, tables, sums, scale);
            }
            Ok(())
        })
    }

    #[inline(always)]
    fn sweep_backward<S: Simd, const QUADS: usize>(
        &mut self,
        simd: S,
        tables: &Tables,
        pulse: &mut Pulse,
    ) -> Result<()> {
        let ((grid, width, shared), entropy) = (shape::<QUADS>(tables), self.entropy);
        let (beta, rest) = self.rows.split_at_mut(width);
        let (moment, spare) = rest.split_at_mut(width);
        let (alphas, scales, centers) = (&*self.alphas, &*self.scales, &*self.centers);
        let (marginals, onwards) = (&mut *self.marginals, &mut *self.onward);
        for (((beta, moment), weight), score) in
            beta.iter_mut().zip(&mut *moment).zip(&*self.last.weights).zip(&*self.last.scores)
        {
            *beta = weight * scales[tables.steps];
            *moment = *beta * (score - centers[tables.steps + 1]);
        }
        let (is_transposed, size, steps) =
            (QUADS > 0 || shared.is_some() && grid.is_matrix, grid.size(), self.steps.whole());
        let matrix = shared.map(|shared| if is_transposed { &shared.transposed } else { &shared.potentials });
        let matrix = matrix.map(|matrix| rows_of(matrix.whole(), 0, size));
        let (gradients, onward_moments, alpha_moments) =
            (&mut *self.gradient, &mut *self.onward_moments, &*self.alpha_moments);
        for position in (0..=tables.steps).rev() {
            // Position 0 has no step before it. It writes a row that step 0 has not yet needed: the spare last one.
            let step = position.checked_sub(1).unwrap_or(tables.steps);
            let entered = shared.filter(|_| position > 0).map(|_| rows_of(steps, step, width));
            let entered = entered.map(|[weights, scores]| (quads(weights), quads(scores)));
            let (alpha, onward, scale) =
                (quads(row(alphas, position, width)), row_mut(onwards, step, width), scales[step]);
            let places = quads_mut(row_mut(marginals, position, width)).iter_mut().zip(quads_mut(onward));
            for (index, (((marginal, onward), beta), alpha)) in places.zip(quads(beta)).zip(alpha).enumerate() {
                // Nothing bounds beta at a state that no path reaches.
                let mut beta = quad(simd, beta).only_where(quad(simd, alpha).simd_gt(0.0));
                *marginal = (quad(simd, alpha) * beta).to_array();
                if let Some((weights, _)) = entered {
                    beta *= quad(simd, &weights[index]);
                }
                *onward = (beta * scale).to_array();
            }
            if entropy {
                let gradient = quads_mut(row_mut(gradients, position, width));
                let onward_moment = quads_mut(row_mut(onward_moments, step, width));
                let before = quads(row(alpha_moments, position, width));
                for (index, alpha) in alpha.iter().enumerate() {
                    let (alpha, beta) = (quad(simd, alpha), quad(simd, &quads(beta)[index]));
                    let mut after = quad(simd, &quads(moment)[index]).only_where(alpha.simd_gt(0.0));
                    gradient[index] = (-quad(simd, &before[index]).mul_add(beta, alpha * after)).to_array();
                    let mut score = Quad::splat(simd, -centers[position]);
                    if let Some((weights, scores)) = entered {
                        (after, score) = (after * quad(simd, &weights[index]), score + quad(simd, &scores[index]));
                    }
                    onward_moment[index] = quad(simd, &quads(onward)[index]).mul_add(score, after * scale).to_array();
                }
            }
            if position == 0 {
                break;
            }
            let [arcs, weighed] = matrix.unwrap_or_else(|| rows_of(steps, step, size));
            for product in 0..if entropy { 3 } else { 1 } {
                let (arcs, from, to) = match product {
                    0 => (arcs, &*onward, &mut *beta),
                    1 => (arcs, row(onward_moments, step, width), &mut *moment),
                    _ => (weighed, &*onward, &mut *spare),
                };
                if is_transposed {
                    grid.carry_sums::<S, QUADS>(simd, arcs, from, to);
                } else {
                    grid.carry_back(simd, arcs, from, to);
                }
            }
            if entropy {
                add_scaled(simd, moment, spare, 1.0);
            }
            pulse.advance(size / 4 + width)?;
        }
        Ok(())
    }

    /// After the backward sweep over shared transitions: the entropy of the arc that a step takes. Its probability is
    /// alpha M onward, so its logarithm is a sum of three.
    pub fn arc_entropy(&mut self, level: SimdLevel, tables: &Tables, step: usize) -> f64 {
        let (width, carried) = (tables.grid.width, &mut self.rows[..tables.grid.width]);
        let (alpha, onward) = (row(&self.alphas, step, width), row(&self.onward, step, width));
        let weighed = tables.transitions.map_or(&[][..], |shared| &shared.potentials.scores);
        vectorized!(level.narrow(), simd => {
            tables.grid.carry::<SumOfProducts, _>(simd, weighed, alpha, carried);
            let mut sum = Quad::splat(simd, 0.0);
            for (factors, position) in [(alpha, step), (onward, step + 1)] {
                for (factor, p) in quads(factors).iter().zip(quads(row(&self.marginals, position, width))) {
                    sum = ln(quad(simd, factor).max(f64::MIN_POSITIVE)).mul_add(quad(simd, p), sum);
                }
            }
            -(sum.reduce_sum() + dot(simd, carried, onward))
        })
    }

    /// An arc's probability is alpha M onward. Its covariance has the moment of each of the three in turn.
    #[inline(always)]
    fn add_arcs<S: Simd, const QUADS: usize>(&self, simd: S, tables: &Tables, sums: &mut [f64], scale: f64) {
        let (grid, width, shared) = shape::<QUADS>(tables);
        let (all, shared) = (shared.map_or(&self.steps, |shared| &shared.potentials).whole(), shared.is_some());
        let (alphas, onward) = (&*self.alphas, &*self.onward);
        let covariance =
            [(&*self.alpha_moments, false, onward), (alphas, true, onward), (alphas, false, &*self.onward_moments)];
        let (terms, scale) =
            if self.entropy { (&covariance[..], -scale) } else { (&[(alphas, false, onward)][..], scale) };
        let arcs =
            |step: usize, weighed: bool| row(all[usize::from(weighed)], if shared { 0 } else { step }, grid.size());
        if !(QUADS > 0 || shared && grid.is_matrix) {
            for step in 0..tables.steps {
                let sums = row_mut(sums, if shared { 0 } else { step }, grid.size());
                for &(before, weighed, after) in terms {
                    let factors = [row(before, step, width), arcs(step, weighed), row(after, step, width)];
                    grid.add_joined(simd, factors, scale, sums);
                }
            }
            return;
        }
        // M is the same at every step, which leaves one matrix product.
        for &(before, weighed, after) in terms {
            add_product(simd, [arcs(0, weighed), before, &after[..tables.steps * width]], width, scale, sums);
        }
    }
}
