//! Edits as users see them: the steps of an alignment, and what a model has learned.

use super::alphabet::{Encoding, Side};
use super::counts::{COPY, DELETE, EDIT, INSERT, KEEP, SUBSTITUTE};
use super::model::EditModel;
use super::sequence::{Sequence, SymbolBuffer};
use super::snapshot::Snapshot;
use crate::error::{Result, invalid, require};
use crate::memory;
use crate::order::{descending, ordered};

/// What an action does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EditKind {
    /// Reads a symbol and writes the same one.
    Copy,
    /// Reads a symbol and writes another.
    Substitute,
    /// Writes a symbol without reading one.
    Insert,
    /// Reads a symbol and writes nothing.
    Delete,
    /// Stops, once the whole input has been read.
    End,
}

impl EditKind {
    const ALL: [Self; 5] = [Self::Copy, Self::Substitute, Self::Insert, Self::Delete, Self::End];

    /// The kind that `kind as u32` numbers so, as C and Java do.
    pub(crate) fn from_code(code: u32) -> Result<Self> {
        Self::ALL.get(code as usize).copied().ok_or_else(|| invalid!("kind is {code}, which is not an edit_kind"))
    }

    /// The name in lower case.
    pub fn name(self) -> &'static str {
        ["copy", "substitute", "insert", "delete", "end"][self as usize]
    }

    pub(super) fn reads(self) -> bool {
        matches!(self, Self::Copy | Self::Substitute | Self::Delete)
    }

    pub(super) fn writes(self) -> bool {
        matches!(self, Self::Copy | Self::Substitute | Self::Insert)
    }
}

/// One action with its symbols, which are code points for a text model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct EditAction {
    /// What it does.
    pub kind: EditKind,
    /// The symbol that it reads.
    pub input: Option<u32>,
    /// The symbol that it writes.
    pub output: Option<u32>,
    /// In an alignment, the probability of this step after those before it. Otherwise see [`EditModel::edit_prob`].
    pub probability: f64,
}

/// How often a model edits at all, rather than keeping the next symbol as it is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct EditRates {
    /// At the start, and after a symbol that was kept.
    pub after_keep: f64,
    /// After an edit.
    pub after_edit: f64,
}

impl EditModel {
    /// The probability of one edit, given that the model edits and that `input` is the next input symbol.
    ///
    /// A copy or a deletion takes no `output`. An `input` of `None` gives the average that the model uses for symbols
    /// that it has not seen. Symbols are taken as they are, without normalisation or case folding. A context model
    /// answers with its average over contexts.
    pub fn edit_prob(&self, kind: EditKind, input: Option<u32>, output: Option<u32>) -> Result<f64> {
        let model = self.snapshot();
        require!(kind != EditKind::End, "the end is not an edit; its probability is 1 minus an edit rate");
        let needs_output = matches!(kind, EditKind::Substitute | EditKind::Insert);
        require!(output.is_some() || !needs_output, "output is missing, but {} needs one", kind.name());
        require!(
            needs_output || output.is_none() || (kind == EditKind::Copy && output == input),
            "output is set, but {} cannot write it",
            kind.name()
        );
        model.check_symbol(input, Side::Input).map_err(|error| error.within("input"))?;
        model.check_symbol(output, Side::Output).map_err(|error| error.within("output"))?;
        Ok(model.edit_prob(kind, input, output))
    }

    /// Every edit that training has seen, likeliest first, with the probabilities of [`Self::edit_prob`]. Insertions
    /// have no input.
    pub fn edits(&self) -> Result<Vec<EditAction>> {
        self.snapshot().edits()
    }

    /// How often the model edits at all.
    pub fn edit_rates(&self) -> EditRates {
        self.snapshot().edit_rates()
    }
}

impl Snapshot {
    fn check_symbol(&self, symbol: Option<u32>, side: Side) -> Result<()> {
        let Some(symbol) = symbol else { return Ok(()) };
        if self.alphabet.encoding == Encoding::Symbols {
            return self.alphabet.encode(Sequence::Symbols(&[symbol]), side, &mut SymbolBuffer::default()).map(drop);
        }
        char::from_u32(symbol).map(drop).ok_or_else(|| invalid!("{symbol:#x} is not a Unicode character"))
    }

    fn edit_prob(&self, kind: EditKind, input: Option<u32>, output: Option<u32>) -> f64 {
        // No alphabet holds the largest number, so it is always unseen.
        let row = self.arcs.row_lookup().id(input.unwrap_or(u32::MAX));
        let shares = self.arcs.parameters.edits[row as usize];
        let [substituted, inserted] = output.map_or([0.0; 2], |symbol| self.arcs.writes(row, symbol));
        match kind {
            EditKind::Copy => shares[COPY],
            EditKind::Delete => shares[DELETE],
            EditKind::Substitute => shares[SUBSTITUTE] * substituted,
            EditKind::Insert => shares[INSERT] * inserted,
            EditKind::End => 0.0,
        }
    }

    pub(super) fn edits(&self) -> Result<Vec<EditAction>> {
        let (parameters, outputs, mut edits) = (&self.arcs.parameters, self.learned_outputs(), Vec::new());
        let mut add = |kind, input, output| {
            let probability = self.edit_prob(kind, input, output);
            if probability > 0.0 {
                memory::push(&mut edits, EditAction { kind, input, output, probability })
            } else {
                Ok(())
            }
        };
        for (row, &input) in parameters.support.inputs.symbols().iter().enumerate() {
            add(EditKind::Copy, Some(input), Some(input))?;
            add(EditKind::Delete, Some(input), None)?;
            for (entry, &column) in parameters.support.entries(row).zip(parameters.support.columns(row)) {
                if parameters.substitutions[entry] > 0.0 {
                    add(EditKind::Substitute, Some(input), Some(outputs[column as usize]))?;
                }
            }
        }
        outputs.iter().try_for_each(|&output| add(EditKind::Insert, None, Some(output)))?;
        let edits = ordered(&edits, |edit| [edit.kind as u32, edit.input.unwrap_or(0), edit.output.unwrap_or(0)])?;
        ordered(&edits, |edit| descending(edit.probability))
    }

    pub(super) fn edit_rates(&self) -> EditRates {
        let transitions = &self.arcs.parameters.transitions;
        EditRates { after_keep: transitions[KEEP][EDIT], after_edit: transitions[EDIT][EDIT] }
    }
}
