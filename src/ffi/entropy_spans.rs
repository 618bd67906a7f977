//! Span entropies.

use libc::size_t;

use super::arguments::{free, out, reference, write_optional};
use super::error::{guard, seqlattice_error, seqlattice_status};
use crate::chain::SpanEntropies;

/// Answers questions about spans of one lattice's positions. A span's entropy is that of the joint distribution of
/// its states and the arcs between them. It never changes, so any number of threads may use it.
pub struct entropy_spans(pub(super) SpanEntropies);

/// Gives the entropy of the `length` positions from `start`, in constant time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn entropy_spans_entropy(
    spans: *const entropy_spans,
    start: size_t,
    length: size_t,
    entropy: *mut f64,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    unsafe {
        guard(error, || {
            out(entropy, "entropy")?.write(reference(spans, "spans")?.0.entropy(start, length)?);
            Ok(())
        })
    }
}

/// Finds the first span of `length` positions that has the most entropy. Either output may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn entropy_spans_most_uncertain(
    spans: *const entropy_spans,
    length: size_t,
    start: *mut size_t,
    entropy: *mut f64,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    unsafe {
        guard(error, || {
            let best = reference(spans, "spans")?.0.most_uncertain(length)?;
            write_optional(start, best.0);
            write_optional(entropy, best.1);
            Ok(())
        })
    }
}

/// Frees spans.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn entropy_spans_free(spans: *mut entropy_spans) {
    unsafe { free(spans) }
}
