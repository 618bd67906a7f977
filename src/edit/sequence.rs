//! Strings as callers give them, and as the lattice reads them.

use fearless_simd::{u8x16, u16x8, u32x4};

use crate::error::{Result, require};
use crate::memory;
use crate::simd::*;

/// The most symbols in a corpus, or on the two sides of a matrix of scores.
pub const MAX_TOTAL_SYMBOLS: usize = 4_000_000_000;

/// One side of a pair. Text models take the two text forms; symbol models take symbols.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sequence<'a> {
    /// The null input, which makes the model a language model of its outputs. It cannot be an output.
    Null,
    /// UTF-8 text, checked when it is read.
    Utf8(&'a [u8]),
    /// UTF-16 text, checked when it is read.
    Utf16(&'a [u16]),
    /// Integer symbols.
    Symbols(&'a [u32]),
}

impl Sequence<'_> {
    /// The length in code units, which estimates the length in symbols.
    #[inline]
    pub(super) fn units(self) -> usize {
        match self {
            Self::Null => 0,
            Self::Utf8(bytes) => bytes.len(),
            Self::Utf16(units) => units.len(),
            Self::Symbols(symbols) => symbols.len(),
        }
    }
}

impl<'a> From<&'a str> for Sequence<'a> {
    fn from(text: &'a str) -> Self {
        Self::Utf8(text.as_bytes())
    }
}

impl<'a> From<&'a [u32]> for Sequence<'a> {
    fn from(symbols: &'a [u32]) -> Self {
        Self::Symbols(symbols)
    }
}

/// A list of strings that is read in place, so that a batch is not copied on its way in.
pub trait Sequences: Sync {
    /// How many strings there are.
    fn count(&self) -> usize;
    /// The string at an index below [`Self::count`].
    fn get(&self, index: usize) -> Result<Sequence<'_>>;
    /// Roughly how long that string is. It only guides how work is shared among threads.
    #[inline]
    fn length_hint(&self, index: usize) -> usize {
        self.get(index).map_or(0, Sequence::units)
    }
}

macro_rules! sequences_for_slices_of {
    ($($item:ty),+) => {$(
        impl Sequences for [$item] {
            fn count(&self) -> usize {
                self.len()
            }

            #[inline]
            fn get(&self, index: usize) -> Result<Sequence<'_>> {
                Ok(self[index].into())
            }
        }
    )+};
}

sequences_for_slices_of!(Sequence<'_>, &str, &[u32]);

/// Where one string lies in a [`SymbolBuffer`].
#[derive(Clone, Copy, Default)]
pub(super) struct Span {
    pub start: u32,
    pub len: u32,
}

impl Span {
    /// The null input. It reads as empty, and no other span starts where it does.
    pub const NULL: Self = Self { start: 0, len: 0 };

    #[inline(always)]
    pub fn is_null(self) -> bool {
        self.start == Self::NULL.start
    }
}

/// Encoded strings, end to end. A text model's symbols are code points.
pub(super) struct SymbolBuffer {
    /// Longer than `used`, so that appending a short string is a few stores.
    storage: Vec<u32>,
    used: usize,
}

/// The places that are left to [`Span::NULL`].
const RESERVED: usize = 1;

impl Default for SymbolBuffer {
    fn default() -> Self {
        Self { storage: vec![0; RESERVED], used: RESERVED }
    }
}

impl SymbolBuffer {
    pub fn with_capacity(capacity: usize) -> Result<Self> {
        Ok(Self { storage: memory::filled(RESERVED + capacity, 0)?, used: RESERVED })
    }

    pub fn clear(&mut self) {
        self.used = RESERVED;
    }

    #[inline(always)]
    pub fn get(&self, span: Span) -> &[u32] {
        &self.storage[span.start as usize..][..span.len as usize]
    }

    /// `None` for the null input.
    #[inline(always)]
    pub fn nullable(&self, span: Span) -> Option<&[u32]> {
        (!span.is_null()).then(|| self.get(span))
    }

    /// Appends an encoded string, or `None` for the null input.
    #[inline]
    pub fn append(&mut self, string: Option<&[u32]>) -> Result<Span> {
        let Some(string) = string else { return Ok(Span::NULL) };
        self.stage(string).map(|_| self.commit(string.len()))
    }

    /// Makes sure that [`Self::all`] runs on for `length` symbols past the last string.
    pub fn pad(&mut self, length: usize) -> Result<()> {
        self.spare(length).map(drop)
    }

    #[inline(always)]
    pub fn all(&self) -> &[u32] {
        &self.storage
    }

    /// The next `length` places, to be written and then kept with [`Self::commit`].
    #[inline(always)]
    pub fn spare(&mut self, length: usize) -> Result<&mut [u32]> {
        if self.storage.len() - self.used < length {
            self.enlarge(length)?;
        }
        Ok(&mut self.storage[self.used..][..length])
    }

    #[cold]
    fn enlarge(&mut self, length: usize) -> Result<()> {
        const STEP: usize = 1024;
        require!(
            self.used + length <= MAX_TOTAL_SYMBOLS,
            "the strings pass the limit of {MAX_TOTAL_SYMBOLS} symbols in all"
        );
        memory::grow(&mut self.storage, self.used + length.max(STEP), 0)
    }

    #[inline(always)]
    pub fn commit(&mut self, len: usize) -> Span {
        self.used += len;
        Span { start: (self.used - len) as u32, len: len as u32 }
    }

    /// Copies `units` into the spare places, and returns the bitwise or of them all, which bounds the largest.
    #[inline(always)]
    pub fn stage<U: Unit>(&mut self, units: &[U]) -> Result<u32> {
        let target = self.spare(units.len())?;
        if !(4..=16).contains(&units.len()) {
            return Ok(target.iter_mut().zip(units).fold(0, |bits, (symbol, &unit)| {
                *symbol = unit.into();
                bits | *symbol
            }));
        }
        let simd = baseline();
        // Four overlapping quarters cover any such length; a loop would mispredict its end on most words.
        let (last, mut bits) = (units.len() - 4, u32x4::splat(simd, 0));
        for start in [0, last.min(4), last.min(8), last] {
            let quarter = U::widen(simd, *units[start..].first_chunk().expect("a quarter fits"));
            quarter.store_slice(&mut target[start..start + 4]);
            bits |= quarter;
        }
        bits |= bits.rotate_elements_left::<2>();
        Ok((bits | bits.rotate_elements_left::<1>())[0])
    }
}

/// A code unit or a symbol.
pub(super) trait Unit: Copy + Into<u32> {
    fn widen<S: Simd>(simd: S, units: [Self; 4]) -> u32x4<S>;
}

impl Unit for u8 {
    #[inline(always)]
    fn widen<S: Simd>(simd: S, units: [u8; 4]) -> u32x4<S> {
        u32x4::load_array(simd, [u32::from_ne_bytes(units), 0, 0, 0]).bitcast::<u8x16<S>>().widen().0.widen().0
    }
}

impl Unit for u16 {
    #[inline(always)]
    fn widen<S: Simd>(simd: S, [a, b, c, d]: [u16; 4]) -> u32x4<S> {
        u16x8::load_array(simd, [a, b, c, d, 0, 0, 0, 0]).widen().0
    }
}

impl Unit for u32 {
    #[inline(always)]
    fn widen<S: Simd>(simd: S, units: [u32; 4]) -> u32x4<S> {
        u32x4::load_array(simd, units)
    }
}
