package org.seqlattice.spark;

import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;
import org.seqlattice.EditModel;
import org.seqlattice.Sequences;

/** Scores pairs of columns with a model that each executor loads once. Datasets are lazy: close this after their jobs. */
public final class SparkScorer implements AutoCloseable {
    private final Shared<Resident<byte[], EditModel>> model;
    private final boolean readsText;

    private SparkScorer(SparkSession spark, EditModel model) {
        readsText = model.info().readsText();
        this.model = new Shared<>(spark.sparkContext(), new Resident<>(model.toBytes()));
    }

    /** Broadcasts the model as it is now. */
    public static SparkScorer of(SparkSession spark, EditModel model) {
        return new SparkScorer(spark, model);
    }

    /**
     * The data with one more column, {@code result}: ln p(output | input). It is null where the output is null. A null
     * input is the model's null input. Columns are {@code string} for a text model, or else {@code array<int>}.
     */
    public Dataset<Row> logProbs(Dataset<?> data, String input, String output, String result) {
        Shared<Resident<byte[], EditModel>> shared = model.open("SparkScorer");
        boolean isText = readsText;
        return NewColumn.add(
                data,
                result,
                DataTypes.DoubleType,
                pairs -> score(shared.value(), pairs, isText),
                Strings.column(data, input, isText),
                Strings.column(data, output, isText));
    }

    private static List<Double> score(Resident<byte[], EditModel> model, List<Object[]> pairs, boolean isText) {
        Sequences inputs = Strings.pack(pairs, pair -> pair[0], isText);
        Sequences outputs = Strings.pack(pairs, pair -> pair[1], isText);
        double[] scores = model.use(EditModel::fromBytes, own -> own.logProbBatch(inputs, outputs, Tasks.runOptions()));
        return Arrays.stream(scores).boxed().collect(Collectors.toList());
    }

    /** Drops the model from the executors, with its native memory. */
    @Override
    public void close() {
        model.close();
    }
}
