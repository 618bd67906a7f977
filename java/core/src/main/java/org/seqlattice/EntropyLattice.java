package org.seqlattice;

import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;

/**
 * A distribution over paths through states, whose entropy and its gradient can be computed.
 *
 * <p>A path has a state at each position, and an arc at each step from one position to the next. Its probability is
 * proportional to exp(the sum of its scores). A score is at most 1e100, and minus infinity forbids. Unless
 * {@link #withArcs} lists them, there is one arc for each pair of states, numbered {@code source * states + target}.
 *
 * <p>Flat tables are row-major. They are not copied: each run reads them as they are then.
 */
public final class EntropyLattice {
    private enum Form {
        POSTERIORS,
        ARC_SCORES,
        EMISSIONS
    }

    /** The places in {@link #arrays} after the two tables of scores. */
    private static final int INITIAL = 2, FINAL = 3, ARCS = 4, ARRAYS = 5;
    /** How many outputs are arrays, and how many numbers sum up each lattice. */
    private static final int TABLES = EntropyOutput.SPANS.ordinal(), NUMBERS = 3;

    /** A loop copies a row of this many sooner than a call does. */
    private static final int NARROW = 4;

    private final Form form;
    private final int length;
    private final int states;
    private final Object[] arrays;

    private EntropyLattice(Form form, int length, int states, Object... arrays) {
        this.form = form;
        this.length = Arguments.atLeast(0, length, "length");
        this.states = Arguments.atLeast(1, states, "states");
        this.arrays = Arrays.copyOf(arrays, ARRAYS);
    }

    /**
     * From log marginals. Each of the {@code length} items is an arc, so there is one more position.
     *
     * @param gammas positions by states
     * @param xis steps by arcs; an extra last row is ignored
     */
    public static EntropyLattice ofPosteriors(int length, int states, double[] gammas, double[] xis) {
        return new EntropyLattice(
                Form.POSTERIORS,
                length,
                states,
                Objects.requireNonNull(gammas, "gammas"),
                Objects.requireNonNull(xis, "xis"));
    }

    /** From a copy of what MALLET's {@code SumLattice.getGammas()} and {@code getXis()} return. */
    public static EntropyLattice ofPosteriors(double[][] gammas, double[][][] xis) {
        int length = Arguments.atLeast(1, gammas.length, "gammas.length") - 1;
        int states = gammas[0].length;
        Arguments.atLeast(length, xis.length, "xis.length");
        double[] flatXis = new double[Arguments.arrayLength((long) length * states * states, "xis")];
        for (int step = 0; step < length; step++) {
            if (xis[step].length != states) {
                throw new IllegalArgumentException(
                        "xis[" + step + "] has " + xis[step].length + " rows, not " + states);
            }
            copyRows(xis[step], states, flatXis, step * states * states, "xis");
        }
        return ofPosteriors(length, states, flatten(gammas, states, "gammas"), flatXis);
    }

    /**
     * From scores of arcs. Each of the {@code length} items is an arc, so there is one more position.
     *
     * @param arcScores steps by arcs
     */
    public static EntropyLattice ofArcScores(int length, int states, double[] arcScores) {
        return new EntropyLattice(
                Form.ARC_SCORES, length, states, Objects.requireNonNull(arcScores, "arcScores"), null);
    }

    /**
     * From scores of states. Each of the {@code length} items is a position.
     *
     * @param emissions positions by states
     * @param transitions by arc, the same at every step
     */
    public static EntropyLattice ofEmissions(int length, int states, double[] emissions, double[] transitions) {
        return new EntropyLattice(
                Form.EMISSIONS,
                length,
                states,
                Objects.requireNonNull(emissions, "emissions"),
                Objects.requireNonNull(transitions, "transitions"));
    }

    /** From a copy of {@code emissions[position][state]} and {@code transitions[source][target]}. */
    public static EntropyLattice ofEmissions(double[][] emissions, double[][] transitions) {
        int states = transitions.length;
        return ofEmissions(
                emissions.length,
                states,
                flatten(emissions, states, "emissions"),
                flatten(transitions, states, "transitions"));
    }

    /** This lattice with a score for each state at the first position, and at the last. Null means all 0. */
    public EntropyLattice withEndScores(double[] initialScores, double[] finalScores) {
        if (form == Form.POSTERIORS) {
            throw new IllegalArgumentException("posteriors already include the initial and final scores");
        }
        EntropyLattice changed = new EntropyLattice(form, length, states, arrays);
        changed.arrays[INITIAL] = initialScores;
        changed.arrays[FINAL] = finalScores;
        return changed;
    }

    /** This lattice with arc k going from {@code sources[k]} to {@code targets[k]}. Arcs may be sparse or parallel. */
    public EntropyLattice withArcs(int[] sources, int[] targets) {
        if (sources.length != targets.length) {
            throw new IllegalArgumentException(
                    "there are " + sources.length + " sources but " + targets.length + " targets");
        }
        int[] ends = new int[Arguments.arrayLength(2L * sources.length, "the arcs")];
        Arrays.setAll(ends, k -> (k % 2 == 0 ? sources : targets)[k / 2]);
        EntropyLattice changed = new EntropyLattice(form, length, states, arrays);
        changed.arrays[ARCS] = ends;
        return changed;
    }

    /** The number of positions, each of which has one state. */
    public int positions() {
        return form == Form.EMISSIONS ? length : length + 1;
    }

    /** As {@link #run(double, EntropyOutput...)}, with a gradient scale of 1. */
    public EntropyResults run(EntropyOutput... outputs) {
        return run(1, outputs);
    }

    /**
     * Computes the entropy and the given outputs.
     *
     * @param gradientScale multiplies the gradients; -s gives MALLET's increments for its scaling factor s
     * @throws NoPathException if no path is possible
     */
    public EntropyResults run(double gradientScale, EntropyOutput... outputs) {
        int wanted = bits(outputs);
        if (wanted >> TABLES != 0) {
            return runBatch(Collections.singletonList(this), gradientScale, RunOptions.UNWATCHED, outputs)
                    .get(0);
        }
        Object[] tables = new Object[TABLES + 1];
        allocate(outputs, tables, 0);
        // Of posteriors, the other numbers are known unless the best path is wanted.
        boolean needsNumbers = form != Form.POSTERIORS || wanted >> EntropyOutput.BEST_STATES.ordinal() != 0;
        double[] numbers = {0, 0, Double.NaN};
        NativeLibrary.load();
        double entropy = nativeRunOne(
                form.ordinal(),
                length,
                states,
                arrays[0],
                arrays[1],
                arrays[INITIAL],
                arrays[FINAL],
                arrays[ARCS],
                gradientScale,
                wanted,
                tables,
                needsNumbers ? numbers : null);
        return new EntropyResults(entropy, numbers[1], numbers[2], tables);
    }

    private static int bits(EntropyOutput[] outputs) {
        int bits = 0;
        for (EntropyOutput output : outputs) {
            bits |= 1 << output.ordinal();
        }
        return bits;
    }

    private void allocate(EntropyOutput[] outputs, Object[] tables, int first) {
        for (EntropyOutput output : outputs) {
            if (output != EntropyOutput.SPANS) {
                tables[first + output.ordinal()] = output.allocate(positions(), states, arcCount());
            }
        }
    }

    /** Runs each of {@code lattices}, which may differ in every way, on threads. */
    public static List<EntropyResults> runBatch(
            List<EntropyLattice> lattices, double gradientScale, RunOptions run, EntropyOutput... outputs) {
        int wanted = bits(outputs);
        EntropyLattice[] batch = lattices.toArray(new EntropyLattice[0]);
        Object[] tables = new Object[Arguments.arrayLength((long) batch.length * TABLES, "the results")];
        Object[] inputs = new Object[batch.length * ARRAYS];
        int[] shapes = new int[batch.length * 3];
        for (int k = 0; k < batch.length; k++) {
            EntropyLattice lattice = batch[k];
            System.arraycopy(new int[] {lattice.form.ordinal(), lattice.length, lattice.states}, 0, shapes, 3 * k, 3);
            System.arraycopy(lattice.arrays, 0, inputs, k * ARRAYS, ARRAYS);
            lattice.allocate(outputs, tables, k * TABLES);
        }
        long[] spans = wanted >> TABLES == 0 ? null : new long[batch.length];
        NativeLibrary.load();
        double[] numbers = nativeRun(shapes, inputs, gradientScale, wanted, tables, spans, run.threads, run.monitor());
        EntropyResults[] results = new EntropyResults[batch.length];
        for (int k = 0; k < batch.length; k++) {
            Object[] own = Arrays.copyOfRange(tables, k * TABLES, (k + 1) * TABLES + 1);
            own[TABLES] = spans == null ? null : new SpanEntropies(spans[k]);
            results[k] =
                    new EntropyResults(numbers[NUMBERS * k], numbers[NUMBERS * k + 1], numbers[NUMBERS * k + 2], own);
        }
        return Arrays.asList(results);
    }

    private int arcCount() {
        return arrays[ARCS] == null
                ? Arguments.arrayLength((long) states * states, "the arcs")
                : ((int[]) arrays[ARCS]).length / 2;
    }

    private static double[] flatten(double[][] rows, int width, String name) {
        double[] flat = new double[Arguments.arrayLength((long) rows.length * width, name)];
        copyRows(rows, width, flat, 0, name);
        return flat;
    }

    private static void copyRows(double[][] rows, int width, double[] flat, int start, String name) {
        for (int row = 0; row < rows.length; row++) {
            if (rows[row].length != width) {
                throw new IllegalArgumentException(
                        "a row of " + name + " has " + rows[row].length + " values, not " + width);
            }
            if (width > NARROW) {
                System.arraycopy(rows[row], 0, flat, start + row * width, width);
            } else {
                for (int column = 0; column < width; column++) {
                    flat[start + row * width + column] = rows[row][column];
                }
            }
        }
    }

    private static native double nativeRunOne(
            int form,
            int length,
            int states,
            Object first,
            Object second,
            Object initial,
            Object last,
            Object arcs,
            double gradientScale,
            int wanted,
            Object[] tables,
            double[] numbers);

    private static native double[] nativeRun(
            int[] shapes,
            Object[] inputs,
            double gradientScale,
            int wanted,
            Object[] tables,
            long[] spans,
            int threads,
            RunOptions run);
}
