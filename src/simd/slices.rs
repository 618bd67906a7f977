//! Slices of doubles taken one native vector at a time. Buffers are padded, so loops have no remainder.

use std::iter::StepBy;
use std::ops::Range;

use fearless_simd::f64x2;

use super::math::Floats;
use super::*;

/// The widest vector that the instruction set has.
pub(crate) type Native<S> = <S as Simd>::f64s;

#[inline(always)]
pub(crate) fn native_width<S: Simd>(_: S) -> usize {
    Native::<S>::LEN
}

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

/// The start of a row of a table, with enough after it that a few items from any index of one byte need no check.
pub(crate) type Window = [f64; WINDOW];
/// A table ends in this much padding.
pub(crate) const WINDOW: usize = u8::MAX as usize + 4;

#[inline(always)]
pub(crate) fn window(table: &[f64], start: u32) -> &Window {
    table[start as usize..start as usize + WINDOW].try_into().expect("the range is a window long")
}

/// Items `first` and `first + 1` of a list for each of four lanes. Loading them in pairs halves the loads and shuffles.
#[inline(always)]
pub(crate) fn two_by_lane<S: Simd, V: Floats<S>>(simd: S, lists: [&[f64]; QUAD], first: usize) -> [V; 2] {
    let mut pairs = [f64x2::splat(simd, 0.0); QUAD];
    for lane in 0..QUAD {
        pairs[lane] = f64x2::from_slice(simd, &lists[lane][first..first + 2]);
    }
    let (even, odd) = (pairs[0].combine(pairs[2]), pairs[1].combine(pairs[3]));
    [V::from_slice(simd, &[even[0], odd[0], even[2], odd[2]]), V::from_slice(simd, &[even[1], odd[1], even[3], odd[3]])]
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

/// Starts to bring values into the cache, so that they arrive while other work goes on.
#[inline(always)]
pub(crate) fn prefetch<T>(values: &[T]) {
    #[cfg(target_arch = "x86_64")]
    for offset in (0..size_of_val(values)).step_by(align_of::<Block>()) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: every x86-64 processor has SSE, and a prefetch reads nothing.
        #[allow(unsafe_code)]
        unsafe {
            _mm_prefetch::<_MM_HINT_T0>(values.as_ptr().cast::<i8>().wrapping_add(offset))
        };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = values;
}
