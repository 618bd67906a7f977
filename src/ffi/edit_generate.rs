//! Sampling, and the likeliest outputs.

use libc::size_t;

use super::arguments::{array_mut, free, lend, new_handle};
use super::edit_model::{edit_model, model_at};
use super::error::{guard, seqlattice_error, seqlattice_status};
use super::run_options::{execute, seqlattice_run_options};
use super::string::{SEQLATTICE_STRING_TEXT, seqlattice_string, seqlattice_symbols};
use crate::edit::{Outputs, Sequence};
use crate::error::Result;
use crate::memory;

/// Strings that a model wrote. They never change, so any thread may read them.
pub struct edit_outputs {
    views: Vec<seqlattice_string>,
    _storage: Outputs,
}

impl edit_outputs {
    fn new(outputs: Outputs) -> Result<Self> {
        let views = memory::collect(outputs.iter().map(|string| match string {
            Sequence::Utf8(text) => {
                seqlattice_string { data: text.as_ptr().cast(), length: text.len(), form: SEQLATTICE_STRING_TEXT }
            }
            Sequence::Symbols(symbols) => seqlattice_symbols(symbols.as_ptr(), symbols.len()),
            Sequence::Null | Sequence::Utf16(_) => unreachable!("outputs are UTF-8 or symbols"),
        }))?;
        Ok(Self { views, _storage: outputs })
    }
}

/// Draws `count` outputs independently from p(output | input); the input may be null. A seed gives the same outputs on
/// any machine and with any number of threads, and a larger `count` only adds to them. The model must have an
/// alphabet. Free the result with `edit_outputs_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_model_sample(
    model: *const edit_model,
    input: seqlattice_string,
    count: size_t,
    seed: u64,
    run: *const seqlattice_run_options,
    outputs: *mut *mut edit_outputs,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    let make = || unsafe {
        let (model, input) = (model_at(model)?, input.sequence("input")?);
        edit_outputs::new(execute(run, |execution| model.sample(input, count, seed, execution))?)
    };
    unsafe { guard(error, || new_handle(outputs, "outputs", make)) }
}

/// Finds up to `count` of the likeliest distinct outputs, best first. `log_probs` is NULL or has `count` places, and
/// gets what `edit_model_log_prob` gives for each output found.
///
/// The search keeps the `beam` likeliest prefixes of each length, so it can miss an output whose prefix was not among
/// them. A `beam` of 0 means 64 + 4 * `count`. Free the result with `edit_outputs_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_model_best_outputs(
    model: *const edit_model,
    input: seqlattice_string,
    count: size_t,
    beam: size_t,
    run: *const seqlattice_run_options,
    log_probs: *mut f64,
    outputs: *mut *mut edit_outputs,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    let make = || unsafe {
        let (model, input) = (model_at(model)?, input.sequence("input")?);
        let best = execute(run, |execution| model.best_outputs(input, count, beam, execution))?;
        if !log_probs.is_null() {
            array_mut(log_probs, best.log_probs.len(), "log_probs")?.copy_from_slice(&best.log_probs);
        }
        edit_outputs::new(best.outputs)
    };
    unsafe { guard(error, || new_handle(outputs, "outputs", make)) }
}

/// The strings, and in `*count` how many there are. Text is also NUL-terminated. They live as long as `outputs`. NULL
/// gives NULL and 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_outputs_get(
    outputs: *const edit_outputs,
    count: *mut size_t,
) -> *const seqlattice_string {
    unsafe { lend(outputs.as_ref().map(|outputs| &outputs.views), count) }
}

/// Frees outputs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_outputs_free(outputs: *mut edit_outputs) {
    unsafe { free(outputs) }
}
