//! The context model's expected counts. They are plain sums keyed by symbols, so those of any shards merge.

use super::moves::*;
use super::numbering::{Packed, Sums};
use crate::edit::counts::{self as summary, EDIT, EditCounts, KEEP, MAX_COUNT, add_to};
use crate::edit::support::SymbolSet;
use crate::error::Result;
use crate::memory;

/// A symbol that was drawn, with all that its probability depends on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Drawn {
    /// The number of the input's key among the moves'; 0 for the unrelated writer.
    pub input: u32,
    /// [`ANY`] stands for what the writer does not use.
    pub history: History,
    pub symbol: u32,
}

impl Packed for Drawn {
    type Words = (u64, u64);

    #[inline(always)]
    fn words(&self) -> Self::Words {
        [self.input, self.symbol, self.history[0], self.history[1]].words()
    }
}

/// What followed an edit, given the next input symbol and the last symbol written.
pub(crate) struct Followed {
    pub visits: f64,
    /// Of each of the [`EDITS`].
    pub seen: [f64; EDITS.len()],
    /// The same, as the moves' probabilities would have it without their factors.
    pub expected: [f64; EDITS.len()],
}

pub(crate) const FOLLOWED_SUMS: usize = 1 + 2 * EDITS.len();

impl From<[f64; FOLLOWED_SUMS]> for Followed {
    fn from([visits, a, b, c, d, e, f]: [f64; FOLLOWED_SUMS]) -> Self {
        Self { visits, seen: [a, b, c], expected: [d, e, f] }
    }
}

#[derive(Debug, Default)]
pub(crate) struct ContextCounts {
    pub moves: Sums<Key, ARCS>,
    /// By writer.
    pub drawn: [Sums<Drawn, 1>; WRITERS],
    /// Each is a [`Followed`].
    pub followed: Sums<[u32; 2], FOLLOWED_SUMS>,
}

impl ContextCounts {
    pub fn add(&mut self, other: &Self) -> Result<()> {
        let numbers = memory::try_collect(other.moves.iter().map(|(key, counts)| self.moves.add(key, &counts)))?;
        for (writer, (own, other)) in self.drawn.iter_mut().zip(&other.drawn).enumerate() {
            for (event, count) in other.iter() {
                let input = if writer == UNRELATED { 0 } else { numbers[event.input as usize] };
                own.add(Drawn { input, ..event }, &count)?;
            }
        }
        other.followed.iter().try_for_each(|(symbols, sums)| self.followed.add(symbols, &sums).map(drop))
    }

    pub fn is_in_range(&self) -> bool {
        let tables = self.drawn.iter().map(Sums::values).chain([self.moves.values(), self.followed.values()]);
        tables.flatten().all(|count| (0.0..=MAX_COUNT).contains(count))
    }

    /// For counts that come from outside. `learned` holds the symbols that they may write.
    pub fn is_well_formed(&self, learned: &SymbolSet) -> bool {
        let is_possible = |writer: usize, Drawn { input, history, symbol }: &Drawn| {
            (if writer == UNRELATED { *input == 0 } else { (*input as usize) < self.moves.keys().len() })
                && learned.contains(*symbol)
                && (0..HISTORY).all(|part| (history[part] == ANY) == (part >= HISTORY_USED[writer]))
        };
        self.moves.keys().iter().all(|key| CLASSES.contains(&key[0]) && !key.contains(&ANY))
            && (0..WRITERS).all(|writer| self.drawn[writer].keys().iter().all(|event| is_possible(writer, event)))
    }

    /// Sums out the contexts. Every copy counts as keeping, a swap as two substitutions and a repeat as an insertion.
    pub fn summarize(&self, counts: &mut EditCounts) {
        let mut totals = [0.0; ARCS];
        for (key, moves) in self.moves.iter() {
            add_to(&mut totals, &moves);
            if key[0] < AT_END {
                let total = |kind| FIRST.iter().map(|first| moves[first + kind]).sum::<f64>();
                let edits = &mut counts.edits[counts.support.inputs.id(key[1]) as usize];
                edits[summary::DELETE] += total(DELETE);
                edits[summary::INSERT] += total(INSERT) + moves[REPEAT];
                add_insertion(counts, key[1], moves[REPEAT]);
                add_substitution(counts, key[1], key[2], moves[SWAP]);
                add_substitution(counts, key[2], key[1], moves[SWAP]);
            }
        }
        for state in 0..OPEN.len() {
            let (moves, left) = (&totals[arcs_of(state)], if state == COPY { KEEP } else { EDIT });
            counts.transitions[left][KEEP] += moves[COPY];
            counts.transitions[left][EDIT] += moves[INSERT..].iter().sum::<f64>();
            // A stray's next move is counted as if from the edit region, so the stray itself must not be as well.
            counts.transitions[EDIT][EDIT] -= moves.get(STRAY).unwrap_or(&0.0);
        }
        counts.transitions[EDIT][EDIT] = counts.transitions[EDIT][EDIT].max(0.0);
        for (event, [count]) in self.drawn[SUBSTITUTED].iter() {
            add_substitution(counts, self.moves.keys()[event.input as usize][1], event.symbol, count);
        }
        for (event, [count]) in self.drawn[INSERTED..].iter().flat_map(Sums::iter) {
            add_insertion(counts, event.symbol, count);
        }
    }
}

fn add_insertion(counts: &mut EditCounts, output: u32, count: f64) {
    if let Some(sum) = counts.insertions.get_mut(counts.support.outputs.id(output) as usize) {
        *sum += count;
    }
}

fn add_substitution(counts: &mut EditCounts, input: u32, output: u32, count: f64) {
    if count == 0.0 {
        return;
    }
    let row = counts.support.inputs.id(input);
    if let Some(entry) = counts.support.find(row, counts.support.outputs.id(output)) {
        counts.substitutions[entry] += count;
        counts.edits[row as usize][summary::SUBSTITUTE] += count;
    }
}
