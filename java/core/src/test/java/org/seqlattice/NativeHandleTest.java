package org.seqlattice;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.seqlattice.Assert.fails;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

class NativeHandleTest {
    @Test
    void aClosedHandleSaysSo() {
        EditModel model = EditModel.create();
        EditCorpus corpus = model.corpus(Sequences.of("a"), Sequences.of("b"));
        corpus.close();
        fails(IllegalStateException.class, "EditCorpus is closed", () -> model.emStep(corpus));
        model.close();
        model.close();
        fails(IllegalStateException.class, "EditModel is closed", () -> model.logProb("a", "b"));
    }

    @Test
    void closingDuringACallWaitsForIt() {
        EditModel model = EditModel.create();
        EditCorpus corpus = model.corpus(Sequences.of("ab"), Sequences.of("b"));
        EditTrainReport expected = model.copy().train(corpus);
        RunOptions closing = RunOptions.builder()
                .progress(progress -> {
                    model.close();
                    corpus.close();
                    return true;
                })
                .build();
        assertEquals(
                expected.logLikelihood(),
                model.train(corpus, null, EditTrainOptions.DEFAULT, closing).logLikelihood());
    }

    @Test
    void threadsThatRaceWithCloseGetTheScoreOrTheException() throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(3);
        for (int round = 0; round < 100; round++) {
            EditModel model = EditModel.create();
            double expected = model.logProb("kitten", "sitting");
            CountDownLatch started = new CountDownLatch(3);
            List<Future<?>> readers = new ArrayList<>();
            for (int k = 0; k < 3; k++) {
                readers.add(pool.submit(() -> fails(IllegalStateException.class, "closed", () -> {
                    for (started.countDown(); ; Thread.yield()) {
                        assertEquals(expected, model.logProb("kitten", "sitting"));
                    }
                })));
            }
            started.await();
            model.close();
            for (Future<?> reader : readers) {
                reader.get();
            }
        }
        pool.shutdown();
    }

    @Test
    void handlesThatAreNeverClosedAreFreed() throws InterruptedException {
        int before = Reclaimer.liveHandles();
        for (int k = 0; k < 5000; k++) {
            EditModel.create().logProb("a", "b");
        }
        for (int attempt = 0; attempt < 200 && Reclaimer.liveHandles() > before; attempt++) {
            System.gc();
            Thread.sleep(20);
        }
        assertTrue(Reclaimer.liveHandles() <= before);
    }

    @Test
    void largeUnclosedHandlesDoNotPileUpWhileTheHeapIsIdle() {
        EditModel model = EditModel.builder().symbols(1, 1).build();
        Sequences inputs = Sequences.ofSymbols(new int[4_000_000]), outputs = Sequences.ofSymbols(new int[0]);
        int before = Reclaimer.liveHandles();
        for (int k = 0; k < 80; k++) {
            model.corpus(inputs, outputs);
        }
        assertTrue(Reclaimer.liveHandles() < before + 60);
    }
}
