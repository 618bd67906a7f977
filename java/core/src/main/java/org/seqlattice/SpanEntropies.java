package org.seqlattice;

/**
 * Answers questions about spans of one lattice's positions. A span's entropy is that of the joint distribution of its
 * states and the arcs between them. Immutable.
 */
public final class SpanEntropies extends NativeHandle {
    SpanEntropies(long address) {
        super(address);
    }

    /** The entropy of the {@code length} positions from {@code start}, in constant time. */
    public double entropy(int start, int length) {
        try (Lease spans = lease()) {
            return nativeEntropy(spans.address, start, length);
        }
    }

    /** The first span of {@code length} positions that has the most entropy. */
    public Span mostUncertain(int length) {
        try (Lease spans = lease()) {
            int start = nativeMostUncertain(spans.address, length);
            return new Span(start, nativeEntropy(spans.address, start, length));
        }
    }

    private static native double nativeEntropy(long spans, int start, int length);

    private static native int nativeMostUncertain(long spans, int length);
}
