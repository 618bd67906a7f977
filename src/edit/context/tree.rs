//! Distributions that back off through ever shorter contexts.
//!
//! With c a count in a context, D the level's discount and A twice its strength,
//!
//! ```text
//! p(symbol | context) = (max(c - D, 0) + (A + sum of min(c, D)) p(symbol | shorter context)) / (sum of c + A)
//! ```
//!
//! One tree holds several such distributions, its *channels*. A *slot* is one channel in one context.

use std::ops::Range;

use super::moves::{ANY, DEPTH, Key, shortened};
use super::numbering::Numbering;
use crate::error::Result;
use crate::memory;

const NONE: u32 = u32::MAX;
/// The least weight of a shorter context. It bounds how small one arc can be, which the lattice relies on.
const LEAST_WEIGHT: f64 = 1e-9;

/// Fitting leaves out one event, but a new string has none of its like in the training data, and so needs more.
const CAUTION: f64 = 2.0;

/// What a count adds to the shorter context's. That context matters where longer ones are new, so as in Kneser-Ney
/// smoothing, many contexts with a symbol say more than one context with it many times.
pub(super) fn passed_on(count: f64) -> f64 {
    count.min(count.sqrt())
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Smoothing {
    pub discount: f64,
    pub strength: f64,
}

/// One channel's smoothing, by the length of the context.
pub(crate) type Levels = [Smoothing; DEPTH + 1];

/// A count in the longest context that its channel uses. A tree is rebuilt from these and its smoothing.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Leaf {
    pub key: Key,
    pub channel: u32,
    pub symbol: u32,
    pub count: f64,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Context {
    pub parent: u32,
    pub depth: u8,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    pub slot: u32,
    pub symbol: u32,
    /// The same symbol's entry in the shorter context.
    parent: u32,
    /// The slot's next entry.
    next: u32,
    pub count: f64,
    /// The part of its probability that does not come from the shorter context.
    pub share: f64,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Slot {
    first: u32,
    pub channel: u8,
    pub depth: u8,
    pub total: f64,
    /// Of the shorter context.
    pub weight: f64,
}

/// Contexts and entries come after their parents. Context 0 is the empty one.
#[derive(Debug)]
pub(crate) struct Tree {
    /// The lengths of context that each channel uses.
    pub(super) depths: &'static [Range<usize>],
    pub(super) keys: Numbering<Key>,
    pub(super) contexts: Vec<Context>,
    pub(super) slots: Vec<Slot>,
    pub(super) entries: Vec<Entry>,
    entry_ids: Numbering<[u32; 2]>,
    pub smoothing: Vec<Levels>,
}

impl Tree {
    pub(super) fn new(depths: &'static [Range<usize>], smoothing: Vec<Levels>) -> Result<Self> {
        let (keys, entry_ids) = Default::default();
        let (contexts, slots, entries) = Default::default();
        let mut tree = Self { depths, keys, contexts, slots, entries, entry_ids, smoothing };
        tree.add_context([ANY; DEPTH], 0).map(|_| tree)
    }

    /// The context of the first `depth` parts of a key, which is added if it is new.
    pub(super) fn add_context(&mut self, key: Key, depth: usize) -> Result<u32> {
        let key = shortened(key, depth);
        if let Some(context) = self.keys.get(&key) {
            return Ok(context);
        }
        let parent = if depth == 0 { NONE } else { self.add_context(key, depth - 1)? };
        let depth = depth as u8;
        memory::push(&mut self.contexts, Context { parent, depth })?;
        for channel in 0..self.depths.len() as u8 {
            memory::push(&mut self.slots, Slot { first: NONE, channel, depth, total: 0.0, weight: 1.0 })?;
        }
        Numbering::<Key>::check_room(self.slots.len())?;
        self.keys.add(key)
    }

    /// The longest context that a channel uses for a key.
    pub(super) fn add_leaf_context(&mut self, key: Key, channel: usize) -> Result<u32> {
        self.add_context(key, self.depths[channel].end - 1)
    }

    /// Adds to a count in a leaf context, and returns its entry.
    pub(super) fn add(&mut self, context: u32, channel: usize, symbol: u32, count: f64) -> Result<u32> {
        let entry = self.add_entry(context, channel, symbol)?;
        self.entries[entry as usize].count += count;
        Ok(entry)
    }

    fn add_entry(&mut self, context: u32, channel: usize, symbol: u32) -> Result<u32> {
        let slot = self.slot(context, channel) as u32;
        if let Some(entry) = self.entry_ids.get(&[slot, symbol]) {
            return Ok(entry);
        }
        let Context { parent, depth } = self.contexts[context as usize];
        let is_shortest = usize::from(depth) == self.depths[channel].start;
        let parent = if is_shortest { NONE } else { self.add_entry(parent, channel, symbol)? };
        let entry = self.entry_ids.add([slot, symbol])?;
        let next = std::mem::replace(&mut self.slots[slot as usize].first, entry);
        memory::push(&mut self.entries, Entry { slot, symbol, parent, next, count: 0.0, share: 0.0 }).map(|()| entry)
    }

    /// Once every leaf is in, gives their counts to the shorter contexts.
    pub(super) fn sum_counts(&mut self) {
        for index in (0..self.entries.len()).rev() {
            let Entry { slot, parent, count, .. } = self.entries[index];
            self.slots[slot as usize].total += count;
            if let Some(parent) = self.entries.get_mut(parent as usize) {
                parent.count += passed_on(count);
            }
        }
    }

    /// Turns the summed counts into probabilities.
    pub(super) fn smooth(&mut self) {
        for slot in self.slots.iter_mut().filter(|slot| slot.first != NONE) {
            let Smoothing { discount, strength } = self.smoothing[usize::from(slot.channel)][usize::from(slot.depth)];
            let mut spare = (CAUTION * strength).max(slot.total * LEAST_WEIGHT);
            let (scale, mut next) = (1.0 / (slot.total + spare), slot.first);
            while let Some(entry) = self.entries.get_mut(next as usize) {
                entry.share = (entry.count - discount).max(0.0) * scale;
                (spare, next) = (spare + entry.count.min(discount), entry.next);
            }
            slot.weight = spare * scale;
        }
    }

    pub fn leaves(&self) -> impl Iterator<Item = Leaf> + Clone {
        self.entries.iter().filter_map(|&Entry { slot, symbol, count, .. }| {
            let Slot { channel, depth, .. } = self.slots[slot as usize];
            let key = self.keys.keys()[slot as usize / self.depths.len()];
            let is_leaf = usize::from(depth) + 1 == self.depths[usize::from(channel)].end;
            is_leaf.then_some(Leaf { key, channel: channel.into(), symbol, count })
        })
    }

    /// The longest context of a key that training has seen.
    #[inline(always)]
    pub(super) fn find(&self, key: Key) -> u32 {
        self.keys.get(&key).unwrap_or_else(|| self.find_shorter(key))
    }

    fn find_shorter(&self, key: Key) -> u32 {
        let depth = key.iter().take_while(|&&part| part != ANY).count();
        (1..depth).rev().find_map(|depth| self.keys.get(&shortened(key, depth))).unwrap_or(0)
    }

    #[inline(always)]
    pub(super) fn slot(&self, context: u32, channel: usize) -> usize {
        context as usize * self.depths.len() + channel
    }

    pub(super) fn entries_of(&self, context: u32, channel: usize) -> impl Iterator<Item = &Entry> {
        let first = self.entries.get(self.slots[self.slot(context, channel)].first as usize);
        std::iter::successors(first, |entry| self.entries.get(entry.next as usize))
    }

    /// An entry, and then its symbol's entry in each shorter context.
    pub(super) fn lineage(&self, entry: u32) -> impl Iterator<Item = &Entry> {
        std::iter::successors(self.entries.get(entry as usize), |entry| self.entries.get(entry.parent as usize))
    }

    /// A symbol's probability, less what comes from below the tree.
    pub(super) fn own_share(&self, context: u32, channel: usize, symbol: u32) -> f64 {
        self.share_and_presence(context, channel, symbol).0
    }

    /// A symbol that a context lacks is in no longer one, which spares most lookups.
    fn share_and_presence(&self, context: u32, channel: usize, symbol: u32) -> (f64, bool) {
        let Context { parent, depth } = self.contexts[context as usize];
        let is_shortest = usize::from(depth) <= self.depths[channel].start;
        let (shorter, present) =
            if is_shortest { (0.0, true) } else { self.share_and_presence(parent, channel, symbol) };
        let slot = self.slot(context, channel);
        let entry = if present { self.entry_ids.get(&[slot as u32, symbol]) } else { None };
        let share = entry.map_or(0.0, |entry| self.entries[entry as usize].share);
        (shorter * self.slots[slot].weight + share, entry.is_some())
    }

    /// Draws a symbol, or `None` if it is to come from below the tree.
    pub(super) fn draw(&self, mut context: u32, channel: usize, uniform: &mut impl FnMut() -> f64) -> Option<u32> {
        while context != NONE {
            let mut point = uniform() - self.slots[self.slot(context, channel)].weight;
            if point >= 0.0 {
                for entry in self.entries_of(context, channel) {
                    point -= entry.share;
                    if point < 0.0 {
                        return Some(entry.symbol);
                    }
                }
            }
            context = self.contexts[context as usize].parent;
        }
        None
    }
}
