//! The model as callers hold it.

use std::sync::Arc;

use arc_swap::Guard;

use super::corpus::{CrfCorpus, CrfSequences};
use super::features::Instance;
use super::first_order::{CrfSupport, first_order};
use super::layout::Layout;
use super::n_best::Labelling;
use super::names::Names;
use super::objective::{CrfEvaluation, CrfObjective, Model};
use super::predict::{CrfPredictions, predict};
use super::structure::CrfStructure;
use super::train::{CrfTrainOptions, CrfTrainReport, Data, Training};
use super::weights::Weights;
use super::workspace::Pools;
use crate::error::{Result, require};
use crate::memory;
use crate::parallel::Execution;
use crate::simd::SimdLevel;
use crate::versioned::Versioned;

/// What an update replaces.
pub(crate) struct Version {
    pub parameters: Vec<f64>,
    /// A flag for each weight set.
    pub frozen: Vec<bool>,
    weights: Weights,
}

impl Version {
    fn new(layout: &Layout, parameters: Vec<f64>, frozen: Vec<bool>) -> Result<Arc<Self>> {
        let (found, needed) = (frozen.len(), layout.structure.set_sizes.len());
        require!(found == needed, "frozen has {found} values; the model has {needed} weight sets");
        let mut weights = Weights::default();
        weights.set(SimdLevel::default(), layout, &parameters)?;
        Ok(Arc::new(Self { parameters, frozen, weights }))
    }
}

/// A linear-chain conditional random field. Its structure and names are fixed; its parameters change.
///
/// Any number of threads may use one model. An update commits whole or not at all, and each call sees one version.
///
/// ```
/// use seqlattice::{CrfCorpus, CrfModel, CrfSequences, CrfSupport, Execution, Ids};
///
/// let (features, labels) = (Ids::Names(&["the", "dog", "a", "cat"]), Ids::Names(&["DET", "NOUN", "DET", "NOUN"]));
/// let (lengths, feature_counts, labels) = (&[2, 2], &[1; 4], Some(labels));
/// let data = CrfSequences { lengths, feature_counts, features, values: None, labels, weights: None };
/// let model = CrfModel::first_order(&data, CrfSupport::Seen)?;
/// let corpus = CrfCorpus::new(&model, &data)?;
/// model.train(&corpus, None, None, &Default::default(), &mut Execution::default())?;
/// let tags = model.tag(&corpus, &mut Execution::default())?;
/// assert_eq!(model.label_name(tags[3]), Some("NOUN"));
/// # Ok::<(), seqlattice::Error>(())
/// ```
pub struct CrfModel {
    layout: Arc<Layout>,
    versions: Versioned<Version>,
    pools: Pools,
}

impl CrfModel {
    /// A model of any structure, with every parameter 0. Names let sequences be given as strings.
    pub fn new(structure: CrfStructure, feature_names: Option<&[&str]>, label_names: Option<&[&str]>) -> Result<Self> {
        let names =
            |names: Option<&[&str]>, what| names.map(|names| Names::new(names.iter().copied(), what)).transpose();
        let layout =
            Layout::new(structure, names(feature_names, "feature_names")?, names(label_names, "label_names")?)?;
        let parameters = memory::filled(layout.structure.parameter_count(), 0.0)?;
        Self::from_parts(layout, parameters, None)
    }

    /// An untrained model with the labels and features of `data`, numbered in order of appearance if they are names.
    ///
    /// State k is label k, and one more state starts every path. Set k has label k's bias and weights; then each arc
    /// has a set with a bias alone.
    pub fn first_order(data: &CrfSequences, support: CrfSupport) -> Result<Self> {
        let (layout, parameters) = first_order(data, support)?;
        Self::from_parts(layout, parameters, None)
    }

    pub(crate) fn from_parts(layout: Layout, parameters: Vec<f64>, frozen: Option<Vec<bool>>) -> Result<Self> {
        let frozen = frozen.map_or_else(|| memory::filled(layout.structure.set_sizes.len(), false), Ok)?;
        Ok(Self {
            versions: Versioned::new(Version::new(&layout, parameters, frozen)?),
            layout: Arc::new(layout),
            pools: Pools::default(),
        })
    }

    pub(crate) fn layout(&self) -> &Arc<Layout> {
        &self.layout
    }

    pub(crate) fn version(&self) -> Guard<Arc<Version>> {
        self.versions.read()
    }

    /// Lends two vectors that are kept between calls, for a boundary that has to copy parameters and gradients.
    #[cfg(feature = "jni")]
    pub(crate) fn with_spare_vectors<R>(&self, job: impl FnOnce(&mut [Vec<f64>; 2]) -> Result<R>) -> Result<R> {
        self.pools.vectors.with(job)
    }

    /// Its states, arcs and weight sets.
    pub fn structure(&self) -> &CrfStructure {
        &self.layout.structure
    }

    /// `None` if there is no such label, or the labels have no names.
    pub fn label_name(&self, label: u32) -> Option<&str> {
        self.layout.label_names.as_ref()?.get(label as usize)
    }

    /// The label with this name.
    pub fn find_label(&self, name: &str) -> Option<u32> {
        self.layout.label_names.as_ref()?.find(name).ok()?
    }

    /// `None` if there is no such feature, or the features have no names.
    pub fn feature_name(&self, feature: u32) -> Option<&str> {
        self.layout.feature_names.as_ref()?.get(feature as usize)
    }

    /// A copy of the parameters, in the order that [`CrfStructure`] gives.
    pub fn parameters(&self) -> Result<Vec<f64>> {
        memory::copied(&self.version().parameters)
    }

    /// Replaces the parameters. Minus infinity forbids, and training leaves it so.
    pub fn set_parameters(&self, parameters: &[f64]) -> Result<()> {
        self.update(&mut Execution::default(), |_, _| Ok((Some(memory::copied(parameters)?), ())))
    }

    /// Takes a flag for each weight set. A frozen set's gradient is 0, and training leaves it as it is.
    pub fn set_frozen(&self, frozen: &[bool]) -> Result<()> {
        self.versions.update(&mut Execution::default(), |current, _| {
            Ok((Some(Version::new(&self.layout, memory::copied(&current.parameters)?, memory::copied(frozen)?)?), ()))
        })
    }

    fn update<R>(
        &self,
        execution: &mut Execution,
        change: impl FnOnce(&Version, &mut Execution) -> Result<(Option<Vec<f64>>, R)>,
    ) -> Result<R> {
        self.versions.update(execution, |current, execution| {
            let (parameters, result) = change(&current, execution)?;
            let next =
                parameters.map(|parameters| Version::new(&self.layout, parameters, memory::copied(&current.frozen)?));
            Ok((next.transpose()?, result))
        })
    }

    /// Gives an objective's value, and its gradient if there is a buffer for that. `parameters` stand in for the
    /// model's own in this call, as an outside optimiser needs.
    pub fn evaluate(
        &self,
        objective: &CrfObjective,
        parameters: Option<&[f64]>,
        gradient: Option<&mut [f64]>,
        execution: &mut Execution,
    ) -> Result<CrfEvaluation> {
        let version = self.version();
        objective.check(&self.layout)?;
        let model = Model { layout: &self.layout, frozen: &version.frozen, pools: &self.pools };
        objective.evaluate(model, parameters.unwrap_or(&version.parameters), gradient, execution)
    }

    /// L-BFGS from the current parameters, on `labelled` and then with the entropy of `unlabelled` too. With `dev`,
    /// keeps the step that scores it best. The model changes once, at the end.
    pub fn train(
        &self,
        labelled: &CrfCorpus,
        unlabelled: Option<&CrfCorpus>,
        dev: Option<&CrfCorpus>,
        options: &CrfTrainOptions,
        execution: &mut Execution,
    ) -> Result<CrfTrainReport> {
        self.train_on(Data::Corpora { labelled, unlabelled, dev }, options, execution)
    }

    pub(crate) fn train_on(
        &self,
        data: Data,
        options: &CrfTrainOptions,
        execution: &mut Execution,
    ) -> Result<CrfTrainReport> {
        self.update(execution, |current, execution| {
            let mut parameters = memory::copied(&current.parameters)?;
            // Training has scratch space of its own, which goes when it ends.
            let model = Model { layout: &self.layout, frozen: &current.frozen, pools: &Pools::default() };
            let report = Training::run((model, data, options), &mut parameters, execution)?;
            Ok(((report.kept_iteration > 0).then_some(parameters), report))
        })
    }

    /// Fills whichever of the outputs have a buffer.
    pub fn predict(&self, corpus: &CrfCorpus, outputs: CrfPredictions, execution: &mut Execution) -> Result<()> {
        predict((&self.layout, &self.version().weights, &self.pools), corpus, outputs, execution)
    }

    /// The labels of each sequence's best path, one sequence after another.
    pub fn tag(&self, corpus: &CrfCorpus, execution: &mut Execution) -> Result<Vec<u32>> {
        let mut labels = memory::filled(corpus.token_count(), 0)?;
        self.predict(corpus, CrfPredictions { labels: Some(&mut labels), ..CrfPredictions::default() }, execution)?;
        Ok(labels)
    }

    /// Up to `count` distinct label sequences for one sequence of the corpus, in order of their best paths.
    pub fn n_best(
        &self,
        corpus: &CrfCorpus,
        sequence: usize,
        count: usize,
        execution: &mut Execution,
    ) -> Result<Vec<Labelling>> {
        corpus.check_suits(&self.layout, "corpus")?;
        let (version, layout, level) = (self.version(), &*self.layout, execution.simd);
        let work = corpus.length(sequence)?.saturating_mul(layout.arcs.len()).saturating_mul(count.saturating_add(2));
        let instance =
            Instance { level, layout, weights: &version.weights, corpus, sequence: &corpus.sequences[sequence] };
        let found = execution.alone(work as u64, |pulse| {
            self.pools.workspaces_for(corpus).with(|workspace| instance.n_best(workspace, count, pulse))
        });
        found.map_err(|error| instance.explain(error))
    }
}

/// The clone shares the current version, which costs nothing, and is trained apart from then on.
impl Clone for CrfModel {
    fn clone(&self) -> Self {
        Self { layout: self.layout.clone(), versions: Versioned::new(self.version().clone()), pools: Pools::default() }
    }
}
