//! What queries look like in general: the yardstick for how much of a query a candidate explains.
//!
//! It is an n-gram model of outputs that the edit model draws from the candidates. So it is in the queries' script,
//! even when the candidates are in another, and needs no data of its own.

use foldhash::HashMap;

use super::candidates::Candidates;
use crate::edit::sample::Sampler;
use crate::edit::snapshot::Snapshot;
use crate::error::Result;
use crate::memory;
use crate::parallel::Pulse;

/// About how many symbols it learns from.
const SAMPLE_SYMBOLS: usize = 200_000;
/// How much of a very long candidate it looks at.
const LONGEST: usize = 1000;
/// Stands before and after each string.
const BORDER: u32 = u32::MAX;
const ORDERS: usize = 3;

/// The symbols before this one, nearest first; `None` past the order of the n-gram.
type Context = [Option<u32>; ORDERS - 1];

#[derive(Clone, Copy, Default)]
struct Followers {
    total: u32,
    distinct: u32,
}

/// p(y | context) = (max(count - 1, 0) + distinct * p(y | shorter context)) / total.
///
/// Taking a whole 1 off each count means that what only one candidate has is not learned. Otherwise a short list would
/// be learned by heart, and even a perfect match would explain nothing more.
pub(super) struct Background {
    contexts: HashMap<Context, Followers>,
    counts: HashMap<(Context, u32), u32>,
    uniform: f64,
}

impl Background {
    pub fn new(model: &Snapshot, candidates: &Candidates) -> Result<Self> {
        let mut background =
            Self { contexts: HashMap::default(), counts: HashMap::default(), uniform: model.alphabet.uniform() };
        let (entries, mut sampler, mut output) = (0..candidates.entry_count(), Sampler::new(model, 0), Vec::new());
        let start_of = |entry| candidates.string(entry).get(..LONGEST).unwrap_or(candidates.string(entry));
        let symbols: usize = entries.clone().map(|entry| start_of(entry).len()).sum();
        for input in entries.step_by(symbols / SAMPLE_SYMBOLS + 1).map(start_of) {
            output.clear();
            sampler.draw(Some(input), 8 * input.len() + 8, &mut output, &mut Pulse::unobserved())?;
            ngrams(&output).try_for_each(|(contexts, symbol)| background.count(contexts, symbol))?;
        }
        Ok(background)
    }

    fn count(&mut self, contexts: [Context; ORDERS], symbol: u32) -> Result<()> {
        let reserved = self.counts.try_reserve(ORDERS).and(self.contexts.try_reserve(ORDERS));
        reserved.map_err(|_| memory::exhausted::<(Context, u64)>(self.counts.len()))?;
        for context in contexts {
            let (count, followers) =
                (self.counts.entry((context, symbol)).or_default(), self.contexts.entry(context).or_default());
            followers.distinct += u32::from(*count == 0);
            followers.total += 1;
            *count += 1;
        }
        Ok(())
    }

    pub fn log_prob(&self, query: &[u32]) -> f64 {
        let probability = |(contexts, symbol): ([Context; ORDERS], u32)| {
            contexts.into_iter().fold(self.uniform, |shorter, context| {
                let Some(&Followers { total, distinct }) = self.contexts.get(&context) else { return shorter };
                let count = self.counts.get(&(context, symbol)).copied().unwrap_or(0);
                (f64::from(count.saturating_sub(1)) + f64::from(distinct) * shorter) / f64::from(total)
            })
        };
        ngrams(query).map(probability).map(f64::ln).sum()
    }
}

/// Each symbol, and then the end of the string, with its contexts from the shortest to the longest.
fn ngrams(string: &[u32]) -> impl Iterator<Item = ([Context; ORDERS], u32)> {
    (0..=string.len()).map(|position| {
        let before = |back: usize| position.checked_sub(back + 1).map_or(BORDER, |at| string[at]);
        let context = |order| std::array::from_fn(|back| (back < order).then(|| before(back)));
        (std::array::from_fn(context), string.get(position).copied().unwrap_or(BORDER))
    })
}
