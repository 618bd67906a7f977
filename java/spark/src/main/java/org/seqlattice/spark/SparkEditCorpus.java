package org.seqlattice.spark;

import static org.apache.spark.sql.functions.lit;

import java.io.Serializable;
import java.util.List;
import org.apache.spark.SparkContext;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.NumericType;
import org.seqlattice.EditCorpus;
import org.seqlattice.EditModel;
import org.seqlattice.RunOptions;
import org.seqlattice.Sequences;

/**
 * Pairs that stay on the executors, encoded, until this is closed. The first pass over them reads and encodes them, and
 * from then on they suit any model that reads strings as that pass's did.
 */
public final class SparkEditCorpus implements AutoCloseable {
    /** In symbols. It bounds the garbage of packing, and lets Spark cache a partition of any size. */
    private static final int BATCH_SIZE = 1 << 22;

    final Cached<Resident<Batch, EditCorpus>> cache;

    private SparkEditCorpus(JavaRDD<EditPair> pairs) {
        cache = new Cached<>(
                pairs.mapPartitions(own -> Tasks.batches(
                        own,
                        EditPair::length,
                        BATCH_SIZE,
                        (items, first) -> new Resident<Batch, EditCorpus>(new Batch(items, first)))),
                "SparkEditCorpus");
    }

    /** Weighted pairs, all of text or all of symbols. */
    public static SparkEditCorpus of(JavaRDD<EditPair> pairs) {
        return new SparkEditCorpus(pairs);
    }

    /** Inputs and outputs, of weight 1. */
    public static SparkEditCorpus of(JavaPairRDD<String, String> pairs) {
        return of(pairs.map(pair -> EditPair.of(pair._1(), pair._2(), 1)));
    }

    /** Two columns, both {@code string} or both {@code array<int>}. Each row has weight 1. */
    public static SparkEditCorpus of(Dataset<?> data, String input, String output) {
        return of(data, input, output, lit(1.0));
    }

    /** The same, with a numeric column of weights from 0 to 1e100. */
    public static SparkEditCorpus of(Dataset<?> data, String input, String output, String weight) {
        DataType type = Strings.typeOf(data, weight);
        if (!(type instanceof NumericType)) {
            throw new IllegalArgumentException(
                    "column " + weight + " is " + type.simpleString() + "; it must be numeric");
        }
        return of(data, input, output, data.col(weight).cast(DataTypes.DoubleType));
    }

    private static SparkEditCorpus of(Dataset<?> data, String input, String output, Column weight) {
        Column inputs = Strings.column(data, input, Strings.holdsText(data, output));
        return of(data.select(inputs, data.col(output), weight).javaRDD().map(SparkEditCorpus::pair));
    }

    private static EditPair pair(Row row) {
        if (row.isNullAt(2)) {
            throw new IllegalArgumentException("a pair's weight is null: " + row);
        }
        return new EditPair(Strings.get(row, 0), Strings.get(row, 1), row.getDouble(2));
    }

    /** What a task computes from one batch. */
    interface Pass<R> extends Serializable {
        R run(EditModel model, EditCorpus batch, RunOptions run);
    }

    /** Broadcasts the model, runs a pass over every batch, and sums the results; {@code none} if there are no pairs. */
    <R> R sum(EditModel model, Pass<R> pass, Tree.Adder<R> adder, R none) {
        JavaRDD<Resident<Batch, EditCorpus>> batches = cache.batches();
        SparkContext context = batches.context();
        try (Shared<Resident<byte[], EditModel>> shared = new Shared<>(context, new Resident<>(model.toBytes()))) {
            JavaRDD<R> results =
                    batches.map(batch -> shared.value().use(EditModel::fromBytes, own -> run(pass, own, batch)));
            return Tree.sum(results, adder).orElse(none);
        }
    }

    private static <R> R run(Pass<R> pass, EditModel model, Resident<Batch, EditCorpus> batch) {
        return Tasks.locatingErrors(
                batch.source.firstItem,
                () -> batch.use(
                        pairs -> model.corpus(pairs.inputs, pairs.outputs, pairs.weights),
                        corpus -> pass.run(model, corpus, Tasks.runOptions())));
    }

    /** Drops the pairs from the executors, with their native memory. */
    @Override
    public void close() {
        cache.close();
    }

    static final class Batch implements Serializable {
        private static final long serialVersionUID = 1L;

        final long firstItem;
        final Sequences inputs;
        final Sequences outputs;
        /** Null for 1 each. */
        final double[] weights;

        Batch(List<EditPair> pairs, long firstItem) {
            boolean isText = pairs.get(0).isText();
            if (pairs.stream().anyMatch(pair -> pair.isText() != isText)) {
                throw new IllegalArgumentException("some pairs are text and some are symbols");
            }
            this.firstItem = firstItem;
            inputs = Strings.pack(pairs, pair -> pair.input, isText);
            outputs = Strings.pack(pairs, pair -> pair.output, isText);
            weights = pairs.stream().allMatch(pair -> pair.weight == 1)
                    ? null
                    : pairs.stream().mapToDouble(pair -> pair.weight).toArray();
        }
    }
}
