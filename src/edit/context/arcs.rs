//! The context model's parameters, laid out as the lattice reads them: everything for a context in one place.

use std::ops::Range;

use super::moves::*;
use super::parameters::{ContextParameters, INPUT_WRITERS};
use super::tree::Tree;
use crate::edit::alphabet::Alphabet;
use crate::edit::support::SymbolSet;
use crate::error::Result;
use crate::memory;
use crate::simd::slices::prefetch;

/// About how many times as long a cell takes as one of the backoff model's.
pub(crate) const CELL_COST: usize = 4;
/// Tables have a place for the commonest output symbols, until those make up this share of what is drawn.
const COVERAGE: f64 = 0.998;
const MOST_COMMON: usize = 80;
const MOST_PLACES: usize = 1 << 21;

/// The common symbols. The commonest have the first places, so that most strings touch few cache lines.
#[derive(Debug)]
struct Common {
    symbols: SymbolSet,
    places: Vec<u32>,
}

impl Common {
    #[inline(always)]
    fn count(&self) -> usize {
        self.symbols.len()
    }

    #[inline(always)]
    fn place(&self, symbol: u32) -> u32 {
        self.places[self.symbols.id(symbol) as usize]
    }
}

/// For each context of a tree and each of `N` writers, the tree's own share of each common symbol. After those come a
/// place of zeros for all other symbols, and one with the weight of what lies below the tree.
#[derive(Debug)]
struct Table<const N: usize> {
    width: usize,
    places: Vec<[f64; N]>,
}

impl<const N: usize> Table<N> {
    fn new(tree: &Tree, first_channel: usize, common: &Common) -> Result<Self> {
        let width = common.count() + 2;
        let mut places = memory::with_capacity(tree.contexts.len() * width)?;
        places.resize(width - 1, [0.0; N]);
        places.push([1.0; N]);
        for (id, context) in (0..).zip(&tree.contexts) {
            if id > 0 {
                places.extend_from_within(context.parent as usize * width..(context.parent as usize + 1) * width);
            }
            let row = &mut places[id as usize * width..];
            let weights: [f64; N] = std::array::from_fn(|k| tree.slots[tree.slot(id, first_channel + k)].weight);
            row.iter_mut().for_each(|place| *place = std::array::from_fn(|k| place[k] * weights[k]));
            for (writer, channel) in (first_channel..first_channel + N).enumerate() {
                for entry in tree.entries_of(id, channel) {
                    row[common.place(entry.symbol) as usize][writer] += entry.share;
                }
            }
            row[common.count()] = [0.0; N];
        }
        Ok(Self { width, places })
    }

    #[inline(always)]
    fn row(&self, context: u32) -> &[[f64; N]] {
        &self.places[context as usize * self.width..][..self.width]
    }
}

/// p(y | writer, contexts) = own share of y + weight * prior of y. The first two depend only on the position in the
/// input, and the last only on the position in the output.
#[derive(Debug)]
pub(crate) struct ContextArcs {
    pub parameters: ContextParameters,
    common: Common,
    /// By context: the moves, and then the weights of the two writers.
    rows: Vec<([f64; ARCS], [f64; 2])>,
    by_input: Table<2>,
    by_output: Table<WRITERS>,
    copy_only: Range<u32>,
}

impl ContextArcs {
    pub fn new(parameters: ContextParameters, alphabet: &Alphabet) -> Result<Self> {
        let ContextParameters { inputs, outputs } = &parameters;
        let common = common_symbols(outputs, MOST_PLACES / inputs.contexts.len().max(outputs.contexts.len()))?;
        let (by_input, mut by_output) = (Table::new(inputs, INPUT_WRITERS, &common)?, Table::new(outputs, 0, &common)?);
        // With the uniform distribution's share in them, a common symbol's priors are one lookup.
        for row in by_output.places.chunks_mut(by_output.width) {
            let (weights, places) = row.split_last_mut().expect("a row has its weights");
            let shares = weights.map(|weight| weight * alphabet.uniform());
            places.iter_mut().for_each(|place| *place = std::array::from_fn(|writer| place[writer] + shares[writer]));
        }
        let weights = by_input.places.iter().copied().skip(by_input.width - 1).step_by(by_input.width);
        Ok(Self {
            rows: memory::collect(move_table(inputs)?.into_iter().zip(weights))?,
            by_input,
            by_output,
            copy_only: alphabet.copy_only(),
            common,
            parameters,
        })
    }

    /// The context that serves an [`input_key`].
    #[inline(always)]
    pub fn context(&self, key: Key) -> u32 {
        self.parameters.inputs.find(key)
    }

    /// Starts fetching what the lattice will read of a context.
    #[inline(always)]
    pub fn prefetch(&self, context: u32) {
        const USUAL_PLACES: usize = 24;
        let ((moves, weights), shares) = (&self.rows[context as usize], self.by_input.row(context));
        prefetch(moves);
        prefetch(&weights[1..]);
        prefetch(shares[..shares.len().min(USUAL_PLACES)].as_flattened());
    }

    /// Starts fetching the priors of the symbol at a place.
    #[inline(always)]
    pub fn prefetch_priors(&self, history: u32, place: u32) {
        prefetch(&self.by_output.row(history)[place as usize]);
    }

    /// As much of an [`input_key`] as the model uses, and at least the next symbol.
    pub fn known_part(&self, key: Key) -> Key {
        let depth = self.parameters.inputs.contexts[self.context(key) as usize].depth;
        shortened(key, usize::from(depth).max(if key[0] < AT_END { 2 } else { 1 }))
    }

    /// The probability of each move in each state, for a key and its context.
    #[inline(always)]
    pub fn moves(&self, key: Key, context: u32) -> [f64; ARCS] {
        let mut moves = self.rows[context as usize].0;
        (moves[COPY], moves[SWAP]) = copy_and_swap(&moves, key[2] == BORDER);
        moves
    }

    /// The same, before [`copy_and_swap`].
    #[inline(always)]
    pub fn moves_with_swap(&self, context: u32) -> &[f64; ARCS] {
        &self.rows[context as usize].0
    }

    /// Where a symbol is in [`Self::common_shares`].
    #[inline(always)]
    pub fn place(&self, symbol: u32) -> u32 {
        self.common.place(symbol)
    }

    #[inline(always)]
    pub fn rare_place(&self) -> u32 {
        self.common.count() as u32
    }

    /// Own shares by place, for a substitution and an insertion.
    #[inline(always)]
    pub fn common_shares(&self, context: u32) -> &[[f64; 2]] {
        self.by_input.row(context)
    }

    pub fn own_shares(&self, context: u32, symbol: u32) -> [f64; 2] {
        match self.place(symbol) {
            place if place < self.rare_place() => self.by_input.row(context)[place as usize],
            _ => std::array::from_fn(|k| self.parameters.inputs.own_share(context, INPUT_WRITERS + k, symbol)),
        }
    }

    #[inline(always)]
    pub fn weights(&self, context: u32) -> [f64; 2] {
        self.rows[context as usize].1
    }

    /// The context that serves an [`output_key`].
    #[inline(always)]
    pub fn history(&self, key: Key) -> u32 {
        self.parameters.outputs.find(key)
    }

    /// For each writer.
    #[inline(always)]
    pub fn priors(&self, history: u32, symbol: u32) -> [f64; WRITERS] {
        let (row, place) = (self.by_output.row(history), self.place(symbol));
        if place < self.rare_place() { row[place as usize] } else { self.rare_priors(history, symbol) }
    }

    fn rare_priors(&self, history: u32, symbol: u32) -> [f64; WRITERS] {
        if self.copy_only.contains(&symbol) {
            return [0.0; WRITERS];
        }
        let uniform = self.by_output.row(history)[self.common.count()];
        std::array::from_fn(|writer| self.parameters.outputs.own_share(history, writer, symbol) + uniform[writer])
    }

    /// Draws a symbol, or `None` if it is to be any of the alphabet's, evenly.
    pub fn draw(&self, writer: usize, input: Key, history: Key, mut uniform: impl FnMut() -> f64) -> Option<u32> {
        let ContextParameters { inputs, outputs } = &self.parameters;
        let own = (writer != UNRELATED).then(|| inputs.draw(inputs.find(input), INPUT_WRITERS + writer, &mut uniform));
        own.flatten().or_else(|| outputs.draw(outputs.find(history), writer, &mut uniform))
    }
}

fn common_symbols(outputs: &Tree, room: usize) -> Result<Common> {
    let entries = || (0..WRITERS).flat_map(|writer| outputs.entries_of(0, writer));
    let drawn = SymbolSet::of(entries().map(|entry| std::slice::from_ref(&entry.symbol)))?;
    let mut counts = memory::collect(drawn.symbols().iter().map(|&symbol| (0.0, symbol)))?;
    entries().for_each(|entry| counts[drawn.id(entry.symbol) as usize].0 += entry.count);
    counts.sort_unstable_by(|a: &(f64, u32), b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    let mut wanted = COVERAGE * counts.iter().map(|item| item.0).sum::<f64>();
    let needed = counts.iter().take(MOST_COMMON.min(room)).take_while(|item| {
        wanted -= item.0;
        wanted + item.0 > 0.0
    });
    let ranked = memory::collect(needed.map(|item| item.1))?;
    let symbols = SymbolSet::of([&ranked[..]].into_iter())?;
    let mut places = memory::filled(ranked.len() + 1, ranked.len() as u32)?;
    ranked.iter().zip(0..).for_each(|(&symbol, place)| places[symbols.id(symbol) as usize] = place);
    Ok(Common { symbols, places })
}

fn move_table(inputs: &Tree) -> Result<Vec<[f64; ARCS]>> {
    let mut table: Vec<[f64; ARCS]> = memory::with_capacity(inputs.contexts.len())?;
    for ((id, context), key) in (0..).zip(&inputs.contexts).zip(inputs.keys.keys()) {
        let mut arcs = table.get(context.parent as usize).copied().unwrap_or(PRIOR);
        for state in 0..OPEN.len() {
            let (moves, weight) =
                (&mut arcs[FIRST[state]..][..OPEN[state]], inputs.slots[inputs.slot(id, state)].weight);
            moves.iter_mut().for_each(|p| *p *= weight);
            inputs.entries_of(id, state).for_each(|entry| moves[entry.symbol as usize] += entry.share);
            if matches!(key[0], AT_END | NULL_INPUT) {
                let needs_input = |(kind, _): &(usize, &mut f64)| !matches!(*kind, COPY | INSERT | STRAY);
                moves.iter_mut().enumerate().filter(needs_input).for_each(|(_, p)| *p = 0.0);
                let total: f64 = moves.iter().sum();
                moves.iter_mut().for_each(|p| *p /= total);
            }
        }
        table.push(arcs);
    }
    Ok(table)
}
