//! The optimiser's vectors, and the direction that they give.
//!
//! The two-loop recursion runs on dot products alone (Chen, Wang and Zhou, 2014). A step then reads the history twice,
//! once for the products and once for the direction, and both passes split into blocks for threads.
//!
//! Those passes wait on memory, so the history is kept in single precision. It only estimates the curvature; points,
//! gradients and all arithmetic are in double precision.

use crate::error::{Result, require};
use crate::memory;
use crate::parallel::Execution;
use crate::simd::*;

/// How many steps are remembered.
const PAIRS: usize = 6;
/// The remembered vectors are a change of point and a fall in gradient for each pair. The ascent is numbered next.
const ASCENT: usize = 2 * PAIRS;
/// Parameters in a block: few enough that the rows in use stay in the first-level cache, and not a power of two, so
/// that they fall in different sets of it.
const BLOCK: usize = 1000;
const BLOCKS_PER_TASK: usize = 16;
/// A pair is skipped unless the cosine between its two vectors is above this, as the objective need not be concave.
const LEAST_COSINE: f64 = 1e-8;

type Row<T> = [T; BLOCK];

#[repr(C, align(64))]
struct Block {
    point: Row<f64>,
    gradient: Row<f64>,
    ascent: Row<f64>,
    direction: Row<f64>,
    remembered: [Row<f32>; ASCENT],
    /// Each parameter's L1 penalty; empty if there is none.
    l1: Vec<f64>,
}

/// The products of each remembered vector with the newest fall, and with the ascent.
#[derive(Clone, Copy, Default)]
struct Products {
    fall: [f64; ASCENT],
    ascent: [f64; ASCENT + 1],
    change: f64,
}

pub(super) struct History {
    blocks: Vec<Block>,
    l1: f64,
    /// The pairs in use, oldest first. Pair k has its change in row k, and its fall in row `PAIRS + k`.
    order: Vec<usize>,
    /// For each pair, its fall's product with each row that is no newer, and with every other fall.
    falls: [[f64; ASCENT]; PAIRS],
    ascents: [f64; ASCENT + 1],
    /// What each remembered vector is a multiple of. Falls are relative to the gradient, which may be of any size.
    units: [f64; ASCENT],
    /// The length of a step along the bare ascent. It doubles while the objective curves upwards.
    reach: f64,
}

impl Block {
    /// Moves to `point`, and writes the pair that leads there. The direction becomes a copy of the fall.
    #[inline(always)]
    fn accept(&mut self, (pair, unit): (usize, f64), point: &[f64], gradient: &[f64]) {
        let ((changes, falls), scale) = (self.remembered.split_at_mut(PAIRS), 1.0 / unit);
        for ((change, old), &new) in changes[pair].iter_mut().zip(&mut self.point).zip(point) {
            (*change, *old) = (if new == *old { 0.0 } else { (new - *old) as f32 }, new);
        }
        let places =
            falls[pair].iter_mut().zip(&mut self.direction).zip(self.gradient.iter_mut().zip(&mut self.ascent));
        for (((fall, copy), (old, ascent)), (&new, point)) in places.zip(gradient.iter().zip(point)) {
            let new = if point.is_infinite() { 0.0 } else { new };
            *fall = ((*old - new) * scale) as f32;
            (*copy, *old, *ascent) = (f64::from(*fall) * unit, new, new);
        }
        // The steepest way up, with the penalty's kink at 0.
        for ((ascent, &point), &l1) in self.ascent.iter_mut().zip(point).zip(&self.l1) {
            *ascent -= if point == 0.0 { ascent.max(-l1).min(l1) } else { l1.copysign(point) };
        }
    }

    /// A trial never crosses 0 in a parameter that has a penalty.
    #[inline(always)]
    fn write_trial(&self, step: f64, trial: &mut [f64]) {
        let point = &self.point;
        for ((trial, point), direction) in trial.iter_mut().zip(point).zip(&self.direction) {
            *trial = point + step * direction;
        }
        for ((trial, point), _) in trial.iter_mut().zip(point).zip(&self.l1) {
            *trial = if *trial * point < 0.0 { 0.0 } else { *trial };
        }
    }
}

/// The products of one row with two others.
#[inline(always)]
fn two_products<S: Simd>(simd: S, row: &Row<impl Copy + Into<f64>>, others: [&Row<f64>; 2]) -> [f64; 2] {
    let (mut first, mut second) = (Vector::splat(simd, 0.0), Vector::splat(simd, 0.0));
    for ((values, left), right) in
        row.as_chunks::<LANES>().0.iter().zip(others[0].as_chunks().0).zip(others[1].as_chunks().0)
    {
        let values = Vector::from_fn(simd, |lane| values[lane].into());
        first = values.mul_add(Vector::load_array_ref(simd, left), first);
        second = values.mul_add(Vector::load_array_ref(simd, right), second);
    }
    [first.reduce_sum(), second.reduce_sum()]
}

#[inline(always)]
fn square<S: Simd>(simd: S, row: &Row<impl Copy + Into<f64>>) -> f64 {
    let mut sum = Vector::splat(simd, 0.0);
    for values in row.as_chunks::<LANES>().0 {
        let values = Vector::from_fn(simd, |lane| values[lane].into());
        sum = values.mul_add(values, sum);
    }
    sum.reduce_sum()
}

impl History {
    /// Each finite parameter bears its `share` of the L1 penalty.
    pub fn new(start: &[f64], l1: f64, share: &dyn Fn(usize) -> f64) -> Result<Self> {
        let blocks = start.chunks(BLOCK).enumerate().map(|(index, start)| {
            let (mut point, [gradient, ascent, direction]) = ([0.0; BLOCK], [[0.0; BLOCK]; 3]);
            point[..start.len()].copy_from_slice(start);
            let penalties =
                (index * BLOCK..).zip(start).map(|(k, x)| if x.is_infinite() { 0.0 } else { l1 * share(k) });
            let l1 = memory::collect(penalties.take(if l1 > 0.0 { BLOCK } else { 0 }))?;
            Ok(Block { point, gradient, ascent, direction, remembered: [[0.0; BLOCK]; ASCENT], l1 })
        });
        let ((falls, ascents), units) = (Default::default(), [1.0; ASCENT]);
        Ok(Self { blocks: memory::try_collect(blocks)?, l1, order: Vec::new(), falls, ascents, units, reach: 0.5 })
    }

    fn work(&self) -> u64 {
        (self.blocks.len() * BLOCK * (self.order.len() + 2)) as u64
    }

    pub fn current(&self, point: &mut [f64]) {
        for (point, block) in point.chunks_mut(BLOCK).zip(&self.blocks) {
            point.copy_from_slice(&block.point[..point.len()]);
        }
    }

    /// The length of the ascent at the current point.
    pub fn steepness(&self) -> f64 {
        self.ascents[ASCENT].sqrt()
    }

    pub fn penalty(&self, point: &[f64]) -> f64 {
        let terms = point.chunks(BLOCK).zip(&self.blocks).flat_map(|(point, block)| point.iter().zip(&block.l1));
        terms.map(|(x, &l1)| if l1 > 0.0 { l1 * x.abs() } else { 0.0 }).sum()
    }

    /// The gain that the ascent promises at a trial, which is `straight` unless a penalty has bent the step.
    pub fn promised(&self, trial: &[f64], straight: f64) -> f64 {
        if self.l1 == 0.0 {
            return straight;
        }
        let blocks = trial.chunks(BLOCK).zip(&self.blocks);
        let terms = blocks.flat_map(|(trial, block)| trial.iter().zip(&block.point).zip(&block.ascent));
        terms.map(|((new, old), ascent)| if new == old { 0.0 } else { (new - old) * ascent }).sum()
    }

    /// Returns whether there was anything to forget.
    pub fn forget(&mut self) -> bool {
        self.reach = 1.0;
        self.order.drain(..).len() > 0
    }

    pub fn accept(&mut self, point: &[f64], gradient: &[f64], execution: &mut Execution) -> Result<()> {
        let free = (0..PAIRS).find(|pair| !self.order.contains(pair));
        let pair = free.unwrap_or_else(|| self.order.remove(0));
        self.order.push(pair);
        let unit = if self.ascents[ASCENT] > 0.0 { self.ascents[ASCENT].sqrt() } else { 1.0 };
        self.units[PAIRS + pair] = unit;
        let (work, level, order, span) = (self.work(), execution.simd, &self.order, BLOCK * BLOCKS_PER_TASK);
        let tasks = self.blocks.chunks_mut(BLOCKS_PER_TASK).zip(point.chunks(span).zip(gradient.chunks(span)));
        let mut total = Products::default();
        execution.map_reduce(
            memory::collect(tasks)?,
            work,
            |(): &mut (), (blocks, (point, gradient)), _| {
                let mut sums = Products::default();
                let blocks = blocks.iter_mut().zip(point.chunks(BLOCK)).zip(gradient.chunks(BLOCK));
                vectorized!(level.narrow(), simd => for ((block, point), gradient) in blocks {
                    block.accept((pair, unit), point, gradient);
                    for index in order.iter().flat_map(|&pair| [pair, PAIRS + pair]) {
                        let row = &block.remembered[index];
                        let [fall, ascent] = two_products(simd, row, [&block.direction, &block.ascent]);
                        sums.fall[index] += self.units[index] * fall;
                        sums.ascent[index] += self.units[index] * ascent;
                    }
                    sums.change += square(simd, &block.remembered[pair]);
                    sums.ascent[ASCENT] += square(simd, &block.ascent);
                });
                Ok(sums)
            },
            |sums| {
                total.fall.iter_mut().zip(sums.fall).for_each(|(total, sum)| *total += sum);
                total.ascent.iter_mut().zip(sums.ascent).for_each(|(total, sum)| *total += sum);
                total.change += sums.change;
            },
        )?;
        require!(total.ascent[ASCENT].is_finite(), "the gradient is not finite, or too large to square");
        (self.falls[pair], self.ascents) = (total.fall, total.ascent);
        (0..PAIRS).for_each(|other| self.falls[other][PAIRS + pair] = total.fall[PAIRS + other]);
        let curves_down = total.fall[pair] > LEAST_COSINE * total.change.sqrt() * total.fall[PAIRS + pair].sqrt();
        if !curves_down {
            // What is remembered would keep the steps short where the objective curves upwards.
            self.order.clear();
            self.reach = if total.change.is_normal() { 2.0 * total.change.sqrt() } else { 1.0 };
        }
        Ok(())
    }

    /// The direction, as a coefficient for each row.
    fn coefficients(&self) -> [f64; ASCENT + 1] {
        let mut of = [0.0; ASCENT + 1];
        let Some(&newest) = self.order.last() else {
            of[ASCENT] = if self.ascents[ASCENT] > 0.0 { self.reach / self.ascents[ASCENT].sqrt() } else { 0.0 };
            return of;
        };
        of[ASCENT] = 1.0;
        for (age, &pair) in self.order.iter().enumerate().rev() {
            let newer: f64 =
                self.order[age + 1..].iter().map(|&other| of[PAIRS + other] * self.falls[other][pair]).sum();
            of[PAIRS + pair] = -(self.ascents[pair] + newer) / self.falls[pair][pair];
        }
        let (first, scale) = (of, self.falls[newest][newest] / self.falls[newest][PAIRS + newest]);
        of.iter_mut().for_each(|coefficient| *coefficient *= scale);
        for (age, &pair) in self.order.iter().enumerate() {
            let rows = self.order.iter().map(|other| PAIRS + other).chain(self.order[..age].iter().copied());
            let product =
                scale * self.ascents[PAIRS + pair] + rows.map(|row| of[row] * self.falls[pair][row]).sum::<f64>();
            of[pair] = -first[PAIRS + pair] - product / self.falls[pair][pair];
        }
        of
    }

    /// Chooses a direction, writes the trial one whole step along it, and returns the slope.
    pub fn aim(&mut self, trial: &mut [f64], execution: &mut Execution) -> Result<f64> {
        let (of, work, level, mut slope) = (self.coefficients(), self.work(), execution.simd, 0.0);
        let rows = self.order.iter().flat_map(|&pair| [pair, PAIRS + pair]);
        let terms: Vec<_> = rows.map(|index| (index, of[index] * self.units[index])).collect();
        let tasks = self.blocks.chunks_mut(BLOCKS_PER_TASK).zip(trial.chunks_mut(BLOCK * BLOCKS_PER_TASK));
        execution.map_reduce(
            memory::collect(tasks)?,
            work,
            |(): &mut (), (blocks, trial), _| {
                let mut slope = 0.0;
                vectorized!(level.narrow(), simd => for (block, trial) in blocks.iter_mut().zip(trial.chunks_mut(BLOCK)) {
                    let Block { point, ascent, direction, remembered, l1, .. } = block;
                    direction.iter_mut().zip(&*ascent).for_each(|(sum, ascent)| *sum = of[ASCENT] * ascent);
                    for &[(change, first), (fall, second)] in terms.as_chunks().0 {
                        let pair = remembered[change].iter().zip(&remembered[fall]);
                        for (sum, (&change, &fall)) in direction.iter_mut().zip(pair) {
                            *sum += first * f64::from(change) + second * f64::from(fall);
                        }
                    }
                    // A parameter at 0 may only leave on the side that its ascent points to.
                    let at_kink = ascent.iter().zip(&*point).zip(&*l1);
                    for (direction, ((ascent, &point), _)) in direction.iter_mut().zip(at_kink) {
                        *direction = if point == 0.0 && *direction * ascent <= 0.0 { 0.0 } else { *direction };
                    }
                    slope += two_products(simd, direction, [ascent; 2])[0];
                    block.write_trial(1.0, trial);
                });
                Ok(slope)
            },
            |part| slope += part,
        )?;
        Ok(slope)
    }

    /// Writes another trial along the same direction.
    pub fn retry(&self, step: f64, trial: &mut [f64]) {
        self.blocks.iter().zip(trial.chunks_mut(BLOCK)).for_each(|(block, trial)| block.write_trial(step, trial));
    }
}
