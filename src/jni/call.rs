//! What every entry point shares: its declaration, its exceptions, and progress.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use jni::objects::{JObject, JValue};
use jni::strings::JNIString;
use jni::sys::jint;
use jni::{Env, EnvUnowned, Outcome, jni_sig, jni_str};

use crate::error::{Error, Result};
use crate::parallel::{Execution, Progress};

/// Declares the static native methods of a class in `org.seqlattice`. A body has its `Env` and returns a [`Result`].
macro_rules! natives {
    ($class:ident: $(fn $name:ident($env:ident $(, $argument:ident: $type:ty)* $(,)?) -> $result:ty $body:block)+) => {$(
        const _: () = {
            #[unsafe(export_name = concat!("Java_org_seqlattice_", stringify!($class), "_", stringify!($name)))]
            extern "system" fn entry<'local>(
                env: jni::EnvUnowned<'local>,
                _class: jni::objects::JClass<'local>,
                $($argument: $type),*
            ) -> $result {
                $crate::jni::call::guard(env, |$env| $body)
            }
        };
    )+};
}

pub(super) use natives;

impl From<jni::errors::Error> for Error {
    fn from(error: jni::errors::Error) -> Self {
        match error {
            jni::errors::Error::JniCall(jni::errors::JniError::NoMemory) => Self::OutOfMemory { bytes: 0 },
            other => Self::Internal(other.to_string()),
        }
    }
}

/// Runs an entry point's body, and turns its error or panic into an exception.
#[inline(always)]
pub(super) fn guard<'local, T: Default>(
    mut env: EnvUnowned<'local>,
    body: impl FnOnce(&mut Env<'local>) -> Result<T>,
) -> T {
    match env.with_env(body).into_outcome() {
        Outcome::Ok(value) => return value,
        Outcome::Err(error) => throw(env, &error),
        Outcome::Panic(panic) => throw(env, &Error::from_panic(&*panic)),
    }
    T::default()
}

/// The same without setting up an [`Env`], which costs a fifteenth of a short pair's time.
#[inline(always)]
pub(super) fn guard_bare<T: Default>(env: EnvUnowned, body: impl FnOnce(&EnvUnowned) -> Result<T>) -> T {
    let outcome = catch_unwind(AssertUnwindSafe(|| body(&env))).unwrap_or_else(|panic| Err(Error::from_panic(&*panic)));
    outcome.inspect_err(|error| throw(env, error)).unwrap_or_default()
}

/// An exception that is already pending, such as a listener's, is the real cause and stays.
#[cold]
fn throw(mut env: EnvUnowned, error: &Error) {
    let class = match error {
        Error::InvalidArgument(_) => jni_str!("java/lang/IllegalArgumentException"),
        Error::NoPath(_) => jni_str!("org/seqlattice/NoPathException"),
        Error::OutOfMemory { .. } => jni_str!("java/lang/OutOfMemoryError"),
        Error::Io { .. } => jni_str!("java/io/IOException"),
        Error::Format(_) => jni_str!("org/seqlattice/FormatException"),
        Error::Cancelled | Error::Aborted => jni_str!("java/util/concurrent/CancellationException"),
        Error::Internal(_) => jni_str!("java/lang/InternalError"),
    };
    let _ = env.with_env(|env| {
        if env.exception_check() {
            return Ok(());
        }
        // By name, `throw_new` would ask the thread's context loader first, which may hold another copy of the class.
        let class = env.find_class(class)?;
        env.throw_new(class, JNIString::from(error.to_string()))
    });
}

/// Runs a job on `threads`, reporting to a `RunOptions` unless that is null.
pub(super) fn execute<T>(
    env: &mut Env,
    threads: jint,
    run: &JObject,
    job: impl FnOnce(&mut Execution) -> Result<T>,
) -> Result<T> {
    execute_sharing(&RefCell::new(env), threads, run, job)
}

/// The same, for a job that calls Java itself.
pub(super) fn execute_sharing<T>(
    env: &RefCell<&mut Env>,
    threads: jint,
    run: &JObject,
    job: impl FnOnce(&mut Execution) -> Result<T>,
) -> Result<T> {
    let mut observer = |progress: &Progress| report(&mut env.borrow_mut(), run, progress);
    let progress = if run.is_null() { None } else { Some(&mut observer as _) };
    job(&mut Execution { threads: threads.max(0) as usize, progress, ..Execution::default() })
}

#[inline(never)]
fn report(env: &mut Env, run: &JObject, progress: &Progress) -> Result<()> {
    let arguments = [
        JValue::Double(progress.fraction),
        JValue::Int(progress.iteration.cast_signed()),
        JValue::Double(progress.objective.unwrap_or(f64::NAN)),
        JValue::Double(progress.dev_log_likelihood.unwrap_or(f64::NAN)),
    ];
    match env.call_method(run, jni_str!("report"), jni_sig!("(DIDD)Z"), &arguments).and_then(|answer| answer.z()) {
        Ok(true) => Ok(()),
        Ok(false) => Err(Error::Cancelled),
        Err(_) => Err(Error::Aborted),
    }
}
