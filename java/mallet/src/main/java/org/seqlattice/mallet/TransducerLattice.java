package org.seqlattice.mallet;

import cc.mallet.fst.Transducer;
import cc.mallet.types.Sequence;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.seqlattice.EntropyLattice;

/** One sequence's lattice, got by asking any transducer for each score. Parallel transitions stay apart. */
final class TransducerLattice {
    /** Hears of each transition that leaves a reachable state, always in the same order. */
    private interface Visitor {
        void visit(int position, int source, int target, Transducer.TransitionIterator transition);
    }

    private final Transducer transducer;
    private final Sequence<?> input;
    private final IntFunction<Sequence<?>> outputs;
    /** The source and target of each arc. */
    private final List<int[]> arcs = new ArrayList<>();
    /** Each visited transition's place in a table of positions by arcs. */
    private final int[] places;

    private final EntropyLattice lattice;

    /** {@code outputs} gives, for each position, the output sequence that constrains it, or null. */
    TransducerLattice(Transducer transducer, Sequence<?> input, IntFunction<Sequence<?>> outputs) {
        this.transducer = transducer;
        this.input = input;
        this.outputs = outputs;
        int states = transducer.numStates();
        Map<Long, Parallels> pairs = new HashMap<>();
        IntStream.Builder positions = IntStream.builder();
        IntStream.Builder visited = IntStream.builder();
        DoubleStream.Builder weights = DoubleStream.builder();
        walk((position, source, target, transition) -> {
            positions.add(position);
            visited.add(pairs.computeIfAbsent((long) source * states + target, pair -> new Parallels())
                    .next(position, source, target));
            weights.add(transition.getWeight());
        });
        double[] scores = new double[Math.multiplyExact(input.size(), arcs.size())];
        Arrays.fill(scores, Double.NEGATIVE_INFINITY);
        places = visited.build().toArray();
        int[] rows = positions.build().toArray();
        double[] found = weights.build().toArray();
        for (int k = 0; k < places.length; k++) {
            places[k] += rows[k] * arcs.size();
            scores[places[k]] = found[k];
        }
        lattice = EntropyLattice.ofArcScores(input.size(), states, scores)
                .withArcs(
                        arcs.stream().mapToInt(arc -> arc[0]).toArray(),
                        arcs.stream().mapToInt(arc -> arc[1]).toArray())
                .withEndScores(
                        IntStream.range(0, states)
                                .mapToDouble(state -> transducer.getState(state).getInitialWeight())
                                .toArray(),
                        IntStream.range(0, states)
                                .mapToDouble(state -> transducer.getState(state).getFinalWeight())
                                .toArray());
    }

    /** The arcs between two states: as many as any one position needs. */
    private final class Parallels {
        private final List<Integer> numbers = new ArrayList<>(1);
        private int position;
        private int used;

        int next(int at, int source, int target) {
            used = at == position ? used : 0;
            position = at;
            if (used == numbers.size()) {
                numbers.add(arcs.size());
                arcs.add(new int[] {source, target});
            }
            return numbers.get(used++);
        }
    }

    private void walk(Visitor visitor) {
        BitSet reached = new BitSet();
        for (int state = 0; state < transducer.numStates(); state++) {
            reached.set(state, transducer.getState(state).getInitialWeight() != Transducer.IMPOSSIBLE_WEIGHT);
        }
        for (int position = 0; position < input.size(); position++) {
            BitSet next = new BitSet();
            for (int source = reached.nextSetBit(0); source >= 0; source = reached.nextSetBit(source + 1)) {
                Transducer.TransitionIterator transitions = transducer
                        .getState(source)
                        .transitionIterator(input, position, outputs.apply(position), position);
                while (transitions.hasNext()) {
                    int target = transitions.next().getIndex();
                    next.set(target);
                    visitor.visit(position, source, target, transitions);
                }
            }
            reached = next;
        }
    }

    EntropyLattice lattice() {
        return lattice;
    }

    /** Takes a table of positions by arcs, and one of positions by states, and adds {@code scale} times them. */
    void increment(Transducer.Incrementor incrementor, double[] ofArcs, double[] ofStates, double scale) {
        int[] visits = {0};
        walk((position, source, target, transition) ->
                incrementor.incrementTransition(transition, scale * ofArcs[places[visits[0]++]]));
        incrementEnds(transducer, incrementor, ofStates, scale);
    }

    /** Takes a table of positions by states, and adds {@code scale} times its first and last rows. */
    static void incrementEnds(
            Transducer transducer, Transducer.Incrementor incrementor, double[] ofStates, double scale) {
        for (int index = 0, last = ofStates.length - transducer.numStates(); index < transducer.numStates(); index++) {
            Transducer.State state = transducer.getState(index);
            if (state.getInitialWeight() != Transducer.IMPOSSIBLE_WEIGHT) {
                incrementor.incrementInitialState(state, scale * ofStates[index]);
            }
            if (state.getFinalWeight() != Transducer.IMPOSSIBLE_WEIGHT) {
                incrementor.incrementFinalState(state, scale * ofStates[last + index]);
            }
        }
    }

    /** Whether each of {@code xis} is the marginal of the last transition between its states, as MALLET leaves it. */
    boolean explains(double[][][] xis, double[] arcMarginals) {
        Map<Long, Integer> lastPlaces = new HashMap<>();
        long states = transducer.numStates();
        int[] visits = {0};
        walk((position, source, target, transition) ->
                lastPlaces.put((position * states + source) * states + target, places[visits[0]++]));
        return lastPlaces.values().stream().allMatch(place -> {
            int[] arc = arcs.get(place % arcs.size());
            return Math.abs(Math.exp(xis[place / arcs.size()][arc[0]][arc[1]]) - arcMarginals[place]) < 1e-6;
        });
    }

    boolean hasParallelArcs() {
        return arcs.stream()
                        .map(arc -> Arrays.asList(arc[0], arc[1]))
                        .distinct()
                        .count()
                < arcs.size();
    }
}
