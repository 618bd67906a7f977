//! The [lanes](crate::edit::lattice::lanes), written out for the usual case: a backoff model whose table has every symbol.
//!
//! Its cells are so cheap that the general sweep's steps between them cost a sixth of the time. This one takes the
//! borders apart, reads the table as a row goes, and fills the widest vectors that there are.

use super::cell::{CellArcs, Inflow, Mass, RowSums, START_ARC, Transitions};
use super::tally::BackoffTally;
use crate::edit::arcs::Arcs;
use crate::edit::lattice::group::{Group, Side, Strings, table};
use crate::edit::lattice::lanes::log_probs;
use crate::edit::lattice::{START, TRUSTED};
use crate::error::Result;

use crate::simd::slices::{Native, aligned, load, native_width, splat, starts, store};
use crate::simd::*;

/// Scratch space for one job, which a sweep views as arrays of its own width.
#[derive(Default)]
pub(in crate::edit::lattice) struct PlainLanes {
    /// Of rows and columns in the arcs, and then in the tally.
    ids: [Vec<u32>; 4],
    values: Vec<f64>,
}

/// The first of a cell's or a row's two values, and the second.
type Two<const W: usize> = [[f64; W]; 2];

/// One sweep over `W` lanes. Whatever is by column starts at column 1.
struct Sweep<'a, S, const W: usize> {
    simd: S,
    arcs: &'a Arcs,
    inputs: Side<'a, W>,
    outputs: Side<'a, W>,
    rows: usize,
    columns: usize,
    /// By position in the string. Columns have a spare item, to be read ahead.
    row_ids: &'a [[u32; W]],
    column_ids: &'a [[u32; W]],
    /// The diagonal arcs, and the width of their table.
    table: (&'a [f64], usize),
    insertions: &'a mut [[f64; W]],
    /// By row.
    deletes_and_inserts: &'a mut [Two<W>],
    /// These two keep one row when scoring, and every row when counting.
    diagonals: &'a mut [[f64; W]],
    cells: &'a mut [Two<W>],
}

impl PlainLanes {
    /// As the general lanes' `score`, or with a tally their `count`. Gives `None`, and counts nothing, in other cases.
    #[inline]
    pub fn run<const COUNT: bool>(
        &mut self,
        level: SimdLevel,
        arcs: &Arcs,
        group: &Group,
        counting: Option<(&Block, &mut BackoffTally)>,
    ) -> Result<Option<Block>> {
        // Scoring alternates between the native vectors of a whole group, which hides each one's latency. Counting
        // keeps every row, so it takes one native vector at a time, to stay in the cache.
        vectorized!(level, simd => match if COUNT { native_width(simd) } else { LANES } {
            2 => self.run_parts::<_, 2, COUNT>(simd, arcs, group, counting),
            4 => self.run_parts::<_, 4, COUNT>(simd, arcs, group, counting),
            _ => self.run_parts::<_, LANES, COUNT>(simd, arcs, group, counting),
        })
    }

    #[inline(always)]
    fn run_parts<S: Simd, const W: usize, const COUNT: bool>(
        &mut self,
        simd: S,
        arcs: &Arcs,
        group: &Group,
        mut counting: Option<(&Block, &mut BackoffTally)>,
    ) -> Result<Option<Block>> {
        let is_covered = counting.as_ref().is_none_or(|(_, tally)| tally.is_covered);
        let (mut totals, Some(arc_table)) = (Block::ZERO, arcs.diagonals().filter(|_| is_covered)) else {
            return Ok(None);
        };
        for first in (0..group.count).step_by(W) {
            let Strings { inputs, outputs, .. } = group.pairs.part::<W>(first);
            let (rows, columns) = (inputs.longest(), outputs.longest());
            let (stored, width) = (if COUNT { rows + 1 } else { 1 }, columns + 1);
            let [row_ids, column_ids, tally_rows, tally_columns] = &mut self.ids;
            let (row_ids, column_ids) = (table(row_ids, rows, 0)?, table(column_ids, width, 0)?);
            let all_seen = inputs.fill_ids(arcs.row_lookup(), row_ids)
                & outputs.fill_ids(arcs.column_lookup(), &mut column_ids[..columns]);
            if !COUNT && !all_seen {
                return Ok(None);
            }
            let values = aligned(&mut self.values, ((3 * stored + 4) * (width + 1) + 2 * (rows + 2)) * W)?;
            let (insertions, rest) = values.as_chunks_mut::<W>().0.split_at_mut(columns);
            let (diagonals, rest) = rest.split_at_mut(stored * columns);
            let (cells, rest) = rest.as_chunks_mut().0.split_at_mut(stored * width);
            let (deletes_and_inserts, spare) = rest.split_at_mut(rows + 2);
            let mut sweep = Sweep {
                simd,
                arcs,
                inputs,
                outputs,
                rows,
                columns,
                row_ids,
                column_ids,
                table: arc_table,
                insertions,
                deletes_and_inserts,
                diagonals,
                cells,
            };
            let total = sweep.forward::<COUNT>();
            totals.0[first..first + W].copy_from_slice(&total);
            if let (true, Some((weights, tally))) = (COUNT, &mut counting) {
                let (tally_rows, tally_columns) = (table(tally_rows, rows, 0)?, table(tally_columns, columns, 0)?);
                inputs.fill_ids(tally.support.inputs.lookup(), tally_rows);
                outputs.fill_ids(tally.support.outputs.lookup(), tally_columns);
                sweep.backward(
                    (load(simd, &total, 0), load(simd, &weights.0, first)),
                    (tally_rows, tally_columns),
                    spare,
                    tally,
                )?;
            }
        }
        Ok(Some(log_probs(simd, &totals)))
    }
}

#[inline(always)]
fn read<S: Simd, const W: usize>(simd: S, [keep, edit]: &Two<W>, first: usize) -> Mass<Native<S>> {
    Mass { keep: load(simd, keep, first), edit: load(simd, edit, first) }
}

#[inline(always)]
fn write<S: Simd, V: SimdBase<S, Element = f64>, const W: usize>(
    mass: Mass<V>,
    [keep, edit]: &mut Two<W>,
    first: usize,
) {
    store(mass.keep, keep, first);
    store(mass.edit, edit, first);
}

impl<S: Simd, const W: usize> Sweep<'_, S, W> {
    /// Returns each lane's total, times [`START`].
    #[inline(always)]
    fn forward<const RECORD: bool>(&mut self) -> [f64; W] {
        let (simd, width, first_end) = (self.simd, self.columns + 1, self.inputs.shortest());
        let transitions = Transitions::<Native<S>>::new(simd, self.arcs);
        self.load_rows();
        let mut totals = [0.0; W];
        for i in 0..=self.rows {
            for first in starts(simd, W) {
                if i == 0 {
                    self.first_row(&transitions, first)
                } else {
                    self.later_row::<RECORD>(&transitions, i, first)
                }
            }
            if i >= first_end {
                let row = &self.cells[if RECORD { i * width } else { 0 }..];
                for (lane, total) in totals.iter_mut().enumerate() {
                    let last = row[self.outputs.lengths[lane] as usize][0][lane];
                    *total = std::hint::select_unpredictable(self.inputs.lengths[lane] as usize == i, last, *total);
                }
            }
        }
        totals
    }

    #[inline(always)]
    fn load_rows(&mut self) {
        let (simd, arcs, rows) = (self.simd, self.arcs.rows.as_slice(), &mut *self.deletes_and_inserts);
        for (i, ids) in self.row_ids[..self.rows].iter().enumerate() {
            for first in starts(simd, W) {
                store(
                    Native::<S>::from_fn(simd, |lane| arcs[ids[first + lane] as usize].insert),
                    &mut rows[i][1],
                    first,
                );
                store(
                    Native::<S>::from_fn(simd, |lane| arcs[ids[first + lane] as usize].delete),
                    &mut rows[i + 1][0],
                    first,
                );
            }
        }
        rows[0][0] = [0.0; W];
        rows[self.rows][1] = [self.arcs.insert_at_end; W];
        (0..W).for_each(|lane| rows[self.inputs.lengths[lane] as usize][1][lane] = self.arcs.insert_at_end);
    }

    /// Row 0, for the native vector of lanes from `first`. It also looks up the columns' insertions.
    #[inline(always)]
    fn first_row(&mut self, transitions: &Transitions<Native<S>>, first: usize) {
        let (simd, insertions) = (self.simd, self.arcs.insertions.as_slice());
        let (mut left, insert) =
            (transitions.start(splat(simd, START)), load(simd, &self.deletes_and_inserts[0][1], first));
        write(left, &mut self.cells[0], first);
        for ((cell, stored), ids) in self.cells[1..].iter_mut().zip(&mut *self.insertions).zip(self.column_ids) {
            let insertion = Native::<S>::from_fn(simd, |lane| insertions[ids[first + lane] as usize]);
            left = transitions.border(left.edit * (insert * insertion));
            write(left, cell, first);
            store(insertion, stored, first);
        }
    }

    /// Without `RECORD`, row `i` overwrites the row above.
    #[inline(always)]
    fn later_row<const RECORD: bool>(&mut self, transitions: &Transitions<Native<S>>, i: usize, first: usize) {
        let (simd, columns, width, stored) = (self.simd, self.columns, self.columns + 1, if RECORD { i } else { 0 });
        let (earlier, row) = self.cells.split_at_mut(stored * width);
        let (row_above, row) = (if RECORD { &earlier[(i - 1) * width..][..width] } else { &[] }, &mut row[..width]);
        let (diagonals, insertions) = (&mut self.diagonals[stored * columns..][..columns], &self.insertions[..columns]);
        let Mass { keep: delete, edit: insert } = read(simd, &self.deletes_and_inserts[i], first);
        let mut diagonal = read(simd, if RECORD { &row_above[0] } else { &row[0] }, first);
        let mut left = transitions.border(diagonal.edit * delete);
        write(left, &mut row[0], first);
        let (ids, (table, table_width)) = (&self.row_ids[i - 1], self.table);
        let (mut table_rows, column_ids) = ([&table[..table_width]; W], &self.column_ids[..width]);
        for (table_row, &id) in table_rows.iter_mut().zip(&ids[first..first + native_width(simd)]) {
            *table_row = &table[id as usize * table_width..][..table_width];
        }
        // Gathering a column ahead keeps the arithmetic from queueing behind the loads.
        let mut found = Native::<S>::from_fn(simd, |lane| table_rows[lane][column_ids[0][first + lane] as usize]);
        for j in 0..columns {
            let next = Native::<S>::from_fn(simd, |lane| table_rows[lane][column_ids[j + 1][first + lane] as usize]);
            let above = read(simd, if RECORD { &row_above[j + 1] } else { &row[j + 1] }, first);
            left = transitions.forward(
                &CellArcs { diagonal: found, delete, insert: insert * load(simd, &insertions[j], first) },
                &Inflow { diagonal, above: above.edit, left: left.edit },
            );
            write(left, &mut row[j + 1], first);
            diagonal = above;
            if RECORD {
                store(found, &mut diagonals[j], first);
            }
            found = next;
        }
    }

    #[inline(always)]
    fn backward(
        &mut self,
        (total, weights): (Native<S>, Native<S>),
        (tally_rows, tally_columns): (&[[u32; W]], &[[u32; W]]),
        spare: &mut [Two<W>],
        tally: &mut BackoffTally,
    ) -> Result<()> {
        let (simd, columns, width) = (self.simd, self.columns, self.columns + 1);
        let transitions = Transitions::<Native<S>>::new(simd, self.arcs);
        let (zero, insertions, first_end) = (splat(simd, 0.0), &self.insertions[..columns], self.inputs.shortest());
        // The betas of the row in hand, from the rows below it; and each column's count of insertions.
        let (betas, inserted) = spare.split_at_mut(width);
        let inserted = &mut inserted.as_flattened_mut()[..columns];
        let spare_row = tally.support.inputs.len() as u32;
        betas.fill([[0.0; W]; 2]);
        inserted.fill([0.0; W]);
        let last_betas = total.simd_ge(TRUSTED).select(total.recip(), zero);
        let (mut sums, mut next) = (RowSums::new(zero), [spare_row; W]);
        for i in (0..=self.rows).rev() {
            // Each lane's sweep starts at its own last cell, so whatever lies beyond has no beta and no counts.
            if i >= first_end {
                for lane in (0..W).filter(|&lane| self.inputs.lengths[lane] as usize == i) {
                    (betas[self.outputs.lengths[lane] as usize][0][lane], next[lane]) = (last_betas[lane], spare_row);
                }
            }
            let Mass { keep: delete, edit: insert } = read(simd, &self.deletes_and_inserts[i], 0);
            let (row, row_above) =
                (&self.cells[i * width..][..width], &self.cells[i.saturating_sub(1) * width..][..width]);
            let diagonals = &mut self.diagonals[i * columns..][..columns];
            (sums.delete, sums.insert) = (zero, zero);
            let mut right = Inflow { diagonal: Mass::both(zero), above: zero, left: zero };
            macro_rules! visit {
                ($j:expr, $arcs:expr, $inflow:expr) => {{
                    let beta = read(simd, &betas[$j], 0);
                    let beta = Mass { keep: beta.keep, edit: beta.edit + right.left };
                    let (outflow, written) = transitions.backward(&$arcs, &$inflow, beta, &mut sums);
                    write(
                        Mass { keep: right.diagonal.keep, edit: right.diagonal.edit + outflow.above },
                        &mut betas[$j],
                        0,
                    );
                    (outflow, written)
                }};
            }
            macro_rules! sweep_row {
                (|$j:ident| $diagonal_arcs:expr, $diagonal:expr, $above:expr) => {
                    for $j in (0..columns).rev() {
                        let arcs = CellArcs {
                            diagonal: $diagonal_arcs,
                            delete,
                            insert: insert * load(simd, &insertions[$j], 0),
                        };
                        let (outflow, written) = visit!(
                            $j + 1,
                            arcs,
                            Inflow { diagonal: $diagonal, above: $above, left: read(simd, &row[$j], 0).edit }
                        );
                        store(written.diagonal * weights, &mut diagonals[$j], 0);
                        store(load(simd, &inserted[$j], 0) + written.insert, &mut inserted[$j], 0);
                        right = outflow;
                    }
                };
            }
            let mut read_ids = [spare_row; W];
            if i > 0 {
                read_ids = tally_rows[i - 1];
                sweep_row!(
                    |j| load(simd, &diagonals[j], 0),
                    read(simd, &row_above[j], 0),
                    read(simd, &row_above[j + 1], 0).edit
                );
                let inflow =
                    Inflow { diagonal: Mass::both(zero), above: read(simd, &row_above[0], 0).edit, left: zero };
                visit!(0, CellArcs { diagonal: zero, delete, insert: zero }, inflow);
                tally.add_diagonals(&read_ids, tally_columns.iter().zip(&*diagonals))?;
            } else {
                sweep_row!(|j| zero, Mass::both(zero), zero);
                let inflow =
                    Inflow { diagonal: Mass { keep: splat(simd, START), edit: zero }, above: zero, left: zero };
                visit!(0, CellArcs { diagonal: splat(simd, START_ARC), delete: zero, insert: zero }, inflow);
            }
            tally.add_edits(&sums, weights, &read_ids, &next);
            next = read_ids;
        }
        tally.add_transitions(&sums, weights);
        tally.add_insertions(tally_columns, inserted, &Stored::of(weights).0);
        Ok(())
    }
}
