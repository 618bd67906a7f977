package org.seqlattice.benchmarks;

import java.util.LinkedHashMap;
import java.util.Map;

/** Times many jobs in one JVM, where JMH would spend minutes on starting one for each. */
public final class Stopwatch {
    /** Returns something that depends on its work. */
    public interface Job {
        /** Does the work once. */
        Object run() throws Throwable;
    }

    /** Runs are repeated until they last this long together, so that reading the clock does not count. */
    private static final long LEAST_LAP_NANOS = 50_000;

    private static volatile Object sink;
    private final Map<String, Job> jobs = new LinkedHashMap<>();

    /** Without jobs. */
    public Stopwatch() {}

    /** Adds a job on an input. */
    public void add(String input, String name, Job job) {
        jobs.put(input + " " + name, job);
    }

    /** Prints each job's best time in nanoseconds. It goes through them twice, and the first round warms them up. */
    public void print() throws Throwable {
        long nanos = Math.max(100_000_000, 2_000_000_000 / jobs.size());
        Map<String, Double> times = new LinkedHashMap<>();
        for (int round = 0; round < 2; round++) {
            for (Map.Entry<String, Job> job : jobs.entrySet()) {
                times.merge(job.getKey(), best(job.getValue(), nanos, 1), Math::min);
            }
        }
        times.forEach((name, time) -> System.out.println(name + "\t" + time));
    }

    static double best(Job job, long nanos, int leastLaps) throws Throwable {
        double best = Double.POSITIVE_INFINITY;
        for (long spent = 0, laps = 0, repeats = 1; spent < nanos || laps < leastLaps; laps++) {
            Object last = null;
            long lap = -System.nanoTime();
            for (long k = 0; k < repeats; k++) {
                last = job.run();
            }
            lap += System.nanoTime();
            sink = last;
            best = Math.min(best, (double) lap / repeats);
            spent += lap;
            repeats *= lap < LEAST_LAP_NANOS ? 2 : 1;
        }
        return best;
    }
}
