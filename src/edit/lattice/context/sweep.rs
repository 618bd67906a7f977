//! The context model's forward sweep: a pair in each lane, a row at a time, at any length.
//!
//! With `WIDE`, each cell has an exponent of its own. Scaling by powers of two is exact, so both round alike.

use super::cell::{Cell, CellArcs, Column, DOWN, RIGHT, Row, Stored, WIDTH, load};
use crate::edit::context::arcs::{CELL_COST, ContextArcs};
use crate::edit::context::moves::*;
use crate::edit::lattice::{Pair, START, START_EXPONENT, TRUSTED};
use crate::error::Result;
use crate::memory;
use crate::parallel::Pulse;
use crate::simd::math::ln_scaled;
use crate::simd::*;

/// How many rows early a context is fetched.
const ROWS_AHEAD: usize = 2;

/// A row of the lattice, before the flow along it.
pub(super) type Line = Vec<Cell<Stored>>;

/// The arcs of up to [`WIDTH`] pairs, along one row.
#[derive(Default)]
pub(super) struct Sweep {
    row: Row,
    pub columns: Vec<Column>,
    /// By row and by column.
    contexts: Vec<[u32; WIDTH]>,
    histories: Vec<[u32; WIDTH]>,
    own_shares: Vec<[Stored; 2]>,
    /// The lane and the column of each output symbol that the tables have no place for.
    rare: Vec<(usize, usize)>,
    /// The mantissa and the exponent of each pair's probability, once its last row is done.
    pub totals: [Stored; 2],
}

pub(super) fn row_count(pairs: &[Pair]) -> usize {
    pairs.iter().map(|pair| pair.input.len()).max().unwrap_or(0) + 1
}

pub(super) fn column_count(pairs: &[Pair]) -> usize {
    pairs.iter().map(|pair| pair.output.len()).max().unwrap_or(0) + 1
}

impl Sweep {
    /// Looks up the outputs, and makes `line` row 0.
    #[inline(always)]
    pub fn start(&mut self, arcs: &ContextArcs, pairs: &[Pair], line: &mut Line) -> Result<()> {
        let (width, rare) = (column_count(pairs), arcs.rare_place());
        let border = Column { priors: Default::default(), symbol: [BORDER.into(); WIDTH], places: [rare; WIDTH] };
        memory::reset(&mut self.columns, width, border)?;
        memory::grow(&mut self.own_shares, width, Default::default())?;
        memory::reset(line, width + 1, Cell::EMPTY)?;
        (line[0].masses[COPY], line[0].exponent) = ([START; WIDTH], [-START_EXPONENT; WIDTH]);
        self.rare.clear();
        memory::reset(&mut self.contexts, row_count(pairs), [0; WIDTH])?;
        memory::grow(&mut self.histories, width, [0; WIDTH])?;
        // The tables outgrow the cache, so all that will be read is asked for before any of it is needed.
        for (lane, pair) in pairs.iter().enumerate() {
            for (j, (column, &symbol)) in self.columns.iter_mut().zip(pair.output).enumerate() {
                (column.symbol[lane], column.places[lane]) = (symbol.into(), arcs.place(symbol));
                self.histories[j][lane] = arcs.history(output_key(pair.output, j));
                arcs.prefetch_priors(self.histories[j][lane], column.places[lane]);
            }
            for (i, contexts) in self.contexts[..=pair.input.len()].iter_mut().enumerate() {
                contexts[lane] = arcs.context(input_key(pair.nullable_input(), i));
            }
        }
        self.contexts.iter().take(ROWS_AHEAD).flatten().for_each(|&context| arcs.prefetch(context));
        for (lane, pair) in pairs.iter().enumerate() {
            for (j, (column, &symbol)) in self.columns.iter_mut().zip(pair.output).enumerate() {
                let priors = arcs.priors(self.histories[j][lane], symbol);
                column.priors.iter_mut().zip(priors).for_each(|(lanes, prior)| lanes[lane] = prior);
                if column.places[lane] == rare {
                    memory::push(&mut self.rare, (lane, j))?;
                }
            }
        }
        Ok(())
    }

    /// Looks up row `i`. A lane that has no such row gets arcs of 0.
    #[inline(always)]
    pub fn select_row(&mut self, arcs: &ContextArcs, pairs: &[Pair], i: usize) {
        let (contexts, mut moves) = (self.contexts[i], [&[0.0; ARCS]; WIDTH]);
        for (lane, pair) in pairs.iter().enumerate().filter(|(_, pair)| i <= pair.input.len()) {
            moves[lane] = arcs.moves_with_swap(contexts[lane]);
            let symbols = [symbol_at(pair.input, i), symbol_at(pair.input, i + 1), symbol_before(pair.input, i, 1)];
            self.row.symbols.iter_mut().zip(symbols).for_each(|(lanes, symbol)| lanes[lane] = symbol.into());
        }
        for (arc, lanes) in self.row.moves.iter_mut().enumerate() {
            *lanes = [moves[0][arc], moves[1][arc], moves[2][arc], moves[3][arc]];
        }
        let usable: [_; WIDTH] =
            std::array::from_fn(|lane| copy_and_swap(moves[lane], self.row.symbols[1][lane] == f64::from(BORDER)));
        let [a, b, c, d] = usable;
        (self.row.moves[COPY], self.row.moves[SWAP]) = ([a.0, b.0, c.0, d.0], [a.1, b.1, c.1, d.1]);
        let transposed = |[a, b, c, d]: [[f64; 2]; WIDTH]| [[a[0], b[0], c[0], d[0]], [a[1], b[1], c[1], d[1]]];
        let tables: [_; WIDTH] = std::array::from_fn(|lane| arcs.common_shares(contexts[lane]));
        self.row.weights = transposed(std::array::from_fn(|lane| arcs.weights(contexts[lane])));
        for (shares, column) in self.own_shares.iter_mut().zip(&self.columns) {
            *shares = transposed(std::array::from_fn(|lane| tables[lane][column.places[lane] as usize]));
        }
        for &(lane, j) in &self.rare {
            let [substituted, inserted] = &mut self.own_shares[j];
            [substituted[lane], inserted[lane]] = arcs.own_shares(contexts[lane], pairs[lane].output[j]);
        }
    }

    pub fn moves(&self) -> &[Stored; ARCS] {
        &self.row.moves
    }

    #[inline(always)]
    pub fn arcs_at<S: Simd>(&self, simd: S, j: usize) -> CellArcs<'_, S> {
        CellArcs { simd, row: &self.row, column: &self.columns[j], own_shares: &self.own_shares[j] }
    }

    /// Turns `line` from row `i` into the next. `record`, unless it is empty, gets the whole masses of row `i`.
    #[inline(always)]
    pub fn advance<S: Simd, const WIDE: bool>(
        &mut self,
        simd: S,
        (arcs, pairs): (&ContextArcs, &[Pair]),
        i: usize,
        line: &mut [Cell<Stored>],
        record: &mut [Cell<Stored>],
    ) {
        self.contexts.get(i + ROWS_AHEAD).into_iter().flatten().for_each(|&context| arcs.prefetch(context));
        self.select_row(arcs, pairs, i);
        let (mut left, mut diagonal) = (Cell::EMPTY.load(simd), Cell::EMPTY.load(simd));
        let (cells, last) = line.split_at_mut(self.columns.len());
        for (j, stored) in cells.iter_mut().enumerate() {
            let cell = stored.load(simd).plus::<WIDE>(left, &RIGHT);
            if let Some(recorded) = record.get_mut(j) {
                cell.store::<WIDE>(recorded);
            }
            let outflow = self.arcs_at(simd, j).forward(&cell);
            diagonal.plus::<WIDE>(outflow.down, &DOWN).store::<WIDE>(stored);
            (left, diagonal) = (outflow.right, outflow.diagonal);
        }
        diagonal.store::<WIDE>(&mut last[0]);
        for (lane, pair) in pairs.iter().enumerate().filter(|(_, pair)| pair.input.len() == i) {
            let end = &line[pair.output.len() + 1];
            self.totals[0][lane] = end.masses[COPY][lane];
            self.totals[1][lane] = if WIDE { end.exponent[lane] } else { -START_EXPONENT };
        }
    }

    /// NaN for a pair that is too improbable for a sweep that is not `WIDE`.
    #[inline(always)]
    pub fn log_probs<S: Simd, const WIDE: bool>(&self, simd: S) -> Stored {
        let logs = ln_scaled(load(simd, &self.totals[0]), load(simd, &self.totals[1])).to_array();
        std::array::from_fn(|lane| if WIDE || self.totals[0][lane] >= TRUSTED { logs[lane] } else { f64::NAN })
    }

    pub fn score<const WIDE: bool>(
        &mut self,
        level: SimdLevel,
        (arcs, pairs): (&ContextArcs, &[Pair]),
        line: &mut Line,
        pulse: &mut Pulse,
    ) -> Result<Stored> {
        vectorized!(level.narrow(), simd => {
            self.start(arcs, pairs, line)?;
            for i in 0..row_count(pairs) {
                self.advance::<_, WIDE>(simd, (arcs, pairs), i, line, &mut []);
                pulse.advance(line.len() * pairs.len() * CELL_COST)?;
            }
            Ok(self.log_probs::<_, WIDE>(simd))
        })
    }
}
