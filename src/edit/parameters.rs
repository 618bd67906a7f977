//! The model's probabilities, and the M-step that estimates them.

use std::sync::Arc;

use super::alphabet::Alphabet;
use super::counts::{EditCounts, add_to};
use super::support::{Support, SymbolSet};
use crate::error::Result;
use crate::memory;

/// No probability falls below this, so whatever one corpus rules out, the next can still teach. It also bounds how
/// small one arc can be, which the lattice relies on.
pub(crate) const FLOOR: f64 = 1e-50;

/// Tables follow the support, and end in one more item that serves every symbol outside it.
#[derive(Debug)]
pub(crate) struct Parameters {
    pub support: Arc<Support>,
    /// p(region entered | region left), indexed by the one left and then the one entered.
    pub transitions: [[f64; 2]; 2],
    /// p(edit | x). The last item is the backoff p(edit).
    pub edits: Vec<[f64; 4]>,
    /// p(y | insert).
    pub insertions: Vec<f64>,
    /// p(y | substitute, x) = substitutions[entry of x and y] + backoff_weights[x] * backoff[y].
    pub substitutions: Vec<f64>,
    pub backoff_weights: Vec<f64>,
    /// p(y | substitute).
    pub backoff: Vec<f64>,
}

impl Parameters {
    pub(super) fn untrained(alphabet: &Alphabet, transitions: [[f64; 2]; 2]) -> Self {
        Self {
            support: Arc::default(),
            transitions,
            edits: vec![[0.1, 0.1, 0.6, 0.2]],
            insertions: vec![alphabet.uniform()],
            substitutions: Vec::new(),
            backoff_weights: vec![1.0],
            backoff: vec![alphabet.uniform()],
        }
    }

    /// The M-step. Each distribution is (count + strength * prior) / (total + strength). Transitions and p(edit) take
    /// their previous values as the prior, with strength 1; the others take the next coarser one, with `smoothing`.
    pub(super) fn estimate(&self, counts: EditCounts, alphabet: &Alphabet, smoothing: f64) -> Result<Self> {
        let EditCounts { support, transitions, edits, mut insertions, mut substitutions, .. } = counts;

        let mut edit_totals = [0.0; 4];
        edits.iter().for_each(|row| add_to(&mut edit_totals, row));
        let edit_backoff = smooth_array(&edit_totals, self.edits.last().expect("there is a backoff"), 1.0);
        let edits = edits.iter().map(|row| smooth_array(row, &edit_backoff, smoothing));

        let mut substituted = memory::filled(support.outputs.len() + 1, 0.0)?;
        let mut backoff_weights = memory::filled(support.inputs.len() + 1, 1.0)?;
        for (row, weight) in backoff_weights.iter_mut().enumerate() {
            let entries = &mut substitutions[support.entries(row)];
            let scale = 1.0 / (entries.iter().sum::<f64>() + smoothing);
            for (entry, &column) in entries.iter_mut().zip(support.columns(row)) {
                substituted[column as usize] += *entry;
                // Dropping what the floor dwarfs keeps slow subnormal numbers out of the tables.
                *entry = Some(*entry * scale).filter(|&share| share > FLOOR * FLOOR * FLOOR).unwrap_or(0.0).min(1.0);
            }
            *weight = (smoothing * scale).clamp(FLOOR, 1.0);
        }

        memory::push(&mut insertions, 0.0)?;
        let mut written = memory::copied(&substituted)?;
        add_to(&mut written, &insertions);
        smooth(&mut written, |_| alphabet.uniform(), smoothing);
        smooth(&mut insertions, |column| written[column], smoothing);
        smooth(&mut substituted, |column| written[column], smoothing);

        Ok(Self {
            transitions: [0, 1].map(|region| smooth_array(&transitions[region], &self.transitions[region], 1.0)),
            edits: memory::collect(edits.chain([edit_backoff]))?,
            insertions,
            substitutions,
            backoff_weights,
            backoff: substituted,
            support,
        })
    }

    /// The same probabilities, for the symbols and entries of another support.
    pub(super) fn on(&self, support: &Arc<Support>) -> Result<Self> {
        let ids = |own: &SymbolSet, other: &SymbolSet| {
            memory::collect(other.symbols().iter().map(|&symbol| own.id(symbol)).chain([own.len() as u32]))
        };
        let (rows, columns) =
            (ids(&self.support.inputs, &support.inputs)?, ids(&self.support.outputs, &support.outputs)?);
        let picked = |ids: &[u32], values: &[f64]| memory::collect(ids.iter().map(|&id| values[id as usize]));
        let mut substitutions = memory::with_capacity(support.entry_count())?;
        for (row, &own) in rows.iter().enumerate() {
            let entries = support.columns(row).iter().map(|&column| self.support.find(own, columns[column as usize]));
            substitutions.extend(entries.map(|entry| entry.map_or(0.0, |entry| self.substitutions[entry])));
        }
        Ok(Self {
            support: support.clone(),
            transitions: self.transitions,
            edits: memory::collect(rows.iter().map(|&row| self.edits[row as usize]))?,
            insertions: picked(&columns, &self.insertions)?,
            substitutions,
            backoff_weights: picked(&rows, &self.backoff_weights)?,
            backoff: picked(&columns, &self.backoff)?,
        })
    }

    /// p(y | substitute, x), given the entry for x and y or else 0.
    #[inline(always)]
    pub fn substitution(&self, row: usize, column: usize, entry: f64) -> f64 {
        entry + self.backoff_weights[row] * self.backoff[column]
    }

    /// Checks what the lattice relies on, for parameters that come from outside: that every value is in range and
    /// that no distribution holds more than all of the mass.
    pub fn is_valid(&self, alphabet: &Alphabet) -> bool {
        const SLACK: f64 = 1e-6;
        let (rows, columns) = (self.support.inputs.len(), self.support.outputs.len());
        let shaped = [self.edits.len(), self.backoff_weights.len()] == [rows + 1; 2]
            && [self.insertions.len(), self.backoff.len()] == [columns + 1; 2]
            && self.substitutions.len() == self.support.entry_count();
        if !shaped {
            return false;
        }
        let (transitions, edits) = (self.transitions.as_flattened(), self.edits.as_flattened());
        let floored = [transitions, edits, &self.insertions, &self.backoff, &self.backoff_weights];
        let sums_to_one = |row: &[f64]| (row.iter().sum::<f64>() - 1.0).abs() < SLACK;
        let copy_only = alphabet.copy_only();
        let mass = |table: &[f64]| -> f64 {
            let items = self.support.outputs.symbols().iter().zip(table);
            items.filter(|(symbol, _)| !copy_only.contains(symbol)).map(|(_, p)| p).sum()
        };
        let row_mass =
            |row| self.substitutions[self.support.entries(row)].iter().sum::<f64>() + self.backoff_weights[row];
        floored.into_iter().flatten().all(|p| (FLOOR..=1.0).contains(p))
            && self.substitutions.iter().all(|p| (0.0..=1.0).contains(p))
            && self.transitions.iter().all(|row| sums_to_one(row))
            && self.edits.iter().all(|row| sums_to_one(row))
            && (0..=rows)
                .map(row_mass)
                .chain([mass(&self.insertions), mass(&self.backoff)])
                .all(|sum| sum < 1.0 + SLACK)
    }
}

/// Turns counts into probabilities, in place.
fn smooth(counts: &mut [f64], prior: impl Fn(usize) -> f64, strength: f64) {
    let total = counts.iter().sum::<f64>() + strength;
    for (index, count) in counts.iter_mut().enumerate() {
        *count = ((*count + strength * prior(index)) / total).clamp(FLOOR, 1.0);
    }
}

fn smooth_array<const N: usize>(counts: &[f64; N], prior: &[f64; N], strength: f64) -> [f64; N] {
    let mut probabilities = *counts;
    smooth(&mut probabilities, |index| prior[index], strength);
    probabilities
}
