package org.seqlattice;

import java.nio.charset.StandardCharsets;
import java.util.List;

/**
 * The likeliest way for a model to turn one string into another. Its symbols are those that the model sees, after
 * normalisation and case folding. Immutable.
 */
public final class Alignment {
    private final List<EditAction> edits;
    private final double logProb;
    private final String text;

    Alignment(NativeHandle.Lease model, PackedPair pair, RunOptions run) {
        Object[] parts = new Object[3];
        nativeAlign(model.address, pair.units, pair.isText, pair.inputLength, pair.outputLength, parts, run.monitor());
        edits = EditAction.unpack((double[]) parts[0]);
        logProb = ((double[]) parts[1])[0];
        text = new String((byte[]) parts[2], StandardCharsets.UTF_8);
    }

    /** The steps in order. The last is {@link EditAction.Kind#END}. */
    public List<EditAction> edits() {
        return edits;
    }

    /** The sum of the logarithms of the steps' probabilities. The pair's own sums over every alignment, so is larger. */
    public double logProb() {
        return logProb;
    }

    /** Three lines: the input, a mark for each step ({@code |} for a copy, S, I or D), and the output. */
    @Override
    public String toString() {
        return text;
    }

    private static native void nativeAlign(
            long model,
            Object units,
            boolean isText,
            int inputLength,
            int outputLength,
            Object[] parts,
            RunOptions run);
}
