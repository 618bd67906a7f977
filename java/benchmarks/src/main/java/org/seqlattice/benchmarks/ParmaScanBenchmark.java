package org.seqlattice.benchmarks;

import edu.jhu.hlt.parma.inference.transducers.AnnotatedString;
import edu.jhu.hlt.parma.inference.transducers.BackoffConditionalEditModel;
import java.io.IOException;
import java.util.stream.Stream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/**
 * Times a search by whichever class of Parma's name comes first on the class path. An operation scores as many pairs as
 * there are candidates, but takes the queries in turn, so it costs what the average query's scan does.
 */
@State(Scope.Benchmark)
public class ParmaScanBenchmark {
    @Param("")
    public String train, candidates, queries;
    private AnnotatedString[] listed, asked;
    private BackoffConditionalEditModel model;

    private static AnnotatedString[] read(String file, int column) throws IOException {
        return Stream.of(PairFile.column(file, column))
                .map(AnnotatedString::new)
                .toArray(AnnotatedString[]::new);
    }

    @Setup
    public void train() throws IOException {
        AnnotatedString[] inputs = read(train, 0), outputs = read(train, 1);
        listed = read(candidates, 0);
        asked = read(queries, 0);
        int size = AnnotatedString.getAlphabet().size();
        model = new BackoffConditionalEditModel(size, size);
        model.em_step(inputs, outputs);
    }

    @Benchmark
    public double scan() {
        double best = Double.NEGATIVE_INFINITY;
        for (int k = 0; k < listed.length; k++) {
            best = Math.max(best, model.logp(listed[k], asked[(int) ((long) k * asked.length / listed.length)]));
        }
        return best;
    }
}
