//! The lines between tiles, and the powers of two that take a line from one tile's scale to another's.

use std::ops::RangeInclusive;

use fearless_simd::f64x2;

use super::SIDE;
use crate::edit::lattice::backoff::cell::Mass;
use crate::simd::*;

const EXPONENT_BIAS: i64 = 1023;

/// What leaves one side of a tile, from the cell before that side on. The backward sweep turns masses into betas.
#[derive(Clone, Copy)]
pub(super) struct Line {
    pub cells: [Mass<f64>; SIDE + 1],
    /// The tile's exponent, and that of the line's largest mass with it.
    pub exponent: i64,
    pub top: i64,
    /// Of the paths that cross it, weighted. It is 0 until the line has betas.
    pub posterior: f64,
}

impl Line {
    pub const BLANK: Self =
        Self { cells: [Mass { keep: 0.0, edit: 0.0 }; SIDE + 1], exponent: 0, top: 0, posterior: 0.0 };

    /// Raises the masses of the cells in use to `floor`, and sets `top`. Says whether any was below it.
    pub fn raise(&mut self, used: RangeInclusive<usize>, floor: f64) -> bool {
        let simd = baseline();
        let (mut least, mut most) = (f64x2::splat(simd, f64::INFINITY), f64x2::splat(simd, floor));
        for cell in &mut self.cells[used] {
            let masses = f64x2::load_array(simd, [cell.keep, cell.edit]);
            (least, most) = (least.min(masses), most.max(masses));
            [cell.keep, cell.edit] = masses.max(floor).to_array();
        }
        self.top = self.exponent + (most.reduce_max().to_bits() >> 52).cast_signed() - EXPONENT_BIAS;
        least.reduce_min() < floor
    }
}

/// A power of two, in halves, since it may be past the range of a double.
#[derive(Clone, Copy)]
pub(super) struct Factor([f64; 2]);

impl Factor {
    pub fn new(exponent: i64) -> Self {
        let power = |half: i64| f64::from_bits(((half + EXPONENT_BIAS).clamp(0, 2 * EXPONENT_BIAS) as u64) << 52);
        Self([power(exponent / 2), power(exponent - exponent / 2)])
    }

    #[inline(always)]
    pub fn times(self, value: f64) -> f64 {
        value * self.0[0] * self.0[1]
    }
}
