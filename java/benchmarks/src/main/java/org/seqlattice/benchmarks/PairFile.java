package org.seqlattice.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;

/** Tab-separated data. */
final class PairFile {
    private PairFile() {}

    static String[] column(String path, int column) throws IOException {
        return Files.readAllLines(Paths.get(path)).stream()
                .map(line -> line.split("\t", -1)[column])
                .toArray(String[]::new);
    }
}
