//! Which strings a model accepts, and how many symbols its smoothing spreads over.

use std::fmt;
use std::ops::Range;

use super::sequence::{Sequence, Span, SymbolBuffer};
use super::support::{Support, union};
use super::text::TextForm;
use crate::error::{Result, invalid, require};
use crate::memory;

/// The most symbols in an alphabet. Every symbol then fits a Java `int`.
pub const MAX_ALPHABET_SIZE: u32 = i32::MAX as u32;
/// The most code units or symbols in one string.
pub const MAX_STRING_LENGTH: usize = 100_000_000;
/// What a text model takes its alphabet's size to be until it has seen a character.
const ASSUMED_TEXT_SIZE: u32 = 64;

/// How strings become symbols. Models, corpora and counts work together when theirs are equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// Text, with one symbol for each code point.
    Text(TextForm),
    /// Integer symbols.
    Symbols,
}

impl fmt::Display for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::Text(form) = self else { return f.write_str("integer symbols") };
        let normalization = if form.normalize { "NFC" } else { "unnormalised" };
        write!(f, "{normalization} text {} case folding", if form.fold_case { "with" } else { "without" })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Side {
    Input,
    Output,
}

#[derive(Clone, Debug)]
pub(crate) struct Alphabet {
    pub encoding: Encoding,
    pub input_size: u32,
    pub output_size: u32,
    /// Whether symbols from outside are scored as unseen and learned in training, or refused. Text always grows.
    pub grows: bool,
    /// A text alphabet's code points, ascending. One converted from Parma can have fewer than its size.
    pub characters: Vec<u32>,
}

impl Alphabet {
    pub fn of_text(form: TextForm, characters: &str) -> Result<Self> {
        let mut buffer = SymbolBuffer::default();
        let span = form.encode_utf8(characters.as_bytes(), &mut buffer)?;
        let characters = union(buffer.get(span), &[])?;
        let size = characters.len() as u32;
        Ok(Self { encoding: Encoding::Text(form), input_size: size, output_size: size, grows: true, characters })
    }

    pub fn of_symbols(input_size: u32, output_size: u32, grows: bool) -> Result<Self> {
        // An alphabet that grows may start empty, but then on both sides.
        let least = u32::from(!grows || input_size.max(output_size) > 0);
        for (name, size) in [("input_size", input_size), ("output_size", output_size)] {
            require!(
                (least..=MAX_ALPHABET_SIZE).contains(&size),
                "{name} is {size}; it must be from {least} to {MAX_ALPHABET_SIZE}"
            );
        }
        Ok(Self { encoding: Encoding::Symbols, input_size, output_size, grows, characters: Vec::new() })
    }

    /// For an alphabet that comes from outside.
    pub fn is_consistent(&self) -> bool {
        match self.encoding {
            Encoding::Text(_) => {
                self.grows && self.input_size == self.output_size && self.characters.len() <= self.output_size as usize
            }
            Encoding::Symbols => self.characters.is_empty(),
        }
    }

    /// The probability of one output symbol when nothing is known about it.
    pub fn uniform(&self) -> f64 {
        1.0 / f64::from(if self.output_size == 0 { ASSUMED_TEXT_SIZE } else { self.output_size })
    }

    /// Input symbols that the output alphabet lacks. A copy can write them; no other edit can.
    pub fn copy_only(&self) -> Range<u32> {
        self.output_size..self.input_size.max(self.output_size)
    }

    /// Symbols from here up are refused.
    #[inline]
    fn limit(&self, side: Side) -> u32 {
        match side {
            _ if self.grows => MAX_ALPHABET_SIZE,
            Side::Input => self.input_size,
            Side::Output => self.input_size.max(self.output_size),
        }
    }

    /// Checks a string and appends its symbols to `buffer`.
    #[inline(always)]
    pub(super) fn encode(&self, string: Sequence, side: Side, buffer: &mut SymbolBuffer) -> Result<Span> {
        match (string, self.encoding) {
            _ if string.units() > MAX_STRING_LENGTH => {
                Err(invalid!("the length is {}; the limit is {MAX_STRING_LENGTH}", string.units()))
            }
            (Sequence::Utf8(bytes), Encoding::Text(form)) => form.encode_utf8(bytes, buffer),
            (Sequence::Utf16(units), Encoding::Text(form)) => form.encode_utf16(units, buffer),
            (Sequence::Symbols(symbols), Encoding::Symbols) => {
                if buffer.stage(symbols)? >= self.limit(side) {
                    self.check_symbols(symbols, side)?;
                }
                Ok(buffer.commit(symbols.len()))
            }
            (Sequence::Null, _) if side == Side::Input => Ok(Span::NULL),
            (Sequence::Null, _) => Err(invalid!("only an input can be null")),
            (Sequence::Symbols(_), _) => Err(invalid!("this model reads text; give it alphabet sizes to use symbols")),
            _ => Err(invalid!("this model reads integer symbols, not text")),
        }
    }

    #[inline]
    fn check_symbols(&self, symbols: &[u32], side: Side) -> Result<()> {
        let limit = self.limit(side);
        symbols.iter().position(|&symbol| symbol >= limit).map_or(Ok(()), |position| {
            // Signed, as a symbol that is past every alphabet most likely began as a negative number.
            Err(invalid!(
                "symbol {} at position {position} must be from 0 to {}",
                symbols[position].cast_signed(),
                limit - 1
            ))
        })
    }

    /// Checks that a corpus or counts, made for some model, also suit this one.
    pub fn check_compatible(&self, encoding: Encoding, support: &Support) -> Result<()> {
        require!(encoding == self.encoding, "made for {encoding}, but the model reads {}", self.encoding);
        for (side, set) in [(Side::Input, &support.inputs), (Side::Output, &support.outputs)] {
            let (largest, limit) = (set.symbols().last().copied().unwrap_or(0), self.limit(side));
            require!(largest < limit, "holds symbol {largest}, but the model's symbols must be below {limit}");
        }
        Ok(())
    }

    pub fn copied(&self) -> Result<Self> {
        Ok(Self { characters: memory::copied(&self.characters)?, ..*self })
    }

    /// The alphabet after training on these symbols. Inputs and outputs grow as one, as they do in Parma.
    pub fn grown(&self, support: &Support) -> Result<Self> {
        let (inputs, outputs) = (support.inputs.symbols(), support.outputs.symbols());
        let mut grown = Self { characters: Vec::new(), ..*self };
        let needed = match self.encoding {
            Encoding::Text(_) => {
                grown.characters = union(&self.characters, &union(inputs, outputs)?)?;
                grown.characters.len() as u32
            }
            Encoding::Symbols => inputs.last().max(outputs.last()).map_or(0, |largest| largest + 1),
        };
        if needed > self.input_size.max(self.output_size) {
            (grown.input_size, grown.output_size) = (needed, needed);
        } else if self.encoding == Encoding::Symbols {
            grown.input_size = self.input_size.max(inputs.last().map_or(0, |largest| largest + 1));
        }
        Ok(grown)
    }
}
