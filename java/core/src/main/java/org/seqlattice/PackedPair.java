package org.seqlattice;

import java.util.Objects;

/** An input and an output end to end in one array, as each copy to the native side costs more than packing does. */
final class PackedPair {
    /** A {@code char[]} if {@link #isText}, or else an {@code int[]}. */
    final Object units;

    final boolean isText;
    /** -1 for the null input. */
    final int inputLength;

    final int outputLength;

    PackedPair(String input, String output) {
        inputLength = input == null ? -1 : input.length();
        outputLength = Objects.requireNonNull(output, "output").length();
        char[] text = new char[totalLength()];
        if (input != null) {
            input.getChars(0, inputLength, text, 0);
        }
        output.getChars(0, outputLength, text, text.length - outputLength);
        units = text;
        isText = true;
    }

    PackedPair(int[] input, int[] output) {
        inputLength = input == null ? -1 : input.length;
        outputLength = Objects.requireNonNull(output, "output").length;
        int[] symbols = new int[totalLength()];
        if (input != null) {
            System.arraycopy(input, 0, symbols, 0, inputLength);
        }
        System.arraycopy(output, 0, symbols, symbols.length - outputLength, outputLength);
        units = symbols;
        isText = false;
    }

    PackedPair(int[] joined, int inputLength) {
        this.inputLength = Arguments.atLeast(-1, inputLength, "inputLength");
        outputLength = Arguments.atLeast(0, joined.length - Math.max(inputLength, 0), "the output's length");
        units = joined;
        isText = false;
    }

    /** One pair of two lists. It throws a {@code RuntimeException} unless they have one form and sound ends. */
    PackedPair(Sequences inputs, Sequences outputs, int index) {
        int inputStart = inputs.start(index), outputStart = outputs.start(index);
        inputLength = inputs.ends[index] < 0 ? -1 : Arguments.atLeast(0, inputs.ends[index] - inputStart, "a length");
        outputLength = Arguments.atLeast(0, outputs.ends[index] - outputStart, "a length");
        isText = inputs.text != null;
        units = isText ? new char[totalLength()] : new int[totalLength()];
        int split = Math.max(inputLength, 0);
        System.arraycopy(isText ? inputs.text : inputs.symbols, inputStart, units, 0, split);
        System.arraycopy(isText ? outputs.text : outputs.symbols, outputStart, units, split, outputLength);
    }

    private int totalLength() {
        return Arguments.arrayLength((long) Math.max(inputLength, 0) + outputLength, "the pair");
    }
}
