package org.seqlattice;

/** What the native training loop calls. */
final class CrfCallback {
    private final ExternalCrfData data;

    CrfCallback(ExternalCrfData data) {
        this.data = data;
    }

    /** A null gradient asks for the dev data. Returns whether to go on. */
    boolean evaluate(double[] parameters, double entropyWeight, double[] gradient, double[] results) {
        CrfEvaluation found =
                gradient == null ? data.evaluateDev(parameters) : data.evaluate(parameters, entropyWeight, gradient);
        if (found != null) {
            System.arraycopy(found.values, 0, results, 0, results.length);
        }
        return found != null;
    }

    void addMagnitudes(double[] sums) {
        data.addMagnitudes(sums);
    }
}
