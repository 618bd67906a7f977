//! Pairs that share a sweep, one in each lane.

use super::{PLAIN_LENGTH, Pair};
use crate::edit::sequence::{Span, SymbolBuffer};
use crate::edit::support::Lookup;
use crate::error::Result;
use crate::memory;
use crate::simd::*;

/// One side of `L` pairs.
#[derive(Clone, Copy)]
pub(super) struct Side<'a, const L: usize> {
    symbols: &'a [u32],
    starts: [u32; L],
    pub lengths: [u32; L],
}

#[derive(Clone, Copy)]
pub(super) struct Strings<'a, const L: usize> {
    pub inputs: Side<'a, L>,
    pub outputs: Side<'a, L>,
    /// The start that marks the null input.
    null: u32,
}

impl<'a, const L: usize> Side<'a, L> {
    #[inline(always)]
    pub fn string(&self, lane: usize) -> &'a [u32] {
        &self.symbols[self.starts[lane] as usize..][..self.lengths[lane] as usize]
    }

    #[inline(always)]
    fn part<const PART: usize>(&self, first: usize) -> Side<'a, PART> {
        let part = |all: &[u32; L]| std::array::from_fn(|lane| all[first + lane]);
        Side { symbols: self.symbols, starts: part(&self.starts), lengths: part(&self.lengths) }
    }

    #[inline(always)]
    pub fn longest(&self) -> usize {
        self.lengths.into_iter().fold(0, u32::max) as usize
    }

    #[inline(always)]
    pub fn shortest(&self) -> usize {
        self.lengths.into_iter().fold(u32::MAX, u32::min) as usize
    }

    /// Lays out the symbols, with `before` and `after` places of `filler` around the longest string.
    #[inline(always)]
    pub fn spread<'b, T: Copy>(
        &self,
        (before, after): (usize, usize),
        (filler, item): (T, impl Fn(u32) -> T),
        buffer: &'b mut Vec<T>,
    ) -> Result<&'b mut [[T; L]]> {
        memory::reset(buffer, (before + self.longest() + after) * L, filler)?;
        let items = buffer.as_chunks_mut().0;
        for lane in 0..L {
            for (items, &symbol) in items[before..].iter_mut().zip(self.string(lane)) {
                items[lane] = item(symbol);
            }
        }
        Ok(items)
    }

    /// The strings, each as long as the longest.
    ///
    /// Past its end, a string runs on into its neighbours. That makes a lattice as bounded as any other, which nothing
    /// reads, and it spares the branches that would stop each lane at its own length.
    #[inline(always)]
    pub fn running_on(&self, longest: usize) -> [&'a [u32]; L] {
        let mut strings = [&self.symbols[..longest]; L];
        for (string, &start) in strings.iter_mut().zip(&self.starts) {
            *string = &self.symbols[start as usize..][..longest];
        }
        strings
    }

    /// As [`Self::spread`], for the ids of strings that run on, and says whether all of the symbols have been seen.
    #[inline(always)]
    pub fn look_up<'b>(
        &self,
        (before, after): (usize, usize),
        (filler, lookup): (u32, Lookup),
        buffer: &'b mut Vec<u32>,
    ) -> Result<(&'b mut [[u32; L]], bool)> {
        let longest = self.longest();
        let all = table(buffer, before + longest + after, filler)?;
        all[..before].fill([filler; L]);
        all[before + longest..][..after].fill([filler; L]);
        let all_seen = self.fill_ids(lookup, &mut all[before..][..longest]);
        Ok((all, all_seen))
    }

    /// The same without a margin, into as many positions as the longest string has.
    #[inline(always)]
    pub fn fill_ids(&self, lookup: Lookup, ids: &mut [[u32; L]]) -> bool {
        let strings = self.running_on(ids.len());
        for (position, ids) in ids.iter_mut().enumerate() {
            for lane in 0..L {
                ids[lane] = lookup.quick_id(strings[lane][position]);
            }
        }
        // The sign bit stays set while every id is below that of the unseen.
        let signs = ids.as_flattened().iter().fold(u32::MAX, |signs, id| signs & id.wrapping_sub(lookup.unseen()));
        signs.cast_signed() < 0 || self.look_up_exactly(lookup, ids)
    }

    /// For when some symbol looked unseen, though it may lie past its string or be too large for a quick lookup.
    #[inline(never)]
    fn look_up_exactly(&self, lookup: Lookup, ids: &mut [[u32; L]]) -> bool {
        let mut all_seen = true;
        for lane in 0..L {
            for (ids, &symbol) in ids.iter_mut().zip(self.string(lane)) {
                ids[lane] = lookup.id(symbol);
                all_seen &= ids[lane] < lookup.unseen();
            }
        }
        all_seen
    }
}

/// `length` positions of a scratch buffer, with an item for each lane. Items that were there keep their values.
#[inline(always)]
pub(super) fn table<T: Copy, const L: usize>(buffer: &mut Vec<T>, length: usize, new: T) -> Result<&mut [[T; L]]> {
    memory::grow(buffer, length * L, new)?;
    Ok(&mut buffer.as_chunks_mut().0[..length])
}

impl<'a, const L: usize> Strings<'a, L> {
    /// `None` for the null input.
    #[inline(always)]
    pub fn input(&self, lane: usize) -> Option<&'a [u32]> {
        (self.inputs.starts[lane] != self.null).then(|| self.inputs.string(lane))
    }

    #[inline(always)]
    pub fn part<const PART: usize>(&self, first: usize) -> Strings<'a, PART> {
        Strings { inputs: self.inputs.part(first), outputs: self.outputs.part(first), null: self.null }
    }
}

impl<'a> From<Pair<'a>> for Strings<'a, 1> {
    #[inline(always)]
    fn from(pair: Pair<'a>) -> Self {
        let side = |symbols: &'a [u32]| Side { symbols, starts: [0], lengths: [symbols.len() as u32] };
        Self { inputs: side(pair.input), outputs: side(pair.output), null: u32::from(!pair.is_null) }
    }
}

pub(in crate::edit) struct Group<'a> {
    pub(super) pairs: Strings<'a, LANES>,
    /// Lanes from here on repeat the last pair.
    pub(super) count: usize,
}

impl<'a> Group<'a> {
    /// `spans` gives the input and output of each of `count` pairs, which is from 1 to [`LANES`].
    #[inline(always)]
    pub fn new(symbols: &'a SymbolBuffer, count: usize, spans: impl Fn(usize) -> (Span, Span)) -> Self {
        let side = || Side { symbols: symbols.all(), starts: [0; LANES], lengths: [0; LANES] };
        let (mut inputs, mut outputs) = (side(), side());
        for lane in 0..LANES {
            let (input, output) = spans(lane.min(count - 1));
            (inputs.starts[lane], inputs.lengths[lane]) = (input.start, input.len);
            (outputs.starts[lane], outputs.lengths[lane]) = (output.start, output.len);
        }
        Self { pairs: Strings { inputs, outputs, null: Span::NULL.start }, count }
    }

    #[inline]
    pub(super) fn pair(&self, lane: usize) -> Pair<'a> {
        let input = self.pairs.input(lane);
        Pair { input: input.unwrap_or_default(), output: self.pairs.outputs.string(lane), is_null: input.is_none() }
    }

    pub(super) fn cells(&self) -> usize {
        (self.pairs.inputs.longest() + 1) * (self.pairs.outputs.longest() + 1)
    }

    /// Whether the lanes beat a wave over each pair, when a wave's step costs `wave_cost` steps of the lanes.
    #[inline]
    pub(super) fn suits_lanes(&self, wave_cost: u32) -> bool {
        let Strings { inputs, outputs, .. } = &self.pairs;
        let wave_steps =
            |lane: usize| (inputs.lengths[lane] / LANES as u32 + 1) * (outputs.lengths[lane] + LANES as u32);
        inputs.longest().max(outputs.longest()) <= PLAIN_LENGTH
            && self.cells() as u32 <= wave_cost * (0..self.count).map(wave_steps).sum::<u32>()
    }
}
