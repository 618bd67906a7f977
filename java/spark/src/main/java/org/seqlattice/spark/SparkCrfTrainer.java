package org.seqlattice.spark;

import java.util.Objects;
import org.apache.spark.api.java.JavaRDD;
import org.seqlattice.CrfEvaluation;
import org.seqlattice.CrfModel;
import org.seqlattice.CrfTrainOptions;
import org.seqlattice.CrfTrainReport;
import org.seqlattice.ExternalCrfData;
import org.seqlattice.Prior;
import org.seqlattice.RunOptions;

/**
 * Trains a CRF on a cluster: executors compute gradients, and the library's optimiser runs on the driver. Each method
 * gives what its namesake in {@link CrfModel} does, up to the rounding of sums.
 */
public final class SparkCrfTrainer {
    private SparkCrfTrainer() {}

    /**
     * An untrained model with the labels and features of labelled sequences. The driver collects their distinct names,
     * and for {@code SEEN} each distinct pair of a label and a feature, which is an entry for each weight of the model.
     */
    public static CrfModel firstOrder(JavaRDD<TokenSequence> sequences, CrfModel.Support support) {
        return CrfModel.firstOrder(Vocabulary.of(sequences, support), support);
    }

    /** Supervised training with the default options. */
    public static CrfTrainReport train(CrfModel model, SparkCrfCorpus labelled) {
        return train(model, labelled, null, null, CrfTrainOptions.DEFAULT, RunOptions.DEFAULT);
    }

    /**
     * L-BFGS on {@code labelled}, and then with the entropy of {@code unlabelled} too. With {@code dev}, keeps the step
     * that scores it best. Those two may be null. The model changes once, at the end. {@code run} is for the driver, and
     * hears of each step.
     */
    public static CrfTrainReport train(
            CrfModel model,
            SparkCrfCorpus labelled,
            SparkCrfCorpus unlabelled,
            SparkCrfCorpus dev,
            CrfTrainOptions options,
            RunOptions run) {
        Objects.requireNonNull(labelled, "labelled");
        try (SparkCrfObjective cluster = new SparkCrfObjective(model, labelled, null, 0, Prior.FLAT)) {
            ExternalCrfData data = new ExternalCrfData() {
                @Override
                public CrfEvaluation evaluate(double[] parameters, double entropyWeight, double[] gradient) {
                    return cluster.sum(
                            labelled, entropyWeight > 0 ? unlabelled : null, entropyWeight, parameters, gradient);
                }

                @Override
                public void addMagnitudes(double[] sums) {
                    cluster.addMagnitudes(sums);
                }

                @Override
                public boolean hasUnlabelled() {
                    return unlabelled != null && !unlabelled.cache.batches().isEmpty();
                }

                @Override
                public boolean hasDev() {
                    return dev != null;
                }

                @Override
                public CrfEvaluation evaluateDev(double[] parameters) {
                    return cluster.sum(dev, null, 0, parameters, null);
                }
            };
            return model.train(data, options, run);
        }
    }
}
