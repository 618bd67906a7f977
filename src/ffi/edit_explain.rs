//! Alignments, and a model's parameters.

use std::ffi::CString;

use libc::{c_char, size_t};

use super::arguments::{free, lend, new_handle, out};
use super::bytes::seqlattice_bytes;
use super::edit_model::{edit_model, model_at};
use super::error::{guard, seqlattice_error, seqlattice_status};
use super::run_options::{execute, seqlattice_run_options};
use super::string::seqlattice_string;
use crate::edit::{EditAction, EditKind};
use crate::error::Result;
use crate::memory;

/// What an action does.
pub type edit_kind = u32;
/// Reads a symbol and writes the same one.
pub const EDIT_COPY: edit_kind = 0;
/// Reads a symbol and writes another.
pub const EDIT_SUBSTITUTE: edit_kind = 1;
/// Writes a symbol without reading one.
pub const EDIT_INSERT: edit_kind = 2;
/// Reads a symbol and writes nothing.
pub const EDIT_DELETE: edit_kind = 3;
/// Stops, once the whole input has been read.
pub const EDIT_END: edit_kind = 4;

const _: () = {
    use EditKind::*;
    assert!(Copy as u32 == EDIT_COPY && Substitute as u32 == EDIT_SUBSTITUTE && Insert as u32 == EDIT_INSERT);
    assert!(Delete as u32 == EDIT_DELETE && End as u32 == EDIT_END);
};

/// Stands where an action reads or writes nothing.
pub const EDIT_NO_SYMBOL: u32 = 0xFFFF_FFFF;

/// One action with its symbols, which are code points for a text model.
#[repr(C)]
pub struct edit_action {
    /// What it does.
    pub kind: edit_kind,
    /// The symbol that it reads, or `EDIT_NO_SYMBOL`.
    pub input: u32,
    /// The symbol that it writes, or `EDIT_NO_SYMBOL`.
    pub output: u32,
    /// In an alignment, the probability of this step after those before it. Otherwise see `edit_model_edit_prob`.
    pub probability: f64,
}

/// The likeliest way to turn one string into another. It never changes, so any thread may read it.
pub struct edit_alignment {
    actions: Vec<edit_action>,
    log_prob: f64,
    text: CString,
}

/// The edits that a model has learned. The list never changes, so any thread may read it.
pub struct edit_list(Vec<edit_action>);

fn actions(edits: &[EditAction]) -> Result<Vec<edit_action>> {
    memory::collect(edits.iter().map(|edit| edit_action {
        kind: edit.kind as u32,
        input: edit.input.unwrap_or(EDIT_NO_SYMBOL),
        output: edit.output.unwrap_or(EDIT_NO_SYMBOL),
        probability: edit.probability,
    }))
}

/// Finds the likeliest alignment of a pair with at most 2^32 cells. Its symbols are those that the model sees, after
/// normalisation and case folding. A pair of probability 0 gives `SEQLATTICE_NO_PATH`. Free the result with
/// `edit_alignment_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_model_align(
    model: *const edit_model,
    input: seqlattice_string,
    output: seqlattice_string,
    run: *const seqlattice_run_options,
    alignment: *mut *mut edit_alignment,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    let make = || unsafe {
        let (model, input, output) = (model_at(model)?, input.sequence("input")?, output.sequence("output")?);
        let found = execute(run, |execution| model.align(input, output, execution))?;
        let text = CString::new(found.to_text()?).expect("a NUL is shown by its code");
        Ok(edit_alignment { actions: actions(&found.edits)?, log_prob: found.log_prob, text })
    };
    unsafe { guard(error, || new_handle(alignment, "alignment", make)) }
}

/// The steps in order, and in `*count` how many there are. The last is `EDIT_END`. They live as long as `alignment`.
/// NULL gives NULL and 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_alignment_get(
    alignment: *const edit_alignment,
    count: *mut size_t,
) -> *const edit_action {
    unsafe { lend(alignment.as_ref().map(|alignment| &alignment.actions), count) }
}

/// The sum of the logarithms of the steps' probabilities. It is at most `edit_model_log_prob`, which sums over every
/// alignment. NULL gives minus infinity.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_alignment_log_prob(alignment: *const edit_alignment) -> f64 {
    unsafe { alignment.as_ref() }.map_or(f64::NEG_INFINITY, |alignment| alignment.log_prob)
}

/// Three lines of UTF-8: the input, a mark for each step (`|` for a copy, `S`, `I` or `D`), and the output. The text
/// lives as long as `alignment`. NULL gives "".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_alignment_text(alignment: *const edit_alignment) -> *const c_char {
    unsafe { alignment.as_ref() }.map_or(c"", |alignment| &alignment.text).as_ptr()
}

/// Frees an alignment.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_alignment_free(alignment: *mut edit_alignment) {
    unsafe { free(alignment) }
}

/// Gives the probability of one edit, given that the model edits and that `input` is the next input symbol. For a copy
/// or a deletion, `output` is `EDIT_NO_SYMBOL`. As `input`, that gives the average that the model uses for symbols
/// that it has not seen. Code points are taken as they are, without normalisation or case folding.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_model_edit_prob(
    model: *const edit_model,
    kind: edit_kind,
    input: u32,
    output: u32,
    prob: *mut f64,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    let [input, output] = [input, output].map(|symbol| (symbol != EDIT_NO_SYMBOL).then_some(symbol));
    unsafe {
        guard(error, || {
            out(prob, "prob")?.write(model_at(model)?.edit_prob(EditKind::from_code(kind)?, input, output)?);
            Ok(())
        })
    }
}

/// Gives the probability that the model edits at all, rather than keeping the next symbol as it is or ending: at the
/// start or after a kept symbol, and after an edit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_model_edit_rates(
    model: *const edit_model,
    after_keep: *mut f64,
    after_edit: *mut f64,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    unsafe {
        guard(error, || {
            let rates = model_at(model)?.edit_rates();
            out(after_keep, "after_keep")?.write(rates.after_keep);
            out(after_edit, "after_edit")?.write(rates.after_edit);
            Ok(())
        })
    }
}

/// Lists every edit that training has seen, likeliest first, with the probabilities of `edit_model_edit_prob`.
/// Insertions have no input. Free the list with `edit_list_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_model_edits(
    model: *const edit_model,
    edits: *mut *mut edit_list,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    unsafe { guard(error, || new_handle(edits, "edits", || actions(&model_at(model)?.edits()?).map(edit_list))) }
}

/// The edits, and in `*count` how many there are. They live as long as `edits`. NULL gives NULL and 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_list_get(edits: *const edit_list, count: *mut size_t) -> *const edit_action {
    unsafe { lend(edits.as_ref().map(|edits| &edits.0), count) }
}

/// Frees a list of edits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_list_free(edits: *mut edit_list) {
    unsafe { free(edits) }
}

/// Gives every parameter as UTF-8 JSON with no terminator, likeliest edits first. It is for reading; a model cannot be
/// loaded from it. Free it with `seqlattice_bytes_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_model_to_json(
    model: *const edit_model,
    json: *mut *mut seqlattice_bytes,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    let make = || Ok(seqlattice_bytes(unsafe { model_at(model) }?.to_json()?.into_bytes()));
    unsafe { guard(error, || new_handle(json, "json", make)) }
}
