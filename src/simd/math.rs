//! Exponentials and logarithms on vectors of any width.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use super::*;

/// A vector of `f64` of any width.
pub(crate) trait Floats<S: Simd>: SimdFloat<S, Element = f64> {
    /// This where the mask is set, and 0 elsewhere: one instruction, where a select takes two.
    fn only_where(self, mask: Self::Mask) -> Self;

    /// This where the mask is set, and `other` elsewhere.
    #[inline(always)]
    fn where_else(self, mask: Self::Mask, other: Self) -> Self {
        Select::<Self>::select(mask, self, other)
    }
}

impl<S: Simd, V> Floats<S> for V
where
    V: SimdFloat<S, Element = f64, Mask: SimdMask<S, Ints: Bytes<Bytes = V::ByteVector>>>,
{
    #[inline(always)]
    fn only_where(self, mask: V::Mask) -> V {
        (mask.to_vector().bitcast::<V::Bits>() & bits(self)).bitcast()
    }
}

/// [`exp`] returns 0 from here down, a little above where doubles turn subnormal and slow.
pub(crate) const EXP_UNDERFLOW: f64 = -708.0;

const MANTISSA_BITS: u32 = 52;
const EXPONENT_BIAS: f64 = 1023.0;
/// Adding 2^52 to a small whole number leaves it in the low bits, where integer shifts can reach it.
const INTEGER_SHIFT: f64 = (1u64 << MANTISSA_BITS) as f64;
/// ln 2 in two parts. The first has 21 trailing zero bits, so its product with an exponent is exact.
const LN_2_HIGH: f64 = f64::from_bits(0x3fe6_2e42_fee0_0000);
const LN_2_LOW: f64 = f64::from_bits(0x3dea_39ef_3579_3c76);

/// exp(r) on |r| <= ln(2)/2, to 5e-14: 1 + r times the Chebyshev fit of what is left.
const EXP_SERIES: [f64; 10] = [
    1.0,
    1.0,
    0.49999999999797773,
    0.1666666666664829,
    0.0416666668910917,
    0.008333333353729397,
    0.001388882165071769,
    0.00019841208732536384,
    2.4876178959085513e-05,
    2.762511557828763e-06,
];

/// The library's `to_bits` and `from_bits` are not always inlined.
#[inline(always)]
fn bits<S: Simd, V: SimdFloat<S>>(x: V) -> V::Bits {
    x.bitcast()
}

/// 2^(k - top) for whole numbers with k <= top; 0 below the normal range.
#[inline(always)]
pub(crate) fn exp2_gap<S: Simd, V: Floats<S>>(k: V, top: V) -> V {
    let bias = V::splat(k.token(), INTEGER_SHIFT + EXPONENT_BIAS) - top;
    (bits((k + bias).max(INTEGER_SHIFT)) << MANTISSA_BITS).bitcast()
}

/// floor(log2 x) and 2 to the minus that, for normal x > 0. Zero gives -1023 and 2^1023.
#[inline(always)]
pub(crate) fn exponent_and_inverse<S: Simd, V: Floats<S>>(x: V) -> (V, V) {
    let simd = x.token();
    let field = bits(x) & bits(V::splat(simd, f64::INFINITY));
    let shifted: V = ((field >> MANTISSA_BITS) | bits(V::splat(simd, INTEGER_SHIFT))).bitcast();
    let inverse = (bits(V::splat(simd, f64::from_bits(2046 << MANTISSA_BITS))) - field).bitcast();
    (shifted - (INTEGER_SHIFT + EXPONENT_BIAS), inverse)
}

/// e^x for x <= 709, minus infinity included.
#[inline(always)]
pub(crate) fn exp<S: Simd, V: Floats<S>>(x: V) -> V {
    let shifted = x.mul_add(LOG2_E, INTEGER_SHIFT + EXPONENT_BIAS);
    let r = (shifted - (INTEGER_SHIFT + EXPONENT_BIAS)).mul_add(-LN_2, x);
    // Estrin's scheme: the length of the chain of dependent operations limits this more than their number does.
    let (square, mut terms) = (r * r, [r; 5]);
    for (term, pair) in terms.iter_mut().zip(EXP_SERIES.as_chunks::<2>().0) {
        *term = r.mul_add(pair[1], pair[0]);
    }
    let fourth = square * square;
    let high = terms[4].mul_add(fourth, terms[3].mul_add(square, terms[2]));
    let value =
        high.mul_add(fourth, terms[1].mul_add(square, terms[0])) * (bits(shifted) << MANTISSA_BITS).bitcast::<V>();
    value.only_where(x.simd_gt(EXP_UNDERFLOW))
}

/// ln(x * 2^exponent), for x that is normal or zero. Equal products give equal bits, however they are split.
#[inline(always)]
pub(crate) fn ln_scaled<S: Simd, V: Floats<S>>(x: V, exponent: V) -> V {
    let simd = x.token();
    // With x = m * 2^k and m within a factor sqrt(2) of 1, ln m = 2 atanh(s), where s = (m - 1) / (m + 1).
    let (k, inverse) = exponent_and_inverse(x * FRAC_1_SQRT_2);
    let m = x * inverse;
    let s = (m - 2.0) / (m + 2.0);
    let k = k + exponent + 1.0;
    let square = s * s;
    let fourth = square * square;
    let mut low = V::splat(simd, 2.0 / 19.0);
    let mut high = V::splat(simd, 2.0 / 21.0);
    for power in [15.0, 11.0, 7.0, 3.0] {
        low = low.mul_add(fourth, 2.0 / power);
        high = high.mul_add(fourth, 2.0 / (power + 2.0));
    }
    let ln_m = s * high.mul_add(square, low).mul_add(square, 2.0);
    let value = k.mul_add(LN_2_HIGH, k.mul_add(LN_2_LOW, ln_m));
    value.where_else(x.simd_gt(0.0), V::splat(simd, f64::NEG_INFINITY))
}

/// ln x, for x that is normal or zero.
#[inline(always)]
pub(crate) fn ln<S: Simd, V: Floats<S>>(x: V) -> V {
    ln_scaled(x, V::splat(x.token(), 0.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_matches_the_standard_library() {
        for level in SimdLevel::available() {
            let exp = |x: f64| vectorized!(level, simd => exp(Vector::splat(simd, x))[0]);
            for x in (-70_700..70_900).map(|step| f64::from(step) * 0.010_000_3) {
                assert!((exp(x) / x.exp() - 1.0).abs() < 1e-13 + f64::EPSILON * x.abs(), "{level:?} at {x}");
            }
            assert_eq!([exp(0.0), exp(-746.0), exp(-1e300), exp(f64::NEG_INFINITY)], [1.0, 0.0, 0.0, 0.0]);
        }
    }

    #[test]
    fn ln_matches_the_standard_library() {
        for level in SimdLevel::available() {
            let ln = |x: f64| vectorized!(level, simd => ln(Vector::splat(simd, x))[0]);
            let near_one = (1..50).flat_map(|bits| [1.0 + 0.5f64.powi(bits), 1.0 - 0.5f64.powi(bits)]);
            for x in (1..140_000).map(|step| (f64::from(step) * 0.010_000_3 - 700.0).exp()).chain(near_one) {
                assert!((ln(x) / x.ln() - 1.0).abs() < 1e-15, "{level:?} at {x}");
            }
            assert_eq!([ln(1.0), ln(0.0)], [0.0, f64::NEG_INFINITY]);
        }
    }
}
