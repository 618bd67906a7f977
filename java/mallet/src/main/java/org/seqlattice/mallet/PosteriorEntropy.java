package org.seqlattice.mallet;

import cc.mallet.fst.CRF;
import cc.mallet.fst.Transducer;
import cc.mallet.types.Sequence;
import java.lang.ref.WeakReference;
import org.seqlattice.EntropyLattice;
import org.seqlattice.EntropyOutput;
import org.seqlattice.EntropyResult;

/**
 * The entropy of the paths that a {@code SumLattice}'s gammas and xis describe, for any {@link Transducer}.
 *
 * <p>MALLET has one xi for each pair of states, so parallel transitions overwrite each other. Where that has happened,
 * this goes back to the transducer's scores and works transition by transition.
 */
public final class PosteriorEntropy {
    /** Callers go through a whole corpus with one CRF. */
    private static volatile Cleared lastCleared;

    private final Transducer transducer;
    private final Sequence<?> input;
    private final double[][][] xis;
    /** Null unless the xis are of no use. */
    private final TransducerLattice byTransition;

    private final EntropyLattice lattice;

    /** Takes log marginals. {@code xis} has a row for each item of the input, and perhaps one more. */
    public PosteriorEntropy(Transducer transducer, Sequence<?> input, double[][] gammas, double[][][] xis) {
        if (gammas.length != input.size() + 1 || gammas[0].length != transducer.numStates()) {
            throw new IllegalArgumentException(
                    "gammas must have " + (input.size() + 1) + " rows of " + transducer.numStates());
        }
        this.transducer = transducer;
        this.input = input;
        this.xis = xis;
        EntropyLattice given = EntropyLattice.ofPosteriors(gammas, xis);
        TransducerLattice own =
                mayHaveParallelArcs(transducer) ? new TransducerLattice(transducer, input, position -> null) : null;
        boolean overwritten = own != null
                && own.hasParallelArcs()
                && own.explains(
                        xis, own.lattice().run(EntropyOutput.ARC_MARGINALS).arcMarginals());
        byTransition = overwritten ? own : null;
        lattice = overwritten ? own.lattice() : given;
    }

    private static boolean mayHaveParallelArcs(Transducer transducer) {
        if (!Topology.isStock(transducer)) {
            return true;
        }
        int stamp = ((CRF) transducer).getWeightsStructureChangeStamp();
        Cleared known = lastCleared;
        if (known != null && known.get() == transducer && known.stamp == stamp) {
            return false;
        }
        int[] lastSources = new int[transducer.numStates()];
        for (int source = 1; source <= lastSources.length; source++) {
            CRF.State state = Topology.state(transducer, source - 1);
            for (int arc = 0; arc < state.numDestinations(); arc++) {
                int target = state.getDestinationState(arc).getIndex();
                if (lastSources[target] == source) {
                    return true;
                }
                lastSources[target] = source;
            }
        }
        lastCleared = new Cleared(transducer, stamp);
        return false;
    }

    /** A CRF that had no parallel arcs at a structure stamp. */
    private static final class Cleared extends WeakReference<Transducer> {
        final int stamp;

        Cleared(Transducer crf, int stamp) {
            super(crf);
            this.stamp = stamp;
        }
    }

    /** The lattice, from which to get the entropy and whatever else is wanted by state. */
    public EntropyLattice lattice() {
        return lattice;
    }

    /**
     * Gives an incrementor {@code scale} times the entropy's gradient for each transition, initial weight and final
     * weight. Returns the entropy.
     */
    public double increment(Transducer.Incrementor incrementor, double scale) {
        EntropyResult result = lattice.run(scale, EntropyOutput.ARC_GRADIENT, EntropyOutput.STATE_GRADIENT);
        double[] gradient = result.arcGradient();
        if (byTransition != null) {
            byTransition.increment(incrementor, gradient, result.stateGradient(), 1);
            return result.entropy();
        }
        for (int position = 0, states = transducer.numStates(); position < input.size(); position++) {
            for (int source = 0; source < states; source++) {
                Transducer.TransitionIterator transitions =
                        transducer.getState(source).transitionIterator(input, position, null, position);
                while (transitions.hasNext()) {
                    int target = transitions.next().getIndex();
                    if (xis[position][source][target] != Transducer.IMPOSSIBLE_WEIGHT) {
                        incrementor.incrementTransition(
                                transitions, gradient[(position * states + source) * states + target]);
                    }
                }
            }
        }
        TransducerLattice.incrementEnds(transducer, incrementor, result.stateGradient(), 1);
        return result.entropy();
    }
}
