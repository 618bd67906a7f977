//! Strings in either form.

use libc::{c_char, c_void, size_t};

use super::arguments::array;
use crate::edit::{Sequence, Sequences};
use crate::error::{Result, invalid};

/// What a `seqlattice_string` points to.
pub type seqlattice_string_form = u32;
/// UTF-8 bytes, for text models. They need no terminator, and may hold NUL.
pub const SEQLATTICE_STRING_TEXT: seqlattice_string_form = 0;
/// `uint32_t` symbols, for symbol models.
pub const SEQLATTICE_STRING_SYMBOLS: seqlattice_string_form = 1;
/// The null input, for either. It makes an edit model a language model of its outputs.
pub const SEQLATTICE_STRING_NULL: seqlattice_string_form = 2;

/// A view of one string. It borrows `data` for the length of a call.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct seqlattice_string {
    /// The first byte or symbol.
    pub data: *const c_void,
    /// How many bytes or symbols.
    pub length: size_t,
    /// Which of the two, or the null input.
    pub form: seqlattice_string_form,
}

/// A view of NUL-terminated UTF-8. NULL gives the null input.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn seqlattice_text(text: *const c_char) -> seqlattice_string {
    if text.is_null() {
        return seqlattice_string { data: text.cast(), length: 0, form: SEQLATTICE_STRING_NULL };
    }
    seqlattice_string { data: text.cast(), length: unsafe { libc::strlen(text) }, form: SEQLATTICE_STRING_TEXT }
}

/// A view of `length` integer symbols.
#[unsafe(no_mangle)]
pub extern "C" fn seqlattice_symbols(symbols: *const u32, length: size_t) -> seqlattice_string {
    seqlattice_string { data: symbols.cast(), length, form: SEQLATTICE_STRING_SYMBOLS }
}

impl seqlattice_string {
    #[inline(always)]
    pub(super) unsafe fn sequence<'a>(&self, name: &str) -> Result<Sequence<'a>> {
        match self.form {
            SEQLATTICE_STRING_TEXT => unsafe { array(self.data.cast(), self.length, name) }.map(Sequence::Utf8),
            SEQLATTICE_STRING_SYMBOLS => unsafe { array(self.data.cast(), self.length, name) }.map(Sequence::Symbols),
            SEQLATTICE_STRING_NULL => Ok(Sequence::Null),
            form => Err(invalid!("{name} has the unknown form {form}")),
        }
    }
}

/// The caller's array of strings, which it promises is valid for the call.
pub(super) struct Strings<'a>(&'a [seqlattice_string]);

// SAFETY: the strings are only read.
unsafe impl Sync for Strings<'_> {}

impl Strings<'_> {
    pub unsafe fn new(strings: *const seqlattice_string, count: size_t, name: &str) -> Result<Self> {
        unsafe { array(strings, count, name) }.map(Self)
    }
}

impl Sequences for Strings<'_> {
    fn count(&self) -> usize {
        self.0.len()
    }

    #[inline(always)]
    fn get(&self, index: usize) -> Result<Sequence<'_>> {
        unsafe { self.0[index].sequence("data") }
    }

    #[inline(always)]
    fn length_hint(&self, index: usize) -> usize {
        self.0[index].length
    }
}
