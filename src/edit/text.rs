//! Turns text into code points: decoding, normalisation and case folding.

use std::iter::once;
use std::sync::LazyLock;

use caseless::Caseless;
use unicode_normalization::char::canonical_combining_class;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};
use utf8_iter::ErrorReportingUtf8Chars;

use super::sequence::{Span, SymbolBuffer};
use crate::error::{Result, invalid};
use crate::memory;

/// Text wholly below the first combining mark is already in NFC.
const FIRST_COMBINING_MARK: u32 = 0x300;

/// What happens to text before a model sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TextForm {
    /// Normalise to NFC, so that composed and decomposed accents are the same. On by default.
    pub normalize: bool,
    /// Apply full Unicode case folding. Off by default.
    pub fold_case: bool,
}

impl Default for TextForm {
    fn default() -> Self {
        Self { normalize: true, fold_case: false }
    }
}

impl TextForm {
    #[inline(always)]
    pub(super) fn encode_utf8(self, bytes: &[u8], buffer: &mut SymbolBuffer) -> Result<Span> {
        if buffer.stage(bytes)? < 0x80 { self.keep_ascii(bytes.len(), buffer) } else { self.decode_utf8(bytes, buffer) }
    }

    #[inline(always)]
    pub(super) fn encode_utf16(self, units: &[u16], buffer: &mut SymbolBuffer) -> Result<Span> {
        match buffer.stage(units)? {
            ..0x80 => self.keep_ascii(units.len(), buffer),
            bits @ ..0xd800 => self.keep(units.len(), bits, buffer),
            _ => self.decode_utf16(units, buffer),
        }
    }

    #[inline(always)]
    fn keep_ascii(self, length: usize, buffer: &mut SymbolBuffer) -> Result<Span> {
        if self.fold_case {
            for symbol in buffer.spare(length)? {
                *symbol = (*symbol as u8).to_ascii_lowercase().into();
            }
        }
        Ok(buffer.commit(length))
    }

    fn decode_utf8(self, bytes: &[u8], buffer: &mut SymbolBuffer) -> Result<Span> {
        let (mut length, mut bits) = (0, 0);
        for (symbol, decoded) in buffer.spare(bytes.len())?.iter_mut().zip(ErrorReportingUtf8Chars::new(bytes)) {
            *symbol = decoded
                .map_err(|_| invalid!("invalid UTF-8 after {length} characters; convert the text to UTF-8"))?
                .into();
            bits |= *symbol;
            length += 1;
        }
        self.keep(length, bits, buffer)
    }

    fn decode_utf16(self, units: &[u16], buffer: &mut SymbolBuffer) -> Result<Span> {
        let mut length = 0;
        for (symbol, decoded) in buffer.spare(units.len())?.iter_mut().zip(char::decode_utf16(units.iter().copied())) {
            *symbol = decoded.map_err(|_| invalid!("character {length} is half of a surrogate pair"))?.into();
            length += 1;
        }
        self.keep(length, u32::MAX, buffer)
    }

    /// Commits `length` staged code points, none above `bound`, after rewriting them if this form changes them.
    #[inline]
    fn keep(self, length: usize, bound: u32, buffer: &mut SymbolBuffer) -> Result<Span> {
        let staged = buffer.spare(length)?;
        let normal = !self.normalize || bound < FIRST_COMBINING_MARK || staged.iter().all(|&c| is_inert(c));
        if normal && !self.fold_case { Ok(buffer.commit(length)) } else { self.rewrite(length, buffer) }
    }

    fn rewrite(self, length: usize, buffer: &mut SymbolBuffer) -> Result<Span> {
        // As a trait object, so that the library holds one copy of the normaliser.
        type Characters<'a> = &'a mut dyn Iterator<Item = char>;
        let characters: Characters = &mut buffer.spare(length)?.iter().filter_map(|&code| char::from_u32(code));
        let rewritten: Vec<u32> = match (self.normalize, self.fold_case) {
            // Folding is only consistent across equivalent spellings when it starts from the decomposed one.
            (true, true) => {
                memory::collect((&mut characters.nfd().default_case_fold() as Characters).nfc().map(u32::from))
            }
            (true, false) => memory::collect(characters.nfc().map(u32::from)),
            (false, _) => memory::collect(characters.default_case_fold().map(u32::from)),
        }?;
        buffer.stage(&rewritten)?;
        Ok(buffer.commit(rewritten.len()))
    }
}

/// Whether NFC leaves a code point alone among others of its kind. False may be a false alarm.
pub(super) fn is_inert(code: u32) -> bool {
    // One bit for each code point of the basic plane is several times faster than the library's own check.
    static INERT: LazyLock<[u64; 1024]> = LazyLock::new(|| {
        let inert = |c: char| canonical_combining_class(c) == 0 && is_nfc_quick(once(c)) == IsNormalized::Yes;
        let bit = |code: usize| u64::from(char::from_u32(code as u32).is_some_and(inert)) << (code % 64);
        std::array::from_fn(|word| (word * 64..word * 64 + 64).map(bit).sum())
    });
    INERT.get(code as usize / 64).is_some_and(|word| word >> (code % 64) & 1 == 1)
}
