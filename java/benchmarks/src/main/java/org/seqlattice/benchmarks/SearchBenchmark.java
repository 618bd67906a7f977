package org.seqlattice.benchmarks;

import java.io.IOException;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.infra.Blackhole;
import org.seqlattice.EditCorpus;
import org.seqlattice.EditIndex;
import org.seqlattice.EditModel;
import org.seqlattice.SearchOptions;
import org.seqlattice.Sequences;

/** Times the index, one call a query. An operation covers every query. */
@State(Scope.Benchmark)
public class SearchBenchmark {
    @Param("")
    public String train, candidates, queries;

    private EditIndex index;
    private String[] asked;

    @Setup
    public void build() throws IOException {
        try (EditModel model = EditModel.create();
                EditCorpus corpus = model.corpus(
                        Sequences.of(PairFile.column(train, 0)), Sequences.of(PairFile.column(train, 1)))) {
            model.train(corpus);
            index = model.index(Sequences.of(PairFile.column(candidates, 0)));
        }
        asked = PairFile.column(queries, 0);
    }

    @Benchmark
    public void best(Blackhole hits) {
        for (String query : asked) {
            hits.consume(index.search(query, SearchOptions.top(1)));
        }
    }
}
