//! Forward-backward with entropies, after Mann and McCallum (2007), for any topology and any range of scores.

use ndarray::Array2;

use super::message::{Direction, Message, Propagator};
use super::posterior::Posterior;
use super::scores::{ScoreSource, common_offset, no_path, read_arcs};
use super::topology::Topology;
use crate::error::{Result, invalid, require};
use crate::memory::{self, row, row_mut};
use crate::parallel::Pulse;
use crate::simd::math::Floats;
use crate::simd::slices::{load, padded, starts, store};
use crate::simd::*;

/// How far log marginals may disagree with each other. Rounding stays far below this, and mistakes far above.
pub(super) const CONSISTENCY: f64 = 0.01;
/// Log marginals below this weigh too little to be worth refusing.
const NEGLIGIBLE: f64 = -12.0;

/// The lanes in which the log of the sum of a state's xis is not its gamma.
#[inline(always)]
pub(super) fn disagreement<S: Simd, V: Floats<S>>(summed: V, given: V) -> V::Mask {
    (summed - given).abs().simd_gt(CONSISTENCY) & summed.max(given).simd_gt(NEGLIGIBLE)
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ChainTotals {
    pub entropy: f64,
    pub log_z: f64,
}

/// The distribution over the states at one position, or over the arcs that leave it.
pub(crate) struct Local<'a> {
    pub position: usize,
    pub marginals: &'a [f64],
    /// Of the whole chain's entropy, with respect to each score.
    pub gradient: &'a [f64],
    /// Of these marginals alone.
    pub entropy: f64,
}

/// Takes the results of the backward sweep, from the last position to the first.
pub(crate) trait Sink {
    fn wants_arcs(&self) -> bool;
    fn states(&mut self, local: &Local);
    fn arcs(&mut self, local: &Local);
    /// The entropy of the path before the position, and after it, given a state; 0 and 0 for an impossible state.
    fn conditional_entropies(&mut self, _position: usize, _of_state: &dyn Fn(usize) -> (f64, f64)) {}
}

/// The forward messages of every position.
#[derive(Default)]
struct History {
    log: Array2<f64>,
    entropy: Array2<f64>,
    entropy_offsets: Vec<f64>,
}

/// Scratch space, which one thread reuses.
#[derive(Default)]
pub(crate) struct Sweeper {
    message: Message,
    propagator: Propagator,
    states: Posterior,
    arcs: Posterior,
    state_scores: Vec<f64>,
    arc_scores: Vec<f64>,
    history: History,
}

impl Sweeper {
    /// The chain must have a position. Without a sink, this is one forward sweep in memory that ignores the length.
    pub fn run(
        &mut self,
        level: SimdLevel,
        source: &dyn ScoreSource,
        sink: Option<&mut dyn Sink>,
        pulse: &mut Pulse,
    ) -> Result<ChainTotals> {
        let topology = source.topology();
        let width = padded(topology.states);
        self.propagator.reset(&topology)?;
        self.states.reset(topology.states)?;
        memory::reset(&mut self.state_scores, width, f64::NEG_INFINITY)?;
        memory::reset(&mut self.arc_scores, topology.padded_arc_count(), f64::NEG_INFINITY)?;
        if sink.is_some() {
            self.arcs.reset(topology.arc_count())?;
            memory::fit(&mut self.history.log, source.positions(), width)?;
            memory::fit(&mut self.history.entropy, source.positions(), width)?;
            memory::grow(&mut self.history.entropy_offsets, source.positions(), 0.0)?;
        }
        let totals = vectorized!(level, simd => self.forward(simd, source, sink.is_some(), pulse))?;
        if let Some(sink) = sink {
            vectorized!(level, simd => self.backward(simd, source, sink, pulse))?;
        }
        Ok(totals)
    }

    #[inline(always)]
    fn forward<S: Simd>(
        &mut self,
        simd: S,
        source: &dyn ScoreSource,
        remember: bool,
        pulse: &mut Pulse,
    ) -> Result<ChainTotals> {
        let (topology, positions) = (source.topology(), source.positions());
        self.message.reset(topology.states)?;
        for position in 0..positions {
            if position > 0 {
                let shift = self.read_arcs(simd, source, &topology, position - 1)?;
                self.propagator.propagate(
                    simd,
                    (&topology, Direction::Forward),
                    (&self.arc_scores, shift),
                    &mut self.message,
                );
            }
            self.enter(simd, source, topology.states, position, position > 0)?;
            if remember {
                row_mut(&mut self.history.log, position).copy_from_slice(&self.message.log);
                row_mut(&mut self.history.entropy, position).copy_from_slice(&self.message.entropy);
                self.history.entropy_offsets[position] = self.message.entropy_offset.value();
            }
            pulse.advance(topology.arc_count() + topology.states)?;
        }
        self.states.weights[..topology.states].copy_from_slice(&self.message.log[..topology.states]);
        self.states.entropies[..topology.states].copy_from_slice(&self.message.entropy[..topology.states]);
        let last = self.states.normalize(simd);
        let entropy = (self.message.entropy_offset.value() + last.path_entropy).max(0.0);
        let log_z = self.message.log_offset.value() + last.log_sum;
        if source.is_posterior() {
            let sum = log_z.exp();
            require!(
                log_z.abs() <= CONSISTENCY,
                "the last gammas sum to {sum:?}, not 1; they must be log probabilities"
            );
            return Ok(ChainTotals { entropy, log_z: 0.0 });
        }
        if log_z.is_finite() { Ok(ChainTotals { entropy, log_z }) } else { Err(no_path(positions - 1)) }
    }

    #[inline(always)]
    fn backward<S: Simd>(
        &mut self,
        simd: S,
        source: &dyn ScoreSource,
        sink: &mut dyn Sink,
        pulse: &mut Pulse,
    ) -> Result<()> {
        let (topology, positions) = (source.topology(), source.positions());
        let states = topology.states;
        self.message.reset(states)?;
        for position in (0..positions).rev() {
            if position + 1 < positions {
                let shift = self.read_arcs(simd, source, &topology, position)?;
                if sink.wants_arcs() {
                    self.weigh_arcs(&topology, position, shift, source.is_posterior());
                    let entropy = self.arcs.normalize(simd).own_entropy;
                    sink.arcs(&Local {
                        position,
                        marginals: self.arcs.marginals(),
                        gradient: self.arcs.gradient(),
                        entropy,
                    });
                }
                self.propagator.propagate(
                    simd,
                    (&topology, Direction::Backward),
                    (&self.arc_scores, shift),
                    &mut self.message,
                );
            }
            let (log, before) = (row(&self.history.log, position), row(&self.history.entropy, position));
            let (message, offset) = (&self.message, self.history.entropy_offsets[position]);
            for start in starts(simd, states) {
                let weight = load(simd, log, start);
                let weight = if source.is_posterior() { weight } else { weight + load(simd, &message.log, start) };
                store(weight, &mut self.states.weights, start);
                store(
                    load(simd, before, start) + load(simd, &message.entropy, start),
                    &mut self.states.entropies,
                    start,
                );
            }
            sink.conditional_entropies(position, &|state| {
                let (before, after) = (before[state] + offset, message.entropy[state] + message.entropy_offset.value());
                if self.states.weights[state] == f64::NEG_INFINITY {
                    (0.0, 0.0)
                } else {
                    (before.max(0.0), after.max(0.0))
                }
            });
            let entropy = self.states.normalize(simd).own_entropy;
            sink.states(&Local {
                position,
                marginals: self.states.marginals(),
                gradient: self.states.gradient(),
                entropy,
            });
            self.enter(simd, source, states, position, position + 1 < positions)?;
            pulse.advance(2 * topology.arc_count() + states)?;
        }
        Ok(())
    }

    /// Reads the arcs that leave `position`, and returns what to take off them before they meet the message.
    #[inline(always)]
    fn read_arcs<S: Simd>(
        &mut self,
        simd: S,
        source: &dyn ScoreSource,
        topology: &Topology,
        position: usize,
    ) -> Result<f64> {
        let largest = read_arcs(simd, source, position, &mut self.arc_scores, topology.arc_count())?;
        if !source.is_posterior() {
            return Ok(common_offset(&self.arc_scores, largest));
        }
        // An arc's marginal already holds the weight of the paths on both sides.
        self.message.log[..topology.states].fill(0.0);
        Ok(0.0)
    }

    /// Brings a position's state scores into the message, which has `crossed` arcs to get there or starts there.
    #[inline(always)]
    fn enter<S: Simd>(
        &mut self,
        simd: S,
        source: &dyn ScoreSource,
        states: usize,
        position: usize,
        crossed: bool,
    ) -> Result<()> {
        source.state_scores(position, &mut self.state_scores[..states])?;
        if source.is_posterior() {
            for start in starts(simd, if crossed { states } else { 0 }) {
                let (summed, given) = (load(simd, &self.message.log, start), load(simd, &self.state_scores, start));
                let disagree = disagreement(summed, given);
                if disagree.any_true() {
                    let state = start + disagree.to_bitmask().trailing_zeros() as usize;
                    return Err(invalid!(
                        "gammas[{position}][{state}] is {:?}, but the xis of that state sum to {:?}; both must be log \
                         probabilities, with xis by position, source and target, and parallel arcs listed apart",
                        self.state_scores[state],
                        self.message.log[state]
                    ));
                }
            }
            self.message.log.copy_from_slice(&self.state_scores);
            self.message.log_offset = Default::default();
        } else {
            self.message.absorb(simd, &self.state_scores, states);
        }
        self.message.recenter(simd, states, position)
    }

    /// Joins the forward message at `position` to the backward message at the next, across each arc.
    #[inline(always)]
    fn weigh_arcs(&mut self, topology: &Topology, position: usize, shift: f64, is_posterior: bool) {
        let (log, entropy) = (row(&self.history.log, position), row(&self.history.entropy, position));
        let before = |state: usize| (if is_posterior { 0.0 } else { log[state] }, entropy[state]);
        let (Posterior { weights, entropies, .. }, after, states) = (&mut self.arcs, &self.message, topology.states);
        if let Some(arcs) = topology.arcs {
            for ((arc, score), (weight, entropy)) in
                arcs.iter().zip(&self.arc_scores).zip(weights.iter_mut().zip(entropies))
            {
                let (before, target) = (before(arc.source as usize), arc.target as usize);
                (*weight, *entropy) = (score - shift + before.0 + after.log[target], before.1 + after.entropy[target]);
            }
            return;
        }
        let rows = weights.chunks_exact_mut(states).zip(entropies.chunks_exact_mut(states));
        for ((before, scores), (weights, entropies)) in
            (0..states).map(before).zip(self.arc_scores.chunks_exact(states)).zip(rows)
        {
            for target in 0..states {
                weights[target] = scores[target] - shift + before.0 + after.log[..states][target];
                entropies[target] = before.1 + after.entropy[..states][target];
            }
        }
    }
}
