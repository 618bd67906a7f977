package org.seqlattice;

/** What {@link CrfModel#train} maximises, and when it stops. Immutable. */
public final class CrfTrainOptions {
    /** The defaults, which are those of the C API and are listed in the manual's page on CRFs. */
    public static final CrfTrainOptions DEFAULT = builder().build();

    final double variance;
    final double l1;
    final double entropyWeight;
    final double tolerance;
    final int maxIterations;
    final int patience;
    final boolean supervisedFirst;

    private CrfTrainOptions(Builder builder) {
        variance = builder.variance;
        l1 = builder.l1;
        entropyWeight = builder.entropyWeight;
        tolerance = builder.tolerance;
        maxIterations = builder.maxIterations;
        patience = builder.patience;
        supervisedFirst = builder.supervisedFirst;
    }

    /** Starts from the defaults. */
    public static Builder builder() {
        return new Builder();
    }

    /** As {@link Builder#tolerance} set it. */
    public double tolerance() {
        return tolerance;
    }

    /** Builds {@link CrfTrainOptions}. */
    public static final class Builder {
        private double variance = 10;
        private double l1;
        private double entropyWeight = 0.001;
        private double tolerance = 1e-5;
        private int maxIterations = 500;
        private int patience = 10;
        private boolean supervisedFirst = true;

        private Builder() {}

        /** The variance of the Gaussian prior, which is L2 regularisation; infinity for none. */
        public Builder variance(double variance) {
            this.variance = variance;
            return this;
        }

        /** Takes this times each parameter's magnitude off the objective, which makes many of them exactly 0. */
        public Builder l1(double l1) {
            this.l1 = l1;
            return this;
        }

        /** How much the entropy of the unlabelled data counts. */
        public Builder entropyWeight(double entropyWeight) {
            this.entropyWeight = entropyWeight;
            return this;
        }

        /**
         * A phase has converged when its last five steps gain less than this share of the objective on average, and
         * the length of the gradient, as a share of the objective, is below the square root of this.
         */
        public Builder tolerance(double tolerance) {
            this.tolerance = tolerance;
            return this;
        }

        /** The most steps in each phase. */
        public Builder maxIterations(int maxIterations) {
            this.maxIterations = Arguments.atLeast(1, maxIterations, "maxIterations");
            return this;
        }

        /** With dev data, end a phase after this many steps in a row without a new best dev log-likelihood. */
        public Builder patience(int patience) {
            this.patience = Arguments.atLeast(1, patience, "patience");
            return this;
        }

        /** Whether to fit the labelled data alone first. The entropy is not concave, so it needs a good start. */
        public Builder supervisedFirst(boolean supervisedFirst) {
            this.supervisedFirst = supervisedFirst;
            return this;
        }

        /** The options. */
        public CrfTrainOptions build() {
            return new CrfTrainOptions(this);
        }
    }
}
