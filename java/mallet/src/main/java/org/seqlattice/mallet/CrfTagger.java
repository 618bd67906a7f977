package org.seqlattice.mallet;

import cc.mallet.fst.CRF;
import cc.mallet.types.ArraySequence;
import cc.mallet.types.InstanceList;
import cc.mallet.types.Sequence;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.seqlattice.CrfCorpus;
import org.seqlattice.CrfModel;
import org.seqlattice.Labelling;
import org.seqlattice.RunOptions;

/**
 * Tags whole instance lists, and scores their uncertainty for active learning. Results are in the list's order, follow
 * the CRF as it is at each call, and ignore the instances' targets. Entropies are in nats.
 *
 * <p>To follow the CRF, each call compares all of its parameters, which costs more than tagging one sentence. To serve
 * a CRF that no longer changes, {@link #export} it once and tag with the {@link CrfModel}.
 *
 * <p>A CRF whose states score in a way of their own, as a {@code MEMM}'s do, is refused. After feature induction, call
 * {@code CRF.induceFeaturesFor} on the instances first, as with MALLET's decoders.
 */
public final class CrfTagger implements AutoCloseable {
    private final Mirror mirror;
    private RunOptions run = RunOptions.DEFAULT;
    /** The list that was last asked about. */
    private Dataset data;

    private boolean isLoaded;

    /** Keeps the CRF, and never changes it. */
    public CrfTagger(CRF crf) {
        mirror = new Mirror(crf);
    }

    /**
     * A copy of a CRF with the names of its features and labels, for the caller to close. Saved, it is a file that C
     * programs load. The pipe is not part of it.
     */
    public static CrfModel export(CRF crf) {
        CrfModel model = require(new Topology(crf).toModel(true));
        double[] parameters = new double[model.parameterCount()];
        Mirror.read(crf.getParameters(), parameters);
        model.setParameters(parameters);
        model.setFrozen(Mirror.frozenSets(crf));
        return model;
    }

    private static CrfModel require(CrfModel model) {
        if (model == null) {
            throw new IllegalArgumentException(
                    "this CRF scores in a way of its own, so only MALLET's lattices can decode it");
        }
        return model;
    }

    /** Sets the threads and the callback. */
    public CrfTagger setRunOptions(RunOptions run) {
        this.run = Objects.requireNonNull(run, "run");
        return this;
    }

    private CrfCorpus load(InstanceList instances) {
        boolean wasLoaded = isLoaded;
        isLoaded = false;
        if (mirror.refresh() || !wasLoaded) {
            require(mirror.model()).setParameters(mirror.parameters());
        }
        isLoaded = true;
        if (data == null || data.instances != instances) {
            closeData();
            data = new Dataset(instances, false);
        }
        data.refresh(mirror);
        return data.corpus();
    }

    /** The labels of each instance's best path. */
    public List<Sequence<Object>> tag(InstanceList instances) {
        CrfCorpus corpus = load(instances);
        return Arrays.stream(mirror.model().tag(corpus, run))
                .map(labels -> new ArraySequence<>(entries(labels)))
                .collect(Collectors.toList());
    }

    /**
     * Up to {@code count} distinct label sequences for each instance, best first, each with the log-probability of its
     * best path.
     */
    public List<Map<List<Object>, Double>> nBest(InstanceList instances, int count) {
        CrfCorpus corpus = load(instances);
        List<Map<List<Object>, Double>> all = new ArrayList<>();
        for (int index = 0; index < corpus.sequenceCount(); index++) {
            Map<List<Object>, Double> ranked = new LinkedHashMap<>();
            for (Labelling result : mirror.model().nBest(corpus, index, count, run)) {
                ranked.put(Arrays.asList(entries(result.labels())), result.logProb());
            }
            all.add(ranked);
        }
        return all;
    }

    private Object[] entries(int[] labels) {
        return mirror.crf.getOutputAlphabet().lookupObjects(labels);
    }

    /** Probabilities by instance, token and index in the CRF's output alphabet. */
    public double[][][] marginals(InstanceList instances) {
        CrfCorpus corpus = load(instances);
        int width = mirror.model().labelCount();
        return Arrays.stream(mirror.model().marginals(corpus, run))
                .map(flat -> {
                    double[][] rows = new double[flat.length / width][];
                    Arrays.setAll(
                            rows,
                            token -> Arrays.copyOfRange(flat, token * width, token * width + mirror.labelCount()));
                    return rows;
                })
                .toArray(double[][][]::new);
    }

    /** The entropy of each instance's paths, which is minus what MALLET's {@code EntropyLattice} gives. */
    public double[] sequenceEntropies(InstanceList instances) {
        CrfCorpus corpus = load(instances);
        return mirror.model().sequenceEntropies(corpus, run);
    }

    /** The entropy of each token's label. */
    public double[][] tokenEntropies(InstanceList instances) {
        CrfCorpus corpus = load(instances);
        return mirror.model().tokenEntropies(corpus, run);
    }

    /** As {@link CrfModel#spanEntropies}. */
    public double[][] spanEntropies(InstanceList instances, int length) {
        CrfCorpus corpus = load(instances);
        return mirror.model().spanEntropies(corpus, length, run);
    }

    private void closeData() {
        if (data != null) {
            data.close();
        }
        data = null;
    }

    /** Frees the native copies at once. Using the tagger again makes new ones. */
    @Override
    public void close() {
        closeData();
        mirror.close();
    }
}
