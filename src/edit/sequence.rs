//! Strings as callers give them, and as the lattice reads them.

use crate::error::{Result, require};
use crate::memory;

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

    /// Copies `units` into the spare places, and returns a bound on the largest, which has no higher bit than it.
    #[inline(always)]
    pub fn stage<U: Copy + Into<u32>>(&mut self, units: &[U]) -> Result<u32> {
        let target = self.spare(units.len())?;

        if !(4..=16).contains(&units.len()) {
            return Ok(target.iter_mut().zip(units).fold(0, |bits, (symbol, &unit)| {
                *symbol = unit.into();
                bits | *symbol
            }));
        }
        // Four overlapping quarters cover any such length; a loop would mispredict its end on most words.
        let (last, mut bits) = (units.len() - 4, [0; 4]);
        for start in [0, last.min(4), last.min(8), last] {
            let quarter = units[start..].first_chunk::<4>().expect("a quarter fits").map(U::into);
            target[start..start + 4].copy_from_slice(&quarter);
            bits = std::array::from_fn(|k| bits[k] | quarter[k]);
        }
        Ok(bits.into_iter().fold(0, u32::max))
    }
}
