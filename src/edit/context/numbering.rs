//! Keys numbered in the order that they came, so that no result depends on the order of a hash table.

use std::fmt::Debug;
use std::hash::Hash;

use foldhash::HashMap;

use crate::error::{Result, require};
use crate::memory;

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
    pub fn check_room(count: usize) -> Result<()> {
        require!(count < u32::MAX as usize, "the context model passes the limit of {} parameters", u32::MAX);
        Ok(())
    }

    pub fn keys(&self) -> &[K] {
        &self.keys
    }

    #[inline(always)]
    pub fn get(&self, key: &K) -> Option<u32> {
        self.ids.get(&key.words()).copied()
    }

    /// The key's number, which is the next one if it is new.
    #[inline]
    pub fn add(&mut self, key: K) -> Result<u32> {
        let next = self.keys.len();
        Self::check_room(next)?;
        self.ids.try_reserve(1).map_err(|_| memory::exhausted::<(K, u32)>(next + 1))?;
        memory::reserve(&mut self.keys, 1)?;
        Ok(*self.ids.entry(key.words()).or_insert_with(|| {
            self.keys.push(key);
            next as u32
        }))
    }
}
