package org.seqlattice.spark;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.api.java.function.MapPartitionsFunction;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataType;
import scala.collection.JavaConverters;

/** Adds a column that is computed for many rows at a time, which SIMD and threads need and a UDF cannot offer. */
final class NewColumn {
    private static final int BATCH_ROWS = 2048;

    /** Gives a value for each list of arguments. */
    interface Formula extends Serializable {
        List<?> apply(List<Object[]> arguments);
    }

    private NewColumn() {}

    /** The arguments are columns of {@link Strings}. Where the last one is null, so is the result. */
    static Dataset<Row> add(Dataset<?> data, String name, DataType type, Formula formula, Column... arguments) {
        if (Arrays.stream(data.columns()).anyMatch(name::equalsIgnoreCase)) {
            throw new IllegalArgumentException("there is already a column " + name);
        }
        int width = data.columns().length;
        MapPartitionsFunction<Row, Row> extendAll = rows -> {
            Iterator<scala.collection.Iterator<Row>> batches = Tasks.batches(
                    rows,
                    row -> 0,
                    BATCH_ROWS,
                    (batch, first) -> JavaConverters.asScalaIterator(
                            extend(batch, width, formula).iterator()));
            return JavaConverters.asJavaIterator(
                    JavaConverters.asScalaIterator(batches).flatMap(batch -> batch));
        };
        return data.select(Stream.concat(Stream.of(functions.col("*")), Stream.of(arguments))
                        .toArray(Column[]::new))
                .mapPartitions(extendAll, Encoders.row(data.schema().add(name, type)));
    }

    /** Each row has {@code width} fields to keep, and then the arguments. */
    private static List<Row> extend(List<Row> rows, int width, Formula formula) {
        int last = rows.get(0).size() - 1;
        List<Object[]> arguments = new ArrayList<>(rows.size());
        for (Row row : rows) {
            if (!row.isNullAt(last)) {
                Object[] own = new Object[row.size() - width];
                Arrays.setAll(own, k -> Strings.get(row, width + k));
                arguments.add(own);
            }
        }
        Iterator<?> results;
        try {
            results = formula.apply(arguments).iterator();
        } catch (IllegalArgumentException e) {
            throw arguments.size() == rows.size()
                    ? e
                    : new IllegalArgumentException("passing over nulls, " + e.getMessage(), e);
        }
        List<Row> extended = new ArrayList<>(rows.size());
        for (Row row : rows) {
            Object[] fields = new Object[width + 1];
            Arrays.setAll(fields, row::get);
            fields[width] = row.isNullAt(last) ? null : results.next();
            extended.add(RowFactory.create(fields));
        }
        return extended;
    }
}
