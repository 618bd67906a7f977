package org.seqlattice;

/**
 * Weighted pairs that have been checked, encoded and sorted, so that each pass over them pays only for arithmetic.
 * {@link EditModel#corpus} makes one. It never changes, and suits any model that reads strings the same way.
 */
public final class EditCorpus extends NativeHandle {
    /** As {@link Sequences#isBrief}. */
    final boolean isBrief;

    EditCorpus(long address, boolean isBrief) {
        super(address);
        this.isBrief = isBrief;
    }
}
