//! The branches of one depth of a walk. Each pass over them is a short loop with few branches to mispredict, so the
//! processor overlaps the work of many.

use std::hint::select_unpredictable;

use super::bounds::{Cells, Stepper};
use super::precision::{Eight, Precision};
use super::trie::{FEW, Node, Trie};
use crate::error::Result;
use crate::memory;
use crate::simd::*;

/// A node whose first symbol has been read.
#[derive(Clone, Copy, Default)]
pub(super) struct Branch {
    pub node: Node,
    /// Among the branches one level up.
    pub parent: u32,
    /// Includes the node's weight.
    pub bound: f64,
}

#[derive(Default)]
pub(super) struct Level<P> {
    pub branches: Vec<Branch>,
    /// One for each branch.
    pub rows: Vec<Cells<P>>,
    /// The branches still to be followed, the next one last.
    pub open: Vec<u32>,
    partial_bounds: Vec<Eight<P>>,
}

impl<P: Precision> Level<P> {
    pub fn make_room(&mut self, count: usize, width: usize) -> Result<()> {
        memory::grow(&mut self.branches, count, Branch::default())?;
        memory::grow(&mut self.partial_bounds, count, Eight::default())?;
        memory::grow(&mut self.rows, count * width, Cells::default())
    }

    /// Lists the children of open branches until there are `enough`, and returns how many there are.
    #[inline(never)]
    pub fn list_children(&mut self, children: &mut Self, trie: &Trie, enough: usize) -> Result<usize> {
        let most = self.open.len().saturating_mul(trie.alphabet.len()).min(trie.nodes.len());
        memory::grow(&mut children.branches, enough.min(most) + trie.alphabet.len() + FEW, Branch::default())?;
        let (parents, places) = (self.branches.as_slice(), children.branches.as_mut_slice());
        let (nodes, rests, mut open, mut count) = (trie.nodes.as_slice(), trie.rests.as_slice(), &self.open[..], 0);
        while let (true, Some((&parent, others))) = (count < enough, open.split_last()) {
            let (node, places) = (&parents[parent as usize].node, &mut places[count..]);
            // Both the rest of the run and the first children are written, and whichever does not apply is not counted.
            let in_run = node.rest_length > 0;
            let (first, number) = select_unpredictable(in_run, (0, 1), (node.first as usize, node.children.into()));
            for k in 0..FEW {
                (places[..FEW][k].node, places[..FEW][k].parent) = (nodes[first..][..FEW][k], parent);
            }
            for k in FEW..number {
                (places[k].node, places[k].parent) = (nodes[first + k], parent);
            }
            let place = &mut places[select_unpredictable(in_run, 0, number)];
            // Field by field: a copy that is then patched goes through the stack, and stalls.
            place.parent = parent;
            place.node.symbol = rests[select_unpredictable(in_run, node.rest as usize, 0)];
            (place.node.rest, place.node.rest_length) = (node.rest + 1, node.rest_length.wrapping_sub(1));
            (place.node.first, place.node.children) = (node.first, node.children);
            (place.node.weight, place.node.remaining) = (node.weight, node.remaining - 1);
            (open, count) = (others, count + number);
        }
        self.open.truncate(open.len());
        Ok(count)
    }

    /// Works out the row and the bound of the first `count` branches.
    #[inline(always)]
    pub fn read_symbols<S: Simd, const WIDTH: usize>(
        &mut self,
        count: usize,
        parents: &Self,
        stepper: Stepper<S, P, WIDTH>,
    ) {
        let (width, branches, partial) =
            (stepper.width(), &mut self.branches[..count], &mut self.partial_bounds[..count]);
        let (rows, above) = (self.rows.as_mut_slice(), parents.rows.as_slice());
        for (k, branch) in branches.iter().enumerate() {
            stepper.begin(branch.node.symbol, &above[branch.parent as usize * width..], &mut rows[k * width..]);
        }
        for (k, Branch { node, parent, .. }) in branches.iter().enumerate() {
            let (from, to) = (&above[*parent as usize * width..], &mut rows[k * width..]);
            partial[k].store::<S>(stepper.finish(node.symbol, node.remaining, from, to));
        }
        for (k, branch) in branches.iter_mut().enumerate() {
            branch.bound = partial[k].load(stepper.simd).reduce_sum().widen() * f64::from(branch.node.weight);
        }
    }

    /// Sorts the first `count` branches into those to follow, whole candidates, and those that fall short.
    #[inline(never)]
    pub fn sift(&mut self, count: usize, threshold: f64, leaves: &mut Vec<Branch>) -> Result<()> {
        memory::reset(&mut self.open, count, 0)?;
        let (open, mut length, mut any_whole) = (self.open.as_mut_slice(), 0, false);
        for (index, branch) in self.branches[..count].iter().enumerate().rev() {
            open[length] = index as u32;
            length += usize::from(branch.bound >= threshold);
            any_whole |= branch.node.remaining == 0;
        }
        self.open.truncate(length);
        if any_whole {
            memory::reserve(leaves, length)?;
            let is_whole = |index: &mut u32| self.branches[*index as usize].node.remaining == 0;
            leaves.extend(self.open.extract_if(.., is_whole).map(|index| self.branches[index as usize]));
        }
        Ok(())
    }

    pub fn keep_best(&mut self, count: usize) {
        if let Some(extra) = self.open.len().checked_sub(count) {
            // Bounds are not negative, so their bits are in the same order.
            self.open.select_nth_unstable_by_key(extra, |&index| self.branches[index as usize].bound.to_bits());
            self.open.drain(..extra);
        }
    }
}
