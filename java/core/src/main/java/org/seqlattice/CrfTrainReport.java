package org.seqlattice;

/** What {@link CrfModel#train} did. */
public final class CrfTrainReport extends TrainReport {
    CrfTrainReport(double[] values) {
        super(values);
    }

    /** The objective of the kept step's phase there, with the prior and the L1 penalty. */
    public double objective() {
        return values[3];
    }

    /** How many labelled sequences have no possible path, and were left out. */
    public long skipped() {
        return (long) values[5];
    }
}
