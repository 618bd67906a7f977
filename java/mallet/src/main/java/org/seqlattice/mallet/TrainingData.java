package org.seqlattice.mallet;

import cc.mallet.fst.CRF;
import cc.mallet.types.InstanceList;
import cc.mallet.types.SparseVector;
import java.util.Arrays;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.seqlattice.CrfBuilder;
import org.seqlattice.CrfEvaluation;
import org.seqlattice.CrfModel;
import org.seqlattice.ExternalCrfData;

/** Instance lists as the native training loop reads them. Each pass leaves its parameters in the CRF. */
final class TrainingData implements ExternalCrfData, AutoCloseable {
    private final CRF crf;
    private final InstanceList labelled;
    private final InstanceList unlabelled;
    private final UnaryOperator<CrfOptimizable> prepare;
    private final CrfOptimizable dev;
    private CrfOptimizable objective;
    private boolean hasEntropy;
    private Throwable failure;

    /** The last two lists may be null. */
    TrainingData(
            CRF crf,
            InstanceList labelled,
            InstanceList unlabelled,
            InstanceList dev,
            UnaryOperator<CrfOptimizable> prepare) {
        this.crf = crf;
        this.labelled = labelled;
        this.unlabelled = unlabelled;
        this.prepare = prepare;
        this.dev = dev == null ? null : prepare.apply(new CrfOptimizable(crf, dev, null, 0));
        objective = prepare.apply(new CrfOptimizable(crf, labelled, null, 0));
    }

    /** A model with the CRF's parameters and frozen sets, which is all that the loop reads. So any CRF has one. */
    CrfModel standIn() {
        double[] parameters = new double[objective.getNumParameters()];
        objective.getParameters(parameters);
        int[] sizes = Arrays.stream(crf.getWeights())
                .mapToInt(SparseVector::numLocations)
                .toArray();
        CrfBuilder builder =
                CrfModel.builder(crf.numStates(), 1, Arrays.stream(sizes).max().orElse(0));
        Arrays.stream(sizes)
                .forEach(size -> builder.addSet(IntStream.range(0, size).toArray()));
        CrfModel model = builder.addArc(0, 0, 0).build();
        model.setParameters(parameters);
        model.setFrozen(Mirror.frozenSets(crf));
        return model;
    }

    /** Gives null in place of an exception, so that the loop keeps its steps. {@link #finish} throws it. */
    <T> T deferringFailure(Supplier<T> call) {
        try {
            return call.get();
        } catch (RuntimeException | Error e) {
            failure = e;
            return null;
        }
    }

    /** Leaves the CRF with the parameters that the loop kept. */
    void finish(CrfModel model) {
        objective.setParameters(model.parameters());
        if (failure instanceof Error) {
            throw (Error) failure;
        } else if (failure != null) {
            throw (RuntimeException) failure;
        }
    }

    @Override
    public CrfEvaluation evaluate(double[] parameters, double entropyWeight, double[] gradient) {
        if (entropyWeight > 0 && !hasEntropy) {
            objective.close();
            objective = prepare.apply(new CrfOptimizable(crf, labelled, unlabelled, entropyWeight));
            hasEntropy = true;
        }
        objective.setParameters(parameters);
        return deferringFailure(() -> objective.evaluation(gradient));
    }

    @Override
    public CrfEvaluation evaluateDev(double[] parameters) {
        dev.setParameters(parameters);
        return deferringFailure(() -> dev.evaluation(null));
    }

    @Override
    public void addMagnitudes(double[] sums) {
        objective.addMagnitudes(sums);
    }

    @Override
    public boolean hasUnlabelled() {
        return unlabelled != null && !unlabelled.isEmpty();
    }

    @Override
    public boolean hasDev() {
        return dev != null;
    }

    @Override
    public void close() {
        objective.close();
        if (dev != null) {
            dev.close();
        }
    }
}
