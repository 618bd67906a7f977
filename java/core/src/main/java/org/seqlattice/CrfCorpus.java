package org.seqlattice;

import java.util.Arrays;

/**
 * Sequences that have been checked and matched to a model's weights, so that each pass pays only for arithmetic.
 * {@link CrfModel#corpus} makes one. It never changes, and suits every model of the same structure and names.
 */
public final class CrfCorpus extends NativeHandle {
    private final int[] starts;

    CrfCorpus(long address, int[] lengths) {
        super(address);
        starts = new int[lengths.length + 1];
        System.arraycopy(lengths, 0, starts, 1, lengths.length);
        for (int sequence = 0; sequence < lengths.length; sequence++) {
            starts[sequence + 1] += starts[sequence];
        }
    }

    /** The number of sequences. */
    public int sequenceCount() {
        return starts.length - 1;
    }

    /** The number of tokens in one sequence. */
    public int length(int sequence) {
        return starts[sequence + 1] - starts[sequence];
    }

    /** The number of tokens in all of them. */
    public int tokenCount() {
        return starts[sequenceCount()];
    }

    /**
     * For each of the model's parameters, adds two sums: how often its feature occurs, and the squares of its values.
     * Training sizes each weight's steps by them. Only {@link ExternalCrfData} needs to call this.
     */
    public void addMagnitudes(double[] sums) {
        try (Lease corpus = lease()) {
            nativeAddMagnitudes(corpus.address, sums);
        }
    }

    /** Cuts a value for each token into an array for each sequence. */
    int[][] cut(int[] flat) {
        int[][] rows = new int[sequenceCount()][];
        Arrays.setAll(rows, sequence -> Arrays.copyOfRange(flat, starts[sequence], starts[sequence + 1]));
        return rows;
    }

    /** An array for each sequence, with room for {@code width} values for each token. */
    double[][] rows(int width) {
        double[][] rows = new double[sequenceCount()][];
        Arrays.setAll(
                rows, sequence -> new double[Arguments.arrayLength((long) width * length(sequence), "the results")]);
        return rows;
    }

    private static native void nativeAddMagnitudes(long corpus, double[] sums);
}
