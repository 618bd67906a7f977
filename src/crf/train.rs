//! Training: supervised, and then with the entropy of unlabelled data.

use super::corpus::CrfCorpus;
use super::layout::Layout;
use super::objective::CrfObjective;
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
    /// A phase has converged when three steps in a row each gain less than this share of the objective.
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

pub(super) struct Training<'a> {
    pub layout: &'a Layout,
    pub frozen: &'a [bool],
    pub labelled: &'a CrfCorpus,
    pub unlabelled: Option<&'a CrfCorpus>,
    pub dev: Option<&'a CrfCorpus>,
    pub options: &'a CrfTrainOptions,
}

impl Training<'_> {
    /// Moves `kept` from the start to the parameters to keep.
    pub fn run(mut self, kept: &mut [f64], execution: &mut Execution) -> Result<CrfTrainReport> {
        let CrfTrainOptions { variance, entropy_weight, max_iterations, patience, supervised_first, .. } =
            *self.options;
        require!(max_iterations > 0, "max_iterations is 0; it must be at least 1");
        require!(patience > 0, "patience is 0; it must be at least 1");
        require!(entropy_weight >= 0.0, "entropy_weight is {entropy_weight:?}; it must be at least 0");
        let (labelled, prior) = (Some(self.labelled), Prior::Gaussian { variance });
        let whole = CrfObjective { labelled, unlabelled: self.unlabelled, entropy_weight, prior };
        whole.check(self.layout)?;
        self.dev.map_or(Ok(()), |dev| dev.check_labelled(self.layout, "dev"))?;
        // Dev data without a label would score every model alike, and so keep the first.
        self.dev = self.dev.filter(|dev| dev.has_labels());

        let semi_supervised = entropy_weight > 0.0 && self.unlabelled.is_some_and(|corpus| corpus.token_count() > 0);
        let supervised = (supervised_first || !semi_supervised).then_some(CrfObjective { unlabelled: None, ..whole });
        let mut report = CrfTrainReport {
            stop_reason: StopReason::NoData,
            iterations: 0,
            kept_iteration: 0,
            objective: 0.0,
            dev_log_likelihood: None,
            skipped: 0,
        };
        for objective in supervised.into_iter().chain(semi_supervised.then_some(whole)) {
            report.stop_reason = self.run_phase(&objective, kept, &mut report, execution)?;
            if matches!(report.stop_reason, StopReason::Cancelled | StopReason::NoData) {
                break;
            }
        }
        Ok(report)
    }

    fn run_phase(
        &self,
        objective: &CrfObjective,
        kept: &mut [f64],
        report: &mut CrfTrainReport,
        execution: &mut Execution,
    ) -> Result<StopReason> {
        let mut fixed = memory::filled(kept.len(), false)?;
        self.layout.structure.parameters_of_sets().zip(self.frozen).for_each(|(set, &frozen)| fixed[set].fill(frozen));
        let mut optimizer = Lbfgs::new(kept, self.options.l1, |index| fixed[index], self.options.tolerance)?;
        let reason = match self.climb(&mut optimizer, objective, kept, report, execution) {
            Err(Error::Cancelled) => StopReason::Cancelled,
            outcome => outcome?,
        };
        if let Some(value) = optimizer.value().filter(|_| self.dev.is_none()) {
            optimizer.current(kept);
            (report.kept_iteration, report.objective) = (report.iterations, value);
        }
        Ok(reason)
    }

    fn climb(
        &self,
        optimizer: &mut Lbfgs,
        objective: &CrfObjective,
        kept: &mut [f64],
        report: &mut CrfTrainReport,
        execution: &mut Execution,
    ) -> Result<StopReason> {
        let (model, first) = ((self.layout, self.frozen), report.iterations);
        let usable =
            self.labelled.sequences.iter().filter(|sequence| sequence.labelled > 0 && sequence.weight > 0.0).count();
        // Between evaluations, the gradient's buffer holds the point that the dev data scores.
        let mut buffer = memory::filled(kept.len(), 0.0)?;
        loop {
            let (threads, simd, iteration) = (execution.threads, execution.simd, report.iterations);
            let mut relay = |progress: &Progress| execution.report(&Progress { iteration, ..*progress });
            let pass = &mut Execution { threads, simd, observer: Some(&mut relay) };
            let evaluated = objective.evaluate(model, optimizer.trial(), Some(&mut buffer), pass)?;
            report.skipped = evaluated.skipped;
            if evaluated.skipped == usable {
                return Ok(StopReason::NoData);
            }
            let starting = optimizer.value().is_none();
            let outcome = optimizer.advance(evaluated.value, &buffer, pass)?;
            let (stepped, value) = (matches!(outcome, Outcome::Stepped | Outcome::Converged), optimizer.value());
            let (iteration, mut dev_log_likelihood) = (iteration + u32::from(stepped), None);
            if self.dev.is_some() && (stepped || starting) {
                optimizer.current(&mut buffer);
                let dev = CrfObjective { labelled: self.dev, ..CrfObjective::default() };
                let scored = dev.evaluate(model, &buffer, None, pass).map_err(|error| error.within("dev"))?;
                require!(
                    scored.skipped == 0 || scored.value != 0.0,
                    "dev: no sequence has labels that the model can give"
                );
                dev_log_likelihood = Some(scored.value);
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
                execution.report(&Progress { fraction: 1.0, iteration, log_likelihood: value, dev_log_likelihood })?;
            }
            match outcome {
                Outcome::Converged | Outcome::Stationary => return Ok(StopReason::Converged),
                Outcome::Failed => return Ok(StopReason::LineSearchFailed),
                _ if self.dev.is_some() && iteration - report.kept_iteration.max(first) >= self.options.patience => {
                    return Ok(StopReason::DevStalled);
                }
                _ if iteration - first == self.options.max_iterations => return Ok(StopReason::IterationLimit),
                _ => {}
            }
        }
    }
}
