//! A two-state model whose every arc is at least the context model's, laid out against one query.
//!
//! *Kept* is the state after a copy. *Edited* stands for any state, and takes the largest of their arcs. So the mass
//! that reaches a cell bounds the real one, at a small part of the cost: single precision, with a column in each lane.

use fearless_simd::f32x8;

use crate::edit::context::arcs::ContextArcs;
use crate::edit::context::moves::*;
use crate::error::Result;
use crate::memory;
use crate::simd::*;

/// What paths start with. No real mass exceeds it, so bounds are cut off there.
pub(super) const START: f32 = 1e30;
/// Raising a bound keeps it a bound, and these keep slow subnormal numbers out of the products.
const LEAST_MASS: f32 = 1e-16;
const LEAST_ARC: f32 = 1e-5;
/// Each half of a swap is an arc of the edited state. The second takes this share of the cost from the first.
const SWAP_ENDING: f32 = 0.05;

/// Rows are worked on this many at a time, since each is one long chain of dependent operations.
pub(super) const TOGETHER: usize = 4;

type Floats = [f32; LANES];

/// The cells of one row in [`LANES`] columns, before the flow along the row.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct Masses {
    kept: Floats,
    edited: Floats,
}

/// The arcs out of those cells, each from the kept and from the edited state.
#[derive(Clone, Copy, Default)]
struct Arcs {
    diagonal: [Floats; 2],
    insert: [Floats; 2],
    copy: [f32; 2],
    delete: [f32; 2],
    symbol: f32,
}

/// A row of a lattice: its kind, and the node whose masses enter it.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Step {
    pub parent: u32,
    pub row: u32,
}

/// One kind of row: a context, with as much of its key as the model uses and at least the next symbol.
#[derive(Clone, Copy)]
pub(super) struct Row {
    context: u32,
    /// The next symbol, the one after it and the one before it; negative if not known.
    symbols: [f32; 3],
    weights: [f32; 2],
    /// By kept and edited.
    copy: [f32; 2],
    delete: [f32; 2],
    substitute: [f32; 2],
    /// By state: of an ordinary insertion, and of an unrelated one.
    insert: [[f32; 2]; OPEN.len()],
    swap: f32,
    repeat: f32,
}

/// Symbols that this cannot tell apart only loosen a bound.
fn as_float(symbol: u32) -> f32 {
    if symbol == ANY { -1.0 } else { symbol as f32 }
}

impl Row {
    pub fn new(arcs: &ContextArcs, key: Key) -> Self {
        let context = arcs.context(key);
        let moves = arcs.moves(key, context);
        let ordinary = |state: usize, kind| if state == STRAY { 0.0 } else { moves[FIRST[state] + kind] as f32 };
        let unrelated = |state, kind| {
            let strays = if state == STRAY { 1.0 } else { ordinary(state, STRAY) };
            if kind < OPEN[STRAY] { strays * moves[FIRST[STRAY] + kind] as f32 } else { 0.0 }
        };
        let both = |kind, more: f32| {
            let arc = |state| (ordinary(state, kind) + unrelated(state, kind) + more).max(LEAST_ARC);
            [arc(COPY), (0..OPEN.len()).map(arc).fold(0.0, f32::max)]
        };
        // If the row does not say whether a symbol follows, the swap's probability may have gone to the copy.
        let unusable = if key[2] == ANY { moves[SWAP] as f32 } else { 0.0 };
        Self {
            context,
            symbols: if key[0] < AT_END { [key[1], key[2], key[3]] } else { [BORDER; 3] }.map(as_float),
            weights: arcs.weights(context).map(|weight| weight as f32),
            copy: both(COPY, unusable),
            delete: both(DELETE, 0.0),
            substitute: both(SUBSTITUTE, 0.0),
            insert: std::array::from_fn(|state| [ordinary(state, INSERT), unrelated(state, INSERT)]),
            swap: moves[SWAP] as f32 / SWAP_ENDING,
            repeat: moves[REPEAT] as f32,
        }
    }
}

/// Scratch space, which one thread reuses.
#[derive(Default)]
pub(super) struct Ceiling {
    /// How many vectors cover the columns.
    pub width: usize,
    symbols: Vec<Floats>,
    /// By row, and then along it.
    arcs: Vec<Arcs>,
    last_lane: usize,
}

/// What the cells of a row send on.
#[derive(Clone, Copy)]
struct Outflow<S: Simd> {
    copied: f32x8<S>,
    diagonal: f32x8<S>,
    down: f32x8<S>,
}

impl Ceiling {
    #[inline(always)]
    pub fn prepare<S: Simd>(&mut self, simd: S, model: &ContextArcs, rows: &[Row], query: &[u32]) -> Result<()> {
        (self.width, self.last_lane) = (query.len() / LANES + 1, query.len() % LANES);
        memory::grow(&mut self.arcs, rows.len() * self.width, Arcs::default())?;
        memory::reset(&mut self.symbols, self.width, Floats::default())?;
        let (zero, least) = (f32x8::splat(simd, 0.0), f32x8::splat(simd, LEAST_ARC));
        for part in 0..self.width {
            let first = part * LANES;
            let shifted = |by: isize| -> Floats {
                std::array::from_fn(|lane| as_float(symbol_at(query, (first + lane).wrapping_add_signed(by))))
            };
            self.symbols[part] = shifted(0);
            let (own, after, before) = (load(simd, &shifted(0)), load(simd, &shifted(1)), load(simd, &shifted(-1)));
            let written = &query[first..query.len().min(first + LANES)];
            let (mut priors, mut places) = ([Floats::default(); WRITERS], [model.rare_place(); LANES]);
            for (lane, &symbol) in written.iter().enumerate() {
                let found = model.priors(model.history(output_key(query, first + lane)), symbol);
                priors.iter_mut().zip(found).for_each(|(lanes, prior)| lanes[lane] = prior as f32);
                places[lane] = model.place(symbol);
            }
            let rare = memory::collect((0..written.len()).filter(|&lane| places[lane] == model.rare_place()))?;

            for (row, arcs) in rows.iter().zip(self.arcs[part..].iter_mut().step_by(self.width)) {
                let table = model.common_shares(row.context);
                let mut shares = [[0.0; 2]; LANES];
                for lane in 0..LANES {
                    shares[lane] = table[places[lane] as usize];
                }
                rare.iter().for_each(|&lane| shares[lane] = model.own_shares(row.context, written[lane]));
                let mut writes = [zero; 2];
                for writer in [SUBSTITUTED, INSERTED] {
                    let shares = load(simd, &std::array::from_fn(|lane| shares[lane][writer] as f32));
                    writes[writer] = load(simd, &priors[writer]).mul_add(row.weights[writer], shares);
                }
                let [next, following, previous] = row.symbols;
                let mut starts_swap = after.simd_eq(next).select(f32x8::splat(simd, row.swap), zero);
                let mut ends_swap = before.simd_eq(next).select(f32x8::splat(simd, SWAP_ENDING), zero);
                if following >= 0.0 {
                    starts_swap = own.simd_eq(following).select(starts_swap, zero);
                }
                if previous >= 0.0 {
                    ends_swap = own.simd_eq(previous).select(ends_swap, zero);
                }
                let mut inserts = [zero; OPEN.len()];
                for (insert, [ordinary, unrelated]) in inserts.iter_mut().zip(row.insert) {
                    *insert = writes[INSERTED].mul_add(ordinary, load(simd, &priors[UNRELATED]) * unrelated);
                }
                let kept = (inserts[COPY] + own.simd_eq(next).select(f32x8::splat(simd, row.repeat), zero)).max(least);
                let edited = kept.max(inserts[1]).max(inserts[2]).max(inserts[3]).max(inserts[4]);
                *arcs = Arcs {
                    diagonal: [
                        writes[SUBSTITUTED].mul_add(row.substitute[0], starts_swap).max(least).to_array(),
                        writes[SUBSTITUTED]
                            .mul_add(row.substitute[1], starts_swap)
                            .max(ends_swap)
                            .max(least)
                            .to_array(),
                    ],
                    insert: [kept.to_array(), edited.to_array()],
                    copy: row.copy,
                    delete: row.delete,
                    symbol: next,
                };
            }
        }
        Ok(())
    }

    pub fn start(&self, masses: &mut [Masses]) {
        masses[..self.width].fill(Masses::default());
        masses[0].kept[0] = START;
    }

    /// One part of each step. `left` is what flows into its first column, and becomes what flows out of its last.
    #[inline(always)]
    fn outflows<S: Simd>(
        &self,
        simd: S,
        (steps, nodes): (&[Step; TOGETHER], &[Masses]),
        (part, width): (usize, usize),
        left: &mut [f32; TOGETHER],
    ) -> [Outflow<S>; TOGETHER] {
        let zero = f32x8::splat(simd, 0.0);
        let (mut arcs, mut masses) = ([&self.arcs[0]; TOGETHER], [&nodes[0]; TOGETHER]);
        for k in 0..TOGETHER {
            arcs[k] = &self.arcs[steps[k].row as usize * width + part];
            masses[k] = &nodes[steps[k].parent as usize * width + part];
        }
        // right[j] = sent[j] + factor[j] right[j - 1], by doubling the distance that it has come.
        let (mut entering, mut right, mut factor) = ([zero; TOGETHER], [zero; TOGETHER], [zero; TOGETHER]);
        for k in 0..TOGETHER {
            entering[k] = load(simd, &masses[k].edited);
            if part > 0 {
                entering[k] += zero.shift_elements_right::<1>(left[k]);
            }
            factor[k] = load(simd, &arcs[k].insert[1]);
            right[k] = entering[k].mul_add(factor[k], load(simd, &masses[k].kept) * load(simd, &arcs[k].insert[0]));
        }
        for k in 0..TOGETHER {
            right[k] = right[k].shift_elements_right::<1>(0.0).mul_add(factor[k], right[k]);
            factor[k] *= factor[k].shift_elements_right::<1>(0.0);
        }
        for k in 0..TOGETHER {
            right[k] = right[k].shift_elements_right::<2>(0.0).mul_add(factor[k], right[k]);
            factor[k] *= factor[k].shift_elements_right::<2>(0.0);
        }
        for k in 0..TOGETHER {
            right[k] = right[k].shift_elements_right::<4>(0.0).mul_add(factor[k], right[k]);
        }
        let mut outflows = [Outflow { copied: zero, diagonal: zero, down: zero }; TOGETHER];
        for k in 0..TOGETHER {
            let (kept, edited) = (load(simd, &masses[k].kept), entering[k] + right[k].shift_elements_right::<1>(0.0));
            let Arcs { diagonal, copy, delete, symbol, .. } = arcs[k];
            let copied = edited.mul_add(copy[1], kept * copy[0]).min(START);
            left[k] = right[k][LANES - 1];
            outflows[k] = Outflow {
                copied: load(simd, &self.symbols[part]).simd_eq(*symbol).select(copied, zero),
                diagonal: edited.mul_add(load(simd, &diagonal[1]), kept * load(simd, &diagonal[0])),
                down: edited.mul_add(delete[1], kept * delete[0]),
            };
        }
        outflows
    }

    /// Reads a symbol in each step, into a node each of `to`. `width` is [`Self::width`], as a constant if it can be.
    #[inline(always)]
    pub fn advance<S: Simd>(&self, simd: S, width: usize, from: (&[Step; TOGETHER], &[Masses]), to: &mut [Masses]) {
        let (mut left, mut corners) = ([0.0; TOGETHER], [[0.0; 2]; TOGETHER]);
        for part in 0..width {
            let outflows = self.outflows(simd, from, (part, width), &mut left);
            for k in 0..TOGETHER {
                let Outflow { copied, diagonal, down } = outflows[k];
                let edited = (diagonal.shift_elements_right::<1>(corners[k][1]) + down).min(START).max(LEAST_MASS);
                let kept = copied.shift_elements_right::<1>(corners[k][0]);
                to[k * width + part] = Masses { kept: kept.to_array(), edited: edited.to_array() };
                corners[k] = [copied[LANES - 1], diagonal[LANES - 1]];
            }
        }
    }

    /// The bounds for candidates that end with these steps, times [`START`].
    #[inline(always)]
    pub fn end<S: Simd>(&self, simd: S, width: usize, from: (&[Step; TOGETHER], &[Masses])) -> [f32; TOGETHER] {
        let (mut left, mut bounds) = ([0.0; TOGETHER], [0.0; TOGETHER]);
        for part in 0..width {
            let outflows = self.outflows(simd, from, (part, width), &mut left);
            for k in 0..TOGETHER {
                bounds[k] = outflows[k].copied.to_array()[self.last_lane % LANES];
            }
        }
        bounds
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, values: &Floats) -> f32x8<S> {
    f32x8::load_array_ref(simd, values)
}
