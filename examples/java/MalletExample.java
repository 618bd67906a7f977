// Semi-supervised training of a MALLET CRF, and one round of active learning.
//
//   java -cp seqlattice.jar:seqlattice-mallet.jar:MALLET_CLASS_PATH MalletExample.java TRAIN TEST
//
// The files are in SimpleTagger's format. A third of TRAIN starts out labelled, and the rest is the pool, whose labels
// stand in for an annotator.

import cc.mallet.fst.CRF;
import cc.mallet.fst.SimpleTagger;
import cc.mallet.pipe.Pipe;
import cc.mallet.types.Instance;
import cc.mallet.types.InstanceList;
import cc.mallet.types.Sequence;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.seqlattice.mallet.CrfTagger;
import org.seqlattice.mallet.CrfTrainer;

public final class MalletExample {
    private static final int ITERATIONS = 200;

    private MalletExample() {}

    public static void main(String[] arguments) {
        if (arguments.length != 2) {
            fail("usage: MalletExample TRAIN TEST");
        }
        Pipe pipe = new SimpleTagger.SimpleTaggerSentence2FeatureVectorSequence();
        InstanceList all = read(arguments[0], pipe);
        int labelledCount = (all.size() + 2) / 3;
        InstanceList labelled = all.subList(0, labelledCount);
        InstanceList pool = all.subList(labelledCount, all.size());

        // Feature weights for each label, and a bias for each pair of labels.
        CRF crf = new CRF(pipe, null);
        crf.addFullyConnectedStatesForThreeQuarterLabels(all);
        InstanceList test = read(arguments[1], pipe);
        CrfTrainer trainer = new CrfTrainer(crf);
        try (CrfTagger tagger = new CrfTagger(crf)) {
            trainer.train(labelled, pool, ITERATIONS);
            report(labelled, trainer, tagger.tag(test), test);

            double[] entropies = tagger.sequenceEntropies(pool);
            int[] ranked = IntStream.range(0, pool.size()).boxed()
                    .sorted(Comparator.comparingDouble(index -> -entropies[index])).mapToInt(index -> index).toArray();
            InstanceList rest = pool.cloneEmpty();
            for (int rank = 0; rank < ranked.length; rank++) {
                (rank < labelledCount ? labelled : rest).add(pool.get(ranked[rank]));
            }
            System.out.printf("asked for the labels of the %d most uncertain sequences%n", pool.size() - rest.size());
            trainer.train(labelled, rest, ITERATIONS);
            report(labelled, trainer, tagger.tag(test), test);
        }
    }

    private static void report(InstanceList labelled, CrfTrainer trainer, List<Sequence<Object>> tags, InstanceList test) {
        int right = 0;
        int tokens = 0;
        for (int index = 0; index < test.size(); index++) {
            Sequence<?> gold = (Sequence<?>) test.get(index).getTarget();
            for (int token = 0; token < gold.size(); token++, tokens++) {
                right += gold.get(token).equals(tags.get(index).get(token)) ? 1 : 0;
            }
        }
        System.out.printf("%d labelled sequences: %s, %d of %d test tokens right%n", labelled.size(), trainer.getStopReason(), right, tokens);
    }

    private static InstanceList read(String path, Pipe pipe) {
        List<String> lines = new ArrayList<>();
        try {
            lines.addAll(Files.readAllLines(Paths.get(path)));
        } catch (IOException e) {
            fail(path + (e instanceof CharacterCodingException ? " is not UTF-8; save it as UTF-8" : " cannot be read: " + e));
        }
        lines.add("");
        InstanceList instances = new InstanceList(pipe);
        List<String[]> tokens = new ArrayList<>();
        for (String line : lines) {
            line = Normalizer.normalize(line.replace("\ufeff", ""), Normalizer.Form.NFC).trim();
            if (!line.isEmpty()) {
                tokens.add(line.split("[ \t]+"));
            } else if (!tokens.isEmpty()) {
                instances.addThruPipe(new Instance(tokens.toArray(new String[0][]), null, null, null));
                tokens.clear();
            }
        }
        if (instances.isEmpty() || pipe.getDataAlphabet().size() == 0) {
            fail(path + " has no tokens with features; put spaces between a token's features and before its label");
        }
        return instances;
    }

    private static void fail(String message) {
        System.err.println(message);
        System.exit(1);
    }
}
