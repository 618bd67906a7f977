package edu.jhu.hlt.parma.inference.transducers;

import edu.jhu.hlt.parma.util.Alphabet;
import java.io.IOException;
import java.io.InvalidObjectException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.ObjectStreamField;
import java.io.Serializable;
import java.lang.ref.SoftReference;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.concurrent.ThreadLocalRandom;
import org.seqlattice.EditCorpus;
import org.seqlattice.EditTrainOptions;
import org.seqlattice.Generator;
import org.seqlattice.ParmaTables;
import org.seqlattice.RunOptions;

/**
 * Stands in for Parma's class of this name, and runs natively. It has the same public constructors and methods and the
 * same serialized form. Any number of threads may use it, and it needs no closing.
 */
public class BackoffConditionalEditModel implements StringEditModel, Serializable {
    private static final long serialVersionUID = 7526472295622776147L;
    /** Parma's fields, and one that Parma ignores: the probabilities of unseen outputs. */
    private static final ObjectStreamField[] serialPersistentFields = {
        new ObjectStreamField("sizeInAlph", int.class),
        new ObjectStreamField("sizeOutAlph", int.class),
        new ObjectStreamField("X", Alphabet.class),
        new ObjectStreamField("Y", Alphabet.class),
        new ObjectStreamField("stateModel", StateModel.class),
        new ObjectStreamField("editModel", EditModel.class),
        new ObjectStreamField("unseen", double[].class),
    };
    /** Parma's methods do not answer to interruption. */
    private static final RunOptions RUN =
            RunOptions.builder().interruptible(false).build();

    private static final EditTrainOptions WITHOUT_DEV =
            EditTrainOptions.builder().maxIterations(25).build();
    private static final int MOST_DRAWS = 1000;
    /** Fewer pairs are scored sooner one by one. */
    private static final int LEAST_BATCH = 8;

    /** The size of the input alphabet when this object was made or read. */
    protected int sizeInAlph;
    /** The size of the output alphabet when this object was made or read. */
    protected int sizeOutAlph;
    /** The input characters, which are only carried. */
    protected Alphabet<Character> X;
    /** The output characters, which are only carried. */
    protected Alphabet<Character> Y;

    private transient volatile org.seqlattice.EditModel model;
    /** Callers pass the same pairs to every EM step, and comparing them is cheaper than preparing them again. */
    private transient volatile SoftReference<PreparedPairs> lastPairs;

    /** An untrained model. Symbols past these sizes are scored as unseen, and learned in training. */
    public BackoffConditionalEditModel(int sizeInAlph, int sizeOutAlph) {
        this(sizeInAlph, sizeOutAlph, false);
    }

    /** An untrained model, or Parma's baseline. */
    public BackoffConditionalEditModel(int sizeInAlph, int sizeOutAlph, boolean baseline) {
        this.sizeInAlph = sizeInAlph;
        this.sizeOutAlph = sizeOutAlph;
        model = org.seqlattice.EditModel.builder()
                .kind(baseline ? org.seqlattice.EditModel.Kind.BASELINE : org.seqlattice.EditModel.Kind.BACKOFF)
                .symbols(sizeInAlph, sizeOutAlph)
                .grows(true)
                .build();
    }

    /** Does nothing, as in Parma. */
    public static void main(String[] args) {}

    @Override
    public void setAlphabet(Alphabet<Character> alphabet) {
        X = alphabet;
        Y = alphabet;
    }

    @Override
    public Alphabet<Character> getAlphabet() {
        return X;
    }

    /** p(y | x), which rounds to 0 for long pairs. */
    public double p(AnnotatedString x, AnnotatedString y) {
        return model.prob(Glyphs.of(x), Glyphs.of(y));
    }

    @Override
    public double logp(AnnotatedString x, AnnotatedString y) {
        return score(x, y);
    }

    private double score(AnnotatedString x, AnnotatedString y) {
        return model.logProbOfJoined(Glyphs.joined(x, y), Glyphs.length(x));
    }

    @Override
    public double[] logp(AnnotatedString[] xs, AnnotatedString[] ys) {
        if (xs.length < LEAST_BATCH && xs.length == ys.length) {
            double[] scores = new double[xs.length];
            Arrays.setAll(scores, k -> score(xs[k], ys[k]));
            return scores;
        }
        return model.logProbBatch(
                Glyphs.ofInputs(xs).sequences(), Glyphs.ofOutputs(ys).sequences(), RUN);
    }

    @Override
    public double calc_ll(AnnotatedString[] xs, AnnotatedString[] ys) {
        return calc_ll(xs, ys, null);
    }

    @Override
    public double calc_ll(AnnotatedString[] xs, AnnotatedString[] ys, double[] weights) {
        try (EditCorpus corpus = corpus(xs, ys, weights)) {
            return model.logLikelihood(corpus, RUN);
        }
    }

    /** One EM step with weights of 1. */
    public double em_step(AnnotatedString[] xs, AnnotatedString[] ys) {
        return em_step(xs, ys, null);
    }

    @Override
    public double em_step(AnnotatedString[] xs, AnnotatedString[] ys, double[] weights) {
        SoftReference<PreparedPairs> last = lastPairs;
        PreparedPairs pairs = last == null ? null : last.get();
        if (pairs == null || !pairs.holds(xs, ys, weights)) {
            pairs = new PreparedPairs(model, xs, ys, weights);
            lastPairs = new SoftReference<>(pairs);
        }
        return model.emStep(pairs.corpus, RUN);
    }

    /** At most 25 EM steps. {@code restarts} is ignored, as in Parma. */
    public void train(AnnotatedString[] xs, AnnotatedString[] ys, int restarts) {
        train(xs, ys, null, restarts);
    }

    /** At most 25 EM steps. {@code restarts} is ignored, as in Parma. */
    public void train(AnnotatedString[] xs, AnnotatedString[] ys, double[] weights, int restarts) {
        try (EditCorpus corpus = corpus(xs, ys, weights)) {
            model.train(corpus, null, WITHOUT_DEV, RUN);
        }
    }

    @Override
    public void train(AnnotatedString[] xs, AnnotatedString[] ys, AnnotatedString[] devXs, AnnotatedString[] devYs) {
        train(xs, ys, devXs, devYs, 1);
    }

    /** At most 50 EM steps, keeping the best on the dev pairs. {@code restarts} is ignored. */
    public void train(
            AnnotatedString[] xs,
            AnnotatedString[] ys,
            AnnotatedString[] devXs,
            AnnotatedString[] devYs,
            int restarts) {
        train(xs, ys, null, devXs, devYs, null, restarts);
    }

    /** At most 50 EM steps, keeping the best on the dev pairs, if there are any. {@code restarts} is ignored. */
    public void train(
            AnnotatedString[] xs,
            AnnotatedString[] ys,
            double[] weights,
            AnnotatedString[] devXs,
            AnnotatedString[] devYs,
            double[] devWeights,
            int restarts) {
        // Parma never read the dev pairs of these overloads, so callers may pass none.
        if (devXs == null || devXs.length == 0) {
            train(xs, ys, weights, restarts);
            return;
        }
        try (EditCorpus corpus = corpus(xs, ys, weights);
                EditCorpus dev = corpus(devXs, devYs, devWeights)) {
            model.train(corpus, dev, EditTrainOptions.DEFAULT, RUN);
        }
    }

    /** Draws from p(y | x), with a fresh seed. {@code x} may be null. */
    @Override
    public AnnotatedString sample(AnnotatedString x) {
        return sample(x, ThreadLocalRandom.current().nextLong());
    }

    /**
     * As {@link #sample(AnnotatedString)}, repeatably. Parma's class has no such method. If the model was given more
     * symbols than {@link AnnotatedString}'s alphabet has characters, the draw is among the outputs that can be spelled.
     */
    public AnnotatedString sample(AnnotatedString x, long seed) {
        Alphabet<Character> alphabet = AnnotatedString.getAlphabet();
        Generator<int[]> generator = model.generator(Glyphs.of(x));
        SplittableRandom seeds = new SplittableRandom(seed);
        for (int draw = 0; draw < MOST_DRAWS; draw++) {
            int[] symbols = generator.sample(1, seeds.nextLong(), RUN).get(0);
            if (Arrays.stream(symbols).allMatch(symbol -> symbol < alphabet.size())) {
                StringBuilder text = new StringBuilder();
                Arrays.stream(symbols)
                        .forEach(symbol ->
                                text.append(alphabet.lookupObject(symbol).charValue()));
                return new AnnotatedString(text.toString());
            }
        }
        throw new IllegalStateException("the model keeps writing symbols past the " + alphabet.size()
                + " characters of AnnotatedString's alphabet; train it, or give it that alphabet's size");
    }

    /**
     * This model on text, with the characters of its alphabet, ready to be saved for C programs. Parma's class has no
     * such method.
     */
    public org.seqlattice.EditModel toTextModel() {
        if (X == null) {
            throw new IllegalStateException(
                    "the model has no alphabet, so its characters are unknown; call setAlphabet");
        }
        char[] characters = new char[X.size()];
        for (int index = 0; index < characters.length; index++) {
            characters[index] = X.lookupObject(index);
        }
        return ParmaTables.of(model).toTextModel(characters);
    }

    private EditCorpus corpus(AnnotatedString[] xs, AnnotatedString[] ys, double[] weights) {
        return new PreparedPairs(model, xs, ys, weights).corpus;
    }

    private void writeObject(ObjectOutputStream out) throws IOException {
        ParmaTables tables = ParmaTables.of(model);
        EditModel edits = new EditModel(tables);
        ObjectOutputStream.PutField fields = out.putFields();
        fields.put("sizeInAlph", edits.sizeInAlph);
        fields.put("sizeOutAlph", edits.sizeOutAlph);
        fields.put("X", X);
        fields.put("Y", Y);
        fields.put("stateModel", new StateModel(tables.transitions));
        fields.put("editModel", edits);
        fields.put("unseen", new double[] {tables.insertions[edits.sizeOutAlph], tables.backoff[edits.sizeOutAlph]});
        out.writeFields();
    }

    @SuppressWarnings("unchecked")
    private void readObject(ObjectInputStream in) throws IOException, ClassNotFoundException {
        ObjectInputStream.GetField fields = in.readFields();
        sizeInAlph = fields.get("sizeInAlph", 0);
        sizeOutAlph = fields.get("sizeOutAlph", 0);
        try {
            X = (Alphabet<Character>) fields.get("X", null);
            Y = (Alphabet<Character>) fields.get("Y", null);
            double[] transitions = ((StateModel) fields.get("stateModel", null)).transitions();
            double[] unseen = (double[]) fields.get("unseen", new double[2]);
            model = ((EditModel) fields.get("editModel", null))
                    .tables(transitions, unseen)
                    .toSymbolModel();
        } catch (RuntimeException e) {
            throw (InvalidObjectException) new InvalidObjectException("cannot use this model: " + e).initCause(e);
        }
    }

    /** The serialized form of the transitions, by the region entered and then the region left. */
    static final class StateModel implements Serializable {
        private static final long serialVersionUID = 7526472295622776148L;

        private final double[][] p;
        private final double[][] c = new double[2][2];

        StateModel(double[] transitions) {
            p = new double[][] {{transitions[0], transitions[2]}, {transitions[1], transitions[3]}};
        }

        double[] transitions() {
            return new double[] {p[0][0], p[1][0], p[0][1], p[1][1]};
        }
    }

    /**
     * The serialized form of the edits. Each alphabet has two more symbols, for the end of a string. Parma needs
     * {@code pCharBackoff} and the counts only to be there, empty, for its next EM step to fill.
     */
    static final class EditModel implements Serializable {
        private static final long serialVersionUID = 7526472295622776149L;
        private static final int EDITS = 4, INSERT = 1, ENDS = 2;
        private final int sizeInAlph, sizeOutAlph;
        private final double lambda;
        private final double[][] pEdit, pCharSub, cEdit, cCharSub;
        private final double[] pEditBackoff, pCharIns, pCharSubBackoff, pCharBackoff;
        private final double[] cEditDenom, cEditBackoff, cCharIns, cCharSubDenom, cCharSubBackoff, cCharBackoff;
        private double cEditBackoffDenom, cCharInsDenom, cCharSubBackoffDenom, cCharBackoffDenom;

        EditModel(ParmaTables tables) {
            sizeInAlph = tables.edits.length / EDITS - 1;
            sizeOutAlph = tables.substitutions.length;
            lambda = tables.smoothing;
            int inputs = sizeInAlph + ENDS, outputs = sizeOutAlph + ENDS;
            pEdit = new double[EDITS][inputs];
            for (int k = 0; k < EDITS * sizeInAlph; k++) {
                pEdit[k % EDITS][k / EDITS] = tables.edits[k];
            }
            Arrays.fill(pEdit[INSERT], sizeInAlph, inputs, 1);
            pEditBackoff = Arrays.copyOfRange(tables.edits, EDITS * sizeInAlph, tables.edits.length);
            pCharIns = Arrays.copyOf(Arrays.copyOf(tables.insertions, sizeOutAlph), outputs);
            pCharSubBackoff = Arrays.copyOf(Arrays.copyOf(tables.backoff, sizeOutAlph), outputs);
            pCharSub = new double[outputs][];
            Arrays.setAll(
                    pCharSub,
                    y -> y < sizeOutAlph ? Arrays.copyOf(tables.substitutions[y], inputs) : new double[inputs]);

            pCharBackoff = new double[outputs];
            cEdit = new double[EDITS][inputs];
            cEditDenom = new double[inputs];
            cEditBackoff = new double[EDITS];
            cCharIns = new double[outputs];
            cCharSub = new double[outputs][inputs];
            cCharSubDenom = new double[inputs];
            cCharSubBackoff = new double[outputs];
            cCharBackoff = new double[outputs];
        }

        ParmaTables tables(double[] transitions, double[] unseen) {
            if (pEdit[0].length != sizeInAlph + ENDS || pCharSub.length != sizeOutAlph + ENDS) {
                throw new IllegalArgumentException("its tables do not have its alphabets' sizes");
            }
            double[] edits = new double[EDITS * (sizeInAlph + 1)];
            Arrays.setAll(edits, k -> k / EDITS < sizeInAlph ? pEdit[k % EDITS][k / EDITS] : pEditBackoff[k % EDITS]);
            double[] insertions = Arrays.copyOf(pCharIns, sizeOutAlph + 1);
            double[] backoff = Arrays.copyOf(pCharSubBackoff, sizeOutAlph + 1);
            insertions[sizeOutAlph] = unseen[0];
            backoff[sizeOutAlph] = unseen[1];
            return new ParmaTables(
                    lambda, transitions, edits, insertions, backoff, Arrays.copyOf(pCharSub, sizeOutAlph));
        }
    }
}
