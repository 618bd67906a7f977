import static java.lang.foreign.MemorySegment.NULL;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Times the edit model through Panama, in nanoseconds per pair, on strings that are already in native memory. */
@SuppressWarnings("restricted")
public class PanamaBench {
    private static final SymbolLookup LIBRARY =
            SymbolLookup.libraryLookup(Path.of(System.getProperty("library")), Arena.global());
    private static final MemoryLayout STRING =
            MemoryLayout.structLayout(ADDRESS, JAVA_LONG, JAVA_INT, MemoryLayout.paddingLayout(4));
    static final MethodHandle NEW = bind("edit_model_new", ADDRESS, ADDRESS);
    static final MethodHandle CORPUS =
            bind("edit_corpus_new", ADDRESS, ADDRESS, ADDRESS, ADDRESS, JAVA_LONG, ADDRESS);
    static final MethodHandle STEP = bind("edit_model_em_step", ADDRESS, ADDRESS, ADDRESS, ADDRESS);
    static final MethodHandle SCORE = bind("edit_model_log_prob", ADDRESS, STRING, STRING, ADDRESS);
    static final MethodHandle BATCH =
            bind("edit_model_log_prob_batch", ADDRESS, ADDRESS, ADDRESS, JAVA_LONG, ADDRESS, ADDRESS);

    interface Call {
        int status() throws Throwable;
    }

    PanamaBench() {}

    static MethodHandle link(String name, FunctionDescriptor descriptor) {
        return Linker.nativeLinker().downcallHandle(LIBRARY.find(name).orElseThrow(), descriptor);
    }

    /** A function that returns a status, and takes a place for its error after these arguments. */
    static MethodHandle bind(String name, MemoryLayout... arguments) {
        return link(name, FunctionDescriptor.of(JAVA_INT, arguments).appendArgumentLayouts(ADDRESS));
    }

    static MemorySegment column(List<String> lines, int column) {
        MemorySegment strings = Arena.global().allocate(STRING, lines.size());
        for (int k = 0; k < lines.size(); k++) {
            MemorySegment utf8 = Arena.global().allocateFrom(lines.get(k).split("\t", -1)[column]);
            strings.set(ADDRESS, k * STRING.byteSize(), utf8);
            strings.set(JAVA_LONG, k * STRING.byteSize() + ADDRESS.byteSize(), utf8.byteSize() - 1);
        }
        return strings;
    }

    static void check(int status) {
        if (status != 0) {
            throw new IllegalStateException("status " + status);
        }
    }

    private static void time(String name, long pairs, Call call) throws Throwable {
        long best = Long.MAX_VALUE;
        for (long start = System.nanoTime(), deadline = start + 1_000_000_000L;
                start < deadline;
                start = System.nanoTime()) {
            check(call.status());
            best = Math.min(best, System.nanoTime() - start);
        }
        System.out.println(name + "\t" + (double) best / pairs);
    }

    public static void main(String[] args) throws Throwable {
        List<String> lines = Files.readAllLines(Path.of(args[0]));
        long count = lines.size();
        MemorySegment inputs = column(lines, 0), outputs = column(lines, 1);
        MemorySegment handle = Arena.global().allocate(ADDRESS),
                scores = Arena.global().allocate(JAVA_DOUBLE, count);
        check((int) NEW.invokeExact(NULL, handle, NULL));
        MemorySegment model = handle.get(ADDRESS, 0);
        check((int) CORPUS.invokeExact(model, inputs, outputs, NULL, count, handle, NULL));
        time("em_step", count, () -> (int) STEP.invokeExact(model, handle.get(ADDRESS, 0), NULL, NULL, NULL));
        time("batch", count, () -> (int) BATCH.invokeExact(model, inputs, outputs, count, NULL, scores, NULL));
        time("single", count, () -> scoreEach(model, inputs, outputs, scores));
    }

    static int scoreEach(MemorySegment model, MemorySegment inputs, MemorySegment outputs, MemorySegment score)
            throws Throwable {
        int status = 0;
        for (long at = 0, size = STRING.byteSize(); at < inputs.byteSize(); at += size) {
            status |= (int) SCORE.invokeExact(model, inputs.asSlice(at, size), outputs.asSlice(at, size), score, NULL);
        }
        return status;
    }
}
