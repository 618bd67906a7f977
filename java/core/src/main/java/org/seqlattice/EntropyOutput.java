package org.seqlattice;

/** What an {@link EntropyLattice} can compute beside its entropy. {@link EntropyResult} describes each. */
public enum EntropyOutput {
    /** For {@link EntropyResult#forwardEntropies()}. */
    FORWARD_ENTROPIES,
    /** For {@link EntropyResult#backwardEntropies()}. */
    BACKWARD_ENTROPIES,
    /** For {@link EntropyResult#arcGradient()}. */
    ARC_GRADIENT,
    /** For {@link EntropyResult#transitionGradient()}. */
    TRANSITION_GRADIENT,
    /** For {@link EntropyResult#stateGradient()}. */
    STATE_GRADIENT,
    /** For {@link EntropyResult#initialGradient()}. */
    INITIAL_GRADIENT,
    /** For {@link EntropyResult#finalGradient()}. */
    FINAL_GRADIENT,
    /** For {@link EntropyResult#stateMarginals()}. */
    STATE_MARGINALS,
    /** For {@link EntropyResult#arcMarginals()}. */
    ARC_MARGINALS,
    /** For {@link EntropyResult#positionEntropies()}. */
    POSITION_ENTROPIES,
    /** For {@link EntropyResult#bestStates()} and {@link EntropyResult#bestLogProb()}. */
    BEST_STATES,
    /** For {@link EntropyResult#bestArcs()} and {@link EntropyResult#bestLogProb()}. */
    BEST_ARCS,
    /** For {@link EntropyResult#spans()}. */
    SPANS;

    /** The array that holds this output. */
    Object allocate(long positions, long states, long arcs) {
        long steps = Math.max(positions - 1, 0);
        switch (this) {
            case ARC_GRADIENT:
            case ARC_MARGINALS:
                return doubles(steps * arcs);
            case TRANSITION_GRADIENT:
                return doubles(arcs);
            case INITIAL_GRADIENT:
            case FINAL_GRADIENT:
                return doubles(states);
            case POSITION_ENTROPIES:
                return doubles(positions);
            case BEST_STATES:
                return new int[Arguments.arrayLength(positions, name())];
            case BEST_ARCS:
                return new int[Arguments.arrayLength(steps, name())];
            default:
                return doubles(positions * states);
        }
    }

    private double[] doubles(long length) {
        return new double[Arguments.arrayLength(length, name())];
    }
}
