//! Expected counts: the E-step and the M-step apart.

use libc::{c_char, c_void, size_t};

use super::arguments::{array, free, new_handle, path, reference, write_optional};
use super::bytes::{self, seqlattice_bytes};
use super::edit_corpus::{corpus_at, edit_corpus};
use super::edit_model::{edit_model, model_at};
use super::error::{guard, seqlattice_error, seqlattice_status};
use super::run_options::{execute, seqlattice_run_options};
use crate::edit::EditCounts;
use crate::error::Result;
use crate::format::Saved;
use crate::memory;

/// How often a corpus is expected to use each parameter of a model.
///
/// Gathering counts on shards with copies of one model, merging them and applying the sum is one EM step on the whole
/// corpus, even when the shards have different characters. Counts never change, so any number of threads may use them.
pub struct edit_counts(EditCounts);

unsafe fn counts_at<'a>(counts: *const edit_counts) -> Result<&'a EditCounts> {
    unsafe { reference(counts, "counts") }.map(|counts| &counts.0)
}

/// The E-step. The model is not changed. Free the counts with `edit_counts_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_model_expected_counts(
    model: *const edit_model,
    corpus: *const edit_corpus,
    run: *const seqlattice_run_options,
    counts: *mut *mut edit_counts,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    let gather =
        || unsafe { execute(run, |execution| model_at(model)?.expected_counts(corpus_at(corpus)?, execution)) };
    unsafe { guard(error, || new_handle(counts, "counts", || gather().map(edit_counts))) }
}

/// The M-step. Counts of total weight 0 leave the model as it is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_model_apply_counts(
    model: *mut edit_model,
    counts: *const edit_counts,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    unsafe { guard(error, || model_at(model)?.apply_counts(counts_at(counts)?)) }
}

/// Makes the sum of `count` sets of counts, which must be at least one. Free it with `edit_counts_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_counts_merge(
    parts: *const *mut edit_counts,
    count: size_t,
    sum: *mut *mut edit_counts,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    let merge = || unsafe {
        let parts = array(parts, count, "parts")?.iter().enumerate();
        let parts =
            parts.map(|(index, &part)| counts_at(part).map_err(|error| error.within(format_args!("parts[{index}]"))));
        EditCounts::merge(&memory::try_collect(parts)?).map(edit_counts)
    };
    unsafe { guard(error, || new_handle(sum, "sum", merge)) }
}

/// Gives the sum of the weights of the pairs counted, and their weighted log-likelihood under the model that counted
/// them. Either output may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_counts_totals(
    counts: *const edit_counts,
    total_weight: *mut f64,
    log_likelihood: *mut f64,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    unsafe {
        guard(error, || {
            let counts = counts_at(counts)?;
            write_optional(total_weight, counts.total_weight());
            write_optional(log_likelihood, counts.log_likelihood());
            Ok(())
        })
    }
}

/// Writes counts to a file. Any old file is replaced atomically.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_counts_save(
    counts: *const edit_counts,
    file: *const c_char,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    unsafe { guard(error, || counts_at(counts)?.save(path(file)?)) }
}

/// Reads counts from a file. Free them with `edit_counts_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_counts_load(
    file: *const c_char,
    counts: *mut *mut edit_counts,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    unsafe { guard(error, || new_handle(counts, "counts", || bytes::load(file).map(edit_counts))) }
}

/// Gives the bytes that `edit_counts_save` would write. Free them with `seqlattice_bytes_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_counts_to_bytes(
    counts: *const edit_counts,
    bytes: *mut *mut seqlattice_bytes,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    unsafe { guard(error, || bytes::to_bytes(counts_at(counts), bytes)) }
}

/// Reads counts from bytes. Free them with `edit_counts_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_counts_from_bytes(
    data: *const c_void,
    length: size_t,
    counts: *mut *mut edit_counts,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    unsafe { guard(error, || new_handle(counts, "counts", || bytes::from_bytes(data, length).map(edit_counts))) }
}

/// Frees counts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_counts_free(counts: *mut edit_counts) {
    unsafe { free(counts) }
}
