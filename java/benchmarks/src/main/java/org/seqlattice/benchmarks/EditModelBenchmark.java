package org.seqlattice.benchmarks;

import java.io.IOException;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.infra.Blackhole;
import org.seqlattice.EditCorpus;
import org.seqlattice.EditModel;
import org.seqlattice.Sequences;

/** Times the Java API, from strings. An operation covers the whole file. */
@State(Scope.Benchmark)
public class EditModelBenchmark {
    @Param("")
    public String file;

    private String[] inputs, outputs;
    private Sequences packedInputs, packedOutputs;
    private EditModel model;
    private EditCorpus corpus;

    @Setup
    public void train() throws IOException {
        inputs = PairFile.column(file, 0);
        outputs = PairFile.column(file, 1);
        model = EditModel.create();
        packedInputs = Sequences.of(inputs);
        packedOutputs = Sequences.of(outputs);
        corpus = model.corpus(packedInputs, packedOutputs);
        emStep();
        emStep();
    }

    @Benchmark
    public void single(Blackhole scores) {
        for (int k = 0; k < inputs.length; k++) {
            scores.consume(model.logProb(inputs[k], outputs[k]));
        }
    }

    @Benchmark
    public double[] batch() {
        return model.logProbBatch(Sequences.of(inputs), Sequences.of(outputs));
    }

    @Benchmark
    public double[] packedBatch() {
        return model.logProbBatch(packedInputs, packedOutputs);
    }

    @Benchmark
    public double emStep() {
        return model.emStep(corpus);
    }
}
