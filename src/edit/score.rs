//! Scores strings as callers give them: one pair, pair by pair, or every input against every output.

use std::ops::Range;

use super::alphabet::Side;
use super::batch::{Batch, check_cells, check_same_count, encode_item, work};
use super::lattice::{Group, Lattice, PLAIN_LENGTH, Pair, score_one};
use super::sequence::{Sequence, Sequences, Span, SymbolBuffer};
use super::snapshot::Snapshot;
use crate::error::{Result, require};
use crate::memory;
use crate::parallel::{Execution, Progress, split_by_work};
use crate::simd::{LANES, SimdLevel};

/// A task is encoded and sorted by itself. It needs enough pairs for neighbours to be alike, yet must fit the cache.
const TASK_PAIRS: usize = 2048;
const TASK_WORK: u64 = 1_500_000;
const FEW_PAIRS_WORK: u64 = 10_000;
const USUAL_LENGTH: usize = 256;

impl Snapshot {
    #[inline]
    pub(super) fn log_prob(&self, input: Sequence, output: Sequence) -> Result<f64> {
        let mut symbols = SymbolBuffer::with_capacity(input.units().saturating_add(output.units()).min(USUAL_LENGTH))?;
        let input = self.alphabet.encode(input, Side::Input, &mut symbols).map_err(|error| error.within("input"))?;
        let output =
            self.alphabet.encode(output, Side::Output, &mut symbols).map_err(|error| error.within("output"))?;
        self.score_encoded(SimdLevel::default(), &symbols, (input, output))
    }

    #[inline(always)]
    fn score_encoded(&self, level: SimdLevel, symbols: &SymbolBuffer, (input, output): (Span, Span)) -> Result<f64> {
        check_cells(input.len, output.len)?;
        let pair = Pair { input: symbols.get(input), output: symbols.get(output), is_null: input.is_null() };
        score_one(level, self, pair)
    }

    pub(super) fn log_prob_batch<L: Sequences + ?Sized>(
        &self,
        (inputs, outputs): (&L, &L),
        scores: &mut [f64],
        execution: &mut Execution,
    ) -> Result<()> {
        check_same_count(inputs.count(), outputs.count(), "outputs")?;
        check_same_count(inputs.count(), scores.len(), "places for scores")?;
        // A few short pairs are not worth sorting, nor the scratch space.
        let is_short = |k| work(inputs.length_hint(k), outputs.length_hint(k)) < FEW_PAIRS_WORK;
        if scores.len() < LANES / 2 && (0..scores.len()).all(is_short) {
            execution.report(&Progress::default())?;
            let mut symbols = SymbolBuffer::with_capacity(USUAL_LENGTH)?;
            return scores.iter_mut().enumerate().try_for_each(|(k, score)| {
                let input = encode_item(&self.alphabet, (inputs, Side::Input), k, &mut symbols)?;
                let output = encode_item(&self.alphabet, (outputs, Side::Output), k, &mut symbols)?;
                self.score_encoded(execution.simd, &symbols, (input, output)).map(|found| *score = found)
            });
        }
        let work_of = |k| work(inputs.length_hint(k), outputs.length_hint(k));
        self.score_in_tasks(scores, execution, work_of, None, |batch, range| {
            batch.encode(&self.alphabet, (inputs, outputs), range)
        })
    }

    pub(super) fn log_prob_matrix<L: Sequences + ?Sized>(
        &self,
        (inputs, outputs): (&L, &L),
        scores: &mut [f64],
        execution: &mut Execution,
    ) -> Result<()> {
        let (rows, width) = (inputs.count(), outputs.count());
        require!(
            rows.checked_mul(width) == Some(scores.len()),
            "{rows} inputs by {width} outputs do not match the {} places for scores",
            scores.len()
        );
        let mut symbols = SymbolBuffer::default();
        let mut encode_all = |strings: &L, side| {
            let encode = |index| encode_item(&self.alphabet, (strings, side), index, &mut symbols);
            memory::try_collect((0..strings.count()).map(encode))
        };
        let (inputs, outputs) = (encode_all(inputs, Side::Input)?, encode_all(outputs, Side::Output)?);
        let longest = |spans: &[Span]| spans.iter().map(|span| span.len).max().unwrap_or(0);
        check_cells(longest(&inputs), longest(&outputs))?;

        symbols.pad(PLAIN_LENGTH)?;
        let pair = |index: usize| (inputs[index / width], outputs[index % width]);
        let work_of = |index| work(pair(index).0.len as usize, pair(index).1.len as usize);
        self.score_in_tasks(scores, execution, work_of, Some(&symbols), |batch, range| {
            batch.pairs.clear();
            memory::reserve(&mut batch.pairs, range.len()).map(|()| batch.pairs.extend(range.map(pair)))
        })
    }

    /// `fill` puts a range of pairs in a batch. Their spans refer to `shared` if there is one, or else to the batch.
    fn score_in_tasks(
        &self,
        mut scores: &mut [f64],
        execution: &mut Execution,
        work_of: impl Fn(usize) -> u64,
        shared: Option<&SymbolBuffer>,
        fill: impl Fn(&mut Batch, Range<usize>) -> Result<()> + Sync,
    ) -> Result<()> {
        let (ranges, total_work) = split_by_work(scores.len(), TASK_PAIRS, TASK_WORK, work_of)?;
        let tasks = ranges.into_iter().map(|range| (scores.split_off_mut(..range.len()).unwrap_or_default(), range));
        let level = execution.simd;
        let total_work = total_work.saturating_mul(self.cell_cost());
        execution.for_each(
            memory::collect(tasks)?,
            total_work,
            |(batch, lattice): &mut (Batch, Lattice), (scores, range), pulse| {
                fill(batch, range)?;
                batch.sort()?;
                for indices in batch.order.chunks(LANES) {
                    let group = Group::new(shared.unwrap_or(&batch.symbols), indices.len(), |lane| {
                        batch.pairs[indices[lane] as usize]
                    });
                    let found = lattice.score_group(level, self, &group, pulse)?;
                    indices.iter().zip(found.0).for_each(|(&index, score)| scores[index as usize] = score);
                }
                Ok(())
            },
        )
    }
}
