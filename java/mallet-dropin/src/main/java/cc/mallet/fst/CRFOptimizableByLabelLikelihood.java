package cc.mallet.fst;

import cc.mallet.optimize.Optimizable;
import cc.mallet.types.InstanceList;
import cc.mallet.util.MalletLogger;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.util.BitSet;
import java.util.logging.Logger;
import org.seqlattice.Prior;
import org.seqlattice.RunOptions;
import org.seqlattice.mallet.CrfOptimizable;
import org.seqlattice.mallet.Increments;

/**
 * The log-likelihood of a CRF's labels, with a Gaussian or hyperbolic prior: a native drop-in for MALLET's class.
 *
 * <p>The class itself gets its value and gradient in one native call. For a subclass, the value is
 * {@link #getExpectationValue()} and the gradient is {@link #constraints} less {@link #expectations}, each with the prior.
 */
@SuppressWarnings("serial") // The fields are MALLET's, and writeObject chooses among them.
public class CRFOptimizableByLabelLikelihood implements Optimizable.ByGradientValue, Serializable {
    private static final long serialVersionUID = 1;
    /** MALLET's stream is version 0. This one adds the prior at the end, where MALLET skips it. */
    private static final int STREAM_VERSION = 1;

    private static final Logger LOGGER = MalletLogger.getLogger(CRFOptimizableByLabelLikelihood.class.getName());
    private static final RunOptions RUN =
            RunOptions.builder().interruptible(false).build();

    static final double DEFAULT_GAUSSIAN_PRIOR_VARIANCE = 1;
    static final double DEFAULT_HYPERBOLIC_PRIOR_SLOPE = 0.2;
    static final double DEFAULT_HYPERBOLIC_PRIOR_SHARPNESS = 10;

    protected InstanceList trainingSet;
    protected double cachedValue;
    protected double[] cachedGradient;
    /** For a subclass: the instances whose labels no path has. */
    protected BitSet infiniteValues;

    protected CRF crf;
    /** For a subclass: the counts on the labelled paths, and on all paths. */
    protected CRF.Factors constraints, expectations;

    boolean usingHyperbolicPrior;
    double gaussianPriorVariance = DEFAULT_GAUSSIAN_PRIOR_VARIANCE;
    double hyperbolicPriorSlope = DEFAULT_HYPERBOLIC_PRIOR_SLOPE;
    double hyperbolicPriorSharpness = DEFAULT_HYPERBOLIC_PRIOR_SHARPNESS;

    private transient CrfOptimizable objective;
    private transient CRF objectiveCrf;
    private transient InstanceList objectiveData;
    private transient long cachedRevision;
    private transient Prior cachedPrior;
    /** The part of the constraints that are the training set's label counts; null if a subclass made them its own. */
    private transient CRF.Factors gathered;

    /** Keeps both, and follows any change to them. */
    @SuppressWarnings("this-escape") // Subclasses rely on MALLET's constructor making this call.
    public CRFOptimizableByLabelLikelihood(CRF crf, InstanceList ilist) {
        this.crf = crf;
        trainingSet = ilist;
        allocate();
        if (isSubclass()) {
            gatherConstraints(ilist);
        }
    }

    private boolean isSubclass() {
        return getClass() != CRFOptimizableByLabelLikelihood.class;
    }

    private void allocate() {
        cachedGradient = new double[crf.getParameters().getNumFactors()];
        constraints = new CRF.Factors(crf);
        expectations = new CRF.Factors(crf);
        gathered = null;
    }

    private CrfOptimizable objective() {
        if (objective == null || objectiveCrf != crf || objectiveData != trainingSet) {
            objective = CrfOptimizable.likelihood(crf, trainingSet, Prior.FLAT).setRunOptions(RUN);
            objectiveCrf = crf;
            objectiveData = trainingSet;
            cachedPrior = null;
        }
        return objective;
    }

    /** Sets {@link #constraints} to the counts on the labelled paths. */
    protected void gatherConstraints(InstanceList ilist) {
        constraints.zero();
        Increments.addLabelCounts(crf, ilist, constraints.new Incrementor());
        gathered = ilist == trainingSet ? new CRF.Factors(constraints, false) : null;
    }

    /** Returns the log-likelihood without the prior, and sets {@link #expectations}. */
    protected double getExpectationValue() {
        double[] gradient = new double[crf.getParameters().getNumFactors()];
        double value = objective().setPrior(Prior.FLAT).getValueAndGradient(gradient);
        CRF.Factors counts = new CRF.Factors(crf);
        infiniteValues = Increments.addLabelCounts(crf, trainingSet, counts.new Incrementor());
        // Where several paths have the labels, their counts move with the weights.
        if (gathered != null) {
            constraints.plusEquals(gathered, -1);
            constraints.plusEquals(counts, 1);
            gathered = counts;
        }
        CRF.Factors difference = new CRF.Factors(crf);
        difference.setParameters(gradient);
        expectations.zero();
        expectations.plusEquals(counts, 1);
        expectations.plusEquals(difference, -1);
        return value;
    }

    private void update() {
        Prior prior = usingHyperbolicPrior
                ? Prior.hyperbolic(hyperbolicPriorSlope, hyperbolicPriorSharpness)
                : Prior.gaussian(gaussianPriorVariance);
        if (cachedGradient.length != crf.getParameters().getNumFactors()) {
            allocate();
            if (isSubclass()) {
                gatherConstraints(trainingSet);
            }
        }
        double before = cachedValue;
        if (!isSubclass()) {
            cachedValue = objective().setPrior(prior).getValueAndGradient(cachedGradient);
        } else if (objective().revision() != cachedRevision || !prior.equals(cachedPrior)) {
            cachedPrior = null;
            // MEMMTrainer's subclass adds to these without clearing them.
            expectations.zero();
            double value = getExpectationValue();
            CRF.Factors gradient = new CRF.Factors(constraints, false);
            gradient.plusEquals(expectations, -1);
            gradient.getParameters(cachedGradient);
            cachedValue = value + CrfOptimizable.addPrior(crf, prior, cachedGradient);
            cachedRevision = objective().revision();
            cachedPrior = prior;
        }
        if (cachedValue != before) {
            LOGGER.info(() -> "getValue() (loglikelihood, optimizable by label likelihood) = " + cachedValue);
        }
    }

    @Override
    public double getValue() {
        update();
        return cachedValue;
    }

    @Override
    public void getValueGradient(double[] buffer) {
        // Through getValue, which a subclass may extend.
        getValue();
        System.arraycopy(cachedGradient, 0, buffer, 0, cachedGradient.length);
    }

    @Override
    public int getNumParameters() {
        return objective().getNumParameters();
    }

    @Override
    public void getParameters(double[] buffer) {
        objective().getParameters(buffer);
    }

    @Override
    public double getParameter(int index) {
        return objective().getParameter(index);
    }

    @Override
    public void setParameters(double[] buffer) {
        objective().setParameters(buffer);
    }

    @Override
    public void setParameter(int index, double value) {
        objective().setParameter(index, value);
    }

    public void setUseHyperbolicPrior(boolean use) {
        usingHyperbolicPrior = use;
    }

    public void setHyperbolicPriorSlope(double slope) {
        hyperbolicPriorSlope = slope;
    }

    public void setHyperbolicPriorSharpness(double sharpness) {
        hyperbolicPriorSharpness = sharpness;
    }

    public double getUseHyperbolicPriorSlope() {
        return hyperbolicPriorSlope;
    }

    public double getUseHyperbolicPriorSharpness() {
        return hyperbolicPriorSharpness;
    }

    public void setGaussianPriorVariance(double variance) {
        gaussianPriorVariance = variance;
    }

    public double getGaussianPriorVariance() {
        return gaussianPriorVariance;
    }

    private void writeObject(ObjectOutputStream out) throws IOException {
        out.writeInt(STREAM_VERSION);
        out.writeObject(trainingSet);
        out.writeDouble(cachedValue);
        for (Object field : new Object[] {cachedGradient, infiniteValues, crf}) {
            out.writeObject(field);
        }
        out.writeBoolean(usingHyperbolicPrior);
        out.writeObject(new double[] {gaussianPriorVariance, hyperbolicPriorSlope, hyperbolicPriorSharpness});
    }

    private void readObject(ObjectInputStream in) throws IOException, ClassNotFoundException {
        boolean hasPrior = in.readInt() >= STREAM_VERSION;
        trainingSet = (InstanceList) in.readObject();
        cachedValue = in.readDouble();
        in.readObject();
        // The wrong length makes the first use allocate everything.
        cachedGradient = new double[0];
        infiniteValues = (BitSet) in.readObject();
        crf = (CRF) in.readObject();
        usingHyperbolicPrior = hasPrior && in.readBoolean();
        double[] prior = hasPrior
                ? (double[]) in.readObject()
                : new double[] {
                    DEFAULT_GAUSSIAN_PRIOR_VARIANCE, DEFAULT_HYPERBOLIC_PRIOR_SLOPE, DEFAULT_HYPERBOLIC_PRIOR_SHARPNESS
                };
        gaussianPriorVariance = prior[0];
        hyperbolicPriorSlope = prior[1];
        hyperbolicPriorSharpness = prior[2];
    }

    /** Makes these objectives. */
    public static class Factory {
        /** The likelihood of {@code trainingData}. */
        public Optimizable.ByGradientValue newCRFOptimizable(CRF crf, InstanceList trainingData) {
            return new CRFOptimizableByLabelLikelihood(crf, trainingData);
        }
    }
}
