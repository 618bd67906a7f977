package org.seqlattice.spark;

import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.seqlattice.EditIndex;
import org.seqlattice.EditModel;
import org.seqlattice.FormatException;
import org.seqlattice.Hit;
import org.seqlattice.SearchOptions;
import org.seqlattice.Sequences;

/**
 * Matches a column against a list of candidates, with an {@link EditIndex} that each executor builds once. Datasets are
 * lazy: close this after their jobs.
 */
public final class SparkIndex implements AutoCloseable {
    private final Shared<Resident<Recipe, EditIndex>> index;
    private final boolean readsText;

    private SparkIndex(SparkSession spark, EditModel model, Object[] candidates, double[] weights, boolean isText) {
        readsText = model.info().readsText();
        if (readsText != isText) {
            throw new IllegalArgumentException("the candidates must be " + (readsText ? "text" : "symbols"));
        }
        if (weights != null && weights.length != candidates.length) {
            throw new IllegalArgumentException(
                    "there are " + weights.length + " weights for " + candidates.length + " candidates");
        }
        Recipe recipe = new Recipe(model.toBytes(), candidates, weights == null ? null : weights.clone(), isText);
        index = new Shared<>(spark.sparkContext(), new Resident<>(recipe));
    }

    /** Broadcasts the model as it is now, and candidates with priors from 0 to 1e100, or null for 1 each. */
    public static SparkIndex of(SparkSession spark, EditModel model, List<String> candidates, double[] weights) {
        return new SparkIndex(spark, model, candidates.toArray(), weights, true);
    }

    /** The same for a symbol model. */
    public static SparkIndex ofSymbols(SparkSession spark, EditModel model, List<int[]> candidates, double[] weights) {
        Object[] copies = candidates.stream()
                .map(symbols -> symbols == null ? null : symbols.clone())
                .toArray();
        return new SparkIndex(spark, model, copies, weights, false);
    }

    /**
     * The data with one more column, {@code result}: each query's hits, best first, or null for a null query. A hit is a
     * struct of the {@code candidate} and, as in {@link Hit}, its {@code position}, {@code score}, {@code logProb} and
     * {@code confidence}.
     */
    public Dataset<Row> search(Dataset<?> data, String query, SearchOptions options, String result) {
        Objects.requireNonNull(options, "options");
        Shared<Resident<Recipe, EditIndex>> shared = index.open("SparkIndex");
        StructType hit = new StructType()
                .add("candidate", readsText ? DataTypes.StringType : Strings.SYMBOLS)
                .add("position", DataTypes.IntegerType, false)
                .add("score", DataTypes.DoubleType, false)
                .add("logProb", DataTypes.DoubleType, false)
                .add("confidence", DataTypes.DoubleType, false);
        return NewColumn.add(
                data,
                result,
                DataTypes.createArrayType(hit, false),
                queries -> search(shared.value(), queries, options),
                Strings.column(data, query, readsText));
    }

    private static List<Row[]> search(Resident<Recipe, EditIndex> index, List<Object[]> rows, SearchOptions options) {
        Recipe recipe = index.source;
        Sequences queries = Strings.pack(rows, row -> row[0], recipe.isText);
        return index.use(Recipe::build, own -> own.searchBatch(queries, options, Tasks.runOptions())).stream()
                .map(hits -> hits.stream().map(recipe::describe).toArray(Row[]::new))
                .collect(Collectors.toList());
    }

    /** Drops the index from the executors, with its native memory. */
    @Override
    public void close() {
        index.close();
    }

    /** An index has no saved form, so this travels in its place. */
    private static final class Recipe implements Serializable {
        private static final long serialVersionUID = 1L;

        final byte[] model;

        @SuppressWarnings("serial") // Each is a String or an int[].
        final Object[] candidates;

        final double[] weights;
        final boolean isText;

        Recipe(byte[] model, Object[] candidates, double[] weights, boolean isText) {
            this.model = model;
            this.candidates = candidates;
            this.weights = weights;
            this.isText = isText;
        }

        EditIndex build() throws FormatException {
            try (EditModel own = EditModel.fromBytes(model)) {
                return own.index(Strings.pack(Arrays.asList(candidates), string -> string, isText), weights);
            }
        }

        Row describe(Hit hit) {
            return RowFactory.create(
                    candidates[hit.position()], hit.position(), hit.score(), hit.logProb(), hit.confidence());
        }
    }
}
