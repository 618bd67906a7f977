//! The context model, whose arcs depend on the last action, on the input around it and on the last symbols written.
//!
//! [`moves`] says what it can do. An E-step makes [`counts`], from which the M-step will [`estimate`] the
//! [`parameters`], with [`smoothing`] that it fits. [`arcs`] lays those out for the lattice.

pub(crate) mod arcs;
pub(crate) mod counts;
mod estimate;
pub(crate) mod filter;
pub(crate) mod moves;
pub(crate) mod numbering;
pub(crate) mod parameters;
pub(crate) mod places;
pub(crate) mod smoothing;
mod table;
pub(crate) mod trie;
mod writer;
