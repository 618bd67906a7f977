//! Edit models: making, scoring and saving.

use libc::{c_char, c_void, size_t};

use super::arguments::{Extensible, array_mut, flag, free, new_handle, out, path, reference, size_through, text};
use super::bytes::{self, seqlattice_bytes};
use super::error::{guard, seqlattice_error, seqlattice_status};
use super::run_options::{execute, seqlattice_run_options};
use super::string::{Strings, seqlattice_string};
use crate::edit::{AlphabetOptions, EditModel, EditModelKind, EditModelOptions, Encoding, TextForm};
use crate::error::{Result, invalid, require};
use crate::format::Saved;

/// A trainable model of p(output string | input string).
///
/// Any number of threads may use one model, also while it is trained. An update commits whole or not at all, updates
/// take turns, and each call sees one version.
pub struct edit_model(pub(super) EditModel);

/// Which model `edit_model_new` builds.
pub type edit_model_kind = u32;
/// The model of Parma's `BackoffConditionalEditModel`.
pub const EDIT_MODEL_BACKOFF: edit_model_kind = 0;
/// That class's baseline. It starts almost always editing and ignores `smoothing`, which is 1e10 for it, so it learns
/// how often to edit but next to nothing about particular symbols.
pub const EDIT_MODEL_BASELINE: edit_model_kind = 1;
/// Edits depend on the last action, the neighbouring input symbols and the last symbols written. It makes far fewer
/// errors where spelling follows rules, at a few times the cost. It fits its own smoothing, and tells the null input
/// from an empty one. The calls that list edits give its averages over contexts.
pub const EDIT_MODEL_CONTEXT: edit_model_kind = 2;

/// How to build a model. It reads text unless the alphabet sizes are set.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct edit_model_options {
    /// The size of this struct.
    pub size: size_t,
    /// Default `EDIT_MODEL_BACKOFF`.
    pub kind: edit_model_kind,
    /// For a symbol model: input symbols are below this. Default 0, for text.
    pub input_size: u32,
    /// For a symbol model: output symbols are below this. If `input_size` is larger, the symbols in between may be
    /// outputs too, but only a copy can write them. Default 0, for text.
    pub output_size: u32,
    /// For a symbol model: if not 0, larger symbols are not refused. They are scored as unseen, and training adds
    /// them to the alphabet, as it always does for text. A symbol past both sizes makes them equal. Default 0.
    pub grows: u8,
    /// For text: if not 0, normalise to NFC. Default 1.
    pub normalize: u8,
    /// For text: if not 0, apply full Unicode case folding. Default 0.
    pub fold_case: u8,
    /// How many observations each backoff distribution is worth, from 1e-30 to 1e30. A context model fits its own, and
    /// uses this only for the averages that it lists. Default 3.
    pub smoothing: f64,
    /// For text: characters that the alphabet starts with, as NUL-terminated UTF-8. Default NULL, for none.
    pub characters: *const c_char,
}

unsafe impl Extensible for edit_model_options {
    const NAME: &'static str = "edit_model_options";
    const LEAST_SIZE: usize = size_through!(characters);

    fn defaults() -> Self {
        let form = TextForm::default();
        Self {
            size: size_of::<Self>(),
            kind: EDIT_MODEL_BACKOFF,
            input_size: 0,
            output_size: 0,
            grows: 0,
            normalize: form.normalize.into(),
            fold_case: form.fold_case.into(),
            smoothing: EditModelOptions::default().smoothing,
            characters: std::ptr::null(),
        }
    }
}

impl edit_model_options {
    unsafe fn checked<'a>(self) -> Result<EditModelOptions<'a>> {
        let kind = match self.kind {
            EDIT_MODEL_BACKOFF => EditModelKind::Backoff,
            EDIT_MODEL_BASELINE => EditModelKind::Baseline,
            EDIT_MODEL_CONTEXT => EditModelKind::Context,
            kind => return Err(invalid!("kind is {kind}, which is not an edit_model_kind")),
        };
        let alphabet = if self.input_size == 0 && self.output_size == 0 {
            let characters =
                if self.characters.is_null() { "" } else { unsafe { text(self.characters, "characters") }? };
            AlphabetOptions::Text {
                form: TextForm { normalize: flag(self.normalize), fold_case: flag(self.fold_case) },
                characters,
            }
        } else {
            require!(
                !flag(self.fold_case) && self.characters.is_null(),
                "fold_case and characters are for text, but alphabet sizes make a symbol model"
            );
            AlphabetOptions::Symbols {
                input_size: self.input_size,
                output_size: self.output_size,
                grows: flag(self.grows),
            }
        };
        Ok(EditModelOptions { kind, alphabet, smoothing: self.smoothing })
    }
}

/// What a model reads, and how it smooths.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct edit_model_info {
    /// The size of this struct. The caller sets it.
    pub size: size_t,
    /// Its kind. A backoff model with the baseline's smoothing counts as the baseline, which only starts elsewhere.
    pub kind: edit_model_kind,
    /// The size of the input alphabet now.
    pub input_size: u32,
    /// The size of the output alphabet now.
    pub output_size: u32,
    /// 1 for a text model, 0 for a symbol model.
    pub reads_text: u8,
    /// 1 if training can add to the alphabet.
    pub grows: u8,
    /// 1 if text is normalised to NFC.
    pub normalize: u8,
    /// 1 if text is case-folded.
    pub fold_case: u8,
    /// The smoothing strength.
    pub smoothing: f64,
}

unsafe impl Extensible for edit_model_info {
    const NAME: &'static str = "edit_model_info";
    const LEAST_SIZE: usize = size_through!(smoothing);

    fn defaults() -> Self {
        Self::default()
    }
}

pub(super) unsafe fn model_at<'a>(model: *const edit_model) -> Result<&'a EditModel> {
    unsafe { reference(model, "model") }.map(|model| &model.0)
}

/// Sets the defaults. `size` is `sizeof *options`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_model_options_init(options: *mut edit_model_options, size: size_t) {
    unsafe { edit_model_options::defaults().write(options, size) }
}

/// Makes an untrained model. Free it with `edit_model_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_model_new(
    options: *const edit_model_options,
    model: *mut *mut edit_model,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    unsafe {
        guard(error, || {
            new_handle(model, "model", || {
                EditModel::new(&edit_model_options::read(options)?.checked()?).map(edit_model)
            })
        })
    }
}

/// Makes a model that starts as `model` is now, and is trained apart from it. It costs next to nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_model_copy(
    model: *const edit_model,
    copy: *mut *mut edit_model,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    unsafe { guard(error, || new_handle(copy, "copy", || Ok(edit_model(model_at(model)?.clone())))) }
}

/// Frees a model. Its corpora and counts stay valid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_model_free(model: *mut edit_model) {
    unsafe { free(model) }
}

/// Describes a model as it is now.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_model_get_info(
    model: *const edit_model,
    info: *mut edit_model_info,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    unsafe {
        guard(error, || {
            let (found, size) = (model_at(model)?.info(), edit_model_info::size_at(info, "info")?);
            let form = if let Encoding::Text(form) = found.encoding { Some(form) } else { None };
            let described = edit_model_info {
                size,
                input_size: found.input_size,
                output_size: found.output_size,
                reads_text: form.is_some().into(),
                grows: found.grows.into(),
                normalize: form.is_some_and(|form| form.normalize).into(),
                fold_case: form.is_some_and(|form| form.fold_case).into(),
                kind: match found.kind {
                    EditModelKind::Backoff => EDIT_MODEL_BACKOFF,
                    EditModelKind::Baseline => EDIT_MODEL_BASELINE,
                    EditModelKind::Context => EDIT_MODEL_CONTEXT,
                },
                smoothing: found.smoothing,
            };
            described.write(info, size);
            Ok(())
        })
    }
}

/// Gives ln p(output | input), at any length, in memory linear in the strings. It is finite unless the output has a
/// symbol that only a copy can write and the input cannot supply; then it is minus infinity.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_model_log_prob(
    model: *const edit_model,
    input: seqlattice_string,
    output: seqlattice_string,
    log_prob: *mut f64,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    unsafe {
        guard(error, || {
            out(log_prob, "log_prob")?
                .write(model_at(model)?.log_prob(input.sequence("input")?, output.sequence("output")?)?);
            Ok(())
        })
    }
}

/// Gives p(output | input). It rounds to 0 for long pairs, so rank by `edit_model_log_prob`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_model_prob(
    model: *const edit_model,
    input: seqlattice_string,
    output: seqlattice_string,
    prob: *mut f64,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    unsafe {
        guard(error, || {
            out(prob, "prob")?.write(model_at(model)?.prob(input.sequence("input")?, output.sequence("output")?)?);
            Ok(())
        })
    }
}

/// Sets `log_probs[k]` to ln p(outputs[k] | inputs[k]). All three arrays have `count` items. The scores are those of
/// `edit_model_log_prob`, several times sooner.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_model_log_prob_batch(
    model: *const edit_model,
    inputs: *const seqlattice_string,
    outputs: *const seqlattice_string,
    count: size_t,
    run: *const seqlattice_run_options,
    log_probs: *mut f64,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    unsafe {
        guard(error, || {
            let (inputs, outputs) = (Strings::new(inputs, count, "inputs")?, Strings::new(outputs, count, "outputs")?);
            let scores = array_mut(log_probs, count, "log_probs")?;
            execute(run, |execution| model_at(model)?.log_prob_batch(&inputs, &outputs, scores, execution))
        })
    }
}

/// Sets `log_probs[i * output_count + j]` to ln p(outputs[j] | inputs[i]). `log_prob_count` must be
/// `input_count * output_count`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_model_log_prob_matrix(
    model: *const edit_model,
    inputs: *const seqlattice_string,
    input_count: size_t,
    outputs: *const seqlattice_string,
    output_count: size_t,
    run: *const seqlattice_run_options,
    log_probs: *mut f64,
    log_prob_count: size_t,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    unsafe {
        guard(error, || {
            let inputs = Strings::new(inputs, input_count, "inputs")?;
            let outputs = Strings::new(outputs, output_count, "outputs")?;
            let scores = array_mut(log_probs, log_prob_count, "log_probs")?;
            execute(run, |execution| model_at(model)?.log_prob_matrix(&inputs, &outputs, scores, execution))
        })
    }
}

/// Writes a model, with its alphabet and text options, to a file. Any old file is replaced atomically.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_model_save(
    model: *const edit_model,
    file: *const c_char,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    unsafe { guard(error, || model_at(model)?.save(path(file)?)) }
}

/// Reads a model from a file. Free it with `edit_model_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_model_load(
    file: *const c_char,
    model: *mut *mut edit_model,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    unsafe { guard(error, || new_handle(model, "model", || bytes::load(file).map(edit_model))) }
}

/// Gives the bytes that `edit_model_save` would write. Free them with `seqlattice_bytes_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_model_to_bytes(
    model: *const edit_model,
    bytes: *mut *mut seqlattice_bytes,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    unsafe { guard(error, || bytes::to_bytes(model_at(model), bytes)) }
}

/// Reads a model from bytes. Free it with `edit_model_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn edit_model_from_bytes(
    data: *const c_void,
    length: size_t,
    model: *mut *mut edit_model,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    unsafe { guard(error, || new_handle(model, "model", || bytes::from_bytes(data, length).map(edit_model))) }
}
