//! Search under a context model: bound every candidate with the [`super::ceiling`], and score those that could rank.
//!
//! Some context makes almost any edit likely, so a bound on what is left of a candidate rules out little. Instead each
//! is bounded whole, in a trie that shares the rows of common prefixes.

use super::candidates::Candidates;
use super::ceiling::{Ceiling, Masses, Row, START, Step, TOGETHER};
use super::ranking::Ranking;
use super::trie::LONGEST;
use crate::edit::context::arcs::ContextArcs;
use crate::edit::context::moves::{Key, input_key};
use crate::edit::context::numbering::Numbering;
use crate::error::Result;
use crate::memory;
use crate::parallel::Pulse;
use crate::simd::*;

/// The runners-up for longer queries are usually out of the range of single precision.
const LONGEST_QUERY: usize = 71;
/// The most vectors of arcs for one query.
const MOST_ARCS: usize = 1 << 19;
/// Bounds are trusted to this many nats, which is far more than rounding costs them.
const SLACK: f64 = 0.01;
/// A block has about this many symbols, so that its rows stay in the cache.
const BLOCK_SYMBOLS: usize = 1024;
/// The best of each run of this many entries may be scored first, to raise the threshold.
const RUN: usize = 32;
const LEAST_SHARE: f32 = 1e-15;

/// The trie of some entries. It lists steps by depth, so that neighbours do not wait for each other. Each depth,
/// and the list of ends, is padded to a multiple of [`TOGETHER`]. Node 0 is the start, and node k + 1 follows step k.
struct Block {
    steps: Vec<Step>,
    /// The last row of each entry.
    ends: Vec<Step>,
    count: usize,
}

pub(super) struct Sieve {
    rows: Vec<Row>,
    blocks: Vec<Block>,
    /// The entries that it holds, in the order of the blocks. Those that are too long come after them all.
    entries: Vec<u32>,
    /// The weight of each, as a share of the largest.
    shares: Vec<f32>,
    pub step_count: usize,
}

/// Scratch space, which one thread reuses.
#[derive(Default)]
pub(super) struct Sifting {
    ceiling: Ceiling,
    masses: Vec<Masses>,
    bounds: Vec<f32>,
    /// Bounds and places in [`Sieve::entries`].
    chosen: Vec<(f32, u32)>,
}

impl Sieve {
    pub fn new(arcs: &ContextArcs, candidates: &Candidates) -> Result<Self> {
        let short = (0..candidates.entry_count()).take_while(|&entry| candidates.string(entry).len() <= LONGEST);
        let mut entries = memory::collect(short)?;
        entries.sort_unstable_by_key(|&entry| candidates.nullable(entry));
        let (mut keys, mut blocks, mut rest) = (Numbering::<Key>::default(), Vec::new(), &entries[..]);
        while !rest.is_empty() {
            let mut symbols = 0;
            let fits = |&&entry: &&u32| {
                let before = symbols;
                symbols += candidates.string(entry).len() + 1;
                before < BLOCK_SYMBOLS
            };
            let members;
            (members, rest) = rest.split_at(rest.iter().take_while(fits).count());
            let row = |entry, depth| keys.add(arcs.known_part(input_key(candidates.nullable(entry), depth)));
            memory::push(&mut blocks, Block::new(candidates, members, row)?)?;
        }
        let share = |&entry: &u32| (candidates.best_log_weight(entry) - candidates.largest_log_weight).exp() as f32;
        Ok(Self {
            rows: memory::collect(keys.keys().iter().map(|&key| Row::new(arcs, key)))?,
            step_count: blocks.iter().map(|block| block.steps.len() + block.ends.len()).sum(),
            shares: memory::collect(entries.iter().map(|entry| share(entry).max(LEAST_SHARE)))?,
            blocks,
            entries,
        })
    }

    /// Offers the ranking, once each, every entry that could enter it, up to the one that it returns.
    pub fn rank(
        &self,
        arcs: &ContextArcs,
        ranking: &mut Ranking,
        scratch: &mut Sifting,
        pulse: &mut Pulse,
    ) -> Result<u32> {
        let (query, count) = (ranking.query, self.entries.len());
        let wants_all = ranking.limit > count / 4 && ranking.least_log_prob() < -f64::from(START).ln();
        if wants_all || query.len() > LONGEST_QUERY || self.rows.len() * (query.len() / LANES + 1) > MOST_ARCS {
            return Ok(0);
        }
        memory::reset(&mut scratch.bounds, count + TOGETHER, 0.0)?;
        vectorized!(ranking.level.narrow(), simd => {
            scratch.ceiling.prepare(simd, arcs, &self.rows, query)?;
            match scratch.ceiling.width {
                1 => self.bound_all::<_, 1>(simd, scratch, pulse),
                2 => self.bound_all::<_, 2>(simd, scratch, pulse),
                _ => self.bound_all::<_, 0>(simd, scratch, pulse),
            }
        })?;

        let Sifting { bounds, chosen, .. } = scratch;
        bounds.truncate(count);
        bounds.iter_mut().zip(&self.shares).for_each(|(bound, share)| *bound *= share);
        chosen.clear();
        for (run, first) in bounds.chunks(RUN).zip((0..).step_by(RUN)) {
            // Positive numbers are in the order of their bits, and the place can ride in the last of those.
            let tagged = run.iter().zip(0..).map(|(bound, place)| bound.to_bits() / RUN as u32 * RUN as u32 + place);
            let place = tagged.max().unwrap_or(0) % RUN as u32;
            memory::push(chosen, (run[place as usize], first + place))?;
        }
        let seeds = ranking.limit.saturating_add(2).saturating_mul(4);
        if seeds < chosen.len() {
            chosen.select_nth_unstable_by(seeds, |a, b| b.0.total_cmp(&a.0));
            chosen.truncate(seeds);
        }
        self.score(chosen, ranking, pulse)?;
        chosen.drain(..).for_each(|(_, place)| bounds[place as usize] = -1.0);

        let threshold = threshold(ranking);
        for passed in bounds.iter().copied().zip(0..).filter(|&(bound, _)| bound >= threshold) {
            memory::push(chosen, passed)?;
        }
        self.score(chosen, ranking, pulse).map(|()| count as u32)
    }

    #[inline(always)]
    fn bound_all<S: Simd, const WIDTH: usize>(&self, simd: S, scratch: &mut Sifting, pulse: &mut Pulse) -> Result<()> {
        let Sifting { ceiling, masses, bounds, .. } = scratch;
        let (width, mut first) = (if WIDTH == 0 { ceiling.width } else { WIDTH }, 0);
        for Block { steps, ends, count } in &self.blocks {
            memory::grow(masses, (steps.len() + 1) * width, Masses::default())?;
            ceiling.start(masses);
            let masses = masses.as_mut_slice();
            for (steps, node) in steps.as_chunks().0.iter().zip((1..).step_by(TOGETHER)) {
                let (done, rest) = masses.split_at_mut(node * width);
                ceiling.advance(simd, width, (steps, done), &mut rest[..TOGETHER * width]);
            }
            for (ends, bounds) in ends.as_chunks().0.iter().zip(bounds[first..].as_chunks_mut().0) {
                *bounds = ceiling.end(simd, width, (ends, masses));
            }
            first += count;
            pulse.advance((steps.len() + ends.len()) * width * 5)?;
        }
        Ok(())
    }

    /// Takes the likeliest first, as they may rule out the others.
    fn score(&self, chosen: &mut [(f32, u32)], ranking: &mut Ranking, pulse: &mut Pulse) -> Result<()> {
        chosen.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        for batch in chosen.chunks_mut(8 * LANES) {
            if batch[0].0 < threshold(ranking) {
                break;
            }
            // Entries are numbered by length, and like lengths share a sweep best.
            batch.sort_unstable_by_key(|&(_, place)| self.entries[place as usize]);
            for group in batch.chunks(LANES) {
                ranking.score(group.iter().map(|&(_, place)| self.entries[place as usize]), pulse)?;
            }
        }
        Ok(())
    }
}

/// What a bound must reach. It is 0 if single precision cannot be trusted with it.
fn threshold(ranking: &Ranking) -> f32 {
    let threshold = ((ranking.least_log_prob() - SLACK).exp() * f64::from(START)) as f32;
    if threshold > 1e-30 { threshold } else { 0.0 }
}

impl Block {
    /// `members` are in the order of their strings.
    fn new(candidates: &Candidates, members: &[u32], mut row: impl FnMut(u32, usize) -> Result<u32>) -> Result<Self> {
        let (mut steps, mut ends) =
            (Vec::new(), memory::filled(members.len().next_multiple_of(TOGETHER), Step::default())?);
        let mut open = memory::collect(0..members.len())?;
        for depth in 0.. {
            for &member in &open {
                ends[member].row = row(members[member], depth)?;
            }
            open.retain(|&member| candidates.string(members[member]).len() > depth);
            for &member in &open {
                if steps.last() != Some(&ends[member]) {
                    memory::push(&mut steps, ends[member])?;
                }
                ends[member].parent = steps.len() as u32;
            }
            let padded = steps.len().next_multiple_of(TOGETHER);
            memory::grow(&mut steps, padded, Step::default())?;
            if open.is_empty() {
                break;
            }
        }
        Ok(Self { steps, ends, count: members.len() })
    }
}
