package org.seqlattice;

/** What an {@link EditModel} reads and how it smooths, as it was when asked. */
public final class EditModelInfo {
    /** In the order of the accessors. */
    private final double[] values;

    EditModelInfo(double[] values) {
        this.values = values;
    }

    /** The size of the input alphabet. */
    public int inputSize() {
        return (int) values[0];
    }

    /** The size of the output alphabet. */
    public int outputSize() {
        return (int) values[1];
    }

    /** The smoothing strength. */
    public double smoothing() {
        return values[2];
    }

    /** Whether it reads text rather than symbols. */
    public boolean readsText() {
        return values[3] != 0;
    }

    /** Whether training can add to the alphabet. */
    public boolean grows() {
        return values[4] != 0;
    }

    /** Whether text is normalised to NFC. */
    public boolean normalizes() {
        return values[5] != 0;
    }

    /** Whether text is case-folded. */
    public boolean foldsCase() {
        return values[6] != 0;
    }

    /** Its kind. A backoff model with the baseline's smoothing counts as the baseline, which only starts elsewhere. */
    public EditModel.Kind kind() {
        return EditModel.Kind.values()[(int) values[7]];
    }
}
