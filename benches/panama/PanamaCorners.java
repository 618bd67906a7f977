import static java.lang.foreign.MemorySegment.NULL;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.seqlattice.benchmarks.Stopwatch;

/** The Panama side of benches/corners.py, which makes the calls that benches/c/corners.c does. */
public final class PanamaCorners extends PanamaBench {
    private static final MethodHandle LATTICE = bind("entropy_lattice_run", ADDRESS, JAVA_DOUBLE, ADDRESS);
    private static final MethodHandle EVALUATE = bind("crf_model_evaluate", ADDRESS, ADDRESS, ADDRESS, ADDRESS);
    private static final MethodHandle PREDICT = bind("crf_model_predict", ADDRESS, ADDRESS, ADDRESS, ADDRESS);
    private static final FunctionDescriptor FREE = FunctionDescriptor.ofVoid(ADDRESS), COUNT = FunctionDescriptor.of(JAVA_LONG, ADDRESS);
    private static final Arena MEMORY = Arena.global();
    private static final Stopwatch WATCH = new Stopwatch();
    /** Where a call leaves the handle that it makes. */
    private static final MemorySegment MADE = MEMORY.allocate(ADDRESS);

    private static final int HEADER = 24, CONTEXT_KIND = 2;

    private final String input;

    private PanamaCorners(String input) {
        this.input = input;
    }

    public static void main(String[] arguments) throws Throwable {
        for (String input : Arrays.copyOfRange(arguments, 1, arguments.length)) {
            PanamaCorners corner = new PanamaCorners(input);
            switch (arguments[0]) {
                case "lattice" -> corner.addLattices();
                case "crf" -> corner.addCrf();
                default -> corner.addEditModel(arguments[0].equals("context"));
            }
        }
        WATCH.print();
    }

    private void add(String name, Call call) {
        WATCH.add(input, name, () -> {
            check(call.status());
            return call;
        });
    }

    private static MemorySegment made(int status) {
        check(status);
        return MADE.get(ADDRESS, 0);
    }

    /** A struct of this many words of 64 bits: its size, these fields, and then zeros. */
    private static MemorySegment struct(int words, long... fields) {
        long[] all = new long[words];
        all[0] = 8L * words;
        System.arraycopy(fields, 0, all, 1, fields.length);
        return MEMORY.allocateFrom(JAVA_LONG, all);
    }

    private static long room(long words) {
        return MEMORY.allocate(JAVA_LONG, words).address();
    }

    private MemorySegment read(String suffix) throws Throwable {
        byte[] bytes = Files.readAllBytes(Path.of(input + suffix));
        MemorySegment copy = MEMORY.allocate(bytes.length, 8);
        MemorySegment.copy(bytes, 0, copy, JAVA_BYTE, 0, bytes.length);
        return copy;
    }

    private void addSaveAndLoad(String type, MemorySegment model) throws Throwable {
        MethodHandle save = bind(type + "_to_bytes", ADDRESS, ADDRESS), load = bind(type + "_from_bytes", ADDRESS, JAVA_LONG, ADDRESS);
        MethodHandle freeBytes = link("seqlattice_bytes_free", FREE), free = link(type + "_free", FREE);
        MemorySegment saved = made((int) save.invokeExact(model, MADE, NULL));
        MemorySegment data = (MemorySegment) link("seqlattice_bytes_data", FunctionDescriptor.of(ADDRESS, ADDRESS)).invokeExact(saved);
        long length = (long) link("seqlattice_bytes_length", COUNT).invokeExact(saved);
        add("save", () -> {
            freeBytes.invokeExact(made((int) save.invokeExact(model, MADE, NULL)));
            return 0;
        });
        add("load", () -> {
            free.invokeExact(made((int) load.invokeExact(data, length, MADE, NULL)));
            return 0;
        });
    }

    private void addEditModel(boolean context) throws Throwable {
        List<String> lines = Files.readAllLines(Path.of(input));
        long count = lines.size();
        MemorySegment inputs = column(lines, 0), outputs = column(lines, 1), scores = MEMORY.allocate(JAVA_DOUBLE, count);
        MemorySegment options = struct(5);
        link("edit_model_options_init", FunctionDescriptor.ofVoid(ADDRESS, JAVA_LONG)).invokeExact(options, options.byteSize());
        options.set(JAVA_INT, 8, context ? CONTEXT_KIND : 0);
        MemorySegment model = made((int) NEW.invokeExact(options, MADE, NULL));
        MemorySegment learner = made((int) NEW.invokeExact(options, MADE, NULL));
        MemorySegment corpus = made((int) CORPUS.invokeExact(model, inputs, outputs, NULL, count, MADE, NULL));
        for (int step = 0; step < 2; step++) {
            check((int) STEP.invokeExact(model, corpus, NULL, NULL, NULL));
        }
        add("single", () -> scoreEach(model, inputs, outputs, scores));
        add("batch", () -> (int) BATCH.invokeExact(model, inputs, outputs, count, NULL, scores, NULL));
        add("em_step", () -> (int) STEP.invokeExact(learner, corpus, NULL, NULL, NULL));
        addSaveAndLoad("edit_model", model);
    }

    private void addLattices() throws Throwable {
        MemorySegment file = read(".lattice");
        long length = file.get(JAVA_LONG, 8), states = file.get(JAVA_LONG, 16);
        long gammas = (length + 1) * states, xis = length * states * states;
        MemorySegment[] lattices = new MemorySegment[(int) file.get(JAVA_LONG, 0)];
        Arrays.setAll(lattices, k -> {
            long start = file.address() + HEADER + 8 * k * (gammas + xis);
            return struct(19, length, states, 0, 0, start, gammas, start + 8 * gammas, xis);
        });
        for (boolean gradient : new boolean[] {false, true}) {
            MemorySegment results = gradient ? struct(30, 0, 0, 0, 0, 0, 0, 0, room(xis), xis) : struct(30);
            add(gradient ? "gradient" : "entropy", () -> {
                int status = 0;
                for (MemorySegment lattice : lattices) {
                    status |= (int) LATTICE.invokeExact(lattice, 1.0, results, NULL);
                }
                return status;
            });
        }
    }

    private void addCrf() throws Throwable {
        MemorySegment file = read(".crf"), saved = read(".model");
        long count = file.get(JAVA_LONG, 0), tokens = count * file.get(JAVA_LONG, 8), one = Double.doubleToLongBits(1);
        long lengths = file.address() + HEADER, featureCounts = lengths + 4 * count, labels = featureCounts + 4 * tokens;
        MemorySegment sequences = struct(10, count, lengths, featureCounts, 0, labels + 4 * tokens, 0, 0, labels);
        MemorySegment model = made((int) bind("crf_model_from_bytes", ADDRESS, JAVA_LONG, ADDRESS).invokeExact(saved, saved.byteSize(), MADE, NULL));
        MemorySegment corpus = made((int) bind("crf_corpus_new", ADDRESS, ADDRESS, ADDRESS).invokeExact(model, sequences, MADE, NULL));
        long parameters = (long) link("crf_model_parameter_count", COUNT).invokeExact(model);
        MemorySegment likelihood = struct(7, corpus.address(), 0, 0, one), entropy = struct(7, 0, corpus.address(), one);
        MemorySegment found = struct(7, 0, 0, 0, 0, room(parameters), parameters), tags = struct(12, room(tokens), tokens);
        add("likelihood", () -> (int) EVALUATE.invokeExact(model, likelihood, NULL, found, NULL));
        add("entropy", () -> (int) EVALUATE.invokeExact(model, entropy, NULL, found, NULL));
        add("tag", () -> (int) PREDICT.invokeExact(model, corpus, NULL, tags, NULL));
        addSaveAndLoad("crf_model", model);
    }
}
