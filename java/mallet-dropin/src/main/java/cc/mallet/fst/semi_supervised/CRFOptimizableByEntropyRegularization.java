package cc.mallet.fst.semi_supervised;

import cc.mallet.fst.CRF;
import cc.mallet.fst.Transducer;
import cc.mallet.optimize.Optimizable;
import cc.mallet.types.InstanceList;
import cc.mallet.util.MalletLogger;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.util.logging.Logger;
import org.seqlattice.RunOptions;
import org.seqlattice.mallet.CrfOptimizable;
import org.seqlattice.mallet.Increments;

/**
 * Minus a multiple of a CRF's entropy on unlabelled data: a native drop-in for MALLET's class.
 *
 * <p>The class itself gets its value and gradient in one native call. A subclass gets them through
 * {@link #computeExpectations()}.
 */
@SuppressWarnings("serial") // The fields are MALLET's, and writeObject chooses among them.
public class CRFOptimizableByEntropyRegularization implements Optimizable.ByGradientValue, Serializable {
    private static final long serialVersionUID = 1;
    private static final Logger LOGGER = MalletLogger.getLogger(CRFOptimizableByEntropyRegularization.class.getName());
    private static final RunOptions RUN =
            RunOptions.builder().interruptible(false).build();

    /** The gradient, after {@link #computeExpectations()}. */
    protected CRF.Factors expectations;

    protected Transducer.Incrementor incrementor;
    protected InstanceList data;
    protected CRF crf;
    protected double scalingFactor;
    protected double cachedValue;
    protected double[] cachedGradient;

    private transient CrfOptimizable objective;
    private transient CRF objectiveCrf;
    private transient InstanceList objectiveData;
    /** Any other incrementor is a subclass's, and has to hear of each transition. */
    private transient Transducer.Incrementor ownIncrementor;

    private transient long cachedRevision;

    /** Keeps the CRF and the data, and follows any change to them. */
    public CRFOptimizableByEntropyRegularization(CRF crf, InstanceList ilist, double scalingFactor) {
        this.crf = crf;
        data = ilist;
        this.scalingFactor = scalingFactor;
        allocate();
    }

    /** With a scaling factor of 1. */
    public CRFOptimizableByEntropyRegularization(CRF crf, InstanceList ilist) {
        this(crf, ilist, 1);
    }

    private void allocate() {
        boolean isOwn = incrementor == ownIncrementor;
        expectations = new CRF.Factors(crf);
        ownIncrementor = expectations.new Incrementor();
        incrementor = isOwn ? ownIncrementor : incrementor;
        cachedGradient = new double[expectations.getNumFactors()];
    }

    private CrfOptimizable objective() {
        if (objective == null || objectiveCrf != crf || objectiveData != data) {
            objective = CrfOptimizable.entropy(crf, data, scalingFactor).setRunOptions(RUN);
            objectiveCrf = crf;
            objectiveData = data;
            cachedRevision = -1;
        }
        if (cachedGradient.length != objective.getNumParameters()) {
            allocate();
        }
        return objective.setEntropyWeight(scalingFactor);
    }

    public double getScalingFactor() {
        return scalingFactor;
    }

    public void setScalingFactor(double scalingFactor) {
        this.scalingFactor = scalingFactor;
    }

    /** Sets {@link #expectations} to the scaled gradient, and takes the unscaled entropy off {@link #cachedValue}. */
    public void computeExpectations() {
        CrfOptimizable current = objective();
        if (incrementor == ownIncrementor) {
            double[] gradient = new double[cachedGradient.length];
            current.getValueGradient(gradient);
            expectations.setParameters(gradient);
            cachedValue -= current.getEntropy();
        } else {
            expectations.zero();
            cachedValue -= Increments.addEntropy(crf, data, incrementor, -scalingFactor);
        }
        cachedRevision = -1;
    }

    @Override
    public double getValue() {
        CrfOptimizable current = objective();
        double before = cachedValue;
        if (getClass() == CRFOptimizableByEntropyRegularization.class) {
            cachedValue = current.getValueAndGradient(cachedGradient);
        } else if (current.revision() != cachedRevision) {
            cachedValue = 0;
            computeExpectations();
            cachedValue *= scalingFactor;
            expectations.getParameters(cachedGradient);
            cachedRevision = current.revision();
        }
        if (cachedValue != before) {
            LOGGER.info(() -> "getValue() (entropy regularization) = " + cachedValue);
        }
        return cachedValue;
    }

    @Override
    public void getValueGradient(double[] buffer) {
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
    public void setParameters(double[] buffer) {
        objective().setParameters(buffer);
    }

    @Override
    public double getParameter(int index) {
        return objective().getParameter(index);
    }

    @Override
    public void setParameter(int index, double value) {
        objective().setParameter(index, value);
    }

    private void writeObject(ObjectOutputStream out) throws IOException {
        out.writeObject(crf);
        out.writeObject(data);
        out.writeDouble(scalingFactor);
    }

    private void readObject(ObjectInputStream in) throws IOException, ClassNotFoundException {
        crf = (CRF) in.readObject();
        data = (InstanceList) in.readObject();
        scalingFactor = in.readDouble();
        // The wrong length makes the first use allocate everything.
        cachedGradient = new double[0];
    }
}
