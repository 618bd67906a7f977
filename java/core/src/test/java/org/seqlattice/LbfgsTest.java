package org.seqlattice;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.BitSet;
import org.junit.jupiter.api.Test;

class LbfgsTest {
    @Test
    void l1ShrinksAllButTheFixedParameters() {
        BitSet fixed = new BitSet();
        fixed.set(2);
        double[] point = {0, 0, 7};
        try (Lbfgs search = new Lbfgs(point, 1, fixed, 1e-12)) {
            Lbfgs.Outcome outcome;
            do {
                search.trial(point);
                double x = point[0] - 3, y = point[1] - 0.25;
                outcome = search.advance(-x * x - y * y, new double[] {-2 * x, -2 * y, 0}, RunOptions.DEFAULT);
            } while (outcome == Lbfgs.Outcome.SEARCHING || outcome == Lbfgs.Outcome.STEPPED);
            search.current(point);
        }
        assertArrayEquals(new double[] {2.5, 0, 7}, point, 1e-6);
    }

    @Test
    void aRefusedGradientChangesNothing() {
        double[] point = {0};
        try (Lbfgs search = new Lbfgs(point, 0, new BitSet(), 1e-5)) {
            search.advance(-9, new double[] {6}, RunOptions.DEFAULT);
            assertThrows(
                    IllegalArgumentException.class,
                    () -> search.advance(-4, new double[] {Double.NaN}, RunOptions.DEFAULT));
            search.current(point);
        }
        assertArrayEquals(new double[] {0}, point);
    }
}
