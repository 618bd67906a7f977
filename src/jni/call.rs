//! What every entry point shares: its declaration, its exceptions, and progress.

use std::panic::{AssertUnwindSafe, catch_unwind};

use jni_sys::{jint, jvalue};

use super::objects::{Env, JObject, call, check, found, raw};
use crate::error::{Error, Result};
use crate::parallel::{Execution, Progress};

/// Declares the static native methods of a class in `org.seqlattice`. A body has its `Env` and returns a [`Result`].
macro_rules! natives {
    ($class:ident: $(fn $name:ident($env:ident $(, $argument:ident: $type:ty)* $(,)?) -> $result:ty $body:block)+) => {$(
        const _: () = {
            #[unsafe(export_name = concat!("Java_org_seqlattice_", stringify!($class), "_", stringify!($name)))]
            extern "system" fn entry(
                env: $crate::jni::objects::Env,
                _class: $crate::jni::objects::JObject,
                $($argument: $type),*
            ) -> $result {
                $crate::jni::call::guard(env, |$env| $body)
            }
        };
    )+};
}

pub(super) use natives;

/// Runs an entry point's body, and turns its error or panic into an exception.
#[inline(always)]
pub(super) fn guard<T: Default>(env: Env, body: impl FnOnce(Env) -> Result<T>) -> T {
    let outcome = catch_unwind(AssertUnwindSafe(|| body(env))).unwrap_or_else(|panic| Err(Error::from_panic(&*panic)));
    outcome.map_err(|error| throw(env, error)).unwrap_or_default()
}

/// An exception that is already pending, such as a callback's, is the real cause and stays.
#[cold]
#[inline(never)]
fn throw(env: Env, error: Error) {
    let class = match error {
        Error::InvalidArgument(_) => c"java/lang/IllegalArgumentException",
        Error::NoPath(_) => c"org/seqlattice/NoPathException",
        Error::OutOfMemory { .. } => c"java/lang/OutOfMemoryError",
        Error::Io { .. } => c"java/io/IOException",
        Error::Format(_) => c"org/seqlattice/FormatException",
        Error::Cancelled | Error::Aborted => c"java/util/concurrent/CancellationException",
        Error::Internal(_) => c"java/lang/InternalError",
    };
    let message = modified_utf8(&error.to_string());
    // SAFETY: nothing is called while an exception is pending. `FindClass` asks the loader of the entry point's class.
    if let Ok(class) = check(env).and_then(|()| found(unsafe { raw!(env, FindClass, class.as_ptr()) })) {
        unsafe { raw!(env, ThrowNew, class, message.as_ptr().cast()) };
    }
}

/// JNI's form of text, which encodes each UTF-16 unit apart, and has NUL only at the end.
fn modified_utf8(text: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    for unit in text.encode_utf16() {
        let [middle, low] = [unit >> 6, unit].map(|bits| 0x80 | (bits as u8 & 0x3f));
        match unit {
            1..0x80 => bytes.push(unit as u8),
            0..0x800 => bytes.extend([0x40 | middle, low]),
            _ => bytes.extend([0xe0 | (unit >> 12) as u8, middle, low]),
        }
    }
    bytes.push(0);
    bytes
}

/// Runs a job on `threads`, reporting to a `RunOptions` unless that is null.
pub(super) fn execute<T>(
    env: Env,
    threads: jint,
    run: &JObject,
    job: impl FnOnce(&mut Execution) -> Result<T>,
) -> Result<T> {
    let mut callback = |progress: &Progress| report(env, run, progress);
    let progress = if run.is_null() { None } else { Some(&mut callback as _) };
    job(&mut Execution { threads: threads.max(0) as usize, progress, ..Execution::default() })
}

#[inline(never)]
fn report(env: Env, run: &JObject, progress: &Progress) -> Result<()> {
    let arguments = [
        jvalue { d: progress.fraction },
        jvalue { i: progress.iteration.cast_signed() },
        jvalue { d: progress.objective.unwrap_or(f64::NAN) },
        jvalue { d: progress.dev_log_likelihood.unwrap_or(f64::NAN) },
    ];
    if unsafe { call(env, run, c"report", c"(DIDD)Z", &arguments)?.z } { Ok(()) } else { Err(Error::Cancelled) }
}
