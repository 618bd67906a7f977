package org.seqlattice.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.seqlattice.spark.Cluster.fails;
import static org.seqlattice.spark.Cluster.spark;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Test;
import org.seqlattice.EditIndex;
import org.seqlattice.EditModel;
import org.seqlattice.SearchOptions;
import org.seqlattice.Sequences;

class MatchingTest {
    /** More than a batch in each partition. */
    private static final int ROWS = 5000;

    private static Dataset<Row> table() {
        List<Row> rows = new ArrayList<>();
        for (EditPair pair : Names.pairs(ROWS, 3)) {
            rows.add(RowFactory.create(rows.size(), pair.input, rows.size() % 50 == 0 ? null : pair.output));
        }
        return spark().createDataFrame(
                        Cluster.context().parallelize(rows, 2), StructType.fromDDL("id int, x string, y string"));
    }

    @Test
    void scoresAreThoseOfTheModel() {
        try (EditModel model = Names.trainedModel();
                SparkScorer scorer = SparkScorer.of(spark(), model)) {
            List<Row> rows = scorer.logProbs(table(), "x", "y", "score").collectAsList();
            assertEquals(ROWS, rows.size());
            for (int id = 0; id < ROWS; id++) {
                Row row = rows.get(id);
                Double expected = row.isNullAt(2) ? null : model.logProb(row.getString(1), row.getString(2));
                assertEquals(id, row.getInt(0));
                assertEquals(expected, row.getAs("score"));
            }
        }
    }

    @Test
    void hitsAreThoseOfOneIndex() {
        List<String> candidates =
                Names.pairs(300, 3).stream().map(pair -> (String) pair.output).collect(Collectors.toList());
        double[] weights = IntStream.range(0, 300).mapToDouble(k -> k % 7).toArray();
        SearchOptions options = SearchOptions.atLeast(-25).withLimit(3);
        try (EditModel model = Names.trainedModel();
                EditIndex local = model.index(Sequences.of(candidates), weights);
                SparkIndex index = SparkIndex.of(spark(), model, candidates, weights)) {
            List<Row> rows = index.search(table(), "y", options, "hits").collectAsList();
            assertEquals(ROWS, rows.size());
            int found = 0;
            for (Row row : rows) {
                assertEquals(row.isNullAt(2), row.isNullAt(3));
                if (!row.isNullAt(2)) {
                    List<Row> expected = local.search(row.getString(2), options).stream()
                            .map(hit -> RowFactory.create(
                                    candidates.get(hit.position()),
                                    hit.position(),
                                    hit.score(),
                                    hit.logProb(),
                                    hit.confidence()))
                            .collect(Collectors.toList());
                    assertEquals(expected, row.getList(3));
                    found += expected.size();
                }
            }
            assertTrue(found > 1000);
        }
    }

    @Test
    void symbolColumnsAreScoredAndMatched() {
        Dataset<Row> data = spark().sql("select array(0, 1, 2) as x, array(0, 2) as y, 'kept' as `a.b`");
        List<int[]> candidates = Arrays.asList(new int[] {1, 1, 1, 1}, new int[] {0, 2});
        try (EditModel model = EditModel.builder().symbols(3, 3).build();
                SparkScorer scorer = SparkScorer.of(spark(), model);
                SparkIndex index = SparkIndex.ofSymbols(spark(), model, candidates, null)) {
            Row row = index.search(scorer.logProbs(data, "x", "y", "score"), "y", SearchOptions.top(1), "hits")
                    .selectExpr("score", "hits[0].candidate", "`a.b`")
                    .collectAsList()
                    .get(0);
            assertEquals(model.logProb(new int[] {0, 1, 2}, new int[] {0, 2}), row.getDouble(0));
            assertEquals(Arrays.asList(0, 2), row.getList(1));
            assertEquals("kept", row.getString(2));
        }
    }

    @Test
    void mistakesAreRefusedOnTheDriver() {
        Dataset<Row> data = spark().sql("select 'a' as x, array(1) as symbols, 1 as id");
        try (EditModel model = EditModel.create()) {
            SparkScorer scorer = SparkScorer.of(spark(), model);
            Class<IllegalArgumentException> bad = IllegalArgumentException.class;
            fails(bad, "column id is int", () -> scorer.logProbs(data, "x", "id", "score"));
            fails(bad, "column symbols must be string", () -> scorer.logProbs(data, "symbols", "x", "score"));
            fails(bad, "already a column id", () -> scorer.logProbs(data, "x", "x", "id"));
            fails(bad, "2 weights for 1", () -> SparkIndex.of(spark(), model, Arrays.asList("a"), new double[2]));
            scorer.close();
            scorer.close();
            fails(IllegalStateException.class, "closed", () -> scorer.logProbs(data, "x", "x", "score"));
        }
    }
}
