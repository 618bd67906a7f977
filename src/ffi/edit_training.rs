//! Edit models on corpora: likelihood, one EM step, and training to convergence.

use libc::size_t;

use super::arguments::{Extensible, out, size_through, write_optional};
use super::edit_corpus::{corpus_at, edit_corpus};
use super::edit_model::{edit_model, model_at};
use super::error::{guard, seqlattice_error, seqlattice_status};
use super::run_options::{execute, seqlattice_run_options};
use super::stop_reason::{seqlattice_stop_reason, stop_reason};
use crate::edit::EditTrainOptions;

/// When `edit_model_train` stops.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct edit_train_options {
    /// The size of this struct.
    pub size: size_t,
    /// Stop when a step improves the training log-likelihood by less than this share of it. From 0, which never
    /// stops for that, to 1. Default 1e-4.
    pub tolerance: f64,
    /// The most EM steps, at least 1. Default 50.
    pub max_iterations: u32,
    /// With dev data: stop after this many steps in a row without a new best dev log-likelihood. Default 5.
    pub patience: u32,
}

unsafe impl Extensible for edit_train_options {
    const NAME: &'static str = "edit_train_options";
    const LEAST_SIZE: usize = size_through!(patience);

    fn defaults() -> Self {
        let EditTrainOptions { tolerance, max_iterations, patience } = EditTrainOptions::default();
        Self { size: size_of::<Self>(), tolerance, max_iterations, patience }
    }
}

/// What `edit_model_train` did.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct edit_train_report {
    /// The size of this struct. The caller sets it.
    pub size: size_t,
    /// Why it stopped.
    pub stop_reason: seqlattice_stop_reason,
    /// EM steps completed.
    pub iterations: u32,
    /// The step whose model was kept: the best on the dev data, or else the last. 0 if the model is unchanged.
    pub kept_iteration: u32,
    /// The training log-likelihood that the kept step measured, before its update.
    pub log_likelihood: f64,
    /// The kept model's dev log-likelihood; 0 without dev data.
    pub dev_log_likelihood: f64,
}

unsafe impl Extensible for edit_train_report {
    const NAME: &'static str = "edit_train_report";
    const LEAST_SIZE: usize = size_through!(dev_log_likelihood);

    fn defaults() -> Self {
        Self::default()
    }
}

/// Sets the defaults. `size` is `sizeof *options`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_train_options_init(options: *mut edit_train_options, size: size_t) {
    unsafe { edit_train_options::defaults().write(options, size) }
}

/// Gives the sum, over the corpus, of each pair's weight times ln p(output | input).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_model_log_likelihood(
    model: *const edit_model,
    corpus: *const edit_corpus,
    run: *const seqlattice_run_options,
    log_likelihood: *mut f64,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    unsafe {
        guard(error, || {
            let place = out(log_likelihood, "log_likelihood")?;
            place.write(execute(run, |execution| model_at(model)?.log_likelihood(corpus_at(corpus)?, execution))?);
            Ok(())
        })
    }
}

/// Takes one EM step. `log_likelihood`, which may be NULL, gets the corpus's log-likelihood before the step.
///
/// The new parameters come from this corpus alone, so pass all of the data each time. A corpus of total weight 0
/// leaves the model as it is, and so does any failure or cancellation.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_model_em_step(
    model: *mut edit_model,
    corpus: *const edit_corpus,
    run: *const seqlattice_run_options,
    log_likelihood: *mut f64,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    unsafe {
        guard(error, || {
            let before = execute(run, |execution| model_at(model)?.em_step(corpus_at(corpus)?, execution))?;
            write_optional(log_likelihood, before);
            Ok(())
        })
    }
}

/// Takes EM steps from the current parameters until `options` says to stop. With `dev`, keeps the step that scores it
/// best, or a trained model as it was if no step beats that. `dev` and `report` may be NULL.
///
/// The model changes once, at the end. Cancelling is a way to stop, not a failure: the completed steps are kept, and
/// the status is `SEQLATTICE_OK`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_model_train(
    model: *mut edit_model,
    corpus: *const edit_corpus,
    dev: *const edit_corpus,
    options: *const edit_train_options,
    run: *const seqlattice_run_options,
    report: *mut edit_train_report,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    unsafe {
        guard(error, || {
            let edit_train_options { tolerance, max_iterations, patience, .. } = edit_train_options::read(options)?;
            let options = EditTrainOptions { tolerance, max_iterations, patience };
            let size = if report.is_null() { 0 } else { edit_train_report::size_at(report, "report")? };
            let (model, corpus, dev) = (model_at(model)?, corpus_at(corpus)?, corpus_at(dev).ok());
            let done = execute(run, |execution| model.train(corpus, dev, &options, execution))?;
            let filled = edit_train_report {
                size,
                stop_reason: stop_reason(done.stop_reason),
                iterations: done.iterations,
                kept_iteration: done.kept_iteration,
                log_likelihood: done.log_likelihood,
                dev_log_likelihood: done.dev_log_likelihood.unwrap_or(0.0),
            };
            filled.write(report, size);
            Ok(())
        })
    }
}
