//! The best distinct label sequences.
//!
//! A prefix of labels stands for the best score of a path with those labels to each state. The best completion from
//! each state is known exactly, so the search never wastes a step: it takes the best prefix that is waiting, follows
//! it to the end, and leaves the labels that it passed over to wait in turn.

use super::features::Instance;
use super::stream::Stream;
use super::workspace::Workspace;
use crate::chain::scores::ScoreSource;
use crate::error::{Result, require};
use crate::memory::{self, row, row_mut};
use crate::order::{descending, order_by};
use crate::parallel::Pulse;

/// The most label sequences that one call finds.
pub const MAX_N_BEST: usize = 10_000;

/// A label for each token.
#[derive(Clone, Debug, PartialEq)]
pub struct Labelling {
    /// The labels.
    pub labels: Vec<u32>,
    /// The log-probability of the best path that has them. With one start state, that is usually the only path.
    pub log_prob: f64,
}

/// The first `length` labels of a result, and then another.
#[derive(Clone, Copy)]
struct Branch {
    score: f64,
    result: usize,
    length: usize,
    label: u32,
}

/// States with the best score of a path to each.
type Frontier = Vec<(u32, f64)>;

impl Instance<'_> {
    pub fn n_best(&self, workspace: &mut Workspace, count: usize, pulse: &mut Pulse) -> Result<Vec<Labelling>> {
        require!((1..=MAX_N_BEST).contains(&count), "count is {count}; it must be from 1 to {MAX_N_BEST}");
        let layout = self.layout;
        let (states, length, arcs) = (layout.grid.states, self.length(), &layout.structure.arcs);
        let stream = Stream::centred(*self, &mut workspace.scores, &mut workspace.columns)?;
        let log_z = workspace.sweeper.run(self.level, &stream, None, pulse)?.log_z;

        let (mut initial, mut last) = (memory::filled(states, 0.0)?, memory::filled(states, 0.0)?);
        stream.state_scores(0, &mut initial)?;
        if length > 0 {
            stream.state_scores(length, &mut last)?;
        }
        let mut completions = memory::zeros(length + 1, states)?;
        row_mut(&mut completions, length).copy_from_slice(&last);
        for token in (0..length).rev() {
            row_mut(&mut completions, token).fill(f64::NEG_INFINITY);
            stream.with_row(token, |scores| {
                for (index, arc) in arcs.iter().enumerate() {
                    let score = stream.arc_score(scores, index) + completions[[token + 1, arc.target as usize]];
                    let best = &mut completions[[token, arc.source as usize]];
                    *best = best.max(score);
                }
            });
            pulse.advance(arcs.len())?;
        }

        let (mut results, mut waiting) = (Vec::<Labelling>::new(), Vec::<Branch>::new());
        let (mut labels, mut frontier, mut moves) = (Vec::new(), Frontier::new(), Vec::new());
        loop {
            // `labels` holds the prefix to follow. Branches off it were left by the result that it came from.
            let given = labels.len();
            memory::reserve(&mut labels, length - given)?;
            frontier.clear();
            memory::reserve(&mut frontier, states)?;
            frontier.extend((0..).zip(initial.iter().copied()).filter(|(_, weight)| *weight > f64::NEG_INFINITY));
            for token in 0..length {
                self.list_moves(&stream, token, &frontier, labels.get(token).copied(), &mut moves)?;
                if token >= given {
                    let (after, first) = (row(&completions, token + 1), waiting.len());
                    for group in moves.chunk_by(|left, right| left.0 == right.0) {
                        let totals = group.iter().map(|&(_, target, score)| score + after[target as usize]);
                        let score = totals.fold(f64::NEG_INFINITY, f64::max);
                        if score > f64::NEG_INFINITY {
                            memory::push(
                                &mut waiting,
                                Branch { score, result: results.len(), length: token, label: group[0].0 },
                            )?;
                        }
                    }
                    labels.extend(take_best(&mut waiting, first).map(|branch| branch.label));
                    prune(&mut waiting, count - results.len())?;
                }
                frontier.clear();
                for group in moves.chunk_by(|left, right| (left.0, left.1) == (right.0, right.1)) {
                    if group[0].0 == labels[token] {
                        frontier
                            .push((group[0].1, group.iter().map(|entry| entry.2).fold(f64::NEG_INFINITY, f64::max)));
                    }
                }
                pulse.advance(10 * moves.len())?;
            }
            let best =
                frontier.iter().map(|&(state, score)| score + last[state as usize]).fold(f64::NEG_INFINITY, f64::max);
            // Rounding must not put a result above the one before it.
            let ceiling = results.last().map_or(0.0, |before| before.log_prob);
            memory::push(&mut results, Labelling { labels, log_prob: (best - log_z).min(ceiling) })?;
            let Some(next) = take_best(&mut waiting, 0).filter(|_| results.len() < count) else { return Ok(results) };
            labels = memory::collect(results[next.result].labels[..next.length].iter().copied().chain([next.label]))?;
        }
    }

    /// Lists the label, target and score of each way on from the frontier, in order. `only` keeps it to one label.
    fn list_moves(
        &self,
        stream: &Stream,
        token: usize,
        frontier: &Frontier,
        only: Option<u32>,
        moves: &mut Vec<(u32, u32, f64)>,
    ) -> Result<()> {
        let layout = self.layout;
        moves.clear();
        memory::reserve(moves, layout.arcs.len())?;
        stream.with_row(token, |scores| {
            for &(state, before) in frontier {
                for index in layout.leaving(state).iter().map(|&arc| arc as usize) {
                    let arc = layout.structure.arcs[index];
                    if only.is_none_or(|label| label == arc.label) {
                        moves.push((arc.label, arc.target, before + stream.arc_score(scores, index)));
                    }
                }
            }
        });
        // One state's arcs are usually in order already.
        if !moves.is_sorted_by_key(|&(label, target, _)| (label, target)) {
            let order = order_by(moves.len(), &|index| [moves[index].0, moves[index].1, 0])?;
            *moves = memory::collect(order.iter().map(|&index| moves[index as usize]))?;
        }
        Ok(())
    }
}

/// Removes the best branch from `first` on; the earliest, on a tie.
fn take_best(waiting: &mut Vec<Branch>, first: usize) -> Option<Branch> {
    let best = (first..waiting.len()).min_by(|&left, &right| waiting[right].score.total_cmp(&waiting[left].score))?;
    Some(waiting.swap_remove(best))
}

/// Each branch leads to a result, so only the best `wanted` can matter.
fn prune(waiting: &mut Vec<Branch>, wanted: usize) -> Result<()> {
    if waiting.len() > 2 * wanted {
        let order = order_by(waiting.len(), &|index| descending(waiting[index].score))?;
        *waiting = memory::collect(order[..wanted].iter().map(|&index| waiting[index as usize]))?;
    }
    Ok(())
}
