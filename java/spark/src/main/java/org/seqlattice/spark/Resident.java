package org.seqlattice.spark;

import java.io.Serializable;
import java.util.function.Function;
import org.seqlattice.FormatException;
import org.seqlattice.NativeHandle;

/**
 * A cached or broadcast value, with the native object that is made from it on first use in each JVM.
 *
 * <p>Spark closes a value when it drops it from memory, which frees the native object. A task may still hold the value
 * then, so closing waits for uses under way, and a later use makes the object again. The collector frees the object of a
 * value that Spark has read from disk or from another executor and not kept.
 */
final class Resident<S, H extends NativeHandle> implements Serializable, AutoCloseable {
    private static final long serialVersionUID = 1L;

    /** Makes the native object. */
    interface Maker<S, H> {
        H make(S source) throws FormatException;
    }

    @SuppressWarnings("serial") // Every source is serializable.
    final S source;

    private transient H handle;
    private transient int users;
    private transient boolean isDropped;

    Resident(S source) {
        this.source = source;
    }

    <R> R use(Maker<S, H> maker, Function<H, R> call) {
        H held = acquire(maker);
        try {
            return call.apply(held);
        } finally {
            release();
        }
    }

    private synchronized H acquire(Maker<S, H> maker) {
        if (handle == null) {
            try {
                handle = maker.make(source);
            } catch (FormatException e) {
                throw Tasks.unreadable(e);
            }
        }
        users++;
        return handle;
    }

    private synchronized void release() {
        users--;
        if (isDropped) {
            close();
        }
    }

    @Override
    public synchronized void close() {
        isDropped = users > 0;
        if (!isDropped && handle != null) {
            handle.close();
            handle = null;
        }
    }
}
