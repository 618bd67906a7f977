//! Corpora.

use libc::size_t;

use super::arguments::{array, free, new_handle, reference};
use super::edit_model::{edit_model, model_at};
use super::error::{guard, seqlattice_error, seqlattice_status};
use super::string::{Strings, seqlattice_string};
use crate::edit::EditCorpus;
use crate::error::Result;

/// Weighted pairs that have been checked, encoded and sorted, so that each pass over them pays only for arithmetic.
///
/// A corpus never changes, so any number of threads may use it. It suits any model that reads strings the same way as
/// the one that it was made for.
pub struct edit_corpus(EditCorpus);

pub(super) unsafe fn corpus_at<'a>(corpus: *const edit_corpus) -> Result<&'a EditCorpus> {
    unsafe { reference(corpus, "corpus") }.map(|corpus| &corpus.0)
}

/// Copies `count` pairs. `weights` is NULL for 1 each, or has `count` values from 0 to 1e100. The model is not
/// changed. Free the corpus with `edit_corpus_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_corpus_new(
    model: *const edit_model,
    inputs: *const seqlattice_string,
    outputs: *const seqlattice_string,
    weights: *const f64,
    count: size_t,
    corpus: *mut *mut edit_corpus,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    let make = || unsafe {
        let (inputs, outputs) = (Strings::new(inputs, count, "inputs")?, Strings::new(outputs, count, "outputs")?);
        let weights = if weights.is_null() { None } else { Some(array(weights, count, "weights")?) };
        EditCorpus::new(model_at(model)?, &inputs, &outputs, weights).map(edit_corpus)
    };
    unsafe { guard(error, || new_handle(corpus, "corpus", make)) }
}

/// Frees a corpus.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_corpus_free(corpus: *mut edit_corpus) {
    unsafe { free(corpus) }
}
