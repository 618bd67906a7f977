package org.seqlattice.mallet;

import cc.mallet.fst.CRF;
import cc.mallet.fst.Transducer;
import cc.mallet.types.Alphabet;
import cc.mallet.types.HashedSparseVector;
import cc.mallet.types.IndexedSparseVector;
import cc.mallet.types.SparseVector;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.seqlattice.CrfBuilder;
import org.seqlattice.CrfModel;

/** A CRF's states, arcs and weight sets as they were at one time. */
final class Topology {
    /** What decides a CRF's scores. A subclass that declares one of these has to be asked for each score. */
    private static final List<String> SCORING = Arrays.asList(
            "transitionIterator",
            "getInitialWeight",
            "getFinalWeight",
            "numDestinations",
            "getDestinationState",
            "getLabelName",
            "getWeightNames",
            "getParameters");

    private static final ClassValue<Boolean> IS_STOCK = new ClassValue<Boolean>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            return type == CRF.class
                    || type == CRF.State.class
                    || type != Object.class
                            && get(type.getSuperclass())
                            && Arrays.stream(type.getDeclaredMethods())
                                    .map(Method::getName)
                                    .noneMatch(SCORING::contains);
        }
    };
    private static final List<Class<?>> STOCK_VECTORS =
            Arrays.asList(SparseVector.class, IndexedSparseVector.class, HashedSparseVector.class);

    final int labelCount;
    private final CRF crf;
    private final int stamp;
    private final SparseVector[] sets;
    private final int[] setSizes;
    /** For each arc, one state after another. */
    private final List<String[]> setNames = new ArrayList<>();

    Topology(CRF crf) {
        this.crf = crf;
        labelCount = crf.getOutputAlphabet().size();
        stamp = crf.getWeightsStructureChangeStamp();
        sets = crf.getParameters().weights.clone();
        setSizes = Arrays.stream(sets).mapToInt(SparseVector::numLocations).toArray();
        for (int source = 0; source < crf.numStates(); source++) {
            CRF.State state = state(crf, source);
            IntStream.range(0, state.numDestinations()).forEach(arc -> setNames.add(state.getWeightNames(arc)));
        }
    }

    static CRF.State state(Transducer crf, int index) {
        return (CRF.State) crf.getState(index);
    }

    /** Whether this is a CRF whose arcs and scores are the ones that MALLET's own classes would give it. */
    static boolean isStock(Transducer transducer) {
        boolean stock = IS_STOCK.get(transducer.getClass());
        for (int index = 0; stock && index < transducer.numStates(); index++) {
            Class<?> type = transducer.getState(index).getClass();
            stock = type == CRF.State.class || IS_STOCK.get(type);
        }
        return stock;
    }

    /** Whether a weight set is no more than its arrays. */
    static boolean isPlain(SparseVector weights) {
        return STOCK_VECTORS.contains(weights.getClass()) && (!weights.isBinary() || weights.numLocations() == 0);
    }

    /** Whether the CRF still has this topology. Not every change moves its stamp. */
    boolean isCurrent() {
        SparseVector[] now = crf.getParameters().weights;
        boolean same = stamp == crf.getWeightsStructureChangeStamp() && now.length == sets.length;
        for (int set = 0; same && set < sets.length; set++) {
            same = now[set] == sets[set] && now[set].numLocations() == setSizes[set];
        }
        for (int source = 0, index = 0; same && source < crf.numStates(); source++) {
            CRF.State state = state(crf, source);
            for (int arc = 0; same && arc < state.numDestinations(); arc++) {
                same = Arrays.equals(state.getWeightNames(arc), setNames.get(index++));
            }
        }
        return same;
    }

    /**
     * The same structure in native form, or null if the CRF scores in some way of its own.
     *
     * @param named with MALLET's names; otherwise with one more label, which no arc has, for labels that the CRF lacks
     */
    CrfModel toModel(boolean named) {
        if (!isStock(crf) || setNames.isEmpty()) {
            return null;
        }
        Alphabet features = crf.getInputAlphabet();
        Alphabet labels = crf.getOutputAlphabet();
        int[][] members = new int[sets.length][];
        int featureCount = named ? features.size() : 0;
        for (int set = 0; set < sets.length; set++) {
            SparseVector weights = sets[set];
            if (!isPlain(weights)) {
                return null;
            }
            members[set] = new int[setSizes[set]];
            for (int location = 0, last = -1; location < setSizes[set]; last = members[set][location++]) {
                members[set][location] = weights.indexAtLocation(location);
                if (members[set][location] <= last) {
                    return null;
                }
                featureCount = Math.max(featureCount, members[set][location] + 1);
            }
        }
        CrfBuilder builder = CrfModel.builder(crf.numStates(), named ? labelCount : labelCount + 1, featureCount);
        Arrays.stream(members).forEach(builder::addSet);
        Alphabet setAlphabet = crf.getParameters().weightAlphabet;
        for (int source = 0, index = 0; source < crf.numStates(); source++) {
            CRF.State state = state(crf, source);
            for (int arc = 0; arc < state.numDestinations(); arc++) {
                int label = labels.lookupIndex(state.getLabelName(arc), false);
                if (label < 0) {
                    return null;
                }
                int[] own = Arrays.stream(setNames.get(index++))
                        .mapToInt(name -> setAlphabet.lookupIndex(name, false))
                        .toArray();
                builder.addArc(source, state.getDestinationState(arc).getIndex(), label, own);
            }
        }
        return (named ? builder.featureNames(names(features)).labelNames(names(labels)) : builder).build();
    }

    private static String[] names(Alphabet alphabet) {
        return Arrays.stream(alphabet.toArray())
                .map(String::valueOf)
                .map(Topology::escaped)
                .toArray(String[]::new);
    }

    /** MALLET's prefix and suffix pipes cut emoji in half, and UTF-8 cannot hold a half. */
    private static String escaped(String name) {
        StringBuilder text = new StringBuilder();
        name.codePoints().forEach(code -> {
            if (Character.getType(code) == Character.SURROGATE) {
                text.append(String.format("\\u%04X", code));
            } else {
                text.appendCodePoint(code);
            }
        });
        return text.toString();
    }
}
