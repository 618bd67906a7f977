package org.seqlattice.mallet;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import cc.mallet.fst.CRF;
import cc.mallet.fst.SumLatticeDefault;
import cc.mallet.fst.TransducerEvaluator;
import cc.mallet.fst.TransducerTrainer;
import cc.mallet.optimize.Optimizable;
import cc.mallet.types.FeatureVectorSequence;
import cc.mallet.types.InstanceList;
import cc.mallet.types.LabelSequence;
import cc.mallet.types.Sequence;
import java.io.ByteArrayOutputStream;
import java.io.ObjectOutputStream;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.seqlattice.CrfCorpus;
import org.seqlattice.CrfModel;
import org.seqlattice.CrfSequences;
import org.seqlattice.Prior;
import org.seqlattice.RunOptions;
import org.seqlattice.StopReason;
import org.seqlattice.mallet.Samples.Shape;

class TrainingAndTaggingTest {
    private final Samples samples = new Samples(15);
    private final InstanceList data = samples.data;

    @ParameterizedTest
    @EnumSource(names = {"PER_LABEL", "SECOND_ORDER", "OWN_SCORES"})
    void aFreshCrfIsTrainedToAStationaryPoint(Shape shape) {
        CRF crf = samples.fresh(shape);
        InstanceList pool = samples.list(10);
        CrfTrainer trainer = new CrfTrainer(crf)
                .setGaussianPriorVariance(1)
                .setEntropyWeight(0.3)
                .setTolerance(1e-13);
        assertTrue(trainer.train(data, pool, 500));
        assertEquals(StopReason.CONVERGED, trainer.getStopReason());
        assertTrue(Arrays.stream(crf.getWeights()).anyMatch(set -> set.numLocations() > 0));
        double[] gradient = Samples.parameters(crf);
        new CrfOptimizable(crf, data, pool, 0.3).setPrior(Prior.gaussian(1)).getValueGradient(gradient);
        assertArrayEquals(new double[gradient.length], gradient, 1e-4);
    }

    @Test
    void aTrainedCrfNeedsNoneOfOurClassesToOpen() throws Exception {
        CRF crf = samples.fresh(Shape.PER_ARC);
        new CrfTrainer(crf).setL1(0.5).train(data, 50);
        assertTrue(Arrays.stream(Samples.parameters(crf))
                        .filter(weight -> weight == 0)
                        .count()
                > 20);
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
            out.writeObject(crf);
        }
        assertFalse(bytes.toString("ISO-8859-1").contains("seqlattice"));
    }

    @Test
    void partlyLabelledSequencesGetWeightsAndTrain() {
        CRF crf = samples.fresh(Shape.PER_LABEL);
        int unknown = samples.labels.lookupIndex("?");
        data.forEach(instance -> ((LabelSequence) instance.getTarget()).getFeatures()[0] = unknown);
        CrfTrainer trainer = new CrfTrainer(crf);
        trainer.train(data, 100);
        assertEquals(StopReason.NO_DATA, trainer.getStopReason());
        trainer.setUnknownLabel("?").train(data, 500);
        assertEquals(StopReason.CONVERGED, trainer.getStopReason());
        assertTrue(crf.getWeights("I").value(2) > 0.5);
        assertEquals(Double.NEGATIVE_INFINITY, crf.getState("I").getInitialWeight());
    }

    @Test
    void earlyStoppingKeepsTheBestStep() {
        InstanceList dev = samples.list(30);
        CRF crf = samples.fresh(Shape.PER_ARC);
        CrfTrainer trainer = new CrfTrainer(crf).setGaussianPriorVariance(1e6).setEarlyStopping(dev, 3);
        trainer.train(data, 500);
        assertEquals(StopReason.DEV_STALLED, trainer.getStopReason());
        CRF twin = samples.fresh(Shape.PER_ARC);
        assertFalse(new CrfTrainer(twin).setGaussianPriorVariance(1e6).train(data, trainer.getIteration() - 3));
        assertArrayEquals(Samples.parameters(twin), Samples.parameters(crf));
    }

    @Test
    void devDataWithoutLabelsIsIgnoredAndImpossibleLabelsAreRefused() {
        CRF crf = samples.fresh(Shape.PER_LABEL);
        CRF twin = samples.fresh(Shape.PER_LABEL);
        InstanceList dev = samples.list(3);
        int unknown = samples.labels.lookupIndex("?");
        dev.forEach(instance -> Arrays.fill(((LabelSequence) instance.getTarget()).getFeatures(), unknown));
        new CrfTrainer(crf).setUnknownLabel("?").setEarlyStopping(dev, 2).train(data, 8);
        new CrfTrainer(twin).train(data, 8);
        assertArrayEquals(Samples.parameters(twin), Samples.parameters(crf));
        assertThrows(
                IllegalArgumentException.class,
                () -> new CrfTrainer(crf).setEarlyStopping(dev, 2).train(data, 8));
        assertArrayEquals(Samples.parameters(twin), Samples.parameters(crf));
    }

    @Test
    void cancellingKeepsTheCompletedSteps() {
        CRF crf = samples.fresh(Shape.PER_ARC);
        CrfTrainer trainer = new CrfTrainer(crf);
        trainer.setRunOptions(RunOptions.builder()
                .progress(progress -> trainer.getIteration() < 2)
                .build());
        assertThrows(CancellationException.class, () -> trainer.train(data, 100));
        CRF twin = samples.fresh(Shape.PER_ARC);
        new CrfTrainer(twin).train(data, 2);
        assertArrayEquals(Samples.parameters(twin), Samples.parameters(crf));
    }

    @Test
    void anErrorInAnEvaluatorKeepsTheCompletedSteps() {
        CRF crf = samples.fresh(Shape.PER_ARC);
        CrfTrainer trainer = new CrfTrainer(crf);
        trainer.addEvaluator(new TransducerEvaluator(new InstanceList[] {data}, new String[] {"data"}) {
            @Override
            public void evaluateInstanceList(TransducerTrainer source, InstanceList list, String name) {
                assertTrue(source.getIteration() < 3);
            }
        });
        assertThrows(AssertionError.class, () -> trainer.train(data, 100));
        CRF twin = samples.fresh(Shape.PER_ARC);
        new CrfTrainer(twin).train(data, 3);
        assertArrayEquals(Samples.parameters(twin), Samples.parameters(crf));
    }

    @Test
    void aTrainerCanLeaveTheSupportAlone() {
        CRF crf = samples.fresh(Shape.PER_LABEL);
        new CrfTrainer(crf).setAddsWeights(false).train(data, 5);
        assertTrue(Arrays.stream(crf.getWeights()).allMatch(set -> set.numLocations() == 0));
    }

    @Test
    void theOptimizerFollowsAChangedObjective() {
        CrfOptimizable objective = CrfOptimizable.likelihood(samples.crf(Shape.PER_ARC), data, Prior.gaussian(100));
        try (LbfgsOptimizer optimizer = new LbfgsOptimizer(objective, 0, new BitSet(), 1e-13)) {
            optimizer.setRunOptions(RunOptions.builder().threads(1).build()).optimize(10);
            objective.setPrior(Prior.gaussian(0.1));
            optimizer.optimize(500);
            assertTrue(optimizer.isConverged());
        }
        double[] gradient = new double[objective.getNumParameters()];
        objective.getValueGradient(gradient);
        assertArrayEquals(new double[gradient.length], gradient, 1e-4);
    }

    @Test
    void halfOfAnEmojiIsSpelledOutInAnExport() {
        samples.features.lookupIndex("S=\uDE00");
        try (CrfModel model = CrfTagger.export(samples.crf(Shape.PER_LABEL))) {
            assertEquals("S=\\uDE00", model.featureName(8));
        }
    }

    @Test
    void aFailedLineSearchIsNotConvergence() {
        CRF crf = samples.crf(Shape.PER_ARC);
        double[] start = Samples.parameters(crf);
        CrfOptimizable honest = CrfOptimizable.likelihood(crf, data, Prior.FLAT);
        Optimizable.ByGradientValue wrong = (Optimizable.ByGradientValue) Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {Optimizable.ByGradientValue.class},
                (proxy, method, arguments) ->
                        method.getName().equals("getValue") ? -honest.getValue() : method.invoke(honest, arguments));
        try (LbfgsOptimizer optimizer = new LbfgsOptimizer(wrong)) {
            assertTrue(optimizer.optimize());
            assertFalse(optimizer.isConverged());
            assertEquals(StopReason.LINE_SEARCH_FAILED, optimizer.getStopReason());
        }
        assertArrayEquals(start, Samples.parameters(crf));
    }

    /** Each of these has one path for a label sequence, so MALLET's sums give every path's probability. */
    @ParameterizedTest
    @EnumSource(names = {"PER_LABEL", "SECOND_ORDER", "FORBIDDEN", "ONE_STATE"})
    void theTaggerAgreesWithEveryPath(Shape shape) {
        CRF crf = samples.crf(shape);
        try (CrfTagger tagger = new CrfTagger(crf)) {
            tagger.tag(data);
            crf.getState(0).setFinalWeight(4);
            List<Sequence<Object>> tags = tagger.tag(data);
            List<Map<List<Object>, Double>> ranked = tagger.nBest(data, 1000);
            for (int index = 0; index < data.size(); index++) {
                Sequence<?> input = Samples.input(data, index);
                double logZ = new SumLatticeDefault(crf, input).getTotalWeight();
                double[] first = new double[3];
                double entropy = 0;
                for (Map.Entry<List<Object>, Double> path : ranked.get(index).entrySet()) {
                    int[] labels = samples.labels.lookupIndices(path.getKey().toArray(), false);
                    double logProb = new SumLatticeDefault(crf, input, new LabelSequence(samples.labels, labels))
                                    .getTotalWeight()
                            - logZ;
                    assertEquals(logProb, path.getValue(), 1e-10);
                    first[labels[0]] += Math.exp(logProb);
                    entropy -= Math.exp(logProb) * logProb;
                }
                List<Object> best = ranked.get(index).entrySet().stream()
                        .max(Map.Entry.comparingByValue())
                        .get()
                        .getKey();
                assertEquals(
                        best,
                        IntStream.range(0, input.size())
                                .mapToObj(tags.get(index)::get)
                                .collect(Collectors.toList()));
                assertArrayEquals(first, tagger.marginals(data)[index][0], 1e-10);
                assertEquals(entropy, tagger.sequenceEntropies(data)[index], 1e-10);
                assertEquals(entropy, tagger.spanEntropies(data, 6)[index][0], 1e-10);
                assertEquals(
                        Arrays.stream(first)
                                .map(p -> p > 0 ? -p * Math.log(p) : 0)
                                .sum(),
                        tagger.tokenEntropies(data)[index][0],
                        1e-10);
            }
        }
    }

    @Test
    void anExportedModelTagsByName() throws Exception {
        CRF crf = samples.crf(Shape.SECOND_ORDER);
        CrfSequences.Builder named = CrfSequences.builder();
        for (int index = 0; index < data.size(); index++) {
            FeatureVectorSequence input = Samples.input(data, index);
            String[][] names = new String[input.size()][];
            double[][] values = new double[input.size()][];
            Arrays.setAll(names, token -> "a b c d e f g h".split(" "));
            Arrays.setAll(values, token -> IntStream.range(0, 8)
                    .mapToDouble(input.get(token)::value)
                    .toArray());
            named.add(names, values, null, 1);
        }
        try (CrfModel model = CrfModel.fromBytes(CrfTagger.export(crf).toBytes());
                CrfCorpus corpus = model.corpus(named.build())) {
            assertEquals("I", model.labelName(2));
            assertArrayEquals(new CrfTagger(crf).sequenceEntropies(data), model.sequenceEntropies(corpus), 1e-12);
        }
        assertThrows(IllegalArgumentException.class, () -> CrfTagger.export(samples.crf(Shape.OWN_SCORES)));
    }
}
