/**
 * Trainable string edit models ({@link org.seqlattice.EditModel}) and CRF entropy lattices
 * ({@link org.seqlattice.EntropyLattice}), computed by a native library that this jar holds and loads.
 *
 * <p>Any thread may use any object, and may close a handle while others use it. Logarithms are natural. A bad
 * argument throws {@link java.lang.IllegalArgumentException} and changes nothing. A long call that is cancelled, or
 * whose thread is interrupted, throws {@link java.util.concurrent.CancellationException}.
 */
package org.seqlattice;
