//! Shares of drawn symbols, summed over each context's lineage and laid out by place.

use super::moves::DEPTH;
use super::numbering::Sums;
use super::parameters::Shares;
use super::places::{BORDER_PLACE, Places, RARE, UNKNOWN};
use super::trie::Trie;
use crate::error::{Result, require};
use crate::memory;
use crate::simd::slices::{WINDOW, Window, window};

fn has_shares(writers: &[Shares], context: u32) -> bool {
    writers.iter().any(|shares| !shares.of(context).is_empty())
}

/// Of a [`Table`], which has one row for what lies below the trie.
pub(super) fn row_count(trie: &Trie, writers: &[Shares]) -> usize {
    1 + (0..trie.len() as u32).filter(|&context| has_shares(writers, context)).count()
}

/// For each context of a trie and each of `N` writers, the trie's own share of each symbol.
#[derive(Debug)]
pub(crate) struct Table<const N: usize> {
    /// By context, where its row starts. One that has no shares has its parent's row.
    pub(super) starts: Vec<u32>,
    /// A row has `N` doubles for each place. At [`RARE`] it has the weights of what lies below the trie.
    rows: Vec<f64>,
    /// By context and symbol, the shares of rare symbols, over the context's weights. Shorter contexts have them too.
    rare: Sums<[u32; 2], N>,
    shortest: usize,
}

impl<const N: usize> Table<N> {
    /// `base` is the probability of any symbol below the trie.
    pub(super) fn new(
        (trie, shortest): (&Trie, usize),
        writers: &[Shares; N],
        places: &Places,
        base: f64,
    ) -> Result<Self> {
        let (width, count) = (places.count() * N, row_count(trie, writers));
        require!(count * width < u32::MAX as usize, "the context model has too many contexts");
        let (mut starts, mut rare) = (memory::with_capacity(trie.len())?, Sums::default());
        let mut rows = memory::with_capacity(count * width + WINDOW)?;
        rows.resize(width, base);
        rows[usize::from(RARE) * N..][..N].fill(1.0);
        rows[usize::from(BORDER_PLACE) * N..][..N].fill(0.0);
        for context in 0..trie.len() as u32 {
            let inherited = trie.parent(context).map_or(0, |parent| starts[parent as usize] as usize);
            if !has_shares(writers, context) {
                starts.push(inherited as u32);
                continue;
            }
            let (start, weights) = (rows.len(), writers.each_ref().map(|shares| shares.weight(context)));
            starts.push(start as u32);
            rows.extend_from_within(inherited..inherited + width);
            let row = rows[start..].as_chunks_mut::<N>().0;
            row.iter_mut().for_each(|place| *place = std::array::from_fn(|k| place[k] * weights[k]));
            for (writer, shares) in writers.iter().enumerate() {
                for entry in shares.of(context) {
                    let place = places.of(entry.symbol);
                    if place != RARE {
                        row[usize::from(place)][writer] += entry.share;
                        continue;
                    }
                    for shorter in trie.lineage(context).take(trie.depth(context) + 1 - shortest) {
                        rare.entry([shorter, entry.symbol])?;
                    }
                    rare.entry([context, entry.symbol])?[writer] = entry.share / row[usize::from(RARE)][writer];
                }
            }
        }
        rows.resize(rows.len() + WINDOW, 0.0);
        Ok(Self { starts, rows, rare, shortest })
    }

    /// Each rare symbol that has a share, after the shortest context that leads to one.
    pub(super) fn rare_keys(&self, trie: &Trie) -> impl Iterator<Item = [u32; 2]> {
        self.rare.keys().iter().copied().filter(|&[context, _]| trie.depth(context) == self.shortest)
    }

    /// Takes where a row starts.
    #[inline(always)]
    pub fn lookup<'a>(&'a self) -> impl Fn(u32) -> &'a Window + Copy {
        let rows = self.rows.as_slice();
        move |start| window(rows, start)
    }

    /// A context's items by place.
    #[inline(always)]
    pub fn row(&self, context: u32) -> &[[f64; N]] {
        self.lookup()(self.starts[context as usize]).as_chunks().0
    }

    #[inline(always)]
    pub fn weights(&self, context: u32) -> [f64; N] {
        self.row(context)[usize::from(RARE)]
    }

    #[inline(always)]
    pub(super) fn get(&self, trie: &Trie, context: u32, (symbol, place): (u32, u8)) -> [f64; N] {
        if place == RARE { self.rare(trie, context, symbol) } else { self.row(context)[usize::from(place)] }
    }

    fn rare(&self, trie: &Trie, context: u32, symbol: u32) -> [f64; N] {
        let (mut lineage, mut sums) = ([0; DEPTH + 1], [0.0; N]);
        lineage.iter_mut().zip(trie.lineage(context)).for_each(|(place, shorter)| *place = shorter);
        // A symbol that a context lacks is in no longer one, which spares most lookups.
        let shortest_first = lineage[..(trie.depth(context) + 1).saturating_sub(self.shortest)].iter().rev();
        for shares in shortest_first.map_while(|&shorter| self.rare.get(&[shorter, symbol])) {
            sums = std::array::from_fn(|k| sums[k] + shares[k]);
        }
        let (unknown, weights) = (self.row(context)[usize::from(UNKNOWN)], self.weights(context));
        std::array::from_fn(|k| unknown[k] + weights[k] * sums[k])
    }
}
