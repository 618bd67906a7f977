package org.seqlattice;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/**
 * Finds the candidates that a query most likely came from, by ln p(query | candidate) + ln weight. Results are exactly
 * those of scoring every candidate, with ties in input order.
 *
 * <pre>{@code
 * try (EditIndex index = model.index(Sequences.of(names))) {
 *     Hit best = index.search("filip", SearchOptions.top(1)).get(0);
 *     String name = best.confidence() >= 0.7 ? names.get(best.position()) : null;
 * }
 * }</pre>
 *
 * <p>An index never changes, so any number of threads may search it. It keeps the model as it was when the index was
 * built, even if that model is trained or closed.
 */
public final class EditIndex extends NativeHandle {
    EditIndex(Lease model, Sequences candidates, double[] weights, RunOptions run) {
        super(nativeNew(
                model.address, Objects.requireNonNull(candidates, "candidates"), weights, run.threads, run.monitor()));
    }

    /** The hits for one query, best first. */
    public List<Hit> search(String query, SearchOptions options) {
        return searchBatch(Sequences.of(Objects.requireNonNull(query, "query")), options, RunOptions.UNWATCHED)
                .get(0);
    }

    /** The hits for one query, best first. */
    public List<Hit> search(int[] query, SearchOptions options) {
        return searchBatch(Sequences.ofSymbols(Objects.requireNonNull(query, "query")), options, RunOptions.UNWATCHED)
                .get(0);
    }

    /** As {@link #searchBatch(Sequences, SearchOptions, RunOptions)}, with the default run options. */
    public List<List<Hit>> searchBatch(Sequences queries, SearchOptions options) {
        return searchBatch(queries, options, RunOptions.DEFAULT);
    }

    /** The hits for each query, best first. Threads share the queries. */
    public List<List<Hit>> searchBatch(Sequences queries, SearchOptions options, RunOptions run) {
        List<List<Hit>> results = new ArrayList<>(queries.size());
        double[] packed;
        try (Lease index = lease()) {
            packed = nativeSearch(index.address, queries, options.limit, options.minScore, run.threads, run.monitor());
        }
        for (int next = 0; next < packed.length; ) {
            int count = (int) packed[next++];
            List<Hit> hits = new ArrayList<>(count);
            while (hits.size() < count) {
                hits.add(new Hit((int) packed[next++], packed[next++], packed[next++], packed[next++]));
            }
            results.add(hits);
        }
        return results;
    }

    private static native long nativeNew(
            long model, Sequences candidates, double[] weights, int threads, RunOptions run);

    private static native double[] nativeSearch(
            long index, Sequences queries, int limit, double minScore, int threads, RunOptions run);
}
