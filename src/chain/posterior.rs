//! The distribution over the states at one position, or over the arcs that leave it.

use crate::error::Result;
use crate::memory;
use crate::simd::math::{EXP_UNDERFLOW, exp};
use crate::simd::slices::{largest, load, splat, starts, store};
use crate::simd::*;

/// Takes, for each alternative, its log weight w and the entropy h of the rest of the path given it. Gives
///
/// ```text
/// p        = exp(w) / sum exp(w)
/// H        = sum p (h - ln p)
/// dH / dw  = p (h - ln p - H)
/// ```
///
/// Adding a constant to h leaves the gradient as it is, so relative entropies will do.
#[derive(Default)]
pub(super) struct Posterior {
    /// w, padded with minus infinity; then p.
    pub weights: Vec<f64>,
    /// h; then the gradient.
    pub entropies: Vec<f64>,
    count: usize,
}

pub(super) struct Totals {
    pub log_sum: f64,
    /// H.
    pub path_entropy: f64,
    /// The entropy of p alone.
    pub own_entropy: f64,
}

impl Posterior {
    pub fn reset(&mut self, count: usize) -> Result<()> {
        self.count = count;
        memory::reset(&mut self.weights, count + LANES, f64::NEG_INFINITY)?;
        memory::reset(&mut self.entropies, count + LANES, 0.0)
    }

    #[inline(always)]
    pub fn normalize<S: Simd>(&mut self, simd: S) -> Totals {
        let (count, weights, entropies) = (self.count, self.weights.as_mut_slice(), self.entropies.as_mut_slice());
        weights[count..][..LANES].fill(f64::NEG_INFINITY);
        entropies[count..][..LANES].fill(0.0);
        let top = largest(simd, weights, count).max(f64::MIN);
        let (mut sum, mut own, mut path) = (splat(simd, 0.0), splat(simd, 0.0), splat(simd, 0.0));
        for start in starts(simd, count) {
            let relative = (load(simd, weights, start) - top).max(EXP_UNDERFLOW);
            let (weight, surprise) = (exp(relative), load(simd, entropies, start) - relative);
            sum += weight;
            own = weight.mul_add(relative, own);
            path = weight.mul_add(surprise, path);
            store(weight, weights, start);
            store(surprise, entropies, start);
        }
        // The top alternative has weight 1, so a smaller sum means that none is possible.
        let sum = sum.reduce_sum().max(1.0);
        let (scale, log_sum) = (1.0 / sum, sum.ln());
        let mean = path.reduce_sum() * scale;
        for start in starts(simd, count) {
            let p = load(simd, weights, start) * scale;
            store(p, weights, start);
            store(p * (load(simd, entropies, start) - mean), entropies, start);
        }
        Totals { log_sum: top + log_sum, path_entropy: log_sum + mean, own_entropy: log_sum - own.reduce_sum() * scale }
    }

    pub fn marginals(&self) -> &[f64] {
        &self.weights[..self.count]
    }

    pub fn gradient(&self) -> &[f64] {
        &self.entropies[..self.count]
    }
}
