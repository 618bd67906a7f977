//! Copies between Java arrays and vectors.

use jni::Env;
use jni::objects::{JCharArray, JObject, JObjectArray, JPrimitiveArray, TypeArray};
use jni::sys::{JNIEnv, jint};

use crate::error::{Result, invalid, require};
use crate::memory;

/// A Rust type with the size and bit patterns of a Java primitive.
///
/// # Safety
/// The two types must have one layout, and every bit pattern must be valid for both.
pub(super) unsafe trait Element: Copy + Default {
    type Java: TypeArray;

    /// Copies the start of an array, with none of the safe call's checks, to memory that may be uninitialised.
    ///
    /// # Safety
    /// `env` must be this thread's. The array must be of this type, and it and `target` must hold `length` items.
    /// The copy then cannot throw.
    unsafe fn copy(env: *mut JNIEnv, array: &JObject, length: usize, target: *mut Self);
}

macro_rules! elements {
    ($($rust:ty => $java:ty, $copy:ident;)+) => {$(
        unsafe impl Element for $rust {
            type Java = $java;

            #[inline(always)]
            unsafe fn copy(env: *mut JNIEnv, array: &JObject, length: usize, target: *mut Self) {
                unsafe { ((**env).v1_1.$copy)(env, array.as_raw(), 0, length as jint, target.cast()) }
            }
        }
    )+};
}

elements! {
    u8 => i8, GetByteArrayRegion;
    u16 => u16, GetCharArrayRegion;
    u32 => i32, GetIntArrayRegion;
    i32 => i32, GetIntArrayRegion;
    i64 => i64, GetLongArrayRegion;
    f64 => f64, GetDoubleArrayRegion;
}

pub(super) type Array<'local, T> = JPrimitiveArray<'local, <T as Element>::Java>;

/// Fills `values` from the start of an array.
pub(super) fn read_into<T: Element>(env: &Env, array: &Array<T>, values: &mut [T]) -> Result<()> {
    Ok(array.get_region(env, 0, unsafe { std::slice::from_raw_parts_mut(values.as_mut_ptr().cast(), values.len()) })?)
}

/// The safe call would first ask for a pending exception, which costs as much again. No entry point goes on after one.
#[inline]
pub(super) fn length(env: &Env, array: &JObject) -> Result<usize> {
    require!(!array.is_null(), "an array is null");
    let env = env.get_raw();
    Ok(unsafe { ((**env).v1_1.GetArrayLength)(env, array.as_raw()) } as usize)
}

pub(super) fn read<T: Element>(env: &Env, array: &Array<T>) -> Result<Vec<T>> {
    let length = length(env, array)?;
    let mut values = memory::with_capacity(length)?;
    // SAFETY: the copy fills exactly the capacity that was asked for.
    unsafe {
        T::copy(env.get_raw(), array, length, values.as_mut_ptr());
        values.set_len(length);
    }
    Ok(values)
}

pub(super) fn read_optional<T: Element>(env: &Env, array: &Array<T>) -> Result<Option<Vec<T>>> {
    (!array.is_null()).then(|| read(env, array)).transpose()
}

/// Text crosses as UTF-16, since JNI's modified UTF-8 is not UTF-8.
pub(super) fn read_text(env: &Env, units: &JCharArray, name: &str) -> Result<String> {
    String::from_utf16(&read::<u16>(env, units)?).map_err(|_| invalid!("{name} has half of a surrogate pair"))
}

/// Copies `values` to the start of an array.
pub(super) fn write<T: Element>(env: &Env, array: &Array<T>, values: &[T]) -> Result<()> {
    Ok(array.set_region(env, 0, unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), values.len()) })?)
}

pub(super) fn new<'local, T: Element>(env: &mut Env<'local>, values: &[T]) -> Result<Array<'local, T>> {
    require!(
        i32::try_from(values.len()).is_ok(),
        "the result has {} items, more than a Java array can hold",
        values.len()
    );
    let array = Array::<T>::new(env, values.len())?;
    write(env, &array, values).map(|()| array)
}

/// Visits item `index` of an array of arrays of `T`, which may be null, and lets go of it.
pub(super) fn with_item<T: Element, R>(
    env: &mut Env,
    arrays: &JObjectArray,
    index: usize,
    visit: impl FnOnce(&Env, &Array<T>) -> Result<R>,
) -> Result<R> {
    // SAFETY: the Java side of each entry point builds these arrays itself, with the lengths and types that it is asked
    // for. So the call cannot throw, and is spared the safe one's two checks.
    let array = unsafe {
        let raw = env.get_raw();
        Array::<T>::from_raw(env, ((**raw).v1_1.GetObjectArrayElement)(raw, arrays.as_raw(), index as jint))
    };
    let result = visit(env, &array);
    env.delete_local_ref(array);
    result
}
