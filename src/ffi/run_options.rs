//! Threads, progress and cancellation.

use libc::{c_int, c_void, size_t};

use super::arguments::{Extensible, size_through};
use crate::error::{Error, Result};
use crate::parallel::{Execution, Progress};

/// What a long call has done so far. It is valid only during the callback.
#[repr(C)]
pub struct seqlattice_progress {
    /// The size of this struct.
    pub size: size_t,
    /// The share of the current pass over the data that is done, from 0 to 1.
    pub fraction: f64,
    /// Training steps completed; 0 outside training.
    pub iteration: u32,
    /// 1 on the one report that ends each training step, and 0 on the others.
    pub step_ended: u8,
    /// When a step has ended: what training maximises. For an edit model that is the log-likelihood before the step,
    /// and for a CRF the objective after it, with the prior and the penalties. Otherwise 0.
    pub objective: f64,
    /// When a step has ended and there is dev data: its log-likelihood after the step. Otherwise 0.
    pub dev_log_likelihood: f64,
}

/// Runs on the calling thread: as each pass over the data starts, every few milliseconds during it, and after each
/// training step. Return 0 to go on, or anything else to cancel. It may read any handle. It must not throw, jump out,
/// or free a handle that the call is using.
pub type seqlattice_progress_callback =
    Option<unsafe extern "C" fn(progress: *const seqlattice_progress, user_data: *mut c_void) -> c_int>;

/// How to run a long call.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct seqlattice_run_options {
    /// The size of this struct.
    pub size: size_t,
    /// The most threads to use, the caller's included. 0, the default, means the environment variable
    /// `SEQLATTICE_THREADS`, or else one per core. Small jobs use one. Results do not depend on it.
    pub threads: u32,
    /// May be NULL, the default.
    pub progress: seqlattice_progress_callback,
    /// Passed to `progress`.
    pub user_data: *mut c_void,
}

unsafe impl Extensible for seqlattice_run_options {
    const NAME: &'static str = "seqlattice_run_options";
    const LEAST_SIZE: usize = size_through!(user_data);

    fn defaults() -> Self {
        Self { size: size_of::<Self>(), threads: 0, progress: None, user_data: std::ptr::null_mut() }
    }
}

/// Sets the defaults. `size` is `sizeof *options`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn seqlattice_run_options_init(options: *mut seqlattice_run_options, size: size_t) {
    unsafe { seqlattice_run_options::defaults().write(options, size) }
}

pub(super) unsafe fn execute<T>(
    run: *const seqlattice_run_options,
    job: impl FnOnce(&mut Execution) -> Result<T>,
) -> Result<T> {
    let options = unsafe { seqlattice_run_options::read(run) }?;
    let mut relay = |progress: &Progress| {
        let progress = seqlattice_progress {
            size: size_of::<seqlattice_progress>(),
            fraction: progress.fraction,
            iteration: progress.iteration,
            step_ended: progress.objective.is_some().into(),
            objective: progress.objective.unwrap_or(0.0),
            dev_log_likelihood: progress.dev_log_likelihood.unwrap_or(0.0),
        };
        let cancelled = options.progress.is_some_and(|callback| unsafe { callback(&progress, options.user_data) } != 0);
        if cancelled { Err(Error::Cancelled) } else { Ok(()) }
    };
    job(&mut Execution { threads: options.threads as usize, progress: Some(&mut relay), ..Execution::default() })
}
