package org.seqlattice.mallet;

import cc.mallet.optimize.Optimizable;
import cc.mallet.optimize.Optimizer;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Objects;
import org.seqlattice.CrfTrainOptions;
import org.seqlattice.Lbfgs;
import org.seqlattice.RunOptions;
import org.seqlattice.StopReason;

/**
 * The native L-BFGS as a MALLET optimiser. The objective need not be concave. Whenever a call returns or throws, the
 * objective has the best parameters so far.
 */
public final class LbfgsOptimizer implements Optimizer, AutoCloseable {
    private static final double ROUNDING = 1e-12;

    private final Optimizable.ByGradientValue objective;
    private final double l1;
    private final BitSet fixed;
    private final double tolerance;
    private RunOptions run = RunOptions.DEFAULT;
    private Lbfgs search;
    /** What this last left in the objective, and the value there. */
    private double[] point;

    private double value;

    private double[] buffer;
    private int iterations;
    private StopReason stopReason = StopReason.ITERATION_LIMIT;

    /** Without L1, and with the default tolerance. */
    public LbfgsOptimizer(Optimizable.ByGradientValue objective) {
        this(objective, 0, new BitSet(), CrfTrainOptions.DEFAULT.tolerance());
    }

    /** The last three are as in {@link Lbfgs}. */
    public LbfgsOptimizer(Optimizable.ByGradientValue objective, double l1, BitSet fixed, double tolerance) {
        this.objective = Objects.requireNonNull(objective, "objective");
        this.l1 = l1;
        this.fixed = (BitSet) fixed.clone();
        this.tolerance = tolerance;
    }

    /** Sets the threads of the optimiser's own arithmetic. */
    public LbfgsOptimizer setRunOptions(RunOptions run) {
        this.run = Objects.requireNonNull(run, "run");
        return this;
    }

    @Override
    public boolean optimize() {
        return optimize(Integer.MAX_VALUE);
    }

    /**
     * Takes up to this many steps, going on from the last call unless the parameters or their value have changed since. Returns
     * whether it has finished; {@link #getStopReason()} says how.
     */
    @Override
    public boolean optimize(int steps) {
        if (search == null || stopReason != StopReason.ITERATION_LIMIT || !isAtPoint()) {
            close();
            point = new double[objective.getNumParameters()];
            buffer = new double[point.length];
            objective.getParameters(point);
            search = new Lbfgs(point, l1, fixed, tolerance);
            stopReason = StopReason.ITERATION_LIMIT;
        }
        for (int step = 0; step < steps && stopReason == StopReason.ITERATION_LIMIT; step++) {
            step();
        }
        return stopReason != StopReason.ITERATION_LIMIT;
    }

    private boolean isAtPoint() {
        if (objective.getNumParameters() != point.length) {
            return false;
        }
        objective.getParameters(buffer);
        return Arrays.equals(buffer, point) && Math.abs(objective.getValue() - value) <= ROUNDING * Math.abs(value);
    }

    private void step() {
        Lbfgs.Outcome outcome = Lbfgs.Outcome.SEARCHING;
        try {
            while (outcome == Lbfgs.Outcome.SEARCHING) {
                search.trial(point);
                objective.setParameters(point);
                value = evaluate();
                outcome = search.advance(value, buffer, run);
            }
        } finally {
            if (outcome == Lbfgs.Outcome.STEPPED || outcome == Lbfgs.Outcome.CONVERGED) {
                iterations++;
            } else {
                search.current(point);
                objective.setParameters(point);
            }
        }
        if (outcome != Lbfgs.Outcome.STEPPED) {
            stopReason = outcome == Lbfgs.Outcome.FAILED ? StopReason.LINE_SEARCH_FAILED : StopReason.CONVERGED;
        }
    }

    private double evaluate() {
        if (objective instanceof CrfOptimizable) {
            return ((CrfOptimizable) objective).getValueAndGradient(buffer);
        }
        objective.getValueGradient(buffer);
        return objective.getValue();
    }

    /** False after a failed line search, although that also ends the search. */
    @Override
    public boolean isConverged() {
        return stopReason == StopReason.CONVERGED;
    }

    /** Why the last call returned. */
    public StopReason getStopReason() {
        return stopReason;
    }

    /** Steps completed, in all calls. */
    public int getIteration() {
        return iterations;
    }

    @Override
    public Optimizable getOptimizable() {
        return objective;
    }

    /** Frees the native memory at once. A later call starts a new search. */
    @Override
    public void close() {
        if (search != null) {
            search.close();
        }
        search = null;
    }
}
