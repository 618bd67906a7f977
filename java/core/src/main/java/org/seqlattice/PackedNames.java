package org.seqlattice;

import java.util.stream.IntStream;

/** Names as they cross to the native side: one text, and the length of each. */
final class PackedNames {
    private final IntStream.Builder lengths = IntStream.builder();
    private StringBuilder text;

    static PackedNames of(String[] names) {
        PackedNames packed = new PackedNames();
        if (names != null) {
            packed.add(names);
        }
        return packed;
    }

    /** Null is the empty name. */
    void add(String[] names) {
        text = text == null ? new StringBuilder() : text;
        for (String name : names) {
            lengths.add(name == null ? 0 : name.length());
            text.append(name == null ? "" : name);
        }
    }

    /** Null if nothing was added. It can be taken once. */
    int[] lengths() {
        return text != null ? lengths.build().toArray() : null;
    }

    /** Null if nothing was added. */
    char[] text() {
        return text == null ? null : text.toString().toCharArray();
    }
}
