//! CRFs on corpora: the objective with its gradient, and training.

use libc::size_t;

use super::arguments::{Extensible, flag, size_through};
use super::buffers::{optional, seqlattice_buffer, seqlattice_values, wanted};
use super::crf_corpus::{corpus_at, crf_corpus};
use super::crf_model::{crf_model, model_at};
use super::error::{guard, seqlattice_error, seqlattice_status};
use super::run_options::{execute, seqlattice_run_options};
use super::stop_reason::{seqlattice_stop_reason, stop_reason};
use crate::crf::{CrfEvaluation, CrfObjective, CrfTrainOptions, Prior};
use crate::error::require;

/// log-likelihood(labelled) - entropy_weight * entropy(unlabelled) - inverse_variance * sum(w * w) / 2.
/// Sequences count by their weights. Start from all zeros, and set `size`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct crf_objective {
    /// The size of this struct.
    pub size: size_t,
    /// Sequences whose labels, which may be partial, should be likely. May be NULL.
    pub labelled: *const crf_corpus,
    /// Sequences that the model should be sure of. Any labels are ignored. May be NULL, or the same corpus.
    pub unlabelled: *const crf_corpus,
    /// How much their entropy counts. -1 alone gives the entropy's own gradient.
    pub entropy_weight: f64,
    /// 1 over the variance of the Gaussian prior on every finite parameter, from 0, which is no prior, to 1e100.
    pub inverse_variance: f64,
    /// Optional: parameters that stand in for the model's own, as an outside optimiser needs.
    pub parameters: seqlattice_values,
}

unsafe impl Extensible for crf_objective {
    const NAME: &'static str = "crf_objective";
    const LEAST_SIZE: usize = size_through!(parameters);

    fn defaults() -> Self {
        unsafe { std::mem::zeroed() }
    }
}

/// An objective's value, its parts and its gradient. Start from all zeros, and set `size`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct crf_evaluation {
    /// The size of this struct.
    pub size: size_t,
    /// The whole objective. Higher is better.
    pub value: f64,
    /// Of the labelled sequences.
    pub log_likelihood: f64,
    /// Of the unlabelled sequences, in nats, before the entropy weight.
    pub entropy: f64,
    /// How many labelled sequences have no possible path. They are left out of the value and the gradient.
    pub skipped: size_t,
    /// Optional, and set by the caller: room for the value's gradient. It is 0 for frozen and infinite parameters.
    pub gradient: seqlattice_buffer,
}

unsafe impl Extensible for crf_evaluation {
    const NAME: &'static str = "crf_evaluation";
    const LEAST_SIZE: usize = size_through!(gradient);

    fn defaults() -> Self {
        unsafe { std::mem::zeroed() }
    }
}

/// Evaluates an objective in one pass. The model is not changed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crf_model_evaluate(
    model: *const crf_model,
    objective: *const crf_objective,
    run: *const seqlattice_run_options,
    evaluation: *mut crf_evaluation,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    unsafe {
        guard(error, || {
            crf_objective::size_at(objective, "objective")?;
            let size = crf_evaluation::size_at(evaluation, "evaluation")?;
            let (given, asked) = (crf_objective::read(objective)?, crf_evaluation::read(evaluation)?);
            let inverse = given.inverse_variance;
            require!((0.0..=1e100).contains(&inverse), "inverse_variance is {inverse:?}; it must be from 0 to 1e100");
            let objective = CrfObjective {
                labelled: corpus_at(given.labelled, "labelled").ok(),
                unlabelled: corpus_at(given.unlabelled, "unlabelled").ok(),
                entropy_weight: given.entropy_weight,
                prior: Prior::Gaussian { variance: 1.0 / inverse.abs() },
            };
            let (parameters, gradient) = (
                optional(given.parameters.data, given.parameters.length, "parameters")?,
                wanted(asked.gradient.data, asked.gradient.length, "gradient")?,
            );
            let CrfEvaluation { value, log_likelihood, entropy, skipped } =
                execute(run, |execution| model_at(model)?.evaluate(&objective, parameters, gradient, execution))?;
            crf_evaluation { value, log_likelihood, entropy, skipped, ..asked }.write(evaluation, size);
            Ok(())
        })
    }
}

/// What `crf_model_train` maximises, and when it stops. docs/crf.md lists the defaults.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct crf_train_options {
    /// The size of this struct.
    pub size: size_t,
    /// Of the Gaussian prior, which is L2 regularisation: at least 1e-100, or INFINITY for none.
    pub variance: f64,
    /// Takes this times each parameter's magnitude off the objective, which makes many of them exactly 0.
    pub l1: f64,
    /// How much the entropy of the unlabelled data counts, from 0.
    pub entropy_weight: f64,
    /// 1 fits the labelled data alone before it adds the entropy, which is not concave. 0 starts with
    /// both, for a model that is already trained.
    pub supervised_first: u8,
    /// The most steps in each phase, at least 1.
    pub max_iterations: u32,
    /// With dev data: end a phase after this many steps in a row without a new best dev log-likelihood.
    pub patience: u32,
    /// A phase has converged when its last five steps gain less than this share of the objective on average, and
    /// the length of the gradient, as a share of the objective, is below the square root of this. From 0 to 1.
    pub tolerance: f64,
}

unsafe impl Extensible for crf_train_options {
    const NAME: &'static str = "crf_train_options";
    const LEAST_SIZE: usize = size_through!(tolerance);

    fn defaults() -> Self {
        let CrfTrainOptions { variance, l1, entropy_weight, tolerance, max_iterations, patience, supervised_first } =
            CrfTrainOptions::default();
        let (size, supervised_first) = (size_of::<Self>(), supervised_first.into());
        Self { size, variance, l1, entropy_weight, tolerance, max_iterations, patience, supervised_first }
    }
}

/// Sets the defaults. `size` is `sizeof *options`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crf_train_options_init(options: *mut crf_train_options, size: size_t) {
    unsafe { crf_train_options::defaults().write(options, size) }
}

/// What `crf_model_train` did.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct crf_train_report {
    /// The size of this struct. The caller sets it.
    pub size: size_t,
    /// Why its last phase stopped.
    pub stop_reason: seqlattice_stop_reason,
    /// Steps completed, in both phases.
    pub iterations: u32,
    /// The step whose parameters were kept: the best on the dev data, or else the last. 0 is the start.
    pub kept_iteration: u32,
    /// The objective of that step's phase there, with the prior and the L1 penalty.
    pub objective: f64,
    /// The kept parameters' dev log-likelihood; 0 without dev data.
    pub dev_log_likelihood: f64,
    /// How many labelled sequences have no possible path, and were left out.
    pub skipped: size_t,
}

unsafe impl Extensible for crf_train_report {
    const NAME: &'static str = "crf_train_report";
    const LEAST_SIZE: usize = size_through!(skipped);

    fn defaults() -> Self {
        Self::default()
    }
}

/// Takes L-BFGS steps from the current parameters: on `labelled`, and then with the entropy of `unlabelled` too. With
/// `dev`, keeps the step that scores it best. `unlabelled`, `dev` and `report` may be NULL.
///
/// The model changes once, at the end. Cancelling is a way to stop, not a failure: the completed steps are kept, and
/// the status is `SEQLATTICE_OK`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crf_model_train(
    model: *mut crf_model,
    labelled: *const crf_corpus,
    unlabelled: *const crf_corpus,
    dev: *const crf_corpus,
    options: *const crf_train_options,
    run: *const seqlattice_run_options,
    report: *mut crf_train_report,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    unsafe {
        guard(error, || {
            let crf_train_options {
                variance,
                l1,
                entropy_weight,
                tolerance,
                max_iterations,
                patience,
                supervised_first,
                ..
            } = crf_train_options::read(options)?;
            let supervised_first = flag(supervised_first);
            let options =
                CrfTrainOptions { variance, l1, entropy_weight, tolerance, max_iterations, patience, supervised_first };
            let size = if report.is_null() { 0 } else { crf_train_report::size_at(report, "report")? };
            let (model, labelled) = (model_at(model)?, corpus_at(labelled, "labelled")?);
            let (unlabelled, dev) = (corpus_at(unlabelled, "unlabelled").ok(), corpus_at(dev, "dev").ok());
            let done = execute(run, |execution| model.train(labelled, unlabelled, dev, &options, execution))?;
            let filled = crf_train_report {
                size,
                stop_reason: stop_reason(done.stop_reason),
                iterations: done.iterations,
                kept_iteration: done.kept_iteration,
                objective: done.objective,
                dev_log_likelihood: done.dev_log_likelihood.unwrap_or(0.0),
                skipped: done.skipped,
            };
            filled.write(report, size);
            Ok(())
        })
    }
}
