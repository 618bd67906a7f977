package org.seqlattice.spark;

import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import org.apache.spark.TaskContext;
import org.seqlattice.FormatException;
import org.seqlattice.RunOptions;

/** How a task calls the library. */
final class Tasks {
    private Tasks() {}

    /** As many threads as the task has cores. Killing the task cancels the call, even without an interrupt. */
    static RunOptions runOptions() {
        TaskContext task = TaskContext.get();
        return RunOptions.builder()
                .threads(task.cpus())
                .progress(progress -> !task.isInterrupted())
                .build();
    }

    /** The library numbers items within one call. This says where that call's items lie in the user's data. */
    static <R> R locatingErrors(long firstItem, Supplier<R> call) {
        try {
            return call.get();
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    "partition " + TaskContext.getPartitionId() + ", counting from item " + firstItem + ": "
                            + e.getMessage(),
                    e);
        }
    }

    static UncheckedIOException unreadable(FormatException cause) {
        return new UncheckedIOException("do the driver and the executors have the same seqlattice?", cause);
    }

    /** Converts a batch of items, the first of which has this number in its partition. */
    interface Converter<T, R> {
        R convert(List<T> items, long firstItem);
    }

    /** Lazily cuts a partition into batches, each of which ends once its items' sizes reach {@code batchSize}. */
    static <T, R> Iterator<R> batches(
            Iterator<T> items, ToIntFunction<T> size, int batchSize, Converter<T, R> converter) {
        return new Iterator<R>() {
            private long taken;

            @Override
            public boolean hasNext() {
                return items.hasNext();
            }

            @Override
            public R next() {
                List<T> batch = new ArrayList<>();
                long total = 0;
                do {
                    T item = items.next();
                    batch.add(item);
                    total += 1L + size.applyAsInt(item);
                } while (total < batchSize && items.hasNext());
                long first = taken;
                taken += batch.size();
                return locatingErrors(first, () -> converter.convert(batch, first));
            }
        };
    }
}
