package org.seqlattice.mallet;

import cc.mallet.types.Alphabet;
import cc.mallet.types.FeatureSequence;
import cc.mallet.types.FeatureVector;
import cc.mallet.types.FeatureVectorSequence;
import cc.mallet.types.Instance;
import cc.mallet.types.InstanceList;
import cc.mallet.types.Sequence;
import java.util.Arrays;
import java.util.Objects;
import java.util.stream.IntStream;
import org.seqlattice.CrfCorpus;
import org.seqlattice.CrfModel;
import org.seqlattice.CrfSequences;

/** A native twin of an instance list, which follows it through any change. */
final class Dataset implements AutoCloseable {
    final InstanceList instances;
    private final boolean labelled;
    private final Recording sequences = new Recording();
    private final Recording featureCounts = new Recording();
    /** With their values, up to the last that is not 1. */
    private final Recording features = new Recording();

    private final Recording labels = new Recording();
    private String unknownLabel;
    private CrfModel model;
    private CrfCorpus corpus;

    Dataset(InstanceList instances, boolean labelled) {
        this.instances = Objects.requireNonNull(instances, "instances");
        this.labelled = labelled;
    }

    void setUnknownLabel(String label) {
        unknownLabel = label;
    }

    Sequence<?> input(int index) {
        return (Sequence<?>) instances.get(index).getData();
    }

    /** Null if the instance has no labels. */
    Sequence<?> output(int index) {
        Sequence<?> output = (Sequence<?>) instances.get(index).getTarget();
        if (output == null || output.size() == 0) {
            return null;
        }
        if (output.size() != input(index).size()) {
            throw new IllegalArgumentException(
                    "instance " + index + " has " + input(index).size() + " tokens but " + output.size() + " labels");
        }
        return output;
    }

    boolean isUnknown(Object label) {
        return label == null || label.equals(unknownLabel);
    }

    /** How many instances have a weight and a known label. */
    long countWithLabels() {
        return IntStream.range(0, instances.size())
                .filter(index -> {
                    Sequence<?> output = output(index);
                    return output != null
                            && instances.getInstanceWeight(index) > 0
                            && IntStream.range(0, output.size()).anyMatch(token -> !isUnknown(output.get(token)));
                })
                .count();
    }

    /** Catches up with the list, and says whether it has changed. */
    boolean refresh(Mirror mirror) {
        Recording[] all = {sequences, featureCounts, features, labels};
        for (Recording recording : all) {
            recording.rewind();
        }
        for (int index = 0; index < instances.size(); index++) {
            Instance instance = instances.get(index);
            FeatureVectorSequence input = (FeatureVectorSequence) instance.getData();
            sequences.put(input.size());
            sequences.put(instances.getInstanceWeight(instance));
            for (int token = 0; token < input.size(); token++) {
                record(input.get(token));
            }
            if (labelled) {
                record(output(index), input.size(), mirror);
            }
        }
        boolean changed = model != mirror.model();
        for (Recording recording : all) {
            changed |= recording.finish();
        }
        if (changed) {
            close();
            model = mirror.model();
        }
        return changed;
    }

    private void record(FeatureVector vector) {
        int count = vector.numLocations();
        featureCounts.put(count);
        if (vector.getClass() == FeatureVector.class && vector.isBinary()) {
            features.put(vector.getIndices(), count);
            return;
        }
        for (int location = 0; location < count; location++) {
            double value = vector.valueAtLocation(location);
            if (value != 1) {
                padValues();
                features.put(value);
            }
            features.put(vector.indexAtLocation(location));
        }
    }

    private void padValues() {
        while (features.doubleCount() < features.intCount()) {
            features.put(1.0);
        }
    }

    private void record(Sequence<?> output, int length, Mirror mirror) {
        Alphabet known = mirror.crf.getOutputAlphabet();
        boolean isNumbered = unknownLabel == null
                && output instanceof FeatureSequence
                && ((FeatureSequence) output).getAlphabet() == known;
        for (int token = 0, other = mirror.labelCount(); token < length; token++) {
            if (!isNumbered && (output == null || isUnknown(output.get(token)))) {
                labels.put(CrfSequences.UNKNOWN_LABEL);
                continue;
            }
            int label = isNumbered
                    ? ((FeatureSequence) output).getIndexAtPosition(token)
                    : known.lookupIndex(output.get(token), false);
            labels.put(label < 0 ? other : Math.min(label, other));
        }
    }

    /** As of the last refresh, which must have had a native model. */
    CrfCorpus corpus() {
        if (corpus == null) {
            int[] numbers = features.ints();
            double[] values = features.doubleCount() == 0 ? null : Arrays.copyOf(features.doubles(), numbers.length);
            if (values != null) {
                Arrays.fill(values, features.doubleCount(), values.length, 1);
            }
            corpus = model.corpus(CrfSequences.ofNumbers(
                    sequences.ints(),
                    featureCounts.ints(),
                    numbers,
                    values,
                    labelled ? labels.ints() : null,
                    sequences.doubles()));
        }
        return corpus;
    }

    @Override
    public void close() {
        if (corpus != null) {
            corpus.close();
        }
        corpus = null;
    }
}
