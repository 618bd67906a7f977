package org.seqlattice;

/** What an {@link EntropyLattice} can compute beside its entropy. {@link EntropyResults} describes each. */
public enum EntropyOutput {
    /** For {@link EntropyResults#forwardEntropies()}. */
    FORWARD_ENTROPIES,
    /** For {@link EntropyResults#backwardEntropies()}. */
    BACKWARD_ENTROPIES,
    /** For {@link EntropyResults#arcGradient()}. */
    ARC_GRADIENT,
    /** For {@link EntropyResults#transitionGradient()}. */
    TRANSITION_GRADIENT,
    /** For {@link EntropyResults#stateGradient()}. */
    STATE_GRADIENT,
    /** For {@link EntropyResults#initialGradient()}. */
    INITIAL_GRADIENT,
    /** For {@link EntropyResults#finalGradient()}. */
    FINAL_GRADIENT,
    /** For {@link EntropyResults#stateMarginals()}. */
    STATE_MARGINALS,
    /** For {@link EntropyResults#arcMarginals()}. */
    ARC_MARGINALS,
    /** For {@link EntropyResults#positionEntropies()}. */
    POSITION_ENTROPIES,
    /** For {@link EntropyResults#bestStates()} and {@link EntropyResults#bestLogProb()}. */
    BEST_STATES,
    /** For {@link EntropyResults#bestArcs()} and {@link EntropyResults#bestLogProb()}. */
    BEST_ARCS,
    /** For {@link EntropyResults#spans()}. */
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
