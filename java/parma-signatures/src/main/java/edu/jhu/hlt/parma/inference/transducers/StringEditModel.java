package edu.jhu.hlt.parma.inference.transducers;

import edu.jhu.hlt.parma.util.Alphabet;

/** The signatures of Parma's interface. */
public interface StringEditModel {
    double logp(AnnotatedString input, AnnotatedString output);

    double[] logp(AnnotatedString[] inputs, AnnotatedString[] outputs);

    double calc_ll(AnnotatedString[] inputs, AnnotatedString[] outputs);

    double calc_ll(AnnotatedString[] inputs, AnnotatedString[] outputs, double[] weights);

    double em_step(AnnotatedString[] inputs, AnnotatedString[] outputs, double[] weights);

    void train(
            AnnotatedString[] inputs,
            AnnotatedString[] outputs,
            AnnotatedString[] devInputs,
            AnnotatedString[] devOutputs);

    AnnotatedString sample(AnnotatedString input);

    Alphabet<Character> getAlphabet();

    void setAlphabet(Alphabet<Character> alphabet);
}
