package org.seqlattice;

import java.nio.charset.StandardCharsets;
import java.util.List;
import org.seqlattice.NativeHandle.Lease;

/** A view of what a model has learned. Each call reads the model as it is then. */
public final class EditParameters {
    private final EditModel owner;

    EditParameters(EditModel owner) {
        this.owner = owner;
    }

    /**
     * The probability of one edit, given that the model edits and that {@code input} is the next input symbol. For a
     * copy or a deletion, {@code output} is {@link EditAction#NO_SYMBOL}. As {@code input}, that gives the average
     * that the model uses for symbols that it has not seen. Code points are taken without normalisation or case folding.
     */
    public double editProb(EditAction.Kind kind, int input, int output) {
        try (Lease model = owner.lease()) {
            return nativeEditProb(model.address, kind.ordinal(), input, output);
        }
    }

    /** The probability that the model edits at all, at the start or after a symbol that it kept as it was. */
    public double editRateAfterKeep() {
        return editRate(false);
    }

    /** The probability that one edit is followed by another. */
    public double editRateAfterEdit() {
        return editRate(true);
    }

    private double editRate(boolean afterEdit) {
        try (Lease model = owner.lease()) {
            return nativeEditRate(model.address, afterEdit);
        }
    }

    /** Every edit that training has seen, likeliest first, as {@link #editProb} gives it. Insertions have no input. */
    public List<EditAction> edits() {
        try (Lease model = owner.lease()) {
            return EditAction.unpack(nativeEdits(model.address));
        }
    }

    /** Every parameter, likeliest edits first. It is for reading; a model cannot be loaded from it. */
    public String toJson() {
        try (Lease model = owner.lease()) {
            return new String(nativeJson(model.address), StandardCharsets.UTF_8);
        }
    }

    private static native double nativeEditProb(long model, int kind, int input, int output);

    private static native double nativeEditRate(long model, boolean afterEdit);

    private static native double[] nativeEdits(long model);

    private static native byte[] nativeJson(long model);
}
