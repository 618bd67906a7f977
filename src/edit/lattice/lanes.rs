//! The sweep for batches of short pairs: one pair in each lane, row by row, in plain doubles.

use fearless_simd::u64x8;

use super::cell::{Flow, Mass, RowSums, Transitions};
use super::rows::Rows;
use super::tally::{SubstitutionSink, Tally, with_sink};
use super::{Pair, START, START_EXPONENT, is_trusted};
use crate::edit::arcs::{Arcs, BOUNDARY, Substitutions, with_substitutions};
use crate::error::Result;
use crate::memory;
use crate::simd::math::ln_scaled;
use crate::simd::*;

/// For each lane, the output symbol that a column has just written.
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Column {
    insertion: Block,
    symbols: [u64; LANES],
    /// The symbol's column in the arcs, and in the tally.
    ids: [u32; LANES],
    tally_ids: [u32; LANES],
}

#[derive(Clone, Copy, Default)]
struct Cell {
    keep: Block,
    edit: Block,
    /// Saves the backward sweep a second gather.
    substitute: Block,
}

impl Cell {
    #[inline(always)]
    fn mass<S: Simd>(&self, simd: S) -> Mass<S> {
        Mass { keep: self.keep.load(simd), edit: self.edit.load(simd) }
    }

    #[inline(always)]
    fn set<S: Simd>(&mut self, mass: Mass<S>) {
        (self.keep, self.edit) = (mass.keep.into(), mass.edit.into());
    }
}

/// Pairs that share a sweep. Lanes pad to the longest; padding is computed, but nothing reads it.
pub(super) struct Group<'a> {
    pub pairs: [Pair<'a>; LANES],
    pub last_row: usize,
    pub last_column: usize,
}

#[derive(Default)]
pub(super) struct Lanes {
    rows: Vec<Rows>,
    /// From column 1 on.
    columns: Vec<Column>,
    /// Two rows that take turns when scoring; every row when counting.
    cells: Vec<Cell>,
    /// Backward messages for the row in hand, with the column's insertion count in place of `substitute`.
    betas: Vec<Cell>,
    totals: Block,
}

impl Lanes {
    /// Log-probabilities, with `None` for pairs too improbable for plain doubles.
    #[inline]
    pub fn score(&mut self, level: SimdLevel, arcs: &Arcs, group: &Group) -> Result<[Option<f64>; LANES]> {
        self.load(arcs, group, 2)?;
        Ok(with_substitutions!(arcs, source => {
            vectorized!(level, simd => self.forward::<_, _, false>(simd, arcs, source, group))
        }))
    }

    /// As [`Self::score`], and adds the weighted posteriors of the pairs that it could score.
    pub fn count(
        &mut self,
        level: SimdLevel,
        arcs: &Arcs,
        group: &Group,
        weights: &Block,
        tally: &mut Tally,
    ) -> Result<[Option<f64>; LANES]> {
        self.load(arcs, group, group.last_row + 1)?;
        let scores = with_substitutions!(arcs, source => {
            vectorized!(level, simd => self.forward::<_, _, true>(simd, arcs, source, group))
        });
        memory::reset(&mut self.betas, group.last_column + 1, Cell::default())?;
        vectorized!(level, simd => self.backward(simd, arcs, group, weights, tally))?;
        Ok(scores)
    }

    fn load(&mut self, arcs: &Arcs, group: &Group, stored_rows: usize) -> Result<()> {
        memory::grow(&mut self.rows, group.last_row + 1, Rows::default())?;
        memory::grow(&mut self.columns, group.last_column, Column::default())?;
        memory::grow(&mut self.cells, stored_rows * (group.last_column + 1), Cell::default())?;
        for (lane, pair) in group.pairs.iter().enumerate() {
            for (i, rows) in self.rows[..=group.last_row].iter_mut().enumerate() {
                rows.set(lane, arcs, pair.input, i);
            }
            for (j, column) in self.columns[..group.last_column].iter_mut().enumerate() {
                let (symbol, id) = pair.output.get(j).map_or((BOUNDARY, arcs.empty_column()), |&y| (y, arcs.column(y)));
                column.insertion.0[lane] = arcs.insertions[id as usize];
                column.symbols[lane] = symbol.into();
                column.ids[lane] = id;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn forward<S: Simd, T: Substitutions, const RECORD: bool>(
        &mut self,
        simd: S,
        arcs: &Arcs,
        source: T,
        group: &Group,
    ) -> [Option<f64>; LANES] {
        let transitions = Transitions::new(simd, &arcs.parameters.transitions);
        let zero = Vector::splat(simd, 0.0);
        let columns = &self.columns[..group.last_column];
        let width = columns.len() + 1;
        let (mut current, mut rest) = self.cells.split_at_mut(width);

        let mut left = transitions.apply(Vector::splat(simd, START), zero);
        current[0].set(left);
        for (cell, column) in current[1..].iter_mut().zip(columns) {
            left = transitions.apply(zero, left.edit * (self.rows[0].insert.load(simd) * column.insertion.load(simd)));
            cell.set(left);
        }
        let shortest = group.pairs.iter().map(|pair| pair.input.len()).min().unwrap_or(0);
        for i in 0..=group.last_row {
            if i > 0 {
                let (row, later) = rest.split_at_mut(width);
                let rows = &self.rows[i];
                let substitutions = rows.ids.map(|id| source.row(id));
                let mut diagonal = current[0].mass(simd);
                let mut left = transitions.apply(zero, diagonal.edit * rows.delete.load(simd));
                row[0].set(left);
                for ((cell, above), column) in row[1..].iter_mut().zip(&current[1..]).zip(columns) {
                    let substitute = Vector::from_fn(simd, |lane| source.arc(substitutions[lane], column.ids[lane]));
                    let symbols = u64x8::load_array_ref(simd, &column.symbols);
                    let above = above.mass(simd);
                    left = transitions.forward(
                        &rows.meet(symbols, column.insertion.load(simd), substitute),
                        &Flow { diagonal, above: above.edit, left: left.edit },
                    );
                    cell.set(left);
                    if RECORD {
                        cell.substitute = substitute.into();
                    }
                    diagonal = above;
                }
                (current, rest) = (row, if RECORD { later } else { current });
            }
            if i >= shortest {
                for (lane, pair) in group.pairs.iter().enumerate() {
                    if pair.input.len() == i {
                        self.totals.0[lane] = current[pair.output.len()].keep.0[lane];
                    }
                }
            }
        }
        let scores = ln_scaled(self.totals.load(simd), Vector::splat(simd, -START_EXPONENT));
        std::array::from_fn(|lane| is_trusted(self.totals.0[lane]).then_some(scores[lane]))
    }

    #[inline(always)]
    fn backward<S: Simd>(
        &mut self,
        simd: S,
        arcs: &Arcs,
        group: &Group,
        weights: &Block,
        tally: &mut Tally,
    ) -> Result<()> {
        let transitions = Transitions::new(simd, &arcs.parameters.transitions);
        let (zero, weights) = (Vector::splat(simd, 0.0), weights.load(simd));
        let width = group.last_column + 1;
        let columns = &mut self.columns[..width - 1];
        for (lane, pair) in group.pairs.iter().enumerate() {
            for (j, column) in columns.iter_mut().enumerate() {
                column.tally_ids[lane] = tally.column(pair.output, j);
            }
        }
        let mut sums = RowSums::zero(simd);
        let mut next: [u32; LANES] = std::array::from_fn(|lane| tally.row(group.pairs[lane].input, group.last_row));
        for i in (0..=group.last_row).rev() {
            // Each lane's sweep starts at its own last cell; its padding has no beta, and so no counts.
            for (lane, pair) in group.pairs.iter().enumerate() {
                if pair.input.len() == i && is_trusted(self.totals.0[lane]) {
                    self.betas[pair.output.len()].keep.0[lane] = 1.0 / self.totals.0[lane];
                }
            }
            let read = std::array::from_fn(|lane| tally.row(group.pairs[lane].input, i.wrapping_sub(1)));
            let rows = &self.rows[i];
            let row = &self.cells[i * width..][..width];
            let row_above = &self.cells[i.saturating_sub(1) * width..][..width];
            let betas = &mut self.betas[..width];
            (sums.copy, sums.delete, sums.insert) = (zero, zero, zero);
            let mut right = Flow { diagonal: Mass::zero(simd), above: zero, left: zero };

            // A macro, as a closure here would not be inlined into each of its uses.
            macro_rules! visit {
                ($j:expr, $arcs:expr, $inflow:expr) => {{
                    let slot = &mut betas[$j];
                    let beta = Mass { keep: slot.keep.load(simd), edit: slot.edit.load(simd) + right.left };
                    let (outflow, written) = transitions.backward(&$arcs, &$inflow, beta, &mut sums);
                    slot.set(Mass { keep: right.diagonal.keep, edit: right.diagonal.edit + outflow.above });
                    slot.substitute = (slot.substitute.load(simd) + written.insert).into();
                    right = outflow;
                    written.substitute
                }};
            }
            macro_rules! arcs_into {
                ($column:expr, $substitute:expr) => {
                    rows.meet(u64x8::load_array_ref(simd, &$column.symbols), $column.insertion.load(simd), $substitute)
                };
            }
            if i > 0 {
                with_sink!(tally, sink => {
                    sink.make_room(width)?;
                    for (j, column) in columns.iter().enumerate().rev() {
                        let inflow = Flow {
                            diagonal: row_above[j].mass(simd),
                            above: row_above[j + 1].edit.load(simd),
                            left: row[j].edit.load(simd),
                        };
                        let substituted = visit!(j + 1, arcs_into!(column, row[j + 1].substitute.load(simd)), inflow);
                        sink.add(&read, &column.tally_ids, &(substituted * weights));
                    }
                });
            } else {
                for (j, column) in columns.iter().enumerate().rev() {
                    let inflow = Flow { diagonal: Mass::zero(simd), above: zero, left: row[j].edit.load(simd) };
                    visit!(j + 1, arcs_into!(column, zero), inflow);
                }
            }
            let (start, above) = if i == 0 { (START, zero) } else { (0.0, row_above[0].edit.load(simd)) };
            let inflow = Flow { diagonal: Mass { keep: Vector::splat(simd, start), edit: zero }, above, left: zero };
            visit!(0, rows.meet_first_column(simd), inflow);
            let _ = right;

            tally.add_edits(&sums, weights, &read, &next);
            next = read;
        }
        tally.add_transitions(&sums, weights);
        for (column, slot) in columns.iter().zip(&self.betas[1..]) {
            let inserted = slot.substitute.load(simd) * weights;
            for lane in 0..LANES {
                tally.insertions[column.tally_ids[lane] as usize] += inserted[lane];
            }
        }
        Ok(())
    }
}
