package org.seqlattice.mallet;

import cc.mallet.fst.Transducer;
import cc.mallet.types.Sequence;
import org.seqlattice.EntropyLattice;
import org.seqlattice.EntropyOutput;
import org.seqlattice.EntropyResults;

/**
 * The entropy of the paths that a {@code SumLattice}'s gammas and xis describe, for any {@link Transducer}.
 *
 * <p>MALLET has one xi for each pair of states, so parallel transitions overwrite each other. Where that has happened,
 * this goes back to the transducer's scores and works transition by transition.
 *
 * <p><b>Internal.</b> It is public only for seqlattice's other jars, and may change in any release.
 */
public final class PosteriorEntropy {
    private final Transducer transducer;
    private final Sequence<?> input;
    private final double[][][] xis;
    /** Null unless the lattice lists its arcs. */
    private final StockArcs listed;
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
        StockArcs arcs = StockArcs.of(transducer);
        listed = arcs != null && arcs.areFew() ? arcs : null;
        EntropyLattice given = listed == null ? EntropyLattice.ofPosteriors(gammas, xis) : listed.lattice(gammas, xis);
        TransducerLattice own =
                arcs == null || arcs.haveParallels ? new TransducerLattice(transducer, input, position -> null) : null;
        boolean overwritten = own != null
                && own.hasParallelArcs()
                && own.explains(
                        xis, own.lattice().run(EntropyOutput.ARC_MARGINALS).arcMarginals());
        byTransition = overwritten ? own : null;
        lattice = overwritten ? own.lattice() : given;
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
        EntropyResults result = lattice.run(scale, EntropyOutput.ARC_GRADIENT, EntropyOutput.STATE_GRADIENT);
        double[] gradient = result.arcGradient();
        int states = transducer.numStates();
        if (byTransition != null) {
            byTransition.increment(incrementor, gradient, result.stateGradient(), 1);
            return result.entropy();
        }
        for (int position = 0; position < input.size(); position++) {
            for (int source = 0; source < states; source++) {
                Transducer.TransitionIterator transitions =
                        transducer.getState(source).transitionIterator(input, position, null, position);
                while (transitions.hasNext()) {
                    int target = transitions.next().getIndex();
                    if (xis[position][source][target] != Transducer.IMPOSSIBLE_WEIGHT) {
                        int place = listed == null
                                ? (position * states + source) * states + target
                                : listed.place(position, source, target);
                        incrementor.incrementTransition(transitions, gradient[place]);
                    }
                }
            }
        }
        TransducerLattice.incrementEnds(transducer, incrementor, result.stateGradient(), 1);
        return result.entropy();
    }
}
