//! A chain as callers describe it.

use super::scores::{ScoreSource, check_scores};
use super::topology::Topology;
use crate::error::{Result, require};
use crate::simd::slices::prefetch;

/// The most items in a chain.
pub const MAX_LATTICE_LENGTH: usize = 1_000_000_000;

/// A distribution over paths through states. Tables are row-major, with a row for each position.
#[derive(Clone, Copy, Debug)]
pub struct EntropyLattice<'a> {
    /// The number of items in the sequence.
    pub length: usize,
    /// Its states and arcs.
    pub topology: Topology<'a>,
    /// What weighs the paths.
    pub scores: EntropyScores<'a>,
}

/// Natural-log weights. Minus infinity forbids a state or an arc.
#[derive(Clone, Copy, Debug)]
pub enum EntropyScores<'a> {
    /// Log marginals, as MALLET's `SumLattice` gives them. Each item is an arc, so there are `length + 1` positions.
    Posteriors {
        /// Of each state, at each position.
        gammas: &'a [f64],
        /// Of each arc, for each item. MALLET's extra last row may be there, and is ignored.
        xis: &'a [f64],
    },
    /// Each item is an arc, so there are `length + 1` positions.
    Arcs {
        /// Of each arc, for each item.
        scores: &'a [f64],
        /// Of the first and last states.
        ends: EndScores<'a>,
    },
    /// Each item is a state, so there are `length` positions.
    Emissions {
        /// Of each state, for each item.
        emissions: &'a [f64],
        /// Of each arc, at every position.
        transitions: &'a [f64],
        /// Of the first and last states.
        ends: EndScores<'a>,
    },
}

/// A score for each state when it starts a path, and when it ends one. `None` is all 0.
#[derive(Clone, Copy, Debug, Default)]
pub struct EndScores<'a> {
    /// At the first position.
    pub initial_scores: Option<&'a [f64]>,
    /// At the last position.
    pub final_scores: Option<&'a [f64]>,
}

pub(super) fn check_shape(name: &str, found: usize, rows: usize, columns: usize) -> Result<()> {
    require!(rows.checked_mul(columns) == Some(found), "{name} has {found} values; it needs {rows} x {columns}");
    Ok(())
}

impl EntropyLattice<'_> {
    /// The number of positions, each of which has one state.
    pub fn positions(&self) -> usize {
        self.length.saturating_add(usize::from(!matches!(self.scores, EntropyScores::Emissions { .. })))
    }

    /// Checks the shapes. Scores are checked as they are read.
    pub(super) fn check(&self) -> Result<()> {
        let length = self.length;
        require!(length <= MAX_LATTICE_LENGTH, "length is {length}; the limit is {MAX_LATTICE_LENGTH}");
        self.topology.check()?;
        let (states, arcs) = (self.topology.states, self.topology.arc_count());
        match self.scores {
            EntropyScores::Posteriors { gammas, xis } => {
                check_shape("gammas", gammas.len(), length + 1, states)?;
                let has_extra_row = (length + 1).checked_mul(arcs) == Some(xis.len());
                check_shape("xis", xis.len(), length + usize::from(has_extra_row), arcs)
            }
            EntropyScores::Arcs { scores, ends } => {
                check_shape("arc_scores", scores.len(), length, arcs).and(ends.check(states))
            }
            EntropyScores::Emissions { emissions, transitions, ends } => {
                check_shape("emissions", emissions.len(), length, states)?;
                check_shape("transitions", transitions.len(), 1, arcs)?;
                check_scores(transitions, |arc| self.arc_name(0, arc)).and(ends.check(states))
            }
        }
    }
}

impl EndScores<'_> {
    fn check(&self, states: usize) -> Result<()> {
        for (name, scores) in [("initial_scores", self.initial_scores), ("final_scores", self.final_scores)] {
            if let Some(scores) = scores {
                check_shape(name, scores.len(), 1, states)?;
                check_scores(scores, |state| format!("{name}[{state}]"))?;
            }
        }
        Ok(())
    }

    pub(crate) fn add(&self, position: usize, positions: usize, scores: &mut [f64]) {
        for ends in
            [self.initial_scores.filter(|_| position == 0), self.final_scores.filter(|_| position + 1 == positions)]
        {
            scores.iter_mut().zip(ends.unwrap_or_default()).for_each(|(score, end)| *score += end);
        }
    }
}

fn copy_row(table: &[f64], position: usize, row: &mut [f64]) {
    row.copy_from_slice(&table[position * row.len()..][..row.len()]);
}

impl ScoreSource for EntropyLattice<'_> {
    fn topology(&self) -> Topology<'_> {
        self.topology
    }

    fn positions(&self) -> usize {
        self.positions()
    }

    fn state_scores(&self, position: usize, scores: &mut [f64]) -> Result<()> {
        let (table, ends) = match self.scores {
            EntropyScores::Posteriors { gammas, .. } => (Some(("gammas", gammas)), EndScores::default()),
            EntropyScores::Arcs { ends, .. } => (None, ends),
            EntropyScores::Emissions { emissions, ends, .. } => (Some(("emissions", emissions)), ends),
        };
        if let Some((name, table)) = table {
            copy_row(table, position, scores);
            check_scores(scores, |state| format!("{name}[{position}][{state}]"))?;
        } else {
            scores.fill(0.0);
        }
        ends.add(position, self.positions(), scores);
        Ok(())
    }

    fn arc_scores(&self, position: usize, scores: &mut [f64]) {
        match self.scores {
            EntropyScores::Posteriors { xis: table, .. } | EntropyScores::Arcs { scores: table, .. } => {
                copy_row(table, position, scores);
                prefetch(table.get((position + 1) * scores.len()..(position + 2) * scores.len()).unwrap_or_default());
            }
            EntropyScores::Emissions { transitions, .. } => scores.copy_from_slice(transitions),
        }
    }

    fn arc_name(&self, position: usize, arc: usize) -> String {
        let (source, target) = self.topology.ends(arc);
        let arc = if self.topology.arcs.is_some() { format!("[{arc}]") } else { format!("[{source}][{target}]") };
        match self.scores {
            EntropyScores::Posteriors { .. } => format!("xis[{position}]{arc}"),
            EntropyScores::Arcs { .. } => format!("arc_scores[{position}]{arc}"),
            EntropyScores::Emissions { .. } => format!("transitions{arc}"),
        }
    }

    fn is_posterior(&self) -> bool {
        matches!(self.scores, EntropyScores::Posteriors { .. })
    }
}
