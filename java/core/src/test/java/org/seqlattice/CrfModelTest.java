package org.seqlattice;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.seqlattice.Assert.fails;
import static org.seqlattice.Assert.refused;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CrfModelTest {
    private static final RunOptions RUN = RunOptions.DEFAULT;
    private static final CrfSequences DATA = CrfSequences.builder()
            .add(tokens("the", "caf\u00e9"), new String[] {"DET", "😀"})
            .add(tokens("a", "dog\0"), new String[] {"DET", "😀"})
            .add(tokens())
            .add(tokens("the", "dog\0"), new double[][] {{2}, {0.5}}, new String[] {"DET", null}, 3)
            .build();

    private static String[][] tokens(String... words) {
        return Arrays.stream(words).map(word -> new String[] {word}).toArray(String[][]::new);
    }

    @Test
    void trainsFromNamesAndTagsAfterLoading(@TempDir Path folder) throws Exception {
        try (CrfModel model = CrfModel.firstOrder(DATA, CrfModel.Support.SEEN);
                CrfCorpus corpus = model.corpus(DATA)) {
            CrfTrainReport report = model.train(
                    corpus,
                    corpus,
                    null,
                    CrfTrainOptions.builder().entropyWeight(0.01).build(),
                    RUN);
            assertEquals(StopReason.CONVERGED, report.stopReason());
            CrfObjective objective = CrfObjective.EMPTY
                    .withLikelihood(corpus)
                    .withEntropy(corpus, 0.01)
                    .withPrior(Prior.gaussian(10));
            assertEquals(
                    report.objective(),
                    model.evaluate(objective, null, null, RUN).value());
            model.save(folder.resolve("model"));
        }
        try (CrfModel model = CrfModel.load(folder.resolve("model"));
                CrfCorpus pool = model.corpus(CrfSequences.builder()
                        .add(tokens("new"))
                        .add(tokens("a", "cafe\u0301"))
                        .build())) {
            assertEquals(
                    Arrays.asList("😀", "dog\0", 1),
                    Arrays.asList(model.labelName(1), model.featureName(3), model.findLabel("😀")));
            assertNull(model.labelName(2));
            assertArrayEquals(new int[][] {{0}, {0, 1}}, model.tag(pool, RUN));
            List<Labelling> all = model.nBest(pool, 1, 10, RUN);
            assertArrayEquals(new int[] {0, 1}, all.get(0).labels());
            double entropy = all.stream()
                    .mapToDouble(result -> -Math.exp(result.logProb()) * result.logProb())
                    .sum();
            assertEquals(entropy, model.sequenceEntropies(pool, RUN)[1], 1e-12);
            assertArrayEquals(
                    new double[] {entropy, model.tokenEntropies(pool, RUN)[1][1]},
                    model.spanEntropies(pool, 2, RUN)[1],
                    1e-12);
            double last = all.stream()
                    .filter(result -> result.labels()[1] == 1)
                    .mapToDouble(result -> Math.exp(result.logProb()))
                    .sum();
            assertEquals(last, model.marginals(pool, RUN)[1][3], 1e-12);
        }
    }

    @Test
    void anyStructureHasItsGradientAndFrozenSets() {
        CrfBuilder builder = CrfModel.builder(1, 2, 1);
        builder.addArc(0, 0, 0).addArc(0, 0, 1, builder.addDenseSet());
        int[] one = {1};
        try (CrfModel model = builder.build();
                CrfCorpus corpus =
                        model.corpus(CrfSequences.ofNumbers(one, one, new int[] {0}, new double[] {3}, one, null))) {
            double[] gradient = new double[4];
            CrfObjective objective = CrfObjective.EMPTY.withLikelihood(corpus);
            assertEquals(
                    Math.log(0.75),
                    model.evaluate(objective, new double[] {0, 0, 0, Math.log(3) / 3}, gradient, RUN)
                            .value(),
                    1e-12);
            assertArrayEquals(new double[] {0, 0, 0.25, 0.75}, gradient, 1e-12);
            model.setFrozen(BitSet.valueOf(new long[] {1}));
            model.evaluate(objective, null, gradient, RUN);
            assertArrayEquals(new double[4], gradient, 1e-12);
            refused("gradient has 3 values", () -> model.evaluate(objective, null, new double[3], RUN));
            refused("no set 1", () -> model.setFrozen(BitSet.valueOf(new long[] {2})));
        }
    }

    @Test
    void aCallbackCancelsOrAbortsTraining() {
        try (CrfModel model = CrfModel.firstOrder(DATA, CrfModel.Support.ALL);
                CrfCorpus corpus = model.corpus(DATA)) {
            double[] start = model.parameters();
            RunOptions failing = RunOptions.builder()
                    .progress(progress -> 1 / (2 - progress.iteration()) >= 0)
                    .build();
            fails(
                    ArithmeticException.class,
                    "zero",
                    () -> model.train(corpus, null, null, CrfTrainOptions.DEFAULT, failing));
            assertArrayEquals(start, model.parameters());
            RunOptions cancelling = RunOptions.builder()
                    .progress(progress -> progress.iteration() < 2)
                    .build();
            CrfTrainReport report = model.train(corpus, null, corpus, CrfTrainOptions.DEFAULT, cancelling);
            assertEquals(
                    Arrays.asList(StopReason.CANCELLED, 2), Arrays.asList(report.stopReason(), report.keptIteration()));
            assertTrue(report.devLogLikelihood().isPresent());
        }
    }

    @Test
    void featuresMayBeHashes() {
        int[] labels = {0, 1};
        CrfSequences hashed = CrfSequences.ofNumbers(
                new int[] {2}, new int[] {1, 1}, new int[] {-2, Integer.MAX_VALUE}, null, labels, null);
        try (CrfModel model = CrfModel.firstOrder(hashed, CrfModel.Support.ALL);
                CrfCorpus corpus = model.corpus(hashed)) {
            model.train(corpus);
            assertArrayEquals(labels, model.tag(corpus)[0]);
            assertEquals((1L << 32) - 1, model.featureCount());
        }
    }

    @Test
    void badInputIsNamed() {
        refused("labels has 1 items", () -> CrfSequences.builder().add(tokens("a", "b"), new String[] {"X"}));
        CrfSequences broken = CrfSequences.builder()
                .add(tokens("\ud83d", "\ude00"), new String[] {"X", "Y"})
                .build();
        refused("surrogate", () -> CrfModel.firstOrder(broken, CrfModel.Support.SEEN));
        String name = "\u00e9\u4e2d\ud83d\ude00";
        refused(name + "\" twice", () -> CrfModel.builder(1, 2, 0)
                .addArc(0, 0, 0)
                .labelNames(name, name)
                .build());
        refused("names state 1", () -> CrfModel.builder(1, 1, 0).addArc(0, 1, 0).build());
        refused("variance", () -> Prior.gaussian(-1).apply(new double[1], null));
    }
}
