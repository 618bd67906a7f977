package org.seqlattice;

import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * Describes a {@link CrfModel} of any structure, once.
 *
 * <p>Each token takes one arc. An arc's score sums, over its weight sets, the set's bias and the dot product of its
 * weights with the token's features. Parameters are in MALLET's order: each state's initial and final weight, then each
 * set's bias and weights.
 */
public final class CrfBuilder {
    private static final int DENSE = -1;

    private final int states;
    private final int labels;
    private final int features;
    private final IntStream.Builder arcs = IntStream.builder();
    private final IntStream.Builder arcSetCounts = IntStream.builder();
    private final IntStream.Builder arcSets = IntStream.builder();
    private final IntStream.Builder setSizes = IntStream.builder();
    private final IntStream.Builder setFeatures = IntStream.builder();
    private int sets;
    private PackedNames featureNames = new PackedNames();
    private PackedNames labelNames = new PackedNames();

    CrfBuilder(int states, int labels, long features) {
        this.states = Arguments.atLeast(1, states, "states");
        this.labels = Arguments.atLeast(1, labels, "labels");
        if (features >>> Integer.SIZE != 0) {
            throw new IllegalArgumentException("features is " + features + "; it must be from 0 to 2^32 - 1");
        }
        this.features = (int) features;
    }

    /**
     * Adds a set with a bias and a weight for each of these features, which must increase as unsigned numbers. Returns
     * its number.
     */
    public int addSet(int... features) {
        setSizes.add(features.length);
        Arrays.stream(features).forEach(setFeatures);
        return sets++;
    }

    /** Adds a set with a bias and a weight for every feature. Returns its number. */
    public int addDenseSet() {
        setSizes.add(DENSE);
        return sets++;
    }

    /** Adds an arc. Arcs may be sparse or parallel, and any of them may share a set. */
    public CrfBuilder addArc(int source, int target, int label, int... sets) {
        arcSetCounts.add(sets.length);
        arcs.add(source).add(target).add(label);
        Arrays.stream(sets).forEach(arcSets);
        return this;
    }

    /** Gives each feature a distinct name. */
    public CrfBuilder featureNames(String... names) {
        featureNames = PackedNames.of(names);
        return this;
    }

    /** Gives each label a distinct name. */
    public CrfBuilder labelNames(String... names) {
        labelNames = PackedNames.of(names);
        return this;
    }

    /** The model, with every parameter 0. */
    public CrfModel build() {
        return CrfModel.create(states, labels, features, new Object[] {
            arcs.build().toArray(),
            arcSetCounts.build().toArray(),
            arcSets.build().toArray(),
            setSizes.build().toArray(),
            setFeatures.build().toArray(),
            featureNames.lengths(),
            featureNames.text(),
            labelNames.lengths(),
            labelNames.text()
        });
    }
}
