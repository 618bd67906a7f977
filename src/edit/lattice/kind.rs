//! What a kind of model gives the sweeps: the recurrence at one cell, and the arcs that it runs on.
//!
//! Cell (i, j) has read i input symbols and written j output symbols. It has `N` masses, each of which flows on to the
//! cell diagonally after it, below it or to its right. Paths start as mass 0 of the corner before cell (0, 0), and
//! p(output | input) is mass 0 of the last cell.
//!
//! A sweep takes a vector `V` of `W` cells at a time. Their rows stay the same while their columns move on.

use std::ops::Range;

use super::group::Strings;
use super::place::Place;
use crate::error::Result;
use crate::simd::math::Floats;
use crate::simd::*;

/// The masses of a cell's three neighbours; in the backward sweep, what returns to them.
#[derive(Clone, Copy)]
pub(super) struct Flow<V, const N: usize> {
    pub diagonal: [V; N],
    pub above: [V; N],
    pub left: [V; N],
}

/// Cells in the rows in hand, and what was gathered for them.
pub(super) struct Cells<'a, Rows, Crossing> {
    pub rows: &'a Rows,
    pub column: Place,
    pub crossing: &'a Crossing,
}

pub(super) type CellsOf<'a, 'b, K, V, const N: usize> =
    Cells<'a, <K as Kind<N>>::Rows<'b, V>, <K as Kind<N>>::Crossing>;

/// Every method that takes or gives a vector must be `#[inline(always)]`.
pub(super) trait Kind<const N: usize>: 'static {
    /// The masses that flow in each direction. Those that reach the next row come first.
    const DIAGONAL: Range<usize>;
    const DOWN: Range<usize>;
    const RIGHT: Range<usize>;
    /// About how many nanoseconds a cell takes.
    const CELL_COST: usize;

    /// What depends on one position of one string.
    type Lookups: Default;
    /// The arcs that depend on the row alone, and the way to the others.
    type Rows<'a, V: 'static>;
    /// The arcs that depend on both the row and the column.
    type Crossing: Copy + Default;
    /// Posteriors, summed along the rows.
    type Sums<V>;
    /// The posteriors that are counted cell by cell.
    type Posteriors: Copy + Default;

    /// Looks up `L` pairs. Around and beyond its strings, a lane may have any arcs that keep its masses bounded.
    fn look_up<const L: usize>(&self, pairs: &Strings<L>, margin: usize, lookups: &mut Self::Lookups) -> Result<()>;

    fn rows<'a, S: Simd, V: Floats<S>>(
        &'a self,
        simd: S,
        lookups: &'a Self::Lookups,
        place: Place,
    ) -> Self::Rows<'a, V>;

    /// Fills `crossings` for the columns from `first` on.
    fn gather<S: Simd, V: Floats<S>>(simd: S, rows: &Self::Rows<'_, V>, first: Place, crossings: &mut [Self::Crossing]);

    fn forward<S: Simd, V: Floats<S>>(cells: &CellsOf<Self, V, N>, inflow: &Flow<V, N>) -> [V; N];

    /// The lanes that get nothing from the diagonal, from above and from the left, if that can happen within this
    /// lattice. It can where a symbol is one that only a copy writes.
    fn cut_off<S: Simd, V: Floats<S>>(cells: &CellsOf<Self, V, N>, inflow: &Flow<V, N>) -> Option<[V::Mask; 3]>;

    /// No step along a possible path shrinks its weight by more than this many bits.
    fn bits_per_step(&self) -> f64;

    /// For lanes whose pairs have these weights.
    fn no_sums<S: Simd, V: Floats<S>>(weights: V) -> Self::Sums<V>;

    /// Differentiates [`Self::forward`]. `beta` is d ln p / d mass, so inflow * arc * beta is an arc's posterior.
    /// Returns the neighbours' betas, and the posterior that is counted by column.
    fn backward<S: Simd, V: Floats<S>>(
        cells: &CellsOf<Self, V, N>,
        inflow: &Flow<V, N>,
        beta: &[V; N],
        found: (&mut Self::Sums<V>, &mut Self::Posteriors),
    ) -> (Flow<V, N>, V);
}

/// Where one task of an E-step adds up a kind's posteriors, each times the weight of its lane's pair.
pub(super) trait Tally<K: Kind<N>, const N: usize> {
    /// Comes first, as [`Kind::look_up`] does.
    fn look_up<const L: usize>(&mut self, pairs: &Strings<L>, margin: usize) -> Result<()>;

    /// Takes the cells of some rows, from a first column on.
    fn add_cells<S: Simd, V: Floats<S>>(
        &mut self,
        places: (Place, Place),
        posteriors: &[K::Posteriors],
        weights: V,
    ) -> Result<()>;

    fn add_rows<S: Simd, V: Floats<S>>(&mut self, rows: (Place, &K::Rows<'_, V>), sums: &K::Sums<V>, weights: V);

    /// Takes an item for each column, margins included.
    fn add_columns<const L: usize>(&mut self, posteriors: &[[f64; L]], weights: &[f64; L]) -> Result<()>;
}

/// The sum of two sets of masses, each of which is 0 outside its range.
#[inline(always)]
pub(super) fn sum<S: Simd, V: Floats<S>, const N: usize>(
    (first, own): (&[V; N], Range<usize>),
    (second, others): (&[V; N], Range<usize>),
) -> [V; N] {
    let mut sum = [V::splat(first[0].token(), 0.0); N];
    for k in own.clone() {
        sum[k] = first[k];
    }
    for k in others {
        sum[k] = if own.contains(&k) { first[k] + second[k] } else { second[k] };
    }
    sum
}

#[inline(always)]
pub(super) fn load<S: Simd, V: Floats<S>, const N: usize>(
    simd: S,
    stored: &[Stored; N],
    masses: Range<usize>,
) -> [V; N] {
    let mut loaded = [V::splat(simd, 0.0); N];
    for k in masses {
        loaded[k] = stored[k].load(simd);
    }
    loaded
}

#[inline(always)]
pub(super) fn store<S: Simd, V: Floats<S>, const N: usize>(
    values: &[V; N],
    stored: &mut [Stored; N],
    masses: Range<usize>,
) {
    for k in masses {
        stored[k] = Stored::of(values[k]);
    }
}

#[inline(always)]
pub(super) fn scaled<S: Simd, V: Floats<S>, const N: usize>(mut masses: [V; N], factor: V) -> [V; N] {
    for mass in &mut masses {
        *mass *= factor;
    }
    masses
}
