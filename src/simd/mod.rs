//! Run-time choice of instruction set, and the vector types that kernels share.
//!
//! A kernel is generic over [`Simd`] and entered through [`vectorized!`]. Everything that it calls with a vector must
//! be `#[inline(always)]`: a helper that is not inlined is compiled without the instruction set, and crawls.

pub(crate) mod math;
pub(crate) mod real;
pub(crate) mod slices;

pub(crate) use fearless_simd::prelude::*;
use fearless_simd::{Level, f64x8};

/// Lanes in a [`Vector`]. Eight gives AVX2 two independent registers to hide latency with, and fills one of AVX-512's.
pub(crate) const LANES: usize = 8;

pub(crate) type Vector<S> = f64x8<S>;

/// The stored form of a [`Vector`], which does not depend on the instruction set.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(crate) struct Block(pub [f64; LANES]);

impl Block {
    pub const ZERO: Self = Self([0.0; LANES]);

    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> Vector<S> {
        Vector::load_array_ref(simd, &self.0)
    }
}

impl<S: Simd> From<Vector<S>> for Block {
    #[inline(always)]
    fn from(vector: Vector<S>) -> Self {
        Self(vector.to_array())
    }
}

/// An instruction set that this processor supports. The default is the best one.
#[derive(Clone, Copy, Debug)]
pub struct SimdLevel(pub(crate) Level);

impl Default for SimdLevel {
    #[inline]
    fn default() -> Self {
        Self(Level::new())
    }
}

impl SimdLevel {
    /// Every level that this processor can run, so that tests can cover them all.
    pub fn available() -> Vec<Self> {
        let best = Level::new();
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        if !best.is_fallback() {
            let levels = [
                best.as_sse2().map(Level::Sse2),
                best.as_sse4_2().map(Level::Sse4_2),
                best.as_avx2().map(Level::Avx2),
                best.as_avx512().map(Level::Avx512),
            ];
            return levels.into_iter().flatten().map(Self).collect();
        }
        vec![Self(best)]
    }
}

/// The instruction set that the build already assumes, for a few operations that could not pay for a dispatch.
#[inline(always)]
pub(crate) fn baseline() -> Option<impl Simd> {
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    return Level::baseline().as_sse2();
    #[cfg(target_arch = "aarch64")]
    return Level::baseline().as_neon();
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64", target_arch = "aarch64")))]
    None::<fearless_simd::Fallback>
}

/// Evaluates an expression with the instruction set of a [`SimdLevel`] enabled, and its token bound to `$simd`.
macro_rules! vectorized {
    ($level:expr, $simd:ident => $body:expr) => {
        fearless_simd::dispatch!($level.0, $simd => $body)
    };
}

pub(crate) use vectorized;
