package org.seqlattice;

import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.function.Executable;

final class Assert {
    private Assert() {}

    static void fails(Class<? extends Throwable> type, String words, Executable call) {
        contains(assertThrows(type, call).getMessage(), words);
    }

    static void refused(String words, Executable call) {
        fails(IllegalArgumentException.class, words, call);
    }

    static void contains(String text, String words) {
        assertTrue(text.contains(words), text);
    }
}
