//! Byte results, and the save and load calls that every saved type shares.

use libc::{c_char, c_void, size_t};

use super::arguments::{array, free, new_handle, path};
use crate::error::Result;
use crate::format::Saved;

/// Bytes that the library made. They never change, so any thread may read them.
pub struct seqlattice_bytes(pub(super) Vec<u8>);

/// The first byte. It lives as long as `bytes`. NULL gives NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn seqlattice_bytes_data(bytes: *const seqlattice_bytes) -> *const u8 {
    unsafe { bytes.as_ref() }.map_or(std::ptr::null(), |bytes| bytes.0.as_ptr())
}

/// How many bytes there are. NULL gives 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn seqlattice_bytes_length(bytes: *const seqlattice_bytes) -> size_t {
    unsafe { bytes.as_ref() }.map_or(0, |bytes| bytes.0.len())
}

/// Frees bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn seqlattice_bytes_free(bytes: *mut seqlattice_bytes) {
    unsafe { free(bytes) }
}

pub(super) unsafe fn to_bytes<T: Saved>(value: Result<&T>, bytes: *mut *mut seqlattice_bytes) -> Result<()> {
    unsafe { new_handle(bytes, "bytes", || value?.to_bytes().map(seqlattice_bytes)) }
}

pub(super) unsafe fn from_bytes<T: Saved>(data: *const c_void, length: size_t) -> Result<T> {
    T::from_bytes(unsafe { array(data.cast(), length, "data") }?)
}

pub(super) unsafe fn load<T: Saved>(file: *const c_char) -> Result<T> {
    T::load(unsafe { path(file) }?)
}
