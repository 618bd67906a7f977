package org.seqlattice;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.seqlattice.Assert.fails;
import static org.seqlattice.Assert.refused;

import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

class EntropyLatticeTest {
    private static final double LN_2 = Math.log(2), FORBIDDEN = Double.NEGATIVE_INFINITY;

    private static double entropy(double p) {
        return -p * Math.log(p) - (1 - p) * Math.log(1 - p);
    }

    @Test
    void everyOutputOfTwoIndependentStatesHasItsClosedForm() {
        double p = 0.8, q = 0.3, scale = -2;
        EntropyResults result = EntropyLattice.ofArcScores(1, 2, new double[4])
                .withEndScores(
                        new double[] {Math.log(p) + 5, Math.log(1 - p) + 5},
                        new double[] {Math.log(q), Math.log(1 - q)})
                .run(scale, EntropyOutput.values());
        double total = entropy(p) + entropy(q);
        double[] arcs = {p * q, p * (1 - q), (1 - p) * q, (1 - p) * (1 - q)};
        double[] gradient = Arrays.stream(arcs)
                .map(arc -> -scale * arc * (Math.log(arc) + total))
                .toArray();
        double first = gradient[0] + gradient[1], last = gradient[0] + gradient[2];
        assertArrayEquals(
                new double[] {total, 5, Math.log(arcs[1])},
                new double[] {result.entropy(), result.logZ(), result.bestLogProb()},
                1e-12);
        assertArrayEquals(new double[] {0, 0, entropy(p), entropy(p)}, result.forwardEntropies(), 1e-12);
        assertArrayEquals(new double[] {entropy(q), entropy(q), 0, 0}, result.backwardEntropies(), 1e-12);
        assertArrayEquals(gradient, result.arcGradient(), 1e-12);
        assertArrayEquals(gradient, result.transitionGradient(), 1e-12);
        assertArrayEquals(new double[] {first, -first, last, -last}, result.stateGradient(), 1e-12);
        assertArrayEquals(new double[] {first, -first}, result.initialGradient(), 1e-12);
        assertArrayEquals(new double[] {last, -last}, result.finalGradient(), 1e-12);
        assertArrayEquals(new double[] {p, 1 - p, q, 1 - q}, result.stateMarginals(), 1e-12);
        assertArrayEquals(arcs, result.arcMarginals(), 1e-12);
        assertArrayEquals(new double[] {entropy(p), entropy(q)}, result.positionEntropies(), 1e-12);
        assertArrayEquals(new int[] {0, 1}, result.bestStates());
        assertArrayEquals(new int[] {1}, result.bestArcs());
        assertEquals(total, result.spans().entropy(0, 2), 1e-12);
        assertEquals(1, result.spans().mostUncertain(1).start());
        assertEquals(
                result.spans().entropy(1, 1), result.spans().mostUncertain(1).entropy());
    }

    @Test
    void aBatchMixesForms() {
        double[][] halves = {{-LN_2, -LN_2}, {-LN_2, -LN_2}},
                quarters = {{-2 * LN_2, -2 * LN_2}, {-2 * LN_2, -2 * LN_2}};
        List<EntropyLattice> lattices = Arrays.asList(
                EntropyLattice.ofPosteriors(halves, new double[][][] {quarters, null}),
                EntropyLattice.ofEmissions(new double[][] {{0, FORBIDDEN}, {0, 0}, {0, 0}, {1, 1}}, new double[2][2]),
                EntropyLattice.ofArcScores(1, 1, new double[2]).withArcs(new int[2], new int[2]),
                EntropyLattice.ofEmissions(new double[0][], new double[2][2]));
        List<EntropyResults> results =
                EntropyLattice.runBatch(lattices, 1, RunOptions.DEFAULT, EntropyOutput.BEST_STATES);
        assertArrayEquals(
                new double[] {2, 3, 1, 0},
                results.stream().mapToDouble(result -> result.entropy() / LN_2).toArray(),
                1e-12);
        assertArrayEquals(
                new int[] {2, 4, 2, 0},
                results.stream().mapToInt(result -> result.bestStates().length).toArray());
    }

    @Test
    void badLatticesAreNamed() {
        EntropyLattice lattice = EntropyLattice.ofArcScores(1, 1, new double[1]);
        fails(NoPathException.class, "no possible path", () -> lattice.withEndScores(new double[] {FORBIDDEN}, null)
                .run());
        fails(IllegalStateException.class, "ARC_GRADIENT", () -> lattice.run().arcGradient());
        refused("arc_scores[0][0][0] is NaN", () -> EntropyLattice.ofArcScores(1, 1, new double[] {Double.NaN})
                .run());
        refused("arc_scores has 1 values", () -> EntropyLattice.ofArcScores(2, 1, new double[1])
                .run());
        refused("arcs[0]", () -> lattice.withArcs(new int[] {-1}, new int[] {0}).run());
        refused("states is 0", () -> EntropyLattice.ofPosteriors(new double[1][0], new double[0][][]));
        refused("a row of emissions", () -> EntropyLattice.ofEmissions(new double[1][3], new double[2][2]));
        refused("start is -1", () -> lattice.run(EntropyOutput.SPANS).spans().entropy(-1, 1));
    }
}
