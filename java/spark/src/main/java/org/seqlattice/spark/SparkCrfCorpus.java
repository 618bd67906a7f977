package org.seqlattice.spark;

import java.util.List;
import org.apache.spark.api.java.JavaRDD;
import org.seqlattice.CrfCorpus;
import org.seqlattice.CrfSequences;

/**
 * Sequences that stay on the executors, encoded, until this is closed. The first pass over them reads and encodes them,
 * and from then on they suit any model with the structure and names of that pass's.
 */
public final class SparkCrfCorpus implements AutoCloseable {
    /** In features. Each batch clears and adds a whole gradient, so it should be large beside one. */
    private static final int BATCH_SIZE = 1 << 22;

    final Cached<Resident<CrfSequences, CrfCorpus>> cache;

    private SparkCrfCorpus(JavaRDD<CrfSequences> batches) {
        cache = new Cached<>(batches.map(batch -> new Resident<CrfSequences, CrfCorpus>(batch)), "SparkCrfCorpus");
    }

    /** Sequences whose features and labels are names. */
    public static SparkCrfCorpus of(JavaRDD<TokenSequence> sequences) {
        return ofBatches(sequences.mapPartitions(
                own -> Tasks.batches(own, TokenSequence::size, BATCH_SIZE, (items, first) -> pack(items))));
    }

    /** Sequences that are packed already, as numbered ones are. Make one or a few batches for each partition. */
    public static SparkCrfCorpus ofBatches(JavaRDD<CrfSequences> batches) {
        return new SparkCrfCorpus(batches);
    }

    private static CrfSequences pack(List<TokenSequence> sequences) {
        CrfSequences.Builder batch = CrfSequences.builder();
        sequences.forEach(one -> batch.add(one.features, one.values, one.labels, one.weight));
        return batch.build();
    }

    /** Drops the sequences from the executors, with their native memory. */
    @Override
    public void close() {
        cache.close();
    }
}
