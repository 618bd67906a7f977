package org.seqlattice;

/** A label for each token of one sequence. */
public final class Labelling {
    private final int[] labels;
    private final double logProb;

    Labelling(int[] labels, double logProb) {
        this.labels = labels;
        this.logProb = logProb;
    }

    /** The labels. The array belongs to the caller. */
    public int[] labels() {
        return labels;
    }

    /** The log-probability of the best path that has them. With one start state, that is usually the only path. */
    public double logProb() {
        return logProb;
    }
}
