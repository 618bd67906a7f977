//! Trainable string edit models and CRF entropy lattices.
//!
//! [`EditModel`] learns p(output string | input string) by EM. [`EntropyLattice`] gives the entropy of a CRF's label
//! sequences, and its gradient. `include/seqlattice.h` offers both to C.

mod chain;
mod crf;
mod edit;
mod error;
mod ffi;
mod format;
#[cfg(feature = "jni")]
mod jni;
mod memory;
mod optimize;
mod order;
mod parallel;
mod search;
mod simd;
mod stop_reason;
mod versioned;

pub use chain::*;
pub use crf::*;
pub use edit::*;
pub use error::{Error, Result};
pub use format::Saved;
pub use parallel::{Execution, Progress, ProgressCallback};
pub use search::*;
pub use simd::SimdLevel;
pub use stop_reason::StopReason;
