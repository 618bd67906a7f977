//! Strings that are encoded once and scored many times.

use super::alphabet::Side;
use super::batch::check_cells;
use super::lattice::{Group, Lattice, PLAIN_LENGTH};
use super::sequence::{Sequence, Span, SymbolBuffer};
use super::snapshot::Snapshot;
use crate::error::Result;
use crate::memory;
use crate::parallel::Pulse;
use crate::simd::{LANES, SimdLevel};

/// Encoded strings, end to end, numbered from 0.
#[derive(Default)]
pub(crate) struct Pool {
    symbols: SymbolBuffer,
    spans: Vec<Span>,
}

impl Pool {
    pub fn clear(&mut self) {
        self.symbols.clear();
        self.spans.clear();
    }

    /// Gives `None` for the null input.
    pub fn push_input(&mut self, model: &Snapshot, string: Sequence) -> Result<Option<&[u32]>> {
        self.push(model, string, Side::Input).map(|symbols| (string != Sequence::Null).then_some(symbols))
    }

    pub fn push_output(&mut self, model: &Snapshot, string: Sequence) -> Result<&[u32]> {
        self.push(model, string, Side::Output)
    }

    fn push(&mut self, model: &Snapshot, string: Sequence, side: Side) -> Result<&[u32]> {
        let span = model.alphabet.encode(string, side, &mut self.symbols)?;
        memory::push(&mut self.spans, span).map(|()| self.symbols.get(span))
    }

    pub fn len(&self) -> usize {
        self.spans.len()
    }

    #[inline]
    pub fn get(&self, index: usize) -> &[u32] {
        self.symbols.get(self.spans[index])
    }

    /// `None` for the null input.
    #[inline]
    pub fn nullable(&self, index: usize) -> Option<&[u32]> {
        self.symbols.nullable(self.spans[index])
    }
}

/// Scores inputs against one output, with the bits that `log_prob` gives. One thread reuses it.
#[derive(Default)]
pub(crate) struct Scorer {
    symbols: SymbolBuffer,
    lattice: Lattice,
}

impl Scorer {
    /// Takes from 1 to [`LANES`] inputs, and is fastest when their lengths are alike.
    pub fn log_probs<'a>(
        &mut self,
        (model, level): (&Snapshot, SimdLevel),
        inputs: impl ExactSizeIterator<Item = Option<&'a [u32]>>,
        output: &[u32],
        pulse: &mut Pulse,
    ) -> Result<[f64; LANES]> {
        self.symbols.clear();
        let (count, mut spans) = (inputs.len(), [Span::NULL; LANES]);
        let output = self.symbols.append(Some(output))?;
        for (span, input) in spans.iter_mut().zip(inputs) {
            *span = self.symbols.append(input)?;
            check_cells(span.len, output.len)?;
        }
        self.symbols.pad(PLAIN_LENGTH)?;
        let group = Group::new(&self.symbols, count, |lane| (spans[lane], output));
        Ok(self.lattice.score_group(level, model, &group, pulse)?.0)
    }
}
