package org.seqlattice;

import java.io.Serializable;
import java.util.Arrays;

/** The value of a {@link CrfObjective}, and its parts. Immutable. */
public final class CrfEvaluation implements Serializable {
    private static final long serialVersionUID = 1L;

    /** The value of no data. */
    public static final CrfEvaluation ZERO = new CrfEvaluation(new double[5]);

    /** In the order of the accessors, and then the number of sequences that have a label and a weight. */
    final double[] values;

    CrfEvaluation(double[] values) {
        this.values = values;
    }

    /**
     * For {@link ExternalCrfData} that computes its own values.
     *
     * @param labelled how many sequences have a label and a weight, the skipped ones included
     */
    public static CrfEvaluation of(double value, double logLikelihood, double entropy, long skipped, long labelled) {
        return new CrfEvaluation(new double[] {value, logLikelihood, entropy, skipped, labelled});
    }

    /** The value of the sum of two objectives. */
    public CrfEvaluation plus(CrfEvaluation other) {
        double[] sums = new double[values.length];
        Arrays.setAll(sums, k -> values[k] + other.values[k]);
        return new CrfEvaluation(sums);
    }

    /** The whole objective. Higher is better. */
    public double value() {
        return values[0];
    }

    /** Of the labelled sequences. */
    public double logLikelihood() {
        return values[1];
    }

    /** Of the unlabelled sequences, in nats, before the entropy weight. */
    public double entropy() {
        return values[2];
    }

    /** How many labelled sequences have no possible path. They are left out of the value and the gradient. */
    public long skipped() {
        return (long) values[3];
    }
}
