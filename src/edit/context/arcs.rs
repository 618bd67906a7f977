//! The context model's parameters, laid out as the lattice reads them: everything for a context in one place.

use std::ops::Range;

use super::estimate::has_ended;
use super::filter::Filter;
use super::moves::*;
use super::numbering::Sums;
use super::parameters::{ContextParameters, Shares};
use super::places::{BORDER_PLACE, Finder, Found, Places, RARE};
use super::table::{Table, row_count};
use crate::edit::alphabet::Alphabet;
use crate::error::Result;
use crate::memory;
use crate::simd::slices::{WINDOW, Window, prefetch, window};

/// About how many nanoseconds a cell takes. One of the backoff model's takes 1.
pub(crate) const CELL_COST: usize = 4;
/// The most places in a table, over all of its rows.
const TABLE_ROOM: usize = 1 << 23;

/// p(y | writer, contexts) = own share of y + weight * prior of y. The first two depend only on the position in the
/// input, and the last only on the position in the output.
#[derive(Debug)]
pub(crate) struct ContextArcs {
    pub parameters: ContextParameters,
    pub input_places: Places,
    pub output_places: Places,
    pub finder: Finder,
    pub by_input: Table<2>,
    by_output: Table<WRITERS>,
    /// By the places of a history, where its row starts.
    histories: Vec<u32>,
    /// By the place of the next input symbol, and then of the last symbol written.
    factors: Vec<f64>,
    rare_factors: Sums<[u32; 2], { EDITS.len() }>,
    /// Of the next input symbol: with each rare symbol that has a share there, and with each in its rare factors.
    pub filters: [Filter; 2],
    pub copy_only: Range<u32>,
}

impl ContextArcs {
    pub fn new(parameters: ContextParameters, alphabet: &Alphabet) -> Result<Self> {
        let ContextParameters { inputs, by_input, outputs, by_output, factors: all_factors, .. } = &parameters;
        let read = inputs.links()[CLASSES.len()..].iter().map(|link| link[1]);
        let input_places = Places::new(&mut read.chain(all_factors.iter().map(|item| item.0[0])), usize::MAX)?;
        let drawn = by_input.iter().chain(by_output).flat_map(Shares::all).map(|share| share.symbol);
        let written = outputs.links().iter().map(|link| link[1]).chain(all_factors.iter().map(|item| item.0[1]));
        let output_places = Places::new(
            &mut drawn.chain(written),
            TABLE_ROOM / row_count(inputs, by_input).max(row_count(outputs, by_output)),
        )?;

        let width = output_places.count();
        let mut factors = memory::filled(input_places.count() * width * EDITS.len() + WINDOW, 1.0)?;
        let mut rare_factors = Sums::default();
        for &([next, last], own) in all_factors {
            match [input_places.of(next), output_places.of(last)] {
                [RARE, _] | [_, RARE] => *rare_factors.entry([next, last])? = own,
                [row, column] => factors.as_chunks_mut().0[usize::from(row) * width + usize::from(column)] = own,
            }
        }
        let by_input = Table::new((inputs, SHORTEST_WRITING), by_input, &output_places, 0.0)?;
        let by_output = Table::new((outputs, 0), by_output, &output_places, alphabet.uniform())?;
        let mut histories = output_places.pairs(outputs, 0)?;
        histories.iter_mut().for_each(|history| *history = by_output.starts[*history as usize]);
        let next = |context: u32| if has_ended(inputs, context) { BORDER } else { inputs.last_part(context) };
        let shared = memory::collect(by_input.rare_keys(inputs).map(|[context, symbol]| [next(context), symbol]))?;
        Ok(Self {
            filters: [Filter::new(&shared)?, Filter::new(rare_factors.keys())?],
            finder: Finder::new(inputs, &input_places, &by_input.starts)?,
            by_input,
            by_output,
            histories,
            copy_only: alphabet.copy_only(),
            input_places,
            output_places,
            factors,
            rare_factors,
            parameters,
        })
    }

    /// The context that serves an [`input_key`].
    pub fn context(&self, key: Key) -> u32 {
        self.parameters.inputs.find(&key)
    }

    pub fn found(&self, context: u32) -> Found {
        [context, self.by_input.starts[context as usize]]
    }

    /// Starts fetching what the lattice will read of a context.
    #[inline(always)]
    pub fn prefetch(&self, [context, start]: Found) {
        const USUAL_PLACES: usize = 24;
        prefetch(&self.parameters.moves[context as usize].0);
        prefetch(&self.by_input.lookup()(start)[..2 * USUAL_PLACES]);
    }

    /// As much of an [`input_key`] as the model uses, and at least the next symbol.
    pub fn known_part(&self, key: Key) -> Key {
        let depth = self.parameters.inputs.depth(self.context(key)).max(if key[0] < AT_END { 2 } else { 1 });
        std::array::from_fn(|part| if part < depth { key[part] } else { ANY })
    }

    /// The probability of each move in each state, before the factors, for a key and its context.
    #[inline(always)]
    pub fn moves(&self, key: Key, context: u32) -> [f64; ARCS] {
        let Moves(mut moves) = self.parameters.moves[context as usize];
        // The last symbol has none to swap with, and is copied instead.
        if key[2] == BORDER {
            moves[COPY] += std::mem::take(&mut moves[SWAP]);
        }
        moves
    }

    /// For a substitution and an insertion.
    #[inline(always)]
    pub fn own_shares(&self, context: u32, symbol: u32) -> [f64; 2] {
        self.by_input.get(&self.parameters.inputs, context, (symbol, self.output_places.of(symbol)))
    }

    /// The context that serves a history.
    pub fn history(&self, key: History) -> u32 {
        self.parameters.outputs.find(&key)
    }

    /// For each writer.
    #[inline]
    pub fn priors(&self, history: u32, symbol: u32) -> [f64; WRITERS] {
        let place = if self.copy_only.contains(&symbol) { BORDER_PLACE } else { self.output_places.of(symbol) };
        self.by_output.get(&self.parameters.outputs, history, (symbol, place))
    }

    /// The same from the places of a history and a symbol, unless one is rare or only a copy can write the symbol.
    #[inline(always)]
    pub fn prior_lookup(&self) -> impl Fn([u8; HISTORY], u8) -> [f64; WRITERS] + Copy {
        let (histories, width, rows) = (self.histories.as_slice(), self.output_places.count(), self.by_output.lookup());
        move |[last, earlier], place| {
            let row = rows(histories[usize::from(last) * width + usize::from(earlier)]);
            std::array::from_fn(|writer| row[usize::from(place % 64) * WRITERS + writer])
        }
    }

    /// For the place of a next input symbol, the factors by the place of the last symbol written, unless either is rare.
    #[inline(always)]
    pub fn factor_row(&self, place: u8) -> &Window {
        window(&self.factors, u32::from(place) * (self.output_places.count() * EDITS.len()) as u32)
    }

    pub fn rare_factors(&self, next: u32, last: u32) -> [f64; EDITS.len()] {
        self.rare_factors.get(&[next, last]).copied().unwrap_or([1.0; EDITS.len()])
    }

    pub fn factors(&self, next: u32, last: u32) -> [f64; EDITS.len()] {
        match [self.input_places.of(next), self.output_places.of(last)] {
            [RARE, _] | [_, RARE] => self.rare_factors(next, last),
            [row, column] => self.factor_row(row).as_chunks().0[usize::from(column)],
        }
    }

    /// Draws a symbol, or `None` if it is to be any of the alphabet's, evenly.
    pub fn draw(&self, writer: usize, context: u32, history: History, mut uniform: impl FnMut() -> f64) -> Option<u32> {
        let ContextParameters { inputs, by_input, outputs, by_output, .. } = &self.parameters;
        let own = by_input.get(writer).and_then(|shares| shares.draw(inputs, context, &mut uniform));
        own.or_else(|| by_output[writer].draw(outputs, self.history(history), &mut uniform))
    }
}
