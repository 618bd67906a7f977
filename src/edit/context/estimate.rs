//! The context model's M-step.

use super::counts::{ContextCounts, Followed};
use super::moves::*;
use super::numbering::Numbering;
use super::parameters::{ContextParameters, FACTOR_RANGE, Factors, LEAST_MOVE, Share, Shares};
use super::smoothing::{Sample, Smoothing, Summary, identity, passed_on};
use super::trie::Trie;
use super::writer::WriterCounts;
use crate::edit::alphabet::Alphabet;
use crate::edit::counts::add_to;
use crate::error::Result;
use crate::memory;
use crate::order::ordered;

/// A longest context is kept only if it changes what is expected there by this many moves, or this many draws.
const LEAST_MOVE_EFFECT: f64 = 0.5;
const LEAST_DRAW_EFFECT: f64 = 0.3;
/// A shorter one is kept unless it changes nothing.
const NO_EFFECT: f64 = 1e-6;
/// Smaller counts of a move are mostly rounding, and are not fitted on.
const LEAST_FITTED: f64 = 0.01;
/// A factor starts out as if this many of its move had been both seen and expected.
const FACTOR_STRENGTH: f64 = 2.0;
/// A pair of symbols has factors only if it was met this many times.
const LEAST_VISITS: f64 = 0.5;

impl ContextParameters {
    pub(in crate::edit) fn untrained(alphabet: &Alphabet) -> Result<Self> {
        Self::estimate(&ContextCounts::default(), alphabet, [Smoothing::UNFITTED; LEVELS])
    }

    /// The smoothing starts from where the last step left it.
    pub(in crate::edit) fn estimate(
        counts: &ContextCounts,
        alphabet: &Alphabet,
        mut smoothing: [Smoothing; LEVELS],
    ) -> Result<Self> {
        // Every class has a context, since the class decides which moves are possible.
        let keys = counts.moves.keys().iter().copied().chain(CLASSES.map(|class| [class, BORDER, BORDER, BORDER]));
        let (inputs, contexts) = Trie::of_keys(keys, DEPTH)?;
        let mut histories = Numbering::<History>::default();
        let drawn = counts.drawn.each_ref().map(|drawn| drawn.keys().iter().map(|event| event.history));
        let drawn =
            memory::try_collect(drawn.into_iter().map(|all| memory::try_collect(all.map(|key| histories.add(key)))))?;
        let (outputs, last_two) = Trie::of_keys(histories.keys().iter().map(|&[a, b]| [a, b, ANY, ANY]), HISTORY)?;

        let (move_levels, mut levels) = smoothing.split_at_mut(MOVE_LEVELS);
        let mut moves = MoveCounts::new(&inputs, counts, &contexts)?;
        moves.fit(counts, &contexts, move_levels)?;
        let mut kept_inputs = moves.smooth(move_levels)?;
        let mut kept_outputs = memory::collect((0..outputs.len()).map(|context| context == 0))?;

        let (mut by_input, mut by_output) = (Vec::new(), Vec::new());
        for (writer, histories) in drawn.iter().enumerate() {
            let own = levels.split_off_mut(..writer_levels(writer)).expect("each writer has levels");
            let history = |event: usize| last_two[histories[event] as usize];
            let tries = (&inputs, &outputs);
            let [from_input, from_output] = draw_shares(counts, writer, tries, (&contexts, history), alphabet, own)?;
            from_input.iter().for_each(|share| kept_inputs[share.context as usize] = true);
            from_output.iter().for_each(|share| kept_outputs[share.context as usize] = true);
            by_input.extend((writer != UNRELATED).then_some(from_input));
            by_output.push(from_output);
        }

        let (kept_trie, by_input) = pruned(&inputs, &mut kept_inputs, by_input)?;
        let kept = || moves.counts.iter().zip(&kept_inputs).filter(|(_, kept)| **kept).map(|(own, _)| Moves(*own));
        let mut moves = memory::with_capacity(kept().count())?;
        moves.extend(kept());

        let (outputs, by_output) = pruned(&outputs, &mut kept_outputs, by_output)?;
        Ok(Self { inputs: kept_trie, moves, by_input, outputs, by_output, factors: factors(counts)?, smoothing })
    }
}

fn pruned<const N: usize>(trie: &Trie, is_kept: &mut [bool], writers: Vec<Vec<Share>>) -> Result<(Trie, [Shares; N])> {
    let ((trie, numbers), mut pruned) = (trie.retained(is_kept)?, std::array::from_fn(|_| Shares::default()));
    for (target, mut shares) in pruned.iter_mut().zip(writers) {
        shares.iter_mut().for_each(|share| share.context = numbers[share.context as usize]);
        *target = Shares::new(shares, &trie)?;
    }
    Ok((trie, pruned))
}

/// Fits one writer, and gives its shares in each trie. `history` gives the context of an event's last two symbols.
fn draw_shares(
    counts: &ContextCounts,
    writer: usize,
    (inputs, outputs): (&Trie, &Trie),
    (contexts, history): (&[u32], impl Fn(usize) -> u32),
    alphabet: &Alphabet,
    levels: &mut [Smoothing],
) -> Result<[Vec<Share>; 2]> {
    let (drawn, first_input_level) = (&counts.drawn[writer], HISTORY_USED[writer] + 1);
    let (mut by_input, mut by_output) = (WriterCounts::new(inputs, SHORTEST_WRITING), WriterCounts::new(outputs, 0));
    let (mut sample, mut chosen) = (Sample::new(drawn.iter().map(|(_, [count])| count).sum()), Vec::new());
    // Counts from a model with a larger output alphabet can hold what this one cannot draw.
    for (index, (event, [count])) in
        drawn.iter().enumerate().filter(|(_, (e, _))| !alphabet.copy_only().contains(&e.symbol))
    {
        let history = outputs.lineage(history(index)).nth(HISTORY - HISTORY_USED[writer]).unwrap_or(0);
        let (mut entries, mut key) = ((None, by_output.add(history, event.symbol, count)?), [ANY; DEPTH]);
        if writer != UNRELATED {
            entries.0 = Some(by_input.add(contexts[event.input as usize], event.symbol, count)?);
            key = counts.moves.keys()[event.input as usize];
        }
        if sample.takes(identity(identity(1, key), [event.history[0], event.history[1], event.symbol]), count) {
            memory::push(&mut chosen, (count, entries))?;
        }
    }
    let (output_levels, input_levels) = levels.split_at(first_input_level);
    by_input.sum(input_levels)?;
    by_output.sum(output_levels)?;
    for (count, (in_inputs, in_outputs)) in chosen {
        sample.begin(count, alphabet.uniform())?;
        in_inputs.map_or(Ok(()), |entry| sample.leave_out(count, by_input.lineage(entry, input_levels)))?;
        sample.leave_out(count, by_output.lineage(in_outputs, output_levels))?;
    }
    sample.fit(levels)?;
    let (output_levels, input_levels) = levels.split_at(first_input_level);
    Ok([by_input.shares(input_levels, LEAST_DRAW_EFFECT)?, by_output.shares(output_levels, LEAST_DRAW_EFFECT)?])
}

/// Each context's counts of the moves, which then make way for their probabilities.
struct MoveCounts<'a> {
    trie: &'a Trie,
    counts: Vec<[f64; ARCS]>,
}

impl<'a> MoveCounts<'a> {
    fn new(trie: &'a Trie, found: &ContextCounts, contexts: &[u32]) -> Result<Self> {
        let mut counts = memory::filled(trie.len(), [0.0; ARCS])?;
        found.moves.iter().zip(contexts).for_each(|((_, moves), &context)| counts[context as usize] = moves);
        for (index, &[parent, _]) in trie.links().iter().enumerate().rev() {
            let passed = counts[index + 1].map(passed_on);
            add_to(&mut counts[parent as usize], &passed);
        }
        Ok(Self { trie, counts })
    }

    fn fit(&self, found: &ContextCounts, contexts: &[u32], levels: &mut [Smoothing]) -> Result<()> {
        let mut totals = [0.0; ARCS];
        found.moves.iter().for_each(|(_, moves)| add_to(&mut totals, &moves));
        let mut samples: [_; OPEN.len()] =
            std::array::from_fn(|state| Sample::new(totals[arcs_of(state)].iter().sum()));
        for ((key, moves), &leaf) in found.moves.iter().zip(contexts) {
            let hash = identity(1, key);
            for (state, (sample, levels)) in samples.iter_mut().zip(levels.chunks(DEPTH + 1)).enumerate() {
                for arc in arcs_of(state) {
                    if !sample.takes(identity(hash, [arc as u32]), moves[arc]) || moves[arc] < LEAST_FITTED {
                        continue;
                    }
                    sample.begin(moves[arc], PRIOR[arc])?;
                    let lineage = self.trie.lineage(leaf).zip(levels.iter().rev()).map(|(context, &smoothing)| {
                        let (counts, mut summary) = (&self.counts[context as usize], Summary::default());
                        counts[arcs_of(state)].iter().for_each(|&count| summary.add(count, smoothing));
                        (counts[arc], summary, smoothing)
                    });
                    sample.leave_out(moves[arc], lineage)?;
                }
            }
        }
        samples.iter().zip(levels.chunks_mut(DEPTH + 1)).try_for_each(|(sample, levels)| sample.fit(levels))
    }

    /// Turns the counts into probabilities, and says which contexts are worth keeping for them.
    fn smooth(&mut self, levels: &[Smoothing]) -> Result<Vec<bool>> {
        let mut is_kept = memory::with_capacity(self.trie.len())?;
        for context in 0..self.trie.len() as u32 {
            let (depth, mut effect) = (self.trie.depth(context), 0.0);
            let shorter = self.trie.parent(context).map_or(PRIOR, |parent| self.counts[parent as usize]);
            let (has_ended, own) = (has_ended(self.trie, context), &mut self.counts[context as usize]);
            for state in 0..OPEN.len() {
                let (moves, shorter) = (&mut own[arcs_of(state)], &shorter[arcs_of(state)]);
                let (smoothing, total) = (levels[state * (DEPTH + 1) + depth], moves.iter().sum::<f64>());
                moves.iter_mut().for_each(|count| *count = smoothing.share(*count, total));
                let weight = 1.0 - moves.iter().sum::<f64>();
                for (p, shorter) in moves.iter_mut().zip(shorter) {
                    *p = (*p + weight * shorter).max(LEAST_MOVE);
                    effect += total * (*p - shorter).abs();
                }
                if has_ended {
                    moves.iter_mut().enumerate().filter(|(kind, _)| needs_input(*kind)).for_each(|(_, p)| *p = 0.0);
                    let left = moves.iter().sum::<f64>().min(1.0);
                    moves.iter_mut().for_each(|p| *p /= left);
                }
            }
            is_kept.push(depth <= 1 || effect >= if depth < DEPTH { NO_EFFECT } else { LEAST_MOVE_EFFECT });
        }
        Ok(is_kept)
    }
}

/// Whether the input has ended in a context.
pub(super) fn has_ended(inputs: &Trie, context: u32) -> bool {
    inputs.lineage(context).any(|context| context == 1 + AT_END || context == 1 + NULL_INPUT)
}

/// How much likelier each move was than its context alone made it, beside the same for a copy.
fn factors(counts: &ContextCounts) -> Result<Vec<Factors>> {
    let ratio = |seen: f64, expected: f64| (seen.max(0.0) + FACTOR_STRENGTH) / (expected.max(0.0) + FACTOR_STRENGTH);
    let met = counts.followed.iter().map(|(symbols, sums)| (symbols, Followed::from(sums)));
    let factors: Vec<Factors> =
        memory::collect(met.filter(|(_, sums)| sums.visits >= LEAST_VISITS).map(|(symbols, sums)| {
            let [seen, expected] = [sums.seen, sums.expected].map(|edits| sums.visits - edits.iter().sum::<f64>());
            let factor = |k: usize| ratio(sums.seen[k], sums.expected[k]) / ratio(seen, expected);
            (symbols, std::array::from_fn(|k| factor(k).clamp(*FACTOR_RANGE.start(), *FACTOR_RANGE.end())))
        }))?;
    ordered(&factors, |&([next, last], _)| [next, last, 0])
}
