//! Converts to and from the dense tables that Parma's class serialises.

use std::sync::Arc;

use ndarray::Array2;

use super::alphabet::{Alphabet, Encoding};
use super::parameters::{FLOOR, Parameters};
use super::snapshot::Snapshot;
use super::support::{Support, SymbolSet};
use super::text::{TextForm, is_inert};
use crate::error::{Result, require};
use crate::memory;

/// A share of a substitution's probability this small is what rounding left of the backoff's.
const ROUNDING: f64 = 1e-14;

/// Probabilities by symbol. Those that are by one symbol end in an item for unseen symbols.
pub(crate) struct ParmaTables {
    pub smoothing: f64,
    pub transitions: [[f64; 2]; 2],
    pub edits: Vec<[f64; 4]>,
    /// Parma has no value for unseen outputs. In these two, 0 there means that of the rarest output.
    pub insertions: Vec<f64>,
    pub backoff: Vec<f64>,
    /// By output, then input.
    pub substitutions: Array2<f64>,
}

impl ParmaTables {
    pub fn of(Snapshot { alphabet, smoothing, arcs, context, .. }: &Snapshot) -> Result<Self> {
        require!(context.is_none(), "a context model does not fit Parma's tables");
        require!(alphabet.encoding == Encoding::Symbols, "only a symbol model has Parma's tables");
        let (parameters, support) = (&arcs.parameters, &arcs.parameters.support);
        let ids =
            |set: &SymbolSet, size| memory::collect((0..size).map(|symbol| set.id(symbol)).chain([set.len() as u32]));
        let (rows, columns) =
            (ids(&support.inputs, alphabet.input_size)?, ids(&support.outputs, alphabet.output_size)?);
        let mut substitutions = memory::zeros(columns.len() - 1, rows.len() - 1)?;
        for (y, &column) in columns[..columns.len() - 1].iter().enumerate() {
            let ps = memory::row_mut(&mut substitutions, y).iter_mut().zip(&rows);
            ps.for_each(|(p, &row)| *p = parameters.substitution(row as usize, column as usize, 0.0));
        }
        for (row, &x) in support.inputs.symbols().iter().enumerate() {
            for (&entry, &column) in parameters.substitutions[support.entries(row)].iter().zip(support.columns(row)) {
                if let Some(p) =
                    substitutions.get_mut((support.outputs.symbols()[column as usize] as usize, x as usize))
                {
                    *p += entry;
                }
            }
        }
        let by_output = |table: &[f64]| memory::collect(columns.iter().map(|&column| table[column as usize]));
        Ok(Self {
            smoothing: *smoothing,
            transitions: parameters.transitions,
            edits: memory::collect(rows.iter().map(|&row| parameters.edits[row as usize]))?,
            insertions: by_output(&parameters.insertions)?,
            backoff: by_output(&parameters.backoff)?,
            substitutions,
        })
    }

    /// A model of symbols, whose alphabet grows; or of text, given each symbol's UTF-16 unit.
    pub fn into_snapshot(self, characters: Option<&[u16]>) -> Result<Snapshot> {
        let (outputs, inputs) = self.substitutions.dim();
        require!(
            self.edits.len() == inputs + 1 && [self.insertions.len(), self.backoff.len()] == [outputs + 1; 2],
            "the tables' sizes disagree"
        );
        let tables = [self.transitions.as_flattened(), self.edits.as_flattened(), &self.insertions, &self.backoff];
        let are_probabilities =
            |table: &[f64]| table.iter().fold(true, |all, &p| all & (0.0..=1.0 + ROUNDING).contains(&p));
        require!(
            tables.into_iter().chain(self.substitutions.as_slice()).all(are_probabilities),
            "the model holds NaN or other values that are not probabilities, as Parma's class leaves after training \
             on long strings or bad weights; train it again"
        );
        // Each symbol that the model will know, and its index in the tables.
        let labelled = |size: usize| -> Result<Vec<(u32, usize)>> {
            let label = |index: usize| {
                characters.map_or(Some(index as u32), |units| Some(char::from_u32((*units.get(index)?).into())?.into()))
            };
            let mut labels = memory::collect((0..size).filter_map(|index| Some((label(index)?, index))))?;
            labels.sort_unstable();
            require!(labels.is_sorted_by(|a, b| a.0 < b.0), "two symbols stand for one character");
            Ok(labels)
        };
        let (rows, columns) = (labelled(inputs)?, labelled(outputs)?);
        let mut alphabet = Alphabet::of_symbols(inputs as u32, outputs as u32, true)?;
        if characters.is_some() {
            require!(inputs <= outputs, "a text model cannot have more input symbols than output symbols");
            alphabet.characters = memory::collect(columns.iter().map(|label| label.0))?;
            // A model that learned combining marks must go on seeing them.
            let normalize = alphabet.characters.iter().all(|&code| is_inert(code));
            (alphabet.encoding, alphabet.input_size) =
                (Encoding::Text(TextForm { normalize, fold_case: false }), alphabet.output_size);
        }
        Snapshot::checked(alphabet, self.smoothing, self.parameters(&rows, &columns)?)
    }

    /// Splits each row of substitutions into as much of the backoff as fits under it, and a sparse rest.
    fn parameters(&self, rows: &[(u32, usize)], columns: &[(u32, usize)]) -> Result<Parameters> {
        let floored = |p: f64| p.clamp(FLOOR, 1.0);
        let by_output = |table: &[f64]| {
            let (&unseen, seen) = table.split_last().expect("the sizes were checked");
            let unseen = if unseen > 0.0 { unseen } else { seen.iter().copied().reduce(f64::min).unwrap_or(1.0) };
            memory::collect(columns.iter().map(|label| table[label.1]).chain([unseen]).map(floored))
        };
        let set = |labels: &[(u32, usize)]| SymbolSet::new(memory::collect(labels.iter().map(|label| label.0))?);
        let (mut substitutions, mut backoff_weights) = (Vec::new(), memory::filled(rows.len() + 1, 1.0)?);
        let support = Support::from_rows(set(rows)?, set(columns)?, |row, entries| {
            let given = self.substitutions.column(rows[row].1);
            let weight = given.iter().zip(&self.backoff).map(|(p, &backoff)| p / floored(backoff)).fold(1.0, f64::min);
            backoff_weights[row] = floored(weight);
            for (column, &(_, y)) in columns.iter().enumerate() {
                let rest = given[y] - weight * self.backoff[y];
                if rest > ROUNDING * given[y] {
                    memory::push(entries, column as u32).and(memory::push(&mut substitutions, rest.min(1.0)))?;
                }
            }
            Ok(())
        })?;
        let edits = rows.iter().map(|label| label.1).chain([self.edits.len() - 1]).map(|x| self.edits[x].map(floored));
        Ok(Parameters {
            support: Arc::new(support),
            transitions: self.transitions.map(|row| row.map(floored)),
            edits: memory::collect(edits)?,
            insertions: by_output(&self.insertions)?,
            substitutions,
            backoff_weights,
            backoff: by_output(&self.backoff)?,
        })
    }
}
