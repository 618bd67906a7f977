//! Small numbers for the common symbols, with which the lattice finds a context and its arcs without a search.

use std::hint::select_unpredictable;

use super::moves::{BORDER, CLASSES};
use super::trie::Trie;
use crate::edit::support::DIRECT_SYMBOLS;
use crate::error::Result;
use crate::memory;

/// Of symbols that the model may have parameters for, but that have no place of their own.
pub(crate) const RARE: u8 = 0;
/// Of those that it has none for.
pub(crate) const UNKNOWN: u8 = 1;
pub(crate) const BORDER_PLACE: u8 = 2;
const MOST_PLACES: usize = u64::BITS as usize;

/// The commonest symbols have the first places, so that most strings touch few cache lines of a table.
#[derive(Debug)]
pub(crate) struct Places {
    /// By symbol. The last stands for all larger ones.
    places: Vec<u8>,
    count: usize,
}

impl Places {
    /// Takes a symbol for each parameter that mentions it. It makes at most `room` places, or the three above.
    pub fn new(mentions: &mut dyn Iterator<Item = u32>, room: usize) -> Result<Self> {
        let (mut counts, mut beyond) = (Vec::new(), UNKNOWN);
        for symbol in mentions.filter(|&symbol| symbol != BORDER).map(|symbol| symbol as usize) {
            if symbol < DIRECT_SYMBOLS {
                memory::grow(&mut counts, symbol + 1, 0u32)?;
                counts[symbol] = counts[symbol].saturating_add(1);
            } else {
                beyond = RARE;
            }
        }
        let known = counts.iter().zip(0u32..).filter(|(count, _)| **count > 0);
        let mut ranked = memory::collect(known.map(|(&count, symbol)| u64::from(count) << 32 | u64::from(symbol)))?;
        ranked.sort_unstable();
        let mut places =
            memory::collect(counts.iter().map(|&count| if count > 0 { RARE } else { UNKNOWN }).chain([beyond]))?;
        let mut count = usize::from(BORDER_PLACE) + 1;
        for &item in ranked.iter().rev().take(room.min(MOST_PLACES).saturating_sub(count)) {
            places[item as u32 as usize] = count as u8;
            count += 1;
        }
        Ok(Self { places, count })
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        self.count
    }

    #[inline(always)]
    pub fn of(&self, symbol: u32) -> u8 {
        if symbol == BORDER { BORDER_PLACE } else { self.lookup()(symbol) }
    }

    /// The same, for what cannot be the border.
    #[inline(always)]
    pub fn lookup(&self) -> impl Fn(u32) -> u8 + Copy {
        let (beyond, places) = self.places.split_last().expect("there is a place for large symbols");
        move |symbol| *places.get(symbol as usize).unwrap_or(beyond)
    }

    /// Sets `contexts[k]` to the longest context of a parent's key followed by the symbol at place k.
    pub(super) fn branch(&self, trie: &Trie, parent: u32, contexts: &mut [u32]) {
        contexts.fill(parent);
        let children = trie.children(parent).map(|child| (self.of(trie.last_part(child)), child));
        children.filter(|(place, _)| *place != RARE).for_each(|(place, child)| contexts[usize::from(place)] = child);
    }

    /// The longest context of a parent's key followed by any two places, the first of which varies more slowly.
    pub(super) fn pairs(&self, trie: &Trie, parent: u32) -> Result<Vec<u32>> {
        let (mut firsts, mut contexts) = ([0; MOST_PLACES], memory::filled(self.count() * self.count(), parent)?);
        self.branch(trie, parent, &mut firsts);
        let rows = firsts.into_iter().zip(contexts.chunks_mut(self.count()));
        rows.filter(|(first, _)| *first != parent).for_each(|(first, row)| self.branch(trie, first, row));
        Ok(contexts)
    }
}

/// A context, and where its row starts in the table of shares.
pub(crate) type Found = [u32; 2];

/// A context of three parts, or a shorter one that stands in for it.
#[derive(Clone, Copy, Debug)]
struct Branches {
    /// A bit for the place of each of its children.
    present: u64,
    /// Where it is in a list. The children follow it.
    own: u32,
}

/// Finds a context of the input by places, with no branch to mispredict.
#[derive(Debug)]
pub(crate) struct Finder {
    /// By class and the next two places.
    branches: Vec<Branches>,
    width: usize,
    found: Vec<Found>,
}

impl Finder {
    pub fn new(trie: &Trie, places: &Places, row_starts: &[u32]) -> Result<Self> {
        let (width, item) = (places.count(), |context: u32| [context, row_starts[context as usize]]);
        let mut branches = memory::with_capacity(CLASSES.len() * width * width)?;
        // The shorter contexts come first, each at its own number.
        let mut found =
            memory::collect((0..trie.len() as u32).take_while(|&context| trie.depth(context) < 3).map(item))?;
        for class in CLASSES {
            for context in places.pairs(trie, 1 + class)? {
                let mut own = Branches { present: 0, own: context };
                if trie.depth(context) == 3 {
                    let mut children = [0; MOST_PLACES];
                    places.branch(trie, context, &mut children);
                    own.present = children.iter().rev().fold(0, |bits, &child| bits << 1 | u64::from(child != context));
                    own.own = found.len() as u32;
                    memory::reserve(&mut found, 1 + MOST_PLACES)?;
                    found.push(item(context));
                    found.extend(set_bits(own.present).map(|place| item(children[place])));
                }
                branches.push(own);
            }
        }
        Ok(Self { branches, width, found })
    }

    /// Gives what [`Trie::find`] does, for a class and three places, unless one of those is [`RARE`].
    #[inline(always)]
    pub fn lookup(&self) -> impl Fn(u32, [u8; 3]) -> Found + Copy {
        let (branches, width, found) = (self.branches.as_slice(), self.width, self.found.as_slice());
        move |class, [a, b, c]| {
            let Branches { present, own } =
                branches[(class as usize * width + usize::from(a)) * width + usize::from(b)];
            // The bits up to this place, with its own on top.
            let bits = present << (63 - c % 64);
            found[own as usize + select_unpredictable(bits.cast_signed() < 0, bits.count_ones() as usize, 0)]
        }
    }
}

#[inline(always)]
pub(crate) fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (bits != 0).then_some(bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(bit)
    })
}
