//! One sort for every order that is not on a hot path. Each copy of the standard sort adds 6 KB or more to the library.

use crate::error::Result;
use crate::memory;

/// The numbers below `count`, in order of their keys, and then ascending.
#[inline(never)]
pub(crate) fn order_by(count: usize, key: &dyn Fn(usize) -> [u32; 3]) -> Result<Vec<u32>> {
    let packed =
        |index: usize| key(index).into_iter().fold(0, |all, part| (all | u128::from(part)) << 32) | index as u128;
    let mut keys = memory::collect((0..count).map(packed))?;
    keys.sort_unstable();
    memory::collect(keys.into_iter().map(|key| key as u32))
}

/// Copies of the items in that order.
pub(crate) fn ordered<T: Copy>(items: &[T], key: impl Fn(&T) -> [u32; 3]) -> Result<Vec<T>> {
    memory::collect(order_by(items.len(), &|k| key(&items[k]))?.into_iter().map(|k| items[k as usize]))
}

/// A key that puts larger numbers first.
pub(crate) fn descending(number: f64) -> [u32; 3] {
    let bits = if number.is_sign_negative() { number.to_bits() } else { number.to_bits() ^ (u64::MAX >> 1) };
    [(bits >> 32) as u32, bits as u32, 0]
}
