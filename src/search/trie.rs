//! Radix tries of candidates, each for one length. Knowing how many symbols are left makes a bound much tighter.

use std::ops::Range;

use super::candidates::Candidates;
use crate::edit::support::SymbolSet;
use crate::error::Result;
use crate::memory;

/// Bounds take memory in proportion to the product of two lengths, so longer strings are scored without them.
pub(super) const LONGEST: usize = 1000;
/// Each root holds at most about this share of the entries, so that a search can change its method as it goes.
const ROOT_SHARE: u32 = 32;
/// This many nodes can be read from any node on, so that a few children are copied without counting them.
pub(super) const FEW: usize = 4;

/// A run of symbols that some entries share. A walk shortens its own copy as it reads them.
#[derive(Clone, Copy, Default)]
pub(super) struct Node {
    /// Where the run's symbols after the first lie in [`Trie::rests`].
    pub rest: u32,
    /// The first child, or for a leaf its entry.
    pub first: u32,
    /// The largest weight below, as a share of the largest of all. It is never rounded to 0.
    pub weight: f32,
    /// The first symbol of the run, as an id in [`Trie::alphabet`].
    pub symbol: u16,
    pub children: u16,
    pub rest_length: u16,
    /// How many symbols each entry below has after the first of the run.
    pub remaining: u16,
}

/// The trie of some entries of one length. Its node's first symbol stands for the start of the string.
pub(super) struct Root {
    pub node: Node,
    pub entries: Range<u32>,
}

pub(super) struct Trie {
    pub nodes: Vec<Node>,
    pub rests: Vec<u16>,
    /// From the shortest entries to the longest.
    pub roots: Vec<Root>,
    pub alphabet: SymbolSet,
    pub symbol_count: usize,
    /// The entries that are not in it: those that are too long, or all of them if ids cannot number their symbols.
    pub left_out: Range<u32>,
}

impl Trie {
    /// Leaves out every entry unless it is `wanted`.
    pub fn new(candidates: &Candidates, wanted: bool) -> Result<Self> {
        let (count, length) = (candidates.entry_count(), |entry| candidates.string(entry).len());
        let short = partition_point(0..if wanted { count } else { 0 }, |entry| length(entry) <= LONGEST);
        let alphabet = SymbolSet::of((0..short).map(|entry| candidates.string(entry)))?;
        let held = if alphabet.len() <= u16::MAX.into() { short } else { 0 };
        let (nodes, rests, roots) = (Vec::new(), Vec::new(), Vec::new());
        let mut trie = Self { nodes, rests, roots, alphabet, symbol_count: 0, left_out: held..count };
        let mut start = 0;
        while start < held {
            let most = held.min(start + (held / ROOT_SHARE).max(16));
            let end = partition_point(start..most, |entry| length(entry) == length(start));
            let node = trie.build(candidates, start..end)?;
            memory::push(&mut trie.roots, Root { node, entries: start..end })?;
            trie.symbol_count += (start..end).len() * length(start);
            start = end;
        }
        let padded = trie.nodes.len() + FEW;
        memory::grow(&mut trie.nodes, padded, Node::default())?;
        memory::push(&mut trie.rests, 0).map(|()| trie)
    }

    pub fn longest(&self) -> usize {
        self.roots.last().map_or(0, |root| root.node.remaining.into())
    }

    /// Lays out one trie breadth first, which is the order that a walk reads it in, and returns its top node.
    fn build(&mut self, candidates: &Candidates, entries: Range<u32>) -> Result<Node> {
        let top = self.nodes.len();
        // The entries of each node, and how many symbols they are known to share.
        let mut queue = vec![(entries, 0usize)];
        while let Some((entries, depth)) = queue.get(self.nodes.len() - top).cloned() {
            let (first, last) = (candidates.string(entries.start), candidates.string(entries.end - 1));
            let shared = first[depth..].iter().zip(&last[depth..]).take_while(|(a, b)| a == b).count();
            let mut node = Node {
                symbol: depth.checked_sub(1).map_or(0, |before| self.alphabet.id(first[before]) as u16),
                rest: self.rests.len() as u32,
                rest_length: shared as u16,
                remaining: (first.len() - depth) as u16,
                first: (top + queue.len()) as u32,
                children: 0,
                weight: f32::MIN_POSITIVE,
            };
            memory::reserve(&mut self.rests, shared)?;
            self.rests.extend(first[depth..][..shared].iter().map(|&symbol| self.alphabet.id(symbol) as u16));
            let (symbol, mut start) = (|entry| candidates.string(entry)[depth + shared], entries.start);
            if entries.len() == 1 {
                let share = (candidates.best_log_weight(start) - candidates.largest_log_weight).exp();
                (node.first, node.weight, start) = (start, node.weight.max(share as f32), entries.end);
            }
            while start < entries.end {
                let end = partition_point(start + 1..entries.end, |entry| symbol(entry) == symbol(start));
                memory::push(&mut queue, (start..end, depth + shared + 1))?;
                (start, node.children) = (end, node.children + 1);
            }
            memory::push(&mut self.nodes, node)?;
        }
        for parent in (top..self.nodes.len()).rev() {
            let Node { first, children, weight, .. } = self.nodes[parent];
            let weights = (first..first + u32::from(children)).map(|child| self.nodes[child as usize].weight);
            self.nodes[parent].weight = weights.fold(weight, f32::max);
        }
        Ok(self.nodes[top])
    }
}

/// The first number of the range for which `holds` is false, given that it is false from there on.
fn partition_point(mut range: Range<u32>, holds: impl Fn(u32) -> bool) -> u32 {
    while !range.is_empty() {
        let middle = range.start + (range.end - range.start) / 2;
        range = if holds(middle) { middle + 1..range.end } else { range.start..middle };
    }
    range.start
}
