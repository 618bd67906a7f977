//! Keys numbered in the order that they came, so that no result depends on the order of a hash table.

use std::fmt::Debug;
use std::hash::Hash;

use foldhash::HashMap;

use crate::edit::counts::add_to;
use crate::error::{Result, require};
use crate::memory;

/// The most keys in one table.
const MAX_CONTEXT_ITEMS: usize = 1 << 29;

/// A key that can be hashed and compared in whole words. Reading those from an array that was just written would stall.
pub(crate) trait Packed: Copy {
    type Words: Copy + Debug + Eq + Hash;
    fn words(&self) -> Self::Words;
}

impl Packed for [u32; 2] {
    type Words = u64;

    #[inline(always)]
    fn words(&self) -> u64 {
        u64::from(self[0]) << 32 | u64::from(self[1])
    }
}

impl Packed for [u32; 4] {
    type Words = (u64, u64);

    #[inline(always)]
    fn words(&self) -> (u64, u64) {
        ([self[0], self[1]].words(), [self[2], self[3]].words())
    }
}

#[derive(Debug)]
pub(crate) struct Numbering<K: Packed> {
    keys: Vec<K>,
    ids: HashMap<K::Words, u32>,
}

impl<K: Packed> Default for Numbering<K> {
    fn default() -> Self {
        Self { keys: Vec::new(), ids: HashMap::default() }
    }
}

impl<K: Packed> Numbering<K> {
    pub fn keys(&self) -> &[K] {
        &self.keys
    }

    #[inline(always)]
    pub fn get(&self, key: &K) -> Option<u32> {
        self.ids.get(&key.words()).copied()
    }

    /// The key's number, which is the next one if it is new.
    #[inline(always)]
    pub fn add(&mut self, key: K) -> Result<u32> {
        self.get(&key).map_or_else(|| self.add_new(key), Ok)
    }

    #[inline(never)]
    fn add_new(&mut self, key: K) -> Result<u32> {
        let next = self.keys.len();
        require!(next < MAX_CONTEXT_ITEMS, "the context model passes the limit of {MAX_CONTEXT_ITEMS} counts");
        self.ids.try_reserve(1).map_err(|_| memory::exhausted::<(K, u32)>(next + 1))?;
        memory::push(&mut self.keys, key)?;
        self.ids.insert(key.words(), next as u32);
        Ok(next as u32)
    }
}

/// `N` sums for each key.
#[derive(Debug)]
pub(crate) struct Sums<K: Packed, const N: usize> {
    numbers: Numbering<K>,
    sums: Vec<[f64; N]>,
}

impl<K: Packed, const N: usize> Default for Sums<K, N> {
    fn default() -> Self {
        Self { numbers: Numbering::default(), sums: Vec::new() }
    }
}

impl<K: Packed, const N: usize> Sums<K, N> {
    /// Fills an empty table with keys and sums that come from outside.
    pub fn fill(&mut self, mut keys: impl ExactSizeIterator<Item = K>, sums: Vec<[f64; N]>) -> Result<()> {
        require!(keys.len() == sums.len(), "table sizes disagree");
        keys.try_for_each(|key| self.numbers.add(key).map(drop))?;
        require!(self.keys().len() == sums.len(), "a key of the counts is repeated");
        self.sums = sums;
        Ok(())
    }

    pub fn keys(&self) -> &[K] {
        self.numbers.keys()
    }

    pub fn values(&self) -> &[f64] {
        self.sums.as_flattened()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (K, [f64; N])> {
        self.keys().iter().copied().zip(self.sums.iter().copied())
    }

    #[inline(always)]
    pub fn get(&self, key: &K) -> Option<&[f64; N]> {
        self.numbers.get(key).map(|number| &self.sums[number as usize])
    }

    /// The key's number. A new key starts with sums of 0.
    #[inline(always)]
    pub fn number(&mut self, key: K) -> Result<u32> {
        self.numbers.get(&key).map_or_else(|| self.add_new(key), Ok)
    }

    #[inline(never)]
    fn add_new(&mut self, key: K) -> Result<u32> {
        memory::push(&mut self.sums, [0.0; N])?;
        self.numbers.add_new(key)
    }

    #[inline(always)]
    pub fn numbered(&mut self, number: u32) -> Option<&mut [f64; N]> {
        self.sums.get_mut(number as usize)
    }

    pub fn entry(&mut self, key: K) -> Result<&mut [f64; N]> {
        self.number(key).map(|number| &mut self.sums[number as usize])
    }

    /// Adds to a key's sums, and gives its number.
    #[inline(always)]
    pub fn add(&mut self, key: K, terms: &[f64; N]) -> Result<u32> {
        self.number(key).inspect(|&number| add_to(&mut self.sums[number as usize], terms))
    }
}
