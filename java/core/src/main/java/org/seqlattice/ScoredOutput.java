package org.seqlattice;

/**
 * A string that a model could write, and how likely that is.
 *
 * @param <T> {@code String} for a text model, and {@code int[]} for a symbol model
 */
public final class ScoredOutput<T> {
    private final T output;
    private final double logProb;

    ScoredOutput(T output, double logProb) {
        this.output = output;
        this.logProb = logProb;
    }

    /** The string. */
    public T output() {
        return output;
    }

    /** ln p(output | input), summed over every alignment. */
    public double logProb() {
        return logProb;
    }
}
