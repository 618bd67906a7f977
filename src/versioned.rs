//! A value that many threads read while one at a time replaces it.

use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, ThreadId};

use arc_swap::{ArcSwap, Guard};

use crate::error::{Result, require};

/// Readers never wait, and see one whole version. Updates take turns, so none is lost.
#[derive(Debug)]
pub(crate) struct Versioned<T> {
    current: ArcSwap<T>,
    turn: Mutex<()>,
    updater: Mutex<Option<ThreadId>>,
}

impl<T> Versioned<T> {
    pub fn new(value: Arc<T>) -> Self {
        Self { current: ArcSwap::new(value), turn: Mutex::new(()), updater: Mutex::new(None) }
    }

    #[inline]
    pub fn read(&self) -> Guard<Arc<T>> {
        self.current.load()
    }

    /// Stores the version that `change` returns, if it returns one.
    pub fn update<R>(&self, change: impl FnOnce(Arc<T>) -> Result<(Option<Arc<T>>, R)>) -> Result<R> {
        let me = Some(thread::current().id());
        require!(*self.updater() != me, "a model cannot be updated from the progress callback of its own update");
        let _turn = self.turn.lock().unwrap_or_else(PoisonError::into_inner);
        *self.updater() = me;
        let _leave = Leave(self);
        let (next, result) = change(self.current.load_full())?;
        if let Some(next) = next {
            self.current.store(next);
        }
        Ok(result)
    }

    fn updater(&self) -> std::sync::MutexGuard<'_, Option<ThreadId>> {
        self.updater.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Leave<'a, T>(&'a Versioned<T>);

impl<T> Drop for Leave<'_, T> {
    fn drop(&mut self) {
        *self.0.updater() = None;
    }
}
