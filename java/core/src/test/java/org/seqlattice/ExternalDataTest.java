package org.seqlattice;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.seqlattice.Assert.fails;

import org.junit.jupiter.api.Test;

class ExternalDataTest {
    private static final RunOptions RUN = RunOptions.DEFAULT;

    /** A corpus whose E-step fails once it has run this many times. */
    private static ExternalEditCorpus external(EditCorpus corpus, int steps) {
        return new ExternalEditCorpus() {
            private int taken;

            @Override
            public EditCounts expectedCounts(EditModel model) {
                if (taken++ == steps) {
                    throw new UnsupportedOperationException("the disk is gone");
                }
                return model.expectedCounts(corpus);
            }

            @Override
            public double logLikelihood(EditModel model) {
                return model.logLikelihood(corpus);
            }
        };
    }

    @Test
    void externalPairsTrainAsACorpusDoesAndTheirFailureChangesNothing() {
        EditTrainOptions options = EditTrainOptions.DEFAULT;
        try (EditModel local = EditModel.create();
                EditModel model = local.copy();
                EditCorpus pairs = local.corpus(Sequences.of("philip", "sophia"), Sequences.of("filip", "sofia"));
                EditCorpus dev = local.corpus(Sequences.of("ralph"), Sequences.of("ralf"))) {
            fails(
                    UnsupportedOperationException.class,
                    "disk",
                    () -> model.train(external(pairs, 2), null, options, RUN));
            assertArrayEquals(local.toBytes(), model.toBytes());
            assertEquals(
                    local.train(pairs, dev, options, RUN).toString(),
                    model.train(external(pairs, -1), external(dev, -1), options, RUN)
                            .toString());
            assertEquals(local.logProb("stephen", "stefen"), model.logProb("stephen", "stefen"), 1e-12);
        }
    }

    @Test
    void externalSequencesTrainAsCorporaDo() {
        CrfSequences sentences = CrfSequences.builder()
                .add(new String[][] {{"the"}, {"dog"}, {"runs"}}, new String[] {"D", "N", "V"})
                .add(new String[][] {{"runs"}, {"end"}}, new double[][] {{1}, {900}}, new String[] {"N", "V"}, 1)
                .build();
        CrfTrainOptions options =
                CrfTrainOptions.builder().entropyWeight(0.1).maxIterations(4).build();
        try (CrfModel local = CrfModel.firstOrder(sentences, CrfModel.Support.ALL);
                CrfModel model = local.copy();
                CrfCorpus corpus = local.corpus(sentences)) {
            CrfObjective likelihood = CrfObjective.EMPTY.withLikelihood(corpus);
            ExternalCrfData data = new ExternalCrfData() {
                @Override
                public CrfEvaluation evaluate(double[] parameters, double entropyWeight, double[] gradient) {
                    return model.evaluate(likelihood.withEntropy(corpus, entropyWeight), parameters, gradient, RUN);
                }

                @Override
                public void addMagnitudes(double[] sums) {
                    corpus.addMagnitudes(sums);
                }

                @Override
                public boolean hasUnlabelled() {
                    return true;
                }

                @Override
                public boolean hasDev() {
                    return true;
                }

                @Override
                public CrfEvaluation evaluateDev(double[] parameters) {
                    return model.evaluate(likelihood, parameters, null, RUN);
                }
            };
            CrfTrainReport expected = local.train(corpus, corpus, corpus, options, RUN);
            CrfTrainReport found = model.train(data, options, RUN);
            assertEquals(8, found.iterations());
            assertEquals(expected.keptIteration(), found.keptIteration());
            assertEquals(expected.objective(), found.objective(), 1e-12);
            assertArrayEquals(local.parameters(), model.parameters(), 1e-12);
        }
    }
}
