//! The JVM and its objects, straight through JNI's function table.
//!
//! The `jni` crate would catch and sort each exception, which adds 150 KB to the library. Here an exception stays
//! pending, and reaches the caller of the entry point as it is.

use std::ffi::CStr;
use std::marker::PhantomData;
use std::ops::Deref;

use jni_sys::{JNIEnv, jint, jobject, jvalue};

use crate::error::{Error, Result, require};

/// The calling thread's way into the JVM. Only the JVM makes one, as an entry point's argument.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Env(*mut JNIEnv);

impl Env {
    pub fn as_raw(self) -> *mut JNIEnv {
        self.0
    }
}

/// A local reference, or null. It must not be kept past the entry point that got it.
#[derive(Default)]
#[repr(transparent)]
pub(super) struct JObject(jobject);

impl JObject {
    /// # Safety
    /// It must be null, or a live local reference.
    pub unsafe fn from_raw(raw: jobject) -> Self {
        Self(raw)
    }

    pub fn as_raw(&self) -> jobject {
        self.0
    }

    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }
}

/// The same, to an array whose items have the layout of `T`.
#[derive(Default)]
#[repr(transparent)]
pub(super) struct Array<T>(JObject, PhantomData<T>);

impl<T> Array<T> {
    /// # Safety
    /// It must be null, or a live local reference to such an array.
    pub unsafe fn from_raw(raw: jobject) -> Self {
        Self(JObject(raw), PhantomData)
    }
}

impl<T> Deref for Array<T> {
    type Target = JObject;

    fn deref(&self) -> &JObject {
        &self.0
    }
}

/// Calls a function of JNI 1.2 on an [`Env`].
macro_rules! raw {
    ($env:expr, $function:ident $(, $argument:expr)*) => {{
        let env = $env.as_raw();
        ((**env).v1_2.$function)(env $(, $argument)*)
    }};
}

pub(super) use raw;

/// Fails if an exception is pending, after which no other call may be made.
pub(super) fn check(env: Env) -> Result<()> {
    if unsafe { raw!(env, ExceptionCheck) } { Err(Error::Aborted) } else { Ok(()) }
}

/// For a call that gives null when it has thrown.
pub(super) fn found<T>(pointer: *mut T) -> Result<*mut T> {
    if pointer.is_null() { Err(Error::Aborted) } else { Ok(pointer) }
}

/// Looks up a member of an object's class.
fn member<T>(env: Env, object: &JObject, find: impl FnOnce(jobject) -> *mut T) -> Result<*mut T> {
    require!(!object.is_null(), "an argument is null");
    // SAFETY: the object is live, and its class is let go of only after its last use.
    unsafe {
        let class = raw!(env, GetObjectClass, object.as_raw());
        let member = find(class);
        raw!(env, DeleteLocalRef, class);
        found(member)
    }
}

/// A new local reference to what a field holds, which may be null.
pub(super) fn field(env: Env, object: &JObject, name: &CStr, signature: &CStr) -> Result<jobject> {
    // SAFETY: the field is this object's, and the signatures in use are those of arrays.
    unsafe {
        let field = member(env, object, |class| raw!(env, GetFieldID, class, name.as_ptr(), signature.as_ptr()))?;
        Ok(raw!(env, GetObjectField, object.as_raw(), field))
    }
}

/// Calls a method that returns a `long`, a `double`, a `boolean` or nothing.
///
/// # Safety
/// The arguments must be those of the signature.
pub(super) unsafe fn call(
    env: Env,
    object: &JObject,
    name: &CStr,
    signature: &CStr,
    arguments: &[jvalue],
) -> Result<jvalue> {
    unsafe {
        let method = member(env, object, |class| raw!(env, GetMethodID, class, name.as_ptr(), signature.as_ptr()))?;
        let (object, arguments) = (object.as_raw(), arguments.as_ptr());
        let result = match signature.to_bytes().last() {
            Some(b'J') => jvalue { j: raw!(env, CallLongMethodA, object, method, arguments) },
            Some(b'D') => jvalue { d: raw!(env, CallDoubleMethodA, object, method, arguments) },
            Some(b'Z') => jvalue { z: raw!(env, CallBooleanMethodA, object, method, arguments) },
            _ => {
                raw!(env, CallVoidMethodA, object, method, arguments);
                jvalue { j: 0 }
            }
        };
        check(env).map(|()| result)
    }
}

/// An array of `length` null `double[]`s.
pub(super) fn new_rows(env: Env, length: usize) -> Result<Array<JObject>> {
    // SAFETY: each result is checked before it is used.
    unsafe {
        let class = found(raw!(env, FindClass, c"[D".as_ptr()))?;
        let rows = found(raw!(env, NewObjectArray, length as jint, class, std::ptr::null_mut()))?;
        Ok(Array::from_raw(rows))
    }
}

/// Stores an item in an array that is not null, and lets go of the item.
pub(super) fn set_item<T>(env: Env, array: &Array<JObject>, index: usize, item: Array<T>) -> Result<()> {
    let item = item.as_raw();
    // SAFETY: the JVM checks the index and the item's type.
    unsafe {
        raw!(env, SetObjectArrayElement, array.as_raw(), index as jint, item);
        raw!(env, DeleteLocalRef, item);
    }
    check(env)
}

/// Runs a job, and then lets go of the few local references that it made.
pub(super) fn in_frame<T>(env: Env, job: impl FnOnce() -> Result<T>) -> Result<T> {
    // SAFETY: no job's result holds a reference, and popping is allowed while an exception is pending.
    unsafe {
        raw!(env, PushLocalFrame, 8);
        check(env)?;
        let outcome = job();
        raw!(env, PopLocalFrame, std::ptr::null_mut());
        outcome
    }
}
