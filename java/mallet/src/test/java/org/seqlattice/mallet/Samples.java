package org.seqlattice.mallet;

import cc.mallet.fst.CRF;
import cc.mallet.fst.Transducer;
import cc.mallet.pipe.Noop;
import cc.mallet.types.Alphabet;
import cc.mallet.types.AugmentableFeatureVector;
import cc.mallet.types.FeatureVector;
import cc.mallet.types.FeatureVectorSequence;
import cc.mallet.types.Instance;
import cc.mallet.types.InstanceList;
import cc.mallet.types.LabelAlphabet;
import cc.mallet.types.LabelSequence;
import cc.mallet.types.Sequence;
import cc.mallet.util.MalletLogger;
import java.util.Random;
import java.util.logging.LogManager;
import java.util.regex.Pattern;

/** Random data in every kind of feature vector, and CRFs of every kind for it. */
final class Samples {
    enum Shape {
        PER_LABEL,
        PER_ARC,
        DENSE,
        SECOND_ORDER,
        FORBIDDEN,
        ONE_STATE,
        OWN_SCORES
    }

    static {
        MalletLogger.getLogger("setup");
        LogManager.getLogManager().reset();
    }

    final Alphabet features = new Alphabet("a b c d e f g h".split(" "));
    final LabelAlphabet labels = new LabelAlphabet();
    final Random random = new Random(1);
    final InstanceList data;

    Samples(int count) {
        labels.lookupIndices(new String[] {"O", "B", "I"}, true);
        data = list(count);
    }

    /** I never follows O. The first feature mostly gives the label. */
    InstanceList list(int count) {
        InstanceList list = new InstanceList(new Noop(features, labels));
        while (list.size() < count) {
            FeatureVector[] tokens = new FeatureVector[1 + random.nextInt(6)];
            int[] tags = new int[tokens.length];
            for (int token = 0; token < tokens.length; token++) {
                tags[token] = random.nextInt(token == 0 || tags[token - 1] == 0 ? 2 : 3);
                tokens[token] = vector(random.nextInt(5) == 0 ? random.nextInt(3) : tags[token], 3 + random.nextInt(5));
            }
            list.add(new Instance(
                    new FeatureVectorSequence(tokens), new LabelSequence(labels, tags), "s" + list.size(), null));
        }
        return list;
    }

    private FeatureVector vector(int... indices) {
        switch (random.nextInt(5)) {
            case 0:
                return new FeatureVector(features, indices, new double[] {1, random.nextGaussian()});
            case 1:
                return new FeatureVector(
                        features, random.doubles(features.size()).toArray());
            case 2:
                return new AugmentableFeatureVector(features, indices, null, indices.length);
            default:
                return new FeatureVector(features, indices);
        }
    }

    static FeatureVectorSequence input(InstanceList list, int index) {
        return (FeatureVectorSequence) list.get(index).getData();
    }

    /** Without feature weights. */
    CRF fresh(Shape shape) {
        CRF crf = shape == Shape.OWN_SCORES ? new Tempered(data) : new CRF(data.getPipe(), null);
        if (shape == Shape.ONE_STATE) {
            crf.addSelfTransitioningStateForAllLabels("all");
        } else if (shape == Shape.PER_ARC || shape == Shape.DENSE || shape == Shape.OWN_SCORES) {
            crf.addFullyConnectedStatesForLabels();
        } else {
            int[] orders = shape == Shape.SECOND_ORDER ? new int[] {0, 1, 2} : new int[] {0, 1};
            boolean[] biasOnly = shape == Shape.PER_LABEL ? new boolean[] {false, true} : null;
            Pattern forbidden = shape == Shape.PER_LABEL ? null : Pattern.compile("O,I");
            crf.setAsStartState(crf.getState(crf.addOrderNStates(data, orders, biasOnly, "O", forbidden, null, true)));
        }
        return crf;
    }

    /** With random weights. */
    CRF crf(Shape shape) {
        CRF crf = fresh(shape);
        if (shape == Shape.DENSE) {
            crf.setWeightsDimensionDensely();
        } else {
            crf.setWeightsDimensionAsIn(data, false);
        }
        double[] weights = parameters(crf);
        for (int k = 0; k < weights.length; k++) {
            weights[k] += random.nextGaussian();
        }
        crf.getParameters().setParameters(weights);
        crf.weightsValueChanged();
        return crf;
    }

    static double[] parameters(CRF crf) {
        double[] weights = new double[crf.getParameters().getNumFactors()];
        crf.getParameters().getParameters(weights);
        return weights;
    }

    /** A CRF whose states add a penalty of their own, which grows along the sequence. */
    @SuppressWarnings({"serial", "rawtypes"})
    private static final class Tempered extends CRF {
        Tempered(InstanceList data) {
            super(data.getPipe(), null);
        }

        @Override
        protected State newState(
                String name,
                int index,
                double initial,
                double last,
                String[] targets,
                String[] labels,
                String[][] sets,
                CRF crf) {
            return new State(name, index, initial, last, targets, labels, sets, crf) {
                @Override
                public Transducer.TransitionIterator transitionIterator(
                        Sequence input, int position, Sequence output, int outputPosition) {
                    String label = output == null ? null : (String) output.get(outputPosition);
                    return new TransitionIterator(this, (FeatureVectorSequence) input, position, label, crf) {
                        {
                            weights[0] -= 0.3 * position;
                        }
                    };
                }
            };
        }
    }
}
