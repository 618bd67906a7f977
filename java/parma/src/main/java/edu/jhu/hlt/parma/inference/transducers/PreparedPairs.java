package edu.jhu.hlt.parma.inference.transducers;

import java.util.Arrays;
import org.seqlattice.EditCorpus;
import org.seqlattice.EditModel;

/** A native corpus, and a copy of what it was made from. */
final class PreparedPairs {
    final EditCorpus corpus;
    private final Glyphs inputs;
    private final Glyphs outputs;
    private final double[] weights;

    /** Null weights are 1 each. */
    PreparedPairs(EditModel model, AnnotatedString[] xs, AnnotatedString[] ys, double[] weights) {
        inputs = Glyphs.ofInputs(xs);
        outputs = Glyphs.ofOutputs(ys);
        this.weights = weights == null ? null : weights.clone();
        corpus = model.corpus(inputs.sequences(), outputs.sequences(), this.weights);
    }

    /** Compares every symbol, since callers may change their arrays, and even their strings, in place. */
    boolean holds(AnnotatedString[] xs, AnnotatedString[] ys, double[] weights) {
        return Arrays.equals(weights, this.weights)
                && inputs.isSameAs(Glyphs.ofInputs(xs))
                && outputs.isSameAs(Glyphs.ofOutputs(ys));
    }
}
