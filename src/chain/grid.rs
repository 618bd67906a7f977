//! A topology laid out for vectors, and the products of a message with a table of its arcs.

use super::topology::Topology;
use crate::error::Result;
use crate::memory;
use crate::order::order_by;
use crate::simd::rows::*;
use crate::simd::*;

/// Arcs in tiles. A tile has one source, and a lane for each of four neighbouring targets; lanes without an arc are
/// forbidden. Parallel arcs lie in different tiles. A table of arcs has a value for each lane.
#[derive(Default)]
pub(crate) struct Grid {
    pub states: usize,
    /// The length of a padded row of states.
    pub width: usize,
    /// Whether a table of arcs is simply a matrix, with a padded row for each source.
    pub is_matrix: bool,
    /// The lane of each arc.
    pub lanes: Vec<u32>,
    /// Where each source's tiles start, and where the last end.
    starts: Vec<usize>,
    /// The quad of targets that each tile leads to.
    targets: Vec<u32>,
}

impl Grid {
    pub fn new(topology: &Topology) -> Result<Self> {
        let (states, width) = (topology.states, topology.states.next_multiple_of(QUAD));
        let mut grid = Self { states, width, ..Self::default() };
        let Some(arcs) = topology.arcs else {
            let rows = (0..states).map(|source| (source * width) as u32);
            grid.lanes = memory::with_capacity(states * states)?;
            rows.for_each(|row| grid.lanes.extend(row..row + states as u32));
            return grid.into_matrix();
        };
        // How many arcs before each one join the same states.
        let mut repeats = memory::filled(arcs.len(), 0)?;
        for pair in order_by(arcs.len(), &|arc| [arcs[arc].source, arcs[arc].target, 0])?.windows(2) {
            let (before, arc) = (pair[0] as usize, pair[1] as usize);
            repeats[arc] = if arcs[before] == arcs[arc] { repeats[before] + 1 } else { 0 };
        }
        let tile = |arc: usize| [arcs[arc].source, repeats[arc], arcs[arc].target / QUAD as u32];
        (grid.lanes, grid.starts) = (memory::filled(arcs.len(), 0)?, memory::filled(states + 1, 0)?);
        for members in
            order_by(arcs.len(), &tile)?.chunk_by(|&left, &right| tile(left as usize) == tile(right as usize))
        {
            for &arc in members {
                grid.lanes[arc as usize] = (grid.targets.len() * QUAD) as u32 + arcs[arc as usize].target % QUAD as u32;
            }
            let [source, _, quad] = tile(members[0] as usize);
            memory::push(&mut grid.targets, quad)?;
            grid.starts[source as usize + 1] += 1;
        }
        (0..states).for_each(|source| grid.starts[source + 1] += grid.starts[source]);
        if repeats.iter().any(|&repeat| repeat > 0) || states.saturating_mul(width) > 2 * grid.size() {
            return Ok(grid);
        }
        grid.lanes.iter_mut().zip(arcs).for_each(|(lane, arc)| *lane = arc.source * width as u32 + arc.target);
        grid.into_matrix()
    }

    fn into_matrix(self) -> Result<Self> {
        let (states, across) = (self.states, self.width / QUAD);
        let starts = memory::collect((0..states + 1).map(|source| source * across))?;
        let mut targets = memory::with_capacity(states * across)?;
        (0..states).for_each(|_| targets.extend(0..across as u32));
        Ok(Self { is_matrix: true, starts, targets, ..self })
    }

    /// The number of lanes.
    pub fn size(&self) -> usize {
        self.targets.len() * QUAD
    }

    /// The first tile of a source, and the quad of targets of each of its tiles.
    #[inline(always)]
    fn tiles(&self, source: usize) -> (usize, &[u32]) {
        (self.starts[source], &self.targets[self.starts[source]..self.starts[source + 1]])
    }

    /// `to(target)` = the fold, over the arcs that enter it, of `arcs(arc)` with `from(source)`.
    #[inline(always)]
    pub fn carry<F: Fold, S: Simd>(&self, simd: S, arcs: &[f64], from: &[f64], to: &mut [f64]) {
        // The call costs up to a twentieth, which is worth its size only where few machines pay it.
        if is_sse2(simd) {
            self.carry_shared::<F, S>(simd, arcs, from, to)
        } else {
            self.carry_inline::<F, S>(simd, arcs, from, to)
        }
    }

    /// The same for sums, on a matrix if `QUADS` fixes the length of a row.
    #[inline(always)]
    pub fn carry_sums<S: Simd, const QUADS: usize>(&self, simd: S, arcs: &[f64], from: &[f64], to: &mut [f64]) {
        if QUADS == 0 {
            return self.carry::<SumOfProducts, S>(simd, arcs, from, to);
        }
        fold_matrix::<SumOfProducts, S>(simd, arcs, &from[..self.states], &mut to[..QUADS * QUAD]);
    }

    #[inline(never)]
    fn carry_shared<F: Fold, S: Simd>(&self, baseline: S, arcs: &[f64], from: &[f64], to: &mut [f64]) {
        self.carry_inline::<F, S>(baseline, arcs, from, to);
    }

    #[inline(always)]
    fn carry_inline<F: Fold, S: Simd>(&self, simd: S, arcs: &[f64], from: &[f64], to: &mut [f64]) {
        let (from, width) = (&from[..self.states], self.width);
        if self.is_matrix {
            return fold_matrix::<F, S>(simd, &arcs[..self.size()], from, &mut to[..width]);
        }
        to.fill(F::EMPTY);
        for (source, &value) in from.iter().enumerate().filter(|(_, value)| **value != F::EMPTY) {
            let (first, targets) = self.tiles(source);
            for (tile, &target) in quads(arcs)[first..].iter().zip(targets) {
                let place = &mut quads_mut(to)[target as usize];
                *place = F::fold(quad(simd, place), quad(simd, tile), value).to_array();
            }
        }
    }

    /// `to(source)` = the sum, over the arcs that leave it, of `arcs(arc) * from(target)`.
    #[inline(always)]
    pub fn carry_back<S: Simd>(&self, simd: S, arcs: &[f64], from: &[f64], to: &mut [f64]) {
        for (source, place) in to[..self.states].iter_mut().enumerate() {
            let ((first, targets), mut sum) = (self.tiles(source), Quad::splat(simd, 0.0));
            for (tile, &target) in quads(arcs)[first..].iter().zip(targets) {
                sum = quad(simd, tile).mul_add(quad(simd, &quads(from)[target as usize]), sum);
            }
            *place = sum.reduce_sum();
        }
        to[self.states..].fill(0.0);
    }

    /// `sums(arc) += scale * before(source) * arcs(arc) * after(target)`.
    #[inline(always)]
    pub fn add_joined<S: Simd>(&self, simd: S, [before, arcs, after]: [&[f64]; 3], scale: f64, sums: &mut [f64]) {
        for (source, &value) in before[..self.states].iter().enumerate().filter(|(_, value)| **value != 0.0) {
            let (first, targets) = self.tiles(source);
            for ((sum, tile), &target) in quads_mut(sums)[first..].iter_mut().zip(&quads(arcs)[first..]).zip(targets) {
                let joined = quad(simd, tile) * quad(simd, &quads(after)[target as usize]) * value;
                *sum = joined.mul_add(scale, quad(simd, sum)).to_array();
            }
        }
    }

    /// The lane and source of the arc into `target` with the largest `from(source) + arcs(arc)`; the first, on a tie.
    #[inline(always)]
    pub fn best_into(&self, arcs: &[f64], from: &[f64], target: usize) -> (usize, usize) {
        let (mut top, mut best) = (f64::NEG_INFINITY, (0, 0));
        for (source, &value) in from[..self.states].iter().enumerate() {
            let mut offer = |lane: usize| {
                let score = value + arcs[lane];
                best = std::hint::select_unpredictable(score > top, (lane, source), best);
                top = if score > top { score } else { top };
            };
            if self.is_matrix {
                offer(source * self.width + target);
            } else {
                let (first, targets) = self.tiles(source);
                let tiles = (first..).zip(targets).filter(|(_, targets)| **targets as usize == target / QUAD);
                tiles.for_each(|(tile, _)| offer(tile * QUAD + target % QUAD));
            }
        }
        best
    }
}
