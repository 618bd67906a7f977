package org.seqlattice.spark;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.seqlattice.EditCorpus;
import org.seqlattice.EditModel;
import org.seqlattice.Sequences;

/** Seeded names and their respellings. */
final class Names {
    private Names() {}

    /** Later pairs have letters that earlier ones lack, so partitions differ in their alphabets. */
    static List<EditPair> pairs(int count, long seed) {
        Random random = new Random(seed);
        int[] letters = "abcdefghijklmnopqrstuvwé中\uD835\uDC9C".codePoints().toArray();
        List<EditPair> pairs = new ArrayList<>();
        for (int k = 0; k < count; k++) {
            int known = 6 + (int) ((letters.length - 5L) * k / count);
            StringBuilder input = new StringBuilder();
            StringBuilder output = new StringBuilder();
            for (int length = 4 + random.nextInt(9); length > 0; length--) {
                int letter = random.nextInt(known);
                input.appendCodePoint(letters[letter]);
                int edit = random.nextInt(12);
                if (edit > 0) {
                    output.appendCodePoint(letters[edit == 1 ? letter / 2 : letter]);
                }
                if (edit == 2) {
                    output.append('h');
                }
            }
            pairs.add(EditPair.of(k % 97 == 96 ? null : input.toString(), output.toString(), k % 5 * 0.5));
        }
        return pairs;
    }

    static EditCorpus corpus(EditModel model, List<EditPair> pairs) {
        return model.corpus(
                Sequences.of(pairs.stream().map(pair -> (String) pair.input).toArray(String[]::new)),
                Sequences.of(pairs.stream().map(pair -> (String) pair.output).toArray(String[]::new)),
                pairs.stream().mapToDouble(pair -> pair.weight).toArray());
    }

    static EditModel trainedModel() {
        EditModel model = EditModel.create();
        try (EditCorpus corpus = corpus(model, pairs(500, 1))) {
            model.train(corpus);
        }
        return model;
    }
}
