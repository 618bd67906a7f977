package org.seqlattice.spark;

import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.storage.StorageLevel;

/** The cached batches of a corpus. */
final class Cached<T> {
    private final JavaRDD<T> batches;
    private volatile boolean isClosed;

    Cached(JavaRDD<T> batches, String name) {
        // The level must hold objects, not bytes, for their native halves to last from one pass to the next.
        this.batches = batches.setName(name).persist(StorageLevel.MEMORY_AND_DISK());
    }

    JavaRDD<T> batches() {
        if (isClosed) {
            throw new IllegalStateException("this " + batches.name() + " is closed");
        }
        return batches;
    }

    void close() {
        isClosed = true;
        if (!batches.context().isStopped()) {
            batches.unpersist(false);
        }
    }
}
