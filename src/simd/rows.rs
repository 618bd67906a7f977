//! Tables whose rows are a whole number of quads. Four lanes waste little on a row of a few dozen labels, and the
//! layout is the same at every level.

use std::ops::{Deref, DerefMut};

use fearless_simd::f64x4;

use super::*;
use crate::error::Result;
use crate::memory;

pub(crate) const QUAD: usize = 4;
pub(crate) type Quad<S> = f64x4<S>;

/// Doubles that start on a cache line.
#[derive(Default)]
pub(crate) struct Table {
    buffer: Vec<f64>,
    start: usize,
    length: usize,
}

impl Table {
    pub fn filled(length: usize, value: f64) -> Result<Self> {
        let buffer = memory::filled(length.saturating_add(LANES), value)?;
        Ok(Self { start: buffer.as_ptr().align_offset(align_of::<Block>()).min(LANES), buffer, length })
    }

    /// Sets the length of a scratch table. Its values are then arbitrary.
    #[inline]
    pub fn fit(&mut self, length: usize) -> Result<()> {
        if self.buffer.len() - self.start < length {
            *self = Self::default();
            *self = Self::filled(length.saturating_add(length / 4), 0.0)?;
        }
        self.length = length;
        Ok(())
    }

    pub fn reset(&mut self, length: usize, value: f64) -> Result<()> {
        self.fit(length).map(|()| self.fill(value))
    }
}

impl Deref for Table {
    type Target = [f64];

    #[inline(always)]
    fn deref(&self) -> &[f64] {
        &self.buffer[self.start..][..self.length]
    }
}

impl DerefMut for Table {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f64] {
        &mut self.buffer[self.start..][..self.length]
    }
}

#[inline(always)]
pub(crate) fn quads(row: &[f64]) -> &[[f64; QUAD]] {
    row.as_chunks().0
}

#[inline(always)]
pub(crate) fn quads_mut(row: &mut [f64]) -> &mut [[f64; QUAD]] {
    row.as_chunks_mut().0
}

#[inline(always)]
pub(crate) fn quad<S: Simd>(simd: S, values: &[f64; QUAD]) -> Quad<S> {
    Quad::load_array_ref(simd, values)
}

/// `sums += factor * row`.
#[inline(always)]
pub(crate) fn add_scaled<S: Simd>(simd: S, sums: &mut [f64], row: &[f64], factor: f64) {
    for (sum, value) in quads_mut(sums).iter_mut().zip(quads(row)) {
        *sum = quad(simd, value).mul_add(factor, quad(simd, sum)).to_array();
    }
}

#[inline(always)]
pub(crate) fn dot<S: Simd>(simd: S, left: &[f64], right: &[f64]) -> f64 {
    let mut sum = Quad::splat(simd, 0.0);
    for (left, right) in quads(left).iter().zip(quads(right)) {
        sum = quad(simd, left).mul_add(quad(simd, right), sum);
    }
    sum.reduce_sum()
}

/// Covers a row with strips that fit in registers. `$body` sees where each starts, and its quads as a constant.
macro_rules! in_strips {
    ($length:expr, $at:ident, $quads:ident => $body:block) => {
        // A short strip would wait on its own latency, so a long row never leaves one.
        in_strips!($length, $at, $quads, $body,
            0 | 1 => 1, 2 => 2, 3 => 3, 4 | 7 | 8 => 4, 5 | 9 | 10 | 13 => 5, _ => 6)
    };
    ($length:expr, $at:ident, $quads:ident, $body:block, $($left:pat => $count:literal),+) => {{
        let mut $at = 0;
        while $at < $length {
            match ($length - $at) / QUAD {
                $($left => {
                    const $quads: usize = $count;
                    $body
                    $at += $quads * QUAD;
                })+
            }
        }
    }};
}

/// Evaluates a kernel with `$quads` a constant: the number of quads in a row if that fits the registers, or else 0. The
/// kernel's loops over a short row then unroll, and lose their bounds checks.
macro_rules! with_row_length {
    ($level:expr, $length:expr, $simd:ident, $quads:ident => $body:expr) => {
        with_row_length!($level, $length, $simd, $quads, $body, 1 2 3 4 5 6)
    };
    ($level:expr, $length:expr, $simd:ident, $quads:ident, $body:expr, $($count:literal)+) => {
        match if $level.is_sse2() { 0 } else { $length / QUAD } {
            $($count => vectorized!($level.narrow(), $simd => {
                const $quads: usize = $count;
                // Few machines have only SSE2, so it gets no copies.
                if is_sse2($simd) { unreachable!() } else { $body }
            }),)+
            _ => vectorized!($level.narrow(), $simd => {
                const $quads: usize = 0;
                $body
            }),
        }
    };
}

pub(crate) use with_row_length;

/// The length that [`with_row_length!`] was given.
#[inline(always)]
pub(crate) fn row_length<const QUADS: usize>(length: usize) -> usize {
    if QUADS > 0 { QUADS * QUAD } else { length }
}

/// How [`fold_matrix`] takes one row and its number into the result.
pub(crate) trait Fold {
    const EMPTY: f64;
    fn fold<S: Simd>(result: Quad<S>, row: Quad<S>, number: f64) -> Quad<S>;
    fn merge<S: Simd>(left: Quad<S>, right: Quad<S>) -> Quad<S>;
}

/// The sum of each row times its number.
pub(crate) struct SumOfProducts;
/// The largest of each row plus its number.
pub(crate) struct LargestSum;

impl Fold for SumOfProducts {
    const EMPTY: f64 = 0.0;

    #[inline(always)]
    fn fold<S: Simd>(result: Quad<S>, row: Quad<S>, number: f64) -> Quad<S> {
        row.mul_add(number, result)
    }

    #[inline(always)]
    fn merge<S: Simd>(left: Quad<S>, right: Quad<S>) -> Quad<S> {
        left + right
    }
}

impl Fold for LargestSum {
    const EMPTY: f64 = f64::NEG_INFINITY;

    #[inline(always)]
    fn fold<S: Simd>(result: Quad<S>, row: Quad<S>, number: f64) -> Quad<S> {
        result.max(row + number)
    }

    #[inline(always)]
    fn merge<S: Simd>(left: Quad<S>, right: Quad<S>) -> Quad<S> {
        left.max(right)
    }
}

/// Folds the rows of a matrix into `result`, each with its number.
#[inline(always)]
pub(crate) fn fold_matrix<F: Fold, S: Simd>(simd: S, matrix: &[f64], numbers: &[f64], result: &mut [f64]) {
    let width = result.len();
    in_strips!(width, at, QUADS => {
        // Even and odd rows go to sums of their own, which halves the chain of dependent operations.
        let (mut even, mut odd) = ([Quad::splat(simd, F::EMPTY); QUADS], [Quad::splat(simd, F::EMPTY); QUADS]);
        let (mut rows, mut index) = (matrix, 0);
        while let Some((pair, rest)) = rows.split_at_checked(2 * width) {
            let (upper, lower) = pair.split_at(width);
            fold_into::<F, S, QUADS>(simd, &mut even, &upper[at..], numbers[index]);
            fold_into::<F, S, QUADS>(simd, &mut odd, &lower[at..], numbers[index + 1]);
            (rows, index) = (rest, index + 2);
        }
        if !rows.is_empty() {
            fold_into::<F, S, QUADS>(simd, &mut even, &rows[at..], numbers[index]);
        }
        for ((place, even), odd) in quads_mut(&mut result[at..][..QUADS * QUAD]).iter_mut().zip(even).zip(odd) {
            *place = F::merge(even, odd).to_array();
        }
    });
}

#[inline(always)]
fn fold_into<F: Fold, S: Simd, const QUADS: usize>(simd: S, strip: &mut [Quad<S>; QUADS], row: &[f64], number: f64) {
    for (value, row) in strip.iter_mut().zip(quads(&row[..QUADS * QUAD])) {
        *value = F::fold(*value, quad(simd, row), number);
    }
}

/// Sets `result` to `base`, if there is one, plus multiples of rows of `table`. Each term is where a row starts, and
/// its factor. The result stays in registers meanwhile.
#[inline(always)]
pub(crate) fn sum_rows<S: Simd>(
    simd: S,
    table: &[f64],
    terms: impl Iterator<Item = (usize, f64)> + Clone,
    base: Option<&[f64]>,
    result: &mut [f64],
) {
    in_strips!(result.len(), at, QUADS => {
        let mut strip = match base {
            Some(base) => load_strip(simd, &base[at..]),
            None => [Quad::splat(simd, 0.0); QUADS],
        };
        for (start, factor) in terms.clone() {
            fold_into::<SumOfProducts, S, QUADS>(simd, &mut strip, &table[start + at..], factor);
        }
        for (place, value) in quads_mut(&mut result[at..][..QUADS * QUAD]).iter_mut().zip(strip) {
            *place = value.to_array();
        }
    });
}

/// The reverse of [`sum_rows`]: adds `row`, times each term's number, to that term's row of `table`.
#[inline(always)]
pub(crate) fn spread_row<S: Simd>(
    simd: S,
    row: &[f64],
    terms: impl Iterator<Item = (usize, f64)> + Clone,
    table: &mut [f64],
) {
    in_strips!(row.len(), at, QUADS => {
        let strip = load_strip::<S, QUADS>(simd, &row[at..]);
        for (start, number) in terms.clone() {
            for (sum, value) in quads_mut(&mut table[start + at..start + at + QUADS * QUAD]).iter_mut().zip(strip) {
                *sum = value.mul_add(number, quad(simd, sum)).to_array();
            }
        }
    });
}

#[inline(always)]
fn load_strip<S: Simd, const QUADS: usize>(simd: S, row: &[f64]) -> [Quad<S>; QUADS] {
    let mut strip = [Quad::splat(simd, 0.0); QUADS];
    for (value, given) in strip.iter_mut().zip(quads(&row[..QUADS * QUAD])) {
        *value = quad(simd, given);
    }
    strip
}

/// `sums += scale * factors * (transpose(left) right)`, where `factors` multiplies entry by entry. Rows are `width` long.
#[inline(always)]
pub(crate) fn add_product<S: Simd>(
    simd: S,
    [factors, left, right]: [&[f64]; 3],
    width: usize,
    scale: f64,
    sums: &mut [f64],
) {
    in_strips!(width, at, QUADS => {
        // Two rows of the product at a time share each load.
        for (pair, (sums, factors)) in sums.chunks_mut(2 * width).zip(factors.chunks(2 * width)).enumerate() {
            let mut strips = [[Quad::splat(simd, 0.0); QUADS]; 2];
            let (mut left, mut right) = (&left[..right.len()], right);
            while let (Some((numbers, left_rest)), Some((row, rest))) = (left.split_at_checked(width), right.split_at_checked(width)) {
                let [first, second] = numbers.as_chunks().0[pair];
                fold_into::<SumOfProducts, S, QUADS>(simd, &mut strips[0], &row[at..], first);
                fold_into::<SumOfProducts, S, QUADS>(simd, &mut strips[1], &row[at..], second);
                (left, right) = (left_rest, rest);
            }
            for (strip, start) in strips.into_iter().zip([at, width + at]) {
                let Some(sums) = sums.get_mut(start..start + QUADS * QUAD) else { break };
                let (sums, factors) = (quads_mut(sums), quads(&factors[start..start + QUADS * QUAD]));
                for k in 0..QUADS {
                    sums[k] = (quad(simd, &factors[k]) * strip[k]).mul_add(scale, quad(simd, &sums[k])).to_array();
                }
            }
        }
    });
}
