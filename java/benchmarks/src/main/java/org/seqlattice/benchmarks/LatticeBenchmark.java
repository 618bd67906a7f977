package org.seqlattice.benchmarks;

import cc.mallet.fst.CRF;
import cc.mallet.fst.SimpleTagger;
import cc.mallet.fst.SumLattice;
import cc.mallet.fst.SumLatticeDefault;
import cc.mallet.types.FeatureVectorSequence;
import cc.mallet.types.Instance;
import cc.mallet.types.InstanceList;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.infra.Blackhole;
import org.seqlattice.EntropyLattice;

/** Times the entropy alone, from MALLET's gammas and xis under random weights. An operation covers every sequence. */
@State(Scope.Benchmark)
public class LatticeBenchmark {
    @Param("17")
    public int states;

    @Param("22")
    public int length;

    @Param("300")
    public int sequences;

    private CRF crf;
    private SumLattice[] lattices;

    @Setup
    public void build() {
        Random random = new Random(1);
        InstanceList data = new InstanceList(new SimpleTagger.SimpleTaggerSentence2FeatureVectorSequence());
        for (int k = 0; k < sequences; k++) {
            String lines = IntStream.range(0, length)
                    .mapToObj(position -> "f" + random.nextInt(50) + " L" + random.nextInt(states))
                    .collect(Collectors.joining("\n"));
            data.addThruPipe(new Instance(lines, null, k, null));
        }
        crf = new CRF(data.getPipe(), null);
        crf.addFullyConnectedStatesForLabels();
        crf.setWeightsDimensionDensely();
        crf.getParameters()
                .setParameters(random.doubles(crf.getParameters().getNumFactors(), -2, 2)
                        .toArray());
        lattices = data.stream()
                .map(one -> new SumLatticeDefault(crf, (FeatureVectorSequence) one.getData(), true))
                .toArray(SumLattice[]::new);
    }

    @Benchmark
    public void mallet(Blackhole entropies) {
        for (SumLattice lattice : lattices) {
            FeatureVectorSequence input = (FeatureVectorSequence) lattice.getInput();
            entropies.consume(new cc.mallet.fst.semi_supervised.EntropyLattice(
                            input, lattice.getGammas(), lattice.getXis(), crf, null, 1)
                    .getEntropy());
        }
    }

    @Benchmark
    public void seqlattice(Blackhole entropies) {
        for (SumLattice lattice : lattices) {
            entropies.consume(EntropyLattice.ofPosteriors(lattice.getGammas(), lattice.getXis())
                    .run()
                    .entropy());
        }
    }
}
