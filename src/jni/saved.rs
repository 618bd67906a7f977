//! The save and load methods that every saved class has.

/// Declares `toBytes`, `fromBytes`, `save` and `load` for a class whose handle is a [`crate::Saved`].
macro_rules! saved_natives {
    ($class:ident, $type:ty) => {
        const _: () = {
            use jni::objects::{JByteArray, JCharArray};
            use $crate::format::Saved;
            use $crate::jni::arrays::{new, read, read_text};
            use $crate::jni::handle::Handle;

            $crate::jni::call::natives! { $class:
                fn nativeToBytes(env, handle: Handle) -> JByteArray<'local> {
                    new::<u8>(env, &handle.get::<$type>()?.to_bytes()?)
                }

                fn nativeFromBytes(env, bytes: JByteArray<'local>) -> Handle {
                    <$type>::from_bytes(&read::<u8>(env, &bytes)?).map(Handle::new)
                }

                fn nativeSave(env, handle: Handle, path: JCharArray<'local>) -> () {
                    handle.get::<$type>()?.save(read_text(env, &path, "the path")?.as_ref())
                }

                fn nativeLoad(env, path: JCharArray<'local>) -> Handle {
                    <$type>::load(read_text(env, &path, "the path")?.as_ref()).map(Handle::new)
                }
            }
        };
    };
}

pub(super) use saved_natives;
