package org.seqlattice;

import java.util.BitSet;

/**
 * The optimiser that trains CRFs, for any objective to maximise. The caller owns the loop: it evaluates
 * {@link #trial}, and hands the result to {@link #advance}. The objective need not be concave.
 */
public final class Lbfgs extends NativeHandle {
    /** What became of a trial. */
    public enum Outcome {
        /** No step was completed; there is a new trial. */
        SEARCHING,
        /** The trial is now the current point, and there is a new one. */
        STEPPED,
        /** The trial is now the current point, the last few steps gained little, and the gradient is small. */
        CONVERGED,
        /** The current point stands: no step from it could gain more than rounding hides. */
        STATIONARY,
        /** The current point stands: the gradient promises a gain that no step delivers. */
        FAILED
    }

    private final int size;

    /**
     * Starts a search. Infinite parameters stay as they are.
     *
     * @param l1 takes this times each parameter's magnitude off the objective
     * @param fixed the parameters that L1 leaves alone, whose gradient must be 0
     * @param tolerance as in {@link CrfTrainOptions.Builder#tolerance}
     */
    public Lbfgs(double[] start, double l1, BitSet fixed, double tolerance) {
        super(create(start.clone(), l1, fixed, tolerance));
        size = start.length;
    }

    private static long create(double[] start, double l1, BitSet fixed, double tolerance) {
        NativeLibrary.load();
        return nativeNew(start, l1, fixed.toByteArray(), tolerance);
    }

    /** Copies out the point to evaluate next. */
    public void trial(double[] point) {
        try (Lease self = lease()) {
            nativePoint(self.address, true, checked(point));
        }
    }

    /** Copies out the best point so far. */
    public void current(double[] point) {
        try (Lease self = lease()) {
            nativePoint(self.address, false, checked(point));
        }
    }

    /** Takes the value and gradient at the trial, without the L1 penalty. Of the options, only the threads count. */
    public Outcome advance(double value, double[] gradient, RunOptions run) {
        try (Lease self = lease()) {
            return Outcome.values()[nativeAdvance(self.address, value, checked(gradient), run.threads)];
        }
    }

    private double[] checked(double[] values) {
        if (values.length != size) {
            throw new IllegalArgumentException("the array has " + values.length + " values, not " + size);
        }
        return values;
    }

    private static native long nativeNew(double[] start, double l1, byte[] fixed, double tolerance);

    private static native int nativeAdvance(long self, double value, double[] gradient, int threads);

    private static native void nativePoint(long self, boolean ofTrial, double[] point);
}
