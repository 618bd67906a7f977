package org.seqlattice.mallet;

import cc.mallet.fst.CRF;
import cc.mallet.optimize.Optimizable;
import cc.mallet.types.InstanceList;
import java.util.BitSet;
import java.util.Objects;
import java.util.logging.Logger;
import org.seqlattice.CrfEvaluation;
import org.seqlattice.CrfObjective;
import org.seqlattice.Prior;
import org.seqlattice.RunOptions;

/**
 * log-likelihood(labelled) - entropyWeight * entropy(unlabelled) + prior, as a function of a CRF's parameters, for any
 * MALLET optimiser. Instances count by their weights.
 *
 * <p>Results are always current: each call compares the CRF and the data with what it last saw, and recomputes if
 * anything differs. A CRF whose states score in a way of their own gets the same results, at about MALLET's speed.
 */
public final class CrfOptimizable implements Optimizable.ByGradientValue, AutoCloseable {
    private static final Logger LOGGER = Logger.getLogger(CrfOptimizable.class.getName());

    private final CRF crf;
    private final Mirror mirror;
    private final Dataset labelled;
    private final Dataset unlabelled;
    private double entropyWeight;
    private Prior prior = Prior.FLAT;
    private RunOptions run = RunOptions.DEFAULT;

    private long revision;
    private long evaluatedRevision = -1;
    private double value;
    private double entropy;
    private int skipped;
    private double[] gradient = {};

    /** Either list may be null. There is no prior until one is set. */
    public CrfOptimizable(CRF crf, InstanceList labelled, InstanceList unlabelled, double entropyWeight) {
        this.crf = crf;
        mirror = new Mirror(crf);
        this.labelled = labelled == null ? null : new Dataset(labelled, true);
        this.unlabelled = unlabelled == null ? null : new Dataset(unlabelled, false);
        this.entropyWeight = entropyWeight;
    }

    /** The log-likelihood of the labels, with a prior. */
    public static CrfOptimizable likelihood(CRF crf, InstanceList labelled, Prior prior) {
        return new CrfOptimizable(crf, Objects.requireNonNull(labelled, "labelled"), null, 0).setPrior(prior);
    }

    /** Minus a multiple of the entropy, as a term to add to other objectives. */
    public static CrfOptimizable entropy(CRF crf, InstanceList unlabelled, double entropyWeight) {
        return new CrfOptimizable(crf, null, Objects.requireNonNull(unlabelled, "unlabelled"), entropyWeight);
    }

    /** Sets the prior, which covers frozen weights in the value but not in the gradient. */
    public CrfOptimizable setPrior(Prior prior) {
        revision += prior.equals(this.prior) ? 0 : 1;
        this.prior = prior;
        return this;
    }

    /** Sets how much the entropy counts. */
    public CrfOptimizable setEntropyWeight(double entropyWeight) {
        revision += entropyWeight == this.entropyWeight ? 0 : 1;
        this.entropyWeight = entropyWeight;
        return this;
    }

    /** Treats tokens with this label as unlabelled, so that sequences can be partly labelled; null for none. */
    public CrfOptimizable setUnknownLabel(String label) {
        if (labelled != null) {
            labelled.setUnknownLabel(label);
        }
        return this;
    }

    /** Sets the threads and the callback for each evaluation. */
    public CrfOptimizable setRunOptions(RunOptions run) {
        this.run = Objects.requireNonNull(run, "run");
        return this;
    }

    /** A number that changes whenever the CRF, the data or the settings may have. It evaluates nothing. */
    public long revision() {
        // Counted first, so that a failure halfway cannot hide a change that was already taken in.
        revision++;
        boolean changed = mirror.refresh();
        changed |= labelled != null && labelled.refresh(mirror);
        changed |= unlabelled != null && unlabelled.refresh(mirror);
        return changed ? revision : --revision;
    }

    private void evaluate() {
        if (revision() == evaluatedRevision) {
            return;
        }
        double[] parameters = mirror.parameters();
        gradient = gradient.length == parameters.length ? gradient : new double[parameters.length];
        int skippedBefore = skipped;
        if (mirror.model() == null) {
            evaluateByIncrements(parameters);
        } else {
            CrfObjective objective = CrfObjective.EMPTY
                    .withPrior(prior)
                    .withLikelihood(labelled == null ? null : labelled.corpus())
                    .withEntropy(unlabelled == null ? null : unlabelled.corpus(), entropyWeight);
            CrfEvaluation found = mirror.model().evaluate(objective, parameters, gradient, run);
            value = found.value();
            entropy = found.entropy();
            skipped = (int) found.skipped();
        }
        if (skipped > 0 && skipped != skippedBefore) {
            LOGGER.warning(skipped + " of " + labelled.instances.size()
                    + " instances have labels that no path of the CRF has; they are left out");
        }
        evaluatedRevision = revision;
    }

    private void evaluateByIncrements(double[] parameters) {
        CRF.Factors sums = new CRF.Factors(crf);
        BitSet impossible = new BitSet();
        value = labelled == null
                ? 0
                : Increments.addLikelihood(crf, labelled, sums.new Incrementor(), true, impossible);
        entropy = unlabelled == null
                ? 0
                : Increments.addEntropy(crf, unlabelled.instances, sums.new Incrementor(), -entropyWeight);
        skipped = impossible.cardinality();
        sums.getParameters(gradient);
        value += addPrior(crf, prior, gradient) - entropyWeight * entropy;
    }

    /**
     * Adds a prior's gradient to a flat one, clears that for frozen and infinite parameters, and returns its value.
     *
     * <p><b>Internal.</b> It is public only for seqlattice's other jars, and may change in any release.
     */
    public static double addPrior(CRF crf, Prior prior, double[] gradient) {
        double[] parameters = new double[gradient.length];
        Mirror.read(crf.getParameters(), parameters);
        double value = prior.apply(parameters, gradient);
        Mirror.frozenParameters(crf).stream().forEach(index -> gradient[index] = 0);
        return value;
    }

    @Override
    public double getValue() {
        evaluate();
        return value;
    }

    @Override
    public void getValueGradient(double[] buffer) {
        getValueAndGradient(buffer);
    }

    /** Both at once, which saves one look at the data. */
    public double getValueAndGradient(double[] buffer) {
        evaluate();
        System.arraycopy(gradient, 0, buffer, 0, gradient.length);
        return value;
    }

    /** Of the unlabelled instances, in nats, before the entropy weight. */
    public double getEntropy() {
        evaluate();
        return entropy;
    }

    /** How many labelled instances have no possible path. They are left out of the value and the gradient. */
    public int getSkipped() {
        evaluate();
        return skipped;
    }

    /** The value and its parts, for an objective without a prior. Copies out the gradient, unless that is null. */
    CrfEvaluation evaluation(double[] buffer) {
        double found = buffer == null ? getValue() : getValueAndGradient(buffer);
        return CrfEvaluation.of(found, found + entropyWeight * entropy, entropy, skipped, labelled.countWithLabels());
    }

    /** Those of the labelled instances, unless the CRF scores in a way of its own. */
    void addMagnitudes(double[] sums) {
        revision();
        if (mirror.model() != null) {
            labelled.corpus().addMagnitudes(sums);
        }
    }

    @Override
    public int getNumParameters() {
        return crf.getParameters().getNumFactors();
    }

    @Override
    public void getParameters(double[] buffer) {
        Mirror.read(crf.getParameters(), buffer);
    }

    @Override
    public double getParameter(int index) {
        return crf.getParameters().getParameter(index);
    }

    @Override
    public void setParameters(double[] parameters) {
        Mirror.write(crf.getParameters(), parameters);
        crf.weightsValueChanged();
    }

    @Override
    public void setParameter(int index, double value) {
        crf.getParameters().setParameter(index, value);
        crf.weightsValueChanged();
    }

    /** Frees the native copies at once. Using the objective again makes new ones. */
    @Override
    public void close() {
        for (Dataset data : new Dataset[] {labelled, unlabelled}) {
            if (data != null) {
                data.close();
            }
        }
        mirror.close();
    }
}
