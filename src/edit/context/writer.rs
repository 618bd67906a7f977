//! The M-step's counts of the symbols that one writer drew, in each context of one trie.

use super::numbering::Numbering;
use super::parameters::Share;
use super::smoothing::{Smoothing, Summary, passed_on};
use super::trie::Trie;
use crate::error::Result;
use crate::memory;
use crate::order::ordered;

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Entry {
    count: f64,
    /// The same symbol's entry in the shorter context. It comes earlier.
    parent: u32,
}

pub(super) struct WriterCounts<'a> {
    trie: &'a Trie,
    /// The length of the shortest context that the writer uses.
    shortest: usize,
    /// Each entry's context and symbol.
    ids: Numbering<[u32; 2]>,
    entries: Vec<Entry>,
    /// By context.
    summaries: Vec<Summary>,
}

impl<'a> WriterCounts<'a> {
    pub fn new(trie: &'a Trie, shortest: usize) -> Self {
        Self { trie, shortest, ids: Numbering::default(), entries: Vec::new(), summaries: Vec::new() }
    }

    /// Adds to a count in a longest context, and returns its entry.
    #[inline]
    pub fn add(&mut self, context: u32, symbol: u32, count: f64) -> Result<u32> {
        let entry = self.ids.get(&[context, symbol]).map_or_else(|| self.new_entry(context, symbol), Ok)?;
        self.entries[entry as usize].count += count;
        Ok(entry)
    }

    fn new_entry(&mut self, context: u32, symbol: u32) -> Result<u32> {
        let shorter = self.trie.parent(context).filter(|_| self.trie.depth(context) > self.shortest);
        let parent = shorter.map_or(Ok(NONE), |shorter| self.add(shorter, symbol, 0.0))?;
        memory::push(&mut self.entries, Entry { count: 0.0, parent })?;
        self.ids.add([context, symbol])
    }

    /// Once every count is in, gives them to the shorter contexts. Here and below, `levels` start from the shortest.
    pub fn sum(&mut self, levels: &[Smoothing]) -> Result<()> {
        self.summaries = memory::filled(self.trie.len(), Summary::default())?;
        for (index, &[context, _]) in self.ids.keys().iter().enumerate().rev() {
            let Entry { count, parent } = self.entries[index];
            self.summaries[context as usize].add(count, levels[self.trie.depth(context) - self.shortest]);
            if let Some(parent) = self.entries.get_mut(parent as usize) {
                parent.count += passed_on(count);
            }
        }
        Ok(())
    }

    /// An entry's count and context, and then those of each shorter context.
    pub fn lineage(&self, entry: u32, levels: &[Smoothing]) -> impl Iterator<Item = (f64, Summary, Smoothing)> {
        let entries = std::iter::successors(Some(entry), |&entry| Some(self.entries.get(entry as usize)?.parent));
        entries.zip(levels.iter().rev()).map(|(entry, &smoothing)| {
            let context = self.ids.keys()[entry as usize][0];
            (self.entries[entry as usize].count, self.summaries[context as usize], smoothing)
        })
    }

    /// In order. A longest context is left out unless its shares account for `least_effect` draws.
    pub fn shares(&self, levels: &[Smoothing], least_effect: f64) -> Result<Vec<Share>> {
        let (mut shares, mut effects) = (Vec::new(), memory::filled(self.trie.len(), 0.0)?);
        for (&[context, symbol], entry) in self.ids.keys().iter().zip(&self.entries) {
            let (level, total) = (self.trie.depth(context) - self.shortest, self.summaries[context as usize].total);
            if entry.count > levels[level].discount {
                let share = levels[level].share(entry.count, total);
                effects[context as usize] += if level + 1 < levels.len() { f64::INFINITY } else { share * total };
                memory::push(&mut shares, Share { context, symbol, share })?;
            }
        }
        shares.retain(|share| effects[share.context as usize] >= least_effect);
        ordered(&shares, |share| [share.context, share.symbol, 0])
    }
}
