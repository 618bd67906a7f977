//! The index as callers hold it, and the choice between pruning and scanning.

use std::sync::{Arc, Mutex, PoisonError};

use super::background::Background;
use super::candidates::{Candidates, Strings, WORK_PER_CANDIDATE};
use super::ranking::{Hit, Ranking};
use super::sieve::{Sieve, Sifting};
use super::trie::{LONGEST, Trie};
use super::walk::Walk;
use crate::edit::pool::{Pool, Scorer};
use crate::edit::snapshot::Snapshot;
use crate::edit::{EditModel, Sequence, Sequences};
use crate::error::{Result, require};
use crate::memory;
use crate::parallel::{Execution, Pulse};
use crate::simd::SimdLevel;

/// The runners-up for longer queries are usually out of the range of single precision.
const LONGEST_SINGLE_QUERY: usize = 23;
/// Bounds need tables with a row for each symbol and each length, and a column for each symbol of the query. They are
/// not built past this size, nor unless the candidates have enough symbols for each row to pay for them.
const MOST_ARCS: usize = 1 << 21;
const SYMBOLS_PER_ROW: usize = 128;

/// Which hits a search gives. The default is the best 10.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SearchOptions {
    /// The most hits for each query; `usize::MAX` gives all that reach `min_score`.
    pub limit: usize,
    /// The least score of a hit.
    pub min_score: f64,
}

impl Default for SearchOptions {
    fn default() -> Self {
        Self { limit: 10, min_score: f64::NEG_INFINITY }
    }
}

/// Finds the candidates that a query most likely came from, by ln p(query | candidate) + ln weight.
///
/// Results are those of scoring every candidate, with ties in input order. An index never changes, so any number of
/// threads may search it. It keeps the version of the model that it was built with.
///
/// ```
/// use seqlattice::{EditIndex, EditModel, Execution, SearchOptions};
///
/// let model = EditModel::new(&Default::default())?;
/// let index = EditIndex::new(&model, &["ralph", "rachel"][..], None, &mut Execution::default())?;
/// let hits = index.search("ralf", &SearchOptions::default(), &mut Execution::default())?;
/// assert_eq!(hits[0].position, 0);
/// # Ok::<(), seqlattice::Error>(())
/// ```
pub struct EditIndex {
    model: Arc<Snapshot>,
    candidates: Candidates,
    /// Empty for a context model, which has the sieve instead.
    trie: Trie,
    sieve: Option<Sieve>,
    background: Background,
    /// Kept between calls, as fresh pages would cost more than a search.
    idle: Mutex<Vec<Scratch>>,
}

#[derive(Default)]
struct Scratch {
    query: Pool,
    scorer: Scorer,
    single: Walk<f32>,
    double: Walk<f64>,
    sifting: Sifting,
}

impl EditIndex {
    /// Copies the candidates. Weights, such as word counts, are from 0 to 1e100 and need not sum to 1; `None` means 1
    /// each. A candidate of weight 0 is never a hit.
    pub fn new<L: Sequences + ?Sized>(
        model: &EditModel,
        candidates: &L,
        weights: Option<&[f64]>,
        execution: &mut Execution,
    ) -> Result<Self> {
        Self::build(model.snapshot().clone(), (candidates.count(), &|k| candidates.get(k)), weights, execution)
    }

    fn build(
        model: Arc<Snapshot>,
        strings: Strings,
        weights: Option<&[f64]>,
        execution: &mut Execution,
    ) -> Result<Self> {
        // Encoding reports as it goes, and the other three stages as each ends.
        let stage = strings.0.saturating_mul(WORK_PER_CANDIDATE);
        execution.alone((stage as u64).saturating_mul(4), |pulse| {
            let candidates = Candidates::new(&model, strings, weights, pulse)?;
            pulse.advance(stage)?;
            let trie = Trie::new(&candidates, model.context.is_none())?;
            pulse.advance(stage)?;
            let background = Background::new(&model, &candidates)?;
            pulse.advance(stage)?;
            let sieve = model.context.as_ref().map(|arcs| Sieve::new(arcs, &candidates)).transpose()?;
            let sieve = sieve.filter(|sieve| sieve.step_count > 0);
            Ok(Self { model, candidates, trie, sieve, background, idle: Mutex::default() })
        })
    }

    /// How many candidates it was built from.
    pub fn candidate_count(&self) -> usize {
        self.candidates.pool.len()
    }

    /// The hits for one query, best first.
    pub fn search<'a>(
        &self,
        query: impl Into<Sequence<'a>>,
        options: &SearchOptions,
        execution: &mut Execution,
    ) -> Result<Vec<Hit>> {
        Ok(self.search_all(&[query.into()][..], options, execution, |_| "query".into())?.swap_remove(0))
    }

    /// The hits for each query, best first. Threads share the queries.
    pub fn search_batch<L: Sequences + ?Sized>(
        &self,
        queries: &L,
        options: &SearchOptions,
        execution: &mut Execution,
    ) -> Result<Vec<Vec<Hit>>> {
        self.search_all(queries, options, execution, |k| format!("queries[{k}]"))
    }

    fn search_all<L: Sequences + ?Sized>(
        &self,
        queries: &L,
        options: &SearchOptions,
        execution: &mut Execution,
        name: fn(usize) -> String,
    ) -> Result<Vec<Vec<Hit>>> {
        require!(options.limit > 0, "limit is 0; it must be at least 1");
        require!(!options.min_score.is_nan(), "min_score is NaN");
        let (mut results, level) = (memory::filled(queries.count(), Vec::new())?, execution.simd);
        // How much pruning will save is unknown, so progress is only rough.
        let bounding = match &self.sieve {
            Some(sieve) => 10 * sieve.step_count,
            None => self.trie.symbol_count / 2 + 1000 * self.trie.left_out.len(),
        };
        let share = bounding + 1000 * self.candidates.pool.len().min(100);
        let (tasks, total) = (memory::collect(results.iter_mut().enumerate())?, share.saturating_mul(queries.count()));
        execution.for_each(tasks, total as u64, |(): &mut (), (k, hits), pulse| {
            let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
            let mut scratch = idle().pop().unwrap_or_default();
            let found = queries.get(k).and_then(|query| self.rank(query, options, level, &mut scratch, pulse));
            *hits = found.map_err(|error| error.within(name(k)))?;
            memory::push(&mut idle(), scratch)
        })?;
        Ok(results)
    }

    fn rank(
        &self,
        query: Sequence,
        options: &SearchOptions,
        level: SimdLevel,
        scratch: &mut Scratch,
        pulse: &mut Pulse,
    ) -> Result<Vec<Hit>> {
        scratch.query.clear();
        let query = scratch.query.push_output(&self.model, query)?;
        let mut ranking = Ranking::new((&self.model, level), &self.candidates, query, options, &mut scratch.scorer);
        if let Some((sieve, arcs)) = self.sieve.as_ref().zip(self.model.context.as_ref()) {
            let done = sieve.rank(arcs, &mut ranking, &mut scratch.sifting, pulse)?;
            ranking.scan(done..self.candidates.entry_count(), pulse)?;
            return ranking.into_hits(self.background.log_prob(query));
        }
        let (trie, length) = (&self.trie, query.len());
        let table_rows = trie.alphabet.len() + trie.longest();
        let may_pay =
            length <= LONGEST && table_rows * length <= MOST_ARCS && trie.symbol_count > table_rows * SYMBOLS_PER_ROW;
        let pruned = may_pay
            && ((length <= LONGEST_SINGLE_QUERY && scratch.single.rank(trie, &mut ranking, pulse)?)
                || scratch.double.rank(trie, &mut ranking, pulse)?);
        ranking.scan(if pruned { trie.left_out.clone() } else { 0..self.candidates.entry_count() }, pulse)?;
        ranking.into_hits(self.background.log_prob(query))
    }
}
