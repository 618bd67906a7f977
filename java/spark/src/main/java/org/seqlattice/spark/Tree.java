package org.seqlattice.spark;

import java.io.Serializable;
import java.util.Collections;
import java.util.Iterator;
import java.util.Optional;
import org.apache.spark.Partitioner;
import org.apache.spark.api.java.JavaRDD;
import scala.Tuple2;

/**
 * Sums an RDD in a tree. Spark's {@code treeReduce} adds in order of arrival, so its rounding changes from run to run,
 * and an optimiser magnifies that. This adds in order of partition, so retries and scheduling change no bit.
 */
final class Tree {
    /** The most values that one task, or the driver, receives. */
    static final int FAN_IN = 16;

    /** Sums one or more values. */
    interface Adder<T> extends Serializable {
        T sum(Iterator<T> values);
    }

    private Tree() {}

    /** Empty if there are no values. */
    static <T> Optional<T> sum(JavaRDD<T> values, Adder<T> adder) {
        JavaRDD<T> level = sumEachPartition(values, adder);
        while (level.getNumPartitions() > FAN_IN) {
            JavaRDD<T> gathered = level.mapPartitionsWithIndex(Tree::keyed, false)
                    .mapToPair(pair -> pair)
                    .repartitionAndSortWithinPartitions(new Neighbours(level.getNumPartitions()))
                    .values();
            level = sumEachPartition(gathered, adder);
        }
        try {
            Iterator<T> sums = level.collect().iterator();
            return sums.hasNext() ? Optional.of(adder.sum(sums)) : Optional.empty();
        } finally {
            // Or every pass's files would wait for a collection on the driver. It stops at the cached corpus.
            level.rdd().cleanShuffleDependencies(false);
        }
    }

    private static <T> JavaRDD<T> sumEachPartition(JavaRDD<T> values, Adder<T> adder) {
        return values.mapPartitions(
                own -> own.hasNext() ? Collections.singleton(adder.sum(own)).iterator() : own);
    }

    private static <T> Iterator<Tuple2<Integer, T>> keyed(Integer partition, Iterator<T> sum) {
        return sum.hasNext()
                ? Collections.singleton(new Tuple2<>(partition, sum.next())).iterator()
                : Collections.emptyIterator();
    }

    private static final class Neighbours extends Partitioner {
        private static final long serialVersionUID = 1L;

        private final int sources;

        Neighbours(int sources) {
            this.sources = sources;
        }

        @Override
        public int numPartitions() {
            return (sources + FAN_IN - 1) / FAN_IN;
        }

        @Override
        public int getPartition(Object source) {
            return (Integer) source / FAN_IN;
        }
    }
}
