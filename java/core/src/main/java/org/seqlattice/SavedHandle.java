package org.seqlattice;

import java.io.IOException;
import java.io.InvalidObjectException;
import java.io.ObjectStreamException;
import java.io.Serializable;
import java.nio.file.Path;

/** A handle that can be saved. Files, bytes and Java serialization all hold the one format that C programs read. */
public abstract class SavedHandle extends NativeHandle {
    SavedHandle(long address) {
        super(address);
    }

    /** The saved form. */
    public final byte[] toBytes() {
        try (Lease self = lease()) {
            return nativeToBytes(self.address);
        }
    }

    /** Writes a file. Any old one is replaced atomically, so a failure leaves it whole. */
    public final void save(Path file) throws IOException {
        try (Lease self = lease()) {
            nativeSave(self.address, nativePath(file));
        }
    }

    /** A path as the native side takes it, which can only be on the default file system. */
    static char[] nativePath(Path file) {
        return file.toFile().getPath().toCharArray();
    }

    /** What a handle is serialized as. Each saved class has a subclass that names it. */
    abstract static class SerialForm implements Serializable {
        private static final long serialVersionUID = 1L;

        private final byte[] bytes;

        SerialForm(SavedHandle handle) {
            bytes = handle.toBytes();
        }

        abstract SavedHandle restore(byte[] bytes) throws FormatException;

        final Object readResolve() throws ObjectStreamException {
            try {
                return restore(bytes == null ? new byte[0] : bytes);
            } catch (FormatException e) {
                throw (InvalidObjectException) new InvalidObjectException(e.getMessage()).initCause(e);
            }
        }
    }

    private static native byte[] nativeToBytes(long self);

    private static native void nativeSave(long self, char[] path) throws IOException;
}
