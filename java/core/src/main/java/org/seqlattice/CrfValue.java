package org.seqlattice;

/** The value of a {@link CrfObjective}, and its parts. */
public final class CrfValue {
    private final double[] values;

    CrfValue(double[] values) {
        this.values = values;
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
    public int skipped() {
        return (int) values[3];
    }
}
