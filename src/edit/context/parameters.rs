//! The context model's probabilities, as they are saved.

use std::ops::RangeInclusive;

use super::estimate::has_ended;
use super::moves::*;
use super::smoothing::{LEAST_WEIGHT, Smoothing};
use super::trie::Trie;
use crate::edit::alphabet::Alphabet;
use crate::edit::support::SymbolSet;
use crate::error::{Result, require};
use crate::memory;

/// These two and the least weight of a shorter context bound how small one arc can be, which the lattice relies on.
pub(super) const LEAST_MOVE: f64 = 1e-30;
pub(super) const FACTOR_RANGE: RangeInclusive<f64> = 1e-4..=1e4;
/// The bits of the least move, factor, weight of six levels and uniform probability, all in one step.
pub(crate) const BITS_PER_STEP: f64 = 340.0;

/// The next input symbol and the last symbol written, and what they multiply each of the [`EDITS`] by.
pub(crate) type Factors = ([u32; 2], [f64; EDITS.len()]);

/// The part of a drawn symbol's probability that does not come from the shorter context.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Share {
    pub context: u32,
    pub symbol: u32,
    pub share: f64,
}

/// One writer's shares in one trie. What a context's shares leave over is the weight of the shorter context.
#[derive(Debug, Default)]
pub(crate) struct Shares {
    all: Vec<Share>,
    /// Where each context's start, and then where the last one's end.
    starts: Vec<usize>,
}

impl Shares {
    pub fn new(all: Vec<Share>, trie: &Trie) -> Result<Self> {
        let mut starts = Vec::new();
        for (index, &Share { context, symbol, share }) in all.iter().enumerate() {
            let is_in_order = index == 0 || (all[index - 1].context, all[index - 1].symbol) < (context, symbol);
            require!(is_in_order && (context as usize) < trie.len() && share > 0.0, "a share is out of place");
            memory::grow(&mut starts, context as usize + 1, index)?;
        }
        memory::grow(&mut starts, trie.len() + 1, all.len()).map(|()| Self { all, starts })
    }

    pub fn all(&self) -> &[Share] {
        &self.all
    }

    #[inline]
    pub fn of(&self, context: u32) -> &[Share] {
        &self.all[self.starts[context as usize]..self.starts[context as usize + 1]]
    }

    #[inline]
    pub fn weight(&self, context: u32) -> f64 {
        1.0 - self.of(context).iter().map(|entry| entry.share).sum::<f64>()
    }

    /// Draws a symbol, or `None` if it is to come from below the trie.
    pub fn draw(&self, trie: &Trie, context: u32, uniform: &mut impl FnMut() -> f64) -> Option<u32> {
        trie.lineage(context).find_map(|context| {
            let mut point = uniform();
            let reached = self.of(context).iter().find(|entry| {
                point -= entry.share;
                point < 0.0
            });
            reached.map(|entry| entry.symbol)
        })
    }
}

#[derive(Debug)]
pub(crate) struct ContextParameters {
    /// By [`input_key`]. Contexts 1 to 4 are the classes.
    pub inputs: Trie,
    /// By context, before the factors.
    pub moves: Vec<Moves>,
    /// For the writers that see the input. Each backs off to its shares by output.
    pub by_input: [Shares; 2],
    /// By [`History`].
    pub outputs: Trie,
    pub by_output: [Shares; WRITERS],
    /// In order.
    pub factors: Vec<Factors>,
    /// Only the next M-step uses it.
    pub smoothing: [Smoothing; LEVELS],
}

impl ContextParameters {
    /// For parameters that come from outside. `learned` holds the symbols that they may draw.
    pub fn check(&self, alphabet: &Alphabet, learned: &SymbolSet) -> Result<()> {
        let classes = self.inputs.children(0).map(|class| self.inputs.last_part(class));
        require!(classes.eq(CLASSES) && self.moves.len() == self.inputs.len(), "the contexts and their moves disagree");
        let mut links = self.inputs.links().iter().chain(self.outputs.links());
        require!(links.all(|link| link[1] != ANY), "a context has a symbol that cannot occur");
        for (context, Moves(moves)) in (0..).zip(&self.moves) {
            let has_ended = has_ended(&self.inputs, context);
            let is_in_range = |(kind, &p)| if has_ended && needs_input(kind) { p == 0.0 } else { p >= LEAST_MOVE };
            let mut states = (0..OPEN.len()).map(|state| &moves[arcs_of(state)]);
            require!(
                states
                    .all(|moves| (moves.iter().sum::<f64>() - 1.0).abs() < 1e-9
                        && moves.iter().enumerate().all(is_in_range)),
                "the moves are not probability distributions"
            );
        }
        let by_input = self.by_input.iter().map(|shares| (shares, &self.inputs, SHORTEST_WRITING));
        for (shares, trie, shortest) in by_input.chain(self.by_output.iter().map(|shares| (shares, &self.outputs, 0))) {
            let is_drawable = |&Share { context, symbol, .. }: &Share| {
                learned.contains(symbol) && !alphabet.copy_only().contains(&symbol) && trie.depth(context) >= shortest
            };
            require!(
                shares.all.iter().all(is_drawable)
                    && (0..trie.len() as u32).all(|id| shares.weight(id) >= LEAST_WEIGHT),
                "the draws are not probability distributions"
            );
        }
        require!(
            self.factors.is_sorted_by(|a, b| a.0 < b.0)
                && self.factors.iter().flat_map(|item| &item.1).all(|factor| FACTOR_RANGE.contains(factor))
                && self.smoothing.iter().all(Smoothing::is_in_range),
            "a factor or the smoothing is out of range"
        );
        Ok(())
    }
}
