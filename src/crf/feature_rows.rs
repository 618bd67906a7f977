//! From a feature's number to its weights, in memory that follows the features in use, whatever their numbers.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::layout::NONE;
use crate::error::Result;
use crate::memory;

/// Numbers index the rows directly while there are at most this many for each weight.
const NUMBERS_PER_WEIGHT: usize = 4;

/// Where one feature's weights are in the packed table.
#[derive(Clone, Copy, Default)]
pub(super) struct FeatureRow {
    pub start: u32,
    /// How many entries it has, or [`NONE`] for a padded row with a place for each column.
    pub length: u32,
}

impl FeatureRow {
    pub fn places(self, columns: usize) -> Range<usize> {
        self.start as usize..self.start as usize + if self.length == NONE { columns } else { self.length as usize }
    }
}

#[derive(Default)]
pub(super) struct FeatureRows {
    pub rows: Vec<FeatureRow>,
    /// For scattered numbers, such as hashes: each feature with the index of its row.
    scattered: Option<(HashTable<(u32, u32)>, RandomState)>,
}

impl FeatureRows {
    pub fn new(feature_count: u32, weights: usize) -> Self {
        let is_scattered = feature_count as usize > weights.saturating_mul(NUMBERS_PER_WEIGHT);
        Self { rows: Vec::new(), scattered: is_scattered.then(Default::default) }
    }

    #[inline]
    fn index(&self, feature: u32) -> Option<usize> {
        let Some((table, hasher)) = &self.scattered else { return Some(feature as usize) };
        table.find(hasher.hash_one(feature), |entry| entry.0 == feature).map(|entry| entry.1 as usize)
    }

    #[inline]
    pub fn get(&self, feature: u32) -> Option<&FeatureRow> {
        self.rows.get(self.index(feature)?)
    }

    #[inline]
    pub fn get_mut(&mut self, feature: u32) -> Option<&mut FeatureRow> {
        self.index(feature).and_then(|index| self.rows.get_mut(index))
    }

    /// A new feature's row is empty.
    #[inline]
    pub fn get_or_add(&mut self, feature: u32) -> Result<&mut FeatureRow> {
        let (found, next) = (self.index(feature), self.rows.len());
        if let (None, Some((table, hasher))) = (found, &mut self.scattered) {
            let hash = |entry: &(u32, u32)| hasher.hash_one(entry.0);
            table.try_reserve(1, hash).map_err(|_| memory::exhausted::<(u32, u32)>(2 * next))?;
            table.insert_unique(hasher.hash_one(feature), (feature, next as u32), hash);
        }
        let index = found.unwrap_or(next);
        memory::grow(&mut self.rows, index + 1, FeatureRow::default()).map(|()| &mut self.rows[index])
    }
}
