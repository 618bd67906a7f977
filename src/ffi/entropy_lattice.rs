//! The entropy lattice.

use std::ptr;

use libc::size_t;

use super::arguments::{Extensible, flag, size_through};
use super::buffers::{optional, seqlattice_buffer, seqlattice_index_buffer, seqlattice_values, wanted};
use super::entropy_spans::entropy_spans;
use super::error::{guard, seqlattice_error, seqlattice_status};
use super::run_options::{execute, seqlattice_run_options};
use crate::chain::{EndScores, EntropyArc, EntropyLattice, EntropyResults, EntropyScores, EntropySummary, Topology};
use crate::error::{Result, invalid, require};
use crate::memory;

/// Describes a distribution over paths through states. Zero it, then set `size` and the fields of one form:
///
/// | Form       | Fields                       | Positions    | An item of the sequence is |
/// |------------|------------------------------|--------------|----------------------------|
/// | posteriors | `gammas`, `xis`              | `length + 1` | an arc, as in MALLET       |
/// | arcs       | `arc_scores`                 | `length + 1` | an arc                     |
/// | emissions  | `emissions`, `transitions`   | `length`     | a state                    |
///
/// A path has a state at each position and an arc at each step from one position to the next. Its probability is
/// proportional to exp(the sum of its scores). A score is at most 1e100, and -INFINITY forbids. Tables are row-major.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct entropy_lattice {
    /// The size of this struct.
    pub size: size_t,
    /// The number of items in the sequence. It may be 0.
    pub length: size_t,
    /// The number of states.
    pub state_count: size_t,
    /// The arcs, which may be sparse or parallel. NULL means one for each pair of states, numbered
    /// `source * state_count + target`.
    pub arcs: *const EntropyArc,
    /// How many items `arcs` has.
    pub arc_count: size_t,
    /// Positions by states: log marginals, as from MALLET's `getGammas`.
    pub gammas: seqlattice_values,
    /// Steps by arcs: log marginals, as from MALLET's `getXis`. Its extra last row may be there, and is ignored.
    pub xis: seqlattice_values,
    /// Steps by arcs.
    pub arc_scores: seqlattice_values,
    /// Positions by states.
    pub emissions: seqlattice_values,
    /// By arc, the same at every step. The emissions form needs them even when the length is 0.
    pub transitions: seqlattice_values,
    /// By state, at the first position. Absent means all 0. Not for posteriors.
    pub initial_scores: seqlattice_values,
    /// By state, at the last position. Absent means all 0. Not for posteriors.
    pub final_scores: seqlattice_values,
}

/// What to compute, and the answers. Zero it, then set `size` and a buffer for each result that you want.
///
/// Entropies are in nats and never negative; MALLET's `EntropyLattice` gives minus these. A gradient is that of the
/// entropy with respect to a score, times `gradient_scale`, so a scale of -s gives MALLET's increments for factor s.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct entropy_results {
    /// The size of this struct.
    pub size: size_t,
    /// Always set: the entropy of the whole path.
    pub entropy: f64,
    /// Always set: ln of the sum of exp(score) over paths. 0 for posteriors.
    pub log_z: f64,
    /// Set with `best_states` or `best_arcs`: the log-probability of the best path.
    pub best_log_prob: f64,
    /// Positions by states: the entropy of the path before the position, given the state. 0 if that is impossible.
    pub forward_entropies: seqlattice_buffer,
    /// Positions by states: the same for the path after the position.
    pub backward_entropies: seqlattice_buffer,
    /// Steps by arcs.
    pub arc_gradient: seqlattice_buffer,
    /// By arc: `arc_gradient` summed over the steps, which is the gradient for `transitions`.
    pub transition_gradient: seqlattice_buffer,
    /// Positions by states: the gradient for `emissions`.
    pub state_gradient: seqlattice_buffer,
    /// By state: the gradient for initial scores.
    pub initial_gradient: seqlattice_buffer,
    /// By state: the gradient for final scores.
    pub final_gradient: seqlattice_buffer,
    /// Positions by states: probabilities, not their logs.
    pub state_marginals: seqlattice_buffer,
    /// Steps by arcs: probabilities.
    pub arc_marginals: seqlattice_buffer,
    /// By position: the entropy of the state there.
    pub position_entropies: seqlattice_buffer,
    /// By position: the states of the best path.
    pub best_states: seqlattice_index_buffer,
    /// By step: the arcs of the best path.
    pub best_arcs: seqlattice_index_buffer,
    /// If not 0, a call that succeeds sets `spans`.
    pub want_spans: u8,
    /// A new handle each time. Free it with `entropy_spans_free`.
    pub spans: *mut entropy_spans,
}

unsafe impl Extensible for entropy_lattice {
    const NAME: &'static str = "entropy_lattice";
    const LEAST_SIZE: usize = size_through!(final_scores);

    fn defaults() -> Self {
        unsafe { std::mem::zeroed() }
    }
}

unsafe impl Extensible for entropy_results {
    const NAME: &'static str = "entropy_results";
    const LEAST_SIZE: usize = size_through!(spans);

    fn defaults() -> Self {
        unsafe { std::mem::zeroed() }
    }
}

unsafe fn chain_at<'a>(pointer: *const entropy_lattice) -> Result<EntropyLattice<'a>> {
    require!(!pointer.is_null(), "lattice is NULL");
    let lattice = unsafe { entropy_lattice::read(pointer) }?;
    macro_rules! field {
        ($name:ident) => {
            unsafe { optional(lattice.$name.data, lattice.$name.length, stringify!($name)) }?
        };
    }
    let ends = EndScores { initial_scores: field!(initial_scores), final_scores: field!(final_scores) };
    let scores = match (field!(gammas), field!(xis), field!(arc_scores), field!(emissions), field!(transitions)) {
        (None, None, scores, None, None) => EntropyScores::Arcs { scores: scores.unwrap_or_default(), ends },
        (None, None, None, emissions, transitions) => EntropyScores::Emissions {
            emissions: emissions.unwrap_or_default(),
            transitions: transitions.unwrap_or_default(),
            ends,
        },
        (gammas, xis, None, None, None) if ends.initial_scores.or(ends.final_scores).is_none() => {
            EntropyScores::Posteriors { gammas: gammas.unwrap_or_default(), xis: xis.unwrap_or_default() }
        }
        _ => {
            return Err(invalid!(
                "forms are mixed: set gammas and xis alone, or arc_scores, or emissions and transitions"
            ));
        }
    };
    let arcs = unsafe { optional(lattice.arcs, lattice.arc_count, "arcs") }?;
    Ok(EntropyLattice { length: lattice.length, topology: Topology { states: lattice.state_count, arcs }, scores })
}

unsafe fn outputs_at<'a>(pointer: *const entropy_results) -> Result<EntropyResults<'a>> {
    require!(!pointer.is_null(), "results is NULL");
    let results = unsafe { entropy_results::read(pointer) }?;
    macro_rules! outputs {
        ($($name:ident),+) => {
            EntropyResults {
                $($name: unsafe { wanted(results.$name.data, results.$name.length, stringify!($name)) }?,)+
                spans: flag(results.want_spans),
            }
        };
    }
    Ok(outputs!(
        forward_entropies,
        backward_entropies,
        arc_gradient,
        transition_gradient,
        state_gradient,
        initial_gradient,
        final_gradient,
        state_marginals,
        arc_marginals,
        position_entropies,
        best_states,
        best_arcs
    ))
}

/// Done before anything else can fail, so that clean-up code never sees the handle of an earlier call.
unsafe fn forget_spans(results: *mut entropy_results) -> Result<()> {
    unsafe { entropy_results::size_at(results, "results").map(|_| (*results).spans = ptr::null_mut()) }
}

/// `results` has passed [`outputs_at`], so it has all of the first release's fields.
unsafe fn write_summary(summary: EntropySummary, results: *mut entropy_results) {
    unsafe {
        (*results).entropy = summary.entropy;
        (*results).log_z = summary.log_z;
        (*results).best_log_prob = summary.best_log_prob.unwrap_or(0.0);
        (*results).spans = summary.spans.map_or(ptr::null_mut(), |spans| Box::into_raw(Box::new(entropy_spans(spans))));
    }
}

/// Item `index` of an array of the caller's structs, whose first `size` field gives the stride.
unsafe fn item<T: Extensible>(items: *const T, index: usize, name: &str) -> Result<*mut T> {
    let stride = unsafe { T::size_at(items, name) }?;
    Ok(items.wrapping_byte_add(index * stride).cast_mut())
}

/// Computes a lattice's entropy, and whatever else `results` has a buffer for.
///
/// The entropy alone takes memory that does not grow with the length; anything more takes positions by states.
/// A lattice with no possible path is `SEQLATTICE_NO_PATH`. NaN, +INFINITY, and gammas that are not the sums of the xis
/// that enter them are `SEQLATTICE_INVALID_ARGUMENT`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn entropy_lattice_run(
    lattice: *const entropy_lattice,
    gradient_scale: f64,
    results: *mut entropy_results,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    unsafe {
        guard(error, || {
            forget_spans(results)?;
            write_summary(chain_at(lattice)?.run(gradient_scale, &mut outputs_at(results)?)?, results);
            Ok(())
        })
    }
}

/// Runs `count` lattices on threads, each with the results of the same index. They may differ in every way.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn entropy_lattice_run_batch(
    lattices: *const entropy_lattice,
    count: size_t,
    gradient_scale: f64,
    run: *const seqlattice_run_options,
    results: *mut entropy_results,
    error: *mut *mut seqlattice_error,
) -> seqlattice_status {
    unsafe {
        guard(error, || {
            let (mut chains, mut outputs) = (memory::with_capacity(count)?, memory::with_capacity(count)?);
            (0..count).try_for_each(|index| forget_spans(item(results, index, "results")?))?;
            for index in 0..count {
                let place = |name| move |error: crate::Error| error.within(format_args!("{name}[{index}]"));
                chains.push(chain_at(item(lattices, index, "lattices")?).map_err(place("lattices"))?);
                outputs.push(outputs_at(item(results, index, "results")?).map_err(place("results"))?);
            }
            let summaries =
                execute(run, |execution| EntropyLattice::run_batch(&chains, gradient_scale, &mut outputs, execution))?;
            for (index, summary) in summaries.into_iter().enumerate() {
                write_summary(summary, item(results, index, "results")?);
            }
            Ok(())
        })
    }
}
