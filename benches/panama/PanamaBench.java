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
public final class PanamaBench {
    private static final SymbolLookup LIBRARY =
            SymbolLookup.libraryLookup(Path.of(System.getProperty("library")), Arena.global());
    private static final MemoryLayout STRING =
            MemoryLayout.structLayout(ADDRESS, JAVA_LONG, JAVA_INT, MemoryLayout.paddingLayout(4));
    private static final MethodHandle NEW = bind("edit_model_new", ADDRESS, ADDRESS);
    private static final MethodHandle CORPUS =
            bind("edit_corpus_new", ADDRESS, ADDRESS, ADDRESS, ADDRESS, JAVA_LONG, ADDRESS);
    private static final MethodHandle STEP = bind("edit_model_em_step", ADDRESS, ADDRESS, ADDRESS, ADDRESS);
    private static final MethodHandle SCORE = bind("edit_model_log_prob", ADDRESS, STRING, STRING, ADDRESS);
    private static final MethodHandle BATCH =
            bind("edit_model_log_prob_batch", ADDRESS, ADDRESS, ADDRESS, JAVA_LONG, ADDRESS, ADDRESS);

    private interface Call {
        int status() throws Throwable;
    }

    private PanamaBench() {}

    private static MethodHandle bind(String name, MemoryLayout... arguments) {
        FunctionDescriptor descriptor =
                FunctionDescriptor.of(JAVA_INT, arguments).appendArgumentLayouts(ADDRESS);
        return Linker.nativeLinker().downcallHandle(LIBRARY.find(name).orElseThrow(), descriptor);
    }

    private static MemorySegment column(List<String> lines, int column) {
        MemorySegment strings = Arena.global().allocate(STRING, lines.size());
        for (int k = 0; k < lines.size(); k++) {
            MemorySegment utf8 = Arena.global().allocateFrom(lines.get(k).split("\t", -1)[column]);
            strings.set(ADDRESS, k * STRING.byteSize(), utf8);
            strings.set(JAVA_LONG, k * STRING.byteSize() + ADDRESS.byteSize(), utf8.byteSize() - 1);
        }
        return strings;
    }

    private static void check(int status) {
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
        long count = lines.size(), size = STRING.byteSize();
        MemorySegment inputs = column(lines, 0), outputs = column(lines, 1);
        MemorySegment handle = Arena.global().allocate(ADDRESS),
                scores = Arena.global().allocate(JAVA_DOUBLE, count);
        check((int) NEW.invokeExact(NULL, handle, NULL));
        MemorySegment model = handle.get(ADDRESS, 0);
        check((int) CORPUS.invokeExact(model, inputs, outputs, NULL, count, handle, NULL));
        time("em_step", count, () -> (int) STEP.invokeExact(model, handle.get(ADDRESS, 0), NULL, NULL, NULL));
        time("batch", count, () -> (int) BATCH.invokeExact(model, inputs, outputs, count, NULL, scores, NULL));
        time("single", count, () -> {
            int status = 0;
            for (long k = 0; k < count; k++) {
                status |= (int) SCORE.invokeExact(
                        model, inputs.asSlice(k * size, size), outputs.asSlice(k * size, size), scores, NULL);
            }
            return status;
        });
    }
}
