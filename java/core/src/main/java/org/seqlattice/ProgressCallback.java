package org.seqlattice;

/** Hears from a long call, on the calling thread: as each pass starts, every few milliseconds, and after each step. */
@FunctionalInterface
public interface ProgressCallback {
    /**
     * Returns true to go on, or false to cancel. Cancelled training keeps its completed steps and returns its report.
     * An exception thrown here abandons the call, changes nothing, and reaches the caller.
     */
    boolean onProgress(Progress progress);
}
