//! Pairs encoded and sorted by length, so that neighbours fill a vector with little padding.

use std::ops::Range;

use super::alphabet::{Alphabet, Side};
use super::lattice::PLAIN_LENGTH;
use super::sequence::{Sequences, Span, SymbolBuffer};
use crate::error::{Error, Result, invalid, require};
use crate::memory;

/// The most cells, that is (input length + 1) * (output length + 1), in one pair's lattice.
pub const MAX_LATTICE_CELLS: u64 = 1 << 40;
/// The most pairs in a corpus.
pub const MAX_CORPUS_PAIRS: usize = u32::MAX as usize;

/// Estimates the nanoseconds that scoring a pair takes.
#[inline]
pub(super) fn work(input_length: usize, output_length: usize) -> u64 {
    const OVERHEAD: u64 = 16;
    let side = |length: usize| length.min(1 << 30) as u64 + 1;
    side(input_length) * side(output_length) + OVERHEAD
}

#[inline]
pub(super) fn check_cells(input_length: u32, output_length: u32) -> Result<()> {
    let refuse = move || {
        invalid!(
            "lengths {input_length} and {output_length} make a lattice past the limit of {MAX_LATTICE_CELLS} cells"
        )
    };
    if (u64::from(input_length) + 1) * (u64::from(output_length) + 1) <= MAX_LATTICE_CELLS {
        Ok(())
    } else {
        Err(refuse())
    }
}

pub(super) fn check_same_count(inputs: usize, other: usize, name: &str) -> Result<()> {
    require!(other == inputs, "there are {inputs} inputs but {other} {name}");
    Ok(())
}

/// Encodes one string of a list, and names it in any error.
#[inline(always)]
pub(super) fn encode_item(
    alphabet: &Alphabet,
    (strings, side): (&(impl Sequences + ?Sized), Side),
    index: usize,
    buffer: &mut SymbolBuffer,
) -> Result<Span> {
    let encoded = match strings.get(index) {
        Ok(string) => alphabet.encode(string, side, buffer),
        Err(error) => Err(error),
    };
    encoded.map_err(move |error| name_item(error, side, index))
}

#[cold]
fn name_item(error: Error, side: Side, index: usize) -> Error {
    error.within(format_args!("{}[{index}]", if side == Side::Input { "inputs" } else { "outputs" }))
}

#[derive(Default)]
pub(super) struct Batch {
    pub symbols: SymbolBuffer,
    /// Each pair's input and output, in the caller's order.
    pub pairs: Vec<(Span, Span)>,
    /// Indices of `pairs`.
    pub order: Vec<u32>,
    keys: Vec<u16>,
    starts: Vec<u32>,
}

impl Batch {
    /// Replaces the contents with a range of the caller's pairs.
    pub fn encode<L: Sequences + ?Sized>(
        &mut self,
        alphabet: &Alphabet,
        (inputs, outputs): (&L, &L),
        range: Range<usize>,
    ) -> Result<()> {
        self.symbols.clear();
        memory::reset(&mut self.pairs, range.len(), Default::default())?;
        for (pair, index) in self.pairs.iter_mut().zip(range) {
            let input = encode_item(alphabet, (inputs, Side::Input), index, &mut self.symbols)?;
            let output = encode_item(alphabet, (outputs, Side::Output), index, &mut self.symbols)?;
            check_cells(input.len, output.len).map_err(move |error| error.within(format_args!("pair {index}")))?;
            *pair = (input, output);
        }
        self.symbols.pad(PLAIN_LENGTH)
    }

    /// Orders pairs by input length, then by output length, rising and falling in turn so that neighbours stay alike.
    pub fn sort(&mut self) -> Result<()> {
        memory::reset(&mut self.keys, self.pairs.len(), 0)?;
        let (mut least, mut most) = (u16::MAX, 0);
        for (key, (input, output)) in self.keys.iter_mut().zip(&self.pairs) {
            let (major, minor) = (length_class(input.len), length_class(output.len));
            *key = if minor == LONG { LONG * CLASSES } else { major * CLASSES + (minor ^ (major % 2 * LONG)) };
            (least, most) = (least.min(*key), most.max(*key));
        }
        memory::reset(&mut self.starts, usize::from(most.saturating_sub(least)) + 1, 0)?;
        memory::reset(&mut self.order, self.pairs.len(), 0)?;
        let (starts, order) = (self.starts.as_mut_slice(), self.order.as_mut_slice());
        self.keys.iter().for_each(|&key| starts[usize::from(key - least)] += 1);
        starts.iter_mut().fold(0, |total, start| total + std::mem::replace(start, total));
        for (index, &key) in self.keys.iter().enumerate() {
            let place = &mut starts[usize::from(key - least)];
            order[*place as usize] = index as u32;
            *place += 1;
        }
        Ok(())
    }

    /// Stores the pairs and their symbols in sorted order, for a batch that is read many times. `order` then gives
    /// each pair's place in the caller's lists.
    pub fn compacted(self) -> Result<Self> {
        let total = self.pairs.iter().map(|(input, output)| input.len as usize + output.len as usize).sum::<usize>();
        let mut symbols = SymbolBuffer::with_capacity(total + PLAIN_LENGTH)?;
        let mut copy = |span: Span| symbols.append(self.symbols.nullable(span));
        let sorted = self.order.iter().map(|&index| self.pairs[index as usize]);
        let pairs = memory::try_collect(sorted.map(|(input, output)| Ok((copy(input)?, copy(output)?))))?;
        Ok(Self { symbols, pairs, order: self.order, ..Self::default() })
    }
}

const CLASSES: u16 = 64;
/// The class of every length that is too long for the lanes.
const LONG: u16 = CLASSES - 1;

/// Short lengths each have a class, and longer ones share one with those within about 6%.
#[inline(always)]
fn length_class(length: u32) -> u16 {
    const TABLE: [u16; PLAIN_LENGTH + 2] = {
        let (mut table, mut class, mut next, mut length) = ([LONG; PLAIN_LENGTH + 2], 0, 1, 0);
        while length <= PLAIN_LENGTH {
            if length == next && class < LONG - 1 {
                (class, next) = (class + 1, next + 1 + next / 18);
            }
            table[length] = class;
            length += 1;
        }
        table
    };
    TABLE[(length as usize).min(PLAIN_LENGTH + 1)]
}
