import org.seqlattice.EditCorpus;
import org.seqlattice.EditModel;
import org.seqlattice.EditTrainReport;
import org.seqlattice.EntropyLattice;
import org.seqlattice.EntropyOutput;
import org.seqlattice.EntropyResults;
import org.seqlattice.Sequences;

/** Both algorithms through seqlattice.jar, on Java 8 or later. */
public final class JniExample {
    private JniExample() {}

    public static void main(String[] args) {
        Sequences british = Sequences.of("organise", "realise", "analyse", "colour", "flavour", "honour");
        Sequences american = Sequences.of("organize", "realize", "analyze", "color", "flavor", "honor");
        try (EditModel model = EditModel.create();
                EditCorpus corpus = model.corpus(british, american)) {
            EditTrainReport report = model.train(corpus);
            System.out.println("training: " + report);
            for (String output : new String[] {"finalize", "finalice"}) {
                System.out.println("ln p(" + output + " | finalise) = " + model.logProb("finalise", output));
            }
        }

        double[][] emissions = {{3, 0}, {1, 1}, {0, 2}};
        double[][] transitions = {{0.5, 0}, {0, 0.5}};
        EntropyResults result =
                EntropyLattice.ofEmissions(emissions, transitions).run(EntropyOutput.POSITION_ENTROPIES);
        System.out.println("entropy of the path = " + result.entropy());
        System.out.println("entropy of its middle label = " + result.positionEntropies()[1]);
    }
}
