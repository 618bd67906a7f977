//! Values that Java holds by address.

use std::any::Any;

use jni_sys::jlong;

use super::call::natives;
use super::objects::{JObject, found, raw};
use crate::error::{Error, Result};

type Value = Box<dyn Any + Send + Sync>;

/// The address of a value that a `NativeHandle` owns, and keeps alive for the call; or 0 for none.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub(super) struct Handle(pub jlong);

impl Handle {
    pub fn new(value: impl Any + Send + Sync) -> Self {
        Self(Box::into_raw(Box::<Value>::new(Box::new(value))).expose_provenance() as jlong)
    }

    fn pointer(self) -> *mut Value {
        std::ptr::with_exposed_provenance_mut(self.0 as usize)
    }

    #[inline]
    pub fn find<T: Any>(&self) -> Option<&T> {
        unsafe { self.pointer().as_ref() }?.downcast_ref()
    }

    #[inline]
    pub fn get<T: Any>(&self) -> Result<&T> {
        self.find().ok_or_else(|| Error::Internal(format!("a handle is not a {}", std::any::type_name::<T>())))
    }

    /// Takes over a value that no `NativeHandle` owns.
    pub fn take<T: Any>(self) -> Result<T> {
        self.get::<T>()?;
        let value: Value = *unsafe { Box::from_raw(self.pointer()) };
        Ok(*value.downcast().expect("the type was checked"))
    }

    pub fn get_optional<T: Any>(&self) -> Result<Option<&T>> {
        (self.0 != 0).then(|| self.get()).transpose()
    }
}

natives! { Reclaimer:
    fn free(_env, handle: Handle) -> () {
        drop(unsafe { Box::from_raw(handle.pointer()) });
        Ok(())
    }
}

natives! { NativeLibrary:
    fn libraryVersion(env) -> JObject {
        let version = concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast();
        unsafe { found(raw!(env, NewStringUTF, version)).map(|text| JObject::from_raw(text)) }
    }
}
