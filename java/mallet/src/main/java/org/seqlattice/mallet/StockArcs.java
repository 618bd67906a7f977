package org.seqlattice.mallet;

import cc.mallet.fst.CRF;
import cc.mallet.fst.Transducer;
import java.lang.ref.WeakReference;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.seqlattice.EntropyLattice;

/** Which pairs of a stock CRF's states have an arc, at one structure stamp. Immutable. */
final class StockArcs {
    /** A listed arc costs about as much as this many places in a full table. */
    private static final int PLACES_PER_ARC = 8;
    /** Callers go through a whole corpus with one CRF. */
    private static volatile StockArcs latest;

    final boolean haveParallels;
    private final WeakReference<CRF> crf;
    private final int stamp;
    /** By source: the number of its first arc; and then the number of arcs. */
    private final int[] starts;
    /** By arc, in order of source and then of target. */
    private final int[] sources, targets;

    private StockArcs(CRF crf) {
        this.crf = new WeakReference<>(crf);
        stamp = crf.getWeightsStructureChangeStamp();
        starts = new int[crf.numStates() + 1];
        IntStream.Builder all = IntStream.builder();
        boolean parallels = false;
        for (int source = 0; source < crf.numStates(); source++) {
            CRF.State state = Topology.state(crf, source);
            int[] own = IntStream.range(0, state.numDestinations())
                    .map(arc -> state.getDestinationState(arc).getIndex())
                    .sorted()
                    .distinct()
                    .toArray();
            parallels |= own.length < state.numDestinations();
            starts[source + 1] = starts[source] + own.length;
            Arrays.stream(own).forEach(all);
        }
        haveParallels = parallels;
        targets = all.build().toArray();
        sources = new int[targets.length];
        for (int source = 0; source < crf.numStates(); source++) {
            Arrays.fill(sources, starts[source], starts[source + 1], source);
        }
    }

    /** Null if the transducer is not a stock CRF. */
    static StockArcs of(Transducer transducer) {
        if (!Topology.isStock(transducer)) {
            return null;
        }
        CRF crf = (CRF) transducer;
        StockArcs known = latest;
        if (known == null
                || known.crf.get() != crf
                || known.stamp != crf.getWeightsStructureChangeStamp()
                || known.starts.length != crf.numStates() + 1) {
            latest = known = new StockArcs(crf);
        }
        return known;
    }

    /** Whether the xis are mostly padding, as those of a model of higher order are. */
    boolean areFew() {
        long states = starts.length - 1;
        return !haveParallels && targets.length > 0 && (long) PLACES_PER_ARC * targets.length <= states * states;
    }

    /** The lattice of these arcs alone. */
    EntropyLattice lattice(double[][] gammas, double[][][] xis) {
        int length = gammas.length - 1, states = starts.length - 1;
        if (xis.length < length || Arrays.stream(gammas).anyMatch(row -> row.length != states)) {
            throw new IllegalArgumentException(
                    "xis must have " + length + " rows, and those of gammas " + states + " values");
        }
        double[] ofStates = new double[Math.multiplyExact(gammas.length, states)];
        for (int position = 0; position <= length; position++) {
            System.arraycopy(gammas[position], 0, ofStates, position * states, states);
        }
        double[] ofArcs = new double[Math.multiplyExact(length, targets.length)];
        for (int step = 0, at = 0; step < length; step++) {
            for (int arc = 0; arc < targets.length; arc++) {
                ofArcs[at++] = xis[step][sources[arc]][targets[arc]];
            }
        }
        return EntropyLattice.ofPosteriors(length, states, ofStates, ofArcs).withArcs(sources, targets);
    }

    /** An arc's place in that lattice's tables of steps by arcs. */
    int place(int step, int source, int target) {
        return step * targets.length + Arrays.binarySearch(targets, starts[source], starts[source + 1], target);
    }
}
