package edu.jhu.hlt.parma.inference.transducers;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import edu.jhu.hlt.parma.util.Alphabet;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InvalidObjectException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.ObjectStreamClass;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.seqlattice.EditModel;
import org.seqlattice.parma.Convert;

class BackoffConditionalEditModelTest {
    private static final Path FIXTURES = Paths.get("../../tests/fixtures");
    /** Written by Parma's class: alphabets of 8, after one weighted step on the fixture's pairs. */
    private static final Path LEGACY = FIXTURES.resolve("parma-model.ser");

    private AnnotatedString[] xs, ys;
    private double[] weights;
    private final BackoffConditionalEditModel two = new BackoffConditionalEditModel(2, 2);

    @BeforeEach
    void readPairs() throws IOException {
        AnnotatedString.setAlphabet(new Alphabet<>());
        strings("abcdefgh");
        List<String> lines = Files.readAllLines(FIXTURES.resolve("pairs.tsv"));
        xs = strings(lines.stream().map(line -> line.split("\t")[0]).toArray(String[]::new));
        ys = strings(lines.stream().map(line -> line.split("\t")[1]).toArray(String[]::new));
        weights = lines.stream()
                .mapToDouble(line -> Double.parseDouble(line.split("\t")[2]))
                .toArray();
    }

    private static AnnotatedString[] strings(String... texts) {
        return Stream.of(texts)
                .map(text -> text.equals("\\N") ? null : new AnnotatedString(text))
                .toArray(AnnotatedString[]::new);
    }

    private static double logp(StringEditModel model, String x, String y) {
        return model.logp(strings(x)[0], strings(y)[0]);
    }

    private static double[] parmasScores(String name) throws IOException {
        String line = Files.readAllLines(FIXTURES.resolve("parma-scores.txt")).stream()
                .filter(l -> l.startsWith(name + " "))
                .findFirst()
                .get();
        return Stream.of(line.split(" "))
                .skip(4)
                .mapToDouble(Double::parseDouble)
                .toArray();
    }

    private void step(StringEditModel model, int steps) {
        IntStream.range(0, steps).forEach(step -> model.em_step(xs, ys, weights));
    }

    private static byte[] serialize(Object model) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
            out.writeObject(model);
        }
        return bytes.toByteArray();
    }

    private static BackoffConditionalEditModel deserialize(byte[] bytes) throws IOException, ClassNotFoundException {
        return (BackoffConditionalEditModel) new ObjectInputStream(new ByteArrayInputStream(bytes)).readObject();
    }

    @Test
    void samplesFollowTheModelAndSpellOnlyKnownCharacters() {
        AnnotatedString x = strings("ab")[0];
        BackoffConditionalEditModel model = new BackoffConditionalEditModel(8, 8),
                roomy = new BackoffConditionalEditModel(99, 99);
        long same = IntStream.range(0, 4000)
                .filter(seed -> model.sample(x, seed).str().equals("ab"))
                .count();
        assertEquals(model.p(x, x), same / 4000.0, 0.03);
        assertEquals(model.sample(null, 3).str(), model.sample(null, 3).str());
        IntStream.range(0, 200).forEach(draw -> roomy.sample(x));
        assertEquals(8, AnnotatedString.getAlphabet().size());
    }

    @Test
    void scoresAreParmas() throws IOException {
        BackoffConditionalEditModel uneven = new BackoffConditionalEditModel(7, 30),
                baseline = new BackoffConditionalEditModel(8, 8, true);
        BackoffConditionalEditModel trained = new BackoffConditionalEditModel(8, 8);
        step(uneven, 4);
        step(baseline, 3);
        trained.train(xs, ys, 3);
        assertArrayEquals(parmasScores("backoff 7 30 4"), uneven.logp(xs, ys), 1e-10);
        assertArrayEquals(parmasScores("baseline 8 8 3"), baseline.logp(xs, ys), 1e-10);
        assertArrayEquals(parmasScores("train 8 8 0"), trained.logp(xs, ys), 1e-10);
        assertArrayEquals(
                trained.logp(xs, ys),
                IntStream.range(0, xs.length)
                        .mapToDouble(k -> Math.log(trained.p(xs[k], ys[k])))
                        .toArray(),
                1e-12);
    }

    @Test
    void parmasFaultsAreGone() {
        assertEquals(-6.508979, two.calc_ll(strings("a"), strings("b")), 1e-6);
        assertEquals(-19.526937, two.em_step(strings("a"), strings("b"), new double[] {3}), 1e-6);
        String as = String.join("", Collections.nCopies(164, "a"));
        assertEquals(-747.594013, logp(new BackoffConditionalEditModel(26, 26), as, as.replace('a', 'b')), 1e-6);

        double before = logp(two, "a", "b");
        two.em_step(strings(), strings());
        assertThrows(
                IllegalArgumentException.class,
                () -> two.em_step(strings("a"), strings("b"), new double[] {Double.NaN}));
        assertThrows(
                IllegalArgumentException.class,
                () -> two.em_step(strings("a", "a"), strings("b", "b"), new double[] {1}));
        assertThrows(NullPointerException.class, () -> two.em_step(strings("a", "a"), strings("b", "\\N")));
        assertEquals(before, logp(two, "a", "b"));
    }

    @Test
    void everyOverloadWithDevDataUsesIt() {
        AnnotatedString[] a = strings("a"), b = strings("b");
        BackoffConditionalEditModel second = new BackoffConditionalEditModel(2, 2),
                third = new BackoffConditionalEditModel(2, 2);
        two.train(a, b, a, b);
        second.train(a, b, a, b, 1);
        third.train(a, b, new double[] {1}, a, b, new double[] {2}, 1);
        Stream.of(two, second, third).forEach(model -> assertEquals(-0.2369, logp(model, "a", "b"), 1e-3));
    }

    @Test
    void anAlphabetThatKeepsGrowingIsScoredLearnedAndSaved() throws Exception {
        two.em_step(strings("a"), strings("b"));
        assertTrue(logp(two, "c", "c") > logp(two, "c", "d") && Double.isFinite(logp(two, "c", "d")));
        two.em_step(strings("c", "a"), strings("e", "a"));
        assertTrue(logp(two, "c", "e") > logp(two, "c", "d"));
        BackoffConditionalEditModel restored = deserialize(serialize(two));
        assertEquals(5, restored.sizeOutAlph);
        assertArrayEquals(two.logp(xs, ys), restored.logp(xs, ys), 1e-10);
    }

    @Test
    void arraysThatChangeBetweenCallsGiveTheNewAnswer() {
        BackoffConditionalEditModel model = new BackoffConditionalEditModel(8, 8);
        List<Runnable> changes = Arrays.asList(
                () -> {},
                () -> weights[1] = 9,
                () -> ys[2] = strings("hh")[0],
                () -> ys[2] = strings("hg")[0],
                () -> xs[2] = null,
                () -> {});
        for (Runnable change : changes) {
            change.run();
            double[] scores = model.logp(xs, ys);
            assertEquals(
                    IntStream.range(0, xs.length)
                            .mapToDouble(k -> weights[k] * scores[k])
                            .sum(),
                    model.em_step(xs, ys, weights),
                    1e-9);
        }
    }

    @Test
    void readersOnOtherThreadsSeeOnlyWholeModels() throws InterruptedException {
        AnnotatedString[] a = strings("a"), b = strings("b");
        BackoffConditionalEditModel rehearsal = new BackoffConditionalEditModel(2, 2);
        List<Double> existed = new ArrayList<>();
        for (int step = 0; step <= 200; step++) {
            existed.add(rehearsal.em_step(a, b));
        }
        Thread trainer = new Thread(() -> {
            Thread.currentThread().interrupt();
            IntStream.range(0, 200).forEach(step -> two.em_step(a, b));
        });
        trainer.start();
        while (trainer.isAlive()) {
            assertTrue(existed.contains(two.logp(a[0], b[0])));
        }
        assertEquals(existed.get(200), two.logp(a[0], b[0]));
    }

    @Test
    void aLegacyModelScoresTheSameAndGoesOnTraining() throws Exception {
        BackoffConditionalEditModel model = deserialize(Files.readAllBytes(LEGACY));
        assertSame(model.X, model.Y);
        assertEquals('h', model.getAlphabet().lookupObject(7));
        assertArrayEquals(parmasScores("backoff 8 8 1"), model.logp(xs, ys), 1e-10);
        step(model, 5);
        assertArrayEquals(parmasScores("backoff 8 8 6"), model.logp(xs, ys), 1e-10);
    }

    @Test
    void aLegacyModelFullOfNanIsRefused() throws IOException {
        byte[] bytes = Files.readAllBytes(FIXTURES.resolve("parma-nan-model.ser"));
        assertTrue(assertThrows(InvalidObjectException.class, () -> deserialize(bytes))
                .getMessage()
                .contains("train it again"));
    }

    /** The classes and fields in a stream, and the shapes of the tables in it. */
    private static Set<String> layout(byte[] bytes) throws Exception {
        Set<String> layout = new TreeSet<>();
        List<Object> tables = new ArrayList<>();
        new ObjectInputStream(new ByteArrayInputStream(bytes)) {
            {
                enableResolveObject(true);
            }

            @Override
            protected ObjectStreamClass readClassDescriptor() throws IOException, ClassNotFoundException {
                ObjectStreamClass type = super.readClassDescriptor();
                Stream.of(type.getFields()).forEach(field -> layout.add(type + " " + field));
                return type;
            }

            @Override
            protected Object resolveObject(Object object) {
                if (object.getClass().getEnclosingClass() == BackoffConditionalEditModel.class) {
                    tables.add(object);
                }
                return object;
            }
        }.readObject();
        for (Object holder : tables) {
            for (Field field : holder.getClass().getDeclaredFields()) {
                field.setAccessible(true);
                layout.add(field.getName()
                        + Arrays.deepToString(new Object[] {field.get(holder)}).replaceAll("[-.E\\d]+", "0"));
            }
        }
        return layout;
    }

    @Test
    void whatItWritesHasParmasLayout() throws Exception {
        byte[] legacy = Files.readAllBytes(LEGACY);
        Set<String> written = layout(serialize(deserialize(legacy)));
        assertTrue(written.removeIf(entry -> entry.endsWith(" unseen")));
        assertEquals(layout(legacy), written);
    }

    @Test
    void itHasParmasPublicSignatures() throws IOException {
        Set<String> own = new TreeSet<>();
        Stream.of(BackoffConditionalEditModel.class.getConstructors())
                .forEach(constructor -> own.add(constructor.toString()));
        Stream.of(BackoffConditionalEditModel.class.getDeclaredMethods())
                .filter(method -> Modifier.isPublic(method.getModifiers()))
                .forEach(method -> own.add(method.toString()));
        List<String> missing = new ArrayList<>(Files.readAllLines(FIXTURES.resolve("parma-signatures.txt")));
        assertEquals(18, missing.size());
        missing.removeAll(own);
        assertEquals(Collections.emptyList(), missing);
    }

    @Test
    void aLegacyModelConvertsToATextModel(@TempDir Path folder) throws Exception {
        Convert.convert(LEGACY, folder.resolve("model"));
        try (EditModel model = EditModel.load(folder.resolve("model"))) {
            double[] scores = IntStream.range(0, xs.length)
                    .mapToDouble(k -> model.logProb(xs[k] == null ? null : xs[k].str(), ys[k].str()))
                    .toArray();
            assertArrayEquals(parmasScores("backoff 8 8 1"), scores, 1e-10);
        }
    }

    @Test
    void conversionKeepsEachCharacterWhateverItsIndex() {
        AnnotatedString.setAlphabet(new Alphabet<>());
        AnnotatedString[] inputs = strings("zya", "e\u0301😀"), outputs = strings("zia", "e");
        BackoffConditionalEditModel model = new BackoffConditionalEditModel(20, 20);
        assertThrows(IllegalStateException.class, model::toTextModel);
        model.setAlphabet(AnnotatedString.getAlphabet());
        model.train(inputs, outputs, 1);
        try (EditModel text = model.toTextModel()) {
            assertEquals(logp(model, "e\u0301yq", "eiq"), text.logProb("e\u0301yq", "eiq"), 1e-12);
            assertNotEquals(text.logProb("y", "i"), text.logProb("y", "a"));
        }
    }
}
