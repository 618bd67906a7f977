//! Sweeps one long pair in tiles. Those on an antidiagonal are independent, so they share a [patch](super::patch).
//!
//! A tile has one exponent, which puts the largest mass that enters it near [`START`]. If every mass that leaves it is
//! then at least [`TRUSTED`], whatever underflowed inside did not matter. Smaller ones occur far from the diagonal, where
//! a row whose insertions are cheap leaves those above it behind. Raising them to that level gives an upper bound, and a
//! second sweep without gives a lower one. Only if those differ is the pair left to the wave.

mod line;

use fearless_simd::f64x2;

use self::line::{Factor, Line};

use super::cell::Mass;
use super::ids::Ids;
use super::patch::{Cell, Patch, Row, WEIGHTS};
use super::tally::BackoffTally;
use crate::edit::arcs::Arcs;
use crate::edit::lattice::place::W;
use crate::edit::lattice::{Pair, START, START_EXPONENT, STORED_BYTES, TRUSTED};
use crate::error::Result;
use crate::memory;
use crate::parallel::Pulse;
use crate::simd::math::ln_scaled;
use crate::simd::*;

/// The most rows or columns in a tile. Doubles then have room for about 23 bits a step.
const SIDE: usize = 32;
/// The backward sweep skips a tile whose posterior is less, which is about what underflow loses anyway.
const LEAST_POSTERIOR: f64 = 1e-60;

const BOTTOM: usize = 0;
const RIGHT: usize = 1;

/// How the rows or the columns are cut.
#[derive(Clone, Copy, Default)]
struct Cuts {
    length: usize,
    count: usize,
    size: usize,
}

impl Cuts {
    /// Beside a long string, a short one is cut finer, to fill the lanes.
    fn new(symbols: &[u32], other: &[u32]) -> Self {
        const LEAST_SIZE: usize = 8;
        let length = symbols.len() + 1;
        let wanted = if other.len() >= 2 * W * SIDE { W.min(length / LEAST_SIZE) } else { 0 };
        let count = length.div_ceil(SIDE).max(wanted);
        Self { length, count, size: length.div_ceil(count) }
    }

    fn size_of(self, index: usize) -> usize {
        self.size.min(self.length - index * self.size)
    }
}

/// A tile's place among the rows of tiles, and among the columns.
type Tile = [usize; 2];

/// Scratch space.
#[derive(Default)]
pub(in crate::edit::lattice) struct Tiles {
    ids: Ids,
    grid: Grid,
}

#[derive(Default)]
struct Grid {
    cuts: [Cuts; 2],
    /// Of every tile, or else of the last two antidiagonals.
    lines: Vec<[Line; 2]>,
    keeps_all: bool,
    patch: Patch,
}

impl Tiles {
    /// The log-probability. With a weight and a tally, it also counts. Gives `None`, and counts nothing, to leave the
    /// pair to the wave.
    #[inline(never)]
    pub fn run(
        &mut self,
        (level, arcs): (SimdLevel, &Arcs),
        pair: Pair,
        counting: Option<(f64, &mut BackoffTally)>,
        pulse: &mut Pulse,
    ) -> Result<Option<f64>> {
        let (grid, cuts) = (&mut self.grid, [Cuts::new(pair.input, pair.output), Cuts::new(pair.output, pair.input)]);
        let ([down, across], keeps_all) = (cuts.map(|cuts| cuts.count), counting.is_some());
        let kept = if keeps_all { down * across } else { 2 * down.min(across) };
        let can_count =
            |weight| arcs.has_every_arc() && WEIGHTS.contains(weight) && kept * size_of::<[Line; 2]>() <= STORED_BYTES;
        if arcs.diagonals().is_none() || !counting.as_ref().is_none_or(|(weight, _)| can_count(weight)) {
            return Ok(None);
        }
        if !self.ids.look_up(arcs, pair, 1, cuts.map(|cuts| cuts.length + SIDE))? {
            return Ok(None);
        }
        let [rows, columns] = &mut self.ids.0;
        // Row 0 and column 0 are cells like any other, which a match at the border leads into.
        (rows[0], rows[pair.input.len() + 1]) = (arcs.border(), arcs.border());

        memory::grow(&mut grid.lines, kept, [Line::BLANK; 2])?;
        (grid.cuts, grid.keeps_all) = (cuts, keeps_all);
        let pass = &Pass { level, arcs, ids: [rows, columns] };
        let (mut total, was_raised) = grid.sweep_forward(pass, TRUSTED, pulse)?;
        if was_raised {
            let (upper, lower) = (total, grid.sweep_forward(pass, 0.0, pulse)?.0);
            if Factor::new(lower.1 - upper.1).times(lower.0) < upper.0 * (1.0 - 4.0 * f64::EPSILON) {
                return Ok(None);
            }
            total = lower;
        }
        if total.0 < TRUSTED {
            return Ok(None);
        }
        if let Some((weight, tally)) = counting {
            grid.sweep_backward(pass, weight, tally, pulse)?;
        }
        let (mass, exponent) = (total.0, total.1 as f64);
        Ok(Some(
            vectorized!(level.narrow(), simd => ln_scaled(f64x2::splat(simd, mass), f64x2::splat(simd, exponent))[0]),
        ))
    }
}

struct Pass<'a> {
    level: SimdLevel,
    arcs: &'a Arcs,
    /// Of the whole pair's rows and columns.
    ids: [&'a [u32]; 2],
}

/// How a tile was entered.
#[derive(Clone, Copy, Default)]
struct Entry {
    exponent: i64,
    /// The tile above and the one to the left, each with what its line was multiplied by.
    sources: [Option<(usize, Factor)>; 2],
}

impl Grid {
    fn index(&self, [i, j]: Tile) -> usize {
        let [down, across] = self.cuts.map(|cuts| cuts.count);
        if self.keeps_all { i * across + j } else { 2 * if down < across { i } else { j } + (i + j) % 2 }
    }

    /// The tiles of each antidiagonal.
    fn antidiagonals(&self) -> impl DoubleEndedIterator<Item = impl Iterator<Item = Tile> + use<>> + use<> {
        let [down, across] = self.cuts.map(|cuts| cuts.count);
        (0..down + across - 1)
            .map(move |sum| (sum.saturating_sub(across - 1)..down.min(sum + 1)).map(move |i| [i, sum - i]))
    }

    /// The last tile's bottom line, and where the last cell is in it.
    fn last_line(&mut self) -> (&mut Line, usize) {
        let tile = self.cuts.map(|cuts| cuts.count - 1);
        let (index, end) = (self.index(tile), self.length(tile, BOTTOM));
        (&mut self.lines[index][BOTTOM], end)
    }

    /// Gives the total as a mass and an exponent, and says whether any mass was raised to `floor`.
    fn sweep_forward(&mut self, pass: &Pass, floor: f64, pulse: &mut Pulse) -> Result<((f64, i64), bool)> {
        let mut was_raised = false;
        for mut tiles in self.antidiagonals() {
            while let Some((batch, count)) = next_batch(&mut tiles) {
                was_raised |= self.forward(pass, &batch[..count], floor)?;
                pulse.advance(count * self.cuts[0].size * self.cuts[1].size)?;
            }
        }
        let (line, end) = self.last_line();
        Ok(((line.cells[end].keep, line.exponent), was_raised))
    }

    fn sweep_backward(&mut self, pass: &Pass, weight: f64, tally: &mut BackoffTally, pulse: &mut Pulse) -> Result<()> {
        let (line, end) = self.last_line();
        let total = std::mem::replace(&mut line.cells, Line::BLANK.cells)[end].keep;
        (line.cells[end].keep, line.posterior) = (weight / total, weight);
        for mut tiles in self.antidiagonals().rev() {
            while let Some((batch, count)) = next_batch(tiles.by_ref().filter(|&tile| {
                self.lines[self.index(tile)].iter().any(|line| line.posterior >= weight * LEAST_POSTERIOR)
            })) {
                self.backward(pass, &batch[..count], tally)?;
                pulse.advance(count * self.cuts[0].size * self.cuts[1].size)?;
            }
        }
        Ok(())
    }

    /// How many cells a side has, after the one before it.
    fn length(&self, tile: Tile, side: usize) -> usize {
        self.cuts[1 - side].size_of(tile[1 - side])
    }

    /// Starts a patch with what enters some tiles, and gives its height.
    fn enter(&mut self, pass: &Pass, tiles: &[Tile]) -> Result<(usize, [Entry; W])> {
        let longest = |side| tiles.iter().map(|&tile| self.length(tile, side)).fold(0, usize::max);
        let (height, width) = (longest(RIGHT), longest(BOTTOM));
        // Idle lanes count zeros, but would queue for the same counts if they had the same symbols.
        let start = |axis: usize, lane: usize| match tiles.get(lane) {
            Some(tile) => tile[axis] * self.cuts[axis].size,
            None => (tiles[0][axis] * self.cuts[axis].size).saturating_sub(lane),
        };
        let [inputs, outputs] = [0, 1].map(|axis| std::array::from_fn(|lane| &pass.ids[axis][start(axis, lane)..]));
        self.patch.resize(height, width)?;
        self.patch.load_ids(
            (pass.level, pass.arcs),
            (inputs, Some(inputs.map(|ids| (height, ids[height])))),
            outputs,
            false,
        );

        let mut entries = [Entry::default(); W];
        for (lane, (&tile @ [i, j], entry)) in tiles.iter().zip(&mut entries).enumerate() {
            let sources = [i.checked_sub(1).map(|i| self.index([i, j])), j.checked_sub(1).map(|j| self.index([i, j]))];
            let top = [BOTTOM, RIGHT].into_iter().filter_map(|side| Some(self.lines[sources[side]?][side].top)).max();
            entry.exponent = top.unwrap_or(0) - START_EXPONENT as i64;
            if top.is_none() {
                self.patch.columns[0].cell.keep.0[lane] = START;
            }
            for side in [BOTTOM, RIGHT] {
                let Some(source) = sources[side] else { continue };
                let (length, line) = (self.length(tile, side), &mut self.lines[source][side]);
                let factor = Factor::new(line.exponent - entry.exponent);
                entry.sources[side] = Some((source, factor));
                visit(&mut self.patch, (side, |row| &mut row.left), &mut line.cells[..=length], |mass, cell| {
                    (cell.keep.0[lane], cell.edit.0[lane]) = (factor.times(mass.keep), factor.times(mass.edit));
                });
            }
        }
        Ok((height, entries))
    }

    /// Says whether it raised a mass.
    fn forward(&mut self, pass: &Pass, tiles: &[Tile], floor: f64) -> Result<bool> {
        let ((height, entries), mut was_raised) = (self.enter(pass, tiles)?, false);
        self.patch.forward::<false>(pass.level, pass.arcs, 1..height + 1);
        for (lane, (&tile, Entry { exponent, .. })) in tiles.iter().zip(entries).enumerate() {
            let has_next = [BOTTOM, RIGHT].map(|side| tile[side] + 1 < self.cuts[side].count);
            for side in [BOTTOM, RIGHT] {
                let (index, length) = (self.index(tile), self.length(tile, side));
                let line = &mut self.lines[index][side];
                (line.exponent, line.posterior) = (exponent, 0.0);
                if has_next[side] || (side == BOTTOM && !has_next[RIGHT]) {
                    visit(&mut self.patch, (side, |row| &mut row.right), &mut line.cells[..=length], |mass, cell| {
                        *mass = Mass { keep: cell.keep.0[lane], edit: cell.edit.0[lane] };
                    });
                }
                if has_next[side] {
                    // The cell before the lattice's first column is rightly 0.
                    was_raised |= line.raise(usize::from(side == RIGHT || tile[1] == 0)..=length, floor);
                }
            }
        }
        Ok(was_raised)
    }

    fn backward(&mut self, pass: &Pass, tiles: &[Tile], tally: &mut BackoffTally) -> Result<()> {
        let (height, entries) = self.enter(pass, tiles)?;
        self.patch.start_record()?;
        self.patch.forward::<true>(pass.level, pass.arcs, 1..height + 1);
        vectorized!(pass.level.narrow(), _simd => self.patch.turn_back())?;
        for (lane, &tile) in tiles.iter().enumerate() {
            for side in [BOTTOM, RIGHT] {
                let (index, length) = (self.index(tile), self.length(tile, side));
                let line = &mut self.lines[index][side];
                if line.posterior > 0.0 {
                    visit(&mut self.patch, (side, |row| &mut row.right), &mut line.cells[..=length], |beta, cell| {
                        (cell.keep.0[lane], cell.edit.0[lane]) = (beta.keep, beta.edit);
                    });
                }
            }
        }
        self.patch.backward(pass.level, pass.arcs, 1..height + 1, &mut tally.sums)?;
        vectorized!(pass.level.narrow(), simd => self.patch.finish(simd, pass.arcs, &mut tally.sums));
        for (lane, (&tile, entry)) in tiles.iter().zip(entries).enumerate() {
            for side in [BOTTOM, RIGHT] {
                let (Some((source, factor)), length) = (entry.sources[side], self.length(tile, side)) else { continue };
                let Line { cells, posterior, .. } = &mut self.lines[source][side];
                visit(&mut self.patch, (side, |row| &mut row.left), &mut cells[..=length], |mass, cell| {
                    let beta = Mass { keep: factor.times(cell.keep.0[lane]), edit: factor.times(cell.edit.0[lane]) };
                    *posterior += mass.keep * beta.keep + mass.edit * beta.edit;
                    *mass = beta;
                });
            }
        }
        Ok(())
    }
}

/// Pairs a line's items with the patch's cells. Of the cells before the sides, only the bottom's is used.
#[inline(always)]
fn visit(
    Patch { rows, columns, .. }: &mut Patch,
    (side, of_row): (usize, impl Fn(&mut Row) -> &mut Cell),
    line: &mut [Mass<f64>],
    mut job: impl FnMut(&mut Mass<f64>, &mut Cell),
) {
    if side == BOTTOM {
        line.iter_mut().zip(columns).for_each(|(item, column)| job(item, &mut column.cell));
    } else {
        line[1..].iter_mut().zip(&mut rows[1..]).for_each(|(item, row)| job(item, of_row(row)));
    }
}

fn next_batch(tiles: impl Iterator<Item = Tile>) -> Option<([Tile; W], usize)> {
    let mut batch = [[0; 2]; W];
    let count = batch.iter_mut().zip(tiles).map(|(place, tile)| *place = tile).count();
    (count > 0).then_some((batch, count))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::edit::lattice::Lattice;
    use crate::edit::{EditCorpus, EditCounts, EditModel, Encoding};

    #[test]
    fn tiles_take_long_pairs_and_agree_with_the_wave() {
        let text =
            |length: usize, stride: usize| (0..length).map(|k| 97 + (k * k / stride % 6) as u32).collect::<Vec<_>>();
        let model = EditModel::new(&Default::default()).unwrap();
        let corpus =
            EditCorpus::new(&model, &["abcdef", "fab", "ccd"][..], &["abcdef", "feeeeeab", "cd"][..], Some(&[90.0; 3]));
        (0..3).for_each(|_| drop(model.em_step(corpus.as_ref().unwrap(), &mut Default::default())));
        let (arcs, pulse) = (&model.snapshot().arcs, &mut Pulse::unobserved());
        // The long outputs leave the first rows far behind, so their masses are raised.
        for (rows, columns, stride) in
            [(0, 0, 7), (31, 32, 7), (300, 310, 7), (130, 97, 5), (900, 2, 3), (0, 700, 3), (45, 2500, 11)]
        {
            for level in SimdLevel::available() {
                let pair = Pair { input: &text(rows, 7), output: &text(columns, stride), is_null: false };
                let Lattice { mut tiles, mut backoff_wave, .. } = Lattice::default();
                let [mut own, mut other] = [(); 2].map(|()| BackoffTally::new(arcs).unwrap());
                let expected = backoff_wave.count((level, STORED_BYTES), arcs, (pair, 2.5), &mut other, pulse).unwrap();
                assert_eq!(tiles.run((level, arcs), pair, None, pulse).unwrap(), Some(expected));
                assert_eq!(tiles.run((level, arcs), pair, Some((2.5, &mut own)), pulse).unwrap(), Some(expected));
                let [own, other] = [own, other].map(|tally| {
                    let mut counts = EditCounts::zero(Encoding::Symbols, arcs.parameters.support.clone()).unwrap();
                    tally.add_into(&mut counts);
                    [
                        counts.transitions.as_flattened(),
                        counts.edits.as_flattened(),
                        &counts.insertions,
                        &counts.substitutions,
                    ]
                    .concat()
                });
                for (found, expected) in own.into_iter().zip(other) {
                    assert!(
                        (found - expected).abs() <= 1e-11 * expected + 1e-50,
                        "{rows} by {columns}: {found} for {expected}"
                    );
                }
            }
        }
    }
}
