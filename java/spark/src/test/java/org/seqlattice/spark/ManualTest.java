package org.seqlattice.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.seqlattice.CrfModel;
import org.seqlattice.EditModel;
import org.seqlattice.docs.DocBlocks;

/** It is public so that the blocks can extend its class. */
public class ManualTest {
    public ManualTest() {}

    private static final EditModel MODEL = Names.trainedModel();

    @TempDir
    static Path folder;

    /** What the page's blocks take for granted. */
    public static class Given {
        protected final SparkSession spark = Cluster.spark();
        protected final Path file = folder.resolve("model");
        protected final String scores = folder.resolve("scores").toString();
        protected final String matches = folder.resolve("matches").toString();
        protected final EditModel model = MODEL;
        protected final List<String> names = Arrays.asList("abba", "cede");
        protected final Dataset<Row> pairs = spark.sql("select 'abc' as name, 'abhc' as variant");
        protected final Dataset<Row> people = spark.sql("select 'aba' as surname");
        protected final JavaRDD<TokenSequence> sentences = Cluster.context()
                .parallelize(
                        Arrays.asList(
                                TokenSequence.of(new String[][] {{"the"}, {"dog"}}, new String[] {"DET", "NOUN"})),
                        1);
        protected final JavaRDD<TokenSequence> pool = sentences;

        public Given() {}
    }

    @Test
    void theJavaInThePageRuns() throws Exception {
        String imports = "import org.apache.spark.api.java.*; import org.seqlattice.spark.*;";
        assertTrue(DocBlocks.run(Paths.get("../../docs/spark.md"), Given.class, imports, folder) >= 3);
        Dataset<Row> matches =
                Cluster.spark().read().parquet(folder.resolve("matches").toString());
        assertEquals("abba", matches.selectExpr("hits[0].candidate").first().getString(0));
        try (CrfModel last = CrfModel.load(folder.resolve("model"))) {
            assertEquals("NOUN", last.labelName(1));
        }
    }
}
