package org.seqlattice.parma;

import edu.jhu.hlt.parma.inference.transducers.BackoffConditionalEditModel;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import org.seqlattice.EditModel;

/** Converts a model that Parma serialized to a seqlattice model of text. Parma's own jar must follow this one. */
public final class Convert {
    private Convert() {}

    /** Converts one file. As with any Java serialization, read only files that you trust. */
    public static void convert(Path serialized, Path converted) throws IOException, ClassNotFoundException {
        try (ObjectInputStream in = new ObjectInputStream(new BufferedInputStream(Files.newInputStream(serialized)))) {
            Object legacy = in.readObject();
            if (!(legacy instanceof BackoffConditionalEditModel)) {
                throw new IOException("it does not hold a BackoffConditionalEditModel");
            }
            try (EditModel model = ((BackoffConditionalEditModel) legacy).toTextModel()) {
                model.save(converted);
            }
        }
    }

    /** Takes the serialized model's path, and the path to write. */
    public static void main(String[] args) {
        if (args.length != 2) {
            System.err.println("usage: " + Convert.class.getName() + " PARMA_MODEL SEQLATTICE_MODEL");
            System.exit(2);
        }
        try {
            convert(Paths.get(args[0]), Paths.get(args[1]));
        } catch (IOException | IllegalArgumentException | IllegalStateException e) {
            fail(args[0], e.toString());
        } catch (ClassNotFoundException | NoClassDefFoundError | NoSuchMethodError e) {
            fail(args[0], e + "; put seqlattice-parma.jar, seqlattice.jar and then Parma's jars on the class path");
        }
    }

    private static void fail(String path, String cause) {
        System.err.println("cannot convert " + path + ": " + cause);
        System.exit(1);
    }
}
