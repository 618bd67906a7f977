package cc.mallet.fst.semi_supervised;

import cc.mallet.fst.Transducer;
import cc.mallet.types.FeatureVectorSequence;
import org.seqlattice.EntropyOutput;
import org.seqlattice.EntropyResults;
import org.seqlattice.mallet.PosteriorEntropy;

/**
 * The entropy of a transducer's paths for one input, and its gradient: a native drop-in for MALLET's class. As there,
 * every value is <em>minus</em> an entropy, in nats.
 */
public class EntropyLattice {
    /** One more than the length of the input. */
    protected int latticeLength;

    protected int inputLength;
    protected Transducer transducer;
    protected int numStates;
    /** By position and state. A subclass finds them filled; otherwise they are made when one is first asked for. */
    protected LatticeNode[][] nodes;

    protected double entropy;

    private final FeatureVectorSequence input;
    /** What the nodes are still to be filled from, or null. */
    private PosteriorEntropy pending;

    /**
     * Takes a {@code SumLattice}'s gammas and xis. Unless the incrementor is null, gives it {@code scalingFactor} times
     * the gradient of {@link #getEntropy()} for each transition, initial weight and final weight.
     *
     * @throws org.seqlattice.NoPathException if no path is possible
     */
    @SuppressWarnings("this-escape") // Subclasses rely on MALLET's constructor making these calls.
    public EntropyLattice(
            FeatureVectorSequence fvs,
            double[][] gammas,
            double[][][] xis,
            Transducer transducer,
            Transducer.Incrementor incrementor,
            double scalingFactor) {
        input = fvs;
        inputLength = fvs.size();
        latticeLength = inputLength + 1;
        this.transducer = transducer;
        numStates = transducer.numStates();
        PosteriorEntropy paths = new PosteriorEntropy(transducer, fvs, gammas, xis);
        if (getClass() == EntropyLattice.class) {
            entropy = negated(
                    incrementor == null
                            ? paths.lattice().run().entropy()
                            : paths.increment(incrementor, -scalingFactor));
            pending = paths;
            return;
        }
        nodes = new LatticeNode[latticeLength][numStates];
        entropy = forwardLattice(gammas, xis);
        backwardLattice(gammas, xis);
        if (incrementor != null) {
            paths.increment(incrementor, -scalingFactor);
        }
    }

    /** Never minus zero. */
    private static double negated(double entropy) {
        return 0 - entropy;
    }

    /** Minus the entropy. */
    public double getEntropy() {
        return entropy;
    }

    /** Sets each node's alpha, and returns minus the entropy. */
    public double forwardLattice(double[][] gammas, double[][][] xis) {
        return fill(new PosteriorEntropy(transducer, input, gammas, xis), true, false);
    }

    /** Sets each node's beta, and returns minus the entropy. */
    public double backwardLattice(double[][] gammas, double[][][] xis) {
        return fill(new PosteriorEntropy(transducer, input, gammas, xis), false, true);
    }

    private double fill(PosteriorEntropy paths, boolean alphas, boolean betas) {
        EntropyResults result = paths.lattice().run(EntropyOutput.FORWARD_ENTROPIES, EntropyOutput.BACKWARD_ENTROPIES);
        for (int position = 0, at = 0; position < latticeLength; position++) {
            for (int state = 0; state < numStates; state++, at++) {
                LatticeNode node = getLatticeNode(position, state);
                node.alpha = alphas ? negated(result.forwardEntropies()[at]) : node.alpha;
                node.beta = betas ? negated(result.backwardEntropies()[at]) : node.beta;
            }
        }
        return negated(result.entropy());
    }

    /** The node of state {@code si} at position {@code ip}. */
    public LatticeNode getLatticeNode(int ip, int si) {
        if (pending != null) {
            PosteriorEntropy paths = pending;
            pending = null;
            nodes = new LatticeNode[latticeLength][numStates];
            fill(paths, true, true);
        }
        if (nodes[ip][si] == null) {
            nodes[ip][si] = new LatticeNode(ip, transducer.getState(si));
        }
        return nodes[ip][si];
    }

    /** One state at one position. */
    public class LatticeNode {
        public int ip;
        public Transducer.State state;
        /** Minus the entropy of the path before it, given that the path is here. */
        public double alpha;
        /** The same for the path after it. */
        public double beta;

        LatticeNode(int ip, Transducer.State state) {
            this.ip = ip;
            this.state = state;
        }
    }
}
