package org.seqlattice;

/** A candidate that a search found. Immutable. */
public final class Hit {
    private final int position;
    private final double score;
    private final double logProb;
    private final double confidence;

    Hit(int position, double score, double logProb, double confidence) {
        this.position = position;
        this.score = score;
        this.logProb = logProb;
        this.confidence = confidence;
    }

    /** Its place in the list that the index was built from. */
    public int position() {
        return position;
    }

    /** {@link #logProb} plus the logarithm of the candidate's weight. */
    public double score() {
        return score;
    }

    /** ln p(query | candidate), exactly as the model gives it. */
    public double logProb() {
        return logProb;
    }

    /**
     * From 0 to 1: how well this candidate explains the query. Threshold it to say "no match". At 0.5 the candidate
     * explains the query no better than a model of queries in general. It is not a probability, and ignores weights.
     */
    public double confidence() {
        return confidence;
    }

    @Override
    public String toString() {
        return "Hit[position=" + position + ", score=" + score + ", confidence=" + confidence + "]";
    }
}
