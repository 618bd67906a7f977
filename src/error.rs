//! The one error type.

use std::fmt::{Arguments, Display};
use std::path::PathBuf;

/// The result of a fallible call.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a call failed. Messages name the argument, the index and the limit.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An argument is malformed, out of range or past a documented limit.
    #[error("{0}")]
    InvalidArgument(String),
    /// A lattice has no path of positive probability.
    #[error("{0}")]
    NoPath(String),
    /// An allocation was refused.
    #[error("out of memory: could not allocate {bytes} bytes")]
    OutOfMemory {
        /// The size of the request.
        bytes: usize,
    },
    /// A file could not be read or written.
    #[error("{}: {source}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the operating system reported.
        source: std::io::Error,
    },
    /// Saved data is damaged, truncated, of another kind or from a newer release.
    #[error("{0}")]
    Format(String),
    /// The progress callback asked to stop.
    #[error("cancelled by the progress callback")]
    Cancelled,
    /// The progress callback failed. Unlike [`Error::Cancelled`], this discards the steps that training has made.
    #[error("aborted by the progress callback")]
    Aborted,
    /// A bug in this library.
    #[error("internal error, please report it: {0}")]
    Internal(String),
}

impl Error {
    /// What a boundary reports in place of a panic.
    #[cold]
    pub(crate) fn from_panic(panic: &(dyn std::any::Any + Send)) -> Self {
        let message = panic.downcast_ref::<&str>().copied().or(panic.downcast_ref::<String>().map(String::as_str));
        Self::Internal(message.unwrap_or("unknown panic").into())
    }

    /// Not inlined, as there are hundreds of checks.
    #[cold]
    #[inline(never)]
    pub(crate) fn invalid(message: Arguments) -> Self {
        Self::InvalidArgument(message.to_string())
    }

    /// Says which argument or item the error is about.
    #[cold]
    pub(crate) fn within(self, place: impl Display) -> Self {
        self.placed(&place)
    }

    #[inline(never)]
    fn placed(self, place: &dyn Display) -> Self {
        match self {
            Self::InvalidArgument(cause) => Self::InvalidArgument(format!("{place}: {cause}")),
            Self::NoPath(cause) => Self::NoPath(format!("{place}: {cause}")),
            Self::Format(cause) => Self::Format(format!("{place}: {cause}")),
            other => other,
        }
    }
}

/// Builds an [`Error::InvalidArgument`] from a format string.
macro_rules! invalid {
    ($($message:tt)+) => { $crate::error::Error::invalid(format_args!($($message)+)) };
}

/// Returns an [`Error::InvalidArgument`] unless the condition holds. NaN fails every comparison, so it is refused too.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::invalid!($($message)+));
        }
    };
}

pub(crate) use {invalid, require};
