//! How training ends, for every kind of model.

/// Why training stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StopReason {
    /// The objective improved by less than the tolerance.
    Converged,
    /// The iteration limit was reached.
    IterationLimit,
    /// The dev data ran out of patience.
    DevStalled,
    /// The progress callback cancelled. The completed steps are kept.
    Cancelled,
    /// The training data is empty, or its weights are all 0.
    NoData,
    /// No step along the gradient improved the objective, although it should have. The completed steps are kept.
    LineSearchFailed,
}
