package org.seqlattice;

import java.util.Arrays;
import java.util.Objects;

/**
 * A backoff model's probabilities as dense tables by symbol, which is how Parma's class serializes them. This is the
 * bridge that {@code seqlattice-parma.jar} uses; it takes memory quadratic in the alphabet. The arrays are not copied.
 *
 * <p><b>Internal.</b> It is public only for seqlattice's other jars, and may change in any release.
 */
public final class ParmaTables {
    private static final int LEADING_ROWS = 5;

    /** The smoothing strength. */
    public final double smoothing;
    /** p(region entered | region left) at {@code 2 * left + entered}, where 0 keeps the input and 1 edits it. */
    public final double[] transitions;
    /** p(edit | x) at {@code 4 * x + edit}: substitute, insert, copy, delete. After the last x comes p(edit). */
    public final double[] edits;
    /** p(y | insert). After the last y comes the value for unseen symbols, or 0 to take the rarest symbol's. */
    public final double[] insertions;
    /** p(y | substitute), laid out as {@link #insertions}. */
    public final double[] backoff;
    /** p(y | substitute, x) at {@code [y][x]}. A row may be longer than the input alphabet. */
    public final double[][] substitutions;

    /** Wraps tables. They are checked when they become a model. */
    public ParmaTables(
            double smoothing,
            double[] transitions,
            double[] edits,
            double[] insertions,
            double[] backoff,
            double[][] substitutions) {
        this.smoothing = smoothing;
        this.transitions = transitions;
        this.edits = edits;
        this.insertions = insertions;
        this.backoff = backoff;
        this.substitutions = substitutions;
    }

    /** The tables of a symbol model. */
    public static ParmaTables of(EditModel model) {
        try (NativeHandle.Lease held = model.lease()) {
            double[][] rows = nativeExport(held.address);
            double[][] substitutions = Arrays.copyOfRange(rows, LEADING_ROWS, rows.length);
            return new ParmaTables(rows[0][0], rows[1], rows[2], rows[3], rows[4], substitutions);
        }
    }

    /** A model of symbols, whose alphabet grows. */
    public EditModel toSymbolModel() {
        return toModel(null);
    }

    /** A model of text, in which symbol k is {@code characters[k]}. Halves of surrogate pairs are left out. */
    public EditModel toTextModel(char[] characters) {
        return toModel(Objects.requireNonNull(characters, "characters"));
    }

    private EditModel toModel(char[] characters) {
        double[][] leading = {{smoothing}, transitions, edits, insertions, backoff};
        double[][] rows = Arrays.copyOf(leading, LEADING_ROWS + substitutions.length);
        System.arraycopy(substitutions, 0, rows, LEADING_ROWS, substitutions.length);
        for (double[] row : rows) {
            Objects.requireNonNull(row, "a table");
        }
        NativeLibrary.load();
        return new EditModel(nativeImport(rows, characters));
    }

    private static native double[][] nativeExport(long model);

    private static native long nativeImport(double[][] rows, char[] characters);
}
