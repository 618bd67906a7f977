//! A Bloom filter of pairs of symbols. Most cells of a large alphabet have no parameters, and it spares their lookups.

use crate::error::Result;
use crate::memory;

/// A pair may be in it only if the [`Filter::word`] of its first symbol has the [`mark`] of its second.
#[derive(Debug)]
pub(crate) struct Filter(Vec<u64>);

#[inline(always)]
fn scattered(symbol: u32) -> u32 {
    symbol.wrapping_mul(0x9E37_79B9)
}

#[inline(always)]
pub(crate) fn mark(symbol: u32) -> u64 {
    1 << (scattered(symbol) >> 26)
}

impl Filter {
    pub fn new(pairs: &[[u32; 2]]) -> Result<Self> {
        const MOST_WORDS: usize = 1 << 15;
        let mut filter = Self(memory::filled((pairs.len() + 1).min(MOST_WORDS), 0)?);
        for &[first, second] in pairs {
            let index = filter.index(first);
            filter.0[index] |= mark(second);
        }
        Ok(filter)
    }

    #[inline(always)]
    fn index(&self, symbol: u32) -> usize {
        ((u64::from(scattered(symbol)) * self.0.len() as u64) >> 32) as usize
    }

    #[inline(always)]
    pub fn word(&self, symbol: u32) -> u64 {
        self.0[self.index(symbol)]
    }
}
