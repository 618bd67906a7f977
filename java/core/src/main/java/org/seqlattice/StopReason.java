package org.seqlattice;

/** Why training stopped. */
public enum StopReason {
    /** The objective improved by less than the tolerance. */
    CONVERGED,
    /** The iteration limit was reached. */
    ITERATION_LIMIT,
    /** The dev data ran out of patience. */
    DEV_STALLED,
    /** The callback cancelled. The completed steps are kept. */
    CANCELLED,
    /** The training data is empty, or its weights are all 0. The model is unchanged. */
    NO_DATA,
    /** No step along the gradient improved the objective, although it should have. The completed steps are kept. */
    LINE_SEARCH_FAILED
}
