//! The likeliest alignment of a pair: Viterbi over the transducer, in logarithms.
//!
//! best(i, j, s) is the likeliest way to read i symbols, write j and be in state s. A long pair keeps only the first
//! row of each block of rows, and sweeps a block again when the trace reaches it.

use std::fmt::{self, Write};
use std::ops::Range;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::alphabet::Encoding;
use super::context::moves::{ANY, BORDER, history};
use super::context::numbering::Numbering;
use super::context::places::UNKNOWN;
use super::edits::{EditAction, EditKind};
use super::model::EditModel;
use super::pool::Pool;
use super::sequence::Sequence;
use super::support::SymbolSet;
use super::transducer::{Action, BACKOFF_STATES, ByWriter, CONTEXT_STATES, DRAWN, START_STATE, Transducer};
use crate::error::{Error, Result, require};
use crate::memory;
use crate::parallel::{Execution, Pulse};

/// The most cells, that is (input length + 1) * (output length + 1), in a pair that is aligned.
pub const MAX_ALIGNMENT_CELLS: u64 = 1 << 32;
/// A pair with no more cells than this is swept once.
const BLOCK_CELLS: usize = 1 << 20;
/// About how many nanoseconds one state of one cell takes.
const WORK_PER_STATE: usize = 5;

/// The likeliest way for a model to turn one string into another.
///
/// It displays as three lines: the input, a mark for each edit (`|` copy, `S`, `I` or `D`), and the output.
#[derive(Clone, Debug, PartialEq)]
pub struct Alignment {
    /// The steps in order. The last is [`EditKind::End`].
    pub edits: Vec<EditAction>,
    /// The sum of the logarithms of their probabilities. It is at most the pair's, which sums over every alignment.
    pub log_prob: f64,
    encoding: Encoding,
}

impl EditModel {
    /// The likeliest alignment. Its symbols are those that the model sees, after normalisation and case folding.
    pub fn align<'a>(
        &self,
        input: impl Into<Sequence<'a>>,
        output: impl Into<Sequence<'a>>,
        execution: &mut Execution,
    ) -> Result<Alignment> {
        let (model, mut pair) = (self.snapshot(), Pool::default());
        let rows =
            pair.push_input(&model, input.into()).map_err(|error| error.within("input"))?.map_or(0, <[u32]>::len);
        let columns = pair.push_output(&model, output.into()).map_err(|error| error.within("output"))?.len();
        require!(
            (rows as u64 + 1) * (columns as u64 + 1) <= MAX_ALIGNMENT_CELLS,
            "lengths {rows} and {columns} make an alignment past the limit of {MAX_ALIGNMENT_CELLS} cells"
        );
        let (transducer, output) = (Transducer::new(&model, pair.nullable(0)), pair.get(1));
        let states = if model.context.is_some() { CONTEXT_STATES } else { BACKOFF_STATES };
        let work = 2 * (rows as u64 + 1) * (columns as u64 + 1) * (states * WORK_PER_STATE) as u64;
        let edits = execution.alone(work, |pulse| {
            if model.context.is_some() {
                Viterbi::<CONTEXT_STATES>::new(transducer, output)?.edits(pulse)
            } else {
                Viterbi::<BACKOFF_STATES>::new(transducer, output)?.edits(pulse)
            }
        })?;
        let log_prob = edits.iter().map(|edit| edit.probability.ln()).sum();
        Ok(Alignment { edits, log_prob, encoding: model.alphabet.encoding })
    }
}

/// The last step of a best path: the state that it left, and which of that state's actions it took.
#[derive(Clone, Copy, Default)]
struct Step {
    state: u8,
    action: u8,
    kind: Option<EditKind>,
}

struct Viterbi<'a, const STATES: usize> {
    transducer: Transducer<'a>,
    output: &'a [u32],
    /// The output's distinct symbols and histories, with their priors, and each of its positions as an index into those.
    distinct: Vec<(u32, [f64; DRAWN])>,
    ids: Vec<u32>,
    log_writes: Vec<ByWriter>,
    /// The last symbols written that the actions depend on.
    lasts: SymbolSet,
    /// For each cell of the current block, and of the row after it.
    steps: Vec<[Step; STATES]>,
}

impl<'a, const STATES: usize> Viterbi<'a, STATES> {
    const UNREACHED: [f64; STATES] = [f64::NEG_INFINITY; STATES];

    fn new(transducer: Transducer<'a>, output: &'a [u32]) -> Result<Self> {
        let (context, mut numbers, mut distinct) =
            (transducer.model.context.as_ref(), Numbering::default(), Vec::new());
        let ids = memory::try_collect(output.iter().enumerate().map(|(j, &symbol)| {
            let id = numbers.add([symbol, context.map_or(0, |arcs| arcs.history(history(output, j)))])?;
            if id as usize == distinct.len() {
                memory::push(&mut distinct, (symbol, transducer.priors(history(output, j))(symbol)))?;
            }
            Ok(id)
        }))?;
        let log_writes = memory::filled(distinct.len(), ByWriter::default())?;
        let has_factors = |symbol: &&u32| context.is_some_and(|arcs| arcs.output_places.of(**symbol) != UNKNOWN);
        let lasts = SymbolSet::of(output.iter().chain(&[BORDER]).filter(has_factors).map(std::slice::from_ref))?;
        Ok(Self { transducer, output, distinct, ids, log_writes, lasts, steps: Vec::new() })
    }

    fn edits(mut self, pulse: &mut Pulse) -> Result<Vec<EditAction>> {
        let (input, width) = (self.transducer.input, self.output.len() + 1);
        let height = (BLOCK_CELLS / width).max(input.len().isqrt()).max(1);
        // Blocks share their border rows, since a step can lead from one block into the next.
        let block = |index: usize| index * height..(index * height + height).min(input.len()) + 1;
        let mut index = input.len().saturating_sub(1) / height;

        let (mut first_rows, mut row) = (memory::with_capacity(index + 1)?, memory::filled(width, Self::UNREACHED)?);
        row[0][START_STATE] = 0.0;
        for index in 0..=index {
            first_rows.push(memory::copied(&row)?);
            self.sweep(block(index), &mut row, pulse)?;
        }

        let (mut i, mut j) = (input.len(), width - 1);
        let at = |transducer: &Transducer<'a>, output, i, j| transducer.at(i).after(history(output, j)[0]);
        let end = at(&self.transducer, self.output, i, j);
        let ends = (0..STATES).flat_map(|state| end.actions(state).map(move |action| (state, action)));
        let total = |(state, action): &(usize, Action)| row[j][*state] + action.probability.ln();
        let best = ends.filter(|end| end.1.kind == EditKind::End).max_by(|a, b| total(a).total_cmp(&total(b)));
        let Some((mut state, end)) = best.filter(|end| total(end).is_finite()) else {
            return Err(Error::NoPath(
                "the output has a symbol that only a copy can write, and the input lacks".into(),
            ));
        };

        let mut edits = memory::with_capacity(i + j + 1)?;
        edits.push(EditAction { kind: EditKind::End, input: None, output: None, probability: end.probability });
        while (i, j) != (0, 0) {
            if i == block(index).start && index > 0 {
                index -= 1;
                self.sweep(block(index), &mut first_rows[index], pulse)?;
            }
            let step = self.steps[(i - block(index).start) * width + j][state];
            let kind = step.kind.expect("a reached cell has a step");
            (i, j, state) = (i - usize::from(kind.reads()), j - usize::from(kind.writes()), step.state.into());
            let position = at(&self.transducer, self.output, i, j);
            let action = position.actions(state).nth(step.action.into()).expect("the step took it");
            let (input, output) = (kind.reads().then(|| input[i]), kind.writes().then(|| self.output[j]));
            let writes = |y| position.writes(y, position.own_shares(y), self.distinct[self.ids[j] as usize].1);
            let probability = action.probability * output.map_or(1.0, |y| writes(y)[action.writer as usize]);
            // The model can substitute a symbol for itself, which to a reader is a copy.
            edits.push(EditAction {
                kind: if input == output { EditKind::Copy } else { kind },
                input,
                output,
                probability,
            });
        }
        edits.reverse();
        Ok(edits)
    }

    /// Takes `row` from the first of `rows` to the last, and records the steps on the way.
    fn sweep(&mut self, rows: Range<usize>, row: &mut Vec<[f64; STATES]>, pulse: &mut Pulse) -> Result<()> {
        let width = row.len();
        memory::grow(&mut self.steps, (rows.len() + 1) * width, [Step::default(); STATES])?;
        let (mut next, mut open) = (Vec::new(), memory::filled(self.lasts.len() + 1, Vec::new())?);
        for i in rows.clone() {
            let position = self.transducer.at(i);
            for (logs, &(symbol, priors)) in self.log_writes.iter_mut().zip(&self.distinct) {
                // Most are 0, whose logarithm is slow.
                let log = |p: f64| if p > 0.0 { p.ln() } else { f64::NEG_INFINITY };
                *logs = position.writes(symbol, position.own_shares(symbol), priors).map(log);
            }
            for (open, &last) in open.iter_mut().zip(self.lasts.symbols().iter().chain(&[ANY])) {
                let position = position.after(last);
                open.clear();
                for state in 0..STATES as u8 {
                    let actions = position.actions(state.into()).zip(0..);
                    for (action, index) in actions.filter(|(action, _)| action.kind != EditKind::End) {
                        let step = Step { state, action: index, kind: Some(action.kind) };
                        memory::push(open, (action, action.probability.ln(), step))?;
                    }
                }
            }
            memory::reset(&mut next, width, Self::UNREACHED)?;
            let steps = &mut self.steps[(i - rows.start) * width..];
            for j in 0..width {
                let (cell, log_writes) = (row[j], self.ids.get(j).map(|&id| self.log_writes[id as usize]));
                for &(Action { kind, writer, next_state, .. }, log_prob, step) in
                    &open[self.lasts.id(history(self.output, j)[0]) as usize]
                {
                    let (column, written) = match log_writes {
                        _ if !kind.writes() => (j, 0.0),
                        Some(logs) => (j + 1, logs[writer as usize]),
                        None => continue,
                    };
                    let (target, offset) = if kind.reads() { (&mut next, width) } else { (&mut *row, 0) };
                    let score = cell[usize::from(step.state)] + log_prob + written;
                    if score > target[column][next_state] {
                        (target[column][next_state], steps[offset + column][next_state]) = (score, step);
                    }
                }
            }
            pulse.advance(width * STATES * WORK_PER_STATE)?;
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
