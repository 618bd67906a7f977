//! The context model, whose arcs depend on the last action, on the input around it and on the last symbols written.
//!
//! [`moves`] says what it can do. An E-step makes [`counts`], the M-step turns them into [`parameters`] in two
//! [`tree`]s whose smoothing it has to [`fit`], and [`arcs`] lays those out for the lattice.

pub(crate) mod arcs;
pub(crate) mod counts;
mod fit;
pub(crate) mod moves;
pub(crate) mod numbering;
pub(crate) mod parameters;
pub(crate) mod tree;
