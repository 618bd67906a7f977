//! A topology laid out for vectors, and the products of a message with a table of its arcs.

use super::topology::Topology;
use crate::error::Result;
use crate::memory;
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
        let mut order =
            memory::collect(arcs.iter().zip(0u32..).map(|(arc, index)| (arc.source, arc.target, 0, index)))?;
        order.sort_unstable();
        // The third field counts the arcs before this one that join the same states.
        for index in 1..order.len() {
            let before = order[index - 1];
            order[index].2 = if (before.0, before.1) == (order[index].0, order[index].1) { before.2 + 1 } else { 0 };
        }
        let tile = |&(source, target, repeat, _): &(u32, u32, u32, u32)| (source, repeat, target / QUAD as u32);
        order.sort_unstable_by_key(tile);
        (grid.lanes, grid.starts) = (memory::filled(arcs.len(), 0)?, memory::filled(states + 1, 0)?);
        for members in order.chunk_by(|left, right| tile(left) == tile(right)) {
            for &(_, target, _, arc) in members {
                grid.lanes[arc as usize] = (grid.targets.len() * QUAD) as u32 + target % QUAD as u32;
            }
            memory::push(&mut grid.targets, tile(&members[0]).2)?;
            grid.starts[members[0].0 as usize + 1] += 1;
        }
        (0..states).for_each(|source| grid.starts[source + 1] += grid.starts[source]);
        if order.iter().any(|arc| arc.2 > 0) || states.saturating_mul(width) > 2 * grid.size() {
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
