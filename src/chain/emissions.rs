//! Runs a caller's emissions and transitions on the fast path, when its range and the wanted outputs allow.

use super::grid::Grid;
use super::input::{EntropyLattice, EntropyScores};
use super::output::EntropyResults;
use super::potentials::{Tables, Transitions};
use super::scaled::ScaledSweeper;
use super::scores::MAX_SCORE;
use super::sweep::ChainTotals;
use crate::error::Result;
use crate::parallel::Pulse;
use crate::simd::SimdLevel;
use crate::simd::rows::Table;

/// Laying out the transitions costs about as much as this many positions save.
const LEAST_POSITIONS: usize = 3;
/// The fast path keeps several tables the size of the emissions. Longer chains get the leaner log-domain sweep.
const MOST_EMISSIONS: usize = 1 << 21;

/// Scratch space, which one thread reuses.
#[derive(Default)]
pub(super) struct EmissionSweeper {
    grid: Grid,
    /// Whether `grid` is that of a dense topology, which its size then identifies.
    dense: bool,
    transitions: Transitions,
    /// A row for each position, and then the final scores.
    scores: Table,
    arc_sums: Table,
    sweeper: ScaledSweeper,
}

impl EmissionSweeper {
    /// Takes a checked chain. `None` leaves it, and the outputs, to the log-domain sweep.
    pub fn run(
        &mut self,
        level: SimdLevel,
        chain: &EntropyLattice,
        (outputs, gradient_scale): (&mut EntropyResults, f64),
        pulse: &mut Pulse,
    ) -> Result<Option<ChainTotals>> {
        let EntropyScores::Emissions { emissions, transitions, ends } = chain.scores else { return Ok(None) };
        let (positions, states) = (chain.length, chain.topology.states);
        let per_arc = outputs.spans || outputs.arc_gradient.is_some() || outputs.arc_marginals.is_some();
        let conditional = outputs.forward_entropies.is_some() || outputs.backward_entropies.is_some();
        if per_arc || conditional || positions < LEAST_POSITIONS || emissions.len() > MOST_EMISSIONS {
            return Ok(None);
        }
        if !emissions[..states].iter().all(|&score| score <= MAX_SCORE) {
            return Ok(None);
        }
        if !(self.dense && chain.topology.arcs.is_none() && self.grid.states == states) {
            (self.grid, self.dense) = (Grid::new(&chain.topology)?, chain.topology.arcs.is_none());
        }
        let (grid, width) = (&self.grid, self.grid.width);
        self.transitions.set(level, grid, transitions.iter().copied())?;
        self.scores.reset((positions + 1) * width, f64::NEG_INFINITY)?;
        for (row, emissions) in self.scores.chunks_exact_mut(width).zip(emissions.chunks_exact(states)) {
            row[..states].copy_from_slice(emissions);
        }
        let (scores, last) = self.scores.split_at_mut(positions * width);
        last[..states].fill(0.0);
        ends.add(0, positions, scores);
        ends.add(positions - 1, positions, last);
        let (initial, scores) = scores.split_at(width);
        let tables = Tables { grid, transitions: Some(&self.transitions), scores, steps: positions - 1, initial, last };
        let Some(totals) = self.sweeper.forward(level, &tables, true, pulse)? else { return Ok(None) };
        if !outputs.check(&chain.topology, positions)? {
            return Ok(Some(totals));
        }

        self.arc_sums.reset(grid.size(), 0.0)?;
        let arc_sums = outputs.transition_gradient.is_some().then_some((&mut *self.arc_sums, gradient_scale));
        self.sweeper.backward(level, &tables, arc_sums, pulse)?;
        if let Some(gradient) = &mut outputs.transition_gradient {
            gradient.iter_mut().zip(&grid.lanes).for_each(|(place, &lane)| *place = self.arc_sums[lane as usize]);
        }
        let ScaledSweeper { marginals, gradient, .. } = &self.sweeper;
        for (buffer, rows, scale) in [
            (&mut outputs.state_marginals, &marginals[..], 1.0),
            (&mut outputs.state_gradient, &gradient[..], gradient_scale),
            (&mut outputs.initial_gradient, &gradient[..], gradient_scale),
            (&mut outputs.final_gradient, &gradient[(positions - 1) * width..], gradient_scale),
        ] {
            for (places, row) in
                buffer.as_deref_mut().unwrap_or_default().chunks_exact_mut(states).zip(rows.chunks(width))
            {
                places.iter_mut().zip(row).for_each(|(place, value)| *place = scale * value);
            }
        }
        if let Some(entropies) = &mut outputs.position_entropies {
            entropies.iter_mut().zip(marginals.chunks(width)).for_each(|(place, row)| *place = entropy_of(row));
        }
        Ok(Some(totals))
    }
}

/// The entropy of a distribution, in nats.
pub(crate) fn entropy_of(probabilities: &[f64]) -> f64 {
    probabilities.iter().filter(|&&p| p > 0.0).fold(0.0, |sum, p| sum - p * p.ln()).max(0.0)
}
