package org.seqlattice.spark;

import java.io.Serializable;
import java.util.Objects;
import org.apache.spark.SparkContext;
import org.apache.spark.api.java.JavaRDD;
import org.seqlattice.CrfCorpus;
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

    /** Evaluates at these parameters, which stand in for the model's own. */
    public SparkCrfValue evaluate(double[] parameters, boolean withGradient) {
        shared.open("SparkCrfObjective");
        // The prior counts once, so it is the driver's. This also checks the arguments before any job.
        CrfObjective rest = CrfObjective.EMPTY.withEntropy(null, entropyWeight).withPrior(prior);
        SparkCrfValue total = evaluate(
                model, rest, Objects.requireNonNull(parameters, "parameters"), withGradient, RunOptions.DEFAULT);
        try (Shared<double[]> point = new Shared<>(context, parameters)) {
            double weight = entropyWeight;
            JavaRDD<SparkCrfValue> parts = null;
            if (labelled != null) {
                parts = parts(labelled, batch -> CrfObjective.EMPTY.withLikelihood(batch), point, withGradient);
            }
            if (unlabelled != null) {
                JavaRDD<SparkCrfValue> entropies =
                        parts(unlabelled, batch -> CrfObjective.EMPTY.withEntropy(batch, weight), point, withGradient);
                parts = parts == null ? entropies : parts.union(entropies);
            }
            Tree.sum(parts, SparkCrfValue::sum).ifPresent(total::add);
        }
        return total;
    }

    private interface Term extends Serializable {
        CrfObjective of(CrfCorpus batch);
    }

    private JavaRDD<SparkCrfValue> parts(
            SparkCrfCorpus corpus, Term term, Shared<double[]> point, boolean withGradient) {
        Shared<Resident<byte[], CrfModel>> structure = shared;
        return corpus.cache.batches().map(batch -> structure
                .value()
                .use(
                        CrfModel::fromBytes,
                        own -> batch.use(
                                own::corpus,
                                data -> evaluate(
                                        own, term.of(data), point.value(), withGradient, Tasks.runOptions()))));
    }

    private static SparkCrfValue evaluate(
            CrfModel model, CrfObjective objective, double[] parameters, boolean withGradient, RunOptions run) {
        double[] gradient = withGradient ? new double[model.parameterCount()] : null;
        return new SparkCrfValue(model.evaluate(objective, parameters, gradient, run), gradient);
    }

    /** Drops the model from the executors, with its native memory. */
    @Override
    public void close() {
        model.close();
        shared.close();
    }
}
