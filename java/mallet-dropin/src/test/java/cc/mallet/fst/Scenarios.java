package cc.mallet.fst;

import cc.mallet.fst.semi_supervised.CRFOptimizableByEntropyRegularization;
import cc.mallet.fst.semi_supervised.EntropyLattice;
import cc.mallet.optimize.Optimizable;
import cc.mallet.optimize.OptimizationException;
import cc.mallet.types.AugmentableFeatureVector;
import cc.mallet.types.FeatureVector;
import cc.mallet.types.FeatureVectorSequence;
import cc.mallet.types.Instance;
import cc.mallet.types.InstanceList;
import cc.mallet.util.MalletLogger;
import java.util.Arrays;
import java.util.Random;
import java.util.logging.LogManager;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/** Programs written for MALLET, in cases where it is right. The tests run each with and without the drop-ins. */
public final class Scenarios {
    static {
        MalletLogger.getLogger("setup");
        LogManager.getLogManager().reset();
    }

    private Scenarios() {}

    /** The label is mostly whether two features agree, which only their conjunction can tell. */
    static InstanceList data(int count) {
        Random random = new Random(3);
        InstanceList data = new InstanceList(new SimpleTagger.SimpleTaggerSentence2FeatureVectorSequence());
        while (data.size() < count) {
            String[][] tokens = new String[2 + random.nextInt(5)][];
            for (int token = 0; token < tokens.length; token++) {
                int left = random.nextInt(2);
                int right = random.nextInt(2);
                tokens[token] = new String[] {
                    "l" + left,
                    "r" + right,
                    "n" + random.nextInt(9),
                    random.nextInt(8) == 0 ? "O" : left == right ? "S" : "D"
                };
            }
            data.addThruPipe(new Instance(tokens, null, "s" + data.size(), null));
        }
        return data;
    }

    static <T extends CRF> T connect(T crf) {
        crf.addFullyConnectedStatesForLabels();
        crf.setAsStartState(crf.getState("O"));
        return crf;
    }

    static CRF randomCrf(InstanceList data) {
        CRF crf = connect(new CRF(data.getPipe(), null));
        crf.setWeightsDimensionAsIn(data, false);
        Random random = new Random(4);
        crf.getParameters()
                .setParameters(Arrays.stream(flat(crf.getParameters()))
                        .map(weight -> weight + random.nextGaussian())
                        .toArray());
        return crf;
    }

    static double[] flat(CRF.Factors factors) {
        double[] flat = new double[factors.getNumFactors()];
        factors.getParameters(flat);
        return flat;
    }

    /** The value, and the gradient after the initial and final weights of the three states. */
    static double[] results(Optimizable.ByGradientValue objective) {
        double[] gradient = new double[objective.getNumParameters()];
        objective.getValueGradient(gradient);
        return DoubleStream.concat(
                        DoubleStream.of(objective.getValue()),
                        Arrays.stream(gradient).skip(6))
                .toArray();
    }

    public static double[] likelihood() {
        InstanceList data = data(10);
        CRFOptimizableByLabelLikelihood objective = new CRFOptimizableByLabelLikelihood(randomCrf(data), data);
        objective.setGaussianPriorVariance(3);
        return results(objective);
    }

    @SuppressWarnings("serial")
    public static double[] likelihoodSubclass() {
        InstanceList data = data(10);
        return results(new CRFOptimizableByLabelLikelihood(randomCrf(data), data) {
            @Override
            protected void gatherConstraints(InstanceList instances) {
                super.gatherConstraints(instances);
                constraints.defaultWeights[0] += 5;
            }

            @Override
            protected double getExpectationValue() {
                return super.getExpectationValue() + expectations.defaultWeights[1] + constraints.defaultWeights[2];
            }
        });
    }

    @SuppressWarnings("serial")
    public static double[] entropySubclass() {
        InstanceList data = data(10);
        return results(new CRFOptimizableByEntropyRegularization(randomCrf(data), data, 0.4) {
            @Override
            public void computeExpectations() {
                super.computeExpectations();
                cachedValue += expectations.defaultWeights[1]++;
            }
        });
    }

    public static double[] lattice() {
        InstanceList data = data(10);
        CRF crf = randomCrf(data);
        FeatureVectorSequence input = (FeatureVectorSequence) data.get(0).getData();
        SumLattice sums = new SumLatticeDefault(crf, input, true);
        CRF.Factors gradient = new CRF.Factors(crf);
        EntropyLattice lattice =
                new EntropyLattice(input, sums.getGammas(), sums.getXis(), crf, gradient.new Incrementor(), 0.4);
        DoubleStream nodes = IntStream.range(0, 3 * (input.size() + 1))
                .mapToObj(k -> lattice.getLatticeNode(k / 3, k % 3))
                .flatMapToDouble(node -> DoubleStream.of(node.alpha, node.beta, lattice.getEntropy()));
        return DoubleStream.concat(nodes, Arrays.stream(flat(gradient)).skip(6)).toArray();
    }

    public static double[] memm() {
        InstanceList data = data(10);
        MEMM memm = connect(new MEMM(data.getPipe(), null));
        memm.setWeightsDimensionAsIn(data, false);
        MEMMTrainer trainer = new MEMMTrainer(memm);
        try {
            trainer.train(data, 5);
        } catch (OptimizationException e) {
            // Only the first gradient of MALLET's own objective is right, so its optimiser gives up.
        }
        memm.getParameters().setParameters(flat(randomCrf(data).getParameters()));
        MEMMTrainer.MEMMOptimizableByLabelLikelihood objective =
                trainer.new MEMMOptimizableByLabelLikelihood(memm, data);
        objective.gatherExpectationsOrConstraints(true);
        return results(objective);
    }

    public static double[] featureInduction() {
        InstanceList data = data(30);
        for (Instance instance : data) {
            FeatureVectorSequence input = (FeatureVectorSequence) instance.getData();
            instance.unLock();
            instance.setData(new FeatureVectorSequence(IntStream.range(0, input.size())
                    .mapToObj(input::get)
                    .map(vector -> new AugmentableFeatureVector(vector.getAlphabet(), vector.getIndices(), null, 3))
                    .toArray(FeatureVector[]::new)));
        }
        CRF crf = connect(new CRF(data.getPipe(), null));
        new CRFTrainerByLabelLikelihood(crf)
                .trainWithFeatureInduction(data, null, null, null, 8, 3, 3, 4, 0.6, false, null);
        return DoubleStream.concat(
                        DoubleStream.of(data.getDataAlphabet().size()), Arrays.stream(flat(crf.getParameters())))
                .toArray();
    }
}
