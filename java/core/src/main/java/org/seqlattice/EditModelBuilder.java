package org.seqlattice;

import java.util.Objects;

/** Builds an untrained {@link EditModel}. By default that is Parma's model, on text normalised to NFC. */
public final class EditModelBuilder {
    private EditModel.Kind kind = EditModel.Kind.BACKOFF;
    private double smoothing = 3;
    private boolean normalize = true;
    private boolean foldCase;
    private String characters = "";
    private boolean readsSymbols;
    private int inputSize;
    private int outputSize;
    private boolean grows;

    EditModelBuilder() {}

    /** Which model to build. */
    public EditModelBuilder kind(EditModel.Kind kind) {
        this.kind = Objects.requireNonNull(kind, "kind");
        return this;
    }

    /** How many observations each backoff distribution is worth, from 1e-30 to 1e30. The default is 3. */
    public EditModelBuilder smoothing(double smoothing) {
        this.smoothing = smoothing;
        return this;
    }

    /** Whether to normalise text to NFC, so that composed and decomposed accents are the same. On by default. */
    public EditModelBuilder normalize(boolean normalize) {
        this.normalize = normalize;
        return this;
    }

    /** Whether to apply full Unicode case folding to text. Off by default. */
    public EditModelBuilder foldCase(boolean foldCase) {
        this.foldCase = foldCase;
        return this;
    }

    /** Characters that a text model's alphabet starts with. It grows with the training data. */
    public EditModelBuilder characters(String characters) {
        this.characters = Objects.requireNonNull(characters, "characters");
        return this;
    }

    /**
     * Makes the model read integer symbols below these sizes, instead of text. If the input alphabet is the larger,
     * the symbols in between may be outputs too, but only a copy can write them.
     */
    public EditModelBuilder symbols(int inputSize, int outputSize) {
        readsSymbols = true;
        this.inputSize = Arguments.atLeast(0, inputSize, "inputSize");
        this.outputSize = Arguments.atLeast(0, outputSize, "outputSize");
        return this;
    }

    /** Whether a symbol model scores larger symbols as unseen and learns them, as text always does. Off by default. */
    public EditModelBuilder grows(boolean grows) {
        this.grows = grows;
        return this;
    }

    /** The model. */
    public EditModel build() {
        if (readsSymbols && (foldCase || !characters.isEmpty())) {
            throw new IllegalArgumentException("foldCase and characters are for text, not for a symbol model");
        }
        NativeLibrary.load();
        return new EditModel(
                readsSymbols
                        ? nativeOfSymbols(kind.ordinal(), smoothing, inputSize, outputSize, grows)
                        : nativeOfText(kind.ordinal(), smoothing, normalize, foldCase, characters.toCharArray()));
    }

    private static native long nativeOfText(
            int kind, double smoothing, boolean normalize, boolean foldCase, char[] characters);

    private static native long nativeOfSymbols(
            int kind, double smoothing, int inputSize, int outputSize, boolean grows);
}
