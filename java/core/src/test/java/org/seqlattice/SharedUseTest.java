package org.seqlattice;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.seqlattice.Assert.contains;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.Function;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Many threads score while one trains, cancels and closes. */
@Timeout(120)
class SharedUseTest {
    private static final int THREADS = 6;
    private static final Sequences INPUTS = Sequences.of("philip", "sophia", "stephen", "ralph");
    private static final Sequences OUTPUTS = Sequences.of("filip", "sofia", "steven", "ralf");
    private static final CrfSequences SENTENCES = CrfSequences.builder()
            .add(new String[][] {{"the"}, {"dog"}, {"runs"}}, new String[] {"D", "N", "V"})
            .add(new String[][] {{"runs"}, {"end"}}, new String[] {"N", "V"})
            .build();

    /** Threads that score until the handle is closed, and keep each distinct result. */
    private static final class Readers {
        private final ExecutorService pool = Executors.newFixedThreadPool(THREADS);
        private final Set<String> seen = ConcurrentHashMap.newKeySet();
        private final AtomicLongArray calls = new AtomicLongArray(THREADS);
        private final List<Future<?>> threads = new ArrayList<>();

        Readers(Supplier<String> score) {
            for (int k = 0; k < THREADS; k++) {
                int own = k;
                threads.add(pool.submit(() -> {
                    try {
                        for (; ; calls.incrementAndGet(own), Thread.yield()) {
                            seen.add(score.get());
                        }
                    } catch (IllegalStateException e) {
                        contains(e.getMessage(), "is closed");
                    }
                }));
            }
        }

        /** Waits until each has made a whole call. */
        void letEachScore() {
            for (int k = 0; k < THREADS; k++) {
                for (long goal = calls.get(k) + 2;
                        calls.get(k) < goal && !threads.get(k).isDone(); ) {
                    Thread.yield();
                }
            }
        }

        Set<String> closeUnderThem(NativeHandle handle) throws Exception {
            letEachScore();
            handle.close();
            pool.shutdown();
            for (Future<?> thread : threads) {
                thread.get();
            }
            return seen;
        }
    }

    /** Options that let every reader in at each report, and then ask {@code answer}. */
    private static RunOptions interleaved(Readers readers, ProgressCallback answer) {
        return RunOptions.builder()
                .progress(progress -> {
                    readers.letEachScore();
                    return answer.onProgress(progress);
                })
                .build();
    }

    private static void assertReadersSeeWholeVersions(
            NativeHandle model, Supplier<String> score, Function<RunOptions, StopReason> train) throws Exception {
        String untrained = score.get();
        Readers readers = new Readers(score);

        RunOptions interrupting = interleaved(readers, progress -> {
            if (progress.iteration() == 1) {
                Thread.currentThread().interrupt();
            }
            return true;
        });
        assertThrows(CancellationException.class, () -> train.apply(interrupting));
        assertTrue(Thread.interrupted());
        assertEquals(untrained, score.get());

        assertEquals(StopReason.CANCELLED, train.apply(interleaved(readers, progress -> progress.iteration() < 1)));
        String cancelled = score.get();
        assertNotEquals(StopReason.CANCELLED, train.apply(interleaved(readers, progress -> true)));
        Set<String> versions = new HashSet<>(Arrays.asList(untrained, cancelled, score.get()));
        assertEquals(3, versions.size());
        assertEquals(versions, readers.closeUnderThem(model));
    }

    @Test
    void anEditModelOfEitherKindIsScoredThroughout() throws Exception {
        EditTrainOptions three =
                EditTrainOptions.builder().tolerance(0).maxIterations(3).build();
        for (EditModel.Kind kind : Arrays.asList(EditModel.Kind.BACKOFF, EditModel.Kind.CONTEXT)) {
            EditModel model = EditModel.builder().kind(kind).build();
            try (EditCorpus corpus = model.corpus(INPUTS, OUTPUTS)) {
                assertReadersSeeWholeVersions(
                        model,
                        () -> Arrays.toString(model.logProbMatrix(INPUTS, OUTPUTS)),
                        run -> model.train(corpus, null, three, run).stopReason());
            }
        }
    }

    @Test
    void aCrfIsScoredThroughout() throws Exception {
        CrfTrainOptions three = CrfTrainOptions.builder().maxIterations(3).build();
        CrfModel model = CrfModel.firstOrder(SENTENCES, CrfModel.Support.ALL);
        try (CrfCorpus corpus = model.corpus(SENTENCES)) {
            assertReadersSeeWholeVersions(model, () -> Arrays.deepToString(model.marginals(corpus)), run -> model.train(
                            corpus, null, null, three, run)
                    .stopReason());
        }
    }

    @Test
    void anIndexGivesTheSameHitsWhileItsModelIsTrainedAndClosedAndASearchIsCancelled() throws Exception {
        EditModel model = EditModel.create();
        EditIndex index = model.index(INPUTS);
        Supplier<String> search =
                () -> index.searchBatch(OUTPUTS, SearchOptions.top(2)).toString();
        String expected = search.get();
        Readers readers = new Readers(search);
        try (EditCorpus corpus = model.corpus(INPUTS, OUTPUTS)) {
            model.train(
                    corpus, null, EditTrainOptions.DEFAULT, interleaved(readers, progress -> progress.iteration() < 2));
        }
        model.close();
        RunOptions cancelling = interleaved(readers, progress -> false);
        assertThrows(CancellationException.class, () -> index.searchBatch(OUTPUTS, SearchOptions.top(2), cancelling));
        assertEquals(Collections.singleton(expected), readers.closeUnderThem(index));
    }
}
