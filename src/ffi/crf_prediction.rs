//! What a CRF says about sequences: labels, probabilities and entropies.

use libc::size_t;

use super::arguments::{Extensible, array_mut, out, size_through};
use super::buffers::{seqlattice_buffer, seqlattice_index_buffer, wanted};
use super::crf_corpus::{corpus_at, crf_corpus};
use super::crf_model::{crf_model, model_at};
use super::error::{guard, seqlattice_error, seqlattice_status};
use super::run_options::{execute, seqlattice_run_options};
use crate::crf::CrfPredictions;
use crate::error::require;

/// Buffers for the results that are wanted; the rest is not computed. Start from all zeros, and set `size`. Tokens run
/// on from one sequence to the next, and each length must be exact.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct crf_predictions {
    /// The size of this struct.
    pub size: size_t,
    /// By token: the labels of the best path.
    pub labels: seqlattice_index_buffer,
    /// Tokens by labels: probabilities.
    pub marginals: seqlattice_buffer,
    /// By token: the entropy of its label.
    pub token_entropies: seqlattice_buffer,
    /// By sequence: the entropy of its paths.
    pub sequence_entropies: seqlattice_buffer,
    /// By token: the joint entropy of the `span_length` tokens from it, or of as many as its sequence has left. It
    /// covers their labels and the state after each, which in a first-order model is the label again.
    pub span_entropies: seqlattice_buffer,
    /// At least 1, if there are `span_entropies`.
    pub span_length: size_t,
}

unsafe impl Extensible for crf_predictions {
    const NAME: &'static str = "crf_predictions";
    const LEAST_SIZE: usize = size_through!(span_length);

    fn defaults() -> Self {
        unsafe { std::mem::zeroed() }
    }
}

/// Tags a corpus, or scores its uncertainty for active learning, or both. Its labels and weights play no part.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crf_model_predict(
    model: *const crf_model,
    corpus: *const crf_corpus,
    run: *const seqlattice_run_options,
    predictions: *const crf_predictions,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    unsafe {
        guard(error, || {
            crf_predictions::size_at(predictions, "predictions")?;
            let asked = crf_predictions::read(predictions)?;
            let outputs = CrfPredictions {
                labels: wanted(asked.labels.data, asked.labels.length, "labels")?,
                marginals: wanted(asked.marginals.data, asked.marginals.length, "marginals")?,
                token_entropies: wanted(asked.token_entropies.data, asked.token_entropies.length, "token_entropies")?,
                sequence_entropies: wanted(
                    asked.sequence_entropies.data,
                    asked.sequence_entropies.length,
                    "sequence_entropies",
                )?,
                span_entropies: wanted(asked.span_entropies.data, asked.span_entropies.length, "span_entropies")?,
                span_length: asked.span_length,
            };
            execute(run, |execution| model_at(model)?.predict(corpus_at(corpus, "corpus")?, outputs, execution))
        })
    }
}

/// Finds up to `count` distinct label sequences for one sequence of a corpus, in order of their best paths. `count`
/// is from 1 to 10,000.
///
/// `labels` gets a row for each, and `labels_length` must be `count` times the sequence's length. `log_probs` has room
/// for `count` values, and gets the log-probability of each one's best path; with one start state, that is usually its
/// only path. `found` gets the number of rows that were filled.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crf_model_n_best(
    model: *const crf_model,
    corpus: *const crf_corpus,
    sequence: size_t,
    count: size_t,
    run: *const seqlattice_run_options,
    labels: *mut u32,
    labels_length: size_t,
    log_probs: *mut f64,
    found: *mut size_t,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    unsafe {
        guard(error, || {
            let (model, corpus, found) = (model_at(model)?, corpus_at(corpus, "corpus")?, out(found, "found")?);
            let length = corpus.length(sequence)?;
            require!(
                count.checked_mul(length) == Some(labels_length),
                "labels_length is {labels_length}; it must be {count} x {length}"
            );
            let (labels, log_probs) =
                (array_mut(labels, labels_length, "labels")?, array_mut(log_probs, count, "log_probs")?);
            let results = execute(run, |execution| model.n_best(corpus, sequence, count, execution))?;
            for (rank, result) in results.iter().enumerate() {
                labels[rank * length..][..length].copy_from_slice(&result.labels);
                log_probs[rank] = result.log_prob;
            }
            found.write(results.len());
            Ok(())
        })
    }
}
