package org.seqlattice;

import java.lang.ref.PhantomReference;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.function.Function;

/**
 * An object that owns native memory. {@link #close()} frees it at once; otherwise it is freed some time after the
 * object becomes unreachable. Using a closed handle throws {@link IllegalStateException}.
 */
public abstract class NativeHandle implements AutoCloseable {
    private final Resource resource;
    /** Never set: reading it is Java 8's reachability fence. */
    private volatile boolean isCollected;

    /** Takes over an address that a native method has just returned. */
    NativeHandle(long address) {
        resource = new Resource(this, address);
        Reclaimer.track(resource);
    }

    /** Frees the native memory, as soon as calls that are under way have returned. Closing again does nothing. */
    @Override
    public final void close() {
        resource.close();
    }

    /** Keeps the address valid until the lease is closed, which the same thread must do. */
    final Lease lease() {
        Lease lease = new Lease(resource);
        // A field is read after the count has risen, so this object cannot have been collected before.
        if (resource.closed || isCollected) {
            lease.close();
            throw new IllegalStateException("this " + getClass().getSimpleName() + " is closed");
        }
        return lease;
    }

    /** Null for null. */
    static Lease leaseOf(NativeHandle handle) {
        return handle == null ? null : handle.lease();
    }

    /** 0 for null. */
    static long addressOf(Lease lease) {
        return lease == null ? 0 : lease.address;
    }

    /** Runs a call on the addresses of any number of handles. */
    static <T> T withAddresses(List<? extends NativeHandle> handles, Function<long[], T> call) {
        Lease[] leases = new Lease[handles.size()];
        long[] addresses = new long[leases.length];
        int count = 0;
        try {
            for (NativeHandle handle : handles) {
                leases[count] = handle.lease();
                addresses[count] = leases[count++].address;
            }
            return call.apply(addresses);
        } finally {
            while (count > 0) {
                leases[--count].close();
            }
        }
    }

    static final class Lease implements AutoCloseable {
        final long address;
        private final Resource resource;
        private final int stripe = Resource.stripeOfThread();

        private Lease(Resource resource) {
            this.resource = resource;
            address = resource.address;
            resource.users.incrementAndGet(stripe);
        }

        @Override
        public void close() {
            resource.users.decrementAndGet(stripe);
            resource.freeIfDone();
        }
    }

    /** What must outlive the handle in order to free it. */
    static final class Resource extends PhantomReference<NativeHandle> {
        /** Users are counted on several cache lines, or threads that score short pairs would queue for one. */
        private static final int STRIPES =
                Integer.highestOneBit(Math.min(Runtime.getRuntime().availableProcessors(), 16));

        private static final int INTS_PER_LINE = 16;

        final long address;
        private final AtomicIntegerArray users = new AtomicIntegerArray(STRIPES * INTS_PER_LINE);
        private final AtomicBoolean freed = new AtomicBoolean();
        private volatile boolean closed;

        private Resource(NativeHandle owner, long address) {
            super(owner, Reclaimer.UNREACHABLE);
            this.address = address;
        }

        @SuppressWarnings("deprecation") // Its successor needs Java 19.
        private static int stripeOfThread() {
            return ((int) Thread.currentThread().getId() & (STRIPES - 1)) * INTS_PER_LINE;
        }

        void close() {
            closed = true;
            freeIfDone();
        }

        private void freeIfDone() {
            if (!closed) {
                return;
            }
            for (int stripe = 0; stripe < users.length(); stripe += INTS_PER_LINE) {
                if (users.get(stripe) != 0) {
                    return;
                }
            }
            if (freed.compareAndSet(false, true)) {
                Reclaimer.release(this);
            }
        }
    }
}
