package org.seqlattice;

/** A run of a lattice's positions, with its entropy. Immutable. */
public final class Span {
    private final int start;
    private final double entropy;

    Span(int start, double entropy) {
        this.start = start;
        this.entropy = entropy;
    }

    /** Its first position. */
    public int start() {
        return start;
    }

    /** In nats. */
    public double entropy() {
        return entropy;
    }
}
