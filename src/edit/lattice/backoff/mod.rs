//! The backoff model as a [`Kind`]. [`cell`] has the recurrence; this file finds its arcs. It also has faster sweeps
//! of its own for the usual cases: [`short`], [`tiles`] and [`single`].
//!
//! A cell's arcs are those into it, so tables by position start with a place for the symbol before the string.

mod cell;
mod ids;
mod patch;
pub(super) mod short;
pub(super) mod single;
pub(super) mod tally;
pub(super) mod tiles;

use std::ops::Range;

use self::cell::{CellArcs, Inflow, Mass, RowSums, Transitions, matched};
use super::group::{Strings, table};
use super::kind::{CellsOf, Flow, Kind};
use super::place::{Place, W};
use crate::edit::arcs::{Arcs, START_ARC};
use crate::error::Result;
use crate::simd::math::Floats;
use crate::simd::*;

/// Those of a [`Mass`], in its order.
pub(super) const MASSES: usize = 2;

#[derive(Default)]
pub(super) struct Lookups {
    row_ids: Vec<u32>,
    deletes: Vec<f64>,
    inserts: Vec<f64>,
    column_ids: Vec<u32>,
    insertions: Vec<f64>,
    has_unseen_output: bool,
    /// Whether the diagonal arcs can simply be read from their table. If not, the symbols are here to be compared.
    is_plain: bool,
    symbols: [Vec<Option<u32>>; 2],
}

pub(super) struct Rows<'a, V> {
    arcs: &'a Arcs,
    lookups: &'a Lookups,
    place: Place,
    insertions: &'a [f64],
    transitions: Transitions<V>,
    /// Of the symbol that each row has just read.
    delete: V,
    /// Before the symbol after that.
    insert: V,
}

impl Kind<MASSES> for Arcs {
    const DIAGONAL: Range<usize> = 0..2;
    const DOWN: Range<usize> = 1..2;
    const RIGHT: Range<usize> = 1..2;
    const CELL_COST: usize = 1;

    type Lookups = Lookups;
    type Rows<'a, V: 'static> = Rows<'a, V>;
    /// The diagonal arc.
    type Crossing = Stored;
    /// Of the diagonal arc, weighted.
    type Posteriors = Stored;
    /// With the weights.
    type Sums<V> = (RowSums<V>, V);

    #[inline(always)]
    fn look_up<const L: usize>(&self, pairs: &Strings<L>, margin: usize, lookups: &mut Lookups) -> Result<()> {
        let (rows, columns) = (self.row_lookup(), self.column_lookup());
        let (row_ids, inputs_seen) = pairs.inputs.look_up((margin + 1, 1), (0, rows), &mut lookups.row_ids)?;
        // The margins have the column that nothing can be drawn for.
        let (column_ids, outputs_seen) =
            pairs.outputs.look_up((margin + 1, margin), (columns.unseen() + 1, columns), &mut lookups.column_ids)?;
        let by_column = self.insertions.as_slice();
        let deletes = table::<_, L>(&mut lookups.deletes, row_ids.len(), 0.0)?;
        let inserts = table::<_, L>(&mut lookups.inserts, row_ids.len(), 0.0)?;
        for ((ids, deletes), inserts) in row_ids.iter().zip(deletes).zip(&mut *inserts) {
            *deletes = ids.map(|id| self.delete(id));
            *inserts = ids.map(|id| self.insert(id));
        }
        for lane in 0..L {
            inserts[margin + 1 + pairs.inputs.lengths[lane] as usize][lane] = self.insert_at_end;
        }
        for (ids, insertions) in column_ids.iter().zip(table::<_, L>(&mut lookups.insertions, column_ids.len(), 0.0)?) {
            *insertions = std::array::from_fn(|lane| by_column[ids[lane] as usize]);
        }
        lookups.has_unseen_output = !outputs_seen;
        lookups.is_plain = inputs_seen && outputs_seen && self.diagonals().is_some();
        if lookups.is_plain { Ok(()) } else { keep_symbols(pairs, margin, &mut lookups.symbols) }
    }

    #[inline(always)]
    fn rows<'a, S: Simd, V: Floats<S>>(&'a self, simd: S, lookups: &'a Lookups, place: Place) -> Rows<'a, V> {
        Rows {
            arcs: self,
            lookups,
            place,
            insertions: &lookups.insertions,
            transitions: Transitions::new(simd, self),
            delete: V::from_slice(simd, &place.rows(&lookups.deletes)),
            insert: V::from_slice(simd, &place.ahead(1).rows(&lookups.inserts)),
        }
    }

    #[inline(always)]
    fn gather<S: Simd, V: Floats<S>>(
        simd: S,
        &Rows { arcs, lookups, place, .. }: &Rows<V>,
        first: Place,
        diagonals: &mut [Stored],
    ) {
        if let Some((table, width)) = arcs.diagonals() {
            let (ids, mut table_rows) = (place.rows(&lookups.row_ids), [&table[..width]; W]);
            for lane in 0..W {
                table_rows[lane] = &table[ids[lane] as usize * width..][..width];
            }
            for (j, diagonal) in diagonals.iter_mut().enumerate() {
                let ids = first.ahead(j).columns(&lookups.column_ids);
                *diagonal = Stored::of(V::from_fn(simd, |lane| table_rows[lane][ids[lane] as usize]));
            }
        }
        if !lookups.is_plain {
            gather_slowly(arcs, lookups, (place, first), diagonals);
        }
        for lane in 0..W {
            if let Some(diagonal) = first.to_start(lane).and_then(|ahead| diagonals.get_mut(ahead)) {
                diagonal.0[lane] = START_ARC;
            }
        }
    }

    #[inline(always)]
    fn forward<S: Simd, V: Floats<S>>(cells: &CellsOf<Self, V, MASSES>, inflow: &Flow<V, MASSES>) -> [V; MASSES] {
        let (arcs, inflow) = entering(cells, inflow);
        let Mass { keep, edit } = cells.rows.transitions.forward(&arcs, &inflow);
        [keep, edit]
    }

    #[inline(always)]
    fn cut_off<S: Simd, V: Floats<S>>(
        cells: &CellsOf<Self, V, MASSES>,
        inflow: &Flow<V, MASSES>,
    ) -> Option<[V::Mask; 3]> {
        if !cells.rows.lookups.has_unseen_output {
            return None;
        }
        let (CellArcs { diagonal, delete, insert }, _) = entering(cells, inflow);
        Some([diagonal.simd_eq(0.0), delete.simd_eq(0.0), insert.simd_eq(0.0)])
    }

    fn bits_per_step(&self) -> f64 {
        -self.least_step.log2()
    }

    #[inline(always)]
    fn no_sums<S: Simd, V: Floats<S>>(weights: V) -> (RowSums<V>, V) {
        (RowSums::new(V::splat(weights.token(), 0.0)), weights)
    }

    #[inline(always)]
    fn backward<S: Simd, V: Floats<S>>(
        cells: &CellsOf<Self, V, MASSES>,
        inflow: &Flow<V, MASSES>,
        &[keep, edit]: &[V; MASSES],
        ((sums, weights), posterior): (&mut (RowSums<V>, V), &mut Stored),
    ) -> (Flow<V, MASSES>, V) {
        let (arcs, inflow) = entering(cells, inflow);
        let beta = cells.rows.transitions.beta(Mass { keep, edit });
        let Inflow { diagonal, above, left } = cells.rows.transitions.backward(&arcs, inflow.diagonal.keep, beta, sums);
        let written = sums.add_edits(&arcs, &inflow, [beta.edit, beta.edited]);
        *posterior = Stored::of(written.diagonal * *weights);
        (Flow { diagonal: [diagonal.keep, diagonal.edit], above: [above; 2], left: [left; 2] }, written.insert)
    }
}

#[inline(always)]
fn entering<S: Simd, V: Floats<S>>(
    cells: &CellsOf<Arcs, V, MASSES>,
    &Flow { diagonal: [keep, edit], above: [_, above], left: [_, left] }: &Flow<V, MASSES>,
) -> (CellArcs<V>, Inflow<V>) {
    let (&Rows { insertions, delete, insert, .. }, simd) = (cells.rows, keep.token());
    let insert = insert * V::from_slice(simd, cells.column.columns(insertions));
    let (arc, diagonal) = matched(cells.crossing.load(simd), Mass { keep, edit });
    (CellArcs { diagonal: arc, delete, insert }, Inflow { diagonal, above, left })
}

#[inline(never)]
fn keep_symbols<const L: usize>(pairs: &Strings<L>, margin: usize, kept: &mut [Vec<Option<u32>>; 2]) -> Result<()> {
    let mut sides = [&pairs.inputs, &pairs.outputs].into_iter().zip(kept);
    sides.try_for_each(|(side, kept)| side.spread((margin + 1, margin), (None, Some), kept).map(drop))
}

/// Completes the diagonal arcs, when the parameters are sparse or a symbol is unseen.
#[inline(never)]
fn gather_slowly(
    arcs: &Arcs,
    Lookups { row_ids, column_ids, symbols: [inputs, outputs], .. }: &Lookups,
    (rows, first): (Place, Place),
    diagonals: &mut [Stored],
) {
    let (ids, read, is_sparse) = (rows.rows(row_ids), rows.rows(inputs), arcs.diagonals().is_none());
    for (j, Stored(diagonal)) in diagonals.iter_mut().enumerate() {
        let (columns, written) = (first.ahead(j).columns(column_ids), first.ahead(j).columns(outputs));
        for lane in 0..W {
            if is_sparse {
                diagonal[lane] = arcs.substitute(ids[lane], columns[lane]);
            }
            if read[lane] == written[lane] && read[lane].is_some() {
                diagonal[lane] = arcs.with_copy(ids[lane], diagonal[lane]);
            }
        }
    }
}
