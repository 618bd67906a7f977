package org.seqlattice;

import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;

/**
 * How often a corpus is expected to use each parameter of a model. Immutable.
 *
 * <p>Gathering counts on shards with copies of one model, merging them and applying the sum is one EM step on the
 * whole corpus, even when the shards have different characters.
 */
@SuppressWarnings("serial") // It is only ever written as its serial form.
public final class EditCounts extends SavedHandle implements Serializable {
    EditCounts(long address) {
        super(address);
    }

    /** The sum of one or more sets of counts, which stay open. */
    public static EditCounts merge(List<EditCounts> parts) {
        NativeLibrary.load();
        return withAddresses(parts, addresses -> new EditCounts(nativeMerge(addresses)));
    }

    /** The address of a copy, for the native side to take over. */
    long unownedCopy() {
        try (Lease counts = lease()) {
            return nativeMerge(new long[] {counts.address});
        }
    }

    /** The sum of the weights of the pairs counted. */
    public double totalWeight() {
        try (Lease counts = lease()) {
            return nativeTotalWeight(counts.address);
        }
    }

    /** The weighted log-likelihood of the pairs counted, under the model that counted them. */
    public double logLikelihood() {
        try (Lease counts = lease()) {
            return nativeLogLikelihood(counts.address);
        }
    }

    /** Reads what {@link #save} wrote, here or in C. */
    public static EditCounts load(Path file) throws IOException {
        NativeLibrary.load();
        return new EditCounts(nativeLoad(nativePath(file)));
    }

    /** Restores what {@link #toBytes} returned. */
    public static EditCounts fromBytes(byte[] bytes) throws FormatException {
        NativeLibrary.load();
        return new EditCounts(nativeFromBytes(Objects.requireNonNull(bytes, "bytes")));
    }

    private Object writeReplace() {
        return new Serialized(this);
    }

    private static final class Serialized extends SerialForm {
        private static final long serialVersionUID = 1L;

        Serialized(EditCounts counts) {
            super(counts);
        }

        @Override
        SavedHandle restore(byte[] bytes) throws FormatException {
            return fromBytes(bytes);
        }
    }

    private static native long nativeFromBytes(byte[] bytes) throws FormatException;

    private static native long nativeLoad(char[] path) throws IOException;

    private static native long nativeMerge(long[] parts);

    private static native double nativeTotalWeight(long counts);

    private static native double nativeLogLikelihood(long counts);
}
