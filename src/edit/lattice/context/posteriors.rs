//! The context model's backward sweep. A lattice that is too large to keep is halved until its parts fit.

use super::cell::{Cell, Outflow, Quad, Stored, WIDTH, load};
use super::sweep::{Line, Sweep, row_count};
use crate::edit::context::arcs::{CELL_COST, ContextArcs};
use crate::edit::context::counts::{Events, Written};
use crate::edit::context::moves::*;
use crate::edit::lattice::Pair;
use crate::error::Result;
use crate::memory;
use crate::parallel::Pulse;
use crate::simd::*;

/// The most cells to keep at once.
pub(super) const STORED_CELLS: usize = 1 << 17;
/// A written symbol is not counted at a cell where its posterior is below this. That keeps the counts sparse, and does
/// not depend on how a corpus is sharded.
const LEAST_POSTERIOR: f64 = 0.03;

/// Scratch space.
#[derive(Default)]
pub(super) struct Posteriors {
    record: Vec<Cell<Stored>>,
    /// Of the row below the one in hand.
    betas: Line,
    /// By column: the unrelated writer's posteriors, which do not depend on the row.
    unrelated: Vec<Stored>,
}

/// What one sweep counts.
#[derive(Clone, Copy)]
pub(super) struct Job<'a> {
    pub arcs: &'a ContextArcs,
    pub pairs: &'a [Pair<'a>],
    pub weights: &'a [f64],
    pub stored_cells: usize,
}

impl Posteriors {
    /// Adds the weighted posteriors of each pair whose log-probability comes out finite.
    pub fn count<const WIDE: bool>(
        &mut self,
        level: SimdLevel,
        sweep: &mut Sweep,
        job: Job,
        events: &mut Events,
        pulse: &mut Pulse,
    ) -> Result<Stored> {
        vectorized!(level.narrow(), simd => self.run::<_, WIDE>(simd, sweep, job, events, pulse))
    }

    #[inline(always)]
    fn run<S: Simd, const WIDE: bool>(
        &mut self,
        simd: S,
        sweep: &mut Sweep,
        job @ Job { arcs, pairs, .. }: Job,
        events: &mut Events,
        pulse: &mut Pulse,
    ) -> Result<Stored> {
        let mut first = Line::new();
        sweep.start(arcs, pairs, &mut first)?;
        let (rows, width) = (row_count(pairs), sweep.columns.len());
        let stored_rows = (job.stored_cells / width).clamp(1, rows);
        memory::grow(&mut self.record, stored_rows * width, Cell::EMPTY)?;
        memory::reset(&mut self.betas, width + 1, Cell::EMPTY)?;
        memory::reset(&mut self.unrelated, width, [0.0; WIDTH])?;

        let (mut pending, mut log_probs) = (vec![(0..rows, first)], [0.0; WIDTH]);
        while let Some((range, mut line)) = pending.pop() {
            let fits = range.len() <= stored_rows;
            let swept = if fits { range.clone() } else { range.start..range.start.midpoint(range.end) };
            if !fits {
                pending.push((swept.clone(), memory::copied(&line)?));
            }
            for i in swept.clone() {
                let record = if fits { &mut self.record[(i - range.start) * width..][..width] } else { &mut [] };
                sweep.advance::<S, WIDE>(simd, (arcs, pairs), i, &mut line, record);
                pulse.advance(width * pairs.len() * CELL_COST)?;
            }
            if !fits {
                pending.push((swept.end..range.end, line));
                continue;
            }
            log_probs = sweep.log_probs::<S, WIDE>(simd);
            for i in range.clone().rev() {
                for (lane, pair) in pairs.iter().enumerate() {
                    if pair.input.len() == i && log_probs[lane].is_finite() {
                        let end = &mut self.betas[pair.output.len() + 1];
                        (end.masses[COPY][lane], end.exponent[lane]) =
                            (sweep.totals[0][lane].recip(), sweep.totals[1][lane]);
                    }
                }
                sweep.select_row(arcs, pairs, i);
                self.retreat::<S, WIDE>(simd, sweep, job, (i, i - range.start), events)?;
                pulse.advance(width * pairs.len() * CELL_COST)?;
            }
        }
        for (j, posteriors) in self.unrelated.iter().enumerate() {
            add_written(job, UNRELATED, (0, j), posteriors, events)?;
        }
        Ok(log_probs)
    }

    /// Moves the betas up to row `i`, and counts what leaves it.
    #[inline(always)]
    fn retreat<S: Simd, const WIDE: bool>(
        &mut self,
        simd: S,
        sweep: &Sweep,
        job: Job,
        (i, recorded_row): (usize, usize),
        events: &mut Events,
    ) -> Result<()> {
        let width = sweep.columns.len();
        let mut sums = [Quad::splat(simd, 0.0); ARCS];
        let mut diagonal = std::mem::replace(&mut self.betas[width], Cell::EMPTY).load(simd);
        let mut right = Cell::EMPTY.load(simd);
        let record = &mut self.record[recorded_row * width..][..width];
        for (j, recorded) in record.iter_mut().enumerate().rev() {
            let (cell, down) = (recorded.load(simd), self.betas[j].load(simd));
            let onward = Outflow {
                diagonal: diagonal.seen_from::<WIDE>(cell.exponent),
                down: down.seen_from::<WIDE>(cell.exponent),
                right: right.seen_from::<WIDE>(cell.exponent),
            };
            let (betas, written) = sweep.arcs_at(simd, j).backward(&cell, &onward, &mut sums);
            betas.store::<WIDE>(&mut self.betas[j]);
            (diagonal, right) = (down, betas);
            self.unrelated[j] = (load(simd, &self.unrelated[j]) + written[UNRELATED]).to_array();
            // The masses have served, so their place holds the posteriors until the row is done.
            recorded.masses[SUBSTITUTED] = written[SUBSTITUTED].to_array();
            recorded.masses[INSERTED] = written[INSERTED].to_array();
        }
        for (j, recorded) in record.iter().enumerate() {
            for writer in [SUBSTITUTED, INSERTED] {
                if load(simd, &recorded.masses[writer]).simd_ge(LEAST_POSTERIOR).any_true() {
                    add_written(job, writer, (i, j), &recorded.masses[writer], events)?;
                }
            }
        }
        for (sum, arc) in sums.iter_mut().zip(sweep.moves()) {
            *sum *= load(simd, arc);
        }
        for (lane, (pair, weight)) in job.pairs.iter().zip(job.weights).enumerate() {
            if i <= pair.input.len() {
                let mut counts = [0.0; ARCS];
                for (count, sum) in counts.iter_mut().zip(&sums) {
                    *count = sum[lane] * weight;
                }
                memory::push(&mut events.moves, (input_key(pair.nullable_input(), i), counts))?;
            }
        }
        Ok(())
    }
}

fn add_written(
    job: Job,
    writer: usize,
    (i, j): (usize, usize),
    posteriors: &Stored,
    events: &mut Events,
) -> Result<()> {
    for ((pair, weight), &posterior) in job.pairs.iter().zip(job.weights).zip(posteriors) {
        if posterior >= LEAST_POSTERIOR {
            let (input, history) = (input_key(pair.nullable_input(), i), output_key(pair.output, j));
            memory::push(
                &mut events.written,
                (Written::new(writer, input, history, pair.output[j]), posterior * weight),
            )?;
        }
    }
    Ok(())
}
