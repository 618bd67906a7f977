//! Fallible allocation, for every size that comes from input: running out of memory must not abort the host.

use std::io;

use ndarray::Array2;

use crate::error::{Error, Result};

pub(crate) fn exhausted<T>(count: usize) -> Error {
    Error::OutOfMemory { bytes: count.saturating_mul(size_of::<T>()) }
}

#[inline]
pub(crate) fn reserve<T>(items: &mut Vec<T>, additional: usize) -> Result<()> {
    items.try_reserve(additional).map_err(|_| exhausted::<T>(items.len().saturating_add(additional)))
}

#[inline]
pub(crate) fn with_capacity<T>(capacity: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    reserve(&mut items, capacity)?;
    Ok(items)
}

#[inline]
pub(crate) fn push<T>(items: &mut Vec<T>, item: T) -> Result<()> {
    reserve(items, 1)?;
    items.push(item);
    Ok(())
}

/// Lengthens `items` to at least `length`. Items that were there keep their values.
#[inline]
pub(crate) fn grow<T: Clone>(items: &mut Vec<T>, length: usize, value: T) -> Result<()> {
    if items.len() < length {
        reserve(items, length - items.len())?;
        items.resize(length, value);
    }
    Ok(())
}

/// Replaces the contents, and keeps the allocation.
#[inline]
pub(crate) fn reset<T: Clone>(items: &mut Vec<T>, length: usize, value: T) -> Result<()> {
    items.clear();
    grow(items, length, value)
}

#[inline(never)]
pub(crate) fn filled<T: Clone>(length: usize, value: T) -> Result<Vec<T>> {
    let mut items = Vec::new();
    grow(&mut items, length, value)?;
    Ok(items)
}

pub(crate) fn collect<T>(items: impl IntoIterator<Item = T>) -> Result<Vec<T>> {
    let items = items.into_iter();
    let (at_least, at_most) = items.size_hint();
    let mut collected = with_capacity(at_least)?;
    if at_most == Some(at_least) {
        collected.extend(items);
    } else {
        for item in items {
            push(&mut collected, item)?;
        }
    }
    Ok(collected)
}

pub(crate) fn try_collect<T>(items: impl ExactSizeIterator<Item = Result<T>>) -> Result<Vec<T>> {
    let mut collected = with_capacity(items.len())?;
    for item in items {
        collected.push(item?);
    }
    Ok(collected)
}

#[inline(never)]
pub(crate) fn copied<T: Copy>(items: &[T]) -> Result<Vec<T>> {
    collect(items.iter().copied())
}

pub(crate) fn zeros(rows: usize, columns: usize) -> Result<Array2<f64>> {
    let length = rows.saturating_mul(columns);
    Array2::from_shape_vec((rows, columns), filled(length, 0.0)?).map_err(|_| exhausted::<f64>(length))
}

/// Makes a scratch table `columns` wide and at least `rows` long. Its values are then arbitrary.
pub(crate) fn fit(table: &mut Array2<f64>, rows: usize, columns: usize) -> Result<()> {
    if table.nrows() < rows || table.ncols() != columns {
        *table = Array2::default((0, 0));
        *table = zeros(rows, columns)?;
    }
    Ok(())
}

/// One row of a table made by [`zeros`], as the slice that kernels take.
#[inline(always)]
pub(crate) fn row(table: &Array2<f64>, index: usize) -> &[f64] {
    table.row(index).to_slice().expect("tables are row-major")
}

#[inline(always)]
pub(crate) fn row_mut(table: &mut Array2<f64>, index: usize) -> &mut [f64] {
    table.row_mut(index).into_slice().expect("tables are row-major")
}

/// Collects the UTF-8 that `write` makes, whose only way to fail must be this buffer's refusal to grow.
pub(crate) fn text(write: impl FnOnce(&mut dyn io::Write) -> io::Result<()>) -> Result<String> {
    struct Buffer(Vec<u8>);

    impl io::Write for Buffer {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0.try_reserve(bytes.len())?;
            self.0.write(bytes)
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    let mut buffer = Buffer(Vec::new());
    write(&mut buffer).map_err(|_| exhausted::<u8>(buffer.0.len()))?;
    String::from_utf8(buffer.0).map_err(|error| Error::Internal(error.to_string()))
}
