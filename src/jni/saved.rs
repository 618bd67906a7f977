//! `SavedHandle`, and the methods that restore each of its classes.

use super::arrays::{new, read, read_text};
use super::call::natives;
use super::handle::Handle;
use super::objects::Array;
use crate::crf::CrfModel;
use crate::edit::{EditCounts, EditModel};
use crate::format::Saved;

macro_rules! saved_classes {
    ($($class:ident),+) => {
        natives! { SavedHandle:
            fn nativeToBytes(env, handle: Handle) -> Array<u8> {
                let bytes = None$(.or_else(|| handle.find().map($class::to_bytes)))+;
                new::<u8>(env, &bytes.expect("every saved class is listed")?)
            }

            fn nativeSave(env, handle: Handle, path: Array<u16>) -> () {
                let path = read_text(env, &path, "the path")?;
                let outcome = None$(.or_else(|| Some(handle.find::<$class>()?.save(path.as_ref()))))+;
                outcome.expect("every saved class is listed")
            }
        }

        $(natives! { $class:
            fn nativeFromBytes(env, bytes: Array<u8>) -> Handle {
                $class::from_bytes(&read::<u8>(env, &bytes)?).map(Handle::new)
            }

            fn nativeLoad(env, path: Array<u16>) -> Handle {
                $class::load(read_text(env, &path, "the path")?.as_ref()).map(Handle::new)
            }
        })+
    };
}

saved_classes!(EditModel, EditCounts, CrfModel);
