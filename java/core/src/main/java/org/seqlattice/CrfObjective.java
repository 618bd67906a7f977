package org.seqlattice;

import java.util.Objects;

/**
 * log-likelihood(labelled) - entropyWeight * entropy(unlabelled) + prior. Sequences count by their weights. Immutable.
 */
public final class CrfObjective {
    /** No terms at all. */
    public static final CrfObjective EMPTY = new CrfObjective(null, null, 0, Prior.FLAT);

    final CrfCorpus labelled;
    final CrfCorpus unlabelled;
    final double entropyWeight;
    final Prior prior;

    private CrfObjective(CrfCorpus labelled, CrfCorpus unlabelled, double entropyWeight, Prior prior) {
        this.labelled = labelled;
        this.unlabelled = unlabelled;
        this.entropyWeight = entropyWeight;
        this.prior = prior;
    }

    /** This with the log-likelihood of a corpus, whose labels may be partial; null for none. */
    public CrfObjective withLikelihood(CrfCorpus labelled) {
        return new CrfObjective(labelled, unlabelled, entropyWeight, prior);
    }

    /** This less a multiple of the entropy of a corpus, whose labels are ignored; null for none. */
    public CrfObjective withEntropy(CrfCorpus unlabelled, double entropyWeight) {
        return new CrfObjective(labelled, unlabelled, entropyWeight, prior);
    }

    /** This with a prior. */
    public CrfObjective withPrior(Prior prior) {
        return new CrfObjective(labelled, unlabelled, entropyWeight, Objects.requireNonNull(prior, "prior"));
    }
}
