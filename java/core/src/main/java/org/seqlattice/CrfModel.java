package org.seqlattice;

import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;

/**
 * A linear-chain conditional random field. Its structure and names are fixed; its parameters change. Logarithms are
 * natural, and entropies are in nats. Predictions ignore a corpus's labels and weights.
 *
 * <p>Any number of threads may use one model. An update commits whole or not at all, and each call sees one version.
 */
public final class CrfModel extends SavedHandle implements Serializable {
    private static final long serialVersionUID = 1L;

    /** Which weights a first-order model has. */
    public enum Support {
        /** A weight for each feature and label that are seen together. */
        SEEN,
        /** A weight for every label with every feature seen: larger and slower, and often a little more accurate. */
        ALL
    }

    private enum Measure {
        MARGINALS,
        TOKEN_ENTROPIES,
        SEQUENCE_ENTROPIES,
        SPAN_ENTROPIES
    }

    /** Of labels, features, weight sets and parameters. */
    private final transient int[] counts;

    private CrfModel(long address) {
        super(address);
        counts = nativeCounts(address);
    }

    /**
     * An untrained model with the labels and features of labelled sequences. Names are numbered in order of
     * appearance. State k is label k, and one more state starts every path. Set k has label k's bias and weights; then
     * each arc has a set with a bias alone.
     */
    public static CrfModel firstOrder(CrfSequences sequences, Support support) {
        NativeLibrary.load();
        return new CrfModel(
                nativeFirstOrder(sequences.arrays, Objects.requireNonNull(support, "support") == Support.ALL));
    }

    /** Starts on a model of any structure, with this many states, labels and features. */
    public static CrfBuilder builder(int states, int labels, long features) {
        return new CrfBuilder(states, labels, features);
    }

    static CrfModel create(int states, int labels, int features, Object[] arrays) {
        NativeLibrary.load();
        return new CrfModel(nativeNew(states, labels, features, arrays));
    }

    /** A copy that is trained apart from then on. It costs almost nothing. */
    public CrfModel copy() {
        try (Lease model = lease()) {
            return new CrfModel(nativeCopy(model.address));
        }
    }

    /** The number of labels. */
    public int labelCount() {
        return counts[0];
    }

    /** One more than the largest feature. Numbers are read as unsigned, so they may be hashes. */
    public long featureCount() {
        return Integer.toUnsignedLong(counts[1]);
    }

    /** The number of weight sets. */
    public int setCount() {
        return counts[2];
    }

    /** The number of parameters. */
    public int parameterCount() {
        return counts[3];
    }

    /** Null if there is no such label, or the labels have no names. */
    public String labelName(int label) {
        return name(true, label);
    }

    /** Null if there is no such feature, or the features have no names. */
    public String featureName(int feature) {
        return name(false, feature);
    }

    private String name(boolean ofLabel, int number) {
        try (Lease model = lease()) {
            char[] name = nativeName(model.address, ofLabel, number);
            return name == null ? null : new String(name);
        }
    }

    /** The label with this name, or {@link CrfSequences#UNKNOWN_LABEL}. */
    public int findLabel(String name) {
        try (Lease model = lease()) {
            return nativeFindLabel(model.address, name.toCharArray());
        }
    }

    /** A copy of the parameters, in the order that {@link CrfBuilder} gives. */
    public double[] parameters() {
        try (Lease model = lease()) {
            return nativeParameters(model.address);
        }
    }

    /** Replaces the parameters. Each is at most 1e100 in magnitude, or minus infinity, which forbids and stays so. */
    public void setParameters(double[] parameters) {
        try (Lease model = lease()) {
            nativeSetParameters(model.address, Objects.requireNonNull(parameters, "parameters"));
        }
    }

    /** Freezes these weight sets, and thaws the others. A frozen set's gradient is 0, and training leaves it alone. */
    public void setFrozen(BitSet sets) {
        if (sets.length() > setCount()) {
            throw new IllegalArgumentException("there is no set " + (sets.length() - 1) + "; there are " + setCount());
        }
        try (Lease model = lease()) {
            nativeSetFrozen(model.address, sets.toByteArray());
        }
    }

    /** Copies sequences into a corpus, for the caller to close. */
    public CrfCorpus corpus(CrfSequences sequences) {
        try (Lease model = lease()) {
            return new CrfCorpus(nativeCorpus(model.address, sequences.arrays), sequences.lengths);
        }
    }

    /** As {@link #evaluate(CrfObjective, double[], double[], RunOptions)}, with the default options. */
    public CrfEvaluation evaluate(CrfObjective objective, double[] parameters, double[] gradient) {
        return evaluate(objective, parameters, gradient, RunOptions.DEFAULT);
    }

    /**
     * Evaluates an objective in one pass.
     *
     * @param parameters stand in for the model's own in this call, as an outside optimiser needs; may be null
     * @param gradient gets the value's gradient, which is 0 for frozen and infinite parameters; may be null
     * @throws NoPathException if an unlabelled sequence has no possible path
     */
    public CrfEvaluation evaluate(CrfObjective objective, double[] parameters, double[] gradient, RunOptions run) {
        Prior prior = objective.prior;
        try (Lease model = lease();
                Lease labelled = leaseOf(objective.labelled);
                Lease unlabelled = leaseOf(objective.unlabelled)) {
            return new CrfEvaluation(nativeEvaluate(
                    model.address,
                    addressOf(labelled),
                    addressOf(unlabelled),
                    objective.entropyWeight,
                    prior.kind,
                    prior.first,
                    prior.second,
                    parameters,
                    gradient,
                    run.threads,
                    run.monitor()));
        }
    }

    /** Supervised training with the default options. */
    public CrfTrainReport train(CrfCorpus labelled) {
        return train(labelled, null, null, CrfTrainOptions.DEFAULT, RunOptions.DEFAULT);
    }

    /**
     * L-BFGS from the current parameters: on {@code labelled}, and then with the entropy of {@code unlabelled} too.
     * With {@code dev}, keeps the step that scores it best. Those two may be null.
     * The model changes once, at the end.
     */
    public CrfTrainReport train(
            CrfCorpus labelled, CrfCorpus unlabelled, CrfCorpus dev, CrfTrainOptions options, RunOptions run) {
        return train(Objects.requireNonNull(labelled, "labelled"), unlabelled, dev, null, options, run);
    }

    /** The same on data that is held elsewhere. What {@code data} throws reaches the caller, and changes nothing. */
    public CrfTrainReport train(ExternalCrfData data, CrfTrainOptions options, RunOptions run) {
        return train(null, null, null, Objects.requireNonNull(data, "data"), options, run);
    }

    private CrfTrainReport train(
            CrfCorpus labelled,
            CrfCorpus unlabelled,
            CrfCorpus dev,
            ExternalCrfData data,
            CrfTrainOptions options,
            RunOptions run) {
        try (Lease model = lease();
                Lease known = leaseOf(labelled);
                Lease pool = leaseOf(unlabelled);
                Lease held = leaseOf(dev)) {
            return new CrfTrainReport(nativeTrain(
                    model.address,
                    addressOf(known),
                    addressOf(pool),
                    addressOf(held),
                    data == null ? null : new CrfCallback(data),
                    data != null && data.hasUnlabelled(),
                    data != null && data.hasDev(),
                    options.variance,
                    options.l1,
                    options.entropyWeight,
                    options.tolerance,
                    options.maxIterations,
                    options.patience,
                    options.supervisedFirst,
                    run.threads,
                    run.monitor()));
        }
    }

    /** As {@link #tag(CrfCorpus, RunOptions)}, with the default options. */
    public int[][] tag(CrfCorpus corpus) {
        return tag(corpus, RunOptions.DEFAULT);
    }

    /** For each sequence, the labels of its best path. */
    public int[][] tag(CrfCorpus corpus, RunOptions run) {
        try (Lease model = lease();
                Lease data = corpus.lease()) {
            return corpus.cut(nativeTag(model.address, data.address, run.threads, run.monitor()));
        }
    }

    /** As {@link #marginals(CrfCorpus, RunOptions)}, with the default options. */
    public double[][] marginals(CrfCorpus corpus) {
        return marginals(corpus, RunOptions.DEFAULT);
    }

    /** For each sequence, a row-major table of probabilities: tokens by labels. */
    public double[][] marginals(CrfCorpus corpus, RunOptions run) {
        return measure(corpus, Measure.MARGINALS, corpus.rows(labelCount()), 0, run);
    }

    /** As {@link #tokenEntropies(CrfCorpus, RunOptions)}, with the default options. */
    public double[][] tokenEntropies(CrfCorpus corpus) {
        return tokenEntropies(corpus, RunOptions.DEFAULT);
    }

    /** For each sequence, the entropy of each token's label. */
    public double[][] tokenEntropies(CrfCorpus corpus, RunOptions run) {
        return measure(corpus, Measure.TOKEN_ENTROPIES, corpus.rows(1), 0, run);
    }

    /** As {@link #sequenceEntropies(CrfCorpus, RunOptions)}, with the default options. */
    public double[] sequenceEntropies(CrfCorpus corpus) {
        return sequenceEntropies(corpus, RunOptions.DEFAULT);
    }

    /** For each sequence, the entropy of its paths. */
    public double[] sequenceEntropies(CrfCorpus corpus, RunOptions run) {
        return measure(corpus, Measure.SEQUENCE_ENTROPIES, new double[1][corpus.sequenceCount()], 0, run)[0];
    }

    /** As {@link #spanEntropies(CrfCorpus, int, RunOptions)}, with the default options. */
    public double[][] spanEntropies(CrfCorpus corpus, int length) {
        return spanEntropies(corpus, length, RunOptions.DEFAULT);
    }

    /**
     * For each sequence and token, the joint entropy of the {@code length} tokens from it, or of as many as are left.
     * It covers their labels and the state after each, which in a first-order model is the label again.
     */
    public double[][] spanEntropies(CrfCorpus corpus, int length, RunOptions run) {
        return measure(corpus, Measure.SPAN_ENTROPIES, corpus.rows(1), Arguments.atLeast(1, length, "length"), run);
    }

    private double[][] measure(CrfCorpus corpus, Measure measure, double[][] results, int spanLength, RunOptions run) {
        try (Lease model = lease();
                Lease data = corpus.lease()) {
            nativeMeasure(
                    model.address, data.address, measure.ordinal(), spanLength, results, run.threads, run.monitor());
        }
        return results;
    }

    /** As {@link #nBest(CrfCorpus, int, int, RunOptions)}, with the default options. */
    public List<Labelling> nBest(CrfCorpus corpus, int sequence, int count) {
        return nBest(corpus, sequence, count, RunOptions.DEFAULT);
    }

    /** Up to {@code count} distinct label sequences for one sequence, in order of their best paths. The limit is 10,000. */
    public List<Labelling> nBest(CrfCorpus corpus, int sequence, int count, RunOptions run) {
        double[] rows;
        try (Lease model = lease();
                Lease data = corpus.lease()) {
            rows = nativeNBest(
                    model.address,
                    data.address,
                    Arguments.atLeast(0, sequence, "sequence"),
                    Arguments.atLeast(1, count, "count"),
                    run.threads,
                    run.monitor());
        }
        List<Labelling> results = new ArrayList<>();
        for (int start = 0, length = corpus.length(sequence); start < rows.length; start += length + 1) {
            int[] labels = Arrays.stream(rows, start, start + length)
                    .mapToInt(label -> (int) label)
                    .toArray();
            results.add(new Labelling(labels, rows[start + length]));
        }
        return results;
    }

    /** Reads a file that {@link #save} or {@code crf_model_save} wrote. */
    public static CrfModel load(Path file) throws IOException {
        NativeLibrary.load();
        return new CrfModel(nativeLoad(nativePath(file)));
    }

    /** Restores a model from its saved form. */
    public static CrfModel fromBytes(byte[] bytes) throws FormatException {
        NativeLibrary.load();
        return new CrfModel(nativeFromBytes(Objects.requireNonNull(bytes, "bytes")));
    }

    private Object writeReplace() {
        return new Serialized(this);
    }

    private static final class Serialized extends SerialForm {
        private static final long serialVersionUID = 1L;

        Serialized(CrfModel model) {
            super(model);
        }

        @Override
        SavedHandle restore(byte[] bytes) throws FormatException {
            return fromBytes(bytes);
        }
    }

    private static native long nativeNew(int states, int labels, int features, Object[] arrays);

    private static native long nativeFirstOrder(Object[] sequences, boolean allPairs);

    private static native long nativeCorpus(long model, Object[] sequences);

    private static native long nativeCopy(long model);

    private static native int[] nativeCounts(long model);

    private static native char[] nativeName(long model, boolean ofLabel, int number);

    private static native int nativeFindLabel(long model, char[] name);

    private static native double[] nativeParameters(long model);

    private static native void nativeSetParameters(long model, double[] parameters);

    private static native void nativeSetFrozen(long model, byte[] bits);

    private static native double[] nativeEvaluate(
            long model,
            long labelled,
            long unlabelled,
            double entropyWeight,
            int priorKind,
            double first,
            double second,
            double[] parameters,
            double[] gradient,
            int threads,
            RunOptions run);

    private static native double[] nativeTrain(
            long model,
            long labelled,
            long unlabelled,
            long dev,
            CrfCallback external,
            boolean hasUnlabelled,
            boolean hasDev,
            double variance,
            double l1,
            double entropyWeight,
            double tolerance,
            int maxIterations,
            int patience,
            boolean supervisedFirst,
            int threads,
            RunOptions run);

    private static native int[] nativeTag(long model, long corpus, int threads, RunOptions run);

    private static native void nativeMeasure(
            long model, long corpus, int measure, int spanLength, double[][] results, int threads, RunOptions run);

    private static native double[] nativeNBest(
            long model, long corpus, int sequence, int count, int threads, RunOptions run);

    private static native long nativeFromBytes(byte[] bytes) throws FormatException;

    private static native long nativeLoad(char[] path) throws IOException;
}
