package org.seqlattice;

import java.util.Objects;
import java.util.concurrent.CancellationException;

/** How to run a long call: threads, progress and cancellation. Immutable. */
public final class RunOptions {
    /** Every core on large jobs, no callback, and interruptible. */
    public static final RunOptions DEFAULT = builder().build();

    /** For a call that takes no options. */
    static final RunOptions UNWATCHED = builder().interruptible(false).build();

    final int threads;
    private final ProgressCallback callback;
    private final boolean interruptible;

    private RunOptions(Builder builder) {
        threads = builder.threads;
        callback = builder.callback;
        interruptible = builder.interruptible;
    }

    /** Starts from the defaults. */
    public static Builder builder() {
        return new Builder();
    }

    /** As {@link Builder#threads} set it. */
    public int threads() {
        return threads;
    }

    /** What the native side reports to; null if nobody would hear. */
    RunOptions monitor() {
        return callback != null || interruptible ? this : null;
    }

    /** The same. Being called back would be much of a brief call, so that looks for an interrupt here, once. */
    RunOptions monitor(boolean isBrief) {
        return isBrief && callback == null && report(0, 0, Double.NaN, Double.NaN) ? null : monitor();
    }

    /** Called by the native side. */
    boolean report(double fraction, int iteration, double objective, double devLogLikelihood) {
        if (interruptible && Thread.currentThread().isInterrupted()) {
            throw new CancellationException("the thread was interrupted");
        }
        return callback == null || callback.onProgress(new Progress(fraction, iteration, objective, devLogLikelihood));
    }

    /** Builds {@link RunOptions}. */
    public static final class Builder {
        private int threads;
        private ProgressCallback callback;
        private boolean interruptible = true;

        private Builder() {}

        /**
         * The most threads to use, the caller's included. 0, the default, means the environment variable
         * {@code SEQLATTICE_THREADS}, or else one per core. Small jobs use one. Results do not depend on it.
         */
        public Builder threads(int threads) {
            this.threads = Arguments.atLeast(0, threads, "threads");
            return this;
        }

        /** Hears of progress, and may cancel. */
        public Builder progress(ProgressCallback callback) {
            this.callback = Objects.requireNonNull(callback, "callback");
            return this;
        }

        /**
         * Whether interrupting the calling thread abandons the call, as it does by default. The call then throws
         * {@link CancellationException}, nothing has changed, and the thread stays interrupted.
         */
        public Builder interruptible(boolean interruptible) {
            this.interruptible = interruptible;
            return this;
        }

        /** The options. */
        public RunOptions build() {
            return new RunOptions(this);
        }
    }
}
