package edu.jhu.hlt.parma.inference.transducers;

import edu.jhu.hlt.parma.util.Alphabet;

/** The part of Parma's class that the drop-in and its tests call, with the least behaviour that serves them. */
public class AnnotatedString {
    private static Alphabet<Character> shared = new Alphabet<>();

    private final String spelling;
    private final int[] indices;

    public AnnotatedString(String spelling) {
        this.spelling = spelling;
        indices = new int[spelling.length()];
        for (int position = 0; position < indices.length; position++) {
            indices[position] = shared.lookupIndex(spelling.charAt(position));
        }
    }

    public static Alphabet<Character> getAlphabet() {
        return shared;
    }

    public static void setAlphabet(Alphabet<Character> alphabet) {
        shared = alphabet;
    }

    public String str() {
        return spelling;
    }

    public int len() {
        return indices.length;
    }

    public int glyphAt(int position) {
        return indices[position];
    }
}
