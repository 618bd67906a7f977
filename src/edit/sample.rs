//! Draws outputs from p(output | input).

use rand_pcg::Pcg64Mcg;
use rand_pcg::rand_core::{Rng, SeedableRng};

use super::alphabet::MAX_STRING_LENGTH;
use super::context::moves::history;
use super::edits::EditKind;
use super::model::EditModel;
use super::outputs::{Outputs, Repertoire};
use super::pool::Pool;
use super::sequence::Sequence;
use super::snapshot::Snapshot;
use super::transducer::{DRAWN, Position, START_STATE, Transducer, Writer};
use crate::error::{Result, require};
use crate::memory;
use crate::parallel::{Execution, Pulse};

/// The most samples in one call.
pub const MAX_SAMPLES: usize = 1 << 30;
/// Each task has a generator of its own, so changing this changes what a seed gives.
const TASK_SAMPLES: usize = 1024;
const WORK_PER_ACTION: usize = 20;

impl EditModel {
    /// Draws `count` outputs independently. A seed gives the same ones on any machine and with any number of threads,
    /// and asking for more only adds to the list.
    pub fn sample<'a>(
        &self,
        input: impl Into<Sequence<'a>>,
        count: usize,
        seed: u64,
        execution: &mut Execution,
    ) -> Result<Outputs> {
        require!(count <= MAX_SAMPLES, "count is {count}; the limit is {MAX_SAMPLES}");
        let (model, mut pool) = (&*self.snapshot().clone(), Pool::default());
        let input = pool.push_input(model, input.into()).map_err(|error| error.within("input"))?;
        Repertoire::of(model).check_not_empty()?;

        let mut seeds = Pcg64Mcg::seed_from_u64(seed);
        let tasks = (0..count).step_by(TASK_SAMPLES).map(|first| (TASK_SAMPLES.min(count - first), seeds.next_u64()));
        let (mut outputs, mut stored) = (Outputs::new(model), Ok(()));
        execution.map_reduce(
            memory::collect(tasks)?,
            count as u64 * (input.map_or(0, <[u32]>::len) as u64 + 1) * WORK_PER_ACTION as u64,
            |(): &mut (), (count, seed), pulse| {
                let (mut sampler, mut symbols) = (Sampler::new(model, seed), Vec::new());
                let draw = |_| {
                    let start = symbols.len();
                    let ended = sampler.draw(input, MAX_STRING_LENGTH, &mut symbols, pulse)?;
                    require!(ended, "a sample passed the limit of {MAX_STRING_LENGTH} symbols");
                    Ok(start..symbols.len())
                };
                Ok((memory::try_collect((0..count).map(draw))?, symbols))
            },
            |(ranges, symbols)| {
                if stored.is_ok() {
                    stored = ranges.into_iter().try_for_each(|range| outputs.push(&symbols[range]));
                }
            },
        )?;
        stored.map(|()| outputs)
    }
}

pub(crate) struct Sampler<'a> {
    model: &'a Snapshot,
    repertoire: Repertoire<'a>,
    has_unlearned: bool,
    random: Pcg64Mcg,
}

impl<'a> Sampler<'a> {
    pub fn new(model: &'a Snapshot, seed: u64) -> Self {
        let repertoire = Repertoire::of(model);
        let has_unlearned = repertoire.unlearned().next().is_some();
        Self { model, repertoire, has_unlearned, random: Pcg64Mcg::seed_from_u64(seed) }
    }

    /// Appends one output to `symbols`, or its first `longest` symbols, and says whether it reached its end.
    /// An `input` of `None` is the null input.
    pub fn draw(
        &mut self,
        input: Option<&[u32]>,
        longest: usize,
        symbols: &mut Vec<u32>,
        pulse: &mut Pulse,
    ) -> Result<bool> {
        let (transducer, start) = (Transducer::new(self.model, input), symbols.len());
        let (mut position, mut state) = (0, START_STATE);
        loop {
            pulse.advance(WORK_PER_ACTION)?;
            let place = transducer.at(position).after(history(&symbols[start..], symbols.len() - start)[0]);
            let actions = place.actions(state).map(|action| (action, action.probability));
            // Rounding can leave a sliver past the last action, which is drawn again.
            let Some(action) = pick(actions, self.uniform()) else { continue };
            let written = match action.kind {
                EditKind::End => return Ok(true),
                _ if symbols.len() == start + longest && action.kind.writes() => return Ok(false),
                EditKind::Delete => None,
                _ if action.writer as usize >= DRAWN => Some(place.symbols[action.writer as usize - DRAWN]),
                _ => match self.symbol(&place, action.writer, &symbols[start..]) {
                    None => return Ok(false),
                    symbol => symbol,
                },
            };
            written.map_or(Ok(()), |symbol| memory::push(symbols, symbol))?;
            (position, state) = (position + usize::from(action.kind.reads()), action.next_state);
        }
    }

    /// `None` if the model has no symbols.
    fn symbol(&mut self, place: &Position, writer: Writer, written: &[u32]) -> Option<u32> {
        let Some(arcs) = &self.model.context else { return self.symbol_by_shares(place.shares(writer)) };
        let drawn = place.draw(arcs, writer, history(written, written.len()), || self.uniform());
        drawn.or_else(|| (self.repertoire.size > 0).then(|| self.any_symbol()))
    }

    fn any_symbol(&mut self) -> u32 {
        let index = self.uniform() * f64::from(self.repertoire.size);
        self.repertoire.symbol(index as u32)
    }

    fn symbol_by_shares(&mut self, shares: impl Iterator<Item = (u32, f64)> + Clone) -> Option<u32> {
        if let Some(symbol) = pick(shares.clone(), self.uniform()) {
            return Some(symbol);
        }
        if !self.has_unlearned {
            // What is left belongs to no symbol, so the learned ones share it.
            let total: f64 = shares.clone().map(|(_, share)| share).sum();
            return pick(shares, self.uniform() * total);
        }
        loop {
            let symbol = self.any_symbol();
            if !self.repertoire.is_learned(symbol) {
                return Some(symbol);
            }
        }
    }

    /// From 0 up to 1.
    fn uniform(&mut self) -> f64 {
        (self.random.next_u64() >> 11) as f64 / (1u64 << 53) as f64
    }
}

/// The item at which the running total of the shares passes `point`.
#[inline]
fn pick<T>(mut shares: impl Iterator<Item = (T, f64)>, point: f64) -> Option<T> {
    let mut total = 0.0;
    shares.find_map(|(item, share)| {
        total += share;
        (total > point).then_some(item)
    })
}
