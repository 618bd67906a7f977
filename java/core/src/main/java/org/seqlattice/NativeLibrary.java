package org.seqlattice;

import java.io.BufferedReader;
import java.io.File;
import java.io.FileOutputStream;
import java.io.FileReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.Locale;

/**
 * Loads the native library. That happens by itself on first use; call {@link #load()} to find out early.
 *
 * <p>The system property {@code seqlattice.library} names a library file to use instead of the one in this jar.
 * {@code seqlattice.tmpdir} names the folder to extract that one to, instead of {@code java.io.tmpdir}.
 */
public final class NativeLibrary {
    private static final String LIBRARY_PROPERTY = "seqlattice.library";
    private static final String FOLDER_PROPERTY = "seqlattice.tmpdir";
    private static final String BUILD_YOUR_OWN =
            "build the library there with `make`, and set -D" + LIBRARY_PROPERTY + " to its path";

    private static volatile boolean loaded;

    private NativeLibrary() {}

    /**
     * Loads the library unless it is loaded. A failure is not remembered, so every attempt names its cause.
     *
     * @throws UnsatisfiedLinkError with the cause and the remedy
     */
    public static void load() {
        if (!loaded) {
            loadOnce();
        }
    }

    /** The version of this jar, which the native library must share. */
    public static String version() {
        InputStream resource = NativeLibrary.class.getResourceAsStream("version");
        try (BufferedReader reader = new BufferedReader(new InputStreamReader(resource, StandardCharsets.UTF_8))) {
            return reader.readLine();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static synchronized void loadOnce() {
        if (loaded) {
            return;
        }
        String named = System.getProperty(LIBRARY_PROPERTY, "");
        if (named.isEmpty()) {
            loadBundled();
        } else {
            link(
                    new File(named),
                    "Check -D" + LIBRARY_PROPERTY + ", or unset it; only one class loader can load a file");
        }
        String found;
        try {
            found = libraryVersion();
        } catch (UnsatisfiedLinkError e) {
            throw failure(named + " has no JNI entry points; " + BUILD_YOUR_OWN, e);
        }
        if (!found.equals(version())) {
            throw failure(
                    "the native library is version " + found + ", but the jar is " + version()
                            + "; use a matching pair",
                    null);
        }
        loaded = true;
    }

    /** Each class loader needs a copy of its own. Streams, unlike channels, also work on an interrupted thread. */
    private static void loadBundled() {
        String name = System.mapLibraryName("seqlattice");
        File folder = new File(System.getProperty(FOLDER_PROPERTY, System.getProperty("java.io.tmpdir")));
        String remedy = "Set -D" + FOLDER_PROPERTY + " to a folder that is writable and not mounted noexec";
        File copy = null;
        try (InputStream bundled = NativeLibrary.class.getResourceAsStream("natives/" + platform() + "/" + name)) {
            if (bundled == null) {
                throw failure("this jar has no native library for " + platform() + "; " + BUILD_YOUR_OWN, null);
            }
            copy = Files.createTempFile(folder.toPath(), null, "-" + name).toFile();
            try (OutputStream out = new FileOutputStream(copy)) {
                byte[] buffer = new byte[1 << 16];
                for (int count; (count = bundled.read(buffer)) > 0; ) {
                    out.write(buffer, 0, count);
                }
            }
            link(copy, remedy + ". If this system is too old for the library, " + BUILD_YOUR_OWN);
        } catch (IOException e) {
            throw failure("cannot extract the native library to " + folder + ": " + e + ". " + remedy, e);
        } finally {
            if (copy != null && !copy.delete()) {
                copy.deleteOnExit();
            }
        }
    }

    private static void link(File library, String remedy) {
        try {
            System.load(library.getAbsolutePath());
        } catch (UnsatisfiedLinkError e) {
            throw failure("cannot load " + library + ": " + e.getMessage() + ". " + remedy, e);
        } catch (RuntimeException e) {
            throw failure(
                    "the JVM forbids native code: " + e.getMessage() + ". Pass --enable-native-access=org.seqlattice"
                            + " on the module path, or --enable-native-access=ALL-UNNAMED on the class path",
                    e);
        }
    }

    /** The name of the folder that holds this system's library, such as {@code linux-x86_64}. */
    private static String platform() {
        String os = System.getProperty("os.name")
                .toLowerCase(Locale.ROOT)
                .replaceAll("^mac.*", "darwin")
                .replaceAll(" .*", "");
        String processor =
                System.getProperty("os.arch").replace("amd64", "x86_64").replace("arm64", "aarch64");
        return os + (os.equals("linux") && usesMusl() ? "-musl-" : "-") + processor;
    }

    private static boolean usesMusl() {
        try (BufferedReader maps = new BufferedReader(new FileReader("/proc/self/maps"))) {
            return maps.lines().anyMatch(line -> line.contains("/ld-musl-"));
        } catch (IOException | UncheckedIOException e) {
            return false;
        }
    }

    private static UnsatisfiedLinkError failure(String message, Throwable cause) {
        UnsatisfiedLinkError error = new UnsatisfiedLinkError("seqlattice: " + message);
        error.initCause(cause);
        return error;
    }

    private static native String libraryVersion();
}
