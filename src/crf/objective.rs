//! The objective over whole corpora, and its gradient.

use std::ops::Range;

use super::corpus::CrfCorpus;
use super::features::Instance;
use super::layout::Layout;
use super::prior::Prior;
use super::weights::{Sums, Weights};
use super::workspace::Pools;
use crate::chain::MAX_SCORE;
use crate::error::{Result, require};
use crate::memory;
use crate::parallel::{Execution, Pulse, split_by_work};
use crate::simd::{SimdLevel, vectorized};

/// Each task clears and adds a whole gradient, so it must have this much work for each place in one.
const WORK_PER_PLACE: usize = 16;
const LEAST_TASK_WORK: usize = 150_000;
const MOST_TASKS: usize = 256;
/// An entropy costs about this many likelihoods.
const ENTROPY_WORK: usize = 2;

/// log-likelihood(labelled) - entropy_weight * entropy(unlabelled) + prior, which training maximises.
/// Sequences count by their weights in both sums.
#[derive(Clone, Copy, Default)]
pub struct CrfObjective<'a> {
    /// Sequences whose labels, which may be partial, should be likely.
    pub labelled: Option<&'a CrfCorpus>,
    /// Sequences that the model should be sure of. Any labels are ignored.
    pub unlabelled: Option<&'a CrfCorpus>,
    /// How much their entropy counts.
    pub entropy_weight: f64,
    /// The prior.
    pub prior: Prior,
}

/// An objective's value, and its parts.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct CrfEvaluation {
    /// The whole objective.
    pub value: f64,
    /// Of the labelled sequences.
    pub log_likelihood: f64,
    /// Of the unlabelled sequences, in nats, before the entropy weight.
    pub entropy: f64,
    /// How many labelled sequences have no possible path. They are left out of the value and the gradient.
    pub skipped: usize,
}

/// What a pass needs of a model, apart from its parameters.
#[derive(Clone, Copy)]
pub(super) struct Model<'a> {
    pub layout: &'a Layout,
    /// A flag for each weight set.
    pub frozen: &'a [bool],
    pub pools: &'a Pools,
}

struct Task<'a> {
    corpus: &'a CrfCorpus,
    sequences: Range<usize>,
    of_entropy: bool,
}

impl<'a> CrfObjective<'a> {
    pub(super) fn check(&self, layout: &Layout) -> Result<()> {
        let weight = self.entropy_weight;
        require!(
            weight.abs() <= MAX_SCORE,
            "entropy_weight is {weight:?}; its magnitude must be at most {MAX_SCORE:e}"
        );
        self.labelled.map_or(Ok(()), |corpus| corpus.check_labelled(layout, "labelled"))?;
        self.unlabelled.map_or(Ok(()), |corpus| corpus.check_suits(layout, "unlabelled"))?;
        self.prior.check()
    }

    /// The objective must have been checked.
    pub(super) fn evaluate(
        &self,
        Model { layout, frozen, pools }: Model,
        parameters: &[f64],
        mut gradient: Option<&mut [f64]>,
        execution: &mut Execution,
    ) -> Result<CrfEvaluation> {
        let (found, needed) = (gradient.as_ref().map(|gradient| gradient.len()), layout.places.len());
        require!(
            found.is_none_or(|found| found == needed),
            "gradient has {} values; the model has {needed}",
            found.unwrap_or(0)
        );
        let (level, wants_gradient) = (execution.simd, gradient.is_some());
        let (tasks, work) = self.tasks(layout)?;
        let (mut total, mut total_sums) = (CrfEvaluation::default(), None::<Sums>);
        pools.weights.with(|weights| {
            weights.set(level, layout, parameters)?;
            let weights = &*weights;
            let run = |(): &mut (), task, pulse: &mut Pulse| {
                let mut sums = wants_gradient.then(|| pools.sums.take());
                sums.as_mut().map_or(Ok(()), |sums| sums.reset(layout))?;
                Ok((self.run_task(task, (level, layout, weights, pools), sums.as_mut(), pulse)?, sums))
            };
            execution.map_reduce(tasks, work, run, |(part, sums): (CrfEvaluation, Option<Sums>)| {
                total.log_likelihood += part.log_likelihood;
                total.entropy += part.entropy;
                total.skipped += part.skipped;
                match (&mut total_sums, sums) {
                    (Some(total), Some(mut sums)) => {
                        vectorized!(level.narrow(), _simd => total.drain(&mut sums));
                        pools.sums.put(sums);
                    }
                    (total, sums) => *total = sums,
                }
            })
        })?;
        match (gradient.as_deref_mut(), total_sums) {
            (Some(gradient), Some(mut sums)) => {
                sums.unpack(layout, gradient);
                pools.sums.put(sums);
            }
            (gradient, _) => gradient.unwrap_or_default().fill(0.0),
        }
        let prior = vectorized!(level.narrow(), _simd => self.prior.apply(parameters, gradient.as_deref_mut()));
        total.value = total.log_likelihood - self.entropy_weight * total.entropy + prior;
        let gradient = gradient.unwrap_or_default();
        for (set, _) in layout.structure.parameters_of_sets().zip(frozen).filter(|(_, frozen)| **frozen) {
            gradient.get_mut(set).unwrap_or_default().fill(0.0);
        }
        let finite = gradient.iter().fold(total.value.is_finite(), |all, value| all & (value.abs() < f64::INFINITY));
        require!(finite, "the objective overflows; the parameters, values or weights are too large together");
        Ok(total)
    }

    /// Equal tasks, and a power of two of them for each corpus, so that the usual thread counts finish together.
    fn tasks(&self, layout: &Layout) -> Result<(Vec<Task<'a>>, u64)> {
        let (mut tasks, mut total) = (Vec::new(), 0);
        for (corpus, of_entropy) in [(self.unlabelled, true), (self.labelled, false)] {
            let Some(corpus) = corpus else { continue };
            let token_work = (layout.token_work() * if of_entropy { ENTROPY_WORK } else { 1 }) as u64;
            let work = ((corpus.token_count() + corpus.sequence_count()) as u64).saturating_mul(token_work);
            let worthwhile = work / LEAST_TASK_WORK.max(layout.packed_length.saturating_mul(WORK_PER_PLACE)) as u64;
            let count = 1 << worthwhile.clamp(1, MOST_TASKS as u64).ilog2();
            let work_of = |index: usize| (corpus.sequences[index].tokens.len() as u64 + 1) * token_work;
            let (ranges, work) = split_by_work(corpus.sequence_count(), usize::MAX, work.div_ceil(count), work_of)?;
            ranges
                .into_iter()
                .try_for_each(|sequences| memory::push(&mut tasks, Task { corpus, sequences, of_entropy }))?;
            total += work;
        }
        Ok((tasks, total))
    }

    fn run_task(
        &self,
        Task { corpus, sequences, of_entropy }: Task,
        (level, layout, weights, pools): (SimdLevel, &Layout, &Weights, &Pools),
        mut sums: Option<&mut Sums>,
        pulse: &mut Pulse,
    ) -> Result<CrfEvaluation> {
        pools.workspaces_for(corpus).with(|workspace| {
            let mut total = CrfEvaluation::default();
            for (index, sequence) in sequences.clone().zip(&corpus.sequences[sequences]) {
                let (instance, weight) = (Instance { level, layout, weights, corpus, sequence }, sequence.weight);
                let name = if of_entropy { "unlabelled" } else { "labelled" };
                let place = |error| instance.explain(error).within(format_args!("{name} sequence {index}"));
                if weight > 0.0 && of_entropy {
                    let scale = -self.entropy_weight * weight;
                    total.entropy +=
                        weight * instance.entropy(workspace, sums.as_deref_mut(), scale, pulse).map_err(place)?;
                } else if weight > 0.0 && sequence.labelled > 0 {
                    match instance.log_likelihood(workspace, sums.as_deref_mut(), weight, pulse).map_err(place)? {
                        Some(value) => total.log_likelihood += weight * value,
                        None => total.skipped += 1,
                    }
                }
                pulse.advance(instance.length() * layout.feature_work())?;
            }
            Ok(total)
        })
    }
}
