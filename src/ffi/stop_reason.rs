//! Why training stopped.

use crate::stop_reason::StopReason;

/// Why training stopped.
pub type seqlattice_stop_reason = u32;
/// The objective improved by less than the tolerance.
pub const SEQLATTICE_STOP_CONVERGED: seqlattice_stop_reason = 0;
/// The iteration limit was reached.
pub const SEQLATTICE_STOP_ITERATION_LIMIT: seqlattice_stop_reason = 1;
/// The dev data ran out of patience.
pub const SEQLATTICE_STOP_DEV_STALLED: seqlattice_stop_reason = 2;
/// The progress callback cancelled. The completed steps are kept.
pub const SEQLATTICE_STOP_CANCELLED: seqlattice_stop_reason = 3;
/// The training data is empty, or its weights are all 0. The model is unchanged.
pub const SEQLATTICE_STOP_NO_DATA: seqlattice_stop_reason = 4;
/// No step along the gradient improved the objective, although it should have. The completed steps are kept.
pub const SEQLATTICE_STOP_LINE_SEARCH_FAILED: seqlattice_stop_reason = 5;

pub(super) fn stop_reason(reason: StopReason) -> seqlattice_stop_reason {
    match reason {
        StopReason::Converged => SEQLATTICE_STOP_CONVERGED,
        StopReason::IterationLimit => SEQLATTICE_STOP_ITERATION_LIMIT,
        StopReason::DevStalled => SEQLATTICE_STOP_DEV_STALLED,
        StopReason::Cancelled => SEQLATTICE_STOP_CANCELLED,
        StopReason::NoData => SEQLATTICE_STOP_NO_DATA,
        StopReason::LineSearchFailed => SEQLATTICE_STOP_LINE_SEARCH_FAILED,
    }
}
