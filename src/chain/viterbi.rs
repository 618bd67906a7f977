//! The best path.

use super::message::CompensatedSum;
use super::scores::{HARMLESS_SCORE, ScoreSource, no_path, read_arcs};
use crate::error::Result;
use crate::memory;
use crate::parallel::Pulse;
use crate::simd::slices::{largest, load, padded, splat, starts, store};
use crate::simd::*;

/// Scratch space, which one thread reuses, and the last path found.
#[derive(Default)]
pub(crate) struct Viterbi {
    pub states: Vec<u32>,
    pub arcs: Vec<u32>,
    /// Whether some position added so much that the differences between paths may have been rounded away.
    pub lost_digits: bool,
    /// The best score of a path to each state, relative to the best of them.
    best: Vec<f64>,
    next: Vec<f64>,
    /// The arc that `next` took; a double, so that it shares the vectors' masks.
    choices: Vec<f64>,
    state_scores: Vec<f64>,
    arc_scores: Vec<f64>,
    back_arcs: Vec<u32>,
}

impl Viterbi {
    /// Finds the best path of a chain that has a position, and returns its score. Ties go to lower numbers.
    pub fn run(&mut self, level: SimdLevel, source: &dyn ScoreSource, pulse: &mut Pulse) -> Result<f64> {
        let (topology, positions) = (source.topology(), source.positions());
        let states = topology.states;
        for buffer in [&mut self.best, &mut self.next, &mut self.choices, &mut self.state_scores] {
            memory::reset(buffer, padded(states), f64::NEG_INFINITY)?;
        }
        memory::reset(&mut self.arc_scores, topology.arc_count() + LANES, f64::NEG_INFINITY)?;
        memory::grow(&mut self.back_arcs, (positions - 1).saturating_mul(states), 0)?;
        memory::reset(&mut self.states, positions, 0)?;
        memory::reset(&mut self.arcs, positions - 1, 0)?;
        let score = vectorized!(level.narrow(), simd => self.forward(simd, source, pulse))?;

        let mut state = self.best.iter().position(|&relative| relative == 0.0).unwrap_or(0);
        for position in (1..positions).rev() {
            self.states[position] = state as u32;
            self.arcs[position - 1] = self.back_arcs[(position - 1) * states + state];
            state = topology.ends(self.arcs[position - 1] as usize).0;
        }
        self.states[0] = state as u32;
        Ok(score)
    }

    #[inline(always)]
    fn forward<S: Simd>(&mut self, simd: S, source: &dyn ScoreSource, pulse: &mut Pulse) -> Result<f64> {
        let (topology, positions) = (source.topology(), source.positions());
        let states = topology.states;
        let mut score = CompensatedSum::default();
        self.lost_digits = false;
        for position in 0..positions {
            if position == 0 {
                self.next[..states].fill(0.0);
            } else {
                read_arcs(simd, source, position - 1, &mut self.arc_scores, topology.arc_count())?;
                if source.is_posterior() {
                    self.condition_arcs(source);
                }
                self.extend(simd, source);
                let back_arcs = &mut self.back_arcs[(position - 1) * states..][..states];
                back_arcs.iter_mut().zip(&self.choices).for_each(|(arc, &choice)| *arc = choice as u32);
            }
            source.state_scores(position, &mut self.state_scores[..states])?;
            self.next[states..].fill(f64::NEG_INFINITY);
            if position == 0 || !source.is_posterior() {
                self.next.iter_mut().zip(&self.state_scores).for_each(|(next, score)| *next += score);
            }
            let top = largest(simd, &self.next, states);
            if top == f64::NEG_INFINITY {
                return Err(no_path(position));
            }
            self.best.iter_mut().zip(&self.next).for_each(|(best, next)| *best = next - top);
            score.add(top);
            self.lost_digits |= top.abs() > HARMLESS_SCORE;
            pulse.advance(topology.arc_count() / 2 + states)?;
        }
        Ok(score.value())
    }

    /// Turns log marginals of arcs into log probabilities given their sources, whose marginals are in hand.
    fn condition_arcs(&mut self, source: &dyn ScoreSource) {
        let topology = source.topology();
        for (arc, score) in self.arc_scores[..topology.arc_count()].iter_mut().enumerate() {
            let given = self.state_scores[topology.ends(arc).0];
            *score = if given == f64::NEG_INFINITY { given } else { *score - given };
        }
    }

    /// next(target) = max over arcs of best(source) + score.
    #[inline(always)]
    fn extend<S: Simd>(&mut self, simd: S, source: &dyn ScoreSource) {
        let topology = source.topology();
        let states = topology.states;
        if let Some(arcs) = topology.arcs {
            self.next.fill(f64::NEG_INFINITY);
            for (index, (arc, score)) in arcs.iter().zip(&self.arc_scores).enumerate() {
                let (candidate, target) = (self.best[arc.source as usize] + score, arc.target as usize);
                if candidate > self.next[target] {
                    (self.next[target], self.choices[target]) = (candidate, index as f64);
                }
            }
            return;
        }
        for start in starts(simd, states) {
            let mut arc = S::f64s::from_fn(simd, |lane| (start + lane) as f64);
            let (mut top, mut choice) = (splat(simd, f64::NEG_INFINITY), arc);
            for (from, &best) in self.best[..states].iter().enumerate() {
                let candidate = load(simd, &self.arc_scores, from * states + start) + best;
                choice = candidate.simd_gt(top).select(arc, choice);
                top = top.max(candidate);
                arc += states as f64;
            }
            store(top, &mut self.next, start);
            store(choice, &mut self.choices, start);
        }
    }
}
