//! Search under a context model: bound every candidate with the [`super::ceiling`], and score those that could rank.
//!
//! Some context makes almost any edit likely, so a bound on what is left of a candidate rules out little. Instead each
//! is bounded whole, from two [`super::halves`] that it shares with others.

use super::candidates::Candidates;
use super::ceiling::{Ceiling, Rows};
use super::halves::{Masses, Steps, UNIT, bound};
use super::ranking::Ranking;
use super::trie::LONGEST;
use crate::edit::context::arcs::ContextArcs;
use crate::edit::context::moves::{AT_END, BORDER, Key, input_key, symbol_at};
use crate::edit::context::numbering::Numbering;
use crate::error::Result;
use crate::memory;
use crate::order::order_by;
use crate::parallel::Pulse;
use crate::simd::slices::{native_width, prefetch};
use crate::simd::*;

/// The runners-up for longer queries are usually out of the range of single precision.
const LONGEST_QUERY: usize = 71;
/// The most vectors of arcs for one query.
const MOST_ARCS: usize = 1 << 19;
/// Bounds are trusted to this many nats, which is far more than rounding costs them.
const SLACK: f64 = 0.01;
/// A block has about this many symbols, so that its rows stay in the cache.
const BLOCK_SYMBOLS: usize = 2048;
/// A tail has this many rows, or fewer once there are so many tails that they would not fit the cache.
const TAIL_ROWS: usize = 4;
const MOST_TAILS: usize = 1 << 17;
/// How many entries early a tail is fetched.
const TAILS_AHEAD: usize = 12;
/// The best of each run of this many entries may be scored first, to raise the threshold.
const RUN: usize = 32;
/// The threshold is looked at again after this many entries.
const BATCH: usize = 8 * LANES;
const LEAST_SHARE: f32 = 1e-15;

pub(super) struct Sieve {
    rows: Rows,
    /// The heads of a block of entries, and how many entries it has.
    blocks: Vec<(Steps, usize)>,
    tails: Steps,
    /// Each entry's head in its block, and its tail.
    heads_and_tails: [Vec<u32>; 2],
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
    heads: Vec<Masses>,
    tails: Vec<Masses>,
    bounds: Vec<f32>,
    /// Each is a [`ticket`].
    chosen: Vec<u64>,
}

impl Sieve {
    pub fn new(arcs: &ContextArcs, candidates: &Candidates) -> Result<Self> {
        let short = (0..candidates.entry_count()).take_while(|&entry| candidates.string(entry).len() <= LONGEST);
        // Neighbours should share their heads, for which the low bits of the first few symbols will do.
        let start = |entry: usize| {
            let part = |position| symbol_at(candidates.string(entry as u32), position) & 0xFFFF;
            [0, 2, 4].map(|position| part(position) << 16 | part(position + 1))
        };
        let entries = order_by(short.count(), &start)?;
        let mut keys = Numbering::<Key>::default();
        let mut row = |entry, position| keys.add(arcs.known_part(input_key(candidates.nullable(entry), position)));
        let length = |entry: u32| candidates.string(entry).len() + 1;

        let (mut tails, mut tail_nodes, mut tail_rows) = (Steps::default(), memory::filled(entries.len(), 0)?, 0);
        while tail_rows < TAIL_ROWS {
            let (before, mut deeper) = (tails.len(), memory::copied(&tail_nodes)?);
            let going_on = entries.iter().enumerate().filter(|&(_, &entry)| length(entry) > tail_rows);
            tails.deepen(
                &mut deeper,
                &mut going_on.map(|(k, &entry)| Ok((k, row(entry, length(entry) - 1 - tail_rows)?))),
            )?;
            if tail_rows > 0 && tails.len() > MOST_TAILS {
                tails.truncate(before);
                break;
            }
            (tail_nodes, tail_rows) = (deeper, tail_rows + 1);
        }

        let (mut blocks, mut head_nodes, mut first) = (Vec::new(), memory::filled(entries.len(), 0)?, 0);
        while first < entries.len() {
            let symbols =
                entries[first..].iter().scan(0, |sum, &entry| Some(std::mem::replace(sum, *sum + length(entry))));
            let members = &entries[first..][..symbols.take_while(|&before| before < BLOCK_SYMBOLS).count()];
            let (mut heads, mut open) = (Steps::default(), memory::collect(0..members.len())?);
            for depth in 0.. {
                open.retain(|&k| length(members[k]) > depth + tail_rows);
                if open.is_empty() {
                    break;
                }
                heads.deepen(&mut head_nodes[first..], &mut open.iter().map(|&k| Ok((k, row(members[k], depth)?))))?;
            }
            memory::push(&mut blocks, (heads, members.len()))?;
            first += members.len();
        }

        // Rows with the same next symbol have the same factors.
        let next = |row: usize| if keys.keys()[row][0] < AT_END { keys.keys()[row][1] } else { BORDER };
        let order = order_by(keys.keys().len(), &|row| [next(row), 0, 0])?;
        let mut numbers = memory::filled(order.len(), 0)?;
        order.iter().zip(0..).for_each(|(&row, number)| numbers[row as usize] = number);
        blocks.iter_mut().map(|block| &mut block.0).chain([&mut tails]).for_each(|steps| steps.renumber(&numbers));

        let share = |&entry: &u32| (candidates.best_log_weight(entry) - candidates.largest_log_weight).exp() as f32;
        Ok(Self {
            rows: Rows::new(arcs, order.iter().map(|&row| keys.keys()[row as usize]))?,
            step_count: blocks.iter().map(|(heads, count)| heads.len() + count).sum::<usize>() + tails.len(),
            shares: memory::collect(entries.iter().map(|entry| share(entry).max(LEAST_SHARE)))?,
            heads_and_tails: [head_nodes, tail_nodes],
            blocks,
            tails,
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
        let wants_all = ranking.limit > count / 4 && ranking.least_log_prob() < -f64::from(UNIT).ln();
        if wants_all || query.len() > LONGEST_QUERY || self.rows.len() * (query.len() / LANES + 1) > MOST_ARCS {
            return Ok(0);
        }
        memory::reset(&mut scratch.bounds, count, 0.0)?;
        vectorized!(ranking.level.narrow(), simd => {
            scratch.ceiling.prepare(simd, arcs, &self.rows, query)?;
            // SSE2 is too rare to be worth the room that the constant widths take.
            let is_sse2 = cfg!(target_feature = "sse2") && native_width(simd) == 2;
            match if is_sse2 { 0 } else { scratch.ceiling.width } {
                1 => self.bound_all::<_, 1>(simd, scratch, pulse),
                2 => self.bound_all::<_, 2>(simd, scratch, pulse),
                _ => self.bound_all::<_, 0>(simd, scratch, pulse),
            }
        })?;

        let Sifting { bounds, chosen, .. } = scratch;

        bounds.iter_mut().zip(&self.shares).for_each(|(bound, share)| *bound *= share);
        chosen.clear();
        for (run, first) in bounds.chunks(RUN).zip((0..).step_by(RUN)) {
            // Positive numbers are in the order of their bits, and the place can ride in the last of those.
            let tagged = run.iter().zip(0..).map(|(bound, place)| bound.to_bits() / RUN as u32 * RUN as u32 + place);
            let place = tagged.max().unwrap_or(0) % RUN as u32;
            memory::push(chosen, ticket(run[place as usize], first + place))?;
        }
        let seeds = ranking.limit.saturating_add(2).saturating_mul(4);
        if seeds < chosen.len() {
            chosen.select_nth_unstable(seeds);
            chosen.truncate(seeds);
        }
        self.score(chosen, ranking, pulse)?;
        chosen.drain(..).for_each(|ticket| bounds[ticket as u32 as usize] = -1.0);

        let threshold = threshold(ranking);
        for (bound, place) in bounds.iter().copied().zip(0..).filter(|&(bound, _)| bound >= threshold) {
            memory::push(chosen, ticket(bound, place))?;
        }
        self.score(chosen, ranking, pulse).map(|()| count as u32)
    }

    #[inline(always)]
    fn bound_all<S: Simd, const WIDTH: usize>(&self, simd: S, scratch: &mut Sifting, pulse: &mut Pulse) -> Result<()> {
        let (Sifting { ceiling, heads, tails, bounds, .. }, [head_nodes, tail_nodes]) =
            (scratch, &self.heads_and_tails);
        let (width, mut first) = (if WIDTH == 0 { ceiling.width } else { WIDTH }, 0);
        self.tails.sweep::<S, false>(simd, (ceiling, width), tails)?;
        for (steps, count) in &self.blocks {
            steps.sweep::<S, true>(simd, (ceiling, width), heads)?;
            let (heads, tails) = (heads.as_slice(), tails.as_slice());
            for (k, found) in (first..).zip(&mut bounds[first..first + count]) {
                if let Some(&ahead) = tail_nodes.get(k + TAILS_AHEAD) {
                    prefetch(&tails[ahead as usize * width..][..width]);
                }
                let (head, tail) = (head_nodes[k] as usize * width, tail_nodes[k] as usize * width);
                *found = bound(simd, &heads[head..][..width], &tails[tail..][..width]);
            }
            first += count;
            pulse.advance((steps.len() + count) * width * 5)?;
        }
        Ok(())
    }

    /// Takes the likeliest first, as they may rule out the others.
    fn score(&self, chosen: &mut [u64], ranking: &mut Ranking, pulse: &mut Pulse) -> Result<()> {
        chosen.sort_unstable();
        for batch in chosen.chunks(BATCH) {
            if batch[0] > ticket(threshold(ranking), u32::MAX) {
                break;
            }
            // Entries are numbered by length, and like lengths share a sweep best.
            let entries = &mut [0; BATCH][..batch.len()];
            entries.iter_mut().zip(batch).for_each(|(entry, &ticket)| *entry = self.entries[ticket as u32 as usize]);
            entries.sort_unstable();
            entries.chunks(LANES).try_for_each(|group| ranking.score(group.iter().copied(), pulse))?;
        }
        Ok(())
    }
}

/// A number that is less for a larger bound, and ends in a place in [`Sieve::entries`].
fn ticket(bound: f32, place: u32) -> u64 {
    u64::from(!bound.to_bits()) << 32 | u64::from(place)
}

/// What a bound must reach. It is 0 if single precision cannot be trusted with it.
fn threshold(ranking: &Ranking) -> f32 {
    let threshold = ((ranking.least_log_prob() - SLACK).exp() * f64::from(UNIT)) as f32;
    if threshold > 1e-30 { threshold } else { 0.0 }
}
