//! The best candidates so far for one query.

use super::candidates::Candidates;
use super::index::SearchOptions;
use crate::edit::pool::Scorer;
use crate::edit::snapshot::Snapshot;
use crate::error::Result;
use crate::memory;
use crate::parallel::Pulse;
use crate::simd::{LANES, SimdLevel};

/// A candidate that a search found.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    /// Its place in the list that the index was built from.
    pub position: usize,
    /// `log_prob` plus the logarithm of the candidate's weight.
    pub score: f64,
    /// ln p(query | candidate), exactly as [`crate::EditModel::log_prob`] gives it.
    pub log_prob: f64,
    /// From 0 to 1: how well this candidate explains the query. Threshold it to say "no match".
    ///
    /// It is b / (b + c), where c is `-log_prob`, and b is minus the log-probability of the query under a model of
    /// queries in general. So 0.5 means that the candidate is no help. It is not a probability, and ignores weights.
    pub confidence: f64,
}

#[derive(Clone, Copy)]
struct Scored {
    /// The score, as an integer that is less for better candidates and so sorts quickly.
    rank: u64,
    position: u32,
    log_prob: f64,
}

impl Scored {
    fn new(score: f64, position: u32, log_prob: f64) -> Self {
        Self { rank: Self::flipped(score.to_bits()), position, log_prob }
    }

    /// The bits of negative numbers already rise as they fall. This is its own inverse.
    fn flipped(bits: u64) -> u64 {
        if bits.cast_signed() < 0 { bits } else { bits ^ (u64::MAX >> 1) }
    }

    fn score(&self) -> f64 {
        f64::from_bits(Self::flipped(self.rank))
    }

    fn key(&self) -> u128 {
        u128::from(self.rank) << 64 | u128::from(self.position)
    }
}

pub(super) struct Ranking<'a> {
    pub model: &'a Snapshot,
    pub level: SimdLevel,
    pub candidates: &'a Candidates,
    pub query: &'a [u32],
    pub limit: usize,
    scorer: &'a mut Scorer,
    /// What a hit must reach: the caller's least score, or one that enough hits have reached.
    least_score: f64,
    hits: Vec<Scored>,
}

impl<'a> Ranking<'a> {
    pub fn new(
        (model, level): (&'a Snapshot, SimdLevel),
        candidates: &'a Candidates,
        query: &'a [u32],
        options: &SearchOptions,
        scorer: &'a mut Scorer,
    ) -> Self {
        // The least finite number keeps out candidates that cannot give the query at all.
        let (limit, least_score) = (options.limit, options.min_score.max(f64::MIN));
        Self { model, level, candidates, query, limit, scorer, least_score, hits: Vec::new() }
    }

    /// A candidate below this does not matter, even if it has the largest weight.
    pub fn least_log_prob(&self) -> f64 {
        self.least_score - self.candidates.largest_log_weight
    }

    /// Estimates the nanoseconds that scoring a candidate of this length takes.
    pub fn work(&self, length: usize) -> u64 {
        ((length + 1) * (self.query.len() + 1) * 9 / 16 + 30) as u64
    }

    /// Scores from 1 to [`LANES`] entries that have not been scored yet.
    pub fn score(&mut self, entries: impl ExactSizeIterator<Item = u32> + Clone, pulse: &mut Pulse) -> Result<()> {
        let strings = entries.clone().map(|entry| self.candidates.nullable(entry));
        let log_probs = self.scorer.log_probs((self.model, self.level), strings, self.query, pulse)?;
        for (entry, log_prob) in entries.zip(log_probs) {
            if log_prob + self.candidates.largest_log_weight >= self.least_score {
                self.offer(entry, log_prob)?;
            }
        }
        Ok(())
    }

    pub fn scan(&mut self, entries: std::ops::Range<u32>, pulse: &mut Pulse) -> Result<()> {
        let end = entries.end;
        entries.step_by(LANES).try_for_each(|first| self.score(first..end.min(first + LANES as u32), pulse))
    }

    fn offer(&mut self, entry: u32, log_prob: f64) -> Result<()> {
        for (position, log_weight) in self.candidates.members(entry) {
            let score = log_prob + log_weight;
            if score >= self.least_score {
                memory::push(&mut self.hits, Scored::new(score, position, log_prob))?;
            }
        }
        // Trimming once the surplus is a fixed share of the limit costs a constant time for each candidate.
        if self.hits.len() >= self.limit.saturating_add(self.limit / 8) {
            self.least_score = self.hits.select_nth_unstable_by_key(self.limit - 1, Scored::key).1.score();
            self.hits.truncate(self.limit);
        }
        Ok(())
    }

    /// The hits, best first. `background` is the log-probability of the query under the model of queries in general.
    pub fn into_hits(mut self, background: f64) -> Result<Vec<Hit>> {
        self.hits.sort_unstable_by_key(Scored::key);
        memory::collect(self.hits.iter().take(self.limit).map(|scored @ &Scored { log_prob, position, .. }| {
            let confidence = if log_prob < 0.0 { background / (background + log_prob) } else { 1.0 };
            Hit { position: position as usize, score: scored.score(), log_prob, confidence }
        }))
    }
}
