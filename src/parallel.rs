//! Runs a job's tasks on scoped threads, reports progress, and reduces the results in task order.
//!
//! How a job is cut into tasks never depends on the thread count, so neither do the bits of its result.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{env, thread};

use crate::error::{Error, Result, invalid};
use crate::simd::SimdLevel;

/// Work is counted in units of about a nanosecond. Below this much each, threads cost more to start than they save.
const WORK_PER_THREAD: u64 = 300_000;
const WORK_BETWEEN_REPORTS: u64 = 5_000_000;
/// How often a calling thread with nothing left to do reports on the others.
const IDLE_REPORT_PERIOD: Duration = Duration::from_millis(10);
const THREADS_VARIABLE: &str = "SEQLATTICE_THREADS";

/// What a long call has done so far.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Progress {
    /// The share of the current pass over the data that is done, from 0 to 1.
    pub fraction: f64,
    /// Training steps completed; 0 outside training.
    pub iteration: u32,
    /// Set on the one report that ends each training step: what training maximises. For an edit model that is the
    /// log-likelihood before the step, and for a CRF the objective after it, with the prior and the penalties.
    pub objective: Option<f64>,
    /// Set on the same report when there is dev data: its log-likelihood after that step.
    pub dev_log_likelihood: Option<f64>,
}

/// Called on the calling thread when a pass starts and every few milliseconds after. An error stops the call.
pub type ProgressCallback<'a> = dyn FnMut(&Progress) -> Result<()> + 'a;

/// How to run a long call. The default uses every core on large jobs and the best instruction set.
#[derive(Default)]
pub struct Execution<'a> {
    /// The most threads to use, the caller's included. 0 means `SEQLATTICE_THREADS`, or else one per core.
    pub threads: usize,
    /// The instruction set.
    pub simd: SimdLevel,
    /// Hears of progress, and may return [`Error::Cancelled`].
    pub progress: Option<&'a mut ProgressCallback<'a>>,
}

impl Execution<'_> {
    pub(crate) fn report(&mut self, progress: &Progress) -> Result<()> {
        self.progress.as_mut().map_or(Ok(()), |callback| callback(progress))
    }

    /// Runs `work` on every task. Each thread has a scratch value of its own. The earliest task's error is returned.
    pub(crate) fn for_each<T: Send, W: Default>(
        &mut self,
        tasks: Vec<T>,
        total_work: u64,
        work: impl Fn(&mut W, T, &mut Pulse) -> Result<()> + Sync,
    ) -> Result<()> {
        self.run(tasks, total_work, usize::MAX, &work, &mut |()| ())
    }

    /// As [`Self::for_each`], and hands the results to `reduce` in task order. Few results wait at any time.
    pub(crate) fn map_reduce<T: Send, W: Default, R: Send>(
        &mut self,
        tasks: Vec<T>,
        total_work: u64,
        work: impl Fn(&mut W, T, &mut Pulse) -> Result<R> + Sync,
        mut reduce: impl FnMut(R) + Send,
    ) -> Result<()> {
        self.run(tasks, total_work, 3, &work, &mut reduce)
    }

    /// Runs a job that has only one task, on the calling thread.
    pub(crate) fn alone<R>(&mut self, total_work: u64, work: impl FnOnce(&mut Pulse) -> Result<R>) -> Result<R> {
        self.report(&Progress::default())?;
        let meter = Meter { done: AtomicU64::new(0), total: total_work, stopped: AtomicBool::new(false) };
        let mut report = |progress: &Progress| self.report(progress);
        let mut pulse = Pulse { meter: &meter, unreported: 0, callback: Some(&mut report), failure: None };
        let outcome = work(&mut pulse);
        pulse.failure.map_or(outcome, Err)
    }

    fn run<T: Send, W: Default, R: Send>(
        &mut self,
        tasks: Vec<T>,
        total_work: u64,
        lead_per_thread: usize,
        work: &Work<W, T, R>,
        reduce: &mut (dyn FnMut(R) + Send),
    ) -> Result<()> {
        self.report(&Progress::default())?;
        let threads = self.thread_count(tasks.len(), total_work)?;
        let meter = Meter { done: AtomicU64::new(0), total: total_work, stopped: AtomicBool::new(false) };
        let mut report = |progress: &Progress| self.report(progress);
        let mut pulse = Pulse { meter: &meter, unreported: 0, callback: Some(&mut report), failure: None };
        if threads == 1 {
            let mut scratch = W::default();
            let outcome = tasks.into_iter().try_for_each(|task| work(&mut scratch, task, &mut pulse).map(&mut *reduce));
            return pulse.failure.map_or(outcome, Err);
        }
        let queue = Queue {
            state: Mutex::new(QueueState {
                tasks: tasks.into_iter(),
                started: 0,
                reduced: 0,
                finished: VecDeque::new(),
                reduce,
                failure: None,
            }),
            changed: Condvar::new(),
            lead: lead_per_thread.saturating_mul(threads),
        };
        on_threads(threads, &mut pulse, &|pulse| queue.serve(work, pulse));
        let failure = pulse.failure.or(queue.lock().failure.take());
        failure.map_or(Ok(()), Err)
    }

    fn thread_count(&self, tasks: usize, total_work: u64) -> Result<usize> {
        let useful = tasks.min(usize::try_from(total_work / WORK_PER_THREAD).unwrap_or(usize::MAX));
        if useful <= 1 {
            return Ok(1);
        }
        let allowed = if self.threads > 0 { self.threads } else { default_threads()? };
        Ok(allowed.min(useful))
    }
}

fn default_threads() -> Result<usize> {
    let setting = env::var_os(THREADS_VARIABLE).unwrap_or_default();
    match setting.to_string_lossy().trim() {
        "" | "0" => Ok(thread::available_parallelism().map_or(1, usize::from)),
        text => text.parse().map_err(|_| invalid!("{THREADS_VARIABLE} is {text:?}; it must be a number of threads")),
    }
}

pub(crate) type Work<'a, W, T, R> = dyn Fn(&mut W, T, &mut Pulse) -> Result<R> + Sync + 'a;

struct Meter {
    done: AtomicU64,
    total: u64,
    stopped: AtomicBool,
}

/// Lets a task count its work as it goes, and learn that the job has been stopped.
pub(crate) struct Pulse<'a> {
    meter: &'a Meter,
    unreported: u64,
    /// Only the calling thread has one.
    callback: Option<&'a mut ProgressCallback<'a>>,
    failure: Option<Error>,
}

impl Pulse<'_> {
    /// For work outside any job, which nobody watches or stops.
    pub fn unobserved() -> Self {
        static METER: Meter = Meter { done: AtomicU64::new(0), total: 0, stopped: AtomicBool::new(false) };
        Self { meter: &METER, unreported: 0, callback: None, failure: None }
    }

    #[inline]
    pub fn advance(&mut self, work: usize) -> Result<()> {
        self.unreported += work as u64;
        if self.unreported < WORK_BETWEEN_REPORTS { Ok(()) } else { self.report() }
    }

    #[cold]
    fn report(&mut self) -> Result<()> {
        let work = std::mem::take(&mut self.unreported);
        let done = self.meter.done.fetch_add(work, Relaxed).saturating_add(work);
        if let Some(callback) = self.callback.as_mut().filter(|_| !self.meter.stopped.load(Relaxed)) {
            let fraction = (done as f64 / self.meter.total.max(1) as f64).min(1.0);
            if let Err(error) = callback(&Progress { fraction, ..Progress::default() }) {
                self.failure = Some(error);
                self.meter.stopped.store(true, Relaxed);
            }
        }
        if self.meter.stopped.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }
}

/// Runs `serve` on this thread, and on others that have no callback. Not generic, so that all jobs share one copy.
fn on_threads(threads: usize, pulse: &mut Pulse, serve: &(dyn Fn(&mut Pulse) + Sync)) {
    let meter = pulse.meter;
    thread::scope(|scope| {
        let helper = || serve(&mut Pulse { meter, unreported: 0, callback: None, failure: None });
        // If the system refuses a thread, the others do its share.
        let helpers: Vec<_> =
            (1..threads).map_while(|_| thread::Builder::new().spawn_scoped(scope, helper).ok()).collect();
        serve(pulse);
        // Unlike the end of the scope, a join waits until the thread has left this library, as dlclose needs.
        for helper in helpers {
            helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        }
    });
}

struct Queue<'a, T, R> {
    state: Mutex<QueueState<'a, T, R>>,
    changed: Condvar,
    /// How far tasks may start ahead of the reduction.
    lead: usize,
}

struct QueueState<'a, T, R> {
    tasks: std::vec::IntoIter<T>,
    started: usize,
    reduced: usize,
    /// A place for the result of each task that has started and is not yet reduced.
    finished: VecDeque<Option<Result<R>>>,
    reduce: &'a mut (dyn FnMut(R) + Send),
    failure: Option<Error>,
}

impl<'a, T, R> Queue<'a, T, R> {
    fn lock(&self) -> MutexGuard<'_, QueueState<'a, T, R>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn serve<W: Default>(&self, work: &Work<W, T, R>, pulse: &mut Pulse) {
        let _guard = StopOnPanic(pulse.meter);
        let mut scratch = W::default();
        while let Some((index, task)) = self.next_task(pulse) {
            let result = work(&mut scratch, task, pulse);
            self.finish(index, result, pulse.meter);
        }
    }

    /// The calling thread stays until every task is done, since only it can report and cancel.
    fn next_task(&self, pulse: &mut Pulse) -> Option<(usize, T)> {
        while !pulse.meter.stopped.load(Relaxed) {
            let mut state = self.lock();
            if state.tasks.len() == 0 {
                if pulse.callback.is_none() || state.reduced == state.started {
                    break;
                }
            } else if state.started - state.reduced < self.lead {
                state.started += 1;
                state.finished.push_back(None);
                return Some(state.started - 1).zip(state.tasks.next());
            }
            if self.changed.wait_timeout(state, IDLE_REPORT_PERIOD).is_ok_and(|(_, wait)| wait.timed_out()) {
                pulse.report().ok()?;
            }
        }
        None
    }

    fn finish(&self, index: usize, result: Result<R>, meter: &Meter) {
        let state = &mut *self.lock();
        state.finished[index - state.reduced] = Some(result);
        while let Some(result) = state.finished.front_mut().and_then(Option::take) {
            match result {
                Ok(value) => {
                    (state.reduce)(value);
                    state.finished.pop_front();
                    state.reduced += 1;
                }
                Err(error) => {
                    state.failure = Some(error);
                    meter.stopped.store(true, Relaxed);
                }
            }
        }
        self.changed.notify_all();
    }
}

/// Without this, the other threads would wait for ever on the task that panicked.
struct StopOnPanic<'a>(&'a Meter);

impl Drop for StopOnPanic<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.0.stopped.store(true, Relaxed);
        }
    }
}

/// Cuts `0..count` into ranges of at most `most_items` that stop growing at `enough_work`. Also returns the total work.
pub(crate) fn split_by_work(
    count: usize,
    most_items: usize,
    enough_work: u64,
    mut work_of: impl FnMut(usize) -> u64,
) -> Result<(Vec<std::ops::Range<usize>>, u64)> {
    let (mut ranges, mut total, mut end) = (Vec::new(), 0u64, 0);
    while end < count {
        let (start, mut work) = (end, 0u64);
        let limit = count.min(start.saturating_add(most_items));
        while end < limit && work < enough_work {
            work = work.saturating_add(work_of(end));
            end += 1;
        }
        crate::memory::push(&mut ranges, start..end)?;
        total = total.saturating_add(work);
    }
    Ok((ranges, total))
}

#[cfg(test)]
mod tests {
    use super::*;

    const LARGE: u64 = 1 << 40;

    fn four_threads<'a>() -> Execution<'a> {
        Execution { threads: 4, ..Execution::default() }
    }

    fn nap(task: u64) {
        thread::sleep(Duration::from_micros(task * 7919 % 500));
    }

    #[test]
    fn results_are_reduced_in_task_order() {
        let mut seen = Vec::new();
        let work = |(): &mut (), task: u64, _: &mut Pulse| {
            nap(task);
            Ok(task)
        };
        four_threads().map_reduce((0..200).collect(), LARGE, work, |task| seen.push(task)).unwrap();
        assert_eq!(seen, (0..200).collect::<Vec<_>>());
    }

    #[test]
    fn the_earliest_error_wins() {
        let outcome = four_threads().for_each((0..200).collect(), LARGE, |(): &mut (), task: u64, _| {
            nap(task);
            if task < 50 { Ok(()) } else { Err(invalid!("task {task}")) }
        });
        assert_eq!(outcome.unwrap_err().to_string(), "task 50");
    }

    #[test]
    fn the_callback_stops_tasks_that_would_never_end() {
        let caller = thread::current().id();
        let mut callback = |progress: &Progress| {
            assert_eq!(thread::current().id(), caller);
            if progress.fraction > 0.0 { Err(Error::Aborted) } else { Ok(()) }
        };
        let mut execution = Execution { progress: Some(&mut callback), ..four_threads() };
        let outcome = execution.for_each(vec![(); 3], LARGE, |(): &mut (), (), pulse| {
            loop {
                pulse.advance(1000)?;
            }
        });
        assert!(matches!(outcome, Err(Error::Aborted)));
    }

    #[test]
    #[should_panic(expected = "task 5")]
    fn a_panic_reaches_the_caller_instead_of_hanging_it() {
        let work = |(): &mut (), task: u64, _: &mut Pulse| if task == 5 { panic!("task 5") } else { Ok(()) };
        let _ = four_threads().map_reduce((0..200).collect(), LARGE, work, |()| ());
    }
}
