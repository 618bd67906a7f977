package org.seqlattice.mallet;

import cc.mallet.fst.CRF;
import cc.mallet.types.FeatureSequence;
import cc.mallet.types.FeatureVector;
import cc.mallet.types.FeatureVectorSequence;
import cc.mallet.types.Instance;
import cc.mallet.types.InstanceList;
import cc.mallet.types.Sequence;
import java.util.Arrays;
import java.util.stream.IntStream;

/** Gives a CRF weights for the features of labelled data. */
final class WeightSupport {
    private WeightSupport() {}

    /** MALLET finds no path through an unknown label, so it is shown each run of known ones apart. */
    static void add(CRF crf, InstanceList labelled, String unknownLabel) {
        if (unknownLabel == null) {
            crf.setWeightsDimensionAsIn(labelled, false);
            return;
        }
        Dataset data = new Dataset(labelled, true);
        data.setUnknownLabel(unknownLabel);
        InstanceList whole = labelled.cloneEmpty();
        InstanceList pieces = labelled.cloneEmpty();
        for (int index = 0; index < labelled.size(); index++) {
            Sequence<?> output = data.output(index);
            for (int start = 0, end = 0; output != null && start < output.size(); start = ++end) {
                while (end < output.size() && !data.isUnknown(output.get(end))) {
                    end++;
                }
                if (end > start) {
                    (end - start == output.size() ? whole : pieces).add(piece(labelled.get(index), start, end));
                }
            }
        }
        crf.setWeightsDimensionAsIn(whole, false);
        // A piece may start and end in any state.
        CRF.Factors factors = crf.getParameters();
        double[] initial = factors.initialWeights;
        double[] last = factors.finalWeights;
        factors.initialWeights = new double[initial.length];
        factors.finalWeights = new double[last.length];
        try {
            crf.setWeightsDimensionAsIn(pieces, false);
        } finally {
            factors.initialWeights = initial;
            factors.finalWeights = last;
        }
    }

    private static Instance piece(Instance instance, int start, int end) {
        FeatureVectorSequence input = (FeatureVectorSequence) instance.getData();
        FeatureSequence output = (FeatureSequence) instance.getTarget();
        FeatureVector[] tokens =
                IntStream.range(start, end).mapToObj(input::get).toArray(FeatureVector[]::new);
        FeatureSequence labels =
                new FeatureSequence(output.getAlphabet(), Arrays.copyOfRange(output.getFeatures(), start, end));
        return new Instance(new FeatureVectorSequence(tokens), labels, null, null);
    }
}
