//! Upper bounds on p(query | candidate) for every candidate with a given prefix and length, under the backoff model.
//!
//! A *row* is the lattice's forward mass after a prefix, with a column for each number of query symbols written. Its
//! insertions wait for the next input symbol, on which they depend. `outlook(r, j)` is at least the probability of
//! writing the rest of the query from any r more input symbols: it is the backward pass with the best symbol at each
//! step. The bound is the dot product of the two, and for a whole candidate that is its probability, up to rounding.
//!
//! Rows are striped, as in Farrar's Smith-Waterman: with w vectors in a row, column j is lane j / w of vector j % w.
//! A column's left neighbour is then the same lane of the vector before, and hardly any value has to change lanes.

use super::precision::{Eight, Precision};
use crate::edit::counts::{EDIT, KEEP};
use crate::edit::profile::{Profile, SymbolArcs};
use crate::edit::snapshot::Snapshot;
use crate::error::Result;
use crate::memory;
use crate::simd::*;

/// Eight columns of a row, split by the region of the next action.
#[derive(Clone, Copy, Default)]
pub(super) struct Cells<P> {
    keep: Eight<P>,
    edit: Eight<P>,
}

/// One input symbol's arcs into eight columns.
#[derive(Clone, Copy, Default)]
struct Arcs<P> {
    /// 1 where the query has the same symbol.
    same: Eight<P>,
    /// To substitute or copy.
    diagonal: Eight<P>,
    /// To insert, and then leave the edit region or stay in it.
    insert: [Eight<P>; 2],
}

/// One input symbol's arcs that serve a whole row.
#[derive(Clone, Copy, Default)]
struct RowArcs<P> {
    /// To insert every symbol of the last 1, 2 and 4 lanes.
    runs: [Eight<P>; 3],
    delete: Eight<P>,
}

/// The tables for one query. One thread reuses them.
#[derive(Default)]
pub(super) struct Bounds<P> {
    /// [`Cells`] in a row.
    pub width: usize,
    transitions: [[f64; 2]; 2],
    profile: Profile,
    /// By symbol.
    arcs: Vec<Arcs<P>>,
    row_arcs: Vec<RowArcs<P>>,
    /// By the number of input symbols left.
    outlooks: Vec<Cells<P>>,
    columns: Vec<Column>,
    /// p(y | insert), by column and multiplied over each run of [`RowArcs`].
    insertions: Vec<Eight<f64>>,
    runs: [Eight<f64>; 3],
}

/// A column, and what can write the symbol of the query that comes after it.
#[derive(Clone, Copy, Default)]
struct Column {
    /// The vector and the lane that it is in.
    place: (usize, usize),
    /// The arcs of that same symbol, with its substitution added to its copy, if any candidate has it.
    same: Option<SymbolArcs>,
    /// The likeliest substitution from any other symbol.
    substitute: f64,
    /// The outlook last worked out.
    keep: f64,
    edit: f64,
}

impl<P: Precision> Bounds<P> {
    /// What a bound of probability 1 comes out as.
    pub const UNIT: f64 = P::SCALE * P::SCALE;

    /// Prepares for candidates of up to `longest` symbols from `alphabet`.
    #[inline(always)]
    pub fn prepare(&mut self, model: &Snapshot, query: &[u32], alphabet: &[u32], longest: usize) -> Result<()> {
        (self.width, self.transitions) = (query.len() / LANES + 1, model.arcs.parameters.transitions);
        self.profile.reset(model, query)?;
        memory::reset(&mut self.columns, query.len() + 1, Column::default())?;
        memory::grow(&mut self.arcs, alphabet.len() * self.width, Arcs::default())?;
        memory::reset(&mut self.outlooks, (longest + 1) * self.width, Cells::default())?;
        memory::grow(&mut self.row_arcs, alphabet.len(), RowArcs::default())?;
        memory::reset(&mut self.insertions, self.width, Eight::default())?;
        for (j, column) in self.columns.iter_mut().enumerate() {
            column.place = (j % self.width, j / self.width);
        }
        for (Column { place, .. }, &insertion) in self.columns[1..].iter().zip(&self.profile.insertions) {
            self.insertions[place.0].0[place.1] = insertion;
        }
        for (power, run) in self.runs.iter_mut().enumerate() {
            let over = |lane: usize| self.insertions.iter().map(|vector| vector.0[lane]).product::<f64>();
            run.0 = std::array::from_fn(|lane| (lane.saturating_sub((1 << power) - 1)..=lane).map(over).product());
        }
        let mut best = SymbolArcs::default();
        for (id, &symbol) in alphabet.iter().enumerate() {
            let own = self.profile.select(model, symbol);
            (best.delete, best.insert) = (best.delete.max(own.delete), best.insert.max(own.insert));
            self.fill_arcs(id, symbol, own, query);
        }
        (0..=longest).for_each(|remaining| self.fill_outlook(remaining, best));
        Ok(())
    }

    #[inline(always)]
    fn fill_arcs(&mut self, id: usize, symbol: u32, own: SymbolArcs, query: &[u32]) {
        let raised = |arc: f64| P::narrow(if arc > P::FLOOR { arc } else { P::FLOOR });
        let scaled = |values: &Eight<f64>, factor: f64| Eight(values.0.map(|value| raised(value * factor)));
        let (row, regions) = (&mut self.arcs[id * self.width..][..self.width], self.transitions[EDIT]);
        let mut factor = 1.0;
        for (arcs, insertions) in row.iter_mut().zip(&self.insertions) {
            let insert =
                [scaled(insertions, own.insert * regions[KEEP]), scaled(insertions, own.insert * regions[EDIT])];
            *arcs = Arcs { insert, ..Arcs::default() };
            factor *= own.insert * regions[EDIT];
        }
        self.row_arcs[id].delete = Eight([raised(own.delete); LANES]);
        for (run, unscaled) in self.row_arcs[id].runs.iter_mut().zip(&self.runs) {
            (*run, factor) = (scaled(unscaled, factor), factor * factor);
        }
        for (j, (&written, &substitute)) in query.iter().zip(&self.profile.substitutions).enumerate() {
            let ((vector, lane), column) = (self.columns[j + 1].place, &mut self.columns[j]);
            let diagonal = if written == symbol { substitute + own.copy } else { substitute };
            if written == symbol {
                (row[vector].same.0[lane], column.same) = (P::narrow(1.0), Some(SymbolArcs { copy: diagonal, ..own }));
            } else if substitute > column.substitute {
                column.substitute = substitute;
            }
            row[vector].diagonal.0[lane] = raised(diagonal);
        }
    }

    /// One row of the backward pass, from the row for one symbol fewer. `best` has the largest arcs of any symbol.
    fn fill_outlook(&mut self, remaining: usize, best: SymbolArcs) {
        let after = |region: usize, column: &Column| {
            self.transitions[region][KEEP] * column.keep + self.transitions[region][EDIT] * column.edit
        };
        let (length, row) = (self.profile.insertions.len(), &mut self.outlooks[remaining * self.width..]);
        let (mut right, mut diagonal) = (Column::default(), Column::default());
        for (j, column) in self.columns.iter_mut().enumerate().rev() {
            let (deleted, written) = (after(EDIT, column), after(EDIT, &diagonal));
            let inserted = self.profile.insertions.get(j).map_or(0.0, |insertion| insertion * after(EDIT, &right));
            let edit_with = |arcs: SymbolArcs| arcs.delete * deleted + arcs.copy * written + arcs.insert * inserted;
            let other = edit_with(SymbolArcs { copy: column.substitute, ..best });
            let (keep, edit) = match column.same {
                _ if remaining == 0 => (if j == length { P::SCALE } else { 0.0 }, inserted),
                Some(same) => (after(KEEP, &diagonal), other.max(edit_with(same))),
                None => (0.0, other),
            };
            diagonal = *column;
            // No probability is above 1, whatever the best arcs of different symbols add up to.
            (column.keep, column.edit) = (keep.max(P::FLOOR), edit.clamp(P::FLOOR, P::SCALE));
            right = *column;
            let (vector, lane) = column.place;
            row[vector].keep.0[lane] = P::narrow(column.keep);
            row[vector].edit.0[lane] = P::narrow(column.edit);
        }
    }

    /// Sets the row of the empty prefix, and returns its bound.
    pub fn start(&self, remaining: usize, row: &mut [Cells<P>]) -> f64 {
        let ([keep, edit], outlook) = (self.transitions[KEEP], &self.outlooks[remaining * self.width]);
        let [keep, edit] = [keep, edit].map(|share| (share * P::SCALE).max(P::FLOOR));
        row.fill(Cells::default());
        (row[0].keep.0[0], row[0].edit.0[0]) = (P::narrow(keep), P::narrow(edit));
        keep * outlook.keep.0[0].widen() + edit * outlook.edit.0[0].widen()
    }

    /// `WIDTH` is [`Self::width`], or 0 if that is not known when compiling.
    #[inline(always)]
    pub fn stepper<S: Simd, const WIDTH: usize>(&self, simd: S) -> Stepper<'_, S, P, WIDTH> {
        let [[keep_to_keep, keep_to_edit], [edit_to_keep, edit_to_edit]] = self.transitions;
        let raised = |share: f64| P::narrow(share.max(P::FLOOR));
        Stepper {
            simd,
            width: self.width,
            arcs: &self.arcs,
            row_arcs: &self.row_arcs,
            outlooks: &self.outlooks,
            transitions: [[raised(keep_to_keep), raised(keep_to_edit)], [raised(edit_to_keep), raised(edit_to_edit)]],
        }
    }
}

/// What the inner loop needs of [`Bounds`].
pub(super) struct Stepper<'a, S, P, const WIDTH: usize> {
    pub simd: S,
    width: usize,
    arcs: &'a [Arcs<P>],
    row_arcs: &'a [RowArcs<P>],
    outlooks: &'a [Cells<P>],
    transitions: [[P; 2]; 2],
}

impl<S: Simd, P: Precision, const WIDTH: usize> Stepper<'_, S, P, WIDTH> {
    #[inline(always)]
    pub fn width(&self) -> usize {
        if WIDTH == 0 { self.width } else { WIDTH }
    }

    /// The first half of reading a symbol: follows the insertions before it from lane to lane, and leaves in `to` the
    /// mass that enters each. A loop over many of these overlaps far better than one over whole steps.
    #[inline(always)]
    pub fn begin(&self, symbol: u16, from: &[Cells<P>], to: &mut [Cells<P>]) {
        let (simd, width) = (self.simd, self.width());
        let (from, arcs) = (&from[..width], &self.arcs[symbol as usize * width..][..width]);
        let (zero, runs) = (self.splat(P::narrow(0.0)), &self.row_arcs[symbol as usize].runs);
        let mut last = from[0].edit.load(simd);
        for k in 1..width {
            last = last.mul_add(arcs[k].insert[EDIT].load(simd), from[k].edit.load(simd));
        }
        last = zero.slide::<7>(last).mul_add(runs[0].load(simd), last);
        last = zero.slide::<6>(last).mul_add(runs[1].load(simd), last);
        last = zero.slide::<4>(last).mul_add(runs[2].load(simd), last);
        to[0].edit.store::<S>(zero.slide::<7>(last));
    }

    /// The second half. Sets the new row, after which `remaining` symbols are left. Its bound is the sum of the result.
    #[inline(always)]
    pub fn finish(&self, symbol: u16, remaining: u16, from: &[Cells<P>], to: &mut [Cells<P>]) -> P::Vector<S> {
        let (simd, width, zero) = (self.simd, self.width(), self.splat(P::narrow(0.0)));
        let (from, to) = (&from[..width], &mut to[..width]);
        let arcs = &self.arcs[symbol as usize * width..][..width];
        let outlook = &self.outlooks[usize::from(remaining) * width..][..width];
        let delete = self.row_arcs[symbol as usize].delete.load(simd);

        let (mut left_edit, mut left_keep, mut first_edited, mut bound) = (to[0].edit.load(simd), zero, zero, zero);
        for k in 0..width {
            let keep = left_edit.mul_add(arcs[k].insert[KEEP].load(simd), from[k].keep.load(simd));
            let edit = left_edit.mul_add(arcs[k].insert[EDIT].load(simd), from[k].edit.load(simd));
            let edited = edit.mul_add(delete, left_edit * arcs[k].diagonal.load(simd));
            if k == 0 {
                first_edited = edited;
            } else {
                bound += self.settle(left_keep * arcs[k].same.load(simd), edited, &outlook[k], &mut to[k]);
            }
            (left_keep, left_edit) = (keep, edit);
        }
        // The first vector's left neighbours are in the last.
        let kept = zero.slide::<7>(left_keep) * arcs[0].same.load(simd);
        bound + self.settle(kept, first_edited, &outlook[0], &mut to[0])
    }

    /// Stores eight cells, and returns their part of the bound.
    #[inline(always)]
    fn settle(&self, kept: P::Vector<S>, edited: P::Vector<S>, outlook: &Cells<P>, to: &mut Cells<P>) -> P::Vector<S> {
        let (floor, transitions) = (self.splat(P::narrow(P::FLOOR)), &self.transitions);
        let keep = kept.mul_add(transitions[KEEP][KEEP], edited.mul_add(transitions[EDIT][KEEP], floor));
        let edit = kept.mul_add(transitions[KEEP][EDIT], edited.mul_add(transitions[EDIT][EDIT], floor));
        to.keep.store::<S>(keep);
        to.edit.store::<S>(edit);
        keep.mul_add(outlook.keep.load(self.simd), edit * outlook.edit.load(self.simd))
    }

    #[inline(always)]
    fn splat(&self, value: P) -> P::Vector<S> {
        P::Vector::splat(self.simd, value)
    }
}
