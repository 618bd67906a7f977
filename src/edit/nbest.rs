//! The likeliest outputs for an input: a beam search over output prefixes.
//!
//! A prefix carries the mass of all of its alignments, so the beam holds distinct strings and never paths. The
//! probability that the output starts with a prefix bounds that of each completion, which tells the search when to stop.

use std::collections::VecDeque;

use super::edits::EditKind;
use super::model::EditModel;
use super::outputs::{Outputs, Repertoire};
use super::pool::{Pool, Scorer};
use super::sequence::Sequence;
use super::support::union;
use super::transducer::{START_STATE, STATES, Transducer};
use crate::error::{Result, require};
use crate::memory;
use crate::parallel::{Execution, Pulse};

/// The most outputs that one search gives, and the widest beam.
pub const MAX_BEST_OUTPUTS: usize = 1_000_000;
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
        super::batch::check_cells(input.len() as u32, input.len() as u32)?;
        Repertoire::of(model).check_not_empty()?;

        let (level, mut ranked) = (execution.simd, Vec::new());
        let search = |scorer: &mut Scorer, (), pulse: &mut Pulse| {
            let found = Search::new(Transducer { model, input }, count, width)?.run(pulse)?;
            // Text is read back as a caller's would be, since normalising can make two outputs one.
            let mut pool = Pool::default();
            memory::try_collect(found.iter().map(|output| {
                let output = pool.push_output(model, output)?;
                let log_prob = scorer.log_probs((model, level), [input].into_iter(), output, pulse)?[0];
                Ok((log_prob, memory::copied(output)?))
            }))
        };
        execution.map_reduce(vec![()], (width as u64 * 1000) * (input.len() as u64 + 1), search, |all| ranked = all)?;
        ranked.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
        ranked.dedup();

        let mut outputs = Outputs::new(model);
        ranked.iter().try_for_each(|(_, symbols)| outputs.push(symbols))?;
        Ok(BestOutputs { outputs, log_probs: memory::collect(ranked.iter().map(|found| found.0))? })
    }
}

/// A prefix as its last symbol and the prefix before, which is an index into [`Search::links`].
type Link = Option<(usize, u32)>;

struct Prefix {
    link: usize,
    /// Of the output starting with this prefix.
    log_prob: f64,
    /// Given that, the probability of each input position from `first` on, and of each state.
    masses: Vec<[f64; STATES]>,
    first: usize,
}

struct Extension {
    log_prob: f64,
    prefix: usize,
    symbol: usize,
}

struct Search<'a> {
    transducer: Transducer<'a>,
    count: usize,
    width: usize,
    /// Those worth writing, ascending. Unlearned symbols all tie, so only as many are here as could be kept.
    symbols: Vec<u32>,
    /// The probability of each symbol under a substitution and an insertion, by input position from `first_table`.
    tables: VecDeque<[Vec<f64>; 2]>,
    first_table: usize,
    links: Vec<Link>,
    /// The best whole outputs so far.
    finished: Vec<(f64, usize)>,
}

impl<'a> Search<'a> {
    fn new(transducer: Transducer<'a>, count: usize, width: usize) -> Result<Self> {
        let unlearned = memory::collect(Repertoire::of(transducer.model).unlearned().take(count.min(width)))?;
        let symbols = union(&union(transducer.model.learned_outputs(), &unlearned)?, transducer.input)?;
        let (tables, links, finished) = (VecDeque::new(), vec![None], Vec::new());
        Ok(Self { transducer, count, width, symbols, tables, first_table: 0, links, finished })
    }

    fn run(mut self, pulse: &mut Pulse) -> Result<Outputs> {
        let mut start = [0.0; STATES];
        start[START_STATE] = 1.0;
        let mut beam = vec![Prefix { link: 0, log_prob: 0.0, masses: vec![start], first: 0 }];
        // Only a model that hardly ever stops gets this far.
        let longest = 8 * self.transducer.input.len() + self.count + 256;
        for _ in 0..=longest {
            beam.iter_mut().try_for_each(|prefix| self.delete_and_end(prefix))?;
            self.finished.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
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
    fn delete_and_end(&mut self, prefix: &mut Prefix) -> Result<()> {
        let (mut offset, mut ended) = (0, 0.0);
        while let Some(&masses) = prefix.masses.get(offset) {
            for (state, mass) in masses.into_iter().enumerate() {
                for action in self.transducer.actions(prefix.first + offset, state) {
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
    fn cover(&mut self, beam: &[Prefix]) -> Result<()> {
        let end = beam.iter().map(|prefix| prefix.first + prefix.masses.len()).max().unwrap_or(0);
        while self.first_table + self.tables.len() < end {
            let position = self.first_table + self.tables.len();
            let table = |kind| memory::collect(self.symbols.iter().map(|&y| self.transducer.writes(kind, position, y)));
            self.tables.push_back([table(EditKind::Substitute)?, table(EditKind::Insert)?]);
        }
        let first = beam.iter().map(|prefix| prefix.first).min().unwrap_or(end);
        self.tables.drain(..first - self.first_table);
        self.first_table = first;
        Ok(())
    }

    /// The likeliest ways to write one more symbol, leaving out those no likelier than `floor`.
    fn best_extensions(&self, beam: &[Prefix], mut floor: f64, pulse: &mut Pulse) -> Result<Vec<Extension>> {
        let (mut extensions, mut next) = (Vec::new(), memory::filled(self.symbols.len(), 0.0)?);
        let trim = |extensions: &mut Vec<Extension>| {
            let key = |extension: &Extension| (extension.prefix, extension.symbol);
            extensions.sort_unstable_by(|a, b| b.log_prob.total_cmp(&a.log_prob).then_with(|| key(a).cmp(&key(b))));
            extensions.truncate(self.width);
        };
        for (index, prefix) in beam.iter().enumerate() {
            pulse.advance(prefix.masses.len() * (self.symbols.len() + 50))?;
            next.fill(0.0);
            for (position, masses) in (prefix.first..).zip(&prefix.masses) {
                let mut by_kind = [0.0; 5];
                for (state, mass) in masses.iter().enumerate() {
                    let actions = self.transducer.actions(position, state);
                    actions.for_each(|action| by_kind[action.kind as usize] += mass * action.probability);
                }
                let [copy, substitute, insert, ..] = by_kind;
                let [substitutions, insertions] = &self.tables[position - self.first_table];
                for ((next, substitution), insertion) in next.iter_mut().zip(substitutions).zip(insertions) {
                    *next += substitute * substitution + insert * insertion;
                }
                if let Some(&read) = self.transducer.input.get(position) {
                    next[self.symbols.partition_point(|&symbol| symbol < read)] += copy;
                }
            }
            let least = (floor - prefix.log_prob).exp();
            for (symbol, share) in next.iter().enumerate().filter(|(_, share)| **share > least) {
                let log_prob = prefix.log_prob + share.ln();
                memory::push(&mut extensions, Extension { log_prob, prefix: index, symbol })?;
            }
            if extensions.len() >= 2 * self.width {
                trim(&mut extensions);
                floor = extensions[self.width - 1].log_prob;
            }
        }
        trim(&mut extensions);
        Ok(extensions)
    }

    fn extend(&mut self, prefix: &Prefix, extension: &Extension) -> Result<Prefix> {
        let (symbol, scale) = (self.symbols[extension.symbol], (prefix.log_prob - extension.log_prob).exp());
        let mut masses = memory::filled(prefix.masses.len() + 1, [0.0; STATES])?;
        for (offset, before) in prefix.masses.iter().enumerate() {
            let position = prefix.first + offset;
            let [substitutions, insertions] = &self.tables[position - self.first_table];
            let copies = f64::from(self.transducer.input.get(position) == Some(&symbol));
            let writes = [copies, substitutions[extension.symbol], insertions[extension.symbol], 0.0, 0.0];
            for (state, mass) in before.iter().enumerate() {
                for action in self.transducer.actions(position, state) {
                    masses[offset + usize::from(action.kind.reads())][action.next_state] +=
                        scale * mass * action.probability * writes[action.kind as usize];
                }
            }
        }
        let matters = |masses: &[f64; STATES]| masses.iter().sum::<f64>() > NEGLIGIBLE;
        masses.truncate(masses.iter().rposition(matters).map_or(0, |last| last + 1));
        let skipped = masses.iter().position(matters).unwrap_or(0);
        masses.drain(..skipped);
        memory::push(&mut self.links, Some((prefix.link, symbol)))?;
        Ok(Prefix { link: self.links.len() - 1, log_prob: extension.log_prob, masses, first: prefix.first + skipped })
    }
}
