package org.seqlattice;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** One action with its symbols, which are code points for a text model. Immutable. */
public final class EditAction {
    /** Stands where an action reads or writes nothing. */
    public static final int NO_SYMBOL = -1;

    /** What an action does. */
    public enum Kind {
        /** Reads a symbol and writes the same one. */
        COPY,
        /** Reads a symbol and writes another. */
        SUBSTITUTE,
        /** Writes a symbol without reading one. */
        INSERT,
        /** Reads a symbol and writes nothing. */
        DELETE,
        /** Stops, once the whole input has been read. */
        END
    }

    private static final Kind[] KINDS = Kind.values();
    private static final int FIELDS = 4;

    private final Kind kind;
    private final int input;
    private final int output;
    private final double probability;

    private EditAction(double[] packed, int start) {
        kind = KINDS[(int) packed[start]];
        input = (int) packed[start + 1];
        output = (int) packed[start + 2];
        probability = packed[start + 3];
    }

    static List<EditAction> unpack(double[] packed) {
        List<EditAction> edits = new ArrayList<>(packed.length / FIELDS);
        for (int start = 0; start < packed.length; start += FIELDS) {
            edits.add(new EditAction(packed, start));
        }
        return Collections.unmodifiableList(edits);
    }

    /** What it does. */
    public Kind kind() {
        return kind;
    }

    /** The symbol that it reads, or {@link #NO_SYMBOL}. */
    public int input() {
        return input;
    }

    /** The symbol that it writes, or {@link #NO_SYMBOL}. */
    public int output() {
        return output;
    }

    /** In an alignment, the probability of this step after those before it. Otherwise see {@link EditParameters#editProb}. */
    public double probability() {
        return probability;
    }

    @Override
    public String toString() {
        return "EditAction[" + kind + ", input=" + input + ", output=" + output + ", probability=" + probability + "]";
    }
}
