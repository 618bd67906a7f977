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
import java.lang.foreign.StructLayout;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Calls the C API directly, with no jar and no glue, on JDK 22 or later and a 64-bit system:
 * {@code java --enable-native-access=ALL-UNNAMED PanamaExample.java path/to/libseqlattice.so}
 */
public final class PanamaExample {
    // These follow seqlattice.h. Fields that this program leaves at zero are padding here.
    private static final StructLayout STRING = MemoryLayout.structLayout(
            ADDRESS.withName("data"),
            JAVA_LONG.withName("length"),
            JAVA_INT.withName("form"),
            MemoryLayout.paddingLayout(4));
    private static final StructLayout LATTICE = MemoryLayout.structLayout(
            JAVA_LONG.withName("size"),
            JAVA_LONG.withName("length"),
            JAVA_LONG.withName("state_count"),
            MemoryLayout.paddingLayout(16),
            ADDRESS.withName("gammas"),
            JAVA_LONG.withName("gamma_count"),
            ADDRESS.withName("xis"),
            JAVA_LONG.withName("xi_count"),
            MemoryLayout.paddingLayout(5 * 16));
    private static final StructLayout RESULTS = MemoryLayout.structLayout(
            JAVA_LONG.withName("size"), JAVA_DOUBLE.withName("entropy"), MemoryLayout.paddingLayout(14 * 16));

    private final Arena arena;
    private final SymbolLookup library;

    @SuppressWarnings("restricted")
    private PanamaExample(Arena arena, Path library) {
        this.arena = arena;
        this.library = SymbolLookup.libraryLookup(library, arena);
    }

    @SuppressWarnings("restricted")
    private MethodHandle function(String name, FunctionDescriptor descriptor) {
        return Linker.nativeLinker().downcallHandle(library.find(name).orElseThrow(), descriptor);
    }

    private void free(String name, MemorySegment handle) throws Throwable {
        function(name, FunctionDescriptor.ofVoid(ADDRESS)).invokeExact(handle);
    }

    /** Calls a function that returns a status, adding its error argument. A failure becomes an exception. */
    @SuppressWarnings("restricted")
    private void call(String name, Object... arguments) throws Throwable {
        MemorySegment error = arena.allocate(ADDRESS);
        List<Object> all = new ArrayList<>(List.of(arguments));
        all.add(error);
        MemoryLayout[] layouts = all.stream()
                .map(value -> value instanceof Long ? JAVA_LONG : value instanceof Double ? JAVA_DOUBLE : ADDRESS)
                .toArray(MemoryLayout[]::new);
        if ((int) function(name, FunctionDescriptor.of(JAVA_INT, layouts)).invokeWithArguments(all) != 0) {
            MemorySegment handle = error.get(ADDRESS, 0);
            var text = (MemorySegment) function("seqlattice_error_message", FunctionDescriptor.of(ADDRESS, ADDRESS))
                    .invokeExact(handle);
            String message = text.reinterpret(Long.MAX_VALUE).getString(0);
            free("seqlattice_error_free", handle);
            throw new IllegalArgumentException(message);
        }
    }

    private static long offset(StructLayout struct, String field) {
        return struct.byteOffset(MemoryLayout.PathElement.groupElement(field));
    }

    private MemorySegment strings(String... texts) {
        MemorySegment array = arena.allocate(STRING, texts.length);
        for (int k = 0; k < texts.length; k++) {
            MemorySegment utf8 = arena.allocateFrom(texts[k]);
            array.set(ADDRESS, k * STRING.byteSize() + offset(STRING, "data"), utf8);
            array.set(JAVA_LONG, k * STRING.byteSize() + offset(STRING, "length"), utf8.byteSize() - 1);
        }
        return array;
    }

    private void trainEditModel() throws Throwable {
        MemorySegment model = arena.allocate(ADDRESS),
                corpus = arena.allocate(ADDRESS),
                value = arena.allocate(JAVA_DOUBLE);
        try {
            call("edit_model_new", NULL, model);
            MemorySegment inputs = strings("müller", "köhler", "jäger"),
                    outputs = strings("mueller", "koehler", "jaeger");
            call("edit_corpus_new", model.get(ADDRESS, 0), inputs, outputs, NULL, 3L, corpus);
            for (int step = 1; step <= 3; step++) {
                call("edit_model_em_step", model.get(ADDRESS, 0), corpus.get(ADDRESS, 0), NULL, value);
                System.out.println("step " + step + ": log-likelihood " + value.get(JAVA_DOUBLE, 0));
            }
        } finally {
            free("edit_corpus_free", corpus.get(ADDRESS, 0));
            free("edit_model_free", model.get(ADDRESS, 0));
        }
    }

    /** The entropy of one step between two states, from log marginals as MALLET has them. */
    private double entropy(double gamma, double xi) throws Throwable {
        MemorySegment lattice = arena.allocate(LATTICE), results = arena.allocate(RESULTS);
        lattice.set(JAVA_LONG, offset(LATTICE, "size"), LATTICE.byteSize());
        lattice.set(JAVA_LONG, offset(LATTICE, "length"), 1);
        lattice.set(JAVA_LONG, offset(LATTICE, "state_count"), 2);
        lattice.set(ADDRESS, offset(LATTICE, "gammas"), arena.allocateFrom(JAVA_DOUBLE, gamma, gamma, gamma, gamma));
        lattice.set(JAVA_LONG, offset(LATTICE, "gamma_count"), 4);
        lattice.set(ADDRESS, offset(LATTICE, "xis"), arena.allocateFrom(JAVA_DOUBLE, xi, xi, xi, xi));
        lattice.set(JAVA_LONG, offset(LATTICE, "xi_count"), 4);
        results.set(JAVA_LONG, offset(RESULTS, "size"), RESULTS.byteSize());
        call("entropy_lattice_run", lattice, 1.0, results);
        return results.get(JAVA_DOUBLE, offset(RESULTS, "entropy"));
    }

    public static void main(String[] args) throws Throwable {
        if (args.length != 1) {
            System.err.println("usage: PanamaExample LIBRARY");
            System.exit(2);
        }
        try (Arena arena = Arena.ofConfined()) {
            PanamaExample example = new PanamaExample(arena, Path.of(args[0]));
            example.trainEditModel();
            System.out.println(
                    "entropy of four equally likely paths = " + example.entropy(Math.log(0.5), Math.log(0.25)));
            try {
                example.entropy(Math.log(0.5), Double.NaN);
            } catch (IllegalArgumentException e) {
                System.out.println("refused: " + e.getMessage());
            }
        }
    }
}
