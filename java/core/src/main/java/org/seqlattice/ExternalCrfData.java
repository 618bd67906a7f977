package org.seqlattice;

/**
 * Training sequences that are not in one {@link CrfCorpus} each: on a cluster, say. Training calls these on its own
 * thread. Each result is the {@link CrfEvaluation#plus sum} of every part's {@link CrfModel#evaluate}, with no prior. A
 * null result cancels, as a {@link ProgressCallback} can: training ends, and keeps its completed steps.
 */
public interface ExternalCrfData {
    /**
     * The log-likelihood of the labelled sequences, less {@code entropyWeight} times the entropy of the unlabelled ones.
     *
     * @param entropyWeight 0 while the unlabelled sequences need not be read
     * @param gradient comes as zeros, and gets the value's gradient
     */
    CrfEvaluation evaluate(double[] parameters, double entropyWeight, double[] gradient);

    /**
     * Adds every labelled part's {@link CrfCorpus#addMagnitudes magnitudes}, once, before the first pass. If all values
     * of features are near 1, it need do nothing.
     */
    void addMagnitudes(double[] sums);

    /** Whether there are unlabelled sequences. */
    boolean hasUnlabelled();

    /** Whether there is dev data. */
    boolean hasDev();

    /** The log-likelihood of the dev data. It is called only if there is some. */
    CrfEvaluation evaluateDev(double[] parameters);
}
