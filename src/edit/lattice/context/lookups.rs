//! What the context model's arcs need from each position of some pairs.
//!
//! Each pass takes a position of every lane at a time and has no branch, so that its cache misses overlap. A second look
//! puts right whatever a rare symbol touches.

use crate::edit::context::arcs::ContextArcs;
use crate::edit::context::filter::mark;
use crate::edit::context::moves::*;
use crate::edit::context::places::{BORDER_PLACE, Found, Places, RARE, UNKNOWN};
use crate::edit::lattice::group::{Side, Strings, table};
use crate::error::Result;
use crate::memory;

/// How many rows of a lone pair are fetched early. Those of a group are fetched as each row before them is reached.
const ROWS_FETCHED: usize = 16;

/// One side's symbols and places. Position 0 is the border before the string, after the margin.
#[derive(Default)]
pub(in crate::edit::lattice) struct Spelling {
    /// As [`as_double`] gives them.
    pub symbols: Vec<f64>,
    pub places: Vec<u8>,
    has_rare: bool,
}

#[derive(Default)]
pub(in crate::edit::lattice) struct Lookups {
    pub inputs: Spelling,
    pub outputs: Spelling,
    /// By row.
    pub contexts: Vec<Found>,
    /// By column: where its symbol is in a row of shares, and the one before it in a row of factors. A rare symbol reads as
    /// one without parameters.
    pub offsets: [Vec<u8>; 2],
    pub priors: [Vec<f64>; WRITERS],
    /// How much of each of those is in use.
    pub length: usize,
    /// If either side has a rare symbol: each row's words of the filters, and the mark of each place of the output.
    pub words: Vec<[u64; 2]>,
    pub marks: Vec<u64>,
}

/// Signed numbers convert faster.
#[inline(always)]
pub(super) fn as_double(symbol: u32) -> f64 {
    symbol.cast_signed().into()
}

pub(super) fn as_symbol(double: f64) -> u32 {
    (double as i32).cast_unsigned()
}

type Spelled<'a, const L: usize> = (&'a [[f64; L]], &'a [[u8; L]]);

impl Spelling {
    /// Returns the tables, margins included. Two borders follow each string, and after those it may run on.
    #[inline(always)]
    fn fill<const L: usize>(
        &mut self,
        (side, places): (&Side<L>, &Places),
        (before, after): (usize, usize),
    ) -> Result<Spelled<'_, L>> {
        let (longest, place_of, border) = (side.longest(), places.lookup(), as_double(BORDER));
        let length = before + 1 + longest + 2 + after;
        let (symbols, places) =
            (table(&mut self.symbols, length, border)?, table(&mut self.places, length, BORDER_PLACE)?);
        for position in (0..=before).chain(before + 1 + longest..length) {
            (symbols[position], places[position]) = ([border; L], [BORDER_PLACE; L]);
        }
        let (strings, mut has_rare) = (side.running_on(longest), false);
        for (position, (symbols, places)) in
            symbols[before + 1..][..longest].iter_mut().zip(&mut places[before + 1..]).enumerate()
        {
            for lane in 0..L {
                (symbols[lane], places[lane]) = (as_double(strings[lane][position]), place_of(strings[lane][position]));
                has_rare |= places[lane] == RARE;
            }
        }
        for lane in 0..L {
            let end = before + 1 + side.lengths[lane] as usize;
            for position in end..end + 2 {
                (symbols[position][lane], places[position][lane]) = (border, BORDER_PLACE);
            }
        }
        self.has_rare = has_rare;
        Ok((symbols, places))
    }
}

impl Lookups {
    #[inline(always)]
    pub fn fill<const L: usize>(&mut self, model: &ContextArcs, pairs: &Strings<L>, margin: usize) -> Result<()> {
        self.fill_rows(model, pairs, margin)?;
        self.fill_columns(model, &pairs.outputs, margin)?;
        if self.has_rare() || !model.copy_only.is_empty() {
            self.mend(model, pairs, margin);
        }
        if self.has_rare() {
            self.fill_filters(model, (margin + pairs.inputs.longest() + 1) * L, L)?;
        }
        Ok(())
    }

    #[inline(always)]
    pub fn has_rare(&self) -> bool {
        self.inputs.has_rare || self.outputs.has_rare
    }

    /// A position has `stride` items.
    #[inline(never)]
    fn fill_filters(&mut self, model: &ContextArcs, rows: usize, stride: usize) -> Result<()> {
        memory::grow(&mut self.words, rows, [0; 2])?;
        for (words, &next) in self.words[..rows].iter_mut().zip(&self.inputs.symbols[stride..]) {
            *words = model.filters.each_ref().map(|filter| filter.word(as_symbol(next)));
        }
        memory::grow(&mut self.marks, self.length + stride, 0)?;
        let symbols = &self.outputs.symbols[..self.length + stride];
        self.marks.iter_mut().zip(symbols).for_each(|(bit, &symbol)| *bit = mark(as_symbol(symbol)));
        Ok(())
    }

    #[inline(always)]
    fn fill_rows<const L: usize>(&mut self, model: &ContextArcs, pairs: &Strings<L>, margin: usize) -> Result<()> {
        let (symbols, places) = self.inputs.fill((&pairs.inputs, &model.input_places), (margin, 0))?;
        let (longest, find) = (pairs.inputs.longest(), model.finder.lookup());
        // The row after each is fetched ahead, and one left over could be another model's.
        self.contexts.truncate((margin + longest + 1) * L);
        let (padding, contexts) = table::<_, L>(&mut self.contexts, margin + longest + 1, [0; 2])?.split_at_mut(margin);
        padding.fill([[0; 2]; L]);
        let (symbols, places) = (&symbols[margin..][..longest + 3], &places[margin..][..longest + 3]);
        for (i, contexts) in contexts[..longest].iter_mut().enumerate() {
            for lane in 0..L {
                let class = if symbols[i + 1][lane] == symbols[i][lane] { DOUBLED } else { SINGLE };
                contexts[lane] = find(class, [places[i + 1][lane], places[i + 2][lane], places[i][lane]]);
            }
        }
        contexts[longest] = [[0; 2]; L];
        for lane in 0..L {
            let (end, class) =
                (pairs.inputs.lengths[lane] as usize, if pairs.input(lane).is_some() { AT_END } else { NULL_INPUT });
            let before = |distance: usize| places[end.saturating_sub(distance)][lane];
            contexts[end][lane] = find(class, [before(0), before(1), before(2)]);
        }
        contexts
            .as_flattened()
            .iter()
            .take(if L == 1 { ROWS_FETCHED } else { L })
            .for_each(|&found| model.prefetch(found));
        Ok(())
    }

    #[inline(always)]
    fn fill_columns<const L: usize>(&mut self, model: &ContextArcs, outputs: &Side<L>, margin: usize) -> Result<()> {
        let (_, places) = self.outputs.fill((outputs, &model.output_places), (margin, margin))?;
        let (length, priors_of) = (places.len() - 2, model.prior_lookup());
        self.length = length * L;
        let ([shares, factors], [substituted, inserted, unrelated]) = (&mut self.offsets, &mut self.priors);
        let (shares, factors) = (table::<_, L>(shares, length, 0)?, table::<_, L>(factors, length, 0)?);
        let (substituted, inserted) = (table::<_, L>(substituted, length, 0.0)?, table::<_, L>(inserted, length, 0.0)?);
        let unrelated = table::<_, L>(unrelated, length, 0.0)?;
        for j in 0..length {
            let (earlier, last, own) = (&places[j.saturating_sub(1)], &places[j], &places[j + 1]);
            for lane in 0..L {
                [substituted[j][lane], inserted[j][lane], unrelated[j][lane]] =
                    priors_of([last[lane], earlier[lane]], own[lane]);
            }
        }
        for j in 0..length {
            (shares[j], factors[j]) =
                (places[j + 1].map(|place| place.max(UNKNOWN) * 2), places[j].map(|place| place * EDITS.len() as u8));
        }
        Ok(())
    }

    #[inline(never)]
    fn mend<const L: usize>(&mut self, model: &ContextArcs, pairs: &Strings<L>, margin: usize) {
        for lane in 0..L {
            let at = |position: usize| (margin + position) * L + lane;
            let is_rare = |places: &[u8], last: usize| (last.saturating_sub(2)..=last).any(|k| places[at(k)] == RARE);
            let (rows, output) = (pairs.inputs.lengths[lane] as usize, pairs.outputs.string(lane));
            for i in (0..=rows).take_while(|_| self.inputs.has_rare) {
                if is_rare(&self.inputs.places, if i < rows { i + 2 } else { i }) {
                    self.contexts[at(i)] = model.found(model.context(input_key(pairs.input(lane), i)));
                }
            }
            for (j, &symbol) in output.iter().enumerate() {
                if is_rare(&self.outputs.places, j + 1) || model.copy_only.contains(&symbol) {
                    let priors = model.priors(model.history(history(output, j)), symbol);
                    self.priors.iter_mut().zip(priors).for_each(|(all, prior)| all[at(j)] = prior);
                }
            }
            // A string that runs on must not take the weights at the rare place for priors.
            for j in (output.len()..pairs.outputs.longest()).take_while(|_| self.outputs.has_rare) {
                self.priors.iter_mut().for_each(|all| all[at(j)] = 0.0);
            }
        }
    }
}
