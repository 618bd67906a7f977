//! From features to scores, and from the scores' gradient back to the weights'.

use std::ops::Range;

use super::corpus::{CrfCorpus, Sequence};
use super::layout::Layout;
use super::weights::{Sums, Weights};
use crate::error::{Error, Result, invalid};
use crate::memory;
use crate::simd::rows::*;
use crate::simd::slices::prefetch;
use crate::simd::*;

/// One sequence under one set of weights.
#[derive(Clone, Copy)]
pub(super) struct Instance<'a> {
    pub level: SimdLevel,
    pub layout: &'a Layout,
    pub weights: &'a Weights,
    pub corpus: &'a CrfCorpus,
    pub sequence: &'a Sequence,
}

impl<'a> Instance<'a> {
    pub fn length(&self) -> usize {
        self.sequence.tokens.len()
    }

    pub fn labels(&self) -> &'a [u32] {
        &self.corpus.labels[self.sequence.tokens.clone()]
    }

    /// A sweep sees only that a score is too large. If a forbidden feature's negative value made it so, this says that.
    #[cold]
    pub fn explain(&self, error: Error) -> Error {
        let Some(feature) = matches!(error, Error::InvalidArgument(_)).then(|| self.forbidden_negative()).flatten()
        else {
            return error;
        };
        let name = self.layout.feature_names.as_ref().and_then(|names| names.get(feature as usize));
        let feature = name.map_or_else(|| feature.to_string(), |name| format!("{name:?}"));
        invalid!("feature {feature} has a negative value and a weight of minus infinity, so a score is infinite")
    }

    fn forbidden_negative(&self) -> Option<u32> {
        let negative = self.corpus.uses(self.sequence).filter(|&(_, value)| value < 0.0);
        let mut starts = memory::collect(negative.map(|(start, _)| start)).ok()?;
        starts.sort_unstable();
        self.layout.structure.features_of_sets().flatten().find(|&feature| {
            self.layout.features.get(feature).is_some_and(|row| {
                starts.binary_search(&row.start).is_ok()
                    && self.weights.packed[row.places(self.layout.columns)].contains(&f64::NEG_INFINITY)
            })
        })
    }

    /// Whether the sequence is one window, so that all of its scores can be held.
    pub fn fits(&self) -> bool {
        self.length() <= self.layout.window()
    }

    /// The tokens of a window, numbered through the corpus.
    pub fn tokens(&self, window: usize) -> Range<usize> {
        let (tokens, size) = (&self.sequence.tokens, self.layout.window());
        let start = tokens.start + window * size;
        start..tokens.end.min(start.saturating_add(size))
    }

    /// Writes a row of slots for each token of a window.
    pub fn score(&self, window: usize, scores: &mut Table, columns: &mut Table) -> Result<()> {
        let (layout, tokens, base) = (self.layout, self.tokens(window).len(), &*self.weights.base);
        scores.fit(tokens * layout.slots())?;
        if tokens == 0 {
            return Ok(());
        }
        columns.fit(if layout.links.is_some() { tokens * layout.columns } else { 0 })?;
        let (base_row, sums) =
            if layout.links.is_some() { (None, &mut **columns) } else { (Some(base), &mut **scores) };
        with_row_length!(self.level, layout.columns, simd, QUADS => self.sum_features::<_, QUADS>(simd, window, base_row, sums));
        self.sum_entries(window, sums);
        if let Some(links) = &layout.links {
            for (row, columns) in scores.chunks_exact_mut(layout.slots()).zip(columns.chunks_exact(layout.columns)) {
                row.copy_from_slice(base);
                links.iter().for_each(|&(column, slot)| row[slot as usize] += columns[column as usize]);
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn sum_features<S: Simd, const QUADS: usize>(
        &self,
        simd: S,
        window: usize,
        base: Option<&[f64]>,
        sums: &mut [f64],
    ) {
        let (packed, width) = (&*self.weights.packed, row_length::<QUADS>(self.layout.columns));
        for (token, row) in self.tokens(window).zip(sums.chunks_exact_mut(width)) {
            let terms = self.corpus.rows.group(token).map(|(&start, value)| (start as usize, value));
            sum_rows(simd, packed, terms, base, row);
        }
    }

    fn sum_entries(&self, window: usize, sums: &mut [f64]) {
        let packed = &*self.weights.packed;
        self.for_each_entry(window, |place, entry, value| sums[place] += value * packed[entry]);
    }

    /// Gives each use of an entry in a window: its place in the rows of columns, the entry, and the feature's value.
    #[inline(always)]
    fn for_each_entry(&self, window: usize, mut visit: impl FnMut(usize, usize, f64)) {
        let (width, entry_columns, window) =
            (self.layout.columns, &*self.layout.entry_columns, self.sequence.first_window + window);
        for (single, value) in self.corpus.singles.group(window) {
            visit(single.place as usize, single.entry as usize, value);
        }
        for (hit, value) in self.corpus.hits.group(window) {
            for entry in hit.row.places(width) {
                visit(hit.token as usize * width + entry_columns[entry] as usize, entry, value);
            }
        }
    }

    /// Takes a row for each token of a window, with the gradient for each slot, and adds `scale` times what follows
    /// for the features' weights. If slots are arcs, that goes for the biases too.
    pub fn gather(
        &self,
        window: usize,
        (slopes, scale): (&[f64], f64),
        columns: &mut Table,
        sums: &mut Sums,
    ) -> Result<()> {
        let layout = self.layout;
        if slopes.is_empty() {
            return Ok(());
        }
        if let Some(links) = &layout.links {
            columns.reset(self.tokens(window).len() * layout.columns, 0.0)?;
            for (row, columns) in slopes.chunks_exact(layout.slots()).zip(columns.chunks_exact_mut(layout.columns)) {
                links.iter().for_each(|&(column, slot)| columns[column as usize] += row[slot as usize]);
            }
        }
        let by_column = if layout.links.is_some() { &**columns } else { slopes };
        if !layout.slots_are_states {
            vectorized!(self.level.narrow(), simd => for row in slopes.chunks_exact(layout.slots()) {
                add_scaled(simd, &mut sums.arcs, row, scale);
            });
        }
        let packed = &mut *sums.packed;
        // These are rare features, so out of the cache. They arrive while the rows are added.
        for (single, _) in self.corpus.singles.group(self.sequence.first_window + window) {
            prefetch(std::slice::from_ref(&packed[single.entry as usize]));
        }
        with_row_length!(self.level, layout.columns, simd, QUADS => {
            let (rows, packed) = (by_column.chunks_exact(row_length::<QUADS>(layout.columns)), &mut *packed);
            for (token, row) in self.tokens(window).zip(rows) {
                let terms = self.corpus.rows.group(token).map(|(&start, value)| (start as usize, value * scale));
                spread_row(simd, row, terms, packed);
            }
        });
        self.for_each_entry(window, |place, entry, value| packed[entry] += value * scale * by_column[place]);
        Ok(())
    }
}
