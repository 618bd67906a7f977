package org.seqlattice;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.seqlattice.Assert.contains;
import static org.seqlattice.Assert.fails;
import static org.seqlattice.Assert.refused;

import java.util.Collections;
import java.util.List;
import java.util.concurrent.CancellationException;
import org.junit.jupiter.api.Test;

/** Search, explanation and generation. */
class SearchTest {
    private static final String SMILE = "\uD83D\uDE00";

    private static EditModel trained() {
        EditModel model = EditModel.create();
        Sequences inputs = Sequences.of("cat", "cottoa", "tatoac"),
                outputs = Sequences.of(SMILE + "at", SMILE + "ottoa", "tatoa" + SMILE);
        try (EditCorpus corpus = model.corpus(inputs, outputs, new double[] {20, 20, 20})) {
            model.train(corpus);
        }
        return model;
    }

    private static int[] positions(List<Hit> hits) {
        return hits.stream().mapToInt(Hit::position).toArray();
    }

    @Test
    void anIndexRanksByScoreAndWeightAndOutlivesItsModel() {
        EditModel model = trained();
        String query = SMILE + "oat";
        double logProb = model.logProb("coat", query);
        EditIndex index =
                model.index(Sequences.of("tot", "coat", "coat", "taco", "coat"), new double[] {1, 2, 2, 1, 3});
        refused("weights[0]", () -> model.index(Sequences.of("a"), new double[] {-1}));
        model.close();

        List<Hit> hits = index.search(query, SearchOptions.top(3));
        assertArrayEquals(new int[] {4, 1, 2}, positions(hits));
        assertEquals(logProb, hits.get(0).logProb());
        assertEquals(logProb + Math.log(3), hits.get(0).score(), 1e-12);
        assertTrue(hits.get(0).confidence() > 0.7);

        List<List<Hit>> batch = index.searchBatch(
                Sequences.of("zzzz", query, "ta" + SMILE + "o"),
                SearchOptions.atLeast(-5).withLimit(2));
        assertArrayEquals(
                new int[][] {{}, {4, 1}, {3}},
                batch.stream().map(SearchTest::positions).toArray(int[][]::new));
        refused("reads text", () -> index.search(new int[] {1}, SearchOptions.top(1)));
        index.close();
        fails(IllegalStateException.class, "closed", () -> index.search(query, SearchOptions.top(1)));
    }

    @Test
    void anAlignmentAgreesWithTheParameters() {
        try (EditModel model = trained()) {
            Alignment alignment = model.align("cat", SMILE + "at");
            assertEquals("c  a t\nS  | |\n" + SMILE + " a t\n", alignment.toString());
            assertEquals(
                    alignment.edits().stream()
                            .mapToDouble(edit -> Math.log(edit.probability()))
                            .sum(),
                    alignment.logProb(),
                    1e-12);
            EditAction first = alignment.edits().get(0),
                    last = alignment.edits().get(3);
            assertArrayEquals(
                    new int[] {'c', 0x1F600, EditAction.NO_SYMBOL},
                    new int[] {first.input(), first.output(), last.input()});
            assertEquals(EditAction.Kind.END, last.kind());

            EditParameters parameters = model.parameters();
            double substitution = parameters.editProb(EditAction.Kind.SUBSTITUTE, 'c', 0x1F600);
            assertEquals(parameters.editRateAfterKeep() * substitution, first.probability(), 1e-15);
            assertNotEquals(parameters.editRateAfterKeep(), parameters.editRateAfterEdit());
            assertTrue(parameters.edits().stream().anyMatch(edit -> edit.probability() == substitution));
            contains(parameters.toJson(), "\"output\": \"" + SMILE + "\"");
            refused("negative", () -> parameters.editProb(EditAction.Kind.COPY, -2, EditAction.NO_SYMBOL));
        }
    }

    @Test
    void textIsSampledAsOftenAsItsProbabilitySays() {
        try (EditModel model = trained()) {
            ScoredOutput<String> best = model.generator("coat").bestOutputs(3).get(0);
            assertTrue(best.output().startsWith(SMILE + "oat"));
            assertEquals(model.logProb("coat", best.output()), best.logProb());
            List<String> samples = model.generator("coat").sample(10_000, 1);
            assertEquals(Math.exp(best.logProb()), Collections.frequency(samples, best.output()) / 1e4, 0.02);
            assertEquals(samples.subList(0, 50), model.generator("coat").sample(50, 1));
            assertEquals(5, model.generator((String) null).sample(5, 1).size());
            refused("reads and writes", () -> model.generator((int[]) null).sample(1, 1));
            refused("the limit is", () -> model.generator("a").bestOutputs(Integer.MAX_VALUE));
        }
    }

    @Test
    void symbolsWorkThroughout() {
        int[] string = {2, 0, 1};
        try (EditModel model = EditModel.builder().symbols(3, 2).build();
                EditIndex index = model.index(Sequences.ofSymbols(new int[] {0, 1}, string))) {
            assertArrayEquals(new int[] {1}, positions(index.search(string, SearchOptions.top(5))));
            assertArrayEquals(
                    string, model.generator(string).bestOutputs(2).get(0).output());
            assertEquals(7, model.generator(string).sample(7, 0).size());
            assertEquals(4, model.align(string, string).edits().size());
            RunOptions stop = RunOptions.builder().progress(progress -> false).build();
            assertThrows(CancellationException.class, () -> model.align(string, string, stop));
            assertThrows(CancellationException.class, () -> model.index(Sequences.ofSymbols(string), null, stop));
            assertThrows(NoPathException.class, () -> model.align(null, string));
        }
    }
}
