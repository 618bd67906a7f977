package org.seqlattice;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.seqlattice.Assert.contains;

import java.io.File;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Properties;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each test loads the classes afresh, in a child loader that alone can see them. */
class NativeLibraryTest {
    private static final URL CLASSES =
            NativeLibrary.class.getProtectionDomain().getCodeSource().getLocation();

    private final Properties saved = (Properties) System.getProperties().clone();
    private final ClassLoader child = new URLClassLoader(new URL[] {CLASSES}, null);

    @TempDir
    Path folder;

    @AfterEach
    void restoreProperties() {
        System.setProperties(saved);
    }

    private static double score(ClassLoader loader, String output) throws Throwable {
        Class<?> type = loader.loadClass(EditModel.class.getName());
        try (AutoCloseable model = (AutoCloseable) type.getMethod("create").invoke(null)) {
            return (Double)
                    type.getMethod("logProb", String.class, String.class).invoke(model, "a", output);
        } catch (InvocationTargetException e) {
            throw e.getCause();
        }
    }

    private void assertWorks(ClassLoader loader) throws Throwable {
        assertEquals(Math.log(0.1 * 0.2 * 0.1), score(loader, ""), 1e-12);
    }

    private String complaint() {
        return assertThrows(UnsatisfiedLinkError.class, () -> score(child, "")).getMessage();
    }

    @Test
    void twoLoadersWorkSideBySideAndLeaveNoFile() throws Throwable {
        System.setProperty("seqlattice.tmpdir", folder.toString());
        assertWorks(child);
        assertWorks(new URLClassLoader(new URL[] {CLASSES}, null));
        assertThrows(IllegalArgumentException.class, () -> score(child, "\ud83d"));
        assertArrayEquals(new File[0], folder.toFile().listFiles());
    }

    @Test
    void exceptionsComeFromTheLoaderThatMadeTheCall() throws Exception {
        Method fromBytes = child.loadClass(EditModel.class.getName()).getMethod("fromBytes", byte[].class);
        Throwable thrown = assertThrows(InvocationTargetException.class, () -> fromBytes.invoke(null, new byte[1]))
                .getCause();
        assertEquals(child.loadClass(FormatException.class.getName()), thrown.getClass());
    }

    @Test
    void theFirstCallWorksOnAnInterruptedThread() throws Throwable {
        Thread.currentThread().interrupt();
        try {
            assertWorks(child);
        } finally {
            assertTrue(Thread.interrupted());
        }
    }

    @Test
    void anUnwritableFolderNamesTheRemedyEveryTimeUntilItIsApplied() throws Throwable {
        System.setProperty(
                "seqlattice.tmpdir", Files.createFile(folder.resolve("file")).toString());
        contains(complaint(), "Set -Dseqlattice.tmpdir");
        contains(complaint(), "cannot extract the native library to " + folder);
        System.clearProperty("seqlattice.tmpdir");
        assertWorks(child);
    }

    @Test
    void anUnsupportedPlatformIsNamed() {
        System.setProperty("os.arch", "sparc");
        contains(complaint(), "-sparc; build the library there");
    }

    @Test
    void aPropertyCanNameAnotherLibrary() throws Throwable {
        Path library = folder.resolve(System.mapLibraryName("other"));
        System.setProperty("seqlattice.library", library.toString());
        contains(complaint(), "Check -Dseqlattice.library");
        try (Stream<Path> files = Files.walk(Paths.get(CLASSES.toURI()))) {
            Files.copy(
                    files.filter(file -> file.endsWith(System.mapLibraryName("seqlattice")))
                            .findFirst()
                            .get(),
                    library);
        }
        System.setProperty("os.arch", "sparc");
        assertWorks(child);
    }
}
