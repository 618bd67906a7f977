//! The records of edit models and their counts. A released record never changes: a change is a new version.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::context::{ContextCountsRecord, ContextRecord};
use super::envelope::Kind;
use super::list::List;
use super::saved;
use crate::edit::alphabet::Alphabet;
use crate::edit::parameters::Parameters;
use crate::edit::snapshot::Snapshot;
use crate::edit::support::{Support, SymbolSet};
use crate::edit::{EditCounts, EditModel, Encoding, MAX_ALPHABET_SIZE, TextForm};
use crate::error::{Result, require};
use crate::memory;

#[derive(Serialize, Deserialize)]
enum EncodingRecord {
    Text { normalize: bool, fold_case: bool },
    Symbols,
}

impl From<Encoding> for EncodingRecord {
    fn from(encoding: Encoding) -> Self {
        match encoding {
            Encoding::Text(TextForm { normalize, fold_case }) => Self::Text { normalize, fold_case },
            Encoding::Symbols => Self::Symbols,
        }
    }
}

impl From<EncodingRecord> for Encoding {
    fn from(record: EncodingRecord) -> Self {
        match record {
            EncodingRecord::Text { normalize, fold_case } => Self::Text(TextForm { normalize, fold_case }),
            EncodingRecord::Symbols => Self::Symbols,
        }
    }
}

/// A sparse table from input symbols to output symbols, without its zeros.
#[derive(Serialize, Deserialize)]
struct TableRecord<'a> {
    inputs: List<'a, u32>,
    outputs: List<'a, u32>,
    row_lengths: List<'a, u32>,
    columns: List<'a, u32>,
    values: List<'a, f64>,
}

fn symbol_list(list: List<u32>) -> Result<Vec<u32>> {
    let symbols = list.into_vec();
    require!(
        symbols.is_sorted_by(|a, b| a < b) && symbols.last() < Some(&MAX_ALPHABET_SIZE),
        "symbols are out of order"
    );
    Ok(symbols)
}

impl<'a> TableRecord<'a> {
    fn new(support: &'a Support, values: &[f64]) -> Result<Self> {
        let rows = 0..support.inputs.len();
        let kept =
            |row| support.columns(row).iter().zip(&values[support.entries(row)]).filter(|(_, value)| **value != 0.0);
        Ok(Self {
            inputs: support.inputs.symbols().into(),
            outputs: support.outputs.symbols().into(),
            row_lengths: memory::collect(rows.clone().map(|row| kept(row).count() as u32))?.into(),
            columns: memory::collect(rows.clone().flat_map(kept).map(|(&column, _)| column))?.into(),
            values: memory::collect(rows.flat_map(kept).map(|(_, &value)| value))?.into(),
        })
    }

    fn into_parts(self) -> Result<(Arc<Support>, Vec<f64>)> {
        let (inputs, outputs) =
            (SymbolSet::new(symbol_list(self.inputs)?)?, SymbolSet::new(symbol_list(self.outputs)?)?);
        let (lengths, columns, values) = (self.row_lengths.into_vec(), self.columns.into_vec(), self.values.into_vec());
        let total: u64 = lengths.iter().copied().map(u64::from).sum();
        require!(
            lengths.len() == inputs.len() && total == columns.len() as u64 && columns.len() == values.len(),
            "the sizes of the substitution table disagree"
        );
        let width = outputs.len() as u32;
        let support = Support::from_rows(inputs, outputs, |row, filled| {
            let row = &columns[filled.len()..][..lengths[row] as usize];
            require!(row.is_sorted_by(|a, b| a < b) && row.last() < Some(&width), "columns are out of order");
            memory::reserve(filled, row.len()).map(|()| filled.extend_from_slice(row))
        })?;
        Ok((Arc::new(support), values))
    }
}

#[derive(Serialize, Deserialize)]
struct ModelRecord<'a> {
    encoding: EncodingRecord,
    input_size: u32,
    output_size: u32,
    grows: bool,
    characters: List<'a, u32>,
    parameters: ParametersRecord<'a>,
}

/// One variant for each family of parameters.
#[derive(Serialize, Deserialize)]
enum ParametersRecord<'a> {
    Backoff(BackoffRecord<'a>),
    /// With its averages over contexts first.
    Context(BackoffRecord<'a>, Box<ContextRecord<'a>>),
}

#[derive(Serialize, Deserialize)]
struct BackoffRecord<'a> {
    smoothing: f64,
    transitions: [[f64; 2]; 2],
    substitutions: TableRecord<'a>,
    edits: List<'a, [f64; 4]>,
    backoff_weights: List<'a, f64>,
    insertions: List<'a, f64>,
    backoff: List<'a, f64>,
}

impl<'a> ModelRecord<'a> {
    fn new(Snapshot { alphabet, smoothing, arcs, context, .. }: &'a Snapshot) -> Result<Self> {
        let parameters = &arcs.parameters;
        let backoff = BackoffRecord {
            smoothing: *smoothing,
            transitions: parameters.transitions,
            substitutions: TableRecord::new(&parameters.support, &parameters.substitutions)?,
            edits: parameters.edits[..].into(),
            backoff_weights: parameters.backoff_weights[..].into(),
            insertions: parameters.insertions[..].into(),
            backoff: parameters.backoff[..].into(),
        };
        Ok(Self {
            encoding: alphabet.encoding.into(),
            input_size: alphabet.input_size,
            output_size: alphabet.output_size,
            grows: alphabet.grows,
            characters: alphabet.characters[..].into(),
            parameters: match context {
                None => ParametersRecord::Backoff(backoff),
                Some(context) => ParametersRecord::Context(backoff, ContextRecord::new(&context.parameters)?.into()),
            },
        })
    }

    fn restore(self) -> Result<EditModel> {
        let alphabet = Alphabet {
            encoding: self.encoding.into(),
            characters: symbol_list(self.characters)?,
            ..Alphabet::of_symbols(self.input_size, self.output_size, self.grows)?
        };
        let (record, context) = match self.parameters {
            ParametersRecord::Backoff(record) => (record, None),
            ParametersRecord::Context(record, context) => (record, Some(context)),
        };
        let BackoffRecord { smoothing, transitions, substitutions, edits, backoff_weights, insertions, backoff } =
            record;
        let (support, substitutions) = substitutions.into_parts()?;
        let parameters = Parameters {
            support,
            transitions,
            edits: edits.into_vec(),
            insertions: insertions.into_vec(),
            substitutions,
            backoff_weights: backoff_weights.into_vec(),
            backoff: backoff.into_vec(),
        };
        let mut snapshot = Snapshot::checked(alphabet, smoothing, parameters)?;
        if let Some(record) = context {
            let parameters = record.restore(&snapshot.alphabet, &snapshot.arcs.parameters.support.outputs)?;
            snapshot = snapshot.with_context(parameters)?;
        }
        Ok(EditModel::from_snapshot(snapshot))
    }
}

#[derive(Serialize, Deserialize)]
struct CountsRecord<'a> {
    encoding: EncodingRecord,
    total_weight: f64,
    log_likelihood: f64,
    tables: CountTablesRecord<'a>,
}

#[derive(Serialize, Deserialize)]
enum CountTablesRecord<'a> {
    Backoff(BackoffCountsRecord<'a>),
    /// With its sums over contexts first.
    Context(BackoffCountsRecord<'a>, Box<ContextCountsRecord<'a>>),
}

#[derive(Serialize, Deserialize)]
struct BackoffCountsRecord<'a> {
    transitions: [[f64; 2]; 2],
    substitutions: TableRecord<'a>,
    edits: List<'a, [f64; 4]>,
    insertions: List<'a, f64>,
}

impl<'a> CountsRecord<'a> {
    fn new(counts: &'a EditCounts) -> Result<Self> {
        let backoff = BackoffCountsRecord {
            transitions: counts.transitions,
            substitutions: TableRecord::new(&counts.support, &counts.substitutions)?,
            edits: counts.edits[..].into(),
            insertions: counts.insertions[..].into(),
        };
        Ok(Self {
            encoding: counts.encoding.into(),
            total_weight: counts.total_weight,
            log_likelihood: counts.log_likelihood,
            tables: match &counts.context {
                None => CountTablesRecord::Backoff(backoff),
                Some(context) => CountTablesRecord::Context(backoff, ContextCountsRecord::new(context)?.into()),
            },
        })
    }

    fn restore(self) -> Result<EditCounts> {
        let (BackoffCountsRecord { transitions, substitutions, edits, insertions }, context) = match self.tables {
            CountTablesRecord::Backoff(record) => (record, None),
            CountTablesRecord::Context(record, context) => (record, Some(context)),
        };
        let (support, substitutions) = substitutions.into_parts()?;
        let (edits, insertions) = (edits.into_vec(), insertions.into_vec());
        require!(
            [edits.len(), insertions.len()] == [support.inputs.len(), support.outputs.len()],
            "table sizes disagree"
        );
        let (encoding, total_weight, log_likelihood) = (self.encoding.into(), self.total_weight, self.log_likelihood);
        let counts = EditCounts {
            context: context.map(|record| record.restore(&support.outputs)).transpose()?,
            encoding,
            support,
            total_weight,
            log_likelihood,
            transitions,
            edits,
            insertions,
            substitutions,
        };
        require!(counts.is_in_range(), "a count is out of range");
        Ok(counts)
    }
}

saved!(EditModel, Kind::EditModel, ModelRecord, |model| &model.snapshot());
saved!(EditCounts, Kind::EditCounts, CountsRecord, |counts| counts);
