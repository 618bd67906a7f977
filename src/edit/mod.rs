//! The edit model: p(output string | input string), trained by EM.
//!
//! [`lattice`] sums over alignments, [`parameters`] is the M-step, and [`model`] is what callers hold.

mod align;
pub(crate) mod alphabet;
mod arcs;
mod batch;
pub(crate) mod context;
mod corpus;
pub(crate) mod counts;
mod edits;
mod json;
mod lattice;
mod model;
mod nbest;
mod outputs;
pub(crate) mod parameters;
#[cfg(feature = "jni")]
pub(crate) mod parma;
pub(crate) mod pool;
pub(crate) mod profile;
pub(crate) mod sample;
mod score;
mod sequence;
pub(crate) mod snapshot;
pub(crate) mod support;
mod text;
pub(crate) mod train;
mod transducer;

pub use align::{Alignment, MAX_ALIGNMENT_CELLS};
pub use alphabet::{Encoding, MAX_ALPHABET_SIZE, MAX_STRING_LENGTH};
pub use batch::{MAX_CORPUS_PAIRS, MAX_LATTICE_CELLS};
pub use corpus::{EditCorpus, MAX_WEIGHT};
pub use counts::EditCounts;
pub use edits::{EditAction, EditKind, EditRates};
pub use model::{EditModel, EditModelInfo};
pub use nbest::{BestOutputs, MAX_BEST_OUTPUTS};
pub use outputs::Outputs;
pub use sample::MAX_SAMPLES;
pub use sequence::{MAX_TOTAL_SYMBOLS, Sequence, Sequences};
pub use snapshot::{AlphabetOptions, EditModelKind, EditModelOptions};
pub use text::TextForm;
pub use train::{EditTrainOptions, EditTrainReport};
