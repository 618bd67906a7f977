package org.seqlattice.benchmarks;

import edu.jhu.hlt.parma.inference.transducers.AnnotatedString;
import edu.jhu.hlt.parma.inference.transducers.BackoffConditionalEditModel;
import java.io.IOException;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.infra.Blackhole;

/** Times whichever class of Parma's name comes first on the class path. An operation covers the whole file. */
@State(Scope.Benchmark)
public class ParmaBenchmark {
    @Param("")
    public String file;

    private AnnotatedString[] inputs, outputs;
    private BackoffConditionalEditModel model;

    @Setup
    public void train() throws IOException {
        inputs = PairFile.annotated(file, 0);
        outputs = PairFile.annotated(file, 1);
        int size = AnnotatedString.getAlphabet().size();
        model = new BackoffConditionalEditModel(size, size);
        emStep();
        emStep();
    }

    @Benchmark
    public void single(Blackhole scores) {
        for (int k = 0; k < inputs.length; k++) {
            scores.consume(model.logp(inputs[k], outputs[k]));
        }
    }

    @Benchmark
    public double[] batch() {
        return model.logp(inputs, outputs);
    }

    @Benchmark
    public double emStep() {
        return model.em_step(inputs, outputs);
    }
}
