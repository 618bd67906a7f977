//! Strings as callers give them, and as the lattice reads them.

use fearless_simd::{u8x16, u32x4};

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

/// Encoded strings, end to end. A text model's symbols are code points.
#[derive(Default)]
pub(super) struct SymbolBuffer {
    /// Longer than `used`, so that appending a short string is a few stores.
    storage: Vec<u32>,
    used: usize,
}

impl SymbolBuffer {
    pub fn with_capacity(capacity: usize) -> Result<Self> {
        Ok(Self { storage: memory::filled(capacity, 0)?, used: 0 })
    }

    pub fn clear(&mut self) {
        self.used = 0;
    }

    #[inline(always)]
    pub fn get(&self, span: Span) -> &[u32] {
        &self.storage[span.start as usize..][..span.len as usize]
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
    pub fn stage<U: Copy + Into<u32>>(&mut self, units: &[U]) -> Result<u32> {
        let target = self.spare(units.len())?;

        Ok(target.iter_mut().zip(units).fold(0, |bits, (symbol, &unit)| {
            *symbol = unit.into();
            bits | *symbol
        }))
    }

    /// As [`Self::stage`], and says only whether the bytes are all ASCII.
    #[inline(always)]
    pub fn stage_bytes(&mut self, bytes: &[u8]) -> Result<bool> {
        let (4..=16, Some(simd)) = (bytes.len(), baseline()) else { return Ok(self.stage(bytes)? < 0x80) };
        // Four overlapping quarters cover any such length; a loop would mispredict its end on most words.
        let (target, last) = (self.spare(bytes.len())?, bytes.len() - 4);
        let starts = [0, last.min(4), last.min(8), last];
        let words = starts.map(|start| u32::from_ne_bytes(*bytes[start..].first_chunk().expect("a quarter fits")));

        let (low, high) = u32x4::load_array(simd, words).bitcast::<u8x16<_>>().widen();
        for (start, quarter) in starts.into_iter().zip([low.widen().0, low.widen().1, high.widen().0, high.widen().1]) {
            quarter.store_slice(&mut target[start..start + 4]);
        }
        Ok((words[0] | words[1] | words[2] | words[3]) & 0x8080_8080 == 0)
    }
}
