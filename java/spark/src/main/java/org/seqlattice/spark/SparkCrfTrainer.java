package org.seqlattice.spark;

import java.util.Arrays;
import java.util.BitSet;
import java.util.Objects;
import java.util.OptionalDouble;
import org.apache.spark.api.java.JavaRDD;
import org.seqlattice.CrfModel;
import org.seqlattice.CrfObjective;
import org.seqlattice.CrfTrainOptions;
import org.seqlattice.Lbfgs;
import org.seqlattice.Prior;
import org.seqlattice.RunOptions;
import org.seqlattice.StopReason;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Trains a CRF on a cluster: executors compute gradients, and the library's optimiser runs on the driver. Each method
 * gives what its namesake in {@link CrfModel} does, up to the rounding of sums.
 */
public final class SparkCrfTrainer {
    private static final Logger LOG = LoggerFactory.getLogger(SparkCrfTrainer.class);

    private final CrfTrainOptions options;
    private final SparkCrfObjective dev;
    private final Trained<CrfModel> result;
    private final BitSet fixed;
    private double[] kept;

    private SparkCrfTrainer(Trained<CrfModel> result, SparkCrfObjective dev, CrfTrainOptions options) {
        this.result = result;
        this.dev = dev;
        this.options = options;
        kept = result.model.parameters();
        fixed = fixedParameters(result.model);
    }

    /** An untrained model with the labels and features of labelled sequences. Only their distinct names are collected. */
    public static CrfModel firstOrder(JavaRDD<TokenSequence> sequences, CrfModel.Support support) {
        return CrfModel.firstOrder(Vocabulary.of(sequences), support);
    }

    /** Supervised training with the default options. */
    public static Trained<CrfModel> train(CrfModel start, SparkCrfCorpus labelled) {
        return train(start, labelled, null, null, CrfTrainOptions.DEFAULT);
    }

    /**
     * L-BFGS from {@code start}, which is not changed: on {@code labelled}, and then with the entropy of
     * {@code unlabelled} too. With {@code dev}, keeps the step that scores it best. Those two may be null.
     */
    public static Trained<CrfModel> train(
            CrfModel start,
            SparkCrfCorpus labelled,
            SparkCrfCorpus unlabelled,
            SparkCrfCorpus dev,
            CrfTrainOptions options) {
        Objects.requireNonNull(labelled, "labelled");
        if (!(options.entropyWeight() >= 0)) {
            throw new IllegalArgumentException(
                    "entropyWeight is " + options.entropyWeight() + "; it must be at least 0");
        }
        boolean semiSupervised = options.entropyWeight() > 0
                && unlabelled != null
                && !unlabelled.cache.batches().isEmpty();
        Trained<CrfModel> result = new Trained<>(start.copy());
        try (SparkCrfObjective held =
                dev == null ? null : new SparkCrfObjective(result.model, dev, null, 0, Prior.FLAT)) {
            SparkCrfTrainer trainer = new SparkCrfTrainer(result, hasLabels(held, result.model) ? held : null, options);
            if (options.supervisedFirst() || !semiSupervised) {
                trainer.runPhase(labelled, null);
            }
            if (semiSupervised && result.stopReason != StopReason.NO_DATA) {
                trainer.runPhase(labelled, unlabelled);
            }
            result.model.setParameters(trainer.kept);
            return result;
        } catch (Throwable e) {
            result.close();
            throw e;
        }
    }

    /** Dev data without a label would score every model alike, and so keep the first. */
    private static boolean hasLabels(SparkCrfObjective dev, CrfModel model) {
        if (dev == null) {
            return false;
        }
        SparkCrfValue scored = dev.evaluate(model.parameters(), false);
        if (scored.value() == 0 && scored.skipped() > 0) {
            throw new IllegalArgumentException("dev: no sequence has labels that the model can give");
        }
        return scored.value() != 0;
    }

    /** The frozen and the infinite parameters: away from 0, a prior moves all but those. */
    private static BitSet fixedParameters(CrfModel model) {
        double[] point = Arrays.stream(model.parameters())
                .map(parameter -> Double.isInfinite(parameter) ? parameter : 1)
                .toArray();
        double[] gradient = new double[point.length];
        model.evaluate(CrfObjective.EMPTY.withPrior(Prior.gaussian(1)), point, gradient, RunOptions.DEFAULT);
        BitSet fixed = new BitSet();
        for (int index = 0; index < gradient.length; index++) {
            fixed.set(index, gradient[index] == 0);
        }
        return fixed;
    }

    private void runPhase(SparkCrfCorpus labelled, SparkCrfCorpus unlabelled) {
        Prior prior = Prior.gaussian(options.variance());
        try (Lbfgs optimizer = new Lbfgs(kept, options.l1(), fixed, options.tolerance());
                SparkCrfObjective objective =
                        new SparkCrfObjective(result.model, labelled, unlabelled, options.entropyWeight(), prior)) {
            result.stopReason = climb(optimizer, objective);
        }
    }

    /** The rules for stopping are those of {@code src/crf/train.rs}, and a test holds the two together. */
    private StopReason climb(Lbfgs optimizer, SparkCrfObjective objective) {
        int first = result.iterations;
        for (boolean starting = true; ; starting = false) {
            double[] point = new double[kept.length];
            optimizer.trial(point);
            SparkCrfValue value = objective.evaluate(point, true);
            result.skipped = value.skipped();
            if (starting && first == 0 && value.logLikelihood() == 0) {
                return StopReason.NO_DATA;
            }
            Lbfgs.Outcome outcome = optimizer.advance(value.value(), value.gradient(), RunOptions.DEFAULT);
            boolean stepped = outcome == Lbfgs.Outcome.STEPPED || outcome == Lbfgs.Outcome.CONVERGED;
            if (stepped) {
                result.iterations++;
                LOG.info(
                        "L-BFGS step {}: objective {}",
                        result.iterations,
                        optimizer.value().getAsDouble());
            }
            if (stepped || starting) {
                offer(point, optimizer.value().getAsDouble());
            }
            if (outcome == Lbfgs.Outcome.CONVERGED || outcome == Lbfgs.Outcome.STATIONARY) {
                return StopReason.CONVERGED;
            } else if (outcome == Lbfgs.Outcome.FAILED) {
                return StopReason.LINE_SEARCH_FAILED;
            } else if (dev != null && result.iterations - Math.max(result.keptIteration, first) >= options.patience()) {
                return StopReason.DEV_STALLED;
            } else if (result.iterations - first == options.maxIterations()) {
                return StopReason.ITERATION_LIMIT;
            }
        }
    }

    /** Keeps the optimiser's current point, unless the dev data prefers an earlier one. */
    private void offer(double[] point, double objective) {
        OptionalDouble score = dev == null
                ? OptionalDouble.empty()
                : OptionalDouble.of(dev.evaluate(point, false).value());
        if (dev == null || result.isBeatenBy(score.getAsDouble())) {
            kept = point;
            result.keep(result.iterations, objective, score);
        }
    }
}
