package org.seqlattice.benchmarks;

import edu.jhu.hlt.parma.inference.transducers.AnnotatedString;
import edu.jhu.hlt.parma.inference.transducers.BackoffConditionalEditModel;
import edu.jhu.hlt.parma.util.Alphabet;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.util.Arrays;
import java.util.function.IntToDoubleFunction;
import org.seqlattice.EditCorpus;
import org.seqlattice.EditModel;
import org.seqlattice.Sequences;

/**
 * The Java side of {@code benches/corners.py}: {@code original|drop-in|java GROUP INPUT...}. The first two differ in the
 * class path.
 */
public final class Corners {
    private Corners() {}

    /** Takes the arguments above. */
    public static void main(String[] arguments) throws Throwable {
        String through = arguments[0], group = arguments[1];
        Stopwatch watch = new Stopwatch();
        for (String input : Arrays.copyOfRange(arguments, 2, arguments.length)) {
            if (group.equals("lattice") || group.equals("crf")) {
                new ChainCorner(watch, input).add(through, group);
            } else if (through.equals("java")) {
                addEditModel(watch, input, group.equals("context") ? EditModel.Kind.CONTEXT : EditModel.Kind.BACKOFF);
            } else {
                addParma(watch, input);
            }
        }
        watch.print();
    }

    static double sum(int count, IntToDoubleFunction term) {
        double sum = 0;
        for (int k = 0; k < count; k++) {
            sum += term.applyAsDouble(k);
        }
        return sum;
    }

    private static void addEditModel(Stopwatch watch, String input, EditModel.Kind kind) throws IOException {
        String[] xs = PairFile.column(input, 0), ys = PairFile.column(input, 1);
        EditModel model = EditModel.builder().kind(kind).build();
        EditCorpus corpus = model.corpus(Sequences.of(xs), Sequences.of(ys));
        model.emStep(corpus);
        model.emStep(corpus);
        EditModel learner = model.copy();
        byte[] saved = model.toBytes();
        watch.add(input, "single", () -> sum(xs.length, k -> model.logProb(xs[k], ys[k])));
        watch.add(input, "batch", () -> model.logProbBatch(Sequences.of(xs), Sequences.of(ys)));
        watch.add(input, "em_step", () -> learner.emStep(corpus));
        watch.add(input, "save", model::toBytes);
        watch.add(input, "load", () -> {
            EditModel.fromBytes(saved).close();
            return saved;
        });
    }

    private static void addParma(Stopwatch watch, String input) throws Exception {
        AnnotatedString.setAlphabet(new Alphabet<>());
        AnnotatedString[] xs = PairFile.annotated(input, 0), ys = PairFile.annotated(input, 1);
        int size = AnnotatedString.getAlphabet().size();
        BackoffConditionalEditModel model = new BackoffConditionalEditModel(size, size);
        BackoffConditionalEditModel learner = new BackoffConditionalEditModel(size, size);
        model.em_step(xs, ys);
        model.em_step(xs, ys);
        watch.add(input, "single", () -> sum(xs.length, k -> model.logp(xs[k], ys[k])));
        watch.add(input, "batch", () -> model.logp(xs, ys));
        watch.add(input, "em_step", () -> learner.em_step(xs, ys));
        addSerialization(watch, input, model);
    }

    static void addSerialization(Stopwatch watch, String input, Object model) throws IOException {
        byte[] saved = serialized(model);
        watch.add(input, "save", () -> serialized(model));
        watch.add(input, "load", () -> new ObjectInputStream(new ByteArrayInputStream(saved)).readObject());
    }

    private static byte[] serialized(Object model) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
            out.writeObject(model);
        }
        return bytes.toByteArray();
    }
}
