package org.seqlattice;

import java.util.OptionalDouble;

/** What training did, for any kind of model. */
public abstract class TrainReport {
    /** The stop reason, the steps, the kept step, its training value, its dev value, and then whatever the kind adds. */
    final double[] values;

    TrainReport(double[] values) {
        this.values = values;
    }

    /** Why it stopped; for a CRF, why its last phase did. */
    public StopReason stopReason() {
        return StopReason.values()[(int) values[0]];
    }

    /** Steps completed, in all phases. */
    public int iterations() {
        return (int) values[1];
    }

    /** The step whose model was kept: the best on the dev data, or else the last. 0 if the model is unchanged. */
    public int keptIteration() {
        return (int) values[2];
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
