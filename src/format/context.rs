//! The parts of a record that only a context model and its counts have.

use serde::{Deserialize, Serialize};

use super::list::List;
use crate::edit::alphabet::Alphabet;
use crate::edit::context::counts::{ContextCounts, Drawn, FOLLOWED_SUMS};
use crate::edit::context::moves::{ARCS, DEPTH, HISTORY, Key, Moves, WRITERS};
use crate::edit::context::parameters::{ContextParameters, Factors, Share, Shares};
use crate::edit::context::smoothing::Smoothing;
use crate::edit::context::trie::{Link, Trie};
use crate::edit::support::SymbolSet;
use crate::error::{Result, invalid, require};
use crate::memory;

/// Each is a context, a symbol and its share.
#[derive(Serialize, Deserialize)]
struct SharesRecord<'a>(List<'a, (u32, u32, f64)>);

impl SharesRecord<'_> {
    fn new(shares: &Shares) -> Result<Self> {
        Ok(Self(memory::collect(shares.all().iter().map(|entry| (entry.context, entry.symbol, entry.share)))?.into()))
    }

    fn restore(self, trie: &Trie) -> Result<Shares> {
        let shares = self.0.into_vec().into_iter().map(|(context, symbol, share)| Share { context, symbol, share });
        Shares::new(memory::collect(shares)?, trie)
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct ContextRecord<'a> {
    inputs: List<'a, Link>,
    moves: List<'a, [f64; ARCS]>,
    by_input: [SharesRecord<'a>; 2],
    outputs: List<'a, Link>,
    by_output: [SharesRecord<'a>; WRITERS],
    factors: List<'a, Factors>,
    /// The discount and the strength of each level in turn.
    smoothing: List<'a, f64>,
}

impl<'a> ContextRecord<'a> {
    pub fn new(parameters: &'a ContextParameters) -> Result<Self> {
        let ContextParameters { inputs, moves, by_input: [a, b], outputs, by_output: [c, d, e], factors, smoothing } =
            parameters;
        Ok(Self {
            inputs: inputs.links().into(),
            moves: memory::collect(moves.iter().map(|own| own.0))?.into(),
            by_input: [SharesRecord::new(a)?, SharesRecord::new(b)?],
            outputs: outputs.links().into(),
            by_output: [SharesRecord::new(c)?, SharesRecord::new(d)?, SharesRecord::new(e)?],
            factors: factors.as_slice().into(),
            smoothing: smoothing.map(|level| [level.discount, level.strength]).as_flattened().to_vec().into(),
        })
    }

    pub fn restore(self, alphabet: &Alphabet, learned: &SymbolSet) -> Result<ContextParameters> {
        let Self { inputs, moves, by_input: [a, b], outputs, by_output: [c, d, e], factors, smoothing } = self;
        let (inputs, outputs) = (Trie::new(inputs.into_vec(), DEPTH)?, Trie::new(outputs.into_vec(), HISTORY)?);
        let smoothing = rows(smoothing)?.into_iter().map(|[discount, strength]| Smoothing { discount, strength });
        let parameters = ContextParameters {
            moves: memory::collect(moves.into_vec().into_iter().map(Moves))?,
            by_input: [a.restore(&inputs)?, b.restore(&inputs)?],
            by_output: [c.restore(&outputs)?, d.restore(&outputs)?, e.restore(&outputs)?],
            factors: factors.into_vec(),
            smoothing: memory::collect(smoothing)?.try_into().map_err(|_| invalid!("table sizes disagree"))?,
            inputs,
            outputs,
        };
        parameters.check(alphabet, learned).map(|()| parameters)
    }
}

fn rows<const N: usize>(values: List<f64>) -> Result<Vec<[f64; N]>> {
    let values = values.into_vec();
    require!(values.len().is_multiple_of(N), "table sizes disagree");
    memory::copied(values.as_chunks().0)
}

/// Lists of keys, each followed by its sums.
#[derive(Serialize, Deserialize)]
pub(super) struct ContextCountsRecord<'a> {
    moves: (List<'a, Key>, List<'a, f64>),
    /// A key is the number of an input's key, the two last symbols written and the symbol drawn.
    drawn: [(List<'a, [u32; 4]>, List<'a, f64>); WRITERS],
    followed: (List<'a, [u32; 2]>, List<'a, f64>),
}

impl<'a> ContextCountsRecord<'a> {
    pub fn new(ContextCounts { moves, drawn, followed }: &'a ContextCounts) -> Result<Self> {
        let [a, b, c] = drawn.each_ref().map(|drawn| {
            let keys = drawn.keys().iter().map(|&Drawn { input, history: [a, b], symbol }| [input, a, b, symbol]);
            Result::Ok((memory::collect(keys)?.into(), drawn.values().into()))
        });
        Ok(Self {
            moves: (moves.keys().into(), moves.values().into()),
            drawn: [a?, b?, c?],
            followed: (followed.keys().into(), followed.values().into()),
        })
    }

    pub fn restore(self, learned: &SymbolSet) -> Result<ContextCounts> {
        let mut counts = ContextCounts::default();
        counts.moves.fill(self.moves.0.into_vec().into_iter(), rows::<ARCS>(self.moves.1)?)?;
        for (own, (keys, sums)) in counts.drawn.iter_mut().zip(self.drawn) {
            let keys =
                keys.into_vec().into_iter().map(|[input, a, b, symbol]| Drawn { input, history: [a, b], symbol });
            own.fill(keys, rows(sums)?)?;
        }
        counts.followed.fill(self.followed.0.into_vec().into_iter(), rows::<FOLLOWED_SUMS>(self.followed.1)?)?;
        require!(counts.is_well_formed(learned), "a count has a context or a symbol that cannot occur");
        Ok(counts)
    }
}
