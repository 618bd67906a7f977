/**
 * Native training and tagging for MALLET's {@code CRF}, which stays the model: it is read and updated in place, and
 * opens in stock MALLET afterwards.
 *
 * <p>Start with {@link org.seqlattice.mallet.CrfTrainer} and {@link org.seqlattice.mallet.CrfTagger}. Like MALLET's own
 * classes, these are for one thread at a time.
 */
package org.seqlattice.mallet;
