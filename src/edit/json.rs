//! A model's parameters as JSON, for people and their scripts to read.

use serde::{Serialize, Serializer};

use super::alphabet::Encoding;
use super::counts::{COPY, DELETE, INSERT, SUBSTITUTE};
use super::model::EditModel;
use super::snapshot::Snapshot;
use crate::error::Result;
use crate::memory;

#[derive(Serialize)]
#[serde(untagged)]
enum Symbol {
    Character(char),
    Number(u32),
}

/// For a context model, every probability is its average over contexts.
#[derive(Serialize)]
struct Document<E, B> {
    kind: &'static str,
    reads: &'static str,
    input_size: u32,
    output_size: u32,
    edit_rates: Rates,
    edits: E,
    backoff: B,
}

#[derive(Serialize)]
struct Rates {
    after_keep: f64,
    after_edit: f64,
}

#[derive(Serialize)]
struct Edit {
    kind: &'static str,
    input: Option<Symbol>,
    output: Option<Symbol>,
    probability: f64,
}

/// Each list ends in an item whose symbol is null, which serves every unseen symbol.
#[derive(Serialize)]
struct Backoff<I, O> {
    smoothing: f64,
    inputs: I,
    outputs: O,
}

#[derive(Serialize)]
struct Input {
    symbol: Option<Symbol>,
    copy: f64,
    substitute: f64,
    insert: f64,
    delete: f64,
    backoff_weight: f64,
}

#[derive(Serialize)]
struct Output {
    symbol: Option<Symbol>,
    inserted: f64,
    substituted: f64,
}

/// A list that is written as it is made.
struct List<I>(I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for List<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.clone())
    }
}

impl EditModel {
    /// The parameters as JSON, with the likeliest edits first. It is for reading; a model cannot be loaded from it.
    pub fn to_json(&self) -> Result<String> {
        self.snapshot().to_json()
    }
}

impl Snapshot {
    fn to_json(&self) -> Result<String> {
        let (alphabet, parameters) = (&self.alphabet, &self.arcs.parameters);
        let (is_text, edits, rates) = (alphabet.encoding != Encoding::Symbols, self.edits()?, self.edit_rates());
        let name = |symbol: Option<u32>| {
            symbol.map(|code| char::from_u32(code).filter(|_| is_text).map_or(Symbol::Number(code), Symbol::Character))
        };
        let edits = edits.iter().map(|edit| Edit {
            kind: edit.kind.name(),
            input: name(edit.input),
            output: name(edit.output),
            probability: edit.probability,
        });
        let inputs = parameters.edits.iter().enumerate().map(|(row, shares)| Input {
            symbol: name(parameters.support.inputs.symbols().get(row).copied()),
            copy: shares[COPY],
            substitute: shares[SUBSTITUTE],
            insert: shares[INSERT],
            delete: shares[DELETE],
            backoff_weight: parameters.backoff_weights[row],
        });
        let outputs = parameters.insertions.iter().enumerate().map(|(column, &inserted)| Output {
            symbol: name(self.learned_outputs().get(column).copied()),
            inserted,
            substituted: parameters.backoff[column],
        });
        let document = Document {
            kind: self.kind_name(),
            reads: if is_text { "text" } else { "symbols" },
            input_size: alphabet.input_size,
            output_size: alphabet.output_size,
            edit_rates: Rates { after_keep: rates.after_keep, after_edit: rates.after_edit },
            edits: List(edits),
            backoff: Backoff { smoothing: self.smoothing, inputs: List(inputs), outputs: List(outputs) },
        };
        memory::text(|buffer| Ok(serde_json::to_writer_pretty(buffer, &document)?))
    }
}
