package org.seqlattice.spark;

import java.util.OptionalDouble;
import org.seqlattice.NativeHandle;
import org.seqlattice.StopReason;

/** A newly trained model, and what training did. Closing this closes the model. */
public final class Trained<M extends NativeHandle> implements AutoCloseable {
    M model;
    StopReason stopReason;
    int iterations;
    int keptIteration;
    double objective;
    OptionalDouble devLogLikelihood = OptionalDouble.empty();
    long skipped;

    Trained(M model) {
        this.model = model;
    }

    /** Whether a step with this dev log-likelihood would be the best so far. */
    boolean isBeatenBy(double dev) {
        return !devLogLikelihood.isPresent() || dev > devLogLikelihood.getAsDouble();
    }

    void keep(int iteration, double objective, OptionalDouble dev) {
        keptIteration = iteration;
        this.objective = objective;
        devLogLikelihood = dev;
    }

    /** The model, which needs Spark no longer. */
    public M model() {
        return model;
    }

    /** Why training stopped. */
    public StopReason stopReason() {
        return stopReason;
    }

    /** Steps completed. */
    public int iterations() {
        return iterations;
    }

    /** The step whose model was kept: the best on the dev data, or else the last. 0 is the start. */
    public int keptIteration() {
        return keptIteration;
    }

    /**
     * For an edit model, the training log-likelihood that the kept step measured before its update. For a CRF, the
     * objective after that step, with the prior and the L1 penalty.
     */
    public double objective() {
        return objective;
    }

    /** The kept model's log-likelihood on the dev data, if there was any. */
    public OptionalDouble devLogLikelihood() {
        return devLogLikelihood;
    }

    /** How many of a CRF's labelled sequences have no possible path, and were left out. */
    public long skipped() {
        return skipped;
    }

    @Override
    public void close() {
        model.close();
    }

    @Override
    public String toString() {
        return stopReason + " after " + iterations + " steps, keeping step " + keptIteration;
    }
}
