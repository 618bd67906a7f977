package org.seqlattice.benchmarks;

import cc.mallet.fst.CRF;
import cc.mallet.fst.CRFOptimizableByLabelLikelihood;
import cc.mallet.fst.SimpleTagger;
import cc.mallet.fst.SumLattice;
import cc.mallet.fst.SumLatticeDefault;
import cc.mallet.fst.semi_supervised.CRFOptimizableByEntropyRegularization;
import cc.mallet.fst.semi_supervised.CRFTrainerByEntropyRegularization;
import cc.mallet.fst.semi_supervised.EntropyLattice;
import cc.mallet.optimize.Optimizable;
import cc.mallet.pipe.iterator.LineGroupIterator;
import cc.mallet.types.FeatureVectorSequence;
import cc.mallet.types.InstanceList;
import cc.mallet.util.MalletLogger;
import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.Random;
import java.util.function.DoubleSupplier;
import java.util.logging.LogManager;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Times MALLET's API on whichever classes come first on the class path: {@code FILE per-label|per-arc objectives|train}.
 * Prints nanoseconds per token and each result. One of MALLET's passes takes most of a second, and training runs once
 * from cold, so this is a plain program and not a JMH benchmark.
 */
public final class MalletTimings {
    private static final long NANOS_PER_JOB = 1_500_000_000L;
    private static final double ENTROPY_WEIGHT = 0.01;
    private static final int ITERATIONS = 20;

    private final InstanceList data = new InstanceList(new SimpleTagger.SimpleTaggerSentence2FeatureVectorSequence());
    private final FeatureVectorSequence[] inputs;
    private final CRF crf;

    private MalletTimings(String file, boolean perArc) throws IOException {
        try (Reader reader = Files.newBufferedReader(Paths.get(file))) {
            data.addThruPipe(new LineGroupIterator(reader, Pattern.compile(""), true));
        }
        inputs = data.stream()
                .map(instance -> (FeatureVectorSequence) instance.getData())
                .toArray(FeatureVectorSequence[]::new);
        crf = new CRF(data.getPipe(), null);
        if (perArc) {
            crf.addFullyConnectedStatesForLabels();
        } else {
            crf.addFullyConnectedStatesForThreeQuarterLabels(data);
            crf.setAsStartState((CRF.State) crf.getState(0));
        }
        crf.setWeightsDimensionAsIn(data, false);
    }

    /** Takes the arguments above. */
    public static void main(String[] arguments) throws Throwable {
        silenceLogs();
        MalletTimings timings = new MalletTimings(arguments[0], arguments[1].equals("per-arc"));
        if (arguments[2].equals("train")) {
            timings.train();
        } else {
            timings.objectives();
        }
    }

    static void silenceLogs() {
        MalletLogger.getLogger("quiet");
        LogManager.getLogManager().reset();
    }

    private void print(String name, double nanos, double result) {
        double tokens =
                Arrays.stream(inputs).mapToInt(FeatureVectorSequence::size).sum();
        System.out.println(name + "\t" + nanos / tokens + "\n" + name + "_result\t" + result);
    }

    private void printBest(String name, DoubleSupplier job) throws Throwable {
        print(name, Stopwatch.best(job::getAsDouble, NANOS_PER_JOB, 3), job.getAsDouble());
    }

    private void objectives() throws Throwable {
        double[] point = new double[crf.getParameters().getNumFactors()];
        crf.getParameters().getParameters(point);
        Random random = new Random(0);
        Arrays.setAll(point, k -> point[k] + random.nextDouble() - 0.5);
        printBest("likelihood", evaluation(new CRFOptimizableByLabelLikelihood(crf, data), point));
        printBest("entropy", evaluation(new CRFOptimizableByEntropyRegularization(crf, data), point));
        SumLattice[] sums = Arrays.stream(inputs)
                .map(input -> new SumLatticeDefault(crf, input, true))
                .toArray(SumLattice[]::new);
        printBest("lattice", () -> IntStream.range(0, inputs.length)
                .mapToDouble(k ->
                        new EntropyLattice(inputs[k], sums[k].getGammas(), sums[k].getXis(), crf, null, 1).getEntropy())
                .sum());
    }

    /** What one step of an optimiser asks for. Setting the parameters makes both versions recompute. */
    static DoubleSupplier evaluation(Optimizable.ByGradientValue objective, double[] point) {
        double[] gradient = new double[point.length];
        return () -> {
            objective.setParameters(point);
            double value = objective.getValue();
            objective.getValueGradient(gradient);
            return value;
        };
    }

    private void train() {
        int labelledCount = data.size() / 10;
        InstanceList labelled = data.subList(0, labelledCount);
        InstanceList pool = data.subList(labelledCount, data.size());
        CRFTrainerByEntropyRegularization trainer = new CRFTrainerByEntropyRegularization(crf);
        trainer.setEntropyWeight(ENTROPY_WEIGHT);
        long nanos = -System.nanoTime();
        trainer.train(labelled, pool, ITERATIONS);
        nanos += System.nanoTime();
        double entropyTerm = new CRFOptimizableByEntropyRegularization(crf, pool, ENTROPY_WEIGHT).getValue();
        print("train", nanos, new CRFOptimizableByLabelLikelihood(crf, labelled).getValue() + entropyTerm);
    }
}
