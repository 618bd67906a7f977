package org.seqlattice;

/** What {@link EditModel#train} did. */
public final class EditTrainReport extends TrainReport {
    EditTrainReport(double[] values) {
        super(values);
    }

    /** The training log-likelihood that the kept step measured, before its update. */
    public double logLikelihood() {
        return values[3];
    }
}
