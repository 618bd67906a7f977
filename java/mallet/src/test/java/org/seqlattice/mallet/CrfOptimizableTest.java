package org.seqlattice.mallet;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import cc.mallet.fst.CRF;
import cc.mallet.fst.CRFOptimizableByLabelLikelihood;
import cc.mallet.fst.SumLatticeDefault;
import cc.mallet.fst.semi_supervised.CRFOptimizableByEntropyRegularization;
import cc.mallet.optimize.Optimizable;
import cc.mallet.types.FeatureVector;
import cc.mallet.types.Instance;
import cc.mallet.types.InstanceList;
import cc.mallet.types.LabelSequence;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.seqlattice.Prior;
import org.seqlattice.mallet.Samples.Shape;

/** This module has no drop-ins, so MALLET's classes here are the originals. */
class CrfOptimizableTest {
    private final Samples samples = new Samples(12);
    private final InstanceList data = samples.data;

    private static double[] gradient(Optimizable.ByGradientValue objective) {
        double[] gradient = new double[objective.getNumParameters()];
        objective.getValueGradient(gradient);
        return gradient;
    }

    @ParameterizedTest
    @EnumSource(Shape.class)
    void theLikelihoodIsMallets(Shape shape) {
        CRF crf = samples.crf(shape);
        data.setInstanceWeight(2, 2.5);
        crf.freezeWeights(1);
        CRFOptimizableByLabelLikelihood original = new CRFOptimizableByLabelLikelihood(crf, data);
        CrfOptimizable ours = CrfOptimizable.likelihood(crf, data, Prior.gaussian(1));
        assertEquals(original.getValue(), ours.getValue(), 1e-10);
        double[] expected = gradient(original);
        double[] weights = Samples.parameters(crf);
        assertArrayEquals(
                IntStream.range(0, expected.length)
                        .mapToDouble(k -> Double.isFinite(weights[k]) ? expected[k] : 0)
                        .toArray(),
                gradient(ours),
                1e-10);
    }

    @ParameterizedTest
    @EnumSource(value = Shape.class, names = "ONE_STATE", mode = EnumSource.Mode.EXCLUDE)
    void theEntropyIsMalletsApartFromTheEnds(Shape shape) {
        CRF crf = samples.crf(shape);
        CRFOptimizableByEntropyRegularization original = new CRFOptimizableByEntropyRegularization(crf, data, 0.7);
        CrfOptimizable ours = CrfOptimizable.entropy(crf, data, 0.7);
        assertEquals(original.getValue(), ours.getValue(), 1e-10);
        int ends = 2 * crf.numStates();
        int count = ours.getNumParameters();
        assertArrayEquals(
                Arrays.copyOfRange(gradient(original), ends, count),
                Arrays.copyOfRange(gradient(ours), ends, count),
                1e-10);
    }

    /** Covers a free start state after the weights have moved, the hyperbolic prior, and the ends. */
    @ParameterizedTest
    @EnumSource(Shape.class)
    void theGradientMatchesDifferences(Shape shape) {
        data.setInstanceWeight(0, 0.3);
        CrfOptimizable objective =
                new CrfOptimizable(samples.crf(shape), data, data, 0.7).setPrior(Prior.hyperbolic(0.2, 10));
        objective.getValue();
        objective.setParameter(0, 1.5);
        double[] gradient = gradient(objective);
        for (int k = 0; k < gradient.length; k += k < 20 ? 1 : 7) {
            double weight = objective.getParameter(k);
            objective.setParameter(k, weight + 1e-5);
            double above = objective.getValue();
            objective.setParameter(k, weight - 1e-5);
            assertEquals((above - objective.getValue()) / 2e-5, gradient[k], 1e-7);
            objective.setParameter(k, weight);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"PER_ARC", "OWN_SCORES"})
    void aForbiddenGoldPathIsLeftOutOfValueAndGradient(Shape shape) {
        CRF crf = samples.crf(shape);
        crf.setDefaultWeight(crf.getWeightsIndex("I->I:I"), Double.NEGATIVE_INFINITY);
        InstanceList possible = data.cloneEmpty();
        data.stream()
                .filter(instance -> !instance.getTarget().toString().matches("(?s).*: I \\(2\\)\\s+\\d+: I .*"))
                .forEach(possible::add);
        CrfOptimizable all = CrfOptimizable.likelihood(crf, data, Prior.FLAT);
        CrfOptimizable some = CrfOptimizable.likelihood(crf, possible, Prior.FLAT);
        assertNotEquals(0, all.getSkipped());
        assertEquals(
                Arrays.asList(data.size() - possible.size(), 0), Arrays.asList(all.getSkipped(), some.getSkipped()));
        assertEquals(some.getValue(), all.getValue(), 1e-12);
        assertArrayEquals(gradient(some), gradient(all), 1e-12);
    }

    @ParameterizedTest
    @EnumSource(names = {"PER_LABEL", "OWN_SCORES"})
    void anUnknownLabelSumsOverItsChoices(Shape shape) {
        CRF crf = samples.crf(shape);
        int[] tags = ((LabelSequence) data.get(0).getTarget()).getFeatures().clone();
        double sum = 0;
        for (tags[0] = 0; tags[0] < 3; tags[0]++) {
            sum += Math.exp(new SumLatticeDefault(crf, Samples.input(data, 0), new LabelSequence(samples.labels, tags))
                    .getTotalWeight());
        }
        tags[0] = samples.labels.lookupIndex("?");
        InstanceList partial = data.cloneEmpty();
        partial.add(new Instance(data.get(0).getData(), new LabelSequence(samples.labels, tags), null, null));
        CrfOptimizable objective = CrfOptimizable.likelihood(crf, partial, Prior.FLAT);
        assertEquals(1, objective.getSkipped());
        assertEquals(
                Math.log(sum) - new SumLatticeDefault(crf, Samples.input(data, 0)).getTotalWeight(),
                objective.setUnknownLabel("?").getValue(),
                1e-12);
    }

    @Test
    void noChangeLeavesAStaleResult() {
        CRF crf = samples.crf(Shape.PER_ARC);
        CrfOptimizable objective = new CrfOptimizable(crf, data, data, 1);
        FeatureVector binary = IntStream.range(0, data.size())
                .mapToObj(k -> Samples.input(data, k).get(0))
                .filter(FeatureVector::isBinary)
                .findFirst()
                .get();
        FeatureVector real = IntStream.range(0, data.size())
                .mapToObj(k -> Samples.input(data, k).get(0))
                .filter(v -> !v.isBinary())
                .findFirst()
                .get();
        for (Runnable change : Arrays.<Runnable>asList(
                () -> crf.freezeWeights(0),
                () -> crf.getState(1).setInitialWeight(2),
                () -> crf.getWeights(1).setValueAtLocation(0, 3),
                () -> ((CRF.State) crf.getState(0)).addWeight(1, crf.getWeightsName(4)),
                () -> data.addAll(samples.list(1)),
                () -> data.remove(data.size() - 2),
                () -> data.setInstanceWeight(1, 4),
                () -> binary.getIndices()[0] = (binary.getIndices()[0] + 1) % 3,
                () -> real.setValueAtLocation(0, 5),
                () -> ((LabelSequence) data.get(0).getTarget()).getFeatures()[0] ^= 1,
                () -> crf.setWeightsDimensionDensely(),
                () -> crf.addStartState())) {
            double[] before = gradient(objective);
            change.run();
            CrfOptimizable fresh = new CrfOptimizable(crf, data, data, 1);
            assertNotEquals(Arrays.toString(before), Arrays.toString(gradient(fresh)));
            assertArrayEquals(gradient(fresh), gradient(objective));
        }
        objective.close();
        assertEquals(
                new CrfOptimizable(crf, data, data, 2).getValue(),
                objective.setEntropyWeight(2).getValue());
    }

    @Test
    void aFailureIsRepeatedUntilItsCauseIsGone() {
        CrfOptimizable objective = CrfOptimizable.likelihood(samples.crf(Shape.PER_LABEL), data, Prior.FLAT);
        double value = objective.getValue();
        data.setInstanceWeight(1, -1);
        assertThrows(IllegalArgumentException.class, objective::getValue);
        assertThrows(IllegalArgumentException.class, objective::getValue);
        data.setInstanceWeight(1, 1);
        assertEquals(value, objective.getValue());
    }
}
