package org.seqlattice;

import java.util.OptionalDouble;

/** What a long call has done so far. */
public final class Progress {
    private final double fraction;
    private final int iteration;
    private final double objective;
    private final double devLogLikelihood;

    Progress(double fraction, int iteration, double objective, double devLogLikelihood) {
        this.fraction = fraction;
        this.iteration = iteration;
        this.objective = objective;
        this.devLogLikelihood = devLogLikelihood;
    }

    /** The native side sends NaN for a value that is absent. */
    static OptionalDouble optional(double value) {
        return Double.isNaN(value) ? OptionalDouble.empty() : OptionalDouble.of(value);
    }

    /** The share of the current pass over the data that is done, from 0 to 1. */
    public double fraction() {
        return fraction;
    }

    /** Training steps completed; 0 outside training. */
    public int iteration() {
        return iteration;
    }

    /**
     * Present on the one report that ends each training step: what training maximises. For an edit model that is the
     * log-likelihood before the step, and for a CRF the objective after it, with the prior and the penalties.
     */
    public OptionalDouble objective() {
        return optional(objective);
    }

    /** Present on the same report when there is dev data: its log-likelihood after the step. */
    public OptionalDouble devLogLikelihood() {
        return optional(devLogLikelihood);
    }
}
