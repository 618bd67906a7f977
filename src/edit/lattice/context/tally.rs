//! Where one task of an E-step adds up a context model's posteriors.

use super::cell::Posteriors;
use super::{MASSES, Rows};
use crate::edit::context::arcs::ContextArcs;
use crate::edit::context::counts::{ContextCounts, Drawn};
use crate::edit::context::moves::*;
use crate::edit::context::places::set_bits;
use crate::edit::lattice::group::Strings;
use crate::edit::lattice::kind::Tally;
use crate::edit::lattice::place::{Place, W};
use crate::error::Result;
use crate::memory;
use crate::simd::math::Floats;
use crate::simd::slices::prefetch;
use crate::simd::*;

/// What depends on the output is not counted at a cell where its posterior is below this. That keeps the counts sparse,
/// and does not depend on how a corpus is sharded.
const LEAST_POSTERIOR: f64 = 0.02;
/// The number of a row that is padding.
const NO_ROW: u32 = u32::MAX;

#[derive(Default)]
pub(in crate::edit) struct ContextTally {
    pub counts: ContextCounts,
    /// For the pairs in hand: the number of each row's key, the input symbols, and the output's from its history on.
    rows: Vec<u32>,
    inputs: Vec<u32>,
    outputs: Vec<u32>,
}

impl ContextTally {
    /// The symbols of a lane's column: its history and then its own.
    #[inline(always)]
    fn written(&self, index: usize, stride: usize) -> (History, u32) {
        let at = |ahead: usize| self.outputs[index + ahead * stride];
        ([at(1), at(0)], at(HISTORY))
    }

    /// Takes a bit for each lane of each cell.
    #[inline(never)]
    fn add_marked(
        &mut self,
        (row, first): (Place, Place),
        (posteriors, marks): (&[Posteriors], [u64; 3]),
        weights: &[f64; W],
    ) -> Result<()> {
        let (inputs, next) = (row.rows(&self.rows), row.rows(&self.inputs));
        for writer in [SUBSTITUTED, INSERTED] {
            for (j, lane) in marked(marks[writer]) {
                let ([last, earlier], symbol) = self.written(first.ahead(j).column_index(lane), first.stride());
                let history = [last, if HISTORY_USED[writer] < HISTORY { ANY } else { earlier }];
                let count = posteriors[j].drawn[writer].0[lane] * weights[lane];
                self.counts.drawn[writer].add(Drawn { input: inputs[lane], history, symbol }, &[count])?;
            }
        }
        for (j, lane) in marked(marks[2]) {
            let sums = posteriors[j].followed.each_ref().map(|lanes| lanes.0[lane] * weights[lane]);
            self.counts
                .followed
                .add([next[lane], self.written(first.ahead(j).column_index(lane), first.stride()).0[0]], &sums)?;
        }
        Ok(())
    }
}

/// The cell and the lane of each bit.
#[inline(always)]
fn marked(bits: u64) -> impl Iterator<Item = (usize, usize)> {
    set_bits(bits).map(|bit| (bit / W, bit % W))
}

impl Tally<ContextArcs, MASSES> for ContextTally {
    #[inline(never)]
    fn look_up<const L: usize>(&mut self, pairs: &Strings<L>, margin: usize) -> Result<()> {
        pairs.inputs.spread((margin, 1), (BORDER, |symbol| symbol), &mut self.inputs)?;
        pairs.outputs.spread((margin + HISTORY, margin + 1), (BORDER, |symbol| symbol), &mut self.outputs)?;
        memory::reset(&mut self.rows, self.inputs.len(), NO_ROW)?;
        let rows = &mut self.rows.as_chunks_mut::<L>().0[margin..];
        for lane in 0..L {
            let input = pairs.input(lane);
            for (i, numbers) in rows[..=pairs.inputs.lengths[lane] as usize].iter_mut().enumerate() {
                numbers[lane] = self.counts.moves.number(input_key(input, i))?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn add_cells<S: Simd, V: Floats<S>>(
        &mut self,
        (row, first): (Place, Place),
        posteriors: &[Posteriors],
        weights: V,
    ) -> Result<()> {
        let (simd, run) = (weights.token(), u64::BITS as usize / W);
        for (index, posteriors) in posteriors.chunks(run).enumerate() {
            let mut marks = [0; 3];
            for (j, Posteriors { drawn, followed }) in posteriors.iter().enumerate() {
                let all = [&drawn[SUBSTITUTED], &drawn[INSERTED], &followed[0]];
                for k in 0..all.len() {
                    marks[k] |= all[k].load::<S, V>(simd).simd_ge(LEAST_POSTERIOR).to_bitmask() << (j * W);
                }
            }
            self.add_marked((row, first.ahead(index * run)), (posteriors, marks), &Stored::of(weights).0)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn add_rows<S: Simd, V: Floats<S>>(&mut self, (place, rows): (Place, &Rows<V>), sums: &[V; ARCS], weights: V) {
        // Rows are counted from the last to the first.
        for &number in place.level_rows(-1, &self.rows) {
            self.counts.moves.numbered(number).into_iter().for_each(|moves| prefetch(moves));
        }
        let mut counts = [Stored::ZERO; ARCS];
        for arc in 0..ARCS {
            counts[arc] = Stored::of(sums[arc] * rows.arcs.moves[arc] * weights);
        }
        for (lane, &number) in place.rows(&self.rows).iter().enumerate() {
            if let Some(moves) = self.counts.moves.numbered(number) {
                for arc in 0..ARCS {
                    moves[arc] += counts[arc].0[lane];
                }
            }
        }
    }

    #[inline(never)]
    fn add_columns<const L: usize>(&mut self, posteriors: &[[f64; L]], weights: &[f64; L]) -> Result<()> {
        for (j, posteriors) in posteriors.iter().enumerate() {
            for lane in (0..L).filter(|&lane| posteriors[lane] >= LEAST_POSTERIOR) {
                let (history, symbol) = self.written(j * L + lane, L);
                self.counts.drawn[UNRELATED]
                    .add(Drawn { input: 0, history, symbol }, &[posteriors[lane] * weights[lane]])?;
            }
        }
        Ok(())
    }
}
