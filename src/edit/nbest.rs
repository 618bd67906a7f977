//! The likeliest outputs for an input: a beam search over output prefixes.
//!
//! A prefix carries the mass of all of its alignments, so the beam holds distinct strings and never paths. The
//! probability that the output starts with a prefix bounds that of each completion, which tells the search when to stop.

use std::collections::VecDeque;

use super::context::moves::{History, history};
use super::edits::EditKind;
use super::model::EditModel;
use super::outputs::{Outputs, Repertoire};
use super::pool::{Pool, Scorer};
use super::sequence::Sequence;
use super::support::union;
use super::transducer::{BACKOFF_STATES, ByWriter, CONTEXT_STATES, DRAWN, Position, START_STATE, Transducer};
use crate::error::{Result, require};
use crate::memory;
use crate::order::{descending, ordered};
use crate::parallel::{Execution, Pulse};

/// The most outputs that one search gives, and the widest beam.
pub const MAX_BEST_OUTPUTS: usize = 1_000_000;
/// The longest input of one search, whose outputs must then be scored.
const MAX_GENERATING_INPUT: u64 = 1_000_000;
/// Input positions with less than this share of a prefix's mass are dropped, so a long input costs linear time.
const NEGLIGIBLE: f64 = 1e-12;

/// The result of [`EditModel::best_outputs`].
#[derive(Debug, PartialEq)]
pub struct BestOutputs {
    /// Distinct strings, likeliest first.
    pub outputs: Outputs,
    /// For each, what [`EditModel::log_prob`] gives.
    pub log_probs: Vec<f64>,
}

impl EditModel {
    /// Up to `count` of the likeliest distinct outputs, each with its probability summed over every alignment.
    ///
    /// The search keeps the `beam` likeliest prefixes of each length, so it can miss an output whose prefix was not
    /// among them. A `beam` of 0 means 64 plus 4 times `count`.
    pub fn best_outputs<'a>(
        &self,
        input: impl Into<Sequence<'a>>,
        count: usize,
        beam: usize,
        execution: &mut Execution,
    ) -> Result<BestOutputs> {
        require!(count <= MAX_BEST_OUTPUTS, "count is {count}; the limit is {MAX_BEST_OUTPUTS}");
        require!(beam <= MAX_BEST_OUTPUTS, "beam is {beam}; the limit is {MAX_BEST_OUTPUTS}");
        let width = if beam == 0 { 64 + 4 * count } else { beam };
        let (model, mut pool) = (&*self.snapshot().clone(), Pool::default());
        let input = pool.push_input(model, input.into()).map_err(|error| error.within("input"))?;
        let transducer = Transducer::new(model, input);
        let length = transducer.input.len() as u64;
        require!(length <= MAX_GENERATING_INPUT, "input: the length is {length}; the limit is {MAX_GENERATING_INPUT}");
        Repertoire::of(model).check_not_empty()?;

        let (level, mut scorer) = (execution.simd, Scorer::default());
        let search = |pulse: &mut Pulse| {
            let found = if model.context.is_some() {
                Search::<CONTEXT_STATES>::new(transducer, count, width)?.run(pulse)
            } else {
                Search::<BACKOFF_STATES>::new(transducer, count, width)?.run(pulse)
            }?;
            // Text is read back as a caller's would be, since normalising can make two outputs one.
            let mut pool = Pool::default();
            memory::try_collect(found.iter().map(|output| {
                let output = pool.push_output(model, output)?;
                let log_prob = scorer.log_probs((model, level), [input].into_iter(), output, pulse)?[0];
                Ok((log_prob, memory::copied(output)?))
            }))
        };
        let mut ranked = execution.alone((width as u64 * 1000) * (length + 1), search)?;
        ranked.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
        ranked.dedup();

        let mut outputs = Outputs::new(model);
        ranked.iter().try_for_each(|(_, symbols)| outputs.push(symbols))?;
        Ok(BestOutputs { outputs, log_probs: memory::collect(ranked.iter().map(|found| found.0))? })
    }
}

/// A prefix as its last symbol and the prefix before, which is an index into [`Search::links`].
type Link = Option<(usize, u32)>;

struct Prefix<const STATES: usize> {
    link: usize,
    history: History,
    /// Of the output starting with this prefix.
    log_prob: f64,
    /// Given that, the probability of each input position from `first` on, and of each state.
    masses: Vec<[f64; STATES]>,
    first: usize,
}

#[derive(Clone, Copy)]
struct Extension {
    log_prob: f64,
    prefix: usize,
    symbol: usize,
}

struct Search<'a, const STATES: usize> {
    transducer: Transducer<'a>,
    count: usize,
    width: usize,
    /// Those worth writing, ascending. Unlearned symbols all tie, so only as many are here as could be kept.
    symbols: Vec<u32>,
    /// Each input position from `first_table` on, with each symbol's own share of a substitution and an insertion.
    tables: VecDeque<(Position<'a>, [Vec<f64>; 2])>,
    first_table: usize,
    links: Vec<Link>,
    /// The best whole outputs so far.
    finished: Vec<(f64, usize)>,
}

impl<'a, const STATES: usize> Search<'a, STATES> {
    fn new(transducer: Transducer<'a>, count: usize, width: usize) -> Result<Self> {
        let unlearned = memory::collect(Repertoire::of(transducer.model).unlearned().take(count.min(width)))?;
        let symbols = union(&union(transducer.model.learned_outputs(), &unlearned)?, transducer.input)?;
        let (tables, links, finished) = (VecDeque::new(), vec![None], Vec::new());
        Ok(Self { transducer, count, width, symbols, tables, first_table: 0, links, finished })
    }

    fn run(mut self, pulse: &mut Pulse) -> Result<Outputs> {
        let mut start = [0.0; STATES];
        start[START_STATE] = 1.0;
        let mut beam = vec![Prefix { link: 0, history: history(&[], 0), log_prob: 0.0, masses: vec![start], first: 0 }];
        // Only a model that hardly ever stops gets this far.
        let longest = 8 * self.transducer.input.len() + self.count + 256;
        for _ in 0..=longest {
            beam.iter_mut().try_for_each(|prefix| self.delete_and_end(prefix))?;
            self.finished = ordered(&self.finished, |found| descending(found.0))?;
            self.finished.truncate(self.count);
            let floor = match self.finished.last() {
                _ if self.finished.len() < self.count => f64::NEG_INFINITY,
                worst => worst.map_or(f64::INFINITY, |worst| worst.0),
            };
            self.cover(&beam)?;
            let extensions = self.best_extensions(&beam, floor, pulse)?;
            beam = memory::try_collect(extensions.iter().map(|next| self.extend(&beam[next.prefix], next)))?;
            if beam.is_empty() {
                break;
            }
        }
        let mut outputs = Outputs::new(self.transducer.model);
        for &(_, link) in &self.finished {
            let links = std::iter::successors(self.links[link], |&(before, _)| self.links[before]);
            let mut symbols = memory::collect(links.map(|(_, symbol)| symbol))?;
            symbols.reverse();
            outputs.push(&symbols)?;
        }
        Ok(outputs)
    }

    /// Follows the actions that write nothing.
    fn delete_and_end(&mut self, prefix: &mut Prefix<STATES>) -> Result<()> {
        let (mut offset, mut ended) = (0, 0.0);
        while let Some(&masses) = prefix.masses.get(offset) {
            let position = self.transducer.at(prefix.first + offset).after(prefix.history[0]);
            for (state, mass) in masses.into_iter().enumerate().filter(|(_, mass)| *mass > 0.0) {
                for action in position.actions(state) {
                    let moved = mass * action.probability;
                    if action.kind == EditKind::End {
                        ended += moved;
                    } else if action.kind == EditKind::Delete && moved > NEGLIGIBLE {
                        memory::grow(&mut prefix.masses, offset + 2, [0.0; STATES])?;
                        prefix.masses[offset + 1][action.next_state] += moved;
                    }
                }
            }
            offset += 1;
        }
        if ended > 0.0 { memory::push(&mut self.finished, (prefix.log_prob + ended.ln(), prefix.link)) } else { Ok(()) }
    }

    /// Keeps tables for just the positions that the beam is at.
    fn cover(&mut self, beam: &[Prefix<STATES>]) -> Result<()> {
        let end = beam.iter().map(|prefix| prefix.first + prefix.masses.len()).max().unwrap_or(0);
        while self.first_table + self.tables.len() < end {
            let position = self.transducer.at(self.first_table + self.tables.len());
            let shares = memory::collect(self.symbols.iter().map(|&symbol| position.own_shares(symbol)))?;
            let table = |writer: usize| memory::collect(shares.iter().map(|shares| shares[writer]));
            self.tables.push_back((position, [table(0)?, table(1)?]));
        }
        let first = beam.iter().map(|prefix| prefix.first).min().unwrap_or(end);
        self.tables.drain(..first - self.first_table);
        self.first_table = first;
        Ok(())
    }

    /// The likeliest ways to write one more symbol, leaving out those no likelier than `floor`.
    fn best_extensions(&self, beam: &[Prefix<STATES>], mut floor: f64, pulse: &mut Pulse) -> Result<Vec<Extension>> {
        let (mut extensions, mut next) = (Vec::new(), memory::filled(self.symbols.len(), 0.0)?);
        let trim = |extensions: &mut Vec<Extension>| {
            *extensions = ordered(extensions, |extension| descending(extension.log_prob))?;
            extensions.truncate(self.width);
            Result::Ok(())
        };
        for (index, prefix) in beam.iter().enumerate() {
            pulse.advance(prefix.masses.len() * (self.symbols.len() + 50))?;
            next.fill(0.0);
            let mut backed_off = [0.0; DRAWN];
            let tables = self.tables.iter().skip(prefix.first - self.first_table);
            for ((position, [substitutions, insertions]), masses) in tables.zip(&prefix.masses) {
                let (position, mut flows) = (position.after(prefix.history[0]), ByWriter::default());
                for (state, mass) in masses.iter().enumerate().filter(|(_, mass)| **mass > 0.0) {
                    position
                        .actions(state)
                        .for_each(|action| flows[action.writer as usize] += mass * action.probability);
                }
                for ((next, substitution), insertion) in next.iter_mut().zip(substitutions).zip(insertions) {
                    *next += flows[0] * substitution + flows[1] * insertion;
                }
                for ((sum, flow), weight) in backed_off.iter_mut().zip(flows).zip(position.weights()) {
                    *sum += flow * weight;
                }
                for (taken, flow) in position.symbols.iter().zip(&flows[DRAWN..]).filter(|(_, flow)| **flow > 0.0) {
                    next[self.symbols.partition_point(|symbol| symbol < taken)] += flow;
                }
            }
            if backed_off != [0.0; DRAWN] {
                let priors = self.transducer.priors(prefix.history);
                for (next, &symbol) in next.iter_mut().zip(&self.symbols) {
                    *next += priors(symbol).iter().zip(backed_off).map(|(prior, flow)| prior * flow).sum::<f64>();
                }
            }
            let least = (floor - prefix.log_prob).exp();
            for (symbol, share) in next.iter().enumerate().filter(|(_, share)| **share > least) {
                let log_prob = prefix.log_prob + share.ln();
                memory::push(&mut extensions, Extension { log_prob, prefix: index, symbol })?;
            }
            if extensions.len() >= 2 * self.width {
                trim(&mut extensions)?;
                floor = extensions[self.width - 1].log_prob;
            }
        }
        trim(&mut extensions)?;
        Ok(extensions)
    }

    fn extend(&mut self, prefix: &Prefix<STATES>, extension: &Extension) -> Result<Prefix<STATES>> {
        let (symbol, scale) = (self.symbols[extension.symbol], (prefix.log_prob - extension.log_prob).exp());
        let mut masses = memory::filled(prefix.masses.len() + 1, [0.0; STATES])?;
        let priors = self.transducer.priors(prefix.history)(symbol);
        for (offset, before) in prefix.masses.iter().enumerate() {
            let (position, [substitutions, insertions]) = &self.tables[prefix.first + offset - self.first_table];
            let position = position.after(prefix.history[0]);
            let writes =
                position.writes(symbol, [substitutions[extension.symbol], insertions[extension.symbol], 0.0], priors);
            for (state, mass) in before.iter().enumerate().filter(|(_, mass)| **mass > 0.0) {
                for action in position.actions(state) {
                    masses[offset + usize::from(action.kind.reads())][action.next_state] +=
                        scale * mass * action.probability * writes[action.writer as usize];
                }
            }
        }
        let matters = |masses: &[f64; STATES]| masses.iter().sum::<f64>() > NEGLIGIBLE;
        masses.truncate(masses.iter().rposition(matters).map_or(0, |last| last + 1));
        let skipped = masses.iter().position(matters).unwrap_or(0);
        masses.drain(..skipped);
        memory::push(&mut self.links, Some((prefix.link, symbol)))?;
        let history = [symbol, prefix.history[0]];
        Ok(Prefix {
            link: self.links.len() - 1,
            history,
            log_prob: extension.log_prob,
            masses,
            first: prefix.first + skipped,
        })
    }
}
