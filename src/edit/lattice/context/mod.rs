//! The context model's lattice. [`cell`] has the recurrence; this file shares a group's pairs among sweeps.

mod cell;
mod posteriors;
mod sweep;

use self::cell::{Stored, WIDTH};
use self::posteriors::{Job, Posteriors, STORED_CELLS};
use self::sweep::{Line, Sweep, column_count, row_count};
use super::{Group, PLAIN_LENGTH, Pair};
use crate::edit::context::arcs::ContextArcs;
use crate::edit::context::counts::Events;
use crate::error::Result;
use crate::parallel::Pulse;
use crate::simd::{Block, LANES, SimdLevel};

/// Scratch space, which one thread reuses.
#[derive(Default)]
pub(in crate::edit) struct ContextLattice {
    sweep: Sweep,
    line: Line,
    posteriors: Posteriors,
}

#[inline(never)]
pub(super) fn score_one(level: SimdLevel, arcs: &ContextArcs, pair: Pair) -> Result<f64> {
    Ok(ContextLattice::default().score(level, arcs, &[pair], &mut Pulse::unobserved())?.0[0])
}

impl ContextLattice {
    #[inline(never)]
    pub fn score_group(
        &mut self,
        level: SimdLevel,
        arcs: &ContextArcs,
        group: &Group,
        pulse: &mut Pulse,
    ) -> Result<Block> {
        self.score(level, arcs, &pairs_of(group)[..group.count], pulse)
    }

    fn score(&mut self, level: SimdLevel, arcs: &ContextArcs, pairs: &[Pair], pulse: &mut Pulse) -> Result<Block> {
        in_sweeps(pairs, &Block::ZERO, |pairs, _, wide| {
            let score = if wide { Sweep::score::<true> } else { Sweep::score::<false> };
            score(&mut self.sweep, level, (arcs, pairs), &mut self.line, pulse)
        })
    }

    /// As [`Self::score_group`], and adds each pair's posteriors times its weight to `events`.
    pub fn count_group(
        &mut self,
        level: SimdLevel,
        arcs: &ContextArcs,
        (group, weights): (&Group, &Block),
        events: &mut Events,
        pulse: &mut Pulse,
    ) -> Result<Block> {
        in_sweeps(&pairs_of(group)[..group.count], weights, |pairs, weights, wide| {
            let count = if wide { Posteriors::count::<true> } else { Posteriors::count::<false> };
            let job = Job { arcs, pairs, weights, stored_cells: STORED_CELLS };
            count(&mut self.posteriors, level, &mut self.sweep, job, events, pulse)
        })
    }
}

fn pairs_of<'a>(group: &Group<'a>) -> [Pair<'a>; LANES] {
    std::array::from_fn(|lane| group.pair(lane))
}

/// Calls `sweep` with a few pairs, their weights and whether it is to be wide, until each pair has a score.
fn in_sweeps(
    pairs: &[Pair],
    weights: &Block,
    mut sweep: impl FnMut(&[Pair], &[f64], bool) -> Result<Stored>,
) -> Result<Block> {
    let (mut scores, cells) = (Block::ZERO, |pairs: &[Pair]| row_count(pairs) * column_count(pairs));
    for ((pairs, weights), scores) in pairs.chunks(WIDTH).zip(weights.0.chunks(WIDTH)).zip(scores.0.chunks_mut(WIDTH)) {
        // Pairs of very different shapes would cost more together than apart.
        let together = if cells(pairs) <= pairs.chunks(1).map(cells).sum() { pairs.len() } else { 1 };
        for ((pairs, weights), scores) in
            pairs.chunks(together).zip(weights.chunks(together)).zip(scores.chunks_mut(together))
        {
            let wide = row_count(pairs).max(column_count(pairs)) > PLAIN_LENGTH;
            let found = sweep(pairs, weights, wide)?;
            for lane in 0..pairs.len() {
                let again = found[lane].is_nan();
                scores[lane] =
                    if again { sweep(&pairs[lane..=lane], &weights[lane..=lane], true)?[0] } else { found[lane] };
            }
        }
    }
    Ok(scores)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::edit::{EditModel, EditModelKind, EditModelOptions};

    #[test]
    fn neither_halving_nor_exponents_change_a_count() {
        let symbols = |length: u32, stride: u32| (0..length).map(|k| k * k / stride % 5).collect::<Vec<_>>();
        let (long, short) = (symbols(43, 7), symbols(30, 9));
        let pairs = [(&long, &short), (&short, &long)].map(|(input, output)| Pair { input, output, is_null: false });
        let options = EditModelOptions { kind: EditModelKind::Context, ..Default::default() };
        let snapshot = EditModel::new(&options).unwrap().snapshot();
        let counts = |stored_cells, wide| {
            let job =
                Job { arcs: snapshot.context.as_ref().unwrap(), pairs: &pairs, weights: &[1.0, 2.0], stored_cells };
            let (mut events, mut scratch) = (Events::default(), ContextLattice::default());
            let count = if wide { Posteriors::count::<true> } else { Posteriors::count::<false> };
            let (level, pulse) = (SimdLevel::default(), &mut Pulse::unobserved());
            let scores = count(&mut scratch.posteriors, level, &mut scratch.sweep, job, &mut events, pulse).unwrap();
            ([scores[0], scores[1]], events.moves, events.written)
        };
        for (stored_cells, wide) in [(1, false), (500, false), (1, true), (STORED_CELLS, true)] {
            assert_eq!(counts(stored_cells, wide), counts(STORED_CELLS, false));
        }
    }
}
