//! The likeliest alignment of a pair: Viterbi over the transducer, in logarithms.
//!
//! best(i, j, s) is the likeliest way to read i symbols, write j and be in state s. A long pair keeps only the first
//! row of each block of rows, and sweeps a block again when the trace reaches it.

use std::fmt::{self, Write};
use std::ops::Range;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::alphabet::Encoding;
use super::edits::{Edit, EditKind};
use super::model::EditModel;
use super::pool::Pool;
use super::sequence::Sequence;
use super::support::union;
use super::transducer::{Action, MOST_ACTIONS, START_STATE, STATES, Transducer};
use crate::error::{Error, Result, require};
use crate::memory;

/// The most cells, that is (input length + 1) * (output length + 1), in a pair that is aligned.
pub const MAX_ALIGNMENT_CELLS: u64 = 1 << 32;
/// A pair with no more cells than this is swept once.
const BLOCK_CELLS: usize = 1 << 20;

/// The likeliest way for a model to turn one string into another.
///
/// It displays as three lines: the input, a mark for each edit (`|` copy, `S`, `I` or `D`), and the output.
#[derive(Clone, Debug, PartialEq)]
pub struct Alignment {
    /// The steps in order. The last is [`EditKind::End`].
    pub edits: Vec<Edit>,
    /// The sum of the logarithms of their probabilities. It is at most the pair's, which sums over every alignment.
    pub log_prob: f64,
    encoding: Encoding,
}

impl EditModel {
    /// The likeliest alignment. Its symbols are those that the model sees, after normalisation and case folding.
    pub fn align<'a>(&self, input: impl Into<Sequence<'a>>, output: impl Into<Sequence<'a>>) -> Result<Alignment> {
        let (model, mut pair) = (self.snapshot(), Pool::default());
        let rows = pair.push_input(&model, input.into()).map_err(|error| error.within("input"))?.len();
        let columns = pair.push_output(&model, output.into()).map_err(|error| error.within("output"))?.len();
        require!(
            (rows as u64 + 1) * (columns as u64 + 1) <= MAX_ALIGNMENT_CELLS,
            "lengths {rows} and {columns} make an alignment past the limit of {MAX_ALIGNMENT_CELLS} cells"
        );
        let edits = Viterbi::new(Transducer { model: &model, input: pair.get(0) }, pair.get(1))?.edits()?;
        let log_prob = edits.iter().map(|edit| edit.probability.ln()).sum();
        Ok(Alignment { edits, log_prob, encoding: model.alphabet.encoding })
    }
}

type Cell = [f64; STATES];
const UNREACHED: Cell = [f64::NEG_INFINITY; STATES];

/// The last step of a best path: the state that it left, and which of that state's actions it took.
#[derive(Clone, Copy, Default)]
struct Step {
    state: u8,
    action: u8,
    kind: Option<EditKind>,
}

struct Viterbi<'a> {
    transducer: Transducer<'a>,
    output: &'a [u32],
    /// The output's distinct symbols, and each of its symbols as an index into those.
    distinct: Vec<u32>,
    ids: Vec<u32>,
    log_writes: Vec<[f64; 3]>,
    /// For each cell of the current block, and of the row after it.
    steps: Vec<[Step; STATES]>,
}

impl<'a> Viterbi<'a> {
    fn new(transducer: Transducer<'a>, output: &'a [u32]) -> Result<Self> {
        let distinct = union(output, &[])?;
        let ids = memory::collect(output.iter().map(|&y| distinct.partition_point(|&other| other < y) as u32))?;
        let log_writes = memory::filled(distinct.len(), [0.0; 3])?;
        Ok(Self { transducer, output, distinct, ids, log_writes, steps: Vec::new() })
    }

    fn edits(mut self) -> Result<Vec<Edit>> {
        let (input, width) = (self.transducer.input, self.output.len() + 1);
        let height = (BLOCK_CELLS / width).max(input.len().isqrt()).max(1);
        // Blocks share their border rows, since a step can lead from one block into the next.
        let block = |index: usize| index * height..(index * height + height).min(input.len()) + 1;
        let mut index = input.len().saturating_sub(1) / height;

        let (mut first_rows, mut row) = (memory::with_capacity(index + 1)?, memory::filled(width, UNREACHED)?);
        row[0][START_STATE] = 0.0;
        for index in 0..=index {
            first_rows.push(memory::copied(&row)?);
            self.sweep(block(index), &mut row)?;
        }

        let (mut i, mut j) = (input.len(), width - 1);
        let ends = (0..STATES).flat_map(|state| self.transducer.actions(i, state).map(move |action| (state, action)));
        let total = |(state, action): &(usize, Action)| row[j][*state] + action.probability.ln();
        let best = ends.filter(|end| end.1.kind == EditKind::End).max_by(|a, b| total(a).total_cmp(&total(b)));
        let Some((mut state, end)) = best.filter(|end| total(end).is_finite()) else {
            return Err(Error::NoPath(
                "the output has a symbol that only a copy can write, and the input lacks".into(),
            ));
        };

        let mut edits = memory::with_capacity(i + j + 1)?;
        edits.push(Edit { kind: EditKind::End, input: None, output: None, probability: end.probability });
        while (i, j) != (0, 0) {
            if i == block(index).start && index > 0 {
                index -= 1;
                self.sweep(block(index), &mut first_rows[index])?;
            }
            let step = self.steps[(i - block(index).start) * width + j][state];
            let kind = step.kind.expect("a reached cell has a step");
            (i, j, state) = (i - usize::from(kind.reads()), j - usize::from(kind.writes()), step.state.into());
            let action = self.transducer.actions(i, state).nth(step.action.into()).expect("the step took it");
            let (input, output) = (kind.reads().then(|| input[i]), kind.writes().then(|| self.output[j]));
            let probability = action.probability * output.map_or(1.0, |y| self.transducer.writes(kind, i, y));
            // The model can substitute a symbol for itself, which to a reader is a copy.
            edits.push(Edit { kind: if input == output { EditKind::Copy } else { kind }, input, output, probability });
        }
        edits.reverse();
        Ok(edits)
    }

    /// Takes `row` from the first of `rows` to the last, and records the steps on the way.
    fn sweep(&mut self, rows: Range<usize>, row: &mut Vec<Cell>) -> Result<()> {
        let width = row.len();
        memory::grow(&mut self.steps, (rows.len() + 1) * width, Default::default())?;
        let (mut next, mut open) = (Vec::new(), Vec::with_capacity(STATES * MOST_ACTIONS));
        for i in rows.clone() {
            for (logs, &symbol) in self.log_writes.iter_mut().zip(&self.distinct) {
                let kinds = [EditKind::Copy, EditKind::Substitute, EditKind::Insert];
                *logs = kinds.map(|kind| self.transducer.writes(kind, i, symbol).ln());
            }
            open.clear();
            for state in 0..STATES as u8 {
                for (action, index) in self.transducer.actions(i, state.into()).zip(0..) {
                    let step = Step { state, action: index, kind: Some(action.kind) };
                    open.extend((action.kind != EditKind::End).then(|| (action, action.probability.ln(), step)));
                }
            }
            memory::reset(&mut next, width, UNREACHED)?;
            let steps = &mut self.steps[(i - rows.start) * width..];
            for j in 0..width {
                let (cell, log_writes) = (row[j], self.ids.get(j).map(|&id| self.log_writes[id as usize]));
                for &(Action { kind, next_state, .. }, log_prob, step) in &open {
                    let (column, written) = match log_writes {
                        _ if !kind.writes() => (j, 0.0),
                        Some(logs) => (j + 1, logs[kind as usize]),
                        None => continue,
                    };
                    let (target, offset) = if kind.reads() { (&mut next, width) } else { (&mut *row, 0) };
                    let score = cell[usize::from(step.state)] + log_prob + written;
                    if score > target[column][next_state] {
                        (target[column][next_state], steps[offset + column][next_state]) = (score, step);
                    }
                }
            }
            if i + 1 < rows.end {
                std::mem::swap(row, &mut next);
            }
        }
        Ok(())
    }
}

impl Alignment {
    /// As `to_string`, but running out of memory is an error.
    pub(crate) fn to_text(&self) -> Result<String> {
        memory::text(|buffer| write!(buffer, "{self}"))
    }

    /// What stands for a symbol, such that it takes up room and cannot break the line.
    fn label(&self, symbol: Option<u32>) -> String {
        let Some(symbol) = symbol else { return "-".into() };
        match char::from_u32(symbol).filter(|_| self.encoding != Encoding::Symbols) {
            None => symbol.to_string(),
            Some(' ') => "\u{2423}".into(),
            Some(c) if c.is_whitespace() || c.width().unwrap_or(0) == 0 => format!("U+{symbol:04X}"),
            Some(c) => c.into(),
        }
    }
}

impl fmt::Display for Alignment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for line in 0..3 {
            let mut padding = 0;
            for edit in self.edits.iter().filter(|edit| edit.kind != EditKind::End) {
                let (input, output) = (self.label(edit.input), self.label(edit.output));
                let text = [input.as_str(), ["|", "S", "I", "D"][edit.kind as usize], output.as_str()][line];
                write!(f, "{:padding$}{text}", "")?;
                padding = input.width().max(output.width()).saturating_sub(text.width()) + 1;
            }
            f.write_char('\n')?;
        }
        Ok(())
    }
}
