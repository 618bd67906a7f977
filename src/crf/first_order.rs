//! The usual model, made from training data: a state for each label, and a start state.

use super::corpus::{CrfSequences, Ids, UNKNOWN_LABEL};
use super::layout::Layout;
use super::names::Names;
use super::structure::{CrfArc, CrfStructure, DENSE_SET, MAX_COUNT, pieces};
use crate::error::{Result, require};
use crate::memory;

/// The most labels in a first-order model, which has an arc for each pair of them.
pub const MAX_FIRST_ORDER_LABELS: usize = 2000;

/// Which weights a first-order model has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CrfSupport {
    /// A weight for each feature and label that are seen together.
    Seen,
    /// A weight for every label with every feature that is seen. It is larger and slower, and often a little more
    /// accurate.
    All,
}

/// Numbers names in order of appearance. The empty name is [`UNKNOWN_LABEL`] if it is `optional`.
fn number(ids: Ids, optional: bool) -> Result<(Vec<u32>, Option<Names>)> {
    match ids {
        Ids::Numbers(numbers) => Ok((memory::copied(numbers)?, None)),
        Ids::Names(given) => {
            let mut names = Names::default();
            let numbers = given
                .iter()
                .map(|name| if optional && name.is_empty() { Ok(UNKNOWN_LABEL) } else { names.find_or_add(name) });
            Ok((memory::try_collect(numbers)?, Some(names)))
        }
    }
}

fn distinct(mut features: Vec<u32>) -> Vec<u32> {
    features.sort_unstable();
    features.dedup();
    features
}

/// Returns the layout and its untrained parameters.
pub(super) fn first_order(data: &CrfSequences, support: CrfSupport) -> Result<(Layout, Vec<f64>)> {
    data.check()?;
    let (labels, label_names) = number(data.labels.unwrap_or(Ids::Numbers(&[])), true)?;
    let count = labels.iter().filter(|&&label| label != UNKNOWN_LABEL).max().map_or(0, |last| last + 1);
    require!(count > 0, "no token has a label, so there is nothing to make a model of");
    require!(
        count as usize <= MAX_FIRST_ORDER_LABELS,
        "there are {count} labels; the limit is {MAX_FIRST_ORDER_LABELS}"
    );
    let (features, feature_names) = number(data.features, false)?;
    let last = features.iter().max().copied();
    require!(last != Some(u32::MAX), "there is a feature {0}; features must be below {0}", u32::MAX);

    let mut structure = CrfStructure {
        state_count: count + 1,
        label_count: count,
        feature_count: last.map_or(0, |last| last + 1),
        ..Default::default()
    };
    let arcs = (0..count + 1).flat_map(|source| (0..count).map(move |label| CrfArc { source, target: label, label }));
    structure.arcs = memory::collect(arcs)?;
    structure.arc_set_counts = memory::filled(structure.arcs.len(), 2)?;
    structure.arc_sets = memory::collect(structure.arcs.iter().zip(count..).flat_map(|(arc, own)| [arc.label, own]))?;
    structure.set_sizes = memory::filled(count as usize + structure.arcs.len(), 0)?;
    if support == CrfSupport::All {
        let seen = distinct(features);
        let weights = seen.len().saturating_mul(count as usize);
        require!(weights <= MAX_COUNT, "there would be {weights} parameters; the limit is {MAX_COUNT}");
        let has_gaps = seen.len() < structure.feature_count as usize;
        structure.set_sizes[..count as usize].fill(if has_gaps { seen.len() as u32 } else { DENSE_SET });
        if has_gaps {
            structure.set_features = memory::with_capacity(weights)?;
            (0..count).for_each(|_| structure.set_features.extend_from_slice(&seen));
        }
    } else {
        let mut seen = memory::filled(count as usize, Vec::new())?;
        for (uses, &label) in pieces(data.feature_counts.iter().map(|&count| count as usize)).zip(&labels) {
            if let Some(seen) = seen.get_mut(label as usize) {
                memory::reserve(seen, uses.len())?;
                seen.extend_from_slice(&features[uses]);
            }
        }
        for (size, seen) in structure.set_sizes.iter_mut().zip(seen.into_iter().map(distinct)) {
            *size = seen.len() as u32;
            memory::reserve(&mut structure.set_features, seen.len())?;
            structure.set_features.extend(seen);
        }
    }
    let layout = Layout::new(structure, feature_names, label_names)?;
    let mut parameters = memory::filled(layout.places.len(), 0.0)?;
    parameters.iter_mut().step_by(2).take(count as usize).for_each(|initial| *initial = f64::NEG_INFINITY);
    Ok((layout, parameters))
}
