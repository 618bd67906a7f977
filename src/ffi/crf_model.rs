//! CRFs: making them, their parameters, and saving them.

use std::ptr;

use libc::{c_char, c_void, size_t};

use super::arguments::{Extensible, array, array_mut, flag, free, new_handle, path, reference, size_through, text};
use super::bytes::{self, seqlattice_bytes};
use super::crf_corpus::{crf_sequences, names, sum, with_sequences};
use super::error::{guard, seqlattice_error, seqlattice_status};
use crate::crf::names::Names;
use crate::crf::structure::MAX_COUNT;
use crate::crf::{CrfArc, CrfModel, CrfStructure, CrfSupport, DENSE_SET, UNKNOWN_LABEL};
use crate::error::{Result, invalid, require};
use crate::format::Saved;
use crate::memory;

/// A linear-chain conditional random field. Its structure and names are fixed; its parameters change.
///
/// Any number of threads may use one model. An update commits whole or not at all, and each call sees one version.
pub struct crf_model(CrfModel);

pub(super) unsafe fn model_at<'a>(model: *const crf_model) -> Result<&'a CrfModel> {
    unsafe { reference(model, "model") }.map(|model| &model.0)
}

/// Which weights a first-order model has.
pub type crf_support = u32;
/// A weight for each feature and label that are seen together.
pub const CRF_SUPPORT_SEEN: crf_support = 0;
/// A weight for every label with every feature that is seen. It is larger and slower, and often a little more accurate.
pub const CRF_SUPPORT_ALL: crf_support = 1;

/// As the size of a weight set: it has a weight for every feature, and lists none.
pub const CRF_DENSE_SET: u32 = 0xffff_ffff;
const _: () = assert!(CRF_DENSE_SET == DENSE_SET && size_of::<crf_arc>() == size_of::<CrfArc>());

/// An arc that a token may take.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct crf_arc {
    /// The state before the token.
    pub source: u32,
    /// The state after it.
    pub target: u32,
    /// The label that the token then has.
    pub label: u32,
}

/// States, labelled arcs and weight sets, which can describe any MALLET CRF. Start from all zeros, and set `size`.
///
/// An arc's score sums, over its sets, the set's bias and the dot product of its weights with the token's features.
/// A path's score adds the initial weight of its first state and the final weight of its last. Parameters are in
/// MALLET's order: each state's initial and final weight, then each set's bias and weights.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct crf_structure {
    /// The size of this struct.
    pub size: size_t,
    /// From 1 to 2^20.
    pub state_count: u32,
    /// From 1 to 2^20.
    pub label_count: u32,
    /// One more than the largest feature. Only those that have a weight take memory, so numbers may be hashes.
    pub feature_count: u32,
    /// From 1 to 2^28.
    pub arc_count: size_t,
    /// The arcs, which may be sparse or parallel.
    pub arcs: *const crf_arc,
    /// For each arc, how many weight sets it has.
    pub arc_set_counts: *const u32,
    /// Those sets, one arc after another. Any arcs may share a set.
    pub arc_sets: *const u32,
    /// The number of weight sets.
    pub set_count: size_t,
    /// For each set, how many features it has a weight for, or `CRF_DENSE_SET`.
    pub set_sizes: *const u32,
    /// Those features, one set after another, and increasing within each.
    pub set_features: *const u32,
    /// NULL, or a distinct name for each feature.
    pub feature_names: *const *const c_char,
    /// NULL, or a distinct name for each label.
    pub label_names: *const *const c_char,
}

unsafe impl Extensible for crf_structure {
    const NAME: &'static str = "crf_structure";
    const LEAST_SIZE: usize = size_through!(label_names);

    fn defaults() -> Self {
        unsafe { std::mem::zeroed() }
    }
}

/// Makes an untrained model with the labels and features of labelled sequences. Names are numbered in order of
/// appearance, and there may be 2,000 labels. Free the model with `crf_model_free`.
///
/// State k is label k, and one more state starts every path. Set k has label k's bias and weights; then each arc has a
/// set with a bias alone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crf_model_new_first_order(
    sequences: *const crf_sequences,
    support: crf_support,
    model: *mut *mut crf_model,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    let make = || {
        let support = match support {
            CRF_SUPPORT_SEEN => CrfSupport::Seen,
            CRF_SUPPORT_ALL => CrfSupport::All,
            _ => return Err(invalid!("support is {support}; it must be CRF_SUPPORT_SEEN or CRF_SUPPORT_ALL")),
        };
        unsafe { with_sequences(sequences, |data| CrfModel::first_order(data, support)) }.map(crf_model)
    };
    unsafe { guard(error, || new_handle(model, "model", make)) }
}

/// Makes a model of any structure, with every parameter 0. Free it with `crf_model_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crf_model_new(
    structure: *const crf_structure,
    model: *mut *mut crf_model,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    let make = || unsafe {
        crf_structure::size_at(structure, "structure")?;
        let given = crf_structure::read(structure)?;
        let arc_set_counts = array(given.arc_set_counts, given.arc_count, "arc_set_counts")?;
        let set_sizes = array(given.set_sizes, given.set_count, "set_sizes")?;
        let listed = sum(set_sizes.iter().copied().filter(|&size| size != DENSE_SET));
        let structure = CrfStructure {
            state_count: given.state_count,
            label_count: given.label_count,
            feature_count: given.feature_count,
            arcs: memory::copied(array(given.arcs.cast(), given.arc_count, "arcs")?)?,
            arc_set_counts: memory::copied(arc_set_counts)?,
            arc_sets: memory::copied(array(given.arc_sets, sum(arc_set_counts.iter().copied()), "arc_sets")?)?,
            set_sizes: memory::copied(set_sizes)?,
            set_features: memory::copied(array(given.set_features, listed, "set_features")?)?,
        };
        // A count past the limit is refused before the names are read.
        let named = |pointer: *const *const c_char, count: u32, name| {
            require!(
                pointer.is_null() || count as usize <= MAX_COUNT,
                "there are {count} {name}; the limit is {MAX_COUNT}"
            );
            names(pointer, count as usize, name, false)
        };
        let features = named(given.feature_names, given.feature_count, "feature_names")?;
        let labels = named(given.label_names, given.label_count, "label_names")?;
        CrfModel::new(structure, features.as_deref(), labels.as_deref()).map(crf_model)
    };
    unsafe { guard(error, || new_handle(model, "model", make)) }
}

/// Makes a copy that is trained apart from then on. It costs almost nothing. Free it with `crf_model_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crf_model_copy(
    model: *const crf_model,
    copy: *mut *mut crf_model,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    unsafe { guard(error, || new_handle(copy, "copy", || model_at(model).cloned().map(crf_model))) }
}

/// Frees a model. Its corpora stay valid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crf_model_free(model: *mut crf_model) {
    unsafe { free(model) }
}

/// Fills a struct whose `size` is set. The arrays live as long as the model. The names are left NULL; ask for them
/// with `crf_model_label_name` and `crf_model_feature_name`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crf_model_get_structure(
    model: *const crf_model,
    structure: *mut crf_structure,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    unsafe {
        guard(error, || {
            let (size, own) = (crf_structure::size_at(structure, "structure")?, model_at(model)?.structure());
            let filled = crf_structure {
                state_count: own.state_count,
                label_count: own.label_count,
                feature_count: own.feature_count,
                arc_count: own.arcs.len(),
                arcs: own.arcs.as_ptr().cast(),
                arc_set_counts: own.arc_set_counts.as_ptr(),
                arc_sets: own.arc_sets.as_ptr(),
                set_count: own.set_sizes.len(),
                set_sizes: own.set_sizes.as_ptr(),
                set_features: own.set_features.as_ptr(),
                ..crf_structure::defaults()
            };
            filled.write(structure, size);
            Ok(())
        })
    }
}

fn name_in(names: Option<&Names>, number: u32) -> *const c_char {
    names.and_then(|names| names.terminated(number as usize)).map_or(ptr::null(), |name| name.as_ptr().cast())
}

/// A label's name, which lives as long as the model. NULL if there is no such label, or labels have no names.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crf_model_label_name(model: *const crf_model, label: u32) -> *const c_char {
    name_in(unsafe { model.as_ref() }.and_then(|model| model.0.layout().label_names.as_ref()), label)
}

/// The same for a feature.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crf_model_feature_name(model: *const crf_model, feature: u32) -> *const c_char {
    name_in(unsafe { model.as_ref() }.and_then(|model| model.0.layout().feature_names.as_ref()), feature)
}

/// The number of the label with this name, or `CRF_UNKNOWN_LABEL` if there is none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crf_model_find_label(model: *const crf_model, name: *const c_char) -> u32 {
    let found = || unsafe { model.as_ref()?.0.find_label(text(name, "name").ok()?) };
    found().unwrap_or(UNKNOWN_LABEL)
}

/// The number of labels. NULL gives 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crf_model_label_count(model: *const crf_model) -> size_t {
    unsafe { model.as_ref() }.map_or(0, |model| model.0.structure().label_count as usize)
}

/// The number of parameters. NULL gives 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crf_model_parameter_count(model: *const crf_model) -> size_t {
    unsafe { model.as_ref() }.map_or(0, |model| model.0.version().parameters.len())
}

/// Copies out the parameters. `length` must be their number.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crf_model_get_parameters(
    model: *const crf_model,
    parameters: *mut f64,
    length: size_t,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    unsafe {
        guard(error, || {
            let own = &model_at(model)?.version().parameters;
            require!(length == own.len(), "length is {length}; the model has {} parameters", own.len());
            array_mut(parameters, length, "parameters").map(|parameters| parameters.copy_from_slice(own))
        })
    }
}

/// Replaces the parameters. Each is at most 1e100 in magnitude, or minus infinity, which forbids and stays so.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crf_model_set_parameters(
    model: *mut crf_model,
    parameters: *const f64,
    length: size_t,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    unsafe { guard(error, || model_at(model)?.set_parameters(array(parameters, length, "parameters")?)) }
}

/// Takes 0 or 1 for each weight set. A frozen set's gradient is 0, and training leaves it as it is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crf_model_set_frozen(
    model: *mut crf_model,
    frozen: *const u8,
    set_count: size_t,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    let flags = || memory::collect(unsafe { array(frozen, set_count, "frozen") }?.iter().copied().map(flag));
    unsafe { guard(error, || model_at(model)?.set_frozen(&flags()?)) }
}

/// Writes the model and its names to a file, replacing any old one atomically: a failure leaves the old file whole.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crf_model_save(
    model: *const crf_model,
    file: *const c_char,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    unsafe { guard(error, || model_at(model)?.save(path(file)?)) }
}

/// Reads a model from a file. Free it with `crf_model_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crf_model_load(
    file: *const c_char,
    model: *mut *mut crf_model,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    unsafe { guard(error, || new_handle(model, "model", || bytes::load(file).map(crf_model))) }
}

/// Gives the bytes that `crf_model_save` would write. Free them with `seqlattice_bytes_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crf_model_to_bytes(
    model: *const crf_model,
    bytes: *mut *mut seqlattice_bytes,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    unsafe { guard(error, || bytes::to_bytes(model_at(model), bytes)) }
}

/// Reads a model from bytes. Free it with `crf_model_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crf_model_from_bytes(
    data: *const c_void,
    length: size_t,
    model: *mut *mut crf_model,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    unsafe { guard(error, || new_handle(model, "model", || bytes::from_bytes(data, length).map(crf_model))) }
}
