//! The parts of a record that only a context model and its counts have.

use serde::{Deserialize, Serialize};

use super::list::List;
use crate::edit::alphabet::Alphabet;
use crate::edit::context::counts::{ContextCounts, Written};
use crate::edit::context::parameters::ContextParameters;
use crate::edit::context::tree::{Leaf, Smoothing, Tree};
use crate::edit::support::SymbolSet;
use crate::error::{Result, require};
use crate::memory;

/// A key, a channel, a symbol and a count.
type LeafRecord = ([u32; 4], u32, u32, f64);
/// An input's key, the last symbols written, a writer, a symbol and a count.
type WrittenRecord = ([u32; 4], [u32; 3], u32, u32, f64);

#[derive(Serialize, Deserialize)]
struct TreeRecord<'a> {
    /// By channel and then by level: the discount and the strength.
    smoothing: List<'a, [[f64; 2]; 5]>,
    leaves: List<'a, LeafRecord>,
}

impl TreeRecord<'_> {
    fn new(tree: &Tree) -> Result<Self> {
        let smoothing = tree.smoothing.iter().map(|levels| levels.map(|level| [level.discount, level.strength]));
        let leaves = tree.leaves().map(|leaf| (leaf.key, leaf.channel, leaf.symbol, leaf.count));
        Ok(Self { smoothing: memory::collect(smoothing)?.into(), leaves: memory::collect(leaves)?.into() })
    }

    fn into_parts(self) -> Result<(Vec<[Smoothing; 5]>, Vec<Leaf>)> {
        let level = |[discount, strength]: [f64; 2]| Smoothing { discount, strength };
        let leaf = |(key, channel, symbol, count)| Leaf { key, channel, symbol, count };
        Ok((
            memory::collect(self.smoothing.into_vec().into_iter().map(|levels| levels.map(level)))?,
            memory::collect(self.leaves.into_vec().into_iter().map(leaf))?,
        ))
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct ContextRecord<'a> {
    inputs: TreeRecord<'a>,
    outputs: TreeRecord<'a>,
}

impl ContextRecord<'_> {
    pub fn new(parameters: &ContextParameters) -> Result<Self> {
        Ok(Self { inputs: TreeRecord::new(&parameters.inputs)?, outputs: TreeRecord::new(&parameters.outputs)? })
    }

    pub fn restore(self, alphabet: &Alphabet, learned: &SymbolSet) -> Result<ContextParameters> {
        ContextParameters::checked([self.inputs.into_parts()?, self.outputs.into_parts()?], alphabet, learned)
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct ContextCountsRecord<'a> {
    moves: List<'a, ([u32; 4], [f64; 25])>,
    written: List<'a, WrittenRecord>,
}

impl ContextCountsRecord<'_> {
    pub fn new(counts: &ContextCounts) -> Result<Self> {
        let event = |(Written { input, history, writer, symbol }, count)| (input, history, writer, symbol, count);
        Ok(Self {
            moves: memory::collect(counts.moves())?.into(),
            written: memory::collect(counts.written().map(event))?.into(),
        })
    }

    pub fn restore(self, learned: &SymbolSet) -> Result<ContextCounts> {
        let event = |(input, history, writer, symbol, count)| (Written { input, history, writer, symbol }, count);
        let mut counts = ContextCounts::default();
        counts.add(self.moves.into_vec().iter().copied(), self.written.into_vec().into_iter().map(event))?;
        require!(counts.is_well_formed(learned), "a count has a context or a symbol that cannot occur");
        Ok(counts)
    }
}
