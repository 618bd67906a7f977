//! The entropy lattice: the entropy of a linear chain's paths, and its gradient. It knows only scores.
//!
//! [`sweep`] is the algorithm, in the log domain; [`message`] and [`posterior`] hold its two formulas. [`scaled`] is
//! the same on probabilities, which is several times faster and declines a chain whose range it cannot hold.
//! [`marginals`] is its short form for what is already normalised.

pub(crate) mod decoder;
pub(crate) mod emissions;
pub(crate) mod grid;
mod input;
mod marginals;
mod message;
mod output;
mod posterior;
pub(crate) mod potentials;
pub(crate) mod scaled;
pub(crate) mod scores;
mod spans;
pub(crate) mod sweep;
mod topology;
pub(crate) mod viterbi;

pub use input::{EndScores, EntropyLattice, EntropyScores, MAX_LATTICE_LENGTH};
pub use output::{EntropyResults, EntropySummary};
pub use scores::MAX_SCORE;
pub use spans::SpanEntropies;
pub use topology::{EntropyArc, MAX_ARCS, MAX_STATES, Topology};

use self::emissions::EmissionSweeper;
use self::marginals::MarginalSweeper;
use self::output::Writer;
use self::scores::{Centred, ScoreSource};
use self::sweep::{Sink, Sweeper};
use self::viterbi::Viterbi;
use crate::error::{Result, require};
use crate::memory;
use crate::parallel::{Execution, Pulse, split_by_work};
use crate::simd::SimdLevel;

#[derive(Default)]
struct Scratch {
    emissions: EmissionSweeper,
    marginals: MarginalSweeper,
    sweeper: Sweeper,
    viterbi: Viterbi,
}

impl EntropyLattice<'_> {
    /// Computes the entropy, and whatever `outputs` has a buffer for. Gradients are multiplied by `gradient_scale`.
    ///
    /// ```
    /// use seqlattice::{EntropyLattice, EntropyResults, EntropyScores, Topology};
    ///
    /// let (emissions, transitions) = (&[0.0; 6], &[0.0; 4]);
    /// let scores = EntropyScores::Emissions { emissions, transitions, ends: Default::default() };
    /// let coin_flips = EntropyLattice { length: 3, topology: Topology::dense(2), scores };
    /// let summary = coin_flips.run(1.0, &mut EntropyResults::default())?;
    /// assert!((summary.entropy - 8f64.ln()).abs() < 1e-12);
    /// # Ok::<(), seqlattice::Error>(())
    /// ```
    pub fn run(&self, gradient_scale: f64, outputs: &mut EntropyResults) -> Result<EntropySummary> {
        check_scale(gradient_scale)?;
        self.run_with(&mut Scratch::default(), SimdLevel::default(), gradient_scale, outputs, &mut Pulse::unobserved())
    }

    /// Runs each chain with the outputs of the same index, on threads.
    pub fn run_batch(
        chains: &[Self],
        gradient_scale: f64,
        mut outputs: &mut [EntropyResults],
        execution: &mut Execution,
    ) -> Result<Vec<EntropySummary>> {
        const TASK_WORK: u64 = 200_000;
        check_scale(gradient_scale)?;
        require!(chains.len() == outputs.len(), "there are {} lattices but {} results", chains.len(), outputs.len());
        let work = |k: usize| {
            (chains[k].positions() as u64).saturating_mul((chains[k].topology.arc_count() as u64).saturating_add(50))
        };
        let (ranges, total_work) = split_by_work(chains.len(), usize::MAX, TASK_WORK, work)?;
        let mut summaries = memory::collect(chains.iter().map(|_| EntropySummary::default()))?;
        let mut unassigned = summaries.as_mut_slice();
        let tasks = ranges.into_iter().map(|range| {
            let outputs = outputs.split_off_mut(..range.len()).unwrap_or_default();
            (outputs, unassigned.split_off_mut(..range.len()).unwrap_or_default(), range)
        });
        let level = execution.simd;
        execution.for_each(memory::collect(tasks)?, total_work, |scratch, (outputs, summaries, range), pulse| {
            for ((outputs, summary), index) in outputs.iter_mut().zip(summaries).zip(range) {
                let result = chains[index].run_with(scratch, level, gradient_scale, outputs, pulse);
                *summary = result.map_err(|error| error.within(format_args!("lattices[{index}]")))?;
            }
            Ok(())
        })?;
        Ok(summaries)
    }

    fn run_with(
        &self,
        scratch: &mut Scratch,
        level: SimdLevel,
        gradient_scale: f64,
        outputs: &mut EntropyResults,
        pulse: &mut Pulse,
    ) -> Result<EntropySummary> {
        self.check()?;
        let positions = self.positions();
        let needs_backward = outputs.check(&self.topology, positions)?;
        let wants_path = outputs.best_states.is_some() || outputs.best_arcs.is_some();
        let mut fast = scratch.emissions.run(level, self, (outputs, gradient_scale), pulse)?;
        let conditional = outputs.forward_entropies.is_some() || outputs.backward_entropies.is_some();
        if self.is_posterior() && !conditional && !outputs.spans {
            let mut writer = Writer::new(outputs, gradient_scale, positions, self.topology.states)?;
            fast = scratch.marginals.run(level, self, needs_backward.then_some(&mut writer), pulse)?;
        }
        let (totals, spans) = match fast {
            Some(totals) => (totals, None),
            None => {
                let mut writer = Writer::new(outputs, gradient_scale, positions, self.topology.states)?;
                if positions == 0 {
                    // One empty path, of probability 1.
                    let best_log_prob = wants_path.then_some(0.0);
                    return Ok(EntropySummary {
                        best_log_prob,
                        spans: writer.into_spans()?,
                        ..EntropySummary::default()
                    });
                }
                let sink = needs_backward.then_some(&mut writer as &mut dyn Sink);
                (scratch.sweeper.run(level, self, sink, pulse)?, writer.into_spans()?)
            }
        };
        let best_log_prob = wants_path.then(|| self.best_path(scratch, level, totals.log_z, pulse)).transpose()?;
        for (buffer, path) in
            [(&mut outputs.best_states, &scratch.viterbi.states), (&mut outputs.best_arcs, &scratch.viterbi.arcs)]
        {
            buffer.iter_mut().for_each(|buffer| buffer.copy_from_slice(path));
        }
        Ok(EntropySummary { entropy: totals.entropy, log_z: totals.log_z, best_log_prob, spans })
    }

    /// Leaves the best path in `scratch`, and returns its log-probability.
    fn best_path(&self, scratch: &mut Scratch, level: SimdLevel, log_z: f64, pulse: &mut Pulse) -> Result<f64> {
        let mut log_prob = scratch.viterbi.run(level, self, pulse)? - log_z;
        if scratch.viterbi.lost_digits && !self.is_posterior() {
            let log_z = scratch.sweeper.run(level, &Centred(self), None, pulse)?.log_z;
            log_prob = scratch.viterbi.run(level, &Centred(self), pulse)? - log_z;
        }
        Ok(log_prob.min(0.0))
    }
}

fn check_scale(scale: f64) -> Result<()> {
    require!(scale.abs() <= MAX_SCORE, "gradient_scale is {scale:?}; its magnitude must be at most {MAX_SCORE:e}");
    Ok(())
}
