//! The context model's two trees, and the M-step that estimates them.

use std::ops::Range;

use super::counts::{ContextCounts, Written};
use super::fit::{DISCOUNTS, Fitter, STRENGTHS, Trial, sampled};
use super::moves::*;
use super::tree::{Leaf, Levels, Smoothing, Tree};
use crate::edit::alphabet::Alphabet;
use crate::edit::counts::MAX_COUNT;
use crate::edit::support::SymbolSet;
use crate::error::{Result, require};
use crate::memory;

/// The input tree has a channel for each state's moves, and from here on one for each writer that sees the input.
pub(super) const INPUT_WRITERS: usize = OPEN.len();
const INPUT_DEPTHS: [Range<usize>; 7] = [0..5, 0..5, 0..5, 0..5, 0..5, 2..5, 2..5];
/// The output tree has a channel for each writer.
pub(super) const OUTPUT_DEPTHS: [Range<usize>; WRITERS] = [0..3, 0..4, 0..4];

const UNFITTED: Levels = [Smoothing { discount: 0.7, strength: 4.0 }; DEPTH + 1];
/// A move's count in one context is dropped below this.
const LEAST_COUNT: f64 = 0.01;

#[derive(Debug)]
pub(crate) struct ContextParameters {
    /// By [`input_key`].
    pub inputs: Tree,
    /// By [`output_key`]. A writer's channel in the input tree backs off to its channel here.
    pub outputs: Tree,
}

impl ContextParameters {
    pub(in crate::edit) fn untrained() -> Result<Self> {
        Self::empty(vec![UNFITTED; INPUT_DEPTHS.len()], vec![UNFITTED; WRITERS])
    }

    fn empty(input_smoothing: Vec<Levels>, output_smoothing: Vec<Levels>) -> Result<Self> {
        let mut inputs = Tree::new(&INPUT_DEPTHS, input_smoothing)?;
        // These always exist, since they decide which moves are possible.
        for class in [SINGLE, DOUBLED, AT_END, NULL_INPUT] {
            inputs.add_context([class; DEPTH], 1)?;
        }
        Ok(Self { inputs, outputs: Tree::new(&OUTPUT_DEPTHS, output_smoothing)? })
    }

    /// Rebuilds the two trees from parts that come from outside. `learned` holds the symbols that they may write.
    pub fn checked(
        [inputs, outputs]: [(Vec<Levels>, Vec<Leaf>); 2],
        alphabet: &Alphabet,
        learned: &SymbolSet,
    ) -> Result<Self> {
        let in_range = |level: &Smoothing| DISCOUNTS.contains(&level.discount) && STRENGTHS.contains(&level.strength);
        require!(
            [inputs.0.len(), outputs.0.len()] == [INPUT_DEPTHS.len(), WRITERS]
                && inputs.0.iter().chain(&outputs.0).flatten().all(in_range),
            "the smoothing is out of range"
        );
        let mut parameters = Self::empty(inputs.0, outputs.0)?;
        for (tree, leaves, states) in
            [(&mut parameters.inputs, inputs.1, &OPEN[..]), (&mut parameters.outputs, outputs.1, &[])]
        {
            for Leaf { key, channel, symbol, count } in leaves {
                let channel = channel as usize;
                let is_known = match states.get(channel) {
                    Some(&open) => (symbol as usize) < open,
                    None => learned.id(symbol) < learned.len() as u32 && !alphabet.copy_only().contains(&symbol),
                };
                let is_whole = tree.depths.get(channel).is_some_and(|depths| !key[..depths.end - 1].contains(&ANY));
                // A leaf is a sum of counts, so it can pass their limit.
                require!(is_known && is_whole && (0.0..=MAX_COUNT * 1e10).contains(&count), "a count is out of range");
                let context = tree.add_leaf_context(key, channel)?;
                tree.add(context, channel, symbol, count)?;
            }
            tree.sum_counts();
            tree.smooth();
        }
        Ok(parameters)
    }

    /// The M-step. The smoothing starts from where the last step left it.
    pub(in crate::edit) fn estimate(&self, counts: &ContextCounts, alphabet: &Alphabet) -> Result<Self> {
        let mut next = Self::empty(self.inputs.smoothing.clone(), self.outputs.smoothing.clone())?;
        let (moves, written) = (next.add_moves(counts)?, next.add_written(counts, alphabet)?);
        let [inputs, outputs] = [&mut next.inputs, &mut next.outputs];
        inputs.sum_counts();
        outputs.sum_counts();
        let mut fitter = Fitter::new([inputs, outputs])?;
        for (state, trials) in moves.iter().enumerate() {
            fitter.fit([Some(state), None], trials)?;
        }
        for (writer, trials) in written.iter().enumerate() {
            fitter.fit([(writer != UNRELATED).then_some(INPUT_WRITERS + writer), Some(writer)], trials)?;
        }
        next.inputs.smooth();
        next.outputs.smooth();
        Ok(next)
    }

    /// Returns each state's sample.
    fn add_moves(&mut self, counts: &ContextCounts) -> Result<[Vec<Trial>; OPEN.len()]> {
        let (mut totals, mut trials) = ([0.0; ARCS], <[Vec<Trial>; OPEN.len()]>::default());
        counts.moves().for_each(|(_, moves)| crate::edit::counts::add_to(&mut totals, &moves));
        let totals: [f64; OPEN.len()] = std::array::from_fn(|state| totals[FIRST[state]..][..OPEN[state]].iter().sum());
        for (key, moves) in counts.moves() {
            // A context without counts would not be saved, so it is not made.
            if moves.iter().all(|&count| count < LEAST_COUNT) {
                continue;
            }
            let context = self.inputs.add_context(key, DEPTH)?;
            for (state, trials) in trials.iter_mut().enumerate() {
                for (kind, arc) in (0..).zip(FIRST[state]..FIRST[state] + OPEN[state]) {
                    let count = moves[arc];
                    if count < LEAST_COUNT {
                        continue;
                    }
                    let entries = [Some(self.inputs.add(context, state, kind, count)?), None];
                    if let Some(weight) = sampled(key.into_iter().chain([arc as u32]), count, totals[state]) {
                        memory::push(trials, Trial { entries, base: PRIOR[arc], count, weight })?;
                    }
                }
            }
        }
        Ok(trials)
    }

    /// Returns each writer's sample.
    fn add_written(&mut self, counts: &ContextCounts, alphabet: &Alphabet) -> Result<[Vec<Trial>; WRITERS]> {
        let (mut totals, mut trials) = ([0.0; WRITERS], <[Vec<Trial>; WRITERS]>::default());
        counts.written().for_each(|(event, count)| totals[event.writer as usize] += count);
        for (Written { input, history: [a, b, c], writer, symbol }, count) in counts.written() {
            // Counts from a model with a larger output alphabet can hold what this one cannot draw.
            if alphabet.copy_only().contains(&symbol) {
                continue;
            }
            let add = |tree: &mut Tree, key, channel| {
                let context = tree.add_leaf_context(key, channel)?;
                tree.add(context, channel, symbol, count)
            };
            let writer = writer as usize;
            let by_input = (writer != UNRELATED).then(|| add(&mut self.inputs, input, INPUT_WRITERS + writer));
            let entries = [by_input.transpose()?, Some(add(&mut self.outputs, [a, b, c, ANY], writer)?)];
            if let Some(weight) = sampled(input.into_iter().chain([a, b, c, symbol]), count, totals[writer]) {
                memory::push(&mut trials[writer], Trial { entries, base: alphabet.uniform(), count, weight })?;
            }
        }
        Ok(trials)
    }
}

impl Written {
    /// Leaves out the parts of the contexts that the writer does not use.
    #[inline]
    pub fn new(writer: usize, input: Key, history: Key, symbol: u32) -> Self {
        let [a, b, c, _] = shortened(history, OUTPUT_DEPTHS[writer].end - 1);
        let input = if writer == UNRELATED { [ANY; DEPTH] } else { input };
        Self { input, history: [a, b, c], writer: writer as u32, symbol }
    }
}

impl ContextCounts {
    /// For counts that come from outside. `learned` holds the symbols that they may write.
    pub fn is_well_formed(&self, learned: &SymbolSet) -> bool {
        let is_possible = |event: Written| {
            let writer = event.writer as usize;
            writer < WRITERS
                && learned.id(event.symbol) < learned.len() as u32
                && !event.history[..OUTPUT_DEPTHS[writer].end - 1].contains(&ANY)
                && (writer == UNRELATED || !event.input.contains(&ANY))
        };
        self.moves().all(|(key, _)| !key.contains(&ANY)) && self.written().all(|(event, _)| is_possible(event))
    }
}
