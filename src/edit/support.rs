//! The symbols, and pairs of symbols, that have been seen. Tables are indexed by these and never by the alphabet, so
//! memory follows the data.

use std::ops::Range;

use crate::error::Result;
use crate::memory;

/// Symbols below this are found by direct lookup, others by binary search.
pub(super) const DIRECT_SYMBOLS: usize = 1 << 17;
/// These always are, so that common unseen characters stay off the slow path.
const ASCII: usize = 128;

/// The distinct symbols of two lists, ascending.
pub(super) fn union(first: &[u32], second: &[u32]) -> Result<Vec<u32>> {
    let mut symbols = memory::collect(first.iter().chain(second).copied())?;
    symbols.sort_unstable();
    symbols.dedup();
    Ok(symbols)
}

/// Numbers distinct symbols from 0, in ascending order. Every other symbol gets the number after the last.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct SymbolSet {
    symbols: Vec<u32>,
    direct: Vec<u32>,
    excluded: Range<u32>,
}

impl Default for SymbolSet {
    fn default() -> Self {
        Self { symbols: Vec::new(), direct: vec![0; ASCII + 1], excluded: 0..0 }
    }
}

impl SymbolSet {
    /// `symbols` must be strictly ascending.
    pub fn new(symbols: Vec<u32>) -> Result<Self> {
        let small = &symbols[..symbols.partition_point(|&symbol| (symbol as usize) < DIRECT_SYMBOLS)];

        // The last place stands for every larger symbol in a quick lookup.
        let length = small.last().map_or(0, |&largest| largest as usize + 1).max(ASCII) + 1;
        let mut direct = memory::filled(length, symbols.len() as u32)?;
        for (id, &symbol) in small.iter().enumerate() {
            direct[symbol as usize] = id as u32;
        }
        Ok(Self { symbols, direct, excluded: 0..0 })
    }

    pub fn of<'a>(strings: impl Iterator<Item = &'a [u32]>) -> Result<Self> {
        let (mut seen, mut large) = (Vec::new(), Vec::new());
        for &symbol in strings.flatten() {
            if let Some(flag) = seen.get_mut(symbol as usize) {
                *flag = true;
            } else if (symbol as usize) < DIRECT_SYMBOLS {
                memory::grow(&mut seen, symbol as usize, false)?;
                memory::push(&mut seen, true)?;
            } else {
                memory::push(&mut large, symbol)?;
            }
        }
        let small = memory::collect((0..seen.len() as u32).filter(|&symbol| seen[symbol as usize]))?;
        Self::new(union(&small, &large)?)
    }

    pub fn symbols(&self) -> &[u32] {
        &self.symbols
    }

    pub fn len(&self) -> usize {
        self.symbols.len()
    }

    pub fn contains(&self, symbol: u32) -> bool {
        (self.id(symbol) as usize) < self.len()
    }

    #[inline(always)]
    pub fn lookup(&self) -> Lookup<'_> {
        Lookup { direct: &self.direct, set: self }
    }

    /// The same numbering, except that symbols in `excluded` get the number after that of unseen symbols.
    pub(super) fn excluding(&self, excluded: Range<u32>) -> Result<Self> {
        let mut direct = memory::copied(&self.direct)?;
        direct
            .iter_mut()
            .take(excluded.end as usize)
            .skip(excluded.start as usize)
            .for_each(|id| *id = self.len() as u32 + 1);
        Ok(Self { symbols: memory::copied(&self.symbols)?, direct, excluded })
    }

    #[cold]
    fn search(&self, symbol: u32) -> u32 {
        (if self.excluded.contains(&symbol) {
            self.len() + 1
        } else {
            self.symbols.binary_search(&symbol).unwrap_or(self.len())
        }) as u32
    }

    #[inline(always)]
    pub fn id(&self, symbol: u32) -> u32 {
        self.lookup().id(symbol)
    }
}

/// A view of a [`SymbolSet`] that a hot loop can keep in registers.
#[derive(Clone, Copy)]
pub(crate) struct Lookup<'a> {
    direct: &'a [u32],
    set: &'a SymbolSet,
}

impl Lookup<'_> {
    #[inline(always)]
    pub fn id(self, symbol: u32) -> u32 {
        if (symbol as usize + 1) < self.direct.len() { self.direct[symbol as usize] } else { self.set.search(symbol) }
    }

    /// The id, unless it gives [`Self::unseen`] or more, which may be wrong. It has no call for a loop to work around.
    #[inline(always)]
    pub fn quick_id(self, symbol: u32) -> u32 {
        self.direct[(symbol as usize).min(self.direct.len() - 1)]
    }

    /// The same, or `None` for a symbol that is too large for that.
    #[inline(always)]
    pub fn direct_id(self, symbol: u32) -> Option<u32> {
        self.direct.get(symbol as usize).copied()
    }

    #[inline(always)]
    pub fn unseen(self) -> u32 {
        self.set.len() as u32
    }
}

/// The shape of a sparse table, with a row for each seen input symbol and a column for each seen output symbol.
/// Corpora, counts and parameters share one, and each keeps its own values, one per entry.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Support {
    pub inputs: SymbolSet,
    pub outputs: SymbolSet,
    /// Where each row's entries end.
    row_ends: Vec<usize>,
    /// Each entry's column, ascending within its row.
    columns: Vec<u32>,
}

impl Support {
    /// `fill` appends a row's columns, without repeats and in any order.
    pub fn from_rows(
        inputs: SymbolSet,
        outputs: SymbolSet,
        mut fill: impl FnMut(usize, &mut Vec<u32>) -> Result<()>,
    ) -> Result<Self> {
        let (mut row_ends, mut columns) = (memory::with_capacity(inputs.len())?, Vec::new());
        for row in 0..inputs.len() {
            let start = columns.len();
            fill(row, &mut columns)?;
            columns[start..].sort_unstable();
            row_ends.push(columns.len());
        }
        Ok(Self { inputs, outputs, row_ends, columns })
    }

    /// Has an entry for each symbol of an input with each symbol of its output, and every entry if that is as cheap.
    pub(super) fn of_pairs<'a>(count: usize, pair: impl Fn(usize) -> (&'a [u32], &'a [u32])) -> Result<Self> {
        let inputs = SymbolSet::of((0..count).map(|k| pair(k).0))?;
        let outputs = SymbolSet::of((0..count).map(|k| pair(k).1))?;
        let cells = (0..count).map(&pair).fold(0usize, |sum, (x, y)| sum.saturating_add(x.len() * y.len()));
        if fits_dense(inputs.len(), outputs.len(), cells) {
            let width = outputs.len();
            return Self::from_rows(inputs, outputs, |_, columns| {
                memory::reserve(columns, width).map(|()| columns.extend(0..width as u32))
            });
        }
        let mut holders: Vec<Vec<usize>> = memory::filled(inputs.len(), Vec::new())?;
        for k in 0..count {
            for &symbol in pair(k).0 {
                let list = &mut holders[inputs.id(symbol) as usize];
                if list.last() != Some(&k) {
                    memory::push(list, k)?;
                }
            }
        }
        let mut last_row = memory::filled(outputs.len(), usize::MAX)?;
        let ids = SymbolSet::new(memory::copied(outputs.symbols())?)?;
        Self::from_rows(inputs, outputs, |row, columns| {
            for &symbol in std::mem::take(&mut holders[row]).into_iter().flat_map(|k| pair(k).1) {
                let column = ids.id(symbol);
                if std::mem::replace(&mut last_row[column as usize], row) != row {
                    memory::push(columns, column)?;
                }
            }
            Ok(())
        })
    }

    /// Has every symbol and entry of any of `parts`.
    pub(super) fn of_parts(parts: &[&Self]) -> Result<Self> {
        let inputs = SymbolSet::of(parts.iter().map(|part| part.inputs.symbols()))?;
        let outputs = SymbolSet::of(parts.iter().map(|part| part.outputs.symbols()))?;
        let symbols = memory::copied(inputs.symbols())?;
        let ids = SymbolSet::new(memory::copied(outputs.symbols())?)?;
        let mut last_row = memory::filled(outputs.len(), usize::MAX)?;
        Self::from_rows(inputs, outputs, |row, columns| {
            for part in parts {
                for &own in part.columns(part.inputs.id(symbols[row]) as usize) {
                    let column = ids.id(part.outputs.symbols()[own as usize]);
                    if std::mem::replace(&mut last_row[column as usize], row) != row {
                        memory::push(columns, column)?;
                    }
                }
            }
            Ok(())
        })
    }

    pub fn entry_count(&self) -> usize {
        self.columns.len()
    }

    pub(super) fn is_full(&self) -> bool {
        self.inputs.len().checked_mul(self.outputs.len()) == Some(self.entry_count())
    }

    /// A row's entries; none for a row past the last.
    #[inline]
    pub fn entries(&self, row: usize) -> Range<usize> {
        self.row_ends.get(row).map_or(0..0, |&end| row.checked_sub(1).map_or(0, |above| self.row_ends[above])..end)
    }

    #[inline]
    pub fn columns(&self, row: usize) -> &[u32] {
        &self.columns[self.entries(row)]
    }

    #[inline]
    pub(super) fn find(&self, row: u32, column: u32) -> Option<usize> {
        let entries = self.entries(row as usize);
        if entries.len() == self.outputs.len() {
            return entries.clone().nth(column as usize);
        }
        Some(entries.start + self.columns[entries].binary_search(&column).ok()?)
    }
}

/// Whether a dense table is small in itself, or of moderate size and no larger than the `uses` it serves.
pub(super) fn fits_dense(rows: usize, columns: usize, uses: usize) -> bool {
    rows.saturating_mul(columns) <= uses.clamp(1 << 12, 1 << 21)
}
