package org.seqlattice.spark;

import java.util.List;
import java.util.function.Function;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.seqlattice.Sequences;

/** Strings of either kind: a {@code String}, an {@code int[]} of symbols, or null. */
final class Strings {
    static final DataType SYMBOLS = DataTypes.createArrayType(DataTypes.IntegerType);

    private Strings() {}

    /** Whether a column holds text rather than symbols. It must hold one or the other. */
    static boolean holdsText(Dataset<?> data, String name) {
        DataType type = typeOf(data, name);
        boolean isText = type.equals(DataTypes.StringType);
        if (!isText
                && !(type instanceof ArrayType
                        && ((ArrayType) type).elementType().equals(DataTypes.IntegerType))) {
            throw new IllegalArgumentException(
                    "column " + name + " is " + type.simpleString() + "; it must be string or array<int>");
        }
        return isText;
    }

    static DataType typeOf(Dataset<?> data, String name) {
        return data.select(data.col(name)).schema().fields()[0].dataType();
    }

    /** A column, which must hold text if {@code isText} and symbols if not. */
    static Column column(Dataset<?> data, String name, boolean isText) {
        if (holdsText(data, name) != isText) {
            throw new IllegalArgumentException("column " + name + " must be " + (isText ? "string" : "array<int>"));
        }
        return data.col(name);
    }

    static Object get(Row row, int field) {
        Object value = row.get(field);
        if (value == null || value instanceof String) {
            return value;
        }
        List<Integer> symbols = row.getList(field);
        if (symbols.contains(null)) {
            throw new IllegalArgumentException("a string of symbols holds a null: " + symbols);
        }
        return symbols.stream().mapToInt(Integer::intValue).toArray();
    }

    static int length(Object string) {
        return string == null ? 0 : string instanceof String ? ((String) string).length() : ((int[]) string).length;
    }

    static <T> Sequences pack(List<T> items, Function<T, Object> string, boolean isText) {
        return isText
                ? Sequences.of(items.stream().map(string).toArray(String[]::new))
                : Sequences.ofSymbols(items.stream().map(string).toArray(int[][]::new));
    }
}
