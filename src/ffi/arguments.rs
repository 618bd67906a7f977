//! Turns C arguments into references, refusing whatever can be seen to be wrong.

use std::ffi::CStr;
use std::mem::MaybeUninit;
use std::path::Path;
use std::{ptr, slice};

use libc::{c_char, size_t};

use crate::error::{Result, invalid, require};

#[inline]
pub(super) unsafe fn reference<'a, T>(pointer: *const T, name: &str) -> Result<&'a T> {
    unsafe { pointer.as_ref() }.ok_or_else(|| invalid!("{name} is NULL"))
}

/// A place for a result, which may hold anything until it is written.
#[inline]
pub(super) unsafe fn out<'a, T>(pointer: *mut T, name: &str) -> Result<&'a mut MaybeUninit<T>> {
    unsafe { pointer.cast::<MaybeUninit<T>>().as_mut() }.ok_or_else(|| invalid!("{name} is NULL"))
}

/// Writes a result that the caller need not ask for.
pub(super) unsafe fn write_optional<T>(pointer: *mut T, value: T) {
    if !pointer.is_null() {
        unsafe { pointer.write(value) };
    }
}

/// Shows the caller an array that a handle owns.
pub(super) unsafe fn lend<T>(items: Option<&Vec<T>>, count: *mut size_t) -> *const T {
    unsafe { write_optional(count, items.map_or(0, Vec::len)) };
    items.filter(|items| !items.is_empty()).map_or(std::ptr::null(), |items| items.as_ptr())
}

/// Hands the caller a new handle, or NULL if making it fails.
pub(super) unsafe fn new_handle<T>(place: *mut *mut T, name: &str, make: impl FnOnce() -> Result<T>) -> Result<()> {
    let place = unsafe { out(place, name) }?.write(ptr::null_mut());
    *place = Box::into_raw(Box::new(make()?));
    Ok(())
}

pub(super) unsafe fn free<T>(handle: *mut T) {
    if !handle.is_null() {
        drop(unsafe { Box::from_raw(handle) });
    }
}

#[inline]
fn check_array<T>(pointer: *const T, length: size_t, name: &str) -> Result<()> {
    require!(!pointer.is_null(), "{name} is NULL, but its length is {length}");
    require!(pointer.is_aligned(), "{name} is not aligned to {} bytes", align_of::<T>());
    require!(
        length <= isize::MAX as usize / size_of::<T>(),
        "the length of {name} is {length}, which no memory can hold"
    );
    Ok(())
}

#[inline]
pub(super) unsafe fn array<'a, T>(pointer: *const T, length: size_t, name: &str) -> Result<&'a [T]> {
    if length == 0 {
        return Ok(&[]);
    }
    check_array(pointer, length, name).map(|()| unsafe { slice::from_raw_parts(pointer, length) })
}

pub(super) unsafe fn array_mut<'a, T>(pointer: *mut T, length: size_t, name: &str) -> Result<&'a mut [T]> {
    if length == 0 {
        return Ok(&mut []);
    }
    check_array(pointer, length, name).map(|()| unsafe { slice::from_raw_parts_mut(pointer, length) })
}

pub(super) unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Result<&'a str> {
    require!(!pointer.is_null(), "{name} is NULL");
    let bytes = unsafe { CStr::from_ptr(pointer) };
    bytes.to_str().map_err(|error| invalid!("{name} has invalid UTF-8 at byte {}", error.valid_up_to()))
}

pub(super) unsafe fn path<'a>(pointer: *const c_char) -> Result<&'a Path> {
    #[cfg(unix)]
    if !pointer.is_null() {
        use std::os::unix::ffi::OsStrExt;
        return Ok(Path::new(std::ffi::OsStr::from_bytes(unsafe { CStr::from_ptr(pointer) }.to_bytes())));
    }
    unsafe { text(pointer, "path") }.map(Path::new)
}

/// Where a field of `Self` ends. No padding may follow it, as an old caller's would be read as a later field.
macro_rules! size_through {
    ($field:ident) => {
        $crate::ffi::arguments::end_of_field::<Self, _>(std::mem::offset_of!(Self, $field), |whole| &whole.$field)
    };
}

pub(super) use size_through;

pub(super) const fn end_of_field<S, F>(offset: usize, _field: fn(&S) -> &F) -> usize {
    let end = offset + size_of::<F>();
    assert!(end.is_multiple_of(align_of::<S>()), "the struct ends in padding");
    end
}

/// A struct that starts with its own size in bytes, and only ever grows at the end.
///
/// # Safety
/// The first field is a `size_t`, and every bit pattern is a valid value.
pub(super) unsafe trait Extensible: Copy {
    const NAME: &'static str;
    /// The size of the first release's struct, by [`size_through`]. It stays as it is when fields are added.
    const LEAST_SIZE: usize;

    fn defaults() -> Self;

    fn check_size(size: size_t) -> Result<()> {
        let (name, known) = (Self::NAME, size_of::<Self>());
        require!(size >= Self::LEAST_SIZE, "{name}.size is {size}; set it to sizeof({name})");
        require!(
            size <= known,
            "{name}.size is {size}, not {known}; it is unset, or the header is newer than the library"
        );
        Ok(())
    }

    /// Reads the fields that the caller's header has; later ones keep their defaults, as all do for NULL.
    unsafe fn read(pointer: *const Self) -> Result<Self> {
        let mut value = Self::defaults();
        if !pointer.is_null() {
            let size = unsafe { pointer.cast::<size_t>().read() };
            Self::check_size(size)?;
            unsafe { ptr::copy_nonoverlapping(pointer.cast::<u8>(), (&raw mut value).cast(), size) };
        }
        Ok(value)
    }

    /// Writes the fields that fit in `size` bytes, the size among them.
    unsafe fn write(self, pointer: *mut Self, size: size_t) {
        if !pointer.is_null() && size >= size_of::<size_t>() {
            unsafe {
                ptr::copy_nonoverlapping((&raw const self).cast::<u8>(), pointer.cast(), size.min(size_of::<Self>()));
                pointer.cast::<size_t>().write(size);
            }
        }
    }

    /// The checked size of a struct that the caller wants filled.
    unsafe fn size_at(pointer: *const Self, name: &str) -> Result<size_t> {
        let size = *unsafe { reference(pointer.cast::<size_t>(), name) }?;
        Self::check_size(size).map(|()| size)
    }
}

/// Reads a C `bool` that is declared as a byte, since a stray value in a Rust `bool` would be undefined.
pub(super) fn flag(value: u8) -> bool {
    value != 0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Clone, Copy)]
    #[repr(C)]
    struct Grown {
        size: size_t,
        old: size_t,
        new: size_t,
    }

    unsafe impl Extensible for Grown {
        const NAME: &'static str = "grown";
        const LEAST_SIZE: usize = size_through!(old);

        fn defaults() -> Self {
            Self { size: size_of::<Self>(), old: 0, new: 7 }
        }
    }

    #[test]
    fn a_struct_from_an_older_header_gets_defaults_for_later_fields() {
        let older: [size_t; 2] = [size_of::<[size_t; 2]>(), 5];
        let read = unsafe { Grown::read(older.as_ptr().cast()) }.unwrap();
        assert_eq!((read.old, read.new), (5, 7));
        assert!(Grown::check_size(size_of::<size_t>()).is_err());
    }
}
