//! Looks up the diagonal arcs of a vector of rows, ahead of the arithmetic.

use crate::edit::arcs::Arcs;

/// Sets `diagonals[k]` to the arcs between `rows` and `columns(k)`. Lanes with an unseen symbol then need
/// [`mark_same`], and so do all lanes unless this returns true.
#[inline(always)]
pub(super) fn gather<'a, const W: usize>(
    arcs: &Arcs,
    rows: &[u32; W],
    columns: impl Iterator<Item = &'a [u32; W]>,
    diagonals: &mut [[f64; W]],
) -> bool {
    let Some((table, width)) = arcs.diagonals() else {
        for (diagonal, columns) in diagonals.iter_mut().zip(columns) {
            *diagonal = std::array::from_fn(|lane| arcs.substitute(rows[lane], columns[lane]));
        }
        return false;
    };
    let rows: [_; W] = std::array::from_fn(|lane| &table[rows[lane] as usize * width..][..width]);
    for (diagonal, columns) in diagonals.iter_mut().zip(columns) {
        *diagonal = std::array::from_fn(|lane| rows[lane][columns[lane] as usize]);
    }
    true
}

/// Marks, in one lane, the arcs where `output` has the `symbol` that the row has read.
#[inline]
pub(super) fn mark_same<const W: usize>(
    arcs: &Arcs,
    (symbol, row): (u32, u32),
    output: &[u32],
    lane: usize,
    diagonals: &mut [[f64; W]],
) {
    for (diagonal, _) in diagonals.iter_mut().zip(output).filter(|(_, written)| **written == symbol) {
        diagonal[lane] = arcs.with_copy(row, diagonal[lane]);
    }
}
