package org.seqlattice.spark;

import java.io.Serializable;
import java.util.Iterator;
import org.apache.commons.math3.util.MathArrays;
import org.seqlattice.CrfValue;

/** The value of a {@link SparkCrfObjective}, its parts and its gradient. */
public final class SparkCrfValue implements Serializable {
    private static final long serialVersionUID = 1L;

    private double value;
    private double logLikelihood;
    private double entropy;
    private long skipped;
    private double[] gradient;

    SparkCrfValue(CrfValue part, double[] gradient) {
        value = part.value();
        logLikelihood = part.logLikelihood();
        entropy = part.entropy();
        skipped = part.skipped();
        this.gradient = gradient;
    }

    /** Adds the others into the first. */
    static SparkCrfValue sum(Iterator<SparkCrfValue> parts) {
        SparkCrfValue sum = parts.next();
        parts.forEachRemaining(sum::add);
        return sum;
    }

    void add(SparkCrfValue part) {
        value += part.value;
        logLikelihood += part.logLikelihood;
        entropy += part.entropy;
        skipped += part.skipped;
        gradient = gradient == null ? null : MathArrays.ebeAdd(gradient, part.gradient);
    }

    /** The whole objective. Higher is better. */
    public double value() {
        return value;
    }

    /** Of the labelled sequences. */
    public double logLikelihood() {
        return logLikelihood;
    }

    /** Of the unlabelled sequences, in nats, before the entropy weight. */
    public double entropy() {
        return entropy;
    }

    /** How many labelled sequences have no possible path. They are left out of the value and the gradient. */
    public long skipped() {
        return skipped;
    }

    /** The value's gradient, not copied, or null if it was not asked for. It is 0 for frozen and infinite parameters. */
    public double[] gradient() {
        return gradient;
    }
}
