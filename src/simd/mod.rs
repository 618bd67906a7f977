//! Run-time choice of instruction set, and the vector types that kernels share.
//!
//! A kernel is generic over [`Simd`] and entered through [`vectorized!`]. Everything that it calls with a vector must
//! be `#[inline(always)]`: a helper that is not inlined is compiled without the instruction set, and crawls. Its
//! short loops run over ranges, since a loop over an array by value may keep the array in memory.

pub(crate) mod math;
pub(crate) mod real;
pub(crate) mod rows;
pub(crate) mod slices;

pub(crate) use fearless_simd::prelude::*;
use fearless_simd::{Level, f64x8};

use self::math::Floats;
use self::rows::QUAD;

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

/// The same for a vector of four.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub(crate) struct Stored(pub [f64; QUAD]);

impl Stored {
    pub const ZERO: Self = Self([0.0; QUAD]);

    #[inline(always)]
    pub fn of<S: Simd, V: Floats<S>>(vector: V) -> Self {
        let mut stored = Self::ZERO;
        vector.store_slice(&mut stored.0);
        stored
    }

    #[inline(always)]
    pub fn load<S: Simd, V: Floats<S>>(&self, simd: S) -> V {
        V::from_slice(simd, &self.0)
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
    /// Runs AVX-512 as AVX2, which spares a copy of a kernel that has 256-bit vectors or mostly waits for memory.
    #[inline(always)]
    pub(crate) fn narrow(self) -> Self {
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        if let Some(token) = self.0.as_avx2() {
            return Self(Level::Avx2(token));
        }
        self
    }

    #[inline(always)]
    pub(crate) fn is_sse2(self) -> bool {
        #[cfg(target_arch = "x86_64")]
        return self.0.as_avx2().is_none();
        #[cfg(not(target_arch = "x86_64"))]
        false
    }

    /// Every level that this processor can run, so that tests can cover them all.
    pub fn available() -> Vec<Self> {
        let best = Level::new();
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        if !best.is_fallback() {
            let levels =
                [best.as_sse2().map(Level::Sse2), best.as_avx2().map(Level::Avx2), best.as_avx512().map(Level::Avx512)];
            return levels.into_iter().flatten().map(Self).collect();
        }
        vec![Self(best)]
    }
}

#[inline(always)]
pub(crate) fn is_sse2<S: Simd>(simd: S) -> bool {
    cfg!(target_arch = "x86_64") && slices::native_width(simd) < QUAD
}

/// The instruction set that the build already assumes, which costs no dispatch.
#[inline(always)]
pub(crate) fn baseline() -> impl Simd {
    #[cfg(target_feature = "sse2")]
    return Level::baseline().as_sse2().expect("the target has SSE2");
    #[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
    return Level::baseline().as_neon().expect("the target has NEON");
    #[cfg(not(any(target_feature = "sse2", all(target_arch = "aarch64", target_feature = "neon"))))]
    fearless_simd::Fallback::new()
}

/// The compiler aligns a frame only for an aligned variable, and not for the vectors that it spills. One of those that
/// straddles a cache line makes a loop up to twice as slow, in some processes and not in others.
#[inline(always)]
pub(crate) fn align_stack() {
    std::hint::black_box(&mut std::mem::MaybeUninit::<Stored>::uninit());
}

/// Evaluates an expression with the instruction set of a [`SimdLevel`] enabled, and its token bound to `$simd`.
macro_rules! vectorized {
    // SSE4.2 runs as SSE2: it has no wider f64 arithmetic, and its copy of the kernels would be a tenth of the library.
    ($level:expr, $simd:ident => $body:expr) => {
        match $level.0 {
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            fearless_simd::Level::Avx512(token) => vectorized!(@enable token, $simd => $body),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            fearless_simd::Level::Avx2(token) => vectorized!(@enable token, $simd => $body),
            _ => vectorized!(@enable $crate::simd::baseline(), $simd => $body),
        }
    };
    (@enable $token:expr, $simd:ident => $body:expr) => {{
        let $simd = $token;
        fearless_simd::Simd::vectorize($simd, #[inline(always)] || {
            $crate::simd::align_stack();
            $body
        })
    }};
}

pub(crate) use vectorized;
