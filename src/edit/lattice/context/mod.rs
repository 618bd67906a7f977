//! The context model as a [`Kind`]. [`cell`] has the recurrence; this file finds its arcs, which are those out of a cell.

mod cell;
mod lookups;
pub(super) mod tally;

use std::ops::Range;

pub(super) use self::cell::MASSES;
use self::cell::{CellArcs, Crossing, DELETED, Posteriors, REPEATED, RowArcs};
use self::lookups::{Lookups, as_double, as_symbol};
use super::group::Strings;
use super::kind::{CellsOf, Flow, Kind, load};
use super::place::{Place, W};
use crate::edit::context::arcs::{CELL_COST, ContextArcs};
use crate::edit::context::moves::*;
use crate::edit::context::parameters::BITS_PER_STEP;
use crate::edit::context::places::{RARE, set_bits};
use crate::error::Result;
use crate::simd::math::Floats;
use crate::simd::slices::{Window, two_by_lane};
use crate::simd::*;

pub(super) struct Rows<'a, V> {
    model: &'a ContextArcs,
    lookups: &'a Lookups,
    place: Place,
    arcs: RowArcs<V>,
    /// What the first two writers give to their priors.
    weights: [V; 2],
    shares: [&'a Window; W],
    factors: [&'a Window; W],
    /// These are by column, and equally long.
    offsets: [&'a [u8]; 2],
    priors: [&'a [f64]; WRITERS],
    outputs: &'a [f64],
}

impl Kind<MASSES> for ContextArcs {
    const DIAGONAL: Range<usize> = 0..DELETED;
    const DOWN: Range<usize> = DELETED..REPEATED;
    const RIGHT: Range<usize> = REPEATED..MASSES;
    const CELL_COST: usize = CELL_COST;

    type Lookups = Lookups;
    type Rows<'a, V: 'static> = Rows<'a, V>;
    type Crossing = Crossing;
    type Sums<V> = [V; ARCS];
    type Posteriors = Posteriors;

    #[inline(always)]
    fn look_up<const L: usize>(&self, pairs: &Strings<L>, margin: usize, lookups: &mut Lookups) -> Result<()> {
        lookups.fill(self, pairs, margin)
    }

    #[inline(always)]
    fn rows<'a, S: Simd, V: Floats<S>>(&'a self, simd: S, lookups: &'a Lookups, place: Place) -> Rows<'a, V> {
        let (contexts, next) = (place.rows(&lookups.contexts), place.ahead(1).rows(&lookups.inputs.places));
        place.level_rows(1, &lookups.contexts).iter().for_each(|&found| self.prefetch(found));
        let (all, shares_at) = (self.parameters.moves.as_slice(), self.by_input.lookup());
        let (mut found, mut weights) = ([&[][..]; W], [&[][..]; W]);
        let (mut shares, mut factors) = ([shares_at(contexts[0][1]); W], [self.factor_row(next[0]); W]);
        for lane in 0..W {
            let [context, start] = contexts[lane];
            (found[lane], shares[lane], factors[lane]) =
                (&all[context as usize].0, shares_at(start), self.factor_row(next[lane]));
            weights[lane] = &shares[lane][2 * usize::from(RARE)..];
        }
        let (mut moves, mut symbols) = ([V::splat(simd, 0.0); ARCS], [V::splat(simd, 0.0); 3]);
        for pair in 0..ARCS / 2 {
            [moves[2 * pair], moves[2 * pair + 1]] = two_by_lane(simd, found, 2 * pair);
        }
        for (k, symbol) in symbols.iter_mut().enumerate() {
            *symbol = V::from_slice(simd, &place.ahead((k + 1) % 3).rows(&lookups.inputs.symbols));
        }
        // This is the rule of `ContextArcs::moves`, for all lanes at once.
        let unusable = moves[SWAP].only_where(symbols[1].simd_eq(as_double(BORDER)));
        (moves[COPY], moves[SWAP]) = (moves[COPY] + unusable, moves[SWAP] - unusable);
        let (Lookups { offsets: [a, b], priors: [c, d, e], outputs, .. }, length) = (lookups, lookups.length);
        Rows {
            model: self,
            lookups,
            place,
            arcs: RowArcs { moves, symbols },
            weights: two_by_lane(simd, weights, 0),
            shares,
            factors,
            offsets: [&a[..length], &b[..length]],
            priors: [&c[..length], &d[..length], &e[..length]],
            outputs: &outputs.symbols[place.stride()..][..length],
        }
    }

    #[inline(always)]
    fn gather<S: Simd, V: Floats<S>>(simd: S, rows: &Rows<V>, first: Place, crossings: &mut [Crossing]) {
        for (j, crossing) in crossings.iter_mut().enumerate() {
            let column = first.ahead(j);
            *crossing = crossing_of(simd, rows, column, (own_shares(simd, rows, column), factors(simd, rows, column)));
        }
        if !rows.lookups.has_rare() {
            return;
        }
        let words = rows.place.rows(&rows.lookups.words);
        for (j, crossing) in crossings.iter_mut().enumerate() {
            let column = first.ahead(j);
            let (lasts, written) = (column.columns(&rows.lookups.marks), column.ahead(1).columns(&rows.lookups.marks));
            let mut hits = [0; 2];
            for lane in 0..W {
                hits[0] |= u64::from(words[lane][0] & written[lane] != 0) << lane;
                hits[1] |= u64::from(words[lane][1] & lasts[lane] != 0) << lane;
            }
            if hits != [0; 2] {
                let mut own_shares = own_shares(simd, rows, column);
                find_rare(rows.model, rows.lookups, (rows.place, column, hits), &mut own_shares, &mut crossing.factors);
                *crossing = crossing_of(simd, rows, column, (own_shares, crossing.factors));
            }
        }
    }

    #[inline(always)]
    fn forward<S: Simd, V: Floats<S>>(cells: &CellsOf<Self, V, MASSES>, inflow: &Flow<V, MASSES>) -> [V; MASSES] {
        arcs_out_of(cells).forward(inflow)
    }

    #[inline(always)]
    fn cut_off<S: Simd, V: Floats<S>>(
        cells: &CellsOf<Self, V, MASSES>,
        Flow { diagonal, above, left }: &Flow<V, MASSES>,
    ) -> Option<[V::Mask; 3]> {
        if cells.rows.model.copy_only.is_empty() {
            return None;
        }
        Some([
            arcs_out_of(cells).live_diagonal(diagonal).simd_eq(0.0),
            is_empty(&above[Self::DOWN]),
            is_empty(&left[Self::RIGHT]),
        ])
    }

    fn bits_per_step(&self) -> f64 {
        BITS_PER_STEP
    }

    #[inline(always)]
    fn no_sums<S: Simd, V: Floats<S>>(weights: V) -> [V; ARCS] {
        [V::splat(weights.token(), 0.0); ARCS]
    }

    #[inline(always)]
    fn backward<S: Simd, V: Floats<S>>(
        cells: &CellsOf<Self, V, MASSES>,
        inflow: &Flow<V, MASSES>,
        beta: &[V; MASSES],
        (sums, posteriors): (&mut [V; ARCS], &mut Posteriors),
    ) -> (Flow<V, MASSES>, V) {
        arcs_out_of(cells).backward((inflow, beta), sums, posteriors)
    }
}

#[inline(always)]
fn is_empty<S: Simd, V: Floats<S>>(masses: &[V]) -> V::Mask {
    let mut sum = masses[0];
    for &mass in &masses[1..] {
        sum += mass;
    }
    sum.simd_eq(0.0)
}

#[inline(always)]
fn arcs_out_of<'a, S: Simd, V: Floats<S>>(cells: &CellsOf<'a, '_, ContextArcs, V, MASSES>) -> CellArcs<'a, V> {
    let (Rows { arcs, priors, outputs, .. }, Crossing { writes, factors, scales }) = (cells.rows, cells.crossing);
    let simd = arcs.symbols[0].token();
    let unrelated = V::from_slice(simd, cells.column.columns(priors[UNRELATED]));
    CellArcs {
        row: arcs,
        symbol: V::from_slice(simd, cells.column.columns(outputs)),
        writes: [writes[SUBSTITUTED].load(simd), writes[INSERTED].load(simd), unrelated],
        factors: load(simd, factors, 0..EDITS.len()),
        scales: load(simd, scales, 0..EDITS.len()),
    }
}

#[inline(always)]
fn own_shares<S: Simd, V: Floats<S>>(simd: S, rows: &Rows<V>, column: Place) -> [Stored; 2] {
    let (written, mut shares) = (column.columns(rows.offsets[0]), [&[][..]; W]);
    for lane in 0..W {
        shares[lane] = &rows.shares[lane][usize::from(written[lane])..];
    }
    let [substituted, inserted] = two_by_lane::<S, V>(simd, shares, 0);
    [Stored::of(substituted), Stored::of(inserted)]
}

#[inline(always)]
fn factors<S: Simd, V: Floats<S>>(simd: S, rows: &Rows<V>, column: Place) -> [Stored; EDITS.len()] {
    let (lasts, mut factors) = (column.columns(rows.offsets[1]), [&[][..]; W]);
    for lane in 0..W {
        factors[lane] = &rows.factors[lane][usize::from(lasts[lane])..];
    }
    let ([a, b], [c, _]) = (two_by_lane::<S, V>(simd, factors, 0), two_by_lane::<S, V>(simd, factors, 2));
    [Stored::of(a), Stored::of(b), Stored::of(c)]
}

#[inline(always)]
fn crossing_of<S: Simd, V: Floats<S>>(
    simd: S,
    rows: &Rows<V>,
    column: Place,
    (mut writes, factors): ([Stored; 2], [Stored; EDITS.len()]),
) -> Crossing {
    for writer in 0..writes.len() {
        let prior = V::from_slice(simd, column.columns(rows.priors[writer]));
        writes[writer] = Stored::of(prior.mul_add(rows.weights[writer], writes[writer].load::<S, V>(simd)));
    }
    Crossing { writes, factors, scales: rows.arcs.scales(&factors) }
}

/// Puts right the lanes of one cell that have a symbol without a place in the tables, of those that each filter passed.
#[inline(never)]
fn find_rare(
    model: &ContextArcs,
    Lookups { inputs, outputs, contexts, .. }: &Lookups,
    (row, column, hits): (Place, Place, [u64; 2]),
    own_shares: &mut [Stored; 2],
    factors: &mut [Stored; EDITS.len()],
) {
    for lane in set_bits(hits[0]) {
        let written = column.ahead(1).column_index(lane);
        if outputs.places[written] == RARE {
            let found = model.own_shares(contexts[row.row_index(lane)][0], as_symbol(outputs.symbols[written]));
            own_shares.iter_mut().zip(found).for_each(|(lanes, share)| lanes.0[lane] = share);
        }
    }
    for lane in set_bits(hits[1]) {
        let (next, last) = (row.ahead(1).row_index(lane), column.column_index(lane));
        if inputs.places[next] == RARE || outputs.places[last] == RARE {
            let found = model.rare_factors(as_symbol(inputs.symbols[next]), as_symbol(outputs.symbols[last]));
            factors.iter_mut().zip(found).for_each(|(lanes, factor)| lanes.0[lane] = factor);
        }
    }
}
