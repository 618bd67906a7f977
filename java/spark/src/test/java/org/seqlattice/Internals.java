package org.seqlattice;

/** What the Spark tests need to see inside the core package. */
public final class Internals {
    private Internals() {}

    public static int liveHandles() {
        return Reclaimer.liveHandles();
    }

    public static int threads(RunOptions run) {
        return run.threads;
    }
}
