//! The contexts that a model knows, each below the one that it backs off to.

use std::ops::Range;

use super::moves::Key;
use crate::error::{Result, require};
use crate::memory;

/// A context's parent, and the part of the key that it adds.
pub(crate) type Link = [u32; 2];

/// Context 0 is the empty one. The others are in the order of their links, so shorter ones come first.
#[derive(Debug)]
pub(crate) struct Trie {
    links: Vec<Link>,
    depths: Vec<u8>,
    /// Where each context's children start, and then where the last one's end.
    first_children: Vec<u32>,
}

impl Trie {
    /// Takes the links of context 1 and those after it.
    pub fn new(links: Vec<Link>, deepest: usize) -> Result<Self> {
        require!(links.len() < u32::MAX as usize / 2, "there are too many contexts");
        let (mut depths, mut first_children) = (memory::with_capacity(links.len() + 1)?, Vec::new());
        depths.push(0);
        for (index, &[parent, _]) in links.iter().enumerate() {
            let depth = depths.get(parent as usize).map_or(u8::MAX, |depth| depth + 1);
            let is_in_order = index == 0 || links[index - 1] < links[index];
            require!(is_in_order && usize::from(depth) <= deepest, "the contexts are out of order");
            depths.push(depth);
            memory::grow(&mut first_children, parent as usize + 1, index as u32 + 1)?;
        }
        memory::grow(&mut first_children, depths.len() + 1, depths.len() as u32)?;
        Ok(Self { links, depths, first_children })
    }

    /// Has the first `deepest` parts of each key. Also gives each key's context.
    pub fn of_keys(keys: impl Iterator<Item = Key>, deepest: usize) -> Result<(Self, Vec<u32>)> {
        let packed = |key: Key| key.into_iter().fold(0, |word: u128, part| word << 32 | u128::from(part));
        let mut sorted = memory::collect(keys.map(packed).zip(0u32..))?;
        sorted.sort_unstable_by_key(|item| item.0);
        let (mut links, mut contexts) = (Vec::new(), memory::filled(sorted.len(), 0)?);
        for shift in [96, 64, 32, 0].into_iter().take(deepest) {
            for &(key, index) in &sorted {
                let link = [contexts[index as usize], (key >> shift) as u32];
                if links.last() != Some(&link) {
                    memory::push(&mut links, link)?;
                }
                contexts[index as usize] = links.len() as u32;
            }
        }
        Ok((Self::new(links, deepest)?, contexts))
    }

    /// Keeps the marked contexts, and marks and keeps all that they back off to. Also gives each one's new number.
    pub fn retained(&self, is_kept: &mut [bool]) -> Result<(Self, Vec<u32>)> {
        for (index, &[parent, _]) in self.links.iter().enumerate().rev() {
            is_kept[parent as usize] |= is_kept[index + 1];
        }
        let numbers = is_kept.iter().scan(0, |next, &kept| Some(std::mem::replace(next, *next + u32::from(kept))));
        let (numbers, kept) =
            (memory::collect(numbers)?, self.links.iter().zip(&is_kept[1..]).filter(|(_, kept)| **kept));
        let links = memory::collect(kept.map(|(&[parent, part], _)| [numbers[parent as usize], part]))?;
        Ok((Self::new(links, self.depths[self.len() - 1].into())?, numbers))
    }

    pub fn len(&self) -> usize {
        self.depths.len()
    }

    pub fn links(&self) -> &[Link] {
        &self.links
    }

    #[inline]
    pub fn depth(&self, context: u32) -> usize {
        self.depths[context as usize].into()
    }

    #[inline]
    pub fn parent(&self, context: u32) -> Option<u32> {
        self.links.get((context as usize).wrapping_sub(1)).map(|link| link[0])
    }

    /// The last part of a context's key. The empty context has none.
    #[inline]
    pub fn last_part(&self, context: u32) -> u32 {
        self.links[context as usize - 1][1]
    }

    /// A context, and then each shorter one.
    #[inline]
    pub fn lineage(&self, context: u32) -> impl Iterator<Item = u32> + Clone {
        std::iter::successors(Some(context), |&context| self.parent(context))
    }

    #[inline]
    pub fn children(&self, context: u32) -> Range<u32> {
        self.first_children[context as usize]..self.first_children[context as usize + 1]
    }

    /// The longest context that a key starts with.
    pub fn find(&self, key: &[u32]) -> u32 {
        let mut context = 0;
        for part in key {
            let Range { start, end } = self.children(context);
            let found = self.links[start as usize - 1..end as usize - 1].binary_search_by_key(part, |link| link[1]);
            let Ok(offset) = found else { break };
            context = start + offset as u32;
        }
        context
    }
}
