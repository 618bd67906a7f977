package org.seqlattice.spark;

import java.io.Serializable;

/** An input, an output and a weight, to train on. The input, but not the output, may be null. */
public final class EditPair implements Serializable {
    private static final long serialVersionUID = 1L;

    @SuppressWarnings("serial") // A String or an int[].
    final Object input;

    @SuppressWarnings("serial")
    final Object output;

    final double weight;

    EditPair(Object input, Object output, double weight) {
        if (output == null) {
            throw new IllegalArgumentException("a pair's output is null; only its input may be");
        }
        this.input = input;
        this.output = output;
        this.weight = weight;
    }

    /** Text, with a weight from 0 to 1e100. */
    public static EditPair of(String input, String output, double weight) {
        return new EditPair(input, output, weight);
    }

    /** Symbols, with a weight from 0 to 1e100. The arrays are not copied. */
    public static EditPair ofSymbols(int[] input, int[] output, double weight) {
        return new EditPair(input, output, weight);
    }

    boolean isText() {
        return output instanceof String;
    }

    int length() {
        return Strings.length(input) + Strings.length(output);
    }
}
