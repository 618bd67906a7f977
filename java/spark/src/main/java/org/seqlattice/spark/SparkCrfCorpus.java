package org.seqlattice.spark;

import java.io.Serializable;
import java.util.Iterator;
import java.util.List;
import org.apache.spark.api.java.JavaRDD;
import org.seqlattice.CrfCorpus;
import org.seqlattice.CrfModel;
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

    /** Makes a call on each batch, with the executor's copy of a model. Errors say where the batch lies. */
    <R> JavaRDD<R> map(Shared<Resident<byte[], CrfModel>> model, Call<R> call) {
        return cache.batches().mapPartitions(batches -> callEach(batches, model, call));
    }

    private static <R> Iterator<R> callEach(
            Iterator<Resident<CrfSequences, CrfCorpus>> batches,
            Shared<Resident<byte[], CrfModel>> model,
            Call<R> call) {
        return new Iterator<R>() {
            private long taken;

            @Override
            public boolean hasNext() {
                return batches.hasNext();
            }

            @Override
            public R next() {
                Resident<CrfSequences, CrfCorpus> batch = batches.next();
                long first = taken;
                taken += batch.source.sequenceCount();
                return Tasks.locatingErrors(first, () -> model.value()
                        .use(CrfModel::fromBytes, own -> batch.use(own::corpus, data -> call.on(own, data))));
            }
        };
    }

    interface Call<R> extends Serializable {
        R on(CrfModel model, CrfCorpus batch);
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
        for (TokenSequence one : sequences) {
            // Whether a batch has labels must not depend on which sequences happen to fall in it.
            String[] labels = one.labels == null ? new String[one.features.length] : one.labels;
            batch.add(one.features, one.values, labels, one.weight);
        }
        return batch.build();
    }

    /** Drops the sequences from the executors, with their native memory. */
    @Override
    public void close() {
        cache.close();
    }
}
