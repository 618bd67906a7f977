package org.seqlattice;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.seqlattice.Assert.fails;
import static org.seqlattice.Assert.refused;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CancellationException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EditModelTest {
    private static final int[] A = {0}, B = {1};
    private static final double UNTRAINED = -6.508979;

    private final EditModel symbols = EditModel.builder().symbols(2, 2).build();
    private final EditCorpus aToB = symbols.corpus(Sequences.ofSymbols(A), Sequences.ofSymbols(B));
    private final EditModel text = EditModel.create();
    private final EditCorpus names =
            text.corpus(Sequences.of("müller", "josé", null), Sequences.of("mueller", "jose", "x"));

    private static RunOptions listening(ProgressCallback callback) {
        return RunOptions.builder().progress(callback).build();
    }

    @Test
    void scoresAndStepsHaveTheRightValues() {
        assertEquals(UNTRAINED, symbols.logProb(A, B), 1e-6);
        assertEquals(Math.exp(UNTRAINED), symbols.prob(A, B), 1e-9);
        EditModel copy = symbols.copy();
        EditCorpus weighted = symbols.corpus(Sequences.ofSymbols(A), Sequences.ofSymbols(B), new double[] {3});
        assertEquals(-19.526937, symbols.logLikelihood(weighted), 1e-6);
        assertEquals(-19.526937, symbols.emStep(weighted), 1e-6);
        assertTrue(symbols.logProb(A, B) > copy.logProb(A, B));
        assertEquals(
                1e-5, EditModel.builder().kind(EditModel.Kind.BASELINE).build().prob(null, ""), 1e-18);
    }

    @Test
    void batchesAndMatricesGiveTheSingleScores() {
        text.train(names);
        String[] strings = {null, "", "josé", String.join("", Collections.nCopies(90, "mü")), "😀\0"};
        String[] outputs = Arrays.copyOfRange(strings, 1, 5);
        double[] matrix = text.logProbMatrix(Sequences.of(strings), Sequences.of(Arrays.asList(outputs)));
        for (int k = 0; k < 20; k++) {
            assertEquals(text.logProb(strings[k / 4], outputs[k % 4]), matrix[k]);
        }
        double[] diagonal = {matrix[0], matrix[5], matrix[10], matrix[15]};
        assertArrayEquals(diagonal, text.logProbBatch(Sequences.of(Arrays.copyOf(strings, 4)), Sequences.of(outputs)));
        assertEquals(0, text.logProbBatch(Sequences.of(), Sequences.of()).length);
    }

    @Test
    void manyShortStringsArePackedInOrder() {
        String[] strings = new String[700];
        Arrays.setAll(
                strings,
                k -> k % 50 == 0 ? null : String.join("", Collections.nCopies(k % 99 == 0 ? 20 : k % 5, "ü" + k)));
        String joined =
                Arrays.stream(strings).map(one -> one == null ? "" : one).reduce("", String::concat);
        assertEquals(joined, new String(Sequences.of(strings).text));
    }

    @Test
    void aJoinedPairScoresAsItsHalvesDo() {
        int[] joined = {0, 1, 1};
        assertEquals(symbols.logProb(new int[] {0}, new int[] {1, 1}), symbols.logProbOfJoined(joined, 1));
        assertEquals(symbols.logProb(null, joined), symbols.logProbOfJoined(joined, -1));
        refused("length", () -> symbols.logProbOfJoined(joined, 4));
    }

    @Test
    void wrappedSymbolsAreReadAfreshOnEachCall() {
        int[] packed = {0, 0, 1};
        Sequences inputs = Sequences.ofSymbols(A, null), outputs = Sequences.wrapSymbols(packed, new int[] {1, 3});
        assertEquals(symbols.logProb(null, new int[] {0, 1}), symbols.logProbBatch(inputs, outputs)[1]);
        packed[0] = 1;
        assertEquals(UNTRAINED, symbols.logProbBatch(inputs, outputs)[0], 1e-6);
        refused(
                "outputs[1]: its end, 9",
                () -> symbols.logProbBatch(inputs, Sequences.wrapSymbols(packed, new int[] {1, 9})));
        refused("end", () -> Sequences.wrapSymbols(packed, new int[] {-7}));
        refused("outputs[1]", () -> symbols.logProbBatch(inputs, inputs));
        refused("outputs[0]", () -> symbols.logProbBatch(inputs, Sequences.of("a", "b")));
    }

    @Test
    void emojiAndNulAreOneCharacterEach() {
        assertEquals(text.logProb("a", "b"), text.logProb("😀", "😁"));
        assertEquals(text.logProb("axb", "ab"), text.logProb("a\0b", "ab"));
        assertEquals(2, EditModel.builder().characters("😀\0").build().info().outputSize());
        refused("half of a surrogate pair", () -> text.logProb("\ud83d", "a"));
    }

    @Test
    void textOptionsTakeEffect() {
        assertEquals(text.logProb("é", "é"), text.logProb("e\u0301", "é"));
        EditModel model =
                EditModel.builder().normalize(false).foldCase(true).smoothing(2).build();
        assertEquals(model.logProb("é", "é"), model.logProb("É", "é"));
        assertNotEquals(model.logProb("é", "é"), model.logProb("e\u0301", "é"));
        EditModelInfo info = model.info();
        assertTrue(info.readsText() && info.grows() && info.foldsCase() && !info.normalizes() && info.smoothing() == 2);
        assertEquals(3, text.info().smoothing());
    }

    @Test
    void trainingReportsEachStepAndWhyItStopped() {
        List<Double> devScores = new ArrayList<>();
        Thread caller = Thread.currentThread();
        EditTrainReport report = symbols.train(aToB, aToB, EditTrainOptions.DEFAULT, listening(progress -> {
            assertSame(caller, Thread.currentThread());
            progress.devLogLikelihood().ifPresent(devScores::add);
            return true;
        }));
        assertEquals(-0.2369, report.devLogLikelihood().getAsDouble(), 1e-3);
        assertEquals(report.iterations(), devScores.size());
        assertEquals(symbols.logProb(A, B), devScores.get(report.keptIteration() - 1));

        EditTrainOptions three = EditTrainOptions.builder()
                .maxIterations(3)
                .tolerance(0)
                .patience(1)
                .build();
        assertEquals(
                "ITERATION_LIMIT after 3 steps, keeping step 3",
                text.train(names, null, three, RunOptions.DEFAULT).toString());
        assertEquals(StopReason.CONVERGED, text.train(names).stopReason());
        assertEquals(
                StopReason.NO_DATA,
                text.train(text.corpus(Sequences.of(), Sequences.of())).stopReason());
    }

    @Test
    void aListenerCanCancel() {
        assertThrows(CancellationException.class, () -> symbols.emStep(aToB, listening(progress -> false)));
        assertEquals(UNTRAINED, symbols.logProb(A, B), 1e-6);
        EditTrainReport report =
                symbols.train(aToB, null, EditTrainOptions.DEFAULT, listening(progress -> progress.iteration() < 1));
        assertEquals("CANCELLED after 1 steps, keeping step 1", report.toString());
    }

    @Test
    void aListenersExceptionReachesTheCallerAndChangesNothing() {
        RuntimeException thrown = new ArithmeticException();
        RunOptions failing = listening(progress -> {
            if (progress.iteration() == 2) {
                throw thrown;
            }
            return true;
        });
        assertSame(
                thrown,
                assertThrows(
                        RuntimeException.class, () -> symbols.train(aToB, null, EditTrainOptions.DEFAULT, failing)));
        assertEquals(UNTRAINED, symbols.logProb(A, B), 1e-6);
    }

    @Test
    void anInterruptAbandonsALongCall() {
        Sequences huge = Sequences.ofSymbols(new int[400_000], new int[400_000]);
        RunOptions interrupting = listening(progress -> {
            if (progress.fraction() > 0) {
                Thread.currentThread().interrupt();
            }
            return true;
        });
        assertThrows(CancellationException.class, () -> symbols.logProbBatch(huge, huge, interrupting));
        assertEquals(
                UNTRAINED,
                symbols.emStep(
                        aToB,
                        RunOptions.builder().interruptible(false).threads(1).build()),
                1e-6);
        assertTrue(Thread.interrupted());
    }

    @SuppressWarnings("unchecked")
    private static <T> T reserialized(T value) throws IOException, ClassNotFoundException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
            out.writeObject(value);
        }
        return (T) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
    }

    @Test
    void serializedShardsAddUpToOneStep() throws Exception {
        EditModel worker = reserialized(text);
        EditCounts first = worker.expectedCounts(worker.corpus(Sequences.of("müller"), Sequences.of("mueller")));
        EditCounts second = worker.expectedCounts(worker.corpus(Sequences.of("josé", null), Sequences.of("jose", "x")));
        EditCounts sum = EditCounts.merge(Arrays.asList(reserialized(first), EditCounts.fromBytes(second.toBytes())));
        worker.applyCounts(sum);
        assertEquals(3, sum.totalWeight());
        assertEquals(text.emStep(names), sum.logLikelihood(), 1e-12);
        assertEquals(text.logProb("müsé", "muese"), worker.logProb("müsé", "muese"), 1e-12);
    }

    @Test
    void filesAreTheOnesThatCReads(@TempDir Path folder) throws IOException {
        Path fixture = Paths.get("../../tests/fixtures/backoff-model.seqlattice"), file = folder.resolve("model");
        EditModel.load(fixture).save(file);
        assertArrayEquals(Files.readAllBytes(fixture), Files.readAllBytes(file));
        fails(FormatException.class, "not edit counts", () -> EditCounts.load(file));
        fails(FormatException.class, "truncated", () -> EditModel.fromBytes(Arrays.copyOf(text.toBytes(), 30)));
        assertFalse(
                assertThrows(IOException.class, () -> EditModel.load(folder.resolve("absent")))
                        instanceof FormatException);
    }

    @Test
    void badArgumentsAreNamed() {
        refused("smoothing", () -> EditModel.builder().smoothing(Double.NaN).build());
        refused("output_size", () -> EditModel.builder().symbols(2, 0).build());
        refused(
                "for text",
                () -> EditModel.builder().symbols(2, 2).foldCase(true).build());
        refused("position 1", () -> symbols.logProb(new int[] {0, -1}, A));
        refused("reads integer symbols", () -> symbols.logProb("a", "b"));
        refused(
                "outputs[0]: only an input can be null",
                () -> text.corpus(Sequences.of("a"), Sequences.of((String) null)));
        refused("weights[0]", () -> text.corpus(Sequences.of("a"), Sequences.of("a"), new double[] {-1}));
        refused("1 inputs but 2 outputs", () -> text.logProbBatch(Sequences.of("a"), Sequences.of("a", "b")));
        refused("made for integer symbols", () -> text.emStep(aToB));
        refused("no counts", () -> EditCounts.merge(Arrays.asList()));
        assertThrows(NullPointerException.class, () -> text.logProb("a", null));
    }
}
