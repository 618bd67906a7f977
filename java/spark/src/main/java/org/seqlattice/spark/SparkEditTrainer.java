package org.seqlattice.spark;

import java.util.Iterator;
import java.util.OptionalDouble;
import org.seqlattice.EditCorpus;
import org.seqlattice.EditCounts;
import org.seqlattice.EditModel;
import org.seqlattice.EditTrainOptions;
import org.seqlattice.FormatException;
import org.seqlattice.RunOptions;
import org.seqlattice.Sequences;
import org.seqlattice.StopReason;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * EM on a cluster. Each method gives what its namesake in {@link EditModel} does, up to the rounding of sums. Counts are
 * keyed by symbol, so partitions need not have the same characters.
 *
 * <pre>{@code
 * try (EditModel start = EditModel.create();
 *         SparkEditCorpus corpus = SparkEditCorpus.of(pairs, "name", "variant");
 *         Trained<EditModel> trained = SparkEditTrainer.train(start, corpus)) {
 *     trained.model().save(file);
 * }
 * }</pre>
 */
public final class SparkEditTrainer {
    private static final Logger LOG = LoggerFactory.getLogger(SparkEditTrainer.class);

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
                    sum = EditCounts.merge(before, part);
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
    public static Trained<EditModel> train(EditModel start, SparkEditCorpus corpus) {
        return train(start, corpus, null, EditTrainOptions.DEFAULT);
    }

    /**
     * Takes EM steps from {@code start}, which is not changed, until {@code options} says to stop. Unless {@code dev} is
     * null, keeps the step that scores it best.
     */
    public static Trained<EditModel> train(
            EditModel start, SparkEditCorpus corpus, SparkEditCorpus dev, EditTrainOptions options) {
        if (!(options.tolerance() >= 0 && options.tolerance() <= 1)) {
            throw new IllegalArgumentException("tolerance is " + options.tolerance() + "; it must be from 0 to 1");
        }
        Trained<EditModel> result = new Trained<>(start.copy());
        try (EditModel model = start.copy()) {
            double devAtStart = dev == null ? 0 : logLikelihood(model, dev);
            // Only dev data without weight scores 0. It would score every model alike, and so keep the first.
            SparkEditCorpus held = devAtStart == 0 ? null : dev;
            result.stopReason = climb(model, corpus, held, options, result);
            // Going on from a trained model must not end in one that is worse on the dev data.
            if (result.devLogLikelihood.isPresent()
                    && result.isBeatenBy(devAtStart)
                    && !start.parameters().edits().isEmpty()) {
                keep(result, start, 0, 0, OptionalDouble.of(devAtStart));
            }
            return result;
        } catch (Throwable e) {
            result.close();
            throw e;
        }
    }

    /** The rules for stopping are those of {@code src/edit/train.rs}, and a test holds the two together. */
    private static StopReason climb(
            EditModel model,
            SparkEditCorpus corpus,
            SparkEditCorpus dev,
            EditTrainOptions options,
            Trained<EditModel> result) {
        double previous = Double.NaN;
        while (true) {
            int outputSize = model.info().outputSize();
            double logLikelihood;
            try (EditCounts counts = expectedCounts(model, corpus)) {
                if (counts.totalWeight() == 0) {
                    return StopReason.NO_DATA;
                }
                logLikelihood = counts.logLikelihood();
                model.applyCounts(counts);
            }
            int iteration = ++result.iterations;
            LOG.info("EM step {}: log-likelihood {}", iteration, logLikelihood);
            if (dev == null) {
                keep(result, model, iteration, logLikelihood, OptionalDouble.empty());
            } else {
                double score = logLikelihood(model, dev);
                if (score == Double.NEGATIVE_INFINITY) {
                    throw new IllegalArgumentException("dev: a pair has probability 0 under every model");
                }
                if (result.isBeatenBy(score)) {
                    keep(result, model, iteration, logLikelihood, OptionalDouble.of(score));
                }
            }
            double change = dev == null ? logLikelihood - previous : Math.abs(logLikelihood - previous);
            if (options.tolerance() > 0 && change <= options.tolerance() * Math.abs(previous)) {
                return StopReason.CONVERGED;
            } else if (iteration - result.keptIteration >= options.patience()) {
                return StopReason.DEV_STALLED;
            } else if (iteration == options.maxIterations()) {
                return StopReason.ITERATION_LIMIT;
            }
            // Likelihoods over different alphabets cannot be compared.
            previous = model.info().outputSize() == outputSize ? logLikelihood : Double.NaN;
        }
    }

    private static void keep(
            Trained<EditModel> result, EditModel model, int iteration, double logLikelihood, OptionalDouble dev) {
        result.model.close();
        result.model = model.copy();
        result.keep(iteration, logLikelihood, dev);
    }
}
