//! Saving and loading. Nothing that is read is trusted until its shapes and values have been checked.

mod context;
mod crf;
mod edit;
mod envelope;
mod list;

use std::path::Path;

use crate::error::{Error, Result};

/// A value that can be saved. Files and bytes hold the same thing, on every platform.
pub trait Saved: Sized {
    /// The saved form.
    fn to_bytes(&self) -> Result<Vec<u8>>;
    /// Restores a value from its saved form.
    fn from_bytes(bytes: &[u8]) -> Result<Self>;
    /// Writes a file, replacing any old one atomically: a failure leaves the old file whole.
    fn save(&self, path: &Path) -> Result<()>;
    /// Reads a file.
    fn load(path: &Path) -> Result<Self>;
}

/// A record that fails validation is damaged, whatever the same values would be as arguments.
fn blame_the_record(error: Error) -> Error {
    if let Error::InvalidArgument(cause) = error { envelope::damaged(cause) } else { error }
}

/// Implements [`Saved`] through a record type that has `new` and `restore`.
macro_rules! saved {
    ($type:ty, $kind:expr, $record:ident, |$value:ident| $source:expr) => {
        impl $crate::format::Saved for $type {
            fn to_bytes(&self) -> Result<Vec<u8>> {
                let $value = self;
                $crate::format::envelope::to_bytes($kind, &$record::new($source)?)
            }

            fn from_bytes(bytes: &[u8]) -> Result<Self> {
                let record: $record = $crate::format::envelope::from_bytes($kind, bytes)?;
                record.restore().map_err($crate::format::blame_the_record)
            }

            fn save(&self, path: &std::path::Path) -> Result<()> {
                let $value = self;
                $crate::format::envelope::save($kind, &$record::new($source)?, path)
            }

            fn load(path: &std::path::Path) -> Result<Self> {
                $crate::format::envelope::load($kind, path, Self::from_bytes)
            }
        }
    };
}

use saved;
