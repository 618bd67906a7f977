package org.seqlattice.spark;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.seqlattice.spark.Cluster.assertClose;
import static org.seqlattice.spark.Cluster.context;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.seqlattice.CrfCorpus;
import org.seqlattice.CrfEvaluation;
import org.seqlattice.CrfModel;
import org.seqlattice.CrfObjective;
import org.seqlattice.CrfSequences;
import org.seqlattice.CrfTrainOptions;
import org.seqlattice.CrfTrainReport;
import org.seqlattice.Internals;
import org.seqlattice.Prior;
import org.seqlattice.RunOptions;
import org.seqlattice.StopReason;

class CrfTrainingTest {
    private static final List<TokenSequence> LABELLED = sequences(120, 1);
    private static final List<TokenSequence> UNLABELLED = sequences(80, 2);

    /** Later sequences have labels and features that earlier ones lack. Some tokens have no label, or no features. */
    private static List<TokenSequence> sequences(int count, long seed) {
        Random random = new Random(seed);
        List<TokenSequence> sequences = new ArrayList<>();
        for (int k = 0; k < count; k++) {
            String[][] features = new String[1 + random.nextInt(8)][];
            String[] labels = new String[features.length];
            for (int token = 0; token < labels.length; token++) {
                int label = random.nextInt(2 + 3 * k / count);
                labels[token] = random.nextInt(10) == 0 ? null : "L" + label;
                String[] all = {"hint" + (label + random.nextInt(2)), "word" + random.nextInt(5 + k)};
                features[token] = random.nextInt(10) == 0 ? new String[0] : all;
            }
            sequences.add(TokenSequence.of(features, null, labels, 0.5 + k % 3));
        }
        return sequences;
    }

    private static CrfSequences packed(List<TokenSequence> sequences) {
        CrfSequences.Builder builder = CrfSequences.builder();
        sequences.forEach(one -> builder.add(one.features, one.values, one.labels, one.weight));
        return builder.build();
    }

    private static CrfCorpus whole(CrfModel model, List<TokenSequence> sequences) {
        return sequences == null ? null : model.corpus(packed(sequences));
    }

    private static SparkCrfCorpus spread(List<TokenSequence> sequences, int partitions) {
        return sequences == null ? null : SparkCrfCorpus.of(context().parallelize(sequences, partitions));
    }

    private static CrfModel untrained() {
        return CrfModel.firstOrder(packed(LABELLED), CrfModel.Support.SEEN);
    }

    @Test
    void theFirstOrderModelIsThatOfOneMachine() {
        for (CrfModel.Support support : CrfModel.Support.values()) {
            try (CrfModel expected = CrfModel.firstOrder(packed(LABELLED), support);
                    CrfModel found = SparkCrfTrainer.firstOrder(context().parallelize(LABELLED, 5), support)) {
                assertArrayEquals(expected.toBytes(), found.toBytes());
            }
        }
    }

    @Test
    void theValueAndGradientAreThoseOfOneMachine() {
        List<TokenSequence> labelled = new ArrayList<>(LABELLED);
        labelled.add(TokenSequence.of(new String[][] {{"hint0"}}, new String[] {"no such label"}));
        Prior prior = Prior.gaussian(2);
        try (CrfModel model = untrained();
                CrfCorpus known = whole(model, labelled);
                CrfCorpus pool = whole(model, UNLABELLED);
                SparkCrfCorpus spreadKnown = spread(labelled, Tree.FAN_IN);
                SparkCrfCorpus spreadPool = SparkCrfCorpus.ofBatches(context()
                        .parallelize(
                                Arrays.asList(packed(UNLABELLED.subList(0, 30)), packed(UNLABELLED.subList(30, 80))),
                                3));
                SparkCrfObjective objective = new SparkCrfObjective(model, spreadKnown, spreadPool, 0.3, prior)) {
            Random random = new Random(3);
            double[] point = Arrays.stream(model.parameters())
                    .map(parameter -> parameter + random.nextGaussian())
                    .toArray();
            double[] gradient = new double[point.length];
            CrfEvaluation expected = model.evaluate(
                    CrfObjective.EMPTY
                            .withLikelihood(known)
                            .withEntropy(pool, 0.3)
                            .withPrior(prior),
                    point,
                    gradient,
                    RunOptions.DEFAULT);
            double[] foundGradient = new double[point.length];
            CrfEvaluation found = objective.evaluate(point, foundGradient);
            assertClose(expected.value(), found.value());
            assertClose(expected.logLikelihood(), found.logLikelihood());
            assertClose(expected.entropy(), found.entropy());
            assertEquals(1, found.skipped());
            assertArrayEquals(gradient, foundGradient, 1e-9);
            objective.evaluate(point, gradient);
            assertArrayEquals(foundGradient, gradient);
        }
    }

    private static StopReason assertTrainsAlike(
            CrfModel start,
            List<TokenSequence> labelled,
            List<TokenSequence> unlabelled,
            List<TokenSequence> dev,
            CrfTrainOptions.Builder builder) {
        CrfTrainOptions options = builder.build();
        try (CrfModel local = start.copy();
                CrfCorpus known = whole(local, labelled);
                CrfCorpus pool = whole(local, unlabelled);
                CrfCorpus held = whole(local, dev);
                SparkCrfCorpus spreadKnown = spread(labelled, 2);
                SparkCrfCorpus spreadPool = spread(unlabelled, 2);
                SparkCrfCorpus spreadHeld = spread(dev, 2);
                CrfModel model = start.copy()) {
            CrfTrainReport found =
                    SparkCrfTrainer.train(model, spreadKnown, spreadPool, spreadHeld, options, RunOptions.DEFAULT);
            CrfTrainReport expected = local.train(known, pool, held, options, RunOptions.DEFAULT);
            assertEquals(expected.stopReason(), found.stopReason());
            assertEquals(expected.iterations(), found.iterations());
            assertEquals(expected.keptIteration(), found.keptIteration());
            assertClose(expected.objective(), found.objective());
            assertClose(
                    expected.devLogLikelihood().orElse(1),
                    found.devLogLikelihood().orElse(1));
            assertArrayEquals(local.parameters(), model.parameters(), 1e-9);
            return found.stopReason();
        }
    }

    @Test
    void trainingEqualsOneMachineAndLeavesNoHandle() {
        int onDriver = Internals.liveHandles();
        List<TokenSequence> none = Collections.emptyList();
        try (CrfModel model = untrained()) {
            assertEquals(
                    StopReason.ITERATION_LIMIT,
                    assertTrainsAlike(
                            model,
                            LABELLED,
                            UNLABELLED,
                            none,
                            CrfTrainOptions.builder().entropyWeight(0.2).maxIterations(5)));
            assertEquals(
                    StopReason.CONVERGED,
                    assertTrainsAlike(
                            model,
                            LABELLED,
                            none,
                            null,
                            CrfTrainOptions.builder().tolerance(0.05)));
            assertEquals(
                    StopReason.DEV_STALLED,
                    assertTrainsAlike(
                            model,
                            LABELLED,
                            null,
                            UNLABELLED,
                            CrfTrainOptions.builder().patience(1)));
            assertEquals(
                    StopReason.NO_DATA, assertTrainsAlike(model, none, UNLABELLED, null, CrfTrainOptions.builder()));
        }
        assertEquals(onDriver, Internals.liveHandles());
        Cluster.awaitExecutorHandles(0);
    }

    @Test
    void aPartitionWithoutLabelsAndLargeValuesTrainAsOnOneMachine() {
        List<TokenSequence> mixed = new ArrayList<>(LABELLED);
        mixed.set(0, TokenSequence.of(new String[][] {{"word0"}}, new double[][] {{1e4}}, new String[] {"L0"}, 1));
        LABELLED.forEach(one -> mixed.add(TokenSequence.of(one.features, null)));
        try (CrfModel model = untrained()) {
            assertTrainsAlike(
                    model, mixed, null, null, CrfTrainOptions.builder().maxIterations(3));
        }
    }

    @Test
    void anErrorNamesItsPartition() {
        List<TokenSequence> bad = Arrays.asList(
                LABELLED.get(0), TokenSequence.of(new String[][] {{"word0"}}, null, new String[] {"L0"}, -1));
        try (CrfModel model = untrained();
                SparkCrfCorpus corpus = spread(bad, 2)) {
            String message = assertThrows(Exception.class, () -> SparkCrfTrainer.train(model, corpus))
                    .getMessage();
            assertTrue(message.contains("partition 1, counting from item 0: weights[0]"), message);
        }
    }

    @Test
    void l1LeavesFrozenSetsAlone() {
        try (CrfModel model = untrained()) {
            model.setParameters(Arrays.stream(model.parameters())
                    .map(parameter -> parameter + 0.25)
                    .toArray());
            model.setFrozen(BitSet.valueOf(new byte[] {2}));
            assertTrainsAlike(
                    model,
                    LABELLED,
                    null,
                    null,
                    CrfTrainOptions.builder().l1(0.5).maxIterations(5));
        }
    }
}
