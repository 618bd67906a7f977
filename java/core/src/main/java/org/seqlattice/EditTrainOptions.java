package org.seqlattice;

/** When {@link EditModel#train} stops. Immutable. */
public final class EditTrainOptions {
    /** Tolerance 1e-4, at most 50 steps, and patience 5. */
    public static final EditTrainOptions DEFAULT = builder().build();

    final double tolerance;
    final int maxIterations;
    final int patience;

    private EditTrainOptions(Builder builder) {
        tolerance = builder.tolerance;
        maxIterations = builder.maxIterations;
        patience = builder.patience;
    }

    /** Starts from the defaults. */
    public static Builder builder() {
        return new Builder();
    }

    /** Builds {@link EditTrainOptions}. */
    public static final class Builder {
        private double tolerance = 1e-4;
        private int maxIterations = 50;
        private int patience = 5;

        private Builder() {}

        /** Stop when a step improves the training log-likelihood by less than this share of it; 0 never does. */
        public Builder tolerance(double tolerance) {
            this.tolerance = tolerance;
            return this;
        }

        /** The most EM steps. */
        public Builder maxIterations(int maxIterations) {
            this.maxIterations = Arguments.atLeast(1, maxIterations, "maxIterations");
            return this;
        }

        /** With dev data, stop after this many steps in a row without a new best dev log-likelihood. */
        public Builder patience(int patience) {
            this.patience = Arguments.atLeast(1, patience, "patience");
            return this;
        }

        /** The options. */
        public EditTrainOptions build() {
            return new EditTrainOptions(this);
        }
    }
}
