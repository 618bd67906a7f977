package org.seqlattice;

/**
 * What an {@link EntropyLattice} computed. Asking for an output that was not requested throws
 * {@link IllegalStateException}. Tables are row-major, and belong to the caller.
 *
 * <p>Entropies are in nats and never negative; MALLET's class gives minus these. A gradient is that of the entropy with
 * respect to a score, times the gradient scale.
 */
public final class EntropyResults {
    private final double entropy;
    private final double logZ;
    private final double bestLogProb;
    /** By {@link EntropyOutput}. */
    private final Object[] outputs;

    EntropyResults(double entropy, double logZ, double bestLogProb, Object[] outputs) {
        this.entropy = entropy;
        this.logZ = logZ;
        this.bestLogProb = bestLogProb;
        this.outputs = outputs;
    }

    /** The entropy of the whole path. */
    public double entropy() {
        return entropy;
    }

    /** The log of the sum of exp(score) over paths; 0 for posteriors. */
    public double logZ() {
        return logZ;
    }

    /** The log-probability of the best path. */
    public double bestLogProb() {
        if (Double.isNaN(bestLogProb)) {
            throw notRequested(EntropyOutput.BEST_STATES);
        }
        return bestLogProb;
    }

    /** Positions by states: the entropy of the path before the position, given the state; 0 if that is impossible. */
    public double[] forwardEntropies() {
        return (double[]) get(EntropyOutput.FORWARD_ENTROPIES);
    }

    /** Positions by states: the same for the path after the position. */
    public double[] backwardEntropies() {
        return (double[]) get(EntropyOutput.BACKWARD_ENTROPIES);
    }

    /** Steps by arcs. */
    public double[] arcGradient() {
        return (double[]) get(EntropyOutput.ARC_GRADIENT);
    }

    /** By arc: the arc gradient summed over the steps, which is the gradient for transitions. */
    public double[] transitionGradient() {
        return (double[]) get(EntropyOutput.TRANSITION_GRADIENT);
    }

    /** Positions by states: the gradient for emissions. */
    public double[] stateGradient() {
        return (double[]) get(EntropyOutput.STATE_GRADIENT);
    }

    /** By state: the gradient for initial scores. */
    public double[] initialGradient() {
        return (double[]) get(EntropyOutput.INITIAL_GRADIENT);
    }

    /** By state: the gradient for final scores. */
    public double[] finalGradient() {
        return (double[]) get(EntropyOutput.FINAL_GRADIENT);
    }

    /** Positions by states: probabilities, not their logs. */
    public double[] stateMarginals() {
        return (double[]) get(EntropyOutput.STATE_MARGINALS);
    }

    /** Steps by arcs: probabilities. */
    public double[] arcMarginals() {
        return (double[]) get(EntropyOutput.ARC_MARGINALS);
    }

    /** By position: the entropy of the state there. */
    public double[] positionEntropies() {
        return (double[]) get(EntropyOutput.POSITION_ENTROPIES);
    }

    /** By position: the states of the best path. */
    public int[] bestStates() {
        return (int[]) get(EntropyOutput.BEST_STATES);
    }

    /** By step: the arcs of the best path. */
    public int[] bestArcs() {
        return (int[]) get(EntropyOutput.BEST_ARCS);
    }

    /** The entropy of any span. It is a handle, for the caller to close. */
    public SpanEntropies spans() {
        return (SpanEntropies) get(EntropyOutput.SPANS);
    }

    private Object get(EntropyOutput output) {
        if (outputs[output.ordinal()] == null) {
            throw notRequested(output);
        }
        return outputs[output.ordinal()];
    }

    private static IllegalStateException notRequested(EntropyOutput output) {
        return new IllegalStateException("pass EntropyOutput." + output + " to run, to get this result");
    }
}
