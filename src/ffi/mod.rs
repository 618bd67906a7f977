//! The C API. Each function checks its pointers, calls the safe core and writes the results.
//!
//! Doc comments here become `include/seqlattice.h`, so they are written for a C reader, and the safety contract that
//! every function shares stands once, at the top of that header.

#![allow(unsafe_code, non_camel_case_types)]

mod arguments;
mod buffers;
mod bytes;
mod crf_corpus;
mod crf_model;
mod crf_prediction;
mod crf_training;
mod edit_corpus;
mod edit_counts;
mod edit_explain;
mod edit_generate;
mod edit_index;
mod edit_model;
mod edit_training;
mod entropy_lattice;
mod entropy_spans;
mod error;
mod run_options;
mod stop_reason;
mod string;

use libc::c_char;

/// The library's version, such as "0.1.0". The string is static.
#[unsafe(no_mangle)]
pub extern "C" fn seqlattice_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
