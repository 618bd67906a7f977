package org.seqlattice;

import java.io.Serializable;

/** Which hits a search gives. Immutable. */
public final class SearchOptions implements Serializable {
    private static final long serialVersionUID = 1L;

    final int limit;
    final double minScore;

    private SearchOptions(int limit, double minScore) {
        this.limit = Arguments.atLeast(1, limit, "limit");
        this.minScore = minScore;
    }

    /** The best {@code limit} hits. */
    public static SearchOptions top(int limit) {
        return new SearchOptions(limit, Double.NEGATIVE_INFINITY);
    }

    /** Every hit that scores at least {@code minScore}. */
    public static SearchOptions atLeast(double minScore) {
        return new SearchOptions(Integer.MAX_VALUE, minScore);
    }

    /** The best {@code limit} of the hits that these options' least score allows. */
    public SearchOptions withLimit(int limit) {
        return new SearchOptions(limit, minScore);
    }
}
