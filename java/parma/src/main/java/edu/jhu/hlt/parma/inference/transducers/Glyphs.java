package edu.jhu.hlt.parma.inference.transducers;

import java.util.Arrays;
import java.util.Objects;
import org.seqlattice.Sequences;

/** The symbols of Parma's strings, end to end. They are read through the two methods that Parma's model calls. */
final class Glyphs {
    private final int[] symbols;
    private final int[] ends;

    private Glyphs(AnnotatedString[] strings) {
        ends = new int[strings.length];
        int total = 0;
        for (int k = 0; k < strings.length; k++) {
            total = Math.addExact(total, length(strings[k]));
            ends[k] = total;
        }
        symbols = new int[total];
        for (int k = 0, start = 0; k < strings.length; start = ends[k++]) {
            copy(strings[k], symbols, start, ends[k] - start);
        }
    }

    /** The null input becomes the empty string, which this model scores alike. */
    static Glyphs ofInputs(AnnotatedString[] strings) {
        return new Glyphs(strings);
    }

    static Glyphs ofOutputs(AnnotatedString[] strings) {
        for (AnnotatedString string : strings) {
            Objects.requireNonNull(string, "only an input can be null");
        }
        return new Glyphs(strings);
    }

    static int[] of(AnnotatedString string) {
        if (string == null) {
            return null;
        }
        int[] symbols = new int[string.len()];
        copy(string, symbols, 0, symbols.length);
        return symbols;
    }

    static int[] joined(AnnotatedString input, AnnotatedString output) {
        int split = length(input),
                rest =
                        Objects.requireNonNull(output, "only an input can be null")
                                .len();
        int[] symbols = new int[Math.addExact(split, rest)];
        copy(input, symbols, 0, split);
        copy(output, symbols, split, rest);
        return symbols;
    }

    static int length(AnnotatedString string) {
        return string == null ? 0 : string.len();
    }

    private static void copy(AnnotatedString string, int[] symbols, int start, int length) {
        // Three overlapping runs cover most words; a loop would mispredict its end on each.
        if (length >= 4 && length <= 12) {
            copyFour(string, 0, symbols, start);
            copyFour(string, (length - 4) / 2, symbols, start);
            copyFour(string, length - 4, symbols, start);
            return;
        }
        for (int position = 0; position < length; position++) {
            symbols[start + position] = string.glyphAt(position);
        }
    }

    private static void copyFour(AnnotatedString string, int position, int[] symbols, int start) {
        symbols[start + position] = string.glyphAt(position);
        symbols[start + position + 1] = string.glyphAt(position + 1);
        symbols[start + position + 2] = string.glyphAt(position + 2);
        symbols[start + position + 3] = string.glyphAt(position + 3);
    }

    Sequences sequences() {
        return Sequences.wrapSymbols(symbols, ends);
    }

    boolean isSameAs(Glyphs other) {
        return Arrays.equals(ends, other.ends) && Arrays.equals(symbols, other.symbols);
    }
}
