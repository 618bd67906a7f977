//! The backoff model's arcs against one output, from which a search builds its bounds.

use super::counts::{COPY, DELETE, EDIT, INSERT};
use super::snapshot::Snapshot;
use crate::error::Result;
use crate::memory;

/// The probabilities that depend on an input symbol alone, given that the next action is an edit.
#[derive(Clone, Copy, Default)]
pub(crate) struct SymbolArcs {
    pub delete: f64,
    /// Of inserting anything before the symbol.
    pub insert: f64,
    pub copy: f64,
}

#[derive(Default)]
pub(crate) struct Profile {
    columns: Vec<u32>,
    /// p(y | insert) for each symbol of the output.
    pub insertions: Vec<f64>,
    /// For the input symbol last selected: p(substitute y | edit) for each symbol of the output.
    pub substitutions: Vec<f64>,
}

impl Profile {
    pub fn reset(&mut self, model: &Snapshot, output: &[u32]) -> Result<()> {
        memory::reset(&mut self.columns, output.len(), 0)?;
        memory::reset(&mut self.insertions, output.len(), 0.0)?;
        for ((column, insertion), &symbol) in self.columns.iter_mut().zip(&mut self.insertions).zip(output) {
            *column = model.arcs.column_lookup().id(symbol);
            *insertion = model.arcs.insertions[*column as usize];
        }
        memory::reset(&mut self.substitutions, output.len(), 0.0)
    }

    #[inline]
    pub fn select(&mut self, model: &Snapshot, symbol: u32) -> SymbolArcs {
        let arcs = &model.arcs;
        let (row, unfold) = (arcs.row_lookup().id(symbol), 1.0 / arcs.parameters.transitions[EDIT][EDIT]);
        let table = arcs.diagonals().map(|(table, width)| &table[row as usize * width..][..width]);
        for (substitution, &column) in self.substitutions.iter_mut().zip(&self.columns) {
            // A negative arc has the copy folded into it.
            let arc = table.map(|table| table[column as usize]).filter(|&arc| arc >= 0.0);
            *substitution = unfold * arc.unwrap_or_else(|| arcs.substitute(row, column));
        }
        let edits = arcs.parameters.edits[row as usize];
        SymbolArcs { delete: edits[DELETE], insert: edits[INSERT], copy: edits[COPY] }
    }
}
