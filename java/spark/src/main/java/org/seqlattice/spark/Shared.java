package org.seqlattice.spark;

import java.io.Serializable;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.spark.SparkContext;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;

/** A broadcast that {@code try} destroys. */
final class Shared<T> implements Serializable, AutoCloseable {
    private static final long serialVersionUID = 1L;

    private final Broadcast<T> broadcast;
    private final transient SparkContext context;
    private final transient AtomicBoolean isClosed = new AtomicBoolean();

    Shared(SparkContext context, T value) {
        this.context = context;
        broadcast = JavaSparkContext.fromSparkContext(context).broadcast(value);
    }

    T value() {
        return broadcast.value();
    }

    /** This, for a job that is about to be planned. */
    Shared<T> open(String owner) {
        if (isClosed.get()) {
            throw new IllegalStateException("this " + owner + " is closed");
        }
        return this;
    }

    @Override
    public void close() {
        if (isClosed.compareAndSet(false, true) && !context.isStopped()) {
            broadcast.destroy();
        }
    }
}
