//! Parameters laid out as the lattice reads them.

use std::sync::Arc;

use super::alphabet::Alphabet;
use super::counts::{COPY, DELETE, EDIT, INSERT, KEEP, SUBSTITUTE};
use super::parameters::{FLOOR, Parameters};
use super::support::{Lookup, Support, SymbolSet, fits_dense};
use crate::error::Result;
use crate::memory;

/// The diagonal arc into cell (0, 0). Being negative it matches, and that match starts every path. Lanes also meet it
/// past the end of a string, where masses stay bounded only if no arc is above p(edit | edit).
pub(super) const START_ARC: f64 = -FLOOR;

/// Arc probabilities by row, which stands for an input symbol, and by column, which stands for an output symbol.
///
/// After the support's own come a row and a column for unseen symbols, then a row for the border of the input and a
/// column that only a copy can write. Every edit's arc includes p(edit | edit), which takes a multiplication off the lattice's critical path.
///
/// A *diagonal arc* reads one symbol and writes one. It is the substitution's probability if they differ, and minus
/// the sum of that and the copy's if they are the same. So one lookup tells the lattice both things.
#[derive(Debug)]
pub(crate) struct Arcs {
    pub parameters: Parameters,
    /// Unless they are simply the support's outputs.
    columns: Option<SymbolSet>,
    /// Of deleting the symbol, and of inserting anything before it.
    pub(super) rows: Vec<[f64; 2]>,
    /// At the end of the input, the only edit is to insert.
    pub(super) insert_at_end: f64,
    /// p(y | insert).
    pub(super) insertions: Vec<f64>,
    /// Diagonal arcs, unless the table would dwarf the parameters. It cannot tell whether unseen symbols are the same.
    diagonals: Vec<f64>,
    /// p(keep | edit) / p(edit | edit).
    pub(super) leave_ratio: f64,
    /// No step along a possible path multiplies its weight by less.
    pub(super) least_step: f64,
}

impl Arcs {
    pub fn new(parameters: Parameters, alphabet: &Alphabet) -> Result<Self> {
        let stay = parameters.transitions[EDIT][EDIT];
        let row = |edits: &[f64; 4]| [stay * edits[DELETE], stay * edits[INSERT]];
        let least =
            |values: &[f64]| values.iter().copied().fold(1.0, |least, value| if value < least { value } else { least });
        let least_output =
            least(&parameters.insertions).min(least(&parameters.backoff_weights) * least(&parameters.backoff));
        let least_step =
            least(parameters.transitions.as_flattened()) * least(parameters.edits.as_flattened()) * least_output;
        let copy_only = alphabet.copy_only();
        let mut arcs = Self {
            columns: (!copy_only.is_empty()).then(|| parameters.support.outputs.excluding(copy_only)).transpose()?,
            rows: memory::collect(parameters.edits.iter().map(row).chain([[0.0, stay]]))?,
            insert_at_end: stay,
            insertions: memory::collect(parameters.insertions.iter().copied().chain([0.0]))?,
            diagonals: Vec::new(),
            leave_ratio: parameters.transitions[EDIT][KEEP] / stay,
            least_step,
            parameters,
        };
        if fits_dense(arcs.rows.len(), arcs.insertions.len(), arcs.parameters.support.entry_count().saturating_mul(64))
        {
            arcs.diagonals = arcs.expand()?;
        }
        Ok(arcs)
    }

    /// The same arcs, numbered as a corpus numbers its symbols, unless they are already. Only its pairs may use them.
    pub(super) fn renumbered(&self, support: &Arc<Support>, alphabet: &Alphabet) -> Result<Option<Self>> {
        let is_same = self.parameters.support == *support;
        (!is_same).then(|| Self::new(self.parameters.on(support)?, alphabet)).transpose()
    }

    fn expand(&self) -> Result<Vec<f64>> {
        let (support, columns) = (&self.parameters.support, self.column_lookup());
        let mut table = memory::filled(self.rows.len() * self.insertions.len(), 0.0)?;
        let (rows, border) = table.split_at_mut(self.border() as usize * self.insertions.len());
        border.fill(START_ARC);
        for (row, arcs) in rows.chunks_mut(self.insertions.len()).enumerate() {
            let arcs = &mut arcs[..=support.outputs.len()];
            for (entry, &column) in support.entries(row).zip(support.columns(row)) {
                arcs[column as usize] = self.parameters.substitutions[entry];
            }
            for (column, arc) in arcs.iter_mut().enumerate() {
                *arc = self.substitute_given(row, column, *arc);
            }
            let same = support.inputs.symbols().get(row).map(|&symbol| columns.id(symbol));
            if let Some(column) = same.filter(|&column| column < columns.unseen()) {
                arcs[column as usize] = self.with_copy(row as u32, arcs[column as usize]);
            }
        }
        Ok(table)
    }

    #[inline(always)]
    pub(super) fn row_lookup(&self) -> Lookup<'_> {
        self.parameters.support.inputs.lookup()
    }

    #[inline(always)]
    pub(super) fn column_lookup(&self) -> Lookup<'_> {
        self.columns.as_ref().unwrap_or(&self.parameters.support.outputs).lookup()
    }

    #[inline(always)]
    pub(super) fn delete(&self, row: u32) -> f64 {
        self.rows[row as usize][0]
    }

    #[inline(always)]
    pub(super) fn insert(&self, row: u32) -> f64 {
        self.rows[row as usize][1]
    }

    /// The row whose diagonal arcs start a lattice, and whose insertion is that at the end of the input.
    #[inline(always)]
    pub(super) fn border(&self) -> u32 {
        self.rows.len() as u32 - 1
    }

    /// Whether the table has every arc between symbols of the support.
    #[inline]
    pub(super) fn has_every_arc(&self) -> bool {
        !self.diagonals.is_empty() && self.columns.is_none()
    }

    /// The table of diagonal arcs, row after row, and its width.
    #[inline(always)]
    pub(super) fn diagonals(&self) -> Option<(&[f64], usize)> {
        (!self.diagonals.is_empty()).then_some((&self.diagonals, self.insertions.len()))
    }

    #[inline(always)]
    fn substitute_given(&self, row: usize, column: usize, entry: f64) -> f64 {
        self.insert_at_end * self.parameters.edits[row][SUBSTITUTE] * self.parameters.substitution(row, column, entry)
    }

    /// The substitution's arc alone, from the sparse parameters.
    pub(super) fn substitute(&self, row: u32, column: u32) -> f64 {
        let support = &self.parameters.support;
        if column as usize > support.outputs.len() {
            return 0.0;
        }
        let entry = support.find(row, column).map_or(0.0, |entry| self.parameters.substitutions[entry]);
        self.substitute_given(row as usize, column as usize, entry)
    }

    /// p(y | substitute) in a row, and p(y | insert).
    pub(super) fn writes(&self, row: u32, symbol: u32) -> [f64; 2] {
        let (parameters, column) = (&self.parameters, self.column_lookup().id(symbol));
        if column > self.column_lookup().unseen() {
            return [0.0; 2];
        }
        let entry = parameters.support.find(row, column).map_or(0.0, |entry| parameters.substitutions[entry]);
        [parameters.substitution(row as usize, column as usize, entry), self.insertions[column as usize]]
    }

    pub(super) fn copy(&self, row: u32) -> f64 {
        self.insert_at_end * self.parameters.edits[row as usize][COPY]
    }

    /// Makes a diagonal arc that of equal symbols, unless it already is.
    #[inline]
    pub(super) fn with_copy(&self, row: u32, arc: f64) -> f64 {
        if arc < 0.0 { arc } else { -(arc + self.copy(row)) }
    }
}
