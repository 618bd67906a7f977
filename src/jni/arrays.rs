//! Copies between Java arrays and vectors.

use jni_sys::{jint, jobject};

use super::objects::{Array, Env, JObject, found, raw};
use crate::error::{Result, invalid, require};
use crate::memory;

/// A Rust type with the size and bit patterns of a Java primitive.
///
/// # Safety
/// The two types must have one layout, and every bit pattern must be valid for both.
pub(super) unsafe trait Element: Copy + Default {
    /// Copies the start of an array, with no checks, to memory that may be uninitialised.
    ///
    /// # Safety
    /// The array must be of this type, and it and `target` must hold `length` items.
    /// The copy then cannot throw.
    unsafe fn copy(env: Env, array: &JObject, length: usize, target: *mut Self);

    /// The reverse, with the same contract.
    unsafe fn store(env: Env, array: &JObject, values: &[Self]);

    /// Null if the JVM has thrown.
    fn allocate(env: Env, length: jint) -> jobject;
}

macro_rules! elements {
    ($($rust:ty => $copy:ident, $store:ident, $new:ident;)+) => {$(
        unsafe impl Element for $rust {
            #[inline(always)]
            unsafe fn copy(env: Env, array: &JObject, length: usize, target: *mut Self) {
                unsafe { raw!(env, $copy, array.as_raw(), 0, length as jint, target.cast()) }
            }

            unsafe fn store(env: Env, array: &JObject, values: &[Self]) {
                unsafe { raw!(env, $store, array.as_raw(), 0, values.len() as jint, values.as_ptr().cast()) }
            }

            fn allocate(env: Env, length: jint) -> jobject {
                unsafe { raw!(env, $new, length) }
            }
        }
    )+};
}

elements! {
    u8 => GetByteArrayRegion, SetByteArrayRegion, NewByteArray;
    u16 => GetCharArrayRegion, SetCharArrayRegion, NewCharArray;
    u32 => GetIntArrayRegion, SetIntArrayRegion, NewIntArray;
    i32 => GetIntArrayRegion, SetIntArrayRegion, NewIntArray;
    i64 => GetLongArrayRegion, SetLongArrayRegion, NewLongArray;
    f64 => GetDoubleArrayRegion, SetDoubleArrayRegion, NewDoubleArray;
}

/// Fills `values` from the start of an array.
pub(super) fn read_into<T: Element>(env: Env, array: &Array<T>, values: &mut [T]) -> Result<()> {
    check_holds(env, array, values.len()).map(|()| unsafe { T::copy(env, array, values.len(), values.as_mut_ptr()) })
}

fn check_holds(env: Env, array: &JObject, needed: usize) -> Result<()> {
    let length = length(env, array)?;
    require!(length >= needed, "an array has {length} values; it needs {needed}");
    Ok(())
}

#[inline]
pub(super) fn length(env: Env, array: &JObject) -> Result<usize> {
    require!(!array.is_null(), "an array is null");
    Ok(unsafe { raw!(env, GetArrayLength, array.as_raw()) } as usize)
}

/// Room for a twin of an array. A large one is fresh memory on each call, whose page faults would take longer than the
/// work, so it asks for huge pages.
fn buffer<T>(length: usize) -> Result<Vec<T>> {
    let values = memory::with_capacity::<T>(length)?;
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let (start, bytes) = (values.as_ptr().cast::<u8>(), length * size_of::<T>());
        let before = start.addr().wrapping_neg() % HUGE_PAGE;
        let whole = bytes.saturating_sub(before) / HUGE_PAGE * HUGE_PAGE;
        if whole > 0 {
            // SAFETY: the pages lie within the vector, and the advice changes nothing in them.
            unsafe { libc::madvise(start.add(before).cast_mut().cast(), whole, libc::MADV_HUGEPAGE) };
        }
    }
    Ok(values)
}

/// The same, filled with zeros.
pub(super) fn blank<T: Element>(length: usize) -> Result<Vec<T>> {
    let mut values = buffer(length)?;
    values.resize(length, T::default());
    Ok(values)
}

pub(super) fn read<T: Element>(env: Env, array: &Array<T>) -> Result<Vec<T>> {
    let length = length(env, array)?;
    let mut values = buffer(length)?;
    // SAFETY: the copy fills exactly the capacity that was asked for.
    unsafe {
        T::copy(env, array, length, values.as_mut_ptr());
        values.set_len(length);
    }
    Ok(values)
}

pub(super) fn read_optional<T: Element>(env: Env, array: &Array<T>) -> Result<Option<Vec<T>>> {
    (!array.is_null()).then(|| read(env, array)).transpose()
}

/// Text crosses as UTF-16, since JNI's modified UTF-8 is not UTF-8.
pub(super) fn read_text(env: Env, units: &Array<u16>, name: &str) -> Result<String> {
    String::from_utf16(&read::<u16>(env, units)?).map_err(|_| invalid!("{name} has half of a surrogate pair"))
}

/// Copies `values` to the start of an array.
pub(super) fn write<T: Element>(env: Env, array: &Array<T>, values: &[T]) -> Result<()> {
    check_holds(env, array, values.len()).map(|()| unsafe { T::store(env, array, values) })
}

pub(super) fn zeros<T: Element>(env: Env, length: usize) -> Result<Array<T>> {
    require!(i32::try_from(length).is_ok(), "the result has {length} items, more than a Java array can hold");
    found(T::allocate(env, length as jint)).map(|array| unsafe { Array::<T>::from_raw(array) })
}

pub(super) fn new<T: Element>(env: Env, values: &[T]) -> Result<Array<T>> {
    zeros::<T>(env, values.len()).inspect(|array| unsafe { T::store(env, array, values) })
}

/// Visits item `index` of an array of arrays of `T`, which may be null, and lets go of it.
pub(super) fn with_item<T: Element, R>(
    env: Env,
    arrays: &Array<JObject>,
    index: usize,
    visit: impl FnOnce(Env, &Array<T>) -> Result<R>,
) -> Result<R> {
    // SAFETY: the Java side of each entry point builds these arrays itself, with the lengths and types that it is asked
    // for. So the call cannot throw.
    let array = unsafe { Array::<T>::from_raw(raw!(env, GetObjectArrayElement, arrays.as_raw(), index as jint)) };
    let result = visit(env, &array);
    unsafe { raw!(env, DeleteLocalRef, array.as_raw()) };
    result
}
