package org.seqlattice;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.seqlattice.NativeHandle.Lease;

/**
 * Writes outputs for one input, which may be null. Each call uses the model as it is then, which must have an alphabet.
 *
 * <pre>{@code
 * List<String> variants = model.generator("philip").sample(100, 42);
 * String likeliest = model.generator("philip").bestOutputs(5).get(0).output();
 * }</pre>
 *
 * @param <T> {@code String} for a text model, and {@code int[]} for a symbol model
 */
public final class Generator<T> {
    /** The native side refuses a larger count before it writes a result. */
    private static final int MOST_BEST = 1_000_000;

    private interface Reader<T> {
        T read(int[] symbols, int start, int length);
    }

    private final EditModel owner;
    private final Sequences input;
    private final boolean asText;
    private final Reader<T> reader;

    private Generator(EditModel owner, Sequences input, boolean asText, Reader<T> reader) {
        this.owner = owner;
        this.input = input;
        this.asText = asText;
        this.reader = reader;
    }

    static Generator<String> of(EditModel owner, String input) {
        return new Generator<>(owner, Sequences.of(input), true, String::new);
    }

    static Generator<int[]> of(EditModel owner, int[] input) {
        Reader<int[]> reader = (symbols, start, length) -> Arrays.copyOfRange(symbols, start, start + length);
        return new Generator<>(owner, Sequences.ofSymbols(input), false, reader);
    }

    /** As {@link #sample(int, long, RunOptions)}, with the default options. */
    public List<T> sample(int count, long seed) {
        return sample(count, seed, RunOptions.DEFAULT);
    }

    /**
     * Draws outputs independently from p(output | input). A seed gives the same ones on any machine and with any number
     * of threads, and a larger count only adds to them.
     */
    public List<T> sample(int count, long seed, RunOptions run) {
        Arguments.atLeast(0, count, "count");
        try (Lease model = owner.lease()) {
            return unpack(nativeSample(model.address, input, asText, count, seed, run.threads, run.monitor()));
        }
    }

    /** As {@link #bestOutputs(int, int, RunOptions)}, with the default beam and options. */
    public List<ScoredOutput<T>> bestOutputs(int count) {
        return bestOutputs(count, 0, RunOptions.DEFAULT);
    }

    /**
     * Up to {@code count} of the likeliest distinct outputs, best first. The search keeps the {@code beam} likeliest
     * prefixes of each length, so it can miss an output whose prefix was not among them; 0 means 64 + 4 * count.
     */
    public List<ScoredOutput<T>> bestOutputs(int count, int beam, RunOptions run) {
        double[] logProbs = new double[Math.min(Arguments.atLeast(0, count, "count"), MOST_BEST)];
        Arguments.atLeast(0, beam, "beam");
        List<ScoredOutput<T>> best = new ArrayList<>();
        try (Lease model = owner.lease()) {
            for (T output : unpack(nativeBest(model.address, input, asText, count, beam, logProbs, run.monitor()))) {
                best.add(new ScoredOutput<>(output, logProbs[best.size()]));
            }
        }
        return best;
    }

    private List<T> unpack(int[] packed) {
        List<T> outputs = new ArrayList<>();
        for (int start = 0; start < packed.length; start += packed[start] + 1) {
            outputs.add(reader.read(packed, start + 1, packed[start]));
        }
        return outputs;
    }

    private static native int[] nativeSample(
            long model, Sequences input, boolean asText, int count, long seed, int threads, RunOptions run);

    private static native int[] nativeBest(
            long model, Sequences input, boolean asText, int count, int beam, double[] logProbs, RunOptions run);
}
