//! What a model says about each sequence of a corpus.

use super::corpus::CrfCorpus;
use super::features::Instance;
use super::layout::{Layout, NONE};
use super::stream::Stream;
use super::weights::Weights;
use super::workspace::{Pools, Workspace};
use crate::chain::SpanEntropies;
use crate::chain::emissions::entropy_of;
use crate::chain::sweep::{Local, Sink};
use crate::error::{Result, require};
use crate::memory;
use crate::order::order_by;
use crate::parallel::{Execution, Pulse, split_by_work};

const TASK_WORK: u64 = 200_000;

/// Buffers for the results that are wanted; the rest is not computed. Tokens run on from one sequence to the next.
/// Entropies are in nats. The corpus's labels and weights play no part.
#[derive(Debug, Default)]
pub struct CrfPredictions<'a> {
    /// By token: the labels of the best path.
    pub labels: Option<&'a mut [u32]>,
    /// Tokens by labels: probabilities.
    pub marginals: Option<&'a mut [f64]>,
    /// By token: the entropy of its label.
    pub token_entropies: Option<&'a mut [f64]>,
    /// By sequence: the entropy of its paths.
    pub sequence_entropies: Option<&'a mut [f64]>,
    /// By token: the joint entropy of the `span_length` tokens from it, or of as many as its sequence has left. It
    /// covers their labels and the state after each, which in a first-order model is the label again.
    pub span_entropies: Option<&'a mut [f64]>,
    /// At least 1, if there are `span_entropies`.
    pub span_length: usize,
}

impl<'a> CrfPredictions<'a> {
    fn check(&self, corpus: &CrfCorpus, labels: usize) -> Result<()> {
        let (tokens, length) = (corpus.token_count(), |buffer: &Option<&mut [f64]>| buffer.as_deref().map(<[_]>::len));
        for (name, found, needed) in [
            ("labels", self.labels.as_deref().map(<[_]>::len), tokens),
            ("marginals", length(&self.marginals), tokens.saturating_mul(labels)),
            ("token_entropies", length(&self.token_entropies), tokens),
            ("sequence_entropies", length(&self.sequence_entropies), corpus.sequence_count()),
            ("span_entropies", length(&self.span_entropies), tokens),
        ] {
            let found = found.unwrap_or(needed);
            require!(found == needed, "{name} has {found} values; it needs {needed}");
        }
        require!(self.span_entropies.is_none() || self.span_length > 0, "span_length is 0; it must be at least 1");
        Ok(())
    }

    /// Takes the part for the first sequences off each buffer.
    fn split_off(&mut self, sequences: usize, tokens: usize, labels: usize) -> Self {
        fn front<'a, T>(buffer: &mut Option<&'a mut [T]>, length: usize) -> Option<&'a mut [T]> {
            buffer.as_mut()?.split_off_mut(..length)
        }
        Self {
            labels: front(&mut self.labels, tokens),
            marginals: front(&mut self.marginals, tokens * labels),
            token_entropies: front(&mut self.token_entropies, tokens),
            sequence_entropies: front(&mut self.sequence_entropies, sequences),
            span_entropies: front(&mut self.span_entropies, tokens),
            span_length: self.span_length,
        }
    }
}

pub(super) fn predict(
    (layout, weights, pools): (&Layout, &Weights, &Pools),
    corpus: &CrfCorpus,
    mut outputs: CrfPredictions,
    execution: &mut Execution,
) -> Result<()> {
    let (level, labels) = (execution.simd, layout.structure.label_count as usize);
    corpus.check_suits(layout, "corpus")?;
    outputs.check(corpus, labels)?;
    let arrivals = if outputs.span_entropies.is_some() { number_arrivals(layout)? } else { Vec::new() };
    let length = |index: usize| corpus.sequences[index].tokens.len();
    let work_of = |index: usize| (length(index) as u64 + 1) * layout.token_work() as u64;
    let (ranges, work) = split_by_work(corpus.sequence_count(), usize::MAX, TASK_WORK, work_of)?;
    let tasks = ranges
        .into_iter()
        .map(|range| (outputs.split_off(range.len(), range.clone().map(length).sum(), labels), range));
    execution.for_each(memory::collect(tasks)?, work, |row: &mut Vec<f64>, (mut outputs, range), pulse| {
        memory::reset(row, labels.max(arrivals.len()), 0.0)?;
        pools.workspaces_for(corpus).with(|workspace| {
            for index in range {
                let instance = Instance { level, layout, weights, corpus, sequence: &corpus.sequences[index] };
                let outputs = outputs.split_off(1, instance.length(), labels);
                let mut writer = Writer { layout, outputs, row, arrivals: &arrivals, of_tokens: Vec::new() };
                instance
                    .predict(workspace, &mut writer, pulse)
                    .map_err(|error| instance.explain(error).within(format_args!("sequence {index}")))?;
                pulse.advance(instance.length() * layout.feature_work())?;
            }
            Ok(())
        })
    })
}

/// Numbers the pairs of a label and a target, and gives each arc its pair.
fn number_arrivals(layout: &Layout) -> Result<Vec<u32>> {
    let arcs = &layout.structure.arcs;
    let key = |&arc: &u32| (arcs[arc as usize].target, arcs[arc as usize].label);
    let order = order_by(arcs.len(), &|arc| [arcs[arc].target, arcs[arc].label, 0])?;
    let mut arrivals = memory::filled(arcs.len(), 0)?;
    for (number, group) in (0..).zip(order.chunk_by(|left, right| key(left) == key(right))) {
        group.iter().for_each(|&arc| arrivals[arc as usize] = number);
    }
    Ok(arrivals)
}

impl Instance<'_> {
    fn predict(&self, workspace: &mut Workspace, writer: &mut Writer, pulse: &mut Pulse) -> Result<()> {
        let Self { level, layout, .. } = *self;
        let Workspace { scores, columns, slopes, free, decoder, sweeper, viterbi, .. } = workspace;
        let outputs = &mut writer.outputs;
        let (spans, entropy) = (outputs.span_entropies.is_some(), outputs.sequence_entropies.is_some());
        let by_token = spans || outputs.marginals.is_some() || outputs.token_entropies.is_some();
        writer.of_tokens = memory::filled(if spans { self.length() } else { 0 }, TokenEntropies::default())?;
        let (mut decoded, mut totals) = (false, None);
        if self.fits() {
            self.score(0, scores, columns)?;
            let tables = self.weights.tables(layout, scores);
            if let Some(labels) = &mut outputs.labels {
                decoded = decoder.run(level, &tables, labels, pulse)?;
                labels.iter_mut().filter(|_| decoded).for_each(|slot| *slot = layout.slot_labels[*slot as usize]);
            }
            if (by_token || entropy) && (layout.slots_are_states || !spans) {
                totals = free.forward(level, &tables, entropy, pulse)?;
            }
            if totals.is_some() && by_token {
                slopes.reset(if layout.slots_are_states { 0 } else { scores.len() }, 0.0)?;
                free.drop_entropy();
                free.backward(level, &tables, (!layout.slots_are_states).then_some((slopes, 1.0)), pulse)?;
                let slots = if layout.slots_are_states { &free.marginals[layout.grid.width..] } else { slopes };
                for (token, row) in slots.chunks_exact(layout.slots()).enumerate() {
                    writer.write_token(token, layout.slot_labels.iter().copied().zip(row));
                }
                let mut before = entropy_of(if spans { &free.marginals[..layout.grid.width] } else { &[] });
                for (token, entropies) in writer.of_tokens.iter_mut().enumerate() {
                    let arrival = entropy_of(&free.marginals[(token + 1) * layout.grid.width..][..layout.grid.width]);
                    *entropies = TokenEntropies { arrival, arc: free.arc_entropy(level, &tables, token) - before };
                    before = arrival;
                }
            }
        }
        if let Some(labels) = writer.outputs.labels.as_mut().filter(|_| !decoded) {
            viterbi.run(level, &Stream::centred(*self, scores, columns)?, pulse)?;
            labels
                .iter_mut()
                .zip(&viterbi.arcs)
                .for_each(|(label, &arc)| *label = layout.structure.arcs[arc as usize].label);
        }
        if totals.is_none() && (by_token || entropy) {
            let sink = by_token.then_some(&mut *writer as &mut dyn Sink);
            totals = Some(sweeper.run(level, &Stream::centred(*self, scores, columns)?, sink, pulse)?);
        }
        if let Some((entropies, totals)) = writer.outputs.sequence_entropies.as_mut().zip(totals) {
            entropies[0] = totals.entropy;
        }
        writer.write_spans()
    }
}

#[derive(Clone, Copy, Default)]
struct TokenEntropies {
    /// Of its label and the state after it.
    arrival: f64,
    /// Of its arc, given the state before it.
    arc: f64,
}

/// Writes one sequence's results.
struct Writer<'a, 'b> {
    layout: &'a Layout,
    outputs: CrfPredictions<'b>,
    row: &'a mut [f64],
    /// These two are for spans.
    arrivals: &'a [u32],
    of_tokens: Vec<TokenEntropies>,
}

/// Sums probabilities by group.
fn pool<'a>(row: &mut [f64], members: impl Iterator<Item = (u32, &'a f64)>) {
    row.fill(0.0);
    members.filter(|&(group, _)| group != NONE).for_each(|(group, probability)| row[group as usize] += probability);
}

impl Writer<'_, '_> {
    fn write_token<'a>(&mut self, token: usize, probabilities: impl Iterator<Item = (u32, &'a f64)>) {
        let row = &mut self.row[..self.layout.structure.label_count as usize];
        pool(row, probabilities);
        if let Some(marginals) = &mut self.outputs.marginals {
            marginals[token * row.len()..].iter_mut().zip(&*row).for_each(|(place, p)| *place = p.min(1.0));
        }
        if let Some(entropies) = &mut self.outputs.token_entropies {
            entropies[token] = entropy_of(row);
        }
    }

    fn write_spans(&mut self) -> Result<()> {
        let Some(entropies) = &mut self.outputs.span_entropies else { return Ok(()) };
        let onward = memory::collect(self.of_tokens.windows(2).map(|pair| pair[0].arrival + pair[1].arc))?;
        let spans = SpanEntropies::new(memory::collect(self.of_tokens.iter().map(|token| token.arrival))?, &onward)?;
        for (token, entropy) in entropies.iter_mut().enumerate() {
            *entropy = spans.entropy(token, self.outputs.span_length.min(spans.positions() - token))?;
        }
        Ok(())
    }
}

impl Sink for Writer<'_, '_> {
    fn wants_arcs(&self) -> bool {
        true
    }

    fn arcs(&mut self, local: &Local) {
        let layout = self.layout;
        self.write_token(local.position, layout.structure.arcs.iter().map(|arc| arc.label).zip(local.marginals));
        if let Some(token) = self.of_tokens.get_mut(local.position) {
            pool(self.row, self.arrivals.iter().copied().zip(local.marginals));
            *token = TokenEntropies { arrival: entropy_of(self.row), arc: local.entropy };
        }
    }

    fn states(&mut self, local: &Local) {
        if let Some(token) = self.of_tokens.get_mut(local.position) {
            token.arc -= local.entropy;
        }
    }
}
