package org.seqlattice.mallet;

import cc.mallet.fst.Transducer;
import cc.mallet.types.InstanceList;
import cc.mallet.types.Sequence;
import java.util.BitSet;
import org.seqlattice.EntropyOutput;
import org.seqlattice.EntropyResults;
import org.seqlattice.NoPathException;

/**
 * Sums over an instance list for any {@link Transducer}, with gradients that go to an incrementor. Each score is asked
 * for in Java, so this is the slow way: {@link CrfOptimizable} takes it only for a CRF that scores in a way of its own.
 *
 * <p><b>Internal.</b> It is public only for seqlattice's other jars, and may change in any release.
 */
public final class Increments {
    private Increments() {}

    /**
     * Adds each transition's expected count on the paths that agree with the labels, times the instance's weight.
     * Returns the instances that have no such path, which add nothing.
     */
    public static BitSet addLabelCounts(
            Transducer transducer, InstanceList instances, Transducer.Incrementor incrementor) {
        BitSet skipped = new BitSet();
        addLikelihood(transducer, new Dataset(instances, true), incrementor, false, skipped);
        return skipped;
    }

    /** Adds {@code scale} times the gradient of the weighted sum of the instances' entropies, and returns that sum. */
    public static double addEntropy(
            Transducer transducer, InstanceList instances, Transducer.Incrementor incrementor, double scale) {
        double sum = 0;
        for (int index = 0; index < instances.size(); index++) {
            double weight = weight(instances, index);
            if (weight > 0) {
                TransducerLattice paths = new TransducerLattice(
                        transducer, (Sequence<?>) instances.get(index).getData(), position -> null);
                EntropyResults result = paths.lattice().run(EntropyOutput.ARC_GRADIENT, EntropyOutput.STATE_GRADIENT);
                paths.increment(incrementor, result.arcGradient(), result.stateGradient(), scale * weight);
                sum += weight * result.entropy();
            }
        }
        return sum;
    }

    /** Adds the log-likelihood's gradient and returns its value; or, unless {@code normalized}, that of its numerator. */
    static double addLikelihood(
            Transducer transducer,
            Dataset data,
            Transducer.Incrementor incrementor,
            boolean normalized,
            BitSet skipped) {
        double sum = 0;
        for (int index = 0; index < data.instances.size(); index++) {
            Sequence<?> input = data.input(index);
            Sequence<?> output = data.output(index);
            double weight = weight(data.instances, index);
            if (weight == 0) {
                continue;
            }
            try {
                sum += addCounts(
                        incrementor,
                        weight,
                        new TransducerLattice(
                                transducer,
                                input,
                                position -> output == null || data.isUnknown(output.get(position)) ? null : output));
            } catch (NoPathException e) {
                skipped.set(index);
                continue;
            }
            sum += normalized
                    ? addCounts(incrementor, -weight, new TransducerLattice(transducer, input, position -> null))
                    : 0;
        }
        return sum;
    }

    private static double addCounts(Transducer.Incrementor incrementor, double scale, TransducerLattice paths) {
        EntropyResults result = paths.lattice().run(EntropyOutput.ARC_MARGINALS, EntropyOutput.STATE_MARGINALS);
        paths.increment(incrementor, result.arcMarginals(), result.stateMarginals(), scale);
        return scale * result.logZ();
    }

    private static double weight(InstanceList instances, int index) {
        double weight = instances.getInstanceWeight(index);
        if (!(weight >= 0 && weight <= 1e100)) {
            throw new IllegalArgumentException(
                    "instance " + index + " has weight " + weight + "; it must be from 0 to 1e100");
        }
        return weight;
    }
}
