//! The two number types that bounds are worked in. Single precision is twice as fast, and has an eighth of the range.

use fearless_simd::{SimdFloatElement, f32x8, f64x8};

use crate::simd::*;

pub(super) trait Precision: SimdFloatElement + Default {
    type Vector<S: Simd>: SimdFloat<S, Element = Self>;
    /// What stands for probability 1. Its square is still finite.
    const SCALE: f64;
    /// Arcs and masses are raised to this, which keeps them upper bounds and their products clear of slow subnormals.
    const FLOOR: f64;
    /// Around this log-probability, the floor starts to drown the bounds.
    const LEAST_LOG_PROB: f64;
    /// About how many nanoseconds a step takes for each vector in its row.
    const WORK: usize;

    fn narrow(value: f64) -> Self;
    fn widen(self) -> f64;
}

const fn two_to_the(exponent: i64) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

impl Precision for f32 {
    type Vector<S: Simd> = f32x8<S>;
    const SCALE: f64 = two_to_the(61);
    const FLOOR: f64 = two_to_the(-61);
    const LEAST_LOG_PROB: f64 = -78.0;
    const WORK: usize = 4;

    #[inline(always)]
    fn narrow(value: f64) -> Self {
        value as f32
    }

    #[inline(always)]
    fn widen(self) -> f64 {
        self.into()
    }
}

impl Precision for f64 {
    type Vector<S: Simd> = f64x8<S>;
    const SCALE: f64 = two_to_the(505);
    const FLOOR: f64 = two_to_the(-505);
    const LEAST_LOG_PROB: f64 = -690.0;
    const WORK: usize = 11;

    #[inline(always)]
    fn narrow(value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn widen(self) -> f64 {
        self
    }
}

/// The stored form of a vector.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub(super) struct Eight<P>(pub [P; LANES]);

impl<P: Precision> Eight<P> {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> P::Vector<S> {
        P::Vector::from_slice(simd, &self.0)
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, vector: P::Vector<S>) {
        vector.store_slice(&mut self.0);
    }
}
