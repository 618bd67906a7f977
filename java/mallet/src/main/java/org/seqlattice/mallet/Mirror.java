package org.seqlattice.mallet;

import cc.mallet.fst.CRF;
import cc.mallet.types.SparseVector;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Objects;
import org.seqlattice.CrfModel;

/** A native twin of a CRF, and a flat copy of its parameters, which follow it through any change. */
final class Mirror implements AutoCloseable {
    final CRF crf;
    private Topology topology;
    private CrfModel model;
    private BitSet frozen;
    private double[] parameters = {};
    private double[] spare = {};
    private int stamp;

    Mirror(CRF crf) {
        this.crf = Objects.requireNonNull(crf, "crf");
    }

    /** Catches up with the CRF, and says whether it may have changed. */
    boolean refresh() {
        if (crf.getParameters().weights == null) {
            throw new IllegalStateException("the CRF has no arcs; add its states first");
        }
        boolean changed = stamp != crf.getWeightsValueChangeStamp();
        stamp = crf.getWeightsValueChangeStamp();
        if (topology == null || !topology.isCurrent()) {
            close();
            Topology now = new Topology(crf);
            model = now.toModel(false);
            topology = now;
            frozen = null;
        }
        BitSet frozenNow = frozenSets(crf);
        if (!frozenNow.equals(frozen)) {
            if (model != null) {
                model.setFrozen(frozenNow);
            }
            frozen = frozenNow;
            changed = true;
        }
        int count = crf.getParameters().getNumFactors();
        double[] now = spare.length == count ? spare : new double[count];
        read(crf.getParameters(), now);
        spare = parameters;
        parameters = now;
        return changed || !Arrays.equals(now, spare);
    }

    /** Null if the CRF scores in some way of its own. Its parameters are not kept current. */
    CrfModel model() {
        return model;
    }

    /** The labels that the model knows. The next number stands for any other. */
    int labelCount() {
        return topology.labelCount;
    }

    double[] parameters() {
        return parameters;
    }

    static BitSet frozenSets(CRF crf) {
        boolean[] flags = crf.getParameters().weightsFrozen;
        BitSet sets = new BitSet();
        for (int set = 0; set < flags.length; set++) {
            sets.set(set, flags[set]);
        }
        return sets;
    }

    /** The flat positions of the frozen sets' parameters. */
    static BitSet frozenParameters(CRF crf) {
        CRF.Factors factors = crf.getParameters();
        BitSet frozen = new BitSet();
        for (int set = 0, at = 2 * factors.initialWeights.length; set < factors.weights.length; set++) {
            int start = at;
            at += 1 + factors.weights[set].numLocations();
            frozen.set(start, at, factors.weightsFrozen[set]);
        }
        return frozen;
    }

    /** As {@code Factors.getParameters}, by block copies. */
    static void read(CRF.Factors factors, double[] flat) {
        if (!copy(factors, flat, false)) {
            factors.getParameters(flat);
        }
    }

    /** As {@code Factors.setParameters}, by block copies. */
    static void write(CRF.Factors factors, double[] flat) {
        if (!copy(factors, flat, true)) {
            factors.setParameters(flat);
        }
    }

    /** Returns false, perhaps halfway, at a vector that is not a plain array. */
    private static boolean copy(CRF.Factors factors, double[] flat, boolean toFactors) {
        if (flat.length != factors.getNumFactors()) {
            throw new IllegalArgumentException(
                    "the buffer has " + flat.length + " values; the CRF has " + factors.getNumFactors());
        }
        int at = 0;
        for (int state = 0; state < factors.initialWeights.length; state++) {
            move(factors.initialWeights, state, flat, at++, 1, toFactors);
            move(factors.finalWeights, state, flat, at++, 1, toFactors);
        }
        for (int set = 0; set < factors.weights.length; set++) {
            SparseVector weights = factors.weights[set];
            int size = weights.numLocations();
            move(factors.defaultWeights, set, flat, at++, 1, toFactors);
            if (size > 0) {
                if (!Topology.isPlain(weights)) {
                    return false;
                }
                move(weights.getValues(), 0, flat, at, size, toFactors);
                at += size;
            }
        }
        return true;
    }

    private static void move(double[] own, int ownAt, double[] flat, int flatAt, int count, boolean toOwn) {
        if (toOwn) {
            System.arraycopy(flat, flatAt, own, ownAt, count);
        } else {
            System.arraycopy(own, ownAt, flat, flatAt, count);
        }
    }

    @Override
    public void close() {
        if (model != null) {
            model.close();
        }
        model = null;
        topology = null;
    }
}
