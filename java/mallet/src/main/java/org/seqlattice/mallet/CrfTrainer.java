package org.seqlattice.mallet;

import cc.mallet.fst.CRF;
import cc.mallet.fst.TransducerTrainer;
import cc.mallet.optimize.Optimizer;
import cc.mallet.types.InstanceList;
import java.util.Objects;
import org.seqlattice.Prior;
import org.seqlattice.RunOptions;
import org.seqlattice.StopReason;

/**
 * Trains a CRF in place from its current parameters: by label likelihood, and then with entropy regularisation.
 * Evaluators run after each step. If a call throws, as it does when cancelled, the CRF keeps the completed steps.
 */
public final class CrfTrainer extends TransducerTrainer implements TransducerTrainer.ByOptimization {
    private final CRF crf;
    private double variance = 10;
    private double l1;
    private double entropyWeight = 0.001;
    private double tolerance = LbfgsOptimizer.TOLERANCE;
    private boolean addsWeights = true;
    private String unknownLabel;
    private InstanceList dev;
    private int patience;
    private RunOptions run = RunOptions.DEFAULT;

    private LbfgsOptimizer optimizer;
    private int iteration;
    private StopReason stopReason = StopReason.ITERATION_LIMIT;

    /** The CRF must have its states. */
    public CrfTrainer(CRF crf) {
        this.crf = Objects.requireNonNull(crf, "crf");
    }

    /** The default is 10; infinity is no prior. */
    public CrfTrainer setGaussianPriorVariance(double variance) {
        this.variance = variance;
        return this;
    }

    /** Takes this times each parameter's magnitude off the objective, which makes many of them exactly 0. */
    public CrfTrainer setL1(double l1) {
        this.l1 = l1;
        return this;
    }

    /** The default is 0.001. */
    public CrfTrainer setEntropyWeight(double entropyWeight) {
        this.entropyWeight = entropyWeight;
        return this;
    }

    /** A phase has converged when three steps in a row each gain less than this share of the objective. */
    public CrfTrainer setTolerance(double tolerance) {
        this.tolerance = tolerance;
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
     * the best step. Null turns that off.
     */
    public CrfTrainer setEarlyStopping(InstanceList dev, int patience) {
        if (patience < 1) {
            throw new IllegalArgumentException("patience is " + patience + "; it must be at least 1");
        }
        this.dev = dev;
        this.patience = patience;
        return this;
    }

    /** Sets the threads and the callback for each pass over the data. */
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
        stopReason = StopReason.ITERATION_LIMIT;
        if (addsWeights) {
            WeightSupport.add(crf, labelled, unknownLabel);
        }
        runPhase(labelled, null, iterations);
        if (unlabelled != null && entropyWeight != 0 && stopReason != StopReason.NO_DATA) {
            runPhase(labelled, unlabelled, iterations);
        }
        return isFinishedTraining();
    }

    private void runPhase(InstanceList labelled, InstanceList unlabelled, int iterations) {
        stopReason = StopReason.ITERATION_LIMIT;
        try (CrfOptimizable objective = prepare(new CrfOptimizable(crf, labelled, unlabelled, entropyWeight));
                CrfOptimizable held =
                        dev == null || dev.isEmpty() ? null : prepare(CrfOptimizable.likelihood(crf, dev, Prior.FLAT));
                LbfgsOptimizer search = new LbfgsOptimizer(objective, l1, Mirror.frozenParameters(crf), tolerance)) {
            optimizer = search.setRunOptions(run);
            if (!objective.setPrior(Prior.gaussian(variance)).hasUsableLabels()) {
                stopReason = StopReason.NO_DATA;
            } else {
                climb(search, held, iterations);
            }
        }
    }

    private CrfOptimizable prepare(CrfOptimizable objective) {
        return objective.setUnknownLabel(unknownLabel).setRunOptions(run);
    }

    private void climb(LbfgsOptimizer search, CrfOptimizable held, int iterations) {
        double best = held == null ? 0 : held.getValue();
        double[] kept = held == null ? null : new double[held.getNumParameters()];
        if (held != null) {
            held.getParameters(kept);
        }
        try {
            for (int step = 1, bestStep = 0; step <= iterations && stopReason == StopReason.ITERATION_LIMIT; step++) {
                search.optimize(1);
                stopReason = search.getStopReason();
                if (search.getIteration() < step) {
                    break;
                }
                iteration++;
                if (held != null && held.getValue() > best) {
                    best = held.getValue();
                    bestStep = step;
                    held.getParameters(kept);
                } else if (held != null && step - bestStep >= patience) {
                    stopReason = StopReason.DEV_STALLED;
                }
                runEvaluators();
            }
        } finally {
            if (held != null) {
                held.setParameters(kept);
            }
        }
    }

    /** Why the last phase stopped. */
    public StopReason getStopReason() {
        return stopReason;
    }

    /** Whether more steps would be of no use. {@link #getStopReason()} says why. */
    @Override
    public boolean isFinishedTraining() {
        return stopReason != StopReason.ITERATION_LIMIT;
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

    /** That of the last phase; null before the first. */
    @Override
    public Optimizer getOptimizer() {
        return optimizer;
    }
}
