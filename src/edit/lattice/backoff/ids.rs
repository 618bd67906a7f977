//! Looks up any symbols for a [patch](super::patch), and finds the pairs that its table cannot score.

use crate::edit::arcs::Arcs;
use crate::edit::lattice::Pair;
use crate::error::Result;
use crate::memory;

/// The ids of one pair's input, and of its output.
#[derive(Default)]
pub(super) struct Ids(pub [Vec<u32>; 2]);

impl Ids {
    /// Puts `before` places in front of each string, and pads it to its length. Returns false if both strings
    /// may have a symbol that was not seen on both sides, as the table has no copy of it.
    #[inline(never)]
    pub fn look_up(&mut self, arcs: &Arcs, pair: Pair, before: usize, lengths: [usize; 2]) -> Result<bool> {
        const MOST_SEARCHES: usize = 64;
        let sides = [(arcs.row_lookup(), pair.input, pair.output), (arcs.column_lookup(), pair.output, pair.input)];
        for (((lookup, own, other), ids), length) in sides.into_iter().zip(&mut self.0).zip(lengths) {
            memory::reset(ids, before + length, 0)?;
            let mut searches = 0;
            for (id, symbol) in ids[before..].iter_mut().zip(own) {
                *id = lookup.id(*symbol);
                if *id >= lookup.unseen() {
                    searches += 1;
                    if searches > MOST_SEARCHES || other.contains(symbol) {
                        return Ok(false);
                    }
                }
            }
        }
        Ok(true)
    }
}
