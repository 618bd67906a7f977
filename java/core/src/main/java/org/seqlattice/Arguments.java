package org.seqlattice;

/** Checks of what Java can express but the native side cannot be told. */
final class Arguments {
    /** Some JVMs refuse arrays that are a little longer. */
    private static final int LONGEST_ARRAY = Integer.MAX_VALUE - 8;

    private Arguments() {}

    static int atLeast(int least, int value, String name) {
        if (value < least) {
            throw new IllegalArgumentException(name + " is " + value + "; it must be at least " + least);
        }
        return value;
    }

    static int arrayLength(long length, String name) {
        if (length > LONGEST_ARRAY) {
            throw new IllegalArgumentException(
                    name + " would need " + length + " items, more than a Java array can hold");
        }
        return (int) length;
    }
}
