//! The candidate index and its hits.

use libc::size_t;

use super::arguments::{Extensible, array, free, lend, new_handle, reference, size_through};
use super::edit_model::{edit_model, model_at};
use super::error::{guard, seqlattice_error, seqlattice_status};
use super::run_options::{execute, seqlattice_run_options};
use super::string::{Strings, seqlattice_string};
use crate::error::Result;
use crate::memory;
use crate::search::{EditIndex, Hit, SearchOptions};

/// Finds the candidates that a query most likely came from, by ln p(query | candidate) + ln weight. Results are exactly
/// those of scoring every candidate, with ties in input order.
///
/// An index never changes, so any number of threads may search it. It keeps the model as it was when the index was
/// built, even if that model is trained or freed.
pub struct edit_index(EditIndex);

/// The hits of one search, as a list for each query. They never change, so any thread may read them.
pub struct edit_hits(Vec<Vec<edit_hit>>);

/// A candidate that a search found.
#[repr(C)]
pub struct edit_hit {
    /// Its place in the array that the index was built from.
    pub position: size_t,
    /// `log_prob` plus the logarithm of the candidate's weight.
    pub score: f64,
    /// ln p(query | candidate), exactly as `edit_model_log_prob` gives it.
    pub log_prob: f64,
    /// From 0 to 1: how well this candidate explains the query. Threshold it to say "no match". It is b / (b + c),
    /// where c is `-log_prob`, and b is minus the log-probability of the query under a model of queries in general. So
    /// 0.5 means that the candidate is no help. It is not a probability, and ignores weights.
    pub confidence: f64,
}

/// Which hits a search gives.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct edit_search_options {
    /// The size of this struct.
    pub size: size_t,
    /// The most hits for each query, from 1. `SIZE_MAX` gives all that reach `min_score`. Default 10.
    pub limit: size_t,
    /// The least score of a hit. Default minus infinity.
    pub min_score: f64,
}

unsafe impl Extensible for edit_search_options {
    const NAME: &'static str = "edit_search_options";
    const LEAST_SIZE: usize = size_through!(min_score);

    fn defaults() -> Self {
        let SearchOptions { limit, min_score } = SearchOptions::default();
        Self { size: size_of::<Self>(), limit, min_score }
    }
}

unsafe fn search(
    index: *const edit_index,
    options: *const edit_search_options,
    hits: *mut *mut edit_hits,
    find: impl FnOnce(&EditIndex, &SearchOptions) -> Result<Vec<Vec<Hit>>>,
) -> Result<()> {
    let convert = |Hit { position, score, log_prob, confidence }| edit_hit { position, score, log_prob, confidence };
    let make = || {
        let edit_search_options { limit, min_score, .. } = unsafe { edit_search_options::read(options) }?;
        let found = find(&unsafe { reference(index, "index") }?.0, &SearchOptions { limit, min_score })?;
        memory::try_collect(found.into_iter().map(|hits| memory::collect(hits.into_iter().map(convert)))).map(edit_hits)
    };
    unsafe { new_handle(hits, "hits", make) }
}

/// Sets the defaults. `size` is `sizeof *options`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_search_options_init(options: *mut edit_search_options, size: size_t) {
    unsafe { edit_search_options::defaults().write(options, size) }
}

/// Copies `count` candidates. `weights` is NULL for 1 each, or has `count` priors from 0 to 1e100, such as word
/// counts; they need not sum to 1. A candidate of weight 0 is never a hit. Free the index with `edit_index_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_index_new(
    model: *const edit_model,
    candidates: *const seqlattice_string,
    weights: *const f64,
    count: size_t,
    run: *const seqlattice_run_options,
    index: *mut *mut edit_index,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    let make = || unsafe {
        let candidates = Strings::new(candidates, count, "candidates")?;
        let weights = if weights.is_null() { None } else { Some(array(weights, count, "weights")?) };
        execute(run, |execution| EditIndex::new(model_at(model)?, &candidates, weights, execution)).map(edit_index)
    };
    unsafe { guard(error, || new_handle(index, "index", make)) }
}

/// Frees an index. Its hits stay valid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_index_free(index: *mut edit_index) {
    unsafe { free(index) }
}

/// Searches for one query, on the calling thread. Read the result as query 0 with `edit_hits_get`, and free it with
/// `edit_hits_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_index_search(
    index: *const edit_index,
    query: seqlattice_string,
    options: *const edit_search_options,
    hits: *mut *mut edit_hits,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    let find = |index: &EditIndex, options: &SearchOptions| {
        Ok(vec![index.search(unsafe { query.sequence("query") }?, options, &mut Default::default())?])
    };
    unsafe { guard(error, || search(index, options, hits, find)) }
}

/// Searches for `count` queries, which threads share. Free the result with `edit_hits_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_index_search_batch(
    index: *const edit_index,
    queries: *const seqlattice_string,
    count: size_t,
    options: *const edit_search_options,
    run: *const seqlattice_run_options,
    hits: *mut *mut edit_hits,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    let find = |index: &EditIndex, options: &SearchOptions| unsafe {
        let queries = Strings::new(queries, count, "queries")?;
        execute(run, |execution| index.search_batch(&queries, options, execution))
    };
    unsafe { guard(error, || search(index, options, hits, find)) }
}

/// One query's hits, best first, and in `*count` how many there are. They live as long as `hits`. NULL, or a query
/// past the last, gives NULL and 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_hits_get(hits: *const edit_hits, query: size_t, count: *mut size_t) -> *const edit_hit {
    unsafe { lend(hits.as_ref().and_then(|hits| hits.0.get(query)), count) }
}

/// Frees hits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_hits_free(hits: *mut edit_hits) {
    unsafe { free(hits) }
}
