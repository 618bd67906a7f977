//! The arcs that stay the same along a row of the lattice, for a vector of rows.

use fearless_simd::u64x8;

use super::cell::CellArcs;
use crate::edit::arcs::{Arcs, BOUNDARY};
use crate::edit::counts::{COPY, DELETE, INSERT};
use crate::simd::*;

/// For each lane, the input symbol that its row has just read.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(super) struct Rows {
    pub copy: Block,
    pub delete: Block,
    /// p(insert | the symbol after it).
    pub insert: Block,
    pub symbols: [u64; LANES],
    /// The symbol's row in the arcs.
    pub ids: [u32; LANES],
}

impl Rows {
    /// Makes `lane` row `i` of the lattice of `input`. Row 0, and rows past the last, have read no symbol.
    #[inline(always)]
    pub fn set(&mut self, lane: usize, arcs: &Arcs, input: &[u32], i: usize) {
        let (symbol, id) = arcs.row(input, i.wrapping_sub(1));
        let edits = &arcs.edits[id as usize];
        self.copy.0[lane] = edits[COPY];
        self.delete.0[lane] = edits[DELETE];
        self.insert.0[lane] = arcs.edits[arcs.row(input, i).1 as usize][INSERT];
        self.symbols[lane] = symbol.into();
        self.ids[lane] = id;
    }

    /// The arcs into the cells where these rows meet columns that have just written `symbols`.
    #[inline(always)]
    pub fn meet<S: Simd>(&self, symbols: u64x8<S>, insertion: Vector<S>, substitute: Vector<S>) -> CellArcs<S> {
        let simd = symbols.simd;
        CellArcs {
            same: symbols.simd_eq(u64x8::load_array_ref(simd, &self.symbols)),
            substitute,
            copy: self.copy.load(simd),
            delete: self.delete.load(simd),
            insert: self.insert.load(simd) * insertion,
        }
    }

    /// The arcs into column 0. It matches row 0 alone, and that match is the start of every path.
    #[inline(always)]
    pub fn meet_first_column<S: Simd>(&self, simd: S) -> CellArcs<S> {
        let zero = Vector::splat(simd, 0.0);
        self.meet(u64x8::splat(simd, BOUNDARY.into()), zero, zero)
    }
}
