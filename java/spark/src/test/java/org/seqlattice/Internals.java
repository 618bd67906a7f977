package org.seqlattice;

import java.lang.reflect.Method;

/** What the Spark tests need to see inside the core package. */
public final class Internals {
    private Internals() {}

    public static int liveHandles() {
        return Reclaimer.liveHandles();
    }

    public static long nativeBytes() throws ReflectiveOperationException {
        NativeLibrary.load();
        Method count = Reclaimer.class.getDeclaredMethod("largeBlockBytes");
        count.setAccessible(true);
        return (Long) count.invoke(null);
    }

    public static int threads(RunOptions run) {
        return run.threads;
    }
}
