package cc.mallet.fst.semi_supervised;

import cc.mallet.fst.CRF;
import cc.mallet.fst.Transducer;
import cc.mallet.fst.TransducerTrainer;
import cc.mallet.optimize.Optimizer;
import cc.mallet.types.InstanceList;
import cc.mallet.util.MalletLogger;
import java.util.Arrays;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.seqlattice.Prior;
import org.seqlattice.RunOptions;
import org.seqlattice.StopReason;
import org.seqlattice.mallet.CrfOptimizable;
import org.seqlattice.mallet.LbfgsOptimizer;

/**
 * Trains a CRF by label likelihood, and then with entropy regularisation: a native drop-in for MALLET's class.
 * Exceptions reach the caller, and only convergence is reported as convergence.
 */
public class CRFTrainerByEntropyRegularization extends TransducerTrainer implements TransducerTrainer.ByOptimization {
    private static final Logger LOGGER = MalletLogger.getLogger(CRFTrainerByEntropyRegularization.class.getName());

    private final CRF crf;
    private double variance = 1;
    private double entropyWeight = 1;
    private int iteration;
    private boolean converged;
    private LbfgsOptimizer optimizer;

    /** The variance and the entropy weight start at 1, as in MALLET. */
    public CRFTrainerByEntropyRegularization(CRF crf) {
        this.crf = crf;
    }

    public void setGaussianPriorVariance(double variance) {
        this.variance = variance;
    }

    public void setEntropyWeight(double gamma) {
        entropyWeight = gamma;
    }

    @Override
    public int getIteration() {
        return iteration;
    }

    @Override
    public Transducer getTransducer() {
        return crf;
    }

    @Override
    public boolean isFinishedTraining() {
        return converged;
    }

    @Override
    public Optimizer getOptimizer() {
        return optimizer;
    }

    /** Always throws, as this trainer needs unlabelled data too. */
    @Override
    public boolean train(InstanceList trainingSet, int numIterations) {
        throw new UnsupportedOperationException(
                "this trainer needs unlabelled data; call train(labeled, unlabeled, numIterations)");
    }

    /**
     * The first call starts with up to {@code numIterations} supervised iterations. Every call then takes up to twice
     * as many with the entropy, as MALLET does. A CRF without any feature weights first gets those of the labelled data.
     *
     * @return whether training has converged
     */
    public boolean train(InstanceList labeled, InstanceList unlabeled, int numIterations) {
        converged = false;
        if (Arrays.stream(crf.getWeights()).allMatch(set -> set.numLocations() == 0)) {
            crf.setWeightsDimensionAsIn(labeled, false);
        }
        if (iteration == 0) {
            runPhase(labeled, null, numIterations, 1);
            iteration = 0;
        }
        converged = runPhase(labeled, unlabeled, numIterations, 2);
        return converged;
    }

    private boolean runPhase(InstanceList labeled, InstanceList unlabeled, int iterations, int rounds) {
        try (CrfOptimizable objective = new CrfOptimizable(crf, labeled, unlabeled, entropyWeight);
                LbfgsOptimizer search = new LbfgsOptimizer(objective)) {
            objective
                    .setPrior(Prior.gaussian(variance))
                    .setRunOptions(RunOptions.builder().interruptible(false).build());
            optimizer = search;
            boolean finished = false;
            for (long done = 0; done < (long) rounds * iterations && !finished; done++) {
                // The first iteration of each of MALLET's rounds takes two steps.
                finished = search.optimize(done % iterations == 0 ? 2 : 1);
                iteration++;
                runEvaluators();
            }
            StopReason reason = search.getStopReason();
            LOGGER.log(
                    reason == StopReason.LINE_SEARCH_FAILED ? Level.WARNING : Level.INFO,
                    (unlabeled == null ? "Supervised" : "Entropy-regularised") + " training stopped: " + reason);
            return search.isConverged();
        }
    }
}
