//! Training: supervised, and then with the entropy of unlabelled data.

use super::corpus::CrfCorpus;
use super::layout::Layout;
use super::magnitudes::scales;
use super::objective::{CrfEvaluation, CrfObjective, Model};
use super::prior::Prior;
use crate::error::{Error, Result, require};
use crate::memory;
use crate::optimize::{Lbfgs, Outcome};
use crate::parallel::{Execution, Progress};
use crate::stop_reason::StopReason;

/// What training maximises, and when it stops.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CrfTrainOptions {
    /// The variance of the Gaussian prior; infinity for none.
    pub variance: f64,
    /// Takes this times each parameter's magnitude off the objective, which makes many of them exactly 0.
    pub l1: f64,
    /// How much the entropy of the unlabelled data counts.
    pub entropy_weight: f64,
    /// A phase has converged when its last five steps gain less than this share of the objective on average, and
    /// the length of the gradient, as a share of the objective, is below the square root of this.
    pub tolerance: f64,
    /// The most steps in each phase.
    pub max_iterations: u32,
    /// With dev data, a phase stops after this many steps in a row without a new best dev log-likelihood.
    pub patience: u32,
    /// Whether to fit the labelled data alone first. The entropy is not concave, so it needs a good start.
    pub supervised_first: bool,
}

impl Default for CrfTrainOptions {
    fn default() -> Self {
        Self {
            variance: 10.0,
            l1: 0.0,
            entropy_weight: 0.001,
            tolerance: 1e-5,
            max_iterations: 500,
            patience: 10,
            supervised_first: true,
        }
    }
}

/// What training did.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CrfTrainReport {
    /// Why its last phase stopped.
    pub stop_reason: StopReason,
    /// Steps completed, in both phases.
    pub iterations: u32,
    /// The step whose parameters were kept: the best on the dev data, or else the last. 0 is the start.
    pub kept_iteration: u32,
    /// The objective of that step's phase there, with the prior and the L1 penalty.
    pub objective: f64,
    /// The kept parameters' dev log-likelihood.
    pub dev_log_likelihood: Option<f64>,
    /// How many labelled sequences have no possible path, and were left out.
    pub skipped: usize,
}

/// One pass over data.
#[derive(Clone, Copy)]
pub(crate) enum Pass {
    /// The labelled data's log-likelihood, less this times the entropy of the unlabelled data, which 0 leaves unread.
    Training { entropy_weight: f64 },
    /// The dev data's log-likelihood.
    Dev,
}

/// Sequences that are not in this process.
pub(crate) trait ExternalData {
    /// Also returns how many sequences have a label and a weight. Overwrites the gradient, if there is one.
    fn evaluate(&self, pass: Pass, parameters: &[f64], gradient: Option<&mut [f64]>) -> Result<(CrfEvaluation, usize)>;

    /// Writes the labelled data's sums, as [`CrfCorpus::add_magnitudes`] gives them.
    fn magnitudes(&self, sums: &mut [[f64; 2]]) -> Result<()>;
}

/// What training reads.
#[derive(Clone, Copy)]
pub(crate) enum Data<'a> {
    Corpora {
        labelled: &'a CrfCorpus,
        unlabelled: Option<&'a CrfCorpus>,
        dev: Option<&'a CrfCorpus>,
    },
    #[cfg_attr(not(feature = "jni"), allow(dead_code))]
    External {
        source: &'a dyn ExternalData,
        has_unlabelled: bool,
        has_dev: bool,
    },
}

impl Data<'_> {
    /// Says whether there is unlabelled data, and whether there is dev data.
    fn check(self, layout: &Layout, entropy_weight: f64, prior: Prior) -> Result<(bool, bool)> {
        let rest = CrfObjective { entropy_weight, prior, ..CrfObjective::default() };
        match self {
            Self::Corpora { labelled, unlabelled, dev } => {
                CrfObjective { labelled: Some(labelled), unlabelled, ..rest }.check(layout)?;
                dev.map_or(Ok(()), |dev| dev.check_labelled(layout, "dev"))?;
                Ok((unlabelled.is_some_and(|corpus| corpus.token_count() > 0), dev.is_some()))
            }
            Self::External { has_unlabelled, has_dev, .. } => rest.check(layout).map(|()| (has_unlabelled, has_dev)),
        }
    }

    /// For the optimiser, from the labelled data.
    fn scales(self, parameters: usize, variance: f64) -> Result<Vec<f64>> {
        if matches!(self, Self::Corpora { labelled, .. } if !labelled.has_values()) {
            return Ok(Vec::new());
        }
        let mut magnitudes = memory::filled(parameters, [0.0; 2])?;
        match self {
            Self::Corpora { labelled, .. } => labelled.add_magnitudes(&mut magnitudes),
            Self::External { source, .. } => source.magnitudes(&mut magnitudes),
        }?;
        scales(&magnitudes, variance)
    }

    /// Adds the prior to a pass. Also returns how many sequences have a label and a weight.
    fn evaluate(
        self,
        (model, pass, prior): (Model, Pass, Prior),
        parameters: &[f64],
        mut gradient: Option<&mut [f64]>,
        execution: &mut Execution,
    ) -> Result<(CrfEvaluation, usize)> {
        let mut objective = CrfObjective { prior, ..CrfObjective::default() };
        match (self, pass) {
            (Self::Corpora { labelled, unlabelled, .. }, Pass::Training { entropy_weight }) => {
                let unlabelled = unlabelled.filter(|_| entropy_weight > 0.0);
                objective = CrfObjective { labelled: Some(labelled), unlabelled, entropy_weight, prior };
            }
            (Self::Corpora { dev, .. }, Pass::Dev) => objective.labelled = dev,
            (Self::External { source, .. }, _) => {
                let (mut found, usable) = source.evaluate(pass, parameters, gradient.as_deref_mut())?;
                if let Some(gradient) = gradient {
                    let mut slopes = memory::filled(gradient.len(), 0.0)?;
                    found.value += objective.evaluate(model, parameters, Some(&mut slopes), execution)?.value;
                    gradient.iter_mut().zip(slopes).for_each(|(sum, slope)| *sum += slope);
                }
                return Ok((found, usable));
            }
        }
        let usable = objective.labelled.map_or(0, CrfCorpus::labelled_count);
        Ok((objective.evaluate(model, parameters, gradient, execution)?, usable))
    }
}

pub(super) struct Training<'a> {
    model: Model<'a>,
    data: Data<'a>,
    options: &'a CrfTrainOptions,
    prior: Prior,
    has_dev: bool,
    scales: Vec<f64>,
}

impl Training<'_> {
    /// Moves `kept` from the start to the parameters to keep.
    pub fn run(
        (model, data, options): (Model, Data, &CrfTrainOptions),
        kept: &mut [f64],
        execution: &mut Execution,
    ) -> Result<CrfTrainReport> {
        let CrfTrainOptions { variance, entropy_weight, max_iterations, patience, supervised_first, .. } = *options;
        require!(max_iterations > 0, "max_iterations is 0; it must be at least 1");
        require!(patience > 0, "patience is 0; it must be at least 1");
        require!(entropy_weight >= 0.0, "entropy_weight is {entropy_weight:?}; it must be at least 0");
        let prior = Prior::Gaussian { variance };
        let (has_unlabelled, has_dev) = data.check(model.layout, entropy_weight, prior)?;
        let scales = data.scales(kept.len(), variance)?;
        let mut training = Training { model, data, options, prior, has_dev, scales };

        let semi_supervised = entropy_weight > 0.0 && has_unlabelled;
        let supervised = (supervised_first || !semi_supervised).then_some(0.0);
        let mut report = CrfTrainReport {
            stop_reason: StopReason::NoData,
            iterations: 0,
            kept_iteration: 0,
            objective: 0.0,
            dev_log_likelihood: None,
            skipped: 0,
        };
        for entropy_weight in supervised.into_iter().chain(semi_supervised.then_some(entropy_weight)) {
            report.stop_reason = training.run_phase(Pass::Training { entropy_weight }, kept, &mut report, execution)?;
            if matches!(report.stop_reason, StopReason::Cancelled | StopReason::NoData) {
                break;
            }
        }
        Ok(report)
    }

    fn run_phase(
        &mut self,
        objective: Pass,
        kept: &mut [f64],
        report: &mut CrfTrainReport,
        execution: &mut Execution,
    ) -> Result<StopReason> {
        let mut fixed = memory::filled(kept.len(), false)?;
        let Model { layout, frozen, .. } = self.model;
        layout.structure.parameters_of_sets().zip(frozen).for_each(|(set, &frozen)| fixed[set].fill(frozen));
        let scales = memory::copied(&self.scales)?;
        let mut optimizer = Lbfgs::new(kept, self.options.l1, &|index| fixed[index], scales, self.options.tolerance)?;
        let reason = match self.climb(&mut optimizer, objective, kept, report, execution) {
            Err(Error::Cancelled) => StopReason::Cancelled,
            outcome => outcome?,
        };
        if let Some(value) = optimizer.value().filter(|_| !self.has_dev) {
            optimizer.current(kept);
            (report.kept_iteration, report.objective) = (report.iterations, value);
        }
        Ok(reason)
    }

    fn climb(
        &mut self,
        optimizer: &mut Lbfgs,
        objective: Pass,
        kept: &mut [f64],
        report: &mut CrfTrainReport,
        execution: &mut Execution,
    ) -> Result<StopReason> {
        let (model, data, first) = (self.model, self.data, report.iterations);
        // Between evaluations, the gradient's buffer holds the point that the dev data scores.
        let mut buffer = memory::filled(kept.len(), 0.0)?;
        loop {
            let (threads, simd, iteration) = (execution.threads, execution.simd, report.iterations);
            let mut relay = |progress: &Progress| execution.report(&Progress { iteration, ..*progress });
            let pass = &mut Execution { threads, simd, progress: Some(&mut relay) };
            let (evaluated, usable) =
                data.evaluate((model, objective, self.prior), optimizer.trial(), Some(&mut buffer), pass)?;
            report.skipped = evaluated.skipped;
            if evaluated.skipped == usable {
                return Ok(StopReason::NoData);
            }
            let starting = optimizer.value().is_none();
            let outcome = optimizer.advance(evaluated.value, &buffer, pass)?;
            let (stepped, value) = (matches!(outcome, Outcome::Stepped | Outcome::Converged), optimizer.value());
            let (iteration, mut dev_log_likelihood) = (iteration + u32::from(stepped), None);
            if self.has_dev && (stepped || starting) {
                optimizer.current(&mut buffer);
                let scored = data.evaluate((model, Pass::Dev, Prior::Flat), &buffer, None, pass);
                let (scored, usable) = scored.map_err(|error| error.within("dev"))?;
                // Dev data without a label would score every model alike, and so keep the first.
                self.has_dev = usable > 0;
                require!(usable == 0 || scored.skipped < usable, "dev: no sequence has labels that the model can give");
                dev_log_likelihood = self.has_dev.then_some(scored.value);
                if dev_log_likelihood > report.dev_log_likelihood {
                    kept.copy_from_slice(&buffer);
                    *report = CrfTrainReport {
                        kept_iteration: iteration,
                        objective: value.unwrap_or(0.0),
                        dev_log_likelihood,
                        ..*report
                    };
                }
            }
            if stepped {
                report.iterations = iteration;
                execution.report(&Progress { fraction: 1.0, iteration, objective: value, dev_log_likelihood })?;
            }
            match outcome {
                Outcome::Converged | Outcome::Stationary => return Ok(StopReason::Converged),
                Outcome::Failed => return Ok(StopReason::LineSearchFailed),
                _ if self.has_dev && iteration - report.kept_iteration.max(first) >= self.options.patience => {
                    return Ok(StopReason::DevStalled);
                }
                _ if iteration - first == self.options.max_iterations => return Ok(StopReason::IterationLimit),
                _ => {}
            }
        }
    }
}
