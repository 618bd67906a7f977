package org.seqlattice.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.seqlattice.spark.Cluster.context;
import static org.seqlattice.spark.Cluster.spark;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Future;
import org.apache.spark.SparkConf;
import org.apache.spark.serializer.JavaSerializer;
import org.apache.spark.serializer.KryoSerializer;
import org.apache.spark.serializer.SerializerInstance;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.seqlattice.EditCorpus;
import org.seqlattice.EditModel;
import org.seqlattice.Internals;
import org.seqlattice.SearchOptions;
import org.seqlattice.Sequences;
import org.seqlattice.spark.SparkEditCorpus.Batch;
import scala.reflect.ClassTag;

class ResourcesTest {
    /** Tells apart the native corpora that the executors hold, and fails if one is missing. */
    private static List<Integer> identities(SparkEditCorpus corpus) {
        return corpus.cache
                .batches()
                .map(batch -> batch.use(
                        source -> {
                            throw new IllegalStateException("the batch was not kept encoded");
                        },
                        System::identityHashCode))
                .collect();
    }

    @Test
    void partitionsStayEncodedAndNothingElseOutlivesAStep() {
        Cluster.awaitExecutorHandles(0);
        try (EditModel model = EditModel.create();
                SparkEditCorpus corpus = SparkEditCorpus.of(context().parallelize(Names.pairs(400, 1), 4))) {
            int onDriver = Internals.liveHandles();
            SparkEditTrainer.emStep(model, corpus);
            List<Integer> first = identities(corpus);
            SparkEditTrainer.train(model, corpus);
            assertEquals(first, identities(corpus));
            assertEquals(onDriver, Internals.liveHandles());
            Cluster.awaitExecutorHandles(4);
        }
        Cluster.awaitExecutorHandles(0);
    }

    @Test
    void eachExecutorHoldsOneModelAndOneIndexUntilTheyAreClosed() {
        Cluster.awaitExecutorHandles(0);
        Dataset<Row> data = spark().range(0, 100, 1, 8).selectExpr("string(id) as x");
        try (EditModel model = EditModel.create();
                SparkScorer scorer = SparkScorer.of(spark(), model);
                SparkIndex index = SparkIndex.of(spark(), model, Arrays.asList("1", "22"), null)) {
            Dataset<Row> both =
                    index.search(scorer.logProbs(data, "x", "x", "score"), "x", SearchOptions.top(1), "hits");
            Cluster.await("every executor to take a task", () -> {
                both.collectAsList();
                return Cluster.executorHandles() >= 2 * Cluster.EXECUTORS;
            });
            both.collectAsList();
            assertEquals(2 * Cluster.EXECUTORS, Cluster.executorHandles());
        }
        Cluster.awaitExecutorHandles(0);
    }

    @Test
    void aValueDroppedDuringUseIsFreedAfterItAndMadeAgainOnDemand() {
        try (EditModel model = Names.trainedModel()) {
            Resident<byte[], EditModel> resident = new Resident<>(model.toBytes());
            EditModel first = resident.use(EditModel::fromBytes, own -> own);
            assertSame(first, resident.use(EditModel::fromBytes, own -> {
                resident.close();
                assertEquals(model.logProb("a", "b"), own.logProb("a", "b"));
                return own;
            }));
            assertThrows(IllegalStateException.class, first::info);
            double again = resident.use(EditModel::fromBytes, own -> own.logProb("a", "b"));
            assertEquals(model.logProb("a", "b"), again);
            resident.close();
        }
    }

    @Test
    void aBatchMovesWithoutItsNativeHalfUnderEitherSerializer() {
        assertMoves(new JavaSerializer(new SparkConf()).newInstance());
        assertMoves(new KryoSerializer(new SparkConf()).newInstance());
    }

    private static void assertMoves(SerializerInstance serializer) {
        List<EditPair> pairs = Names.pairs(50, 1);
        ClassTag<Resident<Batch, EditCorpus>> tag = ClassTag.apply(Resident.class);
        try (EditModel model = EditModel.create()) {
            Resident<Batch, EditCorpus> batch = new Resident<>(new Batch(pairs, 0));
            double expected = batch.use(source -> Names.corpus(model, pairs), model::logLikelihood);
            Resident<Batch, EditCorpus> moved = serializer.deserialize(serializer.serialize(batch, tag), tag);
            batch.close();
            double found = moved.use(own -> model.corpus(own.inputs, own.outputs, own.weights), model::logLikelihood);
            moved.close();
            assertEquals(expected, found);
        }
    }

    @Test
    void aTaskUsesItsOwnCoresOnly() {
        assertEquals(
                Arrays.asList(1, 1),
                Arrays.asList(Cluster.onEachExecutor(() -> Internals.threads(Tasks.runOptions()))
                        .values()
                        .toArray()));
    }

    @Test
    void killingATaskCancelsItsNativeCall(@TempDir Path folder) {
        String name = folder.toString();
        Future<Void> job =
                context().parallelize(Collections.singletonList(0), 1).foreachAsync(ignored -> scoreForMinutes(name));
        Cluster.await("the call to start", () -> Files.exists(folder.resolve("started")));
        job.cancel(true);
        Cluster.await("the call to be cancelled", () -> Files.exists(folder.resolve("cancelled")));
    }

    private static void scoreForMinutes(String folder) throws IOException {
        Sequences strings = Sequences.of(Collections.nCopies(1000, String.join("", Collections.nCopies(1000, "ab"))));
        try (EditModel model = EditModel.create()) {
            Files.createFile(Paths.get(folder, "started"));
            model.logProbMatrix(strings, strings, Tasks.runOptions());
        } catch (CancellationException e) {
            Files.createFile(Paths.get(folder, "cancelled"));
        }
    }
}
