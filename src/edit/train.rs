//! EM to convergence.

use std::sync::Arc;

use super::corpus::EditCorpus;
use super::counts::EditCounts;
use super::snapshot::Snapshot;
use crate::error::{Error, Result, require};
use crate::parallel::{Execution, Progress};
use crate::stop_reason::StopReason;

/// When to stop training.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct EditTrainOptions {
    /// Stop when a step improves the training log-likelihood by less than this share of it; 0 never stops for that.
    pub tolerance: f64,
    /// The most EM steps.
    pub max_iterations: u32,
    /// With dev data, stop after this many steps in a row without a new best dev log-likelihood.
    pub patience: u32,
}

impl Default for EditTrainOptions {
    fn default() -> Self {
        Self { tolerance: 1e-4, max_iterations: 50, patience: 5 }
    }
}

/// What training did.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct EditTrainReport {
    /// Why it stopped.
    pub stop_reason: StopReason,
    /// EM steps completed.
    pub iterations: u32,
    /// The step whose model was kept: the best on the dev data, or else the last. 0 if none beat the trained model that it started from.
    pub kept_iteration: u32,
    /// The training log-likelihood that the kept step measured, before its update; 0 if there was none.
    pub log_likelihood: f64,
    /// The kept model's dev log-likelihood.
    pub dev_log_likelihood: Option<f64>,
}

/// Weighted pairs, in this process or elsewhere.
pub(crate) trait Pairs {
    fn expected_counts(&self, model: &Arc<Snapshot>, execution: &mut Execution) -> Result<EditCounts>;
    fn log_likelihood(&self, model: &Arc<Snapshot>, execution: &mut Execution) -> Result<f64>;
    /// Refuses before the first step, if it can tell, what would fail later.
    fn check_suits(&self, _model: &Snapshot, _name: &str) -> Result<()> {
        Ok(())
    }
}

impl Pairs for EditCorpus {
    fn expected_counts(&self, model: &Arc<Snapshot>, execution: &mut Execution) -> Result<EditCounts> {
        self.expected_counts(model, execution)
    }

    fn log_likelihood(&self, model: &Arc<Snapshot>, execution: &mut Execution) -> Result<f64> {
        self.log_likelihood(model, execution)
    }

    fn check_suits(&self, model: &Snapshot, name: &str) -> Result<()> {
        self.check_suits(model, name)
    }
}

/// Returns the model to keep, if any step was completed.
pub(super) fn train(
    start: Arc<Snapshot>,
    (corpus, dev): (&dyn Pairs, Option<&dyn Pairs>),
    options: &EditTrainOptions,
    execution: &mut Execution,
) -> Result<(Option<Arc<Snapshot>>, EditTrainReport)> {
    let EditTrainOptions { tolerance, max_iterations, patience } = *options;
    require!((0.0..=1.0).contains(&tolerance), "tolerance is {tolerance:?}; it must be from 0 to 1");
    require!(max_iterations > 0, "max_iterations is 0; it must be at least 1");
    require!(patience > 0, "patience is 0; it must be at least 1");
    corpus.check_suits(&start, "corpus")?;
    dev.map_or(Ok(()), |dev| dev.check_suits(&start, "dev"))?;

    let mut run = Run {
        corpus,
        dev,
        options,
        current: start.clone(),
        previous_log_likelihood: None,
        kept: None,
        report: EditTrainReport {
            stop_reason: StopReason::IterationLimit,
            iterations: 0,
            kept_iteration: 0,
            log_likelihood: 0.0,
            dev_log_likelihood: None,
        },
    };
    let stop_reason = loop {
        match run.step(execution) {
            Ok(None) => {}
            Ok(Some(reason)) => break reason,
            Err(Error::Cancelled) => break StopReason::Cancelled,
            Err(error) => return Err(error),
        }
    };
    // Going on from a trained model must not end in one that is worse on the dev data.
    if let (Some(dev), Some(best), true) = (run.dev, run.report.dev_log_likelihood, start.is_trained()) {
        let before = dev.log_likelihood(&start, &mut Execution { progress: None, ..*execution })?;
        if before > best {
            run.kept = None;
            run.report = EditTrainReport {
                kept_iteration: 0,
                log_likelihood: 0.0,
                dev_log_likelihood: Some(before),
                ..run.report
            };
        }
    }
    Ok((run.kept, EditTrainReport { stop_reason, ..run.report }))
}

struct Run<'a> {
    corpus: &'a dyn Pairs,
    dev: Option<&'a dyn Pairs>,
    options: &'a EditTrainOptions,
    current: Arc<Snapshot>,
    previous_log_likelihood: Option<f64>,
    kept: Option<Arc<Snapshot>>,
    report: EditTrainReport,
}

impl Run<'_> {
    fn step(&mut self, execution: &mut Execution) -> Result<Option<StopReason>> {
        let iteration = self.report.iterations;
        let (threads, simd) = (execution.threads, execution.simd);
        let mut relay = |progress: &Progress| execution.report(&Progress { iteration, ..*progress });
        let pass = &mut Execution { threads, simd, progress: Some(&mut relay) };

        let counts = self.corpus.expected_counts(&self.current, pass)?;
        let log_likelihood = counts.log_likelihood;
        let Some(next) = self.current.reestimated(counts)? else { return Ok(Some(StopReason::NoData)) };
        let next = Arc::new(next);
        let dev_log_likelihood = self.dev.map(|dev| dev.log_likelihood(&next, pass)).transpose()?;
        require!(dev_log_likelihood != Some(f64::NEG_INFINITY), "dev: a pair has probability 0 under every model");
        // Only dev data without weight scores 0. It would score every model alike, and so keep the first.
        let dev_log_likelihood = dev_log_likelihood.filter(|&score| score != 0.0);
        self.dev = dev_log_likelihood.and(self.dev);

        let converged = self.has_converged(log_likelihood);
        // Likelihoods over different alphabets cannot be compared.
        let same_alphabet = next.alphabet.output_size == self.current.alphabet.output_size;
        self.previous_log_likelihood = same_alphabet.then_some(log_likelihood);
        self.current = next;
        let iteration = iteration + 1;
        self.report.iterations = iteration;
        if self.dev.is_none() || dev_log_likelihood > self.report.dev_log_likelihood {
            self.kept = Some(self.current.clone());
            self.report =
                EditTrainReport { kept_iteration: iteration, log_likelihood, dev_log_likelihood, ..self.report };
        }
        execution.report(&Progress {
            fraction: 1.0,
            iteration,
            objective: Some(log_likelihood),
            dev_log_likelihood,
        })?;

        Ok(if converged {
            Some(StopReason::Converged)
        } else if iteration - self.report.kept_iteration >= self.options.patience {
            Some(StopReason::DevStalled)
        } else {
            (iteration == self.options.max_iterations).then_some(StopReason::IterationLimit)
        })
    }

    /// Smoothing can make the likelihood dip. Without dev data that ends training, as it does in Parma; with dev data
    /// it is left to the patience. A context model dips whenever it fits more smoothing, which is progress.
    fn has_converged(&self, log_likelihood: f64) -> bool {
        self.previous_log_likelihood.is_some_and(|previous| {
            let gain = log_likelihood - previous;
            let change = if self.dev.is_some() || self.current.context.is_some() { gain.abs() } else { gain };
            self.options.tolerance > 0.0 && change <= self.options.tolerance * previous.abs()
        })
    }
}
