//! The entry points that `org.seqlattice` calls. Each copies its arguments, calls the safe core and copies the results.
//!
//! Arrays are copied rather than pinned, since a pinned array would stall the collector for the whole of a long call.
//! Java checks for null, and keeps a handle from being freed while a call uses it.

#![allow(unsafe_code)]

mod arrays;
mod call;
mod crf_model;
mod crf_training;
mod edit_explain;
mod edit_generate;
mod edit_index;
mod edit_model;
mod edit_training;
mod entropy_lattice;
mod external;
mod handle;
mod heap;
mod objects;
mod parma_tables;
mod saved;
mod sequences;
