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
    turns: Mutex<Turns>,
    turn_ended: Condvar,
}

#[derive(Debug, Default)]
struct Turns {
    updater: Option<ThreadId>,
    /// Waking nobody would still be a system call, which is a fifth of a small update.
    waiting: usize,
}

impl<T> Versioned<T> {
    pub fn new(value: Arc<T>) -> Self {
        Self { current: ArcSwap::new(value), turns: Mutex::default(), turn_ended: Condvar::new() }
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
        loop {
            let mut turns = self.turns();
            require!(turns.updater != me, "a model cannot be updated from the progress callback of its own update");
            turns.waiting += 1;
            if turns.updater.is_some() {
                let waited = self.turn_ended.wait_timeout_while(turns, PATIENCE, |turns| turns.updater.is_some());
                turns = waited.unwrap_or_else(PoisonError::into_inner).0;
            }
            turns.waiting -= 1;
            if turns.updater.is_none() {
                turns.updater = me;
                return Ok(Turn(self));
            }
            drop(turns);
            execution.report(&Progress::default())?;
        }
    }

    fn turns(&self) -> MutexGuard<'_, Turns> {
        self.turns.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Turn<'a, T>(&'a Versioned<T>);

impl<T> Drop for Turn<'_, T> {
    fn drop(&mut self) {
        let mut turns = self.0.turns();
        turns.updater = None;
        if turns.waiting > 0 {
            self.0.turn_ended.notify_one();
        }
    }
}
