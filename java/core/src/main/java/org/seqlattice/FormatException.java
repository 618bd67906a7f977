package org.seqlattice;

import java.io.IOException;

/** Saved data is damaged, truncated, of another kind or from a newer release. */
public final class FormatException extends IOException {
    private static final long serialVersionUID = 1L;

    FormatException(String message) {
        super(message);
    }
}
