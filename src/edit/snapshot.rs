//! One version of a model. It never changes, so any number of threads can read it.

use std::sync::Arc;

use super::alphabet::Alphabet;
use super::arcs::Arcs;
use super::context::arcs::{CELL_COST, ContextArcs};
use super::context::parameters::ContextParameters;
use super::counts::EditCounts;
use super::lattice::{Lattice, Spare};
use super::parameters::Parameters;
use super::text::TextForm;
use crate::error::{Result, require};

pub(super) const BASELINE_SMOOTHING: f64 = 1e10;

/// The smoothing strength of the original model.
pub const DEFAULT_SMOOTHING: f64 = 3.0;
const SMOOTHING_RANGE: std::ops::RangeInclusive<f64> = 1e-30..=1e30;

/// Which model to build.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum EditModelKind {
    /// The model of Parma's two-argument constructor.
    #[default]
    Backoff,
    /// Parma's baseline: it starts almost always editing, and its smoothing is fixed at 1e10, so that it learns how
    /// often to edit but next to nothing about particular symbols.
    Baseline,
    /// Edits depend on the last action, the neighbouring input symbols and the last symbols written. It fits its own
    /// smoothing, and tells the null input from an empty one.
    Context,
}

/// What a new model reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AlphabetOptions<'a> {
    /// Text. The alphabet grows with the training data.
    Text {
        /// Normalisation and case folding.
        form: TextForm,
        /// Characters that the alphabet starts with; it may be empty.
        characters: &'a str,
    },
    /// Integer symbols from 0.
    Symbols {
        /// The number of input symbols.
        input_size: u32,
        /// The number of output symbols.
        output_size: u32,
        /// Whether larger symbols are treated as text treats unseen characters, rather than refused.
        grows: bool,
    },
}

/// How to build a model. The default is Parma's model on NFC text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct EditModelOptions<'a> {
    /// Which model.
    pub kind: EditModelKind,
    /// Text or symbols.
    pub alphabet: AlphabetOptions<'a>,
    /// How many observations each backoff distribution is worth. A context model fits its own.
    pub smoothing: f64,
}

impl Default for EditModelOptions<'_> {
    fn default() -> Self {
        let alphabet = AlphabetOptions::Text { form: TextForm::default(), characters: "" };
        Self { kind: EditModelKind::default(), alphabet, smoothing: DEFAULT_SMOOTHING }
    }
}

#[derive(Debug)]
pub(crate) struct Snapshot {
    pub alphabet: Alphabet,
    pub smoothing: f64,
    /// For a context model, these are its averages over contexts: they describe it, but score nothing.
    pub arcs: Arcs,
    pub context: Option<Box<ContextArcs>>,
    /// For lone pairs, which would otherwise spend a third of their time on allocating.
    pub(super) spare: Spare<Lattice>,
}

impl Snapshot {
    pub(super) fn untrained(options: &EditModelOptions) -> Result<Self> {
        let alphabet = match options.alphabet {
            AlphabetOptions::Text { form, characters } => Alphabet::of_text(form, characters),
            AlphabetOptions::Symbols { input_size, output_size, grows } => {
                Alphabet::of_symbols(input_size, output_size, grows)
            }
        }?;
        let (transitions, smoothing) = match options.kind {
            EditModelKind::Backoff | EditModelKind::Context => ([[0.9, 0.1], [0.1, 0.9]], options.smoothing),
            EditModelKind::Baseline => ([[0.00001, 0.99999]; 2], BASELINE_SMOOTHING),
        };
        let parameters = Parameters::untrained(&alphabet, transitions);
        let snapshot = Self::checked(alphabet, smoothing, parameters)?;
        if options.kind == EditModelKind::Context {
            let parameters = ContextParameters::untrained(&snapshot.alphabet)?;
            snapshot.with_context(parameters)
        } else {
            Ok(snapshot)
        }
    }

    /// Makes it a context model.
    pub fn with_context(self, parameters: ContextParameters) -> Result<Self> {
        Ok(Self { context: Some(ContextArcs::new(parameters, &self.alphabet)?.into()), ..self })
    }

    pub(super) fn kind_name(&self) -> &'static str {
        if self.context.is_some() { "context" } else { "backoff" }
    }

    /// Scales estimates of work, which are made for the backoff model.
    pub(super) fn cell_cost(&self) -> u64 {
        if self.context.is_some() { CELL_COST as u64 } else { 1 }
    }

    /// Assembles parts that come from outside.
    pub fn checked(alphabet: Alphabet, smoothing: f64, parameters: Parameters) -> Result<Self> {
        let (least, most) = SMOOTHING_RANGE.into_inner();
        require!(
            SMOOTHING_RANGE.contains(&smoothing),
            "smoothing is {smoothing:?}; it must be from {least:e} to {most:e}"
        );
        require!(alphabet.is_consistent(), "the alphabet's sizes and characters disagree");
        require!(parameters.is_valid(&alphabet), "the parameters are not probability distributions of the right sizes");
        Ok(Self {
            arcs: Arcs::new(parameters, &alphabet)?,
            alphabet,
            smoothing,
            context: None,
            spare: Spare::default(),
        })
    }

    pub(super) fn is_trained(&self) -> bool {
        self.arcs.parameters.support.outputs.len() + self.arcs.parameters.support.inputs.len() > 0
    }

    /// The model after an M-step, or `None` if the counts have nothing to teach.
    pub(super) fn reestimated(&self, mut counts: EditCounts) -> Result<Option<Self>> {
        self.alphabet.check_compatible(counts.encoding, &counts.support).map_err(|error| error.within("counts"))?;
        let (given, own) = (counts.kind_name(), self.kind_name());
        require!(given == own, "counts: made by a {given} model, but this is a {own} model");
        if counts.total_weight == 0.0 {
            return Ok(None);
        }
        let is_new = !Arc::ptr_eq(&counts.support, &self.arcs.parameters.support);
        let alphabet = if is_new { self.alphabet.grown(&counts.support)? } else { self.alphabet.copied()? };
        let both = self.context.as_deref().zip(counts.context.take());
        let estimate = |(arcs, counts): (&ContextArcs, _)| {
            ContextParameters::estimate(&counts, &alphabet, arcs.parameters.smoothing)
        };
        let context = both.map(|both| ContextArcs::new(estimate(both)?, &alphabet).map(Box::new)).transpose()?;
        let parameters = self.arcs.parameters.estimate(counts, &alphabet, self.smoothing)?;
        Ok(Some(Self {
            arcs: Arcs::new(parameters, &alphabet)?,
            alphabet,
            smoothing: self.smoothing,
            context,
            spare: Spare::default(),
        }))
    }
}
