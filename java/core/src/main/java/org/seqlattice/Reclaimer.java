package org.seqlattice;

import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;

/** Frees handles that were never closed. */
final class Reclaimer {
    static final ReferenceQueue<NativeHandle> UNREACHABLE = new ReferenceQueue<>();

    private static final Set<NativeHandle.Resource> LIVE = ConcurrentHashMap.newKeySet();
    /** The thread ends when no handle is left, so that it does not pin a class loader. */
    private static final AtomicBoolean THREAD_RUNS = new AtomicBoolean();

    private static final long IDLE_MILLIS = 1000;

    /** What a handle is taken to hold in blocks too small for the native count. */
    private static final long SMALL_BLOCK_BYTES = 4096;

    private static final long SLACK_BYTES = 256L << 20;
    /** The least native memory in use since the last collection that this class asked for. */
    private static final AtomicLong LOW_WATER = new AtomicLong();

    private Reclaimer() {}

    static void track(NativeHandle.Resource resource) {
        LIVE.add(resource);
        // Threads that make handles help to free them, so they cannot outrun the one that only frees.
        for (Reference<?> unreachable; (unreachable = UNREACHABLE.poll()) != null; ) {
            ((NativeHandle.Resource) unreachable).close();
        }
        collectUnderPressure();
        if (THREAD_RUNS.compareAndSet(false, true)) {
            Thread thread = new Thread(null, Reclaimer::reclaimUntilIdle, "seqlattice-reclaimer");
            thread.setDaemon(true);
            thread.setContextClassLoader(null);
            thread.start();
        }
    }

    static void release(NativeHandle.Resource resource) {
        free(resource.address);
        LIVE.remove(resource);
    }

    static int liveHandles() {
        return LIVE.size();
    }

    /** The collector sees a handle as a few bytes. So, as direct buffers do, ask for it when native memory doubles. */
    private static void collectUnderPressure() {
        long used = largeBlockBytes() + SMALL_BLOCK_BYTES * LIVE.size();
        long low = LOW_WATER.accumulateAndGet(used, Math::min);
        if (used > 2 * low + SLACK_BYTES && LOW_WATER.compareAndSet(low, used)) {
            System.gc();
        }
    }

    private static void reclaimUntilIdle() {
        try {
            do {
                Reference<?> unreachable = UNREACHABLE.remove(IDLE_MILLIS);
                if (unreachable != null) {
                    ((NativeHandle.Resource) unreachable).close();
                }
            } while (!LIVE.isEmpty() || isNeededAfterAll());
        } catch (InterruptedException e) {
            // A container is shutting down. The next handle starts another thread.
            THREAD_RUNS.set(false);
        }
    }

    /** Steps down, unless a handle was made just as it did. */
    private static boolean isNeededAfterAll() {
        THREAD_RUNS.set(false);
        return !LIVE.isEmpty() && THREAD_RUNS.compareAndSet(false, true);
    }

    private static native void free(long address);

    private static native long largeBlockBytes();
}
