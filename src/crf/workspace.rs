//! Scratch space that outlives a call. Training makes thousands of calls, and fresh memory costs a page fault a page.

use std::sync::{Mutex, PoisonError};

use super::corpus::CrfCorpus;
use super::weights::{Sums, Weights};
use crate::chain::decoder::Decoder;
use crate::chain::scaled::ScaledSweeper;
use crate::chain::sweep::Sweeper;
use crate::chain::viterbi::Viterbi;
use crate::error::Result;
use crate::simd::rows::Table;

/// A model's workspaces serve sequences with at most this many scores, which is about 20 MB a thread.
const MOST_SHARED_SCORES: usize = 1 << 18;

/// What one thread needs for one sequence.
#[derive(Default)]
pub(super) struct Workspace {
    /// A row of slots for each token of a window.
    pub scores: Table,
    /// The same for the first tokens, with every slot forbidden that contradicts a label.
    pub labelled_scores: Table,
    /// The same for the gradient.
    pub slopes: Table,
    /// A row of columns for each token, if they are not the slots.
    pub columns: Table,
    pub column_slopes: Table,
    pub free: ScaledSweeper,
    pub labelled: ScaledSweeper,
    pub decoder: Decoder,
    pub sweeper: Sweeper,
    pub viterbi: Viterbi,
    pub states: Vec<u32>,
    pub arcs: Vec<u32>,
}

#[derive(Default)]
pub(super) struct Pool<T>(Mutex<Vec<T>>);

impl<T: Default> Pool<T> {
    pub fn take(&self) -> T {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).pop().unwrap_or_default()
    }

    pub fn put(&self, item: T) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(item);
    }

    /// Lends an item. After a failure it is dropped, as it may be half made.
    pub fn with<R>(&self, job: impl FnOnce(&mut T) -> Result<R>) -> Result<R> {
        let mut item = self.take();
        job(&mut item).inspect(|_| self.put(item))
    }
}

/// One model's own, so that they go when it does.
#[derive(Default)]
pub(super) struct Pools {
    workspaces: Pool<Workspace>,
    pub weights: Pool<Weights>,
    pub sums: Pool<Sums>,
    #[cfg(feature = "jni")]
    pub vectors: Pool<[Vec<f64>; 2]>,
}

impl Pools {
    /// A corpus with a huge sequence keeps its own, so that repeated passes are quick and the memory goes when it does.
    pub fn workspaces_for<'a>(&'a self, corpus: &'a CrfCorpus) -> &'a Pool<Workspace> {
        let is_huge = corpus.longest.saturating_mul(corpus.layout.slots()) > MOST_SHARED_SCORES;
        if is_huge { &corpus.workspaces } else { &self.workspaces }
    }
}
