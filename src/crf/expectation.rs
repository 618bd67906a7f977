//! One sequence's log-likelihood or entropy, and its gradient.
//!
//! The log-likelihood is ln Z over the paths that agree with the labels, less ln Z over all paths. Its gradient is the
//! same difference of marginals. Labels usually leave one path once the start state is forgotten, so only a short head
//! of the sequence needs a second lattice.

use super::features::Instance;
use super::stream::{Gatherer, Stream, restrict};
use super::weights::Sums;
use super::workspace::Workspace;
use crate::chain::potentials::Tables;
use crate::chain::sweep::ChainTotals;
use crate::error::{Error, Result};
use crate::memory;
use crate::parallel::Pulse;
use crate::simd::rows::Table;

fn add(sums: &mut [f64], values: &[f64], scale: f64) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += scale * value);
}

impl Instance<'_> {
    /// Adds `scale` times the gradient to the sums. `None`, with nothing added, means that no path has the labels.
    pub fn log_likelihood(
        &self,
        workspace: &mut Workspace,
        mut sums: Option<&mut Sums>,
        scale: f64,
        pulse: &mut Pulse,
    ) -> Result<Option<f64>> {
        if self.fits()
            && let Some(value) = self.scaled_log_likelihood(workspace, sums.as_deref_mut(), scale, pulse)?
        {
            return Ok(Some(value));
        }
        let labelled = match self.stream(workspace, Term::Labelled, sums.as_deref_mut(), scale, pulse) {
            Err(Error::NoPath(_)) => return Ok(None),
            outcome => outcome?,
        };
        Ok(Some(labelled.log_z - self.stream(workspace, Term::Free, sums, -scale, pulse)?.log_z))
    }

    /// Adds `scale` times the gradient to the sums.
    pub fn entropy(
        &self,
        workspace: &mut Workspace,
        sums: Option<&mut Sums>,
        scale: f64,
        pulse: &mut Pulse,
    ) -> Result<f64> {
        if self.fits() {
            self.score(0, &mut workspace.scores, &mut workspace.columns)?;
            let tables = self.weights.tables(self.layout, &workspace.scores);
            if let Some(totals) = workspace.free.forward(self.level, &tables, true, pulse)? {
                if let Some(sums) = sums {
                    self.sweep_back(workspace, sums, scale, pulse)?;
                    let Workspace { free, slopes, columns, .. } = workspace;
                    self.finish(&free.gradient, slopes, columns, sums, scale)?;
                }
                return Ok(totals.entropy);
            }
        }
        Ok(self.stream(workspace, Term::Entropy, sums, scale, pulse)?.entropy)
    }

    /// Returns how many tokens come before the labels leave one state, and writes the arcs that the rest must take.
    /// `None` means that no path has the labels.
    fn find_tail(&self, states: &mut Vec<u32>, arcs: &mut Vec<u32>) -> Result<Option<usize>> {
        let (layout, labels) = (self.layout, self.labels());
        arcs.clear();
        if !layout.can_follow() || self.sequence.labelled < labels.len() {
            return Ok(Some(labels.len()));
        }
        memory::reserve(arcs, labels.len())?;
        states.clear();
        memory::reserve(states, layout.grid.states)?;
        let initial = (0..).zip(self.weights.ends(layout).0);
        states.extend(initial.filter(|(_, weight)| **weight > f64::NEG_INFINITY).map(|(state, _)| state));
        let mut head = 0;
        while states.len() > 1 && head < labels.len() {
            states.retain_mut(|state| layout.follow(*state, labels[head]).map(|(_, target)| *state = target).is_some());
            states.sort_unstable();
            states.dedup();
            head += 1;
        }
        let Some(mut state) = states.first().copied() else { return Ok(None) };
        for &label in &labels[head..] {
            let Some((arc, target)) = layout.follow(state, label) else { return Ok(None) };
            arcs.push(arc);
            state = target;
        }
        Ok(Some(head))
    }

    /// `None`, with nothing added, leaves the sequence to the log domain.
    fn scaled_log_likelihood(
        &self,
        workspace: &mut Workspace,
        sums: Option<&mut Sums>,
        scale: f64,
        pulse: &mut Pulse,
    ) -> Result<Option<f64>> {
        let Self { level, layout, weights, .. } = *self;
        let (slots, width, length) = (layout.slots(), layout.grid.width, self.length());
        let Some(head) = self.find_tail(&mut workspace.states, &mut workspace.arcs)? else { return Ok(None) };
        let Workspace { scores, labelled_scores, columns, free, labelled, arcs, .. } = workspace;
        self.score(0, scores, columns)?;
        let all = weights.tables(layout, scores);
        let Some(total) = free.forward(level, &all, false, pulse)? else { return Ok(None) };

        let tail = arcs.iter().zip(scores[head * slots..].chunks_exact(slots));
        let mut gold: f64 = tail.map(|(&arc, row)| weights.arc_score(layout, row, arc as usize, 0.0)).sum();
        let ends = arcs.first().zip(arcs.last());
        let ends = ends.map(|(&first, &last)| {
            (layout.arcs[first as usize].source as usize, layout.arcs[last as usize].target as usize)
        });
        gold += ends.map_or(0.0, |(first, last)| all.last[last] + if head == 0 { all.initial[first] } else { 0.0 });
        if head > 0 {
            // One more row holds the head's final weights, which are 0 if a tail follows.
            labelled_scores.fit(head * slots + width)?;
            let (rows, last) = labelled_scores.split_at_mut(head * slots);
            rows.copy_from_slice(&scores[..head * slots]);
            rows.chunks_exact_mut(slots)
                .zip(self.labels())
                .for_each(|(row, &label)| restrict(row, &layout.slot_labels, label));
            if head < length {
                last.fill(0.0)
            } else {
                last.copy_from_slice(all.last)
            }
            let Some(totals) = labelled.forward(level, &self.head_tables(labelled_scores), false, pulse)? else {
                return Ok(None);
            };
            gold += totals.log_z;
        }
        if gold == f64::NEG_INFINITY {
            return Ok(None);
        }
        let Some(sums) = sums else { return Ok(Some(gold - total.log_z)) };

        // What is gathered is the free marginals less the labelled ones, which is minus the gradient.
        self.sweep_back(workspace, sums, -scale, pulse)?;
        let Workspace { labelled_scores, slopes, columns, free, labelled, arcs, .. } = workspace;
        let states = &mut *free.marginals;
        if head > 0 {
            let arc_sums = if layout.slots_are_states { (&mut *sums.arcs, scale) } else { (&mut **slopes, -1.0) };
            labelled.backward(level, &self.head_tables(labelled_scores), Some(arc_sums), pulse)?;
            add(states, &labelled.marginals, -1.0);
        } else if let Some((first, _)) = ends {
            states[first] -= 1.0;
        }
        for (token, &arc) in (head..).zip(&*arcs) {
            let lane = layout.grid.lanes[arc as usize] as usize;
            states[(token + 1) * width + layout.arcs[arc as usize].target as usize] -= 1.0;
            if layout.slots_are_states { sums.arcs[lane] += scale } else { slopes[token * slots + lane] -= 1.0 }
        }
        self.finish(states, slopes, columns, sums, -scale)?;
        Ok(Some(gold - total.log_z))
    }

    fn head_tables<'a>(&'a self, labelled_scores: &'a [f64]) -> Tables<'a> {
        let (rows, last) = labelled_scores.split_at(labelled_scores.len() - self.layout.grid.width);
        Tables { last, ..self.weights.tables(self.layout, rows) }
    }

    /// The backward sweep over all paths. Shared transitions go straight to the sums, and other arcs to the slopes.
    fn sweep_back(&self, workspace: &mut Workspace, sums: &mut Sums, scale: f64, pulse: &mut Pulse) -> Result<()> {
        let Workspace { scores, slopes, free, .. } = workspace;
        let arc_sums = if self.layout.slots_are_states {
            (&mut *sums.arcs, scale)
        } else {
            slopes.reset(scores.len(), 0.0)?;
            (&mut **slopes, 1.0)
        };
        free.backward(self.level, &self.weights.tables(self.layout, scores), Some(arc_sums), pulse)
    }

    /// Takes the gradient for the states at each position, and for the arcs at each token if those are the slots.
    fn finish(&self, states: &[f64], arcs: &[f64], columns: &mut Table, sums: &mut Sums, scale: f64) -> Result<()> {
        let (width, (initial, last)) = (self.layout.grid.width, sums.ends(self.layout));
        add(initial, states, scale);
        add(last, &states[states.len() - width..], scale);
        self.gather(0, (if self.layout.slots_are_states { &states[width..] } else { arcs }, scale), columns, sums)
    }

    fn stream(
        &self,
        workspace: &mut Workspace,
        term: Term,
        sums: Option<&mut Sums>,
        scale: f64,
        pulse: &mut Pulse,
    ) -> Result<ChainTotals> {
        let Workspace { scores, columns, slopes, column_slopes, sweeper, .. } = workspace;
        let mut stream = Stream::new(*self, scores, columns)?;
        stream.labelled = term == Term::Labelled;
        let Some(sums) = sums else { return sweeper.run(self.level, &stream, None, pulse) };
        let of_entropy = term == Term::Entropy;
        let mut sink =
            Gatherer { instance: *self, of_entropy, scale, slopes, columns: column_slopes, sums, outcome: Ok(()) };
        let totals = sweeper.run(self.level, &stream, Some(&mut sink), pulse)?;
        sink.outcome.map(|()| totals)
    }
}

/// What a log-domain sweep differentiates.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Term {
    /// ln Z over the paths that agree with the labels.
    Labelled,
    /// ln Z over all paths.
    Free,
    Entropy,
}
