package org.seqlattice;

import java.util.OptionalDouble;

/** What {@link EditModel#train} did. */
public final class EditTrainReport {
    /** In the order of the accessors. */
    private final double[] values;

    EditTrainReport(double[] values) {
        this.values = values;
    }

    /** Why it stopped. */
    public StopReason stopReason() {
        return StopReason.values()[(int) values[0]];
    }

    /** EM steps completed. */
    public int iterations() {
        return (int) values[1];
    }

    /** The step whose model was kept: the best on the dev data, or else the last. 0 if the model is unchanged. */
    public int keptIteration() {
        return (int) values[2];
    }

    /** The training log-likelihood that the kept step measured, before its update. */
    public double logLikelihood() {
        return values[3];
    }

    /** The kept model's log-likelihood on the dev data, if there was any. */
    public OptionalDouble devLogLikelihood() {
        return Progress.optional(values[4]);
    }

    @Override
    public String toString() {
        return stopReason() + " after " + iterations() + " steps, keeping step " + keptIteration();
    }
}
