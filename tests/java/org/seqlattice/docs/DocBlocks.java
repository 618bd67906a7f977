package org.seqlattice.docs;

import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.tools.ToolProvider;

/**
 * Compiles and runs each block of Java in a Markdown page. A block is a program with a {@code main}, or else statements.
 * Those become a method of a subclass of {@code given}, whose fields are the variables that they use but do not declare.
 */
public final class DocBlocks {
    private static final Pattern BLOCK = Pattern.compile("(?ms)^ *```java *\\R(.*?)^ *```");
    private static final Pattern IMPORT = Pattern.compile("(?m)^ *import .*;");
    private static final Pattern PROGRAM = Pattern.compile("(?s)\\bclass (\\w+).*static void main\\(");
    private static final String USUAL_IMPORTS = "import java.nio.file.*; import java.util.*; import org.seqlattice.*;";

    private DocBlocks() {}

    /** Returns how many blocks ran. The class files go under {@code scratch}. */
    public static int run(Path page, Class<?> given, String imports, Path scratch) throws Exception {
        String text = new String(Files.readAllBytes(page), StandardCharsets.UTF_8);
        int count = 0;
        for (Matcher found = BLOCK.matcher(text); found.find(); count++) {
            String code = found.group(1);
            Matcher program = PROGRAM.matcher(code);
            boolean isProgram = program.find();
            StringBuilder source = new StringBuilder(USUAL_IMPORTS).append(imports);
            for (Matcher own = IMPORT.matcher(code); own.find(); ) {
                source.append(own.group());
            }
            // The blank lines give errors their line numbers in the page.
            String body = text.substring(0, found.start(1)).replaceAll("[^\n]", "")
                    + IMPORT.matcher(code).replaceAll("");
            source.append(isProgram
                    ? body
                    : "public class Block extends " + given.getCanonicalName()
                            + " implements java.util.concurrent.Callable<Void> {"
                            + " public Block() throws Exception {} public Void call() throws Exception {" + body
                            + " return null; } }");
            try {
                run(isProgram ? program.group(1) : "Block", source, isProgram, Files.createTempDirectory(scratch, "block"));
            } catch (Exception e) {
                throw new AssertionError("Java block " + (count + 1) + " of " + page + " failed", e);
            }
        }
        return count;
    }

    private static void run(String name, CharSequence source, boolean isProgram, Path folder) throws Exception {
        Path file = Files.write(folder.resolve(name + ".java"), source.toString().getBytes(StandardCharsets.UTF_8));
        String[] options = {"-Werror", "-proc:none", "-encoding", "UTF-8", "-cp", System.getProperty("java.class.path"), file.toString()};
        if (ToolProvider.getSystemJavaCompiler().run(null, null, null, options) != 0) {
            throw new IllegalArgumentException("it does not compile");
        }
        try (URLClassLoader loader = new URLClassLoader(new URL[] {folder.toUri().toURL()})) {
            Class<?> type = loader.loadClass(name);
            if (isProgram) {
                type.getMethod("main", String[].class).invoke(null, (Object) new String[0]);
            } else {
                ((Callable<?>) type.getConstructor().newInstance()).call();
            }
        }
    }
}
