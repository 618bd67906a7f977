//! Parameters laid out as the lattice reads them.

use std::ops::Range;

use ndarray::Array2;

use super::alphabet::Alphabet;
use super::counts::{INSERT, SUBSTITUTE};
use super::parameters::Parameters;
use super::support::fits_dense;
use crate::error::Result;
use crate::memory;

/// Stands for no symbol: the place before a string starts, or after it ends. No alphabet reaches it.
pub(super) const BOUNDARY: u32 = u32::MAX;

/// Arc probabilities by row, which stands for an input symbol, and by column, which stands for an output symbol.
///
/// After the support's own come a row and a column for unseen symbols, then a row for the end of the input, where
/// the only edit is to insert, and a column that no substitution or insertion writes.
#[derive(Debug)]
pub(crate) struct Arcs {
    pub parameters: Parameters,
    copy_only: Range<u32>,
    pub(super) edits: Vec<[f64; 4]>,
    pub(super) insertions: Vec<f64>,
    /// p(substitute | x) * p(y | substitute, x), unless that table would dwarf the parameters.
    dense: Option<Array2<f64>>,
}

impl Arcs {
    pub fn new(parameters: Parameters, alphabet: &Alphabet) -> Result<Self> {
        let mut at_end = [0.0; 4];
        at_end[INSERT] = 1.0;
        let edits = memory::collect(parameters.edits.iter().copied().chain([at_end]))?;
        let insertions = memory::collect(parameters.insertions.iter().copied().chain([0.0]))?;
        let support = &parameters.support;
        let dense = fits_dense(edits.len(), insertions.len(), support.entry_count().saturating_mul(64))
            .then(|| expand(&parameters))
            .transpose()?;
        Ok(Self { parameters, copy_only: alphabet.copy_only(), edits, insertions, dense })
    }

    /// The row of the symbol at `position`, or the end's row.
    #[inline(always)]
    pub(super) fn row(&self, input: &[u32], position: usize) -> (u32, u32) {
        match input.get(position) {
            Some(&symbol) => (symbol, self.parameters.support.inputs.id(symbol)),
            None => (BOUNDARY, self.edits.len() as u32 - 1),
        }
    }

    #[inline(always)]
    pub(super) fn column(&self, symbol: u32) -> u32 {
        let copy_only = symbol.wrapping_sub(self.copy_only.start) < self.copy_only.end - self.copy_only.start;
        if copy_only { self.empty_column() } else { self.parameters.support.outputs.id(symbol) }
    }

    #[inline(always)]
    pub(super) fn empty_column(&self) -> u32 {
        self.insertions.len() as u32 - 1
    }

    pub(super) fn dense(&self) -> Option<Dense<'_>> {
        let table = self.dense.as_ref()?;
        Some(Dense { values: table.as_slice()?, width: table.ncols() })
    }
}

fn expand(parameters: &Parameters) -> Result<Array2<f64>> {
    let columns = parameters.backoff.len();
    let mut table = memory::zeros(parameters.edits.len() + 1, columns + 1)?;
    for (row, edits) in parameters.edits.iter().enumerate() {
        let values = &mut memory::row_mut(&mut table, row)[..columns];
        for (entry, &column) in parameters.support.entries(row).zip(parameters.support.columns(row)) {
            values[column as usize] = parameters.substitutions[entry];
        }
        for (column, value) in values.iter_mut().enumerate() {
            *value = edits[SUBSTITUTE] * parameters.substitution(row, column, *value);
        }
    }
    Ok(table)
}

/// A source of substitution arcs. Kernels are compiled once for each.
pub(super) trait Substitutions: Copy {
    type Row: Copy;
    fn row(self, row: u32) -> Self::Row;
    fn arc(self, row: Self::Row, column: u32) -> f64;
}

#[derive(Clone, Copy)]
pub(super) struct Dense<'a> {
    values: &'a [f64],
    width: usize,
}

impl<'a> Substitutions for Dense<'a> {
    type Row = &'a [f64];

    #[inline(always)]
    fn row(self, row: u32) -> &'a [f64] {
        &self.values[row as usize * self.width..][..self.width]
    }

    #[inline(always)]
    fn arc(self, row: &[f64], column: u32) -> f64 {
        row[column as usize]
    }
}

impl Substitutions for &Parameters {
    type Row = u32;

    #[inline(always)]
    fn row(self, row: u32) -> u32 {
        row
    }

    #[inline(never)]
    fn arc(self, row: u32, column: u32) -> f64 {
        let Some(edits) = self.edits.get(row as usize).filter(|_| (column as usize) < self.backoff.len()) else {
            return 0.0;
        };
        let entry = self.support.find(row, column).map_or(0.0, |entry| self.substitutions[entry]);
        edits[SUBSTITUTE] * self.substitution(row as usize, column as usize, entry)
    }
}

/// Evaluates an expression with `$source` bound to the fastest [`Substitutions`] that the arcs have.
macro_rules! with_substitutions {
    ($arcs:expr, $source:ident => $body:expr) => {
        match $arcs.dense() {
            Some($source) => $body,
            None => {
                let $source = &$arcs.parameters;
                $body
            }
        }
    };
}

pub(super) use with_substitutions;
