package org.seqlattice;

/** What the native training loop calls. Each method takes over the model that it is given. */
final class EditCallback {
    private final ExternalEditCorpus corpus;

    EditCallback(ExternalEditCorpus corpus) {
        this.corpus = corpus;
    }

    long expectedCounts(long address) {
        try (EditModel model = new EditModel(address);
                EditCounts counts = corpus.expectedCounts(model)) {
            return counts.unownedCopy();
        }
    }

    double logLikelihood(long address) {
        try (EditModel model = new EditModel(address)) {
            double found = corpus.logLikelihood(model);
            if (Double.isNaN(found)) {
                throw new IllegalArgumentException("an external corpus's log-likelihood is NaN");
            }
            return found;
        }
    }
}
