//! The caller's arrays, as fields of structs.

use libc::size_t;

use super::arguments::{array, array_mut};
use crate::error::Result;

/// The caller's array of doubles, which a call reads. `{NULL, 0}` is absent.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct seqlattice_values {
    /// The first value.
    pub data: *const f64,
    /// How many values.
    pub length: size_t,
}

/// The caller's array of doubles, which a call fills. `{NULL, 0}` is not wanted.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct seqlattice_buffer {
    /// The first value.
    pub data: *mut f64,
    /// How many values. It must be exactly what the result needs.
    pub length: size_t,
}

/// The same for indices.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct seqlattice_index_buffer {
    /// The first index.
    pub data: *mut u32,
    /// How many indices. It must be exactly what the result needs.
    pub length: size_t,
}

pub(super) unsafe fn optional<'a, T>(data: *const T, length: size_t, name: &str) -> Result<Option<&'a [T]>> {
    (!data.is_null() || length > 0).then(|| unsafe { array(data, length, name) }).transpose()
}

pub(super) unsafe fn wanted<'a, T>(data: *mut T, length: size_t, name: &str) -> Result<Option<&'a mut [T]>> {
    (!data.is_null() || length > 0).then(|| unsafe { array_mut(data, length, name) }).transpose()
}
