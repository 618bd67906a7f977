//! The candidate index: exact top-k search under an edit model.
//!
//! [`walk`] goes down a [`trie`] of the [`candidates`], and leaves out each branch that [`bounds`] shows cannot reach
//! the [`ranking`]. What is left is scored by the model's own lattice. For a context model, the [`sieve`] and its
//! [`ceiling`] take the place of the walk and its bounds.

mod background;
mod bounds;
mod candidates;
mod ceiling;
mod halves;
mod index;
mod level;
mod precision;
mod ranking;
mod sieve;
mod trie;
mod walk;

pub use candidates::MAX_CANDIDATES;
pub use index::{EditIndex, SearchOptions};
pub use ranking::Hit;
