//! The walk down the trie.
//!
//! A beam goes first, to find good candidates and so raise the threshold. Then each root, the most promising first, is
//! searched for every branch whose bound reaches the threshold, or is scanned if such searches are not paying.

use super::bounds::Bounds;
use super::level::{Branch, Level};
use super::precision::Precision;
use super::ranking::Ranking;
use super::trie::{Root, Trie};
use crate::error::Result;
use crate::memory;
use crate::parallel::Pulse;
use crate::simd::*;

/// Bounds are trusted to this many nats. Rounding costs them under a tenth of that on the longest strings.
const SLACK: f64 = 0.01;
/// A walk goes deeper once it has made this many vectors of cells, so that they are still in the cache.
const BATCH_CELLS: usize = 512;
/// Entries wait to be scanned until there are this many.
const BACKLOG: usize = 128;
const BEAM_PER_HIT: usize = 6;
const WIDEST_BEAM: usize = 1024;
/// A beam is used only if there are this many entries for each of its places.
const ENTRIES_PER_BEAM_PLACE: usize = 200;
/// Walks stop for a while once they have cost more than scans would, by one part in this many.
const OVERSPEND: u64 = 32;

/// Scratch space, which one thread reuses.
#[derive(Default)]
pub(super) struct Walk<P> {
    bounds: Bounds<P>,
    levels: Vec<Level<P>>,
    /// Each root's bound and index.
    order: Vec<(f64, usize)>,
    /// Whole candidates that wait to be scored.
    leaves: Vec<Branch>,
    /// The entries that the beam scored.
    seeds: Vec<u32>,
    /// Entries that wait to be scanned, so that those of small roots can share a vector.
    backlog: Vec<u32>,
}

impl<P: Precision> Walk<P> {
    /// Offers the ranking, once each, every entry of the trie that could enter it. It offers none and returns false
    /// if even the best bound is too near the end of this precision's range.
    pub fn rank(&mut self, trie: &Trie, ranking: &mut Ranking, pulse: &mut Pulse) -> Result<bool> {
        let (model, query, alphabet) = (ranking.model, ranking.query, trie.alphabet.symbols());
        vectorized!(ranking.level.narrow(), _simd => self.bounds.prepare(model, query, alphabet, trie.longest()))?;
        self.levels.resize_with(self.levels.len().max(trie.longest() + 2), Level::default);
        self.start(&trie.roots)?;
        self.order.clear();
        memory::reserve(&mut self.order, trie.roots.len())?;
        self.order.extend(self.levels[0].branches[..trie.roots.len()].iter().map(|root| root.bound).zip(0..));
        self.order.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        if self.order.first().is_none_or(|best| (best.0 / Bounds::<P>::UNIT).ln() < P::LEAST_LOG_PROB / 2.0) {
            return Ok(false);
        }

        // A search that was cancelled leaves these as they were.
        self.leaves.clear();
        self.backlog.clear();
        self.seeds.clear();
        let beam = ranking.limit.saturating_add(2).saturating_mul(BEAM_PER_HIT);
        let beam = beam.min(WIDEST_BEAM).min(trie.left_out.start as usize / ENTRIES_PER_BEAM_PLACE);
        if beam >= ranking.limit {
            self.descend(trie, &trie.roots, Some(beam), ranking, pulse)?;
            self.seeds.sort_unstable();
        }

        // In estimated nanoseconds: what the roots so far have cost, and what scanning them would have.
        let (mut spent, mut budget) = (0, 0);
        for k in 0..self.order.len() {
            let (bound, root) = (self.order[k].0, &trie.roots[self.order[k].1]);
            if bound < Self::threshold(ranking) {
                break;
            }
            let scan_work = root.entries.len() as u64 * ranking.work(root.node.remaining.into());
            if ranking.least_log_prob() > P::LEAST_LOG_PROB && spent <= budget + budget / OVERSPEND {
                spent += self.descend(trie, std::slice::from_ref(root), None, ranking, pulse)?;
            } else {
                memory::reserve(&mut self.backlog, root.entries.len())?;
                self.backlog.extend(root.entries.clone().filter(|entry| self.seeds.binary_search(entry).is_err()));
                if self.backlog.len() >= BACKLOG {
                    self.scan_backlog(ranking, pulse)?;
                }
                spent += scan_work;
            }
            budget += scan_work;
        }
        self.scan_backlog(ranking, pulse).map(|()| true)
    }

    /// What a branch's bound must reach.
    fn threshold(ranking: &Ranking) -> f64 {
        // Bounds that have underflowed must still pass a threshold that is near doing so.
        let threshold = (ranking.least_log_prob() - SLACK + Bounds::<P>::UNIT.ln()).exp();
        if threshold > 1e-290 { threshold } else { 0.0 }
    }

    fn start(&mut self, roots: &[Root]) -> Result<()> {
        let (level, width) = (&mut self.levels[0], self.bounds.width);
        level.make_room(roots.len(), width)?;
        for ((&Root { node, .. }, branch), row) in
            roots.iter().zip(&mut level.branches).zip(level.rows.chunks_mut(width))
        {
            let bound = self.bounds.start(node.remaining.into(), row) * f64::from(node.weight);
            *branch = Branch { node, parent: 0, bound };
        }
        Ok(())
    }

    /// Follows every branch that reaches the threshold, or the best `beam` at each depth. Returns the work done.
    fn descend(
        &mut self,
        trie: &Trie,
        roots: &[Root],
        beam: Option<usize>,
        ranking: &mut Ranking,
        pulse: &mut Pulse,
    ) -> Result<u64> {
        self.start(roots)?;
        let (width, mut threshold) = (self.bounds.width, Self::threshold(ranking));
        let enough = if beam.is_some() { usize::MAX } else { BATCH_CELLS.div_ceil(width) };
        let (mut depth, mut count, mut work) = (0, roots.len(), 0);
        loop {
            self.levels[depth].sift(count, threshold, &mut self.leaves)?;
            if !self.leaves.is_empty() {
                work += self.score_leaves(beam.is_some(), ranking, pulse)?;
                threshold = Self::threshold(ranking);
            }
            if let (Some(beam), 1) = (beam, depth) {
                // The beam never comes back, so two levels serve it.
                self.levels[1].keep_best(beam);
                self.levels.swap(0, 1);
                depth = 0;
            }
            let Some(deepest) = self.levels[..=depth].iter().rposition(|level| !level.open.is_empty()) else {
                return Ok(work);
            };
            depth = deepest + 1;
            let [parents, children] = self.levels.get_disjoint_mut([deepest, depth]).expect("there is a spare level");
            count = parents.list_children(children, trie, enough)?;
            children.make_room(count, width)?;
            vectorized!(ranking.level.narrow(), simd => match width {
                1 => children.read_symbols(count, parents, self.bounds.stepper::<_, 1>(simd)),
                2 => children.read_symbols(count, parents, self.bounds.stepper::<_, 2>(simd)),
                _ => children.read_symbols(count, parents, self.bounds.stepper::<_, 0>(simd)),
            });
            let done = (count + 4) * (8 + width * P::WORK);
            pulse.advance(done)?;
            work += done as u64;
        }
    }

    /// Takes the likeliest first, as they may rule out the others. Returns the work done.
    fn score_leaves(&mut self, seeding: bool, ranking: &mut Ranking, pulse: &mut Pulse) -> Result<u64> {
        if !seeding {
            self.leaves.retain(|leaf| self.seeds.binary_search(&leaf.node.first).is_err());
        }
        self.leaves.sort_unstable_by(|a, b| b.bound.total_cmp(&a.bound));
        let mut work = 0;
        for leaves in self.leaves.chunks(LANES) {
            let threshold = Self::threshold(ranking);
            let leaves = &leaves[..leaves.partition_point(|leaf| leaf.bound >= threshold)];
            let Some(first) = leaves.first() else { break };
            let entries = leaves.iter().map(|leaf| leaf.node.first);
            if seeding {
                entries.clone().try_for_each(|entry| memory::push(&mut self.seeds, entry))?;
            }
            ranking.score(entries, pulse)?;
            work += LANES as u64 * ranking.work(ranking.candidates.string(first.node.first).len());
        }
        self.leaves.clear();
        Ok(work)
    }

    fn scan_backlog(&mut self, ranking: &mut Ranking, pulse: &mut Pulse) -> Result<()> {
        self.backlog.sort_unstable();
        self.backlog.chunks(LANES).try_for_each(|entries| ranking.score(entries.iter().copied(), pulse))?;
        self.backlog.clear();
        Ok(())
    }
}
