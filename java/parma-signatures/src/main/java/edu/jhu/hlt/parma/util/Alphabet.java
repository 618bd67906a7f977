package edu.jhu.hlt.parma.util;

import java.io.Serializable;
import java.util.ArrayList;

/** The part of Parma's Scala class that the drop-in and its tests call, with the least behaviour that serves them. */
public class Alphabet<T> implements Serializable {
    private static final long serialVersionUID = 1L;

    private final ArrayList<T> entries = new ArrayList<>();

    public int size() {
        return entries.size();
    }

    public T lookupObject(int index) {
        return entries.get(index);
    }

    public int lookupIndex(T entry) {
        if (!entries.contains(entry)) {
            entries.add(entry);
        }
        return entries.indexOf(entry);
    }
}
