package org.seqlattice.spark;

import java.io.Serializable;
import java.util.Arrays;
import java.util.Objects;
import org.seqlattice.CrfSequences;

/** One sequence for a CRF, as {@link CrfSequences.Builder} takes it. Its arrays are not copied. */
public final class TokenSequence implements Serializable {
    private static final long serialVersionUID = 1L;

    final String[][] features;
    final double[][] values;
    final String[] labels;
    final double weight;

    private TokenSequence(String[][] features, double[][] values, String[] labels, double weight) {
        this.features = Objects.requireNonNull(features, "features");
        if (labels != null && labels.length != features.length) {
            throw new IllegalArgumentException(
                    "there are " + labels.length + " labels for " + features.length + " tokens");
        }
        this.values = values;
        this.labels = labels;
        this.weight = weight;
    }

    /** {@code features[t]} are token t's. The labels, or any of them, may be null. */
    public static TokenSequence of(String[][] features, String[] labels) {
        return of(features, null, labels, 1);
    }

    /** With a weight, and with values in the shape of {@code features} or null for 1 each. */
    public static TokenSequence of(String[][] features, double[][] values, String[] labels, double weight) {
        return new TokenSequence(features, values, labels, weight);
    }

    int size() {
        return Arrays.stream(features).mapToInt(token -> 1 + token.length).sum();
    }
}
