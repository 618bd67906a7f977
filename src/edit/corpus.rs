//! Training data that is checked, encoded and sorted once, and the two passes over it: likelihood and the E-step.

use std::ops::Range;
use std::sync::Arc;

use super::alphabet::Encoding;
use super::batch::{Batch, MAX_CORPUS_PAIRS, check_same_count, work};
use super::context::arcs::ContextArcs;
use super::context::counts::ContextCounts;
use super::counts::EditCounts;
use super::lattice::{BackoffTally, ContextTally, Group, Lattice, Spare};
use super::model::EditModel;
use super::sequence::{Sequences, Span};
use super::snapshot::Snapshot;
use super::support::Support;
use crate::error::{Error, Result, require};
use crate::memory;
use crate::parallel::{Execution, Pulse, Work, split_by_work};
use crate::simd::{Block, LANES};

/// The largest weight of one pair.
pub const MAX_WEIGHT: f64 = 1e100;

/// Weighted pairs, ready for any model with the same [`Encoding`].
pub struct EditCorpus {
    encoding: Encoding,
    support: Arc<Support>,
    batch: Batch,
    /// In the batch's order; `None` means 1 each.
    weights: Option<Vec<f64>>,
    total_weight: f64,
    /// Ranges of the batch's pairs.
    tasks: Vec<Range<usize>>,
    total_work: u64,
    /// For passes over a few pairs, which would otherwise spend most of their time on allocating.
    spare: Spare<Lattice>,
}

impl EditCorpus {
    /// Encodes pairs as `model` does, without changing it. Pairs of weight 0 are checked and then left out.
    pub fn new<L: Sequences + ?Sized>(
        model: &EditModel,
        inputs: &L,
        outputs: &L,
        weights: Option<&[f64]>,
    ) -> Result<Self> {
        check_same_count(inputs.count(), outputs.count(), "outputs")?;
        require!(
            inputs.count() <= MAX_CORPUS_PAIRS,
            "there are {} pairs; the limit is {MAX_CORPUS_PAIRS}",
            inputs.count()
        );
        if let Some(weights) = weights {
            check_same_count(inputs.count(), weights.len(), "weights")?;
            for (index, weight) in weights.iter().enumerate() {
                require!(
                    (0.0..=MAX_WEIGHT).contains(weight),
                    "weights[{index}] is {weight:?}; it must be from 0 to {MAX_WEIGHT:e}"
                );
            }
        }
        let snapshot = model.snapshot();
        let mut batch = Batch::default();
        batch.encode(&snapshot.alphabet, (inputs, outputs), 0..inputs.count())?;
        Self::of_batch(snapshot.alphabet.encoding, batch, weights)
    }

    #[inline(never)]
    fn of_batch(encoding: Encoding, mut batch: Batch, weights: Option<&[f64]>) -> Result<Self> {
        batch.sort()?;
        if let Some(weights) = weights {
            batch.order.retain(|&index| weights[index as usize] > 0.0);
        }
        let batch = batch.compacted()?;
        let support = Support::of_pairs(batch.pairs.len(), |k| {
            (batch.symbols.get(batch.pairs[k].0), batch.symbols.get(batch.pairs[k].1))
        })?;
        let (tasks, total_work) = plan_tasks(&batch.pairs, &support)?;
        let sorted = |weights: &[f64]| memory::collect(batch.order.iter().map(|&index| weights[index as usize]));
        Ok(Self {
            encoding,
            support: Arc::new(support),
            total_weight: weights.map_or(batch.pairs.len() as f64, |weights| weights.iter().sum()),
            weights: weights.map(sorted).transpose()?,
            batch,
            tasks,
            total_work,
            spare: Spare::default(),
        })
    }

    /// The sum of the pairs' weights.
    pub fn total_weight(&self) -> f64 {
        self.total_weight
    }

    pub(super) fn check_suits(&self, snapshot: &Snapshot, name: &str) -> Result<()> {
        snapshot.alphabet.check_compatible(self.encoding, &self.support).map_err(|error| error.within(name))
    }

    /// Runs `work` on each task, and hands the results to `reduce` in order.
    #[inline(never)]
    fn pass<R: Send>(
        &self,
        (tasks, cell_cost): (&[Range<usize>], u64),
        execution: &mut Execution,
        work: &Work<Lattice, Range<usize>, R>,
        reduce: impl FnMut(R) + Send,
    ) -> Result<()> {
        const FEW_PAIRS_WORK: u64 = 2000;
        let total_work = self.total_work.saturating_mul(cell_cost);
        match tasks {
            [task] if self.total_work < FEW_PAIRS_WORK => {
                let work = |pulse: &mut Pulse| self.spare.with(|lattice| work(lattice, task.clone(), pulse));
                execution.alone(total_work, work).map(reduce)
            }
            _ => execution.map_reduce(memory::collect(tasks.iter().cloned())?, total_work, work, reduce),
        }
    }

    /// A task's groups, each with its first pair and its weights.
    #[inline(always)]
    fn groups(&self, task: Range<usize>) -> impl Iterator<Item = (usize, Group<'_>, Block)> {
        task.clone().step_by(LANES).map(move |first| {
            let pairs = &self.batch.pairs[first..task.end.min(first + LANES)];
            let weight = |lane| self.weights.as_ref().map_or(1.0, |weights| weights[first + lane]);
            let weights = Block(std::array::from_fn(|lane| if lane < pairs.len() { weight(lane) } else { 0.0 }));
            (first, Group::new(&self.batch.symbols, pairs.len(), |lane| pairs[lane]), weights)
        })
    }

    pub(super) fn log_likelihood(&self, snapshot: &Snapshot, execution: &mut Execution) -> Result<f64> {
        self.check_suits(snapshot, "corpus")?;
        let (level, mut total) = (execution.simd, 0.0);
        self.pass(
            (&self.tasks, snapshot.cell_cost()),
            execution,
            &|lattice, task, pulse| {
                self.groups(task).try_fold(0.0, |sum, (_, group, weights)| {
                    Ok(sum + dot(&lattice.score_group(level, snapshot, &group, pulse)?, &weights))
                })
            },
            |sum: f64| total += sum,
        )?;
        Ok(total)
    }

    pub(super) fn expected_counts(&self, snapshot: &Snapshot, execution: &mut Execution) -> Result<EditCounts> {
        self.check_suits(snapshot, "corpus")?;
        let mut counts = EditCounts::zero(self.encoding, self.support.clone())?;
        counts.total_weight = self.total_weight;
        if let Some(arcs) = &snapshot.context {
            let found = self.context_counts(arcs, snapshot.cell_cost(), &mut counts.log_likelihood, execution)?;
            found.summarize(&mut counts);
            return Ok(EditCounts { context: Some(found), ..counts });
        }
        let renumbered = snapshot.arcs.renumbered(&self.support, &snapshot.alphabet)?;
        let (level, arcs) = (execution.simd, renumbered.as_ref().unwrap_or(&snapshot.arcs));
        self.pass(
            (&self.tasks, 2),
            execution,
            &|lattice, task, pulse| {
                let mut tally = BackoffTally::new(arcs)?;
                let log_likelihood =
                    self.count(task, |group| lattice.count_backoff(level, (arcs, &mut tally), group, pulse))?;
                Ok((tally, log_likelihood))
            },
            |(tally, log_likelihood)| {
                counts.log_likelihood += log_likelihood;
                tally.add_into(&mut counts);
            },
        )?;
        BackoffTally::finish(&mut counts, arcs);
        Ok(counts)
    }

    fn context_counts(
        &self,
        arcs: &ContextArcs,
        cell_cost: u64,
        log_likelihood: &mut f64,
        execution: &mut Execution,
    ) -> Result<ContextCounts> {
        // Its tallies are dear to merge, so it takes the tasks several at a time.
        const MOST_TASKS: u64 = 64;
        const LEAST_WORK: u64 = 600_000;
        let enough = self.total_work.div_ceil((self.total_work / LEAST_WORK).clamp(1, MOST_TASKS));
        let work_of = |task: usize| {
            let pairs = self.batch.pairs[self.tasks[task].clone()].iter();
            pairs.fold(0u64, |sum, (input, output)| sum.saturating_add(work(input.len as usize, output.len as usize)))
        };
        let (runs, _) = split_by_work(self.tasks.len(), usize::MAX, enough, work_of)?;
        let (level, mut counts) = (execution.simd, Ok(None));
        let tasks =
            memory::collect(runs.into_iter().map(|run| self.tasks[run.start].start..self.tasks[run.end - 1].end))?;
        self.pass(
            (&tasks, 2 * cell_cost),
            execution,
            &|lattice, task, pulse| {
                let mut tally = ContextTally::default();
                let log_likelihood =
                    self.count(task, |group| lattice.count_context(level, (arcs, &mut tally), group, pulse))?;
                Ok((tally.counts, log_likelihood))
            },
            |(found, own): (ContextCounts, f64)| {
                *log_likelihood += own;
                counts = std::mem::replace(&mut counts, Ok(None)).and_then(|sum: Option<ContextCounts>| match sum {
                    Some(mut sum) => sum.add(&found).map(|()| Some(sum)),
                    None => Ok(Some(found)),
                });
            },
        )?;
        counts.map(Option::unwrap_or_default)
    }

    /// Returns a task's log-likelihood. `count` takes a group and its weights, and gives its scores.
    #[inline(always)]
    fn count(&self, task: Range<usize>, mut count: impl FnMut((&Group, &Block)) -> Result<Block>) -> Result<f64> {
        self.groups(task).try_fold(0.0, |sum, (first, group, weights)| {
            let scores = count((&group, &weights))?;
            self.check_possible(first, &scores).map(|()| sum + dot(&scores, &weights))
        })
    }

    /// Takes the scores of the group that starts at pair `first`.
    #[inline]
    fn check_possible(&self, first: usize, scores: &Block) -> Result<()> {
        let lane = scores.0.iter().position(|&score| score == f64::NEG_INFINITY);
        lane.map_or(Ok(()), |lane| Err(impossible(self.batch.order[first + lane])))
    }
}

fn dot(scores: &Block, weights: &Block) -> f64 {
    scores.0.iter().zip(&weights.0).map(|(score, weight)| score * weight).sum()
}

fn impossible(index: u32) -> Error {
    Error::NoPath(format!(
        "pair {index} has probability 0: its output has a symbol from outside the output alphabet, \
         which only a copy from its input can write"
    ))
}

/// Tasks are small enough to balance threads, yet large beside the tally that each one clears and merges.
fn plan_tasks(pairs: &[(Span, Span)], support: &Support) -> Result<(Vec<Range<usize>>, u64)> {
    const LEAST_WORK: u64 = 50_000;
    /// A pair this large is a task by itself; smaller ones stay with the rest of their group.
    const LONE_PAIR_WORK: u64 = 200_000;
    let tally_size =
        if support.is_full() { support.entry_count() } else { support.inputs.len() + support.outputs.len() };
    let enough = LEAST_WORK.max(8 * tally_size as u64);
    let mut held_back = 0;
    split_by_work(pairs.len(), usize::MAX, enough, |k| {
        let work = work(pairs[k].0.len as usize, pairs[k].1.len as usize);
        held_back += work;
        let may_end = k % LANES == LANES - 1 || work >= LONE_PAIR_WORK || k + 1 == pairs.len();
        if may_end { std::mem::take(&mut held_back) } else { 0 }
    })
}
