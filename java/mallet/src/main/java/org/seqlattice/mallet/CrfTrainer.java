package org.seqlattice.mallet;

import cc.mallet.fst.CRF;
import cc.mallet.fst.TransducerTrainer;
import cc.mallet.types.InstanceList;
import java.util.Objects;
import org.seqlattice.CrfModel;
import org.seqlattice.CrfTrainOptions;
import org.seqlattice.Progress;
import org.seqlattice.RunOptions;
import org.seqlattice.StopReason;

/**
 * Trains a CRF in place from its current parameters: by label likelihood, and then with entropy regularisation.
 * The loop and the defaults are those of {@link CrfModel#train}.
 * Evaluators run after each step. If a call throws, as it does when cancelled, the CRF keeps the completed steps.
 */
public final class CrfTrainer extends TransducerTrainer {
    private final CRF crf;
    private final CrfTrainOptions.Builder options = CrfTrainOptions.builder();
    private boolean addsWeights = true;
    private String unknownLabel;
    private InstanceList dev;
    private RunOptions run = RunOptions.DEFAULT;

    private int iteration;
    private StopReason stopReason = StopReason.ITERATION_LIMIT;

    /** The CRF must have its states. */
    public CrfTrainer(CRF crf) {
        this.crf = Objects.requireNonNull(crf, "crf");
    }

    /** As {@link CrfTrainOptions.Builder#variance}. */
    public CrfTrainer setGaussianPriorVariance(double variance) {
        options.variance(variance);
        return this;
    }

    /** Takes this times each parameter's magnitude off the objective, which makes many of them exactly 0. */
    public CrfTrainer setL1(double l1) {
        options.l1(l1);
        return this;
    }

    /** As {@link CrfTrainOptions.Builder#entropyWeight}. */
    public CrfTrainer setEntropyWeight(double entropyWeight) {
        options.entropyWeight(entropyWeight);
        return this;
    }

    /** As {@link CrfTrainOptions.Builder#tolerance}. */
    public CrfTrainer setTolerance(double tolerance) {
        options.tolerance(tolerance);
        return this;
    }

    /** Whether training first gives the CRF a weight for each feature on the labelled paths, as it does by default. */
    public CrfTrainer setAddsWeights(boolean addsWeights) {
        this.addsWeights = addsWeights;
        return this;
    }

    /** Treats tokens with this label as unlabelled, so that sequences can be partly labelled; null for none. */
    public CrfTrainer setUnknownLabel(String label) {
        unknownLabel = label;
        return this;
    }

    /**
     * Ends a phase after {@code patience} steps in a row without a new best log-likelihood on {@code dev}, and keeps
     * the best step. Null turns that off, and so does a list without labels.
     */
    public CrfTrainer setEarlyStopping(InstanceList dev, int patience) {
        options.patience(patience);
        this.dev = dev;
        return this;
    }

    /**
     * Sets the threads and the callback for each pass over the data. Steps are for evaluators: the callback hears of none,
     * and if it declines, {@code train} throws {@link java.util.concurrent.CancellationException}.
     */
    public CrfTrainer setRunOptions(RunOptions run) {
        this.run = Objects.requireNonNull(run, "run");
        return this;
    }

    /** Takes up to this many supervised steps, with a new search. Returns whether training has finished. */
    @Override
    public boolean train(InstanceList labelled, int iterations) {
        return train(labelled, null, iterations);
    }

    /** The same, and then as many steps again with the entropy of {@code unlabelled}, unless that is null. */
    public boolean train(InstanceList labelled, InstanceList unlabelled, int iterations) {
        CrfTrainOptions chosen = options.maxIterations(iterations).build();
        stopReason = StopReason.ITERATION_LIMIT;
        Objects.requireNonNull(labelled, "labelled");
        if (addsWeights) {
            WeightSupport.add(crf, labelled, unknownLabel);
        }
        try (TrainingData data = new TrainingData(crf, labelled, unlabelled, dev, this::prepare);
                CrfModel model = data.standIn()) {
            // The passes hear of interrupts, so that one ends training as any other failure does.
            RunOptions steps = RunOptions.builder()
                    .threads(run.threads())
                    .interruptible(false)
                    .progress(progress -> data.deferringFailure(() -> follow(progress)) != null)
                    .build();
            try {
                stopReason = model.train(data, chosen, steps).stopReason();
            } finally {
                data.finish(model);
            }
        }
        return isFinishedTraining();
    }

    private CrfOptimizable prepare(CrfOptimizable objective) {
        return objective.setUnknownLabel(unknownLabel).setRunOptions(run);
    }

    /** When a step ends, the last pass has left that step's parameters in the CRF. */
    private Progress follow(Progress progress) {
        if (progress.objective().isPresent()) {
            iteration++;
            runEvaluators();
        }
        return progress;
    }

    /** Why the last phase stopped. */
    public StopReason getStopReason() {
        return stopReason;
    }

    /** Whether more steps would be of no use. {@link #getStopReason()} says why. */
    @Override
    public boolean isFinishedTraining() {
        return stopReason != StopReason.ITERATION_LIMIT && stopReason != StopReason.CANCELLED;
    }

    /** Steps completed, in all calls. */
    @Override
    public int getIteration() {
        return iteration;
    }

    @Override
    public CRF getTransducer() {
        return crf;
    }
}
