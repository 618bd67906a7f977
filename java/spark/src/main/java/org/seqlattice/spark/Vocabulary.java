package org.seqlattice.spark;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.spark.api.java.JavaRDD;
import org.seqlattice.CrfModel;
import org.seqlattice.CrfSequences;
import scala.Tuple2;

/** Shrinks a corpus to what shapes a first-order model: its distinct labels and features, and perhaps pairs. */
final class Vocabulary {
    /** A place is a partition's number, and in these bits a count within it. */
    private static final int COUNT_BITS = 32;

    private Vocabulary() {}

    /** One sequence with a token for each of those, in order of first appearance, so names are numbered alike. */
    static CrfSequences of(JavaRDD<TokenSequence> sequences, CrfModel.Support support) {
        boolean paired = support == CrfModel.Support.SEEN;
        List<Tuple2<Tuple2<String, String>, Long>> pairs = new ArrayList<>(sequences
                .mapPartitionsWithIndex((partition, own) -> firstPlaces(partition, own, paired), false)
                .mapToPair(pair -> pair)
                .reduceByKey(Math::min)
                .collect());
        pairs.sort(Comparator.comparing(Tuple2::_2));
        String[][] features = new String[pairs.size()][];
        String[] labels = new String[pairs.size()];
        for (int token = 0; token < labels.length; token++) {
            Tuple2<String, String> pair = pairs.get(token)._1();
            labels[token] = pair._1();
            features[token] = pair._2() == null ? new String[0] : new String[] {pair._2()};
        }
        return CrfSequences.builder().add(features, labels).build();
    }

    private static Iterator<Tuple2<Tuple2<String, String>, Long>> firstPlaces(
            Integer partition, Iterator<TokenSequence> sequences, boolean paired) {
        Map<Tuple2<String, String>, Long> places = new HashMap<>();
        long first = (long) partition << COUNT_BITS;
        sequences.forEachRemaining(sequence -> {
            for (int token = 0; token < sequence.features.length; token++) {
                String label = sequence.labels == null ? null : sequence.labels[token];
                // A token may have a label and no features.
                places.putIfAbsent(new Tuple2<>(label, null), first + places.size());
                for (String feature : sequence.features[token]) {
                    Objects.requireNonNull(feature, "a feature");
                    places.putIfAbsent(new Tuple2<>(paired ? label : null, feature), first + places.size());
                }
            }
        });
        return places.entrySet().stream()
                .map(entry -> new Tuple2<>(entry.getKey(), entry.getValue()))
                .iterator();
    }
}
