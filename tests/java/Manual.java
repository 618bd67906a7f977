import cc.mallet.fst.CRF;
import cc.mallet.fst.SimpleTagger;
import cc.mallet.types.Instance;
import cc.mallet.types.InstanceList;
import java.nio.file.Path;
import java.nio.file.Paths;
import org.seqlattice.EditModel;
import org.seqlattice.docs.DocBlocks;

/** Runs the Java in the pages that it is given. Its fields are what their blocks take for granted. */
public class Manual {
    private static final String IMPORTS =
            "import cc.mallet.fst.CRF; import cc.mallet.types.*; import org.seqlattice.mallet.*;";

    protected final Path file = Paths.get("model.seqlattice");
    protected final EditModel model = EditModel.create();
    protected final String[] names = {"philip", "sophia", "ralph"};
    protected final double[] counts = {3, 1, 2};
    protected final String[] queries = {"filip", "ralf"};

    protected final InstanceList labelled =
            new InstanceList(new SimpleTagger.SimpleTaggerSentence2FeatureVectorSequence());
    protected final InstanceList unlabelled = labelled, pool = labelled, test = labelled;
    protected final CRF crf;

    protected Manual() {
        labelled.addThruPipe(new Instance("the DET\ndog NOUN", null, null, null));
        crf = new CRF(labelled.getPipe(), null);
        crf.addFullyConnectedStatesForLabels();
    }

    public static void main(String[] pages) throws Exception {
        int count = 0;
        for (String page : pages) {
            count += DocBlocks.run(Paths.get(page), Manual.class, IMPORTS, Paths.get("."));
        }
        if (count == 0) {
            throw new AssertionError("the pages have no Java");
        }
        System.out.println("every block ran");
    }
}
