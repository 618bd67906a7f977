//! What one side of a position says about each state there, and how that moves along the chain.

use fearless_simd::f64x4;

use super::scores::{common_offset, no_path};
use super::topology::{EntropyArc, Topology};
use crate::error::Result;
use crate::memory;
use crate::simd::math::{EXP_UNDERFLOW, exp, ln};
use crate::simd::slices::{largest, load, padded, splat, starts, store};
use crate::simd::*;

/// A running sum that keeps its rounding error, as a million positions would otherwise lose six digits.
#[derive(Clone, Copy, Default)]
pub(crate) struct CompensatedSum {
    pub sum: f64,
    pub error: f64,
}

impl CompensatedSum {
    #[inline]
    pub fn add(&mut self, term: f64) {
        let sum = self.sum + term;
        let absorbed = sum - self.sum;
        self.error += (self.sum - (sum - absorbed)) + (term - absorbed);
        self.sum = sum;
    }

    #[inline]
    pub fn value(self) -> f64 {
        self.sum + self.error
    }
}

/// For each state, the log weight of the partial paths that end there, and their entropy.
///
/// Both are kept relative to offsets that all states share. Gradients need only the differences between states,
/// which on a long chain would drown in the totals.
#[derive(Default)]
pub(super) struct Message {
    /// Padded with minus infinity.
    pub log: Vec<f64>,
    pub entropy: Vec<f64>,
    pub log_offset: CompensatedSum,
    pub entropy_offset: CompensatedSum,
}

impl Message {
    /// The message from an end of the chain: one empty path to each state.
    pub fn reset(&mut self, states: usize) -> Result<()> {
        memory::reset(&mut self.log, padded(states), f64::NEG_INFINITY)?;
        memory::reset(&mut self.entropy, padded(states), 0.0)?;
        self.log[..states].fill(0.0);
        (self.log_offset, self.entropy_offset) = Default::default();
        Ok(())
    }

    /// Adds scores, which are padded with minus infinity.
    #[inline(always)]
    pub fn absorb<S: Simd>(&mut self, simd: S, scores: &[f64], states: usize) {
        let shift = common_offset(scores, largest(simd, scores, states));
        for start in starts(simd, states) {
            store(load(simd, &self.log, start) + (load(simd, scores, start) - shift), &mut self.log, start);
        }
        self.log_offset.add(shift);
    }

    /// Moves the offsets to the values of the likeliest state.
    #[inline(always)]
    pub fn recenter<S: Simd>(&mut self, simd: S, states: usize, position: usize) -> Result<()> {
        let top = largest(simd, &self.log, states);
        if top == f64::NEG_INFINITY {
            return Err(no_path(position));
        }
        let mut center = splat(simd, f64::NEG_INFINITY);
        for start in starts(simd, states) {
            center =
                load(simd, &self.log, start).simd_eq(top).select(center.max(load(simd, &self.entropy, start)), center);
        }
        let center = center.reduce_max();
        for start in starts(simd, states) {
            store(load(simd, &self.log, start) - top, &mut self.log, start);
            store(load(simd, &self.entropy, start) - center, &mut self.entropy, start);
        }
        self.log_offset.add(top);
        self.entropy_offset.add(center);
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Forward,
    Backward,
}

/// Moves a message across one position's arcs. With w = log(from) + score for each arc into a state,
///
/// ```text
/// log'     = ln sum exp(w)
/// entropy' = sum q (entropy(from) - ln q),  where q = exp(w - log')
/// ```
///
/// Each state is scaled by its own largest w, so this is exact for scores of any range.
#[derive(Default)]
pub(super) struct Propagator {
    tops: Vec<f64>,
    sums: Vec<f64>,
    weighted: Vec<f64>,
    arc_logs: Vec<f64>,
    arc_weights: Vec<f64>,
    /// For each pair of sources, w.
    tiles: Vec<Block>,
}

impl Propagator {
    pub fn reset(&mut self, topology: &Topology) -> Result<()> {
        for buffer in [&mut self.tops, &mut self.sums, &mut self.weighted] {
            memory::reset(buffer, padded(topology.states), 0.0)?;
        }
        for buffer in [&mut self.arc_logs, &mut self.arc_weights] {
            memory::reset(buffer, topology.padded_arc_count(), f64::NEG_INFINITY)?;
        }
        memory::grow(&mut self.tiles, topology.states.div_ceil(2), Block::ZERO)
    }

    /// `scores` is padded. `shift` is taken off each of them and added to the log offset.
    #[inline(always)]
    pub fn propagate<S: Simd>(
        &mut self,
        simd: S,
        (topology, direction): (&Topology, Direction),
        (scores, shift): (&[f64], f64),
        message: &mut Message,
    ) {
        let states = topology.states;
        match topology.arcs {
            Some(arcs) => self.gather_listed(simd, (arcs, direction), (scores, shift), message),
            None => self.gather_dense(simd, (states, direction), (scores, shift), message),
        }
        for start in starts(simd, states) {
            let sum = load(simd, &self.sums, start);
            let log_sum = ln(sum);
            let entropy = log_sum + load(simd, &self.weighted, start) / sum;
            store(load(simd, &self.tops, start) + log_sum, &mut message.log, start);
            store(sum.simd_gt(0.0).select(entropy, splat(simd, 0.0)), &mut message.entropy, start);
        }
        message.log[states..].fill(f64::NEG_INFINITY);
        message.log_offset.add(shift);
    }

    #[inline(always)]
    fn gather_dense<S: Simd>(
        &mut self,
        simd: S,
        (states, direction): (usize, Direction),
        (mut scores, shift): (&[f64], f64),
        message: &Message,
    ) {
        if direction == Direction::Backward {
            for (source, row) in scores.chunks_exact(states).take(states).enumerate() {
                row.iter().enumerate().for_each(|(target, &score)| self.arc_logs[target * states + source] = score);
            }
            scores = &self.arc_logs;
        }
        // A vector holds two sources for each of four targets, which wastes fewer lanes than eight targets would.
        // Lanes that run past the end of a row, or past the last row, end up in the padding or weigh nothing.
        const TARGETS: usize = LANES / 2;
        let tiles = &mut self.tiles[..states.div_ceil(2)];
        let (logs, entropies) =
            (&message.log.as_chunks::<2>().0[..tiles.len()], &message.entropy.as_chunks::<2>().0[..tiles.len()]);
        for start in (0..states).step_by(TARGETS) {
            let (mut top, mut at) = (Vector::splat(simd, f64::MIN), start);
            for (logs, tile) in logs.iter().zip(tiles.iter_mut()) {
                let upper = f64x4::from_slice(simd, &scores[at..at + TARGETS]);
                let lower = f64x4::from_slice(simd, &scores[at + states..at + states + TARGETS]);
                let log =
                    upper.combine(lower) - shift + f64x4::splat(simd, logs[0]).combine(f64x4::splat(simd, logs[1]));
                (top, *tile, at) = (top.max(log), log.into(), at + 2 * states);
            }
            let top = top.split().0.max(top.split().1);
            let (mut sum, mut weighted) = (Vector::splat(simd, 0.0), Vector::splat(simd, 0.0));
            for (entropies, tile) in entropies.iter().zip(&*tiles) {
                let relative = (tile.load(simd) - top.combine(top)).max(EXP_UNDERFLOW);
                let weight = exp(relative);
                let entropy = f64x4::splat(simd, entropies[0]).combine(f64x4::splat(simd, entropies[1]));
                sum += weight;
                weighted = weight.mul_add(entropy - relative, weighted);
            }
            store(top, &mut self.tops, start);
            store(sum.split().0 + sum.split().1, &mut self.sums, start);
            store(weighted.split().0 + weighted.split().1, &mut self.weighted, start);
        }
    }

    #[inline(always)]
    fn gather_listed<S: Simd>(
        &mut self,
        simd: S,
        (arcs, direction): (&[EntropyArc], Direction),
        (scores, shift): (&[f64], f64),
        message: &Message,
    ) {
        let ends = |arc: &EntropyArc| match direction {
            Direction::Forward => (arc.source as usize, arc.target as usize),
            Direction::Backward => (arc.target as usize, arc.source as usize),
        };
        self.tops.fill(f64::MIN);
        self.sums.fill(0.0);
        self.weighted.fill(0.0);
        for ((from, to), (log, score)) in arcs.iter().map(ends).zip(self.arc_logs.iter_mut().zip(scores)) {
            *log = score - shift + message.log[from];
            self.tops[to] = if *log > self.tops[to] { *log } else { self.tops[to] };
        }
        for ((_, to), log) in arcs.iter().map(ends).zip(&mut self.arc_logs) {
            *log -= self.tops[to];
        }
        for start in starts(simd, arcs.len()) {
            let relative = load(simd, &self.arc_logs, start).max(EXP_UNDERFLOW);
            store(relative, &mut self.arc_logs, start);
            store(exp(relative), &mut self.arc_weights, start);
        }
        for ((from, to), (relative, weight)) in arcs.iter().map(ends).zip(self.arc_logs.iter().zip(&self.arc_weights)) {
            self.sums[to] += weight;
            self.weighted[to] += weight * (message.entropy[from] - relative);
        }
    }
}
