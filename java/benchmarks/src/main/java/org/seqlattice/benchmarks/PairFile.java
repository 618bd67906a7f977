package org.seqlattice.benchmarks;

import edu.jhu.hlt.parma.inference.transducers.AnnotatedString;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.stream.Stream;

/** Tab-separated data. */
final class PairFile {
    private PairFile() {}

    static AnnotatedString[] annotated(String path, int column) throws IOException {
        return Stream.of(column(path, column)).map(AnnotatedString::new).toArray(AnnotatedString[]::new);
    }

    static String[] column(String path, int column) throws IOException {
        return Files.readAllLines(Paths.get(path)).stream()
                .map(line -> line.split("\t", -1)[column])
                .toArray(String[]::new);
    }
}
