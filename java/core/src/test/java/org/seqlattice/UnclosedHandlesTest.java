package org.seqlattice;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(OS.LINUX)
class UnclosedHandlesTest {
    private static final int CYCLES = 1_000_000, PARTS = 4;

    /** Prints the process's peak memory after each part of the cycles. */
    public static void main(String[] arguments) throws IOException {
        Sequences names = Sequences.of("philip", "sophia");
        CrfSequences sentence = CrfSequences.builder()
                .add(new String[][] {{"the"}}, new String[] {"DET"})
                .build();
        EditModel edit = EditModel.create();
        CrfModel crf = CrfModel.firstOrder(sentence, CrfModel.Support.SEEN);
        Runnable[] makers = {
            EditModel::create,
            () -> edit.corpus(names, names),
            () -> edit.index(names),
            crf::copy,
            () -> crf.corpus(sentence)
        };
        for (int cycle = 1; cycle <= CYCLES; cycle++) {
            makers[cycle % makers.length].run();
            if (cycle % (CYCLES / PARTS) == 0) {
                Files.readAllLines(Paths.get("/proc/self/status")).stream()
                        .filter(line -> line.startsWith("VmHWM"))
                        .forEach(line -> System.out.println(line.replaceAll("\\D", "")));
            }
        }
    }

    @Test
    void aMillionOfThemHoldMemoryFlat(@TempDir Path folder) throws Exception {
        // A heap of fixed size, all touched at the start, leaves only native memory to grow.
        Process child = new ProcessBuilder(
                        System.getProperty("java.home") + "/bin/java",
                        "-Xms256m",
                        "-Xmx256m",
                        "-XX:+AlwaysPreTouch",
                        "-XX:+UseSerialGC",
                        "-cp",
                        System.getProperty("java.class.path"),
                        getClass().getName())
                .redirectOutput(folder.resolve("peaks").toFile())
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        assertEquals(0, child.waitFor());
        List<String> kilobytes = Files.readAllLines(folder.resolve("peaks"));
        long growth = Long.parseLong(kilobytes.get(PARTS - 1)) - Long.parseLong(kilobytes.get(0));
        // That is under 45 bytes a cycle, and less than any handle holds.
        assertTrue(growth < 32 * 1024, "peaks in kB: " + kilobytes);
    }
}
