//! Strings that a model writes, and the symbols that it writes them with.

use super::alphabet::Encoding;
use super::sequence::{Sequence, Sequences};
use super::snapshot::Snapshot;
use crate::error::{Result, require};
use crate::memory;

/// A list of generated strings: UTF-8 from a text model, and symbols from a symbol model.
#[derive(Debug, PartialEq, Eq)]
pub struct Outputs {
    is_text: bool,
    /// Each string is followed by a NUL, for C.
    text: String,
    symbols: Vec<u32>,
    ends: Vec<usize>,
}

impl Outputs {
    pub(super) fn new(model: &Snapshot) -> Self {
        let is_text = model.alphabet.encoding != Encoding::Symbols;
        Self { is_text, text: String::new(), symbols: Vec::new(), ends: Vec::new() }
    }

    pub(super) fn push(&mut self, symbols: &[u32]) -> Result<()> {
        if self.is_text {
            let room = symbols.len() * char::MAX.len_utf8() + 1;
            self.text.try_reserve(room).map_err(|_| memory::exhausted::<u8>(self.text.len() + room))?;
            self.text.extend(symbols.iter().filter_map(|&code| char::from_u32(code)).chain(['\0']));
        } else {
            memory::reserve(&mut self.symbols, symbols.len())?;
            self.symbols.extend_from_slice(symbols);
        }
        memory::push(&mut self.ends, self.text.len() + self.symbols.len())
    }

    fn sequence(&self, index: usize) -> Sequence<'_> {
        let (start, end) = (index.checked_sub(1).map_or(0, |before| self.ends[before]), self.ends[index]);
        if self.is_text { self.text[start..end - 1].into() } else { self.symbols[start..end].into() }
    }

    /// The strings in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Sequence<'_>> {
        (0..self.ends.len()).map(|index| self.sequence(index))
    }

    /// The strings in order if they are text, and otherwise nothing.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.iter()
            .filter_map(|string| if let Sequence::Utf8(bytes) = string { str::from_utf8(bytes).ok() } else { None })
    }
}

impl Sequences for Outputs {
    fn count(&self) -> usize {
        self.ends.len()
    }

    fn get(&self, index: usize) -> Result<Sequence<'_>> {
        Ok(self.sequence(index))
    }
}

/// The symbols that a substitution or an insertion can write.
pub(super) struct Repertoire<'a> {
    model: &'a Snapshot,
    pub size: u32,
}

impl<'a> Repertoire<'a> {
    pub fn of(model: &'a Snapshot) -> Self {
        let alphabet = &model.alphabet;
        let is_text = alphabet.encoding != Encoding::Symbols;
        Self { model, size: if is_text { alphabet.characters.len() as u32 } else { alphabet.output_size } }
    }

    pub fn check_not_empty(&self) -> Result<()> {
        require!(self.size > 0, "the model has no symbols to write; train it, or give it an alphabet");
        Ok(())
    }

    pub fn symbol(&self, index: u32) -> u32 {
        self.model.alphabet.characters.get(index as usize).copied().unwrap_or(index)
    }

    pub fn is_learned(&self, symbol: u32) -> bool {
        self.model.learned_outputs().binary_search(&symbol).is_ok()
    }

    /// The symbols that training has not seen, which are all equally likely.
    pub fn unlearned(&self) -> impl Iterator<Item = u32> {
        (0..self.size).map(|index| self.symbol(index)).filter(|&symbol| !self.is_learned(symbol))
    }
}
