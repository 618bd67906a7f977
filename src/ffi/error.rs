//! Statuses, error handles, and the guard that every fallible export runs under.

use std::ffi::CString;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;

use libc::c_char;

use super::arguments::free;
use crate::error::{Error, Result};

/// The outcome of a call: `SEQLATTICE_OK`, which is 0, or one of the failures below.
pub type seqlattice_status = i32;
/// The call succeeded.
pub const SEQLATTICE_OK: seqlattice_status = 0;
/// An argument is malformed, out of range or past a limit.
pub const SEQLATTICE_INVALID_ARGUMENT: seqlattice_status = 1;
/// A lattice has no path of positive probability.
pub const SEQLATTICE_NO_PATH: seqlattice_status = 2;
/// Memory ran out.
pub const SEQLATTICE_OUT_OF_MEMORY: seqlattice_status = 3;
/// A file could not be read or written.
pub const SEQLATTICE_IO_ERROR: seqlattice_status = 4;
/// Saved data is damaged, truncated, of another kind or from a newer release.
pub const SEQLATTICE_BAD_FORMAT: seqlattice_status = 5;
/// The progress callback cancelled the call.
pub const SEQLATTICE_CANCELLED: seqlattice_status = 6;
/// A bug in the library. The handles involved are unchanged.
pub const SEQLATTICE_INTERNAL_ERROR: seqlattice_status = 7;

/// Why a call failed. It never changes, so any thread may read it.
pub struct seqlattice_error {
    message: CString,
}

/// One line of UTF-8 that names the cause. It lives as long as `error`. NULL gives "".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn seqlattice_error_message(error: *const seqlattice_error) -> *const c_char {
    unsafe { error.as_ref() }.map_or(c"", |error| &error.message).as_ptr()
}

/// Frees an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn seqlattice_error_free(error: *mut seqlattice_error) {
    unsafe { free(error) }
}

/// Runs an export's body, and turns its error or panic into a status and an optional error handle.
#[inline(always)]
pub(super) unsafe fn guard(error: *mut *mut seqlattice_error, body: impl FnOnce() -> Result<()>) -> seqlattice_status {
    let outcome = catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| Err(Error::from_panic(&*panic)));
    if !error.is_null() {
        unsafe { error.write(outcome.as_ref().err().map_or(ptr::null_mut(), describe)) };
    }
    outcome.as_ref().err().map_or(SEQLATTICE_OK, status)
}

#[cold]
fn describe(error: &Error) -> *mut seqlattice_error {
    let message = CString::new(error.to_string().replace('\0', "\\0")).unwrap_or_default();
    Box::into_raw(Box::new(seqlattice_error { message }))
}

#[cold]
fn status(error: &Error) -> seqlattice_status {
    match error {
        Error::InvalidArgument(_) => SEQLATTICE_INVALID_ARGUMENT,
        Error::NoPath(_) => SEQLATTICE_NO_PATH,
        Error::OutOfMemory { .. } => SEQLATTICE_OUT_OF_MEMORY,
        Error::Io { .. } => SEQLATTICE_IO_ERROR,
        Error::Format(_) => SEQLATTICE_BAD_FORMAT,
        Error::Cancelled | Error::Aborted => SEQLATTICE_CANCELLED,
        Error::Internal(_) => SEQLATTICE_INTERNAL_ERROR,
    }
}
