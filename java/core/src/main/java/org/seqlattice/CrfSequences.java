package org.seqlattice;

import java.io.Serializable;
import java.util.Arrays;
import java.util.Objects;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/**
 * Sequences of tokens, each with features and perhaps a label, by name or by number.
 *
 * <p>Composed and decomposed accents are the same. A feature that the model has no weight for is ignored, and one that
 * is repeated counts each time. No path has a label name that the model lacks.
 */
@SuppressWarnings("serial") // Its objects are arrays of primitives.
public final class CrfSequences implements Serializable {
    private static final long serialVersionUID = 1L;

    /** The number of a label that is not known. */
    public static final int UNKNOWN_LABEL = -1;

    final int[] lengths;
    /** Lengths; feature counts; for features and for labels their numbers and null, or their {@link PackedNames}; values; weights. */
    final Object[] arrays;

    private CrfSequences(int[] lengths, Object... arrays) {
        this.lengths = lengths;
        this.arrays = arrays;
    }

    /**
     * From flat arrays that run on from one sequence to the next. They are not copied until a corpus is made.
     *
     * @param lengths how many tokens each sequence has
     * @param featureCounts how many features each token has
     * @param features any numbers but -1, such as hashes
     * @param values one for each of {@code features}; null is 1 each
     * @param labels one for each token, or null
     * @param weights one for each sequence; null is 1 each
     */
    public static CrfSequences ofNumbers(
            int[] lengths, int[] featureCounts, int[] features, double[] values, int[] labels, double[] weights) {
        return new CrfSequences(
                lengths,
                Objects.requireNonNull(lengths, "lengths"),
                Objects.requireNonNull(featureCounts, "featureCounts"),
                Objects.requireNonNull(features, "features"),
                null,
                labels,
                null,
                values,
                weights);
    }

    /** The number of sequences. */
    public int sequenceCount() {
        return lengths.length;
    }

    /** Starts on sequences whose features and labels are names. */
    public static Builder builder() {
        return new Builder();
    }

    /** Builds {@link CrfSequences}, once. */
    public static final class Builder {
        private final IntStream.Builder lengths = IntStream.builder();
        private final IntStream.Builder featureCounts = IntStream.builder();
        private final PackedNames features = new PackedNames();
        private final PackedNames labels = new PackedNames();
        private final DoubleStream.Builder values = DoubleStream.builder();
        private final DoubleStream.Builder weights = DoubleStream.builder();
        private boolean hasValues;
        private boolean hasLabels;

        private Builder() {}

        /** Adds a sequence without labels. {@code features[t]} are token t's. */
        public Builder add(String[][] features) {
            return add(features, null, null, 1);
        }

        /** Adds a sequence with a label for each token. A null or empty label leaves that token unlabelled. */
        public Builder add(String[][] features, String[] labels) {
            return add(features, null, labels, 1);
        }

        /** Adds a weighted sequence. {@code values} has the shape of {@code features}. It and the labels may be null. */
        public Builder add(String[][] features, double[][] values, String[] labels, double weight) {
            int length = features.length;
            checkLength("labels", labels == null ? length : labels.length, length);
            checkLength("values", values == null ? length : values.length, length);
            for (int token = 0; token < length; token++) {
                Arrays.asList(features[token]).forEach(name -> Objects.requireNonNull(name, "a feature"));
                if (values != null) {
                    checkLength("a row of values", values[token].length, features[token].length);
                }
            }
            lengths.add(length);
            weights.add(weight);
            this.labels.add(labels == null ? new String[length] : labels);
            for (int token = 0; token < length; token++) {
                featureCounts.add(features[token].length);
                this.features.add(features[token]);
                for (int k = 0; k < features[token].length; k++) {
                    this.values.add(values == null ? 1 : values[token][k]);
                }
            }
            hasValues |= values != null;
            hasLabels |= labels != null;
            return this;
        }

        private static void checkLength(String name, int found, int needed) {
            if (found != needed) {
                throw new IllegalArgumentException(name + " has " + found + " items; it needs " + needed);
            }
        }

        /** The sequences. */
        public CrfSequences build() {
            int[] built = lengths.build().toArray();
            return new CrfSequences(
                    built,
                    built,
                    featureCounts.build().toArray(),
                    features.lengths(),
                    features.text(),
                    hasLabels ? labels.lengths() : null,
                    hasLabels ? labels.text() : null,
                    hasValues ? values.build().toArray() : null,
                    weights.build().toArray());
        }
    }
}
