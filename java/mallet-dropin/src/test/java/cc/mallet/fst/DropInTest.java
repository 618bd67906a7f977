package cc.mallet.fst;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import cc.mallet.fst.semi_supervised.CRFOptimizableByEntropyRegularization;
import cc.mallet.fst.semi_supervised.CRFTrainerByEntropyRegularization;
import cc.mallet.optimize.Optimizable;
import cc.mallet.types.InstanceList;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.lang.reflect.Member;
import java.lang.reflect.Modifier;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DropInTest {
    private final InstanceList data = Scenarios.data(20);

    /** The tests' class path without the drop-ins. */
    private static URLClassLoader original() throws Exception {
        File dropIns = new File(CRFOptimizableByLabelLikelihood.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toURI());
        List<URL> kept = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator)) {
            if (!new File(entry).equals(dropIns)) {
                kept.add(new File(entry).toURI().toURL());
            }
        }
        return new URLClassLoader(
                kept.toArray(new URL[0]), ClassLoader.getSystemClassLoader().getParent());
    }

    private static Set<String> surface(Class<?> type) {
        Set<String> surface = new TreeSet<>(Arrays.asList(
                type.toGenericString(), "extends " + type.getSuperclass(), Arrays.toString(type.getInterfaces())));
        Stream.<Member[]>of(type.getDeclaredConstructors(), type.getDeclaredMethods(), type.getDeclaredFields())
                .flatMap(Arrays::stream)
                .filter(member -> !Modifier.isPrivate(member.getModifiers()) && !member.isSynthetic())
                .forEach(member -> surface.add(member.toString()));
        return surface;
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "CRFOptimizableByLabelLikelihood",
                "CRFOptimizableByLabelLikelihood$Factory",
                "semi_supervised.EntropyLattice",
                "semi_supervised.EntropyLattice$LatticeNode",
                "semi_supervised.CRFOptimizableByEntropyRegularization",
                "semi_supervised.CRFTrainerByEntropyRegularization"
            })
    void hasMalletsMembersAndNoOthers(String name) throws Exception {
        try (URLClassLoader loader = original()) {
            Class<?> theirs = loader.loadClass("cc.mallet.fst." + name);
            Class<?> ours = Class.forName(theirs.getName());
            assertNotEquals(
                    theirs.getProtectionDomain().getCodeSource(),
                    ours.getProtectionDomain().getCodeSource());
            assertEquals(surface(theirs), surface(ours));
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"likelihood", "likelihoodSubclass", "entropySubclass", "lattice", "memm", "featureInduction"})
    void givesMalletsNumbers(String scenario) throws Exception {
        try (URLClassLoader loader = original()) {
            double[] expected = (double[]) loader.loadClass(Scenarios.class.getName())
                    .getMethod(scenario)
                    .invoke(null);
            assertArrayEquals(
                    expected, (double[]) Scenarios.class.getMethod(scenario).invoke(null), 1e-9);
        }
    }

    @Test
    @SuppressWarnings("serial")
    void aSubclassFollowsAFreeStartStateAndAChangeOfStructure() {
        CRF crf = Scenarios.randomCrf(data);
        CRFOptimizableByLabelLikelihood subclass = new CRFOptimizableByLabelLikelihood(crf, data) {};
        for (Runnable change : Arrays.<Runnable>asList(
                () -> crf.getState("S").setInitialWeight(1),
                () -> crf.freezeWeights(2),
                () -> data.remove(0),
                crf::setWeightsDimensionDensely)) {
            subclass.getValue();
            change.run();
            assertArrayEquals(
                    Scenarios.results(new CRFOptimizableByLabelLikelihood(crf, data)),
                    Scenarios.results(subclass),
                    1e-10);
        }
    }

    @Test
    void aMemmHasTheSameGradientEachTime() {
        MEMM memm = Scenarios.connect(new MEMM(data.getPipe(), null));
        memm.setWeightsDimensionAsIn(data, false);
        MEMMTrainer trainer = new MEMMTrainer(memm);
        trainer.train(data, 3);
        double[] first = Scenarios.results(trainer.omemm);
        memm.weightsValueChanged();
        assertArrayEquals(first, Scenarios.results(trainer.omemm));
    }

    @Test
    void theEntropyFollowsItsScalingFactorAndInstanceWeights() {
        CRFOptimizableByEntropyRegularization entropy =
                new CRFOptimizableByEntropyRegularization(Scenarios.randomCrf(data), data);
        double[] plain = Scenarios.results(entropy);
        entropy.setScalingFactor(2);
        assertArrayEquals(Arrays.stream(plain).map(value -> 2 * value).toArray(), Scenarios.results(entropy), 1e-10);
        data.forEach(instance -> data.setInstanceWeight(instance, 0.5));
        assertArrayEquals(plain, Scenarios.results(entropy), 1e-10);
    }

    @Test
    void objectivesSurviveSerialization() throws Exception {
        CRF crf = Scenarios.randomCrf(data);
        CRFOptimizableByLabelLikelihood likelihood = new CRFOptimizableByLabelLikelihood(crf, data);
        likelihood.setUseHyperbolicPrior(true);
        for (Optimizable.ByGradientValue objective :
                Arrays.asList(likelihood, new CRFOptimizableByEntropyRegularization(crf, data, 3))) {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
                out.writeObject(objective);
            }
            Object copy = new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
            assertArrayEquals(Scenarios.results(objective), Scenarios.results((Optimizable.ByGradientValue) copy));
        }
    }

    @Test
    void theTrainerGivesAFreshCrfWeightsAndReportsHonestly() {
        CRF crf = Scenarios.connect(new CRF(data.getPipe(), null));
        CRFTrainerByEntropyRegularization trainer = new CRFTrainerByEntropyRegularization(crf);
        assertFalse(trainer.train(data, data, 1));
        assertEquals(2, trainer.getIteration());
        assertTrue(crf.getWeights(0).numLocations() > 0);
        assertTrue(trainer.train(data, data, 500) && trainer.getOptimizer().isConverged());

        data.setInstanceWeight(0, Double.NaN);
        assertThrows(IllegalArgumentException.class, () -> trainer.train(data, data, 5));
        assertFalse(trainer.isFinishedTraining());
    }
}
