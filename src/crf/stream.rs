//! A sequence fed to the log-domain sweeps a position at a time: the path for any length and any range of scores.

use std::cell::RefCell;

use super::corpus::UNKNOWN_LABEL;
use super::features::Instance;
use super::weights::Sums;
use crate::chain::scores::{ScoreSource, centre, offset_of};
use crate::chain::sweep::{Local, Sink};
use crate::chain::{EndScores, Topology};
use crate::error::Result;
use crate::simd::rows::Table;

/// Forbids the slots of a token's row that contradict its label.
pub(super) fn restrict(row: &mut [f64], slot_labels: &[u32], label: u32) {
    if label != UNKNOWN_LABEL {
        row.iter_mut()
            .zip(slot_labels)
            .for_each(|(score, &own)| *score = if own == label { *score } else { f64::NEG_INFINITY });
    }
}

/// The scores of one window, and its number.
struct Window<'a> {
    number: usize,
    scores: &'a mut Table,
    columns: &'a mut Table,
}

pub(super) struct Stream<'a> {
    instance: Instance<'a>,
    /// Whether only the paths that agree with the labels count.
    pub labelled: bool,
    /// What a centred stream takes off each arc's bias.
    bias_offset: Option<f64>,
    window: RefCell<Window<'a>>,
}

impl<'a> Stream<'a> {
    pub fn new(instance: Instance<'a>, scores: &'a mut Table, columns: &'a mut Table) -> Result<Self> {
        instance.score(0, scores, columns)?;
        let window = RefCell::new(Window { number: 0, scores, columns });
        Ok(Self { instance, labelled: false, bias_offset: None, window })
    }

    /// The same distribution without what all paths share, which would round their differences away if it were huge.
    /// Biases and rows are centred apart, before they meet.
    pub fn centred(instance: Instance<'a>, scores: &'a mut Table, columns: &'a mut Table) -> Result<Self> {
        let mut stream = Self::new(instance, scores, columns)?;
        stream.bias_offset = Some(offset_of(&instance.weights.transitions.scores));
        stream.window.get_mut().scores.chunks_exact_mut(instance.layout.slots()).for_each(centre);
        Ok(stream)
    }

    /// Lends a token's row of scores.
    pub fn with_row<R>(&self, token: usize, read: impl FnOnce(&[f64]) -> R) -> R {
        let (layout, window) = (self.instance.layout, &mut *self.window.borrow_mut());
        if window.number != token / layout.window() {
            window.number = token / layout.window();
            self.instance
                .score(window.number, window.scores, window.columns)
                .expect("no window is larger than the first");
            if self.bias_offset.is_some() {
                window.scores.chunks_exact_mut(layout.slots()).for_each(centre);
            }
        }
        read(&window.scores[token % layout.window() * layout.slots()..][..layout.slots()])
    }

    /// An arc's whole score, given a token's row.
    #[inline]
    pub fn arc_score(&self, row: &[f64], arc: usize) -> f64 {
        self.instance.weights.arc_score(self.instance.layout, row, arc, self.bias_offset.unwrap_or(0.0))
    }
}

impl ScoreSource for Stream<'_> {
    fn topology(&self) -> Topology<'_> {
        self.instance.layout.topology()
    }

    fn positions(&self) -> usize {
        self.instance.length() + 1
    }

    fn state_scores(&self, position: usize, scores: &mut [f64]) -> Result<()> {
        let (initial, last) = self.instance.weights.ends(self.instance.layout);
        scores.fill(0.0);
        EndScores { initial_scores: Some(initial), final_scores: Some(last) }.add(position, self.positions(), scores);
        if self.bias_offset.is_some() {
            centre(scores);
        }
        Ok(())
    }

    fn arc_scores(&self, position: usize, scores: &mut [f64]) {
        let layout = self.instance.layout;
        let label = if self.labelled { self.instance.labels()[position] } else { UNKNOWN_LABEL };
        self.with_row(position, |row| {
            for (index, (score, arc)) in scores.iter_mut().zip(&layout.structure.arcs).enumerate() {
                let allowed = label == UNKNOWN_LABEL || label == arc.label;
                *score = if allowed { self.arc_score(row, index) } else { f64::NEG_INFINITY };
            }
        });
    }

    fn arc_name(&self, position: usize, arc: usize) -> String {
        format!("the score of arc {arc} at token {position}")
    }
}

/// Adds a multiple of the marginals, or of the entropy's gradient, to the sums.
pub(super) struct Gatherer<'a> {
    pub instance: Instance<'a>,
    pub of_entropy: bool,
    pub scale: f64,
    pub slopes: &'a mut Table,
    pub columns: &'a mut Table,
    pub sums: &'a mut Sums,
    /// The first failure, as a sink cannot return one.
    pub outcome: Result<()>,
}

impl Gatherer<'_> {
    fn add_token(&mut self, token: usize, values: &[f64]) -> Result<()> {
        let layout = self.instance.layout;
        let (window, row) = (token / layout.window(), token % layout.window());
        let rows = self.instance.tokens(window).len();
        if row + 1 == rows {
            self.slopes.reset(rows * layout.slots(), 0.0)?;
        }
        let slopes = &mut self.slopes[row * layout.slots()..];
        layout.arc_slots.iter().zip(values).for_each(|(&slot, value)| slopes[slot as usize] += value);
        if layout.slots_are_states {
            let sums = &mut *self.sums.arcs;
            layout.grid.lanes.iter().zip(values).for_each(|(&lane, value)| sums[lane as usize] += self.scale * value);
        }
        if row == 0 { self.instance.gather(window, (self.slopes, self.scale), self.columns, self.sums) } else { Ok(()) }
    }
}

impl Sink for Gatherer<'_> {
    fn wants_arcs(&self) -> bool {
        true
    }

    fn states(&mut self, local: &Local) {
        let values = if self.of_entropy { local.gradient } else { local.marginals };
        let (initial, last) = self.sums.ends(self.instance.layout);
        for (sums, position) in [(initial, 0), (last, self.instance.length())] {
            if local.position == position {
                sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += self.scale * value);
            }
        }
    }

    fn arcs(&mut self, local: &Local) {
        if self.outcome.is_ok() {
            self.outcome =
                self.add_token(local.position, if self.of_entropy { local.gradient } else { local.marginals });
        }
    }
}
