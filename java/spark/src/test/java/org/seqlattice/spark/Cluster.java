package org.seqlattice.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.Function0;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.function.Executable;
import org.seqlattice.Internals;
import scala.Tuple2;

/** Two executor processes of one core each, on loopback, which all of the tests share. */
final class Cluster {
    static final int EXECUTORS = 2;

    private static SparkSession session;

    private Cluster() {}

    static synchronized SparkSession spark() {
        if (session == null) {
            session = SparkSession.builder()
                    .master("local-cluster[" + EXECUTORS + ",1,1024]")
                    .config("spark.driver.host", "127.0.0.1")
                    .config("spark.ui.enabled", false)
                    .config("spark.sql.shuffle.partitions", 2)
                    .config("spark.executor.extraClassPath", System.getProperty("java.class.path"))
                    .config("spark.executor.extraJavaOptions", System.getProperty("executor.options", ""))
                    .config("spark.executorEnv.JAVA_HOME", System.getProperty("java.home"))
                    .getOrCreate();
            onEachExecutor(() -> 0);
        }
        return session;
    }

    static JavaSparkContext context() {
        return JavaSparkContext.fromSparkContext(spark().sparkContext());
    }

    /** The results, by executor. */
    static <T> Map<String, T> onEachExecutor(Function0<T> probe) {
        Map<String, T> results = new HashMap<>();
        await("both executors", () -> {
            results.clear();
            results.putAll(context()
                    .parallelize(Collections.nCopies(EXECUTORS, 0), EXECUTORS)
                    .mapToPair(ignored -> new Tuple2<>(SparkEnv.get().executorId(), probe.call()))
                    .collectAsMap());
            return results.size() == EXECUTORS;
        });
        return results;
    }

    static int executorHandles() {
        return onEachExecutor(Internals::liveHandles).values().stream()
                .mapToInt(count -> count)
                .sum();
    }

    /** Spark drops blocks in the background. */
    static void awaitExecutorHandles(int count) {
        await(count + " handles on the executors", () -> executorHandles() == count);
    }

    static void await(String what, BooleanSupplier condition) {
        long deadline = System.nanoTime() + 120_000_000_000L;
        while (!condition.getAsBoolean()) {
            assertTrue(System.nanoTime() < deadline, "gave up waiting for " + what);
            LockSupport.parkNanos(100_000_000);
        }
    }

    static void fails(Class<? extends Throwable> type, String words, Executable call) {
        String message = assertThrows(type, call).getMessage();
        assertTrue(message.contains(words), message);
    }

    static void assertClose(double expected, double found) {
        assertEquals(expected, found, 1e-9 * Math.max(1, Math.abs(expected)));
    }
}
