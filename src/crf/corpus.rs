//! Sequences as callers give them, and as the kernels read them.

use std::ops::Range;
use std::sync::Arc;

use super::feature_rows::FeatureRow;
use super::layout::{Layout, NONE};
use super::model::CrfModel;
use super::names::Names;
use super::structure::{pieces, total};
use super::workspace::{Pool, Workspace};
use crate::chain::{MAX_LATTICE_LENGTH, MAX_SCORE};
use crate::error::{Result, invalid, require};
use crate::memory;

/// The label of a token that is not labelled.
pub const UNKNOWN_LABEL: u32 = u32::MAX;
/// A label whose name the model does not know, so that no path has it.
const FOREIGN_LABEL: u32 = u32::MAX - 1;

/// Features or labels.
#[derive(Clone, Copy, Debug)]
pub enum Ids<'a> {
    /// By number.
    Numbers(&'a [u32]),
    /// By name. Composed and decomposed accents are the same.
    Names(&'a [&'a str]),
}

impl Ids<'_> {
    fn len(&self) -> usize {
        match self {
            Self::Numbers(numbers) => numbers.len(),
            Self::Names(names) => names.len(),
        }
    }
}

/// Sequences of tokens, each with features and perhaps a label. Every list runs on from one sequence to the next.
#[derive(Clone, Copy, Debug)]
pub struct CrfSequences<'a> {
    /// How many tokens each sequence has.
    pub lengths: &'a [u32],
    /// How many features each token has.
    pub feature_counts: &'a [u32],
    /// Those features. Any that the model has no weight for is ignored, and one that is repeated counts each time.
    pub features: Ids<'a>,
    /// The value of each; `None` is all 1.
    pub values: Option<&'a [f64]>,
    /// Each token's label. [`UNKNOWN_LABEL`], or the empty name, leaves one token unlabelled.
    pub labels: Option<Ids<'a>>,
    /// Each sequence's weight; `None` is all 1.
    pub weights: Option<&'a [f64]>,
}

impl CrfSequences<'_> {
    pub(super) fn check(&self) -> Result<()> {
        let (tokens, features) = (total(self.lengths), total(self.feature_counts));
        for (name, found, needed) in [
            ("feature_counts", Some(self.feature_counts.len()), tokens),
            ("features", Some(self.features.len()), features),
            ("values", self.values.map(<[_]>::len), features),
            ("labels", self.labels.as_ref().map(Ids::len), tokens),
            ("weights", self.weights.map(<[_]>::len), self.lengths.len() as u64),
        ] {
            let found = found.map_or(needed, |found| found as u64);
            require!(found == needed, "{name} has {found} values; it needs {needed}");
        }
        for (index, &length) in self.lengths.iter().enumerate() {
            require!(
                length as usize <= MAX_LATTICE_LENGTH,
                "lengths[{index}] is {length}; the limit is {MAX_LATTICE_LENGTH}"
            );
        }
        for (name, numbers, least) in [("values", self.values, -MAX_SCORE), ("weights", self.weights, 0.0)] {
            for (index, number) in numbers.unwrap_or_default().iter().enumerate() {
                let allowed = (least..=MAX_SCORE).contains(number);
                require!(allowed, "{name}[{index}] is {number:?}; it must be from {least:?} to {MAX_SCORE:e}");
            }
        }
        Ok(())
    }
}

/// One use of a feature whose weights are entries.
#[derive(Clone, Copy)]
pub(super) struct Hit {
    /// Counted from the start of its window.
    pub token: u32,
    pub row: FeatureRow,
}

/// One entry of a feature that has so few that each use lists them, which spares a loop.
#[derive(Clone, Copy)]
pub(super) struct Single {
    /// In its window's rows of columns.
    pub place: u32,
    pub entry: u32,
}

/// Up to here, a use takes about the same memory either way.
const MOST_SINGLES: u32 = 2;

/// Uses of features, and their values unless all are 1.
pub(super) struct Uses<T> {
    pub items: Vec<T>,
    pub values: Vec<f64>,
    /// Where each group of them starts, and where the last ends.
    starts: Vec<usize>,
}

impl<T> Uses<T> {
    fn new() -> Self {
        Self { items: Vec::new(), values: Vec::new(), starts: vec![0] }
    }

    #[inline]
    fn push(&mut self, item: T, value: Option<f64>) -> Result<()> {
        memory::push(&mut self.items, item)?;
        value.map_or(Ok(()), |value| memory::push(&mut self.values, value))
    }

    fn end_group(&mut self) -> Result<()> {
        memory::push(&mut self.starts, self.items.len())
    }

    #[inline(always)]
    pub fn group(&self, index: usize) -> impl Iterator<Item = (&T, f64)> + Clone {
        self.groups(index..index + 1)
    }

    #[inline(always)]
    fn groups(&self, groups: Range<usize>) -> impl Iterator<Item = (&T, f64)> + Clone {
        let range = self.starts[groups.start]..self.starts[groups.end];
        let values = self.values.get(range.clone()).unwrap_or_default();
        self.items[range].iter().enumerate().map(|(at, item)| (item, values.get(at).copied().unwrap_or(1.0)))
    }
}

#[derive(Clone)]
pub(super) struct Sequence {
    pub tokens: Range<usize>,
    pub first_window: usize,
    pub weight: f64,
    /// How many of its tokens have a label.
    pub labelled: usize,
}

/// Sequences that have been checked and matched to a model's weights, so that each pass pays only for arithmetic.
/// It suits every model of the same structure and names.
pub struct CrfCorpus {
    pub(super) layout: Arc<Layout>,
    pub(super) sequences: Vec<Sequence>,
    /// The most tokens in one of them.
    pub(super) longest: usize,
    /// Used only if that is huge.
    pub(super) workspaces: Pool<Workspace>,
    /// Empty if none were given.
    pub(super) labels: Vec<u32>,
    /// For each token, where its features' padded rows start.
    pub(super) rows: Uses<u32>,
    pub(super) singles: Uses<Single>,
    /// For each window, as are the singles, its other features. They are in order of length, so that the loop over each is predictable.
    pub(super) hits: Uses<Hit>,
}

fn names_for<'a>(names: &'a Option<Names>, what: &str) -> Result<&'a Names> {
    names.as_ref().ok_or_else(|| invalid!("the {what} are names, but the model knows them only by number"))
}

impl CrfCorpus {
    /// Copies the sequences. The model is not changed.
    pub fn new(model: &CrfModel, given: &CrfSequences) -> Result<Self> {
        given.check()?;
        let layout = model.layout().clone();
        let numbered;
        let features = match given.features {
            Ids::Numbers(numbers) => numbers,
            Ids::Names(names) => {
                let known = names_for(&layout.feature_names, "features")?;
                numbered = known.find_all(names, NONE)?;
                &numbered
            }
        };
        let labels = given.labels.map_or(Ok(Vec::new()), |labels| number_labels(&layout, labels))?;
        let (mut rows, mut singles, mut hits, mut by_length) = (Uses::new(), Uses::new(), Uses::new(), Vec::new());

        let mut sequences = memory::with_capacity(given.lengths.len())?;
        let mut uses_of_tokens = pieces(given.feature_counts.iter().map(|&count| count as usize));
        for (index, tokens) in pieces(given.lengths.iter().map(|&length| length as usize)).enumerate() {
            let labelled =
                labels.get(tokens.clone()).unwrap_or_default().iter().filter(|&&label| label != UNKNOWN_LABEL).count();
            let (first_window, weight) = (hits.starts.len() - 1, given.weights.map_or(1.0, |weights| weights[index]));
            for start in tokens.clone().step_by(layout.window()) {
                for (token, uses) in (0..layout.window().min(tokens.end - start) as u32).zip(&mut uses_of_tokens) {
                    let has_places = (token as usize + 1) * layout.columns <= u32::MAX as usize;

                    for at in uses {
                        let value = given.values.map(|values| values[at]);
                        match layout.features.get(features[at]).filter(|_| value != Some(0.0)) {
                            None | Some(FeatureRow { length: 0, .. }) => {}
                            Some(&FeatureRow { start, length: NONE }) => rows.push(start, value)?,
                            Some(&FeatureRow { start, length: length @ ..=MOST_SINGLES }) if has_places => {
                                for entry in start..start + length {
                                    let place = token * layout.columns as u32 + layout.entry_columns[entry as usize];
                                    singles.push(Single { place, entry }, value)?;
                                }
                            }
                            Some(&row) => {
                                memory::grow(&mut by_length, row.length as usize, Vec::new())?;
                                memory::push(&mut by_length[row.length as usize - 1], (Hit { token, row }, value))?;
                            }
                        }
                    }
                    rows.end_group()?;
                }
                by_length
                    .iter_mut()
                    .flat_map(|group| group.drain(..))
                    .try_for_each(|(hit, value)| hits.push(hit, value))?;
                hits.end_group()?;

                singles.end_group()?;
            }
            sequences.push(Sequence { tokens, first_window, weight, labelled });
        }
        let longest = given.lengths.iter().max().map_or(0, |&length| length as usize);
        Ok(Self { layout, sequences, longest, workspaces: Pool::default(), labels, rows, singles, hits })
    }

    /// The number of sequences.
    pub fn sequence_count(&self) -> usize {
        self.sequences.len()
    }

    /// The number of tokens in all of them.
    pub fn token_count(&self) -> usize {
        self.sequences.last().map_or(0, |last| last.tokens.end)
    }

    /// The number of tokens in one of them.
    pub fn length(&self, sequence: usize) -> Result<usize> {
        let count = self.sequence_count();
        require!(sequence < count, "sequence is {sequence}, but the corpus has {count}");
        Ok(self.sequences[sequence].tokens.len())
    }

    /// Each use of a feature in a sequence: where its weights start in the packed table, and its value. Some uses
    /// come again with the place of a later weight.
    pub(super) fn uses(&self, sequence: &Sequence) -> impl Iterator<Item = (u32, f64)> {
        let windows =
            sequence.first_window..sequence.first_window + sequence.tokens.len().div_ceil(self.layout.window());
        let singles = self.singles.groups(windows.clone()).map(|(single, value)| (single.entry, value));
        let hits = self.hits.groups(windows).map(|(hit, value)| (hit.row.start, value));
        self.rows.groups(sequence.tokens.clone()).map(|(&start, value)| (start, value)).chain(singles).chain(hits)
    }

    /// How many sequences have a label that counts.
    pub(crate) fn labelled_count(&self) -> usize {
        self.sequences.iter().filter(|sequence| sequence.labelled > 0 && sequence.weight > 0.0).count()
    }

    pub(super) fn check_suits(&self, layout: &Layout, name: &str) -> Result<()> {
        require!(self.layout.matches(layout), "{name} was made for a model of another structure");
        Ok(())
    }

    pub(super) fn check_labelled(&self, layout: &Layout, name: &str) -> Result<()> {
        require!(self.labels.len() == self.token_count(), "{name} was made without labels");
        self.check_suits(layout, name)
    }
}

fn number_labels(layout: &Layout, labels: Ids) -> Result<Vec<u32>> {
    match labels {
        Ids::Numbers(numbers) => {
            let count = layout.structure.label_count;
            for (index, &label) in numbers.iter().enumerate() {
                require!(
                    label < count || label == UNKNOWN_LABEL,
                    "labels[{index}] is {label}, but there are {count} labels"
                );
            }
            memory::copied(numbers)
        }
        Ids::Names(names) => {
            let known = names_for(&layout.label_names, "labels")?;
            let number = |name: &str| {
                Ok(if name.is_empty() { UNKNOWN_LABEL } else { known.find(name)?.unwrap_or(FOREIGN_LABEL) })
            };
            memory::try_collect(names.iter().map(|name| number(name)))
        }
    }
}
