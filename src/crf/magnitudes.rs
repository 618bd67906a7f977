//! How large each feature's values are, so that training treats a price or a raw count as it does a flag.

use super::corpus::CrfCorpus;
use crate::error::{Result, require};
use crate::memory;

/// Of a scale, in powers of two: enough for any value, and never so small that a step passes a parameter's limit.
const LEAST_EXPONENT: f64 = -200.0;
const LARGEST_EXPONENT: f64 = 333.0;

impl CrfCorpus {
    /// For each parameter, adds how often its feature occurs and the sum of the squares of its values. Sequences count
    /// by their weights. Biases get nothing.
    pub(crate) fn add_magnitudes(&self, sums: &mut [[f64; 2]]) -> Result<()> {
        let layout = &*self.layout;
        require!(sums.len() == layout.places.len(), "there must be two sums for each parameter");
        // A feature's sums gather at the first of its places.
        let mut packed = memory::filled(layout.packed_length, [0.0; 2])?;
        for sequence in &self.sequences {
            for (start, value) in self.uses(sequence) {
                let [count, squares] = &mut packed[start as usize];
                (*count, *squares) = (*count + sequence.weight, *squares + sequence.weight * value * value);
            }
        }
        for row in &layout.features.rows {
            let places = &mut packed[row.places(layout.columns)];
            places.first().copied().into_iter().for_each(|first| places.fill(first));
        }
        for (sum, &place) in sums.iter_mut().zip(&layout.places) {
            *sum = [0, 1].map(|k| sum[k] + packed[place as usize][k]);
        }
        Ok(())
    }

    /// Whether any feature may have a value other than 1.
    pub(super) fn has_values(&self) -> bool {
        !(self.rows.values.is_empty() && self.singles.values.is_empty() && self.hits.values.is_empty())
    }
}

/// The root of each parameter's curvature, over what it would be if every value were 1; or none if all are about 1.
/// A use adds at most a quarter of its value's square to the curvature, and the prior adds 1 / variance.
pub(super) fn scales(magnitudes: &[[f64; 2]], variance: f64) -> Result<Vec<f64>> {
    let prior = 4.0 / variance;
    let scale = |&[count, squares]: &[f64; 2]| {
        let exponent = ((squares + prior) / (count + prior)).log2() / 2.0;
        if exponent.is_nan() { 1.0 } else { exponent.clamp(LEAST_EXPONENT, LARGEST_EXPONENT).round().exp2() }
    };
    let scales = memory::collect(magnitudes.iter().map(scale))?;
    Ok(if scales.iter().all(|&scale| scale == 1.0) { Vec::new() } else { scales })
}
