//! Linear-chain conditional random fields: features to scores to gradients, and training.
//!
//! A [`CrfStructure`] says what the model is, and [`layout`] finds the cheapest way to compute it. [`features`] turns
//! a [`CrfCorpus`] into scores, the `chain` module turns those into marginals, and [`objective`] into a gradient.

mod corpus;
mod expectation;
mod feature_rows;
mod features;
mod first_order;
pub(crate) mod layout;
mod magnitudes;
mod model;
mod n_best;
pub(crate) mod names;
mod objective;
mod predict;
mod prior;
mod stream;
pub(crate) mod structure;
pub(crate) mod train;
mod weights;
mod workspace;

pub use corpus::{CrfCorpus, CrfSequences, Ids, UNKNOWN_LABEL};
pub use first_order::{CrfSupport, MAX_FIRST_ORDER_LABELS};
pub use model::CrfModel;
pub use n_best::{Labelling, MAX_N_BEST};
pub use objective::{CrfEvaluation, CrfObjective};
pub use predict::CrfPredictions;
pub use prior::Prior;
pub use structure::{CrfArc, CrfStructure, DENSE_SET};
pub use train::{CrfTrainOptions, CrfTrainReport};
