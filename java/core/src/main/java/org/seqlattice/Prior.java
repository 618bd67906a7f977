package org.seqlattice;

import java.io.Serializable;
import java.util.Objects;

/** A log-density, up to a constant, that covers every finite parameter. Immutable. */
public final class Prior implements Serializable {
    private static final long serialVersionUID = 1L;

    /** None. */
    public static final Prior FLAT = new Prior(0, 0, 0);

    final int kind;
    final double first;
    final double second;

    private Prior(int kind, double first, double second) {
        this.kind = kind;
        this.first = first;
        this.second = second;
    }

    /** -w * w / (2 * variance), which is L2 regularisation. */
    public static Prior gaussian(double variance) {
        return new Prior(1, variance, 0);
    }

    /** -slope / sharpness * ln cosh(sharpness * w), which is MALLET's smooth stand-in for L1. */
    public static Prior hyperbolic(double slope, double sharpness) {
        return new Prior(2, slope, sharpness);
    }

    /** Returns the value. Unless {@code gradient} is null, adds to it, and clears it for infinite parameters. */
    public double apply(double[] parameters, double[] gradient) {
        if (gradient != null && gradient.length != parameters.length) {
            throw new IllegalArgumentException("gradient has " + gradient.length + " values, not " + parameters.length);
        }
        NativeLibrary.load();
        return nativeApply(kind, first, second, Objects.requireNonNull(parameters, "parameters"), gradient);
    }

    @Override
    public boolean equals(Object other) {
        if (!(other instanceof Prior)) {
            return false;
        }
        Prior that = (Prior) other;
        return kind == that.kind && Double.compare(first, that.first) == 0 && Double.compare(second, that.second) == 0;
    }

    @Override
    public int hashCode() {
        return Objects.hash(kind, first, second);
    }

    private static native double nativeApply(
            int kind, double first, double second, double[] parameters, double[] gradient);
}
