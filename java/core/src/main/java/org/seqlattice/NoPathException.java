package org.seqlattice;

/** A lattice has no path of positive probability. */
public final class NoPathException extends IllegalArgumentException {
    private static final long serialVersionUID = 1L;

    NoPathException(String message) {
        super(message);
    }
}
