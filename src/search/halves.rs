//! The two sweeps of the [`Ceiling`]: forward over the head of a candidate and backward over its tail. Its bound is the
//! dot product of where they meet. Candidates share heads and tails, so each is swept once for all that have it.

use fearless_simd::f32x8;

use super::ceiling::{Arcs, Ceiling, Floats, SWAP_ENDING, load};

use crate::edit::context::numbering::Numbering;
use crate::error::Result;
use crate::memory;
use crate::simd::slices::prefetch;
use crate::simd::*;

/// What a probability of 1 is in either sweep, and in a bound. Masses are cut off there, or for the edited state at
/// what a swap can have raised it to.
pub(super) const UNIT: f32 = 1e30;
/// Raising a bound keeps it a bound, and this keeps slow subnormal numbers out of the products.
const LEAST_MASS: f32 = 1e-16;
/// Rows are worked on this many at a time, since each is one long chain of dependent operations.
const TOGETHER: usize = 4;

/// [`LANES`] columns between two rows: the mass that enters the lower one, or what a unit of that is worth.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct Masses {
    kept: Floats,
    edited: Floats,
}

/// A trie of rows. Node 0 has none, and node k + 1 follows step k, which is a node and a kind of row. Steps are listed
/// by depth, so that neighbours do not wait for each other, and each depth is padded to a multiple of [`TOGETHER`].
#[derive(Default)]
pub(super) struct Steps(Vec<[u32; 2]>);

impl Steps {
    /// Adds a depth. `nodes` has the node that each path has reached, and `rows` the next row of those that go on.
    pub fn deepen(&mut self, nodes: &mut [u32], rows: &mut dyn Iterator<Item = Result<(usize, u32)>>) -> Result<()> {
        let (mut steps, first) = (Numbering::default(), self.0.len() as u32 + 1);
        for item in rows {
            let (path, row) = item?;
            nodes[path] = first + steps.add([nodes[path], row])?;
        }
        memory::reserve(&mut self.0, steps.keys().len() + TOGETHER)?;
        self.0.extend(steps.keys());
        self.0.resize(self.0.len().next_multiple_of(TOGETHER), [0; 2]);
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn truncate(&mut self, length: usize) {
        self.0.truncate(length);
    }

    pub fn renumber(&mut self, rows: &[u32]) {
        self.0.iter_mut().for_each(|[_, row]| *row = rows[*row as usize]);
    }

    /// Fills `nodes`, each of which has `width` vectors. That is [`Ceiling::width`], as a constant if it can be.
    #[inline(always)]
    pub fn sweep<S: Simd, const FORWARD: bool>(
        &self,
        simd: S,
        (ceiling, width): (&Ceiling, usize),
        nodes: &mut Vec<Masses>,
    ) -> Result<()> {
        memory::grow(nodes, (self.len() + 1) * width, Masses::default())?;
        let (nodes, arcs, groups) = (nodes.as_mut_slice(), ceiling.arcs.as_slice(), self.0.as_chunks::<TOGETHER>().0);
        // A tail starts with the row that can only copy the border, whose column is the only one that it reads.
        nodes[..width].fill(Masses { kept: [if FORWARD { 0.0 } else { UNIT }; LANES], edited: Floats::default() });
        nodes[0].kept[0] = UNIT;
        for (index, steps) in groups.iter().enumerate() {
            for &[_, row] in groups.get(index + 2).into_iter().flatten() {
                prefetch(&arcs[row as usize * width..][..width]);
            }
            let (done, rest) = nodes.split_at_mut((1 + index * TOGETHER) * width);
            let (mut carried, to) =
                ([[if FORWARD { 0.0 } else { UNIT }, 0.0, 0.0]; TOGETHER], &mut rest[..TOGETHER * width]);
            for turn in 0..width {
                let part = if FORWARD { turn } else { width - 1 - turn };
                let mut from = [(&arcs[0], &done[0]); TOGETHER];
                for k in 0..TOGETHER {
                    from[k] = (&arcs[steps[k][1] as usize * width + part], &done[steps[k][0] as usize * width + part]);
                }
                let symbols = load(simd, &ceiling.symbols[part]);
                let found =
                    if FORWARD { advance(from, symbols, &mut carried) } else { retreat(from, symbols, &mut carried) };
                for k in 0..TOGETHER {
                    let [kept, edited] = found[k];
                    to[k * width + part] = Masses {
                        kept: kept.min(UNIT).to_array(),
                        edited: edited.min(UNIT / SWAP_ENDING).max(LEAST_MASS).to_array(),
                    };
                }
            }
        }
        Ok(())
    }
}

/// What crosses into the next vector of a row: along the diagonal, kept and edited, and then along the row.
type Carried = [[f32; 3]; TOGETHER];

/// Moves each lane on by `BY` columns in the direction of the sweep.
#[inline(always)]
fn shifted<S: Simd, const FORWARD: bool, const BY: usize>(values: f32x8<S>, entering: f32) -> f32x8<S> {
    if FORWARD { values.shift_elements_right::<BY>(entering) } else { values.shift_elements_left::<BY>(entering) }
}

/// Adds to each lane its factor times the sum in the lane before, by doubling the distance that a term has come.
#[inline(always)]
fn run_on<S: Simd, const FORWARD: bool>(sums: &mut [f32x8<S>; TOGETHER], mut factors: [f32x8<S>; TOGETHER]) {
    for k in 0..TOGETHER {
        sums[k] = shifted::<S, FORWARD, 1>(sums[k], 0.0).mul_add(factors[k], sums[k]);
        factors[k] *= shifted::<S, FORWARD, 1>(factors[k], 0.0);
    }
    for k in 0..TOGETHER {
        sums[k] = shifted::<S, FORWARD, 2>(sums[k], 0.0).mul_add(factors[k], sums[k]);
        factors[k] *= shifted::<S, FORWARD, 2>(factors[k], 0.0);
    }
    for k in 0..TOGETHER {
        sums[k] = shifted::<S, FORWARD, 4>(sums[k], 0.0).mul_add(factors[k], sums[k]);
    }
}

/// The masses after each row, from those before it.
#[inline(always)]
fn advance<S: Simd>(
    from: [(&Arcs, &Masses); TOGETHER],
    symbols: f32x8<S>,
    carried: &mut Carried,
) -> [[f32x8<S>; 2]; TOGETHER] {
    let (simd, zero) = (symbols.simd, f32x8::splat(symbols.simd, 0.0));
    let (mut entering, mut right, mut factors) = ([zero; TOGETHER], [zero; TOGETHER], [zero; TOGETHER]);
    for (k, (arcs, masses)) in from.iter().enumerate() {
        entering[k] = load(simd, &masses.edited) + shifted::<S, true, 1>(zero, carried[k][2]);
        factors[k] = load(simd, &arcs.insert[1]);
        right[k] = entering[k].mul_add(factors[k], load(simd, &masses.kept) * load(simd, &arcs.insert[0]));
    }
    run_on::<S, true>(&mut right, factors);
    let mut found = [[zero; 2]; TOGETHER];
    for (k, (Arcs { diagonal, copy, delete, symbol, .. }, masses)) in from.iter().enumerate() {
        let (kept, edited) = (load(simd, &masses.kept), entering[k] + shifted::<S, true, 1>(right[k], 0.0));
        let copied = symbols.simd_eq(*symbol).select(edited.mul_add(copy[1], kept * copy[0]), zero);
        let replaced = edited.mul_add(load(simd, &diagonal[1]), kept * load(simd, &diagonal[0]));
        let deleted = edited.mul_add(delete[1], kept * delete[0]);
        found[k] =
            [shifted::<S, true, 1>(copied, carried[k][0]), shifted::<S, true, 1>(replaced, carried[k][1]) + deleted];
        carried[k] = [copied[LANES - 1], replaced[LANES - 1], right[k][LANES - 1]];
    }
    found
}

/// What a unit of mass before each row is worth, from the same after it.
#[inline(always)]
fn retreat<S: Simd>(
    from: [(&Arcs, &Masses); TOGETHER],
    symbols: f32x8<S>,
    carried: &mut Carried,
) -> [[f32x8<S>; 2]; TOGETHER] {
    let (simd, zero) = (symbols.simd, f32x8::splat(symbols.simd, 0.0));
    let (mut found, mut edited, mut factors) = ([[zero; 2]; TOGETHER], [zero; TOGETHER], [zero; TOGETHER]);
    for (k, (Arcs { diagonal, insert, copy, delete, symbol }, worth)) in from.iter().enumerate() {
        let below = load(simd, &worth.edited);
        let copied =
            symbols.simd_eq(*symbol).select(shifted::<S, false, 1>(load(simd, &worth.kept), carried[k][0]), zero);
        let replaced = shifted::<S, false, 1>(below, carried[k][1]);
        for state in 0..2 {
            found[k][state] =
                replaced.mul_add(load(simd, &diagonal[state]), copied.mul_add(copy[state], below * delete[state]));
        }
        factors[k] = load(simd, &insert[1]);
        edited[k] = shifted::<S, false, 1>(zero, carried[k][2]).mul_add(factors[k], found[k][1]);
    }
    run_on::<S, false>(&mut edited, factors);
    for (k, (arcs, worth)) in from.iter().enumerate() {
        let inserted = shifted::<S, false, 1>(edited[k], carried[k][2]);
        found[k] = [inserted.mul_add(load(simd, &arcs.insert[0]), found[k][0]), edited[k]];
        carried[k] = [worth.kept[0], worth.edited[0], edited[k][0]];
    }
    found
}

/// The bound for a head and a tail, in [`UNIT`]s.
#[inline(always)]
pub(super) fn bound<S: Simd>(simd: S, head: &[Masses], tail: &[Masses]) -> f32 {
    const HALF_SCALE: f32 = 1e-15;
    let mut sum = f32x8::splat(simd, 0.0);
    for (head, tail) in head.iter().zip(tail) {
        sum = (load(simd, &head.kept) * HALF_SCALE).mul_add(load(simd, &tail.kept) * HALF_SCALE, sum);
        sum = (load(simd, &head.edited) * HALF_SCALE).mul_add(load(simd, &tail.edited) * HALF_SCALE, sum);
    }
    sum.reduce_sum()
}
