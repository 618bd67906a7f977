package org.seqlattice.spark;

import java.util.Arrays;
import java.util.Iterator;
import org.seqlattice.EditCorpus;
import org.seqlattice.EditCounts;
import org.seqlattice.EditModel;
import org.seqlattice.EditTrainOptions;
import org.seqlattice.EditTrainReport;
import org.seqlattice.ExternalEditCorpus;
import org.seqlattice.FormatException;
import org.seqlattice.RunOptions;
import org.seqlattice.Sequences;

/**
 * EM on a cluster. Each method gives what its namesake in {@link EditModel} does, up to the rounding of sums. Counts are
 * keyed by symbol, so partitions need not have the same characters.
 *
 * <pre>{@code
 * try (EditModel model = EditModel.create();
 *         SparkEditCorpus corpus = SparkEditCorpus.of(pairs, "name", "variant")) {
 *     SparkEditTrainer.train(model, corpus);
 *     model.save(file);
 * }
 * }</pre>
 */
public final class SparkEditTrainer {
    private SparkEditTrainer() {}

    /** The sum of each pair's weight times its log-probability. */
    public static double logLikelihood(EditModel model, SparkEditCorpus corpus) {
        return corpus.<Double>sum(
                model, (own, batch, run) -> own.logLikelihood(batch, run), SparkEditTrainer::add, 0.0);
    }

    private static Double add(Iterator<Double> terms) {
        double sum = 0;
        while (terms.hasNext()) {
            sum += terms.next();
        }
        return sum;
    }

    /** The E-step, for the caller to close. The model is not changed. */
    public static EditCounts expectedCounts(EditModel model, SparkEditCorpus corpus) {
        byte[] counts = corpus.sum(model, SparkEditTrainer::count, SparkEditTrainer::merge, null);
        if (counts != null) {
            return restore(counts);
        }
        Sequences none = model.info().readsText() ? Sequences.of() : Sequences.ofSymbols();
        try (EditCorpus empty = model.corpus(none, none)) {
            return model.expectedCounts(empty);
        }
    }

    private static byte[] count(EditModel model, EditCorpus batch, RunOptions run) {
        try (EditCounts counts = model.expectedCounts(batch, run)) {
            return counts.toBytes();
        }
    }

    private static byte[] merge(Iterator<byte[]> parts) {
        byte[] first = parts.next();
        if (!parts.hasNext()) {
            return first;
        }
        EditCounts sum = restore(first);
        try {
            while (parts.hasNext()) {
                try (EditCounts before = sum;
                        EditCounts part = restore(parts.next())) {
                    sum = EditCounts.merge(Arrays.asList(before, part));
                }
            }
            return sum.toBytes();
        } finally {
            sum.close();
        }
    }

    private static EditCounts restore(byte[] counts) {
        try {
            return EditCounts.fromBytes(counts);
        } catch (FormatException e) {
            throw Tasks.unreadable(e);
        }
    }

    /** Takes one EM step, and returns the corpus's log-likelihood before it. If the job fails, the model is as it was. */
    public static double emStep(EditModel model, SparkEditCorpus corpus) {
        try (EditCounts counts = expectedCounts(model, corpus)) {
            model.applyCounts(counts);
            return counts.logLikelihood();
        }
    }

    /** Trains without dev data, with the default options. */
    public static EditTrainReport train(EditModel model, SparkEditCorpus corpus) {
        return train(model, corpus, null, EditTrainOptions.DEFAULT, RunOptions.DEFAULT);
    }

    /**
     * Takes EM steps until {@code options} says to stop. Unless {@code dev} is null, keeps the step that scores it best.
     * The model changes once, at the end. {@code run} is for the driver, and hears of each step.
     */
    public static EditTrainReport train(
            EditModel model, SparkEditCorpus corpus, SparkEditCorpus dev, EditTrainOptions options, RunOptions run) {
        return model.train(external(corpus), dev == null ? null : external(dev), options, run);
    }

    private static ExternalEditCorpus external(SparkEditCorpus corpus) {
        return new ExternalEditCorpus() {
            @Override
            public EditCounts expectedCounts(EditModel model) {
                return SparkEditTrainer.expectedCounts(model, corpus);
            }

            @Override
            public double logLikelihood(EditModel model) {
                return SparkEditTrainer.logLikelihood(model, corpus);
            }
        };
    }
}
