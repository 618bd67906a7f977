//! Sequences for CRFs, and corpora.

use std::ffi::CStr;

use libc::{c_char, size_t};

use super::arguments::{Extensible, array, free, new_handle, reference, size_through, text};
use super::crf_model::{crf_model, model_at};
use super::error::{guard, seqlattice_error, seqlattice_status};
use crate::crf::{CrfCorpus, CrfSequences, Ids, UNKNOWN_LABEL};
use crate::error::{Result, require};
use crate::memory;

/// The number of a label that is not known.
pub const CRF_UNKNOWN_LABEL: u32 = 0xffff_ffff;
const _: () = assert!(CRF_UNKNOWN_LABEL == UNKNOWN_LABEL);

/// Sequences of tokens, each with features and perhaps a label. Every array runs on from one sequence to the next.
/// Start from all zeros, and set `size`. Give features and labels either by name or by number.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct crf_sequences {
    /// The size of this struct.
    pub size: size_t,
    /// The number of sequences.
    pub count: size_t,
    /// For each sequence, how many tokens it has.
    pub lengths: *const u32,
    /// For each token, how many features it has.
    pub feature_counts: *const u32,
    /// Those features, as NUL-terminated UTF-8. Composed and decomposed accents are the same. A feature that the
    /// model has no weight for is ignored, and one that is repeated counts each time.
    pub feature_names: *const *const c_char,
    /// Or their numbers, which may be any below 2^32 - 1, such as hashes.
    pub features: *const u32,
    /// For each of those features, its value, at most 1e100 in magnitude. NULL is 1 each.
    pub values: *const f64,
    /// For each token, its label; NULL or "" leaves that token unlabelled. No path has a label that the model lacks.
    pub label_names: *const *const c_char,
    /// Or its number, or `CRF_UNKNOWN_LABEL`. Leave both NULL for data without labels.
    pub labels: *const u32,
    /// For each sequence, its weight, from 0 to 1e100. NULL is 1 each.
    pub weights: *const f64,
}

unsafe impl Extensible for crf_sequences {
    const NAME: &'static str = "crf_sequences";
    const LEAST_SIZE: usize = size_through!(weights);

    fn defaults() -> Self {
        unsafe { std::mem::zeroed() }
    }
}

/// The length of the array that `counts` divides up.
pub(super) fn sum(counts: impl IntoIterator<Item = u32>) -> usize {
    counts.into_iter().fold(0, |sum, count| sum.saturating_add(count as usize))
}

/// An array that NULL leaves out.
unsafe fn unless_null<'a, T>(pointer: *const T, length: size_t, name: &str) -> Result<Option<&'a [T]>> {
    (!pointer.is_null()).then(|| unsafe { array(pointer, length, name) }).transpose()
}

/// An optional array of strings. With `blanks`, a NULL among them is the empty string.
pub(super) unsafe fn names<'a>(
    pointer: *const *const c_char,
    count: size_t,
    name: &str,
    blanks: bool,
) -> Result<Option<Vec<&'a str>>> {
    let Some(pointers) = unsafe { unless_null(pointer, count, name) }? else { return Ok(None) };
    let strings = pointers.iter().enumerate().map(|(index, &pointer)| {
        match (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_bytes()) {
            // SAFETY: ASCII is UTF-8. On short strings, this check is several times quicker than the full one.
            Some(bytes) if bytes.is_ascii() => Ok(unsafe { str::from_utf8_unchecked(bytes) }),
            None if blanks => Ok(""),
            _ => unsafe { text(pointer, "the string") }.map_err(|error| error.within(format_args!("{name}[{index}]"))),
        }
    });
    memory::try_collect(strings).map(Some)
}

pub(super) unsafe fn with_sequences<T>(
    given: *const crf_sequences,
    job: impl FnOnce(&CrfSequences) -> Result<T>,
) -> Result<T> {
    unsafe {
        crf_sequences::size_at(given, "sequences")?;
        let given = crf_sequences::read(given)?;
        require!(given.features.is_null() || given.feature_names.is_null(), "give features or feature_names, not both");
        require!(given.labels.is_null() || given.label_names.is_null(), "give labels or label_names, not both");
        let lengths = array(given.lengths, given.count, "lengths")?;
        let feature_counts = array(given.feature_counts, sum(lengths.iter().copied()), "feature_counts")?;
        let (tokens, uses) = (feature_counts.len(), sum(feature_counts.iter().copied()));
        let feature_names = names(given.feature_names, uses, "feature_names", false)?;
        let label_names = names(given.label_names, tokens, "label_names", true)?;
        job(&CrfSequences {
            lengths,
            feature_counts,
            features: match &feature_names {
                Some(names) => Ids::Names(names),
                None => Ids::Numbers(array(given.features, uses, "features")?),
            },
            values: unless_null(given.values, uses, "values")?,
            labels: label_names
                .as_deref()
                .map(Ids::Names)
                .or(unless_null(given.labels, tokens, "labels")?.map(Ids::Numbers)),
            weights: unless_null(given.weights, given.count, "weights")?,
        })
    }
}

/// Sequences that have been checked and matched to a model's weights, so that each pass pays only for arithmetic.
///
/// A corpus never changes, so any number of threads may use it. It suits every model with the structure and names of
/// the one that it was made for, such as a copy or a saved one.
pub struct crf_corpus(CrfCorpus);

pub(super) unsafe fn corpus_at<'a>(corpus: *const crf_corpus, name: &str) -> Result<&'a CrfCorpus> {
    unsafe { reference(corpus, name) }.map(|corpus| &corpus.0)
}

/// Copies sequences. The model is not changed. Free the corpus with `crf_corpus_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crf_corpus_new(
    model: *const crf_model,
    sequences: *const crf_sequences,
    corpus: *mut *mut crf_corpus,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    let make = || unsafe { with_sequences(sequences, |sequences| CrfCorpus::new(model_at(model)?, sequences)) };
    unsafe { guard(error, || new_handle(corpus, "corpus", || make().map(crf_corpus))) }
}

/// The number of tokens in all of its sequences. NULL gives 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crf_corpus_token_count(corpus: *const crf_corpus) -> size_t {
    unsafe { corpus.as_ref() }.map_or(0, |corpus| corpus.0.token_count())
}

/// Frees a corpus.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crf_corpus_free(corpus: *mut crf_corpus) {
    unsafe { free(corpus) }
}
