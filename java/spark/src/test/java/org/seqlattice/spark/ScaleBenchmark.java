package org.seqlattice.spark;

import static org.seqlattice.spark.Cluster.context;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.storage.RDDInfo;
import org.seqlattice.CrfCorpus;
import org.seqlattice.CrfModel;
import org.seqlattice.CrfObjective;
import org.seqlattice.CrfSequences;
import org.seqlattice.EditCorpus;
import org.seqlattice.EditModel;
import org.seqlattice.Internals;
import org.seqlattice.Prior;
import org.seqlattice.RunOptions;

/** Times a training step on the tests' cluster and without Spark, and counts the bytes that it moves and holds. */
final class ScaleBenchmark {
    private static final long NANOS_PER_TIMING = 5_000_000_000L;
    private static final RunOptions SAME_CORES =
            RunOptions.builder().threads(Cluster.EXECUTORS).build();

    private ScaleBenchmark() {}

    public static void main(String[] arguments) throws IOException, TimeoutException {
        if (arguments.length != 4 || !Arrays.asList("edit", "crf").contains(arguments[0])) {
            System.err.println(
                    "usage: benchmark edit|crf FILE COPIES PARTITIONS\n"
                            + "FILE has tab-separated pairs, or sequences in SimpleTagger's format, and is repeated COPIES times");
            System.exit(2);
        }
        List<String> lines = Files.readAllLines(Paths.get(arguments[1]));
        int copies = Integer.parseInt(arguments[2]);
        int partitions = Integer.parseInt(arguments[3]);
        try {
            if (arguments[0].equals("edit")) {
                edit(lines, copies, partitions);
            } else {
                crf(lines, copies, partitions);
            }
        } finally {
            Cluster.spark().stop();
        }
    }

    private static void edit(List<String> lines, int copies, int partitions) throws TimeoutException {
        List<EditPair> pairs = lines.stream()
                .map(line -> line.split("\t", -1))
                .filter(fields -> fields.length > 1)
                .map(fields -> EditPair.of(fields[0], fields[1], 1))
                .collect(Collectors.toList());
        try (EditModel model = EditModel.create();
                EditCorpus whole = Names.corpus(model, repeated(pairs, copies));
                SparkEditCorpus corpus = SparkEditCorpus.of(spread(pairs, copies, partitions))) {
            model.emStep(whole);
            System.out.printf("%d pairs; the model has %d bytes%n", pairs.size() * copies, model.toBytes().length);
            compare(() -> model.emStep(whole, SAME_CORES), () -> SparkEditTrainer.emStep(model, corpus));
        }
    }

    private static void crf(List<String> lines, int copies, int partitions) throws TimeoutException {
        List<TokenSequence> sequences = new ArrayList<>();
        for (String block : String.join("\n", lines).trim().split("\n\n+")) {
            String[][] rows = Arrays.stream(block.split("\n"))
                    .map(line -> line.split(" "))
                    .toArray(String[][]::new);
            sequences.add(TokenSequence.of(
                    Arrays.stream(rows)
                            .map(row -> Arrays.copyOf(row, row.length - 1))
                            .toArray(String[][]::new),
                    Arrays.stream(rows).map(row -> row[row.length - 1]).toArray(String[]::new)));
        }
        CrfSequences.Builder builder = CrfSequences.builder();
        repeated(sequences, copies).forEach(one -> builder.add(one.features, one.labels));
        CrfSequences packed = builder.build();
        try (CrfModel model = CrfModel.firstOrder(packed, CrfModel.Support.SEEN);
                CrfCorpus whole = model.corpus(packed);
                SparkCrfCorpus corpus = SparkCrfCorpus.of(spread(sequences, copies, partitions));
                SparkCrfObjective objective = new SparkCrfObjective(model, corpus, null, 0, Prior.FLAT)) {
            // Zeros would be compressed to nothing.
            double[] point = new Random(1).doubles(model.parameterCount()).toArray();
            double[] gradient = new double[point.length];
            System.out.printf(
                    "%d tokens; %d parameters; the model has %d bytes%n",
                    whole.tokenCount(), point.length, model.toBytes().length);
            compare(
                    () -> model.evaluate(CrfObjective.EMPTY.withLikelihood(whole), point, gradient, SAME_CORES),
                    () -> objective.evaluate(point, gradient));
        }
    }

    private static <T> List<T> repeated(List<T> items, int copies) {
        return Collections.nCopies(copies, items).stream().flatMap(List::stream).collect(Collectors.toList());
    }

    /** {@code parallelize} would send the items themselves with every task. */
    private static <T> JavaRDD<T> spread(List<T> items, int copies, int partitions) {
        Broadcast<List<T>> shared = context().broadcast(items);
        long total = (long) items.size() * copies;
        return context()
                .parallelize(IntStream.range(0, partitions).boxed().collect(Collectors.toList()), partitions)
                .flatMap(partition -> {
                    List<T> own = shared.value();
                    return IntStream.range((int) (total * partition / partitions), (int)
                                    (total * (partition + 1) / partitions))
                            .mapToObj(index -> own.get(index % own.size()))
                            .iterator();
                });
    }

    private static void compare(Runnable local, Runnable onSpark) throws TimeoutException {
        System.out.printf("first step on Spark: %.0f ms%n", medianMillis(onSpark, 0));
        System.out.printf("step on Spark: %.1f ms%n", medianMillis(onSpark, NANOS_PER_TIMING));
        System.out.printf("step without Spark: %.1f ms%n", medianMillis(local, NANOS_PER_TIMING / 5));

        AtomicLong results = new AtomicLong();
        AtomicLong shuffled = new AtomicLong();
        context().sc().addSparkListener(new SparkListener() {
            @Override
            public void onTaskEnd(SparkListenerTaskEnd end) {
                results.addAndGet(end.taskMetrics().resultSize());
                shuffled.addAndGet(end.taskMetrics().shuffleWriteMetrics().bytesWritten());
            }
        });
        onSpark.run();
        context().sc().listenerBus().waitUntilEmpty();
        System.out.printf("bytes in a step: %d to the driver, %d shuffled%n", results.get(), shuffled.get());
        System.out.printf(
                "bytes on the executors: %d cached, %d native%n",
                Arrays.stream(context().sc().getRDDStorageInfo())
                        .mapToLong(RDDInfo::memSize)
                        .sum(),
                Cluster.onEachExecutor(Internals::nativeBytes).values().stream()
                        .mapToLong(bytes -> bytes)
                        .sum());
    }

    /** Of the later half of the runs, when the JIT has done some of its work. */
    private static double medianMillis(Runnable step, long nanos) {
        List<Long> times = new ArrayList<>();
        long end = System.nanoTime() + nanos;
        do {
            long start = System.nanoTime();
            step.run();
            times.add(System.nanoTime() - start);
        } while (System.nanoTime() < end);
        List<Long> later = times.subList(times.size() / 2, times.size());
        Collections.sort(later);
        return later.get(later.size() / 2) / 1e6;
    }
}
