//! The backoff model's fast kernel: a rectangle of cells in each lane, in plain doubles, with arcs from the dense table.
//!
//! Masses enter from row 0 and column 0, which lie just outside, and leave along the bottom and the right; betas go the
//! other way. A patch holds some [short](super::short) pairs whole, or some [tiles](super::tiles) of a long one.

mod backward;

use std::ops::Range;

use self::backward::Counted;
pub(super) use self::backward::WEIGHTS;
use super::cell::{CellArcs, Inflow, Mass, Transitions, matched};
use crate::edit::arcs::Arcs;
use crate::edit::lattice::START;
use crate::edit::lattice::place::W;
use crate::error::Result;
use crate::memory;
use crate::simd::rows::Quad;
use crate::simd::slices::two_by_lane;
use crate::simd::*;

/// Masses in the forward sweep, and betas in the backward one.
pub(super) type Cell = Mass<Stored>;

#[derive(Clone, Copy, Default)]
pub(super) struct Column {
    /// In the row where the sweep stands.
    pub cell: Cell,
    insertion: Stored,
    ids: [u32; W],
}

#[derive(Clone, Copy, Default)]
pub(super) struct Row {
    /// In column 0.
    pub left: Cell,
    /// In the last column.
    pub right: Cell,
    delete: Stored,
    /// Before its symbol, so in the row above.
    insert: Stored,
    ids: [u32; W],
}

/// What the backward sweep needs of a cell.
#[derive(Clone, Copy, Default)]
struct Recorded {
    edit: Stored,
    kept: Stored,
    diagonal_arc: Stored,
}

/// For each lane, the length of its input and the id that follows it; or none if all end at the border after the patch.
pub(super) type Ends = Option<[(usize, u32); W]>;

/// Scratch space.
#[derive(Default)]
pub(super) struct Patch {
    /// One more row follows the last, for its symbol.
    pub rows: Vec<Row>,
    pub columns: Vec<Column>,
    height: usize,
    width: usize,
    /// Whether row 0 and column 0 are the lattice's own, which one edit leads along.
    is_whole: bool,
    record: Vec<Recorded>,
    counted: Vec<Counted>,
    /// The sums of their posteriors so far.
    transitions: [Stored; 3],
}

#[inline(always)]
fn read<S: Simd>(simd: S, cell: &Cell) -> Mass<Quad<S>> {
    Mass { keep: cell.keep.load(simd), edit: cell.edit.load(simd) }
}

#[inline(always)]
fn written<S: Simd>(mass: Mass<Quad<S>>) -> Cell {
    Mass { keep: Stored::of(mass.keep), edit: Stored::of(mass.edit) }
}

impl Patch {
    #[inline(always)]
    pub fn resize(&mut self, height: usize, width: usize) -> Result<()> {
        (self.height, self.width) = (height, width);
        memory::grow(&mut self.rows, height + 2, Row::default())?;
        memory::grow(&mut self.columns, width + 1, Column::default())
    }

    /// Starts whole lattices, from strings as long as the patch. Gives `None` unless every symbol is a seen and small one.
    #[inline(never)]
    pub fn load_symbols(
        &mut self,
        (level, arcs): (SimdLevel, &Arcs),
        (inputs, ends): ([&[u32]; W], Ends),
        outputs: [&[u32]; W],
    ) -> Option<()> {
        vectorized!(level.narrow(), simd => {
            let (rows, columns) = (arcs.row_lookup(), arcs.column_lookup());
            self.load_rows((simd, arcs), (inputs, ends), (|symbol| rows.direct_id(symbol), rows.unseen() as usize))?;
            self.load_columns((simd, arcs), (outputs, true), (|symbol| columns.direct_id(symbol), columns.unseen() as usize))
        })
    }

    /// The same from strings of any ids. Nothing enters a patch that is not whole until the caller puts it in place.
    #[inline(never)]
    pub fn load_ids(
        &mut self,
        (level, arcs): (SimdLevel, &Arcs),
        (inputs, ends): ([&[u32]; W], Ends),
        outputs: [&[u32]; W],
        is_whole: bool,
    ) {
        vectorized!(level.narrow(), simd => {
            self.load_rows((simd, arcs), (inputs, ends), (Some, arcs.rows.len()));
            self.load_columns((simd, arcs), (outputs, is_whole), (Some, arcs.insertions.len()));
            if !is_whole {
                self.rows[..=self.height].iter_mut().for_each(|row| row.left = Cell::default());
            }
        });
    }

    /// Gives up at a symbol whose id is missing, or not below the limit.
    #[inline(always)]
    fn load_rows<S: Simd>(
        &mut self,
        (simd, arcs): (S, &Arcs),
        (inputs, ends): ([&[u32]; W], Ends),
        (id_of, limit): (impl Fn(u32) -> Option<u32>, usize),
    ) -> Option<()> {
        let inputs: [_; W] = std::array::from_fn(|lane| &inputs[lane][..self.height]);
        let (rows, known) = (&mut self.rows[1..self.height + 2], &arcs.rows[..limit]);
        for position in 0..self.height {
            let (row, mut found) = (&mut rows[position], [&[][..]; W]);
            for lane in 0..W {
                row.ids[lane] = id_of(inputs[lane][position])?;
                found[lane] = known.get(row.ids[lane] as usize)?;
            }
            let [delete, insert] = two_by_lane::<S, Quad<S>>(simd, found, 0);
            (row.delete, row.insert) = (Stored::of(delete), Stored::of(insert));
        }
        (rows[self.height].insert, rows[self.height].ids) = (Stored([arcs.insert_at_end; W]), [arcs.border(); W]);
        for (lane, (end, id)) in ends.into_iter().flatten().enumerate() {
            (rows[end].insert.0[lane], rows[end].ids[lane]) = (arcs.insert(id), id);
        }
        Some(())
    }

    #[inline(always)]
    fn load_columns<S: Simd>(
        &mut self,
        (simd, arcs): (S, &Arcs),
        (outputs, is_whole): ([&[u32]; W], bool),
        (id_of, limit): (impl Fn(u32) -> Option<u32>, usize),
    ) -> Option<()> {
        let outputs: [_; W] = std::array::from_fn(|lane| &outputs[lane][..self.width]);
        let (columns, known) = (&mut self.columns[..self.width + 1], &arcs.insertions[..limit]);
        let transitions = Transitions::new(simd, arcs);
        let corner = transitions.start(Quad::splat(simd, if is_whole { START } else { 0.0 }));
        let (mut edit, insert) = (corner.edit, self.rows[1].insert.load::<S, Quad<S>>(simd));
        (columns[0].cell, self.is_whole) = (written(corner), is_whole);
        for position in 0..self.width {
            let (column, mut found) = (&mut columns[position + 1], [0.0; W]);
            for lane in 0..W {
                column.ids[lane] = id_of(outputs[lane][position])?;
                found[lane] = *known.get(column.ids[lane] as usize)?;
            }
            let insertion = Quad::load_array(simd, found);
            edit *= insert * insertion;
            (column.cell, column.insertion) = (written(transitions.border(edit)), Stored::of(insertion));
        }
        Some(())
    }

    /// Comes before a forward sweep that records, once what enters is in place.
    #[inline(always)]
    pub fn start_record(&mut self) -> Result<()> {
        memory::grow(&mut self.record, (self.height + 1) * (self.width + 1), Recorded::default())?;
        self.record[..=self.width]
            .iter_mut()
            .zip(&self.columns)
            .for_each(|(recorded, column)| recorded.edit = column.cell.edit);
        Ok(())
    }

    /// Sweeps some rows, which follow those that are done.
    #[inline(never)]
    pub fn forward<const RECORD: bool>(&mut self, level: SimdLevel, arcs: &Arcs, rows: Range<usize>) {
        vectorized!(level.narrow(), simd => self.sweep_forward::<_, RECORD>(simd, arcs, rows))
    }

    #[inline(always)]
    fn sweep_forward<S: Simd, const RECORD: bool>(&mut self, simd: S, arcs: &Arcs, range: Range<usize>) {
        let (transitions, (table, table_width)) = (Transitions::new(simd, arcs), arcs.diagonals().unwrap_or_default());
        let (rows, (edge, columns)) = (&mut self.rows[..=range.end], self.columns[..=self.width].split_at_mut(1));
        // A width that is known to fit 32 bits spares each row a check for overflow.
        let (table_width, stride) = (table_width as u32 as usize, columns.len() + 1);
        let mut record = if RECORD { &mut self.record[range.start * stride..] } else { &mut [] };
        for i in range {
            let (row, mut table_rows) = (&rows[i], [&table[..0]; W]);
            for lane in 0..W {
                let start = row.ids[lane] as usize * table_width;
                table_rows[lane] = &table[start..start + table_width];
            }
            let (delete, insert) = (row.delete.load(simd), rows[i + 1].insert.load::<S, Quad<S>>(simd));
            let mut diagonal = read(simd, &edge[0].cell);
            let mut left =
                if self.is_whole { transitions.border(diagonal.edit * delete) } else { read(simd, &row.left) };
            edge[0].cell = written(left);
            let recorded;
            (recorded, record) = record.split_at_mut(if RECORD { stride } else { 0 });
            let (first, recorded) = recorded.split_at_mut(usize::from(RECORD));
            let recorded = &mut recorded[..if RECORD { columns.len() } else { 0 }];
            first.iter_mut().for_each(|first| first.edit = Stored::of(left.edit));
            for j in 0..columns.len() {
                let column = &mut columns[j];
                let arc = Quad::from_fn(simd, |lane| table_rows[lane][column.ids[lane] as usize]);
                let (above, (arc, matched)) = (read(simd, &column.cell), matched(arc, diagonal));
                left = transitions.forward(
                    &CellArcs { diagonal: arc, delete, insert: insert * column.insertion.load::<S, Quad<S>>(simd) },
                    &Inflow { diagonal: matched, above: above.edit, left: left.edit },
                );
                (column.cell, diagonal) = (written(left), above);
                if RECORD {
                    recorded[j] = Recorded {
                        edit: Stored::of(left.edit),
                        kept: Stored::of(matched.keep),
                        diagonal_arc: Stored::of(arc),
                    };
                }
            }
            if !self.is_whole {
                rows[i].right = written(left);
            }
        }
    }
}
