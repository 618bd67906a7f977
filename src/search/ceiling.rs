//! A two-state model whose every arc is at least the context model's, laid out against one query.
//!
//! *Kept* is the state after a copy. *Edited* stands for any state, and takes the largest of their arcs. So the mass
//! that reaches a cell bounds the real one, at a small part of the cost: single precision, with a column in each lane.

use fearless_simd::f32x8;

use crate::edit::context::arcs::ContextArcs;
use crate::edit::context::moves::*;
use crate::edit::context::places::RARE;
use crate::error::Result;
use crate::memory;
use crate::simd::*;

/// Raising a bound keeps it a bound, and this keeps slow subnormal numbers out of the products.
const LEAST_ARC: f32 = 1e-5;
/// Each half of a swap is an arc of the edited state. The second takes this share of the cost from the first.
pub(super) const SWAP_ENDING: f32 = 0.05;
/// The same as no symbol of a row.
const NO_SYMBOL: f32 = -2.0;

pub(super) type Floats = [f32; LANES];

/// The arcs out of [`LANES`] cells of a row, each from the kept and from the edited state.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub(super) struct Arcs {
    pub diagonal: [Floats; 2],
    pub insert: [Floats; 2],
    pub copy: [f32; 2],
    pub delete: [f32; 2],
    pub symbol: f32,
}

/// One kind of row: a context, with as much of its key as the model uses and at least the next symbol.
#[derive(Clone, Copy)]
struct Row {
    context: u32,
    next: u32,
    /// The next symbol, the one after it and the one before it; negative if not known.
    symbols: [f32; 3],
    moves: [f32; ARCS],
}

/// Symbols that this cannot tell apart only loosen a bound.
fn as_float(symbol: u32) -> f32 {
    if symbol == ANY { -1.0 } else { symbol as f32 }
}

/// The kinds of row that some candidates have. Those with the same next symbol should be neighbours.
pub(super) struct Rows(Vec<Row>);

impl Rows {
    pub fn new(model: &ContextArcs, keys: impl Iterator<Item = Key>) -> Result<Self> {
        let row = |key: Key| {
            let context = model.context(key);
            let mut moves = model.moves(key, context).map(|p| p as f32);
            // If the row does not say whether a symbol follows, the swap's probability may have gone to the copy.
            if key[2] == ANY {
                moves[COPY] += moves[SWAP];
            }
            let symbols = if key[0] < AT_END { [key[1], key[2], key[3]] } else { [BORDER; 3] };
            Row { context, next: symbols[0], symbols: symbols.map(as_float), moves }
        };
        memory::collect(keys.map(row)).map(Self)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
}

/// Scratch space, which one thread reuses.
#[derive(Default)]
pub(super) struct Ceiling {
    /// How many vectors cover the columns.
    pub width: usize,
    /// The query's symbols, and then one border.
    pub symbols: Vec<Floats>,
    /// By row, and then along it.
    pub arcs: Vec<Arcs>,
}

/// What [`LANES`] columns give to the arcs of every row.
struct Columns<S: Simd> {
    /// Each one's own symbol, the one after it and the one before it.
    symbols: [f32x8<S>; 3],
    priors: [f32x8<S>; WRITERS],
}

impl Ceiling {
    #[inline(always)]
    pub fn prepare<S: Simd>(&mut self, simd: S, model: &ContextArcs, Rows(rows): &Rows, query: &[u32]) -> Result<()> {
        self.width = query.len() / LANES + 1;
        memory::grow(&mut self.arcs, rows.len() * self.width, Arcs::default())?;
        memory::reset(&mut self.symbols, self.width, Floats::default())?;
        for (part, first) in (0..self.width).zip((0..).step_by(LANES)) {
            let shifted =
                |by: isize| std::array::from_fn(|lane| symbol_at(query, (first + lane).wrapping_add_signed(by)));
            let ([written, lasts], count) = ([0, -1].map(shifted), LANES.min(query.len() + 1 - first));
            let places = written.map(|symbol| model.output_places.of(symbol));
            let mut priors = [Floats::default(); WRITERS];
            for lane in 0..count {
                let found = model.priors(model.history(history(query, first + lane)), written[lane]);
                priors.iter_mut().zip(found).for_each(|(lanes, prior)| lanes[lane] = prior as f32);
            }
            self.symbols[part] = written.map(as_float);
            self.symbols[part][count..].fill(NO_SYMBOL);
            let [after, before] = [shifted(1), lasts].map(|symbols| symbols.map(as_float));
            let columns = Columns {
                symbols: [load(simd, &self.symbols[part]), load(simd, &after), load(simd, &before)],
                priors: [load(simd, &priors[0]), load(simd, &priors[1]), load(simd, &priors[2])],
            };

            let (mut factors, mut factors_for) = ([Floats::default(); EDITS.len()], ANY);
            for (row, arcs) in rows.iter().zip(self.arcs[part..].iter_mut().step_by(self.width)) {
                if factors_for != row.next {
                    let found = lasts.map(|last| model.factors(row.next, last));
                    (factors, factors_for) = (std::array::from_fn(|k| found.map(|own| own[k] as f32)), row.next);
                }
                let (weights, table) = (model.by_input.weights(row.context), model.by_input.row(row.context));
                let mut shares = places.map(|place| table[usize::from(place)]);
                if places.contains(&RARE) {
                    shares = written.map(|symbol| model.own_shares(row.context, symbol));
                }
                let mut writes = columns.priors;
                for writer in SUBSTITUTED..UNRELATED {
                    let shares = load(simd, &std::array::from_fn(|lane| shares[lane][writer] as f32));
                    writes[writer] = writes[writer].mul_add(weights[writer] as f32, shares);
                }
                *arcs = row.arcs(&columns, &writes, &factors);
            }
        }
        Ok(())
    }
}

impl Row {
    #[inline(always)]
    fn arcs<S: Simd>(
        &self,
        columns: &Columns<S>,
        writes: &[f32x8<S>; WRITERS],
        factors: &[Floats; EDITS.len()],
    ) -> Arcs {
        let ([own, after, before], [next, following, previous]) = (columns.symbols, self.symbols);
        let (simd, arc) = (own.simd, |state: usize, kind: usize| self.moves[FIRST[state] + kind]);
        let (zero, least) = (f32x8::splat(simd, 0.0), f32x8::splat(simd, LEAST_ARC));
        // Each state's arcs, by move: copy, insert, delete and substitute.
        let mut unrelated = [zero; 4];
        for kind in 0..4 {
            unrelated[kind] = f32x8::splat(simd, arc(STRAY, kind));
        }
        (unrelated[INSERT], unrelated[SUBSTITUTE]) =
            (unrelated[INSERT] * writes[UNRELATED], unrelated[SUBSTITUTE] * writes[SUBSTITUTED]);
        let (mut kept, mut edited) = (unrelated, unrelated);
        for state in COPY..STRAY {
            let strays = if OPEN[state] > STRAY { arc(state, STRAY) } else { 0.0 };
            let (mut moves, mut sum) = ([f32x8::splat(simd, arc(state, COPY)); 4], zero + (arc(state, COPY) + strays));
            for (&kind, factors) in EDITS.iter().zip(factors) {
                moves[kind] =
                    if state == COPY { zero + arc(state, kind) } else { load(simd, factors) * arc(state, kind) };
                sum += moves[kind];
            }
            (moves[INSERT], moves[SUBSTITUTE]) =
                (moves[INSERT] * writes[INSERTED], moves[SUBSTITUTE] * writes[SUBSTITUTED]);
            let scale = sum.recip();
            for kind in 0..4 {
                moves[kind] = unrelated[kind].mul_add(strays, moves[kind]);
                edited[kind] = edited[kind].max(if state == COPY { moves[kind] } else { moves[kind] * scale });
            }
            if state == COPY {
                kept = moves;
            }
        }

        let mut starts_swap = after.simd_eq(next).select(zero + arc(COPY, SWAP) / SWAP_ENDING, zero);
        let mut ends_swap = before.simd_eq(next).select(zero + SWAP_ENDING, zero);
        if following >= 0.0 {
            starts_swap = own.simd_eq(following).select(starts_swap, zero);
        }
        if previous >= 0.0 {
            ends_swap = own.simd_eq(previous).select(ends_swap, zero);
        }
        let insert = (kept[INSERT] + own.simd_eq(next).select(zero + arc(COPY, REPEAT), zero)).max(least);
        let diagonal = (kept[SUBSTITUTE] + starts_swap).max(least);
        Arcs {
            diagonal: [diagonal.to_array(), edited[SUBSTITUTE].max(diagonal).max(ends_swap).to_array()],
            insert: [insert.to_array(), edited[INSERT].max(insert).to_array()],
            copy: [kept[COPY][0].max(LEAST_ARC), edited[COPY].max(least).reduce_max()],
            delete: [kept[DELETE][0].max(LEAST_ARC), edited[DELETE].max(least).reduce_max()],
            symbol: next,
        }
    }
}

#[inline(always)]
pub(super) fn load<S: Simd>(simd: S, values: &Floats) -> f32x8<S> {
    f32x8::load_array_ref(simd, values)
}
