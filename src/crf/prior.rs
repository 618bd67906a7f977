//! Priors on the parameters.

use std::f64::consts::LN_2;

use crate::error::{Result, require};
use crate::simd::LANES;

/// A log-density, up to a constant, that covers every finite parameter.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Prior {
    /// None.
    #[default]
    Flat,
    /// -w^2 / (2 variance): L2 regularisation. An infinite variance is flat.
    Gaussian {
        /// At least 1e-100.
        variance: f64,
    },
    /// -slope / sharpness * ln cosh(sharpness w): MALLET's smooth stand-in for L1.
    Hyperbolic {
        /// The slope far from 0.
        slope: f64,
        /// How quickly it is reached.
        sharpness: f64,
    },
}

impl Prior {
    pub(crate) fn check(self) -> Result<()> {
        match self {
            Self::Flat => {}
            Self::Gaussian { variance } => {
                require!(variance >= 1e-100, "variance is {variance:?}; it must be at least 1e-100");
            }
            Self::Hyperbolic { slope, sharpness } => {
                require!((0.0..=1e100).contains(&slope), "slope is {slope:?}; it must be from 0 to 1e100");
                require!(
                    (1e-100..=1e100).contains(&sharpness),
                    "sharpness is {sharpness:?}; it must be from 1e-100 to 1e100"
                );
            }
        }
        Ok(())
    }

    /// Returns the value. Adds the gradient to `gradient`, and clears that for parameters that are not finite.
    #[inline(always)]
    pub(crate) fn apply(self, parameters: &[f64], gradient: Option<&mut [f64]>) -> f64 {
        match self {
            Self::Flat => apply(parameters, gradient, |_| 0.0, |_| 0.0),
            Self::Gaussian { variance } => {
                let precision = 1.0 / variance;
                apply(parameters, gradient, |w| -0.5 * precision * w * w, |w| -precision * w)
            }
            Self::Hyperbolic { slope, sharpness } => {
                let ln_cosh = |x: f64| x + (-2.0 * x).exp().ln_1p() - LN_2;
                let value = |w: f64| -slope / sharpness * ln_cosh(sharpness * w.abs());
                apply(parameters, gradient, value, |w| -slope * (sharpness * w).tanh())
            }
        }
    }
}

#[inline(always)]
fn apply(
    parameters: &[f64],
    gradient: Option<&mut [f64]>,
    value: impl Fn(f64) -> f64,
    slope: impl Fn(f64) -> f64,
) -> f64 {
    let is_finite = |w: f64| w.abs() < f64::INFINITY;
    for (sum, &w) in gradient.unwrap_or_default().iter_mut().zip(parameters) {
        *sum = if is_finite(w) { *sum + slope(w) } else { 0.0 };
    }
    // Separate sums make this a vector loop.
    let (term, mut sums) = (|&w: &f64| if is_finite(w) { value(w) } else { 0.0 }, [0.0; LANES]);
    let (blocks, rest) = parameters.as_chunks::<LANES>();
    blocks.iter().for_each(|block| sums.iter_mut().zip(block).for_each(|(sum, w)| *sum += term(w)));
    sums.into_iter().chain(rest.iter().map(term)).sum()
}
