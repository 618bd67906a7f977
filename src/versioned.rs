//! A value that many threads read while one at a time replaces it.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};
use std::time::Duration;

use arc_swap::{ArcSwap, Guard};

use crate::error::{Result, require};
use crate::parallel::{Execution, Progress};

/// How long an update waits for its turn before it asks its callback whether to go on.
const PATIENCE: Duration = Duration::from_millis(20);

/// Readers never wait, and see one whole version. Updates take turns, so none is lost.
#[derive(Debug)]
pub(crate) struct Versioned<T> {
    current: ArcSwap<T>,
    updater: Mutex<Option<ThreadId>>,
    turn_ended: Condvar,
}

impl<T> Versioned<T> {
    pub fn new(value: Arc<T>) -> Self {
        Self { current: ArcSwap::new(value), updater: Mutex::new(None), turn_ended: Condvar::new() }
    }

    #[inline]
    pub fn read(&self) -> Guard<Arc<T>> {
        self.current.load()
    }

    /// Stores the version that `change` returns, if it returns one.
    pub fn update<R>(
        &self,
        execution: &mut Execution,
        change: impl FnOnce(Arc<T>, &mut Execution) -> Result<(Option<Arc<T>>, R)>,
    ) -> Result<R> {
        let _turn = self.take_turn(execution)?;
        let (next, result) = change(self.current.load_full(), execution)?;
        if let Some(next) = next {
            self.current.store(next);
        }
        Ok(result)
    }

    fn take_turn(&self, execution: &mut Execution) -> Result<Turn<'_, T>> {
        let me = Some(thread::current().id());
        require!(*self.updater() != me, "a model cannot be updated from the progress callback of its own update");
        loop {
            let waited = self.turn_ended.wait_timeout_while(self.updater(), PATIENCE, |updater| updater.is_some());
            let (mut updater, _) = waited.unwrap_or_else(PoisonError::into_inner);
            if updater.is_none() {
                *updater = me;
                return Ok(Turn(self));
            }
            drop(updater);
            execution.report(&Progress::default())?;
        }
    }

    fn updater(&self) -> MutexGuard<'_, Option<ThreadId>> {
        self.updater.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Turn<'a, T>(&'a Versioned<T>);

impl<T> Drop for Turn<'_, T> {
    fn drop(&mut self) {
        *self.0.updater() = None;
        self.0.turn_ended.notify_one();
    }
}
