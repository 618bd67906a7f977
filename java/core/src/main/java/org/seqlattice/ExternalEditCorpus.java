package org.seqlattice;

/**
 * Pairs that are not in one {@link EditCorpus}: on a cluster, say, or in more files than memory holds. Training calls
 * these on its own thread, with a model that is closed when they return.
 */
public interface ExternalEditCorpus {
    /** The merged {@link EditModel#expectedCounts} of every part, for the caller to close. */
    EditCounts expectedCounts(EditModel model);

    /** The sum of every part's {@link EditModel#logLikelihood}. */
    double logLikelihood(EditModel model);
}
