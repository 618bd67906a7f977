//! L-BFGS, with OWL-QN (Andrew and Gao, 2007) for an L1 penalty. It maximises, and knows only values and gradients.
//!
//! The caller owns the loop: it evaluates [`Lbfgs::trial`] and hands the result to [`Lbfgs::advance`]. So an objective
//! may live on the other side of a language boundary, and stopping needs no unwinding.

mod history;

use self::history::History;
use crate::error::{Result, require};
use crate::memory;
use crate::parallel::Execution;

/// A step must gain this share of what the slope promises.
const SUFFICIENT_GAIN: f64 = 1e-4;
const MOST_TRIALS: u32 = 30;
/// One small gain is often just a poor step, so convergence takes the mean of this many.
const WINDOW: usize = 5;
/// A gain below this share of the value is lost in its rounding.
const RESOLUTION: f64 = 1e-14;
/// The gradient is held to no finer a tolerance than this, which rounding could keep it from reaching.
const LEAST_GRADIENT_TOLERANCE: f64 = 1e-8;

/// What became of a trial.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    /// No step was completed; there is a new trial.
    Searching,
    /// The trial is now the current point, and there is a new one.
    Stepped,
    /// The trial is now the current point, the last few steps gained little, and the gradient is small.
    Converged,
    /// The current point stands: no step from it could gain more than rounding hides.
    Stationary,
    /// The current point stands: the gradient promises a gain that no step delivers.
    Failed,
}

pub(crate) struct Lbfgs {
    history: History,
    /// Like all that the history holds, this is multiplied by the scales.
    trial: Vec<f64>,
    /// Powers of two, so that scaling is exact. This and the next two are empty if all are 1.
    scales: Vec<f64>,
    unscaled_trial: Vec<f64>,
    scaled_gradient: Vec<f64>,
    tolerance: f64,
    /// At the current point, with the penalty. `None` until the start has been evaluated.
    value: Option<f64>,
    /// Along the direction, at the current point.
    slope: f64,
    step: f64,
    trials: u32,
    /// Of the last steps, oldest first.
    gains: [f64; WINDOW],
}

impl Lbfgs {
    /// Infinite parameters stay as they are, and so do those that are `fixed`, whose gradient must be 0.
    ///
    /// `scales` is empty, or has for each parameter about how many times more sharply than usual the objective responds
    /// to it, as a power of two. They change the way to the top, but not the top.
    pub fn new(
        start: &[f64],
        l1: f64,
        fixed: &dyn Fn(usize) -> bool,
        scales: Vec<f64>,
        tolerance: f64,
    ) -> Result<Self> {
        require!((0.0..=1.0).contains(&tolerance), "tolerance is {tolerance:?}; it must be from 0 to 1");
        require!((0.0..=1e100).contains(&l1), "l1 is {l1:?}; it must be from 0 to 1e100");
        let mut trial = memory::copied(start)?;
        trial.iter_mut().zip(&scales).for_each(|(value, scale)| *value *= scale);
        let share = |index: usize| if fixed(index) { 0.0 } else { scales.get(index).map_or(1.0, |scale| 1.0 / scale) };
        Ok(Self {
            history: History::new(&trial, l1, &share)?,
            trial,
            unscaled_trial: memory::copied(&start[..scales.len()])?,
            scaled_gradient: memory::filled(scales.len(), 0.0)?,
            scales,
            tolerance,
            value: None,
            slope: 0.0,
            step: 0.0,
            trials: 0,
            gains: [f64::INFINITY; WINDOW],
        })
    }

    /// The point to evaluate next.
    pub fn trial(&self) -> &[f64] {
        if self.scales.is_empty() { &self.trial } else { &self.unscaled_trial }
    }

    /// Copies out the best point so far.
    pub fn current(&self, point: &mut [f64]) {
        self.history.current(point);
        point.iter_mut().zip(&self.scales).for_each(|(value, scale)| *value /= scale);
    }

    /// The value there, less the L1 penalty.
    pub fn value(&self) -> Option<f64> {
        self.value
    }

    /// Takes the value and gradient at the trial, without the L1 penalty.
    pub fn advance(&mut self, value: f64, gradient: &[f64], execution: &Execution) -> Result<Outcome> {
        require!(
            gradient.len() == self.trial.len(),
            "the gradient has {} values, not {}",
            gradient.len(),
            self.trial.len()
        );
        let execution = &mut Execution { threads: execution.threads, simd: execution.simd, progress: None };
        let mut scaled = std::mem::take(&mut self.scaled_gradient);
        divide(gradient, &self.scales, &mut scaled);
        let outcome = self.judge(value, if scaled.is_empty() { gradient } else { &scaled }, execution);
        self.scaled_gradient = scaled;
        divide(&self.trial, &self.scales, &mut self.unscaled_trial);
        outcome
    }

    fn judge(&mut self, value: f64, gradient: &[f64], execution: &mut Execution) -> Result<Outcome> {
        let value = value - self.history.penalty(&self.trial);
        let Some(current) = self.value else {
            require!(value.is_finite(), "the objective is {value:?} at the starting point");
            self.history.accept(&self.trial, gradient, execution)?;
            self.value = Some(value);
            return Ok(if self.aim(execution)? { Outcome::Searching } else { Outcome::Stationary });
        };
        let gain = value - current;
        if !(gain.is_finite()
            && gain > 0.0
            && gain >= SUFFICIENT_GAIN * self.history.promised(&self.trial, self.step * self.slope))
        {
            return self.back_off(gain, current, execution);
        }
        self.history.accept(&self.trial, gradient, execution)?;
        self.value = Some(value);
        self.gains.copy_within(1.., 0);
        self.gains[WINDOW - 1] = gain;
        let is_quiet = self.gains.iter().sum::<f64>() <= WINDOW as f64 * self.tolerance * value.abs();
        Ok(if !self.aim(execution)? || (is_quiet && self.is_level(value)) {
            Outcome::Converged
        } else {
            Outcome::Stepped
        })
    }

    /// Small gains alone prove nothing: one stiff coordinate keeps the first steps short in all of the others. Near the
    /// top the gain goes with the square of the gradient, hence the root.
    fn is_level(&self, value: f64) -> bool {
        self.history.steepness() <= self.tolerance.max(LEAST_GRADIENT_TOLERANCE).sqrt() * value.abs().max(1.0)
    }

    /// Starts a line search. Returns false if no direction leads up.
    fn aim(&mut self, execution: &mut Execution) -> Result<bool> {
        (self.step, self.trials) = (1.0, 0);
        self.slope = self.history.aim(&mut self.trial, execution)?;
        if !(self.slope > 0.0 && self.slope.is_finite()) && self.history.forget() {
            self.slope = self.history.aim(&mut self.trial, execution)?;
        }
        Ok(self.slope > 0.0)
    }

    fn back_off(&mut self, gain: f64, current: f64, execution: &mut Execution) -> Result<Outcome> {
        let promised = self.step * self.slope;
        self.trials += 1;
        if self.trials < MOST_TRIALS && promised > RESOLUTION * current.abs() {
            // The top of the parabola through what is known.
            let share = promised / (2.0 * (promised - gain));
            self.step *= if share.is_finite() { share.clamp(0.1, 0.5) } else { 0.1 };
            self.history.retry(self.step, &mut self.trial);
            return Ok(Outcome::Searching);
        }
        // The curvature estimate knows how much is left to gain; the bare gradient does not.
        let exhausted = self.slope <= RESOLUTION.sqrt() * current.abs().max(1.0) && self.is_level(current);
        Ok(match exhausted {
            true => Outcome::Stationary,
            false if self.history.forget() && self.aim(execution)? => Outcome::Searching,
            false => Outcome::Failed,
        })
    }
}

fn divide(values: &[f64], scales: &[f64], results: &mut [f64]) {
    results.iter_mut().zip(values).zip(scales).for_each(|((result, value), scale)| *result = value / scale);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn maximize(start: &[f64], l1: f64, objective: impl Fn(&[f64]) -> (f64, Vec<f64>)) -> (Vec<f64>, Outcome) {
        let mut optimizer = Lbfgs::new(start, l1, &|_| false, Vec::new(), 0.0).unwrap();
        for _ in 0..2000 {
            let (value, gradient) = objective(optimizer.trial());
            let outcome = optimizer.advance(value, &gradient, &Execution::default()).unwrap();
            if !matches!(outcome, Outcome::Searching | Outcome::Stepped) {
                let mut point = start.to_vec();
                optimizer.current(&mut point);
                return (point, outcome);
            }
        }
        panic!("the optimiser did not stop");
    }

    #[test]
    fn climbs_a_curved_ridge_that_is_not_concave() {
        let (top, outcome) = maximize(&[-1.2, 1.0], 0.0, |p| {
            let (across, along) = (p[1] - p[0] * p[0], 1.0 - p[0]);
            (-1.0 - 100.0 * across * across - along * along, vec![400.0 * across * p[0] + 2.0 * along, -200.0 * across])
        });
        assert!(top.iter().all(|x| (x - 1.0).abs() < 1e-5) && outcome != Outcome::Failed, "{top:?} {outcome:?}");
    }

    #[test]
    fn l1_shrinks_each_coordinate_and_gives_exact_zeros() {
        let center = |k: usize| (k % 13) as f64 / 2.0 - 3.0;
        let curvature = |k: usize| 1.0 + (k % 7) as f64;
        let (top, _) = maximize(&vec![0.5; 20_001], 2.2, |p| {
            let value = p.iter().enumerate().map(|(k, x)| -curvature(k) * (x - center(k)).powi(2) / 2.0).sum();
            (value, p.iter().enumerate().map(|(k, x)| curvature(k) * (center(k) - x)).collect())
        });
        for (k, x) in top.into_iter().enumerate() {
            let expected = center(k).signum() * (center(k).abs() - 2.2 / curvature(k)).max(0.0);
            assert!((x - expected).abs() < 1e-4 && (x == 0.0) == (expected == 0.0), "{k}: {x} for {expected}");
        }
    }

    #[test]
    fn steps_along_one_stiff_coordinate_are_not_convergence() {
        for stiffness in [1e6, 1e9, 1e12, 1e18] {
            let mut optimizer = Lbfgs::new(&[0.0; 2], 0.0, &|_| false, Vec::new(), 1e-5).unwrap();
            let mut outcome = Outcome::Searching;
            while matches!(outcome, Outcome::Searching | Outcome::Stepped) {
                let (across, along) = (optimizer.trial()[0] * f64::sqrt(stiffness) - 0.1, optimizer.trial()[1] - 3.0);
                let gradient = [-across.tanh() * stiffness.sqrt(), -2.0 * along];
                let value = -100.0 - across.abs() - (-2.0 * across.abs()).exp().ln_1p() - along * along;
                outcome = optimizer.advance(value, &gradient, &Execution::default()).unwrap();
            }
            assert!(outcome == Outcome::Failed || optimizer.value() > Some(-101.0), "{stiffness}: {outcome:?}");
        }
    }

    #[test]
    fn infinite_parameters_stay_put() {
        let (top, _) =
            maximize(&[f64::NEG_INFINITY, 0.0], 0.5, |p| (-(p[1] - 2.0).powi(2), vec![0.0, 4.0 - 2.0 * p[1]]));
        assert!(top[0] == f64::NEG_INFINITY && (top[1] - 1.75).abs() < 1e-6, "{top:?}");
    }

    #[test]
    fn a_wrong_gradient_is_a_failure_and_keeps_the_start() {
        assert_eq!(maximize(&[1.0], 0.0, |p| (-p[0] * p[0], vec![2.0 * p[0]])), (vec![1.0], Outcome::Failed));
    }
}
