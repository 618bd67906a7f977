package org.seqlattice;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.seqlattice.Assert.contains;
import static org.seqlattice.Assert.refused;

import org.junit.jupiter.api.Test;

class ContextModelTest {
    private static final Sequences INPUTS = Sequences.of("phil", "sophia", "pat", "hip", "alpha", "pia", null, "");
    private static final Sequences OUTPUTS = Sequences.of("fil", "sofia", "pat", "hip", "alfa", "pia", "ola", "");

    private static EditModel trained() {
        EditModel model = EditModel.builder().kind(EditModel.Kind.CONTEXT).build();
        try (EditCorpus corpus = model.corpus(INPUTS, OUTPUTS, new double[] {9, 9, 9, 9, 9, 9, 9, 9})) {
            model.train(corpus);
        }
        return model;
    }

    @Test
    void itScoresSearchesAlignsAndGenerates() {
        try (EditModel model = trained();
                EditIndex index = model.index(Sequences.of("pola", "phola", "hola"))) {
            assertEquals(EditModel.Kind.CONTEXT, model.info().kind());
            assertEquals(model.logProb("sophia", "sofia"), model.logProbBatch(INPUTS, OUTPUTS)[1]);
            assertTrue(model.logProb(null, "ola") > model.logProb("", "ola") + 1);
            assertEquals(1, index.search("fola", SearchOptions.top(1)).get(0).position());
            assertTrue(model.align("phil", "fil").logProb() <= model.logProb("phil", "fil"));
            assertEquals(
                    "filip", model.generator("philip").bestOutputs(1).get(0).output());
            assertTrue(model.generator("philip").sample(20, 1).contains("filip"));
            contains(model.parameters().toJson(), "\"kind\": \"context\"");
        }
    }

    @Test
    void modelsAndCountsAreSavedAndKeepTheirKind() throws FormatException {
        try (EditModel model = trained();
                EditModel restored = EditModel.fromBytes(model.toBytes());
                EditModel backoff = EditModel.create();
                EditCorpus corpus = model.corpus(INPUTS, OUTPUTS);
                EditCounts counts = model.expectedCounts(corpus);
                EditCounts sent = EditCounts.fromBytes(counts.toBytes())) {
            model.emStep(corpus);
            restored.applyCounts(sent);
            assertEquals(model.logProb("phial", "fial"), restored.logProb("phial", "fial"));
            assertEquals(EditModel.Kind.BACKOFF, backoff.info().kind());
            refused("made by a context model", () -> backoff.applyCounts(sent));
        }
    }
}
