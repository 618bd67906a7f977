//! `ParmaTables`. Its arrays cross as one array of rows: these five, then the substitutions of each output.

use ndarray::Array2;

use super::arrays::{blank, length, new, read, read_into, read_optional, with_item};
use super::call::natives;
use super::handle::Handle;
use super::objects::{Array, JObject, new_rows, set_item};
use crate::edit::EditModel;
use crate::edit::parma::ParmaTables;
use crate::error::{invalid, require};
use crate::memory;

/// Smoothing, transitions, edits, insertions and backoff.
const LEADING_ROWS: usize = 5;

natives! { ParmaTables:
    fn nativeExport(env, model: Handle) -> Array<JObject> {
        let tables = ParmaTables::of(&model.get::<EditModel>()?.snapshot())?;
        let leading: [&[f64]; LEADING_ROWS] = [
            &[tables.smoothing],
            tables.transitions.as_flattened(),
            tables.edits.as_flattened(),
            &tables.insertions,
            &tables.backoff,
        ];
        let outputs = tables.substitutions.nrows();
        let rows = new_rows(env, LEADING_ROWS + outputs)?;
        for (index, values) in
            leading.into_iter().chain((0..outputs).map(|y| memory::row(&tables.substitutions, y))).enumerate()
        {
            set_item(env, &rows, index, new(env, values)?)?;
        }
        Ok(rows)
    }

    fn nativeImport(env, rows: Array<JObject>, characters: Array<u16>) -> Handle {
        let leading = |index| with_item::<f64, _>(env, &rows, index, read::<f64>);
        let (smoothing, transitions, edits, insertions, backoff) =
            (leading(0)?, leading(1)?, leading(2)?, leading(3)?, leading(4)?);
        let transitions =
            transitions.as_chunks().0.try_into().map_err(|_| invalid!("there must be four transitions"))?;
        let edits = memory::copied(edits.as_chunks().0)?;
        let shape = (length(env, &rows)? - LEADING_ROWS, edits.len().saturating_sub(1));
        let table = blank(shape.0.saturating_mul(shape.1))?;
        let mut substitutions = Array2::from_shape_vec(shape, table).expect("the table has this shape");
        for y in 0..substitutions.nrows() {
            with_item::<f64, _>(env, &rows, LEADING_ROWS + y, |env, row| {
                require!(length(env, row)? >= substitutions.ncols(), "row {y} of the substitutions is too short");
                read_into(env, row, memory::row_mut(&mut substitutions, y))
            })?;
        }
        let tables = ParmaTables { smoothing: smoothing[0], transitions, edits, insertions, backoff, substitutions };
        Ok(Handle::new(EditModel::from_snapshot(tables.into_snapshot(read_optional(env, &characters)?.as_deref())?)))
    }
}
