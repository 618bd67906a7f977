//! Pairs that share a sweep, one in each lane.

use super::{PLAIN_LENGTH, Pair};
use crate::edit::sequence::{Span, SymbolBuffer};
use crate::edit::support::Lookup;
use crate::simd::*;

/// One string for each lane.
#[derive(Clone, Copy)]
pub(super) struct Strings<'a, const W: usize> {
    symbols: &'a [u32],
    starts: [u32; W],
    pub lengths: [u32; W],
}

impl<'a, const W: usize> Strings<'a, W> {
    #[inline(always)]
    pub fn string(&self, lane: usize) -> &'a [u32] {
        &self.symbols[self.starts[lane] as usize..][..self.lengths[lane] as usize]
    }

    #[inline(always)]
    pub fn part<const PART: usize>(&self, first: usize) -> Strings<'a, PART> {
        let part = |all: &[u32; W]| std::array::from_fn(|lane| all[first + lane]);
        Strings { symbols: self.symbols, starts: part(&self.starts), lengths: part(&self.lengths) }
    }

    #[inline(always)]
    pub fn longest(&self) -> usize {
        self.lengths.into_iter().fold(0, u32::max) as usize
    }

    #[inline(always)]
    pub fn shortest(&self) -> usize {
        self.lengths.into_iter().fold(u32::MAX, u32::min) as usize
    }

    /// Fills `ids` with the ids at each position, and says whether all of the symbols have been seen.
    ///
    /// Past its end, a string runs on into its neighbours. That makes a lattice as bounded as any other, which nothing
    /// reads, and it spares the branches that would stop each lane at its own length.
    #[inline(always)]
    pub fn look_up(&self, lookup: Lookup, ids: &mut [[u32; W]]) -> bool {
        let mut strings = [&self.symbols[..ids.len()]; W];
        for (string, &start) in strings.iter_mut().zip(&self.starts) {
            *string = &self.symbols[start as usize..][..ids.len()];
        }
        for (position, ids) in ids.iter_mut().enumerate() {
            for lane in 0..W {
                ids[lane] = lookup.quick_id(strings[lane][position]);
            }
        }
        // The sign bit stays set while every id is below that of the unseen.
        let signs = ids.as_flattened().iter().fold(u32::MAX, |signs, id| signs & id.wrapping_sub(lookup.unseen()));
        signs.cast_signed() < 0 || self.look_up_exactly(lookup, ids)
    }

    /// For when some symbol looked unseen, though it may lie past its string or be too large for a quick lookup.
    #[inline(never)]
    fn look_up_exactly(&self, lookup: Lookup, ids: &mut [[u32; W]]) -> bool {
        let mut all_seen = true;
        for lane in 0..W {
            for (ids, &symbol) in ids.iter_mut().zip(self.string(lane)) {
                ids[lane] = lookup.id(symbol);
                all_seen &= ids[lane] < lookup.unseen();
            }
        }
        all_seen
    }
}

pub(in crate::edit) struct Group<'a> {
    pub(super) inputs: Strings<'a, LANES>,
    pub(super) outputs: Strings<'a, LANES>,
    /// Lanes from here on repeat the last pair.
    pub(super) count: usize,
}

impl<'a> Group<'a> {
    /// `spans` gives the input and output of each of `count` pairs, which is from 1 to [`LANES`].
    #[inline(always)]
    pub fn new(symbols: &'a SymbolBuffer, count: usize, spans: impl Fn(usize) -> (Span, Span)) -> Self {
        let strings = || Strings { symbols: symbols.all(), starts: [0; LANES], lengths: [0; LANES] };
        let (mut inputs, mut outputs) = (strings(), strings());
        for lane in 0..LANES {
            let (input, output) = spans(lane.min(count - 1));
            (inputs.starts[lane], inputs.lengths[lane]) = (input.start, input.len);
            (outputs.starts[lane], outputs.lengths[lane]) = (output.start, output.len);
        }
        Self { inputs, outputs, count }
    }

    #[inline]
    pub(super) fn pair(&self, lane: usize) -> Pair<'a> {
        let is_null = self.inputs.starts[lane] == Span::NULL.start;
        Pair { input: self.inputs.string(lane), output: self.outputs.string(lane), is_null }
    }

    pub(super) fn cells(&self) -> usize {
        (self.inputs.longest() + 1) * (self.outputs.longest() + 1)
    }

    /// Whether the lanes beat a wave over each pair, when a wave's step costs `wave_cost` steps of the lanes.
    #[inline]
    pub(super) fn suits_lanes(&self, wave_cost: u32) -> bool {
        let wave_steps =
            |lane: usize| (self.inputs.lengths[lane] / LANES as u32 + 1) * (self.outputs.lengths[lane] + LANES as u32);
        self.inputs.longest().max(self.outputs.longest()) <= PLAIN_LENGTH
            && self.cells() as u32 <= wave_cost * (0..self.count).map(wave_steps).sum::<u32>()
    }
}
