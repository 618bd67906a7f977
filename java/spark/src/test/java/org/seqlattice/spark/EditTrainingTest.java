package org.seqlattice.spark;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.seqlattice.spark.Cluster.assertClose;
import static org.seqlattice.spark.Cluster.context;
import static org.seqlattice.spark.Cluster.fails;
import static org.seqlattice.spark.Cluster.spark;

import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.apache.spark.ExceptionFailure;
import org.apache.spark.SparkException;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Test;
import org.seqlattice.EditAction;
import org.seqlattice.EditCorpus;
import org.seqlattice.EditIndex;
import org.seqlattice.EditModel;
import org.seqlattice.EditTrainOptions;
import org.seqlattice.EditTrainReport;
import org.seqlattice.Hit;
import org.seqlattice.RunOptions;
import org.seqlattice.SearchOptions;
import org.seqlattice.Sequences;
import org.seqlattice.StopReason;
import scala.Tuple2;

class EditTrainingTest {
    private static final List<EditPair> PAIRS = Names.pairs(2000, 1);

    private static void assertSameModel(EditModel expected, EditModel found) {
        assertEquals(expected.info().inputSize(), found.info().inputSize());
        assertEquals(expected.info().outputSize(), found.info().outputSize());
        assertClose(
                expected.parameters().editRateAfterKeep(), found.parameters().editRateAfterKeep());
        assertClose(
                expected.parameters().editRateAfterEdit(), found.parameters().editRateAfterEdit());
        for (EditAction edit : expected.parameters().edits()) {
            double probability = found.parameters().editProb(edit.kind(), edit.input(), edit.output());
            assertClose(Math.log(edit.probability()), Math.log(probability));
        }
        for (EditPair pair : Names.pairs(200, 7)) {
            String input = (String) pair.input;
            String output = pair.output + "z";
            assertEquals(expected.logProb(input, output), found.logProb(input, output), 1e-9);
        }
    }

    /** Returns the model's bytes. */
    private static byte[] assertFiveStepsAgree(JavaRDD<EditPair> pairs, Runnable afterSecondStep) {
        try (EditModel local = EditModel.create();
                EditModel model = EditModel.create();
                EditCorpus whole = Names.corpus(local, PAIRS);
                SparkEditCorpus corpus = SparkEditCorpus.of(pairs)) {
            for (int step = 1; step <= 5; step++) {
                assertClose(local.emStep(whole), SparkEditTrainer.emStep(model, corpus));
                if (step == 2) {
                    afterSecondStep.run();
                }
            }
            assertSameModel(local, model);
            assertClose(local.logLikelihood(whole), SparkEditTrainer.logLikelihood(model, corpus));
            return model.toBytes();
        }
    }

    @Test
    void fiveStepsEqualOneMachineAndNeitherAFailedTaskNorALostExecutorChangesABit() {
        JavaRDD<EditPair> pairs = context().parallelize(PAIRS, Tree.FAN_IN + 2);
        byte[] undisturbed = assertFiveStepsAgree(pairs, () -> {});

        AtomicInteger failures = new AtomicInteger();
        SparkListener callback = new SparkListener() {
            @Override
            public void onTaskEnd(SparkListenerTaskEnd end) {
                failures.addAndGet(end.reason() instanceof ExceptionFailure ? 1 : 0);
            }
        };
        spark().sparkContext().addSparkListener(callback);
        JavaRDD<EditPair> flaky = pairs.map(pair -> {
            TaskContext task = TaskContext.get();
            if (task.partitionId() % 4 == 1 && task.attemptNumber() == 0 && pair.weight == 2) {
                throw new IllegalStateException("this attempt is meant to fail");
            }
            return pair;
        });
        Set<String> executors = Cluster.onEachExecutor(() -> 0).keySet();
        byte[] disturbed = assertFiveStepsAgree(
                flaky,
                () -> context().parallelize(Collections.singletonList(0), 1).foreach(ignored -> {
                    if (TaskContext.get().attemptNumber() == 0) {
                        Runtime.getRuntime().halt(1);
                    }
                }));
        spark().sparkContext().removeSparkListener(callback);
        assertTrue(failures.get() >= 5);
        assertNotEquals(executors, Cluster.onEachExecutor(() -> 0).keySet());
        assertArrayEquals(undisturbed, disturbed);
    }

    private static StopReason assertTrainsAlike(
            EditModel start, List<EditPair> pairs, List<EditPair> devPairs, EditTrainOptions.Builder options) {
        try (EditModel local = start.copy();
                EditCorpus whole = Names.corpus(local, pairs);
                EditCorpus wholeDev = devPairs == null ? null : Names.corpus(local, devPairs);
                SparkEditCorpus corpus = SparkEditCorpus.of(context().parallelize(pairs, 2));
                SparkEditCorpus dev =
                        devPairs == null ? null : SparkEditCorpus.of(context().parallelize(devPairs, 2));
                EditModel model = start.copy()) {
            EditTrainReport found = SparkEditTrainer.train(model, corpus, dev, options.build(), RunOptions.DEFAULT);
            EditTrainReport expected = local.train(whole, wholeDev, options.build(), RunOptions.DEFAULT);
            assertEquals(expected.toString(), found.toString());
            assertClose(expected.logLikelihood(), found.logLikelihood());
            assertClose(
                    expected.devLogLikelihood().orElse(1),
                    found.devLogLikelihood().orElse(1));
            assertSameModel(local, model);
            return found.stopReason();
        }
    }

    @Test
    void trainingStopsWhereOneMachineDoes() {
        List<EditPair> none = Collections.emptyList();
        List<EditPair> unlike = Collections.singletonList(EditPair.of("aaaa", "bcdbcd", 1));
        try (EditModel fresh = EditModel.create();
                EditModel trained = Names.trainedModel()) {
            assertEquals(
                    StopReason.CONVERGED,
                    assertTrainsAlike(
                            fresh, PAIRS, null, EditTrainOptions.builder().tolerance(0.01)));
            assertEquals(
                    StopReason.ITERATION_LIMIT,
                    assertTrainsAlike(
                            fresh, PAIRS, none, EditTrainOptions.builder().maxIterations(2)));
            assertEquals(
                    StopReason.DEV_STALLED,
                    assertTrainsAlike(
                            fresh, PAIRS, unlike, EditTrainOptions.builder().patience(1)));
            // No step beats the start.
            assertTrainsAlike(trained, unlike, PAIRS, EditTrainOptions.builder().maxIterations(2));
            assertEquals(StopReason.NO_DATA, assertTrainsAlike(fresh, none, null, EditTrainOptions.builder()));
        }
    }

    @Test
    void aContextModelEqualsOneMachineAfterFiveStepsAndScoresAndMatches() {
        EditTrainOptions five =
                EditTrainOptions.builder().tolerance(0).maxIterations(5).build();
        List<String> names =
                Names.pairs(60, 5).stream().map(pair -> (String) pair.output).collect(Collectors.toList());
        try (EditModel local = EditModel.builder().kind(EditModel.Kind.CONTEXT).build();
                EditModel model = local.copy();
                EditCorpus whole = Names.corpus(local, PAIRS);
                SparkEditCorpus corpus = SparkEditCorpus.of(context().parallelize(PAIRS, 3))) {
            EditTrainReport expected = local.train(whole, null, five, RunOptions.DEFAULT);
            EditTrainReport found = SparkEditTrainer.train(model, corpus, null, five, RunOptions.DEFAULT);
            assertEquals(5, found.iterations());
            assertClose(expected.logLikelihood(), found.logLikelihood());
            assertSameModel(local, model);

            Dataset<Row> data =
                    spark().createDataset(names, Encoders.STRING()).selectExpr("value as x", "concat(value, 'h') as y");
            try (EditIndex one = local.index(Sequences.of(names));
                    SparkScorer scorer = SparkScorer.of(spark(), model);
                    SparkIndex index = SparkIndex.of(spark(), model, names, null)) {
                List<Row> rows = index.search(
                                scorer.logProbs(data, "x", "y", "score"), "y", SearchOptions.top(3), "hits")
                        .selectExpr("x", "y", "score", "hits.position", "hits.score")
                        .collectAsList();
                assertEquals(names.size(), rows.size());
                for (Row row : rows) {
                    assertClose(local.logProb(row.getString(0), row.getString(1)), row.getDouble(2));
                    List<Hit> hits = one.search(row.getString(1), SearchOptions.top(3));
                    assertEquals(hits.get(0).position(), row.getList(3).get(0));
                    for (int rank = 0; rank < 3; rank++) {
                        assertClose(
                                hits.get(rank).score(), row.<Double>getList(4).get(rank));
                    }
                }
            }
        }
    }

    @Test
    void datasetsAndPairRddsAreCorpora() {
        Dataset<Row> text = spark().createDataFrame(
                        PAIRS.stream()
                                .map(pair -> RowFactory.create(pair.output, (float) pair.weight, pair.input))
                                .collect(Collectors.toList()),
                        StructType.fromDDL("y string, w float, x string"));
        try (EditModel model = Names.trainedModel();
                EditCorpus whole = Names.corpus(model, PAIRS);
                SparkEditCorpus weighted = SparkEditCorpus.of(text, "x", "y", "w");
                SparkEditCorpus tuples = SparkEditCorpus.of(
                        context().parallelizePairs(Collections.singletonList(new Tuple2<>("abc", "ahc")), 3))) {
            assertClose(model.logLikelihood(whole), SparkEditTrainer.logLikelihood(model, weighted));
            assertClose(model.logProb("abc", "ahc"), SparkEditTrainer.logLikelihood(model, tuples));
        }
        Dataset<Row> symbols = spark().sql("select array(0, 1, 2) as x, array(0, 2) as y");
        try (EditModel model = EditModel.builder().symbols(3, 3).build();
                SparkEditCorpus corpus = SparkEditCorpus.of(symbols, "x", "y")) {
            assertClose(model.logProb(new int[] {0, 1, 2}, new int[] {0, 2}), SparkEditTrainer.emStep(model, corpus));
        }
        fails(IllegalArgumentException.class, "column w is float", () -> SparkEditCorpus.of(text, "w", "y"));
        fails(IllegalArgumentException.class, "must be numeric", () -> SparkEditCorpus.of(text, "x", "y", "x"));
    }

    @Test
    void aPartitionMayHoldSeveralBatches() {
        char[] letters = new char[1 << 20];
        Arrays.fill(letters, 'a');
        String input = new String(letters);
        JavaRDD<EditPair> pairs =
                context().parallelize(Collections.nCopies(5, 0), 1).map(ignored -> EditPair.of(input, "a", 1));
        try (EditModel model = EditModel.create();
                EditCorpus one = model.corpus(Sequences.of(input), Sequences.of("a"));
                SparkEditCorpus corpus = SparkEditCorpus.of(pairs)) {
            assertClose(5 * model.logLikelihood(one), SparkEditTrainer.emStep(model, corpus));
            assertEquals(2, corpus.cache.batches().count());
        }
    }

    @Test
    void badDataIsLocatedAndChangesNothing() {
        List<EditPair> pairs = Arrays.asList(EditPair.of("a", "b", 1), EditPair.of("a", "b", -1));
        SparkEditCorpus corpus = SparkEditCorpus.of(context().parallelize(pairs, 2));
        try (EditModel model = Names.trainedModel()) {
            byte[] before = model.toBytes();
            fails(
                    SparkException.class,
                    "partition 1, counting from item 0: weights[0] is -1",
                    () -> SparkEditTrainer.train(model, corpus));
            assertArrayEquals(before, model.toBytes());
            corpus.close();
            fails(IllegalStateException.class, "closed", () -> SparkEditTrainer.emStep(model, corpus));
        }
    }
}
