//! Pairs encoded and sorted by length, so that neighbours fill a vector with little padding.

use std::ops::Range;

use super::alphabet::{Alphabet, Side};
use super::lattice::{PLAIN_LENGTH, Pair};
use super::sequence::{Sequences, Span, SymbolBuffer};
use crate::error::{Result, require};
use crate::memory;
use crate::simd::LANES;

/// The most cells, that is (input length + 1) * (output length + 1), in one pair's lattice.
pub const MAX_LATTICE_CELLS: u64 = 1 << 40;

/// Estimates the nanoseconds that scoring a pair takes.
#[inline]
pub(super) fn work(input_length: usize, output_length: usize) -> u64 {
    const OVERHEAD: u64 = 16;
    (input_length as u64)
        .saturating_add(1)
        .saturating_mul((output_length as u64).saturating_add(1))
        .saturating_add(OVERHEAD)
}

#[inline]
pub(super) fn check_cells(input_length: usize, output_length: usize) -> Result<()> {
    require!(
        (input_length as u64 + 1) * (output_length as u64 + 1) <= MAX_LATTICE_CELLS,
        "lengths {input_length} and {output_length} make a lattice past the limit of {MAX_LATTICE_CELLS} cells"
    );
    Ok(())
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
    let name = if side == Side::Input { "inputs" } else { "outputs" };
    let encoded = match strings.get(index) {
        Ok(string) => alphabet.encode(string, side, buffer),
        Err(error) => Err(error),
    };
    encoded.map_err(|error| error.within(format_args!("{name}[{index}]")))
}

#[derive(Clone, Copy, Default)]
pub(super) struct Item {
    pub input: Span,
    pub output: Span,
    /// The pair's place in the caller's lists.
    pub index: usize,
}

#[derive(Default)]
pub(super) struct Batch {
    pub symbols: SymbolBuffer,
    pub items: Vec<Item>,
    unsorted: Vec<Item>,
}

impl Batch {
    /// Replaces the contents with a range of the caller's pairs, in their order.
    pub fn encode<L: Sequences + ?Sized>(
        &mut self,
        alphabet: &Alphabet,
        (inputs, outputs): (&L, &L),
        range: Range<usize>,
    ) -> Result<()> {
        self.symbols.clear();
        self.items.clear();
        memory::reserve(&mut self.items, range.len())?;
        for index in range {
            let input = encode_item(alphabet, (inputs, Side::Input), index, &mut self.symbols)?;
            let output = encode_item(alphabet, (outputs, Side::Output), index, &mut self.symbols)?;
            check_cells(input.len, output.len).map_err(|error| error.within(format_args!("pair {index}")))?;
            self.items.push(Item { input, output, index });
        }
        Ok(())
    }

    /// Orders pairs by input length, then by output length, rising and falling in turn so that neighbours stay alike.
    pub fn sort(&mut self) -> Result<()> {
        if self.items.len() <= LANES {
            return Ok(());
        }
        const LONG: usize = PLAIN_LENGTH + 1;
        memory::grow(&mut self.unsorted, self.items.len(), Item::default())?;
        let between = &mut self.unsorted[..self.items.len()];
        counting_sort(&self.items, between, |item| {
            let length = item.output.len.min(LONG);
            if item.input.len % 2 == 0 { length } else { LONG - length }
        });
        counting_sort(
            between,
            &mut self.items,
            |item| if item.output.len < LONG { item.input.len.min(LONG) } else { LONG },
        );
        Ok(())
    }

    /// Frees what only sorting needs, and stores the symbols in the pairs' order, for a batch that is read many times.
    pub fn compacted(mut self) -> Result<Self> {
        let mut symbols =
            SymbolBuffer::with_capacity(self.items.iter().map(|item| item.input.len + item.output.len).sum())?;
        for span in self.items.iter_mut().flat_map(|item| [&mut item.input, &mut item.output]) {
            symbols.stage(self.symbols.get(*span))?;
            *span = symbols.commit(span.len);
        }
        Ok(Self { symbols, items: self.items, unsorted: Vec::new() })
    }
}

/// The pairs of up to [`LANES`] items, padded with empty ones.
#[inline(always)]
pub(super) fn pairs_of<'a>(items: &[Item], symbols: &'a SymbolBuffer) -> [Pair<'a>; LANES] {
    let pair = |item: &Item| Pair { input: symbols.get(item.input), output: symbols.get(item.output) };
    std::array::from_fn(|lane| items.get(lane).map_or(Pair::default(), pair))
}

#[inline(always)]
fn counting_sort(items: &[Item], sorted: &mut [Item], key: impl Fn(&Item) -> usize) {
    let mut starts = [0; PLAIN_LENGTH + 2];
    items.iter().for_each(|item| starts[key(item)] += 1);
    let mut total = 0;
    for start in &mut starts {
        total += std::mem::replace(start, total);
    }
    for item in items {
        let place = &mut starts[key(item)];
        sorted[*place] = *item;
        *place += 1;
    }
}
