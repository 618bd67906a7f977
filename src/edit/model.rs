//! The model as callers hold it.

use std::sync::Arc;

use arc_swap::Guard;

use super::alphabet::Encoding;
use super::corpus::EditCorpus;
use super::counts::EditCounts;
use super::sequence::{Sequence, Sequences};
use super::snapshot::{BASELINE_SMOOTHING, EditModelKind, EditModelOptions, Snapshot};
use super::train::{EditTrainOptions, EditTrainReport, Pairs, train};
use crate::error::Result;
use crate::parallel::Execution;
use crate::versioned::Versioned;

/// A trainable model of p(output string | input string). Logarithms are natural.
///
/// Any number of threads may use one model. An update commits whole or not at all, and each call sees one version.
///
/// ```
/// use seqlattice::{EditCorpus, EditModel, Execution};
///
/// let model = EditModel::new(&Default::default())?;
/// let corpus = EditCorpus::new(&model, &["philip", "sophia"][..], &["filip", "sofia"][..], None)?;
/// model.train(&corpus, None, &Default::default(), &mut Execution::default())?;
/// assert!(model.log_prob("ralph", "ralf")? > model.log_prob("ralph", "rals")?);
/// # Ok::<(), seqlattice::Error>(())
/// ```
#[derive(Debug)]
pub struct EditModel(Versioned<Snapshot>);

/// What a model reads, and how it smooths.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct EditModelInfo {
    /// Text or symbols.
    pub encoding: Encoding,
    /// The size of the input alphabet.
    pub input_size: u32,
    /// The size of the output alphabet.
    pub output_size: u32,
    /// Whether training adds new symbols to the alphabet.
    pub grows: bool,
    /// The smoothing strength.
    pub smoothing: f64,
    /// Its kind. A backoff model with the baseline's smoothing counts as the baseline, which only starts elsewhere.
    pub kind: EditModelKind,
}

impl EditModel {
    /// An untrained model.
    pub fn new(options: &EditModelOptions) -> Result<Self> {
        Snapshot::untrained(options).map(Self::from_snapshot)
    }

    pub(crate) fn from_snapshot(snapshot: impl Into<Arc<Snapshot>>) -> Self {
        Self(Versioned::new(snapshot.into()))
    }

    #[inline]
    pub(crate) fn snapshot(&self) -> Guard<Arc<Snapshot>> {
        self.0.read()
    }

    /// Describes the current version.
    pub fn info(&self) -> EditModelInfo {
        let Snapshot { alphabet, smoothing, context, .. } = &**self.snapshot();
        let (encoding, input_size, output_size) = (alphabet.encoding, alphabet.input_size, alphabet.output_size);
        EditModelInfo {
            encoding,
            input_size,
            output_size,
            grows: alphabet.grows,
            smoothing: *smoothing,
            kind: match context {
                Some(_) => EditModelKind::Context,
                None if *smoothing == BASELINE_SMOOTHING => EditModelKind::Baseline,
                None => EditModelKind::Backoff,
            },
        }
    }

    /// ln p(output | input), at any length.
    #[inline]
    pub fn log_prob<'a>(&self, input: impl Into<Sequence<'a>>, output: impl Into<Sequence<'a>>) -> Result<f64> {
        self.snapshot().log_prob(input.into(), output.into())
    }

    /// p(output | input). It rounds to 0 for long pairs; [`Self::log_prob`] does not.
    pub fn prob<'a>(&self, input: impl Into<Sequence<'a>>, output: impl Into<Sequence<'a>>) -> Result<f64> {
        self.log_prob(input, output).map(f64::exp)
    }

    /// Sets `scores[k]` to ln p(`outputs[k]` | `inputs[k]`).
    pub fn log_prob_batch<L: Sequences + ?Sized>(
        &self,
        inputs: &L,
        outputs: &L,
        scores: &mut [f64],
        execution: &mut Execution,
    ) -> Result<()> {
        self.snapshot().log_prob_batch((inputs, outputs), scores, execution)
    }

    /// Sets `scores[i * outputs.count() + j]` to ln p(`outputs[j]` | `inputs[i]`).
    pub fn log_prob_matrix<L: Sequences + ?Sized>(
        &self,
        inputs: &L,
        outputs: &L,
        scores: &mut [f64],
        execution: &mut Execution,
    ) -> Result<()> {
        self.snapshot().log_prob_matrix((inputs, outputs), scores, execution)
    }

    /// The sum of each pair's weight times its log-probability.
    pub fn log_likelihood(&self, corpus: &EditCorpus, execution: &mut Execution) -> Result<f64> {
        corpus.log_likelihood(&self.snapshot(), execution)
    }

    /// The E-step. It leaves the model as it is.
    pub fn expected_counts(&self, corpus: &EditCorpus, execution: &mut Execution) -> Result<EditCounts> {
        corpus.expected_counts(&self.snapshot(), execution)
    }

    /// The M-step. Counts of total weight 0 leave the model as it is.
    pub fn apply_counts(&self, counts: &EditCounts) -> Result<()> {
        // Merging one part is the copy that the M-step turns into parameters.
        self.0.update(&mut Execution::default(), |current, _| {
            Ok((current.reestimated(EditCounts::merge(&[counts])?)?.map(Arc::new), ()))
        })
    }

    /// One E-step and M-step. Returns the corpus's log-likelihood before the update.
    pub fn em_step(&self, corpus: &EditCorpus, execution: &mut Execution) -> Result<f64> {
        self.0.update(execution, |current, execution| {
            let counts = corpus.expected_counts(&current, execution)?;
            let log_likelihood = counts.log_likelihood;
            Ok((current.reestimated(counts)?.map(Arc::new), log_likelihood))
        })
    }

    /// EM steps from the current parameters until `options` says to stop. With `dev`, keeps the step that scores it
    /// best. The model changes once, at the end.
    pub fn train(
        &self,
        corpus: &EditCorpus,
        dev: Option<&EditCorpus>,
        options: &EditTrainOptions,
        execution: &mut Execution,
    ) -> Result<EditTrainReport> {
        self.train_on((corpus, dev.map(|dev| dev as _)), options, execution)
    }

    pub(crate) fn train_on(
        &self,
        data: (&dyn Pairs, Option<&dyn Pairs>),
        options: &EditTrainOptions,
        execution: &mut Execution,
    ) -> Result<EditTrainReport> {
        self.0.update(execution, |current, execution| train(current, data, options, execution))
    }
}

/// The clone shares the current version, which costs nothing, and is trained apart from then on.
impl Clone for EditModel {
    fn clone(&self) -> Self {
        Self(Versioned::new(self.snapshot().clone()))
    }
}
