package org.seqlattice.mallet;

import java.util.Arrays;

/**
 * Numbers that are written over and over, and whether the last pass differed from the one before. MALLET's data can be
 * edited in place without notice, so comparing is the only way to know that a native copy is current.
 */
final class Recording {
    private int[] ints = {};
    private double[] doubles = {};
    private int intCount;
    private int doubleCount;
    private int lastIntCount = -1;
    private int lastDoubleCount;
    private boolean differs;

    void rewind() {
        intCount = 0;
        doubleCount = 0;
    }

    void put(int value) {
        if (intCount == ints.length) {
            ints = Arrays.copyOf(ints, grown(intCount, 1));
        }
        if (ints[intCount] != value) {
            ints[intCount] = value;
            differs = true;
        }
        intCount++;
    }

    void put(int[] values, int count) {
        if (count > ints.length - intCount) {
            ints = Arrays.copyOf(ints, grown(intCount, count));
        }
        int difference = 0;
        for (int k = 0; k < count; k++) {
            difference |= ints[intCount + k] ^ values[k];
        }
        if (difference != 0) {
            System.arraycopy(values, 0, ints, intCount, count);
            differs = true;
        }
        intCount += count;
    }

    void put(double value) {
        if (doubleCount == doubles.length) {
            doubles = Arrays.copyOf(doubles, grown(doubleCount, 1));
        }
        if (doubles[doubleCount] != value) {
            doubles[doubleCount] = value;
            differs = true;
        }
        doubleCount++;
    }

    private static int grown(int count, int more) {
        return Math.max(Math.addExact(count, more), count + count / 2);
    }

    /** Ends a pass, and says whether it differed. A pass that was abandoned counts towards the next. */
    boolean finish() {
        boolean changed = differs || intCount != lastIntCount || doubleCount != lastDoubleCount;
        differs = false;
        lastIntCount = intCount;
        lastDoubleCount = doubleCount;
        return changed;
    }

    int intCount() {
        return intCount;
    }

    int doubleCount() {
        return doubleCount;
    }

    int[] ints() {
        return Arrays.copyOf(ints, intCount);
    }

    double[] doubles() {
        return Arrays.copyOf(doubles, doubleCount);
    }
}
