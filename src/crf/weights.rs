//! Parameters and gradients in the order that the kernels read them.

use super::layout::Layout;
use crate::chain::MAX_SCORE;
use crate::chain::potentials::{Tables, Transitions};
use crate::error::{Result, invalid, require};
use crate::simd::rows::Table;
use crate::simd::{SimdLevel, vectorized};

#[derive(Default)]
pub(super) struct Weights {
    pub packed: Table,
    /// The sum of each arc's biases.
    pub transitions: Transitions,
    /// A token's row of scores before its features.
    pub base: Table,
}

#[inline(always)]
fn check_parameters(parameters: &[f64]) -> Result<()> {
    let allowed = |value: f64| (value.abs() <= MAX_SCORE) | (value == f64::NEG_INFINITY);
    // Without an early exit, this is a vector loop.
    if parameters.iter().fold(true, |all, &value| all & allowed(value)) {
        return Ok(());
    }
    let index = parameters.iter().position(|&value| !allowed(value)).unwrap_or(0);
    let value = parameters[index];
    Err(invalid!("parameters[{index}] is {value:?}; it must be minus infinity, or at most {MAX_SCORE:e} in magnitude"))
}

impl Weights {
    /// One value serves only one layout, as it relies on its padding staying 0.
    pub fn set(&mut self, level: SimdLevel, layout: &Layout, parameters: &[f64]) -> Result<()> {
        let (found, needed, grid) = (parameters.len(), layout.places.len(), &layout.grid);
        require!(found == needed, "parameters has {found} values; the model has {needed}");
        vectorized!(level.narrow(), _simd => check_parameters(parameters))?;
        if self.packed.is_empty() {
            self.packed = Table::filled(layout.packed_length, 0.0)?;
            self.packed[layout.ends_at..layout.biases_at].fill(f64::NEG_INFINITY);
        }
        let packed = &mut *self.packed;
        layout.places.iter().zip(parameters).for_each(|(&place, &value)| packed[place as usize] = value);
        let biases = &packed[layout.biases_at..];
        let sums = layout.structure.sets_of_arcs().map(|sets| sets.iter().map(|&set| biases[set as usize]).sum());
        self.transitions.set(level, grid, sums)?;
        self.base.reset(layout.slots(), f64::NEG_INFINITY)?;
        if layout.slots_are_states {
            self.base[..grid.states].fill(0.0);
        } else {
            self.base.copy_from_slice(&self.transitions.scores);
        }
        Ok(())
    }

    /// The initial weights, and the final ones.
    pub fn ends<'a>(&'a self, layout: &Layout) -> (&'a [f64], &'a [f64]) {
        self.packed[layout.ends_at..layout.biases_at].split_at(layout.grid.width)
    }

    /// An arc's whole score, given a token's row. A bias that is not in the row first loses `offset`.
    #[inline]
    pub fn arc_score(&self, layout: &Layout, row: &[f64], arc: usize, offset: f64) -> f64 {
        let bias = || self.transitions.scores[layout.grid.lanes[arc] as usize] - offset;
        row[layout.arc_slots[arc] as usize] + if layout.slots_are_states { bias() } else { 0.0 }
    }

    /// The chain that has these rows of scores.
    pub fn tables<'a>(&'a self, layout: &'a Layout, scores: &'a [f64]) -> Tables<'a> {
        let ((initial, last), transitions) = (self.ends(layout), layout.slots_are_states.then_some(&self.transitions));
        Tables { grid: &layout.grid, transitions, scores, steps: scores.len() / layout.slots(), initial, last }
    }
}

/// A gradient as it is gathered.
#[derive(Default)]
pub(super) struct Sums {
    /// Laid out as the weights are. The biases stay 0 until the end.
    pub packed: Table,
    /// A table of arcs.
    pub arcs: Table,
    is_clear: bool,
}

impl Sums {
    /// Makes them all 0, unless they are known to be.
    pub fn reset(&mut self, layout: &Layout) -> Result<()> {
        if !std::mem::take(&mut self.is_clear) {
            self.packed.reset(layout.packed_length, 0.0)?;
            self.arcs.reset(layout.grid.size(), 0.0)?;
        }
        Ok(())
    }

    /// Moves another's sums into these. Clearing them on the way saves the next task a pass over memory.
    #[inline(always)]
    pub fn drain(&mut self, other: &mut Self) {
        for (sums, parts) in [(&mut self.packed, &mut other.packed), (&mut self.arcs, &mut other.arcs)] {
            sums.iter_mut().zip(parts.iter_mut()).for_each(|(sum, part)| *sum += std::mem::take(part));
        }
        other.is_clear = true;
    }

    /// For the initial weights, and the final ones.
    pub fn ends(&mut self, layout: &Layout) -> (&mut [f64], &mut [f64]) {
        self.packed[layout.ends_at..layout.biases_at].split_at_mut(layout.grid.width)
    }

    /// Writes the gradient in the parameters' order.
    pub fn unpack(&mut self, layout: &Layout, gradient: &mut [f64]) {
        let packed = &mut *self.packed;
        for (sets, &lane) in layout.structure.sets_of_arcs().zip(&layout.grid.lanes) {
            sets.iter().for_each(|&set| packed[layout.biases_at + set as usize] += self.arcs[lane as usize]);
        }
        gradient.iter_mut().zip(&layout.places).for_each(|(value, &place)| *value = packed[place as usize]);
    }
}
