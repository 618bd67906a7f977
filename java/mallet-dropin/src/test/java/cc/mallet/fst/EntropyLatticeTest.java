package cc.mallet.fst;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import cc.mallet.fst.semi_supervised.EntropyLattice;
import cc.mallet.types.Alphabet;
import cc.mallet.types.ArraySequence;
import cc.mallet.types.FeatureSequence;
import cc.mallet.types.FeatureVector;
import cc.mallet.types.FeatureVectorSequence;
import cc.mallet.types.Instance;
import cc.mallet.types.InstanceList;
import cc.mallet.types.Sequence;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.seqlattice.NoPathException;
import org.seqlattice.mallet.CrfOptimizable;
import org.seqlattice.mallet.PosteriorEntropy;

/** Each case in which MALLET's class is wrong, and its contract where it is right. */
class EntropyLatticeTest {
    private static final double LN_2 = Math.log(2);

    private final Alphabet features = new Alphabet();
    private final Alphabet labels = new Alphabet();
    private CRF.Factors gradient;

    private CRF connected(String... states) {
        CRF crf = new CRF(features, labels);
        crf.addFullyConnectedStates(states);
        return crf;
    }

    private FeatureVectorSequence input(int length) {
        FeatureVector[] tokens = new FeatureVector[length];
        Arrays.fill(tokens, new FeatureVector(features, new int[0]));
        return new FeatureVectorSequence(tokens);
    }

    private EntropyLattice lattice(CRF crf, int length) {
        SumLattice sums = new SumLatticeDefault(crf, input(length), true);
        gradient = new CRF.Factors(crf);
        return new EntropyLattice(input(length), sums.getGammas(), sums.getXis(), crf, gradient.new Incrementor(), 1);
    }

    @Test
    void initialAndFinalWeightsHaveAGradient() {
        CRF crf = connected("a", "b");
        crf.getState(0).setInitialWeight(1);
        crf.getState(0).setFinalWeight(1);
        lattice(crf, 1);
        assertArrayEquals(new double[] {0.196612, -0.196612}, gradient.initialWeights, 1e-6);
        assertArrayEquals(new double[] {0.196612, -0.196612}, gradient.finalWeights, 1e-6);
    }

    @Test
    void anArcThatUnderflowsIsNotNaN() {
        CRF crf = connected("a", "b");
        crf.setAsStartState(crf.getState("a"));
        crf.setDefaultWeight(1, -746);
        assertEquals(0, lattice(crf, 1).getEntropy(), 1e-12);
        assertArrayEquals(new double[4], gradient.defaultWeights, 1e-12);
    }

    @Test
    void oneStateHasNoEntropy() {
        CRF crf = connected("a");
        crf.setDefaultWeight(0, 0.1);
        assertEquals(0, lattice(crf, 11).getEntropy(), 1e-12);
    }

    @Test
    void parallelArcsCountApartUnlessLabelsChooseOne() {
        labels.lookupIndices(new String[] {"x", "y"}, true);
        CRF crf = new CRF(features, labels);
        crf.addSelfTransitioningStateForAllLabels("all");
        assertEquals(-LN_2, lattice(crf, 1).getEntropy(), 1e-12);
        crf.setDefaultWeight(0, 1);
        assertEquals(-0.582203, lattice(crf, 2).getLatticeNode(1, 0).beta, 1e-6);
        assertArrayEquals(new double[] {2 * 0.196612, -2 * 0.196612}, gradient.defaultWeights, 1e-5);
        SumLattice chosen =
                new SumLatticeDefault(crf, input(1), new FeatureSequence(labels, new int[] {1}), null, true);
        assertEquals(
                0, new EntropyLattice(input(1), chosen.getGammas(), chosen.getXis(), crf, null, 1).getEntropy(), 1e-12);
    }

    @Test
    void aCrfWithFewOfThePossibleArcsHasTheGradientOfItsObjective() {
        CRF crf = new CRF(features, labels);
        for (int state = 0; state < 20; state++) {
            crf.addState("s" + state, new String[] {"s" + (state + 7) % 20, "s" + (state + 1) % 20});
        }
        double[] expected =
                new Random(1).doubles(crf.getParameters().getNumFactors()).toArray();
        crf.getParameters().setParameters(expected);
        InstanceList data = new InstanceList(features, null);
        data.add(new Instance(input(5), null, null, null));
        try (CrfOptimizable objective = CrfOptimizable.entropy(crf, data, 1)) {
            assertEquals(
                    objective.getValueAndGradient(expected), lattice(crf, 5).getEntropy(), 1e-12);
        }
        double[] found = new double[expected.length];
        gradient.getParameters(found);
        assertArrayEquals(expected, found, 1e-12);
    }

    @Test
    void aLongUniformChainHasNoGradient() {
        assertEquals(-100_001 * LN_2, lattice(connected("a", "b"), 100_000).getEntropy(), 1e-6);
        assertArrayEquals(new double[4], gradient.defaultWeights, 1e-6);
    }

    @Test
    void noPathOrABadWeightIsAnError() {
        CRF crf = connected("a");
        double[][][] xis = {{{Double.NaN}}};
        assertThrows(
                IllegalArgumentException.class,
                () -> new EntropyLattice(input(1), new double[2][1], xis, crf, null, 1));
        xis[0][0][0] = Double.POSITIVE_INFINITY;
        assertThrows(
                IllegalArgumentException.class,
                () -> new EntropyLattice(input(1), new double[2][1], xis, crf, null, 1));
        crf.getState(0).setFinalWeight(Double.NEGATIVE_INFINITY);
        assertThrows(NoPathException.class, () -> lattice(crf, 2));
    }

    @Test
    void xisNeedNoExtraRowAndSweepsCanBeRepeated() {
        CRF crf = connected("a", "b");
        SumLattice sums = new SumLatticeDefault(crf, input(1), true);
        double[][][] xis = Arrays.copyOf(sums.getXis(), 1);
        EntropyLattice lattice = new EntropyLattice(input(1), sums.getGammas(), xis, crf, null, 1);
        assertEquals(-2 * LN_2, lattice.forwardLattice(sums.getGammas(), xis), 1e-12);
        assertEquals(-2 * LN_2, lattice.backwardLattice(sums.getGammas(), xis), 1e-12);
        EntropyLattice.LatticeNode node = lattice.getLatticeNode(1, 1);
        assertArrayEquals(
                new double[] {-LN_2, 0, 1, 1},
                new double[] {node.alpha, node.beta, node.ip, node.state.getIndex()},
                1e-12);
    }

    @Test
    void aSubclassFindsItsNodesFilled() {
        CRF crf = connected("a", "b");
        SumLattice sums = new SumLatticeDefault(crf, input(3), true);
        EntropyLattice lattice = new EntropyLattice(input(3), sums.getGammas(), sums.getXis(), crf, null, 1) {
            @Override
            public double getEntropy() {
                return nodes[1][0].alpha + 10 * nodes[1][0].beta;
            }
        };
        assertEquals(-21 * LN_2, lattice.getEntropy(), 1e-12);
    }

    @Test
    void anyTransducerWillDo() {
        FeatureTransducer transducer = new FeatureTransducer(new Alphabet(), new Alphabet());
        transducer.addState(
                "a", 0, 0, new String[] {"in", "in"}, new String[] {"x", "y"}, new double[2], new String[] {"a", "a"});
        Sequence<String> items = new ArraySequence<>(new String[] {"in", "in"});
        SumLattice sums = new SumLatticeDefault(transducer, items, true);
        assertEquals(
                2 * LN_2,
                new PosteriorEntropy(transducer, items, sums.getGammas(), sums.getXis())
                        .lattice()
                        .run()
                        .entropy(),
                1e-12);
    }
}
