package org.seqlattice;

import java.util.OptionalDouble;

/** What {@link CrfModel#train} did. */
public final class CrfTrainReport {
    private final double[] values;

    CrfTrainReport(double[] values) {
        this.values = values;
    }

    /** Why its last phase stopped. */
    public StopReason stopReason() {
        return StopReason.values()[(int) values[0]];
    }

    /** Steps completed, in both phases. */
    public int iterations() {
        return (int) values[1];
    }

    /** The step whose parameters were kept: the best on the dev data, or else the last. 0 is the start. */
    public int keptIteration() {
        return (int) values[2];
    }

    /** The objective of that step's phase there, with the prior and the L1 penalty. */
    public double objective() {
        return values[3];
    }

    /** The kept parameters' dev log-likelihood. */
    public OptionalDouble devLogLikelihood() {
        return Progress.optional(values[4]);
    }

    /** How many labelled sequences have no possible path, and were left out. */
    public long skipped() {
        return (long) values[5];
    }

    @Override
    public String toString() {
        return stopReason() + " after " + iterations() + " steps, with objective " + objective();
    }
}
