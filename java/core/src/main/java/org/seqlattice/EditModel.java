package org.seqlattice;

import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Objects;

/**
 * A trainable model of p(output string | input string).
 *
 * <pre>{@code
 * try (EditModel model = EditModel.create();
 *         EditCorpus corpus = model.corpus(Sequences.of("philip", "sophia"), Sequences.of("filip", "sofia"))) {
 *     model.train(corpus);
 *     double score = model.logProb("ralph", "ralf");
 * }
 * }</pre>
 *
 * <p>Any number of threads may use one model, also while it is trained. An update commits whole or not at all, updates
 * take turns, and each call sees one version. An input, but not an output, may be null.
 */
@SuppressWarnings("serial") // It is only ever written as its serial form.
public final class EditModel extends SavedHandle implements Serializable {
    /** Which model to build. */
    public enum Kind {
        /** The model of Parma's {@code BackoffConditionalEditModel}. */
        BACKOFF,
        /** That class's baseline. It starts almost always editing, and its smoothing is fixed at 1e10. */
        BASELINE,
        /**
         * Edits depend on the last action, the neighbouring input symbols and the last symbols written. It fits its own
         * smoothing, and tells the null input from an empty one. Its {@link EditParameters} are averages over contexts.
         */
        CONTEXT
    }

    EditModel(long address) {
        super(address);
    }

    /** An untrained model of text, with the default options. */
    public static EditModel create() {
        return builder().build();
    }

    /** Starts from the default options. */
    public static EditModelBuilder builder() {
        return new EditModelBuilder();
    }

    /** A model that starts as this one is now, and is trained and closed apart from it. It costs next to nothing. */
    public EditModel copy() {
        try (Lease model = lease()) {
            return new EditModel(nativeCopy(model.address));
        }
    }

    /** Describes the model as it is now. */
    public EditModelInfo info() {
        try (Lease model = lease()) {
            return new EditModelInfo(nativeInfo(model.address));
        }
    }

    /** ln p(output | input), which is finite at any length. */
    public double logProb(String input, String output) {
        return score(new PackedPair(input, output), true);
    }

    /** ln p(output | input). It is minus infinity only if the output needs a copy that the input cannot supply. */
    public double logProb(int[] input, int[] output) {
        return score(new PackedPair(input, output), true);
    }

    /** p(output | input). It rounds to 0 for long pairs, so rank by {@link #logProb(String, String)}. */
    public double prob(String input, String output) {
        return score(new PackedPair(input, output), false);
    }

    /** p(output | input). It rounds to 0 for long pairs, so rank by {@link #logProb(int[], int[])}. */
    public double prob(int[] input, int[] output) {
        return score(new PackedPair(input, output), false);
    }

    /**
     * As {@link #logProb(int[], int[])}, for an input and an output that already lie end to end, which spares a copy.
     *
     * @param inputLength -1 for the null input
     */
    public double logProbOfJoined(int[] symbols, int inputLength) {
        return score(new PackedPair(symbols, inputLength), true);
    }

    private double score(PackedPair pair, boolean asLog) {
        try (Lease model = lease()) {
            return nativeScore(model.address, pair.units, pair.isText, pair.inputLength, pair.outputLength, asLog);
        }
    }

    /** As {@link #logProbBatch(Sequences, Sequences, RunOptions)}, with the default options. */
    public double[] logProbBatch(Sequences inputs, Sequences outputs) {
        return logProbBatch(inputs, outputs, RunOptions.DEFAULT);
    }

    /** The log-probability of each output given the input of the same index, several times sooner than one by one. */
    public double[] logProbBatch(Sequences inputs, Sequences outputs, RunOptions run) {
        boolean isBrief = inputs.isBrief() && outputs.isBrief() && inputs.size() == outputs.size();
        if (isBrief && inputs.size() > 0 && run.monitor(true) == null) {
            try {
                double[] scores = new double[inputs.size()];
                Arrays.setAll(scores, k -> score(new PackedPair(inputs, outputs, k), true));
                return scores;
            } catch (IllegalArgumentException | IndexOutOfBoundsException | NullPointerException e) {
                // The batch will say which string is at fault.
            }
        }
        return scoreAll(inputs, outputs, false, run);
    }

    /** As {@link #logProbMatrix(Sequences, Sequences, RunOptions)}, with the default options. */
    public double[] logProbMatrix(Sequences inputs, Sequences outputs) {
        return logProbMatrix(inputs, outputs, RunOptions.DEFAULT);
    }

    /** The log-probability of every output j given every input i, at {@code i * outputs.size() + j}. */
    public double[] logProbMatrix(Sequences inputs, Sequences outputs, RunOptions run) {
        return scoreAll(inputs, outputs, true, run);
    }

    private double[] scoreAll(Sequences inputs, Sequences outputs, boolean asMatrix, RunOptions run) {
        Objects.requireNonNull(inputs, "inputs");
        Objects.requireNonNull(outputs, "outputs");
        try (Lease model = lease()) {
            return nativeScoreAll(
                    model.address,
                    inputs.text,
                    inputs.symbols,
                    inputs.ends,
                    outputs.text,
                    outputs.symbols,
                    outputs.ends,
                    asMatrix,
                    run.threads,
                    run.monitor());
        }
    }

    /** Indexes candidates of weight 1, with the model as it is now. */
    public EditIndex index(Sequences candidates) {
        return index(candidates, null);
    }

    /** As {@link #index(Sequences, double[], RunOptions)}, with the default options. */
    public EditIndex index(Sequences candidates, double[] weights) {
        return index(candidates, weights, RunOptions.DEFAULT);
    }

    /**
     * Indexes candidates with priors from 0 to 1e100, such as word counts, or null for 1 each. They need not sum to 1.
     * A candidate of weight 0 is never a hit.
     */
    public EditIndex index(Sequences candidates, double[] weights, RunOptions run) {
        try (Lease model = lease()) {
            return new EditIndex(model, candidates, weights, run);
        }
    }

    /** As {@link #align(String, String, RunOptions)}, with the default options. */
    public Alignment align(String input, String output) {
        return align(input, output, RunOptions.DEFAULT);
    }

    /** The likeliest alignment of a pair with at most 2^32 cells. */
    public Alignment align(String input, String output, RunOptions run) {
        return align(new PackedPair(input, output), run);
    }

    /** As {@link #align(int[], int[], RunOptions)}, with the default options. */
    public Alignment align(int[] input, int[] output) {
        return align(input, output, RunOptions.DEFAULT);
    }

    /** The same for symbols. A pair of probability 0 throws {@link NoPathException}. */
    public Alignment align(int[] input, int[] output, RunOptions run) {
        return align(new PackedPair(input, output), run);
    }

    private Alignment align(PackedPair pair, RunOptions run) {
        try (Lease model = lease()) {
            return new Alignment(model, pair, run);
        }
    }

    /** What the model has learned. */
    public EditParameters parameters() {
        return new EditParameters(this);
    }

    /** Samples outputs for an input, or finds the likeliest. */
    public Generator<String> generator(String input) {
        return Generator.of(this, input);
    }

    /** Samples outputs for an input, or finds the likeliest. */
    public Generator<int[]> generator(int[] input) {
        return Generator.of(this, input);
    }

    /** Prepares pairs of weight 1. The model is not changed. */
    public EditCorpus corpus(Sequences inputs, Sequences outputs) {
        return corpus(inputs, outputs, null);
    }

    /** Prepares pairs with weights from 0 to 1e100, or null for 1 each. The model is not changed. */
    public EditCorpus corpus(Sequences inputs, Sequences outputs, double[] weights) {
        Objects.requireNonNull(inputs, "inputs");
        Objects.requireNonNull(outputs, "outputs");
        try (Lease model = lease()) {
            return new EditCorpus(
                    nativeCorpus(model.address, inputs, outputs, weights), inputs.isBrief() && outputs.isBrief());
        }
    }

    /** As {@link #logLikelihood(EditCorpus, RunOptions)}, with the default options. */
    public double logLikelihood(EditCorpus corpus) {
        return logLikelihood(corpus, RunOptions.DEFAULT);
    }

    /** The sum of each pair's weight times its log-probability. */
    public double logLikelihood(EditCorpus corpus, RunOptions run) {
        try (Lease model = lease();
                Lease pairs = corpus.lease()) {
            return nativeLogLikelihood(model.address, pairs.address, run.threads, run.monitor());
        }
    }

    /** As {@link #emStep(EditCorpus, RunOptions)}, with the default options. */
    public double emStep(EditCorpus corpus) {
        return emStep(corpus, RunOptions.DEFAULT);
    }

    /**
     * Takes one EM step, and returns the corpus's log-likelihood before it. The new parameters come from this corpus
     * alone, so pass all of the data each time. A corpus of total weight 0 leaves the model as it is.
     */
    public double emStep(EditCorpus corpus, RunOptions run) {
        try (Lease model = lease();
                Lease pairs = corpus.lease()) {
            return nativeEmStep(model.address, pairs.address, run.threads, run.monitor(corpus.isBrief));
        }
    }

    /** Trains without dev data, with the default options. */
    public EditTrainReport train(EditCorpus corpus) {
        return train(corpus, null, EditTrainOptions.DEFAULT, RunOptions.DEFAULT);
    }

    /**
     * Takes EM steps from the current parameters until {@code options} says to stop. Unless {@code dev} is null, keeps
     * the step that scores it best. The model changes once, at the end.
     */
    public EditTrainReport train(EditCorpus corpus, EditCorpus dev, EditTrainOptions options, RunOptions run) {
        return train(Objects.requireNonNull(corpus, "corpus"), dev, null, null, options, run);
    }

    /** The same on pairs that are held elsewhere. What they throw reaches the caller, and changes nothing. */
    public EditTrainReport train(
            ExternalEditCorpus corpus, ExternalEditCorpus dev, EditTrainOptions options, RunOptions run) {
        EditCallback held = dev == null ? null : new EditCallback(dev);
        return train(null, null, new EditCallback(Objects.requireNonNull(corpus, "corpus")), held, options, run);
    }

    private EditTrainReport train(
            EditCorpus corpus,
            EditCorpus dev,
            EditCallback externalCorpus,
            EditCallback externalDev,
            EditTrainOptions options,
            RunOptions run) {
        try (Lease model = lease();
                Lease pairs = leaseOf(corpus);
                Lease held = leaseOf(dev)) {
            return new EditTrainReport(nativeTrain(
                    model.address,
                    addressOf(pairs),
                    addressOf(held),
                    externalCorpus,
                    externalDev,
                    options.tolerance,
                    options.maxIterations,
                    options.patience,
                    run.threads,
                    run.monitor()));
        }
    }

    /** As {@link #expectedCounts(EditCorpus, RunOptions)}, with the default options. */
    public EditCounts expectedCounts(EditCorpus corpus) {
        return expectedCounts(corpus, RunOptions.DEFAULT);
    }

    /** The E-step. The model is not changed. */
    public EditCounts expectedCounts(EditCorpus corpus, RunOptions run) {
        try (Lease model = lease();
                Lease pairs = corpus.lease()) {
            return new EditCounts(nativeExpectedCounts(model.address, pairs.address, run.threads, run.monitor()));
        }
    }

    /** The M-step. Counts of total weight 0 leave the model as it is. */
    public void applyCounts(EditCounts counts) {
        try (Lease model = lease();
                Lease held = counts.lease()) {
            nativeApply(model.address, held.address);
        }
    }

    /** Reads what {@link #save} wrote, here or in C. */
    public static EditModel load(Path file) throws IOException {
        NativeLibrary.load();
        return new EditModel(nativeLoad(nativePath(file)));
    }

    /** Restores what {@link #toBytes} returned. */
    public static EditModel fromBytes(byte[] bytes) throws FormatException {
        NativeLibrary.load();
        return new EditModel(nativeFromBytes(Objects.requireNonNull(bytes, "bytes")));
    }

    private Object writeReplace() {
        return new Serialized(this);
    }

    private static final class Serialized extends SerialForm {
        private static final long serialVersionUID = 1L;

        Serialized(EditModel model) {
            super(model);
        }

        @Override
        SavedHandle restore(byte[] bytes) throws FormatException {
            return fromBytes(bytes);
        }
    }

    private static native long nativeFromBytes(byte[] bytes) throws FormatException;

    private static native long nativeLoad(char[] path) throws IOException;

    private static native long nativeCopy(long model);

    private static native double[] nativeInfo(long model);

    private static native double nativeScore(
            long model, Object units, boolean isText, int inputLength, int outputLength, boolean asLog);

    private static native double[] nativeScoreAll(
            long model,
            char[] inputText,
            int[] inputSymbols,
            int[] inputEnds,
            char[] outputText,
            int[] outputSymbols,
            int[] outputEnds,
            boolean asMatrix,
            int threads,
            RunOptions run);

    private static native long nativeCorpus(long model, Sequences inputs, Sequences outputs, double[] weights);

    private static native double nativeLogLikelihood(long model, long corpus, int threads, RunOptions run);

    private static native double nativeEmStep(long model, long corpus, int threads, RunOptions run);

    private static native double[] nativeTrain(
            long model,
            long corpus,
            long dev,
            EditCallback externalCorpus,
            EditCallback externalDev,
            double tolerance,
            int maxIterations,
            int patience,
            int threads,
            RunOptions run);

    private static native long nativeExpectedCounts(long model, long corpus, int threads, RunOptions run);

    private static native void nativeApply(long model, long counts);
}
