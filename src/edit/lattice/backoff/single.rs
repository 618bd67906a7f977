//! The sweep for one short pair, a cell at a time. It has next to nothing to set up, which is what counts there.

use fearless_simd::f64x2;

use super::cell::{CellArcs, Inflow, Mass, Transitions, matched};
use crate::edit::arcs::Arcs;
use crate::edit::lattice::{PLAIN_LENGTH, Pair, START, START_EXPONENT, TRUSTED};
use crate::simd::math::ln_scaled;
use crate::simd::real::{Real, Scalar};
use crate::simd::*;

const LONGEST_OUTPUT: usize = 96;

#[derive(Clone, Copy, Default)]
struct Column {
    symbol: u32,
    id: u32,
    insertion: f64,
    /// The cell of the last row done.
    mass: Mass<f64>,
}

/// The log-probability, unless the pair is too long for this sweep or too improbable for plain doubles.
#[inline]
pub(in crate::edit::lattice) fn score(level: SimdLevel, arcs: &Arcs, pair: Pair) -> Option<f64> {
    if pair.output.len() > LONGEST_OUTPUT || pair.input.len() > PLAIN_LENGTH {
        return None;
    }
    // Clearing room for the longest output would be a tenth of a word's time.
    let (mut word, mut phrase, mut line);
    let columns: &mut [Column] = match pair.output.len() {
        ..=12 => {
            word = [Column::default(); 12];
            &mut word
        }
        13..=40 => {
            phrase = [Column::default(); 40];
            &mut phrase
        }
        _ => {
            line = [Column::default(); LONGEST_OUTPUT];
            &mut line
        }
    };
    vectorized!(level.narrow(), simd => score_with(simd, arcs, pair, columns))
}

#[inline(always)]
fn score_with<S: Simd>(simd: S, arcs: &Arcs, Pair { input, output, .. }: Pair, columns: &mut [Column]) -> Option<f64> {
    let transitions = Transitions::<Scalar<S>>::new(simd, arcs);
    let (row_lookup, column_lookup, table) = (arcs.row_lookup(), arcs.column_lookup(), arcs.diagonals());
    let insert_before = |i: usize| input.get(i).map_or(arcs.insert_at_end, |&x| arcs.insert(row_lookup.id(x)));

    let columns = &mut columns[..output.len()];

    let mut first = transitions.start(Scalar::of(simd, START));
    let (mut left, insert, mut all_seen) = (first, insert_before(0), true);
    for (column, &symbol) in columns.iter_mut().zip(output) {
        let id = column_lookup.id(symbol);
        let insertion = arcs.insertions[id as usize];
        left = transitions.border(left.edit * Scalar::of(simd, insert * insertion));
        *column = Column { symbol, id, insertion, mass: Mass { keep: left.keep.0, edit: left.edit.0 } };
        all_seen &= id < column_lookup.unseen();
    }
    for (i, &symbol) in input.iter().enumerate() {
        let row = row_lookup.id(symbol);
        let (delete, insert) = (Scalar::of(simd, arcs.delete(row)), Scalar::of(simd, insert_before(i + 1)));
        let mut diagonal = first;
        first = transitions.border(first.edit * delete);
        left = first;
        // A macro, as a closure would not be inlined into both of its uses.
        macro_rules! sweep_row {
            (|$column:ident| $diagonal_arc:expr) => {
                for $column in columns.iter_mut() {
                    let above =
                        Mass { keep: Scalar::of(simd, $column.mass.keep), edit: Scalar::of(simd, $column.mass.edit) };
                    let (arc, matched) = matched(Scalar::of(simd, $diagonal_arc), diagonal);
                    left = transitions.forward(
                        &CellArcs { diagonal: arc, delete, insert: insert * Scalar::of(simd, $column.insertion) },
                        &Inflow { diagonal: matched, above: above.edit, left: left.edit },
                    );
                    ($column.mass, diagonal) = (Mass { keep: left.keep.0, edit: left.edit.0 }, above);
                }
            };
        }
        if let Some((table, width)) = table.filter(|_| all_seen && row < row_lookup.unseen()) {
            let table = &table[row as usize * width..][..width];
            sweep_row!(|column| table[column.id as usize]);
        } else {
            sweep_row!(|column| {
                let arc = table.map_or_else(
                    || arcs.substitute(row, column.id),
                    |(table, width)| table[row as usize * width + column.id as usize],
                );
                if column.symbol == symbol { arcs.with_copy(row, arc) } else { arc }
            });
        }
    }
    if left.keep.0 >= TRUSTED {
        Some(ln_scaled(f64x2::splat(simd, left.keep.0), f64x2::splat(simd, -START_EXPONENT))[0])
    } else {
        None
    }
}
