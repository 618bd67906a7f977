//! Slices of doubles taken one native vector at a time. Buffers are padded, so loops have no remainder.

use std::iter::StepBy;
use std::ops::Range;

use super::*;

/// The widest vector that the instruction set has.
pub(crate) type Native<S> = <S as Simd>::f64s;

/// A length that holds `length` items and a whole number of vectors at any level.
pub(crate) fn padded(length: usize) -> usize {
    length.div_ceil(LANES).saturating_mul(LANES)
}

/// Where each vector that covers `length` items starts.
#[inline(always)]
pub(crate) fn starts<S: Simd>(_: S, length: usize) -> StepBy<Range<usize>> {
    (0..length).step_by(Native::<S>::LEN)
}

#[inline(always)]
pub(crate) fn load<S: Simd>(simd: S, values: &[f64], start: usize) -> Native<S> {
    Native::<S>::from_slice(simd, &values[start..start + Native::<S>::LEN])
}

#[inline(always)]
pub(crate) fn store<S: Simd, V: SimdBase<S, Element = f64>>(vector: V, values: &mut [f64], start: usize) {
    vector.store_slice(&mut values[start..start + V::LEN]);
}

#[inline(always)]
pub(crate) fn splat<S: Simd>(simd: S, value: f64) -> Native<S> {
    Native::<S>::splat(simd, value)
}

/// The largest of `length` values, which must be padded with minus infinity.
#[inline(always)]
pub(crate) fn largest<S: Simd>(simd: S, values: &[f64], length: usize) -> f64 {
    let mut largest = splat(simd, f64::NEG_INFINITY);
    for start in starts(simd, length) {
        largest = largest.max(load(simd, values, start));
    }
    largest.reduce_max()
}
