package org.seqlattice.spark;

import java.io.Serializable;
import java.util.Arrays;
import java.util.Iterator;
import java.util.Objects;
import org.apache.spark.SparkContext;
import org.apache.spark.api.java.JavaRDD;
import org.seqlattice.CrfCorpus;
import org.seqlattice.CrfEvaluation;
import org.seqlattice.CrfModel;
import org.seqlattice.CrfObjective;
import org.seqlattice.Prior;
import org.seqlattice.RunOptions;

/**
 * log-likelihood(labelled) - entropyWeight * entropy(unlabelled) + prior, on a cluster. The model's structure and names
 * are broadcast once; each evaluation sends only parameters, and takes one job.
 */
public final class SparkCrfObjective implements AutoCloseable {
    private final CrfModel model;
    private final Shared<Resident<byte[], CrfModel>> shared;
    private final SparkCrfCorpus labelled;
    private final SparkCrfCorpus unlabelled;
    private final double entropyWeight;
    private final Prior prior;
    private final SparkContext context;

    /** With the model as it is now. One of the corpora may be null. They stay open when this is closed. */
    public SparkCrfObjective(
            CrfModel model, SparkCrfCorpus labelled, SparkCrfCorpus unlabelled, double entropyWeight, Prior prior) {
        if (labelled == null && unlabelled == null) {
            throw new IllegalArgumentException("labelled and unlabelled are both null");
        }
        this.labelled = labelled;
        this.unlabelled = unlabelled;
        this.entropyWeight = entropyWeight;
        this.prior = Objects.requireNonNull(prior, "prior");
        context = (labelled == null ? unlabelled : labelled).cache.batches().context();
        shared = new Shared<>(context, new Resident<>(model.toBytes()));
        this.model = model.copy();
    }

    /**
     * Evaluates at these parameters, which stand in for the model's own.
     *
     * @param gradient gets the value's gradient, which is 0 for frozen and infinite parameters; may be null
     */
    public CrfEvaluation evaluate(double[] parameters, double[] gradient) {
        shared.open("SparkCrfObjective");
        // The prior counts once, so it is the driver's. This also checks the arguments before any job.
        CrfObjective rest = CrfObjective.EMPTY.withEntropy(null, entropyWeight).withPrior(prior);
        return model.evaluate(rest, Objects.requireNonNull(parameters, "parameters"), gradient, RunOptions.DEFAULT)
                .plus(sum(labelled, unlabelled, entropyWeight, parameters, gradient));
    }

    /** The terms of any corpora, one of which may be null, in one job. It adds to the gradient, unless that is null. */
    CrfEvaluation sum(
            SparkCrfCorpus known, SparkCrfCorpus pool, double weight, double[] parameters, double[] gradient) {
        try (Shared<double[]> point = new Shared<>(context, parameters)) {
            JavaRDD<Part> parts = null;
            if (known != null) {
                parts = parts(known, batch -> CrfObjective.EMPTY.withLikelihood(batch), point, gradient != null);
            }
            if (pool != null) {
                JavaRDD<Part> entropies =
                        parts(pool, batch -> CrfObjective.EMPTY.withEntropy(batch, weight), point, gradient != null);
                parts = parts == null ? entropies : parts.union(entropies);
            }
            Part total = new Part(CrfEvaluation.ZERO, gradient);
            Tree.sum(parts, Part::sum).ifPresent(total::add);
            return total.value;
        }
    }

    private static final class Part implements Serializable {
        private static final long serialVersionUID = 1L;

        private CrfEvaluation value;
        /** A gradient, or magnitudes; null if neither was asked for. */
        private final double[] sums;

        Part(CrfEvaluation value, double[] sums) {
            this.value = value;
            this.sums = sums;
        }

        /** Adds the others into the first. */
        static Part sum(Iterator<Part> parts) {
            Part sum = parts.next();
            parts.forEachRemaining(sum::add);
            return sum;
        }

        void add(Part other) {
            value = value.plus(other.value);
            if (sums != null) {
                Arrays.setAll(sums, k -> sums[k] + other.sums[k]);
            }
        }
    }

    private interface Term extends Serializable {
        CrfObjective of(CrfCorpus batch);
    }

    private JavaRDD<Part> parts(SparkCrfCorpus corpus, Term term, Shared<double[]> point, boolean withGradient) {
        return corpus.map(
                shared, (own, batch) -> evaluate(own, term.of(batch), point.value(), withGradient, Tasks.runOptions()));
    }

    /** Adds the labelled sequences' {@link CrfCorpus#addMagnitudes magnitudes}, in one job. */
    void addMagnitudes(double[] sums) {
        JavaRDD<Part> parts = labelled.map(shared, (own, batch) -> {
            Part part = new Part(CrfEvaluation.ZERO, new double[2 * own.parameterCount()]);
            batch.addMagnitudes(part.sums);
            return part;
        });
        Tree.sum(parts, Part::sum).ifPresent(new Part(CrfEvaluation.ZERO, sums)::add);
    }

    private static Part evaluate(
            CrfModel model, CrfObjective objective, double[] parameters, boolean withGradient, RunOptions run) {
        double[] gradient = withGradient ? new double[model.parameterCount()] : null;
        return new Part(model.evaluate(objective, parameters, gradient, run), gradient);
    }

    /** Drops the model from the executors, with its native memory. */
    @Override
    public void close() {
        model.close();
        shared.close();
    }
}
