//! What callers can ask of a chain.

use super::input::check_shape;
use super::spans::SpanEntropies;
use super::sweep::{Local, Sink};
use super::topology::Topology;
use crate::error::Result;
use crate::memory;

/// Buffers for the results that are wanted; the rest is not computed.
///
/// A step is the move from one position to the next. Entropies are in nats and never negative. Gradients are of the
/// entropy, with respect to a score, times the gradient scale.
#[derive(Debug, Default)]
pub struct EntropyResults<'a> {
    /// Positions by states: the entropy of the path before the position, given the state. 0 for an impossible state.
    pub forward_entropies: Option<&'a mut [f64]>,
    /// Positions by states: the same for the path after the position.
    pub backward_entropies: Option<&'a mut [f64]>,
    /// Steps by arcs.
    pub arc_gradient: Option<&'a mut [f64]>,
    /// By arc: the arc gradient summed over the steps.
    pub transition_gradient: Option<&'a mut [f64]>,
    /// Positions by states: the gradient for emissions.
    pub state_gradient: Option<&'a mut [f64]>,
    /// By state.
    pub initial_gradient: Option<&'a mut [f64]>,
    /// By state.
    pub final_gradient: Option<&'a mut [f64]>,
    /// Positions by states: probabilities.
    pub state_marginals: Option<&'a mut [f64]>,
    /// Steps by arcs: probabilities.
    pub arc_marginals: Option<&'a mut [f64]>,
    /// By position: the entropy of its state.
    pub position_entropies: Option<&'a mut [f64]>,
    /// By position: the states of the best path.
    pub best_states: Option<&'a mut [u32]>,
    /// By step: the arcs of the best path.
    pub best_arcs: Option<&'a mut [u32]>,
    /// Whether to return [`EntropySummary::spans`].
    pub spans: bool,
}

/// The results that need no buffer.
#[derive(Default)]
pub struct EntropySummary {
    /// The entropy of the whole path, in nats.
    pub entropy: f64,
    /// The log of the sum of exp(score) over paths; 0 for posteriors.
    pub log_z: f64,
    /// The log-probability of the best path, if that path was asked for.
    pub best_log_prob: Option<f64>,
    /// Span entropies, if they were asked for.
    pub spans: Option<SpanEntropies>,
}

impl EntropyResults<'_> {
    /// Checks each buffer's length, and says whether any output needs the backward sweep.
    pub(super) fn check(&self, topology: &Topology, positions: usize) -> Result<bool> {
        let (states, arcs, steps) = (topology.states, topology.arc_count(), positions.saturating_sub(1));
        let mut backward = self.spans;
        for (name, buffer, rows, columns) in [
            ("forward_entropies", &self.forward_entropies, positions, states),
            ("backward_entropies", &self.backward_entropies, positions, states),
            ("arc_gradient", &self.arc_gradient, steps, arcs),
            ("transition_gradient", &self.transition_gradient, 1, arcs),
            ("state_gradient", &self.state_gradient, positions, states),
            ("initial_gradient", &self.initial_gradient, 1, states),
            ("final_gradient", &self.final_gradient, 1, states),
            ("state_marginals", &self.state_marginals, positions, states),
            ("arc_marginals", &self.arc_marginals, steps, arcs),
            ("position_entropies", &self.position_entropies, positions, 1),
        ] {
            buffer.as_ref().map_or(Ok(()), |buffer| check_shape(name, buffer.len(), rows, columns))?;
            backward |= buffer.is_some();
        }
        for (name, buffer, rows) in
            [("best_states", &self.best_states, positions), ("best_arcs", &self.best_arcs, steps)]
        {
            buffer.as_ref().map_or(Ok(()), |buffer| check_shape(name, buffer.len(), rows, 1))?;
        }
        Ok(backward)
    }
}

/// Copies the backward sweep's results to the caller's buffers.
pub(super) struct Writer<'a, 'b> {
    outputs: &'a mut EntropyResults<'b>,
    scale: f64,
    positions: usize,
    states: usize,
    /// For spans.
    state_entropies: Vec<f64>,
    arc_entropies: Vec<f64>,
}

impl<'a, 'b> Writer<'a, 'b> {
    pub fn new(outputs: &'a mut EntropyResults<'b>, scale: f64, positions: usize, states: usize) -> Result<Self> {
        for sum in [&mut outputs.transition_gradient, &mut outputs.initial_gradient, &mut outputs.final_gradient] {
            sum.iter_mut().for_each(|sum| sum.fill(0.0));
        }
        let kept = if outputs.spans { positions } else { 0 };
        let (state_entropies, arc_entropies) = (memory::filled(kept, 0.0)?, memory::filled(kept, 0.0)?);
        Ok(Self { outputs, scale, positions, states, state_entropies, arc_entropies })
    }

    /// Whether anything is written of the states at a position.
    pub fn wants_states(&self, position: usize) -> bool {
        let outputs = &self.outputs;
        let by_position = [&outputs.state_marginals, &outputs.state_gradient, &outputs.position_entropies];
        position == 0 || position + 1 == self.positions || outputs.spans || by_position.iter().any(|one| one.is_some())
    }

    pub fn into_spans(self) -> Result<Option<SpanEntropies>> {
        self.outputs.spans.then(|| SpanEntropies::new(self.state_entropies, &self.arc_entropies)).transpose()
    }
}

fn write_row(table: &mut Option<&mut [f64]>, row: usize, values: &[f64], scale: f64) {
    if let Some(table) = table {
        table[row * values.len()..].iter_mut().zip(values).for_each(|(place, value)| *place = scale * value);
    }
}

impl Sink for Writer<'_, '_> {
    fn wants_arcs(&self) -> bool {
        let outputs = &self.outputs;
        outputs.spans
            || outputs.arc_gradient.is_some()
            || outputs.transition_gradient.is_some()
            || outputs.arc_marginals.is_some()
    }

    fn states(&mut self, local: &Local) {
        let (outputs, position) = (&mut *self.outputs, local.position);
        write_row(&mut outputs.state_marginals, position, local.marginals, 1.0);
        write_row(&mut outputs.state_gradient, position, local.gradient, self.scale);
        write_row(&mut outputs.position_entropies, position, &[local.entropy], 1.0);
        if position == 0 {
            write_row(&mut outputs.initial_gradient, 0, local.gradient, self.scale);
        }
        if position + 1 == self.positions {
            write_row(&mut outputs.final_gradient, 0, local.gradient, self.scale);
        }
        if outputs.spans {
            self.state_entropies[position] = local.entropy;
        }
    }

    fn arcs(&mut self, local: &Local) {
        write_row(&mut self.outputs.arc_marginals, local.position, local.marginals, 1.0);
        write_row(&mut self.outputs.arc_gradient, local.position, local.gradient, self.scale);
        if let Some(sums) = &mut self.outputs.transition_gradient {
            sums.iter_mut().zip(local.gradient).for_each(|(sum, gradient)| *sum += self.scale * gradient);
        }
        if self.outputs.spans {
            self.arc_entropies[local.position] = local.entropy;
        }
    }

    fn conditional_entropies(&mut self, position: usize, of_state: &dyn Fn(usize) -> (f64, f64)) {
        let first = position * self.states;
        if let Some(table) = &mut self.outputs.forward_entropies {
            (0..self.states).for_each(|state| table[first + state] = of_state(state).0);
        }
        if let Some(table) = &mut self.outputs.backward_entropies {
            (0..self.states).for_each(|state| table[first + state] = of_state(state).1);
        }
    }
}
