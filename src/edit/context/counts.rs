//! The context model's expected counts. They are plain sums keyed by symbols, so those of any shards merge.

use super::moves::*;
use super::numbering::{Numbering, Packed};
use crate::edit::counts::{self as summary, EDIT, EditCounts, KEEP, MAX_COUNT, add_to};
use crate::error::Result;
use crate::memory;

/// A symbol that was drawn, with all that its probability depends on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Written {
    pub input: Key,
    pub history: [u32; 3],
    pub writer: u32,
    pub symbol: u32,
}

impl Packed for Written {
    type Words = ((u64, u64), (u64, u64), u32);

    #[inline(always)]
    fn words(&self) -> Self::Words {
        let [a, b, c] = self.history;
        (self.input.words(), [a, b, c, self.symbol].words(), self.writer)
    }
}

/// What one task of an E-step found, with repeats.
#[derive(Default)]
pub(crate) struct Events {
    pub log_likelihood: f64,
    pub moves: Vec<(Key, [f64; ARCS])>,
    pub written: Vec<(Written, f64)>,
}

#[derive(Debug, Default)]
pub(crate) struct ContextCounts {
    keys: Numbering<Key>,
    moves: Vec<[f64; ARCS]>,
    events: Numbering<Written>,
    written: Vec<f64>,
}

impl ContextCounts {
    pub fn moves(&self) -> impl ExactSizeIterator<Item = (Key, [f64; ARCS])> + Clone {
        self.keys.keys().iter().copied().zip(self.moves.iter().copied())
    }

    pub fn written(&self) -> impl Iterator<Item = (Written, f64)> {
        self.events.keys().iter().copied().zip(self.written.iter().copied())
    }

    pub fn add(
        &mut self,
        moves: impl ExactSizeIterator<Item = (Key, [f64; ARCS])> + Clone,
        written: impl IntoIterator<Item = (Written, f64)>,
    ) -> Result<()> {
        // Looking them all up first lets the cache misses of the sums overlap.
        let ids = memory::try_collect(moves.clone().map(|(key, _)| self.keys.add(key)))?;
        memory::grow(&mut self.moves, self.keys.keys().len(), [0.0; ARCS])?;
        moves.zip(ids).for_each(|((_, counts), id)| add_to(&mut self.moves[id as usize], &counts));
        for (event, count) in written {
            let id = self.events.add(event)? as usize;
            memory::grow(&mut self.written, id + 1, 0.0)?;
            self.written[id] += count;
        }
        Ok(())
    }

    pub fn is_in_range(&self) -> bool {
        self.moves.as_flattened().iter().chain(&self.written).all(|count| (0.0..=MAX_COUNT).contains(count))
    }

    /// Sums out the contexts. Every copy counts as keeping, a swap as two substitutions and a repeat as an insertion.
    pub fn summarize(&self, counts: &mut EditCounts) {
        for (key, moves) in self.moves() {
            for (state, (&first, &open)) in FIRST.iter().zip(&OPEN).enumerate() {
                let (moves, left) = (&moves[first..first + open], if state == COPY { KEEP } else { EDIT });
                counts.transitions[left][KEEP] += moves[COPY];
                counts.transitions[left][EDIT] += moves[INSERT..].iter().sum::<f64>();
                // A stray's next move is counted as if from the edit region, so the stray itself must not be as well.
                counts.transitions[EDIT][EDIT] -= moves.get(STRAY).unwrap_or(&0.0);
            }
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
        counts.transitions[EDIT][EDIT] = counts.transitions[EDIT][EDIT].max(0.0);
        for (event, count) in self.written() {
            if event.writer as usize == SUBSTITUTED {
                add_substitution(counts, event.input[1], event.symbol, count);
            } else {
                add_insertion(counts, event.symbol, count);
            }
        }
    }
}

fn add_insertion(counts: &mut EditCounts, output: u32, count: f64) {
    if let Some(sum) = counts.insertions.get_mut(counts.support.outputs.id(output) as usize) {
        *sum += count;
    }
}

fn add_substitution(counts: &mut EditCounts, input: u32, output: u32, count: f64) {
    let row = counts.support.inputs.id(input);
    if let Some(entry) = counts.support.find(row, counts.support.outputs.id(output)) {
        counts.substitutions[entry] += count;
        counts.edits[row as usize][summary::SUBSTITUTE] += count;
    }
}
