package org.seqlattice;

import java.io.Serializable;
import java.util.Arrays;
import java.util.Collection;
import java.util.Objects;

/**
 * A list of strings, as text or as integer symbols, packed so that it crosses to the native side in one copy. A null
 * item is the null input, which makes an edit model a language model of its outputs.
 */
public final class Sequences implements Serializable {
    private static final long serialVersionUID = 1L;
    private static final int BLOCK = 256, SHORT = 16, FEW = 3;

    /** Either the text or the symbols are null. */
    final char[] text;

    final int[] symbols;
    /** Where each string ends; for the null input, the complement of that. */
    final int[] ends;

    private Sequences(char[] text, int[] symbols, int[] ends) {
        this.text = text;
        this.symbols = symbols;
        this.ends = ends;
    }

    /** Copies strings, for a text model. */
    public static Sequences of(String... strings) {
        int[] ends = new int[strings.length];
        long total = 0;
        for (int k = 0; k < strings.length; k++) {
            total += strings[k] == null ? 0 : strings[k].length();
            ends[k] = strings[k] == null ? ~(int) total : (int) total;
        }
        char[] text = new char[Arguments.arrayLength(total, "the strings")];
        if (strings.length >= BLOCK && total < (long) SHORT * strings.length) {
            copyByLength(strings, ends, text);
        } else {
            for (int k = 0; k < strings.length; k++) {
                copy(strings[k], ends[k], text);
            }
        }
        return new Sequences(text, null, ends);
    }

    private static void copy(String string, int end, char[] text) {
        if (string != null) {
            string.getChars(0, string.length(), text, end - string.length());
        }
    }

    /** Copying a short string costs little but a mispredicted loop, so each block goes a length at a time. */
    private static void copyByLength(String[] strings, int[] ends, char[] text) {
        int[] lastOfLength = new int[2 * SHORT], previous = new int[BLOCK];
        for (int first = 0, count; first < strings.length; first += count) {
            count = Math.min(BLOCK, strings.length - first);
            Arrays.fill(lastOfLength, -1);
            for (int k = 0; k < count; k++) {
                int length = strings[first + k] == null ? 0 : strings[first + k].length() & (2 * SHORT - 1);
                previous[k] = lastOfLength[length];
                lastOfLength[length] = k;
            }
            for (int last : lastOfLength) {
                for (int k = last; k >= 0; k = previous[k]) {
                    copy(strings[first + k], ends[first + k], text);
                }
            }
        }
    }

    /** Copies strings, for a text model. */
    public static Sequences of(Collection<String> strings) {
        return of(strings.toArray(new String[0]));
    }

    /** Copies strings of symbols, for a symbol model. */
    public static Sequences ofSymbols(int[]... strings) {
        int[] ends = new int[strings.length];
        long total = 0;
        for (int k = 0; k < strings.length; k++) {
            total += strings[k] == null ? 0 : strings[k].length;
            ends[k] = strings[k] == null ? ~(int) total : (int) total;
        }
        int[] symbols = new int[Arguments.arrayLength(total, "the strings")];
        for (int k = 0; k < strings.length; k++) {
            if (strings[k] != null) {
                System.arraycopy(strings[k], 0, symbols, ends[k] - strings[k].length, strings[k].length);
            }
        }
        return new Sequences(null, symbols, ends);
    }

    /**
     * Wraps strings of symbols that already lie end to end, without copying: each call reads the arrays as they are
     * then. String k ends before {@code symbols[ends[k]]}, where the next one starts.
     */
    public static Sequences wrapSymbols(int[] symbols, int[] ends) {
        for (int end : Objects.requireNonNull(ends, "ends")) {
            Arguments.atLeast(0, end, "an end");
        }
        return new Sequences(null, Objects.requireNonNull(symbols, "symbols"), ends);
    }

    /** Whether the strings are so few and short that a call on them ends within microseconds. */
    boolean isBrief() {
        boolean isBrief = ends.length <= FEW;
        for (int k = 1; isBrief && k <= ends.length; k++) {
            isBrief = start(k) <= FEW * SHORT;
        }
        return isBrief;
    }

    /** Where a string starts in the text or the symbols. */
    int start(int index) {
        return index == 0 ? 0 : Math.max(ends[index - 1], ~ends[index - 1]);
    }

    /** How many strings there are. */
    public int size() {
        return ends.length;
    }
}
