//! Sweeps a group of short pairs, with each one's whole lattice in a lane of a [patch](super::patch).

use super::ids::Ids;
use super::patch::{Patch, WEIGHTS};
use super::tally::BackoffTally;
use crate::edit::arcs::Arcs;
use crate::edit::lattice::group::{Group, Strings};
use crate::edit::lattice::lanes::log_probs;
use crate::edit::lattice::place::W;
use crate::edit::lattice::{Pair, TRUSTED};
use crate::error::Result;
use crate::simd::*;

/// Scratch space.
#[derive(Default)]
pub(in crate::edit::lattice) struct ShortPairs {
    ids: [Ids; W],
    patch: Patch,
}

impl ShortPairs {
    /// As the general lanes' `score`. Gives `None` if the table lacks an arc.
    #[inline]
    pub fn score(&mut self, level: SimdLevel, arcs: &Arcs, group: &Group) -> Result<Option<Block>> {
        if arcs.diagonals().is_none() {
            return Ok(None);
        }
        vectorized!(level.narrow(), simd => {
            let mut totals = Block::ZERO;
            for part in 0..group.count.div_ceil(W) {
                let found = self.forward::<false>(level, arcs, &group.pairs.part(part * W))?;
                let Some(found) = found else { return Ok(None) };
                totals.0.as_chunks_mut().0[part] = found;
            }
            Ok(Some(log_probs(simd, &totals)))
        })
    }

    /// As their `count`. Gives `None`, and counts nothing, if the table or the range of the weights falls short.
    #[inline]
    pub fn count(
        &mut self,
        level: SimdLevel,
        arcs: &Arcs,
        (group, weights): (&Group, &Block),
        tally: &mut BackoffTally,
    ) -> Result<Option<Block>> {
        if !arcs.has_every_arc() || !weights.0[..group.count].iter().all(|weight| WEIGHTS.contains(weight)) {
            return Ok(None);
        }
        vectorized!(level.narrow(), simd => {
            let mut totals = Block::ZERO;
            for part in 0..group.count.div_ceil(W) {
                let (pairs, weights) = (group.pairs.part(part * W), &weights.0.as_chunks::<W>().0[part]);
                let found = self.forward::<true>(level, arcs, &pairs)?.expect("the table has every arc");
                totals.0.as_chunks_mut().0[part] = found;
                self.patch.turn_back()?;
                // Each lane starts at its own last cell, so whatever lies beyond has no beta and no counts.
                let (heights, mut row) = (pairs.inputs.lengths.map(|length| length as usize), pairs.inputs.longest());
                loop {
                    for lane in (0..W).filter(|&lane| heights[lane] == row && found[lane] >= TRUSTED) {
                        let last = &mut self.patch.columns[pairs.outputs.lengths[lane] as usize];
                        last.cell.keep.0[lane] = weights[lane] / found[lane];
                    }
                    if row == 0 {
                        break self.patch.finish(simd, arcs, &mut tally.sums);
                    }
                    let next = heights.into_iter().filter(|&height| height < row).fold(0, usize::max);
                    self.patch.backward(level, arcs, next + 1..row + 1, &mut tally.sums)?;
                    row = next;
                }
            }
            Ok(Some(log_probs(simd, &totals)))
        })
    }

    /// Gives each lane's total, times the start.
    #[inline(always)]
    fn forward<const RECORD: bool>(
        &mut self,
        level: SimdLevel,
        arcs: &Arcs,
        pairs: &Strings<W>,
    ) -> Result<Option<[f64; W]>> {
        let (Strings { inputs, outputs, .. }, patch) = (pairs, &mut self.patch);
        let (height, width) = (inputs.longest(), outputs.longest());
        patch.resize(height, width)?;
        let ends = (inputs.shortest() < height).then(|| inputs.lengths.map(|length| (length as usize, arcs.border())));
        if patch.load_symbols((level, arcs), (inputs.running_on(height), ends), outputs.running_on(width)).is_none() {
            for (lane, ids) in self.ids.iter_mut().enumerate() {
                let pair = Pair { input: inputs.string(lane), output: outputs.string(lane), is_null: false };
                if !ids.look_up(arcs, pair, 0, [height, width])? {
                    return Ok(None);
                }
            }
            let side = |side: usize| self.ids.each_ref().map(|ids| ids.0[side].as_slice());
            patch.load_ids((level, arcs), (side(0), ends), side(1), true);
        }
        if RECORD {
            patch.start_record()?;
        }
        let (mut totals, mut done, mut row) = ([0.0; W], 0, inputs.shortest());
        loop {
            patch.forward::<RECORD>(level, arcs, done + 1..row + 1);
            for (lane, total) in totals.iter_mut().enumerate() {
                let last = patch.columns[outputs.lengths[lane] as usize].cell.keep.0[lane];
                *total = std::hint::select_unpredictable(inputs.lengths[lane] as usize == row, last, *total);
            }
            if row == height {
                return Ok(Some(totals));
            }
            (done, row) = (row, row + 1);
        }
    }
}
