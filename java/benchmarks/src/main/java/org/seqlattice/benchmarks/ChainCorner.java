package org.seqlattice.benchmarks;

import static org.seqlattice.benchmarks.Corners.sum;

import cc.mallet.fst.CRF;
import cc.mallet.fst.CRFOptimizableByLabelLikelihood;
import cc.mallet.fst.SumLattice;
import cc.mallet.fst.SumLatticeDefault;
import cc.mallet.fst.Transducer;
import cc.mallet.fst.semi_supervised.CRFOptimizableByEntropyRegularization;
import cc.mallet.types.Alphabet;
import cc.mallet.types.FeatureVector;
import cc.mallet.types.FeatureVectorSequence;
import cc.mallet.types.Instance;
import cc.mallet.types.InstanceList;
import cc.mallet.types.LabelAlphabet;
import cc.mallet.types.LabelSequence;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.Random;
import java.util.function.DoubleSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.seqlattice.CrfCorpus;
import org.seqlattice.CrfModel;
import org.seqlattice.CrfObjective;
import org.seqlattice.CrfSequences;
import org.seqlattice.EntropyLattice;
import org.seqlattice.EntropyOutput;
import org.seqlattice.Prior;
import org.seqlattice.RunOptions;
import org.seqlattice.mallet.CrfTagger;

/**
 * A random CRF and data, from a path that ends in {@code LABELS-ORDER-LENGTH-SEQUENCES}. Timing the Java API also writes
 * them there, for C and Panama.
 */
final class ChainCorner {
    private static final int FEATURES_PER_TOKEN = 10, VALUES_PER_FEATURE = 500;

    private final Stopwatch watch;
    private final String input;
    private final int length, count;
    private final int[] features, labels;
    private final FeatureVectorSequence[] sequences;
    private final InstanceList data;
    private final CRF crf;
    private final double[] point;

    ChainCorner(Stopwatch watch, String input) {
        MalletTimings.silenceLogs();
        this.watch = watch;
        this.input = input;
        int[] shape = Stream.of(Paths.get(input).getFileName().toString().split("-"))
                .mapToInt(Integer::parseInt)
                .toArray();
        length = shape[2];
        count = shape[3];
        Random random = new Random(1);
        labels = random.ints(length * count, 0, shape[0]).toArray();
        features = IntStream.range(0, labels.length * FEATURES_PER_TOKEN)
                .map(k -> k % FEATURES_PER_TOKEN * VALUES_PER_FEATURE + random.nextInt(VALUES_PER_FEATURE))
                .toArray();
        Alphabet featureNames = new Alphabet();
        LabelAlphabet labelNames = new LabelAlphabet();
        IntStream.of(features).max().ifPresent(last -> IntStream.rangeClosed(0, last)
                .forEach(k -> featureNames.lookupIndex("f" + k)));
        IntStream.range(0, shape[0]).forEach(k -> labelNames.lookupIndex("L" + k));
        data = new InstanceList(featureNames, labelNames);
        sequences = new FeatureVectorSequence[count];
        for (int k = 0; k < count; k++) {
            sequences[k] = new FeatureVectorSequence(IntStream.range(k * length, (k + 1) * length)
                    .mapToObj(token -> new FeatureVector(featureNames, part(features, token, FEATURES_PER_TOKEN)))
                    .toArray(FeatureVector[]::new));
            data.add(new Instance(sequences[k], new LabelSequence(labelNames, part(labels, k, length)), k, null));
        }
        // Feature weights for each label, and a bias for each arc.
        crf = new CRF(featureNames, labelNames);
        crf.addOrderNStates(data, new int[] {0, shape[1]}, new boolean[] {false, true}, "L0", null, null, true);
        crf.setWeightsDimensionAsIn(data, false);
        point = random.doubles(crf.getParameters().getNumFactors(), -1, 1).toArray();
        crf.getParameters().setParameters(point);
    }

    private static int[] part(int[] values, int index, int size) {
        return Arrays.copyOfRange(values, index * size, (index + 1) * size);
    }

    void add(String through, String group) throws IOException {
        if (group.equals("lattice")) {
            addLattices(through.equals("java"));
        } else if (through.equals("java")) {
            addCrfModel();
        } else {
            DoubleSupplier likelihood = MalletTimings.evaluation(new CRFOptimizableByLabelLikelihood(crf, data), point);
            DoubleSupplier entropy =
                    MalletTimings.evaluation(new CRFOptimizableByEntropyRegularization(crf, data), point);
            watch.add(input, "likelihood", likelihood::getAsDouble);
            watch.add(input, "entropy", entropy::getAsDouble);
            if (through.equals("original")) {
                watch.add(
                        input,
                        "tag",
                        () -> sum(count, k -> crf.transduce(sequences[k]).size()));
                Corners.addSerialization(watch, input, crf);
            }
        }
    }

    private void addLattices(boolean ours) throws IOException {
        SumLattice[] sums = Stream.of(sequences)
                .map(one -> new SumLatticeDefault(crf, one, true))
                .toArray(SumLattice[]::new);
        for (boolean gradient : new boolean[] {false, true}) {
            Transducer.Incrementor incrementor = gradient ? new CRF.Factors(crf).new Incrementor() : null;
            EntropyOutput[] outputs =
                    gradient ? new EntropyOutput[] {EntropyOutput.ARC_GRADIENT} : new EntropyOutput[0];
            watch.add(
                    input,
                    gradient ? "gradient" : "entropy",
                    () -> sum(
                            count,
                            k -> ours
                                    ? EntropyLattice.ofPosteriors(sums[k].getGammas(), sums[k].getXis())
                                            .run(outputs)
                                            .entropy()
                                    : new cc.mallet.fst.semi_supervised.EntropyLattice(
                                                    sequences[k],
                                                    sums[k].getGammas(),
                                                    sums[k].getXis(),
                                                    crf,
                                                    incrementor,
                                                    1)
                                            .getEntropy()));
        }
        if (ours) {
            int states = crf.numStates();
            ByteBuffer file = header(states, 8 * count * states * (length + 1 + length * states));
            for (SumLattice one : sums) {
                Stream.concat(
                                Stream.of(one.getGammas()),
                                Stream.of(one.getXis()).limit(length).flatMap(Stream::of))
                        .flatMapToDouble(Arrays::stream)
                        .forEachOrdered(file::putDouble);
            }
            Files.write(Paths.get(input + ".lattice"), file.array());
        }
    }

    private void addCrfModel() throws IOException {
        int[] lengths = new int[count], featureCounts = new int[labels.length];
        Arrays.fill(lengths, length);
        Arrays.fill(featureCounts, FEATURES_PER_TOKEN);
        CrfModel model = CrfTagger.export(crf);
        CrfCorpus corpus = model.corpus(CrfSequences.ofNumbers(lengths, featureCounts, features, null, labels, null));
        CrfObjective likelihood = CrfObjective.EMPTY.withLikelihood(corpus).withPrior(Prior.gaussian(1));
        CrfObjective entropy = CrfObjective.EMPTY.withEntropy(corpus, 1);
        double[] gradient = new double[point.length];
        byte[] saved = model.toBytes();
        watch.add(input, "likelihood", () -> model.evaluate(likelihood, point, gradient, RunOptions.DEFAULT));
        watch.add(input, "entropy", () -> model.evaluate(entropy, point, gradient, RunOptions.DEFAULT));
        watch.add(input, "tag", () -> model.tag(corpus));
        watch.add(input, "save", model::toBytes);
        watch.add(input, "load", () -> {
            CrfModel.fromBytes(saved).close();
            return saved;
        });
        ByteBuffer file = header(FEATURES_PER_TOKEN, 4 * (count + 2 * labels.length + features.length));
        file.asIntBuffer().put(lengths).put(featureCounts).put(labels).put(features);
        Files.write(Paths.get(input + ".crf"), file.array());
        Files.write(Paths.get(input + ".model"), saved);
    }

    /** Three numbers of 64 bits, and room for what follows. */
    private ByteBuffer header(int width, int bytes) {
        return ByteBuffer.allocate(24 + bytes)
                .order(ByteOrder.nativeOrder())
                .putLong(count)
                .putLong(length)
                .putLong(width);
    }
}
