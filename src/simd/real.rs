//! Arithmetic that reads and rounds the same on one double as on a vector of them.

use std::ops::{Add, Mul};

use fearless_simd::f64x2;

use super::math::Floats;
use super::*;

pub(crate) trait Real<S: Simd>: Copy + Add<Output = Self> + Mul<Output = Self> {
    fn of(simd: S, value: f64) -> Self;
    /// `self * factor + term`, fused where the instruction set can.
    fn times_plus(self, factor: Self, term: Self) -> Self;
    fn magnitude(self) -> Self;
    /// `value` where this is negative, and 0 elsewhere.
    fn if_negative(self, value: Self) -> Self;
    /// The same where this is positive.
    fn if_positive(self, value: Self) -> Self;
}

impl<S: Simd, V: Floats<S>> Real<S> for V {
    #[inline(always)]
    fn of(simd: S, value: f64) -> Self {
        V::splat(simd, value)
    }

    #[inline(always)]
    fn times_plus(self, factor: Self, term: Self) -> Self {
        self.mul_add(factor, term)
    }

    #[inline(always)]
    fn magnitude(self) -> Self {
        self.abs()
    }

    #[inline(always)]
    fn if_negative(self, value: Self) -> Self {
        value.only_where(self.simd_lt(0.0))
    }

    #[inline(always)]
    fn if_positive(self, value: Self) -> Self {
        value.only_where(self.simd_gt(0.0))
    }
}

/// One double, and the instruction set that decides whether its multiply-adds are fused.
#[derive(Clone, Copy)]
pub(crate) struct Scalar<S>(pub f64, pub S);

impl<S: Simd> Add for Scalar<S> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0, self.1)
    }
}

impl<S: Simd> Mul for Scalar<S> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        Self(self.0 * other.0, self.1)
    }
}

impl<S: Simd> Real<S> for Scalar<S> {
    #[inline(always)]
    fn of(simd: S, value: f64) -> Self {
        Self(value, simd)
    }

    #[inline(always)]
    fn times_plus(self, factor: Self, term: Self) -> Self {
        Self(f64x2::splat(self.1, self.0).mul_add(factor.0, term.0)[0], self.1)
    }

    #[inline(always)]
    fn magnitude(self) -> Self {
        Self(self.0.abs(), self.1)
    }

    #[inline(always)]
    fn if_negative(self, value: Self) -> Self {
        Self(f64x2::splat(self.1, self.0).if_negative(f64x2::splat(self.1, value.0))[0], self.1)
    }

    #[inline(always)]
    fn if_positive(self, value: Self) -> Self {
        Self(if self.0 > 0.0 { value.0 } else { 0.0 }, self.1)
    }
}
