//! The context model's recurrence at one cell, on a vector of cells at a time.
//!
//! Cell (i, j) has read i input symbols and written j output symbols, and has a mass for each state. With x the next
//! input symbol, y the next output symbol, and f(move) the sum over states of mass * p(move | state), it sends
//!
//! ```text
//! to (i+1, j+1):  [y = x] f(copy),  f(substitute) p(y),  [y = the symbol after x] f(swap),
//!                 and [y = the symbol before x] times the mass that is half way through a swap
//! to (i+1, j):    f(delete)
//! to (i, j+1):    f(insert) p(y),  [y = x] f(repeat)
//! ```
//!
//! The unrelated state's mass is first joined by f(stray), and its deletions and insertions stay in it. Both strings
//! end in a border, so p(output | input) is the mass of the copy that reaches cell (n+1, m+1).

use fearless_simd::f64x4;

use crate::edit::context::moves::*;
use crate::simd::math::{exp2_gap, exponent_and_inverse, keep_where};
use crate::simd::*;

/// A cell has too many masses for the registers to hold wider vectors of them.
pub(super) const WIDTH: usize = 4;
pub(super) type Quad<S> = f64x4<S>;
/// The stored form of a [`Quad`].
pub(super) type Stored = [f64; WIDTH];

/// The exponent of a cell that no path reaches: far below any real one, yet small enough for exact sums.
const UNREACHED: f64 = -((1u64 << 45) as f64);

#[inline(always)]
pub(super) fn load<S: Simd>(simd: S, stored: &Stored) -> Quad<S> {
    Quad::load_array_ref(simd, stored)
}

/// Masses by state, or in the backward sweep their betas. Only a wide sweep uses the exponent.
#[derive(Clone, Copy)]
#[repr(align(32))]
pub(super) struct Cell<V> {
    pub masses: [V; STATES],
    pub exponent: V,
}

impl Cell<Stored> {
    pub const EMPTY: Self = Self { masses: [[0.0; WIDTH]; STATES], exponent: [UNREACHED; WIDTH] };

    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> Cell<Quad<S>> {
        let mut cell = Cell { masses: [Quad::splat(simd, 0.0); STATES], exponent: load(simd, &self.exponent) };
        for state in 0..STATES {
            cell.masses[state] = load(simd, &self.masses[state]);
        }
        cell
    }
}

impl<S: Simd> Cell<Quad<S>> {
    #[inline(always)]
    pub fn store<const WIDE: bool>(&self, target: &mut Cell<Stored>) {
        for state in 0..STATES {
            target.masses[state] = self.masses[state].to_array();
        }
        if WIDE {
            target.exponent = self.exponent.to_array();
        }
    }

    #[inline(always)]
    fn scale(&mut self, factor: Quad<S>) {
        for mass in &mut self.masses {
            *mass *= factor;
        }
    }

    #[inline(always)]
    fn largest(&self) -> Quad<S> {
        let [a, b, c, d, e, f] = self.masses;
        a.max(b).max(c.max(d)).max(e.max(f))
    }

    /// Adds another cell, whose masses are 0 outside `states`.
    #[inline(always)]
    pub fn plus<const WIDE: bool>(mut self, mut other: Self, states: &[usize]) -> Self {
        if WIDE {
            // A cell without mass must not set the scale.
            let unreached = Quad::splat(self.exponent.simd, UNREACHED);
            let own = self.largest().simd_gt(0.0).select(self.exponent, unreached);
            let others = other.largest().simd_gt(0.0).select(other.exponent, unreached);
            self.exponent = own.max(others);
            self.scale(exp2_gap(own, self.exponent));
            other.scale(exp2_gap(others, self.exponent));
        }
        for &state in states {
            self.masses[state] += other.masses[state];
        }
        if WIDE {
            let (exponent, inverse) = exponent_and_inverse(self.largest());
            self.scale(inverse);
            self.exponent += exponent;
        }
        self
    }

    /// Betas are with respect to their cell's mantissas. This gives them with respect to those of a cell before it.
    #[inline(always)]
    pub fn seen_from<const WIDE: bool>(mut self, exponent: Quad<S>) -> Self {
        if WIDE {
            // A larger gap can only lie across an arc of 0, which must not meet an infinity.
            let factor = exp2_gap(exponent.min(self.exponent + 1000.0), self.exponent);
            for mass in &mut self.masses {
                *mass = (*mass * factor).min(1e300);
            }
        }
        self
    }
}

/// What depends only on the position in the input.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub(super) struct Row {
    pub moves: [Stored; ARCS],
    pub weights: [Stored; 2],
    /// The next symbol, the one after it and the one before it.
    pub symbols: [Stored; 3],
}

/// What depends only on the position in the output.
#[derive(Clone, Copy)]
#[repr(align(32))]
pub(super) struct Column {
    pub priors: [Stored; WRITERS],
    pub symbol: Stored,
    pub places: [u32; WIDTH],
}

/// The arcs out of a cell.
pub(super) struct CellArcs<'a, S: Simd> {
    pub simd: S,
    pub row: &'a Row,
    pub column: &'a Column,
    pub own_shares: &'a [Stored; 2],
}

pub(super) struct Outflow<S: Simd> {
    pub diagonal: Cell<Quad<S>>,
    pub down: Cell<Quad<S>>,
    pub right: Cell<Quad<S>>,
}

/// The states that each direction can lead to.
pub(super) const DOWN: [usize; 2] = [DELETE, STRAY];
pub(super) const RIGHT: [usize; 3] = [COPY, INSERT, STRAY];

impl<S: Simd> CellArcs<'_, S> {
    #[inline(always)]
    fn arc(&self, state: usize, kind: usize) -> Quad<S> {
        load(self.simd, &self.row.moves[FIRST[state] + kind])
    }

    /// The flow into a move from the four ordinary states. The one that waits on the cell to the left comes last.
    #[inline(always)]
    fn flow(&self, masses: &[Quad<S>; STATES], kind: usize) -> Quad<S> {
        let early = masses[SUBSTITUTE].mul_add(self.arc(SUBSTITUTE, kind), masses[DELETE] * self.arc(DELETE, kind));
        masses[INSERT].mul_add(self.arc(INSERT, kind), masses[COPY].mul_add(self.arc(COPY, kind), early))
    }

    #[inline(always)]
    fn writes(&self, writer: usize) -> Quad<S> {
        let prior = load(self.simd, &self.column.priors[writer]);
        if writer == UNRELATED {
            return prior;
        }
        prior.mul_add(load(self.simd, &self.row.weights[writer]), load(self.simd, &self.own_shares[writer]))
    }

    /// `value` where the output's next symbol is the row's symbol of this index, and 0 elsewhere.
    #[inline(always)]
    fn if_same(&self, index: usize, value: Quad<S>) -> Quad<S> {
        keep_where(load(self.simd, &self.row.symbols[index]).simd_eq(load(self.simd, &self.column.symbol)), value)
    }

    #[inline(always)]
    pub fn forward(&self, Cell { masses, exponent }: &Cell<Quad<S>>) -> Outflow<S> {
        let empty = Cell { masses: [Quad::splat(self.simd, 0.0); STATES], exponent: *exponent };
        let (mut diagonal, mut down, mut right) = (empty, empty, empty);
        let unrelated = masses[STRAY] + self.flow(masses, STRAY);
        let copied = unrelated.mul_add(self.arc(STRAY, COPY), self.flow(masses, COPY));
        diagonal.masses[COPY] = self.if_same(0, copied) + self.if_same(2, masses[SWAP]);
        diagonal.masses[SUBSTITUTE] = self.flow(masses, SUBSTITUTE) * self.writes(SUBSTITUTED);
        diagonal.masses[SWAP] = self.if_same(1, masses[COPY] * self.arc(COPY, SWAP));
        down.masses[DELETE] = self.flow(masses, DELETE);
        down.masses[STRAY] = unrelated * self.arc(STRAY, DELETE);
        right.masses[COPY] = masses[COPY] * self.if_same(0, self.arc(COPY, REPEAT));
        right.masses[INSERT] = self.flow(masses, INSERT) * self.writes(INSERTED);
        right.masses[STRAY] = unrelated * (self.arc(STRAY, INSERT) * self.writes(UNRELATED));
        Outflow { diagonal, down, right }
    }

    /// Differentiates [`Self::forward`], given the betas of the cells that it sends to. Returns this cell's betas and
    /// each writer's posterior. `sums` gains each move's posterior, short of the move's own probability.
    #[inline(always)]
    pub fn backward(
        &self,
        cell: &Cell<Quad<S>>,
        Outflow { diagonal, down, right }: &Outflow<S>,
        sums: &mut [Quad<S>; ARCS],
    ) -> (Cell<Quad<S>>, [Quad<S>; WRITERS]) {
        let (masses, zero) = (&cell.masses, Quad::splat(self.simd, 0.0));
        let mut onward = [zero; MOVES];
        onward[COPY] = self.if_same(0, diagonal.masses[COPY]);
        onward[INSERT] = self.writes(INSERTED) * right.masses[INSERT];
        onward[DELETE] = down.masses[DELETE];
        onward[SUBSTITUTE] = self.writes(SUBSTITUTED) * diagonal.masses[SUBSTITUTE];
        onward[SWAP] = self.if_same(1, diagonal.masses[SWAP]);
        onward[REPEAT] = self.if_same(0, right.masses[COPY]);

        let unrelated = masses[STRAY] + self.flow(masses, STRAY);
        let unrelated_onward = [onward[COPY], self.writes(UNRELATED) * right.masses[STRAY], down.masses[STRAY]];
        for kind in 0..OPEN[STRAY] {
            onward[STRAY] = unrelated_onward[kind].mul_add(self.arc(STRAY, kind), onward[STRAY]);
            sums[FIRST[STRAY] + kind] = unrelated.mul_add(unrelated_onward[kind], sums[FIRST[STRAY] + kind]);
        }
        let mut betas = Cell { masses: [zero; STATES], exponent: cell.exponent };
        (betas.masses[STRAY], betas.masses[SWAP]) = (onward[STRAY], self.if_same(2, diagonal.masses[COPY]));
        betas.masses[COPY] = self.leave::<COPY>(masses[COPY], &onward, sums);
        betas.masses[INSERT] = self.leave::<INSERT>(masses[INSERT], &onward, sums);
        betas.masses[DELETE] = self.leave::<DELETE>(masses[DELETE], &onward, sums);
        betas.masses[SUBSTITUTE] = self.leave::<SUBSTITUTE>(masses[SUBSTITUTE], &onward, sums);
        let written = [
            self.flow(masses, SUBSTITUTE) * onward[SUBSTITUTE],
            self.flow(masses, INSERT) * onward[INSERT],
            unrelated * self.arc(STRAY, INSERT) * unrelated_onward[INSERT],
        ];
        (betas, written)
    }

    /// One ordinary state's part of [`Self::backward`]. The moves that wait on the cell to the right come last.
    #[inline(always)]
    fn leave<const STATE: usize>(
        &self,
        mass: Quad<S>,
        onward: &[Quad<S>; MOVES],
        sums: &mut [Quad<S>; ARCS],
    ) -> Quad<S> {
        let mut beta = Quad::splat(self.simd, 0.0);
        for kind in [COPY, DELETE, SUBSTITUTE, SWAP, REPEAT, INSERT, STRAY] {
            if kind < OPEN[STATE] {
                beta = onward[kind].mul_add(self.arc(STATE, kind), beta);
                sums[FIRST[STATE] + kind] = mass.mul_add(onward[kind], sums[FIRST[STATE] + kind]);
            }
        }
        beta
    }
}
