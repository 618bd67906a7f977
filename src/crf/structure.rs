//! What a CRF is, apart from the values of its parameters.

use std::ops::Range;

use crate::chain::{MAX_ARCS, MAX_STATES};
use crate::error::{Result, require};
use crate::memory;

/// As the size of a weight set: it has a weight for every feature, and lists none.
pub const DENSE_SET: u32 = u32::MAX;
/// The most names, weight sets and parameters, so that places in the padded tables fit 32 bits.
pub(crate) const MAX_COUNT: usize = 1 << 28;

/// An arc that a token may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct CrfArc {
    /// The state before the token.
    pub source: u32,
    /// The state after it.
    pub target: u32,
    /// The label that the token then has.
    pub label: u32,
}

/// States, labelled arcs and weight sets. An arc's score sums, over its sets, the set's bias and the dot product of
/// its weights with the token's features. Any arcs may share a set.
///
/// Parameters are in MALLET's order: each state's initial and final weight, then each set's bias and weights.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CrfStructure {
    /// The number of states.
    pub state_count: u32,
    /// The number of labels.
    pub label_count: u32,
    /// One more than the largest feature. Only those that have a weight take memory, so numbers may be hashes.
    pub feature_count: u32,
    /// The arcs, which may be sparse or parallel.
    pub arcs: Vec<CrfArc>,
    /// How many weight sets each arc has.
    pub arc_set_counts: Vec<u32>,
    /// Those sets, one arc after another.
    pub arc_sets: Vec<u32>,
    /// How many features each set has a weight for, or [`DENSE_SET`].
    pub set_sizes: Vec<u32>,
    /// Those features, one set after another, and increasing within each.
    pub set_features: Vec<u32>,
}

/// Cuts a list into pieces of the given lengths.
pub(crate) fn pieces(lengths: impl Iterator<Item = usize>) -> impl Iterator<Item = Range<usize>> {
    lengths.scan(0, |end, length| Some(std::mem::replace(end, *end + length)..*end))
}

pub(super) fn total(counts: &[u32]) -> u64 {
    counts.iter().copied().map(u64::from).sum()
}

impl CrfStructure {
    /// The sets of each arc.
    pub(super) fn sets_of_arcs(&self) -> impl Iterator<Item = &[u32]> {
        pieces(self.arc_set_counts.iter().map(|&count| count as usize)).map(|range| &self.arc_sets[range])
    }

    pub(super) fn set_size(&self, set: usize) -> usize {
        (if self.set_sizes[set] == DENSE_SET { self.feature_count } else { self.set_sizes[set] }) as usize
    }

    /// The features of each set.
    pub(super) fn features_of_sets(&self) -> impl Iterator<Item = impl Iterator<Item = u32>> {
        let listed = pieces(self.set_sizes.iter().map(|&size| if size == DENSE_SET { 0 } else { size as usize }));
        self.set_sizes.iter().zip(listed).map(|(&size, listed)| {
            (0..if size == DENSE_SET { self.feature_count } else { 0 }).chain(self.set_features[listed].iter().copied())
        })
    }

    /// The parameters of each set: its bias, then its weights.
    pub(super) fn parameters_of_sets(&self) -> impl Iterator<Item = Range<usize>> {
        let ends = 2 * self.state_count as usize;
        pieces((0..self.set_sizes.len()).map(|set| 1 + self.set_size(set)))
            .map(move |set| ends + set.start..ends + set.end)
    }

    /// The length of the parameter vector.
    pub fn parameter_count(&self) -> usize {
        let sets = (0..self.set_sizes.len()).map(|set| self.set_size(set).saturating_add(1));
        sets.fold((self.state_count as usize).saturating_mul(2), usize::saturating_add)
    }

    pub(crate) fn check(&self) -> Result<()> {
        let (states, labels, features) = (self.state_count, self.label_count, self.feature_count);
        let (arcs, sets) = (self.arcs.len(), self.set_sizes.len());
        for (name, count, least, most) in [
            ("states", states as usize, 1, MAX_STATES),
            ("labels", labels as usize, 1, MAX_STATES),
            ("arcs", arcs, 1, MAX_ARCS),
            ("parameters", self.parameter_count(), 0, MAX_COUNT),
        ] {
            require!((least..=most).contains(&count), "there are {count} {name}; there must be from {least} to {most}");
        }
        for (index, arc) in self.arcs.iter().enumerate() {
            let (state, label) = (arc.source.max(arc.target), arc.label);
            require!(state < states, "arcs[{index}] names state {state}, but there are {states} states");
            require!(label < labels, "arcs[{index}] names label {label}, but there are {labels} labels");
        }
        let listed = memory::collect(self.set_sizes.iter().copied().filter(|&size| size != DENSE_SET))?;
        for (name, found, needed) in [
            ("arc_set_counts", self.arc_set_counts.len(), arcs as u64),
            ("arc_sets", self.arc_sets.len(), total(&self.arc_set_counts)),
            ("set_features", self.set_features.len(), total(&listed)),
        ] {
            require!(found as u64 == needed, "{name} has {found} values; it needs {needed}");
        }
        for (index, &set) in self.arc_sets.iter().enumerate() {
            require!((set as usize) < sets, "arc_sets[{index}] is {set}, but there are {sets} weight sets");
        }
        for (set, members) in self.features_of_sets().enumerate() {
            require!(
                members.chain([features]).is_sorted_by(|left, right| left < right),
                "the features of weight set {set} must increase, and be below {features}"
            );
        }
        Ok(())
    }
}
